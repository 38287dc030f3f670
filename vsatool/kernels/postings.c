/* Searching postings: for terms, phrases and windows. postings.py describes their coding. */
#include "kernels.h"

/* ---- What every search is given: postings, groups of terms, and the documents' starts ---- */

typedef struct { const u8 *postings; const u32 *starts; i64 documents, tokens; } Segment;

/* Groups arrive end to end, each as the length of its spans and then the spans. `bytes` is their total size. */
typedef struct { const i64 *spans, *end; i64 bytes; } Group;
typedef struct { const i64 *at, *end; } Groups;

INLINE int next_group(Groups *groups, Group *group) {
    if (groups->at == groups->end) return 0;
    *group = (Group){groups->at + 1, groups->at + 1 + *groups->at, 0};
    for (const i64 *span = group->spans; span < group->end; span += 2) group->bytes += span[1] - span[0];
    groups->at = group->end;
    return 1;
}

/* Checks the first three arguments, so that nothing below need check a span. */
static Status open_places(const Call *call, Segment *segment, Groups *groups, int takes_gaps) {
    ARRAY(const u8, postings, 0);
    ARRAY(const i64, numbers, 1);
    ARRAY(const u32, starts, 2);
    REQUIRE(starts_count > 0 && starts[0] == 0 && starts[starts_count - 1] <= INT32_MAX);
    for (i64 at = 0; at < numbers_count;) {
        i64 length = numbers[at++];
        REQUIRE(length % 2 == 0 && within(0, length, numbers_count - at));
        int is_gap = takes_gaps && is_any_word(numbers + at, length);
        for (i64 stop = at + length; at < stop; at += 2)
            REQUIRE(is_gap || within(numbers[at], numbers[at + 1], postings_count));
    }
    *segment = (Segment){postings, starts, starts_count - 1, starts[starts_count - 1]};
    *groups = (Groups){numbers, numbers + numbers_count};
    return DONE;
}

static Status open_search(const Call *call, Segment *segment, Groups *groups) {
    return open_places(call, segment, groups, 0);
}

enum { NEAR = 16, FAR = 256 }; /* in documents */

/* The document that holds `position`, searched for from an earlier one. It strides there, and counts the last few
 * without a branch. Even if the starts do not rise, the result exists and ends after `position`. */
INLINE i64 document_of(const Segment *segment, i64 from, u32 position) {
    const u32 *starts = segment->starts;
    while (from + FAR < segment->documents && starts[from + FAR] <= position) from += FAR;
    while (from + NEAR < segment->documents && starts[from + NEAR] <= position) from += NEAR;
    if (LIKELY(from + NEAR < segment->documents)) {
        int passed = 0;
#pragma GCC unroll 1 /* or it is not vectorized */
        for (int ahead = 1; ahead <= NEAR; ahead++) passed += starts[from + ahead] <= position;
        from += passed;
    }
    while (starts[from + 1] <= position) from++;
    return from;
}

/* ---- A group's positions ---- */

/* Writes one term's positions from `out` on. Returns their end, or NULL unless they rise within the segment. */
static u32 *decode_term(const Segment *segment, const i64 *span, u32 *out) {
    const u8 *at = segment->postings + span[0], *end = segment->postings + span[1];
    u64 position = 0, gap, least_gap = 0, limit = segment->tokens;
    while (at < end) {
        at = get_varint(at, end, &gap);
        if (!LIKELY(at)) return NULL;
        position += gap;
        if (!LIKELY(position < limit && gap >= least_gap)) return NULL;
        *out++ = (u32)position;
        least_gap = 1;
    }
    return out;
}

/* Writes the union of two rising runs, and returns its end. */
static u32 *merge_two(const u32 *a, const u32 *a_end, const u32 *b, const u32 *b_end, u32 *out) {
    while (a < a_end && b < b_end) {
        u32 least = MIN(*a, *b);
        *out++ = least;
        a += *a == least;
        b += *b == least;
    }
    while (a < a_end) *out++ = *a++;
    while (b < b_end) *out++ = *b++;
    return out;
}

