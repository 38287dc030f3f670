"""From a text to its vector: tokens, the network, pooling, any dense layers, centring and the rotation."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from hashlib import shake_128

import numpy as np

from vsatool.core.arrays import Floats, Vectors
from vsatool.core.errors import VsaError
from vsatool.kernels.bits import pack
from vsatool.meaning.cutting import Cutter
from vsatool.meaning.model_files import checked_folder
from vsatool.meaning.runtime import Network, SubwordTokenizer, library
from vsatool.store.encoder_model import Dense, EncoderModel

CENTRE_TYPE = "<f2"
_LEAST_LETTERS_IN_A_TOKEN = 2.5

DIM = 1024

_ROUNDS = 3
_SEED = b"vsatool meaning"


def open_encoder(model: EncoderModel, store_path: str | None = None) -> "Encoder":
    """Loads this machine's files, which must be those that built the store. It never uses the network."""
    return Encoder(model, checked_folder(model, store_path))


class Encoder:
    """A sentence encoder, which many threads may use at once."""

    def __init__(self, model: EncoderModel, folder: str) -> None:
        self.model = model
        self._network = Network(*(os.path.join(folder, file) for file in model.network))
        self._tokenizer = SubwordTokenizer(model, folder)
        self._dense_layers = [_DenseLayer(layer, folder) for layer in model.dense]
        self.query_cutter = Cutter(self._tokenizer, model.query_prompt, model.max_tokens)
        self.passage_cutter = Cutter(self._tokenizer, model.passage_prompt, model.max_tokens)

    def query_vector(self, text: str) -> Floats:
        """1,024 floats of unit length. A query that is too long for the model is the mean of its passages."""
        model = self.model
        well_formed = text.encode(errors="replace").decode()
        passages = [passage.text for passage in self.query_cutter.passages(well_formed)]
        vectors = self._vectors(passages or [""], model.query_prompt, model.query_centre)
        return unit_length(vectors.mean(axis=0))

    def can_read(self, word: str) -> bool:
        """A slip, a code or gibberish falls into tokens of a letter or two, whose vector is near to anything."""
        token_count = len(self._tokenizer.ids(word)) - len(self._tokenizer.ids(""))
        if token_count <= 1 or not word.isascii():
            return True
        return len(word) / token_count >= _LEAST_LETTERS_IN_A_TOKEN

    def passage_bits(self, passages: Sequence[str]) -> Vectors:
        """The signs of each passage's vector: (passages, 16). They are to come from `passage_cutter`."""
        return pack(self._vectors(passages, self.model.passage_prompt, self.model.passage_centre) > 0)

    def embedding(self, text: str, prompt: str) -> Floats:
        """The model's own vector for a text, at unit length."""
        ids = self._tokenizer.ids(prompt + text)
        states = self._network.token_states(ids)
        first = 0
        if prompt and not self.model.pools_prompt:
            first = min(len(self._tokenizer.ids(prompt)), len(ids)) - 1  # the closing token is not the prompt's
        vector = np.concatenate([POOLINGS[mode](states, first) for mode in self.model.pooling])
        for layer in self._dense_layers:
            vector = layer.apply(vector)
        return unit_length(vector)

    def _vectors(self, texts: Sequence[str], prompt: str, centre: bytes) -> Floats:
        embeddings = np.array([self.embedding(text, prompt) for text in texts])
        if centre:
            embeddings -= np.frombuffer(centre, CENTRE_TYPE)
        return rotated(embeddings)


class _DenseLayer:
    def __init__(self, layer: Dense, folder: str) -> None:
        self._layer = layer
        self._path = os.path.join(folder, layer.file)
        safetensors = library("safetensors.numpy")
        try:
            tensors = safetensors.load_file(self._path)
            self._weight = tensors["linear.weight"].astype(np.float32)
        except Exception as error:  # the library's own, or NumPy's for a type that it lacks
            raise VsaError(f"{self._path}: cannot be loaded as a dense layer: {error}") from None
        self._bias = tensors.get("linear.bias", np.zeros(1)).astype(np.float32)

    def apply(self, vector: Floats) -> Floats:
        if self._weight.shape[1:] != vector.shape:
            raise VsaError(f"{self._path}: does not take the {len(vector)} numbers that come before it")
        if self._layer.takes_unit_length:
            vector = unit_length(vector)
        product = np.einsum("oi,i->o", self._weight, vector)  # which uses no threads, as BLAS would
        return ACTIVATIONS[self._layer.activation](product + self._bias)


def _weighted_mean(states: Floats, first: int) -> Floats:
    positions = np.arange(first, len(states), dtype=np.float32) + 1
    return (states[first:] * positions[:, None]).sum(axis=0) / positions.sum()


def _sum_over_root_of_length(states: Floats, first: int) -> Floats:
    length = len(states) - first
    return states[first:].sum(axis=0) / length**0.5


# Under the names that sentence-transformers uses. Each takes (tokens, width), and the first token that counts.
POOLINGS: dict[str, Callable[[Floats, int], Floats]] = {
    "cls": lambda states, first: states[0],
    "max": lambda states, first: states[first:].max(axis=0),
    "mean": lambda states, first: states[first:].mean(axis=0),
    "mean_sqrt_len_tokens": _sum_over_root_of_length,
    "weightedmean": _weighted_mean,
    "lasttoken": lambda states, first: states[-1],
}

ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: np.maximum(values, 0),
}


def unit_length(vector: Floats) -> Floats:
    """Normalises a vector without BLAS, whose sums may depend on its number of threads."""
    length = np.sqrt(np.square(vector).sum())
    return vector / length if length else vector


def rotated(embeddings: Floats) -> Floats:
    """Rotates (n, any width) to (n, 1024), spreading a vector evenly so that each sign is worth a bit.

    It is three rounds of random signs and a Walsh-Hadamard transform. That takes only sums and differences in a fixed
    order, so it is the same on every machine, alone or in a batch. Angles are kept exactly, or from more width, nearly.
    """
    count, width = embeddings.shape
    padded_width = max(DIM, 1 << (width - 1).bit_length())
    vectors: Floats = np.zeros((count, padded_width), np.float32)
    vectors[:, :width] = embeddings
    for signs in _signs(padded_width):
        vectors = walsh_hadamard(vectors * signs)
    return vectors[:, :DIM]


def walsh_hadamard(vectors: Floats) -> Floats:
    """The transform of each row, whose length must be a power of two. Lengths are kept."""
    width = vectors.shape[1]
    for _ in range(width.bit_length() - 1):
        even, odd = vectors[:, 0::2], vectors[:, 1::2]
        vectors = np.hstack([even + odd, even - odd])
    return vectors / np.float32(np.sqrt(width))


@cache
def _signs(width: int) -> Floats:
    random_bytes = shake_128(_SEED).digest(_ROUNDS * width // 8)
    bits = np.unpackbits(np.frombuffer(random_bytes, np.uint8))
    return 1 - 2 * bits.reshape(_ROUNDS, width).astype(np.float32)
