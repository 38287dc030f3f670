"""Some models put all texts close together, so that unrelated ones have a cosine of 0.7 and most signs never vary.

Subtracting the mean of some fixed sentences mends that. The mean of the user's own texts would do it better, but then
one new document would change every vector.
"""

import numpy as np
from msgspec.structs import replace

from vsatool.core.arrays import Floats
from vsatool.meaning.encoder import CENTRE_TYPE, Encoder
from vsatool.store.encoder_model import EncoderModel

_HIGHEST_COSINE_LEFT_ALONE = 0.15  # between unrelated texts, on average

UNRELATED_TEXTS = (
    "The committee put off its vote on the budget until spring.",
    "Simmer the lentils with cumin, and stir in the spinach at the end.",
    "stainless steel garden hose connector",
    "A late penalty sent the visitors into the semi-final.",
    "The patient was given antibiotics for a chest infection, and went home after three days.",
    "How do I reset a forgotten password?",
    "Glaciers carved these valleys during the last ice age.",
    "violin sonata in a minor key",
    "Shares fell sharply after the bank cut its forecast.",
    "The tenant must give two months' notice in writing.",
    "She folded the letter, put out the lamp, and listened to the rain.",
    "Every bounded sequence of real numbers has a convergent subsequence.",
    "cheap flights and hotels",
    "Owls hunt at night, mostly by ear.",
    "The compiler reports an error when a variable is used before it is assigned.",
    "Thanks for your message; I am away until Monday.",
    "The empire was divided among the king's three sons, who were soon at war with each other.",
    "cotton shirt with long sleeves",
    "Check the tyre pressure and the oil before a long drive.",
    "Why do toddlers refuse to sleep?",
    "The telescope found water vapour around a distant planet.",
    "Wheat yields dropped in the drought, and many farmers sold their cattle.",
    "a dull sequel with a fine cast",
    "Monks gather in the temple at dawn to pray.",
    "The catalyst lowers the temperature at which the polymer forms.",
    "Pupils sit their grammar examination in June.",
    "furniture",
    "The bridge rests on concrete piers, which were sunk twelve metres into the river bed.",
    "Police arrested two men after a burglary at a jeweller's.",
    "portrait in oils",
    "My parcel came late and the box was crushed, so I want a refund.",
    "Is free will compatible with determinism?",
)


def centred(encoder: Encoder) -> EncoderModel:
    """The encoder's model, with centres if it needs them."""
    model = encoder.model
    as_passages = _embeddings(encoder, model.passage_prompt)
    if _mean_cosine(as_passages) <= _HIGHEST_COSINE_LEFT_ALONE:
        return model
    is_symmetric = model.query_prompt == model.passage_prompt
    as_queries = as_passages if is_symmetric else _embeddings(encoder, model.query_prompt)
    return replace(model, passage_centre=_centre(as_passages), query_centre=_centre(as_queries))


def _embeddings(encoder: Encoder, prompt: str) -> Floats:
    return np.array([encoder.embedding(text, prompt) for text in UNRELATED_TEXTS])


def _mean_cosine(embeddings: Floats) -> float:
    cosines = embeddings @ embeddings.T
    return float(cosines[np.triu_indices(len(embeddings), 1)].mean())


def _centre(embeddings: Floats) -> bytes:
    return embeddings.mean(axis=0).astype(CENTRE_TYPE).tobytes()
