/* Binary vectors: Hamming scans and weighted majority. */
#include "kernels.h"

INLINE u64 distance(const u64 *a, const u64 *b, i64 words) {
    u64 sum = 0;
    for (i64 i = 0; i < words; i++) sum += __builtin_popcountll(a[i] ^ b[i]);
    return sum;
}

CLONES("popcnt") static void all_distances(const u64 *vectors, i64 rows, const u64 *probes, i64 count, i64 words,
                                           i32 *out) {
    for (i64 row = 0; row < rows; row++)
        for (i64 p = 0; p < count; p++) {
            const u64 *a = vectors + row * words, *b = probes + p * words;
            *out++ = (i32)(words == 16 ? distance(a, b, 16) : distance(a, b, words));
        }
}

KERNEL(hamming) {
    ARRAY(const u64, vectors, 0);
    ARRAY(const u64, probes, 1);
    ARRAY(i32, out, 2);
    i64 words = call->number[0];
    REQUIRE(words > 0 && out_count == (vectors_count / words) * (probes_count / words));
    all_distances(vectors, vectors_count / words, probes, probes_count / words, words, out);
    return DONE;
}

static void replace_largest(u64 *heap, i64 size, u64 key) {
    i64 at = 0;
    for (i64 child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= key) break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

INLINE void scan(const u64 *vectors, i64 from, i64 to, const u64 *probe, i64 words, u64 *heap, i64 k, i64 base) {
    u64 worst = heap[0] >> 40;
    for (i64 row = from; row < to; row++) {
        __builtin_prefetch(vectors + (row + 16) * words);
        __builtin_prefetch(vectors + (row + 16) * words + 8);
        u64 found = distance(vectors + row * words, probe, words);
        if (LIKELY(found >= worst)) continue;
        replace_largest(heap, k, found << 40 | (u64)(base + row));
        worst = heap[0] >> 40;
    }
}

CLONES("popcnt") static void scan_blocks(const u64 *vectors, i64 rows, const u64 *probes, i64 count, i64 words,
                                         u64 *heaps, i64 k, i64 base) {
    i64 block = 16384 / words + 1; /* every probe meets a block while it is in the cache */
    for (i64 from = 0; from < rows; from += block) {
        i64 to = from + block < rows ? from + block : rows;
        for (i64 p = 0; p < count; p++) {
            if (words == 16) scan(vectors, from, to, probes + p * 16, 16, heaps + p * k, k, base);
            else scan(vectors, from, to, probes + p * words, words, heaps + p * k, k, base);
        }
    }
}

KERNEL(hamming_nearest) {
    ARRAY(const u64, vectors, 0);
    ARRAY(const u64, probes, 1);
    ARRAY(u64, heaps, 2);
    i64 words = call->number[0], k = call->number[1], base = call->number[2];
    REQUIRE(words > 0 && k > 0 && heaps_count == probes_count / words * k);
    scan_blocks(vectors, vectors_count / words, probes, probes_count / words, words, heaps, k, base);
    return DONE;
}

/* Votes are kept in 16 planes, one for each bit of a 16-bit lane, so that the loops vectorise without
 * shuffles. The vector is walked in tiles of 1,024 bits, whose votes fit the first-level cache. */
enum { LANES = 64 };

typedef struct {
    const u16 *vectors, *alpha, *omega, *tie, *weights;
    const i32 *ids, *levels;
    i64 width;
} Ballot;

INLINE void count_tile(const Ballot *ballot, i64 from, i64 to, i64 lane, i64 lanes, u16 *out) {
    u16 votes[16][LANES] = {{0}}, item[LANES] = {0};
    u64 carried[16][LANES], total = 0;
    u32 pending = 0;
    const u16 *alpha = ballot->alpha + lane, *omega = ballot->omega + lane;
    for (i64 i = from; i < to; i++) {
        u16 weight = ballot->weights[i];
        if (!weight) continue;
        if (pending + weight > 65535) {
            if (total == pending) memset(carried, 0, sizeof carried);
            for (int bit = 0; bit < 16; bit++)
                for (int l = 0; l < LANES; l++) carried[bit][l] += votes[bit][l];
            memset(votes, 0, sizeof votes);
            pending = 0;
        }
        pending += weight;
        total += weight;
        const u16 *vector = ballot->vectors + ballot->ids[i] * ballot->width + lane;
        if (ballot->levels[i] < 0) {
            for (int l = 0; l < lanes; l++) item[l] = vector[l];
        } else {
            i64 level = ballot->levels[i] - 16 * lane;
            level = level < 0 ? 0 : level > 16 * LANES ? 16 * LANES : level;
            int16_t whole = (int16_t)(level / 16);
            u16 part = (u16)((1u << level % 16) - 1);
            for (int16_t l = 0; l < lanes; l++) {
                u16 mask = (u16)(-(l < whole) | (-(l == whole) & part));
                item[l] = vector[l] ^ alpha[l] ^ ((alpha[l] ^ omega[l]) & mask);
            }
        }
#pragma GCC unroll 16
        for (int bit = 0; bit < 16; bit++)
            for (int l = 0; l < LANES; l++) votes[bit][l] += (u16)((int16_t)(item[l] << (15 - bit)) >> 15) & weight;
    }
    u16 won[LANES] = {0}, tied[LANES] = {0}, half = (u16)(total / 2);
    for (int bit = 0; bit < 16; bit++) {
        u16 flag = (u16)(1u << bit);
        if (total == pending) {
            for (int l = 0; l < LANES; l++) {
                won[l] |= votes[bit][l] > half ? flag : 0;
                tied[l] |= votes[bit][l] == half ? flag : 0;
            }
        } else {
            for (int l = 0; l < LANES; l++) {
                won[l] |= carried[bit][l] + votes[bit][l] > total / 2 ? flag : 0;
                tied[l] |= carried[bit][l] + votes[bit][l] == total / 2 ? flag : 0;
            }
        }
    }
    for (int l = 0; l < lanes; l++) out[l] = won[l] | (total % 2 ? 0 : tied[l] & ballot->tie[lane + l]);
}

CLONES("avx2") static void count_votes(const Ballot *ballot, const i64 *bounds, i64 groups, u16 *out) {
    for (i64 g = 0; g < groups; g++)
        for (i64 lane = 0; lane < ballot->width; lane += LANES) {
            u16 *tile = out + g * ballot->width + lane;
            if (ballot->width - lane >= LANES) count_tile(ballot, bounds[g], bounds[g + 1], lane, LANES, tile);
            else count_tile(ballot, bounds[g], bounds[g + 1], lane, ballot->width - lane, tile);
        }
}

KERNEL(majority) {
    ARRAY(const u16, vectors, 0);
    ARRAY(const i32, ids, 1);
    ARRAY(const i32, levels, 2);
    ARRAY(const u16, weights, 3);
    ARRAY(const i64, bounds, 4);
    ARRAY(const u16, fixed, 5);
    ARRAY(u16, out, 6);
    i64 width = call->number[0] * 4;
    REQUIRE(width > 0 && fixed_count == 3 * width && levels_count == ids_count && weights_count == ids_count);
    REQUIRE(rising(bounds, bounds_count, ids_count) && out_count == (bounds_count - 1) * width);
    i64 known = vectors_count / width;
    for (i64 i = 0; i < ids_count; i++) REQUIRE(!weights[i] || (ids[i] >= 0 && ids[i] < known));
    Ballot ballot = {vectors, fixed, fixed + width, fixed + 2 * width, weights, ids, levels, width};
    count_votes(&ballot, bounds, bounds_count - 1, out);
    return DONE;
}
