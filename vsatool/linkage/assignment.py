"""A row of OTHER has at most one match, so its candidates compete. A row of TABLE may seldom have two, as well."""

import numpy as np

from vsatool.core.arrays import Floats, Ints
from vsatool.linkage.pairs import Pairs
from vsatool.linkage.rows import DistinctRows

ROUNDS = 8  # of each iteration that fits the model, by which the links have settled
_MOST_LOG_ODDS = 30  # a sum must keep its small terms
_SURE = 0.9


def matched_share(match_count: float, rows: DistinctRows) -> float:
    """As if one more right row had no match, so that it is never 1."""
    return match_count / (len(rows.right) + 1)


def competing(pairs: Pairs, log_odds: Floats, matched: float, reuse: Floats | float = 1.0) -> Floats:
    """Each pair's probability, where a share `matched` of the right rows have a match.

    `reuse` multiplies the odds of a left row that another has claimed: 0 is one to one. The claims on each side
    are settled in turn, by belief propagation.
    """
    odds = np.exp(_softly_capped(log_odds)) / (1 - matched)
    right = pairs.right.astype(np.intp)  # or NumPy would convert them at every use
    if np.any(reuse < 1):
        left, weighted_odds = pairs.left.astype(np.intp), odds
        reused_odds, sole_odds = reuse * odds, (1 - reuse) * odds
        for _ in range(ROUNDS):
            claims = odds / _one_plus_others(right, weighted_odds)
            weighted_odds = reused_odds + sole_odds / _one_plus_others(left, claims)
        odds = weighted_odds
    return odds / (1 + np.bincount(right, odds)).take(right)


def _softly_capped(log_odds: Floats) -> Floats:
    """Keeps the order of those past the cap."""
    capped = log_odds.astype(float)
    past = np.flatnonzero(capped > _MOST_LOG_ODDS)
    excess = capped[past] - _MOST_LOG_ODDS
    capped[past] = _MOST_LOG_ODDS + 4 * np.log1p(excess / 4)
    return capped


def _one_plus_others(groups: Ints, values: Floats) -> Floats:
    """For each value, 1 and the sum of the others in its group."""
    sums = np.bincount(groups, values).astype(float, copy=False).take(groups)
    sums -= values
    sums += 1
    return sums


def share_of_links_that_share_a_row(pairs: Pairs, probabilities: Floats) -> float:
    """Among the sure links."""
    left = pairs.left[probabilities > _SURE]
    if not len(left):
        return 0.0
    links_to_its_row = np.bincount(left).take(left)
    return float(np.mean(links_to_its_row > 1))


def estimated_reuse(pairs: Pairs, probabilities: Floats, rows: DistinctRows) -> float:
    """How often sure links share a left row, beside how often they would by chance."""
    sure = np.count_nonzero(probabilities > _SURE)
    observed = sure * share_of_links_that_share_a_row(pairs, probabilities)
    expected = sure * (1 - np.exp(-sure / len(rows.left)))
    return float(min((observed + 2) / (expected + 2), 1))
