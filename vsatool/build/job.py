"""What a model's build works with: its sources, the store's writer, workers and scratch space."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, TypeVar

from vsatool.build.cache import Cache
from vsatool.build.options import RunOptions
from vsatool.build.report import StandingNote
from vsatool.build.reuse import Done, SegmentBuilder, SegmentWriter, Task
from vsatool.build.workers import Workers, itself
from vsatool.core.parallel import tracked
from vsatool.readers.extraction import Extraction
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.sources import Source
from vsatool.readers.folder_listing import Folder
from vsatool.readers.folder_reading import cost_of
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

Item = TypeVar("Item")


@dataclass
class Job:
    sources: Sequence[Source | Folder]
    writer: Writer
    scratch: Callable[[], IO[bytes]]  # makes an unnamed file that lasts as long as the build
    workers: Workers
    run: RunOptions
    segments: SegmentWriter
    extraction: Extraction
    old_store: Store | None  # whatever its settings were, and even if nothing is to be reused
    old_cache: Cache  # which points into `old_store`
    cache: Cache  # for the next build
    journal_path: str  # for work that is too costly to lose; the file goes once the store is published
    notes: list[str] = field(default_factory=list)  # what was left out or guessed; the store keeps them
    file_notes: list[FileNote] = field(default_factory=list)  # those of the documents that were read
    standing_notes: list[StandingNote] = field(default_factory=list)
    items_in_folders: Counter[str] = field(default_factory=Counter)  # by label, if the items are not just the files
    describes_files: bool = False  # whether the store depends on their names and times, and not only on their content

    @property
    def files(self) -> list[Source]:
        """The sources, for a build that admits no folder."""
        return [source for source in self.sources if isinstance(source, Source)]

    @property
    def folders(self) -> list[Folder]:
        return [source for source in self.sources if isinstance(source, Folder)]

    def produce(
        self,
        stage: str,
        builders: Sequence[SegmentBuilder],
        tasks: Iterable[Task],
        total: int | None,
        load: Callable[[Any], Any] = itself,
    ) -> Iterator[Done]:
        """Builds each task's segments on the workers and writes them, or copies them from the last store."""
        return self.track(stage, self.segments.write(builders, tasks, load), total)

    def track(self, stage: str, items: Iterable[Item], total: int | None) -> Iterator[Item]:
        return tracked(stage, items, total, self.run.progress)

    def expected_shards(self, shard_bytes: int) -> int | None:
        """The number of shards, roughly; None if nobody is watching, or a source's size is unknown."""
        if self.run.progress is None:
            return None
        total_bytes = 0
        for source in self.sources:
            if isinstance(source, Folder):
                total_bytes += 2 * sum(map(cost_of, source.files))
                continue
            size = source.size()
            if size is None:
                return None
            total_bytes += size
        return total_bytes // shard_bytes + 1
