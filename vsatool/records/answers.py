"""From a ranking to hits, with their keys, cells and snippets."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from vsatool.query.tree import WholeCell, leaves
from vsatool.records.stored import PLACES
from vsatool.search.hits import Hit, Hits
from vsatool.search.scorers import Ranking

if TYPE_CHECKING:
    from vsatool.query.tree import Options, Query
    from vsatool.records.stored import Body, Records
    from vsatool.records.text_query import TextQuery
    from vsatool.search.passages import CellHighlighter, Sought

_LEAST_HITS_AT_ONCE = 4096
_MOST_PARTS = 64  # since each may have to unpack every segment
_PAGES = -1  # see `Body.first_line`
_UNITS_WITHOUT_PAGES = {"record", "line", "paragraph"}

_Passage = tuple[str | None, int | None, int | None, tuple[tuple[int, int], ...]]  # text, line, page and highlights
_NO_PASSAGE: _Passage = (None, None, None, ())


class Emphasis(Struct, frozen=True):
    """What a query asked about, and its hits should therefore show."""

    sought: Sequence[Sought] = ()  # in a document's text
    marker: CellHighlighter | None = None
    columns: tuple[str, ...] = ()
    start_without_words: Callable[[int], int] | None = None  # the byte from which to show a document that holds none


class Answer(Struct, frozen=True):
    ranking: Ranking
    extras: Sequence[dict[str, Any]] = ()  # one for each hit, or none
    emphasis: Emphasis = Emphasis()
    added: tuple[tuple[str, float], ...] = ()  # by expansion
    matches: int | None = None  # see `Hits`


def explained(shares: Sequence[dict[str, float]]) -> list[dict[str, Any]]:
    return [{"explain": record_shares} for record_shares in shares]


def emphasis_of(records: Records, query: Query, text_query: TextQuery | None, options: Options) -> Emphasis:
    if not (options.show and records.has_source):
        return Emphasis()
    columns = tuple(dict.fromkeys(_named_columns(records, query))) if records.fields else ()
    if text_query is None:
        return Emphasis(columns=columns)
    from vsatool.search.passages import CellHighlighter, sought_terms  # which a query without words need not load

    for term in text_query.terms:
        if isinstance(term, WholeCell):
            columns += term.columns
    searched = tuple(field.name for field in text_query.fields if field.weight > 0)
    marker = CellHighlighter(records.analyzer, tuple(text_query.terms), searched)
    if records.body is None:
        return Emphasis((), marker, columns)
    sought = sought_terms(text_query.search, records.body.text.name, text_query.terms, text_query.tree)
    return Emphasis(sought, marker, columns)


def _named_columns(records: Records, query: Query) -> Iterator[str]:
    names = [wish.column for wish in query.preferences]
    for tree in (query.words, *query.where):
        if tree is not None:
            names += [leaf.column for leaf in leaves(tree) if leaf.column is not None]
    names += [name for name, weight in query.column_weights if weight]
    for name in names:
        if name in records.place_pairs:
            yield from (field.name for field in records.place_pairs[name])
        else:
            yield name


def make_hits(records: Records, answer: Answer, options: Options) -> Hits:
    items, scores = answer.ranking
    if not options.in_parts or len(items) <= _LEAST_HITS_AT_ONCE:
        return _hits_of(records, answer, options)
    size = max(_LEAST_HITS_AT_ONCE, len(items) // _MOST_PARTS)

    def part(start: int) -> Hits:
        chosen = slice(start, start + size)
        some = replace(answer, ranking=Ranking(items[chosen], scores[chosen]), extras=answer.extras[chosen])
        hits = _hits_of(records, some, options)
        hits.first_rank = start + 1
        return hits

    first = part(0)
    first.later = map(part, range(size, len(items), size))
    return first


def _hits_of(records: Records, answer: Answer, options: Options) -> Hits:
    items, scores = answer.ranking
    shows_source = options.show and records.has_source
    body = records.body if shows_source else None
    in_order = sorted(items)  # so that each segment's cells are unpacked once
    shows_cells = shows_source and bool(records.fields)
    cells = {record: records.cells_of(record) for record in in_order if shows_cells}
    passages = _passages(records, body, answer.emphasis, in_order) if body else {}
    key_of = records.body.keys.text if records.body else records.key_of
    keys = {record: key_of(record) for record in in_order}
    hits = Hits()
    for record, score, extra in zip_longest(items, scores, answer.extras):
        text, line, page, highlights = passages.get(record, _NO_PASSAGE)
        hits.append(Hit(keys[record], score, record, cells.get(record), text, extra, line, page, highlights))
    hits.measure = options.measure
    hits.kinds = records.fields.columns
    hits.added = answer.added
    hits.matches = answer.matches
    hits.named_columns = answer.emphasis.columns
    hits.marker = answer.emphasis.marker
    if body:
        hits.places = places_of(records)
    hits.has_file_fields = "page" in hits.places or bool(body and body.unit == "paragraph" and records.path_field)
    if records.key_field is not None:
        hits.key_column = records.key_field.name
    return hits


def places_of(records: Records) -> tuple[str, ...]:
    """By what a store's documents are, so that one more file does not move the columns of the output."""
    if records.body is None or not records.store.count(PLACES):
        return ()
    unit = records.body.unit
    if unit == "record" and records.path_field is None:
        return ()
    return ("line",) if _UNITS_WITHOUT_PAGES.issuperset(unit.split(" or ")) else ("line", "page")


def _passages(records: Records, body: Body, emphasis: Emphasis, items: Sequence[int]) -> dict[int, _Passage]:
    from vsatool.search.passages import Document, Passages

    offsets, raw, places = records.segments.offsets, body.source.raw, body.places
    first_lines, documents = [], []
    for record in items:
        segment = bisect_right(offsets, record) - 1
        member = record - offsets[segment]
        first_line = places(segment)[member]
        first_lines.append(first_line)
        documents.append(Document(segment, member, raw(record), separator_of(first_line)))
    passages = Passages(body.text.index, emphasis.sought)
    shown: dict[int, _Passage] = {}
    for record, document, first_line, cut in zip(items, documents, first_lines, passages.of(documents), strict=True):
        if emphasis.start_without_words and not cut.highlights:
            cut = passages.from_byte(document, emphasis.start_without_words(record))
        line, page = place_after(first_line, cut.separators)
        shown[record] = cut.text, line, page, cut.highlights
    return shown


def place_after(first_line: int, separators: int) -> tuple[int | None, int | None]:
    """The line and the page that follow so many of a document's separators."""
    if first_line == _PAGES:
        return None, 1 + separators
    if first_line < _PAGES:
        return _PAGES - first_line, None
    return first_line + separators if first_line else None, None


def separator_of(first_line: int) -> str:
    if first_line == _PAGES:
        return "\f"
    return "\n" if first_line > 0 else ""
