"""What a format provides whose files are one document each, with text that must be got out of markup."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

PAGE_BREAK = "\f"
LOCKED = "protected by a password"
PDF_MAGIC = b"%PDF-"


class Extract(Struct, frozen=True):
    """What a reader of the file sees."""

    text: str
    fields: dict[str, str] = {}  # such as `title`; dates are in ISO 8601
    is_paged: bool = False  # whether each `PAGE_BREAK` in the text starts the next page
    notes: tuple[str, ...] = ()  # what was left out, such as an attachment that is damaged


class Unreadable(Exception):
    """Its message is the cause, such as "protected by a password", and does not name the file."""


class Extractor(NamedTuple):
    type: str  # as the field of that name gives it
    extract: Callable[[bytes, str | None], Extract]  # of a file's bytes, and the encoding if the user named one
