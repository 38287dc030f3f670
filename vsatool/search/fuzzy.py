"""Searching despite typos is a pass over a query's tree."""

from collections.abc import Callable
from functools import cache
from itertools import takewhile

from msgspec.structs import replace

from vsatool.core import limits
from vsatool.core.errors import VsaError, setting
from vsatool.query.tree import AnyOf, Clauses, Node, Phrase, Term, Typo, Word
from vsatool.search.rewriting import Choice, choices_in
from vsatool.search.typos import rivals
from vsatool.search.word_search import WordSearch


def with_spellings(tree: Node, search: WordSearch, stop_words: frozenset[str], fuzzy: bool) -> Node:
    """Gives each `word~` the spellings that the store has. With `fuzzy`, each word that is wanted counts as one."""
    wanted = choices_in(tree, with_excluded=False)
    doubted = _doubted_words(wanted, stop_words) if fuzzy else set()
    likely = cache(search.likely_spellings)

    def spelt(term: Term, is_wanted: bool) -> Term:
        if isinstance(term, Phrase):
            return search.with_spellings(term)
        if isinstance(term, Typo):
            return _typo(term, likely(term.text, term.column), search, stop_words)
        if isinstance(term, Word) and is_wanted and term in doubted:
            costs = likely(term.text, term.column)
            # A stop word, were it spelt right, would count only if it were all that there is.
            if costs and (next(iter(costs)) not in stop_words or len(wanted) == 1):
                return _typo(term, costs, search, stop_words)
        return term

    return _with_terms(tree, spelt, is_wanted=True)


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
    return Typo(word.text, word.column, f"{word.text}~", spellings=tuple(spellings), leading=tuple(leading))


def _with_terms(node: Node, change: Callable[[Term, bool], Term], is_wanted: bool) -> Node:
    def changed(nodes: tuple[Node, ...], are_wanted: bool = is_wanted) -> tuple[Node, ...]:
        return tuple(_with_terms(child, change, are_wanted) for child in nodes)

    if isinstance(node, Clauses):
        return Clauses(changed(node.required), changed(node.optional), changed(node.excluded, are_wanted=False))
    if isinstance(node, AnyOf):
        return replace(node, options=changed(node.options))
    return change(node, is_wanted) if isinstance(node, Term) else node
