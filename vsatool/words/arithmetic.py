"""Subtracting words: one rule for analogy and for negation.

It is Levy and Goldberg's 3CosMul, which multiplies by the cosine with each word added and divides by the cosine with
each word subtracted. Its logarithm ranks alike, and is a sum in which each word has a share.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Floats
from vsatool.words.measures import Shares, WordScores


class Epsilon(NamedTuple):
    """ε keeps a cosine near its least value from outweighing all the others."""

    added: float
    subtracted: float


# These cosines start at 0. With a smaller divisor, rare words win just by sharing nothing with what is subtracted.
EPSILON_FOR_COUNTS = Epsilon(added=0.02, subtracted=0.06)
# These start at -1. It is 3CosMul's own (1 + cosine) / 2 + 0.001.
EPSILON_FOR_VECTORS = Epsilon(added=1.002, subtracted=1.002)

Cosines = Callable[[int, Sequence[int] | None], Floats]  # of a word, with some words or with all


def closeness(cosines: Floats, weight: int, epsilon: Epsilon) -> Floats:
    """weight · log(1 + cosine / ε): what a word adds to a score, or takes from it. It is 0 for unrelated words."""
    offset = epsilon.added if weight > 0 else epsilon.subtracted
    return weight * np.log1p(cosines / offset)


def signed_scores(
    cosines: Cosines, weights: Mapping[int, int], targets: Sequence[int] | None, epsilon: Epsilon
) -> WordScores:
    """`weights` has the number of times that each word is added, less the number that it is subtracted."""

    def share(word: int, among: Sequence[int] | None) -> Floats:
        return closeness(cosines(word, among), weights[word], epsilon)

    def shares(target: int) -> Shares:
        parts = [share(word, [target]).item() for word in weights]
        return Shares(np.array(list(weights)), np.array(parts))

    first, *others = weights
    values = share(first, targets)
    for word in others:
        values += share(word, targets)
    return WordScores(values, shares)
