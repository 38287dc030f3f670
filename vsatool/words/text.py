"""What every word model starts from: a vocabulary, and the text as ids."""

from collections.abc import Iterator

import numpy as np

from vsatool.analysis.tokens import tokenize
from vsatool.build.job import Job, Spill
from vsatool.core.arrays import Bools
from vsatool.core.errors import VsaError
from vsatool.core.messages import setting
from vsatool.readers.documents import CorpusPart
from vsatool.store.strings import write_vocabulary
from vsatool.words.header import TextContents
from vsatool.words.lexicon import Counted, Numbered, counted
from vsatool.words.scanning import Scan
from vsatool.words.settings import WordSettings


class Text:
    """A corpus as word ids. The commonest words have the lowest ids, so that the gaps in a row of counts are small."""

    def __init__(self, job: Job, settings: WordSettings, unbound: frozenset[str]) -> None:
        """Reads the corpus. Its vocabulary leaves out rare words, and those in `unbound`."""
        self._job = job
        self._scan = Scan(job, settings)
        self._shards: Spill[Numbered] = job.spill()
        self._documents = 0
        lexicon = self._scan.lexicon
        for shard in self._scan.map(_count_words):
            self._shards.append(lexicon.add(shard))
            self._documents += len(shard.starts) - 1

        seen = lexicon.words
        is_bound = not_among(seen, unbound)
        is_kept = is_bound & (lexicon.counts >= settings.min_count)
        by_frequency = np.argsort(-lexicon.counts, kind="stable")
        kept = by_frequency[is_kept[by_frequency]]
        if not len(kept):
            raise VsaError(
                f"{job.sources[0].name}: no word but stop words occurs {settings.min_count} times or more; "
                f"lower {setting('min_count')}, or give more text"
            )

        self.words = [seen[number] for number in kept.tolist()]
        self.frequency = lexicon.counts[kept]
        self._rare_words = int(is_bound.sum()) - len(kept)
        self._ids = np.full(len(seen), -1, np.int32)  # for each word of the lexicon
        self._ids[kept] = np.arange(len(kept))

    @property
    def shard_count(self) -> int:
        return len(self._shards)

    def shards(self) -> Iterator[Numbered]:
        """A word outside the vocabulary is -1. It keeps its position, and so counts toward distances (§3.1)."""
        for shard in self._shards:
            yield shard._replace(known=self._ids[shard.known])

    def tracked_shards(self, stage: str) -> Iterator[Numbered]:
        """The shards, for a pass that reports its progress."""
        return self._job.track(stage, self.shards(), self.shard_count)

    def write_vocabulary(self, hidden: frozenset[str]) -> TextContents:
        """Writes the words and their frequencies, and which of them to keep out of ranked answers."""
        writer = self._job.writer
        hidden_ids = [number for number, word in enumerate(self.words) if word in hidden]
        write_vocabulary(writer, "words", self.words)
        writer.add("counts", self.frequency)
        writer.add("hidden", np.array(hidden_ids, np.int64))
        return TextContents(
            items=len(self.words),
            noun="words",
            documents=self._documents,
            tokens=self._scan.lexicon.tokens,
            unit=self._scan.files.unit,
            rare_words=self._rare_words,
        )


def not_among(words: list[str], excluded: frozenset[str]) -> Bools:
    if not excluded:  # which spares a loop over what may be millions of words
        return np.ones(len(words), bool)
    return np.array([word not in excluded for word in words])


def _count_words(part: CorpusPart) -> Counted:
    documents = part.read()
    return counted(tokenize(documents.texts, documents.place_of))
