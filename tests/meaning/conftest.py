import pytest

from vsatool import VsaError
from vsatool.meaning.choosing import choose_model
from vsatool.meaning.encoder import Encoder, open_encoder


@pytest.fixture(scope="session")
def real_encoder():
    try:
        return open_encoder(choose_model(None).model)
    except VsaError as error:
        if "cannot be fetched" not in str(error):
            raise
        pytest.skip(f"the default model is not here, and the hub cannot be reached: {error}")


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
