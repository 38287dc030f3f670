"""import."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from vsatool.build.options import RunOptions
from vsatool.build.session import BuildReport, Job, run_build
from vsatool.core import limits
from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError, shown
from vsatool.exchange import semantic_vectors, word2vec
from vsatool.exchange.reading import Malformed, Opened
from vsatool.kernels import bits
from vsatool.readers.gathering import Path
from vsatool.readers.settings import Settings
from vsatool.readers.shards import lines_of
from vsatool.readers.sources import Source, undecodable
from vsatool.store.strings import write_vocabulary
from vsatool.store.vectors import PART_BYTES, write_vectors


def keys_path(path: str) -> str:
    """Where the keys of a .npy or .npz file go."""
    return f"{os.path.splitext(path)[0]}.keys.txt"


def import_vectors(
    source: Path, store: Path, *, keys: Path | None = None, encoding: str | None = None, run: RunOptions | None = None
) -> BuildReport:
    """Builds a word store from a word2vec, GloVe, Semantic Vectors or .npy file, told apart by content."""
    name = os.fspath(source)
    if keys is None and name.lower().endswith(".npy"):
        keys = keys_path(name)
        if os.path.exists(name) and not os.path.exists(keys):
            raise VsaError(f"{name}: needs its keys, one a line; put them in {keys}, or give --keys FILE")
    files = [source] if keys is None else [source, keys]
    return run_build("space", files, store, Settings(encoding=encoding), run, {}, partial(_build, encoding or "utf-8"))


def _build(encoding: str, job: Job) -> dict[str, Any]:
    source = job.sources[0]
    index: dict[str, None] = {}
    try:
        with source.open() as file:
            opened = _open(file, job.sources, encoding)
            most = limits.BINARY_DIM if opened.field == "binary" else limits.DENSE_DIM
            limits.check(f"{source.name}: the dimension", opened.dim, 1, most)
            repeated: list[str] = []
            write_vectors(job.writer, job.track("reading", _pieces(opened, index, repeated), None))
    except Malformed as fault:
        raise VsaError(f"{source.name}: {fault}") from None
    except UnicodeError:
        raise undecodable(f"{source.name}, key {len(index) + 1:,}", encoding) from None
    if opened.count_claimed not in (None, len(index) + len(repeated)):
        raise VsaError(
            f"{source.name}: holds {len(index) + len(repeated):,} vectors, but claims {opened.count_claimed:,}"
        )
    if repeated:
        job.notes.append(f"{len(repeated):,} keys repeat, such as {shown(repeated[0])}; each keeps its first vector")
    write_vocabulary(job.writer, "words", list(index))
    job.writer.add("hidden", np.zeros(0, np.int64))
    return {"items": len(index), "noun": "words", "field": opened.field, "dim": opened.dim}


def _open(file: Any, sources: list[Source], encoding: str) -> Opened:
    start = file.read(1 << 21)
    file.seek(0)
    if not start.strip():
        raise Malformed("the file is empty")
    if start.startswith(b"\x93NUMPY"):
        return _npy(file, sources)
    return (semantic_vectors if semantic_vectors.recognises(start) else word2vec).read(file, start, encoding)


def _npy(file: Any, sources: list[Source]) -> Opened:
    """Booleans are bits, and complex numbers stay complex."""
    if len(sources) < 2:
        raise Malformed("needs its keys, one a line; give --keys FILE")
    keys = [key for key in lines_of(sources[1]) if key]
    try:
        path = sources[0].path if sources[0].verbatim else None
        matrix = np.load(path or file, mmap_mode="r" if path else None, allow_pickle=False)
    except ValueError as error:
        raise Malformed(f"cannot be read: {error}") from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "biufc" or len(matrix) != len(keys):
        raise Malformed(
            f"holds {matrix.dtype} of shape {matrix.shape}; it needs a row of numbers for each of {len(keys):,} keys"
        )
    if matrix.dtype.kind == "b" and matrix.shape[1] % 64 == 0:
        return Opened("binary", matrix.shape[1], None, zip(keys, map(bits.pack, matrix), strict=True))
    field, dtype = ("complex", np.complex64) if matrix.dtype.kind == "c" else ("real", np.float32)
    return Opened(
        field, matrix.shape[1], None, ((key, row.astype(dtype)) for key, row in zip(keys, matrix, strict=True))
    )


def _pieces(opened: Opened, index: dict[str, None], repeated: list[str]) -> Iterator[Array]:
    def fresh() -> Iterator[Array]:
        for key, vector in opened.entries:
            if "\0" in key or not np.isfinite(vector).all():
                raise Malformed(f"the key {shown(key)} holds a NUL, or its vector holds NaN or infinity")
            if key in index:
                repeated.append(key)
            else:
                index[key] = None
                yield vector

    vectors = fresh()
    while piece := list(islice(vectors, max(PART_BYTES // (8 * opened.dim + 128), 1))):
        yield np.array(piece)
    if not index:
        raise Malformed("holds no vectors")
