"""Cutting bytes into pieces, and numbering the distinct ones in order of first sight."""

import os
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Array, Numbering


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


class WordNumbers:
    """Numbers words from call to call. They come and go as UTF-8, with a NUL after each."""

    def __init__(self) -> None:
        self._twin = Numbering()
        self._seed = int.from_bytes(os.urandom(7))  # which input cannot foresee; the numbers do not depend on it
        self._clear(0, 0)

    def __len__(self) -> int:
        return self._filled.item(0) + len(self._twin)

    def of(self, words: bytes) -> Array:
        if not kernels.native:
            return self._twin.of(words.decode().split("\0")[:-1])
        ids = np.empty(words.count(0), np.int32)
        count, size = (self._filled + np.array([len(ids), len(words)])).tolist()
        if 2 * count + 1 >= len(self._slots) or size >= len(self._text):
            known = self.joined()
            self._clear(count, size)
            self.of(known)
        kernels.native.number_words(words, ids, self._slots, self._text, self._starts, self._filled, self._seed)
        return ids

    def joined(self) -> bytes:
        """The distinct words so far."""
        return "\0".join([*self._twin, ""]).encode() if self._twin else self._text[: self._filled[1]].tobytes()

    def _clear(self, count: int, size: int) -> None:
        self._slots = np.zeros((1 << (2 * count + 1).bit_length(), 4), np.uint64)
        self._text, self._starts = np.empty(2 * size + 1, np.uint8), np.empty(len(self._slots) // 2, np.int64)
        self._filled = np.zeros(2, np.int64)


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
