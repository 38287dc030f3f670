"""Parts on their way from a worker to a store, and whole numbers at the least width that holds them."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from vsatool.core.arrays import ArrayOf, Bytes, Ints

if TYPE_CHECKING:
    from vsatool.store.reader import Store

Sections: TypeAlias = dict[str, ArrayOf[np.generic] | bytes]  # one part for each of some sections


def narrowed(numbers: Ints) -> Bytes:
    """Numbers from 0 up, as bytes, since the parts of a section must share a type but need not share a width."""
    width = np.min_scalar_type(int(numbers.max(initial=0))).itemsize
    return np.ascontiguousarray(numbers, f"<u{width}").view(np.uint8)


def read_narrowed(store: Store, name: str, index: int, count: int) -> Ints:
    """A part that `narrowed` made of `count` numbers."""
    data = store.array(name, np.uint8, index)
    width = len(data) // count if count else 1
    if width not in (1, 2, 4, 8) or width * count != len(data):
        raise store.damage(f"its section {name} has the wrong length")
    return data.view(f"<u{width}")
