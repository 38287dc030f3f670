"""The reader of every format that has an `Extractor`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.corpus.assembly import StandalonePart
from vsatool.readers.corpus.entries import Entry, Unextracted
from vsatool.readers.extraction import Request, too_large
from vsatool.readers.extracts import Extractor
from vsatool.readers.files.file_facts import facts_of
from vsatool.readers.files.held_bytes import HeldBytes
from vsatool.readers.reader import DocumentLayout, DocumentPart, DocumentReader, Format, Probe, Rank

_READ_BYTES = 1 << 20

PLAIN_SUFFIXES = {".txt", ".md"}  # in which markup is what the writer meant to show


def document_format(rank: Rank, recognises: Callable[[Probe], bool], extractor: Extractor) -> Format:
    return Format(rank, recognises, partial(ExtractedReader, extractor), read_in_folders=True, extractor=extractor)


class ExtractedReader(DocumentReader):
    def __init__(self, extractor: Extractor, probe: Probe) -> None:
        super().__init__(probe.source)
        self.extractor = extractor
        self.is_alone = probe.alone

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[DocumentPart]:
        yield _File(self, HeldBytes(self.source, 0, self._content()))

    def _content(self) -> bytes:
        """A compressed file may unpack to any size."""
        blocks = []
        size = 0
        with self.source.open() as file:
            while block := file.read(_READ_BYTES):
                blocks.append(block)
                size += len(block)
                if size > limits.RECORD_BYTES:
                    raise VsaError(f"{self.source.name}: {too_large()}")
        return b"".join(blocks)


class _File(StandalonePart):
    def __init__(self, reader: ExtractedReader, content: HeldBytes) -> None:
        source = reader.source
        self._extractor = reader.extractor
        self._content = content
        self._encoding = source.encoding
        self._key = source.label
        self._name_if_alone = source.name if reader.is_alone else None
        self._facts = facts_of(source, reader.extractor.type)

    @property
    def size(self) -> int:
        return self._content.size

    def identity(self) -> tuple[object, object]:
        facts, modified = self._facts.identity()
        return (self._key, self._content.digest, facts), modified

    def clues(self) -> Iterable[bytes]:
        return [self._content.digest]

    def entries(self) -> Iterator[Entry]:
        request = Request(self._extractor, self._content.read(), self._encoding)
        yield Unextracted(self._key, request, self._content.digest, self._facts, self._name_if_alone)
