"""Writes a store's vectors for another tool."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from vsatool.core import limits
from vsatool.core.access import audience_of_path
from vsatool.core.arrays import Vectors
from vsatool.core.errors import VsaError, choose, setting, shown
from vsatool.exchange import npy, semantic_vectors, word2vec
from vsatool.store import publish
from vsatool.store.reader import Store, looks_like_store
from vsatool.words.memory import Memory

if TYPE_CHECKING:
    from vsatool.records.model import RecordsModel
    from vsatool.words.model import WordModel

# Each takes the keys, the field, the dimension and the vectors in parts, and gives a file's bytes.
_WRITERS: dict[str, Callable[..., Iterator[bytes]]] = {
    "word2vec": partial(word2vec.write, binary=False),
    "word2vec-binary": partial(word2vec.write, binary=True),
    "semantic-vectors": partial(semantic_vectors.write, binary=False),
    "semantic-vectors-binary": partial(semantic_vectors.write, binary=True),
    "npy": npy.write,
}
FORMATS = (*_WRITERS, "npz")  # the last is a sparse matrix, and no list of vectors
_BY_SUFFIX = {".bin": "word2vec-binary", ".npy": "npy", ".npz": "npz"}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
_FIELD_OF_KIND = {"u": "binary", "f": "real", "c": "complex"}

# The keys that would not read back as they are. semantic-vectors-binary can hold any, and word2vec respells them.
_UNFIT_FOR_LINES = re.compile(r"^$|[\r\n]")
_UNFIT_KEYS = {"semantic-vectors": re.compile(r"^$|[|\r\n]"), "npy": _UNFIT_FOR_LINES, "npz": _UNFIT_FOR_LINES}
_WORD2VEC_OR_NPZ = re.compile(rb"(?s)\d+ \d+\n|PK.*\.npy")
_SVD_DIM = 300
_BATCH_NUMBERS = 1 << 22  # which bounds the memory that unpacking bits takes
_OUTPUT = setting("path")
_DIM = setting("dim")


class Exported(NamedTuple):
    items: int
    files: list[str]


def export(
    model: RecordsModel | WordModel, path: str | os.PathLike[str], format: str | None, dim: int | None, public: bool
) -> Exported:
    """A TE store gives its sparse matrix F as `npz`, and otherwise `dim` dimensions, by SVD of its PPMI matrix."""
    path = os.fspath(path)
    _, suffix = os.path.splitext(path)
    if suffix.lower() in _PACKED_SUFFIXES:
        raise VsaError(f"{path}: an export is not compressed; drop {suffix}, or write to - and pipe that")
    format = choose("format", format or _BY_SUFFIX.get(suffix.lower(), "word2vec"), FORMATS)
    files = [path, npy.keys_path(path)] if format in ("npy", "npz") else [path]
    if path == "-" and len(files) > 1:
        raise VsaError(f"{format} comes with a file of keys, so it cannot go to standard output; give {_OUTPUT} FILE")
    _check_replaceable(files)
    store = model.store
    if store.kind != "te" and (format == "npz" or dim is not None):
        raise VsaError(
            f"npz and {_DIM} are for TE stores: npz gives the sparse matrix, {_DIM} the size of dense vectors"
        )

    keys, parts = model.keyed_vectors()
    _check_keys(keys, format)
    blocks = _te_blocks(store, keys, format, dim) if store.kind == "te" else _blocks(keys, parts, format)
    if path == "-":
        sys.stdout.buffer.writelines(blocks)
    else:
        contents = dict(zip(files, [blocks, (f"{key}\n".encode() for key in keys)], strict=False))
        _write(contents, publish.Access(audience_of_path(store.path, path), is_public=public))
    return Exported(len(keys), files)


def _check_replaceable(files: list[str]) -> None:
    """What is there must look like an export: a file of vectors, and its keys if the format has those."""
    present = [path for path in files if os.path.isfile(path) and os.path.getsize(path)]
    if not present:
        return
    for path in filter(looks_like_store, present):
        raise VsaError(f"{path}: is a vsatool store; give {_OUTPUT} another name")
    with open(present[0], "rb") as file:
        start = file.read(100)
    has_vectors = semantic_vectors.recognises(start) or npy.recognises(start) or _WORD2VEC_OR_NPZ.match(start)
    if present != files or not has_vectors:
        remedy = f"give {_OUTPUT} another name, or remove it first"
        raise VsaError(f"{present[0]}: exists and is not a file of vectors as export writes them; {remedy}")


def _check_keys(keys: list[str], format: str) -> None:
    """Refuses keys that would not read back as they are."""
    unfit = next(filter(_UNFIT_KEYS[format].search, keys), None) if format in _UNFIT_KEYS else None
    if unfit is not None:
        fitting_format = "semantic-vectors-binary" if _UNFIT_FOR_LINES.search(unfit) else "npy"
        remedy = f"use {setting('format', fitting_format)}, or build with another key"
        raise VsaError(f"{format} cannot hold the key {shown(unfit)}; {remedy}")


def _blocks(keys: list[str], parts: Iterator[Vectors], format: str) -> Iterator[bytes]:
    """The bytes of a file of vectors."""
    first = next(parts)
    field = _FIELD_OF_KIND[first.dtype.kind]
    dim = first.shape[1] * (64 if field == "binary" else 1)
    return _WRITERS[format](keys, field, dim, _batches(chain([first], parts), _BATCH_NUMBERS // dim))


def _batches(parts: Iterable[Vectors], size: int) -> Iterator[Vectors]:
    for part in parts:
        for start in range(0, len(part), size):
            yield part[start : start + size]


def _te_blocks(store: Store, keys: list[str], format: str, dim: int | None) -> Iterable[bytes]:
    from scipy import sparse  # slow to import, as is `matrices` because of it

    from vsatool.words.matrices import count_matrix, ppmi_matrix, word_vectors

    if format != "npz":
        dim = limits.check("dim", _SVD_DIM if dim is None else dim, 1, limits.DENSE_DIM)
        return _blocks(keys, iter([word_vectors(ppmi_matrix(Memory(store)), dim)]), format)
    if dim is not None:
        raise VsaError(
            f"npz and {_DIM} do not combine: drop {_DIM} for the sparse matrix, or write npy for dense vectors"
        )
    buffer = io.BytesIO()
    sparse.save_npz(buffer, count_matrix(Memory(store)))
    return [buffer.getvalue()]


def _write(contents: dict[str, Iterable[bytes]], access: publish.Access) -> None:
    """Writes all the files before it replaces any, so that vectors and their keys stay of one version."""
    try:
        with ExitStack() as stack:
            for path, blocks in contents.items():
                write = stack.enter_context(publish.saving(path, access))
                for block in blocks:
                    write(block)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise VsaError(f"{' and '.join(contents)}: cannot be written: {error.strerror}") from None
