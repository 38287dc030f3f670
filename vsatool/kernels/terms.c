/* A sorted, front-coded dictionary of terms. terms.py describes its bytes. */
#include "kernels.h"

enum { BLOCK_TERMS = 16, ESCAPE = 255, LONGEST_LENGTHS = 1 + 2 * 5 };

/* `head` is the first 8 bytes as a number that sorts as they do. */
typedef struct { u64 head; const char *text; u32 size, index; } Word;

static i64 count_blocks(i64 terms) { return (terms + BLOCK_TERMS - 1) / BLOCK_TERMS; }

static i64 common_prefix(const u8 *a, i64 a_size, const u8 *b, i64 b_size) {
    i64 shorter = MIN(a_size, b_size), size = 0;
    while (size < shorter && a[size] == b[size]) size++;
    return size;
}

/* False unless the text is exactly `count` words, each with a NUL after it. */
static int list_words(const char *text, i64 size, Word *words, i64 count) {
    const char *end = text + size;
    for (i64 i = 0; i < count; i++) {
        const char *nul = memchr(text, 0, end - text);
        if (!nul) return 0;
        Word word = {0, text, (u32)(nul - text), (u32)i};
        for (u32 byte = 0; byte < MIN(word.size, 8); byte++) word.head |= (u64)(u8)text[byte] << (56 - 8 * byte);
        words[i] = word;
        text = nul + 1;
    }
    return text == end;
}

/* A radix sort. Its eight passes move the words to `spare` and back four times. */
static void sort_by_head(Word *words, Word *spare, i64 count) {
    for (int shift = 0; shift < 64; shift += 8) {
        u32 next[257] = {0};
        for (i64 i = 0; i < count; i++) next[(u8)(words[i].head >> shift) + 1]++;
        for (int byte = 0; byte < 256; byte++) next[byte + 1] += next[byte];
        for (i64 i = 0; i < count; i++) spare[next[(u8)(words[i].head >> shift)]++] = words[i];
        Word *sorted = spare;
        spare = words;
        words = sorted;
    }
}

static int compare_text(const void *a, const void *b) {
    return strcmp(((const Word *)a)->text, ((const Word *)b)->text);
}

static void sort_equal_heads(Word *words, i64 count) {
    for (i64 start = 0, stop = 0; start < count; start = stop) {
        while (stop < count && words[stop].head == words[start].head) stop++;
        if (stop - start > 1) qsort(words + start, stop - start, sizeof(Word), compare_text);
    }
}

static int append_entry(Output *out, const Word *word, i64 shared) {
    i64 suffix_size = word->size - shared;
    if (!reserve(out, LONGEST_LENGTHS + suffix_size)) return 0;
    u8 *at = out->data + out->size;
    if (shared < 15 && suffix_size < 15) {
        *at++ = (u8)(shared << 4 | suffix_size);
    } else {
        *at++ = ESCAPE;
        at = put_varint(at, shared);
        at = put_varint(at, suffix_size);
    }
    memcpy(at, word->text + shared, suffix_size);
    out->size = at + suffix_size - out->data;
    return 1;
}

static Status write_dictionary(const Word *words, i64 count, Output *out) {
    i64 blocks = count_blocks(count), header_size = 4 * (blocks + 2);
    if (!reserve(out, header_size + 3 * count)) return NO_MEMORY;
    out->size = header_size;
    ((u32 *)out->data)[0] = (u32)count;
    for (i64 i = 0; i < count; i++) {
        const Word *word = words + i;
        i64 shared = 0;
        if (i > 0) {
            shared = common_prefix((const u8 *)word[-1].text, word[-1].size, (const u8 *)word->text, word->size);
            if (shared == word->size) return DECLINED; /* the same word twice */
        }
        if (i % BLOCK_TERMS == 0) {
            ((u32 *)out->data)[1 + i / BLOCK_TERMS] = (u32)out->size;
            shared = 0;
        }
        if (!append_entry(out, word, shared)) return NO_MEMORY;
    }
    ((u32 *)out->data)[1 + blocks] = (u32)out->size;
    return out->size > UINT32_MAX ? NO_MEMORY : DONE;
}

