"""Replacing a file so that a reader, or a crash, sees the whole old one or the whole new one."""

import errno
import fcntl
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from vsatool.core.errors import Busy
from vsatool.core.messages import setting

Write = Callable[[bytes | memoryview], object]

_BUFFER_BYTES = 1 << 20
_WRITE_BACK_BYTES = 1 << 22
_NEW_FILE_MODE = 0o666  # less the umask
_SAME_OWNER = -1


def lock_path(path: str) -> str:
    return f"{path}.lock"


def cache_path(path: str) -> str:
    return f"{path}.vsatool-cache"


def draft_path(path: str) -> str:
    return f"{path}.vsatool-draft"


@contextmanager
def locked(path: str, wait: bool) -> Iterator[int]:
    """Holds the store's lock, clears what a killed build left, and yields the time in nanoseconds.

    The time is the file system's own, since that is the clock which stamps the inputs. The lock file is never
    deleted: two builds could then each lock a file of that name.
    """
    with ExitStack() as stack:
        try:
            _take_lock(lock_path(path), wait, stack)
        except BlockingIOError:
            raise Busy(f"{path}: another build holds the store; try later, or add {setting('wait', True)}") from None
        with suppress(FileNotFoundError, PermissionError):
            os.unlink(draft_path(path))
        yield _file_system_time(lock_path(path))


def _take_lock(lock_file: str, wait: bool, stack: ExitStack) -> None:
    """Holds it until `stack` closes. Raises `BlockingIOError` if another has it."""
    import filelock

    lock = filelock.FileLock(lock_file, blocking=wait, fallback_to_soft=False, preserve_lock_file=True)
    try:
        stack.enter_context(lock)
    except filelock.Timeout:
        raise BlockingIOError from None
    except PermissionError:
        if not os.path.exists(lock_file):
            return  # whoever cannot make this file cannot make a draft either, and so can only look
        # filelock opens for writing, which another user's file may forbid. The same lock needs only reading.
        descriptor = os.open(lock_file, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


def _file_system_time(lock_file: str) -> int:
    import tempfile

    with suppress(PermissionError, FileNotFoundError):
        os.utime(lock_file)
        return os.stat(lock_file).st_mtime_ns
    with suppress(PermissionError), tempfile.TemporaryFile(dir=os.path.dirname(lock_file) or ".") as file:
        return os.fstat(file.fileno()).st_mtime_ns
    return time.time_ns()


@contextmanager
def replacing(path: str, draft: str, time_ns: int | None = None) -> Iterator[Write]:
    """Yields a function that writes to `draft`, which then becomes `path`.

    On success `path` has the new bytes, durably, with its old mode. On failure it has the old bytes, or, if only
    the folder's sync failed, all the new ones; the draft is gone either way.
    """
    old = os.stat(path) if os.path.exists(path) else None
    mode = _NEW_FILE_MODE if old is None else stat.S_IMODE(old.st_mode)
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        if old is not None:
            _inherit_permissions(descriptor, old)
        buffer = _WriteBuffer(descriptor)
        yield buffer.write
        buffer.flush()
        if time_ns is not None:
            os.utime(descriptor, ns=(time_ns, time_ns))
        _sync(descriptor)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
    finally:
        os.close(descriptor)
    _sync_folder(os.path.dirname(path) or ".")


@contextmanager
def saving(path: str) -> Iterator[Write]:
    """`replacing` for an output that has no lock, such as an export or a plot. A pipe or device is written as it is."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file.write
    else:
        target = os.path.realpath(path)
        with replacing(target, draft_path(f"{target}.{os.getpid()}")) as write:
            yield write


class _WriteBuffer:
    """Gathers small writes. Unlike a buffered file, it writes nothing more once a write has failed."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._pending = bytearray()
        self._written = 0
        self._written_back = 0

    def write(self, data: bytes | memoryview) -> None:
        if len(self._pending) + len(data) < _BUFFER_BYTES:
            self._pending += data
        else:
            self.flush()
            self._write_all(memoryview(data))

    def flush(self) -> None:
        self._write_all(memoryview(self._pending))
        self._pending = bytearray()

    def _write_all(self, data: memoryview) -> None:
        while data:
            written = os.write(self._descriptor, data)
            data = data[written:]
            self._written += written
        if self._written - self._written_back >= _WRITE_BACK_BYTES:
            _start_write_back(self._descriptor, self._written_back)
            self._written_back = self._written


def _start_write_back(descriptor: int, offset: int) -> None:
    """Sends what was just written on its way to the disk, so that the last sync has little to wait for.

    Linux starts to write dirty pages at this advice, and does not drop them from its cache.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            os.posix_fadvise(descriptor, offset, 0, os.POSIX_FADV_DONTNEED)


def _inherit_permissions(descriptor: int, old: os.stat_result) -> None:
    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
    # Only root may give a file away, but a member may keep its group.
    owner = old.st_uid if os.geteuid() == 0 else _SAME_OWNER
    with suppress(OSError):
        os.fchown(descriptor, owner, old.st_gid)


def _sync(descriptor: int) -> None:
    """On macOS `fsync` leaves the data in the drive's cache. Not every file system there has the stronger call."""
    os.fsync(descriptor)
    full_sync = getattr(fcntl, "F_FULLFSYNC", None)
    if full_sync is None:
        return
    try:
        fcntl.fcntl(descriptor, full_sync)
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):
            raise


def _sync_folder(folder: str) -> None:
    """Makes a rename durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)
