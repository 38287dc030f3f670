"""The one tokenizer, for documents, cells and queries.

A word is a run of letters, marks and digits, normalised and case-folded; a CJK ideograph is a word by itself. An
apostrophe joins only an English clitic: "don't" is one word, "king's" is "king", and "l'homme" is two.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import Ints, offsets_of
from vsatool.core.errors import VsaError, shown
from vsatool.kernels import strings
from vsatool.kernels.texts import expand

if TYPE_CHECKING:
    import regex

VERSION = 1  # changes whenever any text would give other words

_JOINERS = "\u00ad\u200c\u200d\u2060"  # invisible, and may stand inside a word
_PLAIN = str.maketrans("’", "'", _JOINERS)


class Tokens(NamedTuple):
    """Texts as numbers: text i is `words[id]` for each of `ids[starts[i]:starts[i + 1]]`."""

    words: list[str]
    ids: Ints
    starts: Ints

    def between(self, first: int, stop: int) -> "Tokens":
        starts = self.starts[first : stop + 1]
        start, end = starts[0], starts[-1]
        return Tokens(self.words, self.ids[start:end], starts - start)


class _Chunks(NamedTuple):
    """Distinct pieces of text, each with a NUL after it: chunk i lies between `offsets[i]` and `offsets[i + 1]`."""

    joined: bytes
    offsets: Ints

    @classmethod
    def of(cls, joined: bytes) -> "_Chunks":
        ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0) + 1
        return cls(joined, np.concatenate([[0], ends]))

    def not_plain(self) -> Ints:
        """The chunks that may be no word, or several: those with an apostrophe or with anything but ASCII."""
        characters = np.frombuffer(self.joined, np.uint8)
        positions = np.flatnonzero((characters > 127) | (characters == ord("'")))
        return np.unique(np.searchsorted(self.offsets, positions, side="right") - 1)


def version() -> str:
    """Everything that decides what the words of a text are."""
    import regex

    return f"{VERSION}, Unicode {unicodedata.unidata_version}, regex {regex.__version__}"


@cache
def _ascii_pattern() -> re.Pattern[str]:
    return re.compile(r"(?i)[a-z0-9]+(?:'(?:[stdm]|re|ve|ll)(?![a-z0-9]))?")


@cache
def _unicode_pattern() -> "regex.Pattern[str]":
    import regex  # for Unicode properties: the standard \w cuts words at combining marks

    start = r"[[\p{L}\p{N}]--\p{Ideographic}]"
    inside = r"[[\p{L}\p{M}\p{N}]--\p{Ideographic}]"
    clitic = rf"['’](?:[sStTdDmM]|[rRvV][eE]|[lL][lL])(?!{inside})"
    return regex.compile(rf"\p{{Ideographic}}|{start}(?:[{_JOINERS}]*+{inside}++)*+(?:{clitic})?", regex.V1)


def fold(text: str) -> str:
    """One spelling for all that differ only in case, width or composition."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(4096)
def name_key(name: str) -> str:
    """What column names are compared by: case, spaces and underscores make no difference."""
    return " ".join(fold(name).replace("_", " ").split())


def words_of(text: str) -> list[str]:
    if text.isascii():
        typed_words = _ascii_pattern().findall(text.lower())
        return [word.removesuffix("'s") for word in typed_words]
    # By default `regex` gives up the GIL for each call, and waiting to get it back takes longer than the match.
    typed_words = _unicode_pattern().findall(text, concurrent=False)
    return list(map(_normalised, typed_words))


def _normalised(word: str) -> str:
    if word.isalnum():
        return fold(word)
    return fold(word.translate(_PLAIN)).removesuffix("'s")


def find_words(text: str) -> Iterator[re.Match[str]]:
    """A match for each word, which says where it stands."""
    pattern = _ascii_pattern() if text.isascii() else _unicode_pattern()
    return pattern.finditer(text)


def tokenize(texts: Sequence[bytes], place_of: Callable[[int], str]) -> Tokens:
    """`words_of` for many UTF-8 texts with no NUL. `place_of` names a text, by its number, for an error.

    The kernel cuts the texts roughly, and only the distinct chunks that are not plain ASCII are cut again.
    """
    if not texts:
        return Tokens([], np.zeros(0, np.int32), np.zeros(1, np.int64))
    ids, starts, joined = strings.split_chunks(b"\0".join(texts))
    chunks = _Chunks.of(joined)
    not_plain = chunks.not_plain()
    if len(not_plain):
        word_counts, words_of_chunks = _cut_again(chunks, not_plain)
        numbering = strings.WordNumbers()
        word_ids = numbering.of(words_of_chunks)
        ids, starts = expand(ids, starts, offsets_of(word_counts), word_ids)
        joined = numbering.joined()
    words = joined.decode().split("\0")[:-1]
    tokens = Tokens(words, ids, starts)
    longest_chunk = np.diff(chunks.offsets).max(initial=0)
    if longest_chunk > limits.WORD_CHARACTERS:
        _check_lengths(tokens, place_of)
    return tokens


def _cut_again(chunks: _Chunks, chosen: Ints) -> tuple[Ints, bytes]:
    """How many words each chunk holds, and all those words, each with a NUL after it. Other chunks are one word."""
    joined, offsets = chunks
    word_counts = np.ones(len(offsets) - 1, np.int32)
    chunk_starts = offsets[chosen].tolist()
    chunk_ends = offsets[chosen + 1].tolist()
    pieces = []
    copied_to = 0
    for chunk, start, end in zip(chosen.tolist(), chunk_starts, chunk_ends, strict=True):
        words = words_of(joined[start : end - 1].decode())
        word_counts[chunk] = len(words)
        pieces.append(joined[copied_to:start])
        pieces.append("\0".join([*words, ""]).encode())
        copied_to = end
    pieces.append(joined[copied_to:])
    return word_counts, b"".join(pieces)


def _check_lengths(tokens: Tokens, place_of: Callable[[int], str]) -> None:
    longest = max(tokens.words, key=len, default="")
    if len(longest) <= limits.WORD_CHARACTERS:
        return
    position = np.argmax(tokens.ids == tokens.words.index(longest))
    text = int(np.searchsorted(tokens.starts, position, side="right")) - 1
    raise VsaError(
        f"{place_of(text)}: the word {shown(longest)} passes the limit of {limits.WORD_CHARACTERS:,} characters"
    )
