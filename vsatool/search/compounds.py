"""The compounds that hold a word, as Hausratversicherung holds Versicherung. The store's own words are the lexicon."""

import re
from collections.abc import Iterator

from vsatool.analysis.tokens import without_accents
from vsatool.core import limits
from vsatool.search.word_index import WordIndex, starts_of_forms
from vsatool.store.dictionary import Sieve

_LINKS = ("", "s", "e", "n", "en", "er", "es")  # between the parts, as in Arbeit-s-zeit
# What often starts or ends a word without being a part of it, as ver- and -ende do.
_AFFIX_LIST = "ver ent zer ont her for end ende ande ing ring ning ling sten ung isch lich heit keit schaft"
_AFFIXES = frozenset(_AFFIX_LIST.split())
_SHORTEST_PART = 3
_LIKELY_PART = 4  # letters on both sides of a cut, which few words have by accident
_SURE_PART = 6  # letters that hardly stand in a word by accident
_FEW_WORDS = 20_000  # of running text; a store with fewer lacks most of the words that its compounds are made of


def compounds_with(word: str, index: WordIndex) -> Iterator[str]:
    if len(word) < _SHORTEST_PART or not word.isalpha() or index.analyzer.term(word) in _AFFIXES:
        return
    for start in set(map(without_accents, starts_of_forms(word, index.analyzer))):
        sure_letters = re.sub("ss|[aeiou]", "", start)  # the rest may be written with accents, or as ß
        for compound in index.words_near(Sieve(sure_letters, 0, limits.WORD_CHARACTERS)):
            letters = without_accents(compound)
            places = [found.start() for found in re.finditer(start, letters)] if start in letters else []
            if any(_is_a_part(word, letters[:place], letters[place:], index) for place in places):
                yield compound


def _is_a_part(word: str, before: str, onwards: str, index: WordIndex) -> bool:
    """Whether a compound, which is `before + onwards` without accents, has a form of the word where those two meet."""
    term = index.analyzer.term(word)
    part = without_accents(word)
    if not onwards.startswith(part) and len(term) >= _LIKELY_PART:
        part = term
    if index.analyzer.term(onwards) == term:
        after = ""
    elif onwards.startswith(part):
        after = onwards.removeprefix(part)
    else:
        return False
    if before and not _may_stand_beside(part, [before.removesuffix(link) for link in _LINKS], index):
        return False
    return not after or _may_stand_beside(part, [after.removeprefix(link) for link in _LINKS], index)


def _may_stand_beside(part: str, rests: list[str], index: WordIndex) -> bool:
    """`rests` is the rest of a compound, first whole and then without each link. A short part needs a word there."""
    rest = rests[0]
    if len(rest) < _SHORTEST_PART or not _AFFIXES.isdisjoint(rests):
        return False
    if len(part) >= _SURE_PART:
        return True
    if len(part) < _LIKELY_PART:
        return any(len(other) >= _LIKELY_PART and index.frequency_of(other) for other in set(rests))
    if len(rest) >= _LIKELY_PART and index.totals.ranked_tokens < _FEW_WORDS:
        return True
    return any(len(other) >= _SHORTEST_PART and index.family(other).idf for other in set(rests))
