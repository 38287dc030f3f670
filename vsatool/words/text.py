"""What every word model starts from: a vocabulary, and the text as ids. The workers read the corpus once."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from vsatool.build.job import Job
from vsatool.build.workers import Arguments, Handle, KeptOutput, Shuffle, TaskOutput, together
from vsatool.core.arrays import Ints
from vsatool.core.errors import VsaError, setting
from vsatool.readers.documents import SHARD_BYTES, CorpusInput
from vsatool.store.sections import finish_strings, pack_text, write_vocabulary
from vsatool.store.writer import Writer
from vsatool.words.header import TextContents
from vsatool.words.numbering import Shard, choose_words, merge_counts, numbered, read_shard, split_words
from vsatool.words.settings import WordSettings

T = TypeVar("T")
_FAN_IN = 16  # one task adds up the results of so many others, which bounds its memory

_Kept = tuple[Handle[Any], int]  # something that a worker keeps, and the digest that it must have


def in_groups(items: list[T]) -> list[list[T]]:
    """As many at a time as one task should add up."""
    return [items[start : start + _FAN_IN] for start in range(0, len(items), _FAN_IN)]


def _merge_task(counts: list[_Kept]) -> Arguments:
    handles, digests = zip(*counts, strict=True)
    return together(handles), digests


def _on_numbered(shard: Shard, digest: int, renumberings: list[Ints], task: Callable[..., T], *arguments: Any) -> T:
    return task(numbered(shard, digest, renumberings), *arguments)


class Text:
    """A corpus as word ids. The commonest words have the lowest ids, so that the gaps in a row of counts are small."""

    def __init__(self, job: Job, settings: WordSettings, unbound: frozenset[str]) -> None:
        """Reads the corpus. Its vocabulary leaves out rare words, and those in `unbound`."""
        self.job = job
        self._shards: list[_Kept] = []
        self._renumberings: list[list[Handle[Ints]]] = []  # for each level of the tree of merges, one for each input
        self._documents = self._tokens = 0
        self._files = CorpusInput(job.sources, settings, job.scratch, extraction=job.extraction)
        counts = self._scan()
        while len(counts) > _FAN_IN:
            counts = self._merged(counts)
        (last,) = job.workers.keep(choose_words, [(*_merge_task(counts), settings.min_count, unbound)])
        self._renumberings.append(last.handles)
        self._joined, self._written, self.frequency, self._rare_words = last.summary
        self.words = split_words(self._joined)
        if not self.words:
            raise VsaError(
                f"{job.sources[0].name}: no word but stop words occurs {settings.min_count} times or more; "
                f"lower {setting('min_count')}, or give more text"
            )

    def deal(
        self, stage: str, task: Callable[..., TaskOutput], *arguments: Any, to: Shuffle, stem_of: Ints | None = None
    ) -> list[KeptOutput]:
        """Runs `task(shard, *arguments)` on the workers. With `stem_of`, words take the numbers that it gives them."""
        tasks = ((*shard, task, *arguments) for shard in self._shard_tasks(stem_of))
        return list(self.job.track(stage, self.job.workers.keep(_on_numbered, tasks, to), len(self._shards)))

    def shards(self, stage: str) -> Iterator[Shard]:
        """Brings the shards to the client, for a pass that cannot be shared among workers."""
        return self.job.track(stage, self.job.workers.map(numbered, self._shard_tasks()), len(self._shards))

    def write_vocabulary(self, hidden: frozenset[str]) -> TextContents:
        """Writes the words and their frequencies, and which of them to keep out of ranked answers."""
        (parts,) = self.job.workers.map(_vocabulary_parts, [(self._joined, self._written, self.frequency, hidden)])
        for name, part in parts:
            self.job.writer.add(name, part)
        return TextContents(
            items=len(self.words),
            noun="words",
            documents=self._documents,
            tokens=self._tokens,
            unit=self._files.unit,
            rare_words=self._rare_words,
        )

    def _scan(self) -> list[_Kept]:
        """Reads the corpus on the workers, which keep each shard's text and the counts of its words."""
        job = self.job
        results = job.workers.keep(read_shard, ((part,) for part in self._files.parts()))
        all_counts = []
        notes: list[str] = []
        for summary, (counts, text) in job.track("reading", results, job.expected_shards(SHARD_BYTES)):
            self._shards.append((text, summary.digest))
            all_counts.append((counts, summary.digest))
            self._documents += summary.documents
            self._tokens += summary.tokens
            notes += summary.notes
            job.file_notes += summary.file_notes
        job.notes[:] = dict.fromkeys([*job.notes, *self._files.notes, *notes])
        if not self._tokens:
            raise VsaError(f"{job.sources[0].name}: the input holds no words")
        return all_counts

    def _merged(self, counts: list[_Kept]) -> list[_Kept]:
        """The next level of the tree in which the shards' words are merged."""
        results = list(self.job.workers.keep(merge_counts, map(_merge_task, in_groups(counts))))
        self._renumberings.append([renumbering for result in results for renumbering in result.handles[1:]])
        return [(result.handles[0], 0) for result in results]

    def _shard_tasks(self, stem_of: Ints | None = None) -> Iterator[Arguments]:
        """For each shard, the arguments of `numbered`."""
        last = [] if stem_of is None else [self.job.workers.share(np.append(stem_of, np.int32(-1)))]
        for number, shard in enumerate(self._shards):
            path = [level[number // _FAN_IN**height] for height, level in enumerate(self._renumberings)]
            yield *shard, together(path + last)


class _Recorder(Writer):
    """Collects on a worker the parts that the client is to write."""

    def __init__(self) -> None:
        super().__init__(write=lambda data: None)
        self.parts: list[tuple[str, Any]] = []

    def add(self, name: str, part: Any) -> int:
        self.parts.append((name, part))
        return super().add(name, part)


def _vocabulary_parts(joined: bytes, written: bytes, frequency: Ints, hidden: frozenset[str]) -> list[tuple[str, Any]]:
    """Sorts and packs the words, which would add a quarter to the work of a cluster's client."""
    words = split_words(joined)
    recorder = _Recorder()
    write_vocabulary(recorder, "words", words)
    forms = zip(split_words(written), words, strict=True)
    blocks = pack_text("" if form == word else form for form, word in forms)
    for block in blocks:
        recorder.add("written", block.data)
    finish_strings(recorder, "written", [block.size for block in blocks])
    recorder.add("counts", frequency)
    recorder.add("hidden", np.flatnonzero([word in hidden for word in words]))
    return recorder.parts
