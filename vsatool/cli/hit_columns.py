"""Hits as columns, in the order for scripts or in that for a reader."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, starmap
from posixpath import basename, splitext
from typing import Any

from vsatool import Hit
from vsatool.cli.answers import NamedHits
from vsatool.cli.cells import Columns, OutputColumn, Role

_QUERY_PREFIX = "query_"
_MAIN_FIELDS_OF_FILES = ("title", "modified")
_MAIN_FIELDS_OF_MAIL = ("title", "from", "date")
_MINOR_FIELDS = ("type", "size")
_FILE_TIMES = ("date", "modified")
_TIME_OF_DAY = r"(?<=^\d{4}-\d\d-\d\d)T.*"


def transposed(records: Sequence[Mapping[str, object] | None]) -> dict[str, list[Any]]:
    """A column for each name that any record has, with None where a record lacks it."""
    mappings = [record or {} for record in records]
    columns = {}
    for name in dict.fromkeys(chain.from_iterable(mappings)):
        columns[name] = [mapping.get(name) for mapping in mappings]
    return columns


class HitColumns:
    """For answers that have hits."""

    def __init__(self, answers: Sequence[NamedHits], name_queries: bool) -> None:
        self._answers = answers
        hits: list[Hit] = []
        queries: list[str] = []
        ranks: list[int] = []
        query_fields: list[dict[str, str] | None] = []
        for answer in answers:
            count = len(answer.hits)
            hits += answer.hits
            queries += [answer.query] * count
            ranks += range(1, count + 1)
            query_fields += [answer.hits.query_fields] * count
        self._hits = hits
        self._keys = [hit.key for hit in hits]
        self._leading: dict[str, Sequence[Any]] = {"query": queries} if name_queries else {}
        self._leading |= {"rank": ranks, "key": self._keys, "score": [hit.score for hit in hits]}
        self._extras = transposed([hit.extra for hit in hits])
        has_snippets = any(hit.snippet is not None for hit in hits)
        self._snippets = {"snippet": [hit.snippet for hit in hits]} if has_snippets else {}
        self._places = {place: [getattr(hit, place) for hit in hits] for place in answers[0].hits.places}
        self._query_fields = transposed(query_fields)
        self._fields = transposed([hit.fields for hit in hits])
        self._has_file_fields = answers[0].hits.has_file_fields
        self._key_column = answers[0].hits.key_column

    def for_scripts(self, with_key_column: bool = True) -> Columns:
        """The query, rank, key and score; extras; the snippet and its place; the cells asked about; the fields."""
        asked_about = {_QUERY_PREFIX + name: cells for name, cells in self._query_fields.items()}
        fields = {name: cells for name, cells in self._fields.items() if with_key_column or name != self._key_column}
        columns = dict(self._leading)
        for more in (self._extras, self._snippets, self._places, asked_about, fields):
            for name, values in more.items():
                columns[_unused(name, columns)] = values
        return columns

    def for_a_reader(self) -> list[OutputColumn]:
        """Without what says nothing, and with the long texts last."""
        short = dict(self._leading)
        long = []
        for name, values in self._extras.items():
            if any(isinstance(value, dict) for value in values):
                long.append(OutputColumn(name, values, Role.PASSAGE))
            else:
                short[name] = values
        short |= {place: numbers for place, numbers in self._places.items() if self._says_more_than_keys(numbers)}
        for name, snippets in self._snippets.items():
            long.append(OutputColumn(name, snippets, Role.PASSAGE, [hit.highlights for hit in self._hits]))

        columns = [OutputColumn(name, values, Role.WHOLE) for name, values in short.items()]
        key_at = list(short).index("key")
        columns[key_at] = columns[key_at]._replace(highlights=self._highlights_in_keys())
        taken = dict.fromkeys([*self._leading, *self._extras, *self._snippets, *self._places])
        for column in self._field_columns():
            name = _unused(column.name, taken)
            taken[name] = None
            columns.append(column._replace(name=name))
        return columns + long

    def _field_columns(self) -> Iterator[OutputColumn]:
        """In `match`, each cell that was asked about stands before the one that was found."""
        named = {name for answer in self._answers for name in answer.hits.named_columns}
        for name in dict.fromkeys([self._key_column or "", *self._fields, *self._query_fields]):
            if name in self._query_fields:
                yield OutputColumn(_QUERY_PREFIX + name, self._query_fields[name], Role.FIELD)
            cells = self._fields.get(name)
            if cells is None or name == self._key_column or cells == self._keys:
                continue
            if self._snippets and name not in named and self._says_nothing_new(name):
                continue
            highlights = self._highlights(name)
            role = Role.MATCHED if any(highlights) else self._usual_role(name)
            yield OutputColumn(name, cells, Role.NAMED if name in named else role, highlights, self._days(name))

    def _says_nothing_new(self, name: str) -> bool:
        cells = self._fields[name]
        if self._has_file_fields and name == "subject" and "title" in self._fields:
            return all(subject in ("", title) for subject, title in zip(cells, self._fields["title"], strict=True))
        return not self._says_more_than_keys(cells)

    def _usual_role(self, name: str) -> Role:
        if not self._has_file_fields:
            return Role.FIELD
        if name in _MINOR_FIELDS:
            return Role.MINOR
        senders = list(filter(None, self._fields.get("from", ())))
        is_mostly_mail = 2 * len(senders) >= len(self._hits)
        main_fields = _MAIN_FIELDS_OF_MAIL if is_mostly_mail else _MAIN_FIELDS_OF_FILES
        return Role.MAIN if name in main_fields else Role.FIELD

    def _days(self, name: str) -> list[str]:
        if not (self._has_file_fields and name in _FILE_TIMES):
            return []
        return [re.sub(_TIME_OF_DAY, "", cell) for cell in self._fields[name]]

    def _highlights_in_keys(self) -> list[Sequence[tuple[int, int]]]:
        source = next((name for name, cells in self._fields.items() if cells == self._keys), None)
        return [] if source is None else self._highlights(source)

    def _highlights(self, name: str) -> list[Sequence[tuple[int, int]]]:
        highlights: list[Sequence[tuple[int, int]]] = []
        for _, hits in self._answers:
            for hit in hits:
                cell = (hit.fields or {}).get(name)
                highlights.append(hits.marker.highlights(name, cell) if hits.marker and cell else ())
        return highlights

    def _says_more_than_keys(self, values: Sequence[object]) -> bool:
        filled = [(str(value), key) for value, key in zip(values, self._keys, strict=True) if value]
        return not all(starmap(_is_in_key, filled))


def _is_in_key(text: str, key: str) -> bool:
    """Whether it is the key, or its path, file name or line, as in `inbox#3` and `notes.txt:12`."""
    name = basename(key)
    stem, _suffix = splitext(name)
    return text in (key, name, stem) or key.startswith(f"{text}#") or key.endswith(f":{text}")


def _unused(name: str, taken: Mapping[str, object]) -> str:
    """A table's own column called `score` or `key` becomes `score_` or `key_`."""
    while name in taken:
        name += "_"
    return name
