"""The formats that only a corpus reads, and how each is told. Among those of one rank, the first here is asked first.

An extractor is given by its name, so that only the process that runs it imports its libraries.
"""

import re
from collections.abc import Collection

from vsatool.readers.assembly import document_format
from vsatool.readers.extractors.packages import package_type
from vsatool.readers.extracts import MAIL_EXTRACTOR, RTF_MAGIC, extractor_named
from vsatool.readers.files.archives import ARCHIVE_SUFFIXES, COMPOUND_FILE_MAGIC, ZIP_MAGIC
from vsatool.readers.formats import workbook
from vsatool.readers.formats.corpus import mbox
from vsatool.readers.formats.corpus.archive import ArchiveReader
from vsatool.readers.formats.corpus.plain_text import PlainTextReader
from vsatool.readers.reader import Format, Probe, Rank
from vsatool.readers.settings import UNITS

_PDF_MAGIC = b"%PDF-"
_BINARY_MAGIC = (_PDF_MAGIC, ZIP_MAGIC, COMPOUND_FILE_MAGIC)
_OLD_OFFICE_TYPES = {".doc": "docx", ".dot": "docx", ".ppt": "pptx", ".pps": "pptx"}  # which are refused by name
_PLAIN_SUFFIXES = {".txt", ".md"}  # in which markup is what the writer meant to show
_PAGE_SUFFIXES = {".html", ".htm", ".xhtml", ".xht", ".shtml"}
_PAGE_STARTS = (b"<!doctype html", b"<html>", b"<html ")
_XML_SUFFIXES = {".xml", ".tei", ".nxml", ".dbk", ".docbook", ".dita", ".rss", ".atom"}

_HEADER_BYTES = 1 << 16
_MAIL_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\d+ *\r?\n)?[\w-]*(?: ?:|\Z)")  # Apple's .emlx has a length first
_HEADER_NAME = re.compile(rb"(?m)^([!-9;-~]++) ?:")
_HEADERS = re.compile(rb"[^\n]*+(?:\n(?:[ \t]|[!-9;-~]++ ?:)[^\n]*+)*+")  # a log soon has a line of another form
_BLANK_LINE = re.compile(rb"\n\r?\n")
_PROGRAMS_HEADERS = {b"message-id", b"received", b"return-path", b"content-type"}
_MAIL_HEADERS = {b"from", b"to", b"subject", b"date", b"mime-version", *_PROGRAMS_HEADERS}
_FEWEST_MAIL_HEADERS = 2
_FILED_AS_MAIL = re.compile(r"/(?:(?:cur|new)/[^/]*|[^/]*:2,[^/]*|\d+)$")  # in a Maildir or an MH folder


def _is_of_type(probe: Probe, type_: str, suffixes: Collection[str]) -> bool:
    """Goes by the content; or by the suffix if that shows no type, so that a damaged file is reported as one."""
    source = probe.source
    if not source.magic.startswith(_BINARY_MAGIC):
        return source.suffix in suffixes and not probe.unit
    if source.magic.startswith(_PDF_MAGIC):
        return type_ == "pdf"
    found = package_type(source) if source.magic.startswith(ZIP_MAGIC) else _OLD_OFFICE_TYPES.get(source.suffix)
    return found == type_ if found else source.suffix in suffixes


def _by_content(type_: str, function: str, suffixes: Collection[str]) -> Format:
    extractor = extractor_named(type_, function)
    return document_format(Rank.CERTAIN, lambda probe: _is_of_type(probe, type_, suffixes), extractor)


def _by_suffix(type_: str, function: str, suffixes: Collection[str], raw_units: Collection[str] = UNITS) -> Format:
    """A format of text, which is read raw if the user names one of `raw_units`."""

    def recognises(probe: Probe) -> bool:
        return probe.source.suffix in suffixes and probe.unit not in raw_units

    return document_format(Rank.SUFFIX, recognises, extractor_named(type_, function))


