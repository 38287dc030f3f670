"""A whole run of `infer`, from a table to its inferred cells, for the shell and for Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import Floats, Ints
from vsatool.core.errors import VsaError, setting
from vsatool.core.parallel import Progress, tracked
from vsatool.inference.cells import Variable
from vsatool.inference.evidence import evidence_in
from vsatool.inference.model import FEWEST_KNOWN, EvidenceByColumn, estimates, is_unprecedented
from vsatool.inference.targets import Category, Estimates, Quantity, Target, TimeOfDay
from vsatool.linkage.sources import read_tables
from vsatool.linkage.tables import Table
from vsatool.query.conditions import ColumnNames

MARKS = "inferred_columns"  # the column in which a filled table names each row's filled cells
_ODD_CELLS = 10  # listed by default, as for the hits of a query
_LIKELIER_THAN_NOT = 0.5
_NOTHING_TO_GO_BY = "the other columns say nothing about it"
_UNPRECEDENTED = "the rows in which it is blank are unlike all those in which it is known"


class Cell(NamedTuple):
    row: int
    column: str
    value: str  # as it stands
    inferred: str | None = None  # as the column would write it
    quantity: float | None = None  # what `inferred` reads as
    example: int | None = None  # a row that holds the inferred category
    error: float | None = None
    probability: float | None = None

    @property
    def is_fit_to_fill(self) -> bool:
        return self.inferred is not None and (self.probability is None or self.probability > _LIKELIER_THAN_NOT)


@dataclass
class Inference:
    table: Table
    cells: list[Cell]  # in the order in which they are listed
    left_out: dict[str, str]  # the columns of which nothing was inferred, with the reason for each


class _Estimated(NamedTuple):
    variable: Variable
    rows: Ints
    estimates: Estimates
    target: Target | None = None


def inferred(
    source: Any,
    columns: Sequence[str],
    *,
    odd: bool,
    fill: bool,
    k: int | str | None,
    reading: Mapping[str, Any],
    progress: Progress | None = None,
) -> Inference:
    most = _most_cells(odd, fill, k)
    (table,) = read_tables([source], reading, progress, "infer")
    variables = {name: Variable(column) for name, column in table.columns.items() if name != MARKS}
    names = ColumnNames(variables)
    asked = dict.fromkeys(names.require(name, "infer") for name in columns) or variables
    asked_variables = {name: variables[name] for name in asked}
    is_wanted = {name: one.is_known if odd else one.is_blank for name, one in asked_variables.items()}
    wanted = {name: np.flatnonzero(marks) for name, marks in is_wanted.items() if marks.any()}
    evidence = {variable: list(evidence_in(variable)) for variable in variables.values() if wanted}
    results = []
    left_out = {}
    for name, rows in tracked("inferring", wanted.items(), len(wanted), progress):
        result, reason = _estimated(variables[name], evidence, rows, is_named=bool(columns))
        results.append(result)
        if reason:
            left_out[name] = reason
    return Inference(table, _listed(results, odd, most), left_out)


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


def _estimated(
    variable: Variable, evidence: EvidenceByColumn, rows: Ints, is_named: bool
) -> tuple[_Estimated, str | None]:
    """Also gives the reason, if nothing could be inferred."""
    nothing = _Estimated(variable, rows, Estimates.unknown(len(rows)))
    if np.count_nonzero(variable.is_known) < FEWEST_KNOWN:
        return nothing, f"it has under {FEWEST_KNOWN} values to learn from"
    if not is_named and variable.is_blank.mean() > 0.5:  # as for remarks, where a blank means that there is none
        unlisted = _Estimated(variable, rows[:0], Estimates.unknown(0))
        return unlisted, "most of its cells are blank, perhaps on purpose; name it to infer it"
    if variable.is_identifier:
        return nothing, "it only tells rows apart"
    if variable.column.has_doubtful_order:
        return nothing, "its dates could have the day or the month first"
    if not variable.is_quantity and variable.labels.max() == 0:
        return nothing, "all its values are the same"
    quantity = TimeOfDay if variable.wraps_at_midnight else Quantity
    target = quantity(variable) if variable.is_quantity else Category(variable)
    if isinstance(target, Category) and not target.class_count:
        return nothing, "none of its values recurs"
    others = {other: some for other, some in evidence.items() if some and other is not variable}
    found = estimates(target, others, rows)
    if np.isnan(found.values).all():
        return nothing, _NOTHING_TO_GO_BY
    declined = np.flatnonzero(is_unprecedented(target, others, rows))
    found.put(declined, Estimates.unknown(len(declined)))
    return _Estimated(variable, rows, found, target), _UNPRECEDENTED if np.isnan(found.values).all() else None


def _listed(results: Sequence[_Estimated], odd: bool, most: int | None) -> list[Cell]:
    """Blank cells in the table's order, or filled ones from the most surprising."""
    if not results:
        return []
    ranks_by_column = [-one.estimates.surprises if odd else one.rows for one in results]
    ranks: Floats = np.concatenate(ranks_by_column)
    chosen = np.argsort(ranks, kind="stable")[: np.count_nonzero(~np.isnan(ranks))][:most]
    cells: dict[int, Cell] = {}
    start = 0
    for result in results:
        own = chosen[(chosen >= start) & (chosen < start + len(result.rows))]
        cells.update(zip(own.tolist(), _cells(result, own - start), strict=True))
        start += len(result.rows)
    return [cells[number] for number in chosen.tolist()]


def _cells(result: _Estimated, places: Ints) -> list[Cell]:
    variable, found, rows = result.variable, result.estimates, result.rows[places]
    stood = list(zip(rows.tolist(), [variable.name] * len(rows), variable.texts(rows), strict=True))
    told = np.flatnonzero(~np.isnan(found.values[places]))
    values = found.values[places[told]]
    answers: dict[int, tuple[Any, ...]] = {}
    if isinstance(result.target, Quantity):
        texts, values, errors = result.target.form.written(values, found.errors[places[told]])
        errors = errors / getattr(variable.column.kind, "GAP_UNIT", 1)
        for place, text, value, error in zip(told.tolist(), texts, values.tolist(), errors.tolist(), strict=True):
            answers[place] = (text, value, None, float(f"{error:.9g}"))
    else:
        examples = values.astype(int)
        chances = found.probabilities[places[told]].round(4).tolist()
        categories = zip(told.tolist(), variable.texts(examples), examples.tolist(), chances, strict=True)
        for place, text, example, chance in categories:
            answers[place] = (text, None, example, None, chance)
    return [Cell(*start, *answers.get(place, ())) for place, start in enumerate(stood)]
