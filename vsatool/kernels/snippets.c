/* Choosing a window, and cutting its text. snippets.py states the rules, and knows the words that are not ASCII. */
#include "kernels.h"

/* ---- Choosing a window ---- */

typedef struct { i32 document, width; } Wanted;
typedef struct { i32 start, stop, term; } Match; /* in words, from the segment's first */
typedef struct { const u8 *postings; i64 size; const u32 *starts; const Wanted *wanted; i64 wanted_count; } Segment;
typedef struct { i64 weight, looseness, matches; i32 start, stop; } Window;

static int by_value(const void *a, const void *b) {
    i32 first = *(const i32 *)a, second = *(const i32 *)b;
    return (first > second) - (first < second);
}

static int by_place(const void *a, const void *b) {
    const Match *first = a, *second = b;
    int order = by_value(&first->start, &second->start);
    return order ? order : by_value(&first->stop, &second->stop);
}

/* Appends those of one word's positions that lie in wanted documents, and reads no further than the last of these. */
static Status read_word(const Segment *segment, const i64 *span, Output *out) {
    REQUIRE(within(span[0], span[1], segment->size));
    const u8 *at = segment->postings + span[0], *end = segment->postings + span[1];
    const Wanted *wanted = segment->wanted, *last = wanted + segment->wanted_count - 1;
    u64 start = segment->starts[wanted->document], position = 0, gap;
    while (at < end) {
        at = get_varint(at, end, &gap);
        REQUIRE(at);
        position += gap;
        if (LIKELY(position < start)) continue;
        for (; position >= segment->starts[wanted->document + 1]; wanted++)
            if (wanted == last) return DONE;
        start = segment->starts[wanted->document];
        i32 kept = (i32)position;
        if (position >= start && !append(out, &kept, sizeof kept)) return NO_MEMORY;
    }
    return DONE;
}

static Status read_any_word(const Segment *segment, Output *out) {
    for (const Wanted *wanted = segment->wanted; wanted < segment->wanted + segment->wanted_count; wanted++)
        for (u32 position = segment->starts[wanted->document]; position < segment->starts[wanted->document + 1]; position++)
            if (!append(out, &position, sizeof position)) return NO_MEMORY;
    return DONE;
}

/* Appends each group's rising positions to `positions`. `offsets` gets where they start, and then where all end. */
static Status read_groups(const Segment *segment, const i64 *at, const i64 *end, Output *positions, Output *offsets) {
    for (;;) {
        i64 first = positions->size / 4;
        if (!append(offsets, &first, sizeof first)) return NO_MEMORY;
        if (at == end) return DONE;
        i64 length = *at++;
        REQUIRE(length % 2 == 0 && within(0, length, end - at));
        for (const i64 *stop = at + length; at < stop; at += 2) {
            Status status = is_any_word(at, length) ? read_any_word(segment, positions) : read_word(segment, at, positions);
            if (status != DONE) return status;
        }
        if (length > 2) qsort((i32 *)positions->data + first, positions->size / 4 - first, 4, by_value);
    }
}

/* Appends every place where some groups stand in a row. */
static Status match_term(const u32 *positions, const i64 *offsets, const i64 *groups, i64 length, i32 term, Output *out) {
    Output candidates = {0};
    Status status = DONE;
    for (i64 word = 0; word < length; word++) {
        i64 first = offsets[groups[word]], count = offsets[groups[word] + 1] - first;
        if (word) keep_followed(&candidates, positions + first, count, word);
        else if (!append(&candidates, positions + first, 4 * count)) FAIL(NO_MEMORY);
    }
    const i32 *starts = (const i32 *)candidates.data;
    for (i64 i = 0; i < candidates.size / 4; i++) {
        if (i && starts[i] == starts[i - 1]) continue;
        Match match = {starts[i], (i32)(starts[i] + length), term};
        if (!append(out, &match, sizeof match)) FAIL(NO_MEMORY);
    }
finish:
    free(candidates.data);
    return status;
}

INLINE int is_better(Window a, Window b) {
    if (a.weight != b.weight) return a.weight > b.weight;
    if (a.looseness != b.looseness) return a.looseness < b.looseness;
    return a.matches > b.matches;
}

/* `seen_from` holds, for each term, the start of the last window that counted it. */
typedef struct { const i64 *weights; i32 *seen_from; const i32 *next_break, *breaks_end; } Sweep;