/* As `decode_term`, for the union of one or more terms, by merge sort. `spare` has as much room as `out`. */
static u32 *union_by_merging(const Segment *segment, const i64 *spans, i64 terms, u32 *out, u32 *spare) {
    if (terms == 1) return decode_term(segment, spans, out);
    i64 half = terms / 2;
    u32 *middle = union_by_merging(segment, spans, half, spare, out);
    if (!middle) return NULL;
    u32 *end = union_by_merging(segment, spans + 2 * half, terms - half, middle, out);
    if (!end) return NULL;
    return merge_two(spare, middle, middle, end, out);
}

/* The same through a zeroed bitmap of the segment, at a cost that does not grow with the number of terms. */
static u32 *union_by_marking(const Segment *segment, const Group *group, u32 *out, u64 *bitmap) {
    for (const i64 *span = group->spans; span < group->end; span += 2) {
        const u32 *end = decode_term(segment, span, out);
        if (!end) return NULL;
        for (const u32 *position = out; position < end; position++) bitmap[*position / 64] |= 1ull << *position % 64;
    }
    for (i64 word = 0; word <= segment->tokens / 64; word++)
        for (u64 bits = bitmap[word]; bits; bits &= bits - 1) *out++ = (u32)(64 * word + __builtin_ctzll(bits));
    return out;
}

/* Appends the rising positions of a group's terms to `out`, as u32. */
static Status read_group(const Segment *segment, const Group *group, Output *out) {
    i64 terms = (group->end - group->spans) / 2;
    i64 room = 4 * group->bytes + 4; /* a position takes at least a byte */
    if (!reserve(out, room)) return NO_MEMORY;
    u32 *first = (u32 *)(out->data + out->size), *end = first;
    if (terms == 1) {
        end = decode_term(segment, group->spans, first);
    } else if (group->bytes) {
        i64 bitmap_words = segment->tokens / 64 + 1, merge_passes = 64 - __builtin_clzll(terms - 1);
        int mark = group->bytes * (merge_passes - 1) > bitmap_words;
        void *scratch = mark ? calloc(bitmap_words, 8) : malloc(room);
        if (!scratch) return NO_MEMORY;
        if (mark) end = union_by_marking(segment, group, first, scratch);
        else end = union_by_merging(segment, group->spans, terms, first, scratch);
        free(scratch);
    }
    REQUIRE(end);
    out->size = (u8 *)end - out->data;
    return DONE;
}

/* ---- Counting in each document ---- */

typedef struct { i32 group, document, count, first_position; } Occurrence;

/* Appends a row for each document among some rising positions. */
CLONES("avx2") static Status count_by_document(const Segment *segment, const Output *list, i32 group, Output *out) {
    const u32 *positions = (const u32 *)list->data, *starts = segment->starts;
    i64 count = list->size / 4;
    if (!reserve(out, (MIN(count, segment->documents) + 1) * sizeof(Occurrence))) return NO_MEMORY;
    Occurrence *row = (Occurrence *)(out->data + out->size);
    for (i64 i = 0, document = 0; i < count;) {
        i64 first = i++;
        u32 position = positions[first];
        document = document_of(segment, document, position);
        while (i < count && positions[i] < starts[document + 1]) i++;
        *row++ = (Occurrence){group, (i32)document, (i32)(i - first), (i32)(position - starts[document])};
    }
    out->size = (u8 *)row - out->data;
    return DONE;
}

KERNEL(term_counts) {
    Segment segment;
    Groups groups;
    Group group;
    Output positions = {0};
    Status status;
    TRY(open_search(call, &segment, &groups));
    for (i32 number = 0; next_group(&groups, &group); number++) {
        positions.size = 0;
        TRY(read_group(&segment, &group, &positions));
        TRY(count_by_document(&segment, &positions, number, &call->output[0]));
    }
finish:
    free(positions.data);
    return status;
}

