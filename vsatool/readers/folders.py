"""The files below a folder. There may be a million, so listing them costs little more than a `stat` each."""

import os
import stat
import struct
from collections.abc import Collection

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from vsatool.core.errors import VsaError
from vsatool.readers.sources import Source, suffix_of

UNTRUSTED = 0  # the stamp of a file that may change again without its times showing it

_BY_PRODUCTS = (b".vsa.lock", b".vsatool-draft", b".vsatool-cache")  # of any build into the folder
_STATUS = struct.Struct("<QQqq")
_SECOND = 1_000_000_000
_CLOCK_TICK = _SECOND // 20
_COARSE_CLOCK_TICK = 2 * _SECOND  # of a file system that keeps only whole seconds


class FolderFile(Struct, gc=False):
    name: bytes  # within the folder
    size: int
    modified: int  # nanoseconds since 1970
    stamp: int  # equal stamps mean equal content
    digest: bytes = b""  # of its content, once that is known


def stamp_of(name: bytes, status: os.stat_result, now: int) -> int:
    """The time of the last change of status shows an edit that keeps the size and the modification time.

    A file that changed within the clock's last tick could change again and keep that time too.
    """
    changed = status.st_ctime_ns
    tick = _CLOCK_TICK if changed % _SECOND else _COARSE_CLOCK_TICK
    if changed > now - tick:
        return UNTRUSTED
    return xxh3_64_intdigest(name + _STATUS.pack(status.st_ino, status.st_size, status.st_mtime_ns, changed))


class Folder:
    """`name` is for messages. A file's label is its name within the folder, after `prefix`."""

    def __init__(self, name: str, prefix: str, encoding: str | None, own_files: Collection[str], now: int) -> None:
        """`own_files` are the store's, and are passed over in silence."""
        self.name = name
        self.path = os.path.abspath(name)
        self.prefix = prefix
        self.encoding = encoding
        self.files: list[FolderFile] = []  # in a fixed order
        self.skipped: list[tuple[bytes, str]] = []  # each with the reason
        self.opened: list[tuple[Source, FolderFile]] = []  # the large files, which are cut here and not by a worker
        self._now = now
        own = [os.stat(path) for path in own_files if os.path.exists(path)]
        self._own_inodes = {(status.st_ino, status.st_dev) for status in own}
        self._list()

    def label(self, name: bytes) -> str:
        return label_in(self.prefix, name)

    def source(self, file: FolderFile) -> Source:
        return source_in(self.name, self.path, self.prefix, file.name, self.encoding)

    def has_files_still(self) -> bool:
        root = os.fsencode(self.path)
        return any(os.path.exists(os.path.join(root, file.name)) for file in self.files)

    def _list(self) -> None:
        root = os.fsencode(self.path) + b"/"
        waiting = [b""]
        while waiting:
            within = waiting.pop()
            try:
                with os.scandir(root + within) as entries:
                    waiting += self._add_entries(within, entries)
            except OSError as error:
                if not within:
                    raise VsaError(f"{self.name}: cannot be read: {error.strerror}") from None
                self.skipped.append((within, str(error.strerror).lower()))
        self.files.sort(key=_name_of)

    def _add_entries(self, within: bytes, entries: "os._ScandirIterator[bytes]") -> list[bytes]:
        """Returns the folders among them."""
        folders = []
        for entry in entries:
            name = within + entry.name
            if name.endswith(_BY_PRODUCTS):
                continue
            is_hidden = entry.name.startswith(b".")
            if not is_hidden and entry.is_dir(follow_symlinks=False):
                folders.append(name + b"/")
                continue
            try:
                status = entry.stat()
            except OSError as error:
                if entry.is_symlink() or not isinstance(error, FileNotFoundError):  # or else it has only just gone
                    self.skipped.append((name, "hidden" if is_hidden else "not a regular file"))
                continue
            if (status.st_ino, status.st_dev) in self._own_inodes:
                continue
            if is_hidden:
                self.skipped.append((name, "hidden"))
            elif stat.S_ISREG(status.st_mode):
                self.files.append(
                    FolderFile(name, status.st_size, status.st_mtime_ns, stamp_of(name, status, self._now))
                )
            else:
                self.skipped.append((name, "not a regular file"))
        return folders


def _name_of(file: FolderFile) -> bytes:
    return file.name


def source_in(folder: str, path: str, prefix: str, name: bytes, encoding: str | None) -> Source:
    """`folder` is as the user gave it, and `path` is absolute."""
    within = os.fsdecode(name)
    return Source(
        name=os.path.join(folder, within),
        label=label_in(prefix, name),
        path=f"{path}/{within}",
        in_folder=True,
        suffix=suffix_of(within),
        encoding=encoding,
    )


def label_in(prefix: str, name: bytes) -> str:
    whole = os.path.join(os.fsencode(prefix), name) if prefix else name
    return whole.decode(errors="replace")
