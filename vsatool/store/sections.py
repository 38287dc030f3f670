"""How numbers, strings and vectors are kept in a store's sections.

A list of strings is zstd blocks of UTF-8 joined by NUL. Whole numbers take the least width that holds them.
"""

from __future__ import annotations

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import zstandard

from vsatool.core.arrays import ArrayOf, Bytes, Floats, Ints, Vectors, offsets_of

if TYPE_CHECKING:
    from vsatool.store.reader import Store
    from vsatool.store.writer import Writer

Sections: TypeAlias = dict[str, ArrayOf[np.generic] | bytes]  # one part for each of some sections

_BLOCK_BYTES = 1 << 13  # each hit unpacks a block; four times this would save a twelfth of the room
_VOCABULARY_BLOCK_BYTES = 1 << 15
_ZSTD_LEVEL = 1
_SHORTEST_MATCH = 6  # bytes; on abstracts this takes 7% less time than 5 does, and 1% more room
_CACHED_BYTES = 1 << 26
_BYTES_OF_AN_OBJECT = 40
_CACHED_TEXTS = 1 << 15

PART_BYTES = 1 << 25  # the most that a build puts in one part

_SKIPPED = "skipped"


def narrowed(numbers: Ints) -> Bytes:
    """Numbers from 0 up, as bytes, since the parts of a section must share a type but need not share a width."""
    width = np.min_scalar_type(int(numbers.max(initial=0))).itemsize
    return np.ascontiguousarray(numbers, f"<u{width}").view(np.uint8)


def read_narrowed(store: Store, name: str, index: int, count: int) -> Ints:
    """A part that `narrowed` made of `count` numbers."""
    data = store.array(name, np.uint8, index)
    width = len(data) // count if count else 1
    if width not in (1, 2, 4, 8) or width * count != len(data):
        raise store.damage(f"its section {name} has the wrong length")
    return data.view(f"<u{width}")


class Block(NamedTuple):
    size: int  # in strings
    data: bytes  # compressed


def compress(data: bytes) -> bytes:
    return zstandard.compress(data, _ZSTD_LEVEL)


class _PerThread(threading.local):
    """Making a decompressor takes a third as long as unpacking a block, and threads must not share one."""

    def __init__(self) -> None:
        self.decompressor = zstandard.ZstdDecompressor()


_per_thread = _PerThread()


def decompress(store: Store, name: str, index: int) -> bytes:
    try:
        return _per_thread.decompressor.decompress(store.raw(name, index))
    except zstandard.ZstdError:
        raise store.damage(f"its section {name} cannot be unpacked") from None


def pack(strings: Sequence[bytes], block_bytes: int = _BLOCK_BYTES, joined: bytes | None = None) -> list[Block]:
    """Compresses strings into blocks, each of as many whole strings as fit, or of one that is too long.

    A caller that has already joined them by NUL saves a copy by giving that too.
    """
    view = memoryview(joined or b"\0".join(strings))
    offsets = offsets_of(np.fromiter(map(len, strings), np.int64, len(strings)) + 1).tolist()
    sizes, pieces = [], []
    start = 0
    while start < len(strings):
        stop = bisect_right(offsets, offsets[start] + block_bytes, start + 2) - 1
        sizes.append(stop - start)
        pieces.append(view[offsets[start] : offsets[stop] - 1])
        start = stop
    return list(map(Block, sizes, _compress_each(pieces)))


def pack_text(strings: Iterable[str]) -> list[Block]:
    return pack([string.encode(errors="replace") for string in strings], _VOCABULARY_BLOCK_BYTES)


def _compress_each(pieces: list[memoryview]) -> list[bytes]:
    """Compresses pieces in one call, which waits for the GIL once and not after every piece."""
    if not any(pieces):  # which the call below refuses
        return [compress(b"") for _ in pieces]
    parameters = zstandard.ZstdCompressionParameters(compression_level=_ZSTD_LEVEL, min_match=_SHORTEST_MATCH)
    compressor: Any = zstandard.ZstdCompressor(compression_params=parameters)  # its stubs take no list of bytes
    buffers = compressor.multi_compress_to_buffer(pieces)
    return [buffers[index].tobytes() for index in range(len(pieces))]


def finish_strings(writer: Writer, name: str, block_sizes: Sequence[int]) -> None:
    """Ends a list of strings whose blocks have been added as the parts of the section `name`."""
    writer.add(f"{name}.bounds", offsets_of(block_sizes))


class _BlockCache(dict[int, list[bytes]]):
    """Unpacked blocks, bounded by size and not by number, since one block may hold a whole book."""

    def __init__(self, unpack: Callable[[int], list[bytes]]) -> None:
        self._unpack = unpack
        self._size = 0

    def __missing__(self, index: int) -> list[bytes]:
        if self._size > _CACHED_BYTES:
            self.clear()
            self._size = 0
        block = self[index] = self._unpack(index)
        self._size += sum(map(len, block)) + _BYTES_OF_AN_OBJECT * len(block)
        return block


