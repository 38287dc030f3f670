"""What Word and PowerPoint files share: their containers, their title, and paragraphs made of runs."""

from collections.abc import Callable, Collection

from vsatool.readers.extractors.packages import Package
from vsatool.readers.extractors.xml_scanning import Element, NestedParagraphs, Scanner, first_text_of, scan
from vsatool.readers.extracts import LOCKED, Unreadable, title_field
from vsatool.readers.files.archives import COMPOUND_FILE_MAGIC
from vsatool.readers.reader import Probe

_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
# Deletions; a second copy of a drawing, for old programs; readings above words; and the layout of a paragraph.
_LEFT_OUT = {"del", "moveFrom", "Fallback", "rt", "rPrChange", "pPr"}
_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-", "sym": " ", "oMath": " "}
_OFF = {"0", "false", "off"}


def is_old_binary(probe: Probe, suffixes: Collection[str]) -> bool:
    source = probe.source
    return source.suffix in suffixes and probe.for_corpus and source.magic.startswith(COMPOUND_FILE_MAGIC)


def open_package(data: bytes, program: str, suffix: str) -> Package:
    if not data.startswith(COMPOUND_FILE_MAGIC):
        return Package(data, f"a {program} file")
    check_not_locked(data)
    raise Unreadable(f"an old binary {program} file; save it as {suffix}")


def check_not_locked(data: bytes) -> None:
    if data.startswith(COMPOUND_FILE_MAGIC) and _ENCRYPTED_STREAM in data:
        raise Unreadable(LOCKED)


def fields_of(package: Package) -> dict[str, str]:
    try:
        properties = package.read(package.top_part("core-properties", "docProps/core.xml"))
        return title_field(first_text_of(properties, "title"))
    except Unreadable:  # the text is worth more than the title
        return {}


def text_of(part: bytes, imported: Callable[[str], str] = lambda link_id: "") -> str:
    """`imported` gives the text of a file that Word is to put in place on opening."""
    runs = _Runs(imported)
    scan(part, runs)
    return runs.paragraphs.text()


class _Runs(Scanner):
    """Goes by names without their namespaces, which differ between text, drawings, formulas and strict files."""

    def __init__(self, imported: Callable[[str], str]) -> None:
        self.paragraphs = NestedParagraphs()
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
