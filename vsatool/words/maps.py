"""Laying words out in two dimensions."""

from collections.abc import Sequence

import numpy as np

from vsatool.core.arrays import Floats
from vsatool.core.errors import VsaError
from vsatool.words.model import WordModel

_MOST_WORDS = 5000  # the work grows as the cube


def word_map(model: WordModel, words: Sequence[int]) -> Floats:
    if len(words) > _MOST_WORDS:
        raise VsaError(f"a map takes at most {_MOST_WORDS:,} words, not {len(words):,}")
    if not words:
        return np.zeros((0, 2))
    return principal_coordinates(model.cosines_among(words))


def principal_coordinates(cosines: Floats) -> Floats:
    """Classical scaling: the points, (words, 2), whose distances best keep those between the words' unit vectors."""
    centred = cosines - cosines.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(centred)
    points = np.zeros((len(cosines), 2))
    for axis, strongest in enumerate(np.argsort(-variances)[:2]):
        points[:, axis] = directions[:, strongest] * np.sqrt(max(variances[strongest], 0))
    return points * np.where(points[0] > 0, -1, 1)  # an axis has no sign of its own, so the first word settles it
