"""The words of a corpus or a table in their order, read back from its index, and how they spread over its records."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Self

import numpy as np

from vsatool.concordance.matches import Finder, need_words, searched
from vsatool.core.arrays import Floats, Ints, offsets_of, ragged
from vsatool.records.stored import Records
from vsatool.search.scorers import Filter
from vsatool.search.word_index import Postings

NOTHING = -1  # in place of a run's number, where the text ends too soon for one to start
_DISPERSION_DIGITS = 12  # the rest is error from summing, which would part equal words


class Piece(NamedTuple):
    """Documents or cells, end to end. All the words of a record are in one piece."""

    items: Ints  # the number of the word, or of the run of words, that starts at each position
    starts: Ints  # the offsets of the texts
    records: Ints  # that of each text, within its segment


class Spread(NamedTuple):
    documents: Ints
    dispersion: Floats


class RunningText:
    """A corpus's text without its fields, or all the columns of words of a table, in the records that pass filters."""

    def __init__(self, records: Records, filters: list[Filter]) -> None:
        records.need_source("vocabulary")
        self.records = records
        self.fields = [records.body.text] if records.body else records.text_fields()
        need_words(records, self.fields)
        self._is_chosen = [searched(records, filters, segment) for segment in records.segments]
        vocabularies = [field.index.words_in(segment) for segment in records.segments for field in self.fields]
        self.words, self._word_numbers = merged(vocabularies)  # of all records, chosen or not

    def rest(self) -> Self:
        """The text of the other records."""
        rest = copy.copy(self)
        rest._is_chosen = [~is_chosen for is_chosen in self._is_chosen]
        return rest

    def members(self, segment: int) -> Ints:
        return np.flatnonzero(self._is_chosen[segment])

    def counts(self) -> Ints:
        """How often each of `words` occurs."""
        counts = np.zeros(len(self.words), np.int64)
        for segment in self.records.segments:
            for numbers, in_order, _ in self._fields_in(segment):
                counts[numbers] += np.bincount(in_order, minlength=len(numbers))
        return counts

    def pieces(self, renumbering: Ints | None = None) -> Iterator[Piece]:
        """A piece for each segment. A word's number is its place in `words`, or what `renumbering` has there."""
        for segment in self.records.segments:
            words: list[Ints] = [np.zeros(0, np.int32)]
            lengths: list[Ints] = [np.zeros(0, np.int64)]
            for numbers, in_order, offsets in self._fields_in(segment):
                renumbered = numbers if renumbering is None else renumbering[numbers]
                words.append(renumbered.take(in_order))
                lengths.append(np.diff(offsets))
            records = np.tile(self.members(segment), len(self.fields))
            yield Piece(np.concatenate(words), offsets_of(np.concatenate(lengths)), records)

    def _fields_in(self, segment: int) -> Iterator[tuple[Ints, Ints, Ints]]:
        """For each field, its vocabulary as places in `words`, its texts as places in that, and their offsets."""
        members = self.members(segment)
        for field, numbers in zip(self.fields, self._word_numbers[segment * len(self.fields) :], strict=False):
            texts = members if field.codes is None else field.codes(segment)[members]
            yield numbers, *_words_of(texts, field.index.postings[segment])

    def only_matches(self, pieces: Iterable[Piece], query: str) -> Iterator[Piece]:
        """A corpus's pieces with only the items at which a concordance's lines start."""
        finder = Finder(self.records, query)
        for segment, piece in enumerate(pieces):
            starts = finder.index.postings[segment].starts
            is_match = np.zeros(starts[-1], bool)
            is_match[finder.matches(segment).first] = True
            in_piece = np.repeat(self._is_chosen[segment], np.diff(starts))
            yield piece._replace(items=np.where(is_match[in_piece], piece.items, NOTHING))


def _words_of(texts: Ints, postings: Postings) -> tuple[Ints, Ints]:
    """The words of some of a segment's texts, end to end, and the texts' offsets."""
    words, starts = postings.word_numbers(), postings.starts.astype(np.int64)
    if np.array_equal(texts, np.arange(len(starts) - 1)):
        return words, starts
    positions, offsets = ragged(starts[:-1][texts], starts[1:][texts])
    return words.take(positions), offsets


def merged(vocabularies: Sequence[list[str]]) -> tuple[list[str], list[Ints]]:
    """All their words in alphabetical order, and each vocabulary as places in that list.

    Most are in order already, and merging those takes half as long as hashing their words does.
    """
    offsets = offsets_of(list(map(len, vocabularies)))
    words = np.fromiter(chain.from_iterable(vocabularies), object, offsets[-1])
    order = np.argsort(words, kind="stable")
    words = words[order]
    is_new = np.ones(len(words), bool)
    is_new[1:] = words[1:] != words[:-1]
    places = np.empty(len(words), np.int32)
    places[order] = np.cumsum(is_new) - 1
    return words[is_new].tolist(), [places[start:stop] for start, stop in pairwise(offsets)]


def counts_in(pieces: Iterable[Piece], items: int) -> Ints:
    """How often each of so many items occurs."""
    counts = np.zeros(items + 1, np.int64)  # the last is for NOTHING
    for piece in pieces:
        np.add.at(counts, piece.items, 1)
    return counts[:-1]


def spread_in(pieces: Iterable[Piece], counts: Ints, tokens: int, chosen: Ints) -> Spread:
    """How many records hold each chosen item, and its deviation of proportions (Gries 2008).

    DP = ½ Σ |v / f − s| = 1 − Σ min(v / f, s), where a record has v of the item's f occurrences and the share s of all
    words. The second form needs only the records that hold the item.
    """
    place_of = np.full(len(counts) + 1, NOTHING, np.int32)  # the last is for NOTHING itself
    place_of[chosen] = np.arange(len(chosen))
    documents = np.zeros(len(chosen), np.int64)
    overlap = np.zeros(len(chosen))
    for piece in pieces:
        sizes = np.bincount(piece.records, np.diff(piece.starts))
        place_at = place_of.take(piece.items)
        positions = np.flatnonzero(place_at != NOTHING)
        record_at = np.repeat(piece.records, np.diff(np.searchsorted(positions, piece.starts)))
        pair_at = place_at.take(positions).astype(np.int64) * len(sizes) + record_at
        pairs, occurrences = _distinct(pair_at, len(chosen) * len(sizes))
        places, records = np.divmod(pairs, len(sizes))
        np.add.at(documents, places, 1)
        np.add.at(overlap, places, np.minimum(occurrences / counts[chosen[places]], sizes[records] / tokens))
    return Spread(documents, np.maximum(1 - overlap, 0).round(_DISPERSION_DIGITS))


def _distinct(numbers: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct numbers and their counts. Where few are possible, counting is quicker than sorting."""
    if limit > len(numbers):
        return np.unique(numbers, return_counts=True)
    counts = np.bincount(numbers)
    return np.flatnonzero(counts), counts[counts > 0]
