/* Postings from running text, and back. A term's postings hold the gaps between its positions in a segment, as varints. */
#include "kernels.h"

INLINE u32 varint_size(u32 value) { return (38 - __builtin_clz(value | 1)) / 7; }

KERNEL(invert) {
    ARRAY(const i32, ids, 0);
    ARRAY(i64, offsets, 1);
    i64 term_count = offsets_count - 1;
    REQUIRE(term_count >= 0 && ids_count < INT32_MAX);
    Status status = DONE;
    /* `cursor` first sums the size of a term's postings, and then says where its next gap goes. */
    struct Term { u32 last_position, cursor; } *terms = calloc(term_count + 1, sizeof *terms);
    if (!terms) return NO_MEMORY;
    for (i64 position = 0; position < ids_count; position++) {
        if (ids[position] < 0 || ids[position] >= term_count) FAIL(BAD_DATA);
        struct Term *term = terms + ids[position];
        term->cursor += varint_size((u32)position - term->last_position);
        term->last_position = (u32)position;
    }
    offsets[0] = 0;
    for (i64 t = 0; t < term_count; t++) {
        offsets[t + 1] = offsets[t] + terms[t].cursor;
        terms[t] = (struct Term){0, (u32)offsets[t]};
    }
    Output *out = &call->output[0];
    if (offsets[term_count] > UINT32_MAX || !reserve(out, offsets[term_count] + 1)) FAIL(NO_MEMORY);
    for (i64 position = 0; position < ids_count; position++) {
        struct Term *term = terms + ids[position];
        u8 *after = put_varint(out->data + term->cursor, (u32)position - term->last_position);
        *term = (struct Term){(u32)position, (u32)(after - out->data)};
    }
    out->size = offsets[term_count];
finish:
    free(terms);
    return status;
}

KERNEL(uninvert) {
    ARRAY(const u8, postings, 0);
    ARRAY(const i64, offsets, 1);
    ARRAY(i32, ids, 2);
    REQUIRE(rising(offsets, offsets_count, postings_count) && offsets_count <= INT32_MAX);
    for (i64 term = 0; term + 1 < offsets_count; term++) {
        const u8 *at = postings + offsets[term], *end = postings + offsets[term + 1];
        for (u64 position = 0, gap; at < end;) {
            at = get_varint(at, end, &gap);
            REQUIRE(at && position + gap < (u64)ids_count);
            position += gap;
            ids[position] = (i32)term;
        }
    }
    return DONE;
}
