/* What the kernels share. Each is a plain function over buffers and integers, which module.c calls
 * with the GIL released. The Python function of the same name documents it and holds its twin.
 *
 * A kernel trusts nothing that may come from a store: it checks every offset and id before use. */
#ifndef VSATOOL_KERNELS_H
#define VSATOOL_KERNELS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;
typedef u64 Bits256 __attribute__((vector_size(32), aligned(1), may_alias));

typedef enum { SIGNED, UNSIGNED, FLOATING, RECORD, UNUSABLE } ElementKind;
typedef struct { void *data; i64 size, element_size; ElementKind kind; } Buffer;
typedef struct { u8 *data; i64 size, capacity; } Output; /* grows, and reaches Python as bytes */
typedef struct { Buffer buffer[10]; i64 number[6]; Output output[4]; } Call;
/* In Python: the outputs, IndexError, MemoryError, None and TypeError. */
typedef enum { DONE, BAD_DATA, NO_MEMORY, DECLINED, WRONG_TYPE } Status;

#define KIND_OF(type)                                                              \
    _Generic(*(type *)0,                                                           \
        int8_t: SIGNED, int16_t: SIGNED, i32: SIGNED, i64: SIGNED,                 \
        char: UNSIGNED, u8: UNSIGNED, u16: UNSIGNED, u32: UNSIGNED, u64: UNSIGNED, \
        float: FLOATING, double: FLOATING,                                         \
        default: RECORD)

/* Whether `buffer` can be read as an array of a C type. A struct may come as records of its size, or as a run of its
 * members; C cannot see what kind those are. */
static inline int holds_type(const Buffer *buffer, ElementKind kind, i64 size, i64 alignment) {
    if (!buffer->size) return 1; /* b"" stands for any array that is left out */
    if (buffer->kind == UNUSABLE || buffer->size % size) return 0;
    if ((uintptr_t)buffer->data % alignment) return 0;
    if (kind != RECORD) return buffer->kind == kind && buffer->element_size == size;
    return buffer->element_size == (buffer->kind == RECORD ? size : alignment);
}

/* EXPECT(type, i) checks the i-th buffer's type. ARRAY(type, name, i) also declares `name` and `name_count` for it.
 * ARRAYS does so for a list of buffers, each of that type. Those three and REQUIRE return at once, so they serve only
 * while nothing needs freeing; FAIL and TRY set `status` and go to the label `finish`. */
#define KERNEL(name) Status kernel_##name(Call *call)
#define HOLDS(buffer, type) holds_type(buffer, KIND_OF(type), sizeof(type), _Alignof(type))
#define EXPECT(type, index) if (!HOLDS(&call->buffer[index], type)) return WRONG_TYPE
#define ARRAY(type, name, index)                                           \
    EXPECT(type, index);                                                   \
    type *name = (type *)call->buffer[index].data;                         \
    const i64 name##_count = call->buffer[index].size / (i64)sizeof(type); \
    (void)name##_count
