"""A whole column's labels and codes are those of its cells, one by one."""

import random

import numpy as np

from vsatool.fields.labels import code_of, codes_of, label_of, labels_of


def test_a_column_agrees_with_its_cells():
    rng = random.Random(0)
    for _ in range(2000):
        cells = ["".join(rng.choices("aaBB1 .\n\tÉ\x1c", k=rng.randrange(4))) for _ in range(rng.randrange(3))]
        assert labels_of(cells) == [label_of(cell) for cell in cells]
        np.testing.assert_array_equal(codes_of(cells), [code_of(cell) for cell in cells])
