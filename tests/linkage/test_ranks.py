import numpy as np
import pytest

from vsatool.linkage.pairs import NOBODY, Ranking

SIZE = 15


@pytest.mark.parametrize("seed", range(10))
def test_a_ranking_is_a_sort_of_each_rows_pairs(seed):
    chance = np.random.default_rng(seed)
    all_pairs = np.transpose(np.tril_indices(SIZE, -1))
    right, left = chance.permutation(all_pairs)[: 6 * seed].T
    values = chance.normal(0, 5, len(right))
    ranking = Ranking(right, left, values, SIZE)
    for row in range(SIZE):
        pairs = sorted(np.flatnonzero((right == row) | (left == row)), key=lambda pair: -values[pair])
        ranks = np.arange(len(pairs) + 1)
        rows = np.full(len(ranks), row)
        assert ranking.value_at(rows, ranks) == pytest.approx([*values[pairs], 0])
        assert ranking.partner_at(rows, ranks).tolist() == [*(right[pairs] + left[pairs] - row), NOBODY]
        assert [ranking.ranks[int(left[pair] == row), pair] for pair in pairs] == list(range(len(pairs)))
