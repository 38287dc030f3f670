"""Queries on a TE store."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vsatool.core.arrays import Floats, Ints, ratio
from vsatool.core.errors import VsaError, setting, shown
from vsatool.query.tree import Options
from vsatool.search.hits import Hits
from vsatool.store.reader import Store
from vsatool.words import measures
from vsatool.words.measures import FROM_TRIPLES, MEASURES, Epsilon, Priming, Shares, Targets, WordScores, ppmi, select
from vsatool.words.memory import Memory
from vsatool.words.model import WordModel

if TYPE_CHECKING:
    from vsatool.words.triples import Triples

BLEND = "blend"
_LEAST_CONTEXTS = 100  # for senses: among few words, hardly any pair of stems is twice as common as by chance
# Chosen on the odd lines of the tests in docs/quality.md. Stems tell what is related, and triples what is synonymous.
STEMS, WORDS, TRIPLES = 0.75, 0.25, 1.25


class TensorModel(WordModel):
    description = "TE store"
    zero_is_unrelated = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.memory = Memory(store)
        self.triples: Triples | None = None
        if store.count("triples.squares"):
            from vsatool.words import triples  # which a store of order 2 need not wait for

            self.triples = triples.Triples(store)

    def measures(self, command: str) -> tuple[str, ...]:
        """Stores of formats 1 and 2 have no stems to blend."""
        return (BLEND, *MEASURES) if self.pools_forms else tuple(MEASURES)

    def scores(self, priming: Priming, targets: Targets, measure: str) -> WordScores:
        if measure == BLEND:
            return self._blended(priming, targets)
        return MEASURES[measure](self.memory, priming, targets)

    @cached_property
    def stems(self) -> Memory:
        return Memory(self.store, "stems.")

    @cached_property
    def stem_of(self) -> Ints:
        return self.store.array("stems.of", np.int32)

    @cached_property
    def commonest_forms(self) -> Ints:
        """For each stem, the commonest word that has it."""
        return np.unique(self.stem_of, return_index=True)[1]

    def _blended(self, priming: Priming, targets: Targets) -> WordScores:
        """The default measure: a weighted mean of cosines of positive PMI, over stems, over words and over triples.

        Stems cannot tell a priming word's own forms apart, so for those the words' cosine takes their weight.
        """
        priming_stems = Counter[int]()
        for word, times in priming.items():
            priming_stems[self.stem_of.item(word)] += times
        target_stems = select(self.stem_of, targets)
        by_words = ppmi(self.memory, priming, targets)
        by_stems = self._by_stems(priming_stems, target_stems, targets)
        is_own_form = np.isin(target_stems, list(priming_stems), kind="table")

        word_parts = np.where(is_own_form, WORDS + STEMS, WORDS) * by_words.values
        stem_parts = np.where(is_own_form, 0, STEMS) * by_stems.values
        values = word_parts + stem_parts
        triple_parts: Floats = np.zeros(len(values))
        if self.triples is not None:
            triple_parts = TRIPLES * select(self.triples.cosines(priming), targets)
            values = (values + triple_parts) / (STEMS + WORDS + TRIPLES)

        def shares(target: int) -> Shares:
            position = target if targets is None else list(targets).index(target)
            of_words = by_words.shares(target)
            of_stems = by_stems.shares(self.stem_of.item(target))
            parts = np.zeros(self.memory.words + 1)
            parts[of_words.ids] += _scaled(of_words.parts, word_parts[position])
            parts[self.commonest_forms[of_stems.ids]] += _scaled(of_stems.parts, stem_parts[position])
            parts[FROM_TRIPLES] = triple_parts[position]
            return Shares(np.append(np.arange(self.memory.words), FROM_TRIPLES), parts)

        return WordScores(values, shares, families=self.stem_of)

    def relatedness(self, word: int, commonest: int) -> Floats:
        """The cosines by stem alone, for the commonest form of each other stem. All other words get 0."""
        if not self.pools_forms:
            return super().relatedness(word, commonest)
        stem = self.stem_of.item(word)
        forms = self.commonest_forms[self.commonest_forms < commonest]
        values = np.zeros(commonest)
        values[forms] = ppmi(self.stems, {stem: 1}, range(len(forms))).values
        values[self.stem_of[:commonest] == stem] = 0
        return values

    def _by_stems(self, priming_stems: Priming, target_stems: Ints, targets: Targets) -> WordScores:
        if targets is not None and not measures.leading_words(targets):
            return ppmi(self.stems, priming_stems, target_stems.tolist())
        scores = ppmi(self.stems, priming_stems, range(int(target_stems.max()) + 1))
        return scores._replace(values=scores.values[target_stems])

    def subtracting(self, measure: str) -> tuple[str, Epsilon]:
        """Only cosines of two words' contexts will do, and an analogy must keep a word's forms apart."""
        if measure not in (BLEND, "ppmi", "hal"):
            raise VsaError(f"{self.store.path}: the measure {measure!r} cannot subtract words; use ppmi or hal")
        return "ppmi" if measure == BLEND else measure, measures.EPSILON_FOR_COUNTS

    def fill_gap(self, pieces: list[str], options: Options) -> Hits:
        from vsatool.words.gaps import fill_gap  # which other queries need not load

        return fill_gap(self, self.memory, self.triples, pieces, options)

    def cosines_among(self, words: Sequence[int], seen_from: int | None = None) -> Floats:
        from vsatool.words.matrices import ppmi_cosines  # SciPy is slow to import

        if seen_from is None:
            return ppmi_cosines(self.memory, words)
        if not self.pools_forms:
            return ppmi_cosines(self.memory, words, self.memory.contexts(seen_from))
        contexts = self.stems.contexts(self.stem_of.item(seen_from), _LEAST_CONTEXTS)
        return ppmi_cosines(self.stems, self.stem_of[list(words)].tolist(), contexts)

    def storage_vector(self, word: str) -> list[tuple[int, int, str]]:
        """The word's (T CF) pairs, strongest first, each with the word that T stands for."""
        from vsatool.words.pruning import signed_pairs  # which loads the code of a build

        ids = self.required_ids(word)
        if len(ids) > 1:
            raise VsaError(f"{setting('word')} takes one word, and {shown(word)} is {len(ids)}")
        pairs = signed_pairs(self.memory.entries(ids[0]), np.array(ids))
        order = np.argsort(-pairs.counts.astype(np.int64), kind="stable")
        strongest_first = zip(pairs.terms[order].tolist(), pairs.counts[order].tolist(), strict=True)
        return [(term, count, self.written(abs(term) - 1)) for term, count in strongest_first]


def _scaled(parts: Floats, total: float) -> Floats:
    return total * ratio(parts, parts.sum())
