"""A sorted, front-coded dictionary of terms, as one run of bytes. A term's id is its rank in byte order.

The header is little-endian uint32: the number of terms, the offset of each block of 16 terms, and the end of the
last. A term is the length of the prefix that it shares with the one before, the length of the rest, and the rest.
Two lengths below 15 share a byte; others follow the byte 255, as varints. A block's first term shares nothing, so
blocks can be bisected. Terms come and go as UTF-8, with a NUL after each.
"""

import struct
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Ints
from vsatool.kernels import varints

_BLOCK_TERMS = 16
_ESCAPE = 255
LONGEST_KEY = 64  # of a sieve, in characters: the bits of a machine word


def pack_terms(words: bytes, count: int) -> tuple[Ints, bytes] | None:
    """The order that sorts the words, and their dictionary. None unless there are `count` of them, all distinct."""
    if kernels.native:
        order = np.empty(count, np.int32)
        outputs = kernels.native.pack_terms(words, order)
        return None if outputs is None else (order, outputs[0])
    unsorted = words.split(b"\0")[:-1]
    if len(unsorted) != count or len(set(unsorted)) != count:
        return None
    indexes = sorted(range(count), key=unsorted.__getitem__)
    terms = [unsorted[index] for index in indexes]
    block_starts = range(0, count, _BLOCK_TERMS)
    blocks = [_pack_block(terms[start : start + _BLOCK_TERMS]) for start in block_starts]
    offsets = accumulate(map(len, blocks), initial=_header_size(count))
    header = struct.pack(f"<{len(blocks) + 2}I", count, *offsets)
    return np.array(indexes, np.int32), header + b"".join(blocks)


def count_terms(data: memoryview) -> int:
    count = _header_number(data, 0)
    if _header_size(count) > len(data):
        raise IndexError("a dictionary of terms is cut short")
    return count


def seek_term(data: memoryview, key: bytes) -> int:
    """The id of the term `key`. If there is none, the complement (~) of the number of terms before it."""
    if kernels.native:
        return kernels.native.seek_term(data, key)
    count = count_terms(data)
    if not count:
        return ~0

    def first_term(block: int) -> bytes:
        return next(_block_terms(data, block))

    block = bisect_right(range(_count_blocks(count)), key, lo=1, key=first_term) - 1
    terms = list(_block_terms(data, block))
    index = bisect_left(terms, key)
    term_id = block * _BLOCK_TERMS + index
    return term_id if key in terms[index : index + 1] else ~term_id


def unpack_terms(data: memoryview, start: int, stop: int) -> bytes:
    """The terms whose ids run from `start` up to `stop`."""
    if kernels.native:
        return kernels.native.unpack_terms(data, start, stop)[0]
    if not 0 <= start <= stop <= count_terms(data):
        raise IndexError("a term id is out of range")
    first_block, skipped = divmod(start, _BLOCK_TERMS)
    terms: list[bytes] = []
    for block in range(first_block, _count_blocks(stop)):
        terms.extend(_block_terms(data, block))
    wanted = terms[skipped : skipped + stop - start]
    return b"\0".join([*wanted, b""])


def sieve_terms(data: memoryview, key: bytes, ids: range, most_lacking: int, most_extra: int) -> tuple[Ints, bytes]:
    """The ids and the text of those terms that are near a key, by their longest common subsequence with it.

    The key may have `most_lacking` characters outside that, and the term `most_extra`. A character is known by its
    last byte alone, in the key too. This is C since unpacking every term takes four times as long as sieving them.
    """
    if kernels.native:
        numbers, terms = kernels.native.sieve_terms(data, key, ids.start, ids.stop, most_lacking, most_extra)
        return np.frombuffer(numbers, np.int64), terms
    from rapidfuzz.distance import LCSseq

    kept = {}
    unpacked = unpack_terms(data, ids.start, ids.stop).split(b"\0")
    for term_id, term in zip(ids, unpacked, strict=False):
        characters = last_bytes(term.decode(errors="surrogateescape"))
        common = LCSseq.similarity(key, characters)
        lacking = len(key) - common
        extra = len(characters) - common
        if lacking <= most_lacking and extra <= most_extra:
            kept[term_id] = term
    return np.array(list(kept), np.int64), b"\0".join([*kept.values(), b""])


