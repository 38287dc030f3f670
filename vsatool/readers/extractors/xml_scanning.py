"""XML as a stream of events. No tree is built, and no entity is expanded or fetched."""

from collections.abc import Collection
from typing import NamedTuple
from xml.parsers import expat

from vsatool.core import limits
from vsatool.readers.extracts import Unreadable, check_size, too_deep

_FEED_BYTES = 1 << 20
_LONGEST_NAMESPACE = 1000  # it is copied into each name


class Element(NamedTuple):
    namespace: str
    name: str
    attributes: dict[str, str]  # the key of one that has a namespace is that, a space, and its name

    def get(self, name: str) -> str:
        """The attribute of that name, in whatever namespace."""
        for key, value in self.attributes.items():
            if key.rpartition(" ")[2] == name:
                return value
        return ""


class Scanner:
    """Is told of each element and each piece of text, in order."""

    def start(self, element: Element) -> bool:
        """Returns whether to look inside. If not, there is no call of `end` either."""
        return True

    def end(self, element: Element) -> None:
        pass

    def text(self, text: str, parent: Element) -> None:
        pass


def scan(data: bytes, scanner: Scanner) -> None:
    check_size(len(data))
    events = _Events(scanner)
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler = events.start
    parser.EndElementHandler = events.end
    parser.CharacterDataHandler = events.text
    parser.StartDoctypeDeclHandler = _check_doctype
    parser.StartNamespaceDeclHandler = _check_namespace
    try:
        for start in range(0, len(data), _FEED_BYTES):
            if start - parser.CurrentByteIndex > limits.XML_TAG_BYTES:  # expat reads an unfinished tag anew each time
                raise Unreadable(f"a tag in its XML passes the limit of {limits.XML_TAG_BYTES >> 20} MiB")
            parser.Parse(data[start : start + _FEED_BYTES])
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two are for an encoding
        raise Unreadable(f"damaged: its XML cannot be read ({error})") from None


def elements_of(data: bytes, *names: str) -> list[Element]:
    finder = _Finder(names)
    scan(data, finder)
    return finder.elements


def first_text_of(data: bytes, name: str) -> str:
    """The text directly within the first element of that name."""
    finder = _Finder([name])
    scan(data, finder)
    return "".join(finder.first_text)


def _check_doctype(name: str, system_id: str | None, public_id: str | None, has_declarations: bool) -> None:
    if has_declarations:
        raise Unreadable("its XML declares entities or other markup of its own, which is never expanded")


def _check_namespace(prefix: str | None, namespace: str | None) -> None:
    if len(namespace or "") > _LONGEST_NAMESPACE:
        raise Unreadable("damaged: its XML has a namespace of no likely length")


class _Events:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._open: list[Element] = []
        self._skipped = 0  # the levels below an element that the scanner passed over, with that one

    def start(self, full_name: str, attributes: dict[str, str]) -> None:
        if len(self._open) + self._skipped >= limits.MARKUP_DEPTH:
            raise too_deep()
        if self._skipped:
            self._skipped += 1
            return
        namespace, _, name = full_name.rpartition(" ")
        element = Element(namespace, name, attributes)
        if self._scanner.start(element):
            self._open.append(element)
        else:
            self._skipped = 1

    def end(self, full_name: str) -> None:
        if self._skipped:
            self._skipped -= 1
        else:
            self._scanner.end(self._open.pop())

    def text(self, text: str) -> None:
        if not self._skipped:
            self._scanner.text(text, self._open[-1])


class _Finder(Scanner):
    def __init__(self, names: Collection[str]) -> None:
        self.elements: list[Element] = []
        self.first_text: list[str] = []
        self._names = names

    def start(self, element: Element) -> bool:
        if element.name in self._names:
            self.elements.append(element)
        return True

    def text(self, text: str, parent: Element) -> None:
        if self.elements and parent is self.elements[0]:
            self.first_text.append(text)


class NestedParagraphs:
    """A note or a text box comes after the paragraph that it interrupts, so that the sentence there stays whole."""

    def __init__(self) -> None:
        self._all: list[list[str]] = []
        self._open: list[list[str]] = []

    def open(self) -> None:
        pieces: list[str] = []
        self._all.append(pieces)
        self._open.append(pieces)

    def open_unseen(self) -> None:
        """What is added is dropped, except in the paragraphs that are opened within this."""
        self._open.append([])

    def close(self) -> None:
        self._open.pop()

    def add(self, text: str) -> None:
        if self._open:
            self._open[-1].append(text)

    def text(self) -> str:
        paragraphs = ("".join(pieces).strip() for pieces in self._all)
        return "\n".join(filter(None, paragraphs))
