"""What a store says about itself. Each model adds keys of its own, and reads them with `Store.header_as`."""

from typing import Any

from msgspec import Struct


class Section(Struct, frozen=True):
    """A named list of arrays, which are its parts."""

    dtype: str
    shape: tuple[int, ...]  # of one element
    parts: int
    directory: int  # the offset of the parts' offsets and sizes


class Contents(Struct, frozen=True, kw_only=True):
    """What a model's build has made. Each model extends this."""

    items: int
    noun: str  # what the items are: rows, documents or words


class Header(Contents, frozen=True, kw_only=True):
    """The keys that every store has."""

    kind: str
    settings: dict[str, Any]  # each model reads its own with `Store.settings_as`
    inputs: str  # a digest of all that was read
    recipe: str  # a digest of the inputs, the settings and vsatool's version
    notes: tuple[str, ...]  # with their marks; see `core.messages`
    sections: dict[str, Section]
