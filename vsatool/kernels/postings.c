/* Word positions: a term's list holds the gaps between its places in a segment, as varints. */
#include "kernels.h"

KERNEL(invert) {
    ARRAY(const i32, ids, 0);
    ARRAY(i64, bounds, 1);
    i64 terms = bounds_count - 1;
    REQUIRE(terms >= 0 && ids_count < INT32_MAX);
    Status status = DONE;
    struct { u32 last, cursor; } *state = calloc(terms + 1, sizeof *state);
    if (!state) return NO_MEMORY;
    for (i64 i = 0; i < ids_count; i++) {
        if (ids[i] < 0 || ids[i] >= terms) FAIL(BAD_DATA);
        state[ids[i]].cursor += (38 - __builtin_clz(((u32)i - state[ids[i]].last) | 1)) / 7;
        state[ids[i]].last = (u32)i;
    }
    bounds[0] = 0;
    for (i64 t = 0; t < terms; t++) {
        bounds[t + 1] = bounds[t] + state[t].cursor;
        state[t].cursor = (u32)bounds[t];
        state[t].last = 0;
    }
    Output *out = &call->output[0];
    if (bounds[terms] > UINT32_MAX || !reserve(out, bounds[terms] + 1)) FAIL(NO_MEMORY);
    for (i64 i = 0; i < ids_count; i++) {
        u8 *after = put_varint(out->data + state[ids[i]].cursor, (u32)i - state[ids[i]].last);
        state[ids[i]].cursor = (u32)(after - out->data);
        state[ids[i]].last = (u32)i;
    }
    out->size = bounds[terms];
finish:
    free(state);
    return status;
}

/* The document that holds `place`, which must lie in starts[from]..starts[documents]. */
INLINE i64 document_of(const u32 *starts, i64 from, i64 documents, u64 place) {
    for (i64 size = documents - from; size > 1; size -= size / 2) from += starts[from + size / 2] <= place ? size / 2 : 0;
    return from;
}

static int valid_starts(const u32 *starts, i64 count) {
    int falls = 0;
    for (i64 i = 1; i < count; i++) falls |= starts[i] < starts[i - 1];
    return count > 0 && !falls && starts[0] == 0 && starts[count - 1] <= INT32_MAX;
}

/* Appends a term's places to `out`, as u32. */
static Status read_places(const Buffer *lists, const i64 *span, u64 limit, Output *out) {
    REQUIRE(within(span[0], span[1], lists->size));
    if (!reserve(out, 4 * (span[1] - span[0]) + 4)) return NO_MEMORY;
    const u8 *at = (u8 *)lists->data + span[0], *end = (u8 *)lists->data + span[1];
    u32 *next = (u32 *)(out->data + out->size);
    for (u64 place = 0, gap; at < end; *next++ = (u32)place)
        REQUIRE((at = get_varint(at, end, &gap)) && (place += gap) < limit);
    out->size = (u8 *)next - out->data;
    return DONE;
}

KERNEL(term_counts) {
    ARRAY(const i64, spans, 1);
    ARRAY(const u32, starts, 2);
    REQUIRE(valid_starts(starts, starts_count));
    Output list = {0}, *out = &call->output[0];
    Status status = DONE;
    i64 documents = starts_count - 1, tokens = starts[documents];
    i32 *near = malloc((tokens / 128 + 1) * sizeof(i32)); /* the document of every 128th place */
    if (!near) return NO_MEMORY;
    for (i64 d = 0, step = 0; d < documents; d++)
        for (; step * 128 < starts[d + 1]; step++) near[step] = (i32)d;
    for (i64 t = 0; t < spans_count / 2; t++) {
        list.size = 0;
        if ((status = read_places(&call->buffer[0], spans + 2 * t, tokens, &list))) goto finish;
        if (!reserve(out, 4 * list.size + 16)) FAIL(NO_MEMORY);
        const u32 *places = (u32 *)list.data;
        for (i64 i = 0, count = list.size / 4; i < count;) {
            i64 first = i, d = near[places[i] / 128];
            d += starts[d + 1] <= places[i];
            if (starts[d + 1] <= places[i]) d = document_of(starts, d, documents, places[i]);
            for (i++; i < count && places[i] < starts[d + 1];) i++;
            i32 row[4] = {(i32)t, (i32)d, (i32)(i - first), (i32)(places[first] - starts[d])};
            memcpy(out->data + out->size, row, sizeof row);
            out->size += sizeof row;
        }
    }
finish:
    free(near);
    free(list.data);
    return status;
}

enum { MOST_WORDS = 64 };

/* A term's places: those before `stop` lie in the document at hand. */
typedef struct { const u32 *at, *stop, *end; i64 need; } List;

