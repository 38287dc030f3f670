"""A word2vec file that cannot be read says why."""

import io
import struct

import pytest

from vsatool.exchange import word2vec
from vsatool.exchange.vector_files import Malformed

VECTOR = struct.pack("<2f", 0.3, 0.7) + b"\n"


def keys_of(data):
    entries = word2vec.read(io.BufferedReader(io.BytesIO(data)), data, "utf-8").entries
    return [key for key, _ in entries]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"a " + VECTOR + b"caf\xc3", "middle of a key"),
        (b"new york " + VECTOR + b"b " + VECTOR, "holds a space"),
        (b"a 0.1 0.2\ncaf", "cut short"),
    ],
)
def test_the_cause_is_named(body, cause):
    with pytest.raises(Malformed, match=cause):
        keys_of(b"2 2\n" + body)


def test_keys_in_text_may_hold_spaces():
    assert keys_of(b"2 2\nnew york 0.1 0.2\nb 0.3 0.4\n") == ["new york", "b"]


@pytest.mark.parametrize("vector", [VECTOR, b"0.3 0.7\n"])
def test_a_key_that_was_cut_inside_a_character_is_kept(vector):
    keys = [b"caf", "café".encode()[:-1], "日本".encode()[:-1]]
    assert keys_of(b"3 2\n" + b"".join(key + b" " + vector for key in keys)) == ["caf", r"caf\xc3", r"日\xe6\x9c"]
    with pytest.raises(UnicodeError):
        keys_of(b"1 2\n" + "cafés".encode("latin-1") + b" " + vector)