/* ---- One group's impacts in all segments, which ranking.py describes ---- */

typedef struct { double gain, floor, slope; } Saturation;

/* How often each document of a segment holds the group, and a bit for each that does. All are 0 between segments. */
typedef struct { u32 *counts; u64 *holders; Output positions; } Tally;

CLONES("avx2") static Status tally_group(const Segment *segment, const Group *group, Tally *tally) {
    if (!reserve(&tally->positions, 4 * group->bytes + 4)) return NO_MEMORY;
    u32 *positions = (u32 *)tally->positions.data;
    for (const i64 *span = group->spans; span < group->end; span += 2) {
        const u32 *end = decode_term(segment, span, positions);
        REQUIRE(end);
        i64 document = 0;
        for (const u32 *position = positions; position < end; position++) {
            document = document_of(segment, document, *position);
            tally->counts[document]++;
            tally->holders[document / 64] |= 1ull << document % 64;
        }
    }
    return DONE;
}

/* Appends the documents of the tally and their impacts, and clears it. */
static Status append_impacts(Tally *tally, const Buffer *lengths, i64 first_document, Saturation form, Call *call) {
    i64 size = lengths->size / 4;
    Output *documents = &call->output[0], *values = &call->output[1];
    for (i64 word = 0; word <= size / 64; word++) {
        if (!tally->holders[word]) continue;
        if (!reserve(documents, 64 * sizeof(i32)) || !reserve(values, 64 * sizeof(double))) return NO_MEMORY;
        i32 *next_document = (i32 *)(documents->data + documents->size);
        double *next_value = (double *)(values->data + values->size);
        for (u64 bits = tally->holders[word]; bits; bits &= bits - 1) {
            i64 document = 64 * word + __builtin_ctzll(bits);
            double count = tally->counts[document];
            double damping = form.floor + form.slope * ((const u32 *)lengths->data)[document];
            *next_document++ = (i32)(first_document + document);
            *next_value++ = form.gain * count / (count + damping);
            tally->counts[document] = 0;
        }
        tally->holders[word] = 0;
        documents->size = (u8 *)next_document - documents->data;
        values->size = (u8 *)next_value - values->data;
    }
    return DONE;
}

KERNEL(impacts) {
    ARRAYS(u8, postings, 0);
    ARRAY(i64, spans, 1);
    ARRAYS(u32, starts, 2);
    ARRAYS(u32, lengths, 3);
    ARRAY(const Saturation, saturation, 4);
    REQUIRE(starts_count == postings_count && lengths_count == postings_count && saturation_count == 1);
    i64 most_documents = 0;
    for (i64 number = 0; number < lengths_count; number++) most_documents = MAX(most_documents, lengths[number].size / 4);
    Tally tally = {calloc(most_documents + 1, sizeof(u32)), calloc(most_documents / 64 + 1, sizeof(u64)), {0}};
    Status status = DONE;
    if (!tally.counts || !tally.holders) FAIL(NO_MEMORY);
    i64 at = 0, first_document = 0;
    for (i64 number = 0; number < postings_count; number++) {
        if (at == spans_count || !within(0, spans[at], spans_count - at - 1)) FAIL(BAD_DATA);
        Buffer own_spans = {spans + at, 8 * (1 + spans[at]), sizeof(i64), SIGNED};
        at += 1 + spans[at];
        Call search = {.buffer = {postings[number], own_spans, starts[number]}};
        Segment segment;
        Groups groups;
        Group group = {0};
        TRY(open_search(&search, &segment, &groups));
        if (lengths[number].size != 4 * segment.documents || first_document + segment.documents > INT32_MAX) FAIL(BAD_DATA);
        next_group(&groups, &group);
        TRY(tally_group(&segment, &group, &tally));
        TRY(append_impacts(&tally, lengths + number, first_document, *saturation, call));
        first_document += segment.documents;
    }
    if (at != spans_count) FAIL(BAD_DATA);
finish:
    free(tally.counts);
    free(tally.holders);
    free(tally.positions.data);
    return status;
}

