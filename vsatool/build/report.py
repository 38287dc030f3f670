"""What a build tells its user: how the store differs from the last one, and which notes are news.

A store's header names only a few of the notes on files, so a section has a hash of each that was reported.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.core.arrays import ArrayOf
from vsatool.core.errors import VsaError, first_few, setting
from vsatool.readers.files.notes import FileNote, merged
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

_NAMES_LISTED = 8

_SECTION = "reported"


class ItemChanges(NamedTuple):
    added: int
    changed: int
    removed: int


def surprises(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Warnings of signs, in two stores' headers, that an unattended build was fed something unusual."""
    if old["kind"] != new["kind"]:
        return [f"replaced a store of kind {old['kind']} with one of kind {new['kind']}"]
    warnings = []
    for count, noun in [("items", new["noun"]), ("tokens", "words of text")]:
        before, after = old.get(count, 0), new.get(count, 0)
        if before and 2 * after <= before:
            warnings.append(f"the store has shrunk from {before:,} to {after:,} {noun}; check the input")
            break
    old_kinds = {column["name"]: column["kind"] for column in old.get("columns", ())}
    columns = {column["name"]: column for column in new.get("columns", ())}
    if lost := sorted(old_kinds.keys() - columns):
        listed = first_few(list(map(repr, lost)), _NAMES_LISTED)
        warnings.append(f"the store no longer has {listed} among its columns")
    remedy = f"{setting('type')} fixes a column's kind"
    for name, column in columns.items():
        if column["inferred"] and old_kinds.get(name) not in (None, column["kind"]):
            warnings.append(f"column {name!r} was {old_kinds[name]} and is now {column['kind']}; {remedy}")
    return warnings


class StandingNote(NamedTuple):
    """A note that sums up many faults, and is news only if one of them is."""

    text: str
    faults: ArrayOf[np.uint64]  # a hash of each


def record_reported(writer: Writer, notes: Sequence[FileNote], standing_notes: Sequence[StandingNote]) -> None:
    if notes or standing_notes:
        hashes = [np.fromiter(map(_hash_of, notes), np.uint64), *(note.faults for note in standing_notes)]
        writer.add(_SECTION, np.unique(np.concatenate(hashes)))


def unreported(notes: Sequence[FileNote], standing_notes: Sequence[StandingNote], old_store: Store | None) -> list[str]:
    """The text of the notes that the last build did not report."""
    reported: set[int] = set()
    if old_store is not None:
        with suppress(VsaError):  # it has no such section, or is damaged
            reported = set(old_store.array(_SECTION, np.uint64).tolist())
    news = [note.text for note in standing_notes if not reported.issuperset(note.faults.tolist())]
    return merged([note for note in notes if _hash_of(note) not in reported]) + news


def _hash_of(note: FileNote) -> int:
    return xxh3_64_intdigest(f"{note.label}\0{note.text}".encode(errors="replace"))
