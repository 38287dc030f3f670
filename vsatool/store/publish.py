"""Replacing a file so that a reader, or a crash, sees the whole old one or the whole new one."""

import errno
import fcntl
import io
import os
import re
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from vsatool.core.access import Audience, has_acl
from vsatool.core.errors import Busy, setting

Write = Callable[[bytes | memoryview], object]

_BUFFER_BYTES = 1 << 20
_NEW_FILE_MODE = 0o666  # less the umask
_PRIVATE_MODE = 0o600
_UNCHANGED = -1  # as `chown` takes it, for an owner or a group
_UNSUPPORTED = (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY)  # how a file system says that it lacks a call

_open_drafts: set[str] = set()
_reading_umask = threading.Lock()


class Access(NamedTuple):
    """Who may read a file that is written."""

    audience: Audience  # of its sources; it is opened to nobody else
    is_public: bool = False  # whether the umask alone decides, whatever the sources and the old file allow
    starts_private: bool = False  # whether a new file is its owner's alone, as some source has no permissions to go by


def lock_path(path: str) -> str:
    return f"{path}.lock"


def cache_path(path: str) -> str:
    return f"{path}.vsatool-cache"


def draft_path(path: str) -> str:
    return f"{path}.vsatool-draft"


@contextmanager
def locked(path: str, wait: bool) -> Iterator[int]:
    """Holds the store's lock, clears what a killed build left, and yields the time in nanoseconds.

    The time is the file system's own, since that is the clock which stamps the inputs.
    """
    with in_turn(path, wait):
        with suppress(FileNotFoundError, PermissionError):
            os.unlink(draft_path(path))
        yield _file_system_time(lock_path(path))


@contextmanager
def in_turn(path: str, wait: bool = True) -> Iterator[None]:
    """Keeps other processes from reading and replacing the file meanwhile.

    The lock file is never deleted: two processes could then each lock a file of that name.
    """
    lock_file = lock_path(os.path.realpath(path))
    descriptor: int | None
    try:
        descriptor = os.open(lock_file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, _NEW_FILE_MODE)
    except PermissionError:
        # Except over NFS, another user's file can be locked by reading. Whoever cannot make one can only look.
        descriptor = os.open(lock_file, os.O_RDONLY) if os.path.exists(lock_file) else None
    if descriptor is None:
        yield
        return
    with open(descriptor, "rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy(f"{path}: another build holds the store; try later, or add {setting('wait', True)}") from None
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # closing would not do, had the program forked meanwhile


def _file_system_time(lock_file: str) -> int:
    import tempfile

    with suppress(PermissionError, FileNotFoundError):
        os.utime(lock_file)
        return os.stat(lock_file).st_mtime_ns
    with suppress(PermissionError), tempfile.TemporaryFile(dir=os.path.dirname(lock_file) or ".") as file:
        return os.fstat(file.fileno()).st_mtime_ns
    return time.time_ns()


@contextmanager
def replacing(path: str, draft: str, access: Access, time_ns: int | None = None) -> Iterator[Write]:
    """Yields a function that writes to `draft`, which is private until it becomes `path`.

    On success `path` has the new bytes, durably. On failure it has the old bytes, or, if only the folder's sync
    failed, all the new ones; the draft is gone either way.
    """
    with _Draft(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _PRIVATE_MODE), "w") as file:
        try:
            _open_drafts.add(draft)
            with suppress(OSError):  # the lock shows that its writer is alive, but some file systems have none
                fcntl.flock(file, fcntl.LOCK_EX)
            buffer = io.BufferedWriter(file, _BUFFER_BYTES)
            yield buffer.write
            buffer.flush()
            _set_permissions(file.fileno(), path, access)
            if time_ns is not None:
                os.utime(file.fileno(), ns=(time_ns, time_ns))
            _sync(file.fileno())
            os.replace(draft, path)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise
        finally:
            _open_drafts.discard(draft)
    _sync_folder(os.path.dirname(path) or ".")


