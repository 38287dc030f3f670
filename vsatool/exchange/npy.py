"""NumPy's .npy files: a matrix with a vector in each row. Its keys are in a text file beside it, one a line."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from vsatool.algebra import FIELDS
from vsatool.core.arrays import Vectors
from vsatool.exchange.vector_files import Malformed, VectorFile
from vsatool.kernels import bits


def keys_path(path: str) -> str:
    """Where the keys of a .npy or .npz file go."""
    stem, _ = os.path.splitext(path)
    return f"{stem}.keys.txt"


def recognises(start: bytes) -> bool:
    return start.startswith(b"\x93NUMPY")


def write(keys: Sequence[str], field: str, dim: int, parts: Iterable[Vectors]) -> Iterator[bytes]:
    """The bytes of a .npy file, in which bits become booleans."""
    dtype = np.dtype(bool if field == "binary" else FIELDS[field].dtype)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": dtype.str, "fortran_order": False, "shape": (len(keys), dim)}
    )
    yield header.getvalue()
    for part in parts:
        yield (bits.unpack(part) if field == "binary" else part).tobytes()


def read(file: io.BufferedReader, path: str | None, keys: list[str]) -> VectorFile:
    """Booleans are bits, and complex numbers stay complex. Given its `path`, the file is mapped and not loaded."""
    try:
        matrix = np.load(path or file, mmap_mode="r" if path else None, allow_pickle=False)
    except ValueError as error:
        raise Malformed(f"cannot be read: {error}") from None
    holds_numbers = matrix.dtype.kind in "biufc"
    if matrix.ndim != 2 or not holds_numbers or len(matrix) != len(keys):
        raise Malformed(
            f"holds {matrix.dtype} of shape {matrix.shape}; it needs a row of numbers for each of {len(keys):,} keys"
        )

    dim = matrix.shape[1]
    if matrix.dtype.kind == "b" and dim % 64 == 0:
        return VectorFile("binary", dim, zip(keys, map(bits.pack, matrix), strict=True))
    field = "complex" if matrix.dtype.kind == "c" else "real"
    vectors = (row.astype(FIELDS[field].dtype) for row in matrix)
    return VectorFile(field, dim, zip(keys, vectors, strict=True))
