"""The stretch of a document that shows why it was found."""

from collections.abc import Sequence

from vsatool.inputs.tokens import word_bounds

_CONTEXT = 5  # words on each side of a word that was asked for
_OPENING = 20  # words shown when there is none


def snippet(text: str, positions: Sequence[int]) -> str:
    """The words at `positions` with some context, as one line. Distant ones are joined by an ellipsis."""
    edges: list[int] = []
    for position in sorted(positions):
        if edges and position - _CONTEXT <= edges[-1] + 1:
            edges[-1] = position + _CONTEXT
        else:
            edges += max(position - _CONTEXT, 0), position + _CONTEXT
    edges = edges or [0, _OPENING]
    bounds = word_bounds(text, [*edges, edges[-1] + 1])
    more = bounds[-1] > bounds[-2]
    pieces = [
        text[bounds[at] if at or edges[0] else 0 : bounds[at + 3] if more or at + 6 < len(bounds) else None]
        for at in range(0, 2 * len(edges), 4)
    ]
    return " ".join(" … ".join(pieces).split()).join(("… " if edges[0] else "", " …" if more else ""))
