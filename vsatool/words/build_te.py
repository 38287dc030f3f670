"""build-te. All memory matrices together are one sparse matrix F, where f[a, b] sums a standing before b."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from vsatool.analysis.terms import Analyzer
from vsatool.build.options import RunOptions
from vsatool.build.session import BuildReport, Job, run_build
from vsatool.core.arrays import Array, spans_of
from vsatool.kernels import pairs
from vsatool.readers.gathering import Input, Path
from vsatool.readers.stop_words import read_stop_words
from vsatool.words import pruning
from vsatool.words.counting import Cooccurrences, Text
from vsatool.words.memory import SQUARES, proximity_weights
from vsatool.words.settings import TeSettings

CONTEXT_POWER = 0.75  # flattens the context counts, so that PMI does not favour rare contexts


class Band(NamedTuple):
    rows: Array
    bounds: Array
    squares: Array


def build_te(
    source: Input, store: Path, settings: TeSettings | None = None, run: RunOptions | None = None
) -> BuildReport:
    """Builds a TE store from a path, a list of `pathlib.Path`, a data frame, or an iterable of texts."""
    settings = settings or TeSettings()
    stop_words = read_stop_words(settings.stop_words or "english")
    return run_build(
        "te", source, store, settings, run, Analyzer(stop_words).settings(), partial(_build, settings, stop_words)
    )


def pmi_logs(totals: Array) -> Array:
    """Two columns, so that PMI(w, c) = log count(w, c) − first[w] − second[c]."""
    distinct, which = np.unique(totals, return_inverse=True)
    logs = [math.log(total) if total else 0.0 for total in distinct.tolist()]  # NumPy's logs vary with the processor
    times = np.bincount(which).tolist()
    whole = math.fsum(total**CONTEXT_POWER * n for total, n in zip(distinct.tolist(), times, strict=True))
    return np.column_stack([logs, CONTEXT_POWER * np.array(logs) - math.log(whole or 1)])[which]


def _build(settings: TeSettings, stop_words: frozenset[str], job: Job) -> dict[str, Any]:
    text = Text(job, settings, stop_words if settings.stop_words else frozenset())
    counted = Cooccurrences(job, text, proximity_weights(settings.radius))
    logs = pmi_logs(counted.totals)
    most = settings.storage_dim // 2 if settings.storage_dim else None
    bands: Iterator[Band]
    if most and settings.prune == "cfr":
        threshold = 1 / most if settings.cfr_threshold is None else settings.cfr_threshold
        state = pruning.stream(
            job.track("evicting", text.shards(), len(text)), text.counts, settings.radius, most, threshold
        )
        edges = pairwise(counted.edges.tolist())
        bands = (_band(logs, None, pruning.streamed_rows(state, first, stop), first, stop) for first, stop in edges)
    else:
        bands = counted.bands(partial(_band, logs, most))
    squares = []
    for band in bands:
        job.writer.add("rows", band.rows)
        job.writer.add("rows.bounds", band.bounds)
        squares.append(band.squares)
    for name, column in zip(SQUARES, np.concatenate(squares).T, strict=True):
        job.writer.add(name, column)
    job.writer.add("logs.word", logs[:, 0])
    job.writer.add("logs.context", logs[:, 1])
    return text.write(stop_words)


def _band(logs: Array, most: int | None, rows: pairs.Rows, first: int, stop: int) -> Band:
    if most:
        rows = pruning.keep_strongest(rows, len(logs), most)
    bounds = rows.all_bounds(first, stop)
    return Band(
        rows.data, bounds, pairs.row_norms(rows.data, spans_of(bounds), logs[first:stop, 0], logs[:, 1].copy(), first)
    )
