"""The vectors of a store with meaning.

Texts are cut into passages segment by segment. Then the passages that neither the last store nor the journal has are
encoded in small tasks, whatever segment they are of, so that even a small input keeps every worker busy.

The journal serves the next build, should this one never publish its store. It is records of one size, each with its
own checksum, so damage loses only the records that it touches. It holds no text. It is not synced, and a build that
cannot write it goes on without.
"""

import os
import struct
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

import msgspec
import numpy as np
import regex
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from vsatool.analysis.placeholders import is_missing
from vsatool.build.job import Job
from vsatool.build.options import ENCODING_PASSAGES
from vsatool.build.reuse import BuiltSegment, SegmentBuilder, SourceChanged, as_task
from vsatool.build.workers import Spill
from vsatool.columns.column import Column
from vsatool.columns.profile import Profile
from vsatool.core.arrays import Bytes, Ints, Vectors, batches, offsets_of
from vsatool.core.errors import VsaError, setting
from vsatool.meaning.choosing import Chosen, fetch_if_missing
from vsatool.meaning.cutting import Passage
from vsatool.meaning.encoder import DIM, Encoder, open_encoder
from vsatool.readers.reader import Documents
from vsatool.records.building.cells import CellsBuild
from vsatool.records.stored import MEANING, MeaningContents, meaning_section
from vsatool.store.encoder_model import EncoderModel
from vsatool.store.reader import Store
from vsatool.store.sections import narrowed

_VERSION = 1  # of how a model's output becomes bits; vectors of another version are not reused
_RECORD = struct.Struct(f"<Q{DIM // 8}sQ")  # in the journal: a passage's digest, its vector, and their checksum
_opening = threading.Lock()

DIGESTS = ".digests"  # after the name of a section of vectors

_TOKENS_IN_A_TASK = 2048  # a quarter of a second, which is about what an interruption waits for, and a kill loses
_TASKS_FOR_A_WORKER = 4  # at least, so that they end together

_KINDS = ("document", "text", "category")
_FIELDS_OF_FILES = ("title", "subject")
_LEAST_SHARE_OF_CELLS = 1 / 3
_WORDS_FOR_AN_ADDRESS = 4  # a name that comes with an address has no more
_LONGEST_CODE = 3  # in capitals, as an airport's is

_ADDRESS = regex.compile(r"\w@[\w-]+\.\w")
_PATH = regex.compile(r"^(?:[~.]{0,2}/|[A-Za-z]:\\|\\\\|\w+://)\S*$|^[^\s/\\]*[/\\].*\.\w{1,5}$")
_SEPARATORS = regex.compile(r"[\s/|,;&>_]+")
_WORD = regex.compile(r"\p{P}*(\p{L}[\p{L}\p{M}'’-]{2,})\p{P}*")
_UNSPACED_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_ANSWERS = {"yes", "true", "false", "none", "null", "nan"}


_Known = Iterator[tuple[int, bytes]]  # vectors, each after the digest of its model and passage


class _Part(NamedTuple):
    """The passages of one section in one segment."""

    section: str
    digests: Ints
    tokens: Ints  # none for a segment that was reused, and so never read
    load_texts: Callable[[], list[str]]


class _Cells(NamedTuple):
    """One column of one segment."""

    section: str
    distinct: list[str]
    codes: Bytes | None  # if the store would otherwise lack them


