/* Hamming scans. The usual width, 16 words, is passed as a constant where it can be, so that its loops unroll. */
#include "kernels.h"

/* Each probe keeps its k best candidates in a max-heap. A candidate is one number, which sorts by distance and row. */
enum { ROW_BITS = 40 };
INLINE u64 candidate(u64 distance, i64 row) { return distance << ROW_BITS | (u64)row; }
INLINE u64 worst_distance(const u64 *heap) { return heap[0] >> ROW_BITS; }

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
    while (2 * at + 1 < size) {
        i64 child = 2 * at + 1;
        i64 sibling = child + (child + 1 < size); /* itself, if it has none */
        child += heap[sibling] > heap[child];
        if (heap[child] <= key) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = key;
}

INLINE void scan(const u64 *vectors, i64 from, i64 to, const u64 *probe, i64 words, u64 *heap, i64 k, i64 base) {
    u64 worst = worst_distance(heap);
    for (i64 row = from; row < to; row++) {
        __builtin_prefetch(vectors + (row + 16) * words);
        __builtin_prefetch(vectors + (row + 16) * words + 8);
        u64 row_distance = distance(vectors + row * words, probe, words);
        if (LIKELY(row_distance >= worst)) continue;
        replace_largest(heap, k, candidate(row_distance, base + row));
        worst = worst_distance(heap);
    }
}

CLONES("popcnt") static void scan_blocks(const u64 *vectors, i64 rows, const u64 *probes, i64 count, i64 words,
                                         u64 *heaps, i64 k, i64 base) {
    i64 block = 16384 / words + 1; /* every probe meets a block while it is in the cache */
    for (i64 from = 0; from < rows; from += block) {
        i64 to = MIN(from + block, rows);
        for (i64 p = 0; p < count; p++) {
            if (words == 16) scan(vectors, from, to, probes + p * 16, 16, heaps + p * k, k, base);
            else scan(vectors, from, to, probes + p * words, words, heaps + p * k, k, base);
        }
    }
}

/* Many probes against vectors of up to 1,024 bits. A block of 256 rows is turned on its side, so that plane i holds
 * bit i of every row. Adding up the planes where a probe has a 1 then gives its overlap with all 256 at once; and since
 * distance = |row| + |probe| - 2 * overlap, only the few rows that beat the heap need a look of their own. */
enum { BITS = 1024, SUM_PLANES = 12, SLICED_PROBES = 32, PROBES_AT_ONCE = 256 };

/* The last plane is empty. `zeros` holds 1024 - |row|, a plane for each of its bits. */
typedef struct { Bits256 plane[BITS + 1], zeros[SUM_PLANES]; } Sliced;

/* The byte offsets of the planes where a probe has a 1, padded with the empty plane's. */
typedef struct { u16 count, at[BITS + 32]; } Ones;

INLINE void list_ones(const u64 *probe, i64 words, Ones *ones) {
    int count = 0;
    for (int bit = 0; bit < 64 * words; bit++) {
        ones->at[count] = (u16)(bit * sizeof(Bits256));
        count += probe[bit / 64] >> bit % 64 & 1;
    }
    ones->count = (u16)count;
    for (int pad = 0; pad < 32; pad++) ones->at[count + pad] = BITS * sizeof(Bits256);
}

/* Transposes four squares of 64 x 64 bits, one in each lane, by swapping ever smaller quarters. */
INLINE void transpose(Bits256 *square) {
    u64 mask = 0xFFFFFFFF;
    for (int step = 32; step; step /= 2, mask ^= mask << step)
        for (int i = 0; i < 64; i = (i + step + 1) & ~step) {
            Bits256 swapped = ((square[i] >> step) ^ square[i + step]) & mask;
            square[i] ^= swapped << step;
            square[i + step] ^= swapped;
        }
}

INLINE void slice(const u64 *rows, i64 words, Sliced *sliced) {
    memset(sliced->zeros, 0, sizeof sliced->zeros);
    for (int row = 0; row < 256; row++) {
        u64 zeros = BITS;
        for (int word = 0; word < words; word++) {
            sliced->plane[64 * word + row % 64][row / 64] = rows[words * row + word];
            zeros -= __builtin_popcountll(rows[words * row + word]);
        }
        for (int p = 0; p < SUM_PLANES; p++) sliced->zeros[p][row / 64] |= (zeros >> p & 1) << row % 64;
    }
    for (int word = 0; word < words; word++) transpose(sliced->plane + 64 * word);
}

