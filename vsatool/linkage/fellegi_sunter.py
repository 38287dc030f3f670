"""The model of Fellegi and Sunter, "A Theory for Record Linkage", fitted by EM with no labels.

A level's evidence is ln(m / u), where m is its share among the pairs that match and u its share among the others. Left
to itself, EM takes look-alikes for the matches, so m has a prior that is as strong as all the data could be.
"""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.core.parallel import spread
from vsatool.linkage.assignment import ROUNDS, competing, matched_share
from vsatool.linkage.attributes import BLANK, Attribute
from vsatool.linkage.clusters import Links
from vsatool.linkage.comparisons import EQUAL, LEVELS, NO_EVIDENCE, PAIRS_AT_ONCE, Levels
from vsatool.linkage.numerics import LONGEST_EDITED, expit, isotonic_ratios
from vsatool.linkage.pairs import Pairs, count_levels
from vsatool.linkage.rows import DistinctRows

_HOPELESS = (-22, -6)  # log-odds, after the first round and after the last
_LEAST_PRIOR_PAIRS = 10
_RARITY_POWER = 0.5
_SEED_COSINE = 0.8

_PRIOR_M = 2.0 ** np.arange(EQUAL + 1)
_PRIOR_M[EQUAL] *= 2
_PRIOR_M /= _PRIOR_M.sum()
_PRIOR_U_OF_TEXT = 2 * 3.0 ** -np.arange(1, EQUAL + 2)
_PRIOR_U_OF_VALUES = 2.0 ** -np.arange(1, EQUAL + 2)
# In a small table the matches are a large part of all pairs, and would be taken for chance from the start.
_FIRST_PRIOR_U_PAIRS = 300


class Weighed(NamedTuple):
    """The verdict of the tables' own model."""

    pairs: Pairs  # but for the hopeless
    evidence: Floats  # (attributes, pairs), in nats
    log_odds: Floats  # before any competition
    probabilities: Floats
    prior: float  # the log-odds that any pair matches
    hopeless: Ints  # in `dedupe`, (2, pairs) of the other candidates, which count against a merger of clusters

    def links(self, probabilities: Floats) -> Links:
        """Every candidate, with these probabilities for all but the hopeless."""
        firsts, seconds = np.hstack([(self.pairs.right, self.pairs.left), self.hopeless])
        return Links(firsts, seconds, np.pad(probabilities, (0, len(firsts) - len(self.pairs))))


def match_shares(attribute: Attribute, u: Floats, matches: Floats, prior_pairs: float) -> Floats:
    """m, from the counts among the matches. Two descriptions of one thing are as often as not unrelated."""
    prior_m = (_PRIOR_M + u) / 2 if attribute.mean_length > LONGEST_EDITED else _PRIOR_M
    smoothed = matches + prior_pairs * prior_m
    return smoothed / smoothed.sum()


def level_evidence(m: Floats, u: Floats) -> Floats:
    """More agreement is never less evidence."""
    evidence = np.zeros(LEVELS, np.float32)
    evidence[:NO_EVIDENCE] = np.log(isotonic_ratios(m, u))
    return evidence


def level_shares(attribute: Attribute, counts: Floats, pair_count: int, prior_pairs: float) -> Floats:
    """u, from the counts among pairs that do not match. A level that no such pair has is rare, but not impossible."""
    prior_u = _PRIOR_U_OF_TEXT if attribute.values is None else _PRIOR_U_OF_VALUES
    smoothed = np.maximum(counts, np.minimum(1, pair_count * prior_u)) + prior_pairs * prior_u
    return smoothed / smoothed.sum()


def _rarity_evidence(attribute: Attribute, levels: Levels, right: Ints) -> Floats:
    """What it adds that two rows share just this text, beyond sharing some text. It is the same in every round."""
    counts = attribute.counts[BLANK + 1 :].astype(float)
    equal_pairs = (counts * (counts - 1)).sum()
    mean_rarity = np.maximum(counts - 1, 0).sum() / equal_pairs if equal_pairs else 1
    of_texts = -_RARITY_POWER * np.log(np.maximum(attribute.counts, 1) * mean_rarity)
    of_rows = of_texts.astype(np.float32).take(attribute.codes)
    return of_rows.take(right) * (levels == EQUAL)


