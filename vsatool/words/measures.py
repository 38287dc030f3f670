"""The measures of §4, from a sequence of priming words Q to other words w.

Each takes Q as {id: s}, where s is the number of times that the word appears in Q, and `targets`: the ids of some
words w, or None for the whole vocabulary. f_ab is the co-occurrence frequency of a before b.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import ArrayOf, Element, Floats, Ints, ratio
from vsatool.words.memory import AFTER, BEFORE, Memory, counts_on, opposite

Priming = Mapping[int, int]
Targets = Sequence[int] | None

FROM_TRIPLES = -1  # stands among the ids of `Shares` for all frames together
_LOG_DICE_OF_ONE = 14


class Shares(NamedTuple):
    """The words that a score comes from."""

    ids: Ints
    parts: Floats  # what each adds, in proportion: they need not sum to the score


class WordScores(NamedTuple):
    values: Floats  # one for each target
    shares: Callable[[int], Shares]  # explains the score of a target, given its id
    counts: Ints | None = None  # the co-occurrence behind each value
    ranks_stop_words: bool = False
    families: Ints | None = None  # a number for each word, if a ranking is to have only the best word of each number


def syntagmatic(memory: Memory, priming: Priming, targets: Targets) -> WordScores:
    """Equation 3, the measure of syntagmatic associations: the cosine of the angle between M_Q and M_w.

    This follows the paper's prose. As printed, the equation squares s and drops the cross terms.
    """
    overlap = _Overlap(memory, priming, sides=(BEFORE, AFTER))
    diagonal = memory.array("squares.diagonal")
    squares = memory.squares(BEFORE) + memory.squares(AFTER) - diagonal  # ‖M_w‖²; f_ww is in both column and row
    for word, times in priming.items():  # M_q meets itself in every cell; the overlap has its diagonal twice already
        overlap.products[word] += times * (squares[word] - 2 * diagonal[word])
    priming_square = sum(times * overlap.products[word] for word, times in priming.items())
    cosines = _cosines(select(overlap.products, targets), priming_square, select(squares, targets))
    return WordScores(cosines, overlap.shares_with_itself, select(overlap.counts, targets))


def preceding(memory: Memory, priming: Priming, targets: Targets) -> WordScores:
    """Equation 4, the words most likely to precede Q: the cosine of M_Q's columns and M_w's row.

    This follows the paper's prose. The equation's subscripts are misprinted.
    """
    return _directed_cosine(memory, priming, targets, BEFORE)


def succeeding(memory: Memory, priming: Priming, targets: Targets) -> WordScores:
    """Equation 4's mirror image, the words most likely to succeed Q: the cosine of M_Q's rows and M_w's column."""
    return _directed_cosine(memory, priming, targets, AFTER)


def paradigmatic(memory: Memory, priming: Priming, targets: Targets) -> WordScores:
    """Equation 5 with no stop word as a context. The paper never binds them, and their counts drown all others."""
    return equation_5(memory, priming, targets, left_out=memory.stop_words)


def equation_5(memory: Memory, priming: Priming, targets: Targets, left_out: Ints | None = None) -> WordScores:
    """Equation 5, the measure of paradigmatic associations, which enhances words that co-occur with the same words.

    P(w | Q) = (1 / Z) Σ_j Σ_i (f_ij f_iw + f_ji f_wi) / (f_j f_w), where j runs over Q and i over the vocabulary.
    """
    frequency = memory.frequency
    weights = {word: times / frequency[word] for word, times in priming.items()}
    query = priming_matrix(memory, weights)
    if left_out is not None:
        query[left_out] = 0
    strengths = memory.dots(query, targets) / select(frequency, targets)
    z = strengths.sum() if targets is None else (query * memory.sums_by_frequency).sum()
    return WordScores(ratio(strengths, z), partial(_shares_by_context, memory, query))