KERNEL(pack_terms) {
    ARRAY(const char, text, 0);
    ARRAY(i32, order, 1);
    if (text_count > UINT32_MAX || order_count > INT32_MAX) return NO_MEMORY;
    Word *words = malloc((2 * order_count + 1) * sizeof(Word));
    if (!words) return NO_MEMORY;
    Status status = DECLINED;
    if (list_words(text, text_count, words, order_count)) {
        sort_by_head(words, words + order_count, order_count);
        sort_equal_heads(words, order_count);
        for (i64 i = 0; i < order_count; i++) order[i] = (i32)words[i].index;
        status = write_dictionary(words, order_count, &call->output[0]);
    }
    free(words);
    return status;
}

typedef struct { const u8 *data; i64 size, terms, blocks; } Dictionary;

/* A place in a block. The term at hand is the first `shared` bytes of the one before it, and then `suffix`. */
typedef struct { const u8 *at, *end, *suffix; u64 shared, suffix_size; } Cursor;

/* A dictionary may start at any address. */
INLINE i64 header_number(const Dictionary *dictionary, i64 index) {
    u32 number;
    memcpy(&number, dictionary->data + 4 * index, 4);
    return number;
}

INLINE int open_dictionary(Dictionary *dictionary, const Buffer *buffer) {
    *dictionary = (Dictionary){buffer->data, buffer->size, 0, 0};
    if (buffer->size < 8) return 0;
    dictionary->terms = header_number(dictionary, 0);
    dictionary->blocks = count_blocks(dictionary->terms);
    return 4 * (dictionary->blocks + 2) <= buffer->size;
}

INLINE int open_block(Cursor *cursor, const Dictionary *dictionary, i64 block) {
    i64 start = header_number(dictionary, 1 + block), end = header_number(dictionary, 2 + block);
    if (!within(start, end, dictionary->size)) return 0;
    *cursor = (Cursor){dictionary->data + start, dictionary->data + end, NULL, 0, 0};
    return 1;
}

INLINE int next_term(Cursor *cursor) {
    u64 previous_size = cursor->shared + cursor->suffix_size;
    const u8 *at = cursor->at;
    if (at == cursor->end) return 0;
    u8 lengths = *at++;
    cursor->shared = lengths >> 4;
    cursor->suffix_size = lengths & 15;
    if (lengths == ESCAPE) {
        at = get_varint(at, cursor->end, &cursor->shared);
        if (at) at = get_varint(at, cursor->end, &cursor->suffix_size);
        if (!at) return 0;
    }
    if (cursor->shared > previous_size || cursor->suffix_size > (u64)(cursor->end - at)) return 0;
    cursor->suffix = at;
    cursor->at = at + cursor->suffix_size;
    return 1;
}

/* Below, at or above 0 as the term sorts before, with or after the key, whose first `shared` bytes it must have.
 * `matched` becomes the length of their common prefix. */
INLINE i64 compare_term(const Cursor *cursor, const u8 *key, i64 key_size, u64 *matched) {
    const u8 *rest = key + cursor->shared;
    i64 rest_size = key_size - (i64)cursor->shared, suffix_size = (i64)cursor->suffix_size;
    i64 same = common_prefix(cursor->suffix, suffix_size, rest, rest_size);
    *matched = cursor->shared + same;
    if (same == suffix_size || same == rest_size) return suffix_size - rest_size;
    return cursor->suffix[same] - rest[same];
}

Status seek_term(const Buffer *data, const u8 *key, i64 key_size, i64 *result) {
    Dictionary dictionary;
    Cursor cursor;
    u64 matched;
    REQUIRE(open_dictionary(&dictionary, data));
    *result = ~0;
    if (!dictionary.terms) return DONE;

    i64 block = 0; /* the last that starts at or before the key, or else the first */
    for (i64 after = dictionary.blocks; after - block > 1;) {
        i64 middle = (block + after) / 2;
        REQUIRE(open_block(&cursor, &dictionary, middle) && next_term(&cursor));
        if (compare_term(&cursor, key, key_size, &matched) <= 0) block = middle;
        else after = middle;
    }

    /* No term is put together: how much it shares with the one before mostly says on which side of the key it is. */
    REQUIRE(open_block(&cursor, &dictionary, block));
    i64 id = block * BLOCK_TERMS, stop = MIN(id + BLOCK_TERMS, dictionary.terms);
    for (matched = 0; id < stop; id++) {
        REQUIRE(next_term(&cursor));
        if (cursor.shared > matched) continue;
        if (cursor.shared < matched) break;
        i64 side = compare_term(&cursor, key, key_size, &matched);
        if (side > 0) break;
        if (side == 0) {
            *result = id;
            return DONE;
        }
    }
    *result = ~id;
    return DONE;
}

