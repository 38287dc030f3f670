"""The distinct rows of the tables. Equal rows are judged once, and do not compete with each other."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vsatool.core.arrays import Bools, Ints
from vsatool.linkage.attributes import BLANK, Attribute
from vsatool.linkage.candidates import RowVectors
from vsatool.linkage.comparisons import RowComparison
from vsatool.linkage.grams import combined


class DistinctRows:
    """Those of TABLE come first, and then any of OTHER, each in the order of its first copy."""

    def __init__(self, attributes: Sequence[Attribute], table_size: int) -> None:
        is_in_other = np.arange(len(attributes[0].codes)) >= table_size
        hashes = is_in_other.astype(np.uint64)
        for attribute in attributes:
            hashes = combined(hashes, attribute.hashes.take(attribute.codes))
        _, first_copies, numbers = np.unique(hashes, return_index=True, return_inverse=True)
        order = np.argsort(first_copies)
        self.first_copies: Ints = first_copies[order]
        self.of_row: Ints = np.argsort(order).take(numbers)  # for each row of the input
        self.attributes = [attribute.of_rows(self.first_copies) for attribute in attributes]
        self.size = len(order)
        self.known = range(np.count_nonzero(self.first_copies < table_size))
        self.has_other = bool(is_in_other.any())
        self.asked = range(self.known.stop, self.size) if self.has_other else self.known

    @property
    def pair_count(self) -> int:
        if self.has_other:
            return len(self.asked) * len(self.known)
        return max(self.size * (self.size - 1) // 2, 1)

    @cached_property
    def copies(self) -> Ints:
        return np.bincount(self.of_row)

    @cached_property
    def is_blank(self) -> Bools:
        return np.all([attribute.codes == BLANK for attribute in self.attributes], axis=0)

    @cached_property
    def vectors(self) -> RowVectors:
        return RowVectors(self.attributes)

    @cached_property
    def comparison(self) -> RowComparison:
        return RowComparison(self.attributes)

    def random_pairs(self, count: int) -> tuple[Ints, Ints]:
        """An asked row and an earlier known one. They are all the pairs, if there are no more than `count`."""
        if len(self.asked) * len(self.known) <= count:
            asked, known = (rows.ravel() for rows in np.meshgrid(self.asked, self.known, indexing="ij"))
        else:
            generator = np.random.default_rng(0)
            asked = np.sort(generator.integers(self.asked.start, self.asked.stop, count))
            known = generator.integers(0, self.known.stop, count)
        return asked[known < asked], known[known < asked]
