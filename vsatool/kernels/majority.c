/* Bundling binary vectors. */
#include "kernels.h"

/* Votes are counted bit-sliced: plane p holds bit p of all 1,024 counts of a tile. An item joins the plane of each
 * bit that is set in its weight, and a plane takes in its items two at a time, with a full adder. */
enum { TILE_WORDS = 16, CHUNK = 64, PLANES = 64 };
typedef struct { Bits256 part[4]; } Tile;
#define EACH_PART _Pragma("GCC unroll 4") for (int q = 0; q < 4; q++)

typedef struct {
    const u64 *vectors, *fixed;
    const u16 *weights;
    const i32 *ids;
    const double *positions;
    i64 width;
    u8 ramps[8][264]; /* ones, a byte with 0 to 7 of them, then zeros: a window on these masks any leading bits */
} Ballot;

/* The last tile of a vector may be short, and is then copied to `spare`. */
INLINE const Tile *tile_at(const u64 *words, i64 count, Tile *spare) {
    if (LIKELY(count >= TILE_WORDS)) return (const Tile *)words;
    memset(spare, 0, sizeof *spare);
    memcpy(spare, words, 8 * count);
    return spare;
}

/* Adds two tiles to a plane. `carry` may be one of them. */
INLINE void full_add(Bits256 *plane, const Tile *first, const Tile *second, Tile *carry) {
    EACH_PART {
        Bits256 a = first->part[q], b = second->part[q], differ = a ^ b;
        carry->part[q] = (a & b) | (differ & plane[q]);
        plane[q] ^= differ;
    }
}

/* Which bits of the tile at `word` a position's demarcator takes from omega. */
INLINE const Tile *omega_mask(const Ballot *ballot, double position, i64 word) {
    double edge = MIN(position, 1) * (double)(64 * ballot->width) - 0.5;
    i64 rounded_up = (i64)edge + ((double)(i64)edge < edge);
    i64 leading_bits = rounded_up - 64 * word;
    leading_bits = MAX(leading_bits, 0);
    leading_bits = MIN(leading_bits, 64 * TILE_WORDS);
    return (const Tile *)(ballot->ramps[leading_bits % 8] + sizeof(Tile) - leading_bits / 8);
}

INLINE void prefetch_tile(const u64 *words) {
    __builtin_prefetch(words);
    __builtin_prefetch(words + 8);
    __builtin_prefetch(words + TILE_WORDS - 1);
}

/* Adds a chunk of voters to the counts. `weights` is padded with zeros, and `weight_bits` is all of them ORed. */
INLINE void add_voters(Tile *planes, int height, const Tile **voters, const u16 *weights, u64 weight_bits) {
    static const Tile zero;
    _Alignas(64) Tile carries[CHUNK + 2]; /* those out of a plane take the place of those into it */
    int carried = 0;
    for (int p = 0; p < height; p++) {
        u64 joining = 0; /* a bit for each voter */
        if (weight_bits >> p)
            for (u64 v = 0; v < CHUNK; v++) joining |= ((u64)weights[v] >> p & 1) << v;
        Bits256 plane[4];
        EACH_PART plane[q] = planes[p].part[q];
        int count = 0;
        for (int i = 0; i < carried; i += 2)
            full_add(plane, carries + i, i + 1 < carried ? carries + i + 1 : &zero, carries + count++);
        while (joining) {
            const Tile *first = voters[__builtin_ctzll(joining)];
            joining &= joining - 1;
            full_add(plane, first, joining ? voters[__builtin_ctzll(joining)] : &zero, carries + count++);
            joining &= joining - 1;
        }
        EACH_PART planes[p].part[q] = plane[q];
        carried = count;
    }
}

/* Where count > total / 2, from the lowest plane up. A count that equals it keeps the bit that it started with. */
INLINE void decide(const Tile *planes, int height, u64 total, const Tile *tie_breaker, Tile *won) {
    u64 can_tie = total % 2 ? 0 : ~0ull;
    EACH_PART won->part[q] = tie_breaker->part[q] & can_tie;
    for (int p = 0; p < height; p++) {
        if (total / 2 >> p & 1) {
            EACH_PART won->part[q] &= planes[p].part[q];
        } else {
            EACH_PART won->part[q] |= planes[p].part[q];
        }
    }
}

