"""Builds a word store from another tool's vectors."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader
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
from vsatool.exchange.vector_files import Malformed, VectorFile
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
        return _write(job, source, lambda: VectorFile(space.field, space.dim, zip(names, stack.rows, strict=True)))

    return run_build(Recipe("space", Settings(), {}, build), source, store, run)


def _build(encoding: str, job: Job) -> SpaceContents:
    with job.files[0].open() as file:
        return _write(job, job.files[0], partial(_open, file, job.files, encoding), encoding)


def _write(job: Job, source: Source, read: Callable[[], VectorFile], encoding: str = "utf-8") -> SpaceContents:
    keys = Counter[str]()
    try:
        vector_file = read()
        write_vectors(job.writer, job.track("reading", _parts(vector_file, keys), None))
    except Malformed as fault:
        raise VsaError(f"{source.name}: {fault}") from None
    except UnicodeError:
        raise undecodable(f"{source.name}, key {len(keys) + 1:,}", encoding) from None
    if repeats := keys.total() - len(keys):
        example = next(key for key, times in keys.items() if times > 1)
        job.notes.append(f"{repeats:,} keys repeat, such as {shown(example)}; each keeps its first vector")
    cut = [key for key in keys if "\\x" in key and word2vec.CUT_KEY.search(key)]
    if cut:
        job.notes.append(
            f"{len(cut):,} keys end inside a character, such as {shown(cut[0])}; "
            f"if the file is not UTF-8, give {setting('encoding')}"
        )
    write_vocabulary(job.writer, "words", list(keys))
    job.writer.add("hidden", np.zeros(0, np.int64))
    return SpaceContents(items=len(keys), noun="words", field=vector_file.field, dim=vector_file.dim)


def _parts(vector_file: VectorFile, keys: Counter[str]) -> Iterator[Vectors]:
    """The first vector of each key, in parts. The keys are counted in `keys` as they are read."""
    field, dim, entries, count_claimed = vector_file
    most = limits.BINARY_DIM if field == "binary" else limits.DENSE_DIM
    if not 1 <= dim <= most:
        raise Malformed(f"the dimension must be from 1 to {most:,}, not {dim:,}")
    vector_bytes = 8 * dim + 128  # at most, with the cost of an array object
    part = []
    for key, vector in entries:
        if "\0" in key or not np.isfinite(vector).all():
            raise Malformed(f"the key {shown(key)} holds a NUL, or its vector holds NaN or infinity")
        if key not in keys:
            part.append(vector)
        keys[key] = keys.get(key, 0) + 1
        if len(part) == PART_BYTES // vector_bytes:
            yield np.array(part)
            part = []
    if not keys:
        raise Malformed("holds no vectors")
    if count_claimed not in (None, keys.total()):
        raise Malformed(f"holds {keys.total():,} vectors, but claims {count_claimed:,}")
    if part:
        yield np.array(part)


def _open(file: BufferedReader, sources: list[Source], encoding: str) -> VectorFile:
    start = file.read(_START_BYTES)
    file.seek(0)
    if not start.strip():
        raise Malformed("the file is empty")
    if semantic_vectors.recognises(start):
        return semantic_vectors.read(file, start, encoding)
    if not npy.recognises(start):
        return word2vec.read(file, start, encoding)
    if len(sources) < 2:
        raise Malformed(f"needs its keys, one a line; {_GIVE_KEYS}")
    matrix, keys = sources[:2]
    path = matrix.path if matrix.verbatim else None
    return npy.read(file, path, [key for key in lines_of(keys) if key])
