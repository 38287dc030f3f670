"""The text that a browser shows of HTML."""

import re
from collections.abc import Mapping

from vsatool.core import limits
from vsatool.readers.extractors.typesetting import unwrapped
from vsatool.readers.extracts import Extract, check_size, title_field, too_deep
from vsatool.readers.files.decoding import decoded

_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "br", "button", "caption", "center", "dd", "details"),
    *("dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3"),
    *("h4", "h5", "h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "optgroup", "option"),
    *("p", "pre", "search", "section", "select", "summary", "table", "td", "text", "textarea", "th", "tr", "ul", "xmp"),
}
_BOXES = {"audio", "canvas", "embed", "img", "input", "label", "math", "object", "q", "svg", "video"}  # within a line
_UNSEEN = {"annotation", "desc", "iframe", "metadata", "noembed", "noframes", "script", "style", "template", "title"}
_READINGS = {"rp", "rt"}  # printed above their words, which they would cut apart
_LEFT_OUT = _UNSEEN | _READINGS
_END_OF_BLOCK = "\0"  # which the parser never gives

_HEAD_BYTES = 1 << 14  # in which a charset is sought
_FEED_BYTES = 1 << 16
_COMMENT = re.compile(rb"(?s)<!--.*?(?:-->|\Z)")
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^<>]*?encoding\s*=\s*["']([\w:.-]+)""")
_META_CHARSET = re.compile(rb"""(?i)<meta\s[^<>]*?charset\s*+=[\s"']*+([\w:.-]+)""")
_CDATA = re.compile(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)")
_STRAY_END = re.compile(rb"(?i)</(?=(?:p|br|h[1-6])>)")  # browsers break the line at these, even if none is open


def read_page(data: bytes, encoding: str | None, declared: str | None = None) -> Extract:
    """`declared` is the charset that came with the page, as in mail, and outranks the page's own."""
    from lxml import etree

    check_size(len(data))
    markup, notes = decoded(data, encoding, declared or declared_charset(data))
    if markup.startswith("<?xml"):
        markup = _CDATA.sub(_escaped, markup)
    utf8 = _STRAY_END.sub(b"<br></", markup.encode(errors="replace"))
    if not utf8.strip():
        return Extract("")
    page = _Page()
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True, no_network=True)
    for start in range(0, len(utf8), _FEED_BYTES):  # in pieces, so that a refusal stops the parser
        parser.feed(utf8[start : start + _FEED_BYTES])
    parser.close()
    return Extract(page.text(), title_field("".join(page.title)), notes=notes)


def declared_charset(data: bytes) -> str | None:
    head = _COMMENT.sub(b"", data[:_HEAD_BYTES])
    declaration = _XML_ENCODING.match(head) or _META_CHARSET.search(head)
    if declaration is None:
        return None
    label = declaration[1].decode().lower()
    is_wide = label.startswith(("utf-16", "utf-32", "unicode"))  # which is untrue, as it could be read as ASCII
    return "utf-8" if is_wide else label


def _escaped(cdata: re.Match[str]) -> str:
    return cdata[1].replace("&", "&amp;").replace("<", "&lt;")


class _Page:
    """A target for lxml's parser, which closes every element that it opens."""

    def __init__(self) -> None:
        self.title: list[str] = []
        self._pieces: list[str] = []
        self._open: list[str] = []
        self._left_out = 0  # this and the next two count open elements
        self._preformatted = 0
        self._drawings = 0
        self._has_title = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) >= limits.MARKUP_DEPTH:
            raise too_deep()
        self._open.append(tag)
        self._cross(tag, 1)

    def end(self, tag: str) -> None:
        if self._is_in_title():
            self._has_title = True
        elif tag == "sup":
            self._part_note_mark()
        self._open.pop()
        self._cross(tag, -1)

    def data(self, text: str) -> None:
        if self._left_out:
            if self._is_in_title():
                self.title.append(text)
        elif self._preformatted:
            self._pieces.append(text.replace("\n", _END_OF_BLOCK))
        else:
            self._pieces.append(text)

    def close(self) -> None:
        """The parser asks for this."""

    def text(self) -> str:
        blocks = unwrapped("".join(self._pieces)).split(_END_OF_BLOCK)
        lines = (" ".join(block.split()) for block in blocks if block)
        return "\n".join(filter(None, lines))

    def _cross(self, tag: str, step: int) -> None:
        """The start of an element, or with a step of -1 its end."""
        if tag in _LEFT_OUT:
            self._left_out += step
        elif tag == "pre":
            self._preformatted += step
        elif tag == "svg":
            self._drawings += step
        if self._left_out:
            return
        if tag in _BLOCKS:
            self._pieces.append(_END_OF_BLOCK)
        elif tag in _BOXES:
            self._pieces.append(" ")

    def _is_in_title(self) -> bool:
        """Whether the parser is in the page's title, and not in that of a drawing."""
        return not self._has_title and not self._drawings and self._open[-1:] == ["title"]

    def _part_note_mark(self) -> None:
        """A raised number after a word marks a note, and is no part of the word. After `m` or `x` it is a power."""
        if len(self._pieces) < 2:
            return
        before, mark = self._pieces[-2:]
        ending = before[-3:]
        if mark.isdigit() and len(ending) == 3 and ending.isalpha():
            self._pieces[-1] = f" {mark}"
