"""The column to be inferred: its cells as numbers to regress on, and guesses as values with honest errors."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, stdtr, stdtrit

from vsatool.core.arrays import ArrayOf, Bools, Floats, Ints
from vsatool.inference.cells import DAY, NO_LABEL, Cell, Variable, clock_hands, fences
from vsatool.inference.forms import form_of
from vsatool.inference.readout import Guesses

COVERAGE = 0.9  # of the true values lie within the stated error
_TAIL_DEGREES = 4  # of the Student's t that ranks odd quantities among odd categories; the usual robust choice
_MOST_CLASSES = 255  # rarer categories are pooled, and never inferred
_KNOTS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 1)  # quantiles of the inferred value, at which the error's slope may change
_SPREAD_RIDGE = 3.0  # in rows


Estimates = ArrayOf[np.void]  # a record for each of some rows, which is NaN where nothing can be told
ESTIMATE = np.dtype(
    [
        ("value", float),  # a quantity, or else the number of a row that holds the inferred category
        ("certainty", float),  # a quantity's error, or a category's probability
        ("is_fit", float),  # 1 if the guess is sure enough to fill a blank with
        ("surprise", float),  # −log of the chance of a cell as far from the inferred one as the row's own is
    ]
)


class Quantity:
    """`calibrate` comes before `estimates`. Their `blanks` says which other columns each row lacks."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.form = form_of(variable.column)
        values = variable.values.clip(*fences(variable.values))
        known = values[variable.is_known]
        self._centre = float(np.median(known))
        self._unit = float(np.abs(known - self._centre).mean())
        self._standard = (values - self._centre) / self._unit
        self._bounds = _bounds(known, variable)

    def encoded(self, rows: Ints, most: int | None = None) -> Floats:
        """A matrix with a row for each of these known rows, and at `most` so many columns."""
        return self._standard[rows, None]

    def _values(self, guesses: Guesses) -> Floats:
        return (self._centre + self._unit * guesses.scores[:, 0]).clip(*self._bounds)

    def _misses(self, truths: Floats, values: Floats) -> Floats:
        return np.abs(truths - values)

    def _blind_guesses(self, truths: Floats) -> Floats:
        return truths.mean(keepdims=True)

    def calibrate(self, rows: Ints, guesses: Guesses, blanks: Bools) -> tuple[Floats, Floats]:
        """Learns how far guesses miss. Returns each row's loss, and its loss if the other columns are ignored.

        A regression says which rows miss by more than others, and a conformal quantile sets the level.
        """
        truths = self._centre + self._unit * self._standard[rows]
        values = self._values(guesses)
        misses = self._misses(truths, values)
        self._knots = np.unique(np.quantile(guesses.scores, _KNOTS))
        clues = self._clues(guesses, blanks)
        clues -= clues.mean(axis=0)
        floor = np.median(misses) / 10 + 1e-6 * self._unit  # or the rows that happen to be hit would count most
        sizes = np.log(misses + floor)
        inverse = np.linalg.inv(clues.T @ clues + _SPREAD_RIDGE * np.eye(clues.shape[1]))
        self._effects = inverse @ (clues.T @ sizes)
        leverages = np.sum(clues @ inverse * clues, axis=1)
        residuals = sizes - sizes.mean() - clues @ self._effects
        own_pull = residuals * leverages / (1 - leverages)
        spreads = self._spreads(guesses, blanks) / np.exp(own_pull)
        self._level = _covering(misses / spreads)
        self._error_level = _covering(self._upward_misses(truths, values) / spreads)
        self._blind_guess = self._blind_guesses(truths)
        blind_misses = self._misses(truths, self._blind_guess)
        self._blind_error = _covering(blind_misses)
        return misses, blind_misses

    def _upward_misses(self, truths: Floats, values: Floats) -> Floats:
        """Each miss as if it were upwards, by as much of the column's unit: an error is the same both ways."""
        quantities = self.variable.unscaled(values)
        gaps = self._misses(self.variable.unscaled(truths), quantities)
        return self.variable.scaled(quantities + gaps) - values

    def _clues(self, guesses: Guesses, blanks: Bools) -> Floats:
        scores = guesses.scores[:, 0]
        ramps = [np.interp(scores, ends, [0, 1]) for ends in pairwise(self._knots)]
        return np.column_stack([*ramps, guesses.novelty, blanks])

    def _spreads(self, guesses: Guesses, blanks: Bools) -> Floats:
        return np.exp(self._clues(guesses, blanks) @ self._effects)

    def estimates(self, rows: Ints, guesses: Guesses, blanks: Bools) -> Estimates:
        values = self._values(guesses)
        spreads = self._spreads(guesses, blanks)
        quantities = self.variable.unscaled(values)
        errors = self.variable.unscaled(values + self._error_level * spreads) - quantities
        widths = self._level * spreads
        rounding = self.variable.scaled(quantities + self.form.step / 2) - values
        misses = self._misses(self.variable.values[rows], values) / (widths + rounding)
        tails = 2 * stdtr(_TAIL_DEGREES, misses * stdtrit(_TAIL_DEGREES, (1 - COVERAGE) / 2))
        return _estimates(quantities, errors, self._is_fit(quantities, errors), tails)

    def _is_fit(self, quantities: Floats, errors: Floats) -> Bools:
        """Whether a guess has under half the error of one that ignores the other columns.

        A long tail makes that error vast beside most sizes, so a size must instead be larger than its own error.
        """
        if self.variable.evening_power != 1:
            return errors < quantities + self.form.step / 2
        # Where nearly all cells are alike, the blind error is slight, but not for a row that is unlike them.
        blind_errors = np.maximum(self._blind_error, self._misses(quantities, self._blind_guess))
        return errors < (blind_errors + self.form.step) / 2

    def answer(self, cells: Sequence[Cell], found: Estimates) -> None:
        """Writes the estimates into their cells."""
        texts, values, errors = self.form.written(found["value"], found["certainty"])
        errors /= getattr(self.variable.column.kind, "GAP_UNIT", 1)
        for cell, text, value, error in zip(cells, texts, values.tolist(), errors.tolist(), strict=True):
            cell.inferred, cell.quantity, cell.error = text, value, float(f"{error:.9g}")