/* Adds two planes into sum[level], and gives the carry. ADD_n adds n planes, from at[i] on, as a tree of these. */
#define FULL_ADD(level, a, b)                             \
    ({                                                    \
        Bits256 x_ = (a), y_ = (b), odd_ = x_ ^ y_;       \
        Bits256 carry_ = (x_ & y_) | (odd_ & sum[level]); \
        sum[level] ^= odd_;                               \
        carry_;                                           \
    })
#define ADD_2(i) FULL_ADD(1, PLANE(i), PLANE(i + 1))
#define ADD_4(i) FULL_ADD(2, ADD_2(i), ADD_2(i + 2))
#define ADD_8(i) FULL_ADD(3, ADD_4(i), ADD_4(i + 4))
#define ADD_16(i) FULL_ADD(4, ADD_8(i), ADD_8(i + 8))
#define PLANE(i) (*(const Bits256 *)((const u8 *)sliced->plane + at[i]))

INLINE void scan_sliced(const Sliced *sliced, const u64 *rows, i64 words, const u64 *probe, const Ones *ones,
                        u64 *heap, i64 k, i64 base) {
    Bits256 sum[SUM_PLANES], better = {0};
#pragma GCC unroll 12
    for (int p = 0; p < SUM_PLANES; p++) sum[p] = sliced->zeros[p];
    for (const u16 *at = ones->at; at < ones->at + ones->count; at += 32) { /* twice the overlap: from plane 1 up */
        Bits256 carry = FULL_ADD(5, ADD_16(0), ADD_16(16));
#pragma GCC unroll 6
        for (int p = 6; p < SUM_PLANES; p++) {
            sum[p] ^= carry;
            carry &= ~sum[p];
        }
    }
    /* sum = 1024 - |row| + 2 * overlap, so a row is nearer than the worst candidate where its sum is above the bar. */
    i64 bar = BITS + ones->count - (i64)worst_distance(heap);
#pragma GCC unroll 12
    for (int p = 0; p < SUM_PLANES; p++) { /* sum > bar, from the lowest plane up */
        u64 clear = (bar >> p & 1) - 1;
        better = (better & sum[p]) | ((better | sum[p]) & clear);
    }
    for (int lane = 0; lane < 4; lane++)
        for (u64 bits = bar < 0 ? ~0ull : better[lane]; bits; bits &= bits - 1) {
            i64 row = 64 * lane + __builtin_ctzll(bits);
            u64 key = candidate(distance(rows + words * row, probe, words), base + row);
            if (key < heap[0]) replace_largest(heap, k, key);
        }
}

CLONES("avx2") static Status scan_many(const u64 *vectors, i64 rows, const u64 *probes, i64 count, i64 words,
                                       u64 *heaps, i64 k, i64 base) {
    struct { Sliced sliced; Ones ones[PROBES_AT_ONCE]; } *work;
    if (posix_memalign((void **)&work, 64, sizeof *work)) return NO_MEMORY;
    work->sliced.plane[BITS] = (Bits256){0};
    for (i64 first = 0; first < count; first += PROBES_AT_ONCE) {
        i64 stop = MIN(first + PROBES_AT_ONCE, count);
        for (i64 p = first; p < stop; p++) list_ones(probes + words * p, words, work->ones + p - first);
        for (i64 row = 0; row < rows; row += 256) {
            slice(vectors + words * row, words, &work->sliced);
            for (i64 p = first; p < stop; p++)
                scan_sliced(&work->sliced, vectors + words * row, words, probes + words * p, work->ones + p - first,
                            heaps + p * k, k, base + row);
        }
    }
    free(work);
    return DONE;
}

KERNEL(hamming_nearest) {
    ARRAY(const u64, vectors, 0);
    ARRAY(const u64, probes, 1);
    ARRAY(u64, heaps, 2);
    i64 words = call->number[0], k = call->number[1], base = call->number[2];
    REQUIRE(words > 0 && k > 0 && heaps_count == probes_count / words * k);
    i64 rows = vectors_count / words, count = probes_count / words;
    int worth_slicing = 64 * words <= BITS && count >= SLICED_PROBES;
    i64 sliced = worth_slicing ? rows - rows % 256 : 0;
    if (sliced && scan_many(vectors, sliced, probes, count, words, heaps, k, base)) return NO_MEMORY;
    scan_blocks(vectors + sliced * words, rows - sliced, probes, count, words, heaps, k, base + sliced);
    return DONE;
}
