"""Builds a store of dense word vectors, by one of the semantic space models of §2.2.

Each model takes a `Training`, and gives the words' unit vectors in order, in parts.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import asdict
from scipy import sparse

from vsatool.algebra.dense import normalised
from vsatool.algebra.space import random_bytes
from vsatool.analysis.terms import Analyzer
from vsatool.build.job import Job
from vsatool.build.options import RunOptions, with_keywords
from vsatool.build.session import BuildReport, Recipe, run_build
from vsatool.core.arrays import Bools, Bytes, Floats, Ints, Vectors, batches, group_of, spans_of
from vsatool.core.errors import VsaError, setting
from vsatool.core.parallel import cores, spread
from vsatool.kernels import pairs
from vsatool.kernels.streams import order_sums
from vsatool.readers.gathering import Input, Path, read_stop_words
from vsatool.store.sections import PART_BYTES, write_vectors
from vsatool.words.counting import Cooccurrences
from vsatool.words.header import BuiltSpaceContents
from vsatool.words.matrices import as_matrix, reduced
from vsatool.words.memory import equal_weights
from vsatool.words.settings import SpaceSettings
from vsatool.words.text import Text

_DECODED_BYTES = 1 << 22  # of coded rows, at one time
_ROWS_AT_ONCE = 32  # in one task for a thread: few, as the first rows are far the longest

_SEED_LENGTH = 8  # the entries of an index vector that are not 0: half are 1, and half are -1

# The cosines and sines of 0, 1, 2 and 3 quarter turns.
_COSINES = np.array([1, 0, -1, 0], np.int8)
_SINES = np.array([0, 1, 0, -1], np.int8)


@dataclass(frozen=True)
class Training:
    """What the models share: the text, its words' neighbours, and random bytes for each word."""

    text: Text
    is_context: Bools  # for each word; stop words get vectors, but are never contexts
    dim: int
    radius: int
    seed: int

    def random_rows(self, role: str, names: Iterable[str], size: int) -> Bytes:
        """A row of `size` bytes for each name, which depends on nothing but the seed, the role and the name."""
        rows = [random_bytes(self.seed, role, name, size) for name in names]
        return np.frombuffer(b"".join(rows), np.uint8).reshape(-1, size)

    def neighbours(self) -> Iterator[tuple[slice, sparse.csr_array, sparse.csr_array]]:
        """As many words at a time as fill a part of the store, and how often each word stood before and after them."""
        words = len(self.text.words)
        counts = Cooccurrences(self.text, equal_weights(self.radius))
        most_words = max(PART_BYTES // (4 * self.dim), 1)
        for band, (data, offsets) in zip(counts.bands, counts.merged(_whole_band), strict=True):
            for start, stop in batches(offsets, _DECODED_BYTES, most_words):
                entries = pairs.decode_rows(data, spans_of(offsets[start : stop + 1]), words)
                before = as_matrix(entries, entries.before.astype(np.float32), words)
                after = as_matrix(entries, entries.after.astype(np.float32), words)
                yield slice(band.start + start, band.start + stop), before, after


def _whole_band(rows: pairs.Rows, words: range) -> tuple[Bytes, Ints]:
    return rows.data, rows.all_bounds(words.start, words.stop)


def random_indexing(training: Training) -> Iterator[Vectors]:
    """Random Indexing (Kanerva et al.): the sum of the neighbours' index vectors."""
    index_vectors = _index_vectors(training)
    for _, before, after in training.neighbours():
        context = (before + after) @ index_vectors
        yield normalised(context.toarray())


def permuted_random_indexing(training: Training) -> Iterator[Vectors]:
    """The permutation model (Sahlgren et al.): the context vector plus an order vector.

    That is the same sum, with each index vector rotated one step left for a word that stands before, and one step
    right for a word that stands after.
    """
    index_vectors = _index_vectors(training)
    left, right = _rotated(index_vectors, -1), _rotated(index_vectors, 1)
    for _, before, after in training.neighbours():
        context = (before + after) @ index_vectors
        order = before @ left + after @ right
        yield normalised(context.toarray() + order.toarray())


def _index_vectors(training: Training) -> sparse.csr_array:
    """Each word's sparse random vector, which the TE paper calls its environment vector. A stop word's is zero."""
    random = training.random_rows("index", training.text.words, 4 * _SEED_LENGTH)
    positions = random.view("<u4").astype(np.int64).ravel() % training.dim
    signs = np.outer(training.is_context, np.resize([1, -1], _SEED_LENGTH)).astype(np.float32)
    offsets = np.arange(0, len(positions) + 1, _SEED_LENGTH)
    return sparse.csr_array((signs.ravel(), positions, offsets), (len(random), training.dim))


def _rotated(vectors: sparse.csr_array, steps: int) -> sparse.csr_array:
    positions = (vectors.indices + steps) % vectors.shape[1]
    return sparse.csr_array((vectors.data, positions, vectors.indptr), vectors.shape)


def beagle(training: Training) -> Iterator[Vectors]:
    """BEAGLE (Jones and Mewhort): the context vector plus the order vector, each normalised.

    Vectors are kept as spectra (real parts, then imaginary), where circular convolution is cheap and cosines are the
    same. Environment vectors are unitary, with phases in quarter turns.
    """
    bins = training.dim // 2
    phases = training.random_rows("environment", training.text.words, bins) & np.uint8(3)
    order_vectors = _order_vectors(training, phases)
    environment = np.empty((len(phases), training.dim), np.float32)
    environment[:, :bins] = _COSINES[phases]
    environment[:, bins:] = _SINES[phases]
    environment[~training.is_context] = 0
    for words, before, after in training.neighbours():
        counts = before + after
        runs = [counts[start : start + _ROWS_AT_ONCE] for start in range(0, counts.shape[0], _ROWS_AT_ONCE)]
        context = np.vstack(spread(lambda rows: rows @ environment, runs))
        yield normalised(normalised(context) + normalised(order_vectors[words]))


def _order_vectors(training: Training, phases: Bytes) -> Floats:
    """The sum of the bound n-grams around each word. As in the original, these include stop words."""
    vectors = np.zeros((len(phases), training.dim), np.float32)
    placeholder = training.random_rows("placeholder", [""], training.dim // 2)  # stands for a word in its own n-grams
    phases = np.concatenate([phases, placeholder & np.uint8(3)])
    lanes = cores()
    for shard in training.text.shards("binding"):
        bind_lane = partial(order_sums, shard.ids, shard.starts, phases, training.radius, vectors, lanes=lanes)
        spread(bind_lane, range(lanes))
    return vectors


def lsa(training: Training) -> Iterator[Vectors]:
    """Latent Semantic Analysis (Landauer and Dumais): the SVD of log counts by document, weighted by entropy."""
    matrix = _counts_by_document(training)
    documents = int(np.count_nonzero(np.diff(matrix.indptr)))
    if documents < 2:
        remedy = f"try {setting('unit', 'paragraph')} or {setting('unit', 'line')}"
        raise VsaError(f"{training.text.job.sources[0].name}: lsa needs two documents or more; {remedy}")
    matrix.data = _log_entropy(matrix, training.text.frequency, documents)

    vectors = reduced(matrix.T, training.dim, power=1.0, seed=training.seed)
    part_words = max(PART_BYTES // vectors[0].nbytes, 1)
    for start in range(0, len(vectors), part_words):
        yield normalised(vectors[start : start + part_words])


def _counts_by_document(training: Training) -> sparse.csr_array:
    """A row for each document and a column for each word, with no counts for stop words."""
    pieces = []
    for shard in training.text.shards("counting"):
        ids = shard.ids
        kept = (ids >= 0) & training.is_context[ids]
        documents = group_of(shard.starts)[kept]
        ones = np.ones(len(documents), np.float32)
        shape = (len(shard.starts) - 1, len(training.text.words))
        pieces.append(sparse.csr_array((ones, (documents, ids[kept])), shape))
    return sparse.vstack(pieces, format="csr")


def _log_entropy(counts: sparse.csr_array, frequency: Ints, documents: int) -> Floats:
    """The weight of each cell: log(1 + count), scaled down for a word that is spread evenly over the documents."""
    words = counts.indices
    probability = counts.data / frequency[words]
    entropy = -np.bincount(words, probability * np.log(probability), len(frequency))
    word_weights = 1 - entropy / np.log(documents + 1)
    weights = np.log1p(counts.data) * word_weights[words]
    return weights.astype(np.float32)


def build_space(
    source: Input, store: Path, settings: SpaceSettings | None = None, run: RunOptions | None = None, **keywords: Any
) -> BuildReport:
    """Builds a Random Indexing, permutation, BEAGLE or LSA store from the same inputs as `build_te`."""
    settings, run = with_keywords(SpaceSettings, settings, run, keywords)
    stop_words = read_stop_words(settings.stop_words or "english")
    fixed = {
        **Analyzer(stop_words).settings(),
        "dim": settings.effective_dim,
        "radius": settings.effective_radius or None,
    }
    return run_build(Recipe("space", settings, fixed, partial(_build, settings, stop_words)), source, store, run)


def _build(settings: SpaceSettings, stop_words: frozenset[str], job: Job) -> BuiltSpaceContents:
    text = Text(job, settings, unbound=frozenset())
    is_context = np.array([word not in stop_words for word in text.words])
    if not is_context.any():
        raise VsaError(f"{job.sources[0].name}: only stop words are frequent enough; lower {setting('min_count')}")

    training = Training(text, is_context, settings.effective_dim, settings.effective_radius, settings.seed)
    model = _MODELS[settings.model]
    dim = write_vectors(job.writer, model(training))
    if dim < training.dim:
        job.notes.append(
            f"the text has too few words or documents for {training.dim} dimensions; the vectors have {dim}"
        )
    contents = text.write_vocabulary(hidden=stop_words)
    return BuiltSpaceContents(**asdict(contents), field="real", dim=dim)


_MODELS = {"ri": random_indexing, "permutation": permuted_random_indexing, "beagle": beagle, "lsa": lsa}
