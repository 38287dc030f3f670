"""Finding the few rows that could be the same as a given one, without looking at all the others."""

import operator
from collections.abc import Sequence
from copy import copy
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import Bools, Floats, Ints, group_sums, offsets_of
from vsatool.core.parallel import Progress, spread, spread_with_progress
from vsatool.kernels.sparse import ENTRY, SparseRows, nearest_rows, scalar_products, transposed
from vsatool.linkage import grams
from vsatool.linkage.attributes import BLANK, Attribute
from vsatool.linkage.comparisons import smooth_ranks
from vsatool.linkage.grams import ROWS_AT_ONCE

POSTINGS = 4000  # that are read for each row
_POSTINGS_FOR_A_NEIGHBOUR, _MOST_POSTINGS = 100, 1 << 26
_USUAL_GRAMS = 60  # a cell with more has its weights lowered, or a description would drown a title
_RANK_BUCKETS = (16, 128)


class Neighbours(NamedTuple):
    """For each of some rows, the nearest first. Where there are too few, the row is -1 and its cosine 0."""

    rows: Ints
    cosines: Floats


class RowVectors:
    """Each row as a unit vector of its cells' grams, in which the rarest come first."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self._attributes = attributes
        self._size = len(attributes[0].codes)
        features = spread(partial(_cell_features, is_alone=len(attributes) == 1), attributes)
        used, places = grams.compact_numbers(np.concatenate([of_cells.grams for of_cells in features]))
        frequencies = np.bincount(places, np.concatenate([of_cells.frequencies for of_cells in features]), len(used))
        order = np.argsort(frequencies, kind="stable")
        self._frequencies = frequencies[order].astype(np.int32)
        self._weights = attributes[0].idf(self._frequencies, self._size).astype(np.float32)
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order))
        gram_counts = [len(of_cells.grams) for of_cells in features]
        ranks = np.split(rank.take(places), np.cumsum(gram_counts)[:-1])
        with_ranks = zip(features, ranks, strict=True)
        matrices = spread(lambda pair: _renumbered(*pair, len(used)), with_ranks)
        del features, with_ranks
        pieces = spread(partial(self._some_rows, matrices), range(0, self._size, ROWS_AT_ONCE))
        del matrices
        sizes = np.concatenate([np.diff(piece.offsets) for piece in pieces])
        self._rows = SparseRows(offsets_of(sizes), np.concatenate([piece.entries for piece in pieces]))

    def _some_rows(self, features: Sequence[sparse.csr_array], start: int) -> SparseRows:
        pairs = zip(self._attributes, features, strict=True)
        cells = (of_cells[attribute.codes[start : start + ROWS_AT_ONCE]] for attribute, of_cells in pairs)
        matrix = reduce(operator.add, cells)
        weights = matrix.data * self._weights.take(matrix.indices)
        lengths = np.sqrt(group_sums(np.square(weights), matrix.indptr, float))
        weights /= np.repeat(lengths, np.diff(matrix.indptr))
        is_shared: Bools = self._frequencies.take(matrix.indices) > 1
        entries = np.empty(np.count_nonzero(is_shared), ENTRY)
        entries["id"] = matrix.indices[is_shared]
        entries["weight"] = weights[is_shared]
        return SparseRows(offsets_of(is_shared)[matrix.indptr], entries)

    def nearest(
        self, queries: Ints, among: range, k: int, postings: int = POSTINGS, progress: Progress | None = None
    ) -> Neighbours:
        runs = np.array_split(queries, len(queries) // ROWS_AT_ONCE + 1)
        search = partial(self.nearest_in, self.index(among), k=k, postings=postings)
        found = spread_with_progress("searching", search, runs, progress)
        return Neighbours(*map(np.concatenate, zip(*found, strict=True)))

    def nearest_in(self, index: SparseRows, queries: Ints, k: int, postings: int = POSTINGS) -> Neighbours:
        """On the caller's thread."""
        budget = min(max(postings, _POSTINGS_FOR_A_NEIGHBOUR * k), _MOST_POSTINGS)
        best = nearest_rows(self._rows, index, queries, 2 * k, budget)[:, :k]
        return Neighbours(best["id"].copy(), best["weight"].copy())

    def cosines(self, firsts: Ints, seconds: Ints) -> Floats:
        """Of pairs of different rows."""
        return scalar_products(self._rows, firsts, seconds, len(self._weights))

    def within(self, blocks: Ints) -> "RowVectors":
        """The same vectors, in which rows of different blocks share nothing, so that a search reads only its own."""
        entries = self._rows.entries.copy()
        block_count = np.int64(blocks.max() + 1)
        keys = entries["id"] * block_count + np.repeat(blocks, np.diff(self._rows.offsets))
        distinct, entries["id"] = np.unique(keys, return_inverse=True)
        blocked = copy(self)
        blocked._rows = SparseRows(self._rows.offsets, entries)
        blocked._weights = self._weights.take(distinct // block_count)
        return blocked

    def index(self, among: range) -> SparseRows:
        """For each feature, the rows that have it."""
        return transposed(self._rows, among, len(self._weights))


class _CellFeatures(NamedTuple):
    matrix: sparse.csr_array  # (distinct cells, grams)
    grams: Ints  # the number of each
    frequencies: Ints  # how many rows have each


def _renumbered(features: _CellFeatures, numbers: Ints, count: int) -> sparse.csr_array:
    matrix = features.matrix
    renumbered = sparse.csr_array((matrix.data, numbers[matrix.indices], matrix.indptr), (matrix.shape[0], count))
    renumbered.sort_indices()
    return renumbered


def _cell_features(attribute: Attribute, is_alone: bool) -> _CellFeatures:
    """For each distinct cell, its grams, itself, and its pairs of words or its neighbourhoods along the scale."""
    if attribute.values is not None:
        features = attribute.grams + _neighbourhoods(attribute, attribute.values)
    else:
        filled = np.arange(BLANK + 1, len(attribute.texts))
        whole = grams.incidence(filled, attribute.hashes[filled], len(attribute.texts))
        features = attribute.grams + (whole + attribute.tokens.word_pairs())
        if is_alone:
            features = features + grams.short_text_grams(attribute.texts)
    numbers, features = grams.compacted(features)
    scales = np.maximum(1, np.diff(attribute.grams.indptr) / _USUAL_GRAMS) ** -0.75
    features.data = np.repeat(scales.astype(np.float32), np.diff(features.indptr))
    return _CellFeatures(features, numbers, grams.rows_with_each(features, attribute.counts))


def _neighbourhoods(attribute: Attribute, values: Floats) -> grams.Incidence:
    """Buckets of ranks, on two grids that overlap by half, so that near values share one."""
    ranks = smooth_ranks(values, attribute.codes)
    known = np.flatnonzero(~np.isnan(ranks))
    hashes = []
    for count in _RANK_BUCKETS:
        for shift in (0, 0.5):
            grid = grams.hashes_of([f"{attribute.pairing.label} {count} {shift}"])
            hashes.append(grams.combined(grid, (ranks[known] * count + shift).astype(np.uint64)))
    return grams.incidence(np.tile(known, len(hashes)), np.concatenate(hashes), len(values))
