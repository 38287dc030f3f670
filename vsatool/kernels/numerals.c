/* Reading numbers that are plain digits. */
#include <math.h>

#include "kernels.h"

enum { EXACT_DIGITS = 15 }; /* so many make an exact double, and one division then rounds as a full parser would */

/* Appends a run of digits to `mantissa`, which may wrap around, and returns how many there were. */
INLINE i64 read_digits(const u8 **at, u64 *mantissa) {
    const u8 *start = *at;
    for (; (u8)(**at - '0') < 10; ++*at) *mantissa = 10 * *mantissa + (**at - '0');
    return *at - start;
}

/* NaN for a cell that is not plain, and infinity for one that is plain but too long to be read here. */
INLINE double plain_number(const u8 *at) {
    int is_negative = *at == '-';
    at += is_negative;
    int starts_with_zero = *at == '0';
    u64 mantissa = 0;
    i64 whole_digits = read_digits(&at, &mantissa), decimals = 0;
    if (!whole_digits || whole_digits > EXACT_DIGITS || (starts_with_zero && whole_digits > 1)) return NAN;
    if (*at == '.') {
        at++;
        decimals = read_digits(&at, &mantissa);
        if (!decimals) return NAN;
    }
    if (*at) return NAN;
    if (whole_digits + decimals > EXACT_DIGITS) return INFINITY;
    double divisor = 1;
    while (decimals--) divisor *= 10;
    double value = (double)mantissa / divisor;
    return is_negative ? -value : value;
}

KERNEL(plain_numbers) {
    ARRAY(const u8, cells, 0);
    ARRAY(double, values, 1);
    REQUIRE(!cells_count || !cells[cells_count - 1]);
    i64 start = 0;
    for (i64 i = 0; i < values_count; i++) {
        REQUIRE(start < cells_count);
        values[i] = plain_number(cells + start);
        start += (i64)strlen((const char *)cells + start) + 1;
    }
    REQUIRE(start == cells_count);
    return DONE;
}
