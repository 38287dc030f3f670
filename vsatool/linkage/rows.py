"""The distinct rows of the tables. Equal rows are judged once, and do not compete with each other."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vsatool.core.arrays import Bools, Ints, Numbering, first_of_each
from vsatool.linkage.attributes import BLANK, NAME_ROLES, Attribute, Pairing, attribute_of
from vsatool.linkage.candidates import RowVectors
from vsatool.linkage.comparisons import RowComparison
from vsatool.linkage.grams import Hashes, combined
from vsatool.linkage.leftovers import Leftovers
from vsatool.linkage.money import currencies_of

_DETAIL_GROUPS = ("address", "variant", "other text")  # whose words are aligned, as those of names are
_MOST_ALIGNED = 3  # columns of names, and as many of details


def row_hashes(attributes: Sequence[Attribute], size: int) -> Hashes:
    """For each row, a hash that the rows which equal it in these attributes share."""
    hashes = np.zeros(size, np.uint64)
    for attribute in attributes:
        hashes = combined(hashes, attribute.hashes.take(attribute.codes))
    return hashes


def blocks_of(required: Sequence[Pairing], size: int) -> Ints:
    """(what must match, rows): a code for each value, and `BLANK` for none. A currency is a value of its own."""
    blocks = np.zeros((len(required), size), int)
    for codes, attribute in zip(blocks, map(attribute_of, required), strict=True):
        _, numbers = np.unique(attribute.hashes, return_inverse=True)
        codes[:] = np.where(attribute.codes == BLANK, BLANK, 1 + numbers.take(attribute.codes))
    currencies = map(_currency_codes, required)
    return np.vstack([blocks, *(codes for codes in currencies if codes.max(initial=BLANK) > 1)])


def _currency_codes(pairing: Pairing) -> Ints:
    """For each row, a number from 1 for the currency of its cells, or `BLANK`."""
    numbering = Numbering()
    numbering.of([""])
    by_column = {}
    for column, currencies in zip(pairing.columns, currencies_of(pairing.columns), strict=True):
        by_column[column] = numbering.of(currencies).take(column.cells.codes)
    by_table = []
    for group in pairing.groups:
        by_table.append(np.max([by_column[column] for column in group], axis=0))
    return np.concatenate(by_table)


def _claim_to_be_main(attribute: Attribute) -> tuple[bool, bool, int, bool, int]:
    is_text = attribute.values is None and not attribute.holds_ids
    precedence = len(NAME_ROLES) - NAME_ROLES.index(attribute.role) if attribute.role in NAME_ROLES else 0
    is_mostly_filled = bool(2 * attribute.counts[BLANK] < len(attribute.codes))
    return is_text, is_mostly_filled, precedence, attribute.role != "note", len(attribute.texts)


class DistinctRows:
    """The left rows are those of TABLE, and the right ones those of OTHER. In one table, every row is both.

    The left come first, each in the order of its first copy.
    """

    def __init__(
        self, attributes: Sequence[Attribute], table_size: int, aside: Sequence[Attribute], blocks: Ints, labels: Ints
    ) -> None:
        """`aside` are the columns that are not compared, such as record ids. They keep a code for every input row.

        Rows with different `blocks` or `labels` count as different, even if equal.
        """
        is_in_other = np.arange(len(labels)) >= table_size
        hashes = row_hashes(attributes, len(labels))
        for codes in (*blocks, is_in_other, labels):
            hashes = combined(hashes, codes.astype(np.uint64))
        _, first_copies, numbers = np.unique(hashes, return_index=True, return_inverse=True)
        order = np.argsort(first_copies)
        self.first_copies: Ints = first_copies[order]
        self.of_row: Ints = np.argsort(order).take(numbers)  # for each row of the input
        self.attributes = [attribute.of_rows(self.first_copies) for attribute in attributes]
        self.aside = aside
        self.size = len(order)
        self.blocks = blocks[:, self.first_copies]
        self.left = range(np.count_nonzero(self.first_copies < table_size))
        self.has_other = bool(is_in_other.any())
        self.right = range(self.left.stop, self.size) if self.has_other else self.left
        self.start_of_other = table_size * self.has_other  # among the rows of the input

    def only(self, kept: Ints) -> "DistinctRows":
        """Some rows of one table, each without its copies."""
        attributes = [attribute.of_rows(kept) for attribute in self.attributes]
        aside = [attribute.of_rows(self.first_copies.take(kept)) for attribute in self.aside]
        return DistinctRows(attributes, len(kept), aside, self.blocks[:, kept], kept)

    @property
    def pair_count(self) -> int:
        if self.has_other:
            return len(self.right) * len(self.left)
        return max(self.size * (self.size - 1) // 2, 1)

    @cached_property
    def main(self) -> int:
        """The number of the attribute that most likely says what a row is: a name, or else the most varied text."""
        claims = list(map(_claim_to_be_main, self.attributes))
        return claims.index(max(claims))

    @cached_property
    def has_only_categories(self) -> bool:
        """Whether one table has no name, and its main column's cells mostly recur, as a fleet's models do."""
        main = self.attributes[self.main]
        lone_cells = int(np.count_nonzero(main.counts == 1))
        return not self.has_other and main.role not in NAME_ROLES and 2 * lone_cells < self.size

    @property
    def may_be_equal_by_chance(self) -> bool:
        """Whether different things of one table may well have equal rows, as those have only categories or numbers."""
        return self.has_only_categories or self.attributes[self.main].values is not None

    @cached_property
    def copies(self) -> Ints:
        return np.bincount(self.of_row)

    @cached_property
    def first_identicals(self) -> Ints:
        """For each row of the input, the first that equals it even in the columns that were set aside."""
        hashes = combined(row_hashes(self.aside, len(self.of_row)), self.of_row.astype(np.uint64))
        return first_of_each(hashes)

    @cached_property
    def other_copies(self) -> Ints:
        """For each distinct row, a copy that differs from the first in a column that was set aside; or the first."""
        others = self.first_copies.copy()
        np.maximum.at(others, self.of_row, self.first_identicals)
        return others

    @cached_property
    def is_blank(self) -> Bools:
        return np.all([attribute.codes == BLANK for attribute in self.attributes], axis=0)

    @cached_property
    def vectors(self) -> RowVectors:
        return RowVectors(self.attributes)

    @cached_property
    def comparison(self) -> RowComparison:
        return RowComparison(self.attributes)

    @cached_property
    def aligned(self) -> tuple[dict[int, Leftovers], dict[int, Leftovers]]:
        """The most varied columns of names, and those of details, ready for aligning words. Keys are their numbers."""
        texts = [number for number, attribute in enumerate(self.attributes) if attribute.values is None]
        texts.sort(key=lambda number: -self.attributes[number].entropy)
        names = [number for number in texts if number == self.main or self.attributes[number].group in NAME_ROLES]
        details = [
            number for number in texts if number not in names and self.attributes[number].group in _DETAIL_GROUPS
        ]
        return self._leftovers(names), self._leftovers(details)

    def _leftovers(self, numbers: Sequence[int]) -> dict[int, Leftovers]:
        return {number: Leftovers(self.attributes[number]) for number in numbers[:_MOST_ALIGNED]}

    def random_pairs(self, count: int) -> tuple[Ints, Ints]:
        """A right row and an earlier left one. They are all the pairs, if there are no more than `count`."""
        if len(self.right) * len(self.left) <= count:
            right, left = (rows.ravel() for rows in np.meshgrid(self.right, self.left, indexing="ij"))
        else:
            generator = np.random.default_rng(0)
            right = np.sort(generator.integers(self.right.start, self.right.stop, count))
            left = generator.integers(0, self.left.stop, count)
        return right[left < right], left[left < right]
