"""A build's one reading of a corpus, and the merging of its shards' words. Both are the workers' work."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from vsatool.analysis.tokens import WHOLE_WORDS
from vsatool.build.job import Job
from vsatool.build.keeping import Handle, Keeper, Made, together
from vsatool.core.arrays import Ints
from vsatool.core.errors import VsaError
from vsatool.readers.documents import SHARD_BYTES, CorpusInput, CorpusPart
from vsatool.readers.files.notes import FileNote
from vsatool.readers.settings import TextSettings
from vsatool.words.lexicon import ChosenWords, ShardText, WordCounts, choose_words, counted, merge_counts

T = TypeVar("T")
_FAN_IN = 16  # one task adds up the results of so many others, which bounds its memory


class _Outline(NamedTuple):
    """All that the client learns of a shard."""

    documents: int
    tokens: int
    digest: int
    notes: tuple[str, ...]
    file_notes: tuple[FileNote, ...]


@dataclass
class KeptShard:
    text: Handle[ShardText]
    digest: int
    renumberings: list[Handle[Ints]] = field(default_factory=list)  # one from each merge that took in its words


class _Branch(NamedTuple):
    """Consecutive shards whose words have been merged."""

    counts: Handle[WordCounts]
    shards: list[KeptShard]
    digest: int = 0


class Scan:
    """A job's sources, read as a corpus."""

    def __init__(self, job: Job, keeper: Keeper, settings: TextSettings) -> None:
        self._keeper = keeper
        self._branches: list[_Branch] = []
        self.shards: list[KeptShard] = []
        self.documents = 0
        self.tokens = 0

        files = CorpusInput(job.sources, settings, job.scratch, extraction=job.extraction)
        results = keeper.keep(_read, ((part,) for part in files.parts()))
        notes: list[str] = []
        for outline, (counts, text) in job.track("reading", results, job.expected_shards(SHARD_BYTES)):
            shard = KeptShard(text, outline.digest)
            self.shards.append(shard)
            self._branches.append(_Branch(counts, [shard], outline.digest))
            self.documents += outline.documents
            self.tokens += outline.tokens
            notes += outline.notes
            job.file_notes += outline.file_notes
        job.notes[:] = dict.fromkeys([*job.notes, *files.notes, *notes])
        self.unit = files.unit
        if not self.tokens:
            raise VsaError(f"{job.sources[0].name}: the input holds no words")

    def choose_words(self, min_count: int, unbound: frozenset[str]) -> ChosenWords:
        """Merges the shards' words in a tree, and gives each shard its renumberings. It can be done once."""
        branches, self._branches = self._branches, []
        while len(branches) > _FAN_IN:
            branches = list(self._merged(branches))
        (last,) = self._keeper.keep(choose_words, [(*_merge_task(branches), min_count, unbound)])
        _renumber(branches, last.handles)
        return last.summary

    def _merged(self, branches: list[_Branch]) -> Iterator[_Branch]:
        groups = in_groups(branches)
        results = self._keeper.keep(merge_counts, map(_merge_task, groups))
        for group, result in zip(groups, results, strict=True):
            counts, *renumberings = result.handles
            _renumber(group, renumberings)
            yield _Branch(counts, [shard for branch in group for shard in branch.shards])


def in_groups(items: list[T]) -> list[list[T]]:
    """As many at a time as one task should add up."""
    return [items[start : start + _FAN_IN] for start in range(0, len(items), _FAN_IN)]


def _merge_task(branches: list[_Branch]) -> tuple[Handle[list[WordCounts]], list[int]]:
    return together(branch.counts for branch in branches), [branch.digest for branch in branches]


def _renumber(branches: list[_Branch], renumberings: list[Handle[Ints]]) -> None:
    for branch, renumbering in zip(branches, renumberings, strict=True):
        for shard in branch.shards:
            shard.renumberings.append(renumbering)


def _read(part: CorpusPart) -> Made:
    documents = part.read()
    counts, text = counted(WHOLE_WORDS.tokenize(documents.texts, documents.place_of))
    outline = _Outline(len(text.starts) - 1, len(text.ids), text.digest, documents.notes, documents.file_notes)
    return Made(outline, [counts, text])
