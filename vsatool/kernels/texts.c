/* Passes over texts that are runs of word ids. */
#include "kernels.h"

static int all_below(const i32 *ids, i64 count, i64 limit) {
    u32 largest = 0; /* unsigned, so that a negative id is large */
    for (i64 i = 0; i < count; i++) largest = MAX(largest, (u32)ids[i]);
    return !count || (largest <= INT32_MAX && largest < limit);
}

KERNEL(expand) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const i64, offsets, 2);
    ARRAY(const i32, words, 3);
    ARRAY(i64, new_starts, 4);
    REQUIRE(rising(starts, starts_count, ids_count) && rising(offsets, offsets_count, words_count));
    REQUIRE(all_below(ids, ids_count, offsets_count - 1) && new_starts_count == starts_count);
    Output *out = &call->output[0];
    if (!reserve(out, 2 * ids_count + 1024)) return NO_MEMORY; /* which doubles, to about what is needed */
    new_starts[0] = 0;
    for (i64 text = 0; text + 1 < starts_count; text++) {
        for (i64 i = starts[text]; i < starts[text + 1]; i++) {
            i64 first = offsets[ids[i]], size = offsets[ids[i] + 1] - first;
            /* A constant size is copied without a call. */
            int appended = LIKELY(size == 1) ? append(out, words + first, 4) : append(out, words + first, 4 * size);
            if (!appended) return NO_MEMORY;
        }
        new_starts[text + 1] = out->size / 4;
    }
    return DONE;
}

KERNEL(tally) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const double, weights, 2);
    ARRAY(const i64, multiplicity, 3); /* empty if every text stands for one record */
    ARRAY(i64, counts, 4);
    ARRAY(i64, document_frequency, 5);
    ARRAY(u32, lengths, 6);
    i64 texts = starts_count - 1, term_count = weights_count;
    REQUIRE(rising(starts, starts_count, ids_count) && all_below(ids, ids_count, term_count));
    REQUIRE(counts_count == term_count && document_frequency_count == term_count);
    REQUIRE(lengths_count == texts && (!multiplicity_count || multiplicity_count == texts));
    struct Term { double weight; u64 count, document_frequency; i64 texts_seen; };
    struct Term *terms = calloc(term_count + 1, sizeof *terms);
    if (!terms) return NO_MEMORY;
    for (i64 t = 0; t < term_count; t++) terms[t].weight = weights[t];

    for (i64 text = 0; text < texts; text++) {
        const i32 *first = ids + starts[text], *end = ids + starts[text + 1];
        u64 records = multiplicity_count ? (u64)multiplicity[text] : 1;
        u32 length = 0;
        for (const i32 *id = first; id < end; id++) {
            struct Term *term = terms + *id;
            length += term->weight > 0;
            term->count += records;
            term->document_frequency += records * (term->texts_seen <= text);
            term->texts_seen = text + 1;
        }
        lengths[text] = length;
    }
    for (i64 t = 0; t < term_count; t++) {
        counts[t] = (i64)terms[t].count;
        document_frequency[t] = (i64)terms[t].document_frequency;
    }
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
    ARRAY(i64, offsets, 6);
    ARRAY(double, positions, 7);
    REQUIRE(rising(starts, starts_count, ids_count) && all_below(ids, ids_count, rows_count));
    REQUIRE(weights_count == rows_count && offsets_count == starts_count);
    REQUIRE(out_rows_count == ids_count && out_weights_count == ids_count && positions_count == ids_count);
    i64 kept = 0;
    offsets[0] = 0;
    for (i64 text = 0; text + 1 < starts_count; text++) {
        i64 start = starts[text], stop = starts[text + 1];
        double last_position = (double)MAX(stop - start - 1, 1);
        for (i64 i = start; i < stop; i++) { /* a word that is left out is written over by the next */
            out_rows[kept] = rows[ids[i]];
            out_weights[kept] = weights[ids[i]];
            positions[kept] = (double)(i - start) / last_position;
            kept += weights[ids[i]] > 0;
        }
        offsets[text + 1] = kept;
    }
    return DONE;
}