def last_bytes(text: str) -> bytes:
    """The last byte of each character, in UTF-8."""
    return bytes(character.encode(errors="surrogatepass")[-1] for character in text)


def count_before(data: memoryview, key: bytes) -> int:
    """The number of terms that sort before `key`."""
    term_id = seek_term(data, key)
    return term_id if term_id >= 0 else ~term_id


def terms_between(dictionaries: Sequence[memoryview], low: bytes, high: bytes) -> bytes:
    """The distinct terms of several dictionaries, in order, from `low` and up to `high`."""
    if kernels.native:
        return kernels.native.terms_between(dictionaries, low, high)[0]
    terms = set()
    for data in dictionaries:
        start, stop = count_before(data, low), count_before(data, high)
        if start < stop:
            terms.update(unpack_terms(data, start, stop).split(b"\0")[:-1])
    return b"\0".join([*sorted(terms), b""])


def find_terms(
    dictionaries: Sequence[memoryview], offsets: Sequence[memoryview], keys: Sequence[bytes]
) -> tuple[list[int], list[list[int]]]:
    """For each dictionary, the id of the first key that it has, or -1; and the spans of all the keys that it has.

    A term's span is the uint32 at its id in the dictionary's `offsets`, and the next. Without offsets there are none.
    """
    if kernels.native:
        ids, edges = kernels.native.find_terms(dictionaries, offsets, keys)
        return array("q", ids).tolist(), _unflattened(array("q", edges).tolist())
    if offsets and len(offsets) != len(dictionaries):
        raise IndexError("a segment has no offsets")
    first_ids, spans = [], []
    for segment, data in enumerate(dictionaries):
        sought = [seek_term(data, key) for key in keys]
        term_ids = [term_id for term_id in sought if term_id >= 0]
        first_ids.append(term_ids[0] if term_ids else -1)
        if offsets:
            spans.append([offsets[segment][term_id + side] for term_id in term_ids for side in (0, 1)])
    return first_ids, spans


def _unflattened(numbers: list[int]) -> list[list[int]]:
    """Each list is given as its length, and then its numbers."""
    lists = []
    at = 0
    while at < len(numbers):
        end = at + 1 + numbers[at]
        lists.append(numbers[at + 1 : end])
        at = end
    return lists


def _count_blocks(terms: int) -> int:
    return (terms + _BLOCK_TERMS - 1) // _BLOCK_TERMS


def _header_size(terms: int) -> int:
    return 4 * (_count_blocks(terms) + 2)


def _header_number(data: memoryview, index: int) -> int:
    return int.from_bytes(data[4 * index : 4 * index + 4], "little")


def _common_prefix(a: bytes, b: bytes) -> int:
    for size, (a_byte, b_byte) in enumerate(zip(a, b, strict=False)):
        if a_byte != b_byte:
            return size
    return min(len(a), len(b))


def _pack_block(terms: list[bytes]) -> bytes:
    block = bytearray()
    previous = b""
    for term in terms:
        shared = _common_prefix(previous, term)
        suffix = term[shared:]
        if shared < 15 and len(suffix) < 15:
            block.append(shared << 4 | len(suffix))
        else:
            lengths, _ = varints.encode(np.array([shared, len(suffix)]))
            block.append(_ESCAPE)
            block += lengths.tobytes()
        block += suffix
        previous = term
    return bytes(block)


def _block_terms(data: memoryview, block: int) -> Iterator[bytes]:
    start = _header_number(data, 1 + block)
    end = _header_number(data, 2 + block)
    if not start <= end <= len(data):
        raise IndexError("a block of terms is out of range")
    entries = bytes(data[start:end])
    remaining = count_terms(data) - block * _BLOCK_TERMS
    term, at = b"", 0
    for _ in range(min(remaining, _BLOCK_TERMS)):
        lengths = entries[at]
        at += 1
        if lengths == _ESCAPE:
            shared, at = varints.read(entries, at)
            suffix_size, at = varints.read(entries, at)
        else:
            shared, suffix_size = divmod(lengths, 16)
        if shared > len(term) or at + suffix_size > len(entries):
            raise IndexError("a term is cut short")
        term = term[:shared] + entries[at : at + suffix_size]
        at += suffix_size
        yield term
