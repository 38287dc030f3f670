"""Running a function with the C kernels and again with their twins."""

import numpy as np
import pytest

from vsatool import kernels
from vsatool.core.arrays import offsets_of

WORDS = 9
REFUSED = "refused"


def plain(value):
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def outcome(function):
    try:
        return plain(function())
    except IndexError:
        return REFUSED


def both(function):
    """The result or the refusal, once C and Python agree on it."""
    compiled = outcome(function)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "native", None)
        assert outcome(function) == compiled
    return compiled


def agreed(function):
    result = both(function)
    assert result != REFUSED
    return result


def random_texts(chance, lowest=0):
    """The ids and starts of a few texts, some of them empty."""
    starts = offsets_of(chance.integers(0, 60, chance.integers(1, 12)))
    return chance.integers(lowest, WORDS, starts[-1]).astype(np.int32), starts
