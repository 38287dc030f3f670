"""Telling whether a file has changed: by its status where that can be trusted, and otherwise by its digest."""

import os
import struct
from contextlib import suppress

from xxhash import xxh3_64_intdigest

from vsatool.core.errors import VsaError
from vsatool.readers.files.sources import SECOND, Source

UNTRUSTED = 0  # the stamp of a file that may change again without its times showing it

_STATUS = struct.Struct("<QQQq")
_LOW_64_BITS = (1 << 64) - 1
_CLOCK_TICK = SECOND // 20
_COARSE_CLOCK_TICK = 2 * SECOND  # of a file system that keeps only whole seconds


def stamp_of(name: bytes, status: os.stat_result, now: int) -> int:
    """Equal stamps mean equal content, unless they are `UNTRUSTED`."""
    return UNTRUSTED if _is_recent(status.st_ctime_ns, now) else xxh3_64_intdigest(name + _packed(status))


def _packed(status: os.stat_result) -> bytes:
    """The time of the last change of status shows an edit that keeps the size and the modification time."""
    modified = status.st_mtime_ns & _LOW_64_BITS  # a file may claim any year
    return _STATUS.pack(status.st_ino, status.st_size, modified, status.st_ctime_ns)


def _is_recent(changed: int, now: int) -> bool:
    """A file that changed within the clock's last tick could change again and keep its times."""
    tick = _CLOCK_TICK if changed % SECOND else _COARSE_CLOCK_TICK
    return changed > now - tick


class WatchedFile:
    """A file that is read in many pieces, which must all be of the version that has this digest."""

    def __init__(self, source: Source, digest: bytes = b"") -> None:
        self.source = source
        self._first_status = self._status()
        self.digest = digest or bytes.fromhex(source.digest())

    def was_touched(self) -> bool:
        """Whether the status differs. It shows an edit that was undone again, but a mere `chmod` too."""
        first, present = self._first_status, self._status()
        return first is None or present is None or _packed(first) != _packed(present)

    def has_changed(self, now: int) -> bool:
        """Whether the content differs. The file is read again only if its status leaves a doubt."""
        first = self._first_status
        is_in_doubt = first is None or _is_recent(first.st_ctime_ns, now) or self.was_touched()
        return is_in_doubt and self.present_digest() != self.digest

    def present_digest(self) -> bytes:
        with suppress(VsaError):
            return bytes.fromhex(self.source.digest())
        return b""

    def _status(self) -> os.stat_result | None:
        with suppress(OSError):
            return os.stat(str(self.source.path))
        return None
