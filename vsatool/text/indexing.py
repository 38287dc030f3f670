"""A build's second pass over text: a segment of word positions for each shard."""

from typing import Any, NamedTuple

import numpy as np

from vsatool.analysis.terms import idf, is_stop
from vsatool.analysis.tokens import Tokens
from vsatool.core.arrays import Array, spans_of
from vsatool.kernels.postings import invert, term_counts
from vsatool.kernels.texts import tally
from vsatool.store.strings import write_vocabulary
from vsatool.store.writer import Writer
from vsatool.words.lexicon import Lexicon, Numbered


class Segment(NamedTuple):
    """The field names are the sections' names."""

    terms: Array  # ids, rising
    bounds: Array  # of each term's list
    lists: Array
    starts: Array
    lengths: Array  # of each document, without stop words
    norms: Array  # of each document's tf·idf vector


class TermWeights:
    def __init__(self, lexicon: Lexicon, max_count: int | None = None) -> None:
        self._lexicon = lexicon
        self.words = lexicon.words
        self._by_id = np.array(self.words, object)
        self.ranking = idf(lexicon.document_frequency, lexicon.documents) * ~is_stop(self.words)
        self.vector = self.ranking * (lexicon.counts <= max_count) if max_count else self.ranking

    def write(self, writer: Writer, name: str) -> dict[str, Any]:
        """Writes the vocabulary, and returns what the header must hold for `TextIndex`."""
        write_vocabulary(writer, f"{name}.words", self.words)
        writer.add(
            f"{name}.holders",
            self._lexicon.document_frequency.astype(np.uint64 if self._lexicon.documents >> 32 else np.uint32),
        )
        writer.add(f"{name}.in_vectors", self.vector > 0)
        ranked = int(self._lexicon.counts[self.ranking > 0].sum())
        return {"documents": self._lexicon.documents, "terms": len(self.words), "ranked_tokens": ranked}

    def for_vectors(self, shard: Numbered) -> tuple[Tokens, Array]:
        return Tokens(self._by_id[shard.known].tolist(), shard.ids, shard.starts), self.vector[shard.known]


def make_segment(shard: Numbered, weights: Array) -> Segment:
    """`weights` holds the ranking weight of each of the shard's own ids."""
    order = np.argsort(shard.known)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    ids = ranks.take(shard.ids)
    lists, bounds = invert(ids, len(order))
    lengths = tally(ids, shard.starts, weights[order]).lengths
    held = term_counts(lists, spans_of(bounds).tolist(), shard.starts.astype(np.uint32))
    norms = np.sqrt(np.bincount(held.document, np.square(held.count * weights[order][held.group]), len(lengths)))
    return Segment(shard.known[order], bounds.astype(np.uint32), lists, shard.starts.astype(np.uint32), lengths, norms)


def write_segment(writer: Writer, name: str, segment: Segment) -> None:
    for section, part in segment._asdict().items():
        writer.add(f"{name}.{section}", part)
