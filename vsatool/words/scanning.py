"""Reading a corpus once, for any model."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from vsatool.build.session import Job
from vsatool.core.errors import VsaError
from vsatool.readers.documents import SHARD_BYTES, CorpusFiles, Piece
from vsatool.readers.frames import as_text_table
from vsatool.readers.settings import TextSettings
from vsatool.words.lexicon import Lexicon

T = TypeVar("T")


class Scan:
    def __init__(self, job: Job, settings: TextSettings) -> None:
        self._job = job
        sources = [
            one if one.in_folder else as_text_table(one, settings.sheet, job.scratch, job.notes) for one in job.sources
        ]
        self.files = CorpusFiles(sources, settings)
        self.lexicon = Lexicon()

    def map(self, function: Callable[[list[Piece]], T]) -> Iterator[T]:
        """`function` of each shard. The caller adds what it counted to the lexicon."""
        tasks = ((pieces,) for pieces in self.files.shards())
        yield from self._job.map("reading", function, tasks, self._job.expected_shards(SHARD_BYTES))
        self._job.notes += self.files.notes
        if not self.lexicon.tokens:
            raise VsaError(f"{self._job.sources[0].name}: the input holds no words")
