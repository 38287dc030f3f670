"""Choosing the window of a document that holds most of a query, and finding where words stand in its text.

A window opens where a match starts. It holds the matches that start there, and those that start on the same page and
end within its width. The best has the greatest weight of distinct terms; then needs the fewest words to show one match
of each; then has the most matches; then comes first. `postings.py` says what groups and starts are.

A *piece* is what stands between ASCII white space, and no word runs from one piece into the next. The kernels know what
a word is in ASCII only, so the words of other pieces come from the store's own `find_words`.
"""

import re
import struct
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from vsatool import kernels
from vsatool.core.arrays import Bytes, Ints
from vsatool.kernels.postings import ANY_WORD, Groups, check_spans, flattened, phrase_starts, read_group

FindWords: TypeAlias = Callable[[str], Iterator[re.Match[str]]]
Span: TypeAlias = tuple[int, int]

WORD_CELLS = 6  # what a word and its space count for, in a terminal's columns
FORM_FEED = "\f"

_PIECE = rb"[^\t-\r\x1c- ]+"
_REST_OF_PIECE = rb"[^\t-\r\x1c- ]*"
_NUMBER, _SPAN = struct.Struct("i"), struct.Struct("ii")  # as the kernel gives them
_FIRST_MARGIN = 256  # bytes
_LONGEST_REMEMBERED = 64  # bytes


class Window(Struct, frozen=True):
    """In words, from the document's first. Without a match, it is empty and at the start."""

    start: int
    stop: int
    marks: "array[int]"  # the start and stop, in turn, of each match in or near it, in order


class Terms:
    """Each term is some groups in a row, given by their numbers. Whole weights make ties exact."""

    def __init__(self, groups: Sequence[Sequence[int]], weights: Sequence[int]) -> None:
        self.groups = groups
        self.weights = array("q", weights)
        self.flattened = flattened(groups)


class _Match(NamedTuple):
    start: int
    stop: int
    term: int


class _Candidate(Struct, frozen=True, order=True):
    """The least is the best."""

    negated_weight: int
    looseness: int
    negated_matches: int
    start: int
    stop: int


def best_windows(
    postings: Bytes,
    groups: Groups,
    starts: Ints,
    terms: Terms,
    wanted: Sequence[tuple[int, int]],
    reach: int,
    breaks: Sequence[int] = (),
) -> list[Window]:
    """A window for each of `wanted`, which are rising documents, each with its window's width.

    Matches within `reach` of a window are marked too. `breaks` are the rising positions at which a page starts.
    """
    if kernels.native:
        documents_and_widths = array("i", chain.from_iterable(wanted))
        (records,) = kernels.native.best_windows(
            postings,
            flattened(groups),
            starts,
            terms.flattened,
            terms.weights,
            documents_and_widths,
            array("i", breaks),
            reach,
        )
        return _windows(array("i", records))
    check_spans(postings, [spans for spans in groups if spans != ANY_WORD])
    everywhere = np.arange(starts[-1] if ANY_WORD in groups else 0)
    group_positions = [everywhere if spans == ANY_WORD else read_group(postings, spans, starts) for spans in groups]
    windows = []
    for document, width in wanted:
        first, stop = starts[document : document + 2].tolist()
        matches = sorted(_matches_between(first, stop, group_positions, terms))
        its_breaks = [position - first for position in breaks]
        windows.append(_best_window(matches, terms.weights, width, reach, its_breaks))
    return windows


def _windows(numbers: "array[int]") -> list[Window]:
    """Each is its start, its stop, how many numbers its marks take, and those."""
    windows = []
    at = 0
    while at < len(numbers):
        end = at + 3 + numbers[at + 2]
        windows.append(Window(numbers[at], numbers[at + 1], numbers[at + 3 : end]))
        at = end
    return windows


def _matches_between(first: int, stop: int, group_positions: Sequence[Ints], terms: Terms) -> Iterator[_Match]:
    inside = []
    for positions in group_positions:
        low, high = np.searchsorted(positions, [first, stop])
        inside.append(positions[low:high] - first)
    for term, groups in enumerate(terms.groups):
        for start in phrase_starts(inside[group] for group in groups).tolist():
            yield _Match(start, start + len(groups), term)