/* The window that opens with the match `first`. */
INLINE Window window_from(const Match *first, const Match *end, i64 width, Sweep *sweep) {
    Window window = {0, 0, 0, first->start, first->start};
    while (sweep->next_break < sweep->breaks_end && *sweep->next_break <= window.start) sweep->next_break++;
    i64 limit = window.start + width;
    i64 page_end = sweep->next_break < sweep->breaks_end ? *sweep->next_break : limit;
    for (const Match *match = first; match < end && match->start < MIN(limit, page_end); match++) {
        if (match->stop > limit && match->start > window.start) continue;
        window.matches++;
        window.stop = MAX(window.stop, match->stop);
        if (sweep->seen_from[match->term] == window.start) continue;
        sweep->seen_from[match->term] = window.start;
        window.weight += sweep->weights[match->term];
        window.looseness = MAX(window.looseness, match->stop - window.start);
    }
    return window;
}

/* Appends one document's record: the window's start and stop, how many numbers follow, and the matches near it. */
static Status choose(const Match *first, const Match *end, i32 base, i64 width, i64 reach, Sweep *sweep, Output *out) {
    Window best = {-1, 0, 0, base, base};
    for (const Match *match = first; match < end; match++) {
        if (match > first && match->start == match[-1].start) continue;
        Window window = window_from(match, end, width, sweep);
        if (is_better(window, best)) best = window;
    }
    if (!reserve(out, (3 + 2 * (end - first)) * sizeof(i32))) return NO_MEMORY;
    i32 *record = (i32 *)(out->data + out->size), *next = record + 3;
    for (const Match *match = first; match < end; match++) {
        if (match->start < best.start - reach || match->stop > best.stop + reach) continue;
        *next++ = match->start - base;
        *next++ = match->stop - base;
    }
    record[0] = best.start - base;
    record[1] = best.stop - base;
    record[2] = (i32)(next - record - 3);
    out->size = (u8 *)next - out->data;
    return DONE;
}

static int are_in_order(const Wanted *wanted, i64 count, const u32 *starts, i64 documents) {
    i64 previous = -1, previous_end = 0;
    for (i64 i = 0; i < count; i++) {
        i64 document = wanted[i].document;
        if (document <= previous || document >= documents || wanted[i].width < 1) return 0;
        if (starts[document] < previous_end || !within(starts[document], starts[document + 1], INT32_MAX)) return 0;
        previous = document;
        previous_end = starts[document + 1];
    }
    return 1;
}

KERNEL(best_windows) {
    ARRAY(const u8, postings, 0);
    ARRAY(const i64, groups, 1);
    ARRAY(const u32, starts, 2);
    ARRAY(const i64, terms, 3);
    ARRAY(const i64, weights, 4);
    ARRAY(const Wanted, wanted, 5);
    ARRAY(const i32, breaks, 6);
    i64 reach = call->number[0];
    REQUIRE(within(0, reach, INT32_MAX) && are_in_order(wanted, wanted_count, starts, starts_count - 1));
    if (!wanted_count) return DONE;
    Segment segment = {postings, postings_count, starts, wanted, wanted_count};
    Output positions = {0}, offsets = {0}, matches = {0};
    Sweep sweep = {weights, malloc(4 * weights_count + 4), breaks, breaks + breaks_count};
    Status status = DONE;
    if (!sweep.seen_from || !reserve(&positions, 1) || !reserve(&matches, 1)) FAIL(NO_MEMORY);
    TRY(read_groups(&segment, groups, groups + groups_count, &positions, &offsets));

    const i64 *term = terms, *terms_end = terms + terms_count;
    for (i32 number = 0; number < weights_count; number++) {
        i64 length = term < terms_end ? *term++ : 0;
        if (!within(1, length, terms_end - term) || !within(0, weights[number], 1ll << 40)) FAIL(BAD_DATA);
        for (i64 word = 0; word < length; word++)
            if (!within(0, term[word], offsets.size / 8 - 2)) FAIL(BAD_DATA);
        TRY(match_term((u32 *)positions.data, (i64 *)offsets.data, term, length, number, &matches));
        sweep.seen_from[number] = -1;
        term += length;
    }

    Match *next = (Match *)matches.data, *matches_end = next + matches.size / sizeof(Match);
    qsort(next, matches_end - next, sizeof(Match), by_place);
    for (i64 i = 0; i < wanted_count; i++) {
        i32 base = (i32)starts[wanted[i].document], limit = (i32)starts[wanted[i].document + 1];
        Match *first = next, *kept = next;
        for (; next < matches_end && next->start < limit; next++)
            if (next->stop <= limit) *kept++ = *next; /* no phrase runs on into the next document */
        TRY(choose(first, kept, base, wanted[i].width, reach, &sweep, &call->output[0]));
    }
finish:
    free(sweep.seen_from);
    free(positions.data);
    free(offsets.data);
    free(matches.data);
    return status;
}

