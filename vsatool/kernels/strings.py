"""Cutting bytes into pieces, and numbering the distinct ones in order of first sight."""

import re
from array import array
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np

from vsatool import kernels
from vsatool.arrays import Array

ASCII_WORD = r"(?i)[a-z0-9]+(?:'(?:[stdm]|re|ve|ll)(?![a-z0-9]))?"


def split_chunks(texts: bytes) -> tuple[Array, Array, bytes]:
    """Cuts UTF-8 texts, joined by NUL, at every ASCII character that can be no part of a word.

    Returns each chunk's number, each text's bounds among them, and the distinct chunks, each with a NUL after it
    and with ASCII in lower case.
    """
    if kernels.native:
        numbers, bounds, distinct = kernels.native.split_chunks(texts)
        return np.frombuffer(numbers, np.int32), np.frombuffer(bounds, np.int64), distinct
    index: dict[bytes, int] = {}
    ids, starts = array("i"), [0]
    for text in texts.lower().split(b"\0"):
        ids.extend(index.setdefault(chunk, len(index)) for chunk in re.findall(rb"[a-z0-9'\x80-\xff]+", text))
        starts.append(len(ids))
    return np.array(ids, np.int32), np.array(starts, np.int64), b"".join(chunk + b"\0" for chunk in index)


def split_cells(lines: bytes, delimiter: str, width: int) -> tuple[Array, list[list[str]]] | None:
    """Plain CSV as each cell's number (rows, width) and each column's distinct cells.

    Plain means one record of `width` cells on every line, and no quote within a quoted cell. For anything else, and
    without C, this gives None, and the caller's `csv` reader, which is the twin, takes over.
    """
    found = kernels.native and delimiter.isascii() and kernels.native.split_cells(lines, ord(delimiter), width)
    if not found:
        return None
    codes, cells, ends = found
    spans = pairwise([0, *array("q", ends)])
    return np.frombuffer(codes, np.int32).reshape(-1, width), [cells[a : b - 1].decode().split("\0") for a, b in spans]


def word_bounds(text: bytes, wanted: Sequence[int]) -> Sequence[int]:
    """Start and end, in turn, of each wanted word of an ASCII text. `wanted` holds word numbers and never falls."""
    if kernels.native:
        return array("i", kernels.native.word_bounds(text, array("i", wanted))[0])
    spans = [word.span() for word in islice(re.finditer(ASCII_WORD.encode(), text), wanted[-1] + 1)]
    return [bound for number in wanted for bound in (spans[number] if number < len(spans) else (len(text),) * 2)]
