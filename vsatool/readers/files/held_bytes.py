"""Bytes that go to a worker as they are in their file, with no recoding."""

from xxhash import xxh3_128_digest

from vsatool.readers.files.shards import Extent
from vsatool.readers.files.sources import Source


class HeldBytes:
    def __init__(self, source: Source, offset: int, data: bytes) -> None:
        """`data` is what `source.open()` gave, from `offset` on."""
        self.size = len(data)
        self.digest = xxh3_128_digest(data)
        self._data: bytes | None = data
        self._extent = Extent(source.path, offset, self.size, self.digest) if source.path and source.verbatim else None

    def __getstate__(self) -> dict[str, object]:
        """A worker on another machine reads the bytes from shared storage, where it can."""
        return {**self.__dict__, "_data": None if self._extent else self._data}

    def read(self) -> bytes:
        if self._data is not None:
            return self._data
        assert self._extent
        return self._extent.fetch()
