"""What a build asks of its workers, be they threads or a cluster's processes."""

import threading
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from vsatool.core.arrays import ArrayOf, Ints, Vectors, offsets_of
from vsatool.meaning.choosing import fetch_if_missing
from vsatool.meaning.encoder import Encoder, open_encoder
from vsatool.store.encoder_model import EncoderModel

Digests = ArrayOf[np.uint64]

_VERSION = 1  # of how a model's output becomes bits; vectors of another version are not reused
_opening = threading.Lock()


class EncodedPassages(NamedTuple):
    """Those of some texts, end to end."""

    texts: list[str]
    offsets: Ints  # of the texts among the passages
    starts: Ints  # in bytes, each within its own text
    tokens: Ints
    digests: Digests  # of the model and the passage, which together decide a vector


def cut_texts(model: EncoderModel, texts: Iterable[str]) -> EncodedPassages:
    cutter = _shared_encoder(model).passage_cutter
    by_text = [list(cutter.passages(text)) for text in texts]
    passages = [passage for of_text in by_text for passage in of_text]
    seed = _digest_of_model(model)
    digests = [xxh3_64_intdigest(passage.text.encode(), seed) for passage in passages]
    return EncodedPassages(
        texts=[passage.text for passage in passages],
        offsets=offsets_of([len(of_text) for of_text in by_text]),
        starts=np.array([passage.start for passage in passages], np.uint32),
        tokens=np.array([passage.tokens for passage in passages], np.uint32),
        digests=np.array(digests, np.uint64),
    )


def encode_passages(model: EncoderModel, passages: Sequence[str]) -> Vectors:
    return _shared_encoder(model).passage_bits(passages)


def _digest_of_model(model: EncoderModel) -> int:
    """Wherever its files lie, and whatever it does to queries."""
    essence = replace(model, name="", revision=None, network=(), query_prompt="", query_centre=b"")
    return xxh3_64_intdigest(msgspec.msgpack.encode(essence), _VERSION)


def _shared_encoder(model: EncoderModel) -> Encoder:
    with _opening:
        return _opened(model)


@lru_cache(1)
def _opened(model: EncoderModel) -> Encoder:
    fetch_if_missing(model)  # as it may be on a cluster's worker
    return open_encoder(model)
