"""Hashes of records and keys, from which a build tells what was added, changed and removed, and which keys repeat."""

from collections.abc import Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np
import zstandard
from xxhash import xxh3_64_intdigest

from vsatool.build.report import ItemChanges, StandingNote
from vsatool.core.arrays import ArrayOf, Bools
from vsatool.core.batch import Batch
from vsatool.core.errors import shown
from vsatool.records.stored import HASHES, KEY_HASHES, Records, TableContents
from vsatool.store.reader import Store

Hashes = ArrayOf[np.uint64]

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, as in Fibonacci hashing


def hashes_of(strings: Sequence[bytes]) -> Hashes:
    return np.fromiter(map(xxh3_64_intdigest, strings), np.uint64, len(strings))


def record_hashes(batch: Batch, texts: Sequence[bytes] = ()) -> ArrayOf[np.uint32]:
    """A hash of each record. A blank cell adds nothing, so a column that only others fill makes no difference."""
    hashes = hashes_of(texts).astype(np.uint32) if texts else np.zeros(batch.size, np.uint32)
    for name, cells in batch.columns.items():
        seed = xxh3_64_intdigest(name.encode())
        digests = map(xxh3_64_intdigest, map(str.encode, cells.distinct), repeat(seed))
        by_cell = np.fromiter(digests, np.uint64, len(cells.distinct)).astype(np.uint32)
        by_cell *= np.fromiter(map(bool, cells.distinct), bool, len(by_cell))
        hashes += by_cell.take(cells.codes)
    return hashes


class _Items(NamedTuple):
    keys: Hashes
    contents: Hashes

    @property
    def wholes(self) -> Hashes:
        return self.keys * _ODD_MULTIPLIER + self.contents

    def without(self, is_dropped: Bools) -> "_Items":
        return _Items(self.keys[~is_dropped], self.contents[~is_dropped])


def count_changes(old_store: Store, new_store: Store) -> ItemChanges | None:
    """How many records were added, changed and removed. One whose key is its number may move without changing."""
    if not old_store.count(HASHES):
        return None
    has_numbered_keys = new_store.header_as(TableContents).has_numbered_keys
    old_records, new_records = Records(old_store), Records(new_store)
    old_segments = _segment_hashes(old_records, has_numbered_keys)
    new_segments = _segment_hashes(new_records, has_numbered_keys)
    old = _items(old_records, ~_has_partner(old_segments, new_segments))
    new = _items(new_records, ~_has_partner(new_segments, old_segments))

    old, new = old.without(_has_partner(old.wholes, new.wholes)), new.without(_has_partner(new.wholes, old.wholes))
    if has_numbered_keys:
        old_moved, new_moved = _has_partner(old.contents, new.contents), _has_partner(new.contents, old.contents)
        old, new = old.without(old_moved), new.without(new_moved)
    changed = int(_has_partner(new.keys, old.keys).sum())
    return ItemChanges(added=len(new.keys) - changed, changed=changed, removed=len(old.keys) - changed)


def _segment_hashes(records: Records, has_numbered_keys: bool) -> Hashes:
    """A hash of each segment, so that those on both sides need not be compared record by record."""
    contents = [records.store.raw(HASHES, segment).tobytes() for segment in records.segments]
    if records.body and not has_numbered_keys:  # a row's hash covers its key, and a document's does not
        contents = [content + _keys(records, segment).tobytes() for segment, content in enumerate(contents)]
    return hashes_of(contents)


def _items(records: Records, is_wanted: Bools) -> _Items:
    """The records of the wanted segments."""
    keys, contents = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for segment in np.flatnonzero(is_wanted).tolist():
        keys.append(_keys(records, segment))
        contents.append(records.store.array(HASHES, np.uint32, segment).astype(np.uint64))
    return _Items(np.concatenate(keys), np.concatenate(contents))


def _keys(records: Records, segment: int) -> Hashes:
    if records.body:
        return records.store.array(KEY_HASHES, np.uint32, segment).astype(np.uint64)
    if records.key_field is None:
        start, stop = records.segments.offsets[segment : segment + 2]
        return np.arange(start, stop, dtype=np.uint64)
    cells = records.key_field.cells
    return hashes_of([cell.encode() for cell in cells.distinct(segment)]).take(cells.codes(segment))


def _has_partner(these: Hashes, those: Hashes) -> Bools:
    """Pairs equal values one to one: of three here that equal two there, the first two."""
    order = np.argsort(these, kind="stable")
    ours, theirs = these[order], np.sort(those)
    equals_before = np.arange(len(ours)) - np.searchsorted(ours, ours)
    equals_there = np.searchsorted(theirs, ours, side="right") - np.searchsorted(theirs, ours)
    has_partner = np.empty(len(these), bool)
    has_partner[order] = equals_before < equals_there
    return has_partner


def repeated_keys(hashes: Hashes, blocks: Sequence[bytes]) -> list[StandingNote]:
    """The warning about documents that share a key. Both arguments cover every key, in the documents' order."""
    ordered = np.sort(hashes)
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeats):
        return []
    is_shared = np.isin(hashes, repeats, kind="sort")  # NumPy 2.0's other method overflows on uint64
    first_shared = int(np.argmax(is_shared))
    keys = chain.from_iterable(zstandard.decompress(block).split(b"\0") for block in blocks)
    example = shown(next(islice(keys, first_shared, None)).decode())
    text = f"{len(repeats):,} of {len(hashes):,} documents repeat an earlier key, such as {example}; all are kept"
    earlier_repeats = np.arange(len(repeats)) - repeats.searchsorted(repeats)  # so that one more of a key is new too
    return [StandingNote(text, repeats + earlier_repeats.astype(np.uint64))]
