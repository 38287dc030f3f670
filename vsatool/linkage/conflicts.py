"""Whether two names or titles differ as those of relatives or variants do, and not as one does when it is retyped."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from nicknames import NickNamer
from rapidfuzz.distance import OSA, LCSseq

from vsatool.core.arrays import Ints
from vsatool.linkage.marks import marks_in, may_be_mark
from vsatool.linkage.spelling import with_units_joined

_DIGITS = re.compile(r"0*(\d+)")
_NOT_DIGITS = re.compile(r"\D+")
_CODE = re.compile(r"[a-z]{1,3}\d")  # such as x418, in which every character counts
_COURTESIES = frozenset(["mr", "mrs", "ms", "miss", "mx", "dr"])
_LETTERS_FOR_TWO_TYPOS = 6
_WORDS_OF_A_TITLE = 4  # a name of fewer may have dropped a first name and gained a last
_VOWELS = frozenset("aeiouy")


class Conflict(IntEnum):
    NONE = 0
    WORD = 1  # Ann Lee and Sam Lee
    MARK = 2  # Fund II and Fund III; 64GB and 128GB


class _Name(NamedTuple):
    text: str
    words: list[str]
    with_units: list[str]  # the words, of which a number and its unit are one
    marks: frozenset[str]  # and runs of digits


def conflicts_between(texts: Sequence[str], firsts: Ints, seconds: Ints) -> Ints:
    """Of pairs of texts in their one spelling, each given by its number."""
    keys, places = np.unique(firsts.astype(np.int64) * len(texts) + seconds, return_inverse=True)
    names = {code: _name(texts[code]) for code in np.union1d(firsts, seconds).tolist()}
    first_codes, second_codes = np.divmod(keys, len(texts))
    pairs = zip(first_codes.tolist(), second_codes.tolist(), strict=True)
    conflicts = [_conflict(names[first], names[second]) for first, second in pairs]
    return np.array(conflicts, int).take(places)


def _name(text: str) -> _Name:
    words = [word for word in text.split(" ") if word not in _COURTESIES]
    with_units = with_units_joined(" ".join(words)).split()
    return _Name(text, words, with_units, frozenset([*_DIGITS.findall(text), *marks_in(text)]))


def _conflict(first: _Name, second: _Name) -> Conflict:
    if first.marks and second.marks and _differ_only_in_marks(first, second):
        return Conflict.MARK
    replaced = _replaced_word(first.words, second.words) or _replaced_word(first.with_units, second.with_units)
    if replaced is None:
        return Conflict.NONE
    shorter, longer = sorted(replaced, key=len)
    if _CODE.match(shorter) and _CODE.match(longer):
        return Conflict.NONE if longer.startswith(shorter) else Conflict.MARK
    return Conflict.NONE if _may_be_one_word(shorter, longer) else Conflict.WORD


def _differ_only_in_marks(first: _Name, second: _Name) -> bool:
    """Each has a mark of its own, and one has all the other's plain words."""
    if first.marks <= second.marks or second.marks <= first.marks:
        return False
    first_digits, second_digits = _NOT_DIGITS.sub("", first.text), _NOT_DIGITS.sub("", second.text)
    are_regrouped = first_digits == second_digits and _DIGITS.findall(first.text) != _DIGITS.findall(second.text)
    first_plain, second_plain = _plain_words(first), _plain_words(second)
    return not are_regrouped and (first_plain <= second_plain or second_plain <= first_plain)


def _plain_words(name: _Name) -> set[str]:
    return {word for word in name.words if word.isalpha() and not may_be_mark(word)}


def _replaced_word(first: list[str], second: list[str]) -> tuple[str, str] | None:
    """The one word of each that the other lacks. In a name of three they must stand in one place."""
    if len(first) == len(second) == 1:
        return first[0], second[0]
    first_own, second_own = set(first).difference(second), set(second).difference(first)
    if len(first_own) != 1 or len(second_own) != 1:
        return None
    (first_word,), (second_word,) = first_own, second_own
    have_two_words = len(first) == len(second) == 2
    are_titles = min(len(first), len(second)) >= _WORDS_OF_A_TITLE
    if have_two_words or are_titles or first.index(first_word) == second.index(second_word):
        return first_word, second_word
    return None


def _may_be_one_word(shorter: str, longer: str) -> bool:
    """But for a typo, or as an initial, a short form or a nickname."""
    most_typos = 2 if len(longer) >= _LETTERS_FOR_TWO_TYPOS else 1
    if OSA.distance(shorter, longer) <= most_typos or longer.startswith(shorter) or longer.endswith(shorter):
        return True
    if _is_one_mark(shorter, longer) or _is_contraction(shorter, longer):
        return True
    return _are_nicknames(shorter, longer)


def _is_contraction(shorter: str, longer: str) -> bool:
    """The first letter and some of the consonants, as in blk or mfg."""
    rest_are_consonants = shorter.isalpha() and _VOWELS.isdisjoint(shorter[1:])
    if shorter[0] != longer[0] or not rest_are_consonants:
        return False
    return LCSseq.similarity(shorter, longer) == len(shorter)


def _is_one_mark(first: str, second: str) -> bool:
    """As jr and junior are, or 2 and ii."""
    if not may_be_mark(first) and not may_be_mark(second):
        return False
    return _name(first).marks == _name(second).marks


def _are_nicknames(shorter: str, longer: str) -> bool:
    """One of the other, or both of a longer name, as Liz and Beth are."""
    nicknamer = _nicknamer()
    of_shorter, of_longer = nicknamer.canonicals_of(shorter), nicknamer.canonicals_of(longer)
    if longer in of_shorter or shorter in of_longer:
        return True
    return any(len(name) > len(longer) for name in of_shorter & of_longer)


@cache
def _nicknamer() -> NickNamer:
    return NickNamer()
