"""Where the words of a snippet stand, mostly without `regex`, whose loading would add a sixth to a single query."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from vsatool.analysis.tokens import Tokenizer

_FIRST_UNSPACED_SCRIPT = "\u0e00"  # Thai
_LATIN_TO_SYMBOLS = range(0x1E00, 0x2E80)  # the next is the first radical
_SPECIAL_CATEGORIES = ("Mn", "Mc", "Me", "Cf", "Cn")  # marks, invisible joiners, and what `regex` may know better
_WORD = r"[a-zA-Z](?:\+\+|#(?![a-zA-Z0-9]))|[^\W_]+(?:['’](?:[sStTdDmM]|[rRvV][eE]|[lL][lL])(?![^\W_]))?"


def find_words(tokenizer: Tokenizer, text: str) -> Iterator[re.Match[str]]:
    """The same as the tokenizer's own."""
    if tokenizer.for_search and not text.isascii() and all(map(is_ordinary, set(text))):
        return _ordinary_pattern().finditer(text)
    return tokenizer.find_words(text)


@cache
def is_ordinary(character: str) -> bool:
    """Whether it is simply part of a word if it is a letter or number, and otherwise none."""
    is_of_a_spaced_script = character < _FIRST_UNSPACED_SCRIPT or ord(character) in _LATIN_TO_SYMBOLS
    return is_of_a_spaced_script and unicodedata.category(character) not in _SPECIAL_CATEGORIES


@cache
def _ordinary_pattern() -> re.Pattern[str]:
    return re.compile(_WORD)
