"""What a few answers teach about the other pairs, and which questions would teach most.

The judge's log-odds stay as an offset, and a ridge logistic regression on the answered pairs corrects them.
"""

from collections.abc import Iterator

import numpy as np

from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.linkage.bonds import Bonds
from vsatool.linkage.clusters import components
from vsatool.linkage.comparisons import EQUAL, NO_EVIDENCE
from vsatool.linkage.fellegi_sunter import Weighed
from vsatool.linkage.numerics import ALL_BUT_CERTAIN, expit, logit
from vsatool.linkage.pairs import Pairs
from vsatool.linkage.rows import DistinctRows

RIDGE = 10  # chosen on the tuning sets of scripts/review.py


def taught(weighed: Weighed, probabilities: Floats, same: Ints, different: Ints) -> Floats:
    """The probabilities, corrected. `same` and `different` are the places of the answered pairs."""
    corrected = probabilities.copy()
    answered = np.concatenate([same, different])
    if not len(answered):
        return corrected
    open_pairs = np.union1d(np.flatnonzero(probabilities > 1 - ALL_BUT_CERTAIN), answered)
    offsets = logit(probabilities[open_pairs])
    features = _standardised(_features(weighed, open_pairs, offsets), doubt(probabilities[open_pairs]))
    known = np.searchsorted(open_pairs, answered)
    weights = _ridge_logistic(features[known], offsets[known], np.arange(len(answered)) < len(same))
    corrected[open_pairs] = expit(offsets + features @ weights)
    return corrected


def doubt(probabilities: Floats) -> Floats:
    return (probabilities * (1 - probabilities)) ** 1.5


def _features(weighed: Weighed, pairs: Ints, offsets: Floats) -> Floats:
    """(pairs, features)."""
    levels = weighed.pairs.levels[:, pairs]
    is_filled = levels != NO_EVIDENCE
    similarities = np.where(is_filled, levels / EQUAL, 0.5)
    wholes = [offsets, np.arcsinh(weighed.log_odds[pairs]), weighed.pairs.cosines[pairs]]
    return np.vstack([*wholes, similarities, levels == EQUAL], dtype=np.float32).T


def _standardised(features: Floats, weights: Floats) -> Floats:
    """Among the doubtful pairs, and with an intercept. A rare value is clipped, or one answer would swing it far."""
    weights = weights + 1e-9
    centred = features - np.average(features, 0, weights)
    spreads = np.sqrt(np.average(centred**2, 0, weights)) + 1e-3
    return np.column_stack([np.clip(centred / spreads, -3, 3), np.full(len(features), 2)])


def _ridge_logistic(features: Floats, offsets: Floats, are_same: Bools) -> Floats:
    """The weights, by the steps of Böhning and Lindsay, whose bound on the curvature never overshoots."""
    weights = np.zeros(features.shape[1])
    inverse = np.linalg.inv(features.T @ features / 4 + RIDGE * np.eye(len(weights)))
    for _ in range(100):
        errors = are_same - expit(offsets + features @ weights)
        weights += inverse @ (features.T @ errors - RIDGE * weights)
    return weights


def worth_asking(rows: DistinctRows, pairs: Pairs, probabilities: Floats, bonds: Bonds, seed: int) -> Iterator[int]:
    """The places of pairs, in a random order in which the doubtful tend to come first, and no row comes twice."""
    is_unsure = np.maximum(probabilities, 1 - probabilities) < ALL_BUT_CERTAIN
    unsure = np.flatnonzero(is_unsure & (pairs.left != pairs.right))
    waits = np.random.default_rng(seed).exponential(size=len(unsure)) / doubt(probabilities[unsure])
    groups = components(rows.size, *bonds.same)
    settled = set(map(frozenset, groups.take(bonds.different).T.tolist()))
    seen = set(bonds.same[1].tolist()) if rows.has_other else set()  # a row of OTHER has only one match
    for place in unsure[np.argsort(waits)].tolist():
        ends = {int(pairs.left[place]), int(pairs.right[place])}
        its_groups = frozenset(groups.take(list(ends)).tolist())
        if len(its_groups) == 2 and its_groups not in settled and seen.isdisjoint(ends):
            seen |= ends
            settled.add(its_groups)
            yield place
