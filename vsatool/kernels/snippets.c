/* Finding where words stand in a text, and cutting a window's snippet. snippets.py states the rules. */
#include "kernels.h"

/* ---- Words ---- */

/* What a character may do; a table has these for each code point. */
enum { KNOWN = 1, SPACE = 2, STARTS = 4, INSIDE = 8, JOINS = 16, ALONE = 32, EXTENDS = 64, UNSURE = 128, WIDE = 256 };
enum { CODE_POINTS = 0x110000, WORD_CELLS = 6, BLOCK = 64 };

/* `unknown` gets each character that the table lacks. `status` is set once the words cannot be trusted. */
typedef struct { const u8 *start, *end; const u16 *kinds; int has_signs; Output *unknown; Status status; } Text;
typedef struct { const u8 *start, *stop; } Word;
typedef struct { int kind, size; } Character;

/* The table is the first buffer, `has_signs` the first number, and the unknown characters the first output. */
#define TEXT(name, buffer)                                          \
    REQUIRE(kinds_count == CODE_POINTS && (buffer).size < INT32_MAX); \
    Text name = {(buffer).data, (u8 *)(buffer).data + (buffer).size, kinds, !!call->number[0], &call->output[0], DONE}

INLINE u8 is_word_byte(u8 c) { return ((u8)((c | 32) - 'a') < 26) | ((u8)(c - '0') < 10); }
INLINE u8 is_space(u8 c) { return ((u8)(c - '\t') < 5) | ((u8)(c - 28) < 5); } /* as Python's str.split */

/* At the end of the text, it is of no kind. */
INLINE Character character_at(Text *text, const u8 *at) {
    if (at >= text->end) return (Character){0, 1};
    if (LIKELY(*at < 128)) return (Character){text->kinds[*at], 1};
    int size = 2 + (*at >= 0xE0) + (*at >= 0xF0);
    u32 code = CODE_POINTS;
    if (LIKELY(*at >> 4 == 14 && text->end - at >= 3)) { /* a branch that is foreseen lets the next be read at once */
        size = 3;
        code = (at[0] & 15) << 12 | (at[1] & 63) << 6 | (at[2] & 63);
    } else if (size <= text->end - at) {
        code = *at & (127 >> size);
        for (int i = 1; i < size; i++) code = code << 6 | (at[i] & 63);
    }
    if (code >= CODE_POINTS) {
        text->status = DECLINED;
        return (Character){0, 1};
    }
    if (!text->kinds[code] && !append(text->unknown, &code, sizeof code)) text->status = NO_MEMORY;
    return (Character){text->kinds[code], size};
}

INLINE const u8 *skip(Text *text, const u8 *at, int kind) {
    for (Character next; (next = character_at(text, at)).kind & kind;) at += next.size;
    return at;
}

/* The end of the clitic ('s, 't, 'd, 'm, 're, 've, 'll) that follows a word at `at`, or else `at`. */
INLINE const u8 *after_clitic(Text *text, const u8 *at) {
    i64 left = text->end - at;
    int apostrophe = left > 1 && *at == '\'' ? 1 : left > 3 && !memcmp(at, "\xE2\x80\x99", 3) ? 3 : 0;
    if (LIKELY(!apostrophe)) return at;
    const u8 *start = at + apostrophe, *stop = skip(text, start, INSIDE);
    if (stop - start != 1 && stop - start != 2) return at;
    int first = *start | 32, last = stop[-1] | 32;
    if (stop - start == 1) return first == 's' || first == 't' || first == 'd' || first == 'm' ? stop : at;
    if (last == 'e') return first == 'r' || first == 'v' ? stop : at;
    return first == 'l' && last == 'l' ? stop : at;
}

/* The end of C++ or F# if that stands at `at`, or else NULL. */
INLINE const u8 *after_signs(const Text *text, const u8 *at) {
    i64 left = text->end - at;
    if (left < 2 || LIKELY(at[1] != '+' && at[1] != '#') || !text->has_signs || (u8)((*at | 32) - 'a') >= 26) return NULL;
    if (at[1] == '+') return left > 2 && at[2] == '+' ? at + 3 : NULL;
    return left > 2 && is_word_byte(at[2]) ? NULL : at + 2;
}

