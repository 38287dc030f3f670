"""What the readers and writers of vector files share. A file that is read is buffered, whether plain or packed."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from functools import partial
from io import BufferedReader
from typing import NamedTuple

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import ArrayOf, Floats, Vectors

Entry = tuple[str, Vectors]  # a key and its vector
KEY_TOO_LONG = f"has a key that passes the limit of {limits.WORD_CHARACTERS:,} bytes"
_LONGEST_LINE = 1 << 22


class Malformed(Exception):
    """The rest of a message that starts with the file's name."""


class VectorFile(NamedTuple):
    """A file whose header has been read. Its entries are read as they are asked for."""

    field: str
    dim: int
    entries: Iterator[Entry]
    count_claimed: int | None = None  # by the header, if it says


def numbered_lines(file: BufferedReader, first_number: int) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, stripped, each with its number."""
    read_line = partial(file.readline, _LONGEST_LINE)
    for number, line in enumerate(iter(read_line, b""), first_number):
        if len(line) == _LONGEST_LINE:
            raise Malformed(f"line {number} passes the limit of {_LONGEST_LINE >> 20} MiB")
        if number == 1:
            line = line.removeprefix(BOM_UTF8)
        line = line.strip()
        if line:
            yield number, line


def parse_floats(numbers: Sequence[bytes], line_number: int) -> ArrayOf[np.float32]:
    """A number too large for float32 becomes infinite, for which the import then refuses its key."""
    try:
        with np.errstate(over="ignore"):
            return np.array(list(map(float, numbers)), np.float32)
    except ValueError:
        raise Malformed(f"line {line_number} holds something other than numbers after its key") from None


def read_exactly(file: BufferedReader, size: int) -> bytes:
    data = file.read(size)
    if len(data) < size:
        raise Malformed("ends in the middle of a vector; it was cut short")
    return data


def float_text(vector: Floats, separator: str) -> str:
    """A vector as text, with the nine digits that give back the same float32."""
    template = separator.join(["%.9g"] * len(vector))
    return template % tuple(vector.tolist())
