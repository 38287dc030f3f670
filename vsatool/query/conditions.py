"""The columns that a user names, and conditions on cells such as `year>=1990 OR title~storm`."""

import re
from collections.abc import Callable, Iterable

from vsatool.analysis.tokens import name_key
from vsatool.core.errors import VsaError, closest, setting, shown
from vsatool.query.tree import AnyOf, Clauses, Condition, Node, Sign

_NAMES_LISTED = 8

# The longer spellings come first, so that `<=` is never read as `<`.
SIGNS: dict[str, Sign] = {
    "<=": "<=",
    ">=": ">=",
    "!=": "!=",
    "<>": "!=",
    "==": "=",
    "!~": "!~",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "<": "<",
    ">": ">",
    "=": "=",
    "~": "~",
}
SIGN = "|".join(SIGNS)
_QUOTED_VALUE = rf"""(?:{SIGN})\s*(?:"[^"]*"|'[^']*')(?=\s|$)"""
_CONNECTIVE = r"(?<=\s)(?P<connective>AND|OR)(?=\s)"


class ColumnNames:
    """Finds columns by name. Case, spaces and underscores count only where two columns differ in nothing else."""

    def __init__(
        self,
        names: Iterable[str] = (),
        with_words: Iterable[str] = (),
        caveat: str = "",
        categories: Iterable[str] = (),
        holds: Callable[[str, str], bool] = lambda _column, _value: True,
    ) -> None:
        """`caveat` ends the error for an unknown name, where a column that the user knows of may have been dropped."""
        self._caveat = caveat
        self.names = list(names)
        self.with_words = frozenset(with_words)  # those that can be searched word by word
        self.categories = frozenset(categories)  # those in which COL=VALUE can only mean a filter
        self.holds = holds  # whether some cell of a category has a value
        self._by_key = {name_key(name): name for name in reversed(self.names)}
        self._exact = frozenset(self.names)

    def find(self, typed: str) -> str | None:
        if typed in self._exact:
            return typed
        return self._by_key.get(name_key(typed))

    def listed(self) -> str:
        """The first few names, for a message."""
        return ", ".join(map(shown, self.names[:_NAMES_LISTED]))

    def require(self, typed: str, asker: str) -> str:
        """`asker` is the setting or command that named the column, for the error."""
        name = self.find(typed)
        if name is not None:
            return name
        hint = closest(typed, self.names) or self._caveat or f"; there is {self.listed()}"
        raise VsaError(f"{asker}: there is no column {shown(typed)}{hint}")


def parse_where(text: str, columns: ColumnNames) -> Node:
    """AND binds more tightly than OR."""
    alternatives: list[list[Node]] = [[]]
    start = 0
    for connective in _connectives(text, columns):
        alternatives[-1].append(_parse_condition(text[start : connective.start()], columns))
        if connective[0].upper() == "OR":
            alternatives.append([])
        start = connective.end()
    alternatives[-1].append(_parse_condition(text[start:], columns))
    options = tuple(_all_of(conditions) for conditions in alternatives)
    return options[0] if len(options) == 1 else AnyOf(options)


def split_assignment(text: str, columns: ColumnNames) -> tuple[str, str] | None:
    """The column and the value in COL=VALUE. A column's name may itself hold an equals sign."""
    for equals in re.finditer("=", text):
        column = columns.find(unquoted(text[: equals.start()]))
        if column is not None:
            return column, unquoted(text[equals.end() :])
    return None


def condition_among_words(text: str, columns: ColumnNames) -> Condition | None:
    """Such as `year>1990` or `status!=Paid`. Where the column has words, `type=checkbox` may be text to look for."""
    condition = split_condition(text, columns)
    if condition is None or not condition.value or condition.value[0] in "'\"":
        return None
    is_negation = condition.sign in ("!=", "!~")
    may_be_text = condition.column in columns.with_words - columns.categories
    return condition if is_negation or not may_be_text else None


def misplaced_condition_notes(text: str, columns: ColumnNames) -> list[str]:
    """For text among a query's words, if it starts with a column's name and a sign."""
    if split_condition(text, columns) is None:
        return []
    return [f"{shown(text)} was read as words; a condition goes in {setting('where')}, in quotes"]


def unquoted(text: str) -> str:
    text = text.strip()
    is_quoted = len(text) > 1 and text.startswith(("'", '"')) and text.endswith(text[0])
    return text[1:-1] if is_quoted else text


def _all_of(conditions: list[Node]) -> Node:
    if len(conditions) == 1:
        return conditions[0]
    return Clauses(required=tuple(conditions))


def _connectives(text: str, columns: ColumnNames) -> list[re.Match[str]]:
    """Each AND and OR that stands between two conditions. Any other is part of a name or a value."""
    candidates = re.finditer(f"{_QUOTED_VALUE}|{_CONNECTIVE}", text, re.IGNORECASE)
    unquoted_ones = [candidate for candidate in candidates if candidate["connective"]]
    ends = [candidate.start() for candidate in unquoted_ones[1:]] + [len(text)]
    connectives = []
    start = 0
    for candidate, end in zip(unquoted_ones, ends, strict=False):
        follows_one = split_condition(text[start : candidate.start()], columns) is not None
        leads_to_one = split_condition(text[candidate.end() :], columns) is not None
        # In capitals, a sign is proof enough: the column's name after it may be misspelt.
        leads_to_a_sign = candidate[0].isupper() and re.search(SIGN, text[candidate.end() : end])
        if follows_one and (leads_to_one or leads_to_a_sign):
            connectives.append(candidate)
            start = candidate.end()
    return connectives


def split_condition(text: str, columns: ColumnNames) -> Condition | None:
    """Cuts at the first sign that follows a column's name, which may itself hold signs."""
    for sign in re.finditer(f"(?=({SIGN}))", text):
        column = columns.find(unquoted(text[: sign.start()]))
        if column is not None:
            return Condition(column, SIGNS[sign[1]], unquoted(text[sign.end(1) :]))
    return None


def _parse_condition(text: str, columns: ColumnNames) -> Condition:
    condition = split_condition(text, columns)
    if condition is not None:
        return condition
    where = setting("where")
    if re.match(r"\s*(?:\(|NOT\s)", text):
        raise VsaError(f"{where} takes neither brackets nor NOT; give it twice if both must hold, and use != or !~")
    name, *value = re.split(SIGN, text, maxsplit=1)
    if value:
        columns.require(unquoted(name), where)
    raise VsaError(f"{where} takes a column, one of = != < <= > >= ~ !~, and a value, not {shown(text.strip())}")
