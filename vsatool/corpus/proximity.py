"""Documents in which words stand close, from their stored positions."""

from collections.abc import Sequence

import numpy as np

from vsatool.core.arrays import Array
from vsatool.search.hits import top
from vsatool.text.ranking import Term, TextIndex

_PENDING_BYTES = 1 << 20


def closest_windows(text: TextIndex, terms: Sequence[Term], within: int, k: int) -> tuple[list[float], list[list[int]]]:
    """The k best documents that hold every term: tightest first, then in the typed order, then by BM25.

    Returns their scores, and for each the document, the distance from first word to last, and each word's position.
    """

    def best(rows: bytes) -> Array:
        table = np.frombuffer(rows).reshape(-1, 3 + len(terms))
        return table[top(table[:, 0], k)]

    pending = b""
    for rows in text.windows(terms, within):
        pending = (best(pending).tobytes() if len(pending) > _PENDING_BYTES else pending) + rows
    table = best(pending)
    return table[:, 0].tolist(), table[:, 1:].astype(np.int64).tolist()
