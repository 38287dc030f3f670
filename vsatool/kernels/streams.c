/* Loops that walk text in order and update a word's state in place. */
#include "kernels.h"

CLONES("avx2") static i64 find(const i32 *terms, i64 size, i32 term) {
    i64 at = 0;
    for (; at + 32 <= size; at += 32) {
        int found = 0;
        for (int i = 0; i < 32; i++) found |= terms[at + i] == term;
        if (found) break;
    }
    while (at < size && terms[at] != term) at++;
    return at;
}

KERNEL(evict_pairs) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const i64, bounds, 2);
    ARRAY(const double, threshold, 3);
    ARRAY(i32, all_terms, 4);
    ARRAY(i64, all_counts, 5);
    ARRAY(i64, sizes, 6);
    ARRAY(i64, seen, 7);
    i64 radius = call->number[0], words = sizes_count;
    REQUIRE(rising(starts, starts_count, ids_count) && threshold_count == 1 && seen_count == words && radius > 0);
    REQUIRE(bounds_count == words + 1 && all_counts_count == all_terms_count);
    REQUIRE(rising(bounds, bounds_count, all_terms_count));
    for (i64 d = 0; d + 1 < starts_count; d++)
        for (i64 i = starts[d]; i < starts[d + 1]; i++) {
            i32 w = ids[i];
            if (w < 0) continue;
            REQUIRE(w < words && sizes[w] >= 0 && sizes[w] <= bounds[w + 1] - bounds[w]);
            i32 *terms = all_terms + bounds[w];
            i64 *counts = all_counts + bounds[w];
            double weak = *threshold * (double)++seen[w];
            for (i64 j = i - radius < starts[d] ? starts[d] : i - radius; j <= i + radius && j < starts[d + 1]; j++) {
                if (j == i || ids[j] < 0 || (j < i && ids[j] == w)) continue;
                REQUIRE(ids[j] < words);
                i32 term = j < i ? -ids[j] - 1 : ids[j] + 1;
                i64 weight = radius + 1 - (j < i ? i - j : j - i), size = sizes[w], at = find(terms, size, term);
                if (at < size) {
                    counts[at] += weight;
                    continue;
                }
                if (size == bounds[w + 1] - bounds[w]) {
                    for (at = 0; at < size && (double)counts[at] >= weak;) at++;
                    if (at == size--) continue;
                    memmove(terms + at, terms + at + 1, (size - at) * sizeof *terms);
                    memmove(counts + at, counts + at + 1, (size - at) * sizeof *counts);
                }
                terms[size] = term;
                counts[size] = weight;
                sizes[w] = size + 1;
            }
        }
    return DONE;
}

/* Adds the n-grams around one word to its order vector. `window` holds their words' phases. */
CLONES("avx2") static void add_ngrams(const u8 **window, i64 centre, i64 size, i64 bins, u8 *scratch, float *out) {
    int8_t *restrict sums = (int8_t *)scratch + 2 * bins; /* at most 63 n-grams, so a byte holds each sum */
    i64 half = bins / 2;
    memset(sums, 0, 2 * bins);
    for (i64 first = 0; first <= centre; first++) {
        const u8 *gram = window[first];
        for (i64 last = first + 1; last < size; last++) {
            u8 *restrict next = scratch + (last % 2) * bins;
            const u8 *word = window[last];
            next[0] = gram[bins - 1];
            memcpy(next + 1, gram, bins - 1);
            for (i64 b = 0; b < half; b++) next[b] += word[bins - half + b];
            for (i64 b = half; b < bins; b++) next[b] += word[b - half];
            gram = next;
            if (last < centre) continue;
            for (i64 b = 0; b < bins; b++) {
                u8 phase = next[b] & 3;
                sums[b] += (phase == 0) - (phase == 2);
                sums[bins + b] += (phase == 1) - (phase == 3);
            }
        }
    }
    for (i64 b = 0; b < 2 * bins; b++) out[b] += sums[b];
}

KERNEL(order_sums) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const u8, phases, 2);
    ARRAY(float, out, 3);
    i64 bins = call->number[0], radius = call->number[1], lane = call->number[2], lanes = call->number[3];
    REQUIRE(bins > 0 && radius > 0 && radius <= 7 && lanes > 0 && rising(starts, starts_count, ids_count));
    i64 words = phases_count / bins - 1;
    REQUIRE(out_count == words * 2 * bins);
    for (i64 i = 0; i < ids_count; i++) REQUIRE(ids[i] < words);
    u8 *scratch = malloc(4 * bins);
    if (!scratch) return NO_MEMORY;
    for (i64 d = 0; d + 1 < starts_count; d++)
        for (i64 i = starts[d]; i < starts[d + 1]; i++) {
            if (ids[i] < 0 || ids[i] % lanes != lane) continue;
            i64 first = i, last = i;
            while (first > starts[d] && i - first < radius && ids[first - 1] >= 0) first--;
            while (last + 1 < starts[d + 1] && last - i < radius && ids[last + 1] >= 0) last++;
            const u8 *window[15];
            for (i64 j = first; j <= last; j++) window[j - first] = phases + (j == i ? words : ids[j]) * bins;
            add_ngrams(window, i - first, last - first + 1, bins, scratch, out + ids[i] * 2 * bins);
        }
    free(scratch);
    return DONE;
}
