"""Finding the one record that a user means, by its key or in some other way."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from vsatool.analysis.tokens import fold
from vsatool.columns.column import comparison
from vsatool.core.errors import NotFound, VsaError, closest, shown
from vsatool.query.conditions import split_assignment

if TYPE_CHECKING:
    from vsatool.columns.field import Field
    from vsatool.records.stored import Body, Records

_ROW_NUMBER = r"(?i)(?P<prefix>row=)?(?P<number>[0-9]{1,18})"
_CANDIDATES_NAMED = 5


def find_record(records: Records, reference: str) -> int:
    path, body = records.store.path, records.body
    reference = reference if body else reference.strip()
    readings = _documents(records, body, reference) if body else _rows(records, reference)
    found = next(filter(None, readings), [])
    if not found:
        lacking = "no document has the key" if body else "no row has the key or value"
        raise NotFound(f"{path}: {lacking} {shown(reference)}{_hint(records, reference)}")
    if len(found) > 1:
        named = "; ".join(f"row={record + 1} ({_glimpse(records, record)})" for record in found[:_CANDIDATES_NAMED])
        remedy = f"choose one with row={found[0] + 1}" + ("" if body else ", or with COL=VALUE")
        raise VsaError(f"{path}: {len(found):,} {records.noun}s fit {shown(reference)}: {named}; {remedy}")
    return found[0]


def _numbered_record(records: Records, reference: str) -> list[int]:
    """The record that `row=N` names, if any. In a table with no key, a bare N names it too."""
    numbered = re.fullmatch(_ROW_NUMBER, reference)
    if numbered is None:
        return []
    has_keys = records.body is not None or records.key_field is not None
    if has_keys and not numbered["prefix"]:
        return []
    record = int(numbered["number"]) - 1
    return [record] if 0 <= record < len(records) else []


def _documents(records: Records, body: Body, key: str) -> Iterator[list[int]]:
    """The documents that fit each way of reading a key, in order of precedence.

    The last takes it in any letter case or with less of its path, or as the file that it leads to.
    """
    yield body.with_key(key)
    yield _numbered_record(records, key)
    wanted = f"/{fold(key)}"
    candidates = []
    for record, stored_key in enumerate(body.keys):
        stored = f"/{fold(stored_key)}"
        if stored.endswith(wanted) or (wanted.endswith(stored) and _was_read_from(key, records, body, record)):
            candidates.append(record)
    yield candidates


def _was_read_from(path: str, records: Records, body: Body, record: int) -> bool:
    """A store does not know where its folder lay, and another folder may have a file of the same name."""
    if "file" not in body.unit or not os.path.isfile(path):
        return False
    status = os.stat(path)
    facts = {"size": status.st_size, "modified": status.st_mtime_ns // 1_000_000_000}
    if facts.keys() <= records.fields.keys():
        return all(records.fields[name].cells.value(record) == value for name, value in facts.items())
    with open(path, "rb") as file:
        return not records.has_source or file.read().split() == body.source.raw(record).split()


def _rows(records: Records, reference: str) -> Iterator[list[int]]:
    """The rows that fit each way of reading a reference, in order of precedence."""
    if records.key_field is not None:
        yield _rows_spelt(records.key_field, reference)
        yield rows_equal(records.key_field, reference)
    yield _numbered_record(records, reference)
    assignment = split_assignment(reference, records.names)
    if assignment is not None:
        name, value = assignment
        if name in records.fields and records.fields[name].cells.is_kept:
            yield rows_equal(records.fields[name], value)
    in_any_column: set[int] = set()
    for field in records.kept_fields:
        in_any_column.update(rows_equal(field, reference))
    yield sorted(in_any_column)


def rows_equal(field: Field, text: str) -> list[int]:
    unread = field.column.unread_cells(field.cells, text)
    if unread is not None:
        return field.records_passing(unread)
    period = field.column.period(text)
    if period is None:
        return []
    return field.records_passing(comparison(field.cells, "=", period))


def _rows_spelt(field: Field, text: str) -> list[int]:
    """The rows whose cell is typed exactly so. A cell that cannot be read has no value to be found by."""
    cells = field.cells
    if field.column.period_as_cell(text) is None:
        candidates = field.records_passing(lambda segment: np.isnan(cells.values(segment)))
    else:
        candidates = rows_equal(field, text)
    return [row for row in candidates if cells.cell(row) == text]


def _hint(records: Records, reference: str) -> str:
    if records.body:
        return closest(reference, records.body.keys)
    if records.key_field is not None:
        return closest(reference, records.key_field.cells.all_distinct())
    if reference.isdigit():
        return f"; rows run from 1 to {len(records):,}"
    strings = [cells for column, cells in records.kept_fields if column.reads == "string"]
    return closest(reference, (cell for cells in strings for cell in cells.all_distinct()))


def _glimpse(records: Records, record: int) -> str:
    if records.body:
        return shown(records.key_of(record))
    cells = list(records.cells_of(record).values())
    return ", ".join(cell[:20] for cell in cells[:4])
