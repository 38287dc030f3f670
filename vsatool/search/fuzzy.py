"""Searching despite typos is the last pass over a query's tree."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import takewhile

from msgspec.structs import replace

from vsatool.core import limits
from vsatool.core.errors import VsaError, setting
from vsatool.query.tree import AnyOf, Clauses, Node, Pattern, Phrase, Typo, Word
from vsatool.search.rewriting import Choice, Rewritten
from vsatool.search.typos import likely_spellings, rivals
from vsatool.search.word_search import WordSearch


def with_spellings(rewritten: Rewritten, search: WordSearch, stop_words: frozenset[str], fuzzy: bool) -> Rewritten:
    """Gives each `word~` the spellings that the store has. With `fuzzy`, each word that is wanted counts as one."""
    doubted = _doubted_words(rewritten.wanted, stop_words) if fuzzy else set()

    @cache
    def likely(word: str, column: str | None) -> dict[str, float]:
        fields = search.fields_for(Word(word, column))
        return likely_spellings(word, [field.index for field in fields])

    def in_phrase(word: Word | Pattern, column: str | None) -> Word | Pattern:
        return replace(word, spellings=tuple(likely(word.text, column))) if isinstance(word, Typo) else word

    def spelt(node: Node, is_wanted: bool) -> Node:
        if isinstance(node, Phrase):
            return replace(node, words=tuple(in_phrase(word, node.column) for word in node.words))
        if isinstance(node, Typo):
            return _typo(node, likely(node.text, node.column), search, stop_words)
        if isinstance(node, Word) and is_wanted and node in doubted:
            costs = likely(node.text, node.column)
            # A stop word, were it spelt right, would count only if it were all that there is.
            if costs and (next(iter(costs)) not in stop_words or len(rewritten.wanted) == 1):
                return _typo(node, costs, search, stop_words)
        return node

    respelt = {term for choice in rewritten.wanted if choice.is_respelt for term in choice.options}
    weights: dict = defaultdict(float)
    for term, weight in rewritten.weights.items():
        is_second_best = term in doubted and term in respelt and not search.is_held(term)  # "wife", beside Wi-Fi
        weights[spelt(term, is_wanted=True)] += weight * rewritten.other_form if is_second_best else weight
    return replace(rewritten, tree=_with_leaves(rewritten.tree, spelt, is_wanted=True), weights=weights)


def _doubted_words(wanted: list[Choice], stop_words: frozenset[str]) -> set[Word]:
    """Numbers and codes are taken as typed."""
    words = {term for choice in wanted for term in choice.options if type(term) is Word}
    doubted = {word for word in words if word.text not in stop_words and not any(map(str.isdigit, word.text))}
    if len(doubted) > limits.QUERY_PATTERNS:
        raise VsaError(f"the query passes the limit of {limits.QUERY_PATTERNS} words for {setting('fuzzy', True)}")
    return doubted


def _typo(word: Word | Typo, costs: dict[str, float], search: WordSearch, stop_words: frozenset[str]) -> Typo:
    """A stop word is in nearly every record, and so is tried only if it is the likeliest."""
    spellings = [spelling for rank, spelling in enumerate(costs) if rank == 0 or spelling not in stop_words]
    leading = [word.text]
    if not search.is_held(Phrase((Word(word.text),), word.column)):
        likelier_than_its_forms = takewhile(word.text.__ne__, rivals(costs))
        leading = [spelling for spelling in likelier_than_its_forms if spelling in spellings]
    return Typo(word.text, word.column, f"{word.text}~", tuple(spellings), tuple(leading))


def _with_leaves(node: Node, change: Callable[[Node, bool], Node], is_wanted: bool) -> Node:
    def changed(nodes: tuple[Node, ...], are_wanted: bool = is_wanted) -> tuple[Node, ...]:
        return tuple(_with_leaves(child, change, are_wanted) for child in nodes)

    if isinstance(node, Clauses):
        return Clauses(changed(node.required), changed(node.optional), changed(node.excluded, are_wanted=False))
    if isinstance(node, AnyOf):
        return replace(node, options=changed(node.options))
    return change(node, is_wanted)
