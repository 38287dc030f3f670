"""What the way in which a query was typed says about how to rank: which words to drop, and which belong together."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from vsatool.analysis.tokens import is_only_a_sound
from vsatool.query.tree import AnyOf, Capitals, Clauses, Compound, Condition, Node, Phrase, Prefix, Term, Verbatim, Word

# What a near miss counts for, where the thing that was typed counts 1.
OTHER_FORM = 0.7  # "storms" for `storm`
APART = 0.7  # "ray" and "x" for `x-ray`
LETTERS_APART = 0.3  # in scripts without spaces
LAST_RESORT = 0.01  # any of those, if nothing else was asked: such hits then follow all the others
OTHER_SPELLING = 0.7  # "wifi" for `Wi-Fi`
OTHER_SPELLING_ALONE = 0.1  # if nothing else was asked: after what was typed, and before its pieces apart

Weighted = tuple[Term, float]
Respell = Callable[[Term | Compound], list[Term]]
AsVerbatim = Callable[[Term | Compound], Node | None]


class Typed(NamedTuple):
    """A word, prefix, phrase or compound of the query, and what stands for it."""

    node: Term | Compound
    terms: tuple[Term, ...]
    is_wanted: bool
    is_respelt: bool  # whether the store holds it in another spelling


class Wording:
    """A query's tree, with each compound and each run of stop words spelt out as the terms that stand for it."""

    def __init__(self, tree: Node, stop_words: frozenset[str], stands_alone: bool, respell: Respell | None) -> None:
        """`stands_alone` says that the query has no other part to rank by."""
        self._stop_words = stop_words
        self._respell = respell
        self.typed: list[Typed] = []
        self._is_one_word = stands_alone and self._count_wanted(tree) == 1
        self.other_form = LAST_RESORT if self._is_one_word else OTHER_FORM
        self.weights: dict[Term, float] = defaultdict(float)
        self.tree = self._spelt_out(tree, is_wanted=True)

    def _count_wanted(self, node: Node) -> int:
        if isinstance(node, Condition) or self._is_stop_word(node):
            return 0
        if isinstance(node, Clauses):
            return sum(map(self._count_wanted, node.required + node.optional))
        if isinstance(node, AnyOf) and not isinstance(node, Compound):
            return sum(map(self._count_wanted, node.options))
        return 1

    def _is_stop_word(self, node: Node) -> bool:
        return isinstance(node, Word) and node.column is None and node.text in self._stop_words

    def _spelt_out(self, node: Node, is_wanted: bool) -> Node:
        if isinstance(node, Condition):
            return node
        if isinstance(node, Compound):
            return AnyOf(self._in_any_spelling(node, self._compound_terms(node.options), is_wanted))
        if isinstance(node, AnyOf):
            return AnyOf(self._each(node.options, is_wanted))
        if isinstance(node, Clauses):
            required = self._each(node.required, is_wanted)
            return Clauses(required, self._optional(node, is_wanted), self._each(node.excluded, is_wanted=False))
        terms = self._in_any_spelling(node, [(node, 1)], is_wanted)
        return terms[0] if len(terms) == 1 else AnyOf(terms)

    def _in_any_spelling(self, node: Term | Compound, own: list[Weighted], is_wanted: bool) -> tuple[Term, ...]:
        spellings = self._respell(node) if self._respell and not isinstance(node, Verbatim) else []
        weight = OTHER_SPELLING_ALONE if self._is_one_word else OTHER_SPELLING
        terms = self._weighed([*own, *((spelling, weight) for spelling in spellings)], is_wanted)
        self.typed.append(Typed(node, terms, is_wanted, bool(spellings)))
        return terms

    def _each(self, nodes: Sequence[Node], is_wanted: bool) -> tuple[Node, ...]:
        return tuple(self._spelt_out(node, is_wanted) for node in nodes)

    def _weighed(self, terms: Sequence[Weighted], is_wanted: bool) -> tuple[Term, ...]:
        searched = [(_as_searched(term), weight) for term, weight in terms]
        if is_wanted:
            for term, weight in searched:
                self.weights[term] += weight
        return tuple(term for term, _ in searched)

    def _optional(self, clauses: Clauses, is_wanted: bool) -> tuple[Node, ...]:
        """Stop words that no operator claims are dropped, unless they are all that there is to look for."""
        kept = [node for node in clauses.optional if not self._is_stop_word(node)]
        if kept or clauses.required:
            with_capitals = [(phrase, 1.0) for phrase in self._with_capitals(clauses.optional)]
            return self._each(kept, is_wanted) + self._weighed(with_capitals, is_wanted)
        stop_words = [node for node in clauses.optional if isinstance(node, Word)]
        terms: list[Weighted] = [(word, 1) for word in stop_words]
        if len(stop_words) > 1:
            terms = [(word, LAST_RESORT) for word in stop_words]
            terms.append((_together(stop_words), 1 - LAST_RESORT))
        return self._weighed(terms, is_wanted)

    def _with_capitals(self, nodes: Sequence[Node]) -> Iterator[Phrase]:
        """`IT support` must not find every "it", but does rank "IT support" first."""
        for first, second in pairwise(nodes):
            if isinstance(first, Word) and isinstance(second, Word) and first.column is second.column is None:
                stop_words = [word for word in (first, second) if self._is_stop_word(word)]
                if len(stop_words) == 1 and isinstance(stop_words[0], Capitals):
                    yield _together([first, second])

    def _compound_terms(self, pieces: Sequence[Word | Prefix]) -> list[Weighted]:
        """A run without spaces may be a whole sentence, whose words are then found as pairs of characters."""
        is_unspaced = any(map(is_a_character, pieces))
        apart = LETTERS_APART if is_unspaced else APART
        if self._is_one_word:
            apart = LAST_RESORT
        telling = [piece for piece in pieces if not self._is_stop_word(piece) and not is_only_a_sound(piece.text)]
        terms: list[Weighted] = [(piece, apart) for piece in telling]
        if is_unspaced and len(pieces) > 2:
            terms += [(_together(pair), apart) for pair in pairwise(pieces)]
        return [*terms, (_together(pieces), 1 - apart if telling else 1)]


