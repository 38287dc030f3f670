"""Several tables as one, in which each keeps its own way of writing numbers and dates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from vsatool.cleaning.refinding import read_like
from vsatool.columns.column import Column
from vsatool.columns.kinds.number import NumberColumn
from vsatool.core.arrays import Floats, offsets_of
from vsatool.core.batch import Cells
from vsatool.core.errors import VsaError
from vsatool.linkage.date_parts import dates_in_parts, whole_date
from vsatool.linkage.pairing import pair_columns
from vsatool.linkage.tables import Origins, Table, TableColumn
from vsatool.query.conditions import ColumnNames
from vsatool.readers.typed_cells import typed_cells


def stacked(tables: Sequence[Table]) -> Table:
    """Columns pair up as in a join, and take the name that they have in the earliest table."""
    whole, *others = tables
    if not others:
        return whole
    names_in_tables = [{name: name for name in whole.columns}]
    guesses = []
    for table in others:
        whole, table, names, its_guesses = _aligned(whole, table)
        guesses += its_guesses
        all_names = dict.fromkeys([*whole.columns, *table.columns])
        columns = {name: _stacked_column(name, (whole, table)) for name in all_names}
        whole = Table(f"{whole.name} and {table.name}", columns, whole.size + table.size, whole.notes + table.notes)
        names_in_tables.append(names)
    sources = np.repeat(np.arange(len(tables)), [table.size for table in tables])
    return replace(whole, origins=Origins([table.name for table in tables], sources, names_in_tables, guesses))


def _aligned(first: Table, second: Table) -> tuple[Table, Table, dict[str, str], list[str]]:
    """The two with like columns under one name, the new names of the second's columns, and the pairs that differed.

    Where one has a column that the other has in parts, as a name may be, the other gains that column too.
    """
    first_names = ColumnNames(first.columns)
    names = {name: first_names.find(name) or name for name in second.columns}
    if len(set(names.values())) < len(names):
        names = {name: name for name in second.columns}
    pairings = pair_columns([first, second], (), ()) if first.size and second.size else []
    if first.size and second.size and not pairings:
        raise VsaError(
            f"{second.name}: none of its columns pairs up with one of {first.name}, by name or by its values"
        )
    more_first, more_second, guesses = {}, {}, []
    for ours, theirs in (pairing.names for pairing in pairings if pairing.is_guessed):
        is_free = set(ours).isdisjoint(names.values()) and first.columns.keys().isdisjoint(theirs)
        if not is_free:
            continue
        if len(ours) == 1 and len(theirs) == 1:
            names[theirs[0]] = ours[0]
        elif len(ours) == 1:
            more_second[ours[0]] = _joined(second, theirs, first.columns[ours[0]])
        elif len(theirs) == 1:
            more_first[theirs[0]] = _joined(first, ours, second.columns[theirs[0]])
        else:
            continue
        guesses.append(f"{'+'.join(ours)}={'+'.join(theirs)}")
    renamed = {names[name]: column for name, column in second.columns.items()}
    second = replace(second, columns=renamed | more_second)
    return replace(first, columns=first.columns | more_first), second, names, guesses


def _joined(table: Table, names: Sequence[str], model: TableColumn) -> TableColumn:
    parts = [table.columns[name] for name in names]
    if len(parts) == 3 and dates_in_parts(parts):
        return whole_date(parts)
    rows = zip(*(part.cells.expanded() for part in parts), strict=True)
    return TableColumn(typed_cells([" ".join(filter(None, row)) for row in rows]), model.kind)


def with_rows_added(table: Table, cells: Mapping[str, Cells], size: int) -> Table:
    """The cells of `size` more rows are read as the table's own are."""
    if not size:
        return table
    columns = {name: read_like(table.columns[name], its_cells) for name, its_cells in cells.items()}
    parts = table, Table(table.name, columns, size, [])
    whole = {name: _stacked_column(name, parts) for name in table.columns}
    for name, column in whole.items():
        column.is_serial = table.columns[name].is_serial
    return Table(table.name, whole, table.size + size, [])


def _stacked_column(name: str, tables: Sequence[Table]) -> TableColumn:
    present = [table.columns[name] for table in tables if name in table.columns]
    telling = [column for column in present if any(column.texts)] or present
    is_graded = all(column.is_graded and _are_on_one_scale(column.kind, telling[0].kind) for column in telling)
    ungraded = (column for column in telling if not column.is_graded)
    model = telling[0] if is_graded else next(ungraded, None)
    kind = model.kind if model else Column(name=name, kind="text", role=telling[0].kind.role)
    kind = structs.replace(kind, name=name)
    parts = []
    for table in tables:
        parts.append(table.columns.get(name) or _blank_column(table.size, kind))
    parts = [_in_the_order_of_others(part, telling) for part in parts]
    if not is_graded:
        parts = [replace(part, kind=kind, has_doubtful_order=False) if part.is_graded else part for part in parts]
    column = TableColumn(_end_to_end([part.cells for part in parts]), kind)
    column.padded_cells = _end_to_end([part.padded_cells or part.cells for part in parts])
    column.has_doubtful_order = is_graded and any(part.has_doubtful_order for part in parts)
    column.has_one_form = all(_reading(part.kind) == _reading(kind) for part in telling)
    column.notes = tuple(note for part in present for note in part.notes)
    column.doubt = next((part.doubt for part in present if part.doubt), "")
    column.texts = [text for part in parts for text in part.texts]
    column.is_serial = all(part.is_serial for part in telling)
    column.holds_ids = any(part.holds_ids for part in telling)
    if is_graded:
        column.values = np.concatenate([_values(part) for part in parts])
    return column


def _blank_column(size: int, kind: Column) -> TableColumn:
    return TableColumn(Cells([""], np.zeros(size, int)), kind)


def _in_the_order_of_others(column: TableColumn, others: Sequence[TableColumn]) -> TableColumn:
    """Dates that do not show whether the day or the month comes first follow those that do."""
    orders = {getattr(other.kind, "order", None) for other in others if not other.has_doubtful_order} - {None}
    if not column.has_doubtful_order or len(orders) != 1:
        return column
    return replace(column, kind=structs.replace(column.kind, order=orders.pop()), has_doubtful_order=False)


def _are_on_one_scale(one: Column, other: Column) -> bool:
    """Numbers in two units or currencies are not, and so are compared as they were typed."""
    if not (isinstance(one, NumberColumn) and isinstance(other, NumberColumn)):
        return one.reads == other.reads
    have_two_currencies = one.currencies and other.currencies and set(one.currencies).isdisjoint(other.currencies)
    have_two_units = one.unit and other.unit and one.unit != other.unit
    return not (have_two_currencies or have_two_units)


def _reading(kind: Column) -> tuple[object, ...]:
    return kind.reads, getattr(kind, "order", None), getattr(kind, "mark", None)


def _values(column: TableColumn) -> Floats:
    return column.values if column.is_graded else np.full(len(column.texts), np.nan)


def _end_to_end(parts: Sequence[Cells]) -> Cells:
    """A cell that two parts share is listed twice, since it may mean another date or number in each."""
    starts = offsets_of([len(part.distinct) for part in parts])
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    return Cells([cell for part in parts for cell in part.distinct], codes)
