"""A query for places in a text: words in a row, or several such runs with OR between them.

The index knows nothing of letter case, of a final 's, or of signs, as in $HOME and 100%. A word that was typed with
one of those has a *demand*, which is checked against the text.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from vsatool.analysis.tokens import Tokenizer
from vsatool.concordance.excerpts import Excerpt
from vsatool.core.arrays import Bools
from vsatool.core.errors import NotFound, VsaError, setting, shown
from vsatool.query.conditions import ColumnNames
from vsatool.query.parser import parse_words
from vsatool.query.tree import GAP, AnyOf, Clauses, Compound, Node, Pattern, Term, Typo, Word

Run: TypeAlias = tuple[Word | Pattern, ...]

_LONE_STAR = r"(?<![\w*?])\*+(?![*?]*\w)"
_STAND_IN = "0any0word0"  # for such a star, which in a search is no word
_SPACED_LETTER = r"[^\W\u2e80-\U0010ffff]"  # of a script that has spaces between its words
_WIDEST_SPACE = 16  # characters that one typed space may stand for among signs
_DROPPED_CLITIC = ("'s", "'S", "’s", "’S")
CLITICS = ("'t", "'d", "'m", "'re", "'ve", "'ll")  # which stay on an indexed word


class Demand(Struct, frozen=True):
    before: str = ""  # the signs that must stand before the word
    after: str = ""
    is_joined: bool = False  # whether the next word must follow those at once
    has_s: bool = False
    letters: str = ""  # that it must have in just this case, perhaps with wildcards

    def is_met(self, excerpt: Excerpt) -> Bools:
        is_met = _passing(excerpt.spellings(), self._fits)
        if self.before:
            backwards = [text[::-1] for text in excerpt.before(_reach(self.before)).tolist()]
            is_met &= _passing(backwards, partial(_starts_with, self.before[::-1]))
        if self.after:
            onwards = excerpt.after(_reach(self.after)).tolist()
            is_met &= _passing(onwards, partial(_starts_with, self.after, is_joined=self.is_joined))
        return is_met

    def spelt(self, word: str) -> str:
        """The word with its signs, and any space that parts it from the next."""
        ending = "'s" if self.has_s else ""
        space = "" if self.is_joined else " "
        return f"{self.before}{word}{ending}{self.after}{space}"

    def _fits(self, spelling: str) -> bool:
        if (self.has_s or self.after) and self.has_s != spelling.endswith(_DROPPED_CLITIC):
            return False
        word = _in_its_case(spelling)
        without_clitic, _, _ = word.partition("'")
        return not self.letters or fnmatchcase(word, self.letters) or fnmatchcase(without_clitic, self.letters)


NO_DEMAND = Demand()


def _in_its_case(word: str) -> str:
    """One spelling for all that differ only in width, composition, invisible joiners or the apostrophe's shape."""
    visible = [character for character in word if unicodedata.category(character) != "Cf"]
    return unicodedata.normalize("NFKC", "".join(visible)).replace("’", "'")


def _passing(texts: list[str], test: Callable[[str], bool]) -> Bools:
    passed = set(filter(test, set(texts)))
    return np.array([text in passed for text in texts])


def _reach(signs: str) -> int:
    """How much text tells whether it has these signs, and what touches them."""
    return len(signs) + _WIDEST_SPACE * signs.count(" ") + 1


def _starts_with(signs: str, text: str, is_joined: bool = False) -> bool:
    """As for grep -w, no word that was not asked for may touch the signs: page#top does not hold #top."""
    text = _as_signs(text)
    if not text.startswith(signs):
        return False
    following = text.removeprefix(signs)
    return following[:1].isalnum() if is_joined else not re.match(_SPACED_LETTER, following)


class _Asked(NamedTuple):
    words: Run
    typed: str  # without the quotes and other operators


class _Unfit(Exception):
    """The tree has an operator that picks out documents, and not places in them."""


