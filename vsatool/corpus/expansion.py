"""Query expansion: a small TE model of the best hits suggests more words.

A word's strength is its frequency in those hits, which is the usual feedback step, plus its syntagmatic and
paradigmatic association with the query. One setting serves all corpora; docs/quality.md has what each part adds.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsatool.analysis.terms import is_stop
from vsatool.analysis.tokens import tokenize
from vsatool.core.arrays import Array, group_of, ratio
from vsatool.kernels.texts import tally
from vsatool.search.hits import top
from vsatool.text.ranking import Term, TextIndex, Weighted
from vsatool.words.measures import paradigmatic, syntagmatic
from vsatool.words.memory import SmallMemory

DOCUMENTS = 10
WORDS = 50
ADDED_SHARE = 0.65  # of the new query's weight
TE_WEIGHT = 0.1  # of each TE measure, where frequency has 1
RADIUS = 3


class Expansion(NamedTuple):
    weighted: Weighted
    added: tuple[tuple[str, float], ...]  # the new words and their weights, where a word of the query had 1
    spellings: dict[int | None, str]


def expand(text: TextIndex, terms: Sequence[Term], best_hits: Sequence[bytes]) -> Expansion:
    """`terms` are the query's known words, and `best_hits` the texts that they find, best first."""
    words = tokenize(best_hits, str)
    tokens = text.analyzer.apply(words)
    size, usable = len(tokens.words), ~is_stop(tokens.words)
    ids = np.array([text.vocabulary.id(term) or 0 for term in tokens.words])
    rarity = text.idf(ids) * usable
    own = {term: number for number, term in enumerate(tokens.words)}
    priming = Counter(own[term.term] for term in terms if term.term in own)

    def normalised(values: Array) -> Array:
        return ratio(values * rarity, (values * rarity).sum())

    strength = normalised(np.bincount(tokens.ids, 1 / (group_of(tokens.starts) + 2), size))  # earlier hits count more
    memory = SmallMemory(np.where(usable[tokens.ids], tokens.ids, -1), tokens.starts, size, RADIUS)
    for measure in (syntagmatic, paradigmatic):
        values = measure(memory, priming, None).values
        values[list(priming)] = 0
        strength += TE_WEIGHT * normalised(values)
    frequency = tally(tokens.ids, tokens.starts, rarity).document_frequency
    shared = frequency >= min(2, len(best_hits))  # or one hit's topic misleads
    shared[list(priming)] = True
    chosen = [number for number in top(strength * shared, WORDS).tolist() if strength[number] and shared[number]]

    weights = {number: ADDED_SHARE * len(terms) * strength[number] / strength[chosen].sum() for number in chosen}
    counts = {known: times * (1 - ADDED_SHARE) for known, times in Counter(term.id or 0 for term in terms).items()}
    for known, weight in zip(ids[chosen].tolist(), weights.values(), strict=True):
        counts[known] = counts.get(known, 0) + weight
    spelt = dict(zip(text.analyzer.terms(words.words)[::-1], words.words[::-1], strict=True))
    added = tuple((spelt[tokens.words[n]], float(weights[n] / (1 - ADDED_SHARE))) for n in chosen if n not in priming)
    return Expansion(
        text.from_counts(counts), added, {int(ids[number]): spelt[tokens.words[number]] for number in chosen}
    )