class TimeOfDay(Quantity):
    """Regressed as a point on a circle. A miss is the shorter way round."""

    def encoded(self, rows: Ints, most: int | None = None) -> Floats:
        return clock_hands(self.variable.values[rows])

    def _values(self, guesses: Guesses) -> Floats:
        return self._times(guesses.scores)

    def _times(self, hands: Floats) -> Floats:
        seconds = np.arctan2(hands[:, 1], hands[:, 0]) * (DAY / (2 * np.pi))
        half_step = self.form.step / 2  # so that nothing is rounded up to 24:00
        return (seconds + half_step) % DAY - half_step

    def _misses(self, truths: Floats, values: Floats) -> Floats:
        return np.abs((truths - values + DAY / 2) % DAY - DAY / 2)

    def _blind_guesses(self, truths: Floats) -> Floats:
        return self._times(clock_hands(truths).mean(axis=0, keepdims=True))


def _covering(sizes: Floats) -> float:
    """The conformal quantile, within which a new size lies with a chance of `COVERAGE`."""
    rank = math.ceil(COVERAGE * (len(sizes) + 1))
    return float(np.sort(sizes)[min(rank, len(sizes)) - 1])


def _bounds(values: Floats, variable: Variable) -> tuple[float, float]:
    """An extreme that recurs is taken for a limit, as 0 or 100% is. A column of positive values stays positive."""
    low, high = float(values.min()), float(values.max())
    if np.count_nonzero(values == low) == 1:
        least = variable.unscaled(np.array(low))
        low = float(variable.scaled(least / 2)) if least >= 0 else -math.inf
    if np.count_nonzero(values == high) == 1:
        high = math.inf
    return low, high


