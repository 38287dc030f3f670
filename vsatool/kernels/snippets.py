"""Choosing the window of a document that holds most of a query, and finding where words stand in its text.

A window opens where a match starts. It holds the matches that start there, and those that start on the same page and
end within its width. The best has the greatest weight of distinct terms; then needs the fewest words to show one match
of each; then has the most matches; then comes first. `postings.py` says what groups and starts are.

The kernels cut text into words by a table of what each character may do, which is filled from the tokenizer as
characters are met. They decline a text whose words no such table can tell, as in Korean that is spelt in jamo.
"""

import re
import struct
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from msgspec import Struct

from vsatool import kernels
from vsatool.core.arrays import Bytes, Ints
from vsatool.kernels.postings import ANY_WORD, Groups, check_spans, flattened, phrase_starts, read_group

Span: TypeAlias = tuple[int, int]
# Its start and stop, in words from the document's first, and then those of each match in or near it, in order.
Window: TypeAlias = "array[int]"

WORD_CELLS = 6  # what a word and its space count for, in a terminal's columns
FORM_FEED = "\f"
OPENING = array("i", [0, 0])  # the window of a document without a match

# The bits of a character's entry in the table, as snippets.c has them.
_KINDS = ("known", "space", "starts", "inside", "joins", "alone", "extends", "unsure", "wide")
_BITS = {kind: 1 << place for place, kind in enumerate(_KINDS)}
_CODE_POINTS = 0x110000
_PAGE = 256  # code points that are looked up together


class Tokenizer(Hashable, Protocol):
    """What the kernels need of the class in analysis/tokens.py."""

    @property
    def for_search(self) -> bool: ...
    def find_words(self, text: str) -> Iterator[re.Match[str]]: ...
    def ordinary_kinds(self, character: str) -> Sequence[str] | None: ...
    def runs_by_kind(self, characters: str) -> Mapping[str, Sequence[Span]]: ...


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
    postings: Sequence[Bytes],
    groups: Groups,
    starts: Sequence[Ints],
    terms: Terms,
    wanted: Sequence[tuple[int, int, int]],
    reach: int,
    breaks: Sequence[int] = (),
) -> list[Window]:
    """A window for each of `wanted`, which rise, and are a segment, a document there and its window's width.

    `postings`, `groups` and `starts` have those of each wanted segment in turn. Matches within `reach` of a window are
    marked too. `breaks` are the rising positions at which a page starts.
    """
    count = len(groups) // max(len(postings), 1)
    if kernels.native:
        rows = array("i", chain.from_iterable(wanted))
        (records,) = kernels.native.best_windows(
            postings, flattened(groups), starts, terms.flattened, terms.weights, rows, array("i", breaks), reach, count
        )
        return _windows(array("i", records))
    windows = []
    for place, (_, of_segment) in enumerate(groupby(wanted, itemgetter(0))):
        its_groups = groups[place * count : (place + 1) * count]
        group_positions = [_positions(postings[place], spans, starts[place]) for spans in its_groups]
        for _, document, width in of_segment:
            first, stop = starts[place][document : document + 2].tolist()
            matches = sorted(_matches_between(first, stop, group_positions, terms))
            its_breaks = [position - first for position in breaks]
            windows.append(_best_window(matches, terms.weights, width, reach, its_breaks))
    return windows


def _windows(numbers: "array[int]") -> list[Window]:
    """Each comes after its length."""
    windows = []
    at = 0
    while at < len(numbers):
        end = at + 1 + numbers[at]
        windows.append(numbers[at + 1 : end])
        at = end
    return windows


def _positions(postings: Bytes, spans: Sequence[int], starts: Ints) -> Ints:
    if spans == ANY_WORD:
        return np.arange(starts[-1])
    check_spans(postings, [spans])
    return read_group(postings, spans, starts)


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
        return OPENING
    best = min(_window_from(match.start, matches, weights, width, breaks) for match in matches)
    window = array("i", [best.start, best.stop])
    for start, stop, _ in matches:
        if best.start - reach <= start and stop <= best.stop + reach:
            window.extend((start, stop))
    return window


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
    last_stop = max(match.stop for match in held)
    return _Candidate(-weight, looseness, -len(held), start, last_stop)


class Snippet(Struct, frozen=True):
    text: str
    highlights: tuple[Span, ...]  # in its characters
    separators: int  # how many of them come before the first highlight, or else before the first word
    crosses_page: bool = False  # whether the window does


class Located(NamedTuple):
    spans: Ints  # (positions, 2), in characters; none if the text has too few words
    words: int  # in the whole text


def snippets(
    texts: Sequence[bytes], windows: Sequence[Window], separators: Sequence[str], words: int, tokenizer: Tokenizer
) -> list[Snippet]:
    """Each window, with enough on both sides to be as long as so many words, and an ellipsis where text is left out.

    A separator is what ends a line or a page, or nothing. What is added on the sides stays on the window's page.
    """
    separator_bytes = "".join([separator or "\0" for separator in separators]).encode()
    if outputs := _by_table("snippets", tokenizer, texts, windows, separator_bytes, numbers=(words,)):
        return _unpacked_snippets(*outputs)
    if len(texts) == 1:
        return [_Excerpt(texts[0].decode(), windows[0], separators[0], words * WORD_CELLS, tokenizer).snippet()]
    each = zip(texts, windows, separators, strict=True)
    return [snippets([text], [window], [separator], words, tokenizer)[0] for text, window, separator in each]


