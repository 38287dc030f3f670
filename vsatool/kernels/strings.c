/* Cutting bytes into pieces, and numbering the distinct ones. */
#include <time.h>

#include "kernels.h"

/* An open-addressed table of distinct strings, which it keeps in `text`, each with a NUL after it. */
typedef struct { u64 head[2], hash; u32 size, id; } Slot; /* head: the first 16 bytes; id: from 1, and 0 where empty */
typedef struct { Slot *slots; u64 mask, count, seed; Output text, starts; } Table;

/* The first 8 of `size` bytes, with zeros after them. */
INLINE u64 load(const u8 *at, i64 size, const u8 *end) {
    static const u8 ones[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    u64 word = 0, mask;
    if (LIKELY(end - at >= 8)) memcpy(&word, at, 8);
    else if (size > 0) memcpy(&word, at, size < 8 ? size : 8);
    size = size < 0 ? 0 : size;
    memcpy(&mask, ones + 8 - (size < 8 ? size : 8), 8);
    return word & mask;
}

INLINE u64 mix(u64 value) {
    __uint128_t product = (__uint128_t)value * 0x9E3779B97F4A7C15ull;
    return (u64)product ^ (u64)(product >> 64);
}

static int grow(Table *table) {
    u64 mask = table->mask ? 2 * table->mask + 1 : 15;
    Slot *slots = calloc(mask + 1, sizeof(Slot));
    if (!slots) return 0;
    /* A seed that input cannot foresee keeps crafted collisions away. Ids do not depend on it. */
    if (!table->mask) table->seed = mix((u64)(uintptr_t)slots ^ (u64)clock());
    for (u64 i = 0; table->slots && i <= table->mask; i++) {
        if (!table->slots[i].id) continue;
        u64 place = table->slots[i].hash & mask;
        while (slots[place].id) place = (place + 1) & mask;
        slots[place] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->mask = mask;
    return 1;
}

/* What to look for. Asking for several keys before interning them hides the wait for memory. */
INLINE Slot key_of(const Table *table, const u8 *at, i64 size, const u8 *end) {
    Slot key = {{load(at, size, end), load(at + 8, size - 8, end)}, 0, (u32)size, 0};
    key.hash = mix(mix(key.head[0] ^ table->seed) ^ key.head[1]);
    for (i64 i = 16; i < size; i += 8) key.hash = mix(key.hash ^ load(at + i, size - i, end));
    __builtin_prefetch(table->slots + (key.hash & table->mask));
    return key;
}

/* The string's number, in order of first sight, or -1 if memory ran out. */
INLINE i32 intern(Table *table, Slot key, const u8 *at) {
    for (u64 place = key.hash & table->mask;; place = (place + 1) & table->mask) {
        Slot *slot = &table->slots[place];
        if (!slot->id) {
            i64 start = table->text.size;
            key.id = (u32)++table->count;
            *slot = key;
            int kept = append(&table->starts, &start, 8) && append(&table->text, at, key.size) && append(&table->text, "", 1);
            return kept && (2 * table->count < table->mask || grow(table)) ? (i32)key.id - 1 : -1;
        }
        if (((slot->head[0] ^ key.head[0]) | (slot->head[1] ^ key.head[1]) | (slot->size ^ key.size)) == 0 &&
            (LIKELY(key.size <= 16) || !memcmp(table->text.data + ((i64 *)table->starts.data)[slot->id - 1], at, key.size)))
            return (i32)slot->id - 1;
    }
}

static void release(Table *table) {
    free(table->slots);
    free(table->text.data);
    free(table->starts.data);
}

INLINE int is_alnum(u8 c) { return (u8)((c | 32) - 'a') < 26 || (u8)(c - '0') < 10; }

/* Lowers the case of 64 bytes, and returns a bit for each that belongs to a chunk. */
INLINE u64 classify(u8 *block) {
    u8 flags[64];
    for (int i = 0; i < 64; i++) {
        u8 c = block[i];
        block[i] = c | ((u8)(c - 'A') < 26 ? 32 : 0);
        flags[i] = ((u8)((c | 32) - 'a') < 26) | ((u8)(c - '0') < 10) | (c == '\'') | (c >> 7);
    }
    u64 bits = 0;
    for (int i = 0; i < 8; i++) bits |= (load(flags + 8 * i, 8, flags + 64) * 0x0102040810204080ull >> 56) << 8 * i;
    return bits;
}

KERNEL(split_chunks) {
    enum { STRIDE = 512 };
    ARRAY(const u8, source, 0);
    REQUIRE(source_count < INT32_MAX - 2 * STRIDE);
    Output *ids = &call->output[0], *starts = &call->output[1];
    Table table = {0};
    Status status = DONE;
    i64 padded = (source_count / STRIDE + 1) * STRIDE, count = 0, found = 0, edges[STRIDE + 1];
    u8 *text = malloc(padded + 16);
    if (!text || !grow(&table) || !append(starts, &count, 8)) FAIL(NO_MEMORY);
    memcpy(text, source, source_count);
    memset(text + source_count, 0, padded + 16 - source_count);
    i64 text_end = (i64)strlen((char *)text);
    u64 inside = 0;
    for (i64 base = 0; base < padded;) {
        for (i64 stop = base + STRIDE; base < stop; base += 64) { /* where chunks start and end, in turn */
            u64 bits = classify(text + base);
            for (u64 flips = bits ^ (bits << 1 | inside); flips; flips &= flips - 1)
                edges[found++] = base + __builtin_ctzll(flips);
            inside = bits >> 63;
        }
        Slot keys[STRIDE / 2 + 1];
        if (!reserve(ids, 2 * found + 4)) FAIL(NO_MEMORY);
        for (i64 i = 0; i + 1 < found; i += 2)
            keys[i / 2] = key_of(&table, text + edges[i], edges[i + 1] - edges[i], text + padded + 16);
        for (i64 i = 0; i + 1 < found; i += 2) {
            for (; text_end < edges[i]; text_end += 1 + (i64)strlen((char *)text + text_end + 1))
                if (!append(starts, &count, 8)) FAIL(NO_MEMORY);
            if ((((i32 *)ids->data)[count++] = intern(&table, keys[i / 2], text + edges[i])) < 0) FAIL(NO_MEMORY);
        }
        ids->size = 4 * count;
        if (found % 2) edges[0] = edges[found - 1];
        found %= 2;
    }
    for (; text_end <= source_count; text_end += 1 + (i64)strlen((char *)text + text_end + 1))
        if (!append(starts, &count, 8)) FAIL(NO_MEMORY);
    call->output[2] = table.text;
    table.text.data = NULL;
finish:
    release(&table);
    free(text);
    return status;
}

/* A table that lives in the caller's arrays from call to call. They must have room for every string to be new. */
KERNEL(number_words) {
    enum { AHEAD = 32 };
    ARRAY(const u8, strings, 0);
    ARRAY(i32, ids, 1);
    ARRAY(Slot, slots, 2);
    ARRAY(u8, text, 3);
    ARRAY(u8, starts, 4);
    ARRAY(i64, filled, 5); /* strings, and bytes of text */
    REQUIRE(filled_count == 2 && strings_count < INT32_MAX && (!strings_count || !strings[strings_count - 1]));
    i64 most = filled[0] + ids_count;
    REQUIRE(most < INT32_MAX && 2 * most + 1 < slots_count && !(slots_count & (slots_count - 1)));
    REQUIRE(filled[1] + strings_count < text_count && 8 * most < starts_count);
    Table table = {slots, slots_count - 1, filled[0], call->number[0], {text, filled[1], text_count},
                   {starts, 8 * filled[0], starts_count}};
    const u8 *ahead = strings, *at = strings, *end = strings + strings_count;
    for (i64 done = 0; done < ids_count;) {
        Slot keys[AHEAD];
        int count = 0;
        for (; count < AHEAD && done + count < ids_count; ahead += keys[count++].size + 1) {
            REQUIRE(ahead < end);
            keys[count] = key_of(&table, ahead, (i64)strlen((const char *)ahead), end);
        }
        for (int i = 0; i < count; at += keys[i++].size + 1) ids[done++] = intern(&table, keys[i], at);
    }
    filled[0] = (i64)table.count;
    filled[1] = table.text.size;
    return DONE;
}

KERNEL(split_cells) {
    ARRAY(const u8, text, 0);
    i64 delimiter = call->number[0], width = call->number[1];
    REQUIRE(width > 0 && text_count < INT32_MAX && delimiter > 0 && delimiter < 128);
    if (!text_count || text[text_count - 1] != '\n') return DECLINED; /* the last newline stops every loop below */
    Table *tables = calloc(width, sizeof(Table));
    if (!tables) return NO_MEMORY;
    Status status = DONE;
    u8 ends_cell[256] = {['\n'] = 1, ['\r'] = 1};
    ends_cell[delimiter] = 1;
    const u8 *at = text, *end = text + text_count;
    for (i64 column = 0; column < width; column++)
        if (!grow(&tables[column])) FAIL(NO_MEMORY);
    while (at < end)
        for (i64 column = 0; column < width; column++) {
            while (*at == ' ') at++;
            const u8 *start = at, *stop;
            if (*at == '"') {
                for (start = ++at; *at != '"'; at++)
                    if (*at == '\n' || *at == '\r') FAIL(DECLINED);
                stop = at++;
            } else {
                while (!ends_cell[*at]) at++;
                stop = at;
            }
            if (*at == '\r' && at[1] == '\n') at++;
            if (*at++ != (column + 1 < width ? delimiter : '\n')) FAIL(DECLINED);
            i32 id = intern(&tables[column], key_of(&tables[column], start, stop - start, end), start);
            if (id < 0 || !append(&call->output[0], &id, 4)) FAIL(NO_MEMORY);
        }
    for (i64 column = 0; column < width; column++) {
        Output *cells = &tables[column].text;
        if (!append(&call->output[1], cells->data, cells->size) || !append(&call->output[2], &call->output[1].size, 8))
            FAIL(NO_MEMORY);
    }
finish:
    for (i64 column = 0; column < width; column++) release(&tables[column]);
    free(tables);
    return status;
}

/* The length of the clitic ('s, 't, 'd, 'm, 're, 've, 'll) that ends a word at `at`, or 0. */
INLINE i64 clitic(const u8 *at, const u8 *end) {
    if (at == end || *at != '\'') return 0;
    i64 size = 1;
    while (at + size < end && size < 4 && is_alnum(at[size])) size++;
    int a = size > 1 ? at[1] | 32 : 0, b = size > 2 ? at[2] | 32 : 0;
    if (size == 2) return a == 's' || a == 't' || a == 'd' || a == 'm' ? 2 : 0;
    return size == 3 && (((a == 'r' || a == 'v') && b == 'e') || (a == 'l' && b == 'l')) ? 3 : 0;
}

typedef struct { const u8 *start, *at, *end; i64 word; } Walk; /* the word at hand runs from `start` to `at` */

/* Goes on to a word; past the last one, `start` is the end of the text. */
INLINE void walk_to(Walk *walk, i64 word) {
    const u8 *at = walk->at, *end = walk->end;
    while (end - at > 64 && !memchr(at, '\'', 64)) { /* by whole blocks, while they do not hold the word */
        u8 block[64];
        memcpy(block, at, 64);
        u64 bits = classify(block);
        i64 step = 63 - __builtin_clzll(~bits | 1); /* up to the last gap, so that no word is cut */
        i64 passed = __builtin_popcountll(bits & ~(bits << 1) & ((1ull << step) - 1));
        if (!step || walk->word + passed >= word) break;
        walk->word += passed;
        at += step;
    }
    for (; walk->word < word && walk->start != end; walk->word++) {
        while (at < end && !is_alnum(*at)) at++;
        for (walk->start = at; at < end && is_alnum(*at);) at++;
        at += clitic(at, end);
    }
    walk->at = at;
}

KERNEL(snippet) {
    ARRAY(const u8, text, 0);
    ARRAY(const i32, places, 1);
    i64 context = call->number[0];
    REQUIRE(context >= 0 && context < INT32_MAX && places_count > 0);
    static const char ellipsis[] = " \xE2\x80\xA6 ";
    Output *out = &call->output[0];
    Walk walk = {NULL, text, text + text_count, -1};
    for (i64 i = 0; i < places_count; i++) {
        i64 first = places[i] - context, opens = !i;
        while (i + 1 < places_count && places[i + 1] - context <= places[i] + context + 1) i++;
        walk_to(&walk, first > 0 ? first : 0);
        const u8 *from = first > 0 ? walk.start : text;
        walk_to(&walk, places[i] + context);
        const u8 *to = walk.at;
        int last = i + 1 == places_count;
        if (last) walk_to(&walk, places[i] + context + 1);
        int more = walk.start != walk.end;
        if (last && !more) to = walk.end;
        REQUIRE(from && from <= to);
        if (!reserve(out, to - from + 16)) return NO_MEMORY;
        if (first > 0) append(out, ellipsis + opens, 5 - opens);
        u8 *begun = out->data + out->size, *next = begun;
        for (int gap = 1; from < to; from++) { /* white space shrinks to one space, and to none at the ends */
            int space = (*from == ' ') | ((u8)(*from - 9) < 5) | ((u8)(*from - 28) < 4);
            *next = space ? ' ' : *from;
            next += !(space & gap);
            gap = space;
        }
        out->size = next - (next > begun && next[-1] == ' ') - out->data;
        if (last && more) append(out, ellipsis, 4);
    }
    return DONE;
}
