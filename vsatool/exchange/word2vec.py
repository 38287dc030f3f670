"""word2vec files: a line `count dim`, then each key, a space, and floats as text or little-endian float32.

GloVe files are the text form without the first line.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedReader
from itertools import chain

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import Floats, Vectors
from vsatool.core.errors import shown
from vsatool.exchange import vector_files
from vsatool.exchange.vector_files import Entry, Malformed, VectorFile
from vsatool.kernels import bits

CUT_KEY = re.compile(r"\\x[89a-f][0-9a-f]$")
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?P<count>\d+) (?P<dim>\d+) *\r?\n")
_NUMBER = re.compile(rb"[-+.\deE]+")
_NUMBERS = re.compile(rb"[-+.\deEnaifNI \t\r]+")  # with the letters of NaN and inf
_ENDS_IN_DECIMAL = re.compile(rb"\s-?\d+\.\d+$")
_PEEK_BYTES = 256


def write(keys: Sequence[str], field: str, dim: int, parts: Iterable[Vectors], binary: bool) -> Iterator[bytes]:
    """Writes bits as ±1 and complex numbers as pairs, which keeps every cosine."""

    def as_real(part: Vectors) -> Floats:
        if field == "binary":
            return bits.unpack(part) * np.float32(2) - 1
        return part.view(np.float32)

    yield f"{len(keys)} {2 * dim if field == 'complex' else dim}\n".encode()
    for key, vector in zip(_as_words(keys), chain.from_iterable(map(as_real, parts)), strict=True):
        numbers = vector.astype("<f4").tobytes() if binary else vector_files.float_text(vector, " ").encode()
        yield b"%b %b\n" % (key.encode(), numbers)


def _as_words(keys: Sequence[str]) -> list[str]:
    """Keys with `_` for white space, as word2vec writes phrases, and `#2` after a repeat, which readers would drop.

    A key that needs neither keeps its spelling, so no other takes that.
    """
    own_spellings = set(keys)
    times_seen = Counter[str]()
    words: dict[str, None] = {}  # a set that keeps its order
    for key in keys:
        word = stem = re.sub(r"\s", "_", key) or "_"
        while word in words or (word != key and word in own_spellings):
            times_seen[stem] += 1
            word = f"{stem}#{times_seen[stem] + 1}"
        words[word] = None
    return list(words)


def read(file: BufferedReader, start: bytes, encoding: str) -> VectorFile:
    """`start` is the file's first bytes, which tell the three forms apart."""
    header = _HEADER.match(start)
    if header is None:
        return _read_glove(file, start, encoding)
    dim = int(header["dim"])
    file.read(header.end())
    if _is_text(start[header.end() :], dim):
        entries = _text_entries(file, dim, encoding, first_line=2)
    else:
        entries = _binary_entries(file, dim, encoding)
    return VectorFile("real", dim, entries, int(header["count"]))


def _read_glove(file: BufferedReader, start: bytes, encoding: str) -> VectorFile:
    first_line, _, _ = start.lstrip().partition(b"\n")
    cells = first_line.split()
    dim = len(cells) - 1
    if dim < 1 or not _NUMBER.fullmatch(cells[-1]):
        raise Malformed("is not a word2vec, GloVe, Semantic Vectors or .npy file")
    return VectorFile("real", dim, _text_entries(file, dim, encoding, first_line=1))


def _is_text(body: bytes, dim: int) -> bool:
    """Whether the first vector is spelt out. A few raw bytes may look like digits, so a short run proves nothing."""
    first_line, _, _ = body.partition(b"\n")
    _, *last_cells = first_line.rsplit(None, dim) or [b""]
    if len(last_cells) == dim > 1 and all(map(_NUMBER.fullmatch, last_cells)):  # whatever spaces the key holds
        return True
    _, _, after_key = body.partition(b" ")
    numbers, _, _ = after_key.partition(b"\n")
    convincing_length = min(2 * dim - 1, 8)
    return len(numbers) >= convincing_length and _NUMBERS.fullmatch(numbers) is not None


def _decoded(key: bytes, encoding: str) -> str:
    """word2vec cuts a long word by bytes. What is left of its last character is kept as an escape, such as \\xc3."""
    try:
        return key.decode(encoding)
    except UnicodeDecodeError:
        decoder = codecs.getincrementaldecoder(encoding)()
        whole_characters = decoder.decode(key)
        left_over, _ = decoder.getstate()
        return whole_characters + left_over.decode("ascii", "backslashreplace")


def _text_entries(file: BufferedReader, dim: int, encoding: str, first_line: int) -> Iterator[Entry]:
    for line_number, line in vector_files.numbered_lines(file, first_line):
        key, *numbers = line.rsplit(None, dim)  # some GloVe keys hold spaces
        if len(numbers) < dim and not file.peek(1):
            raise Malformed(f"line {line_number}, the last, does not hold a key and {dim} numbers; it was cut short")
        if len(numbers) != dim or _ENDS_IN_DECIMAL.search(key):  # too few numbers, or too many
            raise Malformed(f"line {line_number} does not hold a key and {dim} numbers")
        yield _decoded(key, encoding), vector_files.parse_floats(numbers, line_number)


def _binary_entries(file: BufferedReader, dim: int, encoding: str) -> Iterator[Entry]:
    """A key ends at its first space, so one with more shifts all that follows. Line ends, if any, give that away."""
    has_line_ends = False
    previous = ""
    while key := _read_key(file):
        starts_line = key.startswith(b"\n")
        is_shifted = b"\n" in key.lstrip(b"\n") or (has_line_ends and not starts_line)
        if is_shifted:
            raise Malformed(
                f"the vector of {shown(previous)} does not end where it should: its key holds a space, which the "
                "binary form cannot, or the file is damaged; write _ for spaces, or use the text form"
            )
        has_line_ends = starts_line and bool(previous)
        key = key.lstrip(b"\n")
        if not key:
            return
        if not key.endswith(b" "):
            raise Malformed("ends in the middle of a key; it was cut short, or an earlier key holds a space")
        previous = _decoded(key.removesuffix(b" "), encoding)
        yield previous, np.frombuffer(vector_files.read_exactly(file, 4 * dim), "<f4")


def _read_key(file: BufferedReader) -> bytes:
    """The bytes up to and including the next space, or up to the end of the file."""
    key = b""
    while not key.endswith(b" "):
        ahead = file.peek(_PEEK_BYTES)[:_PEEK_BYTES]
        if not ahead:
            break
        start, space, _ = ahead.partition(b" ")
        key += file.read(len(start + space))
        if len(key) > limits.WORD_CHARACTERS:
            raise Malformed(vector_files.KEY_TOO_LONG)
    return key
