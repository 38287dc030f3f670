"""Clusters by average link. Connected components would not do: one doubtful link would chain two people together."""

import heapq
from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from vsatool.core.arrays import Floats, Ints

_NEGLIGIBLE = 0.001  # probability


def clusters_of(size: int, firsts: Ints, seconds: Ints, probabilities: Floats, threshold: float) -> Ints:
    """For each row, the first row of its cluster. A pair that is not listed has a probability of 0."""
    is_link = probabilities >= threshold
    links = sparse.coo_array((probabilities[is_link], (firsts[is_link], seconds[is_link])), (size, size))
    count, labels = connected_components(links, directed=False)
    sizes = np.bincount(labels)
    is_clique = np.bincount(labels[firsts[is_link]], minlength=count) == sizes * (sizes - 1) // 2

    component_of_pair = labels[firsts]
    is_needed = (component_of_pair == labels[seconds]) & ~is_clique[component_of_pair]
    needed = np.flatnonzero(is_needed & (is_link | (probabilities > _NEGLIGIBLE)))
    needed = needed[np.argsort(component_of_pair[needed], kind="stable")]
    starts = np.flatnonzero(np.diff(component_of_pair[needed], prepend=-1)).tolist()
    for start, stop in pairwise([*starts, len(needed)]):
        some = needed[start:stop]
        for members in _average_link(
            firsts[some].tolist(), seconds[some].tolist(), probabilities[some].tolist(), threshold
        ):
            labels[members] = count
            count += 1
    _, first_rows, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return first_rows.take(numbers)


def _average_link(
    firsts: list[int], seconds: list[int], probabilities: list[float], threshold: float
) -> list[list[int]]:
    """Merges the two clusters whose pairs have the highest mean probability, while that reaches the threshold."""
    sums: dict[int, dict[int, float]] = defaultdict(dict)  # of the probabilities between two clusters
    heap = []
    for first, second, probability in zip(firsts, seconds, probabilities, strict=True):
        sums[first][second] = sums[second][first] = probability
        if probability >= threshold:
            heap.append((-probability, first, second))
    heapq.heapify(heap)
    members = {row: [row] for row in sums}

    def mean(first: int, second: int) -> float:
        return sums[first][second] / (len(members[first]) * len(members[second]))

    def offer(first: int, second: int) -> None:
        if mean(first, second) >= threshold:
            heapq.heappush(heap, (-mean(first, second), first, second))

    while heap:
        listed, kept, absorbed = heapq.heappop(heap)
        if kept not in members or absorbed not in members:
            continue
        if mean(kept, absorbed) < -listed:  # one of them has grown since
            offer(kept, absorbed)
            continue
        members[kept] += members.pop(absorbed)
        for other, total in sums.pop(absorbed).items():
            del sums[other][absorbed]
            if other != kept:
                sums[kept][other] = sums[other][kept] = sums[kept].get(other, 0) + total
                offer(kept, other)
    return list(members.values())
