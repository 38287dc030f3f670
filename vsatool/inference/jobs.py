"""A whole run of `infer`, from a table to its inferred cells, for the shell and for Python."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import Bools, Ints
from vsatool.core.errors import VsaError, setting
from vsatool.core.parallel import Progress, tracked
from vsatool.inference.cells import Cell, Variable
from vsatool.inference.evidence import evidence_in
from vsatool.inference.model import EvidenceByColumn, estimates, is_unprecedented, training_rows, trial_misses
from vsatool.inference.targets import Category, Quantity, Target, TimeOfDay
from vsatool.linkage.sources import read_tables
from vsatool.linkage.tables import NEARLY_ALL, Table
from vsatool.query.conditions import ColumnNames
from vsatool.results.rows import Rows

MARKS = "inferred_columns"  # the column in which a filled table names each row's filled cells
_ODD_CELLS = 10  # listed by default, as for the hits of a query
_TRIAL_ROWS = 400  # fewer may not show a sum among many columns
_CLEAR_MAJORITY = 2 / 3  # of those rows. Chance gives this under once in a thousand times in 100 rows
_FEWEST_KNOWN = 10  # with fewer rows, no error can be said to hold nine times in ten


@dataclass
class Inference:
    table: Table
    cells: list[Cell] = field(default_factory=list)  # in the order in which they are listed
    left_out: dict[str, str] = field(default_factory=dict)  # the reason for each column of which nothing was inferred

    def listed(self) -> Rows:
        keys = self.table.stored_keys
        tuples = []
        for cell in self.cells:
            key = keys[cell.row] if keys else str(cell.row + 1)
            tuples.append((key, cell.column, cell.value, cell.inferred, cell.error, cell.probability))
        return Rows.of_tuples(["key", "column", "value", "inferred", "error", "probability"], tuples)

    def filled(self) -> dict[str, list[Any]]:
        """Every cell as it was typed, but for the blanks that were filled. The marks of an earlier run are kept."""
        columns = self.table.as_typed(np.arange(self.table.size))
        marks = columns.setdefault(MARKS, [""] * self.table.size)
        for cell in self.cells:
            if cell.is_fit_to_fill:
                columns[cell.column][cell.row] = cell.inferred
                marks[cell.row] = ", ".join(filter(None, [marks[cell.row], cell.column]))
        return columns


def inferred(
    source: Any,
    columns: Sequence[str],
    *,
    ignore: Sequence[str],
    odd: bool,
    fill: bool,
    k: int | str | None,
    reading: Mapping[str, Any],
    progress: Progress | None = None,
) -> Inference:
    """Blank cells come in the table's order, and filled ones from the most surprising."""
    most = _most_cells(odd, fill, k)
    (table,) = read_tables([source], reading, progress, "infer")
    names = ColumnNames(name for name in table.columns if name != MARKS)
    named = [names.require(name, "infer") for name in columns]
    ignored = {names.require(name, setting("ignore")) for name in ignore}
    for name in ignored.intersection(named):
        raise VsaError(f"infer is asked for the column {name!r}, which {setting('ignore')} leaves out")
    variables = {name: Variable(table.columns[name]) for name in names.names if name not in ignored}
    asked = [variables[name] for name in named] or variables.values()
    is_wanted = {variable: variable.is_known if odd else variable.is_blank for variable in asked}
    wanted = {variable: np.flatnonzero(marks) for variable, marks in is_wanted.items() if marks.any()}
    evidence_under = cache(partial(_evidence_under, variables.values()))
    checked = [variable.name for variable in wanted] if odd else []
    cell_counts = np.sum([variable.is_known for variable in variables.values() if wanted], axis=0)
    inference = Inference(table)
    for variable, rows in tracked("inferring", wanted.items(), len(wanted), progress):
        is_sparse = variable.is_blank.mean() > 0.5 and np.count_nonzero(variable.is_known) >= _FEWEST_KNOWN
        if is_sparse and not columns:  # as for remarks, where a blank means that there is none
            inference.left_out[variable.name] = "most of its cells are blank, perhaps on purpose; name it to infer it"
            continue
        try:
            target = _target(variable)
            is_thin = np.zeros(len(rows), bool) if columns or odd else _is_thin(variable, rows, cell_counts)
            if is_thin.all():
                raise _Uninferable("the rows that lack it are mostly blank, perhaps on purpose; name it to infer it")
            target, others = _on_its_scale(target, evidence_under)
            inference.cells += _inferred_cells(target, others, rows[~is_thin], checked, most)
            inference.cells += variable.cells(rows[is_thin][:most])
        except _Uninferable as reason:
            inference.left_out[variable.name] = str(reason)
            inference.cells += [] if odd else variable.cells(rows[:most])
    inference.cells = sorted(inference.cells, key=attrgetter("rank"))[:most]
    return inference


