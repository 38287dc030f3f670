"""Uniting the pieces of a cluster of hundreds.

There, a row's candidates are all from its own piece, and the cluster's name recurs so often that it seems to say
nothing. Both troubles go if each piece is thinned to a few rows, and the table is judged again.
"""

import numpy as np

from vsatool.core.arrays import Ints, offsets_of
from vsatool.linkage.clusters import clusters_of, shared_codes
from vsatool.linkage.judge import judged
from vsatool.linkage.pairs import NEIGHBOURS, candidate_pairs
from vsatool.linkage.rows import DistinctRows
from vsatool.linkage.weighing import weighed

ROWS_KEPT = 3  # of each cluster. On made-up tables 2 to 6 do alike; with more, `patents` stays in pieces


def reunited(rows: DistinctRows, clusters: Ints, threshold: float, apart: Ints) -> Ints:
    """For each row, the first of its cluster. `apart` is (2, pairs) of rows that none may unite."""
    sizes = np.bincount(clusters)
    if sizes.max() <= NEIGHBOURS:
        return clusters
    kept = _a_few_of_each(clusters)
    few = rows.only(kept)
    model = weighed(few, candidate_pairs(few, None), one_to_one=False)
    links = model.links(judged(few, model, None))
    # Lone rows and pairs of small clusters have had a fair hearing, and a second would only add false links.
    end_sizes = sizes.take(clusters.take(kept)).take([links.firsts, links.seconds])
    is_open = (end_sizes.min(axis=0) > 1) & (end_sizes.max(axis=0) > ROWS_KEPT)
    links = links._replace(probabilities=links.probabilities * is_open)
    places = np.searchsorted(kept, clusters)  # for each row, of its cluster's first among the kept
    blocks = shared_codes(rows.blocks, clusters)[:, kept]
    united = clusters_of(links, threshold, blocks, places.take(kept), places.take(apart))
    return kept.take(united).take(places)


def _a_few_of_each(clusters: Ints) -> Ints:
    """Each cluster's first row and some others, drawn at random, in rising order."""
    is_first = clusters == np.arange(len(clusters))
    draws = np.random.default_rng(0).random(len(clusters))
    order = np.lexsort((draws, ~is_first, clusters))
    starts = offsets_of(np.bincount(clusters))
    turns = np.arange(len(order)) - starts.take(clusters.take(order))
    return np.sort(order[turns < ROWS_KEPT])