def _best_window(matches: list[_Match], weights: Sequence[int], width: int, reach: int, breaks: list[int]) -> Window:
    if not matches:
        return Window(0, 0, array("i"))
    best = min(_window_from(match.start, matches, weights, width, breaks) for match in matches)
    marks = array("i")
    for start, stop, _ in matches:
        if best.start - reach <= start and stop <= best.stop + reach:
            marks.extend((start, stop))
    return Window(best.start, best.stop, marks)


def _window_from(
    start: int, matches: list[_Match], weights: Sequence[int], width: int, breaks: list[int]
) -> _Candidate:
    limit = start + width
    later_breaks = breaks[bisect_right(breaks, start) :]
    page_end = later_breaks[0] if later_breaks else limit
    nearby = matches[bisect_left(matches, (start,)) : bisect_left(matches, (min(limit, page_end),))]
    held = [match for match in nearby if match.stop <= limit or match.start == start]
    first_stops: dict[int, int] = {}
    for match in held:
        first_stops.setdefault(match.term, match.stop)
    weight = sum(weights[term] for term in first_stops)
    looseness = max(first_stops.values()) - start
    return _Candidate(-weight, looseness, -len(held), start, max(match.stop for match in held))


class Snippet(Struct, frozen=True):
    text: str
    highlights: tuple[Span, ...]  # in its characters
    separators: int  # how many of them come before the first highlight, or else before the first word
    breaks: tuple[int, ...] = ()  # the words inside the window that start a page


class Stride(NamedTuple):
    offset: int  # of the first piece that was not passed
    ascii_words: int
    other_pieces: bytes  # each with a space after it


class Located(NamedTuple):
    spans: Ints  # (positions, 2), in characters; none if the text has too few words
    words: int  # in the whole text


class _Anchor(NamedTuple):
    """A place between pieces."""

    offset: int
    position: int  # of the next word


_START = _Anchor(0, 0)


def snippet(text: bytes, window: Window, words: int, separator: str, find_words: FindWords) -> Snippet:
    """The window with enough on both sides to be as long as so many words, and an ellipsis where text is left out.

    `separator` is what ends a line or a page, or nothing. What is added on the sides stays on the window's page.
    """
    anchor = _START
    if not (kernels.native and text.isascii()):
        anchor = _anchor_before(text, max(window.start - words, 0), find_words)
    if kernels.native:
        byte = ord(separator) if separator else 0
        offset, position = anchor
        outputs = kernels.native.snippet(text, window.marks, offset, position, window.start, window.stop, words, byte)
        if outputs is not None:
            line, numbers = outputs
            (separators,) = _NUMBER.unpack_from(numbers)
            highlights = tuple(_SPAN.iter_unpack(numbers[_NUMBER.size :]))
            return Snippet(line.decode(), highlights, separators)
    anchor = _anchor_before(text, window.start, find_words, anchor)
    margin = _FIRST_MARGIN
    while True:
        cut = _Excerpt(text, anchor, margin, separator, find_words).snippet(window, words * WORD_CELLS)
        if cut is not None:
            return cut
        margin *= 2


def locate_words(text: bytes, positions: Sequence[int], find_words: FindWords) -> Located:
    """Where some words of a text start and stop. Their positions count from 0, and never fall."""
    if not kernels.native:
        every_span = [match.span() for match in find_words(text.decode())]
        has_all = not positions or positions[-1] < len(every_span)
        wanted = [every_span[position] for position in positions] if has_all else []
        return Located(np.array(wanted, np.int64).reshape(-1, 2), len(every_span))
    _, ascii_words, other_pieces = pass_words(text, 0, len(text), find_words)
    counts = array("q", [len(_spans_in(piece, find_words)) for piece in other_pieces.split()])
    words = ascii_words + sum(counts)
    if not positions or positions[-1] >= words:
        return Located(np.zeros((0, 2), np.int64), words)
    # A row has the word's span, the bytes of its piece, and its index there. Where the kernel cannot tell the span,
    # that is empty and at the start of the piece.
    (found,) = kernels.native.find_pieces(text, array("q", positions), counts)
    rows = np.frombuffer(found, np.int64).reshape(-1, 5)
    spans = rows[:, :2].copy()
    untold = np.flatnonzero(spans[:, 0] == spans[:, 1])
    within_pieces = []
    last_start = None
    for start, stop, index in rows[untold, 2:].tolist():
        if start != last_start:
            in_piece = _spans_in(text[start:stop], find_words)
            last_start = start
        within_pieces.append(in_piece[index])
    spans[untold] += np.array(within_pieces, np.int64).reshape(-1, 2)
    return Located(spans, words)


