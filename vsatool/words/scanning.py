"""Reading a corpus once, for any model."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from vsatool.build.session import Job
from vsatool.core.errors import VsaError
from vsatool.readers.documents import SHARD_BYTES, CorpusInput, CorpusPart
from vsatool.readers.settings import TextSettings
from vsatool.words.lexicon import Lexicon

T = TypeVar("T")


class Scan:
    def __init__(self, job: Job, settings: TextSettings) -> None:
        self._job = job
        self.files = CorpusInput(job.sources, settings, job.scratch)
        self.lexicon = Lexicon()

    def map(self, function: Callable[[CorpusPart], T]) -> Iterator[T]:
        """`function` of each shard. The caller adds what it counted to the lexicon."""
        tasks = ((part,) for part in self.files.parts())
        yield from self._job.map("reading", function, tasks, self._job.expected_shards(SHARD_BYTES))
        self._job.notes += self.files.notes
        if not self.lexicon.tokens:
            raise VsaError(f"{self._job.sources[0].name}: the input holds no words")
