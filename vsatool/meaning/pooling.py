"""From a vector for each token to one for the text, under the names that sentence-transformers uses."""

from collections.abc import Callable

import numpy as np

from vsatool.core.arrays import Floats


def _weighted_mean(states: Floats, first: int) -> Floats:
    positions = np.arange(first, len(states), dtype=np.float32) + 1
    return (states[first:] * positions[:, None]).sum(axis=0) / positions.sum()


def _sum_over_root_of_length(states: Floats, first: int) -> Floats:
    length = len(states) - first
    return states[first:].sum(axis=0) / length**0.5


# Each takes (tokens, width), and the first token that counts.
POOLINGS: dict[str, Callable[[Floats, int], Floats]] = {
    "cls": lambda states, first: states[0],
    "max": lambda states, first: states[first:].max(axis=0),
    "mean": lambda states, first: states[first:].mean(axis=0),
    "mean_sqrt_len_tokens": _sum_over_root_of_length,
    "weightedmean": _weighted_mean,
    "lasttoken": lambda states, first: states[-1],
}

ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: np.maximum(values, 0),
}


def unit_length(vector: Floats) -> Floats:
    """Without BLAS, whose sums may depend on its number of threads."""
    length = np.sqrt(np.square(vector).sum())
    return vector / length if length else vector