def pass_words(text: bytes, offset: int, most: int, find_words: FindWords) -> Stride:
    """Passes pieces for as long as they cannot hold more than `most` words. One that is not ASCII could hold a word
    for each character.
    """
    if kernels.native:
        numbers, other_pieces = kernels.native.pass_words(text, offset, most)
        offset, ascii_words = array("q", numbers)
        return Stride(offset, ascii_words, other_pieces)
    ascii_words = 0
    others: list[bytes] = []
    for match in re.compile(_PIECE).finditer(text, offset):
        piece = match.group()
        count = len(_spans_in(piece, find_words)) if piece.isascii() else len(piece.decode())
        if count > most:
            return Stride(match.start(), ascii_words, b"".join(others))
        most -= count
        if piece.isascii():
            ascii_words += count
        else:
            others.append(piece + b" ")
    return Stride(len(text), ascii_words, b"".join(others))


def cells_of_words(text: str, spans: Sequence[Span]) -> list[int]:
    """How long each word is to the eye. Words touch only where a script is cut into its characters."""
    cells = [WORD_CELLS] * len(spans)
    if text.isascii():
        return cells
    for index in range(1, len(spans)):
        if spans[index - 1][1] == spans[index][0]:
            cells[index - 1] = _cells_of_touching(text, *spans[index - 1])
            cells[index] = _cells_of_touching(text, *spans[index])
    return cells


def _cells_of_touching(text: str, start: int, stop: int) -> int:
    word = text[start:stop]
    if word.isascii():
        return WORD_CELLS
    letters = max(sum(map(str.isalnum, word)), 1)
    return 2 * letters if unicodedata.east_asian_width(word[0]) == "W" else letters


def _anchor_before(text: bytes, position: int, find_words: FindWords, known: _Anchor = _START) -> _Anchor:
    """An anchor that is close before the word at a position."""
    offset, passed = known
    while True:
        offset, ascii_words, other_pieces = pass_words(text, offset, position - passed, find_words)
        passed += ascii_words
        if not other_pieces:
            return _Anchor(offset, passed)
        for piece in other_pieces.split():
            passed += len(_spans_in(piece, find_words))


def _spans_in(piece: bytes, find_words: FindWords) -> list[Span]:
    """The characters of each of a piece's words. Short pieces recur, and are remembered."""
    find_spans = _find_spans if len(piece) > _LONGEST_REMEMBERED else _find_spans_once
    return find_spans(piece, find_words)


def _find_spans(piece: bytes, find_words: FindWords) -> list[Span]:
    return [match.span() for match in find_words(piece.decode())]


_find_spans_once = lru_cache(1 << 16)(_find_spans)


def _paired(edges: Sequence[int]) -> tuple[Span, ...]:
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", " ", text)