/* Writes the tile that starts at `word` of the bundle of items `from` up to `to`. */
INLINE void count_tile(const Ballot *ballot, i64 from, i64 to, i64 word, u64 *out) {
    _Alignas(64) Tile planes[PLANES], items[CHUNK], spare[3];
    i64 width = ballot->width, words_left = width - word;
    const u64 *vectors = ballot->vectors + word;
    const Tile *alpha = tile_at(ballot->fixed + word, words_left, spare);
    const Tile *omega = tile_at(ballot->fixed + width + word, words_left, spare + 1);

    u64 total = 0, weight_bits = 0;
    for (i64 i = from; i < to; i++) {
        total += ballot->weights[i];
        weight_bits |= ballot->weights[i];
    }
    int shift = weight_bits ? __builtin_ctzll(weight_bits) : 0; /* a factor that all weights share needs no planes */
    total >>= shift;
    int height = 64 - __builtin_clzll(total | 1);
    memset(planes, 0, height * sizeof(Tile));

    for (i64 i = from; i < to;) {
        const Tile *voters[CHUNK];
        u16 weights[CHUNK] = {0};
        int count = 0;
        for (; i < to && count < CHUNK; i++) {
            weights[count] = ballot->weights[i] >> shift;
            if (!weights[count]) continue;
            if (i + 8 < to) prefetch_tile(vectors + ballot->ids[i + 8] * width);
            const Tile *vector = tile_at(vectors + ballot->ids[i] * width, words_left, items + count);
            if (ballot->positions[i] >= 0) { /* which NaN is not */
                const Tile *mask = omega_mask(ballot, ballot->positions[i], word);
                EACH_PART {
                    Bits256 demarcator = (omega->part[q] & mask->part[q]) ^ (alpha->part[q] & ~mask->part[q]);
                    items[count].part[q] = vector->part[q] ^ demarcator;
                }
                vector = items + count;
            }
            voters[count++] = vector;
        }
        add_voters(planes, height, voters, weights, weight_bits >> shift);
    }

    Tile won;
    decide(planes, height, total, tile_at(ballot->fixed + 2 * width + word, words_left, spare + 2), &won);
    if (words_left >= TILE_WORDS) *(Tile *)out = won;
    else memcpy(out, &won, 8 * words_left);
}

CLONES("avx2") static void count_votes(const Ballot *ballot, const i64 *offsets, i64 groups, u64 *out) {
    for (i64 g = 0; g < groups; g++)
        for (i64 word = 0; word < ballot->width; word += TILE_WORDS)
            count_tile(ballot, offsets[g], offsets[g + 1], word, out + g * ballot->width + word);
}

KERNEL(majority) {
    ARRAY(const u64, vectors, 0);
    ARRAY(const i32, ids, 1);
    ARRAY(const double, positions, 2);
    ARRAY(const u16, weights, 3);
    ARRAY(const i64, offsets, 4);
    ARRAY(const u64, fixed, 5);
    ARRAY(u64, out, 6);
    i64 width = call->number[0];
    REQUIRE(width > 0 && fixed_count == 3 * width && positions_count == ids_count && weights_count == ids_count);
    REQUIRE(rising(offsets, offsets_count, ids_count) && out_count == (offsets_count - 1) * width);
    i64 known = vectors_count / width;
    for (i64 i = 0; i < ids_count; i++) REQUIRE((ids[i] >= 0 && ids[i] < known) || !weights[i]);
    Ballot ballot = {vectors, fixed, weights, ids, positions, width, {{0}}};
    for (int ones = 0; ones < 8; ones++) {
        memset(ballot.ramps[ones], 255, 128);
        ballot.ramps[ones][128] = (u8)((1 << ones) - 1);
    }
    count_votes(&ballot, offsets, offsets_count - 1, out);
    return DONE;
}
