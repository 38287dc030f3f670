"""A cell as the lines of a terminal. rich measures the characters; its own wrapping takes three times as long.

All text here is printable, but for a mark of no width after each highlighted character. So it can be cut anywhere.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rich.cells import cell_len, chop_cells

from vsatool.results.cell_text import printable

Span = tuple[int, int]

BOLD, DIM, _RED, RESET = "\x1b[1m", "\x1b[2m", "\x1b[31m", "\x1b[0m"
_MARK = "\x01"
_HIGHLIGHTED_RUN = re.compile(f"[^{_MARK}]{_MARK}(?: *[^{_MARK}]{_MARK})*")
_ELLIPSIS = "…"
_MOST_CHARACTERS_IN_A_CELL = 8  # of a terminal, as in a letter with its accents


def highlighted(text: str, spans: Sequence[Span]) -> str:
    """The text made printable, with its spans marked. They are in order, and may overlap."""
    pieces = []
    copied_to = 0
    for start, stop in spans:
        pieces.append(printable(text[copied_to:start]))
        match = printable(text[max(start, copied_to) : stop])
        pieces += [character if character == " " else character + _MARK for character in match]
        copied_to = max(stop, copied_to)
    return "".join(pieces) + printable(text[copied_to:])


def coloured(text: str) -> str:
    """The text with the terminal's codes in place of its marks."""
    if _MARK not in text:
        return text
    return _HIGHLIGHTED_RUN.sub(rf"{_RED}{BOLD}\g<0>{RESET}", text).replace(_MARK, "")


def uncoloured(text: str) -> str:
    return text.replace(_MARK, "")


def width_of(text: str) -> int:
    return len(text) - text.count(_MARK) if text.isascii() else cell_len(text)


def wrapped(text: str, width: int, most_lines: int | None = None) -> list[str]:
    """If it needs too many lines, an ellipsis stands for the rest, and for as much as would hide every highlight."""
    lines = _first_lines(text, width, most_lines)
    highlight = text.find(_MARK) - 1
    if highlight < 0 or _MARK in "".join(lines):
        return lines
    word_before = text.find(" ", max(highlight - width // 2, 0), highlight) + 1
    return _first_lines(_ELLIPSIS + text[word_before or highlight :], width, most_lines)


def clipped(text: str, width: int) -> str:
    return text if width_of(text) <= width else _head(text, width - 1) + _ELLIPSIS


def clipped_at_start(text: str, width: int) -> str:
    """For text that has no highlights."""
    return clipped(text[::-1], width)[::-1]


def _first_lines(text: str, width: int, most_lines: int | None) -> list[str]:
    all_lines = _lines(text, width)
    lines = list(islice(all_lines, most_lines))
    if any(all_lines):
        lines[-1] = clipped(f"{lines[-1]} {_ELLIPSIS}", width)
    return lines


def _lines(text: str, width: int) -> Iterator[str]:
    """A line ends at a space where it can. Scripts of wide characters have few spaces, and break anywhere."""
    start = 0
    while start < len(text):
        line = _head(text, width, start) or text[start]
        whole_words, _, last_word = line.rpartition(" ")
        is_word_cut = text[start + len(line) : start + len(line) + 1] not in ("", " ")
        if is_word_cut and whole_words and width_of(last_word) <= len(uncoloured(last_word)):
            line = whole_words
        yield line
        start += len(line)
        start += text.startswith(" ", start)


def _head(text: str, width: int, start: int = 0) -> str:
    """As much of the text from `start` as fits."""
    if text.isascii():
        fitting = re.compile(f"(?:.{_MARK}?){{0,{width}}}").match(text, start) if _MARK in text else None
        return fitting[0] if fitting else text[start : start + width]
    lines = chop_cells(text[start : start + _MOST_CHARACTERS_IN_A_CELL * width], max(width, 1))
    return lines[0] if lines else ""