def with_verbatim(node: Node, as_verbatim: AsVerbatim, stop_words: frozenset[str]) -> Node:
    """The tree, with each term that must be taken as it was typed made so. The "a" of "a storm" is no grade."""

    def rewritten(nodes: Sequence[Node]) -> tuple[Node, ...]:
        return tuple(with_verbatim(child, as_verbatim, stop_words) for child in nodes)

    if isinstance(node, Condition):
        return node
    if isinstance(node, Word | Prefix | Phrase | Compound):
        return as_verbatim(node) or node
    if isinstance(node, AnyOf):
        return AnyOf(rewritten(node.options))
    has_several = len(node.required + node.optional) > 1
    optional = []
    for child in node.optional:
        is_idle = has_several and _is_mere_stop_word(child, stop_words)
        optional.append(child if is_idle else with_verbatim(child, as_verbatim, stop_words))
    return Clauses(rewritten(node.required), tuple(optional), rewritten(node.excluded))


def _is_mere_stop_word(node: Node, stop_words: frozenset[str]) -> bool:
    if not isinstance(node, Word) or node.column is not None:
        return False
    return node.text in stop_words and not node.typed.endswith(("+", "-"))


def is_a_character(piece: Word | Prefix) -> bool:
    return is_only_a_sound(piece.text) or (len(piece.text) == 1 and piece.text >= "\u2e80")


def _together(words: Sequence[Word | Prefix]) -> Phrase:
    return Phrase(tuple(words), is_exact=False)


def _as_searched(term: Term) -> Term:
    """So that `IT`, `it` and `it,` count as one term."""
    if isinstance(term, Word):
        return Word(term.text, term.column)
    if isinstance(term, Prefix | Verbatim):
        return term
    return Phrase(term.words, term.column, term.is_exact)
