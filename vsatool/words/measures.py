"""The measures of §4, from the priming words Q to other words w.

Each takes Q as {id: times it occurs}, and `targets`: some ids, or None for the whole vocabulary.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Array, ratio
from vsatool.words.memory import AFTER, BEFORE, Memory

Priming = Mapping[int, int]
Targets = Sequence[int] | None


class Scores(NamedTuple):
    values: Array
    shares: Callable[[int], tuple[Array, Array]]  # for a target: word ids, and what each adds, in proportion
    counts: Array | None = None  # the co-occurrence behind each value


def _at(array: Array, targets: Targets) -> Array:
    return array if targets is None else array[list(targets)]


def summed(memory: Memory, priming: Mapping[int, float]) -> Array:
    """Σ s_q · (column, row) of each priming word: (words, 2)."""
    total = np.zeros((memory.words, 2))
    for word, times in priming.items():
        entries = memory.entries(word)
        total[entries.ids] += times * np.column_stack([entries.before, entries.after])
    return total


def _by_context(memory: Memory, query: Array) -> Callable[[int], tuple[Array, Array]]:
    def shares(word: int) -> tuple[Array, Array]:
        entries = memory.entries(word)
        return entries.ids, query[entries.ids, BEFORE] * entries.before + query[entries.ids, AFTER] * entries.after

    return shares


def ppmi(memory: Memory, priming: Priming, targets: Targets) -> Scores:
    """The cosine of positive PMI rows of F + Fᵀ. Unlike equation 5, it does not favour rare words."""
    query = np.zeros((memory.words, 2))
    query[:, 1] = memory.array("logs.context")
    touched = []
    for word, times in priming.items():
        entries = memory.entries(word)
        query[entries.ids, 0] += times * memory.ppmi(entries, [word])
        touched.append(entries.ids)
    square = np.square(query[touched[0] if len(touched) == 1 else slice(None), 0]).sum()

    def shares(word: int) -> tuple[Array, Array]:
        entries = memory.entries(word)
        return entries.ids, query[entries.ids, 0] * memory.ppmi(entries, [word])

    lengths = np.sqrt(square * _at(memory.array("squares.ppmi"), targets))
    return Scores(ratio(memory.dots(query, targets, ppmi=True), lengths), shares)


def hal(memory: Memory, priming: Priming, targets: Targets) -> Scores:
    """The cosine of words' columns and rows, joined, as in Lund and Burgess's HAL."""
    query = summed(memory, priming)
    squares = _at(memory.array("squares.before"), targets) + _at(memory.array("squares.after"), targets)
    return Scores(
        ratio(memory.dots(query, targets), np.sqrt(np.square(query).sum() * squares)), _by_context(memory, query)
    )


def paradigmatic(memory: Memory, priming: Priming, targets: Targets) -> Scores:
    """Equation 5: P(w | Q) = (1 / Z) Σ_j Σ_i (f_ij f_iw + f_ji f_wi) / (f_j f_w)."""
    frequency = memory.array("counts")
    query = summed(memory, {word: times / frequency[word] for word, times in priming.items()})
    values = memory.dots(query, targets) / _at(frequency, targets)
    z = values.sum() if targets is None else (query * memory.sums_by_frequency).sum()
    return Scores(ratio(values, z), _by_context(memory, query))


def _overlaps(
    memory: Memory, priming: Priming, sides: Sequence[int]
) -> tuple[Array, Array, Callable[[int], tuple[Array, Array]]]:
    """⟨M_Q, M_w⟩ for every w over the cells where Q's `sides` meet w's opposite ones, and the counts in those cells.

    Matrices of different words share only the cells (q, w) and (w, q).
    """
    products, counts = np.zeros(memory.words), np.zeros(memory.words, np.int64)
    parts = []
    for word, times in priming.items():
        own = memory.entries(word)
        part = times * sum((own.before, own.after)[side] * 1.0 * memory.mirrored(word, side, own) for side in sides)
        products[own.ids] += part
        counts[own.ids] += sum((own.before, own.after)[side] for side in sides)
        parts.append((own.ids, np.asarray(part)))

    def shares(target: int) -> tuple[Array, Array]:
        return np.array(list(priming)), np.array([part[ids == target].sum() for ids, part in parts])

    return products, counts, shares


def _directed(memory: Memory, priming: Priming, targets: Targets, side: int) -> Scores:
    names = ("squares.before", "squares.after")
    products, counts, shares = _overlaps(memory, priming, [side])
    square = sum(times * times * memory.array(names[side])[word] for word, times in priming.items())
    lengths = np.sqrt(square * _at(memory.array(names[1 - side]), targets))
    return Scores(ratio(_at(products, targets), lengths), shares, _at(counts, targets))


def preceding(memory: Memory, priming: Priming, targets: Targets) -> Scores:
    """Equation 4 as its prose has it: the cosine of M_Q's columns and M_w's row. Its subscripts are misprinted."""
    return _directed(memory, priming, targets, BEFORE)


def succeeding(memory: Memory, priming: Priming, targets: Targets) -> Scores:
    """The mirror image of `preceding`: the cosine of M_Q's rows and M_w's column."""
    return _directed(memory, priming, targets, AFTER)


def syntagmatic(memory: Memory, priming: Priming, targets: Targets) -> Scores:
    """Equation 3 as its prose has it: the cosine of M_Q and M_w. As printed, it squares s and drops cross terms."""
    products, counts, crossed = _overlaps(memory, priming, [BEFORE, AFTER])
    squares = memory.array("squares.before") + memory.array("squares.after") - memory.array("squares.diagonal")
    for word, times in priming.items():  # M_q meets itself in every cell; its diagonal has been counted twice
        products[word] += times * (squares[word] - 2 * memory.array("squares.diagonal")[word])
    square = sum(times * products[word] for word, times in priming.items())

    def shares(target: int) -> tuple[Array, Array]:
        words, parts = crossed(target)
        return words, parts + (words == target) * (products[target] - parts.sum())

    return Scores(ratio(_at(products, targets), np.sqrt(square * _at(squares, targets))), shares, _at(counts, targets))


MEASURES = {
    "ppmi": ppmi,
    "preceding": preceding,
    "succeeding": succeeding,
    "syntagmatic": syntagmatic,
    "cosine": syntagmatic,
    "paradigmatic": paradigmatic,
    "hal": hal,
}
