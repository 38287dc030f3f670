"""The kernels that find line ends, against their twins."""

import random

from vsatool import kernels
from vsatool.kernels.lines import least_line_end, line_feeds


def test_line_feeds_are_counted(either_kernels):
    rng = random.Random(0)
    for data in (b"", b"\n" * 70_001, rng.randbytes(100_003)):
        assert line_feeds(data) == len(data.split(b"\n")) - 1


def test_the_least_line_end_is_the_twins(monkeypatch):
    rng = random.Random(0)
    texts = [bytes(rng.choices(alphabet, k=size)) for alphabet in (b"\n", b"ab\n", b"a") for size in range(200)]
    ends = [least_line_end(text) for text in texts]
    monkeypatch.setattr(kernels, "native", None)
    assert ends == [least_line_end(text) for text in texts]
    assert least_line_end(b"\n" * 99).offset == 40
