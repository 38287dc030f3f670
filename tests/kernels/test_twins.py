"""Each C kernel against its twin, on sound input and on corrupt input."""

import random

import numpy as np
import pytest
from kernels.twins import WORDS, agreed, both, random_texts

from vsatool import kernels
from vsatool.core.arrays import offsets_of, spans_of
from vsatool.kernels import bits, pairs, sparse, streams, strings, texts

pytestmark = pytest.mark.skipif(not kernels.native, reason="the C kernels are not built")


def vectors(chance, rows, width):
    return chance.integers(0, 1 << 64, (rows, width), np.uint64)


@pytest.mark.parametrize(("width", "probes"), [(1, 3), (5, 1), (16, 2), (16, 70), (6, 40)])
def test_hamming(chance, width, probes):
    stored, asked, k = vectors(chance, 700, width), vectors(chance, probes, width), int(chance.integers(1, 30))
    stored[chance.integers(0, 700, 40)], asked[0] = stored[0], stored[0] * chance.integers(2, dtype=np.uint64)
    distances = (bits.unpack(stored)[:, None] != bits.unpack(asked)).sum(axis=2)
    assert agreed(lambda: bits.hamming(stored, asked)) == distances.tolist()
    nearest = np.argsort(distances.T, axis=1, kind="stable")[:, :k]
    for lanes in (1, 2):
        rows, _ = agreed(lambda: bits.hamming_nearest(np.split(stored, [90]), asked, k, lanes))  # noqa: B023
        assert rows == nearest.tolist()


@pytest.mark.parametrize("width", [1, 16, 19])
def test_majority(chance, width):
    offsets = offsets_of(chance.choice([0, 1, 2, 7, 250], 6))
    count = offsets[-1]
    positions = np.where(chance.random(count) < 0.3, np.nan, chance.integers(0, 128 * width + 1, count) / (128 * width))
    weights = chance.integers(0, chance.choice([2, 5, 1 << 16]), count)
    arguments = vectors(chance, 20, width), chance.integers(0, 20, count), positions, weights, offsets
    fixed = vectors(chance, 3, width)
    assert len(agreed(lambda: bits.majority(*arguments, fixed))) == 6


def test_expand(chance):
    ids, starts = random_texts(chance)
    offsets = offsets_of(chance.integers(0, 4, WORDS))
    words = chance.integers(0, 99, offsets[-1])
    expansions = np.split(words, offsets[1:-1])
    new_ids, _ = agreed(lambda: texts.expand(ids, starts, offsets, words))
    assert new_ids == [word for term in ids for word in expansions[term]]


def test_place_words(chance):
    ids, starts = random_texts(chance)
    weights = chance.random(WORDS) * (chance.random(WORDS) < 0.7)
    rows, *_ = agreed(lambda: texts.place_words(ids, starts, np.arange(WORDS), weights))
    assert rows == ids[weights[ids] > 0].tolist()


def test_pairs(chance):
    ids, starts = random_texts(chance, lowest=-1)
    weights = np.arange(chance.integers(1, 9), 0, -1)
    agreed(lambda: pairs.count_pairs(ids, starts, weights, WORDS))
    rows = pairs.count_pairs(ids, starts, weights, WORDS)
    spans, query, logs = spans_of(rows.all_bounds(0, WORDS)), chance.random((WORDS, 2)), chance.random(WORDS)
    *_, doubled_totals = agreed(
        lambda: pairs.sum_rows(rows.data, np.arange(WORDS).repeat(2), spans.repeat(2, axis=0), WORDS)
    )
    assert doubled_totals == (2 * rows.totals).tolist()
    agreed(lambda: pairs.decode_rows(rows.data, spans, WORDS))
    agreed(lambda: pairs.row_dots(rows.data, spans, query))
    agreed(lambda: pairs.row_dots(rows.data, spans, query, logs))

    def column_sums():
        sums = np.zeros(WORDS // 2)
        pairs.add_columns(rows.data, spans, np.column_stack([logs + 1, -logs]), query[:, 1], sums)
        return sums

    agreed(column_sums)
    agreed(lambda: pairs.row_norms(rows.data, spans, logs, logs, 0))


def test_streams(chance):
    ids, starts = random_texts(chance, lowest=-1)
    radius, room, phases = int(chance.integers(1, 4)), 4, chance.integers(0, 4, (WORDS + 1, 35), np.uint8)

    def evicted():
        pair_arrays = np.zeros(WORDS * room, np.int32), np.zeros(WORDS * room, np.int64)
        state = streams.StorageVectors(np.arange(WORDS + 1) * room, *pair_arrays, *np.zeros((2, WORDS), np.int64))
        streams.evict_pairs(ids, starts, radius, 0.4, state)
        return state

    def summed():
        out = np.zeros((WORDS, 70), np.float32)
        streams.order_sums(ids, starts, phases, radius, out, 1, 2)
        return out

    assert agreed(evicted)[4] == np.bincount(ids[ids >= 0], minlength=WORDS).tolist()
    assert not np.any(agreed(summed)[::2])


def test_sparse_dots(chance):
    held, weights = chance.random((8, 30)) < 0.3, chance.random(30, np.float32)
    firsts, seconds = np.sort(chance.integers(0, 8, 20)), chance.integers(0, 8, 20)
    dots = agreed(lambda: sparse.sparse_dots(offsets_of(held.sum(axis=1)), held.nonzero()[1], weights, firsts, seconds))
    assert dots == pytest.approx((held[firsts] & held[seconds]) @ weights)


def test_strings(chance):
    pick = random.Random(int(chance.integers(1 << 30)))
    pieces = ["a", "Bc", "x" * 17, "x" * 70, "7", " ", " ", "  \n", "'", "'s", "'ll", "-", ". "]
    pieces += ["é", "Ü", "DE", "東", "東京", "。", "++", "\0"]
    data = "".join(pick.choices(pieces, k=pick.randrange(900))).encode()
    agreed(lambda: strings.split_chunks(data))
    agreed(lambda: strings.split_chunks(data, keeps_case=True))
    agreed(lambda: strings.humped_chunks(data))

    def numbered():
        index = strings.WordNumbers()
        return [index.of(piece.replace(b" ", b"\0") + b"\0") for piece in data.split(b"-")], len(index), index.joined()

    agreed(numbered)


def test_corrupt_rows_are_read_alike_or_refused(chance):
    data = chance.choice([0, 1, 2, 127, 128, 255], 12, p=[0.3, 0.3, 0.2, 0.04, 0.08, 0.08]).astype(np.uint8)
    spans = np.sort(chance.integers(0, 13, (2, 2)))
    both(lambda: pairs.decode_rows(data, spans, WORDS))
    both(lambda: pairs.row_dots(data, spans, np.ones((WORDS, 2))))


@pytest.mark.parametrize("span", [(-1, 2), (3, 2), (0, 9), (1 << 62, 1 << 62)])
def test_c_checks_every_offset(span):
    data = np.zeros(8, np.uint8)
    for call in (
        lambda: pairs.decode_rows(data, np.array([span]), WORDS),
        lambda: pairs.row_dots(data, np.array([span]), np.ones((WORDS, 2))),
        lambda: pairs.sum_rows(data, np.array([0]), np.array([span]), WORDS),
    ):
        with pytest.raises(IndexError):
            call()
