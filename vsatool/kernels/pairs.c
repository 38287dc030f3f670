/* Rows of co-occurrence counts. pairs.py describes their coding. */
#include <math.h>

#include "kernels.h"

enum { ESCAPE = 255, LONGEST_ENTRY = 32 };

typedef struct { u64 before, after; } Counts;

/* One row, being summed. A bitmap of two levels finds its entries again in order, without a sort: `touched` has a bit
 * for each word, and `regions` a bit for each 64 of them. */
typedef struct { Counts *counts; u64 *touched, *regions; i64 words; } Row;

static int open_row(Row *row, i64 words) {
    row->counts = calloc(words + 1, sizeof(Counts));
    row->touched = calloc(words / 64 + 1, sizeof(u64));
    row->regions = calloc(words / 4096 + 1, sizeof(u64));
    row->words = words;
    return row->counts && row->touched && row->regions;
}

static void close_row(Row *row) {
    free(row->counts);
    free(row->touched);
    free(row->regions);
}

INLINE void add(Row *row, u64 id, u64 before, u64 after) {
    row->counts[id].before += before;
    row->counts[id].after += after;
    row->touched[id / 64] |= 1ull << id % 64;
    row->regions[id / 4096] |= 1ull << id / 64 % 64;
}

INLINE u8 *put_entry(u8 *at, u64 gap, Counts counts) {
    at = put_varint(at, gap);
    if (counts.before < 15 && counts.after < 15) {
        *at++ = (u8)(counts.before << 4 | counts.after);
        return at;
    }
    *at++ = ESCAPE;
    at = put_varint(at, counts.before);
    return put_varint(at, counts.after);
}

/* Codes the row into the first output, adds (word, end, total) to the second, and clears it. */
static int flush(Row *row, i64 word, Output *outputs) {
    Output *data = &outputs[0], *index = &outputs[1];
    u64 previous_id = 0, total = 0;
    for (i64 region = 0; region <= row->words / 4096; region++) {
        for (u64 blocks = row->regions[region]; blocks; blocks &= blocks - 1) {
            i64 block = region * 64 + __builtin_ctzll(blocks);
            if (!reserve(data, 64 * LONGEST_ENTRY)) return 0;
            u8 *at = data->data + data->size;
            for (u64 bits = row->touched[block]; bits; bits &= bits - 1) {
                u64 id = block * 64 + __builtin_ctzll(bits);
                Counts counts = row->counts[id];
                at = put_entry(at, id - previous_id, counts);
                previous_id = id;
                total += counts.before + counts.after;
                row->counts[id] = (Counts){0, 0};
            }
            row->touched[block] = 0;
            data->size = at - data->data;
        }
        row->regions[region] = 0;
    }
    i64 index_row[3] = {word, data->size, (i64)total};
    return !total || append(index, index_row, sizeof index_row);
}

typedef struct { const u8 *at, *end; u64 id, before, after; } Reader;

INLINE int start_reading(Reader *reader, const Buffer *data, i64 start, i64 end) {
    if (!within(start, end, data->size)) return 0;
    *reader = (Reader){(u8 *)data->data + start, (u8 *)data->data + end, 0, 0, 0};
    return 1;
}

/* Reads the next entry, which must start before the end; false if it is cut short or its id is not below `words`. */
INLINE int read_entry(Reader *reader, u64 words) {
    /* In long rows, which take most of the time, gaps are small. A branch lets the processor run ahead through them. */
    u64 gap = *reader->at;
    const u8 *at = LIKELY(gap < 128) ? reader->at + 1 : get_varint(reader->at, reader->end, &gap);
    if (!LIKELY(at && at < reader->end)) return 0;
    reader->id += gap;
    if (!LIKELY(reader->id < words)) return 0;
    u8 code = *at++;
    reader->before = code >> 4;
    reader->after = code & 15;
    if (!LIKELY(code != ESCAPE)) {
        at = get_varint(at, reader->end, &reader->before);
        if (at) at = get_varint(at, reader->end, &reader->after);
        if (!at) return 0;
    }
    reader->at = at;
    return 1;
}

/* A position, and how far its window reaches on each side. */
typedef struct { u32 position; u16 left, right; } Window;

