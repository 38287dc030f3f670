"""Word documents and PowerPoint presentations, whose paragraphs are made of runs."""

from collections.abc import Callable
from functools import partial

from vsatool.readers.extractors.packages import Package
from vsatool.readers.extractors.rtf import read_rtf
from vsatool.readers.extractors.web_pages import read_page
from vsatool.readers.extractors.xml_scanning import Element, Scanner, elements_of, title_in
from vsatool.readers.extracts import MAIL_EXTRACTOR, RTF_MAGIC, Extract, Unreadable
from vsatool.readers.files.archives import COMPOUND_FILE_MAGIC, ZIP_MAGIC, check_not_locked
from vsatool.readers.files.decoding import decoded

_OTHER_PARTS = ("footnotes", "endnotes", "comments", "diagramData", "header", "footer")  # in the order of reading
_DEEPEST_IMPORT = 8  # of Word files within each other; merging reports takes one or two
_PARTS_OF_A_SLIDE = ("diagramData", "notesSlide")
# Deletions; a second copy of a drawing, for old programs; readings above words; and the layout of a paragraph.
_LEFT_OUT = {"del", "moveFrom", "Fallback", "rt", "rPrChange", "pPr"}
_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-", "sym": " ", "oMath": " "}
_OFF = {"0", "false", "off"}


def read_document(data: bytes, encoding: str | None) -> Extract:
    package = _open_package(data, "Word", ".docx")
    notes: list[str] = []
    text = _document_text(package, encoding, notes)
    return Extract(text, _fields_of(package), notes=tuple(dict.fromkeys(notes)))


def _document_text(package: Package, encoding: str | None, notes: list[str]) -> str:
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
        texts.append(_text_of(package.read(part), partial(imported, targets)))
    distinct = dict.fromkeys(filter(None, texts))  # each section may have a copy of the same header
    return "\n".join(distinct)


def _chunk(package: Package, part: str, encoding: str | None, notes: list[str]) -> Extract:
    """An `altChunk` is a whole file, in any of the formats that Word opens."""
    if part not in package:
        raise Unreadable("it is missing")
    data = package.read(part)
    if data.startswith(ZIP_MAGIC) and package.depth < _DEEPEST_IMPORT:
        return Extract(_document_text(Package(data, package.what, outer=package), encoding, notes))
    if RTF_MAGIC.match(data):
        return read_rtf(data, encoding)
    match package.media_type(part):
        case "text/html" | "application/xhtml+xml":
            return read_page(data, encoding)
        case "message/rfc822" | "multipart/related":
            return MAIL_EXTRACTOR.extract(data, encoding)
        case "application/xml" | "text/xml":
            return Extract(_text_of(data))
        case "text/plain":
            text, decoding_notes = decoded(data, encoding)
            return Extract(text, notes=decoding_notes)
    raise Unreadable("it is of an unknown type, or nested too deep")


def read_presentation(data: bytes, encoding: str | None) -> Extract:
    """Each slide in the order shown, with its diagrams and the speaker's notes."""
    package = _open_package(data, "PowerPoint", ".pptx")
    parts = []
    for slide in _slides(package):
        parts += [slide, *(link.part for link in package.links(slide) if link.kind in _PARTS_OF_A_SLIDE)]
    parts = list(dict.fromkeys(parts))
    package.check_room_for(parts)
    texts = [_text_of(package.read(part)) for part in parts]
    return Extract("\n".join(filter(None, texts)), _fields_of(package))


def _slides(package: Package) -> list[str]:
    presentation = package.top_part("officeDocument", "ppt/presentation.xml")
    targets = {link.id: link.part for link in package.links(presentation)}
    slides = []
    for entry in elements_of(package.read(presentation), "sldId"):
        link_ids = [value for key, value in entry.attributes.items() if key.endswith(" id")]
        slides += [targets[link_id] for link_id in link_ids if link_id in targets]
    return list(dict.fromkeys(slides))


def _open_package(data: bytes, program: str, suffix: str) -> Package:
    if not data.startswith(COMPOUND_FILE_MAGIC):
        return Package(data, f"a {program} file")
    check_not_locked(data)
    raise Unreadable(f"an old binary {program} file; save it as {suffix}")


def _fields_of(package: Package) -> dict[str, str]:
    try:
        return title_in(package.read(package.top_part("core-properties", "docProps/core.xml")))
    except Unreadable:  # the text is worth more than the title
        return {}


def _text_of(part: bytes, imported: Callable[[str], str] = lambda link_id: "") -> str:
    """`imported` gives the text of a file that Word is to put in place on opening."""
    runs = _Runs(imported)
    runs.scan(part)
    return runs.paragraphs.text()


class _Runs(Scanner):
    """Goes by names without their namespaces, which differ between text, drawings, formulas and strict files."""

    def __init__(self, imported: Callable[[str], str]) -> None:
        super().__init__()
        self._imported = imported
        self._choices: list[str] = []  # of a form's drop-down, which keeps its value in its settings alone
        self._chosen = ""  # the number of one, from 0
        self._is_hidden = False  # of this run
        self._fields: list[bool] = []  # for each open field, whether this is in its code or in the code around it

    def start(self, element: Element) -> bool:
        name = element.name
        if name in _LEFT_OUT:
            return False
        if name == "p":
            self.paragraphs.open()
        elif name == "vanish":
            self._is_hidden = element.get("val") not in _OFF
        elif name == "fldChar":
            self._cross_field(element.get("fldCharType"))
        elif name == "listEntry":
            self._choices.append(element.get("val"))
        elif name == "result" or (name == "default" and not self._chosen):
            self._chosen = element.get("val")
        elif name == "altChunk":
            self.paragraphs.open()
            self.paragraphs.add(self._imported(element.get("id")))
            self.paragraphs.close()
        elif name in _CHARACTERS:
            self.paragraphs.add(_CHARACTERS[name])
        elif name == "r":
            self._is_hidden = False
        return True

    def end(self, element: Element) -> None:
        if element.name == "p":
            self.paragraphs.close()
            self._fields.clear()  # so that one which is never ended hides no more
        elif element.name == "oMath":
            self.paragraphs.add(" ")

    def text(self, text: str, parent: Element) -> None:
        if parent.name == "t" and not self._is_hidden and not self._is_in_code():
            self.paragraphs.add(text)
            self._choices = []  # some programs write the value out too

    def _is_in_code(self) -> bool:
        return bool(self._fields) and self._fields[-1]

    def _cross_field(self, mark: str) -> None:
        """A field is `begin`, its code, `separate`, its result, and `end`. Code may hold other fields."""
        if mark == "begin":
            self._fields.append(True)
            self._choices, self._chosen = [], ""
        elif self._fields:
            self._fields.pop()
            if mark == "separate":
                self._fields.append(self._is_in_code())
            elif self._choices and not self._is_hidden:
                by_number = {str(number): choice for number, choice in enumerate(self._choices)}
                self.paragraphs.add(by_number.get(self._chosen or "0", ""))
                self._choices = []