/* ---- Words and pieces ---- */

#define ELLIPSIS "\xE2\x80\xA6"

INLINE u8 is_word_byte(u8 c) { return ((u8)((c | 32) - 'a') < 26) | ((u8)(c - '0') < 10); }
INLINE u8 is_space(u8 c) { return ((u8)(c - '\t') < 5) | ((u8)(c - 28) < 5); } /* as Python's str.split */

/* The length of the clitic ('s, 't, 'd, 'm, 're, 've, 'll) that ends a word at `at`, or 0. */
INLINE i64 clitic(const u8 *at, const u8 *end) {
    if (at == end || *at != '\'') return 0;
    i64 size = 1;
    while (at + size < end && size < 4 && is_word_byte(at[size])) size++;
    if (size != 2 && size != 3) return 0;
    int first = at[1] | 32, last = at[size - 1] | 32;
    int is_clitic;
    if (size == 2) is_clitic = first == 's' || first == 't' || first == 'd' || first == 'm';
    else if (last == 'e') is_clitic = first == 'r' || first == 'v';
    else is_clitic = first == 'l' && last == 'l';
    return is_clitic ? size : 0;
}

typedef struct { const u8 *start, *stop; } Word;

/* Where there is none, it is empty and at the end. */
INLINE Word next_word(const u8 *at, const u8 *end) {
    while (at < end && !is_word_byte(*at)) at++;
    const u8 *start = at;
    while (at < end && is_word_byte(*at)) at++;
    return (Word){start, at + clitic(at, end)};
}

INLINE int is_ascii(const u8 *at, const u8 *end) {
    u8 bits = 0;
    for (; at < end; at++) bits |= *at;
    return bits < 128;
}

INLINE const u8 *end_of_piece(const u8 *at, const u8 *end) {
    while (at < end && !is_space(*at)) at++;
    return at;
}

INLINE i64 count_words(const u8 *start, const u8 *stop) {
    i64 count = 0;
    for (Word word = next_word(start, stop); word.start < stop; word = next_word(word.stop, stop)) count++;
    return count;
}

/* ---- Passing over words ---- */

enum { BLOCK = 64 };
typedef struct { const u8 *at; i64 words, spare; } Walk; /* `at` is outside any piece; `spare` more words may be passed */

/* Passes the whole pieces of one block after another, while they are ASCII with no apostrophe. */
CLONES("avx2") static void pass_blocks(Walk *walk, const u8 *end) {
    while (end - walk->at > BLOCK) {
        const u8 *at = walk->at;
        u8 words = is_word_byte(at[0]), needs_care = 0;
        for (int i = 0; i < BLOCK; i++) {
            words += is_word_byte(at[i + 1]) & (is_word_byte(at[i]) ^ 1);
            needs_care |= (at[i] >> 7) | (at[i] == '\'');
        }
        int step = BLOCK;
        for (; step && !is_space(at[step - 1]); step--) words -= is_word_byte(at[step]) & !is_word_byte(at[step - 1]);
        words -= step && is_word_byte(at[step]);
        if (needs_care || !step || words > walk->spare) return;
        *walk = (Walk){at + step, walk->words + words, walk->spare - words};
    }
}

/* As `pass_words` in snippets.py. Without `foreign`, it stops at a piece that is not ASCII. */
static Status pass_pieces(Walk *walk, const u8 *end, Output *foreign) {
    for (const u8 *careful_until = walk->at;;) {
        if (walk->at >= careful_until) {
            pass_blocks(walk, end);
            careful_until = walk->at + MIN(BLOCK, end - walk->at);
        }
        while (walk->at < end && is_space(*walk->at)) walk->at++;
        if (walk->at == end) return DONE;
        const u8 *start = walk->at, *stop = end_of_piece(start, end);
        i64 count = 0;
        if (is_ascii(start, stop)) {
            count = count_words(start, stop);
            if (count > walk->spare) return DONE;
            walk->words += count;
        } else {
            for (const u8 *at = start; at < stop; at++) count += *at >> 6 != 2; /* characters */
            if (count > walk->spare || !foreign) return DONE;
            if (!append(foreign, start, stop - start) || !append(foreign, " ", 1)) return NO_MEMORY;
        }
        walk->spare -= count;
        walk->at = stop;
    }
}

