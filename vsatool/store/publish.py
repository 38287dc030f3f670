"""Replacing a file so that a reader, or a crash, sees the whole old one or the whole new one."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from vsatool.core.errors import Busy

_BUFFER_BYTES = 1 << 20


def lock_path(path: str) -> str:
    return f"{path}.lock"


def draft_path(path: str) -> str:
    return f"{path}.vsatool-draft"


@contextmanager
def locked(path: str, wait: bool) -> Iterator[int]:
    """Holds the store's lock, clears what a killed build left, and yields the time in nanoseconds.

    The time is the file system's own, since that is the clock which stamps the inputs. The lock file is never
    deleted: two builds could then each lock a file of that name.
    """
    import filelock

    lock = filelock.FileLock(lock_path(path), blocking=wait, fallback_to_soft=False, preserve_lock_file=True)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise Busy(f"{path}: another build holds the store; try later, or add --wait") from None
    try:
        with suppress(FileNotFoundError):
            os.unlink(draft_path(path))
        os.utime(lock_path(path))
        yield os.stat(lock_path(path)).st_mtime_ns
    finally:
        lock.release()


@contextmanager
def replacing(path: str, draft: str, time_ns: int | None = None) -> Iterator[Callable[[Any], None]]:
    """Yields a function that writes to `draft`, which then becomes `path`.

    On success `path` has the new bytes, durably, with its old mode. On failure it has the old bytes, or, if only
    the folder's sync failed, all the new ones; the draft is gone either way.
    """
    old_mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if old_mode is None else old_mode)
    pending = bytearray()

    def flush(data: Any) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]

    def write(data: Any) -> None:
        nonlocal pending
        if len(pending) + len(data) < _BUFFER_BYTES:
            pending += data
        else:
            flush(pending)
            flush(data)
            pending = bytearray()

    try:
        if old_mode is not None:
            os.fchmod(descriptor, old_mode)
            with suppress(OSError):  # only root may give a file away, but a member may keep its group
                old = os.stat(path)
                os.fchown(descriptor, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
        yield write
        flush(pending)
        if time_ns is not None:
            os.utime(descriptor, ns=(time_ns, time_ns))
        os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
    finally:
        os.close(descriptor)
    folder = os.open(os.path.dirname(path) or ".", os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def saving(path: str) -> Iterator[Callable[[Any], object]]:
    """`replacing` for an output that has no lock, such as an export or a plot. A pipe or device is written as it is."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file.write
    else:
        target = os.path.realpath(path)
        with replacing(target, draft_path(f"{target}.{os.getpid()}")) as write:
            yield write
