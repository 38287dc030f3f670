"""The files below a folder. There may be a million, so listing them costs little more than a `stat` each."""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from vsatool.core.access import EVERYONE, READ, SEARCH, Audience, audience_of, audience_of_path, common_audience
from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.sources import SECOND, Source, suffix_of
from vsatool.readers.watching import UNTRUSTED, WatchedFile, stamp_of

Exclusion = Callable[[str], bool]  # of a path within the folder; a folder's ends in a slash

BYTES_A_FILE_COSTS = 1500  # as much work as so many bytes of text

_BY_PRODUCTS = (b".vsa.lock", b".vsatool-draft", b".vsatool-cache")  # of any build into the folder
_HIDDEN_BY_PRODUCTS = (b".vsatool",)  # the receipt beside a saved result
HIDDEN = re.compile(rb"\.|,\d+\Z")  # MH deletes a message by putting a comma before its number
_name_of = attrgetter("name")

# What mail programs keep in a Maildir beside the mail.
_BOOKKEEPING = (b"dovecot", b"courier", b"maildirfolder", b"maildirsize", b"subscriptions", b".uidvalidity", b".mbsync")


def exclusion_by(patterns: Sequence[str]) -> Exclusion | None:
    if not patterns:
        return None
    from pathspec import GitIgnoreSpec  # which other builds need not wait for

    for pattern in patterns:
        try:
            is_pattern = any(part.include is not None for part in GitIgnoreSpec.from_lines([_line(pattern)]).patterns)
        except ValueError:
            is_pattern = False
        if not is_pattern:
            raise VsaError(f"{setting('exclude')}: {shown(pattern)} is no pattern; write one like '*.log' or 'build/'")
    return GitIgnoreSpec.from_lines(map(_line, patterns)).match_file


def _line(pattern: str) -> str:
    """The pattern as a .gitignore would spell it. There `#` starts a comment, and `./` matches nothing."""
    if pattern.startswith("#"):
        return f"\\{pattern}"
    return pattern[1:] if pattern.startswith("./") else pattern


class FolderFile(Struct, gc=False, array_like=True):
    name: bytes  # within the folder
    size: int
    modified: int  # seconds since 1970
    stamp: int  # equal stamps mean equal content
    digest: bytes = b""  # of its content, once that is known


class LargeFile(NamedTuple):
    """A folder's file that is cut here, and not read whole by a worker."""

    watched: WatchedFile
    file: FolderFile
    key: bytes  # a digest of all that decides whether it can be read


@dataclass
class FolderPlace:
    """What a worker must know of a folder."""

    name: str  # as the user gave it
    path: str  # absolute
    prefix: str  # a file's label is its name within the folder, after this
    encoding: str | None

    def label(self, name: bytes) -> str:
        whole = os.path.join(os.fsencode(self.prefix), name) if self.prefix else name
        return whole.decode(errors="replace")

    def source(self, file: FolderFile) -> Source:
        within = os.fsdecode(file.name)
        return Source(
            name=f"{self.name.removesuffix('/')}/{within}",
            label=self.label(file.name),
            path=f"{self.path}/{within}",
            within=within,
            suffix=suffix_of(within),
            encoding=self.encoding,
            stored_size=file.size,
            modified=file.modified,
        )


