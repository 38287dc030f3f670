"""A query for places in a text: words in a row, or several such runs with OR between them."""

import re
from typing import TypeAlias

from vsatool.analysis.tokens import Tokenizer
from vsatool.core.errors import NotFound, VsaError, setting, shown
from vsatool.query.conditions import ColumnNames
from vsatool.query.parser import parse_words
from vsatool.query.tree import AnyOf, Clauses, Compound, Node, Pattern, Term, Word

Run: TypeAlias = tuple[Word | Pattern, ...]

_QUOTED = '["“„”][^"“”„]*["”“]'
_OPERATOR = r"""["“”„:]|\b(?:AND|OR|NOT)\b|(?<!\S)[-+]\w"""
_MARKED_STAR = r"(?<=[#@])(?<!\w.)\*+(?![*?]*\w)|(?<![\w*?])\*+(?=['’][sS]\b)"
STAND_IN = "0any0word0"  # for the star of #* or *'s, which in a search is no word


def with_stand_ins(text: str, plain: bool) -> str:
    return text if plain else re.sub(_MARKED_STAR, STAND_IN, text)


class _Unfit(Exception):
    """The tree has an operator that picks out documents, and not places in them."""


def parse_runs(
    text: str, names: ColumnNames, tokenizer: Tokenizer, column: str | None = None, plain: bool = False
) -> tuple[list[Run], tuple[str, ...]]:
    """The runs, and notes on what was not read as an operator.

    `column` is the name of the documents' text. It is None for a command that has no `plain` to suggest.
    """
    if not text.strip():
        raise VsaError("give a word, a phrase or a pattern")
    as_text = f"; give {setting('plain', True)} to read {shown(text)} as text" if column else ""
    if not plain and "*" in re.sub(_QUOTED, " ", text).split():
        if not re.search(_OPERATOR, text):  # a shell takes the quotes off a phrase
            return parse_runs(f'"{text}"', names, tokenizer, column)
        raise VsaError(f"a * by itself stands for a word only within quotes{as_text}")
    tree, notes = parse_words(with_stand_ins(text, plain), names, plain, tokenizer)
    if tree is None:
        raise NotFound(f"{shown(text)} holds no words")
    if re.search(r"_|\w\|\w", text) and not plain:
        notes += ("_ and | only part words, and are not looked for; put OR between alternatives",)
    try:
        return _runs(tree, column), notes
    except _Unfit:
        raise VsaError(
            "give a word, a phrase or a pattern in the text, or several with OR between "
            f"them and each phrase in quotes; choose documents with {setting('where')}{as_text}"
        ) from None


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