def _rarities(rows: DistinctRows, pairs: Pairs) -> Iterator[Floats]:
    return map(partial(_rarity_evidence, right=pairs.right.astype(np.intp)), rows.attributes, pairs.levels)


def _maximisation(rows: DistinctRows, pairs: Pairs, probabilities: Floats, is_first: bool) -> Iterator[Floats]:
    """Each attribute's evidence, by level."""
    has_several = len(rows.attributes) > 1  # one attribute alone cannot tell EM that it is wrong
    prior_m_pairs = _LEAST_PRIOR_PAIRS + len(rows.right) * has_several
    prior_u_pairs = _FIRST_PRIOR_U_PAIRS if is_first else _LEAST_PRIOR_PAIRS
    expected = count_levels(pairs.levels, probabilities.astype(float, copy=False))[:, :NO_EVIDENCE]
    for attribute, counts, matches in zip(rows.attributes, pairs.level_counts, expected, strict=True):
        u = level_shares(attribute, counts[:NO_EVIDENCE] - matches, rows.pair_count, prior_u_pairs)
        yield level_evidence(match_shares(attribute, u, matches, prior_m_pairs), u)


def _summed(by_level: Sequence[Floats], levels: Levels, sums: Floats) -> Floats:
    """Adds each attribute's evidence to `sums`."""

    def add(start: int) -> None:
        some = slice(start, start + PAIRS_AT_ONCE)
        for evidence, its_levels in zip(by_level, levels, strict=True):
            sums[some] += evidence.take(its_levels[some])

    spread(add, range(0, len(sums), PAIRS_AT_ONCE))
    return sums


def _may_be_judged_alike(rows: DistinctRows, pairs: Pairs) -> Bools:
    """The pairs that the judge may link whatever this model says: those of like names, and each row's very nearest."""
    main_levels = pairs.levels[rows.main]
    has_whole_name = rows.attributes[rows.main].role not in ("surname", "given-name")
    have_like_names = has_whole_name & (main_levels >= EQUAL // 3) & (main_levels != NO_EVIDENCE)
    return have_like_names | (
        pairs.cosines >= np.minimum(pairs.crowding.take(pairs.right), pairs.crowding.take(pairs.left))
    )


def fitted(rows: DistinctRows, pairs: Pairs) -> Weighed:
    """In a join, each row's candidates compete. In one table they do not, and the hopeless are dropped."""
    probabilities: Floats = ((pairs.cosines >= _SEED_COSINE) & (not rows.has_other)).astype(np.float32)
    rarities = reduce(np.add, _rarities(rows, pairs))
    hopeless = np.zeros((2, 0), np.int32)
    for round_ in range(ROUNDS):
        by_level = list(_maximisation(rows, pairs, probabilities, is_first=round_ == 0))
        starts_a_join = rows.has_other and round_ == 0
        match_count = len(rows.right) / 2 if starts_a_join else float(probabilities.sum())
        match_count += 0.5  # Jeffreys's prior, as no match may be seen
        prior = float(np.log(min(match_count / rows.pair_count, 1)))
        log_odds = _summed(by_level, pairs.levels, rarities + np.float32(prior))
        if not rows.has_other and round_ in (0, ROUNDS - 1):
            has_hope = (log_odds > _HOPELESS[round_ > 0]) | _may_be_judged_alike(rows, pairs)
            hopeless = np.hstack([hopeless, (pairs.right[~has_hope], pairs.left[~has_hope])])
            pairs, log_odds, rarities = pairs.only(has_hope), log_odds[has_hope], rarities[has_hope]
        matched = matched_share(match_count, rows)
        probabilities = competing(pairs, log_odds, matched) if rows.has_other else expit(log_odds)
    evidence = list(map(np.add, map(np.take, by_level, pairs.levels), _rarities(rows, pairs)))
    return Weighed(pairs, np.array(evidence), log_odds, probabilities, prior, hopeless)
