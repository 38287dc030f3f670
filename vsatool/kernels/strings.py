"""Cutting bytes into pieces, and numbering the distinct ones in order of first sight."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from vsatool import kernels
from vsatool.arrays import Array, Numbering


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


def renumber(strings: bytes) -> tuple[Array, bytes]:
    """For strings that each end in NUL: each one's number, and the distinct ones in the same form."""
    if kernels.native:
        numbers, distinct = kernels.native.renumber(strings)
        return np.frombuffer(numbers, np.int32), distinct
    index = Numbering()
    return index.of(strings.decode().split("\0")[:-1]), "\0".join([*index, ""]).encode()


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


def snippet(text: bytes, places: Sequence[int], context: int, words: Callable[[str], Iterator[Any]]) -> str:
    """The words at `places`, each with `context` words on both sides, as one line with an ellipsis for each gap.

    `words` finds a text's words as regular-expression matches. The kernel knows the tokenizer's rule for ASCII only.
    """
    if kernels.native and text.isascii():
        return kernels.native.snippet(text, array("i", sorted(places)), context)[0].decode()
    edges: list[int] = []
    for place in sorted(places):
        if edges and place - context <= edges[-1] + 1:
            edges[-1] = place + context
        else:
            edges += max(place - context, 0), place + context
    whole = text.decode()
    spans = [word.span() for word in islice(words(whole), edges[-1] + 2)]
    more = len(spans) == edges[-1] + 2
    pieces = [
        whole[spans[first][0] if first else 0 : spans[last][1] if more or last < edges[-1] else None]
        for first, last in zip(edges[::2], edges[1::2], strict=True)
    ]
    return "… " * bool(edges[0]) + " … ".join(" ".join(piece.split()) for piece in pieces) + " …" * more