class Folder(FolderPlace):
    def __init__(
        self,
        name: str,
        prefix: str,
        encoding: str | None,
        own_files: Collection[str],
        now: int,
        is_excluded: Exclusion | None = None,
    ) -> None:
        """`own_files` are the store's. They are passed over in silence, as is what is excluded."""
        super().__init__(name, os.path.abspath(name), prefix, encoding)
        self.files: list[FolderFile] = []  # in a fixed order
        self.skipped: list[tuple[bytes, str]] = []  # each with the reason
        self.large_files: dict[str, LargeFile] = {}  # that this attempt has met, by label
        self.faults: dict[bytes, FileNote] = {}  # of those that cannot be read, by their keys
        self._folders: dict[bytes, Audience] = {}  # all that were met, each with those who may list and enter it
        self._private_files: dict[bytes, Audience] = {}
        self._links: set[bytes] = set()
        self._in_use: set[bytes] = set()  # the folders that hold what was left out on purpose
        self._is_excluded = is_excluded
        self._now = now
        own = [os.stat(path) for path in own_files if os.path.exists(path)]
        self._own_inodes = {(status.st_ino, status.st_dev) for status in own}
        self._list()

    def place(self) -> FolderPlace:
        return FolderPlace(self.name, self.path, self.prefix, self.encoding)

    def files_matching(self, matches: Exclusion) -> list[FolderFile]:
        return [file for file in self.files if matches(os.fsdecode(file.name))]

    def leave_out(self, files: Collection[FolderFile], cause: str) -> None:
        """Records files that can be opened, but are of no use."""
        self.skipped += [(file.name, cause) for file in files]
        self._in_use.update(_folder_of(file.name) for file in files)

    def audience(self, output: str) -> Audience:
        """Those who may read every file that is taken, and see the name of each that is skipped."""
        audiences = [audience_of_path(self.path, output)]
        if any(audience != EVERYONE for audience in self._folders.values()):
            names = [*map(_name_of, self.files), *(name.rstrip(b"/") for name, _ in self.skipped)]
            audiences += [self._folders[folder] for folder in _with_parents(map(_folder_of, names))]
        if self._private_files or self._links:
            taken = set(map(_name_of, self.files))
            audiences += [self._private_files[name] for name in taken.intersection(self._private_files)]
            audiences += [audience_of_path(f"{self.path}/{os.fsdecode(name)}", output) for name in taken & self._links]
        return common_audience(audiences)

    def vacant_folders(self) -> list[bytes]:
        """The outermost folders that are there, but below which is no file that can be opened, hidden ones apart."""
        if len(self._folders) == 1:
            return []
        occupied = _with_parents([*self._in_use, *(_folder_of(file.name) for file in self.files)])
        vacant = [folder for folder in self._folders if folder not in occupied]
        return [folder for folder in vacant if _folder_of(folder) in occupied]

    def has_files_still(self) -> bool:
        root = os.fsencode(self.path)
        return any(os.path.exists(os.path.join(root, file.name)) for file in self.files)

    def is_as_listed(self, file: FolderFile) -> bool:
        """Whether the file is there and unchanged. One that was being replaced is not."""
        try:
            status = os.stat(os.path.join(os.fsencode(self.path), file.name))
        except OSError:
            return False
        return stamp_of(file.name, status, self._now) == file.stamp != UNTRUSTED

    def _list(self) -> None:
        """Lists the files nearly in their final order, which is then their order in memory, and speeds later passes."""
        root = os.fsencode(self.path) + b"/"
        waiting = [b""]
        while waiting:
            within = waiting.pop()
            self._folders[within.rstrip(b"/")] = _audience_of_folder(root + within)
            try:
                with os.scandir(root + within) as entries:
                    waiting += reversed(self._add_entries(within, sorted(entries, key=_name_of)))
            except OSError as error:
                if not within:
                    raise VsaError(f"{self.name}: cannot be read: {error.strerror}") from None
                self.skipped.append((within, str(error.strerror).lower()))
        self.files.sort(key=_name_of)

    def _add_entries(self, within: bytes, entries: list[os.DirEntry[bytes]]) -> list[bytes]:
        """Records the files among a folder's entries, and returns the folders."""
        folders = []
        names = [entry.name for entry in entries]
        is_maildir = b"cur" in names and (b"new" in names or b"tmp" in names)  # git may have dropped an empty one
        for entry in self._wanted(within, entries, is_maildir):
            name = within + entry.name
            is_hidden = bool(HIDDEN.match(entry.name))
            if name.endswith(_BY_PRODUCTS) or (is_hidden and name.endswith(_HIDDEN_BY_PRODUCTS)):
                continue
            if is_hidden and is_maildir:
                is_hidden = not _is_mail_folder(entry.path)
            if not is_hidden and entry.is_dir(follow_symlinks=False):
                folders.append(name + b"/")
                continue
            try:
                status = entry.stat()
            except OSError as error:
                if isinstance(error, PermissionError) and not is_hidden:
                    self.skipped.append((name, f"cannot be read: {error.strerror}"))
                elif entry.is_symlink() or not isinstance(error, FileNotFoundError):  # or else it has only just gone
                    self.skipped.append((name, "hidden" if is_hidden else "not a regular file"))
                continue
            if (status.st_ino, status.st_dev) in self._own_inodes:
                continue
            if is_hidden:
                self.skipped.append((name, "hidden"))
            elif stat.S_ISREG(status.st_mode):
                stamp = stamp_of(name, status, self._now)
                self.files.append(FolderFile(name, status.st_size, status.st_mtime_ns // SECOND, stamp))
                self._note_audience(name, entry, status)
            else:
                self.skipped.append((name, "not a regular file"))
        return folders

    def _note_audience(self, name: bytes, entry: os.DirEntry[bytes], status: os.stat_result) -> None:
        if entry.is_symlink():
            self._links.add(name)
        elif (audience := audience_of(entry.path, status)) is not EVERYONE:
            self._private_files[name] = audience

    def _wanted(self, within: bytes, entries: list[os.DirEntry[bytes]], is_maildir: bool) -> list[os.DirEntry[bytes]]:
        if is_maildir:  # what lies in `tmp` is still being delivered
            entries = [entry for entry in entries if entry.name != b"tmp" and not entry.name.startswith(_BOOKKEEPING)]
        if self._is_excluded is None:
            return entries
        wanted = [entry for entry in entries if not self._is_excluded(_path_to_match(within, entry))]
        if len(wanted) < len(entries):
            self._in_use.add(within.rstrip(b"/"))
        return wanted


def _audience_of_folder(path: bytes) -> Audience:
    try:
        return audience_of(path, os.stat(path), READ | SEARCH)
    except OSError:  # it cannot be listed either, and so adds nothing
        return EVERYONE


def _folder_of(name: bytes) -> bytes:
    return name.rpartition(b"/")[0]


def _with_parents(folders: Iterable[bytes]) -> set[bytes]:
    """Some folders and all that lie above them, up to the top one, whose name is empty."""
    found: set[bytes] = set()
    for folder in folders:
        while folder not in found:
            found.add(folder)
            folder = _folder_of(folder)
    return found


def _path_to_match(within: bytes, entry: os.DirEntry[bytes]) -> str:
    ending = b"/" if entry.is_dir(follow_symlinks=False) else b""
    return os.fsdecode(within + entry.name + ending)


def folder_of_label(label: str) -> str:
    return label.rpartition("/")[0]


def _is_mail_folder(path: bytes) -> bool:
    """Whether a hidden entry of a Maildir holds mail, as `.Sent` does."""
    return any(os.path.isdir(os.path.join(path, name)) for name in (b"cur", b"new"))
