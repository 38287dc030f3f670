"""A mailbox in one file, with a document for each message."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xxhash import xxh3_128_digest

from vsatool.readers.corpus.assembly import StandalonePart
from vsatool.readers.corpus.entries import Entry, Unextracted
from vsatool.readers.corpus.grouping import ends_a_group
from vsatool.readers.corpus.mailboxes import SEPARATOR, SEPARATOR_BYTES, delivery_time, raw_messages, unwrapped_message
from vsatool.readers.extraction import Request, too_large
from vsatool.readers.files import notes
from vsatool.readers.files.file_facts import FileFacts
from vsatool.readers.files.held_bytes import HeldBytes
from vsatool.readers.files.sources import Source
from vsatool.readers.formats.mail import EXTRACTOR
from vsatool.readers.reader import DocumentLayout, DocumentPart, DocumentReader, Format, Probe, Rank


def recognises(probe: Probe) -> bool:
    """By content, since most mailboxes have no suffix. A file of one message has been ruled out by now."""
    source = probe.source
    if not probe.for_corpus or probe.unit or not source.magic.startswith(b"From "):
        return False
    with source.open() as file:
        return SEPARATOR.match(file.read(SEPARATOR_BYTES)) is not None


class _Message(NamedTuple):
    size: int
    digest: bytes


class MboxReader(DocumentReader):
    unit = "message"

    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[DocumentPart]:
        """A part ends after a message whose digest says so, so that a new or deleted message changes only its own."""
        run = None
        with self.source.open() as file:
            for number, (offset, data) in enumerate(raw_messages(file), 1):
                run = run or _Run(self.source, number, offset)
                if data is None or run.add(data, part_bytes // 2):
                    yield _Messages(run, ends_too_large=data is None)
                    run = None
        if run is not None:
            yield _Messages(run, ends_too_large=False)


class _Run:
    """Messages that follow each other in a mailbox."""

    def __init__(self, source: Source, first_number: int, offset: int) -> None:
        self.source = source
        self.first_number = first_number
        self.offset = offset
        self.messages: list[_Message] = []
        self.data = bytearray()

    def add(self, data: bytes, usual_size: int) -> bool:
        """Returns whether the run ends here."""
        digest = xxh3_128_digest(data)
        self.messages.append(_Message(len(data), digest))
        self.data += data
        return ends_a_group(digest, len(data), len(self.data), usual_size)


class _Messages(StandalonePart):
    def __init__(self, run: _Run, ends_too_large: bool) -> None:
        """`ends_too_large` says that the message after the run is past the limit."""
        self._label = run.source.label
        self._encoding = run.source.encoding
        self._first_number = run.first_number
        self._messages = run.messages
        self._content = HeldBytes(run.source, run.offset, bytes(run.data))
        self._ends_too_large = ends_too_large

    @property
    def size(self) -> int:
        return self._content.size

    def identity(self) -> tuple[object, object]:
        return (self._label, self._content.digest, self._ends_too_large), self._first_number

    def clues(self) -> Iterable[bytes]:
        return [message.digest for message in self._messages]

    def entries(self) -> Iterator[Entry]:
        data = self._content.read()
        start = 0
        for number, (size, digest) in enumerate(self._messages, self._first_number):
            raw = data[start : start + size]
            start += size
            message = unwrapped_message(raw)
            facts = FileFacts(self._label, EXTRACTOR.type, len(message), delivery_time(raw))
            request = Request(EXTRACTOR, message, self._encoding)
            yield Unextracted(self._key(number), request, digest, facts, is_numbered=True)
        if self._ends_too_large:
            yield notes.skipped(self._key(self._first_number + len(self._messages)), too_large())

    def _key(self, number: int) -> str:
        return f"{self._label}#{number}"


FORMAT = Format(Rank.SUFFIX, recognises, MboxReader, read_in_folders=True)
