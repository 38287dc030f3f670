"""Making one segment's word index and text vectors. They need nothing from any other segment."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vsatool.analysis.terms import Analyzer, is_stop
from vsatool.analysis.tokens import Tokens
from vsatool.analysis.word_parts import part_entries
from vsatool.core.arrays import Bools, Floats, Ints, Numbering, Vectors, batches
from vsatool.kernels.postings import invert
from vsatool.kernels.strings import WordNumbers
from vsatool.kernels.texts import Tally, place_words, tally
from vsatool.search.word_index import aliases_among, idf
from vsatool.store.dictionary import sort_terms
from vsatool.store.sections import PART_BYTES, Sections, narrowed

if TYPE_CHECKING:
    from vsatool.algebra import ArraySpace

_MOST_WORDS = 1 << 17  # past this, all are forgotten; the common ones soon come back
_LOCK = threading.Lock()

_WORDS_PER_VECTOR = 32  # words repeat, so a batch may have this many more of them than it may have vectors


class WeightedTerms(NamedTuple):
    """Texts as terms, and how much each term counts in a vector."""

    tokens: Tokens
    weights: Floats


class IndexedWords(NamedTuple):
    sections: Sections
    terms: WeightedTerms


class AnalysedWords(NamedTuple):
    terms: list[str]  # distinct, in order of first sight
    term_of_word: Ints
    is_stop: Bools  # for each term
    aliases: list[str]


class _Tallied(NamedTuple):
    terms: WeightedTerms
    tally: Tally
    totals: list[int]  # the records that have words, and their words but for stop words


def index_words(
    name: str, tokens: Tokens, analyzer: Analyzer, with_postings: bool, multiplicity: Ints | None = None
) -> IndexedWords:
    """Indexes words as they are written. `multiplicity` says how many records each text stands for."""
    words = analysed(tokens.words, analyzer)
    terms, tallied, totals = _tallied(tokens, words, multiplicity)
    order, dictionary = sort_terms(tokens.words)
    sections: Sections = {
        f"{name}.words": dictionary,
        f"{name}.aliases": sort_terms(words.aliases).data,
        f"{name}.frequencies": narrowed(tallied.document_frequency[words.term_of_word[order]]),
        f"{name}.totals": np.array(totals, np.int64),
    }
    if with_postings:
        sections |= _postings(name, tokens, order)
        sections[f"{name}.lengths"] = tallied.lengths
    return IndexedWords(sections, terms)


def index_parts(name: str, texts: Sequence[bytes]) -> Sections:
    """Lists the parts of the words in camelCase, which only the texts show, as tokens have no capitals."""
    return {f"{name}.parts": sort_terms(part_entries(texts)).data}


def weighted_terms(tokens: Tokens, analyzer: Analyzer, multiplicity: Ints) -> WeightedTerms:
    return _tallied(tokens, analysed(tokens.words, analyzer), multiplicity).terms


def _tallied(tokens: Tokens, words: AnalysedWords, multiplicity: Ints | None) -> _Tallied:
    terms = Tokens(words.terms, words.term_of_word.take(tokens.ids), tokens.starts)
    is_ranked = (~words.is_stop).astype(float)
    tallied = tally(terms.ids, terms.starts, is_ranked, multiplicity)

    has_words = np.diff(tokens.starts) > 0
    records_with_words = has_words if multiplicity is None else multiplicity[has_words]
    documents = int(records_with_words.sum())
    ranked_tokens = int(tallied.counts[is_ranked > 0].sum())
    weights = idf(tallied.document_frequency, documents) * is_ranked
    return _Tallied(WeightedTerms(terms, weights), tallied, [documents, ranked_tokens])


def _postings(name: str, tokens: Tokens, order: Ints) -> Sections:
    place_in_order = np.empty(len(order), np.int32)
    place_in_order[order] = np.arange(len(order))
    postings, offsets = invert(place_in_order.take(tokens.ids), len(order))
    return {
        f"{name}.postings": postings,
        f"{name}.offsets": offsets.astype(np.uint32),
        f"{name}.starts": tokens.starts.astype(np.uint32),
    }


def analysed(words: list[str], analyzer: Analyzer) -> AnalysedWords:
    """The terms and aliases of distinct words that hold no NUL."""
    with _LOCK:
        try:
            lexicon = _lexicon_of(analyzer)
            result = lexicon.analyse(words)
        except BaseException:  # which may have left some words half learnt
            _lexicon_of.cache_clear()
            raise
        if len(lexicon) > _MOST_WORDS:
            _lexicon_of.cache_clear()
        return result


class _Lexicon:
    """Remembers the terms and aliases of the words that it has seen, since segments share most of their words.

    It looks a whole segment up at once, which a library's cache cannot. Without it, indexing 12 million words of
    Wikipedia takes 7% more CPU. What it remembers never shows in a result.
    """

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._word_numbers = WordNumbers()
        self._term_numbers = Numbering()
        self._term_of_word = np.zeros(0, np.int32)
        self._terms = np.zeros(0, object)
        self._is_stop = np.zeros(0, bool)
        self._aliases: dict[int, set[str]] = {}  # by word

    def __len__(self) -> int:
        return len(self._term_of_word)

    def analyse(self, words: list[str]) -> AnalysedWords:
        word_ids = self._word_numbers.of("\0".join([*words, ""]).encode())
        new_places = np.flatnonzero(word_ids >= len(self)).tolist()
        if new_places:
            self._learn([words[place] for place in new_places])
        term_ids, term_of_word = _renumbered(self._term_of_word.take(word_ids), len(self._terms))
        terms = self._terms.take(term_ids).tolist()
        return AnalysedWords(terms, term_of_word, self._is_stop.take(term_ids), self._aliases_of(word_ids))

    def _learn(self, words: list[str]) -> None:
        terms = self._analyzer.terms(words)
        for place, alias in aliases_among(words, terms, self._analyzer):
            self._aliases.setdefault(len(self) + place, set()).add(alias)
        self._term_of_word = np.concatenate([self._term_of_word, self._term_numbers.of(terms)])
        new_terms = list(self._term_numbers)[len(self._terms) :]
        self._terms = np.concatenate([self._terms, np.array(new_terms, object)])
        self._is_stop = np.concatenate([self._is_stop, is_stop(new_terms)])

    def _aliases_of(self, word_ids: Ints) -> list[str]:
        has_aliases = np.zeros(len(self), bool)
        has_aliases[list(self._aliases)] = True
        chosen = word_ids[has_aliases.take(word_ids)].tolist()
        return list({alias for word_id in chosen for alias in self._aliases[word_id]})


@lru_cache(1)
def _lexicon_of(analyzer: Analyzer) -> _Lexicon:
    return _Lexicon(analyzer)


def _renumbered(ids: Ints, id_count: int) -> tuple[Ints, Ints]:
    """The distinct ids in order of first sight, and the place of each id among them."""
    places = np.arange(len(ids))
    first_places = np.full(id_count, len(ids))
    np.minimum.at(first_places, ids, places)
    distinct = ids[first_places.take(ids) == places]
    new_ids = np.empty(id_count, np.int32)
    new_ids[distinct] = np.arange(len(distinct))
    return distinct, new_ids.take(ids)


def vector_batches(space: "ArraySpace", starts: Ints) -> Iterator[tuple[int, int]]:
    """Runs of texts whose vectors, and whose words' vectors, are few enough to hold at once."""
    most_texts = PART_BYTES // space.vector_bytes
    return batches(starts, _WORDS_PER_VECTOR * most_texts, most_texts)


def document_vectors(space: "ArraySpace", terms: WeightedTerms, positional: bool) -> Vectors:
    """§6.2: the sum of each word's vector, weighted and bound to its position; or plain Random Indexing."""
    tokens, weights = terms
    is_summed = weights > 0
    if len(tokens.ids) < len(weights):  # a small part of a segment, perhaps as its vectors are large
        is_summed &= np.bincount(tokens.ids, minlength=len(weights)) > 0
    vectors = space.elemental("term", compress(tokens.words, is_summed.tolist()))
    vector_of_term = np.cumsum(is_summed) - 1
    placed = place_words(tokens.ids, tokens.starts, vector_of_term, weights)
    if not positional:
        placed.positions.fill(np.nan)
    return space.bundle(vectors, *placed)
