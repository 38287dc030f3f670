"""Where shards end."""

import pytest

from vsatool.readers.files import shards
from vsatool.readers.files.sources import opened

from support import random_texts, write


def cut(path):
    with opened(path) as source:
        return [
            (shard.first_line, shard.read()) for shard in shards.cut_into_shards(source, shards.after_last_line, 900)
        ]


@pytest.mark.parametrize("stride", [1, 7, 100])
def test_shards_do_not_depend_on_the_stride_of_the_search(monkeypatch, stride):
    text = "\n".join(random_texts(0, 200))
    path = write("d.txt", text)
    expected = cut(path)
    monkeypatch.setattr(shards, "_STRIDE", stride)
    monkeypatch.setattr("vsatool.kernels.lines._FEW_BYTES", 0)
    assert len(expected) > 5 and b"".join(data for _, data in expected) == text.encode()
    assert cut(path) == expected