def log_dice(memory: Memory, priming: Priming, targets: Targets) -> WordScores:
    """Rychlý's logDice, 14 + log2(2 f_Qw / (f_Q + f_w)), or 0 if that is less. It is not in the paper.

    f_Qw counts w on either side of any priming word. In a weighted store, only an adjacent pair counts in full.
    """
    overlap = _Overlap(memory, priming, sides=(BEFORE, AFTER))
    counts = select(overlap.counts, targets)
    together = counts / memory.adjacent_weight
    priming_frequency = memory.frequency[list(priming)].sum()
    dice = 2 * together / (priming_frequency + select(memory.frequency, targets))
    values = _LOG_DICE_OF_ONE + np.log2(np.maximum(dice, 2.0**-_LOG_DICE_OF_ONE))
    shares = partial(_shares_by_count, memory, priming)
    return WordScores(values, shares, counts, ranks_stop_words=True)


def hal(memory: Memory, priming: Priming, targets: Targets) -> WordScores:
    """The cosine of words' columns and rows, joined, as in Lund and Burgess's HAL (§2.2)."""
    query = priming_matrix(memory, priming)
    squares = select(memory.squares(BEFORE), targets) + select(memory.squares(AFTER), targets)
    cosines = _cosines(memory.dots(query, targets), np.square(query).sum(), squares)
    return WordScores(cosines, partial(_shares_by_context, memory, query))


def ppmi(memory: Memory, priming: Priming, targets: Targets) -> WordScores:
    """The cosine of positive PMI rows of F + Fᵀ. It is not in the paper; unlike equation 5, it favours no rare word."""
    weights = np.zeros(memory.words)
    for word, times in priming.items():
        entries = memory.entries(word)
        weights[entries.ids] += times * memory.ppmi(entries, [word])
    filled = weights[entries.ids] if len(priming) == 1 else weights  # one word's contexts are far fewer than all words

    products = _ppmi_products(memory, weights, targets)
    squares = select(memory.array("squares.ppmi"), targets)
    cosines = _cosines(products, np.square(filled).sum(), squares)
    return WordScores(cosines, partial(_shares_by_ppmi, memory, weights))


def _ppmi_products(memory: Memory, weights: Floats, targets: Targets) -> Floats:
    """For many targets, the columns of the query's contexts are far less to read than the targets' rows."""
    leading = memory.words if targets is None else leading_words(targets)
    if leading and not memory.pruned:
        contexts = np.flatnonzero(weights > 0)
        return memory.ppmi_dots(contexts, weights[contexts], leading)
    query = np.column_stack([weights, memory.array("logs.context")])
    return memory.dots(query, targets, ppmi=True)


def leading_words(targets: Targets) -> int:
    """n, if the targets are `range(n)`: the store's first words, which are its commonest. Otherwise 0."""
    if isinstance(targets, range) and targets == range(len(targets)):
        return len(targets)
    return 0


MEASURES = {
    "ppmi": ppmi,
    "preceding": preceding,
    "succeeding": succeeding,
    "syntagmatic": syntagmatic,
    "cosine": syntagmatic,
    "paradigmatic": paradigmatic,
    "equation5": equation_5,
    "hal": hal,
    "logdice": log_dice,
}


def priming_matrix(memory: Memory, weights: Mapping[int, float]) -> Floats:
    """§4's M_Q = Σ s_q M_q, with all its columns added into one, and all its rows into another: (words, 2)."""
    total = np.zeros((memory.words, 2))
    for word, weight in weights.items():
        entries = memory.entries(word)
        total[entries.ids] += weight * np.column_stack([entries.before, entries.after])
    return total


def _directed_cosine(memory: Memory, priming: Priming, targets: Targets, side: int) -> WordScores:
    """Equation 3 with only one side of M_Q, and only the opposite side of M_w."""
    overlap = _Overlap(memory, priming, sides=(side,))
    side_squares = memory.squares(side)
    priming_square = sum(times**2 * side_squares[word] for word, times in priming.items())
    squares = select(memory.squares(opposite(side)), targets)
    cosines = _cosines(select(overlap.products, targets), priming_square, squares)
    counts = select(overlap.counts, targets)
    return WordScores(cosines, overlap.shares, counts, ranks_stop_words=True)


