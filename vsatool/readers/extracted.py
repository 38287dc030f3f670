"""The reader of every format that has an `Extractor`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from vsatool.core.errors import VsaError
from vsatool.readers.batch import Batch
from vsatool.readers.batching import places_in
from vsatool.readers.extracts import Extractor, Unreadable
from vsatool.readers.reader import NO_LINES, PAGES, DocumentPart, DocumentReader, Documents, Format, Layout, Probe, Rank


def document_format(rank: Rank, recognises: Callable[[Probe], bool], extractor: Extractor) -> Format:
    return Format(rank, recognises, partial(ExtractedReader, extractor), read_in_folders=True, extractor=extractor)


class ExtractedReader(DocumentReader):
    def __init__(self, extractor: Extractor, probe: Probe) -> None:
        super().__init__(probe.source)
        self._extractor = extractor

    def document_parts(self, part_bytes: int, layout: Layout) -> Iterator[DocumentPart]:
        source = self.source
        with source.open() as file:
            yield _File(self._extractor, file.read(), source.encoding, source.name, source.label)


class _File(NamedTuple):
    extractor: Extractor
    data: bytes
    encoding: str | None
    name: str
    label: str

    @property
    def size(self) -> int:
        return len(self.data)

    def read(self) -> Documents:
        try:
            extract = self.extractor.extract(self.data, self.encoding)
        except Unreadable as cause:
            raise VsaError(f"{self.name}: {cause}") from None
        text = extract.text.replace("\0", " ").encode(errors="replace")
        no_fields = Batch({}, places_in(self.label, "line", [1]))
        first_lines = [PAGES if extract.is_paged else NO_LINES]
        return Documents([self.label], [text], no_fields, self.name, has_numbered_keys=False, first_lines=first_lines)
