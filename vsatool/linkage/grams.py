"""Rows as sets of letter n-grams, and finding the rows that are another one retyped."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from rapidfuzz import distance, process
from scipy import sparse

from vsatool.algebra import make_space
from vsatool.analysis.terms import idf
from vsatool.analysis.tokens import tokenize, words_of
from vsatool.build.options import RunOptions
from vsatool.build.workers import workers
from vsatool.core.arrays import Array, batches, group_of, group_sums, offsets_of, ratio
from vsatool.core.threads import spread
from vsatool.kernels.bits import hamming_nearest
from vsatool.kernels.sparse import sparse_dots

DIM = 1024
CANDIDATES = 200
_PAIRS_AT_ONCE = 512 * CANDIDATES
_GLANCE_WORDS, _GLANCE_ROWS, _GLANCE_SIGMAS = 6, 16, 4
_MARGIN = 128  # bits: a candidate this far behind the k-th is six standard deviations of noise from overtaking it
_UNASKED_WEIGHT = 0.1
_SWAP_COST = 0.02
_ORDER_COST = 0.02  # the most that order and punctuation, which grams do not see, take off a score
_QUANTITY_COST = 0.1  # and the most that quantities take off, as they lie further apart
_LONGEST_EDITED = 200  # characters
# How much edit distance counts, by a row's number of words. One typo spoils most grams of a lone word; but in a longer
# row, words get dropped and moved, which grams survive and edits do not.
_EDIT_SHARES = (0, 0.9, 0.6, 0.3, 0)


def _spelt(text: str) -> str:
    """The tokenizer drops signs, but S23+ is no S23, and C# no C."""
    if "+" in text or "#" in text:
        return re.sub(r"(?<=[\w+])[+#](?!\w)", lambda sign: " plus" if sign[0] == "+" else " sharp", text)
    return text


def _word_grams(words: Sequence[str]) -> tuple[sparse.csr_array, list[str]]:
    """Which grams each word has, and their names: its 2- and 3-grams, with a space at each end, and itself.

    The word itself matters for codes and dates, whose short grams are all common.
    """
    padded = [f" {word} " for word in words]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), "<u4").astype(np.int64)
    owners = group_of(offsets_of([len(word) for word in padded]))
    twos = codes[:-1] << 21 | codes[1:]
    in_two, in_three = owners[:-1] == owners[1:], owners[:-2] == owners[2:]
    grams = np.concatenate([twos[in_two], (twos[:-1] << 21 | codes[2:])[in_three]])
    distinct, ids = np.unique(grams, return_inverse=True)
    rows = np.concatenate([owners[:-1][in_two], owners[:-2][in_three], np.arange(len(words))], dtype=np.int32)
    ids = np.concatenate([ids, len(distinct) + np.arange(len(words))], dtype=np.int32)
    matrix = sparse.csr_array((np.ones(len(ids), bool), (rows, ids)), (len(words), len(distinct) + len(words)))
    return matrix, [*map(hex, distinct.tolist()), *padded]


