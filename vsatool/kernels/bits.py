"""Binary vectors, as rows of 64-bit words."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Array
from vsatool.core.threads import cores, spread
from vsatool.kernels import packed

_ROW_BITS = 40  # a candidate is one number: its distance above these bits, its row within them
_NO_CANDIDATE = np.iinfo(np.uint64).max


def unpack(vectors: Array) -> Array:
    """One byte for each bit; bit i is at position i mod 64 of word i div 64."""
    return np.unpackbits(packed(vectors, np.uint64).view(np.uint8), axis=-1, bitorder="little")


def pack(bits: Array) -> Array:
    return np.packbits(bits, axis=-1, bitorder="little").view(np.uint64)


def hamming(vectors: Array, probes: Array) -> Array:
    """The distance of every vector from every probe: (vectors, probes)."""
    out = np.empty((len(vectors), len(probes)), np.int32)
    if kernels.native:
        kernels.native.hamming(packed(vectors, np.uint64), packed(probes, np.uint64), out, vectors.shape[1])
        return out
    for column, probe in enumerate(probes):
        out[:, column] = np.bitwise_count(vectors ^ probe).sum(axis=1)
    return out


def hamming_nearest(parts: Sequence[Array], probes: Array, k: int, lanes: int = 0) -> tuple[Array, Array]:
    """Rows and distances, each (probes, k), of the vectors nearest to each probe. Ties go to the earlier row.

    Rows are counted on through `parts`. The work is spread over `lanes` threads, by default one a core.
    """
    rows = sum(map(len, parts))
    k = min(k, rows)
    lanes = lanes or (cores() if rows * len(probes) > 50_000 else 1)
    if lanes == 1 or len(probes) >= 8 * lanes:
        found = np.concatenate(spread(lambda some: _scan(parts, some, k, 0, 1), np.array_split(probes, lanes)))
    else:
        found = np.hstack(spread(lambda lane: _scan(parts, probes, k, lane, lanes), range(lanes)))
    found = np.sort(found, axis=1)[:, :k].astype(np.int64)
    return found & ((1 << _ROW_BITS) - 1), found >> _ROW_BITS


def _scan(parts: Sequence[Array], probes: Array, k: int, lane: int, lanes: int) -> Array:
    """The k best candidates for each probe, in no order, among one lane's share of every part."""
    best = np.full((len(probes), k), _NO_CANDIDATE, np.uint64)
    base = 0
    for part in parts:
        start, stop = len(part) * lane // lanes, len(part) * (lane + 1) // lanes
        share = packed(part[start:stop], np.uint64)
        if kernels.native:
            kernels.native.hamming_nearest(share, packed(probes, np.uint64), best, part.shape[1], k, base + start)
        else:
            numbers = np.arange(base + start, base + stop, dtype=np.uint64)
            for probe, kept in zip(probes, best, strict=True):
                found = hamming(share, probe[None])[:, 0].astype(np.uint64) << _ROW_BITS | numbers
                kept[:] = np.partition(np.concatenate([kept, found]), k - 1)[:k]
        base += len(part)
    return best


def majority(vectors: Array, ids: Array, positions: Array, weights: Array, bounds: Array, fixed: Array) -> Array:
    """One vector for each group of items: the weighted majority of their bits.

    Item i is `vectors[ids[i]]`. Unless its position is NaN, it is first XORed with that position's demarcator.
    `fixed` holds α, ω and the vector that breaks ties. Weights fit 16 bits.
    """
    out = np.empty((len(bounds) - 1, fixed.shape[1]), np.uint64)
    if kernels.native:
        items = packed(ids, np.int32), packed(positions, float), packed(weights, np.uint16)
        kernels.native.majority(packed(vectors, np.uint64), *items, packed(bounds, np.int64), fixed, out, out.shape[1])
        return out
    alpha, omega, tie = fixed
    levels = np.fmax(np.ceil(positions * (64 * len(alpha)) - 0.5), -1).astype(int)  # ω's leading bits; -1 for none
    first_bits = 64 * np.arange(len(alpha))
    low_bits = np.array([(1 << count) - 1 for count in range(65)], np.uint64)
    step = 1 + (1 << 16) // len(alpha)
    for group, (start, stop) in enumerate(pairwise(bounds.tolist())):
        voters = start + np.flatnonzero(weights[start:stop])
        votes = np.zeros(64 * len(alpha))
        for at in range(0, len(voters), step):
            some = voters[at : at + step]
            level = levels[some, None]
            graded = alpha ^ ((alpha ^ omega) & low_bits[(level - first_bits).clip(0, 64)])
            votes += weights[some].astype(float) @ unpack(vectors[ids[some]] ^ graded * (level >= 0))
        half = weights[voters].sum(dtype=float) / 2
        out[group] = pack(votes > half) | pack(votes == half) & tie
    return out
