/* Choosing the window of a document that holds most of a query. snippets.py states the rules. */
#include "kernels.h"

typedef struct { i32 segment, document, width; } Wanted;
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

/* Appends the rising positions of so many groups, and moves `groups` past them.
 * `offsets` gets where each one's start, and then where all end. */
static Status read_groups(const Segment *segment, const i64 **groups, const i64 *end, i64 count, Output *positions,
                          Output *offsets) {
    for (const i64 *at = *groups;; *groups = at) {
        i64 first = positions->size / 4;
        if (!append(offsets, &first, sizeof first)) return NO_MEMORY;
        if (!count--) return DONE;
        REQUIRE(at < end);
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

/* Appends one document's record: how many numbers follow, the window's start and stop, and the matches near it. */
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
    record[0] = (i32)(next - record - 1);
    record[1] = best.start - base;
    record[2] = best.stop - base;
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

/* Moves `groups` past those of this segment. */
static Status windows_in(Call *call, const Segment *segment, const i64 **groups, const i64 *groups_end) {
    ARRAY(const i64, terms, 3);
    ARRAY(const i64, weights, 4);
    ARRAY(const i32, breaks, 6);
    i64 reach = call->number[0], group_count = call->number[1];
    REQUIRE(within(0, reach, INT32_MAX) && group_count >= 0);
    Output positions = {0}, offsets = {0}, matches = {0};
    Sweep sweep = {weights, malloc(4 * weights_count + 4), breaks, breaks + breaks_count};
    Status status = DONE;
    if (!sweep.seen_from || !reserve(&positions, 1) || !reserve(&matches, 1)) FAIL(NO_MEMORY);
    TRY(read_groups(segment, groups, groups_end, group_count, &positions, &offsets));

    const i64 *term = terms, *terms_end = terms + terms_count;
    for (i32 number = 0; number < weights_count; number++) {
        i64 length = term < terms_end ? *term++ : 0;
        if (!within(1, length, terms_end - term) || !within(0, weights[number], 1ll << 40)) FAIL(BAD_DATA);
        for (i64 word = 0; word < length; word++)
            if (!within(0, term[word], group_count - 1)) FAIL(BAD_DATA);
        TRY(match_term((u32 *)positions.data, (i64 *)offsets.data, term, length, number, &matches));
        sweep.seen_from[number] = -1;
        term += length;
    }

    Match *next = (Match *)matches.data, *matches_end = next + matches.size / sizeof(Match);
    qsort(next, matches_end - next, sizeof(Match), by_place);
    for (const Wanted *wanted = segment->wanted; wanted < segment->wanted + segment->wanted_count; wanted++) {
        i32 base = (i32)segment->starts[wanted->document], limit = (i32)segment->starts[wanted->document + 1];
        Match *first = next, *kept = next;
        for (; next < matches_end && next->start < limit; next++)
            if (next->stop <= limit) *kept++ = *next; /* no phrase runs on into the next document */
        TRY(choose(first, kept, base, wanted->width, reach, &sweep, &call->output[0]));
    }
finish:
    free(sweep.seen_from);
    free(positions.data);
    free(offsets.data);
    free(matches.data);
    return status;
}

KERNEL(best_windows) {
    ARRAYS(u8, postings, 0);
    ARRAY(const i64, groups, 1);
    ARRAYS(u32, starts, 2);
    ARRAY(const Wanted, wanted, 5);
    const i64 *groups_end = groups + groups_count;
    REQUIRE(postings_count == starts_count);
    for (i64 number = 0, first = 0, stop = 0; first < wanted_count; number++, first = stop) {
        while (stop < wanted_count && wanted[stop].segment == wanted[first].segment) stop++;
        REQUIRE(number < postings_count);
        Segment segment = {postings[number].data, postings[number].size, starts[number].data, wanted + first, stop - first};
        REQUIRE(are_in_order(segment.wanted, segment.wanted_count, segment.starts, starts[number].size / 4 - 1));
        Status status = windows_in(call, &segment, &groups, groups_end);
        if (status != DONE) return status;
    }
    return DONE;
}
