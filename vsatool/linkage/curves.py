"""Two functions that SciPy has too, in modules that take longer to import than a small table takes to link."""

import numpy as np

from vsatool.core.arrays import Floats

_LARGEST_EXPONENT = 80  # that a float32 can take


def expit(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-log_odds, _LARGEST_EXPONENT)))


def isotonic_ratios(above: Floats, below: Floats) -> Floats:
    """above / below, with neighbours pooled until the ratios never fall: an isotonic regression weighted by `below`."""
    pools: list[tuple[float, float, int]] = []
    for top, bottom in zip(above.tolist(), below.tolist(), strict=True):
        size = 1
        while pools and pools[-1][0] / pools[-1][1] > top / bottom:
            earlier_top, earlier_bottom, earlier_size = pools.pop()
            top, bottom, size = top + earlier_top, bottom + earlier_bottom, size + earlier_size
        pools.append((top, bottom, size))
    tops, bottoms, sizes = zip(*pools, strict=True)
    return np.repeat(np.divide(tops, bottoms), sizes)