static Status append_terms(const Buffer *data, i64 start, i64 stop, Output *out) {
    Dictionary dictionary;
    REQUIRE(open_dictionary(&dictionary, data) && within(start, stop, dictionary.terms));
    Output term = {0};
    Cursor cursor = {0};
    Status status = DONE;
    for (i64 id = start - start % BLOCK_TERMS; id < stop; id++) {
        if (id % BLOCK_TERMS == 0 && !open_block(&cursor, &dictionary, id / BLOCK_TERMS)) FAIL(BAD_DATA);
        if (!next_term(&cursor)) FAIL(BAD_DATA);
        term.size = (i64)cursor.shared;
        if (!append(&term, cursor.suffix, (i64)cursor.suffix_size)) FAIL(NO_MEMORY);
        if (id < start) continue;
        if (!append(out, term.data, term.size) || !append(out, "", 1)) FAIL(NO_MEMORY);
    }
finish:
    free(term.data);
    return status;
}

KERNEL(unpack_terms) {
    EXPECT(u8, 0);
    return append_terms(&call->buffer[0], call->number[0], call->number[1], &call->output[0]);
}

/* ---- Sieving ---- */

/* What is known after some of a term's bytes, and so need not be worked out again for the next term that shares them.
 * `row` has a zero for each character of the longest common subsequence: Hyyrö's bit-parallel form. */
typedef struct { u64 row; i32 characters, bytes_to_come; } Progress;

INLINE Progress after_byte(Progress before, u8 byte, const u64 *places) {
    if (byte >= 0xC0) return (Progress){before.row, before.characters, 1 + (byte >= 0xE0) + (byte >= 0xF0)};
    if (before.bytes_to_come > 1) return (Progress){before.row, before.characters, before.bytes_to_come - 1};
    u64 matches = before.row & places[byte];
    return (Progress){(before.row + matches) | (before.row - matches), before.characters + 1, 0};
}

CLONES("popcnt") static Status sieve(const Dictionary *dictionary, const u64 *places, i64 key_size, Call *call) {
    i64 start = call->number[0], stop = call->number[1], most_lacking = call->number[2], most_extra = call->number[3];
    Output text = {0}, steps = {0};
    Cursor cursor = {0};
    Status status = DONE;
    if (!append(&steps, &(Progress){~0ull, 0, 0}, sizeof(Progress))) FAIL(NO_MEMORY);
    for (i64 id = start - start % BLOCK_TERMS; id < stop; id++) {
        if (id % BLOCK_TERMS == 0 && !open_block(&cursor, dictionary, id / BLOCK_TERMS)) FAIL(BAD_DATA);
        if (!next_term(&cursor)) FAIL(BAD_DATA);
        i64 shared = (i64)cursor.shared, size = shared + (i64)cursor.suffix_size;
        if (!reserve(&text, size + 1) || !reserve(&steps, size * sizeof(Progress))) FAIL(NO_MEMORY);
        u8 *term = text.data;
        const u8 *suffix = cursor.suffix;
        Progress *progress = (Progress *)steps.data, now = progress[shared];
        for (i64 at = shared; at < size; at++) {
            term[at] = *suffix++;
            progress[at + 1] = now = after_byte(now, term[at], places);
        }
        i64 common = __builtin_popcountll(~now.row);
        if (LIKELY((key_size - common > most_lacking) | (now.characters - common > most_extra)) || id < start) continue;
        term[size] = 0;
        if (!append(&call->output[0], &id, sizeof id) || !append(&call->output[1], term, size + 1)) FAIL(NO_MEMORY);
    }
finish:
    free(text.data);
    free(steps.data);
    return status;
}

