"""Strings as sets of letter n-grams, and finding the strings that are another one retyped."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from rapidfuzz import distance, process
from scipy import sparse

from vsatool.algebra import make_space
from vsatool.arrays import Array, batches, bounds_of, group_of, group_sums, ratio
from vsatool.inputs.tokens import tokenize
from vsatool.kernels.bits import hamming_nearest
from vsatool.kernels.sparse import Sets, sparse_dots
from vsatool.text.terms import idf
from vsatool.threads import cores, spread

DIM = 1024
CANDIDATES = 200
_QUERIES_AT_ONCE = 400_000  # times their candidates
_SHORT, _LONG = 16, 32  # characters: edit distance counts in full up to the first, and not at all from the second
_EDIT_SHARE = 0.9


def _word_grams(words: Sequence[str]) -> tuple[sparse.csr_array, list[str]]:
    """Which 2- and 3-grams each word has, with a space at each end; and the grams."""
    padded = [f" {word} " for word in words]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), "<u4").astype(np.int64)
    owners = group_of(bounds_of([len(word) for word in padded]))
    twos = codes[:-1] << 21 | codes[1:]
    in_two, in_three = owners[:-1] == owners[1:], owners[:-2] == owners[2:]
    distinct, ids = np.unique(
        np.concatenate([twos[in_two], (twos[:-1] << 21 | codes[2:])[in_three]]), return_inverse=True
    )
    rows = np.concatenate([owners[:-1][in_two], owners[:-2][in_three]])
    matrix = sparse.csr_array((np.ones(len(ids), bool), (rows, ids)), (len(words), len(distinct)))
    return matrix, [format(code, "x") for code in distinct.tolist()]


class Strings:
    """`texts[:known]` are searched, and any of `texts` may be looked for. Rare grams count for more, by IDF."""

    def __init__(self, texts: Sequence[str], known: int) -> None:
        tokens = tokenize([text.encode(errors="replace") for text in texts], lambda number: f"row {number + 1}")
        by_word, grams = _word_grams(tokens.words)
        words = sparse.csr_array(
            (np.ones(len(tokens.ids), bool), tokens.ids, tokens.starts), (len(texts), len(tokens.words))
        )
        matrix = words @ by_word
        self._sets = Sets(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32))
        weights = idf(np.bincount(matrix.indices, minlength=len(grams)), len(texts))
        self._squares = np.square(weights).astype(np.float32)
        self._lengths = np.sqrt(group_sums(self._squares.take(matrix.indices), self._sets.bounds, float))
        self._known = known
        self._labels = np.array([" ".join(text.casefold().split()) for text in texts], object)
        self._sizes = np.array([len(label) for label in self._labels])
        space = make_space("binary", DIM)
        elemental = space.elemental("gram", grams)

        def bundle(run: tuple[int, int]) -> Array:
            bounds = self._sets.bounds[run[0] : run[1] + 1]
            ids = self._sets.ids[bounds[0] : bounds[-1]]
            return space.bundle(elemental, ids, weights.take(ids), bounds - bounds[0], np.full(len(ids), np.nan))

        self._vectors = np.concatenate(spread(bundle, batches(self._sets.bounds, 1 << 20)))

    def best(self, queries: range, k: int) -> Iterator[tuple[Array, Array]]:
        """For each query, up to k known strings other than itself, best first, and their scores."""
        count = min(max(CANDIDATES, k) + 1, self._known)
        step = _QUERIES_AT_ONCE // count + 1
        for first in queries[::step]:
            stop = min(first + step, queries.stop)
            nearest = hamming_nearest([self._vectors[: self._known]], self._vectors[first:stop], count)[0]
            lanes = min(cores(), stop - first)
            shares = zip(np.array_split(np.arange(first, stop), lanes), np.array_split(nearest, lanes), strict=True)
            for rows, scores in spread(lambda share: self._rescored(*share, k), shares):
                yield from zip(rows, scores, strict=True)

    def _rescored(self, own: Array, candidates: Array, k: int) -> tuple[Array, Array]:
        """The true cosine of weighted grams. A typo spoils most grams of a short string, so there edits count too."""
        candidates = np.sort(candidates, axis=1)
        queries = Sets(self._sets.bounds[own[0] : own[-1] + 2], self._sets.ids)
        dots = sparse_dots(queries, self._sets, self._squares, candidates)
        scores = ratio(dots, self._lengths[own, None] * self._lengths[candidates]).clip(0, 1)
        share = _EDIT_SHARE * ((_LONG - self._sizes[own]) / (_LONG - _SHORT)).clip(0, 1) * (self._lengths[own] > 0)
        if len(short := np.flatnonzero(share)):
            pairs = np.repeat(self._labels[own[short]], candidates.shape[1]), self._labels[candidates[short].ravel()]
            scores[short] += share[short, None] * (_edit_similarity(*pairs).reshape(len(short), -1) - scores[short])
        scores[candidates == own[:, None]] = 0
        order = np.argsort(-scores, axis=1, kind="stable")[:, :k] if k > 1 else scores.argmax(axis=1, keepdims=True)
        return np.take_along_axis(candidates, order, 1), np.take_along_axis(scores, order, 1)


def _edit_similarity(a: Any, b: Any) -> Array:
    edits = process.cpdist(a, b, scorer=distance.OSA.normalized_similarity, dtype=np.float64)
    return (edits + process.cpdist(a, b, scorer=distance.JaroWinkler.normalized_similarity, dtype=np.float64)) / 2
