"""What can go wrong. A message is one line that names the file, the place and the remedy."""

import importlib
from collections.abc import Iterable, Sequence
from typing import Any

from vsatool.core.messages import Message, setting

_LONGEST_SHOWN = 60  # characters

_LEAST_ALIKE = 0.4  # a suggestion that shares less of its spelling would only puzzle


class VsaError(Exception):
    """Bad input, a bad setting or a bad store."""

    def __init__(self, text: str) -> None:
        self.message = Message(text)
        super().__init__(self.message)

    @property
    def settings(self) -> tuple[str, ...]:
        """The names of the settings that are at fault, or that would mend it."""
        return self.message.settings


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
