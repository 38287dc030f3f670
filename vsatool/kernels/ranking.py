"""Summing scores: of words over all segments at once, at a cost that follows their postings, and of coded cells."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Bytes, Floats, Ints
from vsatool.kernels import packed
from vsatool.kernels.postings import Groups, flattened, term_counts


class Impacts(NamedTuple):
    """What a term adds to the score of each document that holds it, before its weight."""

    documents: Ints  # int32, rising, and numbered through all segments
    values: Floats


class Saturation(NamedTuple):
    """An impact is `gain * count / (count + (floor + slope * length))`, which is BM25's form."""

    gain: float
    floor: float
    slope: float


def impacts(
    postings: Sequence[Bytes], spans: Groups, starts: Sequence[Ints], lengths: Sequence[Ints], saturation: Saturation
) -> Impacts:
    """Of one group of terms, whose counts add up.

    The first four arguments have an entry for each segment. `lengths` are uint32.
    """
    if kernels.native:
        documents, values = kernels.native.impacts(postings, flattened(spans), starts, lengths, array("d", saturation))
        return Impacts(np.frombuffer(documents, np.int32), np.frombuffer(values))
    if not len(postings) == len(spans) == len(starts) == len(lengths):
        raise IndexError("a segment is incomplete")
    gain, floor, slope = saturation
    all_documents: list[Ints] = [np.zeros(0, np.int32)]
    all_values = [np.zeros(0)]
    first_document = 0
    for segment, its_lengths in enumerate(lengths):
        if len(its_lengths) != len(starts[segment]) - 1:
            raise IndexError("a document has no length")
        its_spans = spans[segment]
        terms = [its_spans[at : at + 2] for at in range(0, len(its_spans), 2)]
        found = term_counts(postings[segment], terms, starts[segment])
        documents = np.unique(found.document)
        counts = np.bincount(found.document, found.count).take(documents)
        damping = floor + slope * its_lengths.take(documents)
        all_documents.append(first_document + documents)
        all_values.append(gain * counts / (counts + damping))
        first_document += len(its_lengths)
    return Impacts(np.concatenate(all_documents), np.concatenate(all_values))


def best_sums(terms: Sequence[Impacts], weights: Sequence[float], k: int) -> tuple[list[int], list[float]]:
    """The k documents with the greatest sums above 0, best first, and those sums. Ties go to the earlier document."""
    documents = [term.documents for term in terms]
    if kernels.native:
        values = [term.values for term in terms]
        best, scores = kernels.native.best_sums(documents, values, array("d", weights), k)
        return array("q", best).tolist(), array("d", scores).tolist()
    steps = (np.diff(its_documents, prepend=-1) for its_documents in documents)
    if any((its_steps <= 0).any() for its_steps in steps):
        raise IndexError("a document is out of order")
    if not terms:
        return [], []
    shares = [term.values * weight for term, weight in zip(terms, weights, strict=True)]
    distinct, numbers = np.unique(np.concatenate(documents), return_inverse=True)
    sums = np.bincount(numbers, np.concatenate(shares))
    order = np.argsort(-sums, kind="stable")[:k]
    order = order[sums[order] > 0]
    return distinct[order].tolist(), sums[order].tolist()


def add_coded(values: Floats, codes: Ints, sums: Floats) -> None:
    """Adds to each sum the value that its code stands for. The codes are unsigned, and of any width."""
    if kernels.native:
        kernels.native.add_coded(packed(values, np.float64), codes, sums)
        return
    if len(codes) != len(sums):
        raise IndexError("a record has no code")
    sums += values[codes]
