"""What a term of a query stands for: a group of words at each of some places in a row.

That is all that scorers, snippets and concordances know of a term. Patterns have their syntax in `query/grammar.py`.
"""

import re
from collections.abc import Callable, Sequence
from fnmatch import translate
from itertools import accumulate, chain, compress, pairwise
from operator import mul

from vsatool.analysis.terms import Analyzer
from vsatool.core import limits
from vsatool.core.errors import VsaError, shown
from vsatool.kernels.postings import ANY_WORD
from vsatool.query.tree import GAP, Pattern, Phrase, Term, Typo, Word
from vsatool.search.word_index import Group, TextField, WordIndex
from vsatool.store.dictionary import Sieve

Spans = list[list[int]]  # for each segment, as in a `Group`

# What a spelling counts for, where the one before it counts 1. BM25 gives at most 2.5 for any number of matches, and
# 0.5 for one match in a text of three times the mean length.
_LESS_LIKELY = 0.2


def expand(term: Term, field: TextField) -> list[Group]:
    """The group of a field's words that may stand at each of a term's places."""
    return [_group_of(word, field, term.is_exact) for word in term.words]


def _group_of(word: Word | Pattern, field: TextField, is_exact: bool) -> Group:
    index = field.index
    look_up = index.as_written if is_exact else index.family
    if isinstance(word, Word):
        return look_up(word.text)
    if isinstance(word, Typo):
        return _any_of([look_up(spelling) for spelling in (*word.spellings, word.text)], index)
    spans = _spans_of_wildcards(word, index)
    return index.group(spans, index.totals.documents) if word == GAP else field.group_of(spans)


def tiers_of(typo: Typo, is_held: Callable[[Term], bool], other_form: float) -> list[tuple[Term, float]]:
    """Ever wider readings of a word, among which its weight is shared, so that a record with a nearer one gets more.

    They have one IDF, or a rare misspelling would count for more than the right word.
    """
    text, column, leading = typo.text, typo.column, typo.leading
    less_likely = min(other_form, _LESS_LIKELY)
    # Each reading has what it counts for, where the one before it counts 1.
    steps: dict[Term, float] = {}
    for count in range(1, len(leading) + 1):
        steps[Phrase((Typo(text, spellings=leading[:count]),), column)] = other_form
    steps[Typo(text, column, spellings=leading)] = other_form
    others = [spelling for spelling in typo.spellings if spelling not in (text, *leading)]
    if others and text in leading:
        is_a_slip = others[0] == typo.spellings[0]  # since the store has a far commoner word that is spelt like it
        steps[Typo(text, column, spellings=(others[0],))] = other_form if is_a_slip else less_likely
    steps[typo] = less_likely
    tiers = list(filter(is_held, steps))
    levels = accumulate([steps[tier] for tier in tiers[1:]], mul, initial=1.0)
    shares = [level - next_level for level, next_level in pairwise([*levels, 0])]
    return list(zip(tiers, shares, strict=True))


def _any_of(groups: Sequence[Group], index: WordIndex) -> Group:
    """A word's spellings are as rare as the commoner of the likeliest two, since the likeliest may be a slip too."""
    frequencies = [group.document_frequency for group in groups if group.idf]
    return index.group(_united([group.spans for group in groups]), max(frequencies[:2], default=0))


def _united(several: Sequence[Spans]) -> Spans:
    """Each word's span comes once, and in order, so that the same words give the same spans."""
    united = []
    for of_segment in zip(*several, strict=True):
        edges = list(chain.from_iterable(of_segment))
        distinct = set(zip(edges[::2], edges[1::2], strict=True))
        united.append(list(chain.from_iterable(sorted(distinct))))
    return united


def _is_prefix(pattern: Pattern) -> bool:
    return pattern.typed == f"{pattern.text}*"


def _spans_of_wildcards(pattern: Pattern, index: WordIndex) -> Spans:
    if pattern == GAP:
        return [ANY_WORD] * len(index.postings)
    if _is_prefix(pattern):
        prefix, with_sharp_s = pattern.text, pattern.text.replace("ss", "ß")
        spans = index.starting_with(prefix)
        return spans if with_sharp_s == prefix else _united([spans, index.starting_with(with_sharp_s)])
    typed = pattern.typed
    sure_letters = pattern.text.replace("ss", "")  # which also stands for ß
    most_extra = limits.WORD_CHARACTERS if "*" in typed else len(typed) - len(sure_letters)
    sieve = Sieve(sure_letters, 0, most_extra, prefix=re.split(r"[*?]|ss", typed)[0])
    spans = []
    distinct_words: set[str] = set()
    for segment, postings in enumerate(index.postings):
        numbers, words = index.sieved(segment, sieve)
        fits = fitting(pattern, words, index.analyzer)
        distinct_words.update(compress(words, fits))
        if len(distinct_words) > limits.PATTERN_WORDS:
            raise VsaError(f"{shown(typed)} fits more than the limit of {limits.PATTERN_WORDS:,} words; add a letter")
        spans.append(postings.spans(compress(numbers.tolist(), fits)))
    return spans


def spans_as_typed(word: Word | Pattern, index: WordIndex, endings: Sequence[str] = ()) -> Spans:
    """For each segment, the postings of a pattern's words, or of a word in just this form or with one of `endings`."""
    if isinstance(word, Word):
        forms = [word.text + ending for ending in ("", *endings)]
    elif isinstance(word, Typo):
        from vsatool.search.typos import likely_spellings  # which most queries need not wait for

        forms = [word.text, *likely_spellings(word.text, [index], word.most_slips)]
    else:
        return _spans_of_wildcards(word, index)
    return _united([index.in_this_form(form).spans for form in forms])


def fitting(wanted: Word | Pattern, words: list[str], analyzer: Analyzer, is_exact: bool = False) -> list[bool]:
    """Whether each of some words that have no index may stand for one that is wanted."""
    if not isinstance(wanted, Word | Typo):
        fits = re.compile(translate(wanted.typed)).match  # which never backtracks far, however many stars it has
        if "ss" in wanted.typed:
            return [bool(fits(word) or fits(word.replace("ß", "ss"))) for word in words]
        return list(map(bool, map(fits, words)))
    spellings = [wanted.text, *wanted.spellings] if isinstance(wanted, Typo) else [wanted.text]
    if is_exact:
        return [word in spellings for word in words]
    wanted_terms = set(analyzer.terms(spellings))
    return [term in wanted_terms for term in analyzer.terms(words)]


def why_absent(word: Word | Pattern, place: str) -> str:
    """The note on a word that a place, such as "the store", lacks."""
    if isinstance(word, Word):
        return f"the word {shown(word.text)} is not in {place}"
    if isinstance(word, Typo):
        return f"no word in {place} is spelt like {shown(word.text)}"
    if _is_prefix(word):
        return f"no word in {place} starts with {shown(word.text)}"
    return f"no word in {place} fits {shown(word.typed)}"
