"""The words of a corpus's text or of one column, across all segments.

A *text* is a document, or one of a column's distinct cells. No segment knows of another, so what the whole store
decides, such as a word's IDF, is summed here when it is asked for.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from msgspec import Struct

from vsatool.analysis.terms import Analyzer
from vsatool.core.arrays import ArrayOf, Element, Floats, Ints, ratio
from vsatool.core.threads import spread
from vsatool.kernels import postings, ranking
from vsatool.kernels.postings import Occurrences
from vsatool.kernels.ranking import Impacts
from vsatool.kernels.texts import sublinear_tf
from vsatool.search import weighting
from vsatool.search.families import family_of
from vsatool.search.postings import Postings
from vsatool.search.recent_impacts import RecentImpacts
from vsatool.store.reader import Store
from vsatool.store.sections import read_narrowed
from vsatool.store.terms import TermDictionaries, TermDictionary

_GROUPS_KEPT = 1 << 16


class Group(Struct, frozen=True):
    """Words that count as one: a word's forms, or all the words that start alike."""

    spans: list[list[int]]  # for each segment, the start and the end, in turn, of each word's postings
    idf: float  # 0 if the store has none of the words
    document_frequency: int


class Totals(Struct, frozen=True):
    documents: int  # the records that have words
    ranked_tokens: int  # their words, but for stop words


class Likeness(Struct, frozen=True):
    """A text that others are compared with."""

    words: list[str]  # one for each of its terms
    groups: list[Group]
    weights: Floats
    ceilings: Floats  # a word counts for no more in another text than it does in this one


