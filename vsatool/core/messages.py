"""Errors and notes that name a setting, without knowing how the user spells it.

Python users write `header_row=0`, and the command line has a flag for it. So the library writes `setting(...)` into
its text, which leaves a mark, and whoever shows the text spells the marks.
"""

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple, Self

# Unicode keeps these three characters for annotations. `repr` escapes them, so users' quoted text cannot hold a mark.
_START, _MIDDLE, _END = "\ufff9", "\ufffa", "\ufffb"
_MARK = f"{_START}([a-z_]+){_MIDDLE}([^{_START}{_END}]*){_END}"


class Setting(NamedTuple):
    name: str  # as Python spells it
    value: Any = None  # None if only the name is meant


def setting(name: str, value: object = None) -> str:
    """The mark for a setting, to put in a message. A value is a Python literal, such as 0 or {"year": "date"}."""
    literal = "" if value is None else repr(value)
    return f"{_START}{name}{_MIDDLE}{literal}{_END}"


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def as_argument(named: Setting) -> str:
    if named.value is None:
        return f"`{named.name}`"
    return f"`{named.name}={named.value!r}`"


class Message(str):
    """Text as Python users read it. `marked` is the same text with its marks, for building a longer message."""

    marked: str

    def __new__(cls, text: str) -> Self:
        marked = text.marked if isinstance(text, Message) else text
        message = super().__new__(cls, _spell(marked, as_argument))
        message.marked = marked
        return message

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.marked,)

    @property
    def settings(self) -> tuple[str, ...]:
        """The names of the settings that the text speaks of."""
        return tuple(mark[1] for mark in re.finditer(_MARK, self.marked))

    def spelt(self, spelling: Callable[[Setting], str]) -> str:
        return _spell(self.marked, spelling)


def _spell(marked: str, spelling: Callable[[Setting], str]) -> str:
    return re.sub(_MARK, lambda mark: spelling(_setting_of(mark)), marked)


def _setting_of(mark: re.Match[str]) -> Setting:
    name, literal = mark.groups()
    try:
        return Setting(name, ast.literal_eval(literal))
    except (ValueError, SyntaxError):  # no value, or one such as nan that is no literal
        return Setting(name, literal or None)
