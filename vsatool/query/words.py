"""Text that holds no operator, as nodes of the tree."""

from collections.abc import Sequence

from msgspec.structs import replace

from vsatool.analysis.tokens import Tokenizer
from vsatool.query.tree import Capitals, Compound, Node, Prefix, Word

_KEYWORDS = ("AND", "OR", "NOT")


def typed_words(text: str, tokenizer: Tokenizer) -> list[Word]:
    words = tokenizer.words_of(text)
    is_in_capitals = len(words) == 1 and text.isupper() and text not in _KEYWORDS
    return list(map(Capitals if is_in_capitals else Word, words))


def as_one(words: Sequence[Word | Prefix], typed: str) -> Word | Prefix | Compound:
    """The words of a run of text that has no space in it."""
    word, *others = words
    if others:
        return Compound(tuple(words), typed)
    if isinstance(word, Prefix) or typed.lower() == word.text:
        return word
    return replace(word, typed=typed)


def bare_words(text: str, tokenizer: Tokenizer) -> tuple[Node, ...]:
    runs = [(typed_words(run, tokenizer), run) for run in text.split()]
    return tuple(as_one(words, run) for words, run in runs if words)