KERNEL(sieve_terms) {
    EXPECT(u8, 0);
    ARRAY(const u8, key, 1);
    Dictionary dictionary;
    REQUIRE(open_dictionary(&dictionary, &call->buffer[0]) && key_count <= 64);
    REQUIRE(within(call->number[0], call->number[1], dictionary.terms));
    u64 places[256] = {0}; /* where in the key each byte stands */
    for (i64 at = 0; at < key_count; at++) places[key[at]] |= 1ull << at;
    return sieve(&dictionary, places, key_count, call);
}

/* ---- The dictionaries of all segments at once ---- */

/* The number of terms that sort before the key. */
static Status count_before(const Buffer *dictionary, const u8 *key, i64 key_size, i64 *count) {
    Status status = seek_term(dictionary, key, key_size, count);
    if (status == DONE && *count < 0) *count = ~*count;
    return status;
}

/* Appends the union of two sorted lists of terms, in which each term has a NUL after it. */
static int merge_terms(const Output *first, const Output *second, Output *out) {
    i64 a = 0, b = 0;
    while (a < first->size || b < second->size) {
        int side = a == first->size ? 1 : b == second->size ? -1 : strcmp((char *)first->data + a, (char *)second->data + b);
        const u8 *least = side <= 0 ? first->data + a : second->data + b;
        i64 size = strlen((const char *)least) + 1;
        if (!append(out, least, size)) return 0;
        if (side <= 0) a += size;
        if (side >= 0) b += size;
    }
    return 1;
}

KERNEL(terms_between) {
    ARRAYS(u8, dictionaries, 0);
    ARRAY(const u8, low, 1);
    ARRAY(const u8, high, 2);
    Output own = {0}, merged = {0}, *all = &call->output[0];
    Status status = DONE;
    for (const Buffer *dictionary = dictionaries; dictionary < dictionaries + dictionaries_count; dictionary++) {
        i64 start, stop;
        TRY(count_before(dictionary, low, low_count, &start));
        TRY(count_before(dictionary, high, high_count, &stop));
        if (start >= stop) continue;
        own.size = merged.size = 0;
        TRY(append_terms(dictionary, start, stop, &own));
        if (!merge_terms(all, &own, &merged)) FAIL(NO_MEMORY);
        Output earlier = *all;
        *all = merged;
        merged = earlier;
    }
finish:
    free(own.data);
    free(merged.data);
    return status;
}

/* Appends one segment's first id, and the number of its spans' edges followed by those. */
static Status find_in_segment(const Buffer *dictionary, const Buffer *offsets, const Buffer *keys, i64 key_count, Call *call) {
    Output *out = &call->output[1];
    if (!reserve(out, (1 + 2 * key_count) * sizeof(i64))) return NO_MEMORY;
    i64 *length = (i64 *)(out->data + out->size), *edge = length + 1, first_id = -1;
    for (const Buffer *key = keys; key < keys + key_count; key++) {
        i64 id;
        REQUIRE(seek_term(dictionary, key->data, key->size, &id) == DONE);
        if (id < 0) continue;
        if (first_id < 0) first_id = id;
        if (!offsets) continue;
        REQUIRE(id + 1 < offsets->size / 4);
        *edge++ = ((const u32 *)offsets->data)[id];
        *edge++ = ((const u32 *)offsets->data)[id + 1];
    }
    *length = edge - length - 1;
    if (offsets) out->size = (u8 *)edge - out->data;
    return append(&call->output[0], &first_id, sizeof first_id) ? DONE : NO_MEMORY;
}

KERNEL(find_terms) {
    ARRAYS(u8, dictionaries, 0);
    ARRAYS(u32, offsets, 1);
    ARRAYS(u8, keys, 2);
    REQUIRE(!offsets_count || offsets_count == dictionaries_count);
    for (i64 segment = 0; segment < dictionaries_count; segment++) {
        const Buffer *own_offsets = offsets_count ? offsets + segment : NULL;
        Status status = find_in_segment(dictionaries + segment, own_offsets, keys, keys_count, call);
        if (status != DONE) return status;
    }
    return DONE;
}