def _estimates(values: Floats, certainties: Floats, are_fit: Bools, tails: Floats) -> Estimates:
    surprises = -np.log(tails.clip(np.finfo(float).tiny))
    return np.rec.fromarrays([values, certainties, are_fit, surprises], ESTIMATE)


class Category:
    """The last class is the pool of rare categories."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        counts = np.bincount(variable.labels[variable.is_known])
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
        labels = commonest[counts[commonest] > 1]
        self.class_count = len(labels)
        class_of_label = np.full(len(counts), self.class_count)
        class_of_label[labels] = np.arange(self.class_count)
        self._classes = np.where(variable.is_known, class_of_label[variable.labels], NO_LABEL)
        self._examples = self._rows_of_usual_spellings()

    def _rows_of_usual_spellings(self) -> Floats:
        """For each class, a row that writes it in its commonest way."""
        _, first_rows, counts = np.unique(self.variable.column.cells.codes, return_index=True, return_counts=True)
        rarest_first = first_rows[np.lexsort((-first_rows, counts))]
        rows = dict(zip(self._classes[rarest_first].tolist(), rarest_first.tolist(), strict=True))
        return np.array([rows[number] for number in range(self.class_count)], float)

    def encoded(self, rows: Ints, most: int | None = None) -> Floats:
        return np.eye(self.class_count + 1)[self._classes[rows], :most]

    def calibrate(self, rows: Ints, guesses: Guesses, blanks: Bools) -> tuple[Floats, Floats]:
        """Fits a softmax of the scores and their logarithms. The loss is Brier's, over the classes that have names."""
        truths = self.encoded(rows)
        clues = self._clues(guesses)
        uniform = 1 / truths.shape[1]
        smoothed = (len(rows) * truths + uniform) / (len(rows) + 1)  # no run of hits makes it certain

        def cross_entropy(effects: Floats) -> tuple[float, Floats]:
            logs = log_softmax(np.tensordot(effects, clues, 1), axis=1)
            return -np.sum(smoothed * logs), np.tensordot(clues, np.exp(logs) - smoothed, 2)

        self._effects = minimize(cross_entropy, [1, 1], jac=True, method="L-BFGS-B", bounds=[(0, 50)] * 2).x
        misses = self._probabilities(guesses) - truths
        blind_misses = truths.mean(axis=0) - truths
        losses = np.sum(misses[:, :-1] ** 2, axis=1)
        blind_losses = np.sum(blind_misses[:, :-1] ** 2, axis=1)
        return losses, blind_losses

    def _clues(self, guesses: Guesses) -> Floats:
        floor = 0.1 / (self.class_count + 1)  # a tenth of an even share
        return np.stack([guesses.scores, np.log(guesses.scores.clip(0) + floor)])

    def _probabilities(self, guesses: Guesses) -> Floats:
        return np.exp(log_softmax(np.tensordot(self._effects, self._clues(guesses), 1), axis=1))

    def estimates(self, rows: Ints, guesses: Guesses, blanks: Bools) -> Estimates:
        probabilities = self._probabilities(guesses)
        named = probabilities[:, :-1]
        own = probabilities[np.arange(len(rows)), self._classes[rows]]
        tails = probabilities.sum(axis=1, where=probabilities <= own[:, None])
        tails = np.maximum(tails, own / probabilities.max(axis=1))  # where all are unlikely, the last is not odd
        examples = self._examples[named.argmax(axis=1)]
        chances = named.max(axis=1).round(4)
        return _estimates(examples, chances, chances > 0.5, tails)

    def answer(self, cells: Sequence[Cell], found: Estimates) -> None:
        examples, chances = found["value"].astype(int).tolist(), found["certainty"].tolist()
        for cell, example, chance in zip(cells, examples, chances, strict=True):
            cell.inferred, cell.example, cell.probability = self.variable.text(example), example, chance


Target = Quantity | Category
