"""Word models as SciPy matrices, and their reduction by SVD."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from vsatool.algebra.space import random_bytes
from vsatool.core.arrays import Array
from vsatool.kernels.pairs import Entries
from vsatool.words.memory import Memory


def _matrix(memory: Memory, values: Callable[[Array, Entries], Array]) -> Any:
    bands = []
    for words, entries in memory.all_entries():
        cells = values(words, entries), entries.ids.astype(np.int32), entries.bounds
        bands.append(sparse.csr_array(cells, (len(words), memory.words), copy=True))
        bands[-1].eliminate_zeros()
    return sparse.vstack(bands, format="csr")


def count_matrix(memory: Memory) -> Any:
    """F, where f[a, b] sums a standing before b. In a pruned store, row a is what a itself kept."""
    return _matrix(memory, lambda _, entries: entries.after)


def ppmi_matrix(memory: Memory) -> Any:
    return _matrix(memory, lambda words, entries: memory.ppmi(entries, words).astype(np.float32))


def reduced(matrix: Any, dim: int, power: float, seed: int = 0) -> Array:
    """U · Sᵖᵒʷᵉʳ of a truncated SVD, with at most `dim` columns, the strongest first."""
    if min(matrix.shape) <= 2 * dim or not matrix.count_nonzero():
        left, values, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    else:
        start = np.frombuffer(random_bytes(seed, "svd", "", min(matrix.shape)), np.int8).astype(matrix.dtype)
        left, values, _ = svds(matrix, dim, v0=start)
    order = np.argsort(-values, kind="stable")[:dim]
    vectors = np.ascontiguousarray(left[:, order] * values[order] ** power, np.float32)
    vectors[np.asarray(abs(matrix).sum(axis=1)).ravel() == 0] = 0  # or rounding noise would get a direction
    return vectors
