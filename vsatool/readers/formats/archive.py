"""A zip or a tar, which is read as the folder that it would unpack to."""

from collections.abc import Iterable, Iterator
from copy import copy
from pathlib import PurePosixPath

from xxhash import xxh3_128_digest

from vsatool.core.errors import VsaError
from vsatool.readers.assembly import StandalonePart
from vsatool.readers.extracts import Unreadable
from vsatool.readers.files import notes
from vsatool.readers.files.archives import ARCHIVE_SUFFIXES
from vsatool.readers.files.members import Budget, Metered, Packed, PastTheLimit, packed_files
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.sources import Source, suffix_of, temporary_files
from vsatool.readers.folder_listing import HIDDEN, exclusion_by
from vsatool.readers.formats import all_formats
from vsatool.readers.formats.whole_files import FileReading, can_be_read
from vsatool.readers.pieces import BYTES_A_FILE_COSTS, Entry, ends_a_group
from vsatool.readers.reader import RECORD_SETTINGS, DocumentLayout, DocumentPart, DocumentReader, Format, Probe, Rank
from vsatool.readers.settings import TextSettings

_MOST_LEVELS = 3  # of archives within one another, since a zip can hold itself

_Member = tuple[Source, bytes] | FileNote


def recognises(probe: Probe) -> bool:
    return probe.for_corpus and probe.source.suffix in ARCHIVE_SUFFIXES


class ArchiveReader(DocumentReader):
    holds_files = True
    settings_used = RECORD_SETTINGS

    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)
        assert isinstance(probe.settings, TextSettings)
        self.unit = probe.unit or "file"
        self._settings = probe.settings
        self._among_text = probe.among_text
        self._is_excluded = exclusion_by(probe.settings.exclude)

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[DocumentPart]:
        reading = FileReading(self._settings, layout, self._among_text or self._has_text_files())
        run: list[_Member] = []
        size = 0
        for member in self._members():
            label, data = (member.label, b"") if isinstance(member, FileNote) else (member[0].label, member[1])
            cost = len(data) + BYTES_A_FILE_COSTS
            run.append(member)
            size += cost
            if ends_a_group(label.encode(), cost, size, part_bytes // 2):
                yield _Members(reading, run, size)
                run, size = [], 0
        if run:
            yield _Members(reading, run, size)

    def _has_text_files(self) -> bool:
        """An archive of nothing but tables holds records, as such a folder does."""
        of_records = {suffix for format_ in all_formats() for suffix in format_.record_suffixes}
        return any(member[0].suffix not in of_records for member in self._members() if not isinstance(member, FileNote))

    def _members(self) -> Iterator[_Member]:
        return self._members_of(self.source, Budget(self.source), depth=1)

    def _members_of(self, archive: Source, budget: Budget, depth: int) -> Iterator[_Member]:
        for packed in packed_files(archive, budget):
            names = [name for name in packed.name.split("/") if name not in ("", ".", "..")] or ["_"]
            hidden = next((count for count, name in enumerate(names, 1) if _is_hidden(name)), 0)
            source = _source_in(archive, "/".join(names[: hidden or None]), packed.modified)
            if self._is_left_out(archive, names):
                continue
            try:
                if hidden:
                    raise Unreadable("hidden")
                yield from self._unpacked(source, packed, budget, depth)
            except Unreadable as cause:
                yield notes.skipped(source.label, str(cause))
            except PastTheLimit:
                raise
            except VsaError as error:
                yield notes.skipped_for(error, source)

    def _is_left_out(self, archive: Source, names: list[str]) -> bool:
        """Patterns see an archive as a folder, and nothing comes back from a folder that they exclude."""
        if self._is_excluded is None:
            return False
        path = PurePosixPath(archive.within, *names)
        folders = [f"{folder}/" for folder in path.parents[: len(names) - 1]]
        return any(map(self._is_excluded, [str(path), *folders]))

    def _unpacked(self, source: Source, packed: Packed, budget: Budget, depth: int) -> list[_Member]:
        if packed.read is None:
            raise Unreadable("not a regular file")
        data = packed.read()
        source.stored_size = len(data)
        source.hold(data)
        if source.suffix in ARCHIVE_SUFFIXES:
            if depth == _MOST_LEVELS:
                raise Unreadable(f"nested past the limit of {_MOST_LEVELS} archives")
            return list(self._members_of(source, budget, depth + 1))
        if source.is_compressed:
            with source.open() as file:
                data = Metered(file, budget).whole()
            source.hold(data)
        if source.is_compressed or not can_be_read(source):
            raise Unreadable("not text")
        source.spool = None  # which cannot be pickled
        return [(source, data)]


def _is_hidden(name: str) -> bool:
    return name.startswith("__MACOSX") or bool(HIDDEN.match(name.encode(errors="replace")))


def _source_in(archive: Source, name: str, modified: int | None) -> Source:
    return Source(
        name=f"{archive.name}/{name}",
        label=f"{archive.label}/{name}",
        path=f"{archive.label}/{name}",  # which is never opened, since the bytes are held
        within=f"{archive.within}/{name}".lstrip("/"),
        suffix=suffix_of(name),
        encoding=archive.encoding,
        modified=modified,
    )


class _Members(StandalonePart):
    def __init__(self, reading: FileReading, members: list[_Member], size: int) -> None:
        self._reading = reading
        self._files = [member for member in members if not isinstance(member, FileNote)]
        self._notes = [member for member in members if isinstance(member, FileNote)]
        self._digests = [xxh3_128_digest(data) for _, data in self._files]
        self.size = size

    def identity(self) -> tuple[object, object]:
        sources = [source for source, _ in self._files]
        content = (self._reading, [source.label for source in sources], self._digests, self._notes)
        return content, [(source.stored_size, source.modified) for source in sources]

    def clues(self) -> Iterable[bytes]:
        return self._digests

    def entries(self) -> Iterator[Entry]:
        yield from dict.fromkeys(self._notes)
        with temporary_files() as scratch:
            for source, data in self._files:
                yield from self._reading.entries(copy(source), data, scratch)


FORMAT = Format(Rank.MAGIC, recognises, ArchiveReader, read_in_folders=True)
