"""index-corpus."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.algebra import make_space
from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import Tokens, tokenize
from vsatool.build.options import RunOptions
from vsatool.build.session import BuildReport, Job, Spill, run_build
from vsatool.core.arrays import Array
from vsatool.readers.documents import CorpusPart
from vsatool.readers.gathering import Input, Path
from vsatool.readers.stop_words import read_stop_words
from vsatool.records.settings import CorpusSettings
from vsatool.store import strings
from vsatool.text import indexing
from vsatool.text.vectors import document_vectors, vector_batches
from vsatool.words.lexicon import Counted, Numbered, counted
from vsatool.words.scanning import Scan


class Read(NamedTuple):
    words: Counted
    keys: strings.Blocks
    key_hashes: Array
    texts: strings.Blocks


def index_corpus(
    source: Input, store: Path, settings: CorpusSettings | None = None, run: RunOptions | None = None
) -> BuildReport:
    """Builds a corpus store from a path, a list of `pathlib.Path`, a data frame, or an iterable of texts."""
    settings = settings or CorpusSettings()
    analyzer = Analyzer(read_stop_words(settings.stop_words or "english"), settings.stem)
    return run_build("corpus", source, store, settings, run, analyzer.settings(), partial(_build, settings, analyzer))


def _build(settings: CorpusSettings, analyzer: Analyzer, job: Job) -> dict[str, Any]:
    scan = Scan(job, settings)
    shards: Spill[Numbered] = job.spill()
    keys, texts = strings.StringsWriter(job.writer, "keys"), strings.StringsWriter(job.writer, "source")
    hashes = []
    for read in scan.map(partial(_read, analyzer, not settings.vectors_only)):
        shards.append(scan.lexicon.add(read.words))
        keys.add(read.keys)
        texts.add(read.texts)
        hashes.append(read.key_hashes)
    keys.finish()
    texts.finish()
    ordered = np.sort(np.concatenate(hashes))
    if repeated := np.count_nonzero(ordered[1:] == ordered[:-1]):
        job.notes.append(f"{repeated:,} of {len(ordered):,} documents repeat an earlier key; all are kept")

    weights = indexing.TermWeights(scan.lexicon, settings.max_count)
    if not settings.vectors_only:
        tasks = ((shard, weights.ranking[shard.known]) for shard in shards)
        for segment in job.map("indexing", indexing.make_segment, tasks, len(shards)):
            indexing.write_segment(job.writer, "text", segment)
    for vectors in job.map("encoding", _encode, _vector_tasks(settings, shards, weights), len(shards)):
        job.writer.add("vectors", vectors)
    counts = {"items": len(ordered), "noun": "documents", "tokens": scan.lexicon.tokens, "unit": scan.files.unit}
    return {**counts, "text": weights.write(job.writer, "text")}


def _read(analyzer: Analyzer, keep_source: bool, part: CorpusPart) -> Read:
    documents = part.read()
    keys = [key.encode(errors="replace") for key in documents.keys]
    words = counted(analyzer.apply(tokenize(documents.texts, documents.place_of)))
    hashes = np.array(list(map(xxh3_64_intdigest, keys)), np.uint64)
    return Read(words, strings.pack(keys), hashes, strings.pack(documents.texts) if keep_source else [])


def _vector_tasks(settings: CorpusSettings, shards: Spill[Numbered], weights: indexing.TermWeights) -> Iterator[Any]:
    space = make_space(settings.field, settings.dim, settings.seed)
    for shard in shards:
        tokens, own_weights = weights.for_vectors(shard)
        for first, stop in vector_batches(space, shard.starts):
            yield settings, tokens.between(first, stop), own_weights


def _encode(settings: CorpusSettings, tokens: Tokens, weights: Array) -> Array:
    space = make_space(settings.field, settings.dim, settings.seed)
    return document_vectors(space, tokens, weights, settings.positions)