class _Excerpt:
    """The whole pieces within some bytes of an anchor. Its words go by their index within it."""

    def __init__(self, text: bytes, anchor: _Anchor, margin: int, separator: str, find_words: FindWords) -> None:
        start = max(anchor.offset - margin, 0)
        if start:
            start = _end_of_piece(text, start - 1)
        stop = _end_of_piece(text, min(anchor.offset + 2 * margin, len(text)))
        self._opens_text = start == 0
        self._ends_text = stop == len(text)
        self._separator = separator
        self._earlier_separators = text.count(separator.encode(), 0, start) if separator else 0
        self._text = text[start:stop].decode()
        self._spans = [match.span() for match in find_words(self._text)]
        anchor_character = len(text[start : anchor.offset].decode())
        words_before_anchor = sum(1 for word_start, _ in self._spans if word_start < anchor_character)
        self._first_position = anchor.position - words_before_anchor

    def snippet(self, window: Window, cells: int) -> Snippet | None:
        """The snippet, or None if it needs more of the text."""
        start = window.start - self._first_position
        stop = max(window.stop - self._first_position, start + 1)
        if stop > len(self._spans):
            if not self._ends_text:
                return None
            if window.marks:
                raise IndexError("a position is out of range")
            return Snippet(_squeezed(self._text).strip(), (), 0)  # of a text with no words
        breaks = [self._first_position + index for index in range(start + 1, stop) if not self._follows_on(index)]
        start, stop = self._widened(start, stop, cells)
        lacks_before = start == 0 and not self._opens_text
        lacks_after = stop == len(self._spans) and not self._ends_text
        if lacks_before or lacks_after:
            return None
        marks = self._marked_characters(window, start, stop)
        line, highlights = self._line(start, stop, marks)
        place = marks[0][0] if marks else self._spans[start][0]
        separators = self._earlier_separators + self._text.count(self._separator, 0, place) if self._separator else 0
        return Snippet(line, highlights, separators, tuple(breaks))

    def _gap_before(self, index: int) -> str:
        return self._text[self._spans[index - 1][1] : self._spans[index][0]]

    def _follows_on(self, index: int) -> bool:
        """Whether a word has another before it, on the same page."""
        if not 0 < index < len(self._spans):
            return False
        return self._separator != FORM_FEED or FORM_FEED not in self._gap_before(index)

    def _widened(self, start: int, stop: int, most_cells: int) -> Span:
        """Half of the spare room goes before. What either side cannot use goes to the other."""
        cells = cells_of_words(self._text, self._spans)
        spare = most_cells - sum(cells[start:stop])
        kept_for_after = spare - spare // 2
        while self._follows_on(start) and spare - cells[start - 1] >= kept_for_after:
            start -= 1
            spare -= cells[start]
        while self._follows_on(stop) and cells[stop] <= spare:
            spare -= cells[stop]
            stop += 1
        while self._follows_on(start) and cells[start - 1] <= spare:
            start -= 1
            spare -= cells[start]
        return start, stop

    def _marked_characters(self, window: Window, start: int, stop: int) -> list[Span]:
        """The characters of the matches that are shown whole. Those that overlap are joined."""
        marks: list[Span] = []
        for first, after in _paired([position - self._first_position for position in window.marks]):
            if first < start or after > stop:
                continue
            mark = (self._spans[first][0], self._spans[after - 1][1])
            if marks and mark[0] < marks[-1][1]:
                earlier = marks.pop()
                mark = (earlier[0], max(earlier[1], mark[1]))
            marks.append(mark)
        return marks

    def _line(self, start: int, stop: int, marks: Sequence[Span]) -> tuple[str, tuple[Span, ...]]:
        copied_to, end = self._with_punctuation(start, stop)
        line = "… " if start else ""
        edges = []
        for mark in marks:
            for edge in mark:
                line = (line + _squeezed(self._text[copied_to:edge])).lstrip()
                edges.append(len(line))
                copied_to = edge
        line = (line + _squeezed(self._text[copied_to:end])).strip()
        return line + " …" if stop < len(self._spans) else line, _paired(edges)

    def _with_punctuation(self, start: int, stop: int) -> Span:
        """The characters of some words, and of what clings to the first and last of them alone."""
        first, end = 0, len(self._text)
        if start:
            first = self._spans[start][0] - _clinging(self._gap_before(start)[::-1])
        if stop < len(self._spans):
            end = self._spans[stop - 1][1] + _clinging(self._gap_before(stop))
        return first, end


def _clinging(gap: str) -> int:
    """How many characters come before the first space of a gap between words; 0 if it has none."""
    space = re.search(r"\s", gap)
    return space.start() if space else 0


def _end_of_piece(text: bytes, offset: int) -> int:
    rest = re.compile(_REST_OF_PIECE).match(text, offset)
    assert rest
    return rest.end()
