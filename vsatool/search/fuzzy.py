"""Searching despite typos is the last pass over a query's tree."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from vsatool.core import limits
from vsatool.core.errors import VsaError, setting
from vsatool.query.tree import AnyOf, Clauses, Node, Pattern, Phrase, Typo, Word
from vsatool.search.rewriting import Choice, Rewritten
from vsatool.search.typos import likely_spellings
from vsatool.search.word_search import WordSearch


def with_spellings(rewritten: Rewritten, search: WordSearch, stop_words: frozenset[str], fuzzy: bool) -> Rewritten:
    """Gives each `word~` the spellings that the store has. With `fuzzy`, each word that is wanted counts as one."""
    doubted = _doubted_words(rewritten.wanted, stop_words) if fuzzy else set()

    @cache
    def likely(word: str, column: str | None) -> tuple[str, ...]:
        fields = search.fields_for(Word(word, column))
        return tuple(likely_spellings(word, [field.index for field in fields]))

    def in_phrase(word: Word | Pattern, column: str | None) -> Word | Pattern:
        return replace(word, spellings=likely(word.text, column)) if isinstance(word, Typo) else word

    def spelt(node: Node, is_wanted: bool) -> Node:
        if isinstance(node, Phrase):
            return replace(node, words=tuple(in_phrase(word, node.column) for word in node.words))
        if isinstance(node, Typo):
            return _typo(node, likely(node.text, node.column), stop_words)
        if isinstance(node, Word) and is_wanted and node in doubted:
            spellings = likely(node.text, node.column)
            if spellings and spellings[0] not in stop_words:  # which would have been left out if it were spelt right
                return _typo(node, spellings, stop_words)
        return node

    weights: dict = defaultdict(float)
    for term, weight in rewritten.weights.items():
        weights[spelt(term, is_wanted=True)] += weight
    return replace(rewritten, tree=_with_leaves(rewritten.tree, spelt, is_wanted=True), weights=weights)


def _doubted_words(wanted: list[Choice], stop_words: frozenset[str]) -> set[Word]:
    """Numbers and codes are taken as typed, and so is what the store has in another spelling."""
    words = {term for choice in wanted for term in choice.options if type(term) is Word}
    words -= {term for choice in wanted if choice.is_respelt for term in choice.options}
    doubted = {word for word in words if word.text not in stop_words and not any(map(str.isdigit, word.text))}
    if len(doubted) > limits.QUERY_PATTERNS:
        raise VsaError(f"the query passes the limit of {limits.QUERY_PATTERNS} words for {setting('fuzzy', True)}")
    return doubted


def _typo(word: Word | Typo, spellings: tuple[str, ...], stop_words: frozenset[str]) -> Typo:
    """A stop word is in nearly every record, and so is tried only if it is the likeliest."""
    others = [spelling for spelling in spellings[1:] if spelling not in stop_words]
    return Typo(word.text, word.column, f"{word.text}~", (*spellings[:1], *others))


def _with_leaves(node: Node, change: Callable[[Node, bool], Node], is_wanted: bool) -> Node:
    def changed(nodes: tuple[Node, ...], are_wanted: bool = is_wanted) -> tuple[Node, ...]:
        return tuple(_with_leaves(child, change, are_wanted) for child in nodes)

    if isinstance(node, Clauses):
        return Clauses(changed(node.required), changed(node.optional), changed(node.excluded, are_wanted=False))
    if isinstance(node, AnyOf):
        return replace(node, options=changed(node.options))
    return change(node, is_wanted)
