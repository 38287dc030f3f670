"""What a format provides whose files are one document each, with text that must be got out of markup."""

import pkgutil
import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from vsatool.analysis.placeholders import is_default_title
from vsatool.core import limits

PAGE_BREAK = "\f"
LOCKED = "protected by a password"
RTF_MAGIC = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")

_MOST_CHARACTERS = 1000
_PRINT_JOB = r"(?i)microsoft (office )?(word|powerpoint|excel) - "
_FILE_NAME = r"(?i)\S\.(docx?|rtf|odt|pptx?|xlsx?|pdf|dvi|tex|e?ps|indd|qx[dp]|cdr|tmp)$"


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


class _Imported(Struct, frozen=True):
    """A function of `readers` that is imported when it is called."""

    name: str

    def __call__(self, data: bytes, encoding: str | None) -> Extract:
        return pkgutil.resolve_name(f"vsatool.readers.{self.name}")(data, encoding)


def extractor_named(type_: str, function: str) -> Extractor:
    return Extractor(type_, _Imported(function))


MAIL_EXTRACTOR = extractor_named("mail", "formats.corpus.messages:read_message")


def title_field(title: str) -> dict[str, str]:
    """The field for the title that a file gives itself, unless a program made it up."""
    title = " ".join(title.replace("\0", " ").split())
    if len(title) > _MOST_CHARACTERS or not any(map(str.isalnum, title)):
        return {}
    if is_default_title(title) or re.match(_PRINT_JOB, title) or re.search(_FILE_NAME, title):
        return {}
    return {"title": title}


def check_size(markup_bytes: int) -> None:
    if markup_bytes > limits.MARKUP_BYTES:
        raise Unreadable(f"its markup passes the limit of {limits.MARKUP_BYTES >> 20} MiB")


def too_deep() -> Unreadable:
    return Unreadable(f"its markup is nested past the limit of {limits.MARKUP_DEPTH:,} levels")
