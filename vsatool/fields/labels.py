"""How strings are compared."""

import math

from xxhash import xxh3_64_intdigest

from vsatool.analysis.accents import without_accents
from vsatool.analysis.tokens import fold

_SPARE_BITS = 11  # of a 64-bit hash, beyond the 53 that a float64 holds exactly


def label_of(cell: str) -> str:
    """What strings are compared by: case, width, spacing and a final full stop make no difference."""
    label = " ".join(fold(cell).split())
    return label.removesuffix(".") or label


def plain_label_of(cell: str) -> str:
    """What nearness goes by: accents make no difference either."""
    return without_accents(label_of(cell))


def code_of(cell: str) -> float:
    """A string as a value, so that equality is one comparison of numbers. A blank is NaN."""
    if not cell:
        return math.nan
    digest = xxh3_64_intdigest(label_of(cell).encode(errors="replace"))
    return float(digest >> _SPARE_BITS)
