/* Cutting bytes into pieces, and numbering the distinct ones. */
#include <time.h>

#include <math.h>

#include "kernels.h"

/* An open-addressed table of distinct strings, which it keeps in `text`, each with a NUL after it. */
typedef struct { u64 head[2], hash; u32 size, id; } Slot; /* head: the first 16 bytes; id: from 1, and 0 where empty */
typedef struct { Slot *slots; u64 mask, count, seed; Output text, starts; } Table;

static const u64 ODD = 0x9E3779B97F4A7C15ull; /* 2^64 over the golden ratio */

/* The first 16 of `size` bytes, with zeros after them. */
INLINE void load(const u8 *at, i64 size, const u8 *end, u64 *words) {
    static const u64 ones[4] = {~0ull, ~0ull};
    u64 bytes[2] = {0}, mask[2];
    size = MIN(size, 16);
    if (LIKELY(end - at >= 16)) memcpy(bytes, at, 16);
    else memcpy(bytes, at, size);
    memcpy(mask, (const u8 *)ones + 16 - size, 16);
    words[0] = bytes[0] & mask[0];
    words[1] = bytes[1] & mask[1];
}

INLINE u64 mix(u64 left, u64 right) {
    __uint128_t product = (__uint128_t)left * right;
    return (u64)product ^ (u64)(product >> 64);
}

