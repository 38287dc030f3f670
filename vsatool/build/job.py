"""What a model's build works with: its sources, the store's writer, the last store, workers and scratch space."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import IO, Any, TypeVar

from vsatool.build.cache import Cache, journal_path, read_cache
from vsatool.build.cluster import cluster_workers
from vsatool.build.options import RunOptions
from vsatool.build.report import StandingNote
from vsatool.build.reuse import Done, SegmentBuilder, SegmentWriter, Task
from vsatool.build.workers import Workers, itself
from vsatool.core.errors import VsaError
from vsatool.core.parallel import default_threads, thread_pool, tracked
from vsatool.readers.extraction import Extraction
from vsatool.readers.files.notes import FileNote
from vsatool.readers.folder_reading import cost_of
from vsatool.readers.gathering import Inputs
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

Item = TypeVar("Item")


class Job(ExitStack):
    """All that it opens or starts lasts until it is closed."""

    def __init__(self, path: str, run: RunOptions, settings_digest: str, extractors: Any) -> None:
        super().__init__()
        self.path = path
        self.run = run
        self.journal_path = journal_path(path)  # for work that is too costly to lose, until the store is published
        self._extractors = extractors
        self.old_store: Store | None = None  # whatever its settings were, and even if nothing is to be reused
        with suppress(VsaError):
            self.old_store = self.enter_context(Store(path))
        self.old_cache = read_cache(path)
        if run.force or self.old_cache.settings != settings_digest:
            self.old_cache = Cache(settings_digest)
        if self.old_store is None or self.old_store.checksum != self.old_cache.store_checksum:
            self.old_cache.segments, self.old_cache.extracts = {}, []  # which point into another store

    def begin(self, inputs: Inputs, writer: Writer) -> None:
        """Starts an attempt at the store, and forgets any earlier one."""
        self.sources, self.files, self.folders = inputs.sources, inputs.files, inputs.folders
        self.writer = writer
        self.segments = SegmentWriter(writer, self.workers, self.old_store, self.old_cache.segments)
        self.cache = Cache(self.old_cache.settings, self.old_cache.digests_by_stamp)  # for the next build
        self.notes: list[str] = []  # what was left out or guessed; the store keeps them
        self.file_notes: list[FileNote] = []  # those of the documents that were read
        self.standing_notes: list[StandingNote] = []
        self.items_in_folders: Counter[str] = Counter()  # by label, if the items are not just the files
        self.describes_files = False  # whether the store depends on their names and times, besides their content

    @cached_property
    def workers(self) -> Workers:
        """Started on first use, so that a build with nothing to do starts none."""
        if self.run.scheduler:
            return self.enter_context(cluster_workers(self.run.scheduler, self.run.jobs, self.scratch))
        threads = self.run.jobs or default_threads()
        return Workers(self.enter_context(thread_pool(threads)), threads + 1, self.scratch)

    @cached_property
    def extraction(self) -> Extraction:
        """The extractors' processes. They start after the workers, so that an interrupt ends them first."""
        return self.enter_context(Extraction(self.run.jobs or default_threads(), self._extractors))

    def scratch(self) -> IO[bytes]:
        """An unnamed file beside the store: the usual temporary folder may live in memory."""
        return self.enter_context(tempfile.TemporaryFile(dir=os.path.dirname(self.path)))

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
        sizes = [source.size() for source in self.files] if self.run.progress else [None]
        if None in sizes:
            return None
        in_folders = sum(cost_of(file) for folder in self.folders for file in folder.files)
        return (sum(filter(None, sizes)) + 2 * in_folders) // shard_bytes + 1
