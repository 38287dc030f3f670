"""Numbering a corpus's words: each shard's own, and the vocabulary that they add up to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64

from vsatool.analysis.tokens import WRITTEN_WORDS, fold
from vsatool.build.workers import TaskOutput
from vsatool.core.arrays import Ints, ragged
from vsatool.core.errors import VsaError
from vsatool.kernels.strings import WordNumbers
from vsatool.kernels.texts import tally
from vsatool.readers.documents import CorpusPart
from vsatool.readers.files.notes import FileNote


class WordCounts(NamedTuple):
    """The written forms of one shard or of several, in order of first sight."""

    words: bytes  # with a NUL after each
    counts: Ints
    digest: int = 0  # of the shard, if it is one


class Shard(NamedTuple):
    """Some of the text. At first it numbers its words by itself, so that no worker waits for another."""

    ids: Ints  # a word outside the vocabulary is -1. It keeps its position, and so counts toward distances (§3.1)
    starts: Ints  # the offsets of the documents in `ids`
    digest: int


class _Summary(NamedTuple):
    """All that the client learns of a shard."""

    documents: int
    tokens: int
    digest: int
    notes: tuple[str, ...]
    file_notes: tuple[FileNote, ...]


def read_shard(part: CorpusPart) -> TaskOutput:
    """Keeps the counts of a shard's words, and its text."""
    documents = part.read()
    tokens = WRITTEN_WORDS.tokenize(documents.texts, documents.place_of)
    size = len(tokens.words)
    ids = tokens.ids.astype(np.uint16) if size <= 1 << 16 else tokens.ids  # half as much to keep between passes
    counts = tally(tokens.ids, tokens.starts, np.zeros(size)).counts
    words = _joined(tokens.words)
    hasher = xxh3_64(words)
    hasher.update(np.ascontiguousarray(ids).data)
    hasher.update(tokens.starts.tobytes())
    digest = hasher.intdigest()
    summary = _Summary(len(tokens.starts) - 1, len(ids), digest, documents.notes, documents.file_notes)
    return TaskOutput(summary, [WordCounts(words, counts, digest), Shard(ids, tokens.starts, digest)])


def merge_counts(parts: list[WordCounts], digests: list[int]) -> TaskOutput:
    """Keeps the parts' sum, and then for each part the numbers that its words have in the sum."""
    numbering = WordNumbers()
    numbers_by_part = [numbering.of(part.words) for part in parts]
    counts = np.zeros(len(numbering), np.int64)
    for part, numbers, digest in zip(parts, numbers_by_part, digests, strict=True):
        _check_same_reading(part.digest, digest)
        counts[numbers] += part.counts
    return TaskOutput(None, [WordCounts(numbering.joined(), counts), *numbers_by_part])


def choose_words(parts: list[WordCounts], digests: list[int], min_count: int, unbound: frozenset[str]) -> TaskOutput:
    """The last merge, which keeps the ids of each part's words, with -1 for those left out.

    Its summary is the words, commonest first; their written forms; their frequencies; and the number of rare words.
    """
    (forms, form_counts, _), *numbers_by_part = merge_counts(parts, digests).kept
    numbering = WordNumbers()
    word_of_form = numbering.of(_folded(forms))
    counts = np.zeros(len(numbering), np.int64)
    np.add.at(counts, word_of_form, form_counts)
    unbound_numbers = numbering.of(_joined(sorted(unbound)))
    is_bound = np.ones(len(counts), bool)
    is_bound[unbound_numbers[unbound_numbers < len(counts)]] = False
    is_kept = is_bound & (counts >= min_count)

    by_frequency = np.argsort(-counts[is_kept], kind="stable")
    kept = np.flatnonzero(is_kept)[by_frequency]
    ids = np.full(len(counts), -1, np.int32)
    ids[kept] = np.arange(len(kept))

    written = _taken(forms, _commonest_forms(word_of_form, form_counts)[kept])
    chosen = _folded(written), written, counts[kept], int(is_bound.sum()) - len(kept)
    id_of_form = ids[word_of_form]
    return TaskOutput(chosen, [id_of_form[numbers] for numbers in numbers_by_part])


def _commonest_forms(word_of_form: Ints, form_counts: Ints) -> Ints:
    """The commonest form of each word; of equally common ones, the first that was seen."""
    order = np.lexsort((-form_counts, word_of_form))
    starts_word = np.diff(word_of_form[order], prepend=-1) > 0
    return order[starts_word]


def numbered(shard: Shard, digest: int, renumberings: list[Ints]) -> Shard:
    """`renumberings` lead from the shard's own ids, through each merge, to those of the vocabulary."""
    _check_same_reading(shard.digest, digest)
    known, *later = renumberings
    for numbers in later:
        known = numbers[known]
    return shard._replace(ids=known.take(shard.ids))


def split_words(words: bytes) -> list[str]:
    return words.decode().split("\0")[:-1]


def _joined(words: Sequence[str]) -> bytes:
    return "\0".join([*words, ""]).encode()


def _folded(words: bytes) -> bytes:
    return fold(words.decode()).encode()


def _taken(words: bytes, numbers: Ints) -> bytes:
    """Some of the words, without making a string of each: most words are rare."""
    characters = np.frombuffer(words, np.uint8)
    offsets = np.append(0, np.flatnonzero(characters == 0) + 1)
    positions, _ = ragged(offsets[numbers], offsets[numbers + 1])
    return characters[positions].tobytes()


def _check_same_reading(digest: int, first_digest: int) -> None:
    """A shard that was lost with its worker is read again, and a folder's files may have changed by then."""
    if digest != first_digest:
        raise VsaError("the input changed while a lost worker's share was read again; build again")
