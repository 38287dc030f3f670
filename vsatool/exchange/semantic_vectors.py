"""Stores of the Semantic Vectors package.

Text: a line such as `-vectortype REAL -dimension 200`, then `key|v1|v2|...` or `key|0110...`. Binary: that string,
then each key and its vector. A string is a varint byte count and UTF-8; numbers are big-endian, complex ones
interleaved, and bit i is at position i mod 64, from the low end, of a 64-bit word.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedReader
from itertools import chain

import numpy as np
from bitarray import bitarray

from vsatool.algebra import FIELDS
from vsatool.core import limits
from vsatool.core.arrays import Vectors
from vsatool.exchange import vector_files
from vsatool.exchange.vector_files import Entry, Malformed, VectorFile, read_exactly
from vsatool.kernels import varints

_BIG_ENDIAN = {"binary": ">u8", "real": ">f4", "complex": ">c8"}
_START = re.compile(rb"(?s).{0,3}-(?:vectortype|dimension) ")  # after a byte count, or a byte order mark
_VECTOR_TYPE = re.compile(r"-vectortype (\w+)")
_DIMENSION = re.compile(r"-dimension (\d{1,9})")
_LONGEST_HEADER = 1000


def recognises(start: bytes) -> bool:
    return _START.match(start) is not None


def write(keys: Sequence[str], field: str, dim: int, parts: Iterable[Vectors], binary: bool) -> Iterator[bytes]:
    header = f"-vectortype {field.upper()} -dimension {dim}"
    yield _counted_string(header) if binary else f"{header}\n".encode()
    for key, vector in zip(keys, chain.from_iterable(parts), strict=True):
        if binary:
            yield _counted_string(key) + vector.astype(_BIG_ENDIAN[field]).tobytes()
        elif field == "binary":
            yield f"{key}|{bitarray(buffer=vector.tobytes(), endian='little').to01()}\n".encode()
        else:
            yield f"{key}|{vector_files.float_text(vector.view(np.float32), '|')}\n".encode()


def _counted_string(text: str) -> bytes:
    data = text.encode()
    size, _ = varints.encode(np.array([len(data)]))
    return size.tobytes() + data


def read(file: BufferedReader, start: bytes, encoding: str) -> VectorFile:
    """`start` is the file's first bytes, which tell text from binary."""
    is_text = start.removeprefix(BOM_UTF8).startswith((b"-v", b"-d"))
    header = file.readline(_LONGEST_HEADER) if is_text else _read_string(file)
    field, dim = _parse_header(header.decode("ascii", "replace"))
    entries = _text_entries(file, field, dim, encoding) if is_text else _binary_entries(file, field, dim)
    return VectorFile(field, dim, entries)


def _parse_header(header: str) -> tuple[str, int]:
    """The field, which is real unless it is given, and the dimension."""
    vector_type = _VECTOR_TYPE.search(header)
    field = vector_type[1].lower() if vector_type else "real"
    dimension = _DIMENSION.search(header)
    if dimension and field in FIELDS:
        dim = int(dimension[1])
        if field != "binary" or dim % 64 == 0:
            return field, dim
    raise Malformed(f"has the header {header.strip()!r}; it must give a dimension and BINARY, REAL or COMPLEX")


def _text_entries(file: BufferedReader, field: str, dim: int, encoding: str) -> Iterator[Entry]:
    cell_count = {"binary": 1, "real": dim, "complex": 2 * dim}[field]
    for line_number, line in vector_files.numbered_lines(file, 2):
        key, *cells = line.rsplit(b"|", cell_count)
        is_whole = len(cells) == cell_count
        if is_whole and field != "binary":
            data = vector_files.parse_floats(cells, line_number).tobytes()
        elif is_whole and _are_bits(cells[0], dim):
            data = bitarray(cells[0].decode(), endian="little").tobytes()
        else:
            raise Malformed(f"line {line_number} does not hold a key and a {field} vector of {dim} dimensions")
        yield key.decode(encoding), np.frombuffer(data, FIELDS[field].dtype)


def _are_bits(cell: bytes, dim: int) -> bool:
    return len(cell) == dim and not cell.strip(b"01")


def _binary_entries(file: BufferedReader, field: str, dim: int) -> Iterator[Entry]:
    vector_bytes = {"binary": dim // 8, "real": 4 * dim, "complex": 8 * dim}[field]
    while file.peek(1):
        key = _read_string(file).decode()
        vector = np.frombuffer(read_exactly(file, vector_bytes), _BIG_ENDIAN[field])
        yield key, vector.astype(FIELDS[field].dtype)


def _read_string(file: BufferedReader) -> bytes:
    size = 0
    for shift in (0, 7, 14):  # three bytes of a varint are enough for the longest key
        (byte,) = read_exactly(file, 1)
        size |= (byte & 127) << shift
        is_last = byte < 128
        if is_last and size <= limits.WORD_CHARACTERS:
            return read_exactly(file, size)
    raise Malformed(vector_files.KEY_TOO_LONG)
