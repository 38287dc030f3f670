"""OpenDocument texts and presentations, zipped or flat."""

import re

from vsatool.readers.extractors.packages import Package
from vsatool.readers.extractors.xml_scanning import Element, Scanner, elements_of
from vsatool.readers.extracts import LOCKED, Extract, Unreadable, title_field

_STANDARD = "urn:oasis:names:tc:opendocument:"
_TEXT = f"{_STANDARD}xmlns:text:1.0"
_DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"
_MANIFEST, _CONTENT = "META-INF/manifest.xml", "content.xml"
_OTHER_PARTS = ("styles.xml", "meta.xml")  # which hold the headers and footers, and the title
_PARAGRAPHS = {"p", "h"}
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_LEFT_OUT = {
    *("deletion", "change-info", "note-citation", "number", "ruby-text", "hidden-text", "hidden-paragraph"),
    *("script", "object", "binary-data", "automatic-styles", "styles", "settings", "scripts", "handout-master"),
}
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")


def read_document(data: bytes, encoding: str | None) -> Extract:
    is_flat = data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    document = _Document()
    for part in [data] if is_flat else _parts(Package(data, "an OpenDocument file")):
        document.scan(part)
    if not document.has_body:
        raise Unreadable("damaged, or not an OpenDocument file")
    return Extract(document.paragraphs.text(), title_field("".join(document.title)))


def _parts(package: Package) -> list[bytes]:
    if _MANIFEST in package and elements_of(package.read(_MANIFEST), "encryption-data"):
        raise Unreadable(LOCKED)
    names = [_CONTENT, *(name for name in _OTHER_PARTS if name in package)]
    package.check_room_for(names)
    return [package.read(name) for name in names]


class _Document(Scanner):
    def __init__(self) -> None:
        super().__init__()
        self.has_body = False
        self._change_id = ""  # of the tracked change that is being declared
        self._deletion_ids: set[str] = set()
        self._open_deletions: set[str] = set()

    def start(self, element: Element) -> bool:
        self._track_changes(element)
        if element.name in _LEFT_OUT or self._is_placeholder(element):
            return False
        if _is_paragraph(element):
            self.paragraphs.open()
        elif _is_container(element):
            self.has_body |= element.name == "body"
            self.paragraphs.open_unseen()
        elif element.name in _CHARACTERS:
            self.paragraphs.add(_CHARACTERS[element.name])
        return True

    def end(self, element: Element) -> None:
        if _is_paragraph(element) or _is_container(element):
            self.paragraphs.close()

    def text(self, text: str, parent: Element) -> None:
        if parent.name == "title" and parent.namespace == _DUBLIN_CORE:
            self.title.append(text)
        elif not self._open_deletions:
            self.paragraphs.add(_WHITE_SPACE.sub(" ", text))

    def _track_changes(self, element: Element) -> None:
        """Deleted text is kept where the change is declared, or else stays in its place between two marks."""
        if element.name == "changed-region":
            self._change_id = element.get("id")
        elif element.name == "deletion":
            self._deletion_ids.add(self._change_id)
        elif element.name == "change-start" and element.get("change-id") in self._deletion_ids:
            self._open_deletions.add(element.get("change-id"))
        elif element.name == "change-end":
            self._open_deletions.discard(element.get("change-id"))

    def _is_placeholder(self, element: Element) -> bool:
        """A master page holds headers and footers, but also the prompts of a slide, such as "Click to add a title"."""
        is_on_master = bool(self.parents) and self.parents[-1].name == "master-page"
        return is_on_master and not element.name.startswith(("header", "footer"))


def _is_paragraph(element: Element) -> bool:
    return element.name in _PARAGRAPHS and element.namespace == _TEXT


def _is_container(element: Element) -> bool:
    """A note, a comment or a drawing, in which only paragraphs are seen, and not its author or its description."""
    if element.namespace == _TEXT:
        return element.name == "note"
    return element.namespace.startswith(_STANDARD)
