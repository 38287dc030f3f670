"""SVG drawings: their labels and their title."""

from vsatool.readers.assembly import suffix_format
from vsatool.readers.extractors.xml_scanning import Element, NestedParagraphs, Scanner, scan
from vsatool.readers.extracts import Extract, Extractor, title_field

_SUFFIXES = {".svg", ".svgz"}
_LABELS = {"text", "flowPara", "foreignObject", "title"}  # the title of a shape is shown when it is pointed at
_LEFT_OUT = {"style", "script", "metadata"}
_LINE_STARTS = {"br", "div", "p", "li", "td"}  # of the HTML in a foreign object


def extract(data: bytes, encoding: str | None) -> Extract:
    labels = _Labels()
    scan(data, labels)
    return Extract(labels.paragraphs.text(), title_field("".join(labels.title)))


class _Labels(Scanner):
    def __init__(self) -> None:
        self.paragraphs = NestedParagraphs()
        self.title: list[str] = []
        self._depth = 0

    def start(self, element: Element) -> bool:
        if element.name in _LEFT_OUT:
            return False
        self._depth += 1
        if element.name in _LABELS:
            self.paragraphs.open()
        elif element.name in _LINE_STARTS or element.get("x") or element.get("y"):
            self.paragraphs.add(" ")
        return True

    def end(self, element: Element) -> None:
        self._depth -= 1
        if element.name in _LABELS:
            self.paragraphs.close()

    def text(self, text: str, parent: Element) -> None:
        is_in_child_of_root = self._depth == 2
        if parent.name == "title" and is_in_child_of_root:
            self.title.append(text)
        else:
            self.paragraphs.add(text)


FORMAT = suffix_format(_SUFFIXES, Extractor("svg", extract))
