"""Word positions. A term's postings hold the gaps between its positions in a segment, as varints.

`starts` always holds the position of each document's first word, and then the number of words, as uint32.

A *group* is some terms that count as one, such as the forms of a word. It is given as the start and end, in turn, of
each term's postings, and may be empty. Its positions are the union of its terms'. In a phrase, the group
`ANY_WORD` is a gap, which any one word fills.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from vsatool import kernels
from vsatool.core.arrays import Bytes, Ints, group_of, offsets_of, ragged, spans_of
from vsatool.kernels import packed, varints

Groups: TypeAlias = Sequence[Sequence[int]]

MOST_WINDOW_WORDS = 64
ANY_WORD = [-1, -1]


class Occurrences(NamedTuple):
    """Columns of int32, with a row for each group and document that holds it: by group, and then by document."""

    group: Ints
    document: Ints
    count: Ints  # type: ignore[assignment]  # hides tuple.count
    first_position: Ints  # within the document


class _Window(Struct, frozen=True, order=True):
    """The least is the best: tightest, then in the typed order, then earliest."""

    span: int
    shuffled: bool
    start: int
    positions: list[int]


def invert(ids: Ints, terms: int) -> tuple[Bytes, Ints]:
    """The postings of all terms, end to end, and their offsets."""
    if kernels.native:
        offsets = np.empty(terms + 1, np.int64)
        (data,) = kernels.native.invert(packed(ids, np.int32), offsets)
        return np.frombuffer(data, np.uint8), offsets
    positions = np.argsort(ids, kind="stable")
    sorted_ids = ids[positions]
    opens_term = np.diff(sorted_ids, prepend=-1) != 0
    gaps = np.where(opens_term, positions, np.diff(positions, prepend=0))
    postings, gap_offsets = varints.encode(gaps)
    first_gaps = np.searchsorted(sorted_ids, np.arange(terms + 1))
    return postings, gap_offsets[first_gaps]


def uninvert(postings: Bytes, offsets: Ints, length: int) -> Ints:
    """The term at each position of a segment of this length, which `invert` was given."""
    ids = np.full(length, -1, np.int32)
    if kernels.native:
        kernels.native.uninvert(postings, packed(offsets, np.int64), ids)
    else:
        positions, term_offsets = read_positions(postings, spans_of(offsets).ravel())
        ids[positions] = group_of(term_offsets)
    if ids.min(initial=0) < 0:
        raise IndexError("a position has no term")
    return ids


def term_counts(postings: Bytes, groups: Groups, starts: Ints) -> Occurrences:
    """The documents that hold each group, how often, and where first."""
    if kernels.native:
        (rows,) = kernels.native.term_counts(postings, flattened(groups), starts)
        return _occurrences(rows)
    check_spans(postings, groups)
    tables = []
    for group, spans in enumerate(groups):
        positions = read_group(postings, spans, starts)
        tables.append(_count_by_document(group, positions, starts))
    return _occurrences(b"".join(tables))


def phrase_counts(postings: Bytes, groups: Groups, starts: Ints) -> Occurrences:
    """The documents in which the groups stand in a row, how often, and where first. `group` is always 0.

    Occurrences may overlap: "a a" is twice in "a a a". None runs from one document into the next.
    """
    if kernels.native:
        (rows,) = kernels.native.phrase_counts(postings, flattened(groups), starts)
        return _occurrences(rows)
    return _occurrences(_count_by_document(0, phrase_positions(postings, groups, starts), starts))


def phrase_positions(postings: Bytes, groups: Groups, starts: Ints) -> Ints:
    """The rising positions from which the groups stand in a row, within one document. Gaps alone stand nowhere."""
    filled = {distance: spans for distance, spans in enumerate(groups) if list(spans) != ANY_WORD}
    check_spans(postings, list(filled.values()))
    if not filled:
        return np.zeros(0, np.int64)
    # Starting from the rarest word often leaves no candidate before the common ones have been read.
    rarest, *others = sorted(filled, key=lambda distance: _size(filled[distance]))
    firsts = read_group(postings, filled[rarest], starts) - rarest
    for distance in others:
        if len(firsts):
            firsts = phrase_starts([read_group(postings, filled[distance], starts) - distance], firsts)
    return in_one_document(firsts[firsts >= 0], len(groups), starts)


def phrase_starts(places: Iterable[Ints], candidates: Ints | None = None) -> Ints:
    """The one phrase matcher: the positions p such that the word at each distance d stands at p + d.

    `places` has the rising positions of the word at each distance, and is read only while candidates remain.
    Its twin in C is `keep_followed`.
    """
    for distance, positions in enumerate(places):
        candidates = positions if candidates is None else candidates[np.isin(candidates + distance, positions)]
        if not len(candidates):
            break
    assert candidates is not None
    return candidates


def in_one_document(firsts: Ints, length: int, starts: Ints) -> Ints:
    """The first positions of those phrases of this length that do not run on into the next document."""
    return firsts[firsts + length <= starts[documents_of(firsts, starts) + 1]]


def read_positions(postings: Bytes, spans: Ints) -> tuple[Ints, Ints]:
    """The positions of many terms, one term's after another's, and the offsets of each term's among them."""
    byte_numbers, byte_offsets = ragged(spans[::2], spans[1::2])
    coded = postings[byte_numbers]
    ends_a_number = coded < 128
    term_ends = byte_offsets[byte_offsets > 0]
    if not ends_a_number[term_ends - 1].all():
        raise IndexError("a position is cut short")
    offsets = offsets_of(ends_a_number)[byte_offsets]
    sums = offsets_of(varints.decode(coded))
    sums_before_term = sums[offsets[:-1]]
    return sums[1:] - sums_before_term[group_of(offsets)], offsets