class Strings:
    """A stored list. `raw(number)` gives a string's bytes, and `text(number)` its text.

    The caches wrap plain functions. On methods they would make a reference cycle, which would keep the store mapped.
    """

    def __init__(self, store: Store, name: str) -> None:
        self._offsets = store.array(f"{name}.bounds", np.int64).data
        self._block_indexes = range(len(self._offsets) - 1)
        self._uncached_block = partial(_unpack_block, store, name)  # for scans, which would only flush the cache
        self._block = _BlockCache(self._uncached_block).__getitem__
        self.raw: Callable[[int], bytes] = partial(_raw_string, self._offsets, self._block)
        self.text: Callable[[int], str] = lru_cache(_CACHED_TEXTS)(partial(_decoded_string, self.raw))

    def __len__(self) -> int:
        return self._offsets[-1]

    def __iter__(self) -> Iterator[str]:
        for index in self._block_indexes:
            yield from map(bytes.decode, self._uncached_block(index))

    def find_sorted(self, string: str) -> int | None:
        """The number of a string, in a list that is sorted."""
        wanted = string.encode(errors="replace")
        index = bisect_left(self._block_indexes, wanted, key=self._last_in_block)
        if index == len(self._block_indexes):
            return None
        block = self._block(index)
        position = bisect_left(block, wanted)
        if block[position] != wanted:
            return None
        return self._offsets[index] + position

    def _last_in_block(self, index: int) -> bytes:
        return self._block(index)[-1]


def _unpack_block(store: Store, name: str, index: int) -> list[bytes]:
    return decompress(store, name, index).split(b"\0")


def _raw_string(offsets: memoryview, block: Callable[[int], list[bytes]], number: int) -> bytes:
    index = bisect_right(offsets, number) - 1
    return block(index)[number - offsets[index]]


def _decoded_string(raw: Callable[[int], bytes], number: int) -> str:
    return raw(number).decode()


def write_vocabulary(writer: Writer, name: str, words: Sequence[str]) -> None:
    """Stores distinct words, sorted for look-up, with the maps between a word's id and its rank in that order."""
    sorted_ids = sorted(range(len(words)), key=words.__getitem__)
    ids = np.array(sorted_ids, np.uint32)
    ranks = np.empty_like(ids)
    ranks[ids] = np.arange(len(ids))
    blocks = pack_text(words[word_id] for word_id in sorted_ids)
    for block in blocks:
        writer.add(name, block.data)
    finish_strings(writer, name, [block.size for block in blocks])
    writer.add(f"{name}.ids", ids)
    writer.add(f"{name}.places", ranks)


class Vocabulary:
    """Distinct words, found by their spelling or their id."""

    def __init__(self, store: Store, name: str) -> None:
        self._sorted = Strings(store, name)
        self._id_by_rank = store.array(f"{name}.ids", np.uint32)
        self._rank_by_id = store.array(f"{name}.places", np.uint32)

    def __len__(self) -> int:
        return len(self._sorted)

    def __getitem__(self, word_id: int) -> str:
        return self._sorted.text(self._rank_by_id.item(word_id))

    def id(self, word: str) -> int | None:
        rank = self._sorted.find_sorted(word)
        return None if rank is None else self._id_by_rank.item(rank)

    @cached_property
    def words(self) -> list[str]:
        """Every word, by id."""
        sorted_words = list(self._sorted)
        return [sorted_words[rank] for rank in self._rank_by_id.tolist()]


def write_vectors(writer: Writer, pieces: Iterable[Vectors]) -> int:
    """Writes dense vectors and their lengths, and returns their width."""
    lengths = []
    width = 0
    for piece in pieces:
        writer.add("vectors", piece)
        lengths.append(_lengths(piece))
        width = piece.shape[1]
    writer.add("lengths", np.concatenate(lengths))
    return width


def _lengths(vectors: Vectors) -> Floats:
    """Euclidean lengths. Bits are compared without them, and get 0."""
    if vectors.dtype == np.uint64:
        return np.zeros(len(vectors))
    reals = vectors.view(np.float32)
    return np.sqrt(np.einsum("ij,ij->i", reals, reals, dtype=float))


class StoredVectors:
    """A section that holds one vector for each item, in parts."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._part_count = store.count("vectors")
        sizes = [store.length("vectors", index) for index in range(self._part_count)]
        self._offsets: list[int] = offsets_of(sizes).tolist()

    def __len__(self) -> int:
        return self._offsets[-1]

    def parts(self) -> Iterator[Vectors]:
        for index in range(self._part_count):
            yield self._store.part("vectors", index)

    def between(self, start: int, stop: int) -> Iterator[Vectors]:
        """The vectors of a range of items, in pieces."""
        while start < stop:
            index = bisect_right(self._offsets, start) - 1
            first_item = self._offsets[index]
            piece = self._store.checked("vectors", index, start - first_item, stop - first_item)
            start += len(piece)
            yield piece

    def take(self, items: Sequence[int]) -> Vectors:
        rows: list[Vectors] = []
        for item in items:
            rows.extend(self.between(item, item + 1))
        return np.concatenate(rows)


def write_skipped(writer: Writer, causes: Mapping[str, str]) -> None:
    """Stores why each file was skipped, by its path. The header's notes name only the first few."""
    if not causes:
        return
    paths = sorted(causes)
    for strings in (paths, [causes[path] for path in paths]):
        joined = "\0".join(string.replace("\0", " ") for string in strings)
        writer.add(_SKIPPED, compress(joined.encode(errors="replace")))


def read_skipped(store: Store) -> dict[str, str]:
    if not store.count(_SKIPPED):
        return {}
    paths, causes = (decompress(store, _SKIPPED, part).decode(errors="replace").split("\0") for part in (0, 1))
    return dict(zip(paths, causes, strict=False))
