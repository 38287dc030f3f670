/* Scalar products of sparse rows: of chosen pairs, and the largest for each row. */
#include "kernels.h"

KERNEL(sparse_dots) {
    ARRAY(const i64, offsets, 0);
    ARRAY(const i32, ids, 1);
    ARRAY(const float, weights, 2);
    ARRAY(const i32, firsts, 3);
    ARRAY(const i32, seconds, 4);
    ARRAY(double, out, 5);
    REQUIRE(offsets_count > 0 && firsts_count == out_count && seconds_count == out_count);
    Status status = DONE;
    /* The first set of a run of pairs is spread out, so that each of its partners is one pass of look-ups. */
    u8 *is_in_first = calloc(weights_count + 1, 1);
    if (!is_in_first) return NO_MEMORY;
    const u64 sets = offsets_count - 1;
    for (i64 pair = 0; pair < out_count;) {
        i64 first = firsts[pair];
        if ((u64)first >= sets || !within(offsets[first], offsets[first + 1], ids_count)) FAIL(BAD_DATA);
        for (i64 i = offsets[first]; i < offsets[first + 1]; i++) {
            if ((u64)ids[i] >= (u64)weights_count) FAIL(BAD_DATA);
            is_in_first[ids[i]] = 1;
        }
        for (; pair < out_count && firsts[pair] == first; pair++) {
            if (pair + 4 < out_count && (u64)seconds[pair + 4] < sets) __builtin_prefetch(offsets + seconds[pair + 4]);
            if (pair + 2 < out_count && (u64)seconds[pair + 2] < sets) __builtin_prefetch(ids + offsets[seconds[pair + 2]]);
            i64 second = seconds[pair];
            if ((u64)second >= sets || !within(offsets[second], offsets[second + 1], ids_count)) FAIL(BAD_DATA);
            double sum = 0;
            for (i64 i = offsets[second]; i < offsets[second + 1]; i++) {
                if ((u64)ids[i] >= (u64)weights_count) FAIL(BAD_DATA);
                if (is_in_first[ids[i]]) sum += weights[ids[i]];
            }
            out[pair] = sum;
        }
        for (i64 i = offsets[first]; i < offsets[first + 1]; i++) is_in_first[ids[i]] = 0;
    }
finish:
    free(is_in_first);
    return status;
}

typedef struct { i32 id; float weight; } Entry;
typedef struct { const i64 *offsets; const Entry *entries; i64 rows, entry_count; } Matrix;

INLINE int has_row(const Matrix *matrix, i64 row) {
    return (u64)row < (u64)matrix->rows && within(matrix->offsets[row], matrix->offsets[row + 1], matrix->entry_count);
}

/* Of equal weights, the lower id is the better. */
INLINE int is_worse(Entry a, Entry b) { return a.weight < b.weight || (a.weight == b.weight && a.id > b.id); }

/* Puts `entry` in place of the root of a heap that has its worst entry there. */
INLINE void sift_down(Entry *heap, i64 size, Entry entry) {
    i64 at = 0;
    for (i64 child = 1; child < size; child = 2 * at + 1) {
        if (child + 1 < size && is_worse(heap[child + 1], heap[child])) child++;
        if (!is_worse(heap[child], entry)) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = entry;
}

INLINE void offer(Entry *heap, i64 size, Entry entry) {
    if (is_worse(heap[0], entry)) sift_down(heap, size, entry);
}

static const Entry NOBODY = {-1, 0};

/* Adds up the postings of a row's rarest features. Returns how many rows were touched, or -1 for bad data. */
static i64 accumulate(const Matrix *rows, const Matrix *index, i64 row, i64 budget, float *sums, i32 *touched) {
    i64 touched_count = 0;
    for (i64 i = rows->offsets[row]; i < rows->offsets[row + 1] && budget > 0; i++) {
        Entry feature = rows->entries[i];
        if (!has_row(index, feature.id)) return -1;
        i64 start = index->offsets[feature.id];
        i64 stop = MIN(index->offsets[feature.id + 1], start + budget);
        budget -= stop - start;
        for (i64 at = start; at < stop; at++) {
            Entry posting = index->entries[at];
            if ((u64)posting.id >= (u64)rows->rows) return -1;
            touched[touched_count] = posting.id;
            touched_count += sums[posting.id] == 0;
            sums[posting.id] += feature.weight * posting.weight;
        }
    }
    return touched_count;
}

/* Gives each entry of the shortlist its whole scalar product with the row. False for bad data. */
static int rescore(const Matrix *rows, i64 row, Entry *shortlist, i64 size, float *dense, i64 features) {
    const Entry *start = rows->entries + rows->offsets[row], *stop = rows->entries + rows->offsets[row + 1];
    for (const Entry *entry = start; entry < stop; entry++) {
        if ((u64)entry->id >= (u64)features) return 0;
        dense[entry->id] = entry->weight;
    }
    for (i64 i = 0; i < size; i++) {
        i64 other = shortlist[i].id;
        if (other < 0) continue;
        if (!has_row(rows, other)) return 0;
        for (int line = 0; line < 8 && i + 1 < size && shortlist[i + 1].id >= 0; line++)
            __builtin_prefetch(rows->entries + rows->offsets[shortlist[i + 1].id] + 8 * line);
        double sum = 0;
        for (i64 at = rows->offsets[other]; at < rows->offsets[other + 1]; at++) {
            Entry entry = rows->entries[at];
            if ((u64)entry.id >= (u64)features) return 0;
            sum += dense[entry.id] * entry.weight;
        }
        shortlist[i].weight = (float)sum;
    }
    for (const Entry *entry = start; entry < stop; entry++) dense[entry->id] = 0;
    return 1;
}

KERNEL(nearest_rows) {
    ARRAY(const i64, row_offsets, 0);
    ARRAY(const Entry, row_entries, 1);
    ARRAY(const i64, index_offsets, 2);
    ARRAY(const Entry, index_entries, 3);
    ARRAY(const i32, queries, 4);
    ARRAY(Entry, out, 5);
    const i64 size = call->number[0], budget = call->number[1];
    REQUIRE(row_offsets_count > 0 && index_offsets_count > 0 && budget > 0 && budget < INT32_MAX);
    REQUIRE(size > 0 && size < INT32_MAX && out_count == queries_count * size);
    Matrix rows = {row_offsets, row_entries, row_offsets_count - 1, row_entries_count};
    Matrix index = {index_offsets, index_entries, index_offsets_count - 1, index_entries_count};
    Status status = DONE;
    float *sums = calloc(rows.rows + 1, sizeof(float));
    float *dense = calloc(index.rows + 1, sizeof(float));
    i32 *touched = malloc((budget + 1) * sizeof(i32));
    if (!sums || !dense || !touched) FAIL(NO_MEMORY);
    for (i64 query = 0; query < queries_count; query++) {
        i64 row = queries[query];
        if (!has_row(&rows, row)) FAIL(BAD_DATA);
        i64 touched_count = accumulate(&rows, &index, row, budget, sums, touched);
        if (touched_count < 0) FAIL(BAD_DATA);
        Entry *shortlist = out + query * size;
        for (i64 i = 0; i < size; i++) shortlist[i] = NOBODY;
        sums[row] = 0;
        for (i64 i = 0; i < touched_count; i++) {
            offer(shortlist, size, (Entry){touched[i], sums[touched[i]]});
            sums[touched[i]] = 0;
        }
        if (!rescore(&rows, row, shortlist, size, dense, index.rows)) FAIL(BAD_DATA);
    }
finish:
    free(sums);
    free(dense);
    free(touched);
    return status;
}
