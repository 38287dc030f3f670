/* Rows of co-occurrence counts. pairs.py describes their coding. */
#include <math.h>

#include "kernels.h"

enum { ESCAPE = 255, LONGEST_ENTRY = 32 };

/* One row, being summed. A bitmap of two levels finds its entries again in order, without a sort. */
typedef struct { u64 (*counts)[2], *touched, *regions; i64 words; } Row;

static int open_row(Row *row, i64 words) {
    *row = (Row){calloc(words + 1, 16), calloc(words / 64 + 1, 8), calloc(words / 4096 + 1, 8), words};
    return row->counts && row->touched && row->regions;
}

static void close_row(Row *row) {
    free(row->counts);
    free(row->touched);
    free(row->regions);
}

INLINE void add(Row *row, u64 id, u64 before, u64 after) {
    row->counts[id][0] += before;
    row->counts[id][1] += after;
    row->touched[id / 64] |= 1ull << id % 64;
    row->regions[id / 4096] |= 1ull << id / 64 % 64;
}

/* Codes the row into the first output, adds (word, end, total) to the second, and clears it. */
static int flush(Row *row, i64 word, Output *outputs) {
    Output *out = outputs;
    u64 previous = 0, total = 0;
    for (i64 r = 0; r <= row->words / 4096; r++)
        for (; row->regions[r]; row->regions[r] &= row->regions[r] - 1) {
            i64 t = r * 64 + __builtin_ctzll(row->regions[r]);
            if (!reserve(out, 64 * LONGEST_ENTRY)) return 0;
            u8 *at = out->data + out->size;
            for (u64 bits = row->touched[t]; bits; bits &= bits - 1) {
                u64 id = t * 64 + __builtin_ctzll(bits), before = row->counts[id][0], after = row->counts[id][1];
                at = put_varint(at, id - previous);
                if (before < 15 && after < 15) {
                    *at++ = (u8)(before << 4 | after);
                } else {
                    *at++ = ESCAPE;
                    at = put_varint(put_varint(at, before), after);
                }
                previous = id;
                total += before + after;
                row->counts[id][0] = row->counts[id][1] = 0;
            }
            row->touched[t] = 0;
            out->size = at - out->data;
        }
    i64 entry[3] = {word, out->size, (i64)total};
    return !total || append(outputs + 1, entry, sizeof entry);
}

typedef struct { const u8 *at, *end; u64 id, before, after; } Reader;

INLINE int start_reading(Reader *reader, const Buffer *data, i64 start, i64 end) {
    if (!within(start, end, data->size)) return 0;
    *reader = (Reader){(u8 *)data->data + start, (u8 *)data->data + end, 0, 0, 0};
    return 1;
}

/* Reads the next entry; false if it is cut short or its id is not below `words`. */
INLINE int read_entry(Reader *reader, u64 words) {
    u64 gap;
    const u8 *at = get_varint(reader->at, reader->end, &gap);
    if (!LIKELY(at && at < reader->end && (reader->id += gap) < words)) return 0;
    u8 code = *at++;
    reader->before = code >> 4;
    reader->after = code & 15;
    if (!LIKELY(code != ESCAPE) &&
        !((at = get_varint(at, reader->end, &reader->before)) && (at = get_varint(at, reader->end, &reader->after))))
        return 0;
    reader->at = at;
    return 1;
}

KERNEL(count_pairs) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const i64, weights, 2);
    i64 words = call->number[0], radius = weights_count;
    REQUIRE(words >= 0 && radius < 65536 && ids_count < INT32_MAX && rising(starts, starts_count, ids_count));
    Status status = DONE;
    Row row;
    /* Sort the places by word, each with how far its window reaches; then sum one word's row at a time. */
    struct { u32 place; u16 left, right; } *sorted = malloc((ids_count + 1) * sizeof *sorted);
    u32 *ends = calloc(words + 1, sizeof(u32));
    if (!open_row(&row, words) || !sorted || !ends) FAIL(NO_MEMORY);
    for (i64 i = starts[0]; i < starts[starts_count - 1]; i++) {
        if (ids[i] >= words) FAIL(BAD_DATA);
        if (ids[i] >= 0) ends[ids[i] + 1]++;
    }
    for (i64 w = 0; w < words; w++) ends[w + 1] += ends[w];
    for (i64 d = 0; d + 1 < starts_count; d++)
        for (i64 i = starts[d]; i < starts[d + 1]; i++) {
            if (ids[i] < 0) continue;
            i64 left = i - starts[d], right = starts[d + 1] - 1 - i, slot = ends[ids[i]]++;
            sorted[slot].place = (u32)i;
            sorted[slot].left = (u16)(left < radius ? left : radius);
            sorted[slot].right = (u16)(right < radius ? right : radius);
        }
    for (i64 w = 0, s = 0; w < words; w++) {
        if (s == ends[w]) continue;
        for (; s < ends[w]; s++) {
            if (s + 8 < ends[words - 1]) __builtin_prefetch(ids + sorted[s + 8].place);
            const i32 *centre = ids + sorted[s].place;
            for (i64 d = 1; d <= sorted[s].left; d++)
                if (centre[-d] >= 0) add(&row, centre[-d], weights[d - 1], 0);
            for (i64 d = 1; d <= sorted[s].right; d++)
                if (centre[d] >= 0) add(&row, centre[d], 0, weights[d - 1]);
        }
        if (!flush(&row, w, call->output)) FAIL(NO_MEMORY);
    }
