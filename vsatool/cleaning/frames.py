"""`join` and `dedupe` in Python. docs/python.md is the guide."""

from collections.abc import Mapping, Sequence
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from vsatool.build.options import Progress
from vsatool.cleaning.jobs import Job
from vsatool.cleaning.linked_rows import MergedRows, flat_names
from vsatool.cleaning.merging import Merged
from vsatool.cleaning.results import Result
from vsatool.core.arrays import Ints
from vsatool.linkage.linking import LinkSettings
from vsatool.linkage.pairs import NOBODY
from vsatool.linkage.tables import Table
from vsatool.readers.formats.frame import FrameSource, is_frame
from vsatool.results.typed_frames import to_frame

_VERDICT_TYPES = {"score": float, "explain": object}  # the others are text


def join(
    table: Any,
    other: Any,
    *,
    on: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    must_match: str | Sequence[str] = (),
    role: Mapping[str, str] | None = None,
    one_to_one: bool = False,
    inner: bool = False,
    threshold: float = 0.5,
    explain: bool = False,
    review: str | PathLike[str] | None = None,
    ask: int | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Every row of `other`, beside the row of `table` that is the same thing, or beside missing values.

    Each table is a data frame, a series, a path or an open store. The result's `attrs["summary"]` says what was done.
    `reading` takes `encoding`, `delimiter`, `header_row`, `sheet`, `skip_bad_rows`, `all_rows`, `type`, `date_order`
    and `decimal`. `sheet` may be two names, one for each table.
    """
    if isinstance(table, pd.Series) and isinstance(other, pd.Series):
        other = other.rename(table.name) if other.name is None else other
        table = table.rename(other.name) if table.name is None else table
    table, other = _as_table(table), _as_table(other)
    reading["role"] = role
    settings = LinkSettings(on, ignore, must_match, threshold, one_to_one, progress)
    result = Job([table, other], reading, settings, explain, review, ask).joined(inner)
    beside = FrameSource(table).frame if is_frame(table) else table  # in which a named index is a column
    return _as_frame(result, [other, beside])


def dedupe(
    table: Any,
    *more: Any,
    on: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    must_match: str | Sequence[str] = (),
    role: Mapping[str, str] | None = None,
    unique: bool = False,
    merge: bool = False,
    rule: Mapping[str, str] | None = None,
    previous: Any = None,
    threshold: float = 0.5,
    explain: bool = False,
    review: str | PathLike[str] | None = None,
    ask: int | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Every row of the tables, with a `cluster` that it shares with its duplicates. The rest is as for `join`.

    `merge` gives one row for each cluster, and `previous` is an earlier result whose clusters keep their ids.
    """
    settings = LinkSettings(on, ignore, must_match, threshold, progress=progress)
    leading = table if isinstance(table, list | tuple) and table else [table]
    sources = [_as_table(source) for source in (*leading, *more)]
    job = Job(sources, {**reading, "role": role}, settings, explain, review, ask)
    if isinstance(previous, pd.DataFrame):
        previous = previous if any(previous.index.names) else previous.reset_index(drop=True)
    result, merged = job.deduped(previous, unique, merge, rule)
    source = sources[0]
    if len(sources) > 1:
        source = _stacked_frames(sources, result.tables[0])
    return _as_frame(result, [source]) if merged is None else _merged_frame(result, merged, source)


def _as_table(source: Any) -> Any:
    if isinstance(source, pd.Series):
        return source.to_frame("value" if source.name is None else source.name)
    return source


def _stacked_frames(sources: Sequence[Any], table: Table) -> pd.DataFrame | None:
    """The frames end to end, under the names of the stacked table. None, unless all the sources are frames."""
    if table.origins is None or not all(map(is_frame, sources)):
        return None
    parts = []
    for number, (frame, names) in enumerate(zip(sources, table.origins.columns, strict=True)):
        own = dict(zip(frame.columns, list(names.values())[-frame.shape[1] :], strict=True))
        part = frame.rename(columns=own)
        rows = np.flatnonzero(table.origins.of_rows == number)
        for name, column in table.columns.items():
            cells = [] if name in names.values() else column.of_rows(rows).cells.expanded()
            if any(cells):  # which were joined from its own columns
                part[name] = cells
        parts.append(part)
    if len({frozenset(part.columns) for part in parts}) > 1:
        parts = list(map(_nullable, parts))
    return pd.concat(parts)


def _merged_frame(result: Result, merged: Merged, source: Any) -> pd.DataFrame:
    """A chosen cell is the frame's own value. The index is that of each cluster's first row."""
    rows = MergedRows(result, merged)
    (table,) = result.tables
    cells = to_frame(rows.cells, table.kinds)
    if is_frame(source):
        own = table.series_in(source)
        columns = [_merged_series(series, name, merged, cells) for name, series in own.items()]
        cells = pd.concat(columns, axis=1).set_axis(source.columns, axis=1)
        cells.attrs = {}
        labels = dict(zip(own, source.columns, strict=True))
        for names in rows.trailing["conflicts"]:
            names[:] = [labels[name] for name in names if name in labels]
    leading = {"cluster": pd.Series(rows.leading["cluster"], dtype=str)}
    trailing = {name: pd.Series(values, dtype=object) for name, values in rows.trailing.items()}
    trailing["rows"] = trailing["rows"].astype(int)
    return _assembled(result, source, merged.first_rows, leading, [cells], trailing)


def _merged_series(series: pd.Series, name: str, merged: Merged, cells: pd.DataFrame) -> pd.Series:
    if name in merged.sources:
        return series.take(merged.sources[name]).reset_index(drop=True)
    if merged.rules[name].name == "sum" and series.dtype.kind in "iuf":
        return series.groupby(merged.clusters).sum(min_count=1).reset_index(drop=True)
    return cells[name].where(cells[name].astype(str) != "")


def _summary(result: Result) -> dict[str, Any]:
    summary = result.summary()
    guesses = [note for table in result.tables for note in table.guesses]
    notes = [*map(str, summary["notes"]), *dict.fromkeys(guesses)]  # pandas saves `attrs` as JSON
    return summary | {"notes": notes}


def _as_frame(result: Result, sources: Sequence[Any]) -> pd.DataFrame:
    """`sources` are in the order of the result's tables."""
    verdicts = result.verdicts(result.rows)
    series = {name: pd.Series(values, dtype=_VERDICT_TYPES.get(name, str)) for name, values in verdicts.items()}
    parts = []
    for source, table, rows in zip(sources, result.tables, result.rows_in_tables(result.rows), strict=True):
        if is_frame(source):
            parts.append(_rows_of_frame(source, rows))
        else:
            parts.append(to_frame(table.as_typed(rows), table.kinds))
    return _assembled(result, sources[0], result.rows, series, parts, {})


def _assembled(
    result: Result,
    source: Any,
    rows: Ints,
    leading: Mapping[str, Any],
    parts: Sequence[Any],
    trailing: Mapping[str, Any],
) -> pd.DataFrame:
    """The frames `parts` side by side between the added columns, with the index that `rows` have in `source`."""
    names = flat_names([*leading, *trailing], [list(part.columns) for part in parts])
    frame = pd.concat([*leading.values(), *parts, *trailing.values()], axis=1, ignore_index=True)
    frame.columns = [*leading, *chain(*names), *trailing]
    frame.index = source.index.take(rows) if is_frame(source) else pd.Index(rows)
    units: dict[str, str] = {}
    for part, flat in zip(parts, names, strict=True):
        signs = part.attrs.get("units", {})
        units |= {name: signs[own] for own, name in zip(part.columns, flat, strict=True) if own in signs}
    frame.attrs = {"summary": _summary(result), "units": units}
    return frame


def _rows_of_frame(frame: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    frame = frame.reset_index(drop=True)
    frame.attrs = {}
    if np.any(rows == NOBODY):
        frame = _nullable(frame)
    return frame.reindex(rows).reset_index(drop=True)


def _nullable(frame: pd.DataFrame) -> pd.DataFrame:
    """Beside a missing value, pandas would make floats or objects of NumPy's integers and booleans."""
    frame = frame.copy(deep=False)
    for number, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, np.dtype) and dtype.kind in "biu":
            frame.isetitem(number, pd.array(frame.iloc[:, number].to_numpy()))
    return frame