def windows(postings: Bytes, groups: Groups, starts: Ints, words: Sequence[int], within: int, base: int) -> bytes:
    """The tightest window in each document that holds all the words, if its span is at most `within`.

    `words` names a group for each typed word, and every group at least once. A group that is named twice must occur
    twice, but groups that share a term may both be met by one position.

    The result is rows of int32: `base` plus the document; the span, which is the last position less the first; 1 if
    no tightest window has the typed order, and else 0; each word's position; and each word's count in the document.
    """
    if kernels.native:
        return kernels.native.windows(postings, flattened(groups), starts, array("i", words), within, base)[0]
    check_spans(postings, groups)
    named_groups = set(range(len(groups)))
    if not 0 < len(words) <= MOST_WINDOW_WORDS or set(words) != named_groups:
        raise IndexError("a word or group is out of range")
    group_positions = [read_group(postings, spans, starts) for spans in groups]
    group_documents = [np.unique(documents_of(positions, starts)) for positions in group_positions]
    rows = array("i")
    for document in reduce(np.intersect1d, group_documents).tolist():
        start, stop = starts[document : document + 2].tolist()
        in_document = [_positions_between(positions, start, stop) for positions in group_positions]
        window = _best_window(in_document, words)
        if window is not None and window.span <= within:
            counts = [len(in_document[word]) for word in words]
            rows.extend([base + document, window.span, window.shuffled, *window.positions, *counts])
    return rows.tobytes()


def flattened(groups: Groups) -> "array[int]":
    """The groups as C takes them: each one's length, and then its spans."""
    numbers = []
    for spans in groups:
        numbers.append(len(spans))
        numbers.extend(spans)
    return array("q", numbers)


def _occurrences(rows: bytes) -> Occurrences:
    cells = np.frombuffer(rows, np.int32)
    return Occurrences(cells[0::4], cells[1::4], cells[2::4], cells[3::4])


def check_spans(postings: Bytes, groups: Groups) -> None:
    for spans in groups:
        if len(spans) % 2:
            raise IndexError("a span has no end")
        for start, end in zip(spans[::2], spans[1::2], strict=True):
            if not 0 <= start <= end <= len(postings):
                raise IndexError("a span is out of range")


def _size(spans: Sequence[int]) -> int:
    return sum(spans[1::2]) - sum(spans[::2])


def read_group(postings: Bytes, spans: Sequence[int], starts: Ints) -> Ints:
    """The rising positions of a group's terms."""
    positions, offsets = read_positions(postings, np.array(spans, np.int64))
    rises = np.diff(positions, prepend=-1, append=starts[-1]) > 0
    rises[offsets] = True
    is_outside = (positions < 0) | (positions >= starts[-1])
    if not rises.all() or is_outside.any():
        raise IndexError("a position is out of range")
    positions.sort()
    return positions[np.diff(positions, prepend=-1) > 0]


def documents_of(positions: Ints, starts: Ints) -> Ints:
    return np.searchsorted(starts, positions, side="right") - 1


def _count_by_document(group: int, positions: Ints, starts: Ints) -> bytes:
    documents, firsts, counts = np.unique(documents_of(positions, starts), return_index=True, return_counts=True)
    first_positions = positions[firsts] - starts[documents]
    table = np.column_stack([np.full(len(documents), group), documents, counts, first_positions])
    return table.astype(np.int32).tobytes()


def _positions_between(positions: Ints, start: int, stop: int) -> list[int]:
    """The positions from `start` up to `stop`, counted from `start`."""
    first, last = np.searchsorted(positions, [start, stop])
    return (positions[first:last] - start).tolist()


def _best_window(group_positions: list[list[int]], words: Sequence[int]) -> _Window | None:
    candidates = []
    for start in set().union(*group_positions):
        for ordered in (True, False):
            positions = _window_from(start, group_positions, words, ordered)
            if positions is not None:
                span = max(positions) - min(positions)
                candidates.append(_Window(span, not ordered, min(positions), positions))
    return min(candidates, default=None)


def _window_from(start: int, group_positions: list[list[int]], words: Sequence[int], ordered: bool) -> list[int] | None:
    """Each word's earliest free position from `start` on, or None if a word has none."""
    window: list[int] = []
    first_free = dict.fromkeys(words, start)
    for word in words:
        earliest = first_free[word]
        if ordered and window:
            earliest = window[-1] + 1
        positions = group_positions[word]
        index = bisect_left(positions, earliest)
        if index == len(positions):
            return None
        window.append(positions[index])
        first_free[word] = positions[index] + 1
    return window
