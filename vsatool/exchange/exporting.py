"""Writes a store's vectors for another tool."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple, Protocol, runtime_checkable

from vsatool.core import limits
from vsatool.core.access import audience_of_path
from vsatool.core.arrays import Vectors
from vsatool.core.errors import VsaError, choose, setting, shown
from vsatool.exchange import npy, semantic_vectors, word2vec
from vsatool.store import publish
from vsatool.store.reader import Store, looks_like_store
from vsatool.store.sections import Vocabulary
from vsatool.words.memory import Memory

Encoder = Callable[[Sequence[str], Iterable[Vectors]], Iterator[bytes]]  # from keys and vectors, to a file's bytes

_ENCODERS: dict[str, Encoder] = {
    "word2vec": partial(word2vec.write, binary=False),
    "word2vec-binary": partial(word2vec.write, binary=True),
    "semantic-vectors": partial(semantic_vectors.write, binary=False),
    "semantic-vectors-binary": partial(semantic_vectors.write, binary=True),
    "npy": npy.write,
}
FORMATS = (*_ENCODERS, "npz")  # the last is a sparse matrix, and no list of vectors
_BY_SUFFIX = {".bin": "word2vec-binary", ".npy": "npy", ".npz": "npz"}
_WITH_KEYS_FILE = ("npy", "npz")

# The keys that would not read back as they are. semantic-vectors-binary can hold any, and word2vec respells them.
_UNFIT_FOR_LINES = re.compile(r"^$|[\r\n]")
_UNFIT_KEYS = {
    "semantic-vectors": re.compile(r"^$|[|\r\n]"),
    "npy": _UNFIT_FOR_LINES,
    "npz": _UNFIT_FOR_LINES,
}
_WORD2VEC_OR_NPZ = re.compile(rb"(?s)\d+ \d+\n|PK.*\.npy")
_SVD_DIM = 300
_OUTPUT = setting("path")
_DIM = setting("dim")


class Model(Protocol):
    """An open store. That is enough of a TE model, whose vectors are made from its memory matrices."""

    @property
    def store(self) -> Store: ...

    @property
    def description(self) -> str: ...


@runtime_checkable
class VectorModel(Model, Protocol):
    """Any other model that can be exported."""

    def keyed_vectors(self) -> tuple[list[str], Iterator[Vectors]]:
        """Every item's key, and their vectors in parts."""


class Exported(NamedTuple):
    items: int
    files: list[str]


def export(
    model: Model, path: str | os.PathLike[str], format: str | None = None, dim: int | None = None, public: bool = False
) -> Exported:
    """Writes a store's vectors for another tool; `-` is standard output. Without a format, the suffix chooses.

    A TE store gives its sparse matrix F as `npz`, and otherwise `dim` dense dimensions, by SVD of its PPMI matrix.
    """
    path = os.fspath(path)
    _, suffix = os.path.splitext(path)
    format = choose("format", format or _BY_SUFFIX.get(suffix.lower(), "word2vec"), FORMATS)
    files = [path]
    if format in _WITH_KEYS_FILE:
        if path == "-":
            remedy = f"give {_OUTPUT} FILE"
            raise VsaError(f"{format} comes with a file of keys, so it cannot go to standard output; {remedy}")
        files.append(npy.keys_path(path))
    for file in files:
        if os.path.isfile(file) and os.path.getsize(file) and looks_like_store(file):
            raise VsaError(f"{file}: is a vsatool store; give {_OUTPUT} another name")
    _check_replaceable(path)

    if model.store.header.kind == "te":
        keys, blocks = _encode_te(model.store, format, dim)
    elif isinstance(model, VectorModel):
        keys, blocks = _encode_vectors(model, format, dim)
    else:
        raise VsaError(f"{model.store.path}: this {model.description} has no vectors to export")
    contents = {path: blocks}
    if format in _WITH_KEYS_FILE:
        contents[npy.keys_path(path)] = (f"{key}\n".encode() for key in keys)
    if path == "-":
        sys.stdout.buffer.writelines(blocks)
    else:
        _write(contents, publish.Access(audience_of_path(model.store.path, path), is_public=public))
    return Exported(len(keys), files)


def _check_replaceable(path: str) -> None:
    """An export may replace only a file that is empty, or that starts as an export does."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        start = file.read(100)
    is_export = semantic_vectors.recognises(start) or npy.recognises(start) or _WORD2VEC_OR_NPZ.match(start)
    if start and not is_export:
        raise VsaError(f"{path}: exists and is not a file of vectors; give {_OUTPUT} another name, or remove it first")


def _encode_vectors(model: VectorModel, format: str, dim: int | None) -> tuple[list[str], Iterable[bytes]]:
    """The keys and the file's bytes, for a model that holds a vector for each item."""
    if format == "npz" or dim is not None:
        raise VsaError(
            f"npz and {_DIM} are for TE stores: npz gives the sparse matrix, {_DIM} the size of dense vectors"
        )
    keys, parts = model.keyed_vectors()
    _check_keys(keys, format)
    return keys, _ENCODERS[format](keys, parts)


def _encode_te(store: Store, format: str, dim: int | None) -> tuple[list[str], Iterable[bytes]]:
    """The keys and the file's bytes, for a TE store."""
    from scipy import sparse  # slow to import, as is `matrices` because of it

    from vsatool.words.matrices import count_matrix, ppmi_matrix, word_vectors

    if format == "npz" and dim is not None:
        raise VsaError(
            f"npz and {_DIM} do not combine: drop {_DIM} for the sparse matrix, or write npy for dense vectors"
        )
    keys = Vocabulary(store, "words").words
    _check_keys(keys, format)
    memory = Memory(store)
    if format == "npz":
        buffer = io.BytesIO()
        sparse.save_npz(buffer, count_matrix(memory))
        return keys, [buffer.getvalue()]
    dim = limits.check("dim", _SVD_DIM if dim is None else dim, 1, limits.DENSE_DIM)
    vectors = word_vectors(ppmi_matrix(memory), dim)
    return keys, _ENCODERS[format](keys, [vectors])


def _check_keys(keys: list[str], format: str) -> None:
    """Refuses keys that would not read back as they are."""
    if format in _UNFIT_KEYS:
        unfit = next(filter(_UNFIT_KEYS[format].search, keys), None)
        if unfit is not None:
            fitting_format = "semantic-vectors-binary" if _UNFIT_FOR_LINES.search(unfit) else "npy"
            remedy = f"use {setting('format', fitting_format)}, or build with another key"
            raise VsaError(f"{format} cannot hold the key {shown(unfit)}; {remedy}")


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
