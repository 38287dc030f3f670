"""The rows that a whole JSON file holds: a list of objects, perhaps in a wrapper, or any orient of pandas' `to_json`.

Values stay undecoded, as `Raw`, since decoding them is left to the workers.
"""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from vsatool.analysis.periods import LIKELY_YEAR
from vsatool.readers.batching import distinct_names
from vsatool.readers.files.shards import unix_lines
from vsatool.readers.json_records import parsed
from vsatool.readers.typed_cells import json_cell_of

Members = dict[str, Raw]

_INDEX = "index"  # as pandas calls the labels of rows
_SERIES_NAME = "value"
_NULL = Raw("null")
_LEAST_FILLED = 0.9  # of a table's cells, so that a key may be missing here and there
_MANY = 12  # rows; a record seldom has so many like objects
_FEW = 3  # rows, where the types of the values show which way the columns run
_ROW_LABEL = re.compile(r"-?\d+|\d{4}-\d\d-\d\d.*|\(.+\)")  # a number, a date, or the levels of a MultiIndex
_TYPES = {b'"': "string", b"[": "array", b"{": "object", b"t": "boolean", b"f": "boolean", b"n": "null", b"N": "null"}


class JsonTable(NamedTuple):
    items: list[Raw]  # an object for each row
    key: str | None = None  # of the list, in an object that wraps one
    other_keys: Sequence[str] = ()  # of such a wrapper, which are left out


class _Grid(NamedTuple):
    """Values by two keys, of which one is taken to label a row and the other to name a column."""

    labels: Sequence[str]
    names: Sequence[str]
    columns: Sequence[Sequence[Raw]]

    def transposed(self) -> "_Grid":
        return _Grid(self.names, self.labels, list(zip(*self.columns, strict=True)))

    def has_typed_columns(self) -> bool:
        return all(len(_types(column) - {"null"}) <= 1 for column in self.columns)

    def table(self) -> JsonTable:
        labels = [Raw(json.dumps(label)) for label in self.labels]
        return _labelled_table(self.names, zip(*self.columns, strict=True), labels)


def split(data: bytes | Raw) -> Any:
    """The JSON of each item of an array, or of each member of an object."""
    try:
        return msgspec.json.decode(data, type=list[Raw] | Members)
    except ValueError:  # for NaN, as in `parsed`
        whole = json.loads(unix_lines(bytes(data)))
    if isinstance(whole, dict):
        return {key: Raw(json.dumps(value)) for key, value in whole.items()}
    return [Raw(json.dumps(item)) for item in whole]


def table_in_array(items: list[Raw]) -> JsonTable:
    """Arrays are rows without names, as in the orient `values`, unless the first could be a header."""
    if all(_type_of(item) == "array" for item in items):
        rows = list(map(split, items))
        widths = set(map(len, rows))
        if len(widths) == 1 and _types(rows[0]) != {"string"}:
            return _labelled_table([""] * len(rows[0]), rows)
    return JsonTable(items)


def table_in_object(members: Members) -> JsonTable | None:
    """None if the object is itself a record."""
    lists = {key: split(value) for key, value in members.items() if _type_of(value) == "array"}
    return _split_table(members, lists) or _keyed_table(members) or _wrapped_list(members, lists)


def _split_table(members: Members, lists: dict[str, list[Raw]]) -> JsonTable | None:
    """The orient `split`, of a data frame or a series."""
    is_frame = members.keys() - {_INDEX} == {"columns", "data"} <= lists.keys()
    is_series = members.keys() - {"name"} == {_INDEX, "data"} == lists.keys()
    if is_frame and _types(lists["data"]) == {"array"}:
        names = list(map(_text_of, lists["columns"]))
        rows = list(map(split, lists["data"]))
    elif is_series and _types(lists["data"]) != {"object"}:
        names = [_text_of(members.get("name", _NULL)) or _SERIES_NAME]
        rows = [[value] for value in lists["data"]]
    else:
        return None
    return _labelled_table(names, rows, lists.get(_INDEX, ()))


def _keyed_table(members: Members) -> JsonTable | None:
    """Objects with like keys are columns, as in pandas' default orient, or rows, as in the orient `index`."""
    if _types(members.values()) != {"object"}:
        is_series = len(members) >= _MANY and _are_row_labels(members)
        return _Grid(list(members), [_SERIES_NAME], [list(members.values())]).table() if is_series else None
    objects = list(map(split, members.values()))
    labels = dict.fromkeys(chain.from_iterable(objects))
    if sum(map(len, objects)) <= _LEAST_FILLED * len(labels) * len(objects):
        return None
    columns = [[values.get(label, _NULL) for label in labels] for values in objects]
    by_column = _Grid(list(labels), list(members), columns)
    by_row = by_column.transposed()
    grid = max(by_column, by_row, key=_signs_of_rows)
    if _are_row_labels(grid.labels):
        return grid.table()
    is_shown_by_types = by_column.has_typed_columns() and not by_row.has_typed_columns()
    fewest_rows = _FEW if is_shown_by_types else _MANY
    is_large_enough = len(grid.labels) >= fewest_rows and len(grid.names) > 1
    return grid.table() if is_large_enough else None


def _signs_of_rows(grid: _Grid) -> tuple[bool, bool, int]:
    """What shows that a grid is the right way round, the strongest first."""
    return _are_row_labels(grid.labels), grid.has_typed_columns(), len(grid.labels)


def _are_row_labels(keys: Collection[str]) -> bool:
    """Years are none, since they name columns as often."""
    are_years = all(re.fullmatch(LIKELY_YEAR, key) for key in keys)
    return not are_years and all(map(_ROW_LABEL.fullmatch, keys))


def _wrapped_list(members: Members, lists: dict[str, list[Raw]]) -> JsonTable | None:
    """The only list of objects, as in an API's answer or the orient `table`."""
    keys = [key for key, items in lists.items() if _types(items) == {"object"}]
    if len(keys) != 1:
        return None
    [key] = keys
    return JsonTable(lists[key], key, [other for other in members if other != key])


def _labelled_table(names: Sequence[str], rows: Iterable[Sequence[Raw]], labels: Sequence[Raw] = ()) -> JsonTable:
    """The labels become the first column, unless they only count from 0. Raises `ValueError` if lengths differ."""
    *names, index_name = distinct_names([*names, _INDEX])
    unquoted = (bytes(label).strip(b'"') for label in labels)
    if any(label != b"%d" % number for number, label in enumerate(unquoted)):
        names = [index_name, *names]
        rows = ([label, *row] for label, row in zip(labels, rows, strict=True))
    records = (dict(zip(names, row, strict=True)) for row in rows)
    return JsonTable([Raw(msgspec.json.encode(record)) for record in records])


def _text_of(value: Raw) -> str:
    return json_cell_of(parsed(bytes(value))).text


def _types(values: Iterable[Raw]) -> set[str]:
    return set(map(_type_of, values))


def _type_of(value: Raw) -> str:
    return _TYPES.get(bytes(memoryview(value)[:1]), "number")
