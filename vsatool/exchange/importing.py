"""Builds a word store from another tool's vectors."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from itertools import islice
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

from vsatool.build.job import Job
from vsatool.build.options import RunOptions, with_keywords
from vsatool.build.session import BuildReport, Recipe, run_build
from vsatool.core import limits
from vsatool.core.arrays import Vectors
from vsatool.core.errors import VsaError, setting, shown
from vsatool.exchange import npy, semantic_vectors, word2vec
from vsatool.exchange.vector_files import Entry, Malformed, VectorFile
from vsatool.readers.files.decoding import Recoder
from vsatool.readers.files.shards import lines_of
from vsatool.readers.files.sources import Source, undecodable
from vsatool.readers.gathering import Path
from vsatool.readers.settings import Settings
from vsatool.store.sections import PART_BYTES, write_vectors, write_vocabulary
from vsatool.words.header import SpaceContents

_START_BYTES = 1 << 21  # what is read to tell the formats apart
_GIVE_KEYS = f"give {setting('keys', 'FILE')}"


def import_vectors(
    source: Any, store: Path, *, keys: Any = None, run: RunOptions | None = None, **keywords: Any
) -> BuildReport:
    """Builds a word store from a word2vec, GloVe, Semantic Vectors or .npy file, told apart by content.

    It also takes a matrix with a list of `keys`, a stack with names, or a dictionary of vectors.
    """
    settings, run = with_keywords(Settings, None, run, keywords)
    if not isinstance(source, str | os.PathLike):
        return _import_arrays(source, keys, store, run)
    if not isinstance(keys, str | os.PathLike | None):
        raise VsaError(f"with a file of vectors, {setting('keys')} is a file too")
    name = os.fspath(source)
    if keys is None and name.lower().endswith(".npy"):
        keys = npy.keys_path(name)
        if os.path.exists(name) and not os.path.exists(keys):
            raise VsaError(f"{name}: needs its keys, one a line; put them in {keys}, or {_GIVE_KEYS}")
    files = [source] if keys is None else [source, keys]
    build = partial(_build, Recoder(settings.encoding).encoding)
    return run_build(Recipe("space", settings, {}, build), files, store, run)


def _import_arrays(given: Any, keys: Any, store: Path, run: RunOptions) -> BuildReport:
    from vsatool.algebra.vectors import as_stack

    if isinstance(keys, str | os.PathLike):
        raise VsaError(f"with an array, {setting('keys')} is a list of strings, and not a file")
    stack = as_stack(given, keys)
    names, space = stack.names, stack.space
    if names is None:
        raise VsaError(f"the vectors need {setting('keys')}: a list with a string for each")
    source = Source("the array", "array")
    # A build reads its source to tell whether the store is up to date, and for that a digest is as good as a copy.
    source.hold(repr((space.field, space.dim, names)).encode() + xxh3_128_digest(stack.rows.data))

    def build(job: Job) -> SpaceContents:
        vector_file = VectorFile(space.field, space.dim, None, zip(names, stack.rows, strict=True))
        with _naming_faults(source):
            return _write(job, vector_file, _Keys())

    return run_build(Recipe("space", Settings(), {}, build), source, store, run)


class _Keys:
    """The keys that have been read so far."""

    def __init__(self) -> None:
        self.distinct: dict[str, None] = {}  # a set that keeps its order
        self.repeated: list[str] = []

    def __len__(self) -> int:
        return len(self.distinct) + len(self.repeated)

    def first_vectors(self, entries: Iterable[Entry]) -> Iterator[Vectors]:
        """Notes each key, and passes on its vector unless the key has come before."""
        for key, vector in entries:
            if "\0" in key or not np.isfinite(vector).all():
                raise Malformed(f"the key {shown(key)} holds a NUL, or its vector holds NaN or infinity")
            if key in self.distinct:
                self.repeated.append(key)
            else:
                self.distinct[key] = None
                yield vector
        if not self.distinct:
            raise Malformed("holds no vectors")


def _build(encoding: str, job: Job) -> SpaceContents:
    source = job.files[0]
    keys = _Keys()
    try:
        with _naming_faults(source), source.open() as file:
            return _write(job, _open(file, job.files, encoding), keys)
    except UnicodeError:
        raise undecodable(f"{source.name}, key {len(keys.distinct) + 1:,}", encoding) from None


@contextmanager
def _naming_faults(source: Source) -> Iterator[None]:
    try:
        yield
    except Malformed as fault:
        raise VsaError(f"{source.name}: {fault}") from None


def _write(job: Job, vector_file: VectorFile, keys: _Keys) -> SpaceContents:
    _check_dim(vector_file)
    parts = _in_parts(keys.first_vectors(vector_file.entries), vector_file.dim)
    write_vectors(job.writer, job.track("reading", parts, None))
    if vector_file.count_claimed not in (None, len(keys)):
        raise Malformed(f"holds {len(keys):,} vectors, but claims {vector_file.count_claimed:,}")
    if keys.repeated:
        example = shown(keys.repeated[0])
        job.notes.append(f"{len(keys.repeated):,} keys repeat, such as {example}; each keeps its first vector")
    cut = [key for key in keys.distinct if "\\x" in key and word2vec.CUT_KEY.search(key)]
    if cut:
        job.notes.append(
            f"{len(cut):,} keys end inside a character, such as {shown(cut[0])}; "
            f"if the file is not UTF-8, give {setting('encoding')}"
        )
    write_vocabulary(job.writer, "words", list(keys.distinct))
    job.writer.add("hidden", np.zeros(0, np.int64))
    return SpaceContents(items=len(keys.distinct), noun="words", field=vector_file.field, dim=vector_file.dim)


def _open(file: BufferedReader, sources: list[Source], encoding: str) -> VectorFile:
    start = file.read(_START_BYTES)
    file.seek(0)
    if not start.strip():
        raise Malformed("the file is empty")
    if npy.recognises(start):
        return _open_npy(file, sources)
    if semantic_vectors.recognises(start):
        return semantic_vectors.read(file, start, encoding)
    return word2vec.read(file, start, encoding)


def _open_npy(file: BufferedReader, sources: list[Source]) -> VectorFile:
    if len(sources) < 2:
        raise Malformed(f"needs its keys, one a line; {_GIVE_KEYS}")
    matrix_source, keys_source = sources[:2]
    keys = [key for key in lines_of(keys_source) if key]
    path = matrix_source.path if matrix_source.verbatim else None
    return npy.read(file, path, keys)


def _check_dim(vector_file: VectorFile) -> None:
    most = limits.BINARY_DIM if vector_file.field == "binary" else limits.DENSE_DIM
    if not 1 <= vector_file.dim <= most:
        raise Malformed(f"the dimension must be from 1 to {most:,}, not {vector_file.dim:,}")


def _in_parts(vectors: Iterator[Vectors], dim: int) -> Iterator[Vectors]:
    vector_bytes = 8 * dim + 128  # at most, with the cost of an array object
    part_size = max(PART_BYTES // vector_bytes, 1)
    while part := list(islice(vectors, part_size)):
        yield np.array(part)
