"""What every word model starts from: a vocabulary, the text as ids, and the counts of words that stand close."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from vsatool.analysis.tokens import tokenize
from vsatool.build.session import Job, Spill
from vsatool.core.arrays import Array, offsets_of, spans_of
from vsatool.core.errors import VsaError
from vsatool.kernels import pairs
from vsatool.readers.documents import Piece, read_documents
from vsatool.store.strings import write_vocabulary
from vsatool.words.lexicon import Counted, Numbered, counted
from vsatool.words.scanning import Scan
from vsatool.words.settings import WordSettings

T = TypeVar("T")
_BAND_TOKENS = 1 << 20  # rows are merged in bands of words with about this many occurrences
_MOST_BANDS = 2048


class Text:
    """A corpus as word ids. Ids fall with frequency, so that the gaps in a row of counts are small."""

    def __init__(self, job: Job, settings: WordSettings, unbound: frozenset[str]) -> None:
        self._job = job
        self._scan = scan = Scan(job, settings)
        self._shards: Spill[Numbered] = job.spill()
        self.documents = 0
        for shard in scan.map(_read):
            self._shards.append(scan.lexicon.add(shard))
            self.documents += len(shard.starts) - 1
        seen, counts = scan.lexicon.words, scan.lexicon.counts
        bound = np.array([word not in unbound for word in seen]) if unbound else np.ones(len(seen), bool)
        order = np.argsort(-counts, kind="stable")
        order = order[(bound & (counts >= settings.min_count))[order]]
        if not len(order):
            raise VsaError(
                f"{job.sources[0].name}: no word but stop words occurs {settings.min_count} times or more; "
                "lower --min-count, or give more text"
            )
        self._rare = int(bound.sum()) - len(order)
        self._ids = np.full(len(seen), -1, np.int32)
        self._ids[order] = np.arange(len(order))
        self.words = [seen[number] for number in order.tolist()]
        self.counts = counts[order]

    def __len__(self) -> int:
        return len(self._shards)

    def shards(self) -> Iterator[Numbered]:
        """`known[ids]` gives the text; a word outside the vocabulary is -1, and holds its place."""
        return (shard._replace(known=self._ids[shard.known]) for shard in self._shards)

    def write(self, hidden: frozenset[str]) -> dict[str, Any]:
        """Writes the vocabulary, with the words to keep out of ranked answers, and returns the header's counts."""
        write_vocabulary(self._job.writer, "words", self.words)
        self._job.writer.add("counts", self.counts)
        self._job.writer.add("hidden", np.array([n for n, word in enumerate(self.words) if word in hidden], np.int64))
        read = {"documents": self.documents, "tokens": self._scan.lexicon.tokens, "unit": self._scan.files.unit}
        return {**read, "items": len(self.words), "noun": "words", "rare_words": self._rare}


def _read(pieces: list[Piece]) -> Counted:
    documents = read_documents(pieces)
    return counted(tokenize(documents.texts, documents.place_of))


class Cooccurrences:
    """Each shard's counts, cut into bands of words and kept on disk, until `bands` adds them up."""

    def __init__(self, job: Job, text: Text, weights: Array) -> None:
        self._job, self._words = job, len(text.words)
        mass = offsets_of(text.counts)
        cuts = np.searchsorted(mass, np.arange(0, mass[-1], max(_BAND_TOKENS, mass[-1] // _MOST_BANDS)))
        self.edges = np.unique(np.append(cuts, self._words))
        self.totals = np.zeros(self._words, np.int64)  # of each word's counts, before and after
        self._pieces: Spill[pairs.Rows] = job.spill()
        tasks = ((shard, weights, self._words) for shard in text.shards())
        for rows in job.map("counting", _count, tasks, len(text)):
            self.totals[rows.words] += rows.totals
            for a, b in pairwise(np.searchsorted(rows.words, self.edges).tolist()):
                bounds = rows.bounds[a : b + 1]
                piece = pairs.Rows(
                    rows.data[bounds[0] : bounds[-1]], rows.words[a:b], bounds - bounds[0], rows.totals[:0]
                )
                self._pieces.append(piece)

    def bands(self, finish: Callable[[pairs.Rows, int, int], T]) -> Iterator[T]:
        """`finish(rows, first word, last word + 1)` for each band in turn, run where its rows were added up."""
        count = len(self.edges) - 1
        tasks = (
            ([self._pieces[n] for n in range(band, len(self._pieces), count)], self._words, finish, first, stop)
            for band, (first, stop) in enumerate(pairwise(self.edges.tolist()))
        )
        return self._job.map("merging", _merge, tasks, count)


def _count(shard: Numbered, weights: Array, words: int) -> pairs.Rows:
    return pairs.count_pairs(shard.known.take(shard.ids), shard.starts, weights, words)


def _merge(
    pieces: list[pairs.Rows], words: int, finish: Callable[[pairs.Rows, int, int], T], first: int, stop: int
) -> T:
    offsets = offsets_of([len(piece.data) for piece in pieces])
    spans = np.concatenate([spans_of(piece.bounds + offset) for piece, offset in zip(pieces, offsets, strict=False)])
    owners, data = np.concatenate([piece.words for piece in pieces]), np.concatenate([piece.data for piece in pieces])
    order = np.argsort(owners, kind="stable")
    return finish(pairs.sum_rows(data, owners[order], spans[order], words), first, stop)