def is_stream(path: str) -> bool:
    """Whether it is a pipe or a device, which cannot be replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def saving(path: str, access: Access) -> Iterator[Write]:
    """`replacing` for an output that has no lock, such as an export or a plot. A stream is written as it is."""
    if is_stream(path):
        with open(path, "wb") as file:
            yield file.write
    else:
        target = os.path.realpath(path)
        _remove_abandoned_drafts(target)
        with replacing(target, draft_path(f"{target}.{os.getpid()}"), access) as write:
            yield write


def update_permissions(path: str, access: Access) -> None:
    """Gives a file that need not be written again the permissions that writing it would."""
    with open(path, "rb") as file:
        _set_permissions(file.fileno(), path, access)


def remove_open_drafts() -> None:
    """Removes this process's drafts, when it is about to end without unwinding."""
    for draft in list(_open_drafts):
        with suppress(OSError):
            os.unlink(draft)


def _remove_abandoned_drafts(target: str) -> None:
    """Clears what writers of `target` left when they were killed. A live one holds a lock on its draft."""
    folder, name = os.path.split(target)
    is_draft = re.compile(re.escape(name) + r"\.\d+" + re.escape(draft_path(""))).fullmatch
    with suppress(PermissionError):  # one may write in a folder without leave to list it
        for draft in filter(is_draft, os.listdir(folder)):
            with suppress(OSError), open(os.path.join(folder, draft), "r+b", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.unlink(file.name)


class _Draft(io.FileIO):
    def write(self, data: Any) -> int:
        """Also sends the data on its way to the disk, so that the last sync has little to wait for."""
        offset = self.tell()
        written = os.write(self.fileno(), data)
        if sys.platform == "linux":  # which starts to write dirty pages at this advice, and keeps them in its cache
            with suppress(OSError):
                os.posix_fadvise(self.fileno(), offset, 0, os.POSIX_FADV_DONTNEED)
        return written


def _set_permissions(descriptor: int, path: str, access: Access) -> None:
    """Keeps the owner, group and mode of any file at `path`, but lets in nobody outside the audience."""
    mode = _PRIVATE_MODE if access.starts_private else _usual_mode()
    owner = group = _UNCHANGED
    if os.path.exists(path):
        old = os.stat(path)
        mode, owner, group = stat.S_IMODE(old.st_mode), old.st_uid, old.st_gid
    audience = access.audience
    is_restricted = not (audience.everyone or access.is_public)
    if access.is_public:
        mode = _usual_mode()
    if is_restricted:
        mode &= ~stat.S_IRWXO
        if owner != audience.user:
            owner = os.geteuid()
        if group == _UNCHANGED and audience.group is not None:
            group = audience.group
    with suppress(OSError):  # a member may keep a file's group
        os.fchown(descriptor, _UNCHANGED, group)
    with suppress(OSError):  # but only root may give it away
        os.fchown(descriptor, owner, _UNCHANGED)
    if is_restricted and (os.fstat(descriptor).st_gid != audience.group or has_acl(descriptor)):
        mode &= ~stat.S_IRWXG
    with suppress(OSError):  # it is another user's, or its file system has no modes
        os.fchmod(descriptor, mode)


def _usual_mode() -> int:
    """The umask can be read only by setting it. Meanwhile it errs on the private side."""
    with _reading_umask:
        umask = os.umask(stat.S_IRWXG | stat.S_IRWXO)
        os.umask(umask)
    return _NEW_FILE_MODE & ~umask


def _sync(descriptor: int) -> None:
    """On macOS `fsync` leaves the data in the drive's cache. Not every file system there has the stronger call."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        with _unless_unsupported():
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _sync_folder(folder: str) -> None:
    """Makes a rename durable, where that can be done: some network and shared file systems cannot sync a folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with _unless_unsupported():
            _sync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _unless_unsupported() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
