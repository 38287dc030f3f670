import pytest

from vsatool.meaning.encoder import Encoder


@pytest.fixture
def encoded(monkeypatch):
    """The passages that builds in this process encode."""
    passages = []
    passage_bits = Encoder.passage_bits

    def counting(encoder, texts):
        passages.extend(texts)
        return passage_bits(encoder, texts)

    monkeypatch.setattr(Encoder, "passage_bits", counting)
    return passages
