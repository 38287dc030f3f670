"""`index_corpus`. Each segment's text is indexed as it is read; its fields wait until their kinds are known."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET
from msgspec.structs import replace

from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import FOR_SEARCH
from vsatool.build.cache import SegmentExtracts
from vsatool.build.options import RunOptions, with_keywords
from vsatool.build.reuse import BuiltSegment, Fingerprint, SegmentBuilder, SourceChanged, as_task, is_settled
from vsatool.build.session import BuildReport, run_build
from vsatool.columns.column import Column
from vsatool.columns.profile import Profile
from vsatool.core.arrays import offsets_of
from vsatool.core.batch import Batch
from vsatool.core.errors import VsaError
from vsatool.readers.documents import CorpusInput, CorpusPart
from vsatool.readers.files.notes import FileNote
from vsatool.readers.folder_listing import folder_of_label
from vsatool.readers.gathering import Input, Path, read_stop_words
from vsatool.readers.reader import MOST_FIELDS, TOO_MANY_FIELDS, Documents
from vsatool.records.base_vectors import named_stack, with_space_of
from vsatool.records.building import file_fields
from vsatool.records.building.cells import with_scales
from vsatool.records.building.file_fields import ignored_fields, with_files
from vsatool.records.building.hashes import hashes_of, record_hashes, repeated_keys
from vsatool.records.building.recipe import Encoding, RecordsBuild
from vsatool.records.building.schema import kept_names, profiled
from vsatool.records.building.unchanged_files import Cuts, EarlierExtracts, packed_extracts
from vsatool.records.settings import CorpusSettings
from vsatool.records.stored import HASHES, KEY_HASHES, KEYS, PLACES, SEGMENTS, SOURCE, TEXT, CorpusContents
from vsatool.search.indexing import document_vectors, index_parts, index_words, vector_batches
from vsatool.store.sections import compress, finish_strings, pack
from vsatool.store.writer import PartRun


def index_corpus(
    source: Input,
    store: Path,
    settings: CorpusSettings | None = None,
    run: RunOptions | None = None,
    *,
    base_vectors: Any = None,
    **keywords: Any,
) -> BuildReport:
    """Builds a corpus store from a path, a list of `pathlib.Path`, a data frame, or an iterable of texts.

    Keywords are the fields of `CorpusSettings` and `RunOptions`. `base_vectors` replace elemental ones, by name.
    """
    stack = named_stack(base_vectors)
    settings, run = with_keywords(CorpusSettings, settings, run, with_space_of(stack, settings, keywords))
    stop_words = read_stop_words(settings.stop_words or "english", FOR_SEARCH)
    keeps_times = not settings.vectors_only and "modified" not in ignored_fields(settings)
    return run_build(_CorpusBuild.recipe(settings, run, stack, stop_words, keeps_times), source, store, run)


class _Outline(NamedTuple):
    """The summary of all of a segment but its text. It may have to be made again when it moves to other lines."""

    block_sizes: list[int]  # of its keys
    key_hashes: bytes
    has_numbered_keys: bool
    profiles: dict[str, Profile]
    notes: tuple[str, ...]
    file_notes: tuple[FileNote, ...]
    has_files: bool  # whether some document is a whole file or a message
    file_fields: list[str]
    note_dates: Profile | None
    extracts: SegmentExtracts
    items_in_folders: Counter[str]  # by the folder's label


class _FieldsOf(NamedTuple):
    """The fields of a segment that was reused, in case their kinds have changed."""

    part: CorpusPart
    ignored: set[str]

    def read(self) -> Batch:
        documents = self.part.read()
        if not is_settled(documents):
            raise SourceChanged
        return with_files(documents.fields, documents, self.ignored)


class _CorpusBuild(RecordsBuild[CorpusSettings]):
    KIND = "corpus"

    def run(self) -> CorpusContents:
        job, settings = self._job, self._settings
        self._cuts = Cuts(job)
        self._earlier = EarlierExtracts(job)
        keeps_fields, shrink = not settings.vectors_only, settings.segment_shrink
        self._input = CorpusInput(
            job.sources, settings, job.scratch, keeps_fields, shrink, job.extraction, self._cuts.pieces
        )
        self._tokens = 0
        self._text_block_sizes: list[int] = []
        self._outlines: list[_Outline] = []
        self._key_blocks: list[bytes] = []  # in case a warning must name a key
        common_terms = self._common_terms()
        self._write_segments(common_terms)
        self._note_what_was_read()
        has_subjects = any("subject" in outline.file_fields for outline in self._outlines)  # mail may have no body
        if not self._tokens and not has_subjects:
            raise VsaError(f"{job.sources[0].name}: the input holds no words{_first_skipped(job.file_notes)}")
        finish_strings(job.writer, KEYS, [size for part in self._outlines for size in part.block_sizes])
        finish_strings(job.writer, SOURCE, self._text_block_sizes)
        columns = self._write_fields()
        job.writer.add(SEGMENTS, offsets_of(self._cells.sizes))
        return CorpusContents(
            items=sum(self._cells.sizes),
            noun="documents",
            columns=tuple(columns),
            has_numbered_keys=any(outline.has_numbered_keys for outline in self._outlines),
            tokens=self._tokens,
            unit=self._input.unit,
            common_terms=tuple(sorted(common_terms)),
            meaning=self._meaning.finish() if self._meaning else UNSET,
        )

    def _prepared(self, part: CorpusPart) -> CorpusPart:
        pieces = [self._cuts.loaded(piece) for piece in part.pieces]
        return self._earlier.supplied(part._replace(pieces=pieces))

    def _prepared_fields(self, fields: Batch | _FieldsOf) -> Batch | _FieldsOf:
        return fields._replace(part=self._prepared(fields.part)) if isinstance(fields, _FieldsOf) else fields

    def _common_terms(self) -> frozenset[str]:
        """The terms above `max_count`, which is of the whole corpus and so costs a pass of its own."""
        job, max_count = self._job, self._settings.max_count
        if max_count is None:
            return frozenset()
        counts: Counter[str] = Counter()
        tasks = ((self._prepared(part),) for part in self._input.parts())
        results = job.workers.map(partial(_term_counts, self._encoding.analyzer), tasks)
        for part_counts in job.track("counting", results, self._expected_parts()):
            counts.update(part_counts)
        return frozenset(term for term, count in counts.items() if count > max_count)

    def _expected_parts(self) -> int | None:
        return self._job.expected_shards(self._input.part_bytes)

    def _write_segments(self, common_terms: frozenset[str]) -> None:
        builders = [
            SegmentBuilder(partial(_index_text, self._encoding, common_terms)),
            SegmentBuilder(partial(_outline, self._settings, self._input.field_names, bool(self._job.folders))),
        ]
        if self._meaning:
            builders.append(self._meaning.document_cutter())
        ignored = ignored_fields(self._settings)
        tasks = map(as_task, self._input.parts())
        results = self._job.produce("reading", builders, tasks, self._expected_parts(), self._prepared)
        for part, fingerprint, (text, outline, *passages) in results:
            if self._meaning:
                self._meaning.add(*passages)
            tokens, block_sizes = text.summary
            self._tokens += tokens
            self._text_block_sizes += block_sizes
            self._outlines.append(outline.summary._replace(profiles={}))
            for name, block in outline.sections:
                if name == KEYS and not isinstance(block, PartRun):
                    self._key_blocks.append(bytes(block))
            if outline.summary.extracts.clues:
                self._job.cache.extracts.append(replace(outline.summary.extracts, first_record=sum(self._cells.sizes)))
            size = sum(outline.summary.block_sizes)
            if size:
                fields = _FieldsOf(part, ignored) if outline.is_reused else outline.by_product
                fingerprint = _fingerprint_of_cells(fingerprint, outline.summary)
                self._cells.add(fields, fingerprint, size, outline.summary.profiles)

    def _note_what_was_read(self) -> None:
        job = self._job
        notes = [note for outline in self._outlines for note in outline.notes]
        key_hashes = np.frombuffer(b"".join(outline.key_hashes for outline in self._outlines), np.uint64)
        job.notes += dict.fromkeys([*self._input.notes, *notes])
        job.standing_notes += repeated_keys(key_hashes, self._key_blocks)
        job.file_notes += [note for outline in self._outlines for note in outline.file_notes]
        for outline in self._outlines:
            job.items_in_folders.update(outline.items_in_folders)
        job.describes_files = any(outline.has_files for outline in self._outlines)

    def _write_fields(self) -> list[Column]:
        job, settings, fields = self._job, self._settings, self._cells
        if settings.vectors_only:
            return []
        if job.describes_files:
            file_fields.check_kinds_are_left(settings, fields.profiles)
        names = kept_names(fields.profiles, settings, file_fields.KINDS if job.describes_files else ["path"])
        if len(names) > MOST_FIELDS and TOO_MANY_FIELDS not in job.notes:
            job.notes.append(TOO_MANY_FIELDS)
        profiles = {name: fields.profiles[name] for name in names[:MOST_FIELDS]}
        names_of_files = {name for outline in self._outlines for name in outline.file_fields}
        if not profiles and not names_of_files:
            return []
        schema = self._schema(profiles, self._input.suggests_decimal_comma)
        own_columns = [schema.column_or_text(name) for name in profiles]
        added, homes = file_fields.file_columns(names_of_files, own_columns)
        note_dates = [outline.note_dates for outline in self._outlines if outline.note_dates]
        for number, column in enumerate(added):
            if note_dates and column.name == homes["date"]:
                added[number] = file_fields.with_dates_settled(column, note_dates, settings, job.notes)
        columns = [*own_columns, *added]
        fields.write(columns, self._encoding.analyzer, vectors_only=False, homes=homes, prepare=self._prepared_fields)
        if self._meaning:
            self._meaning.add_columns(columns, fields, homes)
        return with_scales(columns, fields, {}, ())


def _fingerprint_of_cells(fingerprint: Fingerprint | None, outline: _Outline) -> Fingerprint | None:
    """The fingerprint of a segment's fields, which unlike its text include its files' modification times."""
    if fingerprint is None or not is_settled(outline):
        return None
    return fingerprint._replace(content=b"".join(fingerprint)) if outline.has_files else fingerprint


def _first_skipped(file_notes: Iterable[FileNote]) -> str:
    return next((f"; skipped {note.label} ({note.text})" for note in file_notes if note.is_skipped), "")


def _term_counts(analyzer: Analyzer, part: CorpusPart) -> dict[str, int]:
    documents = part.read()
    terms = analyzer.apply(analyzer.tokenizer.tokenize(documents.texts, documents.place_of))
    counts = np.bincount(terms.ids, minlength=len(terms.words))
    return dict(zip(terms.words, counts.tolist(), strict=True))


def _index_text(encoding: Encoding[CorpusSettings], common_terms: frozenset[str], documents: Documents) -> BuiltSegment:
    """Builds the costly part of a segment. Its summary is the number of words, and the size of each block of texts."""
    settings, analyzer, _ = encoding
    if not documents.keys:
        return BuiltSegment([], (0, []))
    keeps_source = not settings.vectors_only
    joined = b"\0".join(documents.texts)
    tokens = analyzer.tokenizer.tokenize([joined], documents.place_of)
    blocks = pack(documents.texts, joined=joined) if keeps_source else []
    word_parts = index_parts(TEXT, [joined]) if keeps_source else {}
    del joined  # before the steps that take the most memory
    word_index, terms = index_words(TEXT, tokens, analyzer, with_postings=keeps_source)
    if common_terms:
        terms.weights[[term in common_terms for term in terms.tokens.words]] = 0
    built = BuiltSegment([], (len(tokens.ids), [block.size for block in blocks]))
    if blocks:
        built.sections.append((SOURCE, PartRun.of([block.data for block in blocks])))
    built.sections.extend((word_index | word_parts).items())
    space = encoding.space()
    for start, stop in vector_batches(space, tokens.starts):
        some_terms = terms._replace(tokens=terms.tokens.between(start, stop))
        built.sections.append(("vectors", document_vectors(space, some_terms, settings.positions)))
    return built


def _packed_places(first_lines: Sequence[int]) -> bytes:
    """Packs first lines as differences, which for a file's lines are all alike and so take next to no room."""
    differences = np.diff(np.array(first_lines, np.int64), prepend=0)
    return compress(differences.astype("<i8").tobytes())


