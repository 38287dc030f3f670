"""Every occurrence of a query in a corpus, in its context. Lines may be millions, so they are made as columns."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import numpy as np

from vsatool.analysis.tokens import FOR_SEARCH, without_accents
from vsatool.concordance.excerpts import Excerpt, Matches, WhiteSpace, by_excerpt, excerpt_of
from vsatool.concordance.matches import Finder, most_rows
from vsatool.core import limits
from vsatool.core.arrays import ArrayOf
from vsatool.core.errors import Message, choose
from vsatool.core.parallel import default_threads, ordered_map
from vsatool.records.answers import place_after, places_of, separator_of
from vsatool.results.rows import Record, Rows

if TYPE_CHECKING:
    import pandas as pd

    from vsatool.records.breakdown import Breakdown
    from vsatool.results.fitting import ShownColumn

SORTS = ("left", "match", "right")
USUAL_WIDTH = 40
_LINES_AT_ONCE = 4096
_SORTED_CHARACTERS = 40  # of context, however many are shown: about six words
_SORTED_BYTES = 80  # which holds as many letters of Greek or Cyrillic
_LEAST_EXCERPTS_PER_PROCESS = 4  # which make a process worth its start
_WIDEST_FORKED = 200  # a process holds all the lines of an excerpt at once

Line = TypeVar("Line")
Part = TypeVar("Part")


class Occurrence(NamedTuple):
    """`left + match + right` is a piece of the document, with each run of white space as one space."""

    key: str
    line: int | None
    page: int | None
    left: str
    match: str
    right: str


class OccurrenceCount(NamedTuple):
    occurrences: int
    documents: int


class OccurrenceRows(Rows):
    """Has a column for the documents' numbers and each field of `Occurrence`, and shows the places that apply."""

    def __init__(self, columns: Sequence[Sequence[Any]], places: Sequence[str]) -> None:
        self._documents, *self._fields = columns
        self._places = places
        by_name = dict(zip(Occurrence._fields, self._fields, strict=True))
        super().__init__({name: by_name[name] for name in ("key", *places, "left", "match", "right")})

    def numbered(self) -> list[tuple[int, Occurrence]]:
        return list(zip(self._documents, map(Occurrence, *self._fields), strict=True))

    def records(self) -> Iterator[Record]:
        """As in a hit, a place that the document lacks is left out."""
        for record in super().records():
            yield {name: value for name, value in record.items() if value is not None}

    def for_a_table(self, on_terminal: bool) -> list[ShownColumn]:
        """Matches start in one column. A key loses its start, since the end of a path says most."""
        from vsatool.results.fitting import ShownColumn
        from vsatool.results.wrapping import clipped, clipped_at_start

        columns = self.columns()
        from_the_match = list(map(operator.add, columns["match"], columns["right"]))
        highlights = []
        if on_terminal:
            highlights = [[(0, len(match))] for match in columns["match"]]
        return [
            ShownColumn("key", columns["key"], clip=clipped_at_start),
            *(ShownColumn(place, columns[place]) for place in self._places),
            ShownColumn("left ", columns["left"], clip=clipped_at_start, runs_on=True),
            ShownColumn("match right", from_the_match, highlights=highlights, clip=clipped),
        ]