KERNEL(pass_words) {
    ARRAY(const u8, text, 0);
    REQUIRE(within(0, call->number[0], text_count));
    Walk walk = {text + call->number[0], 0, call->number[1]};
    Status status = pass_pieces(&walk, text + text_count, &call->output[1]);
    i64 numbers[] = {walk.at - text, walk.words};
    return append(&call->output[0], numbers, sizeof numbers) ? status : NO_MEMORY;
}

/* Whether a piece's words are quickly told without the tokenizer, which alone knows the signs of C++ and C#. */
INLINE int is_plain(const u8 *start, const u8 *stop) {
    i64 size = stop - start;
    return size <= BLOCK && is_ascii(start, stop) && !memchr(start, '+', size) && !memchr(start, '#', size);
}

/* A row for each position, as `locate_words` in snippets.py says.
 * `counts` has the number of words in each piece that is not ASCII. */
KERNEL(find_pieces) {
    ARRAY(const u8, text, 0);
    ARRAY(const i64, positions, 1);
    ARRAY(const i64, counts, 2);
    const u8 *end = text + text_count, *stop = text;
    Walk walk = {text, 0, 0}; /* at the piece that ends at `stop` and holds so many `words` */
    i64 words = 0, counts_used = 0, extra_bytes = 0;
    for (const i64 *position = positions; position < positions + positions_count; position++) {
        REQUIRE(within(walk.words, *position, INT32_MAX));
        while (*position >= walk.words + words) {
            for (; walk.at < stop; walk.at++) extra_bytes += *walk.at >> 6 == 2;
            walk.words += words;
            walk.spare = *position - walk.words;
            pass_pieces(&walk, end, NULL);
            REQUIRE(walk.at < end);
            stop = end_of_piece(walk.at, end);
            if (is_ascii(walk.at, stop)) {
                words = count_words(walk.at, stop);
            } else {
                REQUIRE(counts_used < counts_count && within(0, counts[counts_used], INT32_MAX));
                words = counts[counts_used++];
            }
        }
        i64 index = *position - walk.words;
        Word word = {walk.at, walk.at};
        if (is_plain(walk.at, stop))
            for (i64 passed = 0; passed <= index; passed++) word = next_word(word.stop, stop);
        i64 row[] = {word.start - text - extra_bytes, word.stop - text - extra_bytes, walk.at - text, stop - text, index};
        if (!append(&call->output[0], row, sizeof row)) return NO_MEMORY;
    }
    return DONE;
}

/* ---- Cutting a snippet ---- */

/* The words from `first` up to `stop`, which include one more on each side than could be shown. */
typedef struct { Word *words; i64 first, stop; int is_paged; } Excerpt;

INLINE Word word_at(const Excerpt *excerpt, i64 position) { return excerpt->words[position - excerpt->first]; }

/* Whether a word has another before it, on the same page. */
INLINE int follows_on(const Excerpt *excerpt, i64 position) {
    if (position <= excerpt->first || position >= excerpt->stop) return 0;
    const u8 *gap = word_at(excerpt, position - 1).stop;
    return !excerpt->is_paged || !memchr(gap, '\f', word_at(excerpt, position).start - gap);
}

/* Only the tokenizer knows whether such a sign is part of the word, as in C++. */
INLINE int has_sign(Word word, const u8 *end) { return word.stop < end && (*word.stop == '+' || *word.stop == '#'); }

/* Appends text in which white space shrinks to one space, and to none at the start. `out` must have room. */
INLINE void append_squeezed(Output *out, const u8 *from, const u8 *to) {
    u8 *next = out->data + out->size;
    for (int after_space = !out->size; from < to; from++) {
        int space = is_space(*from);
        *next = space ? ' ' : *from;
        next += !(space & after_space);
        after_space = space;
    }
    out->size = next - out->data;
}

CLONES("avx2") static i32 count_byte(const u8 *at, const u8 *end, u8 wanted) {
    i32 count = 0;
    for (; at < end; at++) count += *at == wanted;
    return count;
}

