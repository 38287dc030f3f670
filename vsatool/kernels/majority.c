/* Bundling binary vectors. */
#include "kernels.h"

/* Votes are counted bit-sliced: plane p holds bit p of all 1,024 counts of a tile. An item joins the plane of each
 * bit that is set in its weight, and a plane takes in its items two at a time, with a full adder. */
enum { TILE_WORDS = 16, CHUNK = 96, PLANES = 64 };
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

/* Adds `count` tiles to a plane, and returns how many carries it wrote. `inputs` has room for one more. */
INLINE int add_to_plane(Tile *plane, const Tile **inputs, int count, Tile *carries) {
    static const Tile zero;
    Bits256 sum[4];
    inputs[count] = &zero;
    EACH_PART sum[q] = plane->part[q];
    for (int i = 0; i < count; i += 2) EACH_PART {
            Bits256 a = inputs[i]->part[q], b = inputs[i + 1]->part[q], differ = a ^ b;
            carries[i / 2].part[q] = (a & b) | (differ & sum[q]);
            sum[q] ^= differ;
        }
    EACH_PART plane->part[q] = sum[q];
    return (count + 1) / 2;
}

INLINE void count_tile(const Ballot *ballot, i64 from, i64 to, i64 word, u64 *out) {
    Tile planes[PLANES], items[CHUNK], carries[2][CHUNK + 1], spare[3];
    const Tile *voters[CHUNK], *inputs[2 * CHUNK + 2];
    i64 left = ballot->width - word;
    const Tile *alpha = tile_at(ballot->fixed + word, left, spare);
    const Tile *omega = tile_at(ballot->fixed + ballot->width + word, left, spare + 1);
    u64 total = 0, bits = 0;
    for (i64 i = from; i < to; i++) total += ballot->weights[i], bits |= ballot->weights[i];
    int lowest = bits ? __builtin_ctzll(bits) : 0, height = 64 - __builtin_clzll((total >>= lowest) | 1);
    memset(planes, 0, height * sizeof(Tile));
    for (i64 i = from; i < to;) {
        u16 weights[CHUNK];
        int count = 0, carried = 0;
        for (; i < to && count < CHUNK; i++) {
            if (!(weights[count] = ballot->weights[i] >> lowest)) continue;
            if (i + 8 < to) {
                const u64 *ahead = ballot->vectors + (i64)ballot->ids[i + 8] * ballot->width + word;
                __builtin_prefetch(ahead), __builtin_prefetch(ahead + 8), __builtin_prefetch(ahead + 15);
            }
            const Tile *vector = tile_at(ballot->vectors + ballot->ids[i] * ballot->width + word, left, items + count);
            if (ballot->positions[i] >= 0) {
                double edge = (ballot->positions[i] < 1 ? ballot->positions[i] : 1) * (double)(64 * ballot->width) - 0.5;
                i64 level = (i64)edge + ((double)(i64)edge < edge) - 64 * word; /* how many leading bits are omega's */
                level = level < 0 ? 0 : level > 1024 ? 1024 : level;
                const Tile *mask = (const Tile *)(ballot->ramps[level % 8] + 128 - level / 8);
                EACH_PART items[count].part[q] =
                    vector->part[q] ^ (omega->part[q] & mask->part[q]) ^ (alpha->part[q] & ~mask->part[q]);
                vector = items + count;
            }
            voters[count++] = vector;
        }
        for (int p = 0; p < height; p++) {
            int size = 0;
            for (; size < carried; size++) inputs[size] = carries[p % 2] + size;
            for (int v = 0; bits >> lowest >> p && v < count; v++) {
                inputs[size] = voters[v];
                size += weights[v] >> p & 1;
            }
            carried = add_to_plane(planes + p, inputs, size, carries[1 - p % 2]);
        }
    }
    const Tile *tie = tile_at(ballot->fixed + 2 * ballot->width + word, left, spare + 2);
    Tile won; /* count > half, from the lowest plane up; where all planes equal half's, what it started as */
    EACH_PART won.part[q] = tie->part[q] & (total % 2 - 1);
    for (int p = 0; p < height; p++) EACH_PART
        won.part[q] = total / 2 >> p & 1 ? won.part[q] & planes[p].part[q] : won.part[q] | planes[p].part[q];
    if (left >= TILE_WORDS) *(Tile *)out = won;
    else memcpy(out, &won, 8 * left);
}

CLONES("avx2") static void count_votes(const Ballot *ballot, const i64 *bounds, i64 groups, u64 *out) {
    for (i64 g = 0; g < groups; g++)
        for (i64 word = 0; word < ballot->width; word += TILE_WORDS)
            count_tile(ballot, bounds[g], bounds[g + 1], word, out + g * ballot->width + word);
}

KERNEL(majority) {
    ARRAY(const u64, vectors, 0);
    ARRAY(const i32, ids, 1);
    ARRAY(const double, positions, 2);
    ARRAY(const u16, weights, 3);
    ARRAY(const i64, bounds, 4);
    ARRAY(const u64, fixed, 5);
    ARRAY(u64, out, 6);
    i64 width = call->number[0];
    REQUIRE(width > 0 && fixed_count == 3 * width && positions_count == ids_count && weights_count == ids_count);
    REQUIRE(rising(bounds, bounds_count, ids_count) && out_count == (bounds_count - 1) * width);
    i64 known = vectors_count / width;
    for (i64 i = 0; i < ids_count; i++) REQUIRE((ids[i] >= 0 && ids[i] < known) || !weights[i]);
    Ballot ballot = {vectors, fixed, weights, ids, positions, width, {{0}}};
    for (int ones = 0; ones < 8; ones++) {
        memset(ballot.ramps[ones], 255, 128);
        ballot.ramps[ones][128] = (u8)((1 << ones) - 1);
    }
    count_votes(&ballot, bounds, bounds_count - 1, out);
    return DONE;
}
