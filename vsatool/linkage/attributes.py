"""What is compared: a column of each table, or several joined, with the rows of all the tables end to end."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Indel

from vsatool.analysis.placeholders import is_placeholder
from vsatool.analysis.roles import NO_ROLE
from vsatool.analysis.tokens import name_key
from vsatool.columns.column import Column
from vsatool.core.arrays import ArrayOf, Floats, Ints, Numbering
from vsatool.linkage.date_parts import dates_in_parts, whole_date
from vsatool.linkage.grams import Hashes, Incidence, Tokens, hashes_of, trigrams, wording_hashes
from vsatool.linkage.spelling import spelt_values
from vsatool.linkage.tables import CELLS_SAMPLED, FEW_ROWS, NEARLY_ALL, TableColumn
from vsatool.search.word_index import idf

BLANK = 0  # the code of a cell that is no evidence
NAME_ROLES = ("name", "title", "surname", "given-name")  # in the order in which they say what a row is
ROLES = (*NAME_ROLES, "id", "birth", "time", "address", "place", "phone", "email", "amount", "variant", "note")
OWN_NAME_ROLES = frozenset(["name", "given-name"])  # not a surname, which relatives share and marriage changes
IDENTITY_ROLES = OWN_NAME_ROLES | {"title", "variant"}  # which tell a thing from its relatives or variants
# Where columns differ in their roles, the earliest of these is the attribute's. A street with its town is an address.
_ROLES_BY_TELLING = (
    *("name", "title", "given-name", "surname", "birth", "email", "phone", "address"),
    *("id", "variant", "amount", "time", "place", "note"),
)

_FEWEST_DIGITS, _MOST_DIGITS = 7, 10  # of a number within its country
_PHONE = re.compile(r"[-+(). /\d]{7,}(?:(?:x|ext)\.? ?\d+)?", re.IGNORECASE)
_TAIL = re.compile(r"\.0$|(?:x|ext)\.? ?\d+$", re.IGNORECASE)  # a float's, or an extension
_NOT_DIGITS = re.compile(r"\D+")


Group = tuple[TableColumn, ...]  # the columns of one table


@dataclass(frozen=True)
class Pairing:
    """A group of columns for each table."""

    groups: tuple[Group, ...]
    is_named: bool = False  # by the user, and so never left out
    is_guessed: bool = False  # from the values alone

    @property
    def columns(self) -> list[TableColumn]:
        return [column for group in self.groups for column in group]

    @property
    def names(self) -> list[list[str]]:
        return [[column.name for column in group] for group in self.groups]

    @property
    def label(self) -> str:
        """Such as `name=first+last`."""
        return "=".join(dict.fromkeys(map("+".join, self.names)))

    @property
    def likeness_of_names(self) -> float:
        """From 0 to 1, for its first column and its last."""
        first, last = self.columns[0], self.columns[-1]
        return Indel.normalized_similarity(name_key(first.name), name_key(last.name))

    @property
    def are_row_numbers(self) -> bool:
        return all(column.is_serial for column in self.columns)


@dataclass(frozen=True)
class Attribute:
    pairing: Pairing
    texts: list[str]  # distinct, by code
    codes: Ints  # for each row
    values: Floats | None = None  # by code, if it is compared by distance
    imagined_rows: int = FEW_ROWS
    holds_ids: bool = False
    kinds: tuple[Column, ...] = ()  # of the columns of all the tables

    @property
    def roles(self) -> set[str | None]:
        return {kind.role for kind in self.kinds}

    @property
    def role(self) -> str:
        """The most telling role of its columns."""
        roles = self.roles
        if {"given-name", "surname"} <= roles:
            return "name"
        return next((role for role in _ROLES_BY_TELLING if role in roles), NO_ROLE)

    @property
    def group(self) -> str:
        """What the judge knows it as."""
        if self.role in ROLES:
            return self.role
        if self.holds_ids:
            return "id"
        return "other text" if self.values is None else "other number"

    @property
    def is_date(self) -> bool:
        if self.values is None:
            return False
        return all(kind.reads == "date" for kind in self.kinds)

    @cached_property
    def counts(self) -> Ints:
        """How many rows have each text."""
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def entropy(self) -> np.float32:
        """Of the filled cells, and a little more, so that it can serve as a weight."""
        counts = self.counts[BLANK + 1 :]
        shares = counts[counts > 0] / max(counts.sum(), 1)
        return np.float32(-(shares @ np.log(shares)) + 0.1)

    @cached_property
    def mean_length(self) -> float:
        """Of the cells that are filled, in characters."""
        lengths = np.fromiter(map(len, self.texts), int, len(self.texts))
        return float(lengths @ self.counts / max(self.counts[BLANK + 1 :].sum(), 1))

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens.of(self.texts)

    @cached_property
    def grams(self) -> Incidence:
        words = self.tokens.words()
        return words + trigrams(self.texts) if self.values is None else words

    @cached_property
    def hashes(self) -> Hashes:
        """Of each text without its spaces, which equal cells share."""
        return hashes_of([text.replace(" ", "") for text in self.texts])

    @cached_property
    def wordings(self) -> Hashes:
        """Of each text, which those with the same words in another order share."""
        return wording_hashes(self.texts)

    def idf(self, rows_with_gram: Ints, rows: int) -> Floats:
        """As if there were some more rows: in a small table, a word that two rows share is no common word."""
        return idf(np.minimum(rows_with_gram, rows), rows + self.imagined_rows)

    def of_rows(self, rows: Ints) -> "Attribute":
        fewer = replace(self, codes=self.codes.take(rows))
        kept = {name: value for name, value in vars(self).items() if name in ("tokens", "grams", "hashes", "wordings")}
        vars(fewer).update(kept)
        return fewer


def attribute_of(pairing: Pairing) -> Attribute:
    groups = list(map(_with_date_joined, pairing.groups))
    columns = [column for group in groups for column in group]
    are_single = len(columns) == len(groups)
    numbering = Numbering()
    numbering.of([""])
    values, holds_ids = None, False
    if are_single and (respelt := _as_codes(columns)):
        codes = [numbering.of(texts).take(column.cells.codes) for texts, column in zip(respelt, columns, strict=True)]
    elif are_single and (graded := _on_one_scale(columns)):
        of_cells = [numbering.of(texts) for texts, _ in graded]
        values = np.full(len(numbering), np.nan)
        values[np.concatenate(of_cells)] = np.concatenate([its_values for _, its_values in graded])
        codes = [numbers.take(column.cells.codes) for numbers, column in zip(of_cells, columns, strict=True)]
    else:
        codes = [_codes_of_texts(group, numbering) for group in groups]
        holds_ids = are_single and any(column.holds_ids for column in columns)
    kinds = tuple(column.kind for column in columns)
    return Attribute(pairing, list(numbering), np.concatenate(codes), values, holds_ids=holds_ids, kinds=kinds)


def _with_date_joined(group: Group) -> Group:
    dates = dates_in_parts(group) if len(group) > 1 else []
    is_one_date = dates and len(dates[0]) == len(group)
    return (whole_date(dates[0]),) if is_one_date else group


def _as_codes(columns: Sequence[TableColumn]) -> list[list[str]]:
    """Each column's texts, if they are phone numbers, or codes such as those of countries or airports."""
    if are_phones(columns):
        return trailing_digits(columns)
    length = next(filter(None, (column.letter_code_length for column in columns)), None)
    return [_with_codes_kept(column, length) for column in columns] if length else []