class MeaningBuild:
    def __init__(self, job: Job, chosen: Chosen, keeps_source: bool) -> None:
        job.notes += chosen.notes
        self._job = job
        self._model = chosen.model
        self._keeps_source = keeps_source
        self._parts: list[_Part] = []
        self._texts = Spill(job.scratch())
        self._column_names: list[str] = []

    def document_cutter(self) -> SegmentBuilder:
        """The step that cuts a segment's documents into passages, for `add`."""
        return SegmentBuilder(partial(_cut_documents, self._model, self._keeps_source))

    def add(self, built: BuiltSegment) -> None:
        for name, digests in built.sections:
            if name.endswith(DIGESTS):
                section = name.removesuffix(DIGESTS)
                passages: list[Passage] = [] if built.is_reused else built.by_product[section]
                tokens = np.array([passage.tokens for passage in passages], np.uint32)
                load_texts = self._texts.keep([passage.text for passage in passages])
                self._parts.append(_Part(section, np.array(digests), tokens, load_texts))

    def add_columns(self, columns: Sequence[Column], cells: CellsBuild, homes: Mapping[str, str]) -> None:
        """Cuts the cells of the wordy columns into passages, once those have been written."""
        numbers = _wordy_columns(columns, cells.profiles, homes)
        self._column_names = [columns[number].name for number in numbers]
        if not numbers:
            return

        def cells_of(segment: int) -> Iterator[_Cells]:
            for number in numbers:
                packed = cells.packed(segment, number)
                has_codes = self._keeps_source or columns[number].is_key
                yield _Cells(meaning_section(number), packed.distinct(), None if has_codes else narrowed(packed.codes))

        builder = SegmentBuilder(partial(_cut_cells, self._model))
        by_segment = map(cells_of, range(len(cells.sizes)))
        tasks = (as_task(list(of_segment)) for of_segment in by_segment)
        for _, _, (built,) in self._job.produce("cutting", [builder], tasks, len(cells.sizes)):
            self.add(built)

    def finish(self) -> MeaningContents:
        """Encodes what is new, and writes all the vectors."""
        job = self._job
        if not self._parts:
            remedy = f"{setting('type', {'COL': 'document'})} has a column encoded whatever it holds"
            raise VsaError(f"{setting('meaning')}: no column with a weight holds words; {remedy}")
        vectors = dict(_journalled(job.journal_path))
        if job.old_store is not None and not job.run.force:
            vectors.update(_stored(job.old_store))
        vectors.update(self._encoded([(part, _claimed(part, vectors)) for part in self._parts]))
        for part in self._parts:
            joined = b"".join(map(vectors.__getitem__, part.digests.tolist()))
            job.writer.add(part.section, np.frombuffer(joined, np.uint64).reshape(-1, DIM // 64))
        passages = sum(len(part.digests) for part in self._parts)
        return MeaningContents(passages=passages, columns=tuple(self._column_names))

    def _encoded(self, new_passages: list[tuple[_Part, Ints]]) -> _Known:
        job = self._job
        total = sum(int(part.tokens[positions].sum()) for part, positions in new_passages)
        if not total:
            return
        task_tokens = min(_TOKENS_IN_A_TASK, total // (_TASKS_FOR_A_WORKER * job.workers.ahead))
        in_flight: deque[tuple[list[int], int]] = deque()

        def tasks() -> Iterator[tuple[list[str]]]:
            for part, positions in new_passages:
                texts = part.load_texts()
                for start, stop in batches(offsets_of(part.tokens[positions]), task_tokens):
                    chosen = positions[start:stop]
                    in_flight.append((part.digests[chosen].tolist(), int(part.tokens[chosen].sum())))
                    yield ([texts[position] for position in chosen.tolist()],)

        report = job.run.progress or (lambda *_: None)
        done = 0
        report(ENCODING_PASSAGES, done, total)
        for vectors in job.workers.map(partial(encode_passages, self._model), tasks()):
            digests, tokens = in_flight.popleft()
            _append_to_journal(job.journal_path, _paired(digests, vectors))
            yield from _paired(digests, vectors)
            done += tokens
            report(ENCODING_PASSAGES, done, total)


def _claimed(part: _Part, vectors: dict[int, bytes]) -> Ints:
    """The positions of the passages that are new to `vectors`, which gets a blank for each."""
    positions = []
    for position, digest in enumerate(part.digests.tolist()):
        if digest not in vectors:
            vectors[digest] = b""
            positions.append(position)
    if positions and not len(part.tokens):
        raise SourceChanged("the last store has lost the vectors of a segment that was reused")
    return np.array(positions, int)


def _paired(digests: list[int], vectors: Vectors) -> _Known:
    return zip(digests, map(np.ndarray.tobytes, vectors), strict=True)


def _stored(store: Store) -> _Known:
    """The undamaged vectors of a store, whatever its settings were, since a digest covers the model."""
    names = [name for name in store.header.sections if name.startswith(MEANING) and name.endswith(DIGESTS)]
    for name in names:
        for segment in range(store.count(name)):
            with suppress(VsaError):
                digests = store.array(name, np.uint64, segment).tolist()
                yield from _paired(digests, store.array(name.removesuffix(DIGESTS), np.uint64, segment))


def _journalled(path: str) -> _Known:
    with suppress(OSError), open(path, "rb", opener=_open_privately) as file:
        while len(record := file.read(_RECORD.size)) == _RECORD.size:
            digest, vector, checksum = _RECORD.unpack(record)
            if xxh3_64_intdigest(vector, digest) == checksum:
                yield digest, vector


def _append_to_journal(path: str, known: _Known) -> None:
    records = [_RECORD.pack(digest, vector, xxh3_64_intdigest(vector, digest)) for digest, vector in known]
    with suppress(OSError), open(path, "ab", opener=_open_privately) as file:
        rest_of_torn_record = -file.tell() % _RECORD.size
        file.write(bytes(rest_of_torn_record) + b"".join(records))


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)


def encode_passages(model: EncoderModel, passages: Sequence[str]) -> Vectors:
    with _opening:
        encoder = _opened(model)
    return encoder.passage_bits(passages)


@lru_cache(1)
def _opened(model: EncoderModel) -> Encoder:
    fetch_if_missing(model)  # as it may be on a cluster's worker
    return open_encoder(model)


def _cut_documents(model: EncoderModel, keeps_source: bool, documents: Documents) -> BuiltSegment:
    built = BuiltSegment([], by_product={})
    if documents.keys:
        _add_passages(built, MEANING, model, map(bytes.decode, documents.texts))
        if keeps_source:
            starts = [passage.start for passage in built.by_product[MEANING]]
            built.sections.append((f"{MEANING}.starts", np.array(starts, np.uint32)))
    return built


def _cut_cells(model: EncoderModel, columns: list[_Cells]) -> BuiltSegment:
    built = BuiltSegment([], by_product={})
    for column in columns:
        _add_passages(built, column.section, model, ["" if is_missing(cell) else cell for cell in column.distinct])
        if column.codes is not None:
            built.sections.append((f"{column.section}.codes", column.codes))
    return built


def _add_passages(built: BuiltSegment, section: str, model: EncoderModel, texts: Iterable[str]) -> None:
    """A passage's digest is the same wherever the model's files lie, and whatever the model does to queries."""
    with _opening:
        cutter = _opened(model).passage_cutter
    by_text = [list(cutter.passages(text)) for text in texts]
    passages = built.by_product[section] = [passage for of_text in by_text for passage in of_text]
    essence = replace(model, name="", revision=None, network=(), query_prompt="", query_centre=b"")
    seed = xxh3_64_intdigest(msgspec.msgpack.encode(essence), _VERSION)
    digests = [xxh3_64_intdigest(passage.text.encode(), seed) for passage in passages]
    built.sections.append((f"{section}.bounds", offsets_of(list(map(len, by_text))).astype(np.uint32)))
    built.sections.append((section + DIGESTS, np.array(digests, np.uint64)))


def _wordy_columns(columns: Sequence[Column], profiles: Mapping[str, Profile], homes: Mapping[str, str]) -> list[int]:
    """The numbers of the columns that are worth encoding. `homes` hold the fields of files, and have no profiles."""
    titles = {homes[name] for name in _FIELDS_OF_FILES if name in homes}
    numbers = []
    for number, column in enumerate(columns):
        if column.kind not in _KINDS or column.weight <= 0:
            continue
        is_asked_for = column.kind == "document" and not column.inferred
        sample = profiles[column.name].sample if column.name in profiles else {}
        holds_words = sum(map(is_wordy, sample)) > _LEAST_SHARE_OF_CELLS * len(sample)
        if is_asked_for or column.name in titles or holds_words:
            numbers.append(number)
    return numbers


def is_wordy(cell: str) -> bool:
    if _PATH.search(cell):
        return False
    words = sum(map(_is_word, _SEPARATORS.split(cell)))
    return words > _WORDS_FOR_AN_ADDRESS * len(_ADDRESS.findall(cell))


def _is_word(piece: str) -> bool:
    if _UNSPACED_WORD.search(piece):
        return True
    found = _WORD.fullmatch(piece)
    if found is None:
        return False
    word = found[1]
    is_code = word.isupper() and len(word) <= _LONGEST_CODE
    return not is_code and word.lower() not in _ANSWERS