def parse_runs(
    text: str,
    names: ColumnNames,
    tokenizer: Tokenizer,
    column: str | None = None,
    plain: bool = False,
    case: bool = False,
) -> tuple[list[Run], list[list[Demand]], tuple[str, ...]]:
    """The runs, the demand of each of their words, and notes on what was not read as an operator.

    `column` is the name of the documents' text. It is None for a command that has no `plain` to suggest.
    """
    if not text.strip():
        raise VsaError("give a word, a phrase or a pattern")
    as_text = f"; give {setting('plain', True)} to read {shown(text)} as text" if column else ""
    marked = text if plain else re.sub(_LONE_STAR, _STAND_IN, text)
    tree, notes = parse_words(marked, names, plain, tokenizer)
    if tree is None:
        raise NotFound(f"{shown(text)} holds no words")
    if re.search(r"\w\|\w", text) and not plain:
        notes += ("| is looked for as a sign; put OR between alternatives",)
    try:
        runs = _runs(tree, column)
    except _Unfit:
        raise VsaError(
            "give a word, a phrase or a pattern in the text, or several with OR between "
            f"them and each phrase in quotes; choose documents with {setting('where')}{as_text}"
        ) from None
    has_no_operator = runs[0].typed.split() == list(filter(tokenizer.words_of, marked.split()))
    if has_no_operator:
        runs = [_Asked(runs[0].words, marked)]  # with the signs that stand alone too, as in `a = b`
    with_gaps = []
    for run in runs:
        words = (GAP if word.text == _STAND_IN else word for word in run.words)
        with_gaps.append(tuple(words))
    return with_gaps, [list(_demands_of(run, tokenizer, case)) for run in runs], notes


def _runs(node: Node, column: str | None) -> list[_Asked]:
    if isinstance(node, AnyOf) and not isinstance(node, Compound):
        return [run for option in node.options for run in _runs(option, column)]
    if not isinstance(node, Clauses):
        return [_in_a_row(node, column)]
    clauses = node.required + node.optional
    if node.excluded:
        raise _Unfit
    if len(clauses) == 1:
        return _runs(clauses[0], column)
    if node.required:
        raise _Unfit
    # A shell takes the quotes off a phrase, so bare words side by side are one.
    pieces = [_in_a_row(clause, column) for clause in clauses]
    words = tuple(word for piece in pieces for word in piece.words)
    return [_Asked(words, " ".join(piece.typed for piece in pieces))]


def _in_a_row(node: Node, column: str | None) -> _Asked:
    if isinstance(node, Compound):
        return _Asked(node.options, node.typed)
    if not isinstance(node, Term) or node.column not in (None, column):
        raise _Unfit
    typed = node.written if isinstance(node, Pattern) else node.typed
    return _Asked(node.words, typed or node.words[0].text)


def _demands_of(run: _Asked, tokenizer: Tokenizer, case: bool) -> Iterator[Demand]:
    """A demand for each word. Where signs were typed between two words, nothing else may stand there."""
    spans = _spans_of(run, tokenizer)
    next_starts = [*(start for start, _ in spans[1:]), None]
    before = _as_signs(run.typed[: spans[0][0]]).lstrip()
    for word, (start, stop), next_start in zip(run.words, spans, next_starts, strict=True):
        if case and isinstance(word, Typo):
            raise VsaError(f"{setting('case', True)} does not go with {shown(word.typed)}, which allows a typo")
        letters = run.typed[start:stop].replace(_STAND_IN, "*")
        gap = _as_signs(run.typed[stop:next_start]).removeprefix("~" if isinstance(word, Typo) else "")
        is_joined = next_start is not None and bool(gap.strip())
        after = gap if is_joined else gap.rstrip()
        yield Demand(before, after, is_joined, letters.endswith(_DROPPED_CLITIC), _in_its_case(letters) if case else "")
        before = ""


def _spans_of(run: _Asked, tokenizer: Tokenizer) -> list[tuple[int, int]]:
    """Where each word stands in what was typed."""
    if all(isinstance(word, Word) for word in run.words):
        return [found.span() for found in tokenizer.find_words(run.typed)]
    from vsatool.query.grammar import find_words_and_patterns  # which most queries need not wait for

    spans = [found.span() for found in find_words_and_patterns(run.typed, tokenizer)]
    return [(start, stop) for start, stop in spans if run.typed[start:stop].strip("*?")]


def _as_signs(text: str) -> str:
    return re.sub(r"\s+", " ", _in_its_case(text))
