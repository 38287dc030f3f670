/* Edit distances of chosen pairs of texts, by the bit vectors of Hyyrö, "A Bit-Vector Algorithm for Computing
 * Levenshtein and Damerau Edit Distances". Bit i stands for letter i of the first text. */
#include "kernels.h"

#define LONGEST 128
typedef unsigned __int128 Bits;

/* `places` gives, for each letter, where the first text has it. Returns -1 for a letter outside the alphabet. */
INLINE int distance_to(const Bits *places, i64 alphabet, int first_length, const u32 *letter, const u32 *end) {
    Bits rises = ~(Bits)0, falls = 0, diagonal = 0, previous = 0;
    int distance = (int)(end - letter);
    for (; letter < end; letter++) {
        if (*letter >= alphabet) return -1;
        Bits equal = places[*letter], swapped = (~diagonal & equal) << 1 & previous;
        diagonal = (((equal & rises) + rises) ^ rises) | equal | falls | swapped;
        Bits across_rises = (falls | ~(diagonal | rises)) << 1 | 1, across_falls = (diagonal & rises) << 1;
        rises = across_falls | ~(diagonal | across_rises);
        falls = across_rises & diagonal;
        previous = equal;
    }
    Bits used = first_length == LONGEST ? ~(Bits)0 : ((Bits)1 << first_length) - 1;
    rises &= used, falls &= used;
    distance += __builtin_popcountll((u64)rises) + __builtin_popcountll((u64)(rises >> 64));
    return distance - __builtin_popcountll((u64)falls) - __builtin_popcountll((u64)(falls >> 64));
}

INLINE int has_text(const i64 *offsets, u64 texts, i64 letter_count, i64 text) {
    if ((u64)text >= texts || !within(offsets[text], offsets[text + 1], letter_count)) return 0;
    return offsets[text + 1] - offsets[text] <= LONGEST;
}

KERNEL(edit_distances) {
    ARRAY(const i64, offsets, 0);
    ARRAY(const u32, letters, 1);
    ARRAY(const i32, firsts, 2);
    ARRAY(const i32, seconds, 3);
    ARRAY(i32, out, 4);
    const i64 alphabet = call->number[0];
    REQUIRE(offsets_count > 0 && firsts_count == out_count && seconds_count == out_count && alphabet > 0);
    Status status = DONE;
    Bits *places = calloc(alphabet, sizeof(Bits));
    if (!places) return NO_MEMORY;
    const u64 texts = offsets_count - 1;
    for (i64 pair = 0; pair < out_count;) {
        i64 first = firsts[pair];
        if (!has_text(offsets, texts, letters_count, first)) FAIL(BAD_DATA);
        const u32 *own = letters + offsets[first];
        const int length = (int)(offsets[first + 1] - offsets[first]);
        for (int i = 0; i < length; i++) {
            if (own[i] >= alphabet) FAIL(BAD_DATA);
            places[own[i]] |= (Bits)1 << i;
        }
        for (; pair < out_count && firsts[pair] == first; pair++) {
            if (pair + 8 < out_count && (u64)seconds[pair + 8] < texts) __builtin_prefetch(offsets + seconds[pair + 8]);
            if (pair + 4 < out_count && has_text(offsets, texts, letters_count, seconds[pair + 4]))
                __builtin_prefetch(letters + offsets[seconds[pair + 4]]);
            i64 second = seconds[pair];
            if (!has_text(offsets, texts, letters_count, second)) FAIL(BAD_DATA);
            out[pair] = distance_to(places, alphabet, length, letters + offsets[second], letters + offsets[second + 1]);
            if (out[pair] < 0) FAIL(BAD_DATA);
        }
        for (int i = 0; i < length; i++) places[own[i]] = 0;
    }
finish:
    free(places);
    return status;
}
