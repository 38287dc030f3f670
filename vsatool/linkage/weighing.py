"""The verdict of the tables' own model, which knows no other table. The judge starts from it."""

from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Floats, Ints
from vsatool.linkage.assignment import competing, estimated_reuse
from vsatool.linkage.clusters import Links
from vsatool.linkage.fellegi_sunter import fit_dedupe, fit_join
from vsatool.linkage.numerics import expit
from vsatool.linkage.pairs import Pairs
from vsatool.linkage.reweighting import reweighted
from vsatool.linkage.rows import DistinctRows

_TEMPERATURE = 2  # columns are not independent, so the model's log-odds are about this many times too far from 0


class Weighed(NamedTuple):
    pairs: Pairs  # but for the hopeless
    evidence: Floats  # (attributes, pairs), in nats
    log_odds: Floats  # before any competition
    probabilities: Floats
    hopeless: tuple[Ints, Ints]  # in `dedupe`, the other candidates, which count against a merger of clusters

    def links(self, probabilities: Floats) -> Links:
        """Every candidate, with these probabilities for all but the hopeless."""
        firsts, seconds = np.hstack([(self.pairs.right, self.pairs.left), self.hopeless])
        return Links(firsts, seconds, np.pad(probabilities, (0, len(firsts) - len(self.pairs))))


def weighed(rows: DistinctRows, pairs: Pairs, one_to_one: bool) -> Weighed:
    if not rows.has_other:
        fit = fit_dedupe(rows, pairs)
        evidence = fit.evidence / _TEMPERATURE
        log_odds = evidence.sum(axis=0) + fit.prior / _TEMPERATURE
        return Weighed(fit.pairs, evidence, log_odds, expit(log_odds), _dropped(pairs, fit.pairs))
    fit = fit_join(rows, pairs)
    model = reweighted(rows, fit)
    has_copies = (rows.copies > 1).take(model.pairs.left) * 1.0
    reuse = has_copies if one_to_one else estimated_reuse(fit.pairs, fit.probabilities, rows)
    probabilities = competing(model.pairs, model.log_odds, model.matched, reuse)
    return Weighed(model.pairs, model.evidence, model.log_odds, probabilities, (pairs.right[:0], pairs.left[:0]))


def _dropped(pairs: Pairs, kept: Pairs) -> tuple[Ints, Ints]:
    is_dropped = np.ones(len(pairs), bool)
    is_dropped[pairs.places_of(kept.left, kept.right)] = False
    return pairs.right[is_dropped], pairs.left[is_dropped]
