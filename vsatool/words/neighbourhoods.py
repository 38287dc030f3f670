"""How words lie among their neighbours: a map in two dimensions, and groups that show a word's senses.

docs/methods.md has the steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Floats, Ints, ratio
from vsatool.core.errors import VsaError, shown
from vsatool.search.scorers import top
from vsatool.words.model import WordModel

_MOST_WORDS = 5000  # the work grows as the cube

_NEIGHBOURS = 600
_COMMON_WORDS = 15_000  # rarer words form tight groups by accident, such as the names in one list
_LEAST_CORRELATION = 0.1  # on average, between the parts of a group
_LEAST_SHARE = 1 / 60  # of the neighbours, for a group to be a sense
_CORE = 10  # a group's words that are nearest the word, which stand for it
_SAME_SENSE = 0.47  # groups whose `_likeness` reaches this are one sense
_SAME_SENSE_BY_STEMS = 0.3  # their counts part topics more sharply. Chosen on twenty words with two senses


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


class Sense(NamedTuple):
    sense: int  # its rank, from 1
    words: list[str]  # nearest first


def find_senses(model: WordModel, word: str, k: int) -> list[Sense]:
    ids = model.required_ids(word)
    if len(ids) > 1:
        raise VsaError(f"senses are found for one word, and {shown(word)} is {len(ids)}")
    neighbours, nearness = _neighbours(model, ids[0])
    if not len(neighbours):
        return []
    cosines = model.cosines_among(neighbours.tolist(), seen_from=ids[0])
    same_sense = _SAME_SENSE_BY_STEMS if model.pools_forms else _SAME_SENSE
    senses = []
    for rank, members in enumerate(_senses(cosines, nearness, same_sense), 1):
        words = [model.written(neighbour) for neighbour in neighbours[members[:k]].tolist()]
        senses.append(Sense(rank, words))
    return senses


def _neighbours(model: WordModel, word: int) -> tuple[Ints, Floats]:
    """The nearest words, nearest first, and their scores. An imported store does not say which words are common."""
    candidates = len(model.vocabulary)
    if model.store.count("counts"):
        candidates = min(candidates, _COMMON_WORDS)
    scores = model.relatedness(word, candidates)
    excluded = np.append(model.stop_words, word)
    scores[excluded[excluded < candidates]] = 0
    nearest = top(scores, _NEIGHBOURS)
    nearest = nearest[scores[nearest] > 0]
    return nearest, scores[nearest]


def _senses(cosines: Floats, nearness: Floats, same_sense: float) -> list[Ints]:
    """Each sense's neighbours, by their rank. A group is a new sense if it is unlike each more important one."""
    least_size = max(3, _LEAST_SHARE * len(cosines))
    groups = [group for group in _groups(cosines) if len(group) >= least_size]
    groups.sort(key=lambda group: -nearness[group[:_CORE]].sum())

    cores: list[Ints] = []
    senses: list[Ints] = []
    for group in groups:
        likenesses = [_likeness(cosines, group[:_CORE], core) for core in cores]
        if max(likenesses, default=0) < same_sense:
            cores.append(group[:_CORE])
            senses.append(group)
        else:
            likest = int(np.argmax(likenesses))
            senses[likest] = np.union1d(senses[likest], group)
    return senses if len(senses) > 1 else [np.arange(len(cosines))]


def _groups(cosines: Floats) -> list[Ints]:
    """Average-link clusters of the words, by the correlation of their centred cosines with all the others."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and a map does without
    from scipy.spatial.distance import squareform

    if len(cosines) < 2:
        return []
    profiles = cosines.copy()
    np.fill_diagonal(profiles, np.sort(cosines, axis=1)[:, -2])  # a word's 1 with itself would outweigh the rest
    profiles -= profiles.mean(axis=0)
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles = ratio(profiles, np.linalg.norm(profiles, axis=1, keepdims=True))
    distances = np.maximum(1 - profiles @ profiles.T, 0)
    tree = linkage(squareform(distances, checks=False), "average")
    labels = fcluster(tree, 1 - _LEAST_CORRELATION, "distance")
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _likeness(cosines: Floats, first: Ints, second: Ints) -> float:
    """The mean cosine between two groups, over the geometric mean of that within each. Halves of one group get 1."""
    within = _cohesion(cosines, first) * _cohesion(cosines, second)
    between = cosines[np.ix_(first, second)].mean()
    return float(between / np.sqrt(within)) if within > 0 else 1.0


def _cohesion(cosines: Floats, group: Ints) -> float:
    """The mean cosine of two different words of a group."""
    within = cosines[np.ix_(group, group)]
    return float(within[np.triu_indices(len(group), 1)].mean())
