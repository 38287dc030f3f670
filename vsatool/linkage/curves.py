"""Two functions that SciPy has too, in modules that take longer to import than a small table takes to link."""

import numpy as np

from vsatool.core.arrays import Floats

_LARGEST_EXPONENT = 80  # that a float32 can take


def expit(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-log_odds, _LARGEST_EXPONENT)))


def isotonic_ratios(above: Floats, below: Floats) -> Floats:
    """above / below, with neighbours pooled until the ratios never fall: an isotonic regression weighted by `below`."""
    tops: list[float] = []
    bottoms: list[float] = []
    sizes: list[int] = []
    for top, bottom in zip(above.tolist(), below.tolist(), strict=True):
        size = 1
        while tops and tops[-1] / bottoms[-1] > top / bottom:
            top += tops.pop()
            bottom += bottoms.pop()
            size += sizes.pop()
        tops.append(top)
        bottoms.append(bottom)
        sizes.append(size)
    return np.repeat(np.divide(tops, bottoms), sizes)
