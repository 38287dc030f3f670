"""`index_corpus`. Each segment's text is indexed as it is read; its fields wait until their kinds are known."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.algebra import make_space
from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import tokenize
from vsatool.build.job import Job, Spill
from vsatool.build.options import RunOptions
from vsatool.build.session import BuildReport, run_build
from vsatool.core.arrays import Ints, Vectors, offsets_of
from vsatool.core.errors import VsaError
from vsatool.fields.column import Column
from vsatool.readers.documents import SHARD_BYTES, CorpusInput, CorpusPart
from vsatool.readers.gathering import Input, Path
from vsatool.readers.reader import MOST_FIELDS, TOO_MANY_FIELDS
from vsatool.readers.stop_words import read_stop_words
from vsatool.records.building.cells import CellsBuild
from vsatool.records.building.grading import with_scales
from vsatool.records.building.schema import Profiled, Schema, kept_names, profiled
from vsatool.records.header import CorpusContents
from vsatool.records.layout import KEY_HASHES, KEYS, SEGMENTS, SOURCE, TEXT
from vsatool.records.settings import CorpusSettings
from vsatool.search.indexing import WeightedTerms, index_words
from vsatool.search.text_vectors import document_vectors, vector_batches
from vsatool.store import strings
from vsatool.store.sections import Sections, write_sections


def index_corpus(
    source: Input, store: Path, settings: CorpusSettings | None = None, run: RunOptions | None = None
) -> BuildReport:
    """Builds a corpus store from a path, a list of `pathlib.Path`, a data frame, or an iterable of texts."""
    settings = settings or CorpusSettings()
    analyzer = Analyzer(read_stop_words(settings.stop_words or "english"), settings.stem)

    def body(job: Job) -> CorpusContents:
        return _CorpusBuild(job, settings, analyzer).run()

    return run_build("corpus", source, store, settings, run, analyzer.settings(), body)


class _Segment(NamedTuple):
    keys: strings.Blocks
    key_hashes: Ints
    source: strings.Blocks
    word_index: Sections
    tokens: int
    vectors: Vectors | WeightedTerms  # the second if the vectors would be too large to hold at once
    fields: Profiled
    notes: tuple[str, ...]


class _CorpusBuild:
    def __init__(self, job: Job, settings: CorpusSettings, analyzer: Analyzer) -> None:
        self._job = job
        self._settings = settings
        self._analyzer = analyzer
        self._input = CorpusInput(job.sources, settings, job.scratch, with_fields=not settings.vectors_only)
        self._fields = CellsBuild(job)
        self._unwritten_vectors: Spill[Vectors | WeightedTerms] = job.spill()

    def run(self) -> CorpusContents:
        common_terms = self._common_terms()
        tokens = self._write_texts(common_terms)
        self._write_waiting_vectors()
        columns = self._write_fields()
        self._job.writer.add(SEGMENTS, offsets_of(self._fields.sizes))
        return CorpusContents(
            items=sum(self._fields.sizes),
            noun="documents",
            columns=tuple(columns),
            tokens=tokens,
            unit=self._input.unit,
            common_terms=tuple(sorted(common_terms)),
        )

    def _parts(self) -> Iterator[tuple[CorpusPart]]:
        return ((part,) for part in self._input.parts())

    def _common_terms(self) -> frozenset[str]:
        """`max_count` is of the whole corpus, and so costs a pass of its own."""
        job, max_count = self._job, self._settings.max_count
        if max_count is None:
            return frozenset()
        counts: Counter[str] = Counter()
        work = partial(_term_counts, self._analyzer)
        for part_counts in job.map("counting", work, self._parts(), job.expected_shards(SHARD_BYTES)):
            counts.update(part_counts)
        return frozenset(term for term, count in counts.items() if count > max_count)

    def _write_texts(self, common_terms: frozenset[str]) -> int:
        """Returns the number of words."""
        job = self._job
        keys = strings.StringsWriter(job.writer, KEYS)
        source = strings.StringsWriter(job.writer, SOURCE)
        key_hashes = []
        notes: list[str] = []
        tokens = 0
        work = partial(_make_segment, self._settings, self._analyzer, common_terms)
        for segment in job.map("reading", work, self._parts(), job.expected_shards(SHARD_BYTES)):
            if not len(segment.key_hashes):
                continue
            keys.add(segment.keys)
            job.writer.add(KEY_HASHES, segment.key_hashes.astype(np.uint32))
            source.add(segment.source)
            write_sections(job.writer, segment.word_index)
            self._add_vectors(segment.vectors)
            self._fields.add(segment.fields)
            key_hashes.append(segment.key_hashes)
            notes += segment.notes
            tokens += segment.tokens
        if not tokens:
            raise VsaError(f"{job.sources[0].name}: the input holds no words")
        keys.finish()
        source.finish()
        job.notes += dict.fromkeys([*self._input.notes, *notes, *_repeated_keys(np.concatenate(key_hashes))])
        return tokens

    def _add_vectors(self, vectors: Vectors | WeightedTerms) -> None:
        """Once one segment's vectors must wait, so must all that follow."""
        if isinstance(vectors, WeightedTerms) or len(self._unwritten_vectors):
            self._unwritten_vectors.append(vectors)
        else:
            self._job.writer.add("vectors", vectors)

    def _write_waiting_vectors(self) -> None:
        if not len(self._unwritten_vectors):
            return
        work = partial(_encode, self._settings)
        for vectors in self._job.map("encoding", work, self._vector_tasks(), len(self._unwritten_vectors)):
            self._job.writer.add("vectors", vectors)

    def _vector_tasks(self) -> Iterator[tuple[Vectors | WeightedTerms]]:
        for waiting in self._unwritten_vectors:
            if isinstance(waiting, WeightedTerms):
                yield from ((batch,) for batch in _in_batches(self._settings, waiting))
            else:
                yield (waiting,)

    def _write_fields(self) -> list[Column]:
        job, settings, fields = self._job, self._settings, self._fields
        if settings.vectors_only:
            return []
        names = kept_names(fields.profiles, settings)
        if len(names) > MOST_FIELDS and TOO_MANY_FIELDS not in job.notes:
            job.notes.append(TOO_MANY_FIELDS)
        profiles = {name: fields.profiles[name] for name in names[:MOST_FIELDS]}
        if not profiles:
            return []
        schema = Schema(profiles, settings, self._input.suggests_decimal_comma, job.notes)
        columns = [schema.column_or_text(name) for name in profiles]
        fields.write(columns, self._analyzer, vectors_only=False)
        return with_scales(columns, fields, {}, ())