def _items_in_folders(documents: Documents) -> Counter[str]:
    """Counts documents by folder. One that is only a line or paragraph has its file's path in its key."""
    keys_and_files = zip_longest(documents.keys, documents.files)
    return Counter(folder_of_label(file.path if file else key) for key, file in keys_and_files)


def _outline(settings: CorpusSettings, field_names: list[str], has_folders: bool, documents: Documents) -> BuiltSegment:
    keys = [key.encode(errors="replace") for key in documents.keys]
    key_hashes = hashes_of(keys)
    blocks = pack(keys)
    fields, profiles = profiled(documents.fields, settings, field_names)
    keeps_source = not settings.vectors_only
    ignored = ignored_fields(settings)
    by_product = with_files(fields, documents, ignored if keeps_source else file_fields.KINDS)
    of_files = by_product.of_files
    summary = _Outline(
        block_sizes=[block.size for block in blocks],
        key_hashes=key_hashes.tobytes(),
        has_numbered_keys=documents.has_numbered_keys,
        profiles=profiles,
        notes=documents.notes,
        file_notes=documents.file_notes,
        has_files=file_fields.has_whole_files(documents.files),
        file_fields=list(of_files),
        note_dates=file_fields.profile_of_note_dates(by_product, documents.files),
        extracts=packed_extracts(documents.extracts if keeps_source else (), ignored),
        items_in_folders=_items_in_folders(documents) if has_folders else Counter(),
    )
    has_numbers = documents.has_numbered_keys or any(documents.first_lines)
    has_place = has_numbers or any([profiles, documents.notes, documents.file_notes, of_files])
    built = BuiltSegment([(KEYS, block.data) for block in blocks], summary, not has_place, by_product)
    if keys:
        all_fields = file_fields.with_file_fields({name: name for name in of_files}, by_product)
        built.sections.append((KEY_HASHES, key_hashes.astype(np.uint32)))
        built.sections.append((PLACES, _packed_places(documents.first_lines)))
        built.sections.append((HASHES, record_hashes(all_fields, documents.texts)))
    return built