def _unpacked_snippets(lines: bytes, edges: bytes, facts: bytes) -> list[Snippet]:
    """A snippet's facts are where its highlights stop among all, its separators, and whether it crosses a page."""
    highlights = tuple(struct.iter_unpack("ii", edges))
    texts = lines.decode().split("\0")
    cuts = []
    start = 0
    for text, (stop, separators, crosses_page) in zip(texts, struct.iter_unpack("iii", facts), strict=False):
        cuts.append(Snippet(text, highlights[start:stop], separators, crosses_page > 0))
        start = stop
    return cuts


def locate_words(text: bytes, positions: Sequence[int], tokenizer: Tokenizer) -> Located:
    """Where some words of a text start and stop. Their positions count from 0, and never fall."""
    if outputs := _by_table("locate_words", tokenizer, text, array("q", positions)):
        numbers = np.frombuffer(outputs[0], np.int64)
        spans, words = numbers[:-1], numbers.item(-1)
    else:
        every_span = [match.span() for match in tokenizer.find_words(text.decode())]
        words = len(every_span)
        spans = np.array([every_span[position] for position in positions if position < words], np.int64)
    has_all = not positions or positions[-1] < words
    return Located((spans if has_all else spans[:0]).reshape(-1, 2), words)


def _by_table(kernel: str, tokenizer: Tokenizer, *buffers: object, numbers: Sequence[int] = ()) -> list[bytes] | None:
    """A kernel's outputs, once the table has every character that it meets. None if it declines, or is not there."""
    while kernels.native:
        table = _table_of(tokenizer)
        outputs = getattr(kernels.native, kernel)(table, *buffers, tokenizer.for_search, *numbers)
        if outputs is None:
            break
        unknown, *others = outputs
        if not unknown:
            return others
        for code in set(array("I", unknown)):
            if not table[code]:
                _look_up(code, table, tokenizer)
    return None


@cache
def _table_of(tokenizer: Tokenizer) -> memoryview:
    table = np.zeros(_CODE_POINTS, np.uint16).data
    for code in range(128):
        _look_up(code, table, tokenizer)
    return table


def _look_up(code: int, table: memoryview, tokenizer: Tokenizer) -> None:
    """Another thread may be reading the table, so each entry is written once, whole."""
    kinds = tokenizer.ordinary_kinds(chr(code))
    if kinds is not None:
        table[code] = _BITS["known"] + sum(map(_BITS.__getitem__, kinds))
        return
    first = code - code % _PAGE
    page = np.full(_PAGE, _BITS["known"], np.uint16)
    for kind, runs in tokenizer.runs_by_kind("".join(map(chr, range(first, first + _PAGE)))).items():
        for start, stop in runs:
            page[start:stop] |= _BITS[kind]
    table[first : first + _PAGE] = page.data


def _cells_of_words(text: str, spans: Sequence[Span]) -> list[int]:
    """How long each word is to the eye. Words touch only where a script is cut into its characters."""
    cells = [WORD_CELLS] * len(spans)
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


def _paired(edges: Sequence[int]) -> tuple[Span, ...]:
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", " ", text)


class _Excerpt:
    """A window's words, and more on each side than could be shown. They go by their index among these."""

    def __init__(self, text: str, window: Window, separator: str, cells: int, tokenizer: Tokenizer) -> None:
        first = max(window[0] - cells - 2, 0)
        self._text = text
        self._separator = separator
        self._cells = cells
        self._window = [position - first for position in window]
        nearby = islice(tokenizer.find_words(text), first, window[1] + cells + 3)
        self._spans = [match.span() for match in nearby]

    def snippet(self) -> Snippet:
        start, stop, *matches = self._window
        stop = max(stop, start + 1)
        if stop > len(self._spans):
            if matches:
                raise IndexError("a position is out of range")
            return Snippet(_squeezed(self._text).strip(), (), 0)  # of a text with no words
        crosses_page = not all(map(self._follows_on, range(start + 1, stop)))
        start, stop = self._widened(start, stop)
        marks = self._marked_characters(matches, start, stop)
        line, highlights = self._line(start, stop, marks)
        place = marks[0][0] if marks else self._spans[start][0]
        separators = self._text.count(self._separator, 0, place) if self._separator else 0
        return Snippet(line, highlights, separators, crosses_page)

    def _gap_before(self, index: int) -> str:
        return self._text[self._spans[index - 1][1] : self._spans[index][0]]

    def _follows_on(self, index: int) -> bool:
        """Whether a word has another before it, on the same page."""
        if not 0 < index < len(self._spans):
            return False
        return self._separator != FORM_FEED or FORM_FEED not in self._gap_before(index)

    def _widened(self, start: int, stop: int) -> Span:
        """Half of the spare room goes before. What either side cannot use goes to the other."""
        cells = _cells_of_words(self._text, self._spans)
        spare = self._cells - sum(cells[start:stop])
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

    def _marked_characters(self, matches: Sequence[int], start: int, stop: int) -> list[Span]:
        """The characters of the matches that are shown whole. Those that overlap are joined."""
        marks: list[Span] = []
        for first, after in _paired(matches):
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
