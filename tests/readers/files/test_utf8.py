"""Passing UTF-8 through, against Python's own decoder."""

import random

import pytest

from vsatool.readers.files.decoding import Recoder
from vsatool.readers.files.utf8 import PassingRecoder, is_excerpt_of_utf8

VALID = [text.encode() for text in ["\n", "\n", "a", "a run of plain words", "é", "€", "😀", "\ufeff"]]
FAULTY = [b"\x80", b"\xc3", b"\xe2\x82", b"\xed\xa0\x80", b"\xc0\xaf", b"\xff\xfe", b"\xc3sixteen  letters\xa9"]


def outcomes(recoder, blocks):
    for block in blocks:
        try:
            yield recoder.recode(block), recoder.encoding, recoder.met_stray
        except UnicodeDecodeError as error:
            yield error.start
            return


@pytest.mark.parametrize("encoding", [None, "utf-8", "latin-1"])
def test_blocks_and_faults_are_those_of_decoding(monkeypatch, encoding):
    monkeypatch.setattr("vsatool.readers.files.utf8._END_BYTES", 6)
    rng = random.Random(0)
    for _ in range(1000):
        pieces = rng.choices(VALID, k=80) + rng.choices(FAULTY, k=rng.randrange(3))
        rng.shuffle(pieces)
        data = b"".join(pieces)
        size = rng.randrange(1, 120)
        blocks = [data[start : start + size] for start in range(0, len(data), size)] + [b""]
        assert list(outcomes(PassingRecoder(encoding), blocks)) == list(outcomes(Recoder(encoding), blocks))


@pytest.mark.parametrize("before", range(1, 26))
def test_a_stray_byte_among_ascii_is_seen(before):
    assert not is_excerpt_of_utf8(b"a" * before + b"\x92" + b"a" * 20)
