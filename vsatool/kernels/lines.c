/* Finding line ends. */
#include "kernels.h"

enum { REACH_BACK = 40, REACH_ON = 24 };

/* A run is short enough for a byte to hold its count, which lets the compiler count many bytes at once. */
CLONES("avx2") static i64 count_line_feeds(const u8 *text, i64 size) {
    enum { RUN = 224 };
    i64 count = 0, at = 0;
    for (; at + RUN <= size; at += RUN) {
        u8 in_run = 0;
        for (int i = 0; i < RUN; i++) in_run += text[at + i] == '\n';
        count += in_run;
    }
    for (; at < size; at++) count += text[at] == '\n';
    return count;
}

KERNEL(line_feeds) {
    ARRAY(const u8, text, 0);
    i64 count = count_line_feeds(text, text_count);
    return append(&call->output[0], &count, 8) ? DONE : NO_MEMORY;
}

INLINE u64 hash_of_surroundings(const u8 *line_end) {
    static const int surroundings[] = {-REACH_BACK, -24, -16, -8, 0, 8, REACH_ON - 8};
    u64 hash = 0;
    for (int i = 0; i < 7; i++) {
        u64 eight_bytes;
        memcpy(&eight_bytes, line_end + surroundings[i], 8);
        hash = (hash ^ eight_bytes) * 0x9E3779B97F4A7C15ull;
        hash ^= hash >> 32;
    }
    return hash;
}

KERNEL(least_line_end) {
    ARRAY(const u8, text, 0);
    if (text_count < REACH_BACK + REACH_ON) return DECLINED;
    struct { u64 hash, offset; } least = {0, 0};
    const u8 *at = text + REACH_BACK - 1, *stop = text + text_count - REACH_ON;
    while ((at = memchr(at, '\n', stop - at))) {
        u64 hash = hash_of_surroundings(++at);
        if (least.offset && hash >= least.hash) continue;
        least.hash = hash;
        least.offset = at - text;
    }
    if (!least.offset) return DECLINED;
    return append(&call->output[0], &least, sizeof least) ? DONE : NO_MEMORY;
}
