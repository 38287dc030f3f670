"""What one build leaves for the next, in a file beside the store. Losing it costs time, and where the input lay."""

import io
import os
import pickle
from collections import Counter
from contextlib import suppress
from typing import Any

import msgspec
import zstandard
from msgspec import Struct

from vsatool.store.publish import cache_path

_PROFILES = "vsatool.columns."  # whose classes, like tuples and structs, only hold data


class PlaceInStore(Struct, frozen=True, array_like=True):
    """Where the store has a part, or a run of parts."""

    section: str
    index: int
    run_length: int | None = None


class Remembered(Struct, frozen=True, array_like=True):
    """Where a built segment lies in the store, and its summary."""

    parts: list[PlaceInStore]
    summary: bytes  # pickled


class SegmentExtracts(Struct, frozen=True, array_like=True):
    """Which of a segment's documents hold the text that was extracted from which bytes."""

    clues: bytes
    entries: bytes
    first_record: int = 0


class PieceOutline(Struct, frozen=True, array_like=True):
    """The size of a piece of a source, and its fingerprint if it has one."""

    size: int
    content: bytes = b""
    position: bytes = b""


class Origin(Struct, frozen=True, array_like=True):
    """Where a corpus's input and its store lay, as absolute paths."""

    store_folder: bytes
    path: bytes  # of the only file, or of the folder from which the labels of files lead
    is_file: bool


class Cache(Struct):
    settings: str  # a digest of all but the input that decides a store's bytes
    digests_by_stamp: dict[int, bytes] = {}  # of a folder's files, which are not named here
    store_checksum: int = 0  # of the store that `segments` point into
    segments: dict[bytes, Remembered] = {}
    extracts: list[SegmentExtracts] = []  # which point into that store too
    faults: dict[bytes, str] = {}  # why some large files cannot be read
    cuts: dict[bytes, list[PieceOutline]] = {}
    origin: Origin | None = None


def read_cache(store_path: str) -> Cache:
    """The cache of a store, or an empty one if the file is missing or damaged."""
    try:
        with open(cache_path(store_path), "rb") as file:
            data = zstandard.ZstdDecompressor().decompress(file.read(), allow_extra_data=False)
        return msgspec.msgpack.decode(data, type=Cache)
    except (OSError, MemoryError, zstandard.ZstdError, msgspec.DecodeError):
        return Cache("")


def read_origin(store_path: str, store_checksum: int) -> Origin | None:
    cache = read_cache(store_path)
    return cache.origin if cache.store_checksum == store_checksum else None


def write_cache(store_path: str, cache: Cache) -> None:
    """Writes the cache, unsynced. It holds samples of the store's cells, so only its owner may read it."""
    path = cache_path(store_path)
    discard(path)
    data = zstandard.ZstdCompressor(1, write_checksum=True).compress(msgspec.msgpack.encode(cache))
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
    except OSError:
        discard(path)


def journal_path(store_path: str) -> str:
    """The journal's name ends as a cache's does, so that listing a folder passes over both."""
    return cache_path(f"{store_path}.meaning")


def discard(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)


def unpickled(summary: bytes) -> Any:
    return _SummaryUnpickler(io.BytesIO(summary)).load()


class _SummaryUnpickler(pickle.Unpickler):
    """Makes vsatool's own records of what was read, and calls nothing else that a file could name."""

    def find_class(self, module: str, name: str) -> type:
        if (module, name) == ("collections", "Counter"):
            return Counter
        may_be_own = module.startswith("vsatool.") and name.isidentifier()
        found = super().find_class(module, name) if may_be_own else None
        is_own_class = isinstance(found, type) and found.__module__ == module
        if not (found and is_own_class and (issubclass(found, tuple | Struct) or module.startswith(_PROFILES))):
            raise pickle.UnpicklingError(f"{module}.{name} has no place in a summary")
        return found
