"""The currency of each cell, which its value and its spelling both leave out."""

from collections.abc import Collection, Sequence

from vsatool.analysis.currencies import meanings_of, signs_in
from vsatool.linkage.tables import TableColumn


def currencies_of(columns: Sequence[TableColumn]) -> list[list[str]]:
    """For each column's distinct cells, the code of the currency, or "" if there is none."""
    signs = list(map(_signs, columns))
    written = {sign for of_column in signs for sign in of_column}
    codes = {sign: _code(sign, written) for sign in written}
    return [[codes[sign] for sign in of_column] for of_column in signs]


def _signs(column: TableColumn) -> list[str]:
    """A bare number is in the column's own currency, which has one sign here however its cells write it."""
    own = getattr(column.kind, "currencies", ())
    known = (*own, *getattr(column.kind, "other_currencies", ()))
    plainest = min(own, key=lambda sign: len(meanings_of(sign)), default="")
    signs = []
    for cell, text in zip(column.cells.distinct, column.texts, strict=True):
        found = signs_in(cell) + [sign for sign in known if sign in cell]
        longest = max(found, key=len, default=plainest)
        sign = plainest if longest in own else longest
        signs.append(sign if text else "")
    return signs


def _code(sign: str, written: Collection[str]) -> str:
    """A sign of several currencies, such as $, stands for one whose code is written too, or else for the likeliest."""
    meanings = meanings_of(sign)
    return next((code for code in meanings if code in written), meanings[0])