/* ---- Phrases ---- */

/* Moves each candidate back by `anchor` to its phrase's first word, and drops the phrases that leave a document. */
static void keep_whole_phrases(const Segment *segment, Output *candidates, i64 anchor, i64 length) {
    u32 *positions = (u32 *)candidates->data;
    i64 kept = 0, document = 0;
    for (i64 i = 0; i < candidates->size / 4; i++) {
        if (positions[i] < anchor) continue;
        u32 first = positions[i] - (u32)anchor;
        document = document_of(segment, document, first);
        positions[kept] = first;
        kept += first + length <= segment->starts[document + 1];
    }
    candidates->size = 4 * kept;
}

INLINE int is_gap(const Group *group) { return is_any_word(group->spans, group->end - group->spans); }

KERNEL(phrase_counts) {
    Segment segment;
    Groups groups;
    Group group, rarest = {0};
    Output candidates = {0}, others = {0};
    Status status;
    TRY(open_places(call, &segment, &groups, 1));
    i64 length = 0, anchor = -1;
    for (Groups unread = groups; next_group(&unread, &group); length++) {
        if (is_gap(&group) || (anchor >= 0 && group.bytes >= rarest.bytes)) continue;
        rarest = group;
        anchor = length;
    }
    if (anchor < 0) return DONE;
    TRY(read_group(&segment, &rarest, &candidates));
    for (i64 word = 0; candidates.size && next_group(&groups, &group); word++) {
        if (word == anchor || is_gap(&group)) continue;
        others.size = 0;
        TRY(read_group(&segment, &group, &others));
        keep_followed(&candidates, (const u32 *)others.data, others.size / 4, word - anchor);
    }
    keep_whole_phrases(&segment, &candidates, anchor, length);
    TRY(count_by_document(&segment, &candidates, 0, &call->output[0]));
finish:
    free(candidates.data);
    free(others.data);
    return status;
}

/* ---- Windows ---- */

enum { MOST_WORDS = 64 };

/* A group's positions, of which `first` up to `stop` lie in the document at hand. A window needs `need` of them. */
typedef struct { const u32 *first, *stop, *end; i64 need; } Cursor;
typedef struct { Cursor groups[MOST_WORDS]; i64 group_count; const i32 *words; i64 word_count; } Search;

/* The next document after those visited that has every group often enough, or -1. */
INLINE i64 next_document(const Segment *segment, Search *search, i64 document) {
    Cursor *groups_end = search->groups + search->group_count;
    for (;;) {
        u32 furthest = 0;
        for (Cursor *group = search->groups; group < groups_end; group++) {
            if (group->stop == group->end) return -1;
            furthest = MAX(furthest, *group->stop);
        }
        document = document_of(segment, document, furthest);
        u32 start = segment->starts[document], stop = segment->starts[document + 1];
        int complete = 1;
        for (Cursor *group = search->groups; group < groups_end; group++) {
            const u32 *at = group->stop;
            while (at < group->end && *at < start) at++;
            group->first = at;
            while (at < group->end && *at < stop) at++;
            group->stop = at;
            complete &= group->stop - group->first >= group->need;
        }
        if (complete) return document;
    }
}