KERNEL(count_pairs) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const i64, weights, 2);
    i64 words = call->number[0], radius = weights_count;
    REQUIRE(words >= 0 && radius < 65536 && ids_count < INT32_MAX && rising(starts, starts_count, ids_count));
    Status status = DONE;
    Row row;
    /* A counting sort puts the windows in order of their word; then one word's row is summed at a time. */
    Window *windows = malloc((ids_count + 1) * sizeof(Window));
    u32 *ends = calloc(words + 1, sizeof(u32));
    if (!open_row(&row, words) || !windows || !ends) FAIL(NO_MEMORY);
    for (i64 i = starts[0]; i < starts[starts_count - 1]; i++) {
        if (ids[i] >= words) FAIL(BAD_DATA);
        if (ids[i] >= 0) ends[ids[i] + 1]++;
    }
    for (i64 word = 0; word < words; word++) ends[word + 1] += ends[word];
    for (i64 text = 0; text + 1 < starts_count; text++)
        for (i64 i = starts[text]; i < starts[text + 1]; i++) {
            if (ids[i] < 0) continue;
            i64 left = MIN(i - starts[text], radius), right = MIN(starts[text + 1] - 1 - i, radius);
            windows[ends[ids[i]]++] = (Window){(u32)i, (u16)left, (u16)right};
        }
    for (i64 word = 0, next = 0; word < words; word++) {
        if (next == ends[word]) continue;
        for (; next < ends[word]; next++) {
            if (next + 8 < ends[words - 1]) __builtin_prefetch(ids + windows[next + 8].position);
            Window window = windows[next];
            const i32 *centre = ids + window.position;
            for (i64 distance = 1; distance <= window.left; distance++)
                if (centre[-distance] >= 0) add(&row, centre[-distance], weights[distance - 1], 0);
            for (i64 distance = 1; distance <= window.right; distance++)
                if (centre[distance] >= 0) add(&row, centre[distance], 0, weights[distance - 1]);
        }
        if (!flush(&row, word, call->output)) FAIL(NO_MEMORY);
    }
finish:
    close_row(&row);
    free(windows);
    free(ends);
    return status;
}

typedef struct { i64 owner, start, end; } Piece;

KERNEL(sum_rows) {
    EXPECT(u8, 0);
    ARRAY(const Piece, pieces, 1);
    i64 words = call->number[0];
    REQUIRE(words >= 0);
    Status status = DONE;
    Row row;
    if (!open_row(&row, words)) FAIL(NO_MEMORY);
    for (i64 i = 0; i < pieces_count; i++) {
        Reader reader;
        if (!start_reading(&reader, &call->buffer[0], pieces[i].start, pieces[i].end)) FAIL(BAD_DATA);
        while (reader.at < reader.end) {
            if (!read_entry(&reader, words)) FAIL(BAD_DATA);
            add(&row, reader.id, reader.before, reader.after);
        }
        int ends_row = i + 1 == pieces_count || pieces[i + 1].owner != pieces[i].owner;
        if (ends_row && !flush(&row, pieces[i].owner, call->output)) FAIL(NO_MEMORY);
    }
finish:
    close_row(&row);
    return status;
}

KERNEL(decode_rows) {
    EXPECT(u8, 0);
    ARRAY(const i64, spans, 1);
    ARRAY(i64, sizes, 2);
    i64 words = call->number[0];
    REQUIRE(spans_count == 2 * sizes_count && words >= 0);
    for (i64 row = 0; row < sizes_count; row++) {
        Reader reader;
        REQUIRE(start_reading(&reader, &call->buffer[0], spans[2 * row], spans[2 * row + 1]));
        for (sizes[row] = 0; reader.at < reader.end; sizes[row]++) {
            REQUIRE(read_entry(&reader, words));
            u64 entry[3] = {reader.id, reader.before, reader.after};
            if (!append(&call->output[0], entry, sizeof entry)) return NO_MEMORY;
        }
    }
    return DONE;
}

/* By way of a signed number, which converts in one instruction. */
INLINE double as_double(u64 count) { return (double)(i64)count; }

enum { LOGS = 256 };

static void fill_logs(double *logs) {
    logs[0] = -INFINITY;
    for (int i = 1; i < LOGS; i++) logs[i] = log(i);
}

INLINE double positive_part(double pmi) {
    i64 bits;
    memcpy(&bits, &pmi, 8);
    bits &= ~(bits >> 63); /* the sign is a coin toss, and a branch on it would be missed */
    memcpy(&pmi, &bits, 8);
    return pmi;
}

INLINE double ppmi(const Reader *reader, const double *logs, double word_log, double context_log) {
    u64 count = reader->before + reader->after;
    double count_log = LIKELY(count < LOGS) ? logs[count] : log((double)count);
    return positive_part(count_log - word_log - context_log);
}