/* The first tightest window that holds every word, in any order. Returns last place - first place. */
static i64 tightest(const List *lists, i64 terms, const i32 *words, i64 count, i32 *places) {
    const u32 *at[MOST_WORDS], *best_at[MOST_WORDS];
    i64 best = INT64_MAX;
    for (i64 t = 0; t < terms; t++) at[t] = lists[t].at;
    for (;;) {
        i64 first = 0, last = 0;
        for (i64 t = 0; t < terms; t++) {
            if (*at[t] < *at[first]) first = t;
            if (at[t][lists[t].need - 1] > last) last = at[t][lists[t].need - 1];
        }
        if (last - *at[first] < best) {
            best = last - *at[first];
            memcpy(best_at, at, terms * sizeof *at);
        }
        if (lists[first].stop - ++at[first] < lists[first].need) break;
    }
    for (i64 w = 0; w < count; w++) places[w] = (i32)*best_at[words[w]]++;
    return best;
}

/* Whether the words stand in their own order within `span`; if so, `places` becomes the first such window. */
static int in_order(const List *lists, const i32 *words, i64 count, i64 span, i32 *places) {
    const u32 *at[MOST_WORDS];
    at[0] = lists[words[0]].at;
    for (i64 w = 1; w < count; w++) at[w] = lists[words[w]].at;
    for (; at[0] < lists[words[0]].stop; at[0]++) {
        for (i64 w = 1; w < count; w++) {
            while (at[w] < lists[words[w]].stop && *at[w] <= *at[w - 1]) at[w]++;
            if (at[w] == lists[words[w]].stop) return 0;
        }
        if (*at[count - 1] - *at[0] > span) continue;
        for (i64 w = 0; w < count; w++) places[w] = (i32)*at[w];
        return 1;
    }
    return 0;
}

KERNEL(windows) {
    ARRAY(const i64, spans, 1);
    ARRAY(const u32, starts, 2);
    ARRAY(const i32, words, 3);
    ARRAY(const u32, lengths, 4);
    ARRAY(const double, weights, 5); /* one for each word, then BM25's two constants */
    i64 terms = spans_count / 2, documents = starts_count - 1, ends[MOST_WORDS];
    REQUIRE(valid_starts(starts, starts_count) && terms > 0 && terms <= words_count && words_count <= MOST_WORDS);
    REQUIRE(lengths_count == documents && weights_count == words_count + 2);
    List lists[MOST_WORDS];
    memset(lists, 0, terms * sizeof(List));
    for (i64 w = 0; w < words_count; w++) {
        REQUIRE(words[w] >= 0 && words[w] < terms);
        lists[words[w]].need++;
    }
    Output all = {0};
    Status status = DONE;
    for (i64 t = 0; t < terms; t++) {
        if (!lists[t].need) FAIL(BAD_DATA);
        if ((status = read_places(&call->buffer[0], spans + 2 * t, starts[documents], &all))) goto finish;
        ends[t] = all.size / 4;
    }
    for (i64 t = 0; t < terms; t++) {
        lists[t].stop = (u32 *)all.data + (t ? ends[t - 1] : 0);
        lists[t].end = (u32 *)all.data + ends[t];
    }
    for (i64 d = 0;;) {
        u32 furthest = 0;
        for (List *list = lists; list < lists + terms; list++) {
            if (list->stop == list->end) goto finish;
            if (*list->stop > furthest) furthest = *list->stop;
        }
        d = document_of(starts, d, documents, furthest);
        int complete = 1;
        for (List *list = lists; list < lists + terms; list++) {
            for (list->at = list->stop; list->at < list->end && *list->at < starts[d];) list->at++;
            for (list->stop = list->at; list->stop < list->end && *list->stop < starts[d + 1];) list->stop++;
            complete &= list->stop - list->at >= list->need;
        }
        if (!complete) continue;
        i32 places[MOST_WORDS];
        i64 span = tightest(lists, terms, words, words_count, places);
        if (span > call->number[1]) continue;
        double row[3 + MOST_WORDS], relevance = 0, damping = weights[words_count] + weights[words_count + 1] * lengths[d];
        double shuffled = in_order(lists, words, words_count, span, places) ? 0 : 0.5;
        for (i64 w = 0; w < words_count; w++) {
            double count = (double)(lists[words[w]].stop - lists[words[w]].at);
            relevance += weights[w] * count / (count + damping);
            row[3 + w] = places[w] - (i32)starts[d];
        }
        row[0] = 1 / ((double)(span + 2 - words_count) + shuffled + 0.25 / (1 + relevance));
        row[1] = (double)call->number[0] + (double)d;
        row[2] = (double)span;
        if (!append(&call->output[0], row, 8 * (3 + words_count))) FAIL(NO_MEMORY);
    }
finish:
    free(all.data);
    return status;
}
