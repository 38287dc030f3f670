/* Sums over columns that are stored as codes. coded.py states the rule. */
#include "kernels.h"

#define ADD_BY(type)                                    \
    do {                                                \
        ARRAY(const type, codes, 1);                    \
        REQUIRE(codes_count == sums_count);             \
        for (i64 i = 0; i < sums_count; i++) {          \
            REQUIRE((u64)codes[i] < (u64)values_count); \
            sums[i] += values[codes[i]];                \
        }                                               \
        return DONE;                                    \
    } while (0)

KERNEL(add_coded) {
    ARRAY(const double, values, 0);
    ARRAY(double, sums, 2);
    switch (call->buffer[1].element_size) {
    case 1: ADD_BY(u8);
    case 2: ADD_BY(u16);
    case 4: ADD_BY(u32);
    default: ADD_BY(u64);
    }
}
