"""The words in the name of a file, where they are often run together."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

# Digits are parted only from three letters or more, or a random name would give many words of one character.
_JOINTS = (
    r"(?<=\p{Ll})(?=\p{Lu})",  # tax|Return
    r"(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})",  # VAT|Return
    r"(?<=\p{L}{3})(?=\d)",  # return|2023
    r"(?<=\d)(?=\p{L}{3})",  # 2023|return
)


@cache
def _joint() -> "regex.Pattern[str]":
    import regex

    return regex.compile("|".join(_JOINTS))


def with_words_apart(names: list[str]) -> list[str]:
    """Each name, followed by `Tax Return 2023` if it is `TaxReturn2023`. A name holds no NUL."""
    if not names:
        return []
    parted = _joint().sub(" ", "\0".join(names), concurrent=False).split("\0")
    return [name if apart == name else f"{name}\n{apart}" for name, apart in zip(names, parted, strict=True)]