def _is_workbook(probe: Probe) -> bool:
    """A workbook that the user names holds records. Many a file that is named .xls holds HTML or CSV."""
    is_among_files = probe.source.in_folder or probe.among_text
    if not is_among_files or not probe.source.magic.startswith(_BINARY_MAGIC):
        return False
    return _is_of_type(probe, "workbook", workbook.SUFFIXES)


def _is_archive(probe: Probe) -> bool:
    return probe.source.suffix in ARCHIVE_SUFFIXES


def _is_mail(probe: Probe) -> bool:
    """A memo may begin with From and To as well, so it takes a mail program's header, or its way of naming files."""
    source = probe.source
    if probe.unit:
        return False
    if source.suffix in (".eml", ".emlx"):
        return True
    has_envelope = source.magic.startswith(b"From ") and ":2," in source.label  # or else it may be a mailbox
    if not has_envelope and not _MAIL_START.match(source.magic):
        return False
    start = source.start(_HEADER_BYTES).lower()
    is_filed = _FILED_AS_MAIL.search(source.path or "") is not None
    headers = _BLANK_LINE.split(start, maxsplit=1)[0] if is_filed else _HEADERS.findall(start)[0]
    names = _MAIL_HEADERS.intersection(_HEADER_NAME.findall(headers))
    is_from_a_program = b"mime-version" in names or (b"from" in names and bool(names & _PROGRAMS_HEADERS))
    return (is_filed or is_from_a_program) and len(names) >= _FEWEST_MAIL_HEADERS


def _is_rtf(probe: Probe) -> bool:
    """Many a file that is named .doc holds it."""
    return probe.source.suffix not in _PLAIN_SUFFIXES and bool(RTF_MAGIC.match(probe.source.magic)) and not probe.unit


def _is_web_page(probe: Probe) -> bool:
    source = probe.source
    if source.suffix in _PLAIN_SUFFIXES or probe.unit:
        return False
    is_page = source.suffix in _PAGE_SUFFIXES or source.magic.lower().startswith(_PAGE_STARTS)
    return is_page and source.is_text()


PDF = _by_content("pdf", "extractors.pdf_pages:read_pdf", {".pdf"})
EPUB = _by_content("epub", "extractors.epub:read_book", {".epub"})
WORD = _by_content("docx", "extractors.office:read_document", {".docx", ".docm", ".dotx", ".dotm"})
POWERPOINT = _by_content(
    "pptx", "extractors.office:read_presentation", {".pptx", ".pptm", ".potx", ".potm", ".ppsx", ".ppsm"}
)
OPEN_TEXT = _by_content("odt", "extractors.open_document:read_document", {".odt", ".ott", ".odm", ".fodt"})
OPEN_SLIDES = _by_content("odp", "extractors.open_document:read_document", {".odp", ".otp", ".fodp"})
WORKBOOK = document_format(Rank.CERTAIN, _is_workbook, workbook.EXTRACTOR)

ARCHIVE = Format(Rank.MAGIC, _is_archive, ArchiveReader, read_in_folders=True)
MAIL = document_format(Rank.MAGIC, _is_mail, MAIL_EXTRACTOR)
RTF = document_format(Rank.MAGIC, _is_rtf, extractor_named("rtf", "extractors.rtf:read_rtf"))

WEB_PAGE = document_format(Rank.SUFFIX, _is_web_page, extractor_named("html", "extractors.web_pages:read_page"))
MAILBOX = Format(Rank.SUFFIX, mbox.recognises, lambda probe: mbox.MboxReader(probe.source), read_in_folders=True)
NOTEBOOK = _by_suffix("ipynb", "extractors.notebook:read_notebook", {".ipynb"}, raw_units={"line"})
SUBTITLES = _by_suffix("subtitles", "extractors.subtitles:read_subtitles", {".srt", ".vtt"})
DRAWING = _by_suffix("svg", "extractors.svg:read_drawing", {".svg", ".svgz"})
XML = _by_suffix("xml", "extractors.xml_text:read_xml", _XML_SUFFIXES, raw_units={"line"})

PLAIN_TEXT = Format(Rank.FALLBACK, lambda probe: True, PlainTextReader)
