"""What a model's build works with: its sources, the store's writer, workers and scratch space."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, TypeVar

from vsatool.build.cache import SegmentExtracts
from vsatool.build.cuts import Cuts
from vsatool.build.report import StandingNote
from vsatool.build.reuse import (
    BuiltSegment,
    Fingerprint,
    PreviousBuild,
    Readable,
    SegmentBuilder,
    SegmentWriter,
    Task,
    fingerprint_of,
)
from vsatool.build.workers import Spill, Workers
from vsatool.core.parallel import Progress, tracked
from vsatool.readers.extraction import Extraction
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.sources import Source
from vsatool.readers.folder_listing import Folder
from vsatool.readers.folder_reading import cost_of
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

Item = TypeVar("Item")
SomePart = TypeVar("SomePart", bound=Readable)


@dataclass
class Job:
    sources: Sequence[Source | Folder]
    writer: Writer
    notes: list[str]  # what was left out or guessed; the store keeps them
    scratch: Callable[[], IO[bytes]]  # makes an unnamed file that lasts as long as the build
    workers: Workers
    _progress: Progress | None
    _segment_writer: SegmentWriter
    extraction: Extraction
    cuts: Cuts
    previous: PreviousBuild | None  # the last store, if its segments may be copied
    last_store: Store | None  # whatever its settings were, unless nothing is to be reused
    replaced_store: Store | None  # even if nothing is to be reused
    journal_path: str  # for work that is too costly to lose; the file goes once the store is published
    file_notes: list[FileNote] = field(default_factory=list)  # those of the documents that were read
    standing_notes: list[StandingNote] = field(default_factory=list)
    extracts: list[SegmentExtracts] = field(default_factory=list)  # for the next build
    items_in_folders: Counter[str] = field(default_factory=Counter)  # by label, if the items are not just the files
    describes_files: bool = False  # whether the store depends on their names and times, and not only on their content

    @property
    def files(self) -> list[Source]:
        """The sources, for a build that admits no folder."""
        return [source for source in self.sources if isinstance(source, Source)]

    @property
    def folders(self) -> list[Folder]:
        return [source for source in self.sources if isinstance(source, Folder)]

    @property
    def is_local(self) -> bool:
        return self.workers.is_local

    def spill(self) -> Spill[Any]:
        return Spill(self.scratch())

    def map(
        self, stage: str, function: Callable[..., Item], tasks: Iterable[tuple[Any, ...]], total: int | None
    ) -> Iterator[Item]:
        """`function(*task)` for each task, in order, on the workers. For a cluster, both must be picklable."""
        return self.track(stage, self.workers.map(function, tasks), total)

    def produce(
        self, stage: str, builders: Sequence[SegmentBuilder], tasks: Iterable[Task], total: int | None
    ) -> Iterator[list[BuiltSegment]]:
        """Builds each task's segments on the workers and writes them, or copies them from the last store."""
        return self.track(stage, self._segment_writer.write_segments(builders, tasks), total)

    def read_parts(
        self,
        builders: Sequence[SegmentBuilder],
        parts: Iterable[SomePart],
        total: int | None,
        prepare: Callable[[SomePart], Readable] = lambda part: part,
    ) -> Iterator[tuple[SomePart, Fingerprint | None, list[BuiltSegment]]]:
        """Yields each part with its fingerprint and segments. Only a part that must be read is prepared."""
        in_flight: deque[tuple[SomePart, Fingerprint | None]] = deque()

        def tasks() -> Iterator[Task]:
            for part in parts:
                fingerprint = fingerprint_of(part)
                in_flight.append((part, fingerprint))
                yield Task(fingerprint, partial(prepare, part))

        for segments in self.produce("reading", builders, tasks(), total):
            part, fingerprint = in_flight.popleft()
            yield part, fingerprint, segments

    def track(self, stage: str, items: Iterable[Item], total: int | None) -> Iterator[Item]:
        return tracked(stage, items, total, self._progress)

    def report(self, stage: str, done: int, total: int) -> None:
        if self._progress is not None:
            self._progress(stage, done, total)

    def expected_shards(self, shard_bytes: int) -> int | None:
        """The number of shards, roughly; None if nobody is watching, or a source's size is unknown."""
        if self._progress is None:
            return None
        total_bytes = 0
        for source in self.sources:
            size = 2 * sum(map(cost_of, source.files)) if isinstance(source, Folder) else source.size()
            if size is None:
                return None
            total_bytes += size
        return total_bytes // shard_bytes + 1
