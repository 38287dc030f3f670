"""The hot loops. Each function calls its C kernel if there is one, and otherwise runs the twin below the call.

The twins define the behaviour, and the tests hold the two equal. `VSATOOL_KERNELS=python` turns the C off.
"""

import importlib
import os
from typing import Any

import numpy as np

from vsatool.core.arrays import Array

try:
    native: Any = (
        None if os.environ.get("VSATOOL_KERNELS") == "python" else importlib.import_module("._native", __name__)
    )
except ImportError:
    native = None


def packed(values: Any, dtype: Any) -> Array:
    """`values` as the contiguous array that a C kernel expects."""
    return np.ascontiguousarray(values, dtype)
