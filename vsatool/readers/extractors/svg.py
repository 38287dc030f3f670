"""SVG drawings: their labels and their title."""

from vsatool.readers.extractors.xml_scanning import Element, Scanner
from vsatool.readers.extracts import Extract, title_field

_LABELS = {"text", "flowPara", "foreignObject", "title"}  # the title of a shape is shown when it is pointed at
_LEFT_OUT = {"style", "script", "metadata"}
_LINE_STARTS = {"br", "div", "p", "li", "td"}  # of the HTML in a foreign object


def read_drawing(data: bytes, encoding: str | None) -> Extract:
    labels = _Labels()
    labels.scan(data)
    return Extract(labels.paragraphs.text(), title_field("".join(labels.title)))


class _Labels(Scanner):
    def start(self, element: Element) -> bool:
        if element.name in _LEFT_OUT:
            return False
        if element.name in _LABELS:
            self.paragraphs.open()
        elif element.name in _LINE_STARTS or element.get("x") or element.get("y"):
            self.paragraphs.add(" ")
        return True

    def end(self, element: Element) -> None:
        if element.name in _LABELS:
            self.paragraphs.close()

    def text(self, text: str, parent: Element) -> None:
        is_in_child_of_root = len(self.parents) == 2
        if parent.name == "title" and is_in_child_of_root:
            self.title.append(text)
        else:
            self.paragraphs.add(text)
