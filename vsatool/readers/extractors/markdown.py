"""Markdown without its markup. Each word stays on the line where the file has it."""

import html
import re
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from vsatool.readers.extracts import Unreadable

_EXTENSIONS = ("TABLES", "FOOTNOTES", "STRIKETHROUGH", "TASKLISTS", "WIKILINKS", "GFM", "MATH")
_HTML_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)|</?([a-z][a-z0-9]*+)(?:[\s/][^<>]*+)?>|<!--|-->")
_INLINE_TAGS = {"a", "abbr", "b", "code", "del", "em", "font", "i", "ins", "kbd", "mark", "s", "span", "strong", "u"}
_ITEM_NUMBER = re.compile(rb"\s*+(\d++[.)])")
_DEFINITION = re.compile(r" {0,3}\[[^^\]\n][^\]\n]*+\]: *+<?([^\s>]++)")  # the parser drops one that is not used
_LONGEST_TARGET = 2048  # the sitemap protocol's limit on a URL


class Markdown(NamedTuple):
    text: str
    links: dict[int, list[str]]  # the targets on each line, counted from 1


def read_markdown(markdown: str) -> Markdown:
    """Lines must end in LF alone."""
    import pyromark

    writer = _Writer(markdown.encode())
    try:
        for event, span in pyromark.events_with_range(markdown, options=_options()):
            if isinstance(event, dict):
                [(kind, content)] = event.items()
                writer.take(kind, content, span["start"], span["end"])
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # a fault in Rust, whose class cannot be imported
            raise
        raise Unreadable("the Markdown parser fails on it") from None
    for line, source in enumerate(markdown.split("\n") if "]:" in markdown else (), 1):
        if definition := _DEFINITION.match(source):
            writer.link(line, definition[1])
    return Markdown(writer.text(), writer.links)


@cache
def _options() -> Any:
    from pyromark import Options

    return Options(sum(Options[f"ENABLE_{name}"] for name in _EXTENSIONS))


class _Writer:
    def __init__(self, source: bytes) -> None:
        self.links: dict[int, list[str]] = defaultdict(list)
        self._source = source
        self._lines = [""] * (source.count(b"\n") + 1)
        self._line = 0
        self._counted_to = 0
        self._pieces: list[str] = []  # of the current line
        self._captions: list[str] = []  # of its images, which go last so that they cut no sentence
        self._open_images = 0
        self._html: list[str] = []  # the lines of a block, since a tag may span several
        self._end_of_cell = 0

    def take(self, kind: str, content: Any, start: int, end: int) -> None:
        if kind == "Text":
            is_reference = self._source.startswith(b"&#", start) and content == "\n"
            self._write(start, " " if is_reference else content)
        elif kind == "Start":
            self._start(content, start)
        elif kind == "End":
            self._end(content, start, end)
        elif kind == "Html":
            self._html.append(content)
        elif kind == "InlineHtml":
            self._write(start, _without_tags(content))
        elif kind in ("Code", "InlineMath", "DisplayMath"):
            self._write(start, self._code(start, end))

    def link(self, line: int, target: str) -> None:
        if len(target) <= _LONGEST_TARGET and not target.startswith("data:"):
            self.links[line].append(" ".join(unquote(target).replace("\0", " ").split()))

    def text(self) -> str:
        self._end_line()
        return "\n".join(self._lines).replace("\0", " ")

    def _code(self, start: int, end: int) -> str:
        """A name stays a word of its own, even with an ending after it."""
        before = " " if self._source[start - 1 : start].isalnum() else ""
        after = " " if self._source[end : end + 1].isalnum() else ""
        return before + self._source[start:end].decode().strip("`") + after

    def _start(self, tag: Any, start: int) -> None:
        if tag == "Item" and (number := _ITEM_NUMBER.match(self._source, start)):  # which may be a day or a year
            self._write(number.start(1), f"{number[1].decode()} ")
        elif isinstance(tag, dict) and (link := tag.get("Link") or tag.get("Image")):
            self._write(start, "")
            self.link(self._line + 1, link["dest_url"])
            self._open_images += "Image" in tag

    def _end(self, tag: Any, start: int, end: int) -> None:
        if tag == "Image":
            self._open_images -= 1
            self._captions.append(" ")
            self._pieces.append(" ")
        elif tag == "HtmlBlock":
            self._write(start, _without_tags("".join(self._html)))
            self._html.clear()
        elif tag == "TableCell":
            self._pieces.append(" ")
            self._end_of_cell = end
        elif tag == "TableRow":  # the parser drops the cells that have no header
            self._pieces.append(self._source[self._end_of_cell : end].decode().replace("|", " ").strip())

    def _write(self, start: int, text: str) -> None:
        if start > self._counted_to:
            if line_breaks := self._source.count(b"\n", self._counted_to, start):
                self._end_line()
                self._line += line_breaks
            self._counted_to = start
        if "\n" not in text:
            (self._captions if self._open_images else self._pieces).append(text)
            return
        first, *others = text.split("\n")
        self._pieces.append(first)
        for line in others:
            if line_end := self._source.find(b"\n", self._counted_to) + 1:
                self._write(line_end, "")
            self._pieces.append(line)

    def _end_line(self) -> None:
        self._lines[self._line] = "".join([*self._pieces, " ", *self._captions]).strip()
        self._pieces.clear()
        self._captions.clear()


def _without_tags(markup: str) -> str:
    lines = _HTML_MARKUP.sub(_in_place_of, markup).split("\n")
    return "\n".join(html.unescape(line).replace("\n", " ") for line in lines)


def _in_place_of(markup: re.Match[str]) -> str:
    """What only looks like a tag, as in `List<String>`, is text."""
    from lxml.html.defs import tags

    name = (markup[2] or "").lower()
    if name and name not in tags and name not in _INLINE_TAGS:
        return markup[0]
    if line_breaks := markup[0].count("\n"):
        return "\n" * line_breaks
    return "" if name in _INLINE_TAGS else " "