class WordIndex:
    likeness_digits = 6  # which the stored norms are good for
    caveat: str | None = None  # what to say when phrases and prefixes cannot be exact

    def __init__(self, store: Store, name: str, analyzer: Analyzer, common_terms: frozenset[str] = frozenset()) -> None:
        self.analyzer = analyzer
        self._common_terms = common_terms
        self._store = store
        self._name = name
        self._forms = lru_cache(_GROUPS_KEPT)(self._find_forms)
        self.family = lru_cache(_GROUPS_KEPT)(self._find_family)  # a word in all its forms
        self._some_of_family = lru_cache(_GROUPS_KEPT)(self._find_some_of_family)
        self._recent_impacts = RecentImpacts()

    # What the whole store adds up to

    @cached_property
    def totals(self) -> Totals:
        documents, ranked_tokens = np.sum([*self._parts("totals", np.int64)], axis=0).tolist()
        return Totals(documents, ranked_tokens)

    @cached_property
    def mean_length(self) -> float:
        return max(self.totals.ranked_tokens, 1) / max(self.totals.documents, 1)

    def idf(self, document_frequency: int) -> float:
        return _remembered_idf(document_frequency, self.totals.documents) if document_frequency else 0.0

    # Looking words up

    def in_this_form(self, word: str) -> Group:
        """It is as rare as its family."""
        return self._some_of_family(word, (word,))

    def as_written(self, word: str) -> Group:
        """Likewise, but ss also stands for ß, as it does in capitals and in Switzerland."""
        if "ss" not in word:
            return self.in_this_form(word)
        forms = chain.from_iterable(self._forms(word))
        return self._some_of_family(word, tuple(form for form in forms if word in (form, form.replace("ß", "ss"))))

    def group(self, spans: list[list[int]], document_frequency: int) -> Group:
        return Group(spans, self.idf(document_frequency), document_frequency)

    def starting_with(self, prefix: str) -> list[list[int]]:
        """The spans of all words that start so. How many texts hold them is for the caller to count."""
        pairs = zip(self._dictionaries, self.postings, strict=True)
        return [segment.spans(dictionary.starting_with(prefix)) for dictionary, segment in pairs]

    def is_in_vectors(self, word: str) -> bool:
        """For a word that the store holds."""
        return word not in self.analyzer.stop_words and self.analyzer.term(word) not in self._common_terms

    def other_forms(self, word: str) -> list[str]:
        """The rest of its family that the store has."""
        return [form for form in chain.from_iterable(self._forms(word)) if form != word]

    def words_in(self, segment: int) -> list[str]:
        """In the order of their postings."""
        dictionary = self._dictionaries[segment]
        return dictionary.words(range(len(dictionary)))

    def words_like(self, word: str) -> Iterator[str]:
        """Where to look for what a misspelt word meant. Segments mostly repeat each other, so one is read whole."""
        first, *others = self._dictionaries
        yield from first.words(range(len(first)))
        for dictionary in others:
            yield from dictionary.words(dictionary.starting_with(word[:2]))

    def _find_forms(self, word: str) -> list[list[str]]:
        if word in self.analyzer.stop_words:
            return [[word]]
        return family_of(word, self.analyzer, self._all_dictionaries, self._aliases)

    def _find_family(self, word: str) -> Group:
        """Where the forms have several terms, the family is as rare as the commonest."""
        groups = [self._group_of(forms) for forms in self._forms(word)]
        if len(groups) == 1:
            return groups[0]
        by_segment = zip(*(group.spans for group in groups), strict=True)
        spans = [list(chain.from_iterable(of_segment)) for of_segment in by_segment]
        return self.group(spans, max(group.document_frequency for group in groups))

    def _find_some_of_family(self, word: str, forms: tuple[str, ...]) -> Group:
        group = self._group_of(forms)
        return self.group(group.spans, self.family(word).document_frequency) if group.idf else group

    def _group_of(self, forms: Sequence[str]) -> Group:
        """For forms that have one term."""
        first_ids, spans = self._all_dictionaries.find(forms, self._all_offsets)
        for stored, of_segment in zip(self.postings, spans, strict=True):
            if not stored.is_all_checked:
                stored.check(of_segment)
        document_frequency = 0
        for frequencies, term_id in zip(self._frequencies, first_ids, strict=True):
            if term_id >= 0:  # each form is stored with the frequency of its term
                document_frequency += frequencies.item(term_id)
        return self.group(spans, document_frequency)

    # Reading postings

    @cached_property
    def postings(self) -> list[Postings]:
        """For each segment; none in a store of vectors only."""
        segments = range(self._store.count(f"{self._name}.postings"))
        return [Postings(self._store, self._name, segment) for segment in segments]

    def occurrences(self, segment: int, groups: Sequence[Group]) -> Occurrences:
        stored = self.postings[segment]
        return postings.term_counts(stored.data, [group.spans[segment] for group in groups], stored.starts)

    def phrase_occurrences(self, segment: int, groups: Sequence[Group]) -> Occurrences:
        stored = self.postings[segment]
        return postings.phrase_counts(stored.data, [group.spans[segment] for group in groups], stored.starts)

    def bm25(self, segment: int, occurrences: Occurrences) -> Floats:
        """For each occurrence, before IDF."""
        lengths = self.postings[segment].lengths.take(occurrences.document)
        return weighting.bm25(occurrences.count, lengths, self.mean_length)

    def impacts(self, group: Group) -> Impacts:
        """`bm25` for the texts of all segments. It is remembered, since a batch's common words come again and again."""
        impacts = self._recent_impacts.get(group)
        if impacts is None:
            data = [stored.data for stored in self.postings]
            starts = [stored.starts for stored in self.postings]
            lengths = [stored.lengths for stored in self.postings]
            impacts = ranking.impacts(data, group.spans, starts, lengths, weighting.saturation(self.mean_length))
            self._recent_impacts.add(group, impacts)
        return impacts

    # Comparing texts

    def likeness(self, counts: Mapping[str, int]) -> Likeness:
        """SMART's lnc.ltc, which leaves IDF on the query's side so that the stored norms are local.

        It is scaled and capped so that an equal text scores 1, and none more. `counts` has one word for each term.
        """
        words = list(counts)
        groups = spread(self.family, words)
        frequencies = sublinear_tf(np.array(list(counts.values()), np.int64))
        ceilings = ratio(frequencies, np.linalg.norm(frequencies))
        weights = frequencies * np.array([group.idf for group in groups])
        return Likeness(words, groups, ratio(weights, weights @ ceilings), ceilings)

    def likeness_shares(self, segment: int, likeness: Likeness, occurrences: Occurrences) -> Floats:
        """What each occurrence of one of `likeness.groups` adds to its text's score."""
        norms = self._norms(segment).take(occurrences.document)
        weights_in_text = sublinear_tf(occurrences.count) / norms
        capped = np.minimum(weights_in_text, likeness.ceilings.take(occurrences.group))
        return capped * likeness.weights.take(occurrences.group)

    def _norms(self, segment: int) -> Floats:
        return self._store.array(f"{self._name}.norms", np.floating, segment)

    # The sections

    @cached_property
    def _dictionaries(self) -> list[TermDictionary]:
        return [TermDictionary(part) for part in self._parts("words", np.uint8)]

    @cached_property
    def _all_dictionaries(self) -> TermDictionaries:
        return TermDictionaries(self._parts("words", np.uint8))

    @cached_property
    def _all_offsets(self) -> list[memoryview]:
        return [stored.offsets for stored in self.postings]

    @cached_property
    def _aliases(self) -> TermDictionaries:
        return TermDictionaries(self._parts("aliases", np.uint8))

    @cached_property
    def _frequencies(self) -> list[Ints]:
        name = f"{self._name}.frequencies"
        sizes = [len(dictionary) for dictionary in self._dictionaries]
        return [read_narrowed(self._store, name, segment, size) for segment, size in enumerate(sizes)]

    def _parts(self, section: str, element: type[Element]) -> Iterator[ArrayOf[Element]]:
        name = f"{self._name}.{section}"
        return (self._store.array(name, element, segment) for segment in range(self._store.count(name)))


@lru_cache(_GROUPS_KEPT)
def _remembered_idf(document_frequency: int, documents: int) -> float:
    return float(weighting.idf(document_frequency, documents))
