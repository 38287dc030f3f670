"""The hot loops. Each function calls its C kernel if there is one, and otherwise runs the twin below the call.

The twins define the behaviour, and the tests hold the two equal. `VSATOOL_KERNELS=python` turns the C off.
"""

import importlib
import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from vsatool.core.arrays import ArrayOf, Element


def _load_native() -> ModuleType | None:
    if os.environ.get("VSATOOL_KERNELS") == "python":
        return None
    try:
        return importlib.import_module("._native", __name__)
    except ImportError:
        return None


native = _load_native()


def packed(values: ArrayOf[Any] | Sequence[float], dtype: type[Element]) -> ArrayOf[Element]:
    """`values` as the contiguous and aligned array that a C kernel expects."""
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.aligned else array.copy()  # Dask leaves an array wherever it lay in a message