/* The end of a character that is a word by itself, with its marks. */
INLINE const u8 *after_marks(Text *text, const u8 *at, Character next) {
    int kinds = next.kind;
    do {
        at += next.size;
        next = character_at(text, at);
        kinds |= next.kind;
    } while (next.kind & EXTENDS);
    if (kinds & UNSURE) text->status = DECLINED;
    return at;
}

/* As the pattern in analysis/tokens.py. Where there is no word, it is empty and at the end. */
INLINE Word next_word(Text *text, const u8 *at) {
    Character first = {0, 0};
    while (at < text->end && !((first = character_at(text, at)).kind & (STARTS | ALONE))) at += first.size;
    if (at == text->end) return (Word){at, at};
    if (first.kind & ALONE) return (Word){at, after_marks(text, at, first)};
    const u8 *stop = after_signs(text, at);
    if (stop) return (Word){at, stop};
    for (const u8 *joined = at + first.size;;) {
        stop = skip(text, joined, INSIDE);
        joined = skip(text, stop, JOINS);
        if (joined == stop || !(character_at(text, joined).kind & INSIDE)) return (Word){at, after_clitic(text, stop)};
    }
}

typedef struct { const u8 *at; i64 words; } Walk; /* `at` is inside no word, and so many lie before it */

/* Passes one block after another up to its last space, while they are ASCII with no apostrophe. */
CLONES("avx2") static void pass_blocks(Walk *walk, const u8 *end, i64 position) {
    while (end - walk->at > BLOCK) {
        const u8 *at = walk->at;
        u8 words = is_word_byte(at[0]), needs_care = 0;
        for (int i = 0; i < BLOCK; i++) {
            words += is_word_byte(at[i + 1]) & (is_word_byte(at[i]) ^ 1);
            needs_care |= (at[i] >> 7) | (at[i] == '\'');
        }
        if (needs_care) return;
        int step = BLOCK;
        for (; step && !is_space(at[step - 1]); step--) words -= is_word_byte(at[step]) & !is_word_byte(at[step - 1]);
        words -= step && is_word_byte(at[step]);
        if (!step || walk->words + words > position) return;
        *walk = (Walk){at + step, walk->words + words};
    }
}

/* Walks on until the next word is the one at `position`, or the text ends. */
static void pass_words(Text *text, Walk *walk, i64 position) {
    for (const u8 *careful_until = walk->at; walk->words < position;) {
        if (walk->at >= careful_until) {
            pass_blocks(walk, text->end, position);
            careful_until = walk->at + MIN(BLOCK, text->end - walk->at);
            if (walk->words == position) return;
        }
        Word word = next_word(text, walk->at);
        if (word.start == text->end) {
            walk->at = text->end; /* or each later position would search the rest again */
            return;
        }
        *walk = (Walk){word.stop, walk->words + 1};
    }
}

CLONES("avx2") static int is_ascii(const u8 *at, const u8 *end) {
    u8 bits = 0;
    for (; at < end; at++) bits |= *at;
    return bits < 128;
}

CLONES("avx2") static i32 count_characters(const u8 *at, const u8 *end) {
    i32 count = 0;
    for (; at < end; at++) count += *at >> 6 != 2;
    return count;
}

CLONES("avx2") static i32 count_byte(const u8 *at, const u8 *end, u8 wanted) {
    i32 count = 0;
    for (; at < end; at++) count += *at == wanted;
    return count;
}

/* As `_cells_of_words` in snippets.py. */
INLINE i64 cells_of(Text *text, Word before, Word word, Word after) {
    if (before.stop != word.start && word.stop != after.start) return WORD_CELLS;
    i64 letters = 0;
    int is_plain = 1;
    Character next;
    for (const u8 *at = word.start; at < word.stop; at += next.size) {
        next = character_at(text, at);
        letters += !!(next.kind & (STARTS | ALONE));
        is_plain &= next.size == 1;
    }
    if (is_plain) return WORD_CELLS;
    return character_at(text, word.start).kind & WIDE ? 2 * letters : letters;
}

