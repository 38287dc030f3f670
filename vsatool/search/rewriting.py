"""Rewriting a query's tree for a store, in passes. `rewrite` lists them in order.

After the last pass every term is within a `Choice`, which says what each way to find it counts for.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.terms import COMPOUNDING
from vsatool.analysis.tokens import is_only_a_sound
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
)
from vsatool.search.word_index import WordIndex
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

_TYPED = Term | Compound  # the nodes that were typed as one thing

Weighted = tuple[Term, float]
AsVerbatim = Callable[[Term | Compound], Node | None]

_LONGEST_CUT = 30  # characters, of a word that is tried as two
_LONGEST_INITIALS = 8
_MOST_WORDS_READ = 1 << 20  # to tell May from may; some 10 ms
_ALSO_NAMES = {"May", "Will", "US", "WHO"}  # stop words that count even where a sentence starts
_LONGEST_NAME = 3  # in words; a longer query with no small word is a heading, whose capitals say nothing
_VERSION = re.compile(r"v?(?P<number>[0-9]+)")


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
    stop_words: frozenset[str],
    stands_alone: bool,
    as_verbatim: AsVerbatim | None,
    spellings: "Spellings | None",
    despite_typos: Callable[[Node], Node] | None = None,
) -> Rewritten:
    """`stands_alone` says that the query has no other part to rank by."""
    if as_verbatim:
        tree = _with_verbatim(tree, as_verbatim, stop_words)
    if spellings:
        tree = _with_names(tree, spellings)
    is_one_word = stands_alone and _count_wanted(tree, stop_words) == 1
    tree = _without_stop_words(tree, stop_words)
    tree = _spelt_out(tree, stop_words, spellings, is_one_word)
    if despite_typos:
        tree = despite_typos(tree)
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
    return [choice for child in _children(node, with_excluded) for choice in choices_in(child, with_excluded)]


def _children(node: Node, with_excluded: bool) -> tuple[Node, ...]:
    if isinstance(node, Clauses):
        return node.required + node.optional + (node.excluded if with_excluded else ())
    return node.options if type(node) is AnyOf else ()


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
    return sum(_count_wanted(child, stop_words) for child in _children(node, with_excluded=False))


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


def _with_names(node: Node, spellings: "Spellings") -> Node:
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


def _spelt_out(node: Node, stop_words: frozenset[str], spellings: "Spellings | None", is_one_word: bool) -> Node:
    """Makes a choice of all that was typed as one thing."""
    if not isinstance(node, _TYPED):
        return _with_children(node, _spelt_out, stop_words, spellings, is_one_word)
    node = spellings.literal(node) if spellings else node
    terms = _compound_terms(node.options, stop_words, is_one_word) if isinstance(node, Compound) else [(node, 1.0)]
    marked = spellings.marked(node) if spellings else None
    if marked:
        unmarked = LAST_RESORT if is_one_word else UNMARKED
        terms = [(marked, 1), *((term, unmarked * weight) for term, weight in terms)]
    others = spellings.of(node) if spellings and not isinstance(node, Verbatim) else []
    for other in others:
        terms.append((other, OTHER_SPELLING_ALONE if is_one_word else OTHER_SPELLING))
    return _choice_of(terms, node, is_respelt=bool(others))


def _compound_terms(pieces: Sequence[Word | Pattern], stop_words: frozenset[str], is_one_word: bool) -> list[Weighted]:
    """A run without spaces may be a whole sentence, whose words are then found as pairs of characters."""
    is_unspaced = any(map(is_a_character, pieces))
    apart = LETTERS_APART if is_unspaced else APART
    if is_one_word:
        apart = LAST_RESORT
    telling = [piece for piece in pieces if not _is_stop_word(piece, stop_words) and not is_only_a_sound(piece.text)]
    terms: list[Weighted] = [(piece, apart) for piece in telling]
    if is_unspaced and len(pieces) > 2:
        terms += [(_together(pair), apart) for pair in pairwise(pieces)]
    return [*terms, (_together(pieces), 1 - apart if telling else 1)]


def _choice_of(weighted: Sequence[Weighted], typed: Term | Compound | None = None, is_respelt: bool = False) -> Choice:
    terms, weights = zip(*weighted, strict=True)
    return Choice(tuple(map(_as_searched, terms)), weights, typed, is_respelt)


def is_a_character(piece: Word | Pattern) -> bool:
    return is_only_a_sound(piece.text) or (len(piece.text) == 1 and piece.text >= "\u2e80")


def _together(words: Sequence[Word | Pattern]) -> Phrase:
    return Phrase(tuple(words), is_exact=False)


def _as_searched(term: Term) -> Term:
    """The term without how it was typed, so that `IT`, `it` and `it,` count as one."""
    if isinstance(term, Word):
        return Word(term.text, term.column)
    if isinstance(term, Pattern | Verbatim | Written):
        return term
    return Phrase(term.words, term.column, term.is_exact)


# Pass 5 is in fuzzy.py. Pass 6: relatives


def _with_relatives(node: Node, spellings: "Spellings", is_one_word: bool) -> Node:
    """Lets each word that is wanted stand for its relatives too. `-java` does not exclude JavaScript."""
    if isinstance(node, Clauses):
        required = [_with_relatives(child, spellings, is_one_word) for child in node.required]
        optional = [_with_relatives(child, spellings, is_one_word) for child in node.optional]
        return Clauses(tuple(required), (*optional, *_shared_relatives(optional)), node.excluded)
    if not isinstance(node, Choice):
        return _with_children(node, _with_relatives, spellings, is_one_word)
    has_humps = isinstance(node.typed, Word) and _has_humps(node.typed.typed)
    own: list[Weighted] = []
    related: list[Weighted] = []
    for term, weight in zip(node.options, node.weights, strict=True):
        word = spellings.meant_by(term, node.is_respelt) if isinstance(term, Typo) else term
        if relatives := spellings.relatives(word, has_humps):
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


class Spellings:
    """Other ways to write what was typed, which are cut into other words: wifi and Wi-Fi, 2.5 and v2.5."""

    def __init__(self, search: WordSearch, stop_words: frozenset[str]) -> None:
        self._search = search
        self._stop_words = stop_words
        self.is_held = search.is_held

    def of(self, typed: Term | Compound) -> list[Term]:
        """The other spellings that some record holds."""
        return list(filter(self._search.is_held, dict.fromkeys(self._candidates(typed))))

    def relatives(self, term: Term, has_humps: bool = False) -> Relatives | None:
        """A column that is named and has the word is not searched for them: `status:paid` is not NotPaid."""
        if not isinstance(term, Word) or term.text in self._stop_words:
            return None
        forms: set[str] = set()
        for field in self._search.fields_for(term):
            if not (term.column and field.codes and self.is_held(term)):
                forms |= _relatives_in(field.index, term.text)
                if len(term.text) <= _LONGEST_CUT and (has_humps or not self.is_held(term)):
                    forms |= field.index.names_with_run(term.text)
        if not forms:
            return None
        relatives = Relatives(term.text, term.column, forms=tuple(sorted(forms)))
        return relatives if self.is_held(relatives) else None

    def meant_by(self, typo: Typo, is_respelt: bool) -> Word:
        """The word as it was typed, if the store has it in any way; or else its likeliest spelling."""
        word = Word(typo.text, typo.column)
        if is_respelt or not typo.spellings or self.is_held(word) or self.relatives(word):
            return word
        return Word(typo.spellings[0], typo.column)

    def literal(self, node: Term | Compound) -> Term | Compound:
        """`HEAD~1` is no typo if some record has it so."""
        if not (isinstance(node, Typo) and node.typed[-1].isdecimal()):
            return node
        phrase = Phrase((Word(node.text), Word(node.typed[-1])), node.column)
        written = Written(phrase.words, node.column, pattern=f"(?i){re.escape(node.typed)}")
        return phrase if self.is_held(written) else node

    def marked(self, node: Node) -> Term | None:
        """`#urgent`, `@rob*` or `#urgnet~`, if some record has it so."""
        term = node.as_phrase() if isinstance(node, Compound) else node
        if not isinstance(term, Term) or isinstance(term, Verbatim | Written):
            return None
        typed = term.tag + term.typed if isinstance(term, Pattern) else term.typed
        if "#" not in typed and "@" not in typed:
            return None
        from vsatool.analysis.written import marked_pattern  # which most queries need not wait for

        pattern = marked_pattern(typed)
        if pattern is None:
            return None
        words = (Word(term.text),) if isinstance(term, Word) else term.words
        written = self._search.with_spellings(Written(words, term.column, pattern=pattern))
        return written if self.is_held(written) else None

    def extras_among(self, nodes: Sequence[Node]) -> Iterator[Term]:
        """What some bare words hold that the later passes would miss: names such as May, and numbers such as 12 500."""
        words = [node for node in nodes if isinstance(node, Word) and node.column is None]
        is_a_heading = len(words) > _LONGEST_NAME and not any(_as_typed(word).islower() for word in words)
        for before, word in pairwise([None, *nodes]):
            if not isinstance(word, Word) or word.column:
                continue
            if isinstance(before, Word) and before.text.isdecimal():
                yield from filter(self.is_held, _other_numbers(f"{_as_typed(before)} {_as_typed(word)}", None))
            if word.typed and word.text in self._stop_words:
                opens = not isinstance(before, _TYPED) or before.typed.endswith((".", "?", "!"))
                name = self.marked(word) or self._as_name(word, may_be_chance=opens or is_a_heading)
                yield from [name] if name else []

    def _as_name(self, word: Word, may_be_chance: bool) -> Term | None:
        """A stop word with capitals, if some record has it so. `may_be_chance` says that any word would have them."""
        name = re.sub(r"^\W+|\W+$|['’]s$", "", word.typed)
        is_known = name in _ALSO_NAMES
        if not is_known and (may_be_chance or name.islower() or len(name) < 2 or not name.isalpha()):
            return None
        in_any_case = Phrase((Word(word.text),))
        holders = self._search.in_fields(in_any_case)
        to_read = sum(held.groups[0].document_frequency * held.field.index.mean_length for held in holders)
        if to_read > _MOST_WORDS_READ:
            return in_any_case if is_known else None
        from vsatool.analysis.written import cased_pattern

        written = Written(in_any_case.words, pattern=cased_pattern(name, is_known or name.isupper()))
        return written if self.is_held(written) else None

    def _candidates(self, typed: Term | Compound) -> Iterator[Term]:
        if isinstance(typed, Word | Compound):
            yield from self._numbers_and_parts(typed)
        elif isinstance(typed, Phrase) and typed.is_one_run:
            yield from _other_numbers(typed.typed, typed.column)
        if isinstance(typed, Compound):
            yield from self._run_together(typed.options)
            yield from _other_versions(typed.as_phrase())
        elif isinstance(typed, Phrase) and typed.words[0].text.isdecimal():  # which v2.5 holds as it was typed
            yield from _other_versions(typed)
        elif isinstance(typed, Word) and not self._search.in_fields(typed):
            yield from self._cut_in_two(typed)
            yield from self._as_initials(typed)
        elif isinstance(typed, Capitals):
            yield from self._as_initials(typed)

    def _numbers_and_parts(self, typed: Word | Compound) -> Iterator[Term]:
        """12,500 for `12500` and the reverse, and parse_invoice_total for `parseInvoiceTotal`."""
        text = _as_typed(typed)
        column = typed.column if isinstance(typed, Word) else None
        if any(map(str.isdecimal, text)):
            yield from _other_numbers(text, column)
        if _has_humps(text):
            from vsatool.analysis.word_parts import parts_of

            parts = parts_of(text)
            if len(parts) > 1 and not any(map(str.isdecimal, parts)):
                yield Phrase(tuple(map(Word, parts)), column, is_exact=False)

    def _run_together(self, pieces: Sequence[Word | Pattern]) -> Iterator[Term]:
        """The pieces as one word; but 3.11 is not 311, and U.S. is not "us"."""
        *first_pieces, last = pieces
        has_inner_pattern = any(isinstance(piece, Pattern) for piece in first_pieces)
        if has_inner_pattern or any(map(is_a_character, pieces)):
            return
        joined = "".join(piece.text for piece in pieces)
        joins_digits = any(_are_digits(one.text[-1], other.text[0]) for one, other in pairwise(pieces))
        if joins_digits or joined in self._stop_words:
            return
        if isinstance(last, Pattern):
            yield replace(last, text=joined, typed=joined.removesuffix(last.text) + last.typed)
        else:
            yield Word(joined)

    def _cut_in_two(self, word: Word) -> Iterator[Phrase]:
        text = word.text
        if len(text) > _LONGEST_CUT or text in self._stop_words:
            return
        for at in range(1, len(text)):
            halves = text[:at], text[at:]
            if self._may_be_halves(*halves, word.column):
                yield Phrase(tuple(map(Word, halves)), word.column, is_exact=False)

    def _as_initials(self, word: Word) -> Iterator[Phrase]:
        text = word.text
        if 2 <= len(text) <= _LONGEST_INITIALS and text.isalpha():
            yield Phrase(tuple(map(Word, text)), word.column)

    def _may_be_halves(self, head: str, tail: str, column: str | None) -> bool:
        """The "a" of "atypical" is no word. The longer half is looked up first, as it is the less likely to be held."""
        if head == "a" or _are_digits(head[-1], tail[0]):
            return False
        as_written = Phrase((Word(head),), column)
        in_any_form = Word(tail, column)
        halves: tuple[Term, Term] = (as_written, in_any_form) if len(head) > len(tail) else (in_any_form, as_written)
        return all(map(self._search.in_fields, halves))


def _relatives_in(index: WordIndex, word: str) -> frozenset[str]:
    if index.analyzer.stem not in COMPOUNDING:
        return index.relatives(word)
    from vsatool.search.compounds import compounds_with  # which other languages need not wait for

    compounds = set(compounds_with(word, index)) - {word, *index.other_forms(word)}
    return index.relatives(word) | compounds


def _has_humps(text: str) -> bool:
    return text.isalnum() and any(map(str.isupper, text[1:])) and not text.isupper()


def _as_typed(typed: Word | Compound) -> str:
    return typed.typed if isinstance(typed, Compound) else typed.typed or typed.text


def _other_numbers(typed: str, column: str | None) -> Iterator[Written]:
    from vsatool.analysis.written import number_spellings

    for words, pattern in number_spellings(typed):
        if words != re.findall(r"\d+", typed):
            yield Written(tuple(map(Word, words)), column, pattern=pattern)


def _are_digits(first: str, second: str) -> bool:
    return first.isdecimal() and second.isdecimal()


def _other_versions(phrase: Phrase) -> Iterator[Phrase]:
    """A version number with a v if it was typed without one, and the other way round."""
    first, *others = phrase.words
    version = _VERSION.fullmatch(first.text)
    if version and isinstance(first, Word) and others and others[0].text[0].isdecimal():
        other_start = f"v{first.text}" if first.text.isdecimal() else version["number"]
        yield Phrase((Word(other_start), *others), phrase.column, phrase.is_exact)
