"""The words of a column's texts, and the ways in which one word may stand for another."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from itertools import repeat

import numpy as np
from nicknames import NickNamer
from scipy import sparse

from vsatool.core.arrays import Bools, Ints, Numbering, group_of, offsets_of
from vsatool.linkage.numerics import EditedTexts, distinct_pairs
from vsatool.linkage.spelling import lexicon

_LETTERS_FOR_TYPOS = (3, 6)  # that the longer word needs for one typo, and for two
_DIGIT = re.compile(r"\d")
_CONSONANTS_AFTER_FIRST = re.compile(r".[b-df-hj-np-tv-xz]+")


class Relation(IntEnum):
    NONE = 0
    SAME_MARK = 1  # ii and 2
    NICKNAME = 2
    SHORT_FORM = 3  # an initial, a prefix or a contraction
    TYPO = 4
    OTHER_MARK = 5  # as near as a typo, but 1041 is not 1014


class Words:
    """The distinct words of some texts, numbered from the rarest to the commonest."""

    def __init__(self, texts: Sequence[str]) -> None:
        numbering = Numbering()
        by_first_sight = numbering.of(" ".join(texts).split())
        self.text_of_token = group_of(offsets_of([len(text.split()) for text in texts]))
        marks = np.ones(len(by_first_sight), bool)
        holds = sparse.csr_array((marks, (self.text_of_token, by_first_sight)), (len(texts), len(numbering)))
        text_counts = np.bincount(holds.indices, minlength=len(numbering))
        order = np.argsort(text_counts, kind="stable")
        self.tokens = np.argsort(order).take(by_first_sight)  # the words of all the texts, end to end
        self.text_counts = text_counts.take(order)
        self.spellings = np.array(list(numbering), object).take(order)
        self._numbers = {word: number for number, word in enumerate(self.spellings)}

        known = lexicon()
        self.lengths = np.fromiter(map(len, self.spellings), np.int32, len(order))
        self.initials = self.spellings.astype("U1")
        self.has_digit = np.fromiter(map(bool, map(_DIGIT.search, self.spellings)), bool, len(order))
        self.is_mark = self.has_digit | (self.lengths == 1) | self.among(known.marks)
        is_whole_cell = self.among(texts) & (self.text_counts == 1)  # as CO and DE are in a column of states
        self.is_minor = self.among([*known.legal_forms, *known.courtesies, *known.joining_words]) & ~is_whole_cell
        usual_spellings = [known.marks.get(word) or word for word in self.spellings]
        self._meanings = Numbering().of([word.lstrip("0") for word in usual_spellings])
        self._edits = EditedTexts(self.spellings.tolist())
        self._nicknames = self._nickname_keys()
        self._has_nickname = np.isin(np.arange(len(order)), self._nicknames // max(len(order), 1))

    def __len__(self) -> int:
        return len(self.spellings)

    def numbers_of(self, words: Iterable[str]) -> Ints:
        """The number of each word, or -1 if no text has it."""
        return np.fromiter(map(self._numbers.get, words, repeat(-1)), np.int64)

    def among(self, words: Iterable[str]) -> Bools:
        return np.isin(np.arange(len(self)), self.numbers_of(words))

    def relations(self, firsts: Ints, seconds: Ints) -> Ints:
        """The `Relation` of each pair of unequal words."""
        may_be_related = self._edits.lower_bounds(firsts, seconds) <= len(_LETTERS_FOR_TYPOS)
        may_be_related |= self.initials.take(firsts) == self.initials.take(seconds)
        may_be_related |= self._has_nickname.take(firsts) & self._has_nickname.take(seconds)
        may_be_related |= self._meanings.take(firsts) == self._meanings.take(seconds)
        some = np.flatnonzero(may_be_related)
        distinct_firsts, distinct_seconds, places = distinct_pairs(firsts[some], seconds[some])
        relations = np.zeros(len(firsts), np.uint8)
        relations[some] = self._relations(distinct_firsts, distinct_seconds).take(places)
        return relations

    def _relations(self, firsts: Ints, seconds: Ints) -> Ints:
        is_first_shorter = self.lengths.take(firsts) < self.lengths.take(seconds)
        shorter, longer = np.where(is_first_shorter, firsts, seconds), np.where(is_first_shorter, seconds, firsts)
        spellings = self.spellings.take(shorter), self.spellings.take(longer)
        edits = self._edits.distances(shorter, longer)
        is_near = edits <= np.searchsorted(_LETTERS_FOR_TYPOS, self.lengths.take(longer), "right")
        are_marks = self.is_mark.take(shorter) & self.is_mark.take(longer)
        is_short_form = edits == self.lengths.take(longer) - self.lengths.take(shorter)
        is_short_form &= self.initials.take(shorter) == self.initials.take(longer)
        is_short_form &= ~are_marks & ~self.has_digit.take(shorter)
        is_short_form[is_short_form] = list(map(_shortens, spellings[0][is_short_form], spellings[1][is_short_form]))
        tests = {
            Relation.SAME_MARK: self._meanings.take(shorter) == self._meanings.take(longer),
            Relation.OTHER_MARK: is_near & are_marks,
            Relation.NICKNAME: np.isin(shorter * len(self) + longer, self._nicknames),
            Relation.TYPO: is_near,
            Relation.SHORT_FORM: is_short_form,
        }
        return np.select(list(tests.values()), list(tests), Relation.NONE)

    def _nickname_keys(self) -> Ints:
        firsts, seconds = map(self.numbers_of, _nickname_pairs())
        return (firsts * len(self) + seconds)[(firsts >= 0) & (seconds >= 0)]


def _shortens(shorter: str, longer: str) -> bool:
    """Whether letters taken from a word are its start, or a contraction such as mfg."""
    return longer.startswith(shorter) or _CONSONANTS_AFTER_FIRST.fullmatch(shorter) is not None


@cache
def _nickname_pairs() -> tuple[list[str], list[str]]:
    """Both ways round: a name and its nickname, and two that shorten one name, as Liz and Beth do."""
    pairs = set()
    for name, nicknames in NickNamer().nickname_lookup.items():
        shorter = [nickname for nickname in nicknames if len(nickname) < len(name)]
        pairs |= {(one, other) for one in shorter for other in shorter}
        pairs |= {pair for nickname in nicknames for pair in ((name, nickname), (nickname, name))}
    return [first for first, _ in pairs], [second for _, second in pairs]
