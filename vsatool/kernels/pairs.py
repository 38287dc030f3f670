"""Rows of co-occurrence counts.

A word's row has an entry for each word seen near it, by rising id: the gap from the previous id as a varint, then
how much that word stood before and after it. Two counts below 15 share a byte; others follow the byte 255, as varints.
`spans` always holds the start and end of some rows within `data`.
"""

import math
from typing import NamedTuple

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Array, group_of, offsets_of
from vsatool.kernels import packed, varints

_ESCAPE = 255


class Rows(NamedTuple):
    """Coded rows, end to end. A word with no entries has no row."""

    data: Array
    words: Array
    bounds: Array
    totals: Array

    def all_bounds(self, first: int, stop: int) -> Array:
        """The bounds of a row for every word in a range, also for those that have none."""
        return self.bounds[np.searchsorted(self.words, np.arange(first, stop + 1))]


class Entries(NamedTuple):
    """Decoded rows: the entries of row i lie between `bounds[i]` and `bounds[i + 1]`."""

    bounds: Array
    ids: Array
    before: Array
    after: Array


def count_pairs(ids: Array, starts: Array, weights: Array, words: int) -> Rows:
    """Counts a pair at distance d with `weights[d - 1]`, within documents. An id of -1 only holds its place."""
    if kernels.native:
        arguments = packed(ids, np.int32), packed(starts, np.int64), packed(weights, np.int64)
        return _rows(*kernels.native.count_pairs(*arguments, words))
    documents = group_of(starts)
    found = []
    for distance, weight in enumerate(weights.tolist(), 1):
        a, b = ids[:-distance], ids[distance:]
        bound = (a >= 0) & (b >= 0) & (documents[:-distance] == documents[distance:])
        keys, counts = np.unique(a[bound].astype(np.int64) * words + b[bound], return_counts=True)
        a, b = np.divmod(keys, max(words, 1))
        found += [(a, b, 0 * counts, weight * counts), (b, a, weight * counts, 0 * counts)]
    return encode_rows(*map(np.concatenate, zip(*found, strict=True)))


def sum_rows(data: Array, owners: Array, spans: Array, words: int) -> Rows:
    """Adds up the rows that have the same owner. `owners` never falls."""
    if kernels.native:
        return _rows(*kernels.native.sum_rows(data, packed(np.column_stack([owners, spans]), np.int64), words))
    entries = decode_rows(data, spans, words)
    return encode_rows(owners[group_of(entries.bounds)], *entries[1:])


def encode_rows(owners: Array, ids: Array, before: Array, after: Array) -> Rows:
    """Codes entries given in any order, adding up those that repeat. It has no C kernel."""
    keys = owners.astype(np.int64) << 32 | ids
    order = np.argsort(keys, kind="stable")
    first = np.flatnonzero(np.diff(keys[order], prepend=-1))
    owners, ids = owners[order[first]], ids[order[first]]
    before, after = np.add.reduceat(before[order], first), np.add.reduceat(after[order], first)
    opens = np.flatnonzero(np.diff(owners, prepend=-1))
    gaps = np.diff(ids, prepend=0)
    gaps[opens] = ids[opens]
    wide = (before >= 15) | (after >= 15)
    present = np.column_stack([np.ones((len(ids), 2), bool), wide, wide])
    data, bounds = varints.encode(np.column_stack([gaps, 0 * gaps, before, after])[present])
    fields = offsets_of(2 + 2 * wide)
    data[bounds[fields[:-1] + 1]] = np.where(wide, _ESCAPE, before << 4 | after)
    row_bounds = bounds[fields[np.append(opens, len(ids))]]
    return Rows(data, owners[opens].astype(np.int64), row_bounds, np.add.reduceat(before + after, opens))


def decode_rows(data: Array, spans: Array, words: int) -> Entries:
    if kernels.native:
        sizes = np.empty(len(spans), np.int64)
        (table,) = kernels.native.decode_rows(data, packed(spans, np.int64), sizes, words)
        return Entries(offsets_of(sizes), *np.frombuffer(table, np.int64).reshape(-1, 3).T)
    bounds, entries = [0], []
    for start, end in spans.tolist():
        row, at, word = data[start:end].tobytes(), 0, 0
        while at < len(row):
            gap, at = _varint(row, at)
            word += gap
            if word >= words:
                raise IndexError("a word id is out of range")
            if row[at] == _ESCAPE:
                before, at = _varint(row, at + 1)
                after, at = _varint(row, at)
            else:
                before, after, at = row[at] >> 4, row[at] & 15, at + 1
            entries += [word, before, after]
        bounds.append(len(entries) // 3)
    return Entries(np.array(bounds), *np.array(entries, np.int64).reshape(-1, 3).T)


def ppmi(entries: Entries, word_logs: Array, context_logs: Array) -> Array:
    """max(0, log(before + after) - the row's word log - the entry's context log), for each entry."""
    counts, which = np.unique(entries.before + entries.after, return_inverse=True)
    # math.log is the C library's, as in the kernels; NumPy's may differ from it in the last bit.
    logs = np.array([math.log(count) if count else -math.inf for count in counts.tolist()])
    return np.maximum(logs[which] - word_logs[group_of(entries.bounds)] - context_logs[entries.ids], 0)


def row_dots(data: Array, spans: Array, query: Array, word_logs: Array | None = None) -> Array:
    """Each row's scalar product with `query`, which has two columns and a row for every word.

    The columns multiply the counts before and after. With `word_logs` they are instead the query's PPMI weights and
    the context logs, and the product is with the rows' PPMI weights.
    """
    if kernels.native:
        out, logs = np.empty(len(spans)), packed(() if word_logs is None else word_logs, float)
        kernels.native.row_dots(data, packed(spans, np.int64), packed(query, float), logs, out, word_logs is not None)
        return out
    entries = decode_rows(data, spans, len(query))
    if word_logs is None:
        return _row_sums(entries, query[entries.ids, 0] * entries.before + query[entries.ids, 1] * entries.after)
    return _row_sums(entries, query[entries.ids, 0] * ppmi(entries, word_logs, query[:, 1]))


def row_norms(data: Array, spans: Array, word_logs: Array, context_logs: Array, first: int) -> Array:
    """Four sums of squares for the rows of words `first` onward: before, after, PPMI, and the word with itself."""
    if kernels.native:
        out = np.empty((len(spans), 4))
        kernels.native.row_norms(data, packed(spans, np.int64), packed(word_logs, float), context_logs, out, first)
        return out
    entries = decode_rows(data, spans, len(context_logs))
    before, after = entries.before.astype(float), entries.after.astype(float)
    own = entries.ids == first + group_of(entries.bounds)
    values = before, after, ppmi(entries, word_logs, context_logs), after * own
    return np.column_stack([_row_sums(entries, value * value) for value in values])


def _row_sums(entries: Entries, values: Array) -> Array:
    """bincount adds in order, as the kernels do, so the sums agree to the last bit."""
    return np.bincount(group_of(entries.bounds), values, len(entries.bounds) - 1).astype(float)


def _rows(data: bytes, index: bytes) -> Rows:
    words, ends, totals = np.frombuffer(index, np.int64).reshape(-1, 3).T
    return Rows(np.frombuffer(data, np.uint8), words, np.concatenate([[0], ends]), totals)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 56, 7):
        value |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            return value, at
    raise IndexError("a number is too long")
