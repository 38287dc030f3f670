"""`tally`, in C and in Python, against counting by hand."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from kernels.twins import WORDS, agreed, random_texts

from vsatool.kernels.texts import Tally, tally


@pytest.mark.parametrize("repeated", [False, True])
def test_tally(chance, repeated):
    ids, starts = random_texts(chance)
    weights = chance.random(WORDS) * (chance.random(WORDS) < 0.7)
    multiplicity = chance.integers(0, 1 << 33, len(starts) - 1) if repeated else None
    result = Tally(*agreed(lambda: tally(ids, starts, weights, multiplicity)))

    counts, document_frequency = [0] * WORDS, [0] * WORDS
    for text, (start, stop) in enumerate(pairwise(starts)):
        records = int(multiplicity[text]) if repeated else 1
        for term, count in Counter(ids[start:stop]).items():
            counts[term] += records * count
            document_frequency[term] += records
        assert result.lengths[text] == np.count_nonzero(weights[ids[start:stop]])
    assert (result.counts, result.document_frequency) == (counts, document_frequency)
