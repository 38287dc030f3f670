"""Which notes on files a store's build reported. Its header names only a few, so a section has a hash of each."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.core.errors import VsaError
from vsatool.readers.notes import FileNote
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

_SECTION = "reported"


def record_reported(writer: Writer, notes: Sequence[FileNote]) -> None:
    if notes:
        writer.add(_SECTION, np.unique(np.fromiter(map(_hash_of, notes), np.uint64)))


def unreported(notes: Sequence[FileNote], old_store: Store | None) -> list[FileNote]:
    if old_store is None or not old_store.count(_SECTION):
        return list(notes)
    try:
        reported = set(old_store.array(_SECTION, np.uint64).tolist())
    except VsaError:
        return list(notes)
    return [note for note in notes if _hash_of(note) not in reported]


def _hash_of(note: FileNote) -> int:
    return xxh3_64_intdigest(f"{note.label}\0{note.text}".encode(errors="replace"))
