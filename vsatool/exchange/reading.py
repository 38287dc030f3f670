"""What the readers of vector files share."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import Array

Entry = tuple[str, Array]
_LONGEST_LINE = 1 << 22


class Malformed(Exception):
    """The rest of a message that starts with the file's name."""


class Opened(NamedTuple):
    field: str
    dim: int
    count_claimed: int | None
    entries: Iterator[Entry]


def lines(file: Any, first: int) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), first):
        if len(line) == _LONGEST_LINE:
            raise Malformed(f"line {number} passes the limit of {_LONGEST_LINE >> 20} MiB")
        if line := (line.removeprefix(b"\xef\xbb\xbf") if number == 1 else line).strip():
            yield number, line


def floats(numbers: Sequence[bytes], line: int) -> Array:
    try:
        with np.errstate(over="ignore"):
            return np.array(list(map(float, numbers)), np.float32)
    except ValueError:
        raise Malformed(f"line {line} holds something other than numbers after its key") from None


def exactly(file: Any, size: int) -> bytes:
    data = file.read(size)
    if len(data) < size:
        raise Malformed("ends in the middle of a vector; it was cut short")
    return data


def until(file: Any, end: bytes) -> bytes:
    """The bytes up to and including `end`, or up to the end of the file."""
    data = b""
    while not data.endswith(end) and (ahead := file.peek(256)[:256]):
        data += file.read(ahead.find(end) + 1 or len(ahead))
        if len(data) > limits.WORD_CHARACTERS:
            raise Malformed(f"has a key that passes the limit of {limits.WORD_CHARACTERS:,} bytes")
    return data
