"""Numbering every run of n words in some texts."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from vsatool.concordance.running_text import NOTHING, RunningText
from vsatool.core.arrays import Ints, offsets_of
from vsatool.core.errors import VsaError, setting

MOST_WORDS = 12  # in a run; each takes about 7 more bytes for every word of the text

_BREAK = r"""(?x)
      [.!?:;,)\]"'”’»] (?<!s['’]) [*_'"”’»]*+ (?=\s)  # but not in 3.14, nor in "the boys' toys"
    | [(\[“«…—–|。、，；：！？।،؟\f]                     # marks that need no space
    | -- | \s[-"'‘]                                   # dashes and opening quotes, but no hyphen or apostrophe
    | \n [^\S\n]*+ \n                                 # the end of a paragraph
"""


class Ngrams:
    """The distinct runs of `size` words that pass no break, numbered in the order of their words' numbers.

    Positions are put in order by a radix sort, from a run's last word to its first. So each pass numbers the runs of
    one more word.
    """

    def __init__(self, texts: Sequence[RunningText], size: int, unbroken: bool) -> None:
        """The texts must number their words alike."""
        by_text = [list(text.pieces()) for text in texts]
        pieces = [piece for of_text in by_text for piece in of_text]
        piece_offsets = offsets_of([len(piece.items) for piece in pieces])
        self._words = words = np.concatenate([piece.items for piece in pieces])
        if len(words) > np.iinfo(np.int32).max:
            raise VsaError(f"{setting('ngram')} takes up to 2 billion words; choose some with {setting('where')}")
        self._no_word = int(words.max(initial=0)) + 1
        word_before = np.insert(words, 0, self._no_word)
        breaks = [piece.starts for piece in pieces]
        if unbroken:
            breaks = [starts for text in texts for starts in _stretches(text)]
        for offset, starts in zip(piece_offsets[:-1], breaks, strict=True):
            word_before[offset + starts] = self._no_word

        self._levels: list[tuple[Ints, Ints]] = []  # for each length, the run at each position, and the runs' counts
        positions: Ints = np.arange(len(words), dtype=np.int32)
        positions, offsets = self._add_level(positions, words, np.array([0, len(words)], np.int32))
        for _ in range(size - 1):
            first_words = word_before[positions]
            positions -= 1
            positions, offsets = self._add_level(positions, first_words, offsets)
        self.size = size
        self._positions = positions[offsets[:-1]]  # one for each run

        run_at, _ = self._levels[-1]
        as_runs = (run_at[start:stop] for start, stop in pairwise(piece_offsets))
        self.pieces = []  # of each text, as runs
        for of_text in by_text:
            self.pieces.append([piece._replace(items=next(as_runs)) for piece in of_text])

    def __len__(self) -> int:
        return len(self._positions)

    def words_of(self, runs: Ints) -> list[Ints]:
        """The first word of each of some runs, then the second, and so on."""
        positions = self._positions.take(runs)
        return [self._words.take(positions + distance) for distance in range(self.size)]

    def halves(self, runs: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each way to cut some runs in two, the counts of their left parts and of their right parts."""
        positions = self._positions.take(runs)
        for cut in range(1, self.size):
            yield self._counts_at(positions, cut), self._counts_at(positions + cut, self.size - cut)

    def _counts_at(self, positions: Ints, length: int) -> Ints:
        run_at, counts = self._levels[length - 1]
        return counts.take(run_at.take(positions))

    def _add_level(self, positions: Ints, first_words: Ints, tail_offsets: Ints) -> tuple[Ints, Ints]:
        """Regroups positions from their tails, which are what follows a run's first word, to their whole runs.

        Transposing a sparse matrix is a counting sort, and takes a fifth of the time that NumPy's sorts do.
        """
        from scipy.sparse import csc_array  # which a list of single words need not wait for

        shape = (self._no_word + 1, len(tail_offsets) - 1)
        by_word = csc_array((positions, first_words, tail_offsets), shape).tocsr()
        kept = by_word.indptr[self._no_word]
        positions, tails = by_word.data[:kept], by_word.indices[:kept]

        is_edge = np.zeros(kept + 1, bool)
        is_edge[1:-1] = tails[1:] != tails[:-1]
        is_edge[by_word.indptr[:-1]] = True
        offsets = np.flatnonzero(is_edge).astype(np.int32)
        run_at = np.full(len(self._words), NOTHING, np.int32)
        run_at[positions] = np.cumsum(is_edge[:-1], dtype=np.int32) - 1
        self._levels.append((run_at, np.diff(offsets)))
        return positions, offsets


def _stretches(text: RunningText) -> Iterator[Ints]:
    """For each piece, the offsets of the stretches of words between its breaks."""
    records = text.records
    path = records.store.path
    if records.body is None:
        raise VsaError(f"{path}: {setting('unbroken')} needs a corpus store, and this is a table")
    for segment in records.segments:
        members = text.members(segment)
        documents = map(records.body.source.raw, (records.segments.offsets[segment] + members).tolist())
        stretches = re.sub(_BREAK, "\0", b"\0".join(documents).decode()).encode().split(b"\0")
        starts = records.analyzer.tokenizer.tokenize(stretches, lambda _: str(path)).starts
        if starts[-1] != np.diff(records.body.text.index.postings[segment].starts)[members].sum():
            raise VsaError(f"{path}: was built with other rules for words; build it again")
        yield starts
