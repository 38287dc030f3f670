"""What every word model starts from: a vocabulary, and the text as ids. The workers read the corpus once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vsatool.analysis.tokens import WRITTEN_WORDS
from vsatool.build.job import Job
from vsatool.build.workers import Arguments, Handle, TaskOutput, together
from vsatool.core.arrays import ArrayOf, Ints
from vsatool.core.errors import VsaError, setting
from vsatool.readers.documents import SHARD_BYTES, CorpusInput, CorpusPart
from vsatool.readers.files.notes import FileNote
from vsatool.store.sections import finish_strings, pack_text, write_vocabulary
from vsatool.store.writer import Writer
from vsatool.words.header import TextContents
from vsatool.words.numbering import (
    ChosenWords,
    Numbered,
    ShardText,
    WordCounts,
    choose_words,
    counted,
    merge_counts,
    numbered,
    split_words,
)
from vsatool.words.settings import WordSettings

T = TypeVar("T")
_FAN_IN = 16  # one task adds up the results of so many others, which bounds its memory

_Parts = list[tuple[str, ArrayOf[Any] | bytes]]  # of a store, each with its section's name


class _ShardSummary(NamedTuple):
    """All that the client learns of a shard."""

    documents: int
    tokens: int
    digest: int
    notes: tuple[str, ...]
    file_notes: tuple[FileNote, ...]


@dataclass
class _KeptShard:
    text: Handle[ShardText]
    digest: int
    renumberings: list[Handle[Ints]] = field(default_factory=list)  # one from each merge that took in its words


class _Branch(NamedTuple):
    """Consecutive shards whose words have been merged."""

    counts: Handle[WordCounts]
    shards: list[_KeptShard]
    digest: int = 0


def in_groups(items: list[T]) -> list[list[T]]:
    """As many at a time as one task should add up."""
    return [items[start : start + _FAN_IN] for start in range(0, len(items), _FAN_IN)]


def _merge_task(branches: list[_Branch]) -> tuple[Handle[list[WordCounts]], list[int]]:
    return together(branch.counts for branch in branches), [branch.digest for branch in branches]


def _renumber(branches: list[_Branch], renumberings: list[Handle[Ints]]) -> None:
    for branch, renumbering in zip(branches, renumberings, strict=True):
        for shard in branch.shards:
            shard.renumberings.append(renumbering)


def _read(part: CorpusPart) -> TaskOutput:
    documents = part.read()
    counts, text = counted(WRITTEN_WORDS.tokenize(documents.texts, documents.place_of))
    summary = _ShardSummary(len(text.starts) - 1, len(text.ids), text.digest, documents.notes, documents.file_notes)
    return TaskOutput(summary, [counts, text])


class Text:
    """A corpus as word ids. The commonest words have the lowest ids, so that the gaps in a row of counts are small."""

    def __init__(self, job: Job, settings: WordSettings, unbound: frozenset[str]) -> None:
        """Reads the corpus. Its vocabulary leaves out rare words, and those in `unbound`."""
        self._job = job
        self.runner = job.workers
        self._shards: list[_KeptShard] = []
        self._documents = 0
        self._tokens = 0
        files = CorpusInput(job.sources, settings, job.scratch, extraction=job.extraction)
        self._chosen = self._choose_words(self._scan(files), settings.min_count, unbound)
        self._unit = files.unit
        self.frequency = self._chosen.frequency
        if not len(self.frequency):
            raise VsaError(
                f"{job.sources[0].name}: no word but stop words occurs {settings.min_count} times or more; "
                f"lower {setting('min_count')}, or give more text"
            )

    @cached_property
    def words(self) -> list[str]:
        return split_words(self._chosen.words)

    @property
    def shard_count(self) -> int:
        return len(self._shards)

    def shard_tasks(self, stem_of: Ints | None = None) -> Iterator[Arguments]:
        """For each shard, the arguments of `numbered`, for a task of `runner`.

        A word outside the vocabulary is -1. It keeps its position, and so counts toward distances (§3.1).
        With `stem_of`, words take the numbers that it gives them.
        """
        last = [] if stem_of is None else [self.runner.share(np.append(stem_of, np.int32(-1)))]
        for shard in self._shards:
            yield shard.text, shard.digest, together([*shard.renumberings, *last])

    def tracked_shards(self, stage: str) -> Iterator[Numbered]:
        """Brings the shards to the client, for a pass that cannot be shared among workers."""
        return self._job.track(stage, self.runner.map(numbered, self.shard_tasks()), self.shard_count)

    def write_vocabulary(self, hidden: frozenset[str]) -> TextContents:
        """Writes the words and their frequencies, and which of them to keep out of ranked answers."""
        writer = self._job.writer
        ((parts, hidden_ids),) = self.runner.map(
            _packed_vocabulary, [(self._chosen.words, self._chosen.written, hidden)]
        )
        for name, part in parts:
            writer.add(name, part)
        writer.add("counts", self.frequency)
        writer.add("hidden", hidden_ids)
        return TextContents(
            items=len(self.frequency),
            noun="words",
            documents=self._documents,
            tokens=self._tokens,
            unit=self._unit,
            rare_words=self._chosen.rare_words,
        )

    def _scan(self, files: CorpusInput) -> list[_Branch]:
        """Reads the corpus on the workers, which keep each shard's text and the counts of its words."""
        job = self._job
        results = self.runner.keep(_read, ((part,) for part in files.parts()))
        branches = []
        notes: list[str] = []
        for summary, (counts, text) in job.track("reading", results, job.expected_shards(SHARD_BYTES)):
            shard = _KeptShard(text, summary.digest)
            self._shards.append(shard)
            branches.append(_Branch(counts, [shard], summary.digest))
            self._documents += summary.documents
            self._tokens += summary.tokens
            notes += summary.notes
            job.file_notes += summary.file_notes
        job.notes[:] = dict.fromkeys([*job.notes, *files.notes, *notes])
        if not self._tokens:
            raise VsaError(f"{job.sources[0].name}: the input holds no words")
        return branches

    def _choose_words(self, branches: list[_Branch], min_count: int, unbound: frozenset[str]) -> ChosenWords:
        """Merges the shards' words in a tree, and gives each shard its renumberings."""
        while len(branches) > _FAN_IN:
            branches = list(self._merged(branches))
        (last,) = self.runner.keep(choose_words, [(*_merge_task(branches), min_count, unbound)])
        _renumber(branches, last.handles)
        return last.summary

    def _merged(self, branches: list[_Branch]) -> Iterator[_Branch]:
        groups = in_groups(branches)
        results = self.runner.keep(merge_counts, map(_merge_task, groups))
        for group, result in zip(groups, results, strict=True):
            counts, *renumberings = result.handles
            _renumber(group, renumberings)
            yield _Branch(counts, [shard for branch in group for shard in branch.shards])


class _Recorder(Writer):
    """Collects on a worker the parts that the client is to write."""

    def __init__(self) -> None:
        super().__init__(write=lambda data: None)
        self.parts: _Parts = []

    def add(self, name: str, part: ArrayOf[Any] | bytes) -> int:
        self.parts.append((name, part))
        return super().add(name, part)


def _packed_vocabulary(joined_words: bytes, written: bytes, hidden: frozenset[str]) -> tuple[_Parts, Ints]:
    """The parts that hold the words, and the ids of the hidden ones."""
    words = split_words(joined_words)
    recorder = _Recorder()
    write_vocabulary(recorder, "words", words)
    forms = zip(split_words(written), words, strict=True)
    blocks = pack_text("" if form == word else form for form, word in forms)
    for block in blocks:
        recorder.add("written", block.data)
    finish_strings(recorder, "written", [block.size for block in blocks])
    hidden_ids = [number for number, word in enumerate(words) if word in hidden]
    return recorder.parts, np.array(hidden_ids, np.int64)
