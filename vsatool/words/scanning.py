"""A build's one reading of a corpus, for any model."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from vsatool.build.job import Job
from vsatool.core.errors import VsaError
from vsatool.readers.documents import SHARD_BYTES, CorpusInput, CorpusPart
from vsatool.readers.settings import TextSettings
from vsatool.words.lexicon import Lexicon

T = TypeVar("T")


class Scan:
    """A job's sources as a corpus, and the lexicon that grows as it is read."""

    def __init__(self, job: Job, settings: TextSettings) -> None:
        self._job = job
        self.files = CorpusInput(job.sources, settings, job.scratch)
        self.lexicon = Lexicon()

    def map(self, function: Callable[[CorpusPart], T]) -> Iterator[T]:
        """`function` of each part, in order, run on the workers.

        The caller must add each part's words to the lexicon, or the input is refused at the end for having none.
        """
        job = self._job
        tasks = ((part,) for part in self.files.parts())
        yield from job.map("reading", function, tasks, job.expected_shards(SHARD_BYTES))
        job.notes += self.files.notes
        if not self.lexicon.tokens:
            raise VsaError(f"{job.sources[0].name}: the input holds no words")