/* Finds the first tightest window that holds every word, in any order, and returns its span. */
static i64 tightest_window(const Search *search, i32 *window) {
    const Cursor *groups = search->groups;
    const u32 *at[MOST_WORDS], *best_at[MOST_WORDS];
    i64 best_span = INT64_MAX;
    for (i64 g = 0; g < search->group_count; g++) at[g] = groups[g].first;
    for (;;) {
        i64 earliest = 0, last_position = 0;
        for (i64 g = 0; g < search->group_count; g++) {
            if (*at[g] < *at[earliest]) earliest = g;
            last_position = MAX(last_position, at[g][groups[g].need - 1]);
        }
        i64 span = last_position - *at[earliest];
        if (span < best_span) {
            best_span = span;
            memcpy(best_at, at, search->group_count * sizeof *at);
        }
        at[earliest]++;
        if (groups[earliest].stop - at[earliest] < groups[earliest].need) break;
    }
    for (i64 w = 0; w < search->word_count; w++) window[w] = (i32)*best_at[search->words[w]]++;
    return best_span;
}

/* Whether the words stand in their typed order within `span`; if so, `window` becomes the first such. */
static int ordered_window(const Search *search, i64 span, i32 *window) {
    const Cursor *groups = search->groups;
    const i32 *words = search->words;
    i64 count = search->word_count;
    const u32 *at[MOST_WORDS];
    at[0] = groups[words[0]].first;
    for (i64 w = 1; w < count; w++) at[w] = groups[words[w]].first;
    for (; at[0] < groups[words[0]].stop; at[0]++) {
        for (i64 w = 1; w < count; w++) {
            const u32 *stop = groups[words[w]].stop;
            while (at[w] < stop && *at[w] <= *at[w - 1]) at[w]++;
            if (at[w] == stop) return 0;
        }
        if (*at[count - 1] - *at[0] > span) continue;
        for (i64 w = 0; w < count; w++) window[w] = (i32)*at[w];
        return 1;
    }
    return 0;
}

/* Reads every group into `positions`, and sets a cursor before each. */
static Status start_search(const Segment *segment, Groups groups, Search *search, Output *positions) {
    i64 offsets[MOST_WORDS + 1], count = 0;
    offsets[0] = 0;
    for (Group group; next_group(&groups, &group);) {
        REQUIRE(count < MOST_WORDS);
        Status status = read_group(segment, &group, positions);
        if (status != DONE) return status;
        offsets[++count] = positions->size / 4;
    }
    const u32 *all = (const u32 *)positions->data;
    for (i64 g = 0; g < count; g++) search->groups[g] = (Cursor){NULL, all + offsets[g], all + offsets[g + 1], 0};
    search->group_count = count;
    for (i64 w = 0; w < search->word_count; w++) {
        REQUIRE(search->words[w] >= 0 && search->words[w] < count);
        search->groups[search->words[w]].need++;
    }
    for (i64 g = 0; g < count; g++) REQUIRE(search->groups[g].need);
    return DONE;
}

KERNEL(windows) {
    ARRAY(const i32, words, 3);
    i64 widest_span = call->number[0], base = call->number[1];
    Segment segment;
    Groups groups;
    Search search;
    search.words = words;
    search.word_count = words_count;
    Output positions = {0}, *out = &call->output[0];
    Status status;
    REQUIRE(words_count > 0 && words_count <= MOST_WORDS);
    TRY(open_search(call, &segment, &groups));
    REQUIRE(within(0, base, INT32_MAX - segment.documents));
    TRY(start_search(&segment, groups, &search, &positions));
    i64 row_size = (3 + 2 * words_count) * sizeof(i32);
    for (i64 document = 0; (document = next_document(&segment, &search, document)) >= 0;) {
        if (!reserve(out, row_size)) FAIL(NO_MEMORY);
        i32 *row = (i32 *)(out->data + out->size), *window = row + 3, *counts = window + words_count;
        i64 span = tightest_window(&search, window);
        if (span > widest_span) continue;
        row[0] = (i32)(base + document);
        row[1] = (i32)span;
        row[2] = !ordered_window(&search, span, window);
        for (i64 w = 0; w < words_count; w++) {
            const Cursor *group = search.groups + words[w];
            window[w] -= (i32)segment.starts[document];
            counts[w] = (i32)(group->stop - group->first);
        }
        out->size += row_size;
    }
finish:
    free(positions.data);
    return status;
}
