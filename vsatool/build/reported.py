"""Which notes on files a store's build reported. Its header names only a few, so a section has a hash of each."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.core.arrays import ArrayOf
from vsatool.core.errors import VsaError
from vsatool.readers.files.notes import FileNote
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

_SECTION = "reported"


class StandingNote(NamedTuple):
    """One that sums up many faults, and is news only if one of them is."""

    text: str
    faults: ArrayOf[np.uint64]  # a hash of each


def record_reported(writer: Writer, notes: Sequence[FileNote], standing_notes: Sequence[StandingNote]) -> None:
    if notes or standing_notes:
        hashes = [np.fromiter(map(_hash_of, notes), np.uint64), *(note.faults for note in standing_notes)]
        writer.add(_SECTION, np.unique(np.concatenate(hashes)))


def unreported(notes: Sequence[FileNote], old_store: Store | None) -> list[FileNote]:
    reported = set(_reported_by(old_store).tolist())
    return [note for note in notes if _hash_of(note) not in reported]


def is_news(note: StandingNote, old_store: Store | None) -> bool:
    return not np.isin(note.faults, _reported_by(old_store), kind="sort").all()  # sorting is safe for any uint64


def _reported_by(store: Store | None) -> ArrayOf[np.uint64]:
    if store is not None and store.count(_SECTION):
        with suppress(VsaError):
            return store.array(_SECTION, np.uint64)
    return np.zeros(0, np.uint64)


def _hash_of(note: FileNote) -> int:
    return xxh3_64_intdigest(f"{note.label}\0{note.text}".encode(errors="replace"))
