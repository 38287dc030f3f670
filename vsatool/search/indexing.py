"""Making one segment of a word index. It needs nothing from any other segment."""

from typing import NamedTuple

import numpy as np

from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import Tokens
from vsatool.core.arrays import Floats, Ints
from vsatool.kernels.postings import invert
from vsatool.kernels.texts import Tally, tally
from vsatool.search.lexicon import AnalysedWords, analysed
from vsatool.search.weighting import idf
from vsatool.store.sections import Sections, narrowed
from vsatool.store.terms import sort_terms


class WeightedTerms(NamedTuple):
    """Texts as terms, and how much each term counts in a vector."""

    tokens: Tokens
    weights: Floats


class IndexedWords(NamedTuple):
    sections: Sections
    terms: WeightedTerms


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
        sections[f"{name}.norms"] = np.sqrt(tallied.squares).astype(np.float32)
    return IndexedWords(sections, terms)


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
