"""The words of a corpus or a table in their order, read back from its index, and how they spread over its records."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Self

import numpy as np

from vsatool.concordance.matches import Finder, need_words, searched
from vsatool.core.arrays import Floats, Ints, group_sums, offsets_of, ragged
from vsatool.kernels.postings import term_counts
from vsatool.records.stored import Records
from vsatool.search.scorers import Filter

NOTHING = -1  # in place of a run's number, where the text ends too soon for one to start
_DISPERSION_DIGITS = 12  # the rest is error from summing, which would part equal words


class Piece(NamedTuple):
    """Documents or cells, end to end. All the words of a record are in one piece."""

    items: Ints  # the number of the word, or of the run of words, that starts at each position
    starts: Ints  # the offsets of the texts
    records: Ints  # that of each text, within its segment


class Holdings(NamedTuple):
    """For one segment, a row for each chosen item and each record that holds it."""

    places: Ints  # among the chosen
    occurrences: Ints
    record_sizes: Ints | Floats  # in words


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

    def renumber(self, words: list[str], numbers: Ints) -> None:
        """Takes a longer list of words, in which its own are at `numbers`."""
        self.words = words
        self._word_numbers = [numbers[own] for own in self._word_numbers]

    def counts(self) -> Ints:
        """How often each of `words` occurs."""
        if not self.records.body or not all(map(np.all, self._is_chosen)):
            return counts_in(self.pieces(), len(self.words))
        counts = np.zeros(len(self.words), np.int64)
        for numbers, postings in zip(self._word_numbers, self.fields[0].index.postings, strict=True):
            ends_a_varint = postings.data < 128
            counts[numbers] += group_sums(ends_a_varint, postings.all_offsets(), np.int32)
        return counts

    def holdings(self, chosen: Ints) -> Iterator[Holdings]:
        """Which documents of a corpus hold some of `words`, from just their postings."""
        place_of = _places(chosen, len(self.words))
        for segment, postings in enumerate(self.fields[0].index.postings):
            places = place_of[self._word_numbers[segment]]
            present = np.flatnonzero(places != NOTHING)
            groups = [postings.spans([number]) for number in present.tolist()]
            group, document, count, _ = term_counts(postings.data, groups, postings.starts)
            kept = self._is_chosen[segment][document]
            sizes = np.diff(postings.starts)[document]
            yield Holdings(places[present[group[kept]]], count[kept], sizes[kept])

    def pieces(self) -> Iterator[Piece]:
        """A piece for each segment. A word's number is its place in `words`."""
        word_numbers = iter(self._word_numbers)
        for segment in self.records.segments:
            members = self.members(segment)
            words: list[Ints] = [np.zeros(0, np.int32)]
            lengths: list[Ints] = [np.zeros(0, np.int64)]
            for field in self.fields:
                postings = field.index.postings[segment]
                in_order = postings.word_numbers()
                starts: Ints = postings.starts.astype(np.int64)
                texts = members if field.codes is None else field.codes(segment)[members]
                if not np.array_equal(texts, np.arange(len(starts) - 1)):
                    positions, starts = ragged(starts[:-1][texts], starts[1:][texts])
                    in_order = in_order.take(positions)
                words.append(next(word_numbers).take(in_order))
                lengths.append(np.diff(starts))
            yield Piece(np.concatenate(words), offsets_of(np.concatenate(lengths)), np.tile(members, len(self.fields)))

    def only_matches(self, pieces: Iterable[Piece], query: str) -> Iterator[Piece]:
        """A corpus's pieces with only the items at which a concordance's lines start."""
        finder = Finder(self.records, query)
        for segment, piece in enumerate(pieces):
            starts = finder.index.postings[segment].starts
            is_match = np.zeros(starts[-1], bool)
            is_match[finder.matches(segment).first] = True
            in_piece = np.repeat(self._is_chosen[segment], np.diff(starts))
            yield piece._replace(items=np.where(is_match[in_piece], piece.items, NOTHING))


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


def holdings_in(pieces: Iterable[Piece], items: int, chosen: Ints) -> Iterator[Holdings]:
    """Which records hold the chosen of so many items."""
    place_of = _places(chosen, items)
    for piece in pieces:
        sizes = np.bincount(piece.records, np.diff(piece.starts))
        place_at = place_of.take(piece.items)
        positions = np.flatnonzero(place_at != NOTHING)
        record_at = np.repeat(piece.records, np.diff(np.searchsorted(positions, piece.starts)))
        pair_at = place_at.take(positions).astype(np.int64) * len(sizes) + record_at
        pairs, occurrences = _distinct(pair_at, len(chosen) * len(sizes))
        places, records = np.divmod(pairs, len(sizes))
        yield Holdings(places, occurrences, sizes[records])


def spread_of(holdings: Iterable[Holdings], counts: Ints, tokens: int) -> Spread:
    """How many records hold each item, and its deviation of proportions (Gries 2008).

    DP = ½ Σ |v / f − s| = 1 − Σ min(v / f, s), where a record has v of the item's f occurrences and the share s of all
    words. The second form needs only the records that hold the item.
    """
    documents = np.zeros(len(counts), np.int64)
    overlap = np.zeros(len(counts))
    for places, occurrences, record_sizes in holdings:
        np.add.at(documents, places, 1)
        np.add.at(overlap, places, np.minimum(occurrences / counts[places], record_sizes / tokens))
    return Spread(documents, np.maximum(1 - overlap, 0).round(_DISPERSION_DIGITS))


def _places(chosen: Ints, items: int) -> Ints:
    """Each item's place among the chosen, or NOTHING. The last is for NOTHING itself."""
    places = np.full(items + 1, NOTHING, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


def _distinct(numbers: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct numbers and their counts. Where few are possible, counting is quicker than sorting."""
    if limit > len(numbers):
        return np.unique(numbers, return_counts=True)
    counts = np.bincount(numbers)
    return np.flatnonzero(counts), counts[counts > 0]
