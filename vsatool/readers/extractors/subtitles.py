"""SubRip and WebVTT subtitles: what is said, without numbers, times or styles."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from vsatool.readers.extractors.typesetting import unwrapped, with_unix_lines
from vsatool.readers.extracts import Extract, Unreadable
from vsatool.readers.files.decoding import decoded

_TIMING = re.compile(r"\s*+\d++:[\d:.,]++\s*+-->")
_LINE_BREAK = re.compile(r"(?i)<br ?/?>|\\N")
_STYLE = re.compile(r"<rt>[^<>]*+</rt>|</?[A-Za-z][^<>]*+>|<\d[\d:.]*+>|\{\\[^{}]*+\}")
_ENTITY = re.compile(r"&#?\w{1,32};")
_WORD_TIME = re.compile(r"<\d[\d:.]*+><c>")


def read_subtitles(data: bytes, encoding: str | None) -> Extract:
    text, notes = decoded(data, encoding)
    text = with_unix_lines(text)
    is_web = text.startswith("WEBVTT")
    lines = text.split("\n")
    if text.strip() and not is_web and not any(map(_TIMING.match, lines)):
        raise Unreadable("damaged, or not subtitles")
    spoken = _web_cue_lines(lines) if is_web else _subrip_cue_lines(lines)
    plain = list(filter(None, map(_without_styles, spoken)))
    if _WORD_TIME.search(text):  # captions that roll show each line again in the next cue
        plain = [line for line, _ in groupby(plain)]
    return Extract(unwrapped("\n".join(plain)), notes=notes)


def _web_cue_lines(lines: list[str]) -> Iterator[str]:
    """A cue's text runs from its timing to an empty line. Other blocks are comments and styles."""
    is_in_cue = False
    for line in lines:
        if _TIMING.match(line):
            is_in_cue = True
        elif not line:
            is_in_cue = False
        elif is_in_cue:
            yield line


def _subrip_cue_lines(lines: list[str]) -> Iterator[str]:
    """All is text but a timing and the number above it, as empty lines are often missing or misplaced."""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_cue_number = line.strip().isdigit() and _TIMING.match(following)
        if not is_cue_number and not _TIMING.match(line):
            yield line


def _without_styles(line: str) -> str:
    bare = _STYLE.sub("", _LINE_BREAK.sub(" ", line))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), bare).strip()
