"""`infer` in Python. docs/python.md is the guide."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from vsatool.core.errors import Message
from vsatool.core.parallel import Progress
from vsatool.inference.cells import Cell, Variable
from vsatool.inference.jobs import MARKS, Inference, inferred
from vsatool.linkage.tables import TableColumn
from vsatool.readers.formats.frame import is_frame
from vsatool.results.typed_frames import to_frame


def infer(
    table: Any,
    columns: str | Sequence[str] = (),
    *,
    ignore: str | Sequence[str] = (),
    odd: bool = False,
    fill: bool = False,
    k: int | str | None = None,
    role: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """The blank cells of `columns`, or of all columns, each with the value that the rest of its row suggests.

    `odd` lists filled cells instead, the `k` most surprising first. `fill` gives the table with its blanks filled.
    The columns of `ignore` are neither inferred nor used as evidence.
    `table` is a data frame, a path or an open store. The result's `attrs["summary"]` says what was left out, and why.
    `reading` takes `encoding`, `delimiter`, `header_row`, `sheet`, `skip_bad_rows`, `all_rows`, `type`, `date_order`
    and `decimal`.
    """
    named, ignored = _names(columns), _names(ignore)
    reading["role"] = role
    with threadpool_limits(1, "blas"):  # NumPy and SciPy each have a pool, whose idle threads spin against the other's
        inference = inferred(table, named, ignore=ignored, odd=odd, fill=fill, k=k, reading=reading, progress=progress)
    if not fill:
        frame = _listed(inference, table)
    elif is_frame(table):
        frame = _filled_frame(inference, table)
    else:
        frame = to_frame(inference.filled(), inference.table.kinds)
    notes = [str(Message(note)) for note in (*inference.table.notes, *inference.table.guesses)]
    left_out = {name: str(Message(reason)) for name, reason in inference.left_out.items()}
    frame.attrs["summary"] = {"left_out": left_out, "notes": notes}
    return frame


def _names(columns: str | Sequence[str]) -> list[str]:
    return list(map(str, [columns] if isinstance(columns, str | int) else columns))


def _listed(inference: Inference, source: Any) -> pd.DataFrame:
    """Its index is that of each cell's row."""
    columns = inference.table.columns
    cells = inference.cells
    own = inference.table.series_in(source) if is_frame(source) else {}
    types = {"key": str, "column": str, "error": float, "probability": float}
    frame = pd.DataFrame(inference.listed().columns()).astype(types)
    values = [_standing_value(cell, columns[cell.column], own.get(cell.column)) for cell in cells]
    answers = [_inferred_value(cell, columns[cell.column], own.get(cell.column)) for cell in cells]
    frame["value"] = pd.Series(values, dtype=object).infer_objects()
    frame["inferred"] = pd.Series(answers, dtype=object).infer_objects()
    rows = np.array([cell.row for cell in cells], int)
    frame.index = source.index.take(rows) if is_frame(source) else pd.Index(rows)
    return frame


def _standing_value(cell: Cell, column: TableColumn, series: pd.Series | None) -> Any:
    if series is not None:
        return series.iat[cell.row]
    quantity = np.nan if cell.quantity is None else float(column.values[column.cells.codes[cell.row]])
    return (cell.value or None) if np.isnan(quantity) else _typed(column, quantity, cell.value)


def _inferred_value(cell: Cell, column: TableColumn, series: pd.Series | None) -> Any:
    if cell.quantity is not None:
        return _typed(column, cell.quantity, cell.inferred)
    if series is None or cell.example is None:
        return cell.inferred
    return series.iat[cell.example]


def _typed(column: TableColumn, quantity: float, text: str | None) -> Any:
    if column.kind.reads == "date":
        return pd.Timestamp(np.datetime64(round(quantity), "s"))
    return quantity if column.kind.reads == "number" else text


def _filled_frame(inference: Inference, frame: pd.DataFrame) -> pd.DataFrame:
    """A copy, with the frame's own index and types. An index is never filled."""
    own = inference.table.series_in(frame)
    inference.cells = [cell for cell in inference.cells if cell.is_fit_to_fill and cell.column in own]
    by_column = defaultdict(list)
    for cell in inference.cells:
        by_column[cell.column].append(cell)
    filled = frame.copy()
    for name, cells in by_column.items():
        series = own[name].copy()
        values = _own_values(series, Variable(inference.table.columns[name]), cells)
        if isinstance(series.dtype, pd.CategoricalDtype):
            series = series.cat.add_categories(pd.Index(values).unique().difference(series.cat.categories))
        series.iloc[[cell.row for cell in cells]] = pd.array(values, dtype=series.dtype)
        filled.isetitem(list(own).index(name), series)
    filled[MARKS] = inference.filled()[MARKS]
    return filled


def _own_values(series: pd.Series, variable: Variable, cells: Sequence[Cell]) -> list[Any]:
    """The inferred values, in the type of one that the series holds."""
    if not variable.is_quantity:
        return series.take([cell.example for cell in cells]).tolist()
    row = int(np.nanargmax(np.abs(variable.values)))
    example, its_value = series.iat[row], variable.values[row]
    quantities = np.array([cell.quantity for cell in cells], float).tolist()
    if isinstance(example, date):
        return [example + timedelta(seconds=quantity - its_value) for quantity in quantities]
    if isinstance(example, timedelta):
        return [example * (quantity / its_value) for quantity in quantities]
    are_whole = all(map(float.is_integer, quantities))
    if isinstance(example, int | np.integer) and are_whole:
        return list(map(int, quantities))
    return quantities if pd.api.types.is_number(example) else [cell.inferred for cell in cells]
