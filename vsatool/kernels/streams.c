/* Loops that walk text in order and update a word's state in place. */
#include "kernels.h"

/* The index of `term`, or `size`. Blocks without a branch inside are compared as vectors. */
CLONES("avx2") static i64 index_of(const i32 *terms, i64 size, i32 term) {
    i64 at = 0;
    for (; at + 32 <= size; at += 32) {
        int in_block = 0;
        for (int i = 0; i < 32; i++) in_block |= terms[at + i] == term;
        if (in_block) break;
    }
    while (at < size && terms[at] != term) at++;
    return at;
}

/* One word's list of (T CF) pairs. */
typedef struct { i32 *terms; i64 *counts, size, capacity; } StorageVector;

INLINE void store_pair(StorageVector *vector, i32 term, i64 weight, double weak_below) {
    i64 at = index_of(vector->terms, vector->size, term);
    if (at < vector->size) {
        vector->counts[at] += weight;
        return;
    }
    if (vector->size == vector->capacity) {
        i64 evicted = 0;
        while (evicted < vector->size && (double)vector->counts[evicted] >= weak_below) evicted++;
        if (evicted == vector->size) return;
        vector->size--;
        i64 moved = vector->size - evicted;
        memmove(vector->terms + evicted, vector->terms + evicted + 1, moved * sizeof(i32));
        memmove(vector->counts + evicted, vector->counts + evicted + 1, moved * sizeof(i64));
    }
    vector->terms[vector->size] = term;
    vector->counts[vector->size] = weight;
    vector->size++;
}

KERNEL(evict_pairs) {
    ARRAY(const i32, ids, 0);
    ARRAY(const i64, starts, 1);
    ARRAY(const i64, offsets, 2);
    ARRAY(const double, threshold, 3);
    ARRAY(i32, terms, 4);
    ARRAY(i64, counts, 5);
    ARRAY(i64, sizes, 6);
    ARRAY(i64, seen, 7);
    i64 radius = call->number[0], words = sizes_count;
    REQUIRE(rising(starts, starts_count, ids_count) && threshold_count == 1 && seen_count == words && radius > 0);
    REQUIRE(offsets_count == words + 1 && counts_count == terms_count);
    REQUIRE(rising(offsets, offsets_count, terms_count));
    for (i64 text = 0; text + 1 < starts_count; text++)
        for (i64 focus = starts[text]; focus < starts[text + 1]; focus++) {
            i32 word = ids[focus];
            if (word < 0) continue;
            REQUIRE(word < words);
            i64 start = offsets[word];
            StorageVector vector = {terms + start, counts + start, sizes[word], offsets[word + 1] - start};
            REQUIRE(within(0, vector.size, vector.capacity));
            seen[word]++;
            double weak_below = *threshold * (double)seen[word];
            i64 first = MAX(focus - radius, starts[text]), last = MIN(focus + radius, starts[text + 1] - 1);
            for (i64 position = first; position <= last; position++) {
                i32 other = ids[position];
                int is_before = position < focus;
                if (position == focus || other < 0) continue;
                if (is_before && other == word) continue; /* a word's pair with itself counts once */
                REQUIRE(other < words);
                i32 term = is_before ? -(other + 1) : other + 1;
                store_pair(&vector, term, radius + 1 - llabs(position - focus), weak_below);
            }
            sizes[word] = vector.size;
        }
    return DONE;
}

enum { MOST_RADIUS = 7 };

INLINE void bind_in_order(const u8 *left, const u8 *right, i64 bins, u8 *restrict bound) {
    i64 half = bins / 2;
    bound[0] = left[bins - 1];
    memcpy(bound + 1, left, bins - 1);
    for (i64 b = 0; b < half; b++) bound[b] += right[bins - half + b];
    for (i64 b = half; b < bins; b++) bound[b] += right[b - half];
}

/* Adds the n-grams around one word to its order vector. `window` holds their words' phases. */
CLONES("avx2") static void add_ngrams(const u8 **window, i64 centre, i64 size, i64 bins, u8 *scratch, float *out) {
    int8_t *restrict sums = (int8_t *)scratch + 2 * bins; /* at most 63 n-grams, so a byte holds each sum */
    memset(sums, 0, 2 * bins);
    for (i64 first = 0; first <= centre; first++) {
        const u8 *ngram = window[first];
        for (i64 last = first + 1; last < size; last++) {
            u8 *restrict next = scratch + (last % 2) * bins;
            bind_in_order(ngram, window[last], bins, next);
            ngram = next;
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
    REQUIRE(bins > 0 && radius > 0 && radius <= MOST_RADIUS && lanes > 0 && rising(starts, starts_count, ids_count));
    i64 words = phases_count / bins - 1;
    REQUIRE(out_count == words * 2 * bins);
    for (i64 i = 0; i < ids_count; i++) REQUIRE(ids[i] < words);
    u8 *scratch = malloc(4 * bins);
    if (!scratch) return NO_MEMORY;
    for (i64 text = 0; text + 1 < starts_count; text++)
        for (i64 focus = starts[text]; focus < starts[text + 1]; focus++) {
            i32 word = ids[focus];
            if (word < 0 || word % lanes != lane) continue;
            i64 earliest = MAX(focus - radius, starts[text]), latest = MIN(focus + radius, starts[text + 1] - 1);
            i64 first = focus, last = focus;
            while (first > earliest && ids[first - 1] >= 0) first--;
            while (last < latest && ids[last + 1] >= 0) last++;
            const u8 *window[2 * MOST_RADIUS + 1];
            for (i64 i = first; i <= last; i++) window[i - first] = phases + ids[i] * bins;
            window[focus - first] = phases + words * bins; /* the placeholder */
            add_ngrams(window, focus - first, last - first + 1, bins, scratch, out + 2 * bins * word);
        }
    free(scratch);
    return DONE;
}
