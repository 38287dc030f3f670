"""export."""

import io
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError, choose, shown
from vsatool.exchange import semantic_vectors, word2vec
from vsatool.exchange.importing import keys_path
from vsatool.index import Index
from vsatool.kernels import bits
from vsatool.store import publish
from vsatool.store.reader import looks_like_store
from vsatool.words.tensor import TensorIndex

FORMATS = ("word2vec", "word2vec-binary", "semantic-vectors", "semantic-vectors-binary", "npy", "npz")
_BY_SUFFIX = {".bin": "word2vec-binary", ".npy": "npy", ".npz": "npz"}
_SVD_DIM = 300


class Exported(NamedTuple):
    items: int
    files: list[str]


def export_vectors(
    index: Index, path: str | os.PathLike[str], format: str | None = None, dim: int | None = None
) -> Exported:
    """Writes a store's vectors for another tool; `-` is standard output. Without a format, the suffix chooses.

    A TE store gives its sparse matrix F as `npz`, and otherwise `dim` dense dimensions, by SVD of its PPMI matrix.
    """
    path = os.fspath(path)
    format = choose("format", format or _BY_SUFFIX.get(os.path.splitext(path)[1].lower(), "word2vec"), FORMATS)
    files = [path, keys_path(path)] if format in ("npy", "npz") else [path]
    if files[1:] and path == "-":
        raise VsaError(f"{format} comes with a file of keys, so it cannot go to standard output; give -o FILE")
    for file in files:
        if os.path.isfile(file) and os.path.getsize(file) and looks_like_store(file):
            raise VsaError(f"{file}: is a vsatool store; give -o another name")
    if os.path.isfile(path) and not _may_replace(path):
        raise VsaError(f"{path}: exists and is not a file of vectors; give -o another name, or remove it first")
    if (format == "npz" or dim is not None) and (not isinstance(index, TensorIndex) or (format == "npz" and dim)):
        raise VsaError("npz and --dim are for TE stores: npz gives the sparse matrix, --dim the size of dense vectors")
    keys = _checked(index.vocabulary.words if isinstance(index, TensorIndex) else index.keyed_vectors()[0], format)
    _write(path, _npz(index) if format == "npz" else _encoded(keys, _vectors(index, dim), format))
    if files[1:]:
        _write(files[1], (f"{key}\n".encode() for key in keys))
    return Exported(len(keys), files)


def _may_replace(path: str) -> bool:
    """Whether a file is empty, or starts as an export does."""
    with open(path, "rb") as file:
        start = file.read(100)
    return semantic_vectors.recognises(start) or bool(re.match(rb"(?s)\Z|\d+ \d+\n|\x93NUMPY|PK.*\.npy", start))


def _checked(keys: list[str], format: str) -> list[str]:
    """Refuses keys that would not read back as they are."""
    forbidden = {"word2vec": r"^$|\s", "word2vec-binary": r"^$|\s", "semantic-vectors": r"^$|[|\r\n]"}.get(
        format, r"^$|[\r\n]"
    )
    if (
        format != "semantic-vectors-binary"
        and (bad := next(filter(re.compile(forbidden).search, keys), None)) is not None
    ):
        other = "npy" if bad and not re.search("[\r\n]", bad) else "semantic-vectors-binary"
        raise VsaError(f"{format} cannot hold the key {shown(bad)}; use --format {other}, or build with another key")
    key, times = Counter(keys).most_common(1)[0]
    if times > 1 and format.startswith("word2vec"):
        raise VsaError(
            f"{times:,} items share the key {shown(key)}, and readers would keep only one; build with another key"
        )
    return keys


def _vectors(index: Index, dim: int | None) -> Iterator[Array]:
    if not isinstance(index, TensorIndex):
        return index.keyed_vectors()[1]
    from vsatool.words.matrices import ppmi_matrix, reduced

    size = limits.check("dim", _SVD_DIM if dim is None else dim, 1, limits.DENSE_DIM)
    return iter([reduced(ppmi_matrix(index.memory), size, power=0.5)])


def _encoded(keys: list[str], pieces: Iterator[Array], format: str) -> Iterator[bytes]:
    done = 0
    for part in pieces:
        field = {"u": "binary", "f": "real", "c": "complex"}[part.dtype.kind]
        dim = part.shape[1] * (64 if field == "binary" else 1)
        for piece in np.array_split(part, len(part) * dim // (1 << 22) + 1):
            own, binary = keys[done : done + len(piece)], format.endswith("-binary")
            if format == "npy":
                piece = bits.unpack(piece).view(bool) if field == "binary" else piece
                head, body = _npy_header(len(keys), piece), iter([piece.tobytes()])
            elif format.startswith("word2vec"):  # bits as ±1 and complex numbers as pairs, which keeps every cosine
                piece = bits.unpack(piece) * np.float32(2) - 1 if field == "binary" else piece.view(np.float32)
                head, body = word2vec.header(len(keys), piece.shape[1]), word2vec.write(own, piece, binary)
            else:
                head, body = (
                    semantic_vectors.header(field, dim, binary),
                    semantic_vectors.write(own, piece, field, binary),
                )
            if len(piece) and not done:
                yield head
            yield from body
            done += len(piece)


def _npy_header(count: int, piece: Array) -> bytes:
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        buffer, {"descr": piece.dtype.str, "fortran_order": False, "shape": (count, piece.shape[1])}
    )
    return buffer.getvalue()


def _npz(index: Any) -> Iterator[bytes]:
    from scipy import sparse

    from vsatool.words.matrices import count_matrix

    buffer = io.BytesIO()
    sparse.save_npz(buffer, count_matrix(index.memory))
    yield buffer.getvalue()


def _write(path: str, blocks: Iterable[bytes]) -> None:
    if path == "-":
        sys.stdout.buffer.writelines(blocks)
        return
    try:
        with publish.saving(path) as write:
            for block in blocks:
                write(block)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise VsaError(f"{path}: cannot be written: {error.strerror}") from None
