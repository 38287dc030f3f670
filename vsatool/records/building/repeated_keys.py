"""The warning about documents that share a key."""

from collections.abc import Sequence

import numpy as np
import zstandard

from vsatool.build.reported import StandingNote
from vsatool.core.arrays import offsets_of
from vsatool.core.errors import shown
from vsatool.records.building.hashes import Hashes
from vsatool.store.strings import Block


def repeated_keys(hashes: Hashes, blocks: Sequence[Block]) -> list[StandingNote]:
    """Both arguments cover every key, in the order of the documents."""
    ordered = np.sort(hashes)
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeats):
        return []
    is_shared = np.isin(hashes, repeats, kind="sort")  # NumPy 2.0's other method overflows on uint64
    first_shared = int(np.argmax(is_shared))
    example = shown(_key_at(first_shared, blocks))
    text = f"{len(repeats):,} of {len(hashes):,} documents repeat an earlier key, such as {example}; all are kept"
    earlier_repeats = np.arange(len(repeats)) - repeats.searchsorted(repeats)  # so that one more of a key is new too
    return [StandingNote(text, repeats + earlier_repeats.astype(np.uint64))]


def _key_at(document: int, blocks: Sequence[Block]) -> str:
    offsets = offsets_of([block.size for block in blocks])
    index = int(offsets.searchsorted(document, side="right")) - 1
    keys = zstandard.decompress(blocks[index].data).split(b"\0")
    return keys[document - offsets[index]].decode()
