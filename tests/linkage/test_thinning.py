"""A firm with hundreds of rows, whose sites are each too large for a row's candidates to reach another."""

import numpy as np
import pandas as pd
import pytest

import vsatool
from linkage.people import people
from vsatool.linkage.linking import Linker, LinkSettings
from vsatool.linkage.sources import read_tables
from vsatool.linkage.thinning import ROWS_KEPT, _a_few_of_each, reunited

OTHERS, PIECE = 150, 60
NO_PAIRS = np.zeros((2, 0), int)


def firm_among_others():
    others = people(OTHERS, seed=5).drop(columns="born").assign(note="", site="")
    firm = [
        {"name": "Harbour Tool Works", "address": "4 Quay Side", "town": "Hull", "note": f"{site} {row}", "site": site}
        for site in ("east", "west")
        for row in range(PIECE)
    ]
    return pd.concat([others, pd.DataFrame(firm)], ignore_index=True)


def from_two_pieces(apart=NO_PAIRS, **settings):
    rows = Linker(read_tables([firm_among_others()], {}), LinkSettings(**settings)).rows
    pieces = np.concatenate([np.arange(OTHERS), np.repeat([OTHERS, OTHERS + PIECE], PIECE)])
    return pieces, reunited(rows, pieces, 0.5, apart)


def test_two_pieces_become_one_and_nothing_else_changes():
    pieces, clusters = from_two_pieces()
    assert clusters.tolist() == np.minimum(pieces, OTHERS).tolist()


@pytest.mark.parametrize(
    "reason", [{"must_match": "site"}, {"apart": np.array([[OTHERS + 17], [OTHERS + PIECE + 31]])}]
)
def test_pieces_that_must_differ_stay_apart(reason):
    pieces, clusters = from_two_pieces(**reason)
    assert clusters.tolist() == pieces.tolist()


def test_the_firm_is_one_cluster():
    clusters = vsatool.dedupe(firm_among_others())["cluster"]
    assert clusters[OTHERS:].nunique() == 1
    assert not clusters[:OTHERS].isin(clusters[OTHERS:]).any()


def test_every_cluster_keeps_its_first_row_and_a_few_more():
    labels = np.random.default_rng(1).geometric(0.1, 300)
    clusters = np.array([labels.tolist().index(label) for label in labels])
    kept = _a_few_of_each(clusters)
    assert set(clusters) <= set(kept)
    assert np.bincount(clusters[kept]).tolist() == np.minimum(np.bincount(clusters), ROWS_KEPT).tolist()
