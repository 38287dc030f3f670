"""Word models as SciPy matrices, and their reduction by SVD."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from vsatool.algebra.space import random_bytes
from vsatool.core.arrays import ArrayOf, Floats, Ints
from vsatool.kernels.pairs import Entries
from vsatool.words.memory import Memory


def count_matrix(memory: Memory) -> sparse.csr_array:
    """F, where f[a, b] sums a standing before b. In a pruned store, row a is what a itself kept."""
    bands = [_band_matrix(entries, entries.after, memory.words) for _, entries in memory.all_entries()]
    return sparse.vstack(bands, format="csr")


def ppmi_matrix(memory: Memory) -> sparse.csr_array:
    """The positive PMI of F + Fᵀ."""
    bands = []
    for words, entries in memory.all_entries():
        weights = memory.ppmi(entries, words).astype(np.float32)
        bands.append(_band_matrix(entries, weights, memory.words))
    return sparse.vstack(bands, format="csr")


def _band_matrix(entries: Entries, values: Ints | Floats, columns: int) -> sparse.csr_array:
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


def _svd(matrix: sparse.sparray, dim: int, seed: int) -> tuple[Floats, Floats]:
    """U and S, with at least the `dim` strongest dimensions if there are so many, in no set order."""
    shorter_side = min(matrix.shape)
    if shorter_side <= 2 * dim or not matrix.count_nonzero():  # too small or too empty for the iterative solver
        left, singular_values, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    else:
        start = np.frombuffer(random_bytes(seed, "svd", "", shorter_side), np.int8)
        left, singular_values, _ = svds(matrix, dim, v0=start.astype(matrix.dtype))
    return left, singular_values
