"""One mail message, with its attachments: a file of any mail program, or a message cut from a mailbox."""

import re

from vsatool.readers.assembly import document_format
from vsatool.readers.extracts import Extract, Extractor
from vsatool.readers.formats import all_formats
from vsatool.readers.reader import Probe, Rank

_HEADER_BYTES = 1 << 16
_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\d+ *\r?\n)?[\w-]*(?: ?:|\Z)")  # Apple's .emlx has a length first
_HEADER_NAME = re.compile(rb"(?m)^([!-9;-~]++) ?:")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_HEADERS = re.compile(rb"[^\n]*+(?:\n(?:[ \t]|[!-9;-~]++ ?:)[^\n]*+)*+")  # a log soon has a line of another form
_PROGRAMS_HEADERS = {"message-id", "received", "return-path", "content-type"}
_MAIL_HEADERS = {"from", "to", "subject", "date", "mime-version", *_PROGRAMS_HEADERS}
_FEWEST_MAIL_HEADERS = 2
_FILED_AS_MAIL = re.compile(r"/(?:(?:cur|new)/[^/]*|[^/]*:2,[^/]*|\d+)$")  # in a Maildir or an MH folder


def recognises(probe: Probe) -> bool:
    """A memo may begin with From and To as well, so it takes a mail program's header, or its way of naming files."""
    source = probe.source
    if not probe.for_corpus or probe.unit:
        return False
    if source.suffix in (".eml", ".emlx"):
        return True
    has_envelope = source.magic.startswith(b"From ") and ":2," in source.label  # or else it may be a mailbox
    if not has_envelope and not _START.match(source.magic):
        return False
    with source.open() as file:
        start = file.read(_HEADER_BYTES).lower()
    if _FILED_AS_MAIL.search(source.path or ""):
        return len(_names_in(_BLANK_LINE.split(start, maxsplit=1)[0])) >= _FEWEST_MAIL_HEADERS
    names = _names_in(_HEADERS.findall(start)[0])
    has_programs_headers = bool(names & _PROGRAMS_HEADERS)
    is_from_a_program = "mime-version" in names or ("from" in names and has_programs_headers)
    return is_from_a_program and len(names) >= _FEWEST_MAIL_HEADERS


def _names_in(headers: bytes) -> set[str]:
    return {name.decode() for name in _HEADER_NAME.findall(headers)} & _MAIL_HEADERS


def extract(data: bytes, encoding: str | None) -> Extract:
    from vsatool.readers.extractors.messages import read_message  # the email package is slow to load

    return read_message(data, encoding, all_formats())


EXTRACTOR = Extractor("mail", extract)
FORMAT = document_format(Rank.MAGIC, recognises, EXTRACTOR)
