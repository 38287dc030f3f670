"""What a word that may be misspelt stands for. One ranking serves `word~`, `fuzzy` and the suggestions in notes.

It is a noisy channel: a spelling is likely if it is cheap to mistype as the word, and many records hold it. A *slip*
adds, drops or changes a letter, or swaps two.
"""

import math
import re
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from vsatool.analysis.tokens import without_accents
from vsatool.core import limits
from vsatool.core.errors import shown
from vsatool.search.word_index import WordIndex
from vsatool.store.dictionary import Sieve

_LETTERS_PER_SLIP = 3  # as in Elasticsearch's AUTO, but with a third slip for long words
_USUAL_SLIPS = 2
_MOST_SLIPS = 3
_SHORTEST_STEM = 6  # letters, among which one slip hardly makes another word
_LONGEST_ENDING = 5  # as in -ation
_MOST_TRIED = 16  # enough for a common word's misspellings, and few enough to cost less than the sieve does

# These were chosen on the odd lines of the misspellings that scripts/quality.py reads. A slip costs 1.
_OTHER_FIRST_LETTER = 0.5
_OTHER_OUTLINE = 0.25
_PER_LOG_FREQUENCY = 0.25
_OTHER_FORM = 2.25  # the whole cost of "walking" for walked: more than a changed letter's, unless that is the first
_CLOSE = 1.0  # a spelling that costs at most so much more than the likeliest is its rival
_MOST_RIVALS = 3


def likely_spellings(
    word: str, indexes: Sequence[WordIndex], most_slips: int | None = None, with_parts: bool = False
) -> dict[str, float]:
    """The words of the indexes that are spelt nearly so and their costs, likeliest first.

    The word itself is among them if an index has it in any form. `with_parts` adds the parts of words in camelCase.
    """
    costs = {}
    for spelling in _within_reach(word, indexes, with_parts):
        if most_slips is None or OSA.distance(word, spelling) <= most_slips:
            frequency = sum(index.frequency_of(spelling) for index in indexes)
            costs[spelling] = _cost_of_typing(word, spelling) - _commonness(frequency)
    if frequency := sum(index.family(word).document_frequency for index in indexes):
        costs.setdefault(word, _OTHER_FORM - _commonness(frequency))
    likeliest = sorted(costs, key=lambda spelling: (costs[spelling], spelling))[:_MOST_TRIED]
    return {spelling: costs[spelling] for spelling in likeliest}


def rivals(costs: dict[str, float]) -> list[str]:
    """The likeliest of some spellings, and the few that are nearly as likely."""
    least = min(costs.values(), default=0)
    return [spelling for spelling, cost in costs.items() if cost <= least + _CLOSE][:_MOST_RIVALS]


def suggestion(word: str, indexes: Sequence[WordIndex]) -> str:
    """The end of a note on a word that the indexes lack; empty if nothing is spelt like it."""
    others = [spelling for spelling in likely_spellings(word, indexes) if spelling != word]
    return f"; the closest is {shown(others[0])}" if others else ""


def _within_reach(word: str, indexes: Sequence[WordIndex], with_parts: bool) -> list[str]:
    """More than the usual slips, and then other endings, are allowed only if no word is nearer."""
    if len(word) > limits.PATTERN_CHARACTERS:
        return []
    most_slips = min(len(word) // _LETTERS_PER_SLIP, _MOST_SLIPS)
    sieve = Sieve(word, most_lacking=most_slips, most_extra=most_slips)
    candidates = list({candidate for index in indexes for candidate in index.words_near(sieve)})
    if with_parts:
        candidates += [part for index in indexes for part in index.parts_near(sieve)]
    near = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=most_slips, limit=None)
    nearer = [match for match in near if match[1] <= _USUAL_SLIPS]
    return [spelling for spelling, _slips, _place in nearer or near] or _with_a_near_stem(word, indexes)


def _with_a_near_stem(word: str, indexes: Sequence[WordIndex]) -> list[str]:
    """The words whose stem is one slip from this one's, as that of "dictionaries" is for dictonary."""
    found = []
    for index in indexes:
        stem = index.analyzer.term(word)
        if len(stem) >= _SHORTEST_STEM:
            candidates = index.words_near(Sieve(stem[:-1], most_lacking=1, most_extra=2 + _LONGEST_ENDING))
            found += [other for other in candidates if OSA.distance(stem, index.analyzer.term(other)) == 1]
    return found


def _commonness(frequency: int) -> float:
    return _PER_LOG_FREQUENCY * math.log1p(frequency)


def _cost_of_typing(typed: str, meant: str) -> float:
    """People mostly get the first letter right, and keep a word's outlines: its letters, consonants and runs."""
    slips = OSA.distance(typed, meant)
    typed, meant = without_accents(typed) or typed, without_accents(meant) or meant
    other_letters = Indel.distance(sorted(typed), sorted(meant))
    other_consonants = OSA.distance(_consonants(typed), _consonants(meant))
    other_runs = OSA.distance(_undoubled(typed), _undoubled(meant))
    outlines = other_letters + other_consonants + other_runs
    return slips + _OTHER_OUTLINE * outlines + _OTHER_FIRST_LETTER * (typed[0] != meant[0])


def _consonants(word: str) -> str:
    return _undoubled(re.sub("[aeiouy]", "", word))


def _undoubled(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))
