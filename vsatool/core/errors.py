"""What can go wrong. A message is one line that names the file, the place and the remedy.

Python users write `header_row=0`, and the command line has a flag for it. So the library writes `setting(...)` into
its errors and notes, which leaves a mark, and whoever shows the text spells the marks.
"""

import ast
import importlib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

# Unicode keeps these three characters for annotations. `repr` escapes them, so users' quoted text cannot hold a mark.
_START, _MIDDLE, _END = "\ufff9", "\ufffa", "\ufffb"
_MARK = f"{_START}([a-z_]+){_MIDDLE}([^{_START}{_END}]*){_END}"

_LONGEST_SHOWN = 60  # characters

_LEAST_ALIKE = 0.4  # a suggestion that shares less of its spelling would only puzzle


def setting(name: str, value: object = None) -> str:
    """The mark for a setting, to put in a message. A value is a Python literal, such as 0 or {"year": "date"}."""
    literal = "" if value is None else repr(value)
    return f"{_START}{name}{_MIDDLE}{literal}{_END}"


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 row" or "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _as_argument(name: str, value: object) -> str:
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


class Message(str):
    """Text as Python users read it. `marked` is the same text with its marks, for building a longer message."""

    marked: str

    def __new__(cls, text: str) -> Self:
        marked = text.marked if isinstance(text, Message) else text
        message = super().__new__(cls, spelt(marked, _as_argument))
        message.marked = marked
        return message

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.marked,)


def spelt(marked: str, spelling: Callable[[str, Any], str]) -> str:
    """The text with each mark spelt from its setting's name and value, which is None if only the name is meant."""
    return re.sub(_MARK, lambda mark: spelling(mark[1], _value_of(mark[2])), marked)


def _value_of(literal: str) -> object:
    try:
        return ast.literal_eval(literal)
    except (ValueError, SyntaxError):  # no value, or one such as nan that is no literal
        return literal or None


class VsaError(Exception):
    """Bad input, a bad setting or a bad store."""

    def __init__(self, text: str) -> None:
        self.message = Message(text)
        super().__init__(self.message)

    @property
    def settings(self) -> tuple[str, ...]:
        """The names of the settings that are at fault, or that would mend it."""
        return tuple(mark[1] for mark in re.finditer(_MARK, self.message.marked))


class NotFound(VsaError):
    """A word or key that the store does not hold."""


class Busy(VsaError):
    """Another build holds the store."""


class Damaged(VsaError):
    """A store that is truncated or altered."""


def closest(name: str, known: Iterable[str]) -> str:
    """The end of a message that names the known string most like `name`."""
    from rapidfuzz import distance, process

    scorer = distance.OSA.normalized_similarity
    spellings = list(known)  # given a mapping, rapidfuzz would search its values
    best = process.extractOne(name[:200], spellings, scorer=scorer, processor=str.casefold, score_cutoff=_LEAST_ALIKE)
    if best is None:
        return ""
    spelling, _score, _position = best
    return f"; the closest is {shown(spelling)}"


def shown(text: str) -> str:
    """A user's text, quoted and short enough for a message."""
    if len(text) > _LONGEST_SHOWN:
        text = text[: _LONGEST_SHOWN - 3] + "..."
    return repr(text)


def first_few(names: Sequence[str], most: int) -> str:
    """A list for a message, which counts the names that it leaves out."""
    listed = ", ".join(names[:most])
    more = len(names) - most
    return f"{listed} and {more:,} more" if more > 0 else listed


def need(module: str, extra: str, purpose: str) -> Any:
    """Imports a module that comes with an extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        remedy = f"in vsatool's source folder, run: pip install '.[{extra}]'"
        package, _, _ = module.partition(".")
        raise VsaError(f"{purpose} needs {package}; {remedy}") from None


def choose(name: str, value: str, allowed: Iterable[str]) -> str:
    """The value of the setting `name`, if it is allowed."""
    if value not in allowed:
        raise VsaError(f"{setting(name)} cannot be {shown(value)}; choose from {', '.join(allowed)}")
    return value
