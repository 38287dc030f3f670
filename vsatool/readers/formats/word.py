"""Word documents and templates, with or without macros."""

from functools import partial

from vsatool.readers.assembly import document_format
from vsatool.readers.extractors import office
from vsatool.readers.extractors.packages import WORD, Package, is_package
from vsatool.readers.extractors.web_pages import read_page
from vsatool.readers.extracts import Extract, Extractor, Unreadable
from vsatool.readers.files.archives import ZIP_MAGIC
from vsatool.readers.files.decoding import decoded
from vsatool.readers.formats import mail, rtf
from vsatool.readers.reader import Probe, Rank

_SUFFIXES = {".docx", ".docm", ".dotx", ".dotm"}
_OLD_SUFFIXES = {".doc", ".dot"}
_OTHER_PARTS = ("footnotes", "endnotes", "comments", "diagramData", "header", "footer")  # in the order of reading
_DEEPEST_IMPORT = 8  # of Word files within each other; merging reports takes one or two


def recognises(probe: Probe) -> bool:
    return is_package(probe, WORD, _SUFFIXES) or office.is_old_binary(probe, _OLD_SUFFIXES)


def extract(data: bytes, encoding: str | None) -> Extract:
    package = office.open_package(data, "Word", ".docx")
    notes: list[str] = []
    text = _text_of(package, encoding, notes)
    return Extract(text, office.fields_of(package), notes=tuple(dict.fromkeys(notes)))


def _text_of(package: Package, encoding: str | None, notes: list[str]) -> str:
    def imported(targets: dict[str, str], link_id: str) -> str:
        try:
            chunk = _chunk(package, targets.get(link_id, ""), encoding, notes)
        except Unreadable as cause:
            chunk = Extract("", notes=(f"left out text that Word imports on opening the file: {cause}",))
        notes.extend(chunk.notes)
        return chunk.text

    body = package.top_part("officeDocument", "word/document.xml")
    links = package.links(body)
    others = [link.part for kind in _OTHER_PARTS for link in links if link.kind == kind and link.part in package]
    parts = dict.fromkeys([body, *others])
    package.check_room_for(parts)
    texts = []
    for part in parts:
        targets = {link.id: link.part for link in package.links(part)}
        texts.append(office.text_of(package.read(part), partial(imported, targets)))
    distinct = dict.fromkeys(filter(None, texts))  # each section may have a copy of the same header
    return "\n".join(distinct)


def _chunk(package: Package, part: str, encoding: str | None, notes: list[str]) -> Extract:
    """An `altChunk` is a whole file, in any of the formats that Word opens."""
    if part not in package:
        raise Unreadable("it is missing")
    data = package.read(part)
    if data.startswith(ZIP_MAGIC) and package.depth < _DEEPEST_IMPORT:
        return Extract(_text_of(Package(data, package.what, outer=package), encoding, notes))
    if rtf.MAGIC.match(data):
        return rtf.read_rtf(data, encoding)
    match package.media_type(part):
        case "text/html" | "application/xhtml+xml":
            return read_page(data, encoding)
        case "message/rfc822" | "multipart/related":
            return mail.extract(data, encoding)
        case "application/xml" | "text/xml":
            return Extract(office.text_of(data))
        case "text/plain":
            text, decoding_notes = decoded(data, encoding)
            return Extract(text, notes=decoding_notes)
    raise Unreadable("it is of an unknown type, or nested too deep")


EXTRACTOR = Extractor("docx", extract)
FORMAT = document_format(Rank.CERTAIN, recognises, EXTRACTOR)