static int grow(Table *table) {
    u64 mask = table->mask ? 2 * table->mask + 1 : 15;
    Slot *slots = calloc(mask + 1, sizeof(Slot));
    if (!slots) return 0;
    /* A seed that input cannot foresee keeps crafted collisions away. Ids do not depend on it. */
    if (!table->mask) table->seed = mix((u64)(uintptr_t)slots ^ (u64)clock(), ODD);
    for (u64 i = 0; table->slots && i <= table->mask; i++) {
        if (!table->slots[i].id) continue;
        u64 index = table->slots[i].hash & mask;
        while (slots[index].id) index = (index + 1) & mask;
        slots[index] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->mask = mask;
    return 1;
}

/* What to look for. Asking for several keys before interning them hides the wait for memory. */
INLINE Slot key_of(const Table *table, const u8 *at, i64 size, const u8 *end) {
    Slot key = {{0}, 0, (u32)size, 0};
    load(at, size, end, key.head);
    key.hash = mix(key.head[0] ^ table->seed, key.head[1] ^ table->seed ^ ODD);
    for (i64 i = 16; i < size; i += 16) {
        u64 more[2];
        load(at + i, size - i, end, more);
        key.hash = mix(more[0] ^ key.hash, more[1] ^ table->seed ^ ODD);
    }
    key.hash = mix(key.hash, ODD);
    __builtin_prefetch(table->slots + (key.hash & table->mask));
    return key;
}

INLINE int slot_matches(const Table *table, const Slot *slot, Slot key, const u8 *at) {
    u64 differences = (slot->head[0] ^ key.head[0]) | (slot->head[1] ^ key.head[1]) | (slot->size ^ key.size);
    if (differences) return 0;
    if (LIKELY(key.size <= sizeof key.head)) return 1;
    const i64 *starts = (const i64 *)table->starts.data;
    return !memcmp(table->text.data + starts[slot->id - 1], at, key.size);
}

/* Puts a new string in an empty slot. Returns its number, or -1 if memory ran out. */
INLINE i32 insert(Table *table, Slot *slot, Slot key, const u8 *at) {
    i32 number = (i32)table->count++;
    key.id = (u32)table->count;
    *slot = key;
    i64 start = table->text.size;
    if (!append(&table->starts, &start, 8)) return -1;
    if (!append(&table->text, at, key.size) || !append(&table->text, "", 1)) return -1;
    int half_full = 2 * table->count >= table->mask;
    if (half_full && !grow(table)) return -1;
    return number;
}

/* The string's number, in order of first sight, or -1 if memory ran out. */
INLINE i32 intern(Table *table, Slot key, const u8 *at) {
    for (u64 index = key.hash & table->mask;; index = (index + 1) & table->mask) {
        Slot *slot = &table->slots[index];
        if (!slot->id) return insert(table, slot, key, at);
        if (slot_matches(table, slot, key, at)) return (i32)slot->id - 1;
    }
}

static void release(Table *table) {
    free(table->slots);
    free(table->text.data);
    free(table->starts.data);
}

INLINE int is_alnum(u8 c) { return (u8)((c | 32) - 'a') < 26 || (u8)(c - '0') < 10; }

/* A bit for each of 64 flags. */
INLINE u64 as_bits(const u8 *flags) {
    u64 bits = 0;
    for (int i = 0; i < 8; i++) {
        u64 eight_flags;
        memcpy(&eight_flags, flags + 8 * i, 8);
        u64 eight_bits = eight_flags * 0x0102040810204080ull >> 56; /* the product gathers them in its top byte */
        bits |= eight_bits << 8 * i;
    }
    return bits;
}

typedef struct { u64 in_chunk, starts_ideograph; } Classes;

/* Classifies 64 bytes, and adds `case_bit` to the capitals among them. */
INLINE Classes classify(u8 *block, u8 case_bit) {
    u8 in_chunk[64], starts_ideograph[64], any_ideograph = 0;
    for (int i = 0; i < 64; i++) {
        u8 c = block[i];
        block[i] = c | ((u8)(c - 'A') < 26 ? case_bit : 0);
        in_chunk[i] = ((u8)((c | 32) - 'a') < 26) | ((u8)(c - '0') < 10) | (c == '\'') | (c >> 7);
        any_ideograph |= starts_ideograph[i] = (u8)(c - 0xE4) < 6;
    }
    return (Classes){as_bits(in_chunk), any_ideograph ? as_bits(starts_ideograph) : 0};
}

/* Writes the place of each set bit, and returns how many there were. It may write 16 more, to save a branch on each. */
INLINE i64 list_bits(u64 bits, i32 base, i32 *places) {
    int count = __builtin_popcountll(bits);
    do {
        _Pragma("GCC unroll 16") for (int i = 0; i < 16; i++, bits &= bits - 1)
            *places++ = base + __builtin_ctzll(bits | 1ull << 63);
    } while (bits);
    return count;
}

/* How many of the bytes after a chunk may belong to it, as in C++ and C#. */
INLINE i64 trailing_signs(const u8 *after) {
    if (after[0] == '+') return after[1] == '+' ? 2 : 0;
    return after[0] == '#' && !is_alnum(after[1]);
}

/* Records that every text which ends before `limit` ends after `chunks` chunks. `text_end` is the next NUL. */
INLINE int close_texts(const u8 *text, i64 *text_end, i64 limit, i64 chunks, Output *starts) {
    while (*text_end < limit) {
        if (!append(starts, &chunks, 8)) return 0;
        *text_end += 1 + (i64)strlen((const char *)text + *text_end + 1);
    }
    return 1;
}

/* Works a stride at a time: finds its chunks' edges, hashes them all, and only then looks them up. */
CLONES("avx2") KERNEL(split_chunks) {
    enum { STRIDE = 512 };
    ARRAY(const u8, source, 0);
    const u8 case_bit = call->number[0] ? 0 : 'a' - 'A';
    REQUIRE(source_count < INT32_MAX - 2 * STRIDE);
    Output *ids = &call->output[0], *starts = &call->output[1];
    Table table = {0};
    Status status = DONE;
    i64 padded = (source_count / STRIDE + 1) * STRIDE, count = 0, opened = 0;
    i32 firsts[STRIDE + 17], ends[STRIDE + 17]; /* of the chunks of a stride */
    u8 *text = malloc(padded + 16);
    if (!text || !grow(&table) || !append(starts, &count, 8)) FAIL(NO_MEMORY);
    memcpy(text, source, source_count);
    memset(text + source_count, 0, padded + 16 - source_count);
    i64 text_end = (i64)strlen((char *)text);
    u64 inside = 0; /* whether the byte before the block belongs to a chunk */
    for (i64 base = 0; base < padded;) {
        i64 closed = 0;
        for (i64 stop = base + STRIDE; base < stop; base += 64) {
            Classes classes = classify(text + base, case_bit);
            u64 follows_chunk = classes.in_chunk << 1 | inside;
            u64 goes_on = classes.in_chunk & follows_chunk & ~classes.starts_ideograph;
            opened += list_bits(classes.in_chunk & ~goes_on, base, firsts + opened);
            closed += list_bits(follows_chunk & ~goes_on, base, ends + closed);
            inside = classes.in_chunk >> 63;
        }
        Slot keys[STRIDE];
        if (!reserve(ids, 4 * closed + 4)) FAIL(NO_MEMORY);
        for (i64 i = 0; i < closed; i++) {
            i64 size = ends[i] - firsts[i] + trailing_signs(text + ends[i]);
            keys[i] = key_of(&table, text + firsts[i], size, text + padded + 16);
        }
        for (i64 i = 0; i < closed; i++) {
            if (!close_texts(text, &text_end, firsts[i], count, starts)) FAIL(NO_MEMORY);
            i32 id = intern(&table, keys[i], text + firsts[i]);
            if (id < 0) FAIL(NO_MEMORY);
            ((i32 *)ids->data)[count++] = id;
        }
        ids->size = 4 * count;
        opened -= closed;
        if (opened) firsts[0] = firsts[closed]; /* a chunk that runs on into the next stride */
    }
    if (!close_texts(text, &text_end, source_count + 1, count, starts)) FAIL(NO_MEMORY);
    call->output[2] = table.text;
    table.text.data = NULL;
finish:
    release(&table);
    free(text);
    return status;
}

INLINE int is_capital(u8 c) { return (u8)(c - 'A') < 26; }
INLINE int is_small(u8 c) { return (u8)(c - 'a') < 26; }
INLINE int is_in_word(u8 c) { return is_alnum(c) | (c >> 7); }

/* Whether the second of four bytes starts a part of a name. It has no branch, so that many are tried at once. */
INLINE u8 is_hump(const u8 *at) {
    u8 is_latin_capital = (at[1] == 0xC3) & ((u8)(at[2] - 0x80) < 0x1F);
    u8 ends_capitals = is_capital(at[0]) & is_small(at[2]) & is_small(at[3]);
    u8 follows_other = is_in_word(at[0]) & !is_capital(at[0]);
    return (is_capital(at[1]) & (follows_other | ends_capitals)) | (is_latin_capital & is_small(at[0]));
}

CLONES("avx2") KERNEL(humped_chunks) {
    enum { BLOCK = 128 };
    ARRAY(const u8, text, 0);
    Output *chunks = &call->output[0];
    i64 end = 0; /* of the last chunk */
    for (i64 base = 0; base < text_count; base += BLOCK) {
        u8 padded[BLOCK + 3], humps[BLOCK], any = 0;
        const u8 *block = text + base;
        if (text_count - base < BLOCK + 3) block = memcpy(memset(padded, 0, BLOCK + 3), block, text_count - base);
        for (int i = 0; i < BLOCK; i++) any |= humps[i] = is_hump(block + i);
        for (int i = 0; any && i < BLOCK; i++) {
            if (!humps[i] || base + i < end) continue;
            i64 start = end = base + i;
            while (start && is_in_word(text[start - 1])) start--;
            while (end < text_count && is_in_word(text[end])) end++;
            if (!append(chunks, text + start, end - start) || !append(chunks, "", 1)) return NO_MEMORY;
        }
    }
    return DONE;
}

/* A table that lives in the caller's arrays from call to call. They must have room for every string to be new. */
KERNEL(number_words) {
    enum { AHEAD = 32 };
    ARRAY(const u8, strings, 0);
    ARRAY(i32, ids, 1);
    ARRAY(Slot, slots, 2);
    ARRAY(u8, text, 3);
    ARRAY(i64, starts, 4);
    ARRAY(i64, filled, 5); /* strings, and bytes of text */
    REQUIRE(filled_count == 2 && strings_count < INT32_MAX && (!strings_count || !strings[strings_count - 1]));
    i64 most = filled[0] + ids_count;
    REQUIRE(most < INT32_MAX && 2 * most + 1 < slots_count && !(slots_count & (slots_count - 1)));
    REQUIRE(filled[1] + strings_count < text_count && most < starts_count);
    Table table = {slots, slots_count - 1, filled[0], call->number[0], {text, filled[1], text_count},
                   {(u8 *)starts, 8 * filled[0], 8 * starts_count}};
    const u8 *ahead = strings, *at = strings, *end = strings + strings_count;
    for (i64 done = 0; done < ids_count;) {
        Slot keys[AHEAD];
        i64 count = MIN(ids_count - done, AHEAD);
        for (int i = 0; i < count; i++) {
            REQUIRE(ahead < end);
            keys[i] = key_of(&table, ahead, (i64)strlen((const char *)ahead), end);
            ahead += keys[i].size + 1;
        }
        for (int i = 0; i < count; i++) {
            ids[done++] = intern(&table, keys[i], at);
            at += keys[i].size + 1;
        }
    }
    filled[0] = (i64)table.count;
    filled[1] = table.text.size;
    return DONE;
}

/* Passes a quoted cell, and returns its closing quote, or NULL if the line ends first. `*doubled` counts its "". */
INLINE const u8 *closing_quote(const u8 *at, i64 *doubled) {
    for (; *at != '\n' && *at != '\r'; at++) {
        if (*at != '"') continue;
        if (at[1] != '"') return at;
        at++;
        ++*doubled;
    }
    return NULL;
}

static void copy_with_single_quotes(const u8 *at, const u8 *stop, u8 *out) {
    for (; at < stop; at += 1 + (*at == '"')) *out++ = *at;
}

/* A row's cells are all hashed before any is looked up. */
KERNEL(split_cells) {
    ARRAY(const u8, text, 0);
    i64 delimiter = call->number[0], width = call->number[1], keeps_spaces = call->number[2];
    REQUIRE(width > 0 && text_count < INT32_MAX && delimiter > 0 && delimiter < 128);
    if (!text_count || text[text_count - 1] != '\n') return DECLINED; /* the last newline stops every loop below */
    Table *tables = calloc(width, sizeof(Table));
    if (!tables) return NO_MEMORY;
    struct { Slot key; const u8 *start; } *row = calloc(width, sizeof *row);
    Status status = DONE;
    Output *codes = &call->output[0], *cells = &call->output[1], *column_ends = &call->output[2];
    u8 ends_cell[256] = {['\n'] = 1, ['\r'] = 1};
    ends_cell[delimiter] = 1;
    const u8 *at = text, *end = text + text_count;
    u8 *unescaped = malloc(text_count); /* written only where a cell has "", at that cell's place */
    if (!row || !unescaped) FAIL(NO_MEMORY);
    for (i64 column = 0; column < width; column++)
        if (!grow(&tables[column])) FAIL(NO_MEMORY);
    while (at < end) {
        for (i64 column = 0; column < width; column++) {
            const u8 *typed = at, *start, *stop;
            i64 doubled = 0;
            while (*at == ' ') at++;
            if (*at == '"') {
                if (keeps_spaces && at != typed) FAIL(DECLINED);
                start = at + 1;
                stop = closing_quote(start, &doubled);
                if (!stop) FAIL(DECLINED);
                at = stop + 1;
            } else {
                start = keeps_spaces ? typed : at;
                while (!ends_cell[*at]) at++;
                stop = at;
            }
            if (*at == '\r' && at[1] == '\n') at++;
            i64 separator = column + 1 < width ? delimiter : '\n';
            if (*at++ != separator) FAIL(DECLINED);
            i64 size = stop - start - doubled;
            if (doubled) {
                u8 *copy = unescaped + (start - text);
                copy_with_single_quotes(start, stop, copy);
                start = copy;
            }
            row[column].key = key_of(&tables[column], start, size, doubled ? start + size : end);
            row[column].start = start;
        }
        for (i64 column = 0; column < width; column++) {
            i32 id = intern(&tables[column], row[column].key, row[column].start);
            if (id < 0 || !append(codes, &id, 4)) FAIL(NO_MEMORY);
        }
    }
    for (i64 column = 0; column < width; column++) {
        const Output *distinct = &tables[column].text;
        if (!append(cells, distinct->data, distinct->size)) FAIL(NO_MEMORY);
        if (!append(column_ends, &cells->size, 8)) FAIL(NO_MEMORY);
    }
finish:
    for (i64 column = 0; column < width; column++) release(&tables[column]);
    free(tables);
    free(row);
    free(unescaped);
    return status;
}

/* Reading numbers that are plain digits. */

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
