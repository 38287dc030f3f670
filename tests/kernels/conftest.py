import os

import numpy as np
import pytest

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))


@pytest.fixture(params=range(12 * ROUNDS))
def chance(request):
    """A seeded generator. FUZZ_ROUNDS multiplies the cases."""
    return np.random.default_rng(request.param)
