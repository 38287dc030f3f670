"""The vectors that a build has made so far, for the next one, should this one never publish its store.

The file is records of one size, each with its own checksum, so damage loses only the records that it touches. It holds
no text. It is not synced, and a build that cannot write it goes on without.
"""

import os
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.core.arrays import ArrayOf, Vectors
from vsatool.meaning.rotation import DIM

_WORDS = 1 + DIM // 64 + 1  # a passage's digest, its vector, and the checksum of those
_RECORD_BYTES = 8 * _WORDS
_RECORDS_AT_ONCE = 1 << 14


def read_journal(path: str) -> Iterator[tuple[ArrayOf[np.uint64], Vectors]]:
    """Digests and their vectors, some at a time."""
    with suppress(OSError), open(path, "rb", opener=_open_privately) as file:
        while data := file.read(_RECORDS_AT_ONCE * _RECORD_BYTES):
            whole_records = len(data) // _RECORD_BYTES
            records = np.frombuffer(data, "<u8", whole_records * _WORDS).reshape(-1, _WORDS)
            sound = records[_checksums(records) == records[:, -1]]
            yield sound[:, 0], sound[:, 1:-1]


def append_to_journal(path: str, digests: ArrayOf[np.uint64], vectors: Vectors) -> None:
    records = np.empty((len(digests), _WORDS), "<u8")
    records[:, 0] = digests
    records[:, 1:-1] = vectors
    records[:, -1] = _checksums(records)
    with suppress(OSError), open(path, "ab", opener=_open_privately) as file:
        rest_of_torn_record = -file.tell() % _RECORD_BYTES
        file.write(bytes(rest_of_torn_record) + records.tobytes())


def _checksums(records: ArrayOf[np.uint64]) -> ArrayOf[np.uint64]:
    return np.array([xxh3_64_intdigest(record[:-1].tobytes()) for record in records], np.uint64)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)