class Concordance:
    """An iterable of `Occurrence`. Unless they are sorted, they are read from the store as they are asked for."""

    def __init__(self, finder: Finder, sort: str | None, width: int, k: int | Literal["all"] | None = None) -> None:
        """`k` limits the lines, but not `count`."""
        self._most_lines = most_rows(k)
        self._finder = finder
        self._records = finder.records
        self._sort = None if sort is None else choose("sort", sort, SORTS)
        self._width = limits.check("width", width, 0, limits.CONTEXT_CHARACTERS)
        self.places = places_of(finder.records)  # which of `line` and `page` the documents may have

    def __iter__(self) -> Iterator[Occurrence]:
        return (occurrence for _, occurrence in self.with_records())

    def with_records(self) -> Iterator[tuple[int, Occurrence]]:
        """Each occurrence after the number of its document, since keys may repeat."""
        return chain.from_iterable(self.in_parts(OccurrenceRows.numbered, list))

    def in_parts(
        self,
        lines_of: Callable[[OccurrenceRows], list[Line]],
        pack: Callable[[list[Line]], Part],
        may_fork: bool = False,
    ) -> Iterator[Part]:
        """Makes a line of each occurrence, orders the lines, and packs some at a time. Other processes may do it."""
        side = self._sort
        if side is None:
            yield from self._each_part(lambda rows, _: pack(lines_of(rows)), may_fork)
            return
        parts = list(self._each_part(lambda rows, excerpt: (_sort_keys(excerpt, side), lines_of(rows)), may_fork))
        if not parts:
            return
        order = np.argsort(np.concatenate([keys for keys, _ in parts]), kind="stable")
        lines = np.fromiter(chain.from_iterable(lines for _, lines in parts), object, len(order))
        order = order[: self._most_lines]
        for start in range(0, len(order), _LINES_AT_ONCE):
            yield pack(lines[order[start : start + _LINES_AT_ONCE]].tolist())

    def rows(self, occurrences: Iterable[Occurrence]) -> OccurrenceRows:
        columns = Rows.of_tuples(Occurrence._fields, occurrences).columns()
        return OccurrenceRows([(), *columns.values()], self.places)

    def to_frame(self) -> pd.DataFrame:
        return self.rows(self).to_frame()

    def count(self) -> OccurrenceCount:
        occurrences = documents = 0
        for matches in map(self._finder.matches, self._records.segments):
            occurrences += len(matches.document)
            documents += int(np.count_nonzero(np.bincount(matches.document)))
        return OccurrenceCount(occurrences, documents)

    def notes(self, found_any: bool = True) -> tuple[Message, ...]:
        """Notes on words that the text lacks, and on conditions that look like slips."""
        return self._finder.notes(found_any)

    def _matches(self) -> Iterator[Matches]:
        """The matches that may be among the lines, an excerpt at a time."""
        wanted = self._most_lines if self._sort is None else most_rows("all")
        for segment in self._records.segments:
            matches = self._finder.matches(segment).select(slice(wanted))
            yield from by_excerpt(self._records, matches)
            wanted -= len(matches.first)
            if not wanted:
                return

    def _each_part(self, function: Callable[[OccurrenceRows, Excerpt], Part], may_fork: bool) -> Iterator[Part]:
        """A function of some rows and of the excerpt that has just their spans, in the order of the text."""

        def parts_of(matches: Matches) -> Iterator[Part]:
            excerpt = excerpt_of(self._records, matches)
            white_space = WhiteSpace(excerpt)
            places = self._places(matches.segment, excerpt, white_space)
            squeezed = white_space.squeezed()
            for start in range(0, len(places), _LINES_AT_ONCE):
                chosen = slice(start, start + _LINES_AT_ONCE)
                part = squeezed.part(chosen)
                texts = [part.before(self._width).tolist(), part.spellings(), part.after(self._width).tolist()]
                yield function(OccurrenceRows([*places[chosen].T.tolist(), *texts], self.places), part)

        most_processes = default_threads() if may_fork and self._width <= _WIDEST_FORKED else 1
        return _in_processes(parts_of, self._matches(), most_processes)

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


def occurrences_by(finder: Finder, by: str, k: int | Literal["all"] | None) -> Breakdown:
    """The numbers of occurrences under each value of a field, or under the k values that have most."""
    from vsatool.records.breakdown import breakdown

    found = ((segment, finder.matches(segment).document, 1) for segment in finder.records.segments)
    tallies = breakdown(finder.records, by, found, finder.conditions.filters, counted="occurrences")
    tallies.keep_largest(most_rows(k))
    tallies.notes = finder.notes(found_any=bool(tallies))
    return tallies


def _in_processes(parts_of: Callable[[Matches], Iterator[Part]], tasks: Iterator[Matches], most: int) -> Iterator[Part]:
    """Making lines is mostly Python, at which threads would only take turns."""
    first_tasks = list(islice(tasks, most * _LEAST_EXCERPTS_PER_PROCESS))
    processes = len(first_tasks) // _LEAST_EXCERPTS_PER_PROCESS
    tasks = chain(first_tasks, tasks)
    if processes <= 1:
        yield from chain.from_iterable(map(parts_of, tasks))
        return
    from vsatool.core.forks import forked_pool  # slow to import

    def all_parts_of(matches: Matches) -> list[Part]:
        return list(parts_of(matches))

    with forked_pool(processes, all_parts_of) as executor:
        yield from chain.from_iterable(ordered_map(executor, all_parts_of, tasks, ahead=2 * processes))


def _sort_keys(excerpt: Excerpt, side: str) -> ArrayOf[np.bytes_]:
    """Words from the match outwards, whatever their case, their accents and the punctuation between them."""
    if side == "left":
        contexts = _plain_words(excerpt.before(_SORTED_CHARACTERS).tolist())
        keys = [b" ".join(context.split()[::-1]) for context in contexts]
    else:
        keys = _plain_words(excerpt.after(_SORTED_CHARACTERS).tolist())
    if side == "match":
        keys = list(map(b"\t".join, zip(_plain_words(excerpt.spellings()), keys, strict=True)))
    return np.array(keys, f"S{_SORTED_BYTES}")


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