/* Appends the line, and the numbers: separators before the first mark, and then the edges of each highlight. */
static Status write_snippet(Call *call, const Excerpt *excerpt, i64 start, i64 stop, u8 separator) {
    ARRAY(const u8, text, 0);
    ARRAY(const i32, marks, 1);
    Output *line = &call->output[0], *numbers = &call->output[1];
    const u8 *end = text + text_count, *from = text, *to = end;
    if (start) { /* with the punctuation that clings to the first word, and then to the last */
        const u8 *gap = word_at(excerpt, start - 1).stop;
        for (from = word_at(excerpt, start).start; from > gap && !is_space(from[-1]);) from--;
        if (from == gap) from = word_at(excerpt, start).start;
    }
    if (stop < excerpt->stop) {
        to = end_of_piece(word_at(excerpt, stop - 1).stop, word_at(excerpt, stop).start);
        if (to == word_at(excerpt, stop).start) to = word_at(excerpt, stop - 1).stop;
    }
    if (has_sign(word_at(excerpt, stop - 1), end)) return DECLINED;
    if (!reserve(line, to - from + 16) || !reserve(numbers, 4 * marks_count + 4)) return NO_MEMORY;
    if (start) append(line, ELLIPSIS " ", 4);
    i64 extra_bytes = start ? 2 : 0; /* highlights count characters */

    i32 *first_number = (i32 *)numbers->data, *edges = first_number + 1, *edge = edges;
    const u8 *first_mark = word_at(excerpt, start).start;
    for (i64 i = 0, marked_until = 0; i + 1 < marks_count; i += 2) {
        if (marks[i] < start || marks[i + 1] > stop || marks[i + 1] <= MAX(marked_until, marks[i])) continue;
        Word first = word_at(excerpt, marks[i]), last = word_at(excerpt, marks[i + 1] - 1);
        if (has_sign(last, end)) return DECLINED;
        if (edge == edges) first_mark = first.start;
        if (marks[i] < marked_until) {
            edge--; /* the last highlight grows */
        } else {
            append_squeezed(line, from, first.start);
            from = first.start;
            *edge++ = (i32)(line->size - extra_bytes);
        }
        append_squeezed(line, from, last.stop);
        from = last.stop;
        *edge++ = (i32)(line->size - extra_bytes);
        marked_until = marks[i + 1];
    }
    append_squeezed(line, from, to);
    line->size -= line->data[line->size - 1] == ' ';
    if (stop < excerpt->stop) append(line, " " ELLIPSIS, 4);
    *first_number = separator ? count_byte(text, first_mark, separator) : 0;
    numbers->size = (u8 *)edge - numbers->data;
    return DONE;
}

KERNEL(snippet) {
    ARRAY(const u8, text, 0);
    i64 offset = call->number[0], position = call->number[1], start = call->number[2], stop = call->number[3];
    i64 shown = call->number[4], separator = call->number[5];
    REQUIRE(within(0, offset, text_count) && within(start, stop, INT32_MAX) && within(1, shown, 1 << 16));
    REQUIRE(start >= 0 && text_count < INT32_MAX && within(0, separator, 127));
    stop = MAX(stop, start + 1);
    Excerpt excerpt = {NULL, MAX(start - shown, 0), 0, separator == '\f'};
    REQUIRE(within(0, position, excerpt.first));
    if (stop > text_count) return DECLINED;
    const u8 *end = text + text_count;
    Walk walk = {text + offset, position, excerpt.first - position};
    pass_pieces(&walk, end, NULL);

    Status status = DONE;
    excerpt.words = malloc((stop + shown - excerpt.first) * sizeof(Word));
    if (!excerpt.words) return NO_MEMORY;
    Word word = {walk.at, walk.at};
    for (excerpt.stop = walk.words; excerpt.stop < stop + shown; excerpt.stop++) {
        word = next_word(word.stop, end);
        if (word.start == end) break;
        if (excerpt.stop >= excerpt.first) excerpt.words[excerpt.stop - excerpt.first] = word;
    }
    if (excerpt.stop < stop || !is_ascii(walk.at, end_of_piece(word.stop, end))) FAIL(DECLINED);
    for (i64 inner = start + 1; inner < stop; inner++)
        if (!follows_on(&excerpt, inner)) FAIL(DECLINED);

    for (i64 half = (shown - (stop - start)) / 2; half > 0 && follows_on(&excerpt, start); half--) start--;
    while (stop - start < shown && follows_on(&excerpt, stop)) stop++;
    while (stop - start < shown && follows_on(&excerpt, start)) start--;
    status = write_snippet(call, &excerpt, start, stop, (u8)separator);
finish:
    free(excerpt.words);
    return status;
}
