"""Which columns of some hits a reader is shown, in what order, and what is highlighted in them."""

import re
from collections.abc import Iterator, Sequence
from itertools import starmap
from posixpath import basename, splitext

from vsatool.results.fitting import Priority, ShownColumn, plain_columns
from vsatool.results.wrapping import Span
from vsatool.search.hits import QUERY_PREFIX, HitColumns, HitRows, unused_name

_MAIN_FIELDS_OF_FILES = ("title", "modified")
_MAIN_FIELDS_OF_MAIL = ("title", "from", "date")
_FILE_TIMES = ("date", "modified")
_DAY_AND_TIME = r"^(\d{4}-\d\d-\d\d)T(.*)"


class ShownHits(HitRows):
    def for_a_table(self, on_terminal: bool) -> list[ShownColumn]:
        """A terminal is spared what says nothing, and has the long texts last."""
        if not self.answers:
            return []
        parts = self.parts()
        keys = parts.leading["key"]
        _, first = self.answers[0]
        fields = {name: cells for name, cells in parts.fields.items() if name != first.key_column}
        if not on_terminal:
            return plain_columns(parts._replace(fields=fields).flat())

        places = {place: numbers for place, numbers in parts.places.items() if _says_more(numbers, keys)}
        own = {column.name: column for column in plain_columns({**parts.leading, **parts.extras, **places})}
        for name, cells in parts.fields.items():
            if cells == keys:
                own["key"].highlights = self._highlights(name)
        for name, snippets in parts.snippets.items():
            highlights = [hit.highlights for _, hits in self.answers for hit in hits]
            own[name] = ShownColumn(name, snippets, Priority.PASSAGE, highlights)
        for column in self._field_columns(parts):
            column.name = unused_name(column.name, {**own, **parts.places})
            own[column.name] = column
        return sorted(own.values(), key=lambda column: column.priority == Priority.PASSAGE)

    def _field_columns(self, parts: HitColumns) -> Iterator[ShownColumn]:
        """In `match`, each cell that was asked about stands before the one that was found."""
        _, first = self.answers[0]
        keys = parts.leading["key"]
        named = {name for _, hits in self.answers for name in hits.named_columns}
        main_fields = _main_fields(parts) if first.has_file_fields else ()
        asked = {name.removeprefix(QUERY_PREFIX): cells for name, cells in parts.query_fields.items()}
        for name in dict.fromkeys([first.key_column or "", *parts.fields, *asked]):
            if name in asked:
                yield ShownColumn(QUERY_PREFIX + name, asked[name], Priority.FIELD)
            cells = parts.fields.get(name)
            if cells is None or name == first.key_column or cells == keys:
                continue
            repeated = parts.fields.get("title", keys) if name == "subject" else keys
            if parts.snippets and name not in named and not _says_more(cells, repeated):
                continue
            if first.has_file_fields and name in _FILE_TIMES:
                kept = r"\1 \2" if name in named else r"\1"
                cells = [re.sub(_DAY_AND_TIME, kept, cell) for cell in cells]
            column = ShownColumn(name, cells, Priority.FIELD, self._highlights(name))
            if name in named:
                column.priority = Priority.NAMED
            elif any(column.highlights):
                column.priority = Priority.MATCHED
            elif name in main_fields:
                column.priority = Priority.MAIN
            yield column

    def _highlights(self, name: str) -> list[Sequence[Span]]:
        highlights: list[Sequence[Span]] = []
        for _, hits in self.answers:
            for hit in hits:
                cell = (hit.fields or {}).get(name)
                highlights.append(hits.marker.highlights(name, cell) if hits.marker and cell else ())
        return highlights


def _main_fields(parts: HitColumns) -> tuple[str, ...]:
    senders = list(filter(None, parts.fields.get("from", ())))
    is_mostly_mail = 2 * len(senders) >= len(parts.leading["key"])
    return _MAIN_FIELDS_OF_MAIL if is_mostly_mail else _MAIN_FIELDS_OF_FILES


def _says_more(values: Sequence[object], keys: Sequence[str | None]) -> bool:
    filled = [(str(value), key or "") for value, key in zip(values, keys, strict=True) if value]
    return not all(starmap(_is_in_key, filled))


def _is_in_key(text: str, key: str) -> bool:
    """Whether it is the key, or its path, file name or line, as in `inbox#3` and `notes.txt:12`."""
    name = basename(key)
    stem, _suffix = splitext(name)
    return text in (key, name, stem) or key.startswith(f"{text}#") or key.endswith(f":{text}")
