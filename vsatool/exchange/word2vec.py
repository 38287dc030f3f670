"""word2vec files: a line `count dim`, then each key, a space, and floats as text or little-endian float32.

GloVe files are the text form without the first line.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vsatool.core.arrays import Array
from vsatool.exchange.reading import Entry, Malformed, Opened, exactly, floats, lines, until

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(\d+) (\d+) *\r?\n")


def float_text(vector: Array, gap: str) -> str:
    """Nine digits give back the same float32."""
    return gap.join(["%.9g"] * len(vector)) % tuple(vector.tolist())


def header(count: int, dim: int) -> bytes:
    return f"{count} {dim}\n".encode()


def write(keys: Sequence[str], vectors: Array, binary: bool) -> Iterator[bytes]:
    for key, vector in zip(keys, vectors, strict=True):
        yield (
            key.encode()
            + b" "
            + (vector.astype("<f4").tobytes() if binary else float_text(vector, " ").encode())
            + b"\n"
        )


def read(file: Any, start: bytes, encoding: str) -> Opened:
    found = _HEADER.match(start)
    if not found:
        first = start.lstrip().split(b"\n")[0].split()
        if len(first) < 2 or not re.fullmatch(rb"[-+.\deE]+", first[-1]):
            raise Malformed("is not a word2vec, GloVe, Semantic Vectors or .npy file")
        return Opened("real", len(first) - 1, None, _text(file, len(first) - 1, 1, encoding))
    count, dim = int(found[1]), int(found[2])
    file.read(found.end())
    first_numbers = start[found.end() :].partition(b" ")[2].split(b"\n")[0]
    is_text = re.fullmatch(rb"[-+.\deEnaifNI \t\r]+", first_numbers) and len(first_numbers) >= min(2 * dim - 1, 8)
    return Opened("real", dim, count, _text(file, dim, 2, encoding) if is_text else _binary(file, dim, encoding))


def _text(file: Any, dim: int, first_line: int, encoding: str) -> Iterator[Entry]:
    for number, line in lines(file, first_line):
        key, *numbers = line.rsplit(None, dim)  # some GloVe keys hold spaces
        if len(numbers) != dim or re.search(rb"\s-?\d+\.\d+$", key):
            raise Malformed(f"line {number} does not hold a key and {dim} numbers")
        yield key.decode(encoding), floats(numbers, number)


def _binary(file: Any, dim: int, encoding: str) -> Iterator[Entry]:
    while key := until(file, b" ").lstrip(b"\n"):
        yield key.removesuffix(b" ").decode(encoding), np.frombuffer(exactly(file, 4 * dim), "<f4")