#define ARRAYS(type, name, index)               \
    ARRAY(const Buffer, name, index);           \
    for (i64 at = 0; at < name##_count; at++)   \
        if (!HOLDS(&name[at], type)) return WRONG_TYPE
#define REQUIRE(condition) do { if (!(condition)) return BAD_DATA; } while (0)
#define FAIL(why) do { status = (why); goto finish; } while (0)
#define TRY(step) do { status = (step); if (status != DONE) goto finish; } while (0)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* The loader picks the best clone for the processor at hand. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define CLONES(...) __attribute__((target_clones(__VA_ARGS__, "default")))
#else
#define CLONES(...)
#endif

/* Makes room for `extra` more bytes; false if memory ran out. */
INLINE int reserve(Output *out, i64 extra) {
    if (LIKELY(out->size + extra <= out->capacity)) return 1;
    i64 capacity = 2 * (out->size + extra) + 64;
    u8 *data = realloc(out->data, capacity);
    if (!data) return 0;
    out->data = data;
    out->capacity = capacity;
    return 1;
}

INLINE int append(Output *out, const void *data, i64 size) {
    if (!reserve(out, size + 1)) return 0;
    memcpy(out->data + out->size, data, size);
    out->size += size;
    return 1;
}

INLINE u8 *put_varint(u8 *at, u64 value) {
    if (LIKELY(value < 1 << 21)) { /* up to three bytes without a branch: the last first, as they may share a place */
        u64 has_second = value > 127, has_third = value > 16383;
        at[has_second + has_third] = (u8)(value >> 14);
        at[has_second] = (u8)((value >> 7 & 127) | has_third << 7);
        at[0] = (u8)((value & 127) | has_second << 7);
        return at + 1 + has_second + has_third;
    }
    for (; value > 127; value >>= 7) *at++ = (u8)(value | 128);
    *at++ = (u8)value;
    return at;
}

/* Returns the byte after the number, or NULL if it runs past `end` or past 56 bits. */
INLINE const u8 *get_varint(const u8 *at, const u8 *end, u64 *value) {
    if (LIKELY(end - at >= 2 && !(at[0] & at[1] & 128))) { /* one byte or two, without a branch between them */
        u64 more = at[0] >> 7;
        *value = (at[0] & 127) | (((u64)at[1] << 7) & -more);
        return at + 1 + more;
    }
    *value = 0;
    for (int shift = 0; at < end && shift < 56; shift += 7) {
        *value |= (u64)(*at & 127) << shift;
        if (*at++ < 128) return at;
    }
    return NULL;
}

/* Whether `offsets` never falls, and stays within 0..limit. */
INLINE int rising(const i64 *offsets, i64 count, i64 limit) {
    if (count < 1 || offsets[0] < 0 || offsets[count - 1] > limit) return 0;
    for (i64 i = 1; i < count; i++)
        if (offsets[i] < offsets[i - 1]) return 0;
    return 1;
}

INLINE int within(i64 start, i64 end, i64 limit) { return 0 <= start && start <= end && end <= limit; }

/* Whether a group's spans are ANY_WORD, which postings.py describes. */
INLINE int is_any_word(const i64 *spans, i64 length) { return length == 2 && spans[0] == -1 && spans[1] == -1; }

/* The one phrase matcher: keeps the candidates that have one of `count` others exactly `distance` further on. Both rise. */
INLINE void keep_followed(Output *candidates, const u32 *other, i64 count, i64 distance) {
    u32 *kept = (u32 *)candidates->data;
    const u32 *candidate = kept, *candidates_end = kept + candidates->size / 4, *others_end = other + count;
    for (; candidate < candidates_end; candidate++) {
        i64 wanted = *candidate + distance;
        while (other < others_end && *other < wanted) other++;
        if (other == others_end) break;
        *kept = *candidate;
        kept += *other == wanted;
    }
    candidates->size = (u8 *)kept - candidates->data;
}

/* Name, arguments (r: buffer to read, w: buffer to write, m: list of buffers to read, i: integer) and number of
 * outputs. A list arrives as an array of Buffer. */
#define KERNELS(X)                 \
    X(hamming, "rrwi", 0)          \
    X(hamming_nearest, "rrwiii", 0) \
    X(majority, "rrrrrrwi", 0)     \
    X(line_feeds, "r", 1)          \
    X(least_line_end, "r", 1)      \
    X(plain_numbers, "rw", 0)      \
    X(radix_sort, "w", 0)          \
    X(split_chunks, "ri", 3)       \
    X(humped_chunks, "r", 1)       \
    X(number_words, "rwwwwwi", 0)  \
    X(split_cells, "riii", 3)      \
    X(best_windows, "mrmrrrrii", 1) \
    X(locate_words, "rrri", 2)     \
    X(snippets, "rmmrii", 4)       \
    X(expand, "rrrrw", 1)          \
    X(tally, "rrrrwww", 0)         \
    X(place_words, "rrrrwwww", 0)  \
    X(invert, "rw", 1)             \
    X(uninvert, "rrw", 0)          \
    X(term_counts, "rrr", 1)       \
    X(phrase_counts, "rrr", 1)     \
    X(windows, "rrrrii", 1)        \
    X(impacts, "mrmmr", 2)         \
    X(best_sums, "mmri", 2)        \
    X(add_coded, "rrw", 0)         \
    X(terms_between, "mrr", 1)     \
    X(find_terms, "mmm", 2)        \
    X(sieve_terms, "rriiii", 2)    \
    X(pack_terms, "rw", 1)         \
    X(unpack_terms, "rii", 1)      \
    X(count_pairs, "rrri", 2)      \
    X(sum_rows, "rri", 2)          \
    X(decode_rows, "rrwi", 1)      \
    X(row_dots, "rrrrwi", 0)       \
    X(add_columns, "rrrrwi", 0)    \
    X(row_norms, "rrrrwi", 0)      \
    X(evict_pairs, "rrrrwwwwi", 0) \
    X(order_sums, "rrrwiiii", 0)   \
    X(nearest_rows, "rrrrrwii", 0) \
    X(transposed, "rrwwi", 0)      \
    X(forest_sums, "rrrrwi", 0)    \
    X(halved, "rw", 0)             \
    X(widened, "rw", 0)            \
    X(order_in_groups, "rrwi", 0)  \
    X(scalar_products, "rrrrwi", 0) \
    X(sparse_dots, "rrrrrw", 0)

#define DECLARE(name, arguments, outputs) KERNEL(name);
KERNELS(DECLARE)

/* Too brief to be worth releasing the GIL for, so module.c calls it directly. */
Status seek_term(const Buffer *data, const u8 *key, i64 key_size, i64 *result);

#endif
