/* Scalar products of chosen pairs of sparse rows. */
#include "kernels.h"

KERNEL(sparse_dots) {
    ARRAY(const i64, offsets, 0);
    ARRAY(const i32, ids, 1);
    ARRAY(const float, weights, 2);
    ARRAY(const i64, firsts, 3);
    ARRAY(const i64, seconds, 4);
    ARRAY(double, out, 5);
    REQUIRE(firsts_count == out_count && seconds_count == out_count && rising(offsets, offsets_count, ids_count));
    for (i64 pair = 0; pair < out_count; pair++)
        REQUIRE((u64)firsts[pair] < (u64)offsets_count - 1 && (u64)seconds[pair] < (u64)offsets_count - 1);
    Status status = DONE;
    /* The first set of a run of pairs is spread out, so that each of its partners is one pass of look-ups. */
    float *dense = calloc(weights_count + 1, sizeof(float));
    if (!dense) return NO_MEMORY;
    for (i64 pair = 0; pair < out_count;) {
        i64 first = firsts[pair];
        for (i64 i = offsets[first]; i < offsets[first + 1]; i++) {
            if ((u64)ids[i] >= (u64)weights_count) FAIL(BAD_DATA);
            dense[ids[i]] = weights[ids[i]];
        }
        for (; pair < out_count && firsts[pair] == first; pair++) {
            for (int line = 0; line < 8 && pair + 2 < out_count; line++)
                __builtin_prefetch(ids + offsets[seconds[pair + 2]] + 16 * line);
            i64 second = seconds[pair];
            double sum = 0;
            for (i64 i = offsets[second]; i < offsets[second + 1]; i++) {
                if ((u64)ids[i] >= (u64)weights_count) FAIL(BAD_DATA);
                sum += dense[ids[i]];
            }
            out[pair] = sum;
        }
        for (i64 i = offsets[first]; i < offsets[first + 1]; i++) dense[ids[i]] = 0;
    }
finish:
    free(dense);
    return status;
}
