"""Builds a TE store (§3). All memory matrices together are one sparse matrix F, where f[a, b] sums a before b."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vsatool.analysis.terms import Analyzer
from vsatool.build.job import Job
from vsatool.build.options import RunOptions, with_keywords
from vsatool.build.session import BuildReport, Recipe, run_build
from vsatool.core.arrays import Bytes, Floats, Ints, Numbering, spans_of
from vsatool.kernels import pairs
from vsatool.readers.gathering import Input, Path, read_stop_words
from vsatool.words import pruning
from vsatool.words.build_triples import write_triples
from vsatool.words.counting import Cooccurrences
from vsatool.words.header import TextContents
from vsatool.words.memory import SQUARES, equal_weights, proximity_weights
from vsatool.words.settings import TeSettings
from vsatool.words.text import Text

CONTEXT_POWER = 0.75  # flattens the context counts, so that PMI does not favour rare contexts
# Both were chosen on the odd lines of the similarity tests in docs/quality.md.
STEM_REACH = 2  # how much further than the radius the window of stems reaches
STEM_SHIFT = math.log(2)  # is taken off the PMI of stems, so only pairs twice as common as by chance count


class PmiLogs(NamedTuple):
    """For each word, the logarithms that give PMI(w, c) = log count(w, c) − word[w] − context[c]."""

    word: Floats
    context: Floats


# The memory matrices of consecutive words: their rows, each row's offset, and each word's `SQUARES`.
# Dask sends a plain tuple's arrays as they are, but would pickle and copy those of a named one.
Band = tuple[Bytes, Ints, Floats]


def build_te(
    source: Input, store: Path, settings: TeSettings | None = None, run: RunOptions | None = None, **keywords: Any
) -> BuildReport:
    """Builds a TE store from a path, a list of `pathlib.Path`, a data frame, or an iterable of texts."""
    settings, run = with_keywords(TeSettings, settings, run, keywords)
    stop_words = read_stop_words(settings.stop_words or "english")
    analyzer = Analyzer.for_search(stop_words, settings.stem)
    recipe = Recipe("te", settings, analyzer.settings(), partial(_build, settings, analyzer))
    return run_build(recipe, source, store, run)


def pmi_logs(totals: Ints, shift: float = 0) -> PmiLogs:
    """`totals` has the sum of each word's counts. This uses `math`, since NumPy's logs vary with the processor."""
    distinct, which, repeats = np.unique(totals, return_inverse=True, return_counts=True)
    logs = []
    flattened = []
    for total, times in zip(distinct.tolist(), repeats.tolist(), strict=True):
        logs.append(math.log(total) if total else 0.0)
        flattened.append(total**CONTEXT_POWER * times)
    word_logs = np.array(logs)[which]
    log_of_all_contexts = math.log(math.fsum(flattened) or 1)
    return PmiLogs(word_logs + shift, CONTEXT_POWER * word_logs - log_of_all_contexts)


def _build(settings: TeSettings, analyzer: Analyzer, job: Job) -> TextContents:
    # Stop words are kept out of most answers, but are left unbound, as in the paper, only if a list was asked for.
    unbound = analyzer.stop_words if settings.stop_words else frozenset()
    text = Text(job, settings, unbound)
    weights = equal_weights if settings.equal_weights else proximity_weights
    counts = Cooccurrences(text, weights(settings.radius))
    logs = pmi_logs(counts.totals)
    _write_matrices(job, "", _bands(settings, text, counts, logs), logs, SQUARES)

    stem_of = Numbering().of(analyzer.terms(text.words))
    counts = Cooccurrences(text, weights(settings.radius + STEM_REACH), stem_of)
    logs = pmi_logs(counts.totals, STEM_SHIFT)
    _write_matrices(job, "stems.", counts.merged(_band, logs, settings.capacity), logs, ["squares.ppmi"])
    job.writer.add("stems.of", stem_of)
    if settings.order == 3:
        write_triples(text, settings.min_count, settings.capacity)
    return text.write_vocabulary(hidden=analyzer.stop_words)


def _write_matrices(job: Job, prefix: str, bands: Iterable[Band], logs: PmiLogs, kept_squares: Sequence[str]) -> None:
    squares = []
    for rows, offsets, band_squares in bands:
        job.writer.add(f"{prefix}rows", rows)
        job.writer.add(f"{prefix}rows.bounds", offsets)
        squares.append(band_squares)
    job.writer.add(f"{prefix}logs.word", logs.word)
    job.writer.add(f"{prefix}logs.context", logs.context)
    for name in kept_squares:
        job.writer.add(prefix + name, np.concatenate(squares)[:, SQUARES.index(name)])


def _bands(settings: TeSettings, text: Text, counts: Cooccurrences, logs: PmiLogs) -> Iterator[Band]:
    """The memory matrices, pruned as the settings ask."""
    capacity = settings.capacity
    if capacity is None or settings.prune == "top":
        return counts.merged(_band, logs, capacity)
    threshold = 1 / capacity if settings.cfr_threshold is None else settings.cfr_threshold
    vectors = pruning.cfr_cut_off(text.shards("evicting"), text.frequency, settings.radius, capacity, threshold)
    return (_band(logs, None, pruning.rows_of(vectors, words), words) for words in counts.bands)


def _band(logs: PmiLogs, capacity: int | None, rows: pairs.Rows, words: range) -> Band:
    if capacity is not None:
        rows = pruning.keep_strongest(rows, len(logs.word), capacity)
    offsets = rows.all_bounds(words.start, words.stop)
    word_logs = logs.word[words.start : words.stop]
    squares = pairs.row_norms(rows.data, spans_of(offsets), word_logs, logs.context, words.start)
    return rows.data, offsets, squares