/* Gives the span of the word at each position, and then the number of words. */
KERNEL(locate_words) {
    ARRAY(const u16, kinds, 0);
    EXPECT(u8, 1);
    ARRAY(const i64, positions, 2);
    TEXT(text, call->buffer[1]);
    Walk walk = {text.start, 0};
    const u8 *counted_to = text.start;
    for (i64 i = 0, characters = 0; i < positions_count; i++) {
        REQUIRE(positions[i] >= walk.words);
        pass_words(&text, &walk, positions[i]);
        Word word = next_word(&text, walk.at);
        characters += count_characters(counted_to, word.start);
        counted_to = word.start;
        i64 span[] = {characters, characters + count_characters(word.start, word.stop)};
        if (!append(&call->output[1], span, sizeof span)) return NO_MEMORY;
    }
    pass_words(&text, &walk, INT64_MAX);
    return append(&call->output[1], &walk.words, sizeof walk.words) ? text.status : NO_MEMORY;
}

/* ---- Cutting a snippet ---- */

#define ELLIPSIS "\xE2\x80\xA6"

/* The words from `first` up to `stop`, which include more on each side than could be shown. */
typedef struct { Text *text; Word *words; i64 first, stop; u8 separator; } Excerpt;
typedef struct { Output *bytes; i32 characters; } Line;

INLINE Word word_at(const Excerpt *excerpt, i64 position) {
    if (position < excerpt->first || position >= excerpt->stop) return (Word){NULL, NULL};
    return excerpt->words[position - excerpt->first];
}

INLINE i64 cells_at(const Excerpt *excerpt, i64 at) {
    return cells_of(excerpt->text, word_at(excerpt, at - 1), word_at(excerpt, at), word_at(excerpt, at + 1));
}

/* Whether a word has another before it, on the same page. */
INLINE int follows_on(const Excerpt *excerpt, i64 position) {
    if (position <= excerpt->first || position >= excerpt->stop) return 0;
    const u8 *gap = word_at(excerpt, position - 1).stop;
    return excerpt->separator != '\f' || !memchr(gap, '\f', word_at(excerpt, position).start - gap);
}

static void widen(const Excerpt *excerpt, i64 *start, i64 *stop, i64 spare) {
    for (i64 at = *start; at < *stop; at++) spare -= cells_at(excerpt, at);
    i64 kept_for_after = spare - spare / 2, cells;
    for (; follows_on(excerpt, *start) && spare - (cells = cells_at(excerpt, *start - 1)) >= kept_for_after; --*start)
        spare -= cells;
    for (; follows_on(excerpt, *stop) && (cells = cells_at(excerpt, *stop)) <= spare; ++*stop) spare -= cells;
    for (; follows_on(excerpt, *start) && (cells = cells_at(excerpt, *start - 1)) <= spare; --*start) spare -= cells;
}

/* From the start of the first space before a word to the end of the last. If there is none, the whole gap. */
static Word spaces_before(const Excerpt *excerpt, i64 position) {
    Word gap = {word_at(excerpt, position - 1).stop, word_at(excerpt, position).start}, spaces = gap;
    int has_space = 0;
    Character next;
    for (const u8 *at = gap.start; at < gap.stop; at += next.size) {
        next = character_at(excerpt->text, at);
        if (!(next.kind & SPACE)) continue;
        spaces = (Word){has_space ? spaces.start : at, at + next.size};
        has_space = 1;
    }
    return spaces;
}

/* Appends text in which white space shrinks to one space, and to none at the start. The line must have room. */
static void append_squeezed(Line *line, Text *text, const u8 *from, const u8 *to) {
    u8 *out = line->bytes->data + line->bytes->size;
    i32 characters = line->characters;
    for (int after_space = !characters; from < to;) {
        Character next = character_at(text, from);
        int space = !!(next.kind & SPACE), is_kept = !(space & after_space);
        *out = space ? ' ' : *from;
        out += is_kept;
        characters += is_kept;
        for (int i = 1; i < next.size && !space; i++) *out++ = from[i];
        from += next.size;
        after_space = space;
    }
    line->bytes->size = out - line->bytes->data;
    line->characters = characters;
}

