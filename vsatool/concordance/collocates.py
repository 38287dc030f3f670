"""The words that stand near a query's matches more often than chance would have it.

This is surface co-occurrence, as Evert counts it: the windows of all matches are one text, in which each word of the
corpus stands at most once, and that is compared with the rest. The matches' own words are in neither.
"""

from typing import Literal, NamedTuple

import numpy as np

from vsatool.concordance.census import as_written
from vsatool.concordance.excerpts import Matches
from vsatool.concordance.matches import Finder, most_rows, searched
from vsatool.concordance.running_text import RunningText
from vsatool.concordance.vocabulary import Words, log_likelihood
from vsatool.core import limits
from vsatool.core.arrays import Bools, Ints, ragged

_USUAL_RADIUS = 5  # as for word models
_USUAL_WORDS = 20  # as for a vocabulary


class Collocate(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]  # near a match; hides tuple.count
    left: int
    right: int
    frequency: int  # anywhere outside the matches
    expected: float  # the count, if words were strewn at random
    g2: float


def collocates_of(finder: Finder, radius: int | None, k: int | Literal["all"] | None) -> Words[Collocate]:
    """The k words of the greatest log-likelihood. Ties are in alphabetical order."""
    radius = _USUAL_RADIUS if radius is None else limits.check("radius", radius, 1, limits.RADIUS)
    most = most_rows(_USUAL_WORDS if k is None else k)
    text = RunningText(finder.records, [])
    found_any = False
    counts = np.zeros((4, len(text.words)), np.int64)
    for segment, piece in enumerate(text.pieces()):
        matches = finder.matches(segment)
        found_any |= len(matches.first) > 0
        for row, is_counted in zip(counts, _zones(finder, piece.starts, matches, radius), strict=True):
            row += np.bincount(piece.items[is_counted], minlength=len(row))

    near, _left, _right, frequency = counts
    near_tokens, tokens = int(near.sum()), int(frequency.sum())
    expected = frequency * (near_tokens / max(tokens, 1))
    # In a few short documents the windows may hold every word, and then there is nothing to compare them with.
    listed = np.flatnonzero(near > (expected if near_tokens < tokens else 0))
    near, frequency = near[listed], frequency[listed]
    g2 = log_likelihood(near, near_tokens, frequency - near, tokens - near_tokens) if near_tokens else near

    best = np.lexsort((-near, -g2))[:most]
    words = [as_written(text.words[word]) for word in listed[best].tolist()]
    figures = [*counts[:, listed[best]], expected[listed[best]], g2[best]]
    notes: list[str] = list(finder.notes(found_any))
    if found_any and not words:
        notes.append("no word is commoner near the matches than elsewhere")
    return Words.of(Collocate, [words, *(column.tolist() for column in figures)], notes)


def _zones(finder: Finder, starts: Ints, matches: Matches, radius: int) -> list[Bools]:
    """Which of a segment's positions are near a match, on the left of one, on the right of one, and searched at all."""
    segment, document, first, last = matches
    is_searched = np.repeat(searched(finder.records, finder.conditions.filters, segment), np.diff(starts))
    is_searched[ragged(first, last + 1)[0]] = False
    on_left = _covered(np.maximum(first - radius, starts[document]), first, is_searched)
    on_right = _covered(last + 1, np.minimum(last + 1 + radius, starts[document + 1]), is_searched)
    return [on_left | on_right, on_left, on_right, is_searched]


def _covered(starts: Ints, stops: Ints, is_searched: Bools) -> Bools:
    """Which searched positions lie in one of some rising ranges."""
    ends_of_earlier = np.concatenate([[0], stops])[:-1]
    positions, _ = ragged(np.maximum(starts, ends_of_earlier), stops)
    is_covered = np.zeros(len(is_searched), bool)
    is_covered[positions] = is_searched[positions]
    return is_covered
