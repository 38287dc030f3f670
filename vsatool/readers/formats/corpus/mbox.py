"""A mailbox in one file, with a document for each message.

The standard `mailbox` would open it for writing, and cannot read a stream.
"""

import calendar
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

from xxhash import xxh3_128_digest

from vsatool.core import limits
from vsatool.readers.extraction import Request, too_large
from vsatool.readers.extracts import MAIL_EXTRACTOR
from vsatool.readers.files import notes
from vsatool.readers.files.shards import HeldBytes
from vsatool.readers.files.sources import FileFacts
from vsatool.readers.pieces import Entry, Piece, Unextracted, groups, ready
from vsatool.readers.reader import DocumentLayout, DocumentReader, Probe

# Not every program escapes a line of a message that starts with "From ". So a separator must have a day and a time; or
# else little but a sender, and a header after it.
_WITH_A_TIME = rb"[^\n]{0,300}\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [^\n]{0,20}\d:\d\d[^\n]{0,40}\d{4}[^\n]{0,100}\n"
_BEFORE_A_HEADER = rb"(?:\S{0,300} ?|(?:-|\S{1,150}@\S{1,150}) [^\n]{0,100})\r?\n(?=[!-9;-~]{1,80}:)"
SEPARATOR = re.compile(rb"From (?:%s|%s)" % (_WITH_A_TIME, _BEFORE_A_HEADER))
SEPARATOR_BYTES = 1024  # enough to hold one

_NEXT_SEPARATOR = re.compile(rb"\n(?=%s)" % SEPARATOR.pattern)
_ESCAPED = re.compile(rb"\n>(>*From )")
_TIME = re.compile(rb"([A-Z][a-z]{2}) +(\d\d?) (\d\d?):(\d\d)(?::(\d\d))? (?:(?:\w+|[-+]\d{4}) )?([1-9]\d{3})\b")
_MONTHS = (b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec")
_READ_BYTES = 1 << 20


class RawMessage(NamedTuple):
    number: int
    offset: int
    data: bytes | None  # with its separator; None if it is past the limit
    digest: bytes


def raw_messages(file: IO[bytes]) -> Iterator[RawMessage]:
    """Holds one message at a time, and none that is past the limit."""
    blocks: list[bytes] = []
    number = offset = size = 0
    for block, ends_a_message in _blocks(file):
        size += len(block)
        if size <= limits.RECORD_BYTES:
            blocks.append(block)
        if ends_a_message:
            number += 1
            data = b"".join(blocks) if size <= limits.RECORD_BYTES else None
            yield RawMessage(number, offset, data, xxh3_128_digest(data or b""))
            offset += size
            blocks, size = [], 0


def _blocks(file: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """All the bytes, in blocks that each lie within one message, and whether each is its message's last."""
    data = b""
    while True:
        more = file.read(_READ_BYTES)
        data += more
        settled = max(len(data) - SEPARATOR_BYTES, 0) if more else len(data)  # a separator may be cut short beyond it
        start = 0
        for line_end in _NEXT_SEPARATOR.finditer(data):
            if line_end.start() >= settled:
                break
            yield data[start : line_end.end()], True
            start = line_end.end()
        yield data[start:settled], not more
        if not more:
            return
        data = data[settled:]


def unwrapped_message(raw: bytes) -> bytes:
    """As it was before the mailbox got it: with no separator, no blank line at its end, and nothing escaped."""
    message = raw[raw.find(b"\n") :]
    message = _ESCAPED.sub(rb"\n\1", message)[1:]
    for line_end in (b"\r\n", b"\n"):
        if message.endswith(2 * line_end):
            return message.removesuffix(line_end)
    return message


def delivery_time(raw: bytes) -> int | None:
    """The time in a message's separator, which RFC 4155 puts in UTC, as seconds since 1970."""
    time = _TIME.search(raw, 0, raw.find(b"\n"))
    if time is None or time[1] not in _MONTHS:
        return None
    month = _MONTHS.index(time[1]) + 1
    day, hour, minute, second, year = map(int, time.groups(b"0")[1:])
    return calendar.timegm((year, month, day, hour, minute, second))


def recognises(probe: Probe) -> bool:
    """By content, since most mailboxes have no suffix. A file of one message has been ruled out by now."""
    source = probe.source
    if probe.unit or not source.magic.startswith(b"From "):
        return False
    return SEPARATOR.match(source.start(SEPARATOR_BYTES)) is not None


class MboxReader(DocumentReader):
    unit = "message"

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[Piece]:
        """A part ends after a message whose digest says so, so that a new or deleted message changes only its own."""
        source = self.source

        def measure(message: RawMessage) -> tuple[bytes, int]:
            return message.digest, part_bytes if message.data is None else len(message.data)

        with source.open() as file:
            for run in groups(raw_messages(file), measure, part_bytes // 2):
                run_bytes = b"".join(message.data or b"" for message in run)
                content = HeldBytes(run_bytes, source.place_at(run[0].offset))
                outline = [(None if message.data is None else len(message.data), message.digest) for message in run]
                entries = partial(_entries, source.label, source.encoding, content, run[0].number, outline)
                identity = (source.label, content.digest, run[-1].data is None), run[0].number
                yield Piece(content.size, entries, identity, ready([message.digest for message in run]))


def _entries(
    label: str, encoding: str | None, content: HeldBytes, first_number: int, outline: list[tuple[int | None, bytes]]
) -> Iterator[Entry]:
    """`outline` has each message's size and digest. One that is past the limit has no size."""
    data = io.BytesIO(content.fetch())
    for number, (size, digest) in enumerate(outline, first_number):
        if size is None:
            yield notes.skipped(f"{label}#{number}", too_large())
            continue
        raw = data.read(size)
        message = unwrapped_message(raw)
        facts = FileFacts(label, MAIL_EXTRACTOR.type, len(message), delivery_time(raw))
        request = Request(MAIL_EXTRACTOR, message, encoding)
        yield Unextracted(f"{label}#{number}", request, digest, facts, is_numbered=True)
