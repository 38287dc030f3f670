"""The one parser: the command line, a batch and Python all make their queries here."""

import numbers
import re
from collections.abc import Mapping, Sequence
from datetime import date

from vsatool.analysis.tokens import FOR_SEARCH, Tokenizer, name_key
from vsatool.core import limits
from vsatool.core.errors import VsaError, setting, shown
from vsatool.query.conditions import (
    SIGN,
    ColumnNames,
    misplaced_condition_notes,
    parse_where,
    split_assignment,
    split_condition,
    unquoted,
)
from vsatool.query.tree import (
    Clauses,
    Condition,
    Extreme,
    Near,
    Node,
    Query,
    Request,
    Value,
    bare_words,
    leaves,
    spelling,
)

WORDS = "words"  # the name of a query's words, among the columns that it weighs and explains
MEANING = "meaning"  # and of what they mean
_OPERATOR_BETWEEN_WORDS = r"\w\s+(?:[-+][^\W\d]|(?:AND|OR|NOT)\s)"
_MAY_BE_AN_OPERATOR = r'["“”„()*:<=>≤≥≠~]|\?\w|(?<!\S)[-+]|AND|OR|NOT'


def parse_request(columns: ColumnNames, request: Request, tokenizer: Tokenizer = FOR_SEARCH) -> Query:
    text, plain = request.text.strip(), request.plain
    preferences: list[Near | Extreme] = [*_parse_near(request.near, columns)]
    where = [parse_where(condition, columns) for condition in _listed(request.where)]
    if not plain and _is_one_assignment(text, columns):
        (near,) = _parse_near([text], columns)
        if near.column in columns.categories and request.measure == "exact":  # to which no other value is near
            where.append(Condition(near.column, "=", str(near.value)))
        else:
            preferences.append(near)
        text = ""
    preferences += _parse_extremes(request.high, request.low, columns)
    words, notes = parse_words(text, columns, plain, tokenizer) if text else (None, ())
    words, conditions = _without_conditions(words)
    if words and conditions:
        text = spelling(words)
    column_weights, other_weights = _parse_weights(request.weight or {}, columns)
    return Query(
        text=text,
        words=words,
        fuzzy=request.fuzzy,
        where=(*where, *conditions),
        like=tuple(_listed(request.like)),
        vector=request.vector,
        preferences=tuple(dict.fromkeys(preferences)),
        column_weights=column_weights,
        words_weight=other_weights.get(WORDS),
        meaning_weight=other_weights.get(MEANING),
        notes=notes,
    )


def parse_words(
    text: str, columns: ColumnNames, plain: bool = False, tokenizer: Tokenizer = FOR_SEARCH
) -> tuple[Node | None, tuple[str, ...]]:
    """The tree, or None if the text holds no word; and notes on what was not read as an operator."""
    if plain or not re.search(_MAY_BE_AN_OPERATOR, text):
        words = bare_words(text, tokenizer)
        return (Clauses(optional=words) if words else None), ()
    from vsatool.query.grammar import Grammar  # which most queries need not wait for

    grammar = Grammar(_with_dates_joined(text, columns), columns, tokenizer)
    tree = grammar.tree()
    notes = grammar.notes
    its_leaves = () if tree is None else leaves(tree)
    has_conditions = any(isinstance(leaf, Condition) for leaf in its_leaves)
    if not (notes or has_conditions):
        notes = misplaced_condition_notes(text, columns)  # whose column may have spaces in its name
    return tree, tuple(dict.fromkeys(notes))


def _without_conditions(tree: Node | None) -> tuple[Node | None, tuple[Node, ...]]:
    """Takes conditions from among bare words, which would otherwise only add to the rank of all that pass."""
    if not (isinstance(tree, Clauses) and tree.optional):
        return tree, ()
    conditions = tuple(filter(_has_only_conditions, tree.required))
    others = tuple(node for node in tree.required if node not in conditions)
    return Clauses(others, tree.optional, tree.excluded), conditions


