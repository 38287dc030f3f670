"""Edit distances of chosen pairs of texts, the logistic curve, and isotonic regression."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import distance, process

from vsatool.core.arrays import Bools, Floats, Ints, group_of, offsets_of
from vsatool.kernels.groups import sort_keys

ALL_BUT_CERTAIN = 0.999
LONGEST_EDITED = 100  # characters. A longer text is prose, which is reworded and not mistyped


def distinct_pairs(firsts: Ints, seconds: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs of numbers, as their firsts and their seconds, and where each given pair stands among them."""
    base = int(seconds.max(initial=0)) + 1
    keys = firsts.astype(np.int64) * base + seconds
    order = _rising_order(keys)
    keys = keys.take(order)
    is_new = np.diff(keys, prepend=-1) != 0
    places = np.empty(len(keys), np.intp)
    places[order] = np.cumsum(is_new) - 1
    distinct_firsts, distinct_seconds = np.divmod(keys[is_new], base)
    return distinct_firsts, distinct_seconds, places


def _rising_order(keys: Ints) -> Ints:
    """Sorting keys with their places in the low bits is several times as quick as `argsort`."""
    place_bits = len(keys).bit_length()
    key_bits = int(keys.max(initial=0)).bit_length()
    if key_bits + place_bits > 63:
        return np.argsort(keys)
    with_places = keys << place_bits | np.arange(len(keys))
    sort_keys(with_places)
    return with_places & ((1 << place_bits) - 1)


class EditedTexts:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = np.array([text[:LONGEST_EDITED] for text in texts], object)
        self._lengths = np.fromiter(map(len, self._texts), np.int32, len(texts))
        letters = np.frombuffer("".join(self._texts).encode("utf-32-le"), "<u4")
        self._letter_sets = np.zeros(len(texts), np.uint64)  # a bit for each letter, which some letters share
        np.bitwise_or.at(self._letter_sets, group_of(offsets_of(self._lengths)), np.uint64(1) << letters % 64)

    def lower_bounds(self, firsts: Ints, seconds: Ints) -> Ints:
        """The fewest edits that the texts' lengths and letters allow, which is far quicker to find than `distances`."""
        first_letters, second_letters = self._letter_sets.take(firsts), self._letter_sets.take(seconds)
        growth = self._lengths.take(seconds) - self._lengths.take(firsts)
        to_second = np.bitwise_count(first_letters & ~second_letters) + np.maximum(growth, 0)
        to_first = np.bitwise_count(second_letters & ~first_letters) + np.maximum(-growth, 0)
        return np.maximum(to_second, to_first)

    def are_within(self, firsts: Ints, seconds: Ints, most_edits: int) -> Bools:
        are_near = self.lower_bounds(firsts, seconds) <= most_edits
        are_near[are_near] = self.distances(firsts[are_near], seconds[are_near]) <= most_edits
        return are_near

    def distances(self, firsts: Ints, seconds: Ints) -> Ints:
        """The optimal string alignment distance of each pair, in which a swap of neighbours is one edit."""
        first_texts, second_texts = self._texts.take(firsts), self._texts.take(seconds)
        return process.cpdist(first_texts, second_texts, scorer=distance.OSA.distance, dtype=np.int32)


# SciPy has the next two, but importing them takes 0.2 s, and all of a small table's `dedupe` takes 0.5 s.


def expit(log_odds: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def isotonic_ratios(above: Floats, below: Floats) -> Floats:
    """above / below, with neighbours pooled until the ratios never fall: an isotonic regression weighted by `below`."""
    tops: list[float] = []
    bottoms: list[float] = []
    sizes: list[int] = []
    for top, bottom in zip(above.tolist(), below.tolist(), strict=True):
        size = 1
        while tops and tops[-1] / bottoms[-1] > top / bottom:
            top += tops.pop()
            bottom += bottoms.pop()
            size += sizes.pop()
        tops.append(top)
        bottoms.append(bottom)
        sizes.append(size)
    return np.repeat(np.divide(tops, bottoms), sizes)


def logit(probabilities: Floats) -> Floats:
    bounded = np.clip(probabilities.astype(float), 1e-9, 1 - 1e-9)
    return np.log(bounded / (1 - bounded))
