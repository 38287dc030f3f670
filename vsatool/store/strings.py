"""Lists of strings, kept as zstd blocks of UTF-8 joined by NUL, and vocabularies made of them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import zstandard

from vsatool.core.arrays import batches, offsets_of
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

_BLOCK_BYTES = 1 << 15  # small enough to unpack for one snippet, large enough to compress well

Blocks = list[tuple[int, bytes]]  # each block's number of strings, and its bytes


def compress(data: bytes) -> bytes:
    return zstandard.compress(data, 1)


def decompress(store: Store, name: str, index: int) -> bytes:
    try:
        return zstandard.decompress(store.part(name, index).data)
    except zstandard.ZstdError:
        raise store.damage(f"its section {name} cannot be unpacked") from None


def pack(strings: Sequence[bytes]) -> Blocks:
    runs = list(batches(offsets_of([len(string) + 1 for string in strings]), _BLOCK_BYTES))
    blocks = [b"\0".join(strings[a:b]) for a, b in runs]
    if not any(blocks):  # which the call below refuses
        return [(b - a, compress(b"")) for a, b in runs]
    compressor: Any = zstandard.ZstdCompressor(1)
    packed = compressor.multi_compress_to_buffer(blocks)  # waits for the GIL once, not after every block
    return [(b - a, packed[n].tobytes()) for n, (a, b) in enumerate(runs)]


def pack_text(strings: Iterable[str]) -> Blocks:
    return pack([string.encode(errors="replace") for string in strings])


class StringsWriter:
    def __init__(self, writer: Writer, name: str) -> None:
        self._writer, self._name = writer, name
        self._sizes: list[int] = []

    def add(self, blocks: Blocks) -> None:
        for size, data in blocks:
            self._sizes.append(size)
            self._writer.add(self._name, data)

    def finish(self) -> None:
        self._writer.add(f"{self._name}.bounds", offsets_of(self._sizes))


class Strings:
    def __init__(self, store: Store, name: str) -> None:
        self._bounds: list[int] = store.part(f"{name}.bounds").tolist()
        self._block = lru_cache(1024)(lambda index: decompress(store, name, index).split(b"\0"))
        self.text: Callable[[int], str] = lru_cache(1 << 15)(lambda number: self.raw(number).decode())

    def __len__(self) -> int:
        return self._bounds[-1]

    def __iter__(self) -> Iterator[str]:
        for index in range(len(self._bounds) - 1):
            yield from map(bytes.decode, self._block.__wrapped__(index))

    def raw(self, number: int) -> bytes:
        index = bisect_right(self._bounds, number) - 1
        return self._block(index)[number - self._bounds[index]]

    def find(self, string: str) -> list[int]:
        """The numbers of all strings equal to this one."""
        wanted = string.encode(errors="replace")
        blocks = ((start, self._block.__wrapped__(index)) for index, start in enumerate(self._bounds[:-1]))
        return [n for start, block in blocks if wanted in block for n, one in enumerate(block, start) if one == wanted]

    def find_sorted(self, string: str) -> int | None:
        """The number of a string, in a list that is sorted."""
        wanted = string.encode(errors="replace")
        index = bisect_left(range(len(self._bounds) - 1), wanted, key=lambda index: self._block(index)[-1])
        if index == len(self._bounds) - 1:
            return None
        at = bisect_left(self._block(index), wanted)
        return self._bounds[index] + at if self._block(index)[at] == wanted else None


def write_vocabulary(writer: Writer, name: str, words: Sequence[str]) -> None:
    """Stores distinct words, sorted for look-up, with the maps between a word's id and its place in that order."""
    ids = np.array(sorted(range(len(words)), key=words.__getitem__), np.uint32)
    places = np.empty_like(ids)
    places[ids] = np.arange(len(ids))
    strings = StringsWriter(writer, name)
    strings.add(pack_text(words[number] for number in ids.tolist()))
    strings.finish()
    writer.add(f"{name}.ids", ids)
    writer.add(f"{name}.places", places)


class Vocabulary:
    def __init__(self, store: Store, name: str) -> None:
        self._sorted = Strings(store, name)
        self._ids, self._places = store.part(f"{name}.ids"), store.part(f"{name}.places")

    def __len__(self) -> int:
        return len(self._sorted)

    def __getitem__(self, number: int) -> str:
        return self._sorted.text(self._places.item(number))

    def id(self, word: str) -> int | None:
        place = self._sorted.find_sorted(word)
        return None if place is None else self._ids.item(place)

    @cached_property
    def words(self) -> list[str]:
        """Every word, by id."""
        ordered = list(self._sorted)
        return [ordered[place] for place in self._places.tolist()]
