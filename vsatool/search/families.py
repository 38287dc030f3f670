"""Finding the other forms of a word among words that are indexed as they are written.

Nearly every form starts as its stem does, and so lies near it in a sorted dictionary. Each segment lists the few that
do not, such as "dying" for "die", as *aliases*.
"""

from collections.abc import Sequence

from vsatool.analysis.terms import Analyzer
from vsatool.store.terms import TermDictionary

_SHORT_TERM = 3


def family_prefix(term: str) -> str:
    """A stemmer often changes the last letter, as in "happi". A short stem keeps it, or it would fit too many words."""
    return term if len(term) <= _SHORT_TERM else term[:-1]


def alias(term: str, word: str) -> str:
    return f"{term} {word}"


def family_of(
    word: str, analyzer: Analyzer, dictionaries: Sequence[TermDictionary], aliases: Sequence[TermDictionary]
) -> list[str]:
    """The word itself, and then the others that have its term."""
    term = analyzer.term(word)
    alias_start = alias(term, "")
    candidates: set[str] = set()
    for dictionary in dictionaries:
        candidates.update(dictionary.words(dictionary.starting_with(family_prefix(term))))
    for dictionary in aliases:
        entries = dictionary.words(dictionary.starting_with(alias_start))
        candidates.update(entry.removeprefix(alias_start) for entry in entries)
    others = sorted(candidates - {word})
    their_terms = analyzer.terms(others)
    return [word] + [other for other, its_term in zip(others, their_terms, strict=True) if its_term == term]