class Matcher:
    """The first `known` rows are searched, and any row may be looked for. Rare grams count for more, by IDF.

    A row's cells are joined, so a value that has slipped into another column is still found. A quantity is one gram:
    737.19 is spelt much like 737.99 and not at all like 736.50, which says nothing.
    """

    def __init__(self, columns: Sequence[Sequence[str]], quantities: Sequence[Array], known: int) -> None:
        self._texts, self._known = [_spelt(" ".join(row)) for row in zip(*columns, strict=True)], known
        self._sizes = np.column_stack([np.fromiter(map(len, cells), np.float32) for cells in columns])
        self._quantities = quantities
        tokens = tokenize([text.encode(errors="replace") for text in self._texts], lambda number: f"row {number + 1}")
        self._word_counts = np.diff(tokens.starts)
        by_word, grams = _word_grams(tokens.words)
        words = np.ones(len(tokens.ids), bool), tokens.ids, tokens.starts.astype(np.int32)
        matrix = sparse.csr_array(words, (len(self._texts), len(tokens.words))) @ by_word
        first_whole = len(grams) - len(tokens.words)
        for column, values in enumerate(quantities):
            filled = np.flatnonzero(~np.isnan(values))
            distinct, ids = np.unique(values[filled], return_inverse=True)
            held = sparse.csr_array((np.ones(len(ids), bool), (filled, ids)), (len(values), len(distinct)))
            matrix = sparse.hstack([matrix, held], format="csr")
            grams += [f"{column}={value}" for value in distinct.tolist()]
        self._bounds, self._ids = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
        holders = np.bincount(self._ids, minlength=len(grams))
        self._weights = idf(holders, len(self._texts)).astype(np.float32)
        self._shared = holders > 1  # a gram that one row alone has would only be noise in its vector
        self._weights[first_whole:] *= self._shared[first_whole:]  # nor should a typo count twice
        self._squared_weights = np.square(self._weights)
        self._space = make_space("binary", DIM)
        self._elemental = np.zeros((len(grams), self._space.width), np.uint64)
        self._elemental[self._shared] = self._space.elemental("gram", compress(grams, self._shared.tolist()))
        encoded = spread(self._encoded, batches(self._bounds, 1 << 19))
        self._vectors, self._squares = map(np.concatenate, zip(*encoded, strict=True))
        self._leading = self._vectors[:known, :_GLANCE_WORDS].copy()

    def _encoded(self, run: tuple[int, int]) -> tuple[Array, Array]:
        """Some rows' vectors, and the squared lengths of their weighted grams."""
        bounds = self._bounds[run[0] : run[1] + 1]
        ids, bounds = self._ids[bounds[0] : bounds[-1]], bounds - bounds[0]
        weights = self._weights.take(ids)
        votes = weights * self._shared.take(ids)
        vectors = self._space.bundle(self._elemental, ids, votes, bounds, np.full(len(ids), np.nan, np.float32))
        return vectors, group_sums(np.square(weights), bounds, float)

    def best(self, queries: range, k: int) -> Iterator[tuple[list[int], list[float]]]:
        """For each query, up to k known rows other than itself, best first, and their scores."""
        step = max(_PAIRS_AT_ONCE // max(k, CANDIDATES), 1)
        with workers(RunOptions()) as pool:  # so that the search goes on while the caller prints
            tasks = ((np.array(queries[at : at + step]), k) for at in range(0, len(queries), step))
            for rows, scores in pool.map(self._best, tasks):
                yield from zip(rows.tolist(), scores.tolist(), strict=True)

    def _candidates(self, own: Array, k: int, short: Array) -> tuple[Array, Array]:
        """The nearest rows by Hamming distance, and which of them could be among the best k."""
        is_own = own[0] < self._known
        most = min(CANDIDATES + 2 * k, self._known)
        rows, distances = np.zeros((len(own), most), np.int64), np.full((len(own), most), 2 * DIM)
        unsettled = np.ones(len(own), bool)
        if k == 1 and not is_own and most < self._known and len(long := np.flatnonzero(~short)):
            rows[long, :_GLANCE_ROWS], distances[long, :_GLANCE_ROWS], unsettled[long] = self._glance(own[long])
        if unsettled.any():
            probes = self._vectors[own[unsettled]]
            rows[unsettled], distances[unsettled] = hamming_nearest([self._vectors[: self._known]], probes, most, 1)
        bar = np.sort(distances, axis=1)[:, min(k - 1 + is_own, most - 1), None] + _MARGIN
        return rows, ((distances <= bar) | short[:, None]) & (rows != own[:, None])

    def _glance(self, own: Array) -> tuple[Array, Array, Array]:
        """A few rows that are nearest in the leading bits, their whole distances, and where that settles nothing.

        The one best row of another table usually stands so far ahead that no row as good could be missing from these.
        """
        probes, share = self._vectors[own], 64 * _GLANCE_WORDS / DIM
        rows, leading = hamming_nearest([self._leading], probes[:, :_GLANCE_WORDS], _GLANCE_ROWS, 1)
        distances = np.bitwise_count(self._vectors[rows] ^ probes[:, None]).sum(axis=2)
        best = distances.min(axis=1)
        sigma = np.sqrt(best * (1 - best / DIM) * share * (1 + share))  # of an equal row's leading distance
        return rows, distances, leading[:, -1] <= share * best + _GLANCE_SIGMAS * sigma

    def _best(self, own: Array, k: int) -> tuple[Array, Array]:
        edit_share = np.array(_EDIT_SHARES)[np.minimum(self._word_counts[own], len(_EDIT_SHARES) - 1)]
        candidates, plausible = self._candidates(own, k, edit_share > 0)
        places = np.nonzero(plausible)
        first, second, share = own[places[0]], candidates[places], edit_share[places[0]]
        found = self._cosines(first, second)
        if len(short := np.flatnonzero(share)):
            asked, known = self._labels(first[short]), self._labels(second[short])
            edits = _edit_similarity(asked, known)
            if len(two := np.flatnonzero(self._word_counts[first[short]] > 1)):
                swapped = _edit_similarity(self._labels(first[short][two], step=-1), known[two])
                edits[two] = np.maximum(edits[two], swapped - _SWAP_COST)
            found[short] += share[short] * (edits - found[short])
        for values in self._quantities:
            a, b = values[first], values[second]
            apart = np.nan_to_num(ratio(np.abs(a - b), np.maximum(np.abs(a), np.abs(b)))).clip(0, 1)
            found *= 1 - _QUANTITY_COST / len(self._quantities) * np.sqrt(apart)
        scores = np.zeros(candidates.shape)
        scores[places] = found
        bar = np.sort(scores, axis=1)[:, -k:][:, 0] - _ORDER_COST
        if len(close := np.flatnonzero((found >= bar[places[0]]) & (self._word_counts[first] > 1))):
            texts = (
                [self._texts[row][:_LONGEST_EDITED].lower() for row in rows[close].tolist()] for rows in (first, second)
            )
            found[close] *= 1 - _ORDER_COST * process.cpdist(*texts, scorer=distance.Indel.normalized_distance)
            scores[places] = found
        if k == 1:  # of equal scores, the earlier row
            leaders = scores == scores.max(axis=1, keepdims=True)
            order = np.where(leaders, candidates, self._known).argmin(axis=1, keepdims=True)
        else:
            order = np.lexsort((candidates, -scores))[:, :k]
        return np.take_along_axis(candidates, order, 1), np.take_along_axis(scores, order, 1)

    def _cosines(self, first: Array, second: Array) -> Array:
        """The true cosine of weighted grams, but what only the second row fills counts little against it."""
        dots = sparse_dots(self._bounds, self._ids, self._squared_weights, first, second)
        sizes = self._sizes.take(second, axis=0)
        unasked = ratio(np.einsum("ij,ij->i", sizes, self._sizes.take(first, axis=0) == 0), sizes.sum(axis=1))
        square = np.maximum(self._squares[second] * (1 - (1 - _UNASKED_WEIGHT) * unasked), dots)
        return ratio(dots, np.sqrt(self._squares[first] * square)).round(12).clip(0, 1)

    def _labels(self, rows: Array, step: int = 1) -> Array:
        distinct, which = np.unique(rows, return_inverse=True)
        labels = [" ".join(words_of(self._texts[row][:_LONGEST_EDITED])[::step]) for row in distinct.tolist()]
        return np.array(labels, object)[which]


def _edit_similarity(a: Any, b: Any) -> Array:
    edits = process.cpdist(a, b, scorer=distance.OSA.normalized_similarity, dtype=np.float64)
    return (edits + process.cpdist(a, b, scorer=distance.JaroWinkler.normalized_similarity, dtype=np.float64)) / 2