finish:
    close_row(&row);
    free(sorted);
    free(ends);
    return status;
}

KERNEL(sum_rows) {
    ARRAY(const i64, pieces, 1);
    i64 words = call->number[0], count = pieces_count / 3;
    REQUIRE(words >= 0);
    Status status = DONE;
    Row row;
    if (!open_row(&row, words)) FAIL(NO_MEMORY);
    for (const i64 *piece = pieces; piece < pieces + 3 * count; piece += 3) {
        Reader reader;
        if (!start_reading(&reader, &call->buffer[0], piece[1], piece[2])) FAIL(BAD_DATA);
        while (reader.at < reader.end) {
            if (!read_entry(&reader, words)) FAIL(BAD_DATA);
            add(&row, reader.id, reader.before, reader.after);
        }
        int last = piece + 3 == pieces + 3 * count || piece[3] != piece[0];
        if (last && !flush(&row, piece[0], call->output)) FAIL(NO_MEMORY);
    }
finish:
    close_row(&row);
    return status;
}

KERNEL(decode_rows) {
    ARRAY(const i64, spans, 1);
    ARRAY(i64, sizes, 2);
    REQUIRE(spans_count == 2 * sizes_count && call->number[0] >= 0);
    for (i64 r = 0; r < sizes_count; r++) {
        Reader reader;
        REQUIRE(start_reading(&reader, &call->buffer[0], spans[2 * r], spans[2 * r + 1]));
        for (sizes[r] = 0; reader.at < reader.end; sizes[r]++) {
            REQUIRE(read_entry(&reader, call->number[0]));
            u64 entry[3] = {reader.id, reader.before, reader.after};
            if (!append(&call->output[0], entry, sizeof entry)) return NO_MEMORY;
        }
    }
    return DONE;
}

enum { LOGS = 256 };

static void fill_logs(double *logs) {
    logs[0] = -INFINITY;
    for (int i = 1; i < LOGS; i++) logs[i] = log(i);
}

INLINE double ppmi(const Reader *reader, const double *logs, double word_log, double context_log) {
    u64 count = reader->before + reader->after;
    double pmi = (LIKELY(count < LOGS) ? logs[count] : log((double)count)) - word_log - context_log;
    i64 bits;
    memcpy(&bits, &pmi, 8);
    bits &= ~(bits >> 63); /* max(pmi, 0): the sign is a coin toss, and a branch on it would be missed */
    memcpy(&pmi, &bits, 8);
    return pmi;
}

KERNEL(row_dots) {
    ARRAY(const i64, spans, 1);
    ARRAY(const double, query, 2);
    ARRAY(const double, word_logs, 3);
    ARRAY(double, out, 4);
    i64 weighted = call->number[0], words = query_count / 2;
    REQUIRE(spans_count == 2 * out_count && (!weighted || word_logs_count == out_count));
    double logs[LOGS];
    fill_logs(logs);
    for (i64 r = 0; r < out_count; r++) {
        Reader reader;
        REQUIRE(start_reading(&reader, &call->buffer[0], spans[2 * r], spans[2 * r + 1]));
        double sum = 0;
        while (reader.at < reader.end) {
            REQUIRE(read_entry(&reader, words));
            const double *q = query + 2 * reader.id;
            if (weighted) sum += q[0] * ppmi(&reader, logs, word_logs[r], q[1]);
            else sum += q[0] * (double)(i64)reader.before + q[1] * (double)(i64)reader.after;
        }
        out[r] = sum;
    }
    return DONE;
}

KERNEL(row_norms) {
    ARRAY(const i64, spans, 1);
    ARRAY(const double, word_logs, 2);
    ARRAY(const double, context_logs, 3);
    ARRAY(double, out, 4);
    REQUIRE(spans_count == 2 * word_logs_count && out_count == 4 * word_logs_count);
    double logs[LOGS];
    fill_logs(logs);
    for (i64 r = 0; r < word_logs_count; r++) {
        Reader reader;
        REQUIRE(start_reading(&reader, &call->buffer[0], spans[2 * r], spans[2 * r + 1]));
        double sums[4] = {0};
        while (reader.at < reader.end) {
            REQUIRE(read_entry(&reader, context_logs_count));
            double before = (double)(i64)reader.before, after = (double)(i64)reader.after;
            double weight = ppmi(&reader, logs, word_logs[r], context_logs[reader.id]);
            sums[0] += before * before;
            sums[1] += after * after;
            sums[2] += weight * weight;
            if (reader.id == (u64)call->number[0] + r) sums[3] = after * after;
        }
        memcpy(out + 4 * r, sums, sizeof sums);
    }
    return DONE;
}
