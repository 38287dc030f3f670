"""The one tokenizer, for documents, cells and queries.

A word is a run of letters, marks and digits, normalised and case-folded; a CJK ideograph is a word by itself. An
apostrophe joins only an English clitic: "don't" is one word, "king's" is "king", and "l'homme" is two.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import Array, offsets_of
from vsatool.core.errors import VsaError, shown
from vsatool.kernels import strings
from vsatool.kernels.texts import expand

VERSION = 1  # changes whenever any text would give other words

_JOINERS = "\u00ad\u200c\u200d\u2060"  # invisible, and may stand inside a word
_PLAIN = str.maketrans("’", "'", _JOINERS)


class Tokens(NamedTuple):
    """Texts as numbers: text i is `words[id]` for each of `ids[starts[i]:starts[i + 1]]`."""

    words: list[str]
    ids: Array
    starts: Array

    def between(self, first: int, stop: int) -> "Tokens":
        starts = self.starts[first : stop + 1]
        return Tokens(self.words, self.ids[starts[0] : starts[-1]], starts - starts[0])


def version() -> str:
    """Everything that decides what the words of a text are."""
    import regex

    return f"{VERSION}, Unicode {unicodedata.unidata_version}, regex {regex.__version__}"


@cache
def _pattern(ascii_only: bool) -> Any:
    if ascii_only:
        return re.compile(r"(?i)[a-z0-9]+(?:'(?:[stdm]|re|ve|ll)(?![a-z0-9]))?")
    import regex  # for Unicode properties: the standard \w cuts words at combining marks

    start, inside = r"[[\p{L}\p{N}]--\p{Ideographic}]", r"[[\p{L}\p{M}\p{N}]--\p{Ideographic}]"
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
        return [word.removesuffix("'s") for word in _pattern(True).findall(text.lower())]
    # By default `regex` gives up the GIL for each call, and waiting to get it back takes longer than the match.
    found = _pattern(False).findall(text, concurrent=False)
    return [fold(word) if word.isalnum() else fold(word.translate(_PLAIN)).removesuffix("'s") for word in found]


def find_words(text: str) -> Iterator[Any]:
    """A match for each word, which says where it stands."""
    return _pattern(text.isascii()).finditer(text)


def tokenize(texts: Sequence[bytes], place_of: Callable[[int], str]) -> Tokens:
    """`words_of` for many UTF-8 texts with no NUL. `place_of` names a text, by its number, for an error.

    The kernel cuts the texts roughly, and only the distinct chunks that are not plain ASCII are cut again.
    """
    if not texts:
        return Tokens([], np.zeros(0, np.int32), np.zeros(1, np.int64))
    ids, starts, distinct = strings.split_chunks(b"\0".join(texts))
    raw = np.frombuffer(distinct, np.uint8)
    bounds = np.concatenate([[0], np.flatnonzero(raw == 0) + 1])
    odd = np.unique(np.searchsorted(bounds, np.flatnonzero((raw > 127) | (raw == ord("'"))), side="right") - 1)
    if len(odd):
        sizes, pieces, done = np.ones(len(bounds) - 1, np.int32), list[bytes](), 0
        for number, start, end in zip(odd.tolist(), bounds[odd].tolist(), bounds[odd + 1].tolist(), strict=True):
            sizes[number], found = _cut_again(distinct[start : end - 1])
            pieces += distinct[done:start], found
            done = end
        index = strings.WordNumbers()
        numbers, distinct = index.of(b"".join([*pieces, distinct[done:]])), index.joined()
        ids, starts = expand(ids, starts, offsets_of(sizes), numbers)
    words = distinct.decode().split("\0")[:-1]
    may_be_long = np.diff(bounds).max(initial=0) > limits.WORD_CHARACTERS
    if may_be_long and len(longest := max(words, key=len, default="")) > limits.WORD_CHARACTERS:
        place = place_of(int(np.searchsorted(starts, np.argmax(ids == words.index(longest)), side="right")) - 1)
        raise VsaError(f"{place}: the word {shown(longest)} passes the limit of {limits.WORD_CHARACTERS:,} characters")
    return Tokens(words, ids, starts)


def _cut_again(chunk: bytes) -> tuple[int, bytes]:
    words = words_of(chunk.decode())
    return len(words), "\0".join([*words, ""]).encode()
