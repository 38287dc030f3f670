"""The logic of a query tree, as a filter."""

from collections.abc import Callable

import numpy as np

from vsatool.core.arrays import Bools
from vsatool.query.tree import AnyOf, Clauses, Condition, Node, Term
from vsatool.search.scorers import Filter
from vsatool.search.segments import Segments


def tree_filter(node: Node, leaf_filter: Callable[[Term | Condition], Filter], segments: Segments) -> Filter:
    if isinstance(node, AnyOf):
        node = Clauses(optional=node.options)
    if not isinstance(node, Clauses):
        return leaf_filter(node)
    required = [tree_filter(child, leaf_filter, segments) for child in node.required]
    excluded = [tree_filter(child, leaf_filter, segments) for child in node.excluded]
    # Beside something that is required, optional clauses only add to the score.
    alternatives = [] if required else [tree_filter(child, leaf_filter, segments) for child in node.optional]

    def passes(segment: int) -> Bools:
        passed = np.full(segments.size(segment), not alternatives)
        for alternative in alternatives:
            passed |= alternative(segment)
        for requirement in required:
            passed &= requirement(segment)
        for exclusion in excluded:
            passed &= ~exclusion(segment)
        return passed

    return passes
