"""Word models as SciPy matrices, and their reduction by SVD."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.linalg import qr
from scipy.sparse.linalg import svds

from vsatool.algebra.space import random_bytes
from vsatool.core.arrays import ArrayOf, Floats, Ints, ratio
from vsatool.kernels.pairs import Entries
from vsatool.words.memory import Memory

_EXACT_UP_TO = 5000  # words, for which the exact SVD is quick enough
_FITTED_WORDS = 30_000
_SPARE_DIMENSIONS = 20
_POWER_ITERATIONS = 2


def count_matrix(memory: Memory) -> sparse.csr_array:
    """F, where f[a, b] sums a standing before b. In a pruned store, row a is what a itself kept."""
    bands = [as_matrix(entries, entries.after, memory.words) for _, entries in memory.all_entries()]
    return sparse.vstack(bands, format="csr")


def ppmi_matrix(memory: Memory) -> sparse.csr_array:
    """The positive PMI of F + Fᵀ."""
    bands = []
    for words, entries in memory.all_entries():
        weights = memory.ppmi(entries, words).astype(np.float32)
        bands.append(as_matrix(entries, weights, memory.words))
    return sparse.vstack(bands, format="csr")


def ppmi_cosines(memory: Memory, words: Sequence[int], contexts: Ints | None = None) -> Floats:
    """The `ppmi` measure of each of some words with each, over all contexts or just some."""
    matrix = sparse.vstack([_ppmi_row(memory, word) for word in words], format="csr")
    if contexts is not None:
        matrix = matrix[:, contexts]
    products = (matrix @ matrix.T).toarray()
    lengths = np.sqrt(products.diagonal())
    return ratio(products, np.outer(lengths, lengths))


def _ppmi_row(memory: Memory, word: int) -> sparse.csr_array:
    entries = memory.entries(word)
    return as_matrix(entries, memory.ppmi(entries, [word]), memory.words)


def as_matrix(entries: Entries, values: Ints | Floats, columns: int) -> sparse.csr_array:
    """Decoded rows, with one of `values` for each entry."""
    shape = (len(entries.bounds) - 1, columns)
    matrix = sparse.csr_array((values, entries.ids.astype(np.int32), entries.bounds), shape, copy=True)
    matrix.eliminate_zeros()
    return matrix


def reduced(matrix: sparse.sparray, dim: int, power: float, seed: int = 0) -> ArrayOf[np.float32]:
    """U · Sᵖᵒʷᵉʳ of a truncated SVD, with at most `dim` columns, the strongest first."""
    left, singular_values = _svd(matrix, dim, seed)
    strongest = np.argsort(-singular_values, kind="stable")[:dim]
    scales = singular_values[strongest] ** power
    vectors = np.ascontiguousarray(left[:, strongest] * scales, np.float32)
    row_sums = np.asarray(abs(matrix).sum(axis=1)).ravel()
    vectors[row_sums == 0] = 0  # or rounding noise would give an empty row a direction
    return vectors


def word_vectors(ppmi: sparse.csr_array, dim: int) -> ArrayOf[np.float32]:
    """U · √S of a PPMI matrix. For a large one, the SVD is fitted on the commonest words and applied to them all."""
    if ppmi.shape[0] <= max(_EXACT_UP_TO, 2 * dim):
        return reduced(ppmi, dim, power=0.5)
    commonest = ppmi[: max(_FITTED_WORDS, 2 * dim)]
    singular_values, right = _randomized_svd(commonest, dim)
    right *= ratio(np.ones(dim), np.sqrt(singular_values))  # a row times V is U · S
    return np.ascontiguousarray(ppmi @ right, np.float32)


def _randomized_svd(matrix: sparse.csr_array, dim: int) -> tuple[Floats, ArrayOf[np.float32]]:
    """S and V for the `dim` strongest dimensions, by the subspace iteration of Halko, Martinsson and Tropp."""
    transposed = matrix.T.tocsr()
    matrix_by_columns = transposed.T  # so that both products pass in order over the longer dense array
    shape = (matrix.shape[0], dim + _SPARE_DIMENSIONS)
    basis = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(_POWER_ITERATIONS):
        basis, _triangle = qr(matrix_by_columns @ (transposed @ basis), mode="economic", check_finite=False)
    projected = transposed @ basis
    squares, rotation = np.linalg.eigh((projected.T @ projected).astype(float))
    strongest = np.argsort(-squares, kind="stable")[:dim]
    is_above_rounding = squares[strongest] > squares.max() * np.finfo(np.float32).eps
    singular_values = np.sqrt(squares[strongest] * is_above_rounding)
    to_right = ratio(rotation[:, strongest], singular_values)
    return singular_values, projected @ to_right.astype(np.float32)


def _svd(matrix: sparse.sparray, dim: int, seed: int) -> tuple[Floats, Floats]:
    """U and S, with at least the `dim` strongest dimensions if there are so many, in no set order."""
    shorter_side = min(matrix.shape)
    if shorter_side <= 2 * dim or not matrix.count_nonzero():  # too small or too empty for the iterative solver
        left, singular_values, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    else:
        start = np.frombuffer(random_bytes(seed, "svd", "", shorter_side), np.int8)
        left, singular_values, _ = svds(matrix, dim, v0=start.astype(matrix.dtype))
    return left, singular_values
