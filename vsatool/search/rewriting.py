"""Rewriting a query's tree for a store, in passes. `rewrite` lists them in order.

After the last pass every term is within a `Choice`, which says what each way to find it counts for.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import filterfalse, pairwise, takewhile

from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.tokens import is_only_a_sound
from vsatool.core import limits
from vsatool.core.errors import VsaError, setting
from vsatool.query.tree import (
    AnyOf,
    Capitals,
    Clauses,
    Compound,
    Node,
    Pattern,
    Phrase,
    Term,
    Typo,
    Verbatim,
    Word,
    children,
    plain_words,
)
from vsatool.search.spellings import Spellings, is_a_character
from vsatool.search.word_search import Relatives, WordSearch, Written

# What a near miss counts for, where the thing that was typed counts 1.
OTHER_FORM = 0.7  # "storms" for `storm`
APART = 0.7  # "ray" and "x" for `x-ray`
UNMARKED = 0.2  # "urgent" for `#urgent`
LETTERS_APART = 0.3  # in scripts without spaces
LAST_RESORT = 0.01  # any of those, if nothing else was asked: such hits then follow all the others
OTHER_SPELLING = 0.7  # "wifi" for `Wi-Fi`
OTHER_SPELLING_ALONE = 0.1  # if nothing else was asked: after what was typed, and before its pieces apart
RELATIVE = 0.5  # "parseInvoice" for `invoice`
RELATIVE_ALONE = 0.002  # if nothing else was asked: after the word in all its forms

_CODE = r"\d\.\d|\w\W\d+\W\d|\w@\w"  # 2.7, CVE-2023-0001, 2025-06-12 or bob@example.org
_CODE_IF_ALONE = r"\d\W*$|\d\D+\d"  # INV-7 or 1990-1995, which among other words may be prose

_TYPED = Term | Compound  # the nodes that were typed as one thing

Weighted = tuple[Term, float]
AsVerbatim = Callable[[Term | Compound], Node | None]


class Choice(AnyOf, frozen=True):
    """Terms of which any will do, each with its weight."""

    options: tuple[Term, ...]
    weights: tuple[float, ...]
    typed: Term | Compound | None = None  # what they stand for; None if they were made of stop words
    is_respelt: bool = False  # whether the store holds that in another spelling


class Rewritten(Struct, frozen=True):
    tree: Node
    weights: dict[Term, float]  # of the terms that are not excluded
    wanted: list[Choice]  # those that are not excluded
    other_form: float  # what a word's other forms count for


def rewrite(
    tree: Node,
    search: WordSearch,
    stands_alone: bool,
    as_verbatim: AsVerbatim | None,
    spellings: Spellings | None,
    fuzzy: bool,
) -> Rewritten:
    """`stands_alone` says that the query has no other part to rank by."""
    stop_words = search.stop_words
    may_have_typos = fuzzy or plain_words(tree) is None
    if as_verbatim:
        tree = _with_verbatim(tree, as_verbatim, stop_words)
    if spellings:
        tree = _with_names(tree, spellings)
    is_one_word = stands_alone and _count_wanted(tree, stop_words) == 1
    tree = _without_stop_words(tree, stop_words)
    tree = _spelt_out(tree, stop_words, spellings, is_one_word)
    if may_have_typos:
        tree = _despite_typos(tree, search, fuzzy)
    if spellings:
        tree = _with_relatives(tree, spellings, is_one_word)

    wanted = choices_in(tree, with_excluded=False)
    weights: dict[Term, float] = defaultdict(float)
    for choice in wanted:
        for term, weight in zip(choice.options, choice.weights, strict=True):
            weights[term] += weight
    return Rewritten(tree, weights, wanted, LAST_RESORT if is_one_word else OTHER_FORM)


def choices_in(node: Node, with_excluded: bool = True) -> list[Choice]:
    if isinstance(node, Choice):
        return [node]
    return [choice for child in children(node, with_excluded) for choice in choices_in(child, with_excluded)]


def _with_children(node: Node, change: Callable[..., Node], *arguments: object) -> Node:
    """An operator with each operand changed. Any other node, even a compound or a choice, stays as it is."""

    def changed(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        return nodes and tuple([change(child, *arguments) for child in nodes])

    if isinstance(node, Clauses):
        return Clauses(changed(node.required), changed(node.optional), changed(node.excluded))
    return AnyOf(changed(node.options)) if type(node) is AnyOf else node


def _count_wanted(node: Node, stop_words: frozenset[str]) -> int:
    if isinstance(node, _TYPED):
        return not _is_stop_word(node, stop_words)
    return sum(_count_wanted(child, stop_words) for child in children(node, with_excluded=False))


def _is_stop_word(node: Node, stop_words: frozenset[str]) -> bool:
    return isinstance(node, Word) and node.column is None and node.text in stop_words


# Pass 1: terms that mean a cell


def _with_verbatim(node: Node, as_verbatim: AsVerbatim, stop_words: frozenset[str]) -> Node:
    """Marks each term that must be taken as it was typed. The "a" of "a storm" is no grade."""
    if isinstance(node, _TYPED):
        return as_verbatim(node) or node
    if not isinstance(node, Clauses):
        return _with_children(node, _with_verbatim, as_verbatim, stop_words)
    has_several = len(node.required + node.optional) > 1
    optional = []
    for child in node.optional:
        has_final_sign = isinstance(child, Word) and child.typed.endswith(("+", "-"))
        is_idle = has_several and _is_stop_word(child, stop_words) and not has_final_sign
        optional.append(child if is_idle else _with_verbatim(child, as_verbatim, stop_words))
    others = _with_children(replace(node, optional=()), _with_verbatim, as_verbatim, stop_words)
    return replace(others, optional=tuple(optional))


# Pass 2: what the text must have as it was typed


def _with_names(node: Node, spellings: Spellings) -> Node:
    """Keeps the May of `invoice May` from being dropped, and makes `+#urgent` or `-#urgent` mean the tag alone."""
    if not isinstance(node, Clauses):
        return node

    def marked(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        return tuple(spellings.marked(child) or _with_names(child, spellings) for child in nodes)

    optional = [_with_names(child, spellings) for child in node.optional]
    optional += spellings.extras_among(node.optional)
    return Clauses(marked(node.required), tuple(optional), marked(node.excluded))


# Pass 3: stop words


def _without_stop_words(node: Node, stop_words: frozenset[str]) -> Node:
    """Drops the stop words that no operator claims, unless they are all that there is to look for."""
    if isinstance(node, _TYPED):
        return node
    node = _with_children(node, _without_stop_words, stop_words)
    if not isinstance(node, Clauses):
        return node
    kept = [child for child in node.optional if not _is_stop_word(child, stop_words)]
    if len(kept) == len(node.optional):
        return node
    if node.required or not all(_is_a_name(child, stop_words) for child in kept):
        return replace(node, optional=(*kept, *_with_capitals(node.optional, stop_words)))
    words = [child for child in node.optional if isinstance(child, Word)]
    terms: list[Weighted] = [(words[0], 1)]
    if len(words) > 1:
        terms = [(word, LAST_RESORT) for word in words]
        terms.append((_together(words), 1 - LAST_RESORT))
    return replace(node, optional=(_choice_of(terms), *kept))


def _is_a_name(node: Node, stop_words: frozenset[str]) -> bool:
    """Whether the last pass made this of a stop word."""
    return isinstance(node, Phrase) and not node.typed and node.words[0].text in stop_words


def _with_capitals(nodes: Sequence[Node], stop_words: frozenset[str]) -> Iterator[Choice]:
    """`IT support` must not find every "it", but does rank "IT support" first."""
    for first, second in pairwise(nodes):
        if isinstance(first, Word) and isinstance(second, Word) and first.column is second.column is None:
            stopped = [word for word in (first, second) if word.text in stop_words]
            if len(stopped) == 1 and isinstance(stopped[0], Capitals):
                yield _choice_of([(_together([first, second]), 1.0)])


# Pass 4: the pieces of compounds, and other spellings


def _spelt_out(node: Node, stop_words: frozenset[str], spellings: Spellings | None, is_one_word: bool) -> Node:
    """Makes a choice of all that was typed as one thing."""
    if not isinstance(node, _TYPED):
        return _with_children(node, _spelt_out, stop_words, spellings, is_one_word)
    node = spellings.literal(node) if spellings else node
    terms = _compound_terms(node, stop_words, is_one_word) if isinstance(node, Compound) else [(node, 1.0)]
    if spellings:
        whole, share = terms.pop()
        terms.append((spellings.unbroken(whole, node), share))
    marked = spellings.marked(node) if spellings else None
    if marked:
        unmarked = LAST_RESORT if is_one_word else UNMARKED
        terms = [(marked, 1), *((term, unmarked * weight) for term, weight in terms)]
    others = spellings.of(node) if spellings and not isinstance(node, Verbatim) else []
    for other in others:
        terms.append((other, OTHER_SPELLING_ALONE if is_one_word else OTHER_SPELLING))
    return _choice_of(terms, node, is_respelt=bool(others))


def _compound_terms(compound: Compound, stop_words: frozenset[str], is_one_word: bool) -> list[Weighted]:
    """A run without spaces may be a whole sentence, whose words are then found as pairs of characters."""
    pieces = compound.options
    is_unspaced = any(map(is_a_character, pieces))
    if not is_unspaced and _is_a_code(compound.typed, is_one_word):
        return [(_together(pieces), 1)]
    apart = LETTERS_APART if is_unspaced else APART
    if is_one_word:
        apart = LAST_RESORT
    content_words = [piece for piece in pieces if not _is_stop_word(piece, stop_words)]
    telling = [piece for piece in content_words if not is_only_a_sound(piece.text)]
    terms: list[Weighted] = [(piece, apart) for piece in telling]
    if is_unspaced and len(pieces) > 2:
        terms += [(_together(pair), apart) for pair in pairwise(pieces)]
    return [*terms, (_together(pieces), 1 - apart if telling else 1)]


def _is_a_code(typed: str, is_one_word: bool) -> bool:
    """Whether a compound is an id, a date, a version or an address, whose pieces mean nothing apart."""
    return bool(re.search(_CODE, typed) or (is_one_word and re.search(_CODE_IF_ALONE, typed)))


def _choice_of(weighted: Sequence[Weighted], typed: Term | Compound | None = None, is_respelt: bool = False) -> Choice:
    terms, weights = zip(*weighted, strict=True)
    return Choice(tuple(map(_as_searched, terms)), weights, typed, is_respelt)


def _together(words: Sequence[Word | Pattern]) -> Phrase:
    return Phrase(tuple(words), is_exact=False)


def _as_searched(term: Term) -> Term:
    """The term without how it was typed, so that `IT`, `it` and `it,` count as one."""
    if isinstance(term, Word):
        return Word(term.text, term.column)
    if isinstance(term, Pattern | Verbatim | Written):
        return term
    return Phrase(term.words, term.column, term.is_exact)


# Pass 5: typos


def _despite_typos(tree: Node, search: WordSearch, fuzzy: bool) -> Node:
    """Gives each `word~` the spellings that the store has. With `fuzzy`, each word that is wanted counts as one."""
    wanted = choices_in(tree, with_excluded=False)
    doubted = _doubted_words(wanted, search.stop_words) if fuzzy else set()
    wanted_ids = set(map(id, wanted))
    likely = cache(search.likely_spellings)

    def spelt(term: Term, is_wanted: bool) -> Term:
        if isinstance(term, Phrase):
            return search.with_spellings(term)
        if isinstance(term, Typo):
            return _typo(term, likely(term.text, term.column, term.most_slips), search)
        if isinstance(term, Word) and is_wanted and term in doubted:
            costs = likely(term.text, term.column, None)
            # A stop word, were it spelt right, would count only if it were all that there is.
            if costs and (next(iter(costs)) not in search.stop_words or len(wanted) == 1):
                return _typo(term, costs, search)
        return term

    def changed(node: Node) -> Node:
        if not isinstance(node, Choice):
            return _with_children(node, changed)
        is_wanted = id(node) in wanted_ids  # an equal choice may be excluded
        return replace(node, options=tuple(spelt(term, is_wanted) for term in node.options))

    return changed(tree)


def _doubted_words(wanted: list[Choice], stop_words: frozenset[str]) -> set[Word]:
    """Numbers and codes are taken as typed."""
    words = {term for choice in wanted for term in choice.options if type(term) is Word}
    content_words = {word for word in words if word.text not in stop_words}
    doubted = {word for word in content_words if not any(map(str.isdigit, word.text))}
    if len(doubted) > limits.QUERY_PATTERNS:
        raise VsaError(f"the query passes the limit of {limits.QUERY_PATTERNS} words for {setting('fuzzy', True)}")
    return doubted


def _typo(word: Word | Typo, costs: dict[str, float], search: WordSearch) -> Typo:
    """A stop word is in nearly every record, and so is tried only if it is the likeliest."""
    from vsatool.search.typos import rivals  # which brings a library with it

    spellings = list(costs)
    spellings[1:] = filterfalse(search.stop_words.__contains__, spellings[1:])
    leading = [word.text]
    if not search.is_held(Phrase((Word(word.text),), word.column)):
        likelier_than_its_forms = takewhile(word.text.__ne__, rivals(costs))
        leading = [spelling for spelling in likelier_than_its_forms if spelling in spellings]
    return Typo(word.text, word.column, f"{word.text}~", spellings=tuple(spellings), leading=tuple(leading))


# Pass 6: relatives


def _with_relatives(node: Node, spellings: Spellings, is_one_word: bool) -> Node:
    """Lets each word that is wanted stand for its relatives too. `-java` does not exclude JavaScript."""
    if isinstance(node, Clauses):
        required = [_with_relatives(child, spellings, is_one_word) for child in node.required]
        optional = [_with_relatives(child, spellings, is_one_word) for child in node.optional]
        return Clauses(tuple(required), (*optional, *_shared_relatives(optional)), node.excluded)
    if not isinstance(node, Choice):
        return _with_children(node, _with_relatives, spellings, is_one_word)
    own: list[Weighted] = []
    related: list[Weighted] = []
    for term, weight in zip(node.options, node.weights, strict=True):
        word = spellings.meant_by(term, node.is_respelt) if isinstance(term, Typo) else term
        if relatives := spellings.relatives(word, node.typed):
            share = RELATIVE_ALONE if is_one_word and spellings.is_held(word) else RELATIVE
            related.append((relatives, share * weight))
        if isinstance(term, Typo) and not spellings.is_held(word):  # so "wife" comes after Wi-Fi
            weight *= LAST_RESORT if is_one_word else RELATIVE * OTHER_FORM
        own.append((term, weight))
    terms, weights = zip(*own, *related, strict=True)
    return Choice(terms, weights, node.typed, node.is_respelt or bool(related))


def _shared_relatives(nodes: Sequence[Node]) -> Iterator[Choice]:
    """A word that holds two neighbours of the query, as parseInvoice does for `parse invoice`, is what was meant."""
    last_options = [node.options[-1] for node in nodes if isinstance(node, Choice)]
    for first, second in pairwise(last_options):
        if isinstance(first, Relatives) and isinstance(second, Relatives) and first.text != second.text:
            shared = tuple(sorted(set(first.forms) & set(second.forms)))
            if shared:
                yield Choice((replace(first, forms=shared),), (1.0,), is_respelt=True)
