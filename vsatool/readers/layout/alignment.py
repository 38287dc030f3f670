"""Columns that line up on the page. Their position tells what spaces cannot: empty cells, and cells of two words."""

import re
from typing import NamedTuple

_FEWEST_LINES = 3


class Gutter(NamedTuple):
    """The positions between two columns, which are blank in every line."""

    start: int
    stop: int


def find_gutters(lines: list[str]) -> tuple[Gutter, ...]:
    """Those of a header and its rows, or none if the lines are not plainly a table."""
    if len(lines) < _FEWEST_LINES or "\t" in "".join(lines):
        return ()
    header, *body = lines
    under_header, under_body = _inked([header]), _inked(body)
    inked = under_header | under_body
    positions = range(max(inked) + 1)
    outline = "".join("x" if position in inked else " " for position in positions)
    gutters = []
    for gap in re.finditer(r"(?<=x)( +)(x+)", outline):
        gutter = Gutter(*gap.span(1))
        following = range(*gap.span(2))
        is_second_word = under_header.isdisjoint(following) or under_body.isdisjoint(following)
        if gutter.stop - gutter.start > 1 or not is_second_word:
            gutters.append(gutter)
    if not any(gutter.stop - gutter.start > 1 for gutter in gutters):
        return ()
    names = cut_at(header, tuple(gutters))
    if not names or not all(names):
        return ()
    spans_columns = any("  " in name for name in names)
    return () if spans_columns else tuple(gutters)


def _inked(lines: list[str]) -> set[int]:
    positions: set[int] = set()
    for line in lines:
        for word in re.finditer(r"\S+", line):
            positions.update(range(*word.span()))
    return positions


def cut_at(line: str, gutters: tuple[Gutter, ...]) -> list[str] | None:
    """The line's cells, or None if a word lies across a gutter. A long cell may reach into one."""
    padded = line.rstrip().ljust(gutters[-1].stop)
    cells = []
    start = 0
    for gutter in gutters:
        gaps = list(re.finditer(" +", padded[gutter.start : gutter.stop]))
        if not gaps:
            return None
        widest = max(gaps, key=lambda gap: len(gap.group()))
        stop = gutter.start + widest.start()
        cells.append(padded[start:stop].strip())
        start = stop
    return [*cells, padded[start:].strip()]
