/* Passes over texts that are runs of word ids. */
#include "kernels.h"

static int all_below(const i32 *ids, i64 count, i64 limit) {
    u32 largest = 0;
    for (i64 i = 0; i < count; i++) largest = (u32)ids[i] > largest ? (u32)ids[i] : largest;
    return !count || (largest <= INT32_MAX && largest < limit);
}

KERNEL(expand) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const i64, bounds, 2);
    ARRAY(const i32, words, 3);
    ARRAY(i64, new_starts, 4);
    REQUIRE(rising(starts, starts_count, ids_count) && rising(bounds, bounds_count, words_count));
    REQUIRE(all_below(ids, ids_count, bounds_count - 1) && new_starts_count == starts_count);
    Output *out = &call->output[0];
    if (!reserve(out, 2 * ids_count + 1024)) return NO_MEMORY; /* which doubles, to about what is needed */
    for (i64 d = 0; d < starts_count; d++) {
        for (i64 i = starts[d - !!d]; i < starts[d]; i++) {
            i64 first = bounds[ids[i]], size = bounds[ids[i] + 1] - first;
            if (!(LIKELY(size == 1) ? append(out, words + first, 4) : append(out, words + first, 4 * size)))
                return NO_MEMORY;
        }
        new_starts[d] = out->size / 4;
    }
    return DONE;
}

KERNEL(tally) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const double, weights, 2);
    ARRAY(i64, counts, 3);
    ARRAY(i64, holders, 4);
    ARRAY(u32, lengths, 5);
    ARRAY(double, squares, 6);
    REQUIRE(rising(starts, starts_count, ids_count) && all_below(ids, ids_count, weights_count));
    REQUIRE(counts_count == weights_count && holders_count == weights_count);
    REQUIRE(lengths_count == starts_count - 1 && squares_count == lengths_count);
    struct { double weight; u32 times, count, holders; } *terms = calloc(weights_count + 1, sizeof *terms);
    if (!terms) return NO_MEMORY;
    for (i64 t = 0; t < weights_count; t++) terms[t].weight = weights[t];
    for (i64 d = 0; d < lengths_count; d++) {
        u32 length = 0;
        double square = 0;
        for (i64 i = starts[d]; i < starts[d + 1]; i++) terms[ids[i]].holders += !terms[ids[i]].times++;
        for (i64 i = starts[d]; i < starts[d + 1]; i++) {
            double value = terms[ids[i]].times * terms[ids[i]].weight;
            square += value * value;
            length += terms[ids[i]].weight > 0;
            terms[ids[i]].count++;
            terms[ids[i]].times = 0;
        }
        lengths[d] = length;
        squares[d] = square;
    }
    for (i64 t = 0; t < weights_count; t++) counts[t] = terms[t].count, holders[t] = terms[t].holders;
    free(terms);
    return DONE;
}

KERNEL(place_words) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const i32, rows, 2);
    ARRAY(const float, weights, 3);
    ARRAY(i32, out_rows, 4);
    ARRAY(float, out_weights, 5);
    ARRAY(i64, bounds, 6);
    ARRAY(double, positions, 7);
    REQUIRE(rising(starts, starts_count, ids_count) && all_below(ids, ids_count, rows_count));
    REQUIRE(weights_count == rows_count && bounds_count == starts_count);
    REQUIRE(out_rows_count == ids_count && out_weights_count == ids_count && positions_count == ids_count);
    bounds[0] = 0;
    for (i64 d = 0, kept = 0; d + 1 < starts_count; bounds[++d] = kept) {
        double last = starts[d + 1] - starts[d] > 1 ? (double)(starts[d + 1] - starts[d] - 1) : 1;
        for (i64 i = starts[d]; i < starts[d + 1]; i++) { /* a word that is left out is written over by the next */
            out_rows[kept] = rows[ids[i]];
            out_weights[kept] = weights[ids[i]];
            positions[kept] = (double)(i - starts[d]) / last;
            kept += weights[ids[i]] > 0;
        }
    }
    return DONE;
}
