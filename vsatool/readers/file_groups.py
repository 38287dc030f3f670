"""A folder's small files, in groups that a worker opens and reads by itself."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers import notes
from vsatool.readers.batch import Batch
from vsatool.readers.batching import places_in
from vsatool.readers.folders import FolderFile, source_in
from vsatool.readers.formats import open_reader
from vsatool.readers.notes import FileNote
from vsatool.readers.reader import Documents, Layout, Probe
from vsatool.readers.settings import TextSettings
from vsatool.readers.sources import Scratch, Source, temporary_files

_READINGS = 4  # of a file that is changing, before it is left for the next build
_BYTES_A_FILE_COSTS = 1500  # as much work as so many bytes of text


class FolderReading(NamedTuple):
    """How all the files of one folder are read."""

    name: str
    path: str
    prefix: str
    settings: TextSettings
    layout: Layout
    among_text: bool


class FileGroup:
    def __init__(self, reading: FolderReading, files: list[FolderFile]) -> None:
        self.reading = reading
        self.files = files

    @property
    def size(self) -> int:
        return sum(map(cost_of, self.files))

    def identity(self) -> tuple[object, object]:
        """What decides the documents, wherever the folder lies; and what else decides their fields."""
        _, _, *how = self.reading
        return (how, [(file.name, file.digest) for file in self.files]), None

    def read_each(self) -> Iterator[Documents]:
        """All are read before any is parsed: two threads that both make system calls all the time slow each other."""
        folder, path, prefix, settings, *_ = self.reading
        sources = [source_in(folder, path, prefix, file.name, settings.encoding) for file in self.files]
        contents = list(map(_settled_content, sources, self.files))
        with temporary_files() as scratch:
            for source, content in zip(sources, contents, strict=True):
                yield from self._parse(source, content, scratch)

    def _parse(self, source: Source, content: "_Content", scratch: Scratch) -> Iterator[Documents]:
        reading = self.reading
        label = source.label
        file_notes = [FileNote(label, content.movement)] if content.movement else []
        reader_notes: Sequence[str] = ()
        if content.data is not None:
            source.hold(content.data)
            probe = Probe(source, reading.settings, scratch, True, alone=False, among_text=reading.among_text)
            reader = open_reader(probe)
            layout = reading.layout._replace(key_prefix=f"{label}:")
            for part in reader.document_parts(limits.RECORD_BYTES, layout):
                yield part.read()
            file_notes += notes.encoding_notes(source)
            reader_notes = reader.notes
        if file_notes or reader_notes:
            nothing = Batch({}, places_in(label, "line", []))
            yield Documents(
                [], [], nothing, source.name, tuple(reader_notes), tuple(file_notes), has_numbered_keys=False
            )


class _Content(Struct):
    data: bytes | None
    movement: str = ""


def _settled_content(source: Source, file: FolderFile) -> _Content:
    """The bytes that the build planned for; or, if the file has changed, those that two readings in a row agree on."""
    if file.size > limits.RECORD_BYTES:
        raise VsaError(f"{source.name}: passes the limit of {limits.RECORD_BYTES >> 20} MiB for one document")
    expected = file.digest
    for attempt in range(_READINGS):
        try:
            with open(str(source.path), "rb", buffering=0) as opened:
                data = opened.read(file.size + 1)
                if len(data) != file.size:
                    data += opened.readall()
        except FileNotFoundError:
            return _Content(None, notes.VANISHED)
        except OSError as error:
            raise VsaError(f"{source.name}: cannot be read: {error.strerror}") from None
        digest = xxh3_128_digest(data)
        if digest == expected:
            return _Content(data, notes.CHANGED if attempt else "")
        expected = digest
    return _Content(None, notes.KEPT_CHANGING)


def cost_of(file: FolderFile) -> int:
    return file.size + _BYTES_A_FILE_COSTS


def ends_a_group(name: bytes, cost: int, group_cost: int, usual_cost: int) -> bool:
    """Decided by the last file's name, so that a new or deleted file moves no boundary but its own group's."""
    if group_cost < usual_cost // 2:
        return False
    chance = 2 * cost / usual_cost
    return group_cost >= 2 * usual_cost or xxh3_64_intdigest(name) < chance * 2**64