def _with_codes_kept(column: TableColumn, length: int) -> list[str]:
    """Its texts, in which a code is no placeholder and no abbreviation: among `DE` and `FR`, `NA` is Namibia."""
    texts = []
    for cell, text in zip(column.cells.distinct, column.texts, strict=True):
        is_code = len(cell) == length and cell.isalpha()
        texts.append(cell.lower() if is_code else text)
    return texts


def _codes_of_texts(group: Group, numbering: Numbering) -> ArrayOf[np.int32]:
    if len(group) == 1:
        return numbering.of(group[0].texts).take(group[0].cells.codes)
    columns = [column.cells._replace(distinct=column.texts).expanded() for column in group]
    rows = zip(*columns, strict=True)
    return numbering.of([" ".join(filter(None, row)) for row in rows])


def _on_one_scale(columns: Sequence[TableColumn]) -> list[tuple[list[str], Floats]] | None:
    """Each column's texts and values, if all can be compared by distance."""
    are_measures = (column.is_graded and not column.holds_ids for column in columns)
    if not all(are_measures):
        return None
    if len(columns) == 1:
        return [(columns[0].texts, columns[0].values)]
    first, second = _agreeing_readings(*columns)
    if {first.kind.reads, second.kind.reads} == {"date", "number"}:
        return _as_years([first, second])
    if first.kind.reads != second.kind.reads:
        return None
    if first.kind.reads == "number":
        factor, offset = second.kind.conversion_to(first.kind) or (1, 0)
        if have_opposite_signs(first, second):
            factor = -factor
        if (factor, offset) != (1, 0):
            return [(first.texts, first.values), _respelt(second.values * factor + offset)]
    return [(first.texts, first.values), (second.texts, second.values)]


