"""Cutting bytes into pieces, numbering the distinct ones in order of first sight, and reading plain numbers."""

import math
import os
import re
from array import array
from itertools import pairwise

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Floats, Ints, Numbering

_CHUNK = rb"[a-zA-Z0-9'\x80-\xff][a-zA-Z0-9'\x80-\xe3\xea-\xff]*(?:\+\+|#(?![a-zA-Z0-9]))?"
_HUMP = rb"[a-z0-9\x80-\xff][A-Z]|[A-Z]{2}[a-z]{2}|[a-z]\xc3[\x80-\x9e]"
_WORDS_IN_A_SLOT = 4  # the size of strings.c's Slot, in 64-bit words

_PLAIN_NUMBER = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?"


def split_chunks(texts: bytes, keeps_case: bool = False) -> tuple[Ints, Ints, bytes]:
    """Cuts UTF-8 texts, joined by NUL, at every ASCII character that can be no part of a word, as C++ is.

    It also cuts before U+4000 to U+9FFF, the common ideographs, or nearly every chunk of Chinese would be distinct.
    Returns each chunk's number, each text's offsets among them, and the distinct chunks, each with a NUL after it
    and with ASCII in lower case, unless `keeps_case` is set.
    """
    if kernels.native:
        id_bytes, start_bytes, distinct = kernels.native.split_chunks(texts, keeps_case)
        return np.frombuffer(id_bytes, np.int32), np.frombuffer(start_bytes, np.int64), distinct
    numbers: dict[bytes, int] = {}
    ids, starts = array("i"), [0]
    if not keeps_case:
        texts = texts.lower()
    for text in texts.split(b"\0"):
        for chunk in re.findall(_CHUNK, text):
            ids.append(numbers.setdefault(chunk, len(numbers)))
        starts.append(len(ids))
    return np.array(ids, np.int32), np.array(starts, np.int64), b"\0".join([*numbers, b""])


def humped_chunks(text: bytes) -> bytes:
    """The runs of letters, digits and bytes beyond ASCII that may hold camelCase, each with a NUL after it."""
    if kernels.native:
        return kernels.native.humped_chunks(text)[0]
    chunks = re.findall(rb"[a-zA-Z0-9\x80-\xff]+", text)
    return b"\0".join([*filter(re.compile(_HUMP).search, chunks), b""])


class WordNumbers:
    """Numbers words from call to call. They come and go as UTF-8, with a NUL after each.

    The kernel's hash table lives in this object's arrays, and grows here.
    """

    def __init__(self) -> None:
        self._native = kernels.native  # for life, since the kernel and its twin do not share what they have numbered
        self._twin = Numbering()
        self._seed = int.from_bytes(os.urandom(7))  # which input cannot foresee; the numbers do not depend on it
        self._start_table(0, 0)

    def __len__(self) -> int:
        word_count, _ = self._filled.tolist()
        return word_count + len(self._twin)

    def of(self, words: bytes) -> Ints:
        if not self._native:
            return self._twin.of(words.decode().split("\0")[:-1])
        ids = np.empty(words.count(0), np.int32)
        self._make_room(len(ids), len(words))
        self._native.number_words(words, ids, self._slots, self._text, self._starts, self._filled, self._seed)
        return ids

    def joined(self) -> bytes:
        """The distinct words so far."""
        if self._twin:
            return "\0".join([*self._twin, ""]).encode()
        _, text_size = self._filled
        return self._text[:text_size].tobytes()

    def _make_room(self, more_words: int, more_text: int) -> None:
        """Grows the table enough for every word to be new, with half of the slots still empty."""
        word_count, text_size = self._filled.tolist()
        word_count += more_words
        text_size += more_text
        too_few_slots = 2 * word_count + 1 >= len(self._slots)
        if too_few_slots or text_size >= len(self._text):
            known_words = self.joined()
            self._start_table(word_count, text_size)
            self.of(known_words)

    def _start_table(self, word_count: int, text_size: int) -> None:
        slot_count = 1 << (2 * word_count + 1).bit_length()
        self._slots = np.zeros((slot_count, _WORDS_IN_A_SLOT), np.uint64)
        self._text = np.empty(2 * text_size + 1, np.uint8)
        self._starts = np.empty(slot_count // 2, np.int64)
        self._filled = np.zeros(2, np.int64)  # words, and bytes of text


def split_cells(lines: bytes, delimiter: str, width: int, keeps_spaces: bool) -> tuple[Ints, list[list[str]]] | None:
    """Plain CSV as each cell's number (rows, width) and each column's distinct cells.

    Plain means one record of `width` cells on every line and, if the spaces that start a cell are kept, none before a
    quote. For anything else, and without C, this gives None, and the caller's `csv` reader, the twin, takes over.
    """
    if not kernels.native or not delimiter.isascii():
        return None
    outputs = kernels.native.split_cells(lines, ord(delimiter), width, keeps_spaces)
    if outputs is None:
        return None
    codes, cells, column_ends = outputs
    columns = []
    for start, end in pairwise([0, *array("q", column_ends)]):
        columns.append(cells[start : end - 1].decode().split("\0"))
    return np.frombuffer(codes, np.int32).reshape(-1, width), columns


def plain_numbers(cells: list[str]) -> Floats:
    """The value of each cell that is digits with at most a minus sign and a point, and NaN for any other."""
    joined = "\0".join([*cells, ""]).encode(errors="replace")
    if kernels.native and joined.count(0) == len(cells):
        values = np.empty(len(cells))
        kernels.native.plain_numbers(joined, values)
        too_long = np.flatnonzero(np.isinf(values)).tolist()
        values[too_long] = [float(cells[place]) for place in too_long]
        return values
    return np.array([_plain_number(cell) for cell in cells], float)


def _plain_number(cell: str) -> float:
    return float(cell) if re.fullmatch(_PLAIN_NUMBER, cell) else math.nan
