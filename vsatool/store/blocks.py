"""A store's bytes: mapped, with each block checked the first time that it is read."""

import gc
import mmap
import os
import stat
import weakref

import numpy as np
from bitarray import bitarray
from xxhash import xxh3_64_intdigest

from vsatool.core.errors import Damaged, VsaError
from vsatool.store.layout import BLOCK, CHECKSUM_BYTES, EXTENT, MAGIC, PREAMBLE, SEAL, VERSION

_SMALLEST_STORE = PREAMBLE.size + EXTENT.size + SEAL.size


def looks_like_store(path: str) -> bool:
    """Whether a file is a store, or what is left of one: it has the magic at either end, or ends inside it."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        if MAGIC.startswith(file.read(len(MAGIC))):
            return True
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - len(MAGIC), 0))
        return file.read() == MAGIC


def damage(path: str, symptom: str) -> Damaged:
    return Damaged(f"{path}: the store is damaged ({symptom}); build it again or restore a copy")


class CheckedFile:
    """The file is a body, then a footer that holds a checksum for each block of the body, then a seal on the footer."""

    def __init__(self, path: str) -> None:
        self._path = path
        mapping = _map(path)
        self._mapping = weakref.ref(mapping)  # the views keep it alive
        view = memoryview(mapping)
        self.size = len(view)

        _magic, self.version = PREAMBLE.unpack_from(view)
        if self.version > VERSION:
            raise VsaError(
                f"{path}: has format version {self.version}, newer than the {VERSION} that this vsatool reads, "
                "or is damaged; upgrade vsatool or build the store again"
            )

        seal_offset = self.size - SEAL.size
        extent_offset = seal_offset - EXTENT.size
        self.checksum, magic = SEAL.unpack_from(view, seal_offset)
        self.header_offset, self.body_size = EXTENT.unpack_from(view, extent_offset)
        blocks = _blocks_in(self.body_size)
        if magic != MAGIC or self.body_size + CHECKSUM_BYTES * blocks != extent_offset:
            raise damage(path, "it is truncated or has the wrong length")
        if xxh3_64_intdigest(view[self.body_size : seal_offset]) != self.checksum:
            raise damage(path, "its footer fails its checksum")

        self._body: memoryview | None = view[: self.body_size]
        self._checksums = np.frombuffer(view, "<u8", blocks, self.body_size)
        self._is_checked = bitarray(blocks)
        self.check(0, PREAMBLE.size)

    def read(self, start: int, stop: int) -> memoryview:
        self.check(start, stop)
        return self.unchecked(start, stop)

    def unchecked(self, start: int, stop: int) -> memoryview:
        """Bytes of the body that must go through `check` before they are trusted."""
        if self._body is None:
            raise VsaError(f"{self._path}: the store is closed; open it again")
        return self._body[start:stop]

    def check(self, start: int, stop: int) -> None:
        if not 0 <= start <= stop <= self.body_size:
            raise damage(self._path, "an offset is out of range")
        end_block = _blocks_in(stop)
        block = self._is_checked.find(0, start // BLOCK, end_block)
        while block >= 0:
            self._check_block(block)
            block = self._is_checked.find(0, block, end_block)

    def close(self) -> None:
        """Lets go of the map, which ends, with its descriptor, as soon as no array looks into it."""
        if self._body is None:
            return
        self._body = None
        self._checksums = np.zeros(0, "<u8")
        self._is_checked.setall(0)  # so that any later check meets the closed body
        if self._mapping() is not None:
            gc.collect()  # the arrays that are left may be garbage in reference cycles

    def _check_block(self, block: int) -> None:
        start = block * BLOCK
        data = self.unchecked(start, start + BLOCK)
        if xxh3_64_intdigest(data) != self._checksums.item(block):
            raise damage(self._path, f"the block at byte {start:,} fails its checksum")
        self._is_checked[block] = 1


def _blocks_in(size: int) -> int:
    return (size + BLOCK - 1) // BLOCK


def _map(path: str) -> mmap.mmap:
    try:
        is_regular_file = stat.S_ISREG(os.stat(path).st_mode)
        if not is_regular_file or not looks_like_store(path):
            raise VsaError(f"{path}: not a vsatool store; make one with index-table, index-corpus or build-te")
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size < _SMALLEST_STORE:
                raise damage(path, "it is truncated")
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise VsaError(f"{path}: cannot open the store: {error.strerror}") from None
