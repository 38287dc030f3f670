"""Every occurrence of a query in a corpus, in its context. Lines may be millions, so they are made as columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from vsatool.analysis.tokens import FOR_SEARCH, without_accents
from vsatool.concordance.excerpts import Excerpt, WhiteSpace, excerpts, string_type
from vsatool.concordance.matches import Finder, Matches
from vsatool.core import limits
from vsatool.core.arrays import ArrayOf
from vsatool.core.errors import Message, choose
from vsatool.records.answers import place_after, places_of, separator_of
from vsatool.results.rows import Rows

if TYPE_CHECKING:
    import pandas as pd

    from vsatool.records.breakdown import Breakdown

SORTS = ("left", "match", "right")
USUAL_WIDTH = 40
_LINES_AT_ONCE = 1000
_SORTED_CHARACTERS = 40  # of context, however many are shown: about six words
_SORTED_BYTES = 80  # which holds as many letters of Greek or Cyrillic

Lines: TypeAlias = list[list[Any]]  # a column for each of `COLUMNS`
_Arrays: TypeAlias = list[ArrayOf[Any]]  # lines before they are Python's strings: places, left, match and right


class Occurrence(NamedTuple):
    """`left + match + right` is a piece of the document, with each run of white space as one space."""

    key: str
    line: int | None
    page: int | None
    left: str
    match: str
    right: str


COLUMNS = ("record", *Occurrence._fields)
_PLACES = COLUMNS.index("left")


class OccurrenceCount(NamedTuple):
    occurrences: int
    documents: int


class Concordance:
    """An iterable of `Occurrence`. Unless they are sorted, they are read from the store as they are asked for."""

    def __init__(self, finder: Finder, sort: str | None, width: int) -> None:
        self._finder = finder
        self._records = finder.records
        self._sort = None if sort is None else choose("sort", sort, SORTS)
        self._width = limits.check("width", width, 0, limits.CONTEXT_CHARACTERS)
        self.places = places_of(finder.records)  # which of `line` and `page` the documents may have

    def __iter__(self) -> Iterator[Occurrence]:
        for _, *columns in self.chunks():
            yield from map(Occurrence, *columns)

    def with_records(self) -> Iterator[tuple[int, Occurrence]]:
        """Each occurrence after the number of its document, since keys may repeat."""
        for records, *columns in self.chunks():
            yield from zip(records, map(Occurrence, *columns), strict=True)

    def chunks(self) -> Iterator[Lines]:
        """The occurrences as columns, a thousand at a time."""
        unsorted = (arrays for arrays, _ in self._in_order_of_text(self._matches()))
        for places, *texts in self._sorted(self._sort) if self._sort else _in_even_chunks(unsorted):
            yield [*places.T.tolist(), *(text.tolist() for text in texts)]

    def to_frame(self) -> pd.DataFrame:
        rows = Rows.of_tuples(Occurrence._fields, self)
        return rows.only(["key", *self.places, "left", "match", "right"]).to_frame()

    def count(self) -> OccurrenceCount:
        occurrences = documents = 0
        for matches in self._matches():
            occurrences += len(matches.document)
            documents += int(np.count_nonzero(np.bincount(matches.document)))
        return OccurrenceCount(occurrences, documents)

    def notes(self, found_any: bool = True) -> tuple[Message, ...]:
        """Notes on words that the text lacks, and on conditions that look like slips."""
        return self._finder.notes(found_any)

    def _matches(self) -> Iterator[Matches]:
        return map(self._finder.matches, self._records.segments)

    def _in_order_of_text(self, by_segment: Iterable[Matches]) -> Iterator[tuple[_Arrays, Excerpt]]:
        """Some lines, and the excerpt that has just their spans."""
        for segment, matches in enumerate(by_segment):
            for excerpt in excerpts(self._records, segment, *matches):
                white_space = WhiteSpace(excerpt)
                places = self._places(segment, excerpt, white_space)
                squeezed = white_space.squeezed()
                for start in range(0, len(places), _LINES_AT_ONCE):
                    chosen = slice(start, start + _LINES_AT_ONCE)
                    part = squeezed.part(chosen)
                    spellings = np.array(part.spellings(), object)
                    yield [places[chosen], part.before(self._width), spellings, part.after(self._width)], part

    def _places(self, segment: int, excerpt: Excerpt, white_space: WhiteSpace) -> ArrayOf[np.object_]:
        """The record, key, line and page of each span. They are worked out once for the spans that share them."""
        assert self._records.body
        records = (self._records.segments.offsets[segment] + excerpt.documents).tolist()
        names = [(record, self._records.key_of(record)) for record in records]
        first_lines = self._records.body.first_lines(segment, excerpt.documents.tolist())

        separators = list(map(separator_of, first_lines))
        passed = np.zeros(len(excerpt.owners), np.int64)
        for separator in filter(None, set(separators)):
            has_it = np.array([own == separator for own in separators])
            passed += has_it[excerpt.owners] * white_space.count_before(separator)

        is_new = (np.diff(excerpt.owners, prepend=-1) != 0) | (np.diff(passed, prepend=-1) != 0)
        distinct = zip(excerpt.owners[is_new].tolist(), passed[is_new].tolist(), strict=True)
        places = []
        for owner, count in distinct:
            places.append(names[owner] + place_after(first_lines[owner], count))
        return np.array(places, object)[np.cumsum(is_new) - 1]

    def _sorted(self, side: str) -> Iterator[_Arrays]:
        matches = list(self._matches())
        total = sum(len(of_segment.first) for of_segment in matches)
        context = string_type(self._width)
        arrays = [np.empty((total, _PLACES), object), *(np.empty(total, kind) for kind in (context, object, context))]
        keys = np.empty(total, f"S{_SORTED_BYTES}")
        filled = 0
        for parts, excerpt in self._in_order_of_text(matches):
            chosen = slice(filled, filled + len(excerpt.starts))
            for array, part in zip(arrays, parts, strict=True):
                array[chosen] = part
            keys[chosen] = _sort_keys(excerpt, side)
            filled = chosen.stop
        order = np.argsort(keys, kind="stable")
        for start in range(0, len(order), _LINES_AT_ONCE):
            yield [array.take(order[start : start + _LINES_AT_ONCE], axis=0) for array in arrays]


def occurrences_by(finder: Finder, by: str) -> Breakdown:
    from vsatool.records.breakdown import breakdown

    found = ((segment, finder.matches(segment).document, 1) for segment in finder.records.segments)
    tallies = breakdown(finder.records, by, found, finder.conditions.filters, counted="occurrences")
    tallies.notes = finder.notes(found_any=bool(tallies))
    return tallies


def _in_even_chunks(parts: Iterable[_Arrays]) -> Iterator[_Arrays]:
    """A table has a header and widths of its own for each chunk."""
    waiting: _Arrays = []
    for arrays in parts:
        waiting = list(map(np.concatenate, zip(waiting, arrays, strict=True))) if waiting else arrays
        if len(waiting[0]) >= _LINES_AT_ONCE:
            yield [array[:_LINES_AT_ONCE] for array in waiting]
            waiting = [array[_LINES_AT_ONCE:] for array in waiting]
    if waiting and len(waiting[0]):
        yield waiting


def _sort_keys(excerpt: Excerpt, side: str) -> list[bytes]:
    """Words from the match outwards, whatever their case, their accents and the punctuation between them."""
    if side == "left":
        contexts = _plain_words(excerpt.before(_SORTED_CHARACTERS).tolist())
        keys = [b" ".join(context.split()[::-1]) for context in contexts]
    else:
        keys = _plain_words(excerpt.after(_SORTED_CHARACTERS).tolist())
    if side == "match":
        keys = list(map(b"\t".join, zip(_plain_words(excerpt.spellings()), keys, strict=True)))
    return keys


class _PlainLetters(dict[int, str]):
    """For `str.translate`: a letter in lower case and without accents, and spaces wherever the tokenizer cuts."""

    def __missing__(self, code: int) -> str:
        between_digits = " ".join(FOR_SEARCH.words_of(f"0{chr(code)}0"))
        self[code] = without_accents(between_digits)[1:-1]
        return self[code]


_ASCII = "".join(map(chr, range(128))).replace("'", "")
_PLAIN_LETTERS = _PlainLetters({0: "\0", ord("'"): "", ord("’"): ""})
_PLAIN_BYTES = bytes.maketrans(_ASCII.encode(), _ASCII.translate(_PLAIN_LETTERS).encode())


def _plain_words(texts: list[str]) -> list[bytes]:
    """Each text as plain words with one space between them. Bytes are translated many times as fast as characters."""
    texts = [text if text.isascii() else text.translate(_PLAIN_LETTERS) for text in texts]
    codes = np.frombuffer("\0".join(texts).encode().translate(_PLAIN_BYTES, b"'"), np.uint8)
    follows_a_letter = np.append(False, codes > ord(" "))[:-1]
    squeezed = codes[follows_a_letter | (codes != ord(" "))].tobytes()
    return list(map(bytes.rstrip, squeezed.split(b"\0")))
