"""Stores of the Semantic Vectors package.

Text: a line such as `-vectortype REAL -dimension 200`, then `key|v1|v2|...` or `key|0110...`. Binary: that string,
then each key and its vector. A string is a varint byte count and UTF-8; numbers are big-endian, complex ones
interleaved, and bit i is at position i mod 64, from the low end, of a 64-bit word.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from bitarray import bitarray

from vsatool.algebra import FIELDS
from vsatool.core import limits
from vsatool.core.arrays import Array
from vsatool.exchange.reading import Entry, Malformed, Opened, exactly, floats, lines
from vsatool.exchange.word2vec import float_text
from vsatool.kernels import varints

_BIG_ENDIAN = {"binary": ">u8", "real": ">f4", "complex": ">c8"}


def recognises(start: bytes) -> bool:
    return bool(re.match(rb"(?s).{0,3}-(?:vectortype|dimension) ", start))


def _string(text: str) -> bytes:
    data = text.encode()
    return varints.encode(np.array([len(data)]))[0].tobytes() + data


def header(field: str, dim: int, binary: bool) -> bytes:
    text = f"-vectortype {field.upper()} -dimension {dim}"
    return _string(text) if binary else f"{text}\n".encode()


def write(keys: Sequence[str], vectors: Array, field: str, binary: bool) -> Iterator[bytes]:
    for key, vector in zip(keys, vectors, strict=True):
        if binary:
            yield _string(key) + vector.astype(_BIG_ENDIAN[field]).tobytes()
        else:
            text = (
                bitarray(buffer=vector.tobytes(), endian="little").to01()
                if field == "binary"
                else float_text(vector.view(np.float32), "|")
            )
            yield f"{key}|{text}\n".encode()


def read(file: Any, start: bytes, encoding: str) -> Opened:
    is_text = start.removeprefix(b"\xef\xbb\xbf").startswith((b"-v", b"-d"))
    described = (file.readline(1000) if is_text else _read_string(file) or b"").decode("ascii", "replace")
    kind, size = re.search(r"-vectortype (\w+)", described), re.search(r"-dimension (\d{1,9})", described)
    field = kind[1].lower() if kind else "real"
    if not size or field not in FIELDS or (field == "binary" and int(size[1]) % 64):
        raise Malformed(f"has the header {described.strip()!r}; it must give a dimension and BINARY, REAL or COMPLEX")
    dim = int(size[1])
    return Opened(field, dim, None, _text(file, field, dim, encoding) if is_text else _binary(file, field, dim))


def _text(file: Any, field: str, dim: int, encoding: str) -> Iterator[Entry]:
    count = {"binary": 1, "real": dim, "complex": 2 * dim}[field]
    for number, line in lines(file, 2):
        key, *parts = line.rsplit(b"|", count)
        if len(parts) != count or (field == "binary" and (len(parts[0]) != dim or parts[0].strip(b"01"))):
            raise Malformed(f"line {number} does not hold a key and a {field} vector of {dim} dimensions")
        data = bitarray(parts[0].decode(), endian="little") if field == "binary" else floats(parts, number)
        yield key.decode(encoding), np.frombuffer(data.tobytes(), FIELDS[field].dtype)


def _binary(file: Any, field: str, dim: int) -> Iterator[Entry]:
    size = {"binary": dim // 8, "real": 4 * dim, "complex": 8 * dim}[field]
    while (key := _read_string(file)) is not None:
        yield key.decode(), np.frombuffer(exactly(file, size), _BIG_ENDIAN[field]).astype(FIELDS[field].dtype)


def _read_string(file: Any) -> bytes | None:
    if not file.peek(1):
        return None
    size = 0
    for shift in (0, 7, 14):
        byte = exactly(file, 1)[0]
        size |= (byte & 127) << shift
        if byte < 128 and size <= limits.WORD_CHARACTERS:
            return exactly(file, size)
    raise Malformed(f"has a key that passes the limit of {limits.WORD_CHARACTERS:,} bytes")