/* Appends the line and a NUL, the edges of each highlight, and the facts that snippets.py unpacks. */
static Status write_snippet(const Excerpt *excerpt, const i32 *window, i64 count, i64 start, i64 stop, Output *outputs) {
    Text *text = excerpt->text;
    int crosses_page = 0;
    for (i64 inner = window[0] + 1; inner < window[1]; inner++) crosses_page |= !follows_on(excerpt, inner);
    const u8 *from = start ? spaces_before(excerpt, start).stop : text->start;
    const u8 *to = stop < excerpt->stop ? spaces_before(excerpt, stop).start : text->end;

    Line line = {&outputs[1], start ? 2 : 0};
    Output *highlights = &outputs[2];
    if (!reserve(line.bytes, to - from + 16) || !reserve(highlights, 4 * count)) return NO_MEMORY;
    if (start) append(line.bytes, ELLIPSIS " ", 4);
    i32 *edges = (i32 *)(highlights->data + highlights->size), *edge = edges;
    const u8 *first_mark = word_at(excerpt, start).start;
    for (i64 i = 2, marked_until = 0; i + 1 < count; i += 2) {
        if (window[i] < start || window[i + 1] > stop || window[i + 1] <= MAX(marked_until, window[i])) continue;
        Word first = word_at(excerpt, window[i]), last = word_at(excerpt, window[i + 1] - 1);
        if (edge == edges) first_mark = first.start;
        if (window[i] < marked_until) {
            edge--; /* the last highlight grows */
        } else {
            append_squeezed(&line, text, from, first.start);
            from = first.start;
            *edge++ = line.characters;
        }
        append_squeezed(&line, text, from, last.stop);
        from = last.stop;
        *edge++ = line.characters;
        marked_until = window[i + 1];
    }
    append_squeezed(&line, text, from, to);
    line.bytes->size -= line.characters && line.bytes->data[line.bytes->size - 1] == ' ';
    if (stop < excerpt->stop) append(line.bytes, " " ELLIPSIS, 4);
    append(line.bytes, "", 1);
    highlights->size = (u8 *)edge - highlights->data;
    i32 separators = excerpt->separator ? count_byte(text->start, first_mark, excerpt->separator) : 0;
    i32 facts[] = {(i32)(highlights->size / 8), separators, crosses_page};
    return append(&outputs[3], facts, sizeof facts) ? text->status : NO_MEMORY;
}

static int read_excerpt(Excerpt *excerpt, i64 first, i64 stop) {
    Walk walk = {excerpt->text->start, 0};
    pass_words(excerpt->text, &walk, first);
    free(excerpt->words);
    excerpt->words = malloc((stop - first) * sizeof(Word));
    excerpt->first = excerpt->stop = first;
    for (Word word = {walk.at, walk.at}; excerpt->words && excerpt->stop < stop; excerpt->stop++) {
        word = next_word(excerpt->text, word.stop);
        if (word.start == excerpt->text->end) break;
        excerpt->words[excerpt->stop - first] = word;
    }
    return excerpt->words != NULL;
}

/* The excerpt grows until it has words to spare on both sides of what is shown. */
static Status cut_snippet(Text *text, const i32 *window, i64 count, u8 separator, i64 shown, Output *outputs) {
    REQUIRE(count >= 2 && within(window[0], window[1], INT32_MAX));
    i64 window_stop = MAX(window[1], window[0] + 1ll);
    if (window_stop > text->end - text->start) return DECLINED;
    Excerpt excerpt = {text, NULL, 0, 0, separator};
    Status status;
    for (i64 reach = is_ascii(text->start, text->end) ? shown + 2 : 2 * shown;; reach *= 2) {
        i64 start = window[0], stop = window_stop;
        if (!read_excerpt(&excerpt, MAX(start - reach, 0), stop + reach)) FAIL(NO_MEMORY);
        if (excerpt.stop < stop) FAIL(DECLINED);
        widen(&excerpt, &start, &stop, shown * WORD_CELLS);
        if (window[0] - start + 2 > reach || stop - window_stop + 2 > reach) continue;
        status = write_snippet(&excerpt, window, count, start, stop, outputs);
        break;
    }
finish:
    free(excerpt.words);
    return status;
}

KERNEL(snippets) {
    ARRAY(const u16, kinds, 0);
    ARRAYS(u8, texts, 1);
    ARRAYS(i32, windows, 2);
    ARRAY(const u8, separators, 3);
    i64 shown = call->number[1];
    REQUIRE(windows_count == texts_count && separators_count == texts_count && within(1, shown, 1 << 16));
    for (i64 i = 0; i < texts_count; i++) {
        TEXT(text, texts[i]);
        Status status = cut_snippet(&text, windows[i].data, windows[i].size / 4, separators[i], shown, call->output);
        if (status == DECLINED && !call->output[0].size) return DECLINED;
        if (status != DONE && status != DECLINED) return status;
    }
    return DONE;
}
