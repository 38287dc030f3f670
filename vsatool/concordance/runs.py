"""A query for places in a text: words in a row, or several such runs with OR between them.

The index knows nothing of letter case, of a final 's, or of the mark in #tag and @name. A word that asks for one of
those has a *demand*, which is checked against the text.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TypeAlias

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

_QUOTED = '["“„”][^"“”„]*["”“]'
_OPERATOR = r"""["“”„:]|\b(?:AND|OR|NOT)\b|(?<!\S)[-+]\w"""
_MARKED_STAR = r"(?<=[#@])(?<!\w.)\*+(?![*?]*\w)|(?<![\w*?])\*+(?=['’][sS]\b)"
_STAND_IN = "0any0word0"  # for the star of #* or *'s, which in a search is no word
_MARK = re.compile(r"(?<![^\W_])[#@]\Z")
_WILDCARDS = "*?"
_DROPPED_CLITIC = ("'s", "'S", "’s", "’S")
CLITICS = ("'t", "'d", "'m", "'re", "'ve", "'ll")  # which stay on an indexed word


class Demand(Struct, frozen=True):
    mark: str = ""  # that must stand before the word
    has_s: bool = False
    letters: str = ""  # that it must have in just this case, perhaps with wildcards

    def is_met(self, excerpt: Excerpt) -> Bools:
        is_met = np.ones(len(excerpt.starts), bool)
        if self.has_s:
            is_met &= np.isin(excerpt.codes[excerpt.stops - 2], list(map(ord, "'’")))
        if self.mark:
            is_met &= excerpt.codes[excerpt.starts - 1] == ord(self.mark)
        if is_met.any():
            likely = excerpt.part(is_met)
            spellings = likely.spellings()
            fitting = set(filter(self._fits, set(spellings)))
            fits = np.array([spelling in fitting for spelling in spellings])
            if self.mark:
                fits &= [_mark_ending(before) == self.mark for before in likely.before(2).tolist()]
            is_met[is_met] = fits
        return is_met

    def spelt(self, word: str) -> str:
        return self.mark + word + ("'s" if self.has_s else "")

    def _fits(self, spelling: str) -> bool:
        if self.has_s and not spelling.endswith(_DROPPED_CLITIC):
            return False
        word = _in_its_case(spelling)
        without_clitic, _, _ = word.partition("'")
        return not self.letters or fnmatchcase(word, self.letters) or fnmatchcase(without_clitic, self.letters)


NO_DEMAND = Demand()


def _in_its_case(word: str) -> str:
    """One spelling for all that differ only in width, composition, invisible joiners or the apostrophe's shape."""
    visible = [character for character in word if unicodedata.category(character) != "Cf"]
    return unicodedata.normalize("NFKC", "".join(visible)).replace("’", "'")


def _mark_ending(before: str) -> str:
    """The # or @ that marks the word after this text. Those within page#top and bob@example.org mark none."""
    found = _MARK.search(before)
    return found[0] if found else ""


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
    if not plain and "*" in re.sub(_QUOTED, " ", text).split():
        if re.search(_OPERATOR, text):
            raise VsaError(f"a * by itself stands for a word only within quotes{as_text}")
        text = f'"{text}"'  # a shell takes the quotes off a phrase
    marked = text if plain else re.sub(_MARKED_STAR, _STAND_IN, text)
    tree, notes = parse_words(marked, names, plain, tokenizer)
    if tree is None:
        raise NotFound(f"{shown(text)} holds no words")
    if re.search(r"_|\w\|\w", text) and not plain:
        notes += ("_ and | only part words, and are not looked for; put OR between alternatives",)
    try:
        runs = _runs(tree, column)
    except _Unfit:
        raise VsaError(
            "give a word, a phrase or a pattern in the text, or several with OR between "
            f"them and each phrase in quotes; choose documents with {setting('where')}{as_text}"
        ) from None
    with_gaps = []
    for run in runs:
        words = (GAP if word.text == _STAND_IN else word for word in run)
        with_gaps.append(tuple(words))
    return with_gaps, list(_demands_of(runs, marked, tokenizer, case)), notes


def _runs(node: Node, column: str | None) -> list[Run]:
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
    return [tuple(word for clause in clauses for word in _in_a_row(clause, column))]


def _in_a_row(node: Node, column: str | None) -> Run:
    if isinstance(node, Compound):
        return node.options
    if not isinstance(node, Term) or node.column not in (None, column):
        raise _Unfit
    return node.words


def _demands_of(runs: Sequence[Run], text: str, tokenizer: Tokenizer, case: bool) -> Iterator[list[Demand]]:
    """A demand for each word of each run. The tree has folded its words, so they are found again in the query."""
    typed = tokenizer.find_words(text)
    for run in runs:
        demands = []
        for word in run:
            if case and isinstance(word, Typo):
                raise VsaError(f"{setting('case', True)} does not go with {shown(word.typed)}, which allows a typo")
            pieces = tokenizer.words_of(word.typed) if isinstance(word, Pattern) else [word.text]
            places = [_next_that_is(piece, typed, tokenizer) for piece in pieces]
            demands.append(_demand_of(word, text, places, case) if places else NO_DEMAND)
        yield demands
        next((found for found in typed if found[0] == "OR"), None)


def _next_that_is(word: str, typed: Iterator[re.Match[str]], tokenizer: Tokenizer) -> tuple[int, int]:
    for found in typed:
        if tokenizer.words_of(found[0]) == [word]:
            return found.span()
    return 0, 0


def _demand_of(word: Word | Pattern, text: str, places: Sequence[tuple[int, int]], case: bool) -> Demand:
    start, stop = places[0][0], places[-1][1]
    letters = text[start:stop].replace(_STAND_IN, "*")
    has_s = letters.endswith(_DROPPED_CLITIC)
    if isinstance(word, Pattern):
        leading = word.typed.removesuffix(word.typed.lstrip(_WILDCARDS))
        trailing = word.typed.removeprefix(word.typed.rstrip(_WILDCARDS))
        letters = leading + letters + trailing
        start -= len(leading)
    return Demand(_mark_ending(text[:start]), has_s, _in_its_case(letters) if case else "")
