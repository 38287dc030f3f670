"""The verdict of the tables' own model, which knows no other table. The judge starts from it."""

import numpy as np

from vsatool.core.arrays import Floats
from vsatool.core.parallel import thread_pool
from vsatool.linkage.assignment import (
    ROUNDS,
    competing,
    estimated_reuse,
    matched_share,
    share_of_links_that_share_a_row,
)
from vsatool.linkage.fellegi_sunter import Weighed, fitted
from vsatool.linkage.numerics import expit
from vsatool.linkage.pairs import Pairs, Ranking
from vsatool.linkage.rows import DistinctRows

_TEMPERATURE = 2  # columns are not independent, so the model's log-odds are about this many times too far from 0
_KEPT_FOR_A_RIGHT_ROW, _KEPT_FOR_A_LEFT_ROW = 6, 2
_COSINE_SCALE = 10  # which makes a cosine's weight about as large as the others
# What the weights start from, and are drawn back to.
_EVIDENCE_WEIGHT, _COSINE_WEIGHT, _CROWDING_WEIGHT, _INTERCEPT = 0.5, 0.7, -0.15, -4.25
_RIDGE, _RIDGE_FOR_EACH_ROW, _INTERCEPT_RIDGE = 30, 0.1, 0.5
_LARGEST_STEP = 6  # in any pair's log-odds
# A model that learns from itself keeps to the matches that it has. So it leans to more, as far as there are many.
_LEAN_IN_A_ROUND, _LEAN_AT_THE_END, _MANY_MATCHED = 0.9, 2.0, 0.3
_MOST_SHARED_IN_ONE_TO_ONE = 1 / 3


def weighed(rows: DistinctRows, pairs: Pairs, one_to_one: bool) -> Weighed:
    # Splitting words for the judge holds the GIL and fitting mostly does not, so they run side by side.
    with thread_pool(1) as pool:
        splitting = pool.submit(lambda: rows.aligned)
        fit = fitted(rows, pairs)
        model = _reweighted(rows, fit, one_to_one) if rows.has_other else _tempered(fit)
        splitting.result()
    return model


def _tempered(fit: Weighed) -> Weighed:
    evidence = fit.evidence / _TEMPERATURE
    log_odds = evidence.sum(axis=0) + fit.prior / _TEMPERATURE
    return fit._replace(evidence=evidence, log_odds=log_odds, probabilities=expit(log_odds))


def _reweighted(rows: DistinctRows, fit: Weighed, one_to_one: bool) -> Weighed:
    """A second model for a join, of each row's best few pairs, by logistic regression on the first one's probabilities.

    Fellegi and Sunter take the columns to be independent, and all rows to be equally easy to confuse. But candidates
    that lose a competition are known look-alikes. They show what each column's evidence is really worth, and how much
    more a row needs if it lies in a crowd.
    """
    promise = fit.evidence.sum(axis=0) + _COSINE_SCALE * fit.pairs.cosines
    right_ranks, left_ranks = Ranking(fit.pairs.right, fit.pairs.left, promise, rows.size).ranks
    is_kept = (right_ranks < _KEPT_FOR_A_RIGHT_ROW) | (left_ranks < _KEPT_FOR_A_LEFT_ROW)
    pairs, evidence, probabilities = fit.pairs.only(is_kept), fit.evidence[:, is_kept], fit.probabilities[is_kept]

    cosines = [pairs.cosines, pairs.crowding.take(pairs.right), pairs.crowding.take(pairs.left)]
    cosines = [_COSINE_SCALE * cosine for cosine in cosines]
    features = np.vstack([evidence, *cosines, np.ones(len(pairs))]).T
    intercept = _INTERCEPT + _EVIDENCE_WEIGHT * fit.prior
    start = np.array([*[_EVIDENCE_WEIGHT] * len(evidence), _COSINE_WEIGHT, *[_CROWDING_WEIGHT] * 2, intercept])
    is_one_to_one = share_of_links_that_share_a_row(pairs, probabilities) <= _MOST_SHARED_IN_ONE_TO_ONE
    # Unless the left rows compete too, a row's best candidate never loses, and less can be learnt.
    reuse, boldness = (0, 1) if is_one_to_one else (1, 0.5)
    stiffness = _RIDGE if is_one_to_one else _RIDGE + _RIDGE_FOR_EACH_ROW * len(rows.right)
    ridge = np.array([*[stiffness] * (len(start) - 1), _INTERCEPT_RIDGE])

    weights = start
    for _ in range(ROUNDS):
        matched = matched_share(probabilities.sum(), rows)
        log_odds = features @ weights
        probabilities = competing(pairs, log_odds + boldness * _lean(_LEAN_IN_A_ROUND, matched), matched, reuse)
        weights = weights + _newton_step(features, expit(log_odds), probabilities, ridge, weights - start)
    matched = matched_share(probabilities.sum(), rows)
    log_odds = features @ weights + boldness * _lean(_LEAN_AT_THE_END, matched)
    has_copies = (rows.copies > 1).take(pairs.left) * 1.0
    last_reuse = has_copies if one_to_one else estimated_reuse(fit.pairs, fit.probabilities, rows)
    probabilities = competing(pairs, log_odds, matched, last_reuse)
    return Weighed(pairs, evidence * weights[: len(evidence), None], log_odds, probabilities, fit.prior, fit.hopeless)


def _lean(most: float, matched: float) -> float:
    return most * matched / (matched + _MANY_MATCHED)


def _newton_step(features: Floats, predicted: Floats, targets: Floats, ridge: Floats, drift: Floats) -> Floats:
    gradient = features.T @ (targets - predicted) - ridge * drift
    hessian = (features.T * (predicted * (1 - predicted))) @ features + np.diag(ridge)
    step = np.linalg.solve(hessian, gradient)
    return step / max(1, np.abs(features @ step).max(initial=0) / _LARGEST_STEP)
