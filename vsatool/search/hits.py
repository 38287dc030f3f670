"""The hits of a search, and their rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from vsatool.results.cell_text import Columns
from vsatool.results.rows import Record, Rows, ScoredKeys, transposed

if TYPE_CHECKING:
    import pandas as pd

    from vsatool.results.typed_frames import ColumnKind
    from vsatool.search.passages import CellHighlighter

_SHARES_NAMED = 10
QUERY_PREFIX = "query_"


class Hit(NamedTuple):
    key: str
    score: float
    item: int  # its place in the store, from 0
    fields: dict[str, str] | None = None  # a row's cells or a document's fields, as typed
    snippet: str | None = None
    extra: dict[str, Any] | None = None  # such as `count`, `gap` or `explain`
    line: int | None = None  # of a text file, on which the snippet's first match starts; from 1
    page: int | None = None  # of a PDF, on which the snippet's first match starts; from 1
    highlights: tuple[tuple[int, int], ...] = ()  # the start and stop of each match, in the snippet's characters


class Axis(NamedTuple):
    """A word or column that can be drawn on the αω plane."""

    label: str
    role: str  # of its elemental vector, and so is the name
    name: str


class Comparison(NamedTuple):
    score: float
    explain: dict[str, float] | None = None


class Hits(list[Hit]):
    """Hits, best first, and what the search has to say about them."""

    measure = "exact"
    notes: tuple[str, ...] = ()  # words that were left out, or why nothing was found
    matches: int | None = None  # for a query that only selects, how many records pass, whatever k is
    added: tuple[tuple[str, float], ...] = ()  # words that expansion added, with their weights
    key_column: str | None = None  # the field that the keys come from
    query_fields: dict[str, str] | None = None  # for `match`, the row that was looked for
    kinds: Mapping[str, "ColumnKind"] = {}  # how each of the hits' fields is read
    query_kinds: Mapping[str, "ColumnKind"] = {}  # how each of `query_fields` is read
    axes: tuple[Axis, ...] = ()
    places: tuple[str, ...] = ()  # which of `line` and `page` the store's documents may have
    named_columns: tuple[str, ...] = ()  # by the query
    has_file_fields = False  # such as `path`, `title` and `size`
    first_rank = 1
    later: Iterable["Hits"] = ()  # with `in_parts`, the hits that follow these, made as they are asked for
    marker: "CellHighlighter | None" = None

    @property
    def ascending(self) -> bool:
        """Whether a smaller score is better."""
        return self.measure == "ed"

    def to_frame(self) -> "pd.DataFrame":
        """The columns that the command prints, with numbers as numbers and dates as dates."""
        frame = HitRows([("", self)]).with_header().to_frame()
        frame.attrs["notes"] = list(map(str, self.notes))
        return frame


class HitRows(Rows):
    """The hits of some queries, each query with the name that the output gives it."""

    def __init__(self, answers: Sequence[tuple[str, Hits]], name_queries: bool = False) -> None:
        self.answers = [(query, hits) for query, hits in answers if hits]
        self._name_queries = name_queries
        self._field_names = list(answers[0][1].kinds) if answers else []

    def with_header(self) -> Rows:
        if self.answers:
            return self
        columns: dict[str, Sequence[Any]] = {"query": []} if self._name_queries else {}
        for name in ("rank", "key", "score", *self._field_names):
            columns[unused_name(name, columns)] = []
        return Rows(columns)

    def followed_by(self, others: Sequence["HitRows"]) -> "HitRows":
        return type(self)([answer for rows in (self, *others) for answer in rows.answers], self._name_queries)

    def parts(self) -> "HitColumns":
        hits: list[Hit] = []
        queries: list[str] = []
        ranks: list[int] = []
        query_fields: list[dict[str, str] | None] = []
        for query, found in self.answers:
            hits += found
            queries += [query] * len(found)
            ranks += range(found.first_rank, found.first_rank + len(found))
            query_fields += [found.query_fields] * len(found)
        leading: dict[str, Sequence[Any]] = {"query": queries} if self._name_queries else {}
        leading |= {"rank": ranks, "key": [hit.key for hit in hits], "score": [hit.score for hit in hits]}
        has_snippets = any(hit.snippet is not None for hit in hits)
        _, first = self.answers[0]
        return HitColumns(
            leading=leading,
            extras=transposed([hit.extra for hit in hits]),
            snippets={"snippet": [hit.snippet for hit in hits]} if has_snippets else {},
            places={place: [getattr(hit, place) for hit in hits] for place in first.places},
            query_fields={QUERY_PREFIX + name: cells for name, cells in transposed(query_fields).items()},
            fields=transposed([hit.fields for hit in hits]),
        )

    def columns(self) -> Columns:
        return self.parts().flat() if self.answers else {}

    def kinds(self) -> Mapping[str, "ColumnKind"]:
        if not self.answers:
            return {}
        _, first = self.answers[0]
        parts = self.parts()
        asked = [first.query_kinds.get(name.removeprefix(QUERY_PREFIX)) for name in parts.query_fields]
        found = [first.kinds.get(name) for name in parts.fields]
        last_first = zip(reversed(parts.flat()), reversed(asked + found), strict=False)
        return {name: kind for name, kind in last_first if kind is not None}

    def records(self) -> Iterator[Record]:
        for query, hits in self.answers:
            for rank, hit in enumerate(hits, hits.first_rank):
                record: dict[str, object] = {"query": query, "rank": rank, "key": hit.key, "score": hit.score}
                if hit.extra:
                    record.update(hit.extra)
                if hit.fields:
                    record["fields"] = hit.fields
                if hits.query_fields is not None:
                    record["query_fields"] = hits.query_fields
                if hit.snippet is not None:
                    record["snippet"] = hit.snippet
                if hit.line is not None:
                    record["line"] = hit.line
                if hit.page is not None:
                    record["page"] = hit.page
                yield record

    def rankings(self) -> Iterator[ScoredKeys]:
        for query, hits in self.answers:
            yield query, [(hit.key, -hit.score if hits.ascending else hit.score) for hit in hits]


class HitColumns(NamedTuple):
    """The columns of some hits, in groups, which are in the order of the output."""

    leading: Columns  # the query, rank, key and score
    extras: Columns
    snippets: Columns
    places: Columns
    query_fields: Columns
    fields: Columns

    def flat(self) -> dict[str, Sequence[Any]]:
        columns: dict[str, Sequence[Any]] = {}
        for group in self:
            for name, values in group.items():
                columns[unused_name(name, columns)] = values
        return columns


def unused_name(name: str, taken: Mapping[str, object]) -> str:
    """A table's own column called `score` or `key` becomes `score_` or `key_`."""
    while name in taken:
        name += "_"
    return name


def largest_shares(shares: Mapping[str, float], most: int = _SHARES_NAMED) -> dict[str, float]:
    """The largest shares of a score, and the sum of the rest."""
    names = [name for name in shares if shares[name]]
    names.sort(key=lambda name: -abs(shares[name]))
    if len(names) <= most + 1:
        return {name: shares[name] for name in names}
    largest = {name: shares[name] for name in names[:most]}
    others = names[most:]
    largest[f"({len(others):,} others)"] = sum(shares[name] for name in others)
    return largest