def _has_only_conditions(node: Node) -> bool:
    return all(isinstance(leaf, Condition) for leaf in leaves(node))


def _with_dates_joined(text: str, columns: ColumnNames) -> str:
    """Makes one word of `modified>3 days ago`, with or without quotes round the date."""
    if not re.search(r"(?i)\b(?:ago|in|last|past|this|next)\b", text):
        return text
    from vsatool.analysis.relative_dates import RELATIVE_DATE  # which few queries need

    def joined(found: re.Match[str]) -> str:
        column = columns.find(found["column"])
        if column is None or column in columns.with_words:
            return found[0]
        return found["column"] + found["sign"] + "_".join(found["date"].split())

    condition = rf"(?P<column>\w[\w.]*)(?P<sign>:?(?:{SIGN})|:)"
    return re.sub(rf"""{condition}(?P<quote>["']?)(?P<date>{RELATIVE_DATE})(?P=quote)(?!\w)""", joined, text)


def _is_one_assignment(text: str, columns: ColumnNames) -> bool:
    """A query of nothing but COL=VALUE asks for what is near that, as a line of a batch may."""
    if "=" not in text or re.search(_OPERATOR_BETWEEN_WORDS, text):
        return False
    assignment = split_assignment(text, columns)
    if assignment is None:
        return False
    column, value = assignment
    later_words = value.split()[1:] if text.endswith(value) else []  # a quoted value may hold anything
    if later_words and column in columns.categories:
        return columns.holds(column, value)  # as for `status=Not paid`, but not for `status=Paid boiler`
    return not any(split_condition(word, columns) for word in later_words)


def _listed(values: Sequence[str]) -> Sequence[str]:
    """Lets one string stand for a list of one, and not for a list of letters."""
    return [values] if isinstance(values, str) else values


def _parse_near(near: Mapping[str, object] | Sequence[str], columns: ColumnNames) -> list[Near]:
    asker = setting("near")
    if isinstance(near, Mapping):
        return [Near(columns.require(name, asker), _value(value)) for name, value in near.items()]
    wanted = []
    for text in _listed(near):
        assignment = split_assignment(text, columns)
        if assignment is None and "=" in text:
            columns.require(unquoted(text.partition("=")[0]), asker)
        column, value = assignment or ("", "")
        if not value:
            raise VsaError(f"{asker} takes COL=VALUE, not {shown(text)}")
        wanted.append(Near(column, value))
    return wanted


def _parse_extremes(high: Sequence[str], low: Sequence[str], columns: ColumnNames) -> list[Extreme]:
    highs = [columns.require(name, setting("high")) for name in _listed(high)]
    lows = [columns.require(name, setting("low")) for name in _listed(low)]
    for name in highs:
        if name in lows:
            raise VsaError(f"{setting('high')} and {setting('low')} both name {name!r}, and would cancel out")
    return [Extreme(name, high=name in highs) for name in highs + lows]


def _value(given: object) -> Value:
    """NumPy's and pandas's values become Python's own."""
    if isinstance(given, bool):
        return str(given)
    if isinstance(given, numbers.Integral):
        return int(given)
    if isinstance(given, numbers.Real):
        return float(given)
    return given if isinstance(given, date) else str(given).strip()


def _parse_weights(
    weights: Mapping[str, float], columns: ColumnNames
) -> tuple[tuple[tuple[str, float], ...], dict[str, float]]:
    column_weights: dict[str, float] = {}
    other_weights: dict[str, float] = {}
    for name, weight in weights.items():
        limits.check_weight(name, weight)
        if name_key(name) in (WORDS, MEANING) and columns.find(name) is None:
            known, own_name = other_weights, name_key(name)
        else:
            known, own_name = column_weights, columns.require(name, setting("weight"))
        if known.setdefault(own_name, float(weight)) != weight:
            raise VsaError(f"{setting('weight')} gives {own_name!r} two weights; give it once")
    return tuple(column_weights.items()), other_weights
