"""Finding the other forms of a word among words that are indexed as they are written.

Nearly every form starts as its term does, and so lies near it in a sorted dictionary. Each segment lists the few that
do not, such as "dying" for "die" and "école" for "ecol", as *aliases*.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from vsatool.analysis.terms import STOP, Analyzer
from vsatool.store.terms import TermDictionaries

_SHORT_TERM = 3


def _family_prefix(term: str) -> str:
    """A stemmer often changes the last letter, as in "happi". A short stem keeps it, or it would fit too many words."""
    return term if len(term) <= _SHORT_TERM else term[:-1]


def _alias(term: str, word: str) -> str:
    return f"{term} {word}"


def aliases_among(words: list[str], terms: list[str], analyzer: Analyzer) -> Iterator[tuple[int, str]]:
    """Each alias, after the place of its word. `terms` has the term of each word."""
    changed = [(place, term) for place, term in enumerate(terms) if not words[place].startswith(term)]
    accented = [place for place, word in enumerate(words) if not word.isascii() and word not in analyzer.stop_words]
    changed += zip(accented, analyzer.terms_if_unaccented([words[place] for place in accented]), strict=True)
    for place, term in changed:
        if not words[place].startswith(_family_prefix(term)) and not term.startswith(STOP):
            yield place, _alias(term, words[place])


def family_of(
    word: str, analyzer: Analyzer, dictionaries: TermDictionaries, aliases: TermDictionaries
) -> list[list[str]]:
    """The words that have this one's term, with their accents or without, in a list for each term of their own."""
    wanted = {analyzer.term(word), *analyzer.terms_if_unaccented([word])}
    candidates = list({word, *_candidates(wanted, dictionaries, aliases)} - analyzer.stop_words)
    terms = dict(zip(candidates, analyzer.terms(candidates), strict=True))
    forms = {candidate for candidate, term in terms.items() if term in wanted}

    accented = list(filterfalse(str.isascii, candidates))
    if accented:
        unaccented_terms = zip(accented, analyzer.terms_if_unaccented(accented), strict=True)
        forms.update(candidate for candidate, term in unaccented_terms if term in wanted)

    forms_by_term = defaultdict(list)
    for form in sorted(forms):
        forms_by_term[terms[form]].append(form)
    return list(forms_by_term.values())


def _candidates(terms: Iterable[str], dictionaries: TermDictionaries, aliases: TermDictionaries) -> Iterator[str]:
    for term in terms:
        yield from dictionaries.words_starting_with(_family_prefix(term))
        alias_start = _alias(term, "")
        yield from (entry.removeprefix(alias_start) for entry in aliases.words_starting_with(alias_start))