KERNEL(row_dots) {
    EXPECT(u8, 0);
    ARRAY(const i64, spans, 1);
    ARRAY(const double, query, 2);
    ARRAY(const double, word_logs, 3);
    ARRAY(double, out, 4);
    i64 by_ppmi = call->number[0], words = query_count / 2;
    REQUIRE(spans_count == 2 * out_count && (!by_ppmi || word_logs_count == out_count));
    double logs[LOGS];
    fill_logs(logs);
    for (i64 row = 0; row < out_count; row++) {
        Reader reader;
        REQUIRE(start_reading(&reader, &call->buffer[0], spans[2 * row], spans[2 * row + 1]));
        double sum = 0;
        while (reader.at < reader.end) {
            REQUIRE(read_entry(&reader, words));
            const double *columns = query + 2 * reader.id;
            if (by_ppmi) {
                double query_ppmi = columns[0], context_log = columns[1];
                sum += query_ppmi * ppmi(&reader, logs, word_logs[row], context_log);
            } else {
                double before_weight = columns[0], after_weight = columns[1];
                sum += before_weight * as_double(reader.before) + after_weight * as_double(reader.after);
            }
        }
        out[row] = sum;
    }
    return DONE;
}

typedef struct { double weight, log; } Context;

/* Adds entries for as long as they take two bytes, as most do, and their ids are below `words`. */
INLINE void add_short_entries(Reader *reader, Context context, const double *logs_by_code, const double *word_logs,
                              double *sums, u64 words) {
    const u8 *at = reader->at, *last = reader->end - 1;
    u64 id = reader->id;
    for (; at < last; at += 2) {
        u64 gap = at[0], code = at[1];
        if (gap > 127 || code == ESCAPE || id + gap >= words) break;
        id += gap;
        sums[id] += context.weight * positive_part(logs_by_code[code] - word_logs[id] - context.log);
    }
    reader->at = at;
    reader->id = id;
}

KERNEL(add_columns) {
    EXPECT(u8, 0);
    ARRAY(const i64, spans, 1);
    ARRAY(const Context, contexts, 2);
    ARRAY(const double, word_logs, 3);
    ARRAY(double, sums, 4);
    i64 words = call->number[0];
    REQUIRE(spans_count == 2 * contexts_count && word_logs_count == words && sums_count <= words);
    double logs[LOGS];
    fill_logs(logs);
    double logs_by_code[ESCAPE];
    for (int code = 0; code < ESCAPE; code++) logs_by_code[code] = logs[(code >> 4) + (code & 15)];
    for (i64 row = 0; row < contexts_count; row++) {
        Context context = contexts[row];
        Reader reader;
        REQUIRE(start_reading(&reader, &call->buffer[0], spans[2 * row], spans[2 * row + 1]));
        while (reader.at < reader.end) {
            REQUIRE(read_entry(&reader, words));
            if (reader.id >= (u64)sums_count) break;
            sums[reader.id] += context.weight * ppmi(&reader, logs, word_logs[reader.id], context.log);
            add_short_entries(&reader, context, logs_by_code, word_logs, sums, sums_count);
        }
    }
    return DONE;
}

typedef struct { double before, after, ppmi, itself; } Squares;

KERNEL(row_norms) {
    EXPECT(u8, 0);
    ARRAY(const i64, spans, 1);
    ARRAY(const double, word_logs, 2);
    ARRAY(const double, context_logs, 3);
    ARRAY(Squares, out, 4);
    u64 first_word = call->number[0];
    REQUIRE(spans_count == 2 * word_logs_count && out_count == word_logs_count);
    double logs[LOGS];
    fill_logs(logs);
    for (i64 row = 0; row < word_logs_count; row++) {
        Reader reader;
        REQUIRE(start_reading(&reader, &call->buffer[0], spans[2 * row], spans[2 * row + 1]));
        Squares sums = {0};
        while (reader.at < reader.end) {
            REQUIRE(read_entry(&reader, context_logs_count));
            double before = as_double(reader.before), after = as_double(reader.after);
            double weight = ppmi(&reader, logs, word_logs[row], context_logs[reader.id]);
            sums.before += before * before;
            sums.after += after * after;
            sums.ppmi += weight * weight;
            if (reader.id == first_word + row) sums.itself = after * after;
        }
        out[row] = sums;
    }
    return DONE;
}