def _repeated_keys(hashes: Ints) -> list[str]:
    ordered = np.sort(hashes)
    repeated = np.count_nonzero(ordered[1:] == ordered[:-1])
    return [f"{repeated:,} of {len(ordered):,} documents repeat an earlier key; all are kept"] if repeated else []


def _term_counts(analyzer: Analyzer, part: CorpusPart) -> dict[str, int]:
    documents = part.read()
    terms = analyzer.apply(tokenize(documents.texts, documents.place_of))
    counts = np.bincount(terms.ids, minlength=len(terms.words))
    return dict(zip(terms.words, counts.tolist(), strict=True))


def _make_segment(
    settings: CorpusSettings, analyzer: Analyzer, common_terms: frozenset[str], part: CorpusPart
) -> _Segment:
    documents = part.read()
    keeps_source = not settings.vectors_only
    keys = [key.encode(errors="replace") for key in documents.keys]
    tokens = tokenize(documents.texts, documents.place_of)
    word_index, terms = index_words(TEXT, tokens, analyzer, with_postings=keeps_source)
    if common_terms:
        terms.weights[[term in common_terms for term in terms.tokens.words]] = 0
    fits_one_batch = len(_in_batches(settings, terms)) == 1
    return _Segment(
        keys=strings.pack(keys),
        key_hashes=np.fromiter(map(xxh3_64_intdigest, keys), np.uint64, len(keys)),
        source=strings.pack(documents.texts) if keeps_source else [],
        word_index=word_index,
        tokens=len(tokens.ids),
        vectors=_encode(settings, terms) if fits_one_batch else terms,
        fields=profiled(documents.fields, settings, part.field_names),
        notes=documents.notes,
    )


def _in_batches(settings: CorpusSettings, terms: WeightedTerms) -> list[WeightedTerms]:
    space = make_space(settings.field, settings.dim, settings.seed)
    runs = vector_batches(space, terms.tokens.starts)
    return [terms._replace(tokens=terms.tokens.between(start, stop)) for start, stop in runs]


def _encode(settings: CorpusSettings, terms: Vectors | WeightedTerms) -> Vectors:
    """Vectors that only waited for their turn pass through."""
    if not isinstance(terms, WeightedTerms):
        return terms
    space = make_space(settings.field, settings.dim, settings.seed)
    return document_vectors(space, terms, settings.positions)
