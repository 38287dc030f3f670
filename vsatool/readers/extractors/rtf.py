"""Rich Text Format, after Microsoft's specification, version 1.9.1."""

import re
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from vsatool.core import limits
from vsatool.readers.extracts import Extract, title_field, too_deep
from vsatool.readers.files.decoding import decoded

_TOKEN = re.compile(
    rb"(?P<brace>[{}])"
    rb"|(?P<optional>\\\*\s*)?\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?"
    rb"|(?P<hex>(?:\\'[0-9a-fA-F]{2})+)"
    rb"|\\(?P<symbol>(?s:.))"
    rb"|(?P<text>[^\\{}\r\n]+)"
)
_CHARACTERS = {
    **dict.fromkeys(["par", "line", "sect", "page", "column", "row", "nestrow", "\n", "\r"], "\n"),
    **dict.fromkeys(["tab", "cell", "nestcell", "\t"], "\t"),
    **dict.fromkeys(["emspace", "enspace", "qmspace", "~"], " "),
    **{"emdash": "—", "endash": "–", "_": "-", "bullet": "•", "zwj": "\u200d", "zwnj": "\u200c"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
}
# Destinations, which are groups whose text does not go into the body. Any other that is marked with \* is unseen too.
_ASIDES = {"footnote", "annotation", "shptxt", "dptxbxtext", "title"}
_ASIDES |= {margin + pages for margin in ("header", "footer") for pages in ("", "l", "r", "f")}
_WRAPPERS = {"info", "shpinst", "do", "upr"}  # of which only an aside, or the Unicode half of \upr, is read
_UNSEEN = {"colortbl", "stylesheet", "fonttbl", "filetbl", "listtable", "revtbl", "listtext", "pntext", "fldinst"}
_UNSEEN |= {"pict", "nonshppict", "objdata", "shprslt", "sp", "xe", "tc", "nonesttables"}

_CODE_PAGES = {"mac": 10000, "pc": 437, "pca": 850}
_CODE_PAGES_BY_CHARSET = {
    **{0: 1252, 77: 10000, 78: 932, 79: 949, 80: 936, 81: 950, 85: 10006, 86: 10081, 88: 10029, 89: 10007},
    **{128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256},
    **{186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850},
}
_MAC_CODECS = {10000: "mac-roman", 10006: "mac-greek", 10007: "mac-cyrillic", 10029: "mac-latin2", 10081: "mac-turkish"}
_UNICODE = "utf-16-le"

_Runs = list[tuple[str, bytes]]  # bytes with their charset; a character may be split between neighbours


@dataclass
class _Group:
    """What holds until the closing brace."""

    runs: _Runs | None  # to which its text goes; None if it is unseen, with all that is within it
    is_wrapper: bool = False
    is_hidden: bool = False
    is_deleted: bool = False
    fallback_bytes: int = 1  # that follow each \u, for programs without Unicode
    font: int | None = None
    script: str = ""  # of the text that follows; double-byte and right-to-left text have a font of their own
    double_byte_font: int | None = None
    right_to_left_font: int | None = None

    def font_in_use(self) -> int | None:
        own = {"dbch": self.double_byte_font, "rtlch": self.right_to_left_font}.get(self.script)
        return self.font if own is None else own


def read_rtf(data: bytes, encoding: str | None) -> Extract:
    document = _Document(encoding or "cp1252")
    is_whole = document.read(data.removeprefix(b"\xef\xbb\xbf"))
    texts = dict.fromkeys(filter(None, map(_text_of, document.stories)))  # each section may repeat a header
    notes = () if is_whole else ("its end is missing; read what is there",)
    return Extract("\n".join(texts), title_field(_text_of(document.title)), notes=notes)


def _text_of(runs: _Runs) -> str:
    texts = []
    for charset, neighbours in groupby(runs, itemgetter(0)):
        data = b"".join(map(itemgetter(1), neighbours))
        texts.append(decoded(data, None, charset).text)
    return "".join(texts).strip()


def _charset_of(code_page: int) -> str:
    return _MAC_CODECS.get(code_page, f"cp{code_page}")


class _Document:
    def __init__(self, charset: str) -> None:
        self.stories: list[_Runs] = [[]]  # the body, and then each aside
        self.title: _Runs = []
        self._group = _Group(self.stories[0])
        self._outer_groups: list[_Group] = []
        self._charset = charset  # of a font that names none
        self._charsets_by_font: dict[int | None, str] = {}
        self._default_font = 0
        self._bytes_to_skip = 0

    def read(self, data: bytes) -> bool:
        """Returns whether every group is closed."""
        is_utf8 = not data.isascii() and not decoded(data, None).notes  # against the specification, as scripts write
        last_brace = data.rfind(b"}")
        position = 0
        while token := _TOKEN.search(data, position):
            position = token.end()
            if token["word"] == b"bin":
                position += max(int(token["number"] or 0), 0)
            elif token["word"]:
                number = int(token["number"] or 1)
                self._obey(token["word"].decode(), number, bool(token["optional"]))
            elif token["brace"]:
                self._cross(token["brace"])
                if position > last_brace and not self._outer_groups:
                    return True
            elif token["hex"]:
                self._add_bytes(bytes.fromhex(token["hex"].replace(b"\\'", b"").decode()))
            elif token["text"]:
                needs_utf8 = is_utf8 and not token["text"].isascii()
                self._add_bytes(token["text"], "utf-8" if needs_utf8 else "")
            elif token["symbol"] in b"\\{}":
                self._add_bytes(token["symbol"])
            else:
                self._obey(token["symbol"].decode("latin-1"), 1, False)
        return False

    def _cross(self, brace: bytes) -> None:
        self._bytes_to_skip = 0
        if brace == b"{":
            self._outer_groups.append(self._group)
            self._group = _Group(**vars(self._group))
        elif self._outer_groups:
            self._group = self._outer_groups.pop()
        if len(self._outer_groups) > limits.MARKUP_DEPTH:
            raise too_deep()

    def _obey(self, word: str, number: int, is_optional: bool) -> None:
        group = self._group
        self._bytes_to_skip = 0
        if group.runs is None:
            self._define_font(word, number)
        elif word in _CHARACTERS:
            self._add(_CHARACTERS[word].encode(), "utf-8")
        elif word == "u":
            code_point = number % 0x10000 if number < 0 else number % 0x110000
            units = chr(code_point).encode(_UNICODE, "surrogatepass")
            self._add(units, _UNICODE)
            self._bytes_to_skip = group.fallback_bytes
        elif word in _ASIDES:
            group.runs, group.is_wrapper = self.title if word == "title" else [], False
            if word != "title":
                self.stories.append(group.runs)
        elif word in _WRAPPERS or word == "ud":
            group.is_wrapper = word != "ud"
        elif word in _UNSEEN or is_optional:
            group.runs = None
        else:
            self._set(word, number)

    def _define_font(self, word: str, number: int) -> None:
        if word == "f":
            self._group.font = number
        elif word == "cpg":
            self._charsets_by_font[self._group.font] = _charset_of(number)
        elif word == "fcharset" and number in _CODE_PAGES_BY_CHARSET:
            self._charsets_by_font[self._group.font] = _charset_of(_CODE_PAGES_BY_CHARSET[number])

    def _set(self, word: str, number: int) -> None:
        group = self._group
        match word:
            case "plain":
                self._group = _Group(group.runs, group.is_wrapper, fallback_bytes=group.fallback_bytes)
            case "v":
                group.is_hidden = number != 0
            case "deleted" | "mvf":
                group.is_deleted = number != 0
            case "uc":
                group.fallback_bytes = max(number, 0)
            case "loch" | "hich" | "dbch" | "ltrch" | "rtlch":
                group.script = word
            case "f":
                group.font, group.script = number, ""
            case "af" if group.script == "dbch":
                group.double_byte_font = number
            case "af" if group.script == "rtlch":
                group.right_to_left_font = number
            case "deff":
                self._default_font = number
            case "ansicpg" | "mac" | "pc" | "pca" if number:
                self._charset = _charset_of(_CODE_PAGES.get(word, number))

    def _add_bytes(self, data: bytes, charset: str = "") -> None:
        kept = data[self._bytes_to_skip :]
        self._bytes_to_skip -= len(data) - len(kept)
        font = self._group.font_in_use()
        of_font = self._charsets_by_font.get(self._default_font if font is None else font, self._charset)
        self._add(kept, charset or of_font)

    def _add(self, data: bytes, charset: str) -> None:
        group = self._group
        if data and group.runs is not None and not (group.is_wrapper or group.is_hidden or group.is_deleted):
            group.runs.append((charset, data))
