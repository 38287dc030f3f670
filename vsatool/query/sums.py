"""A word store's query: words to add and words to subtract, as in `king - man + woman`."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from vsatool.core.errors import VsaError, setting, shown

_SIGNS = {"+": 1, "-": -1, "\N{MINUS SIGN}": -1, "\N{EN DASH}": -1, "\N{EM DASH}": -1, "NOT": -1}
_ATTACHED_SIGN = re.compile(r'[-+\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}](?=[\w"“„(])')
_UNSPACED_SUM = re.compile(r"\w-\w+\+\w|\w\+\w+-\w")


class Term(NamedTuple):
    text: str
    sign: int  # 1 or -1


def parse_sum(text: str, is_key: Callable[[str], bool]) -> list[Term]:
    """A sign belongs to the one word after it. `is_key` knows the keys that hold signs or spaces of their own."""
    if is_key(text):
        return [Term(text, 1)]
    terms = []
    pieces = _pieces(text, is_key)
    for piece in pieces:
        sign, word = (piece, next(pieces, "")) if piece in _SIGNS else ("", piece)
        if not word or word in _SIGNS:
            raise _fault(text, f"{sign} must be followed by a word")
        if not is_key(word):
            _check_word(text, word, is_signed=bool(sign))
        terms.append(Term(word, _SIGNS[sign or "+"]))
    return terms


def subtracts(text: str) -> bool:
    """Whether a word after the first has a minus sign or NOT before it."""
    later_pieces = list(_pieces(text, is_key=lambda _: False))[1:-1]
    return any(_SIGNS.get(piece) == -1 for piece in later_pieces)


def _pieces(text: str, is_key: Callable[[str], bool]) -> Iterator[str]:
    """Signs and words. All that stands between two signs is one word, if it is a key."""
    for are_signs, group in groupby(_signs_apart(text, is_key), _SIGNS.__contains__):
        run = list(group)
        if not are_signs and is_key(" ".join(run)):
            yield " ".join(run)
        else:
            yield from run


def _signs_apart(text: str, is_key: Callable[[str], bool]) -> Iterator[str]:
    for piece in text.split():
        is_signed = _ATTACHED_SIGN.match(piece) or (piece[0] in _SIGNS and is_key(piece[1:]))
        if is_signed and not is_key(piece):
            yield piece[0]
            yield piece[1:]
        else:
            yield piece


def _check_word(text: str, word: str, is_signed: bool) -> None:
    if is_signed and word.startswith("("):
        raise _fault(text, "a sign goes before each word, and not before brackets")
    if is_signed and not re.search(r"\w", word):
        raise _fault(text, f"a sign must be followed by a word, not by {shown(word)}")
    if _UNSPACED_SUM.search(word):
        raise _fault(text, "put a space before each sign")


def _fault(text: str, problem: str) -> VsaError:
    return VsaError(f"{shown(text)}: {problem}; or give {setting('plain', True)} to read it as text")
