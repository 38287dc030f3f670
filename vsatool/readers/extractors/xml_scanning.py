"""XML as a stream of events. No tree is built, and no entity is expanded or fetched."""

from collections.abc import Collection
from xml.parsers import expat

from msgspec import Struct

from vsatool.core import limits
from vsatool.readers.extracts import Unreadable, check_size, title_field, too_deep

_FEED_BYTES = 1 << 20
_LONGEST_NAMESPACE = 1000  # it is copied into each name


class Element(Struct, gc=False):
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
    """Is told of each element and each piece of text, in order, and gathers a document's paragraphs and title."""

    def __init__(self) -> None:
        self.paragraphs = NestedParagraphs()
        self.title: list[str] = []
        self.parents: list[Element] = []  # the open elements, from the root
        self._skipped = 0  # the levels below an element that was passed over, with that one

    def start(self, element: Element) -> bool:
        """Returns whether to look inside. If not, there is no call of `end` either."""
        return True

    def end(self, element: Element) -> None:
        pass

    def text(self, text: str, parent: Element) -> None:
        pass

    def scan(self, data: bytes) -> None:
        check_size(len(data))
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler = self._on_start
        parser.EndElementHandler = self._on_end
        parser.CharacterDataHandler = self._on_text
        parser.StartDoctypeDeclHandler = _check_doctype
        parser.StartNamespaceDeclHandler = _check_namespace
        try:
            for start in range(0, len(data), _FEED_BYTES):
                if start - parser.CurrentByteIndex > limits.XML_TAG_BYTES:  # expat rereads an unfinished tag each time
                    raise Unreadable(f"a tag in its XML passes the limit of {limits.XML_TAG_BYTES >> 20} MiB")
                parser.Parse(data[start : start + _FEED_BYTES])
            parser.Parse(b"", True)
        except (expat.ExpatError, LookupError, ValueError) as error:  # the last two are for an encoding
            raise Unreadable(f"damaged: its XML cannot be read ({error})") from None

    def _on_start(self, full_name: str, attributes: dict[str, str]) -> None:
        if len(self.parents) + self._skipped >= limits.MARKUP_DEPTH:
            raise too_deep()
        namespace, _, name = full_name.rpartition(" ")
        element = Element(namespace, name, attributes)
        if not self._skipped and self.start(element):
            self.parents.append(element)
        else:
            self._skipped += 1

    def _on_end(self, full_name: str) -> None:
        if self._skipped:
            self._skipped -= 1
        else:
            self.end(self.parents.pop())

    def _on_text(self, text: str) -> None:
        if not self._skipped:
            self.text(text, self.parents[-1])


def _check_doctype(name: str, system_id: str | None, public_id: str | None, has_declarations: bool) -> None:
    if has_declarations:
        raise Unreadable("its XML declares entities or other markup of its own, which is never expanded")


def _check_namespace(prefix: str | None, namespace: str | None) -> None:
    if len(namespace or "") > _LONGEST_NAMESPACE:
        raise Unreadable("damaged: its XML has a namespace of no likely length")


class _Finder(Scanner):
    """Finds the elements of some names, and takes the text directly within the first for the title."""

    def __init__(self, data: bytes, names: Collection[str]) -> None:
        super().__init__()
        self.elements: list[Element] = []
        self._names = names
        self.scan(data)

    def start(self, element: Element) -> bool:
        if element.name in self._names:
            self.elements.append(element)
        return True

    def text(self, text: str, parent: Element) -> None:
        if self.elements and parent is self.elements[0]:
            self.title.append(text)


def elements_of(data: bytes, *names: str) -> list[Element]:
    return _Finder(data, names).elements


def title_in(data: bytes) -> dict[str, str]:
    """The field for the first `title` among a package's properties."""
    return title_field("".join(_Finder(data, ["title"]).title))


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