class _Overlap:
    """⟨M_Q, M_w⟩ for every w, over the cells where Q's `sides` meet w's opposite ones.

    Matrices of different words share only the cells (q, w) and (w, q), so only the priming words' rows need be read.
    """

    def __init__(self, memory: Memory, priming: Priming, sides: Sequence[int]) -> None:
        self.products = np.zeros(memory.words)
        self.counts = np.zeros(memory.words, np.int64)  # what Q recorded in those cells
        self._added: dict[int, Shares] = {}  # for each priming word, what it added to its neighbours' products
        for word, times in priming.items():
            entries = memory.entries(word)
            products = np.zeros(len(entries.ids))
            for side in sides:
                counts = counts_on(entries, side)
                products += counts.astype(float) * memory.mirrored(word, side, entries)
                self.counts[entries.ids] += counts
            products *= times
            self.products[entries.ids] += products
            self._added[word] = Shares(entries.ids, products)

    def shares(self, target: int) -> Shares:
        """What each priming word adds to a target's product."""
        parts = [added.parts[added.ids == target].sum() for added in self._added.values()]
        return Shares(np.array(list(self._added)), np.array(parts))

    def shares_with_itself(self, target: int) -> Shares:
        """As `shares`, but a target that is itself a priming word is credited with the rest of its product."""
        shares = self.shares(target)
        rest = self.products[target] - shares.parts.sum()
        shares.parts[shares.ids == target] += rest
        return shares


def _shares_by_count(memory: Memory, priming: Priming, target: int) -> Shares:
    parts = []
    for word in priming:
        entries = memory.entries(word)
        counts = entries.before + entries.after
        parts.append(counts[entries.ids == target].sum())
    return Shares(np.array(list(priming)), np.array(parts, float))


def _shares_by_context(memory: Memory, query: Floats, target: int) -> Shares:
    entries = memory.entries(target)
    before = query[entries.ids, BEFORE] * entries.before
    after = query[entries.ids, AFTER] * entries.after
    return Shares(entries.ids, before + after)


def _shares_by_ppmi(memory: Memory, weights: Floats, target: int) -> Shares:
    entries = memory.entries(target)
    return Shares(entries.ids, weights[entries.ids] * memory.ppmi(entries, [target]))


def _cosines(products: Floats, priming_square: float, target_squares: Floats) -> Floats:
    """Scalar products over the two lengths, which are given squared. A word with an empty matrix scores 0."""
    return ratio(products, np.sqrt(priming_square * target_squares))


def select(values: ArrayOf[Element], targets: Targets) -> ArrayOf[Element]:
    """The targets' values, from those of the whole vocabulary."""
    if leading := leading_words(targets):
        return values[:leading]
    return values if targets is None else values[list(targets)]


class Epsilon(NamedTuple):
    """ε keeps a cosine near its least value from outweighing all the others."""

    added: float
    subtracted: float


# These cosines start at 0. With a smaller divisor, rare words win just by sharing nothing with what is subtracted.
EPSILON_FOR_COUNTS = Epsilon(added=0.02, subtracted=0.06)
# These start at -1. It is 3CosMul's own (1 + cosine) / 2 + 0.001.
EPSILON_FOR_VECTORS = Epsilon(added=1.002, subtracted=1.002)


def closeness(cosines: Floats, weight: int, epsilon: Epsilon) -> Floats:
    """weight · log(1 + cosine / ε): what a word adds to a score, or takes from it. It is 0 for unrelated words.

    The sum of these ranks as Levy and Goldberg's 3CosMul does, and is one rule for analogy and for negation.
    """
    offset = epsilon.added if weight > 0 else epsilon.subtracted
    return weight * np.log1p(cosines / offset)
