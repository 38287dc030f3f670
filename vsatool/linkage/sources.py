"""Whatever a user gives for a table: a path to a file or a store, an open store, or a data frame."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import count
from typing import Any

from msgspec import structs

from vsatool.core.errors import VsaError, closest, setting, shown
from vsatool.core.parallel import Progress, tracked
from vsatool.linkage.tables import Table, given_for, table_in_file, table_in_store
from vsatool.query.conditions import ColumnNames
from vsatool.readers.formats.frame import is_frame
from vsatool.readers.settings import ReadingSettings
from vsatool.records.settings import RecordSettings
from vsatool.records.stored import Records
from vsatool.store.reader import Store, looks_like_store

_STANDARD_INPUT = ("-", "/dev/stdin")
_COLUMN_SETTINGS = ("type", "role", "date_order", "decimal")
_FRAME_NAMES = ("the first data frame", "the second data frame")


def read_tables(
    sources: Sequence[Any], reading: Mapping[str, Any], progress: Progress | None = None, asker: str = "join"
) -> list[Table]:
    """`reading` holds `ReadingSettings`, but may name a sheet for each table.

    It may also hold `_COLUMN_SETTINGS`, whose columns are looked for in every table.
    """
    reading = dict(reading)
    told = RecordSettings(**{name: reading.pop(name, None) for name in _COLUMN_SETTINGS})
    known = [field.name for field in fields(ReadingSettings)]
    for name in reading:
        if name not in known:
            raise VsaError(
                f"tables are linked with no setting {shown(name)}{closest(name, [*known, *_COLUMN_SETTINGS])}"
            )
    sheets = _sheet_of_each(reading.get("sheet"), len(sources))
    settings = [ReadingSettings(**{**reading, "sheet": sheet}) for sheet in sheets]
    if sum(path in _STANDARD_INPUT for path in paths_among(sources)) > 1:
        raise VsaError("only one of the tables can come from standard input; save the other to a file")
    steps = tracked("reading", zip(sources, settings, strict=True), len(sources), progress)
    tables = [_table_in(source, its_settings, told, asker) for source, its_settings in steps]
    all_names = ColumnNames(dict.fromkeys(name for table in tables for name in table.columns))
    for setting_name, names in told.named_columns().items():
        for name in names:
            all_names.require(name, setting(setting_name))
    if told.type and all(table.stored_keys for table in tables):
        raise VsaError(f"a store's columns keep their kinds; build it with {setting('type')}, or give the table itself")
    if asker == "join" and len(sources) == 2 and all(map(is_frame, sources)):
        return [replace(table, name=name) for table, name in zip(tables, _FRAME_NAMES, strict=True)]
    if sum(map(is_frame, sources)) > 1:
        named = zip(tables, map(is_frame, sources), count(1))
        return [replace(table, name=f"data frame {number}") if frame else table for table, frame, number in named]
    share_a_name = len({table.name for table in tables}) < len(tables)
    if share_a_name and len(set(sheets)) > 1:
        return [replace(table, name=f"{table.name} ({sheet})") for table, sheet in zip(tables, sheets, strict=True)]
    return tables


def paths_among(sources: Sequence[Any]) -> list[str]:
    return [os.fspath(source) for source in sources if _is_path(source)]


def _sheet_of_each(given: Any, table_count: int) -> Sequence[str | None]:
    if not isinstance(given, list | tuple):
        return [given] * table_count
    if len(given) == table_count:
        return given
    if len(given) > 1:
        tables = {1: "is one table", 2: "are two tables"}.get(table_count, f"are {table_count}")
        raise VsaError(f"{setting('sheet')} names {len(given)} sheets, but there {tables}")
    return [given[0] if given else None] * table_count


def _table_in(source: Any, reading: ReadingSettings, told: RecordSettings, asker: str) -> Table:
    if is_frame(source):  # whose rows must stay in step with the frame's, even one that looks like a total
        return table_in_file(source, replace(reading, all_rows=True), told)
    if _is_path(source) and _holds_store(os.fspath(source)):
        with Store(source) as store:
            return _stored_table(store, told.role, asker)
    if _is_path(source):
        return table_in_file(source, reading, told)
    if isinstance(getattr(source, "store", None), Store):
        return _stored_table(source.store, told.role, asker)
    raise VsaError(f"{asker}: a table must be a path, a data frame or an open store, not {type(source).__name__!r}")


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _holds_store(path: str) -> bool:
    """The readers say better what is wrong with a file that is empty or cannot be read."""
    try:
        return path not in _STANDARD_INPUT and looks_like_store(path) and os.path.getsize(path) > 0
    except OSError:
        return False


def _stored_table(store: Store, roles: Mapping[str, str], asker: str) -> Table:
    if store.kind != "table":
        kind = "corpus" if store.kind == "corpus" else "word"
        raise VsaError(f"{store.path}: {asker} needs a table file or a table store, and this is a {kind} store")
    table = table_in_store(Records(store), asker)
    for name, role in given_for(table.columns, roles).items():
        column = table.columns[name]
        column.kind = structs.replace(column.kind, role=role)
    return table
