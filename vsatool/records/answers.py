"""From a ranking to hits, with their keys, cells and snippets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from vsatool.search import passages
from vsatool.search.hits import Hit, Hits

if TYPE_CHECKING:
    from vsatool.query.tree import Options
    from vsatool.records.stored import Records
    from vsatool.search.collector import Ranking


class Answer(Struct, frozen=True):
    ranking: Ranking
    extras: Sequence[dict[str, Any]] = ()  # one for each hit, or none
    positions: Mapping[int, Sequence[int]] = {}  # for a document, of the words that its snippet should show
    added: tuple[tuple[str, float], ...] = ()  # by expansion


def explained(shares: Sequence[dict[str, float]]) -> list[dict[str, Any]]:
    return [{"explain": record_shares} for record_shares in shares]


def make_hits(records: Records, answer: Answer, options: Options) -> Hits:
    items, scores = answer.ranking
    shows_source = options.show and records.has_source
    shows_cells = shows_source and bool(records.fields)
    source = records.body.source if records.body and shows_source else None
    extras = dict(zip(items, answer.extras, strict=False))
    by_record = {}
    # In the order of the store, so that each segment's cells are unpacked once.
    for record, score in sorted(zip(items, scores, strict=True)):
        cells = records.cells_of(record) if shows_cells else None
        snippet = (
            None
            if source is None
            else passages.around(source.raw(record), answer.positions.get(record, ()), records.analyzer.tokenizer)
        )
        by_record[record] = Hit(records.key_of(record), score, record, cells, snippet, extras.get(record))
    hits = Hits(map(by_record.__getitem__, items))
    hits.measure = options.measure
    hits.added = answer.added
    if records.key_field is not None:
        hits.key_column = records.key_field.name
    return hits