def _most_cells(odd: bool, fill: bool, k: int | str | None) -> int | None:
    if fill and (odd or k is not None):
        other = setting("odd" if odd else "k")
        raise VsaError(f"{setting('fill')} gives the whole table, and so cannot go with {other}")
    if k is None:
        return _ODD_CELLS if odd else None
    if k == "all":
        return None
    if not isinstance(k, int | np.integer):
        raise VsaError(f"{setting('k')} must be a whole number or 'all', not {k!r}")
    return limits.check("k", k, 1, limits.HITS)


def _is_thin(variable: Variable, rows: Ints, cell_counts: Ints) -> Bools:
    """Whether a row holds under half as many other cells as a usual known row, and fewer than nearly all of them."""
    of_known = cell_counts[variable.is_known] - 1
    return cell_counts[rows] < min(np.median(of_known) / 2, np.quantile(of_known, 1 - NEARLY_ALL))


class _Uninferable(Exception):
    """Says why nothing can be inferred of a column."""


def _target(variable: Variable) -> Target:
    if np.count_nonzero(variable.is_known) < _FEWEST_KNOWN:
        raise _Uninferable(f"it has under {_FEWEST_KNOWN} values to learn from")
    if variable.is_identifier:
        raise _Uninferable("it only tells rows apart")
    if variable.column.has_doubtful_order:
        raise _Uninferable(f"its dates could have the day or the month first; give {setting('date_order')}")
    if variable.is_quantity:
        return TimeOfDay(variable) if variable.wraps_at_midnight else Quantity(variable)
    if variable.labels.max() == 0:
        raise _Uninferable("all its values are the same")
    category = Category(variable)
    if not category.class_count:
        raise _Uninferable("none of its values recurs")
    return category


def _evidence_under(variables: Collection[Variable], power: float) -> EvidenceByColumn:
    """Every column with a long tail takes the same power, so that proportions stay straight lines."""
    if power != 1:
        variables = [one if one.evening_power == 1 else Variable(one.column, power) for one in variables]
    return {variable: list(evidence_in(variable)) for variable in variables}


def _on_its_scale(
    plain: Target, evidence_under: Callable[[float], EvidenceByColumn]
) -> tuple[Target, EvidenceByColumn]:
    """The target and the other columns. A long tail is evened out, unless that spoils a relation such as a sum."""
    variable, power = plain.variable, plain.variable.evening_power
    plain_others = _others(variable, evidence_under(1))
    if power == 1:
        return plain, plain_others
    evened = _target(Variable(variable.column, power))
    evened_others = _others(variable, evidence_under(power))
    rows = training_rows(plain, plain_others)[:_TRIAL_ROWS]
    is_plain_nearer = trial_misses(plain, plain_others, rows) < trial_misses(evened, evened_others, rows)
    if is_plain_nearer.mean() > _CLEAR_MAJORITY:
        return plain, plain_others
    return evened, evened_others


def _others(variable: Variable, evidence: EvidenceByColumn) -> EvidenceByColumn:
    return {other: some for other, some in evidence.items() if some and other.name != variable.name}


def _inferred_cells(
    target: Target, others: EvidenceByColumn, rows: Ints, checked: Collection[str], most: int | None
) -> list[Cell]:
    """The `most` that would be listed first. `checked` are the columns in which odd cells are sought, if any."""
    found = estimates(target, others, rows, checked)
    if np.isnan(found["value"]).all():
        raise _Uninferable("the other columns say nothing about it")
    found[is_unprecedented(target, others, rows)] = np.nan
    if np.isnan(found["value"]).all():
        raise _Uninferable("the rows in which it is blank are unlike all those in which it is known")
    ranks = -found["surprise"] if checked else rows
    places = np.argsort(ranks, kind="stable")[: np.count_nonzero(~np.isnan(ranks))][:most]
    cells = target.variable.cells(rows[places])
    are_fit = found["is_fit"][places] == 1
    for cell, rank, is_fit in zip(cells, ranks[places].tolist(), are_fit.tolist(), strict=True):
        cell.rank, cell.is_fit_to_fill = rank, is_fit
    told = np.flatnonzero(~np.isnan(found["value"][places]))
    target.answer([cells[number] for number in told], found[places[told]])
    return cells