def have_opposite_signs(first: TableColumn, second: TableColumn) -> bool:
    """Whether they are amounts of money, which one table books as credits and the other as debits."""
    if "amount" not in (first.role, second.role):
        return False
    shared, opposite = (len(np.intersect1d(first.values, sign * second.values)) for sign in (1, -1))
    return opposite > 2 * shared


def _agreeing_readings(first: TableColumn, second: TableColumn) -> tuple[TableColumn, TableColumn]:
    pairs = [(one, other) for one in first.readings() for other in second.readings()]
    shared = [len(np.intersect1d(one.values, other.values)) for one, other in pairs]
    return pairs[np.argmax(shared)]


def _as_years(columns: Sequence[TableColumn]) -> list[tuple[list[str], Floats]] | None:
    """Dates beside numbers, if those are years."""
    sides = []
    for column in columns:
        years = column.values
        if column.kind.reads == "date":
            whole_years = np.nan_to_num(years).astype("datetime64[s]").astype("datetime64[Y]").astype(float) + 1970
            years = np.where(np.isnan(years), np.nan, whole_years)
        elif not 1000 <= np.nanmedian(years) <= 2200:
            return None
        sides.append(_respelt(years))
    return sides


def _respelt(numbers: Floats) -> tuple[list[str], Floats]:
    return spelt_values(numbers, "number"), numbers


def are_phones(columns: Sequence[TableColumn]) -> bool:
    """Whether one has the role of a phone number, and most of each one's cells are written as such."""
    if not any(column.role == "phone" for column in columns):
        return False
    return all(_are_numbers(column.cells.distinct[:CELLS_SAMPLED]) for column in columns)


def _are_numbers(cells: Sequence[str]) -> bool:
    with_digits = [cell for cell in cells if any(map(str.isdigit, cell))]
    numbers = list(filter(_PHONE.fullmatch, with_digits))
    return len(numbers) > len(with_digits) - len(numbers)


def trailing_digits(columns: Sequence[TableColumn]) -> list[list[str]]:
    """For each column's distinct cells, as many last digits as nearly all have: a country's code or a 0 may lead."""
    numbers = [list(map(_digits, column.cells.distinct)) for column in columns]
    kept = min(map(_short_length, numbers))
    endings = []
    for of_column in numbers:
        endings.append([number[-kept:] for number in of_column])
    return endings


def _digits(cell: str) -> str:
    digits = _NOT_DIGITS.sub("", _TAIL.sub("", cell)).lstrip("0")
    return "" if is_placeholder(digits) else digits


def _short_length(numbers: Sequence[str]) -> int:
    lengths = [length for length in map(len, numbers) if length >= _FEWEST_DIGITS]
    if not lengths:
        return _MOST_DIGITS
    return min(int(np.quantile(lengths, 1 - NEARLY_ALL, method="lower")), _MOST_DIGITS)
