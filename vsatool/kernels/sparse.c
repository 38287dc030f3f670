/* Scalar products of chosen pairs of sparse rows. */
#include "kernels.h"

KERNEL(sparse_dots) {
    ARRAY(const i64, query_bounds, 0);
    ARRAY(const i32, query_ids, 1);
    ARRAY(const i64, row_bounds, 2);
    ARRAY(const i32, row_ids, 3);
    ARRAY(const float, weights, 4);
    ARRAY(const i64, candidates, 5);
    ARRAY(double, out, 6);
    i64 each = call->number[0], queries = query_bounds_count - 1;
    REQUIRE(rising(query_bounds, query_bounds_count, query_ids_count));
    REQUIRE(each >= 0 && candidates_count == queries * each && out_count == candidates_count);
    Status status = DONE;
    float *dense = calloc(weights_count + 1, sizeof(float));
    if (!dense) return NO_MEMORY;
    for (i64 q = 0; q < queries; q++) {
        for (i64 i = query_bounds[q]; i < query_bounds[q + 1]; i++) {
            if ((u64)query_ids[i] >= (u64)weights_count) FAIL(BAD_DATA);
            dense[query_ids[i]] = weights[query_ids[i]];
        }
        for (i64 c = q * each; c < (q + 1) * each; c++) {
            i64 row = candidates[c], ahead = c + 2 < candidates_count ? candidates[c + 2] : -1;
            if (row < 0 || row >= row_bounds_count - 1 || !within(row_bounds[row], row_bounds[row + 1], row_ids_count))
                FAIL(BAD_DATA);
            if (ahead >= 0 && ahead < row_bounds_count && (u64)row_bounds[ahead] < (u64)row_ids_count)
                for (int line = 0; line < 8; line++) __builtin_prefetch(row_ids + row_bounds[ahead] + 16 * line);
            double sum = 0;
            for (i64 i = row_bounds[row]; i < row_bounds[row + 1]; i++) {
                if ((u64)row_ids[i] >= (u64)weights_count) FAIL(BAD_DATA);
                sum += dense[row_ids[i]];
            }
            out[c] = sum;
        }
        for (i64 i = query_bounds[q]; i < query_bounds[q + 1]; i++) dense[query_ids[i]] = 0;
    }
finish:
    free(dense);
    return status;
}
