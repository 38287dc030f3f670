"""build-space: the models that the TE paper describes or compares with. Stop words are never contexts."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from vsatool.algebra.dense import normalised
from vsatool.algebra.space import random_bytes
from vsatool.analysis.terms import Analyzer
from vsatool.build.options import RunOptions
from vsatool.build.session import BuildReport, Job, run_build
from vsatool.core.arrays import Array, batches, group_of, spans_of
from vsatool.core.errors import VsaError
from vsatool.core.threads import cores, spread
from vsatool.kernels import pairs
from vsatool.kernels.streams import order_sums
from vsatool.readers.gathering import Input, Path
from vsatool.readers.stop_words import read_stop_words
from vsatool.store.vectors import PART_BYTES, write_vectors
from vsatool.words.counting import Cooccurrences, Text
from vsatool.words.matrices import reduced
from vsatool.words.settings import SpaceSettings

_SEED_LENGTH = 8  # entries of an index vector that are not 0


def build_space(source: Input, store: Path, settings: SpaceSettings, run: RunOptions | None = None) -> BuildReport:
    """Builds a Random Indexing, permutation, BEAGLE or LSA store from the same inputs as `build_te`."""
    stop_words = read_stop_words(settings.stop_words or "english")
    body = partial(_build, settings, stop_words)
    fixed = {**Analyzer(stop_words).settings(), "dim": settings.size, "radius": settings.reach or None}
    return run_build("space", source, store, settings, run, fixed, body)


def _build(settings: SpaceSettings, stop_words: frozenset[str], job: Job) -> dict[str, Any]:
    text = Text(job, settings, frozenset())
    is_context = np.array([word not in stop_words for word in text.words])
    if not is_context.any():
        raise VsaError(f"{job.sources[0].name}: only stop words are frequent enough; lower --min-count")
    model = {"ri": _random_indexing, "permutation": _random_indexing, "beagle": _beagle, "lsa": _lsa}[settings.model]
    dim = write_vectors(job.writer, model(settings, job, text, is_context))
    if dim < settings.size:
        job.notes.append(
            f"the text has too few words or documents for {settings.size} dimensions; the vectors have {dim}"
        )
    return {**text.write(stop_words), "field": "real", "dim": dim}


def _neighbours(settings: SpaceSettings, job: Job, text: Text) -> Iterator[tuple[int, Any, Any]]:
    """Runs of words: the first, and sparse matrices of how often each word stood before and after them."""
    words = len(text.words)
    for first, data, bounds in Cooccurrences(job, text, np.ones(settings.reach, np.int64)).bands(_whole_band):
        for start, stop in batches(bounds, 1 << 22, max(PART_BYTES // (4 * settings.size), 1)):
            entries = pairs.decode_rows(data, spans_of(bounds[start : stop + 1]), words)
            before, after = (
                sparse.csr_array((counts.astype(np.float32), entries.ids, entries.bounds), (stop - start, words))
                for counts in (entries.before, entries.after)
            )
            yield first + start, before, after


def _whole_band(rows: pairs.Rows, first: int, stop: int) -> tuple[int, Array, Array]:
    return first, rows.data, rows.all_bounds(first, stop)


def _random(settings: SpaceSettings, role: str, names: Iterable[str], size: int) -> Array:
    data = b"".join([random_bytes(settings.seed, role, name, size) for name in names])
    return np.frombuffer(data, np.uint8).reshape(-1, size)


def _random_indexing(settings: SpaceSettings, job: Job, text: Text, is_context: Array) -> Iterator[Array]:
    """The sum of neighbours' sparse index vectors (Kanerva et al.).

    The permutation model (Sahlgren et al.) adds an order vector: the same sum with each index vector rotated one step
    left for a word that stands before, and one step right for one that stands after.
    """
    places = _random(settings, "index", text.words, 4 * _SEED_LENGTH).view("<u4").astype(np.int64).ravel()
    signs = (is_context[:, None] * np.resize([1, -1], _SEED_LENGTH)).astype(np.float32).ravel()
    bounds, shape = np.arange(0, len(places) + 1, _SEED_LENGTH), (len(text.words), settings.size)
    left, index, right = (
        sparse.csr_array((signs, (places + step) % settings.size, bounds), shape) for step in (-1, 0, 1)
    )
    for _, before, after in _neighbours(settings, job, text):
        total = ((before + after) @ index).toarray()
        if settings.model == "permutation":
            total += (before @ left + after @ right).toarray()
        yield normalised(total)


def _beagle(settings: SpaceSettings, job: Job, text: Text, is_context: Array) -> Iterator[Array]:
    """Jones and Mewhort's context vector plus order vector, each normalised.

    Vectors are kept as spectra (real parts, then imaginary), where convolution is cheap and cosines are the same.
    Environment vectors are unitary, with phases in quarter turns. As in the original, n-grams include stop words.
    """
    bins = settings.size // 2
    phases = (
        np.concatenate(
            [_random(settings, "environment", text.words, bins), _random(settings, "placeholder", [""], bins)]
        )
        & 3
    )
    order = np.zeros((len(text.words), settings.size), np.float32)
    for shard in job.track("binding", text.shards(), len(text)):
        bind = partial(
            order_sums, shard.known.take(shard.ids), shard.starts, phases, settings.reach, order, lanes=cores()
        )
        spread(bind, range(cores()))
    environment = np.empty_like(order)
    for half, circle in enumerate(([1, 0, -1, 0], [0, 1, 0, -1])):
        environment[:, half * bins : (half + 1) * bins] = np.array(circle, np.int8)[phases[:-1]]
    environment[~is_context] = 0
    for first, before, after in _neighbours(settings, job, text):
        both = before + after
        lanes = [both[lane :: cores()] for lane in range(cores())]
        context = np.empty((both.shape[0], settings.size), np.float32)
        for lane, sums in enumerate(spread(lambda rows: rows @ environment, lanes)):
            context[lane :: cores()] = sums
        yield normalised(normalised(context) + normalised(order[first : first + len(context)]))


def _lsa(settings: SpaceSettings, job: Job, text: Text, is_context: Array) -> Iterator[Array]:
    """Landauer and Dumais: log counts by document, weighted by entropy, reduced by SVD."""
    pieces = []
    for shard in job.track("counting", text.shards(), len(text)):
        ids = shard.known.take(shard.ids)
        kept = (ids >= 0) & is_context[ids]
        cells = np.ones(np.count_nonzero(kept), np.float32), (group_of(shard.starts)[kept], ids[kept])
        pieces.append(sparse.csr_array(cells, (len(shard.starts) - 1, len(text.words))))
    counts = sparse.vstack(pieces, format="csr")
    documents = int(np.count_nonzero(np.diff(counts.indptr)))
    if documents < 2:
        raise VsaError(f"{job.sources[0].name}: lsa needs two documents or more; try --unit paragraph or --unit line")
    chance = counts.data / text.counts[counts.indices]
    entropy = -np.bincount(counts.indices, chance * np.log(chance), len(text.words))
    counts.data = (np.log1p(counts.data) * (1 - entropy / np.log(documents + 1))[counts.indices]).astype(np.float32)
    vectors = reduced(counts.T, settings.size, 1.0, settings.seed)
    step = max(PART_BYTES // vectors[0].nbytes, 1)
    return (normalised(vectors[start : start + step]) for start in range(0, len(vectors), step))
