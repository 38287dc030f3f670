"""Inferring one column: which rows to learn from, and whether the other columns say anything about it."""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress

import numpy as np

from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.inference.bundles import MOST_TARGETS, summed_evidence
from vsatool.inference.cells import MOST_SLIPS, Variable
from vsatool.inference.evidence import Evidence
from vsatool.inference.kernel import learn_kernel
from vsatool.inference.readout import Guesses, Readout
from vsatool.inference.targets import ESTIMATE, Estimates, Target
from vsatool.linkage.tables import NEARLY_ALL

EvidenceByColumn = Mapping[Variable, Sequence[Evidence]]

# These trade accuracy against time, which `scripts/quality.py --only inference` measures.
_ROWS_FOR_WEIGHTS = 700
_FEWEST_ROWS, _MOST_ROWS = 1000, 16_000
_SUMMED_FOR_EACH = 4  # rows that the sums learn from, for each that the kernel does
_LANDMARKS = 800
_MOST_EXACT = 2600  # rows that are all landmarks
_FEW_ROWS = 400  # up to which weights that were learnt from a row flatter the guess for it
_FOLDS = 4
_ROWS_AT_ONCE = 16_384

_SUSPECT_SHARE = 0.005  # too few to narrow the errors much
_USUAL_BLANKS = 30  # rows, from which the cost of a blank in some column can be learnt
_MOST_MODELS, _MOST_SMALL_MODELS = 4, 12
_SMALL_MODELS_COLUMNS = 240  # in all of a column's models, so that a wide table gets fewer
_NEEDED_SHARE = 0.2  # of a usual guess's variance. A blank that adds less widens an error by under a tenth
_LEAST_GAIN = 0.05  # of the loss of ignoring the other columns, or of the kernel's variance
_LEAST_STANDARD_ERRORS = 2.5  # of that gain; chance passes this under once in a hundred times


def estimates(target: Target, evidence: EvidenceByColumn, rows: Ints, checked: Collection[str]) -> Estimates:
    """For any rows, known or blank, each from the other rows. `checked` are the columns whose odd cells are listed.

    Rows that lack a column which the known rows nearly all have get a model without it, and so its errors. In a small
    table any blank is unusual, so the whole model comes first, and serves all that lack nothing it needs.
    """
    sources = list(evidence)
    known = training_rows(target, evidence)
    found = np.full(len(rows), np.nan, ESTIMATE)
    if not sources:
        return found
    lacks = _blanks(sources, rows) & (_blanks(sources, known[:_MOST_ROWS]).sum(axis=0) < _USUAL_BLANKS)
    lacks |= _misleading_slips(target.variable, sources, rows, checked)
    waiting, most_models = np.arange(len(rows)), _MOST_MODELS
    if len(known) <= _FEW_ROWS:
        is_held = ~lacks.all(axis=0)
        found, is_needed = _estimates_by_one_model(target, _chosen(evidence, is_held), known, _MOST_ROWS, rows)
        waiting = np.flatnonzero(lacks[:, is_held][:, is_needed].any(axis=1))
        most_models = min(max(_SMALL_MODELS_COLUMNS // len(sources), _MOST_MODELS), _MOST_SMALL_MODELS)
    for is_lacking, group in _groups(lacks[waiting], most_models):
        places = waiting[group]
        share = len(places) / len(rows) if is_lacking.any() else 1  # a model for a few rows gets less time
        count = max(int(share * _MOST_ROWS), _FEWEST_ROWS)
        found[places], _ = _estimates_by_one_model(target, _chosen(evidence, ~is_lacking), known, count, rows[places])
    return found


def training_rows(target: Target, evidence: EvidenceByColumn) -> Ints:
    """The known rows, shuffled. Those that hold a slip are left out, if they are few."""
    known = _shuffled_known(target)
    slips = np.concatenate([variable.slips for variable in (target.variable, *evidence)])
    has_no_slip = ~np.isin(known, slips)
    return known[has_no_slip] if has_no_slip.mean() >= NEARLY_ALL else known


def trial_misses(target: Target, evidence: EvidenceByColumn, rows: Ints) -> Floats:
    """How far a quick model of these known rows misses each, in the column's unit. No guess misses by inf."""
    found, _ = _estimates_by_one_model(target, evidence, rows, _MOST_ROWS, rows, is_trial=True)
    truths = target.variable.unscaled(target.variable.values[rows])
    return np.nan_to_num(np.abs(found["value"] - truths), nan=np.inf)


def _shuffled_known(target: Target) -> Ints:
    return np.random.default_rng(0).permutation(np.flatnonzero(target.variable.is_known))


def _chosen(evidence: EvidenceByColumn, is_chosen: Bools) -> EvidenceByColumn:
    return dict(compress(evidence.items(), is_chosen))


def _blanks(sources: Sequence[Variable], rows: Ints) -> Bools:
    return np.column_stack([~source.is_known[rows] for source in sources])


def _misleading_slips(target: Variable, sources: Sequence[Variable], rows: Ints, checked: Collection[str]) -> Bools:
    """The slips that are listed in their own columns, and would make an ordinary cell of `target` seem odd too."""
    slips = np.column_stack([np.isin(rows, source.slips) for source in sources])
    is_checked = np.array([source.name in checked for source in sources])
    is_ordinary = ~np.isin(rows, target.slips)
    return slips & is_checked & is_ordinary[:, None]


def _groups(lacks: Bools, most: int) -> list[tuple[Bools, Ints]]:
    """Each set of lacking columns, and the places of its rows. Past `most` sets, the rarest are made one."""
    lacking = np.flatnonzero(lacks.any(axis=1))
    patterns, pattern_of, counts = np.unique(lacks[lacking], axis=0, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    whole = (np.zeros(lacks.shape[1], bool), np.flatnonzero(~lacks.any(axis=1)))
    groups: list[tuple[Bools, Ints]] = [whole] if len(whole[1]) else []
    own_count = most - len(groups) - 1
    for members in [*order[:own_count, None], order[own_count:]]:
        if len(members):
            any_lacks = np.logical_or.reduce(patterns[members])
            groups.append((any_lacks, lacking[np.isin(pattern_of.ravel(), members)]))
    return groups


def _estimates_by_one_model(
    target: Target,
    usable: EvidenceByColumn,
    known: Ints,
    count: int,
    rows: Ints,
    is_sifted: bool = False,
    is_trial: bool = False,
) -> tuple[Estimates, Bools]:
    """The kernel is fitted to the first `count` of the known rows. Also gives whether it needs each column.

    In a small table a wrong cell misleads the model about other rows, so it is fitted again without any suspects.
    """
    sources, size = list(usable), len(target.variable.is_known)
    found = np.full(len(rows), np.nan, ESTIMATE)
    if not sources:
        return found, np.zeros(0, bool)
    evidence = [one for some in usable.values() for one in some]
    fitted, summed = known[:count], known[: _SUMMED_FOR_EACH * count]
    if len(fitted) > _FEW_ROWS:
        evidence += list(summed_evidence(evidence, summed, target.encoded(summed, MOST_TARGETS), rows, size))
    targets = target.encoded(fitted)
    weighed = max(_ROWS_FOR_WEIGHTS * count // _MOST_ROWS, _FEW_ROWS)
    folds = np.arange(len(fitted)) % _FOLDS == np.arange(_FOLDS)[:, None]
    if _FEW_ROWS / 2 < len(fitted) <= _FEW_ROWS and count < _MOST_ROWS / 2:  # half the rows teach a lesser model
        weighed = len(fitted) // 2
        folds = np.arange(len(fitted))[None] < weighed
    kernel = learn_kernel(evidence, fitted[:weighed], targets[:weighed])
    readout = Readout(kernel, fitted, targets, len(fitted) if len(known) <= _MOST_EXACT else _LANDMARKS)
    left_out = readout.left_out
    blanks = _blanks(sources, fitted)
    is_a_gain = _is_a_gain(*target.calibrate(fitted, left_out, blanks))
    if not is_sifted and len(known) <= _MOST_EXACT:
        suspects = _suspects(target.estimates(fitted, left_out, blanks)["surprise"], np.isin(fitted, rows))
        if len(suspects):
            sifted = np.delete(known, suspects)
            return _estimates_by_one_model(target, usable, sifted, count, rows, is_sifted=True, is_trial=is_trial)
    if is_a_gain and len(fitted) <= _FEW_ROWS and not is_trial:
        left_out = left_out._replace(scores=_cross_validated(evidence, fitted, targets, folds, left_out.scores))
        is_a_gain = _is_a_gain(*target.calibrate(fitted, left_out, blanks))
    if not is_a_gain:
        return found, np.zeros(len(sources), bool)

    place_in_fitted = np.full(size, -1)
    place_in_fitted[fitted] = np.arange(len(fitted))
    have_evidence = np.flatnonzero(~_blanks(sources, rows).all(axis=1))
    for start in range(0, len(have_evidence), _ROWS_AT_ONCE):
        places = have_evidence[start : start + _ROWS_AT_ONCE]
        guesses = _guesses(readout, left_out, rows[places], place_in_fitted[rows[places]])
        found[places] = target.estimates(rows[places], guesses, _blanks(sources, rows[places]))
    variances = kernel.variances(fitted[:_FEW_ROWS])
    of_columns = []
    for some in usable.values():
        of_columns.append(sum(variances.get(one, 0) for one in some))
    return found, np.array(of_columns) > _NEEDED_SHARE * np.exp(np.median(left_out.novelty))


def _suspects(surprises: Floats, is_asked: Bools) -> Ints:
    """The places of the few cells that are odder than one in n. Unless asked about, they must be so by one in n²."""
    oddest = np.argsort(-surprises)[: MOST_SLIPS + int(_SUSPECT_SHARE * len(surprises))]
    least = np.log(len(surprises)) * np.where(is_asked[oddest], 1, 2)
    return oddest[surprises[oddest] > least]


def _guesses(readout: Readout, left_out: Guesses, rows: Ints, places_in_fitted: Ints) -> Guesses:
    scores, novelty = left_out.scores[places_in_fitted], left_out.novelty[places_in_fitted]
    is_new = places_in_fitted < 0
    scores[is_new], novelty[is_new] = readout.guesses(rows[is_new])
    return Guesses(scores, novelty)


def _cross_validated(evidence: Sequence[Evidence], rows: Ints, targets: Floats, folds: Bools, scores: Floats) -> Floats:
    """The leave-one-out scores, with those of each fold's rows made again under weights learnt without them."""
    scores = scores.copy()
    for is_held in folds:
        kernel = learn_kernel(evidence, rows[~is_held], targets[~is_held])
        scores[is_held] = Readout(kernel, rows, targets, len(rows)).left_out.scores[is_held]
    return scores


def _is_a_gain(losses: Floats, blind_losses: Floats) -> bool:
    """Whether the other columns lower the loss by enough to matter, and by more than chance would."""
    gains = blind_losses - losses
    standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > max(_LEAST_GAIN * blind_losses.mean(), _LEAST_STANDARD_ERRORS * standard_error))


def is_unprecedented(target: Target, evidence: EvidenceByColumn, rows: Ints) -> Bools:
    """Whether a row is novel in evidence that the kernel relies on, and in which no known row is novel."""
    known = np.flatnonzero(target.variable.is_known)
    pieces = [one for some in evidence.values() for one in some]
    novel_rows = {}
    for source, some in evidence.items():
        for one in some:
            is_novel = one.is_novel(known) & source.is_known  # a blank is allowed for in the error
            if is_novel[rows].any() and not is_novel[known].any():
                novel_rows[one] = is_novel[rows]
    found = np.zeros(len(rows), bool)
    if not novel_rows:
        return found
    sample = _shuffled_known(target)[:_FEW_ROWS]
    kernel = learn_kernel(pieces, sample, target.encoded(sample))  # without the sums, which hide their columns
    variances = kernel.variances(sample)
    for one, is_novel in novel_rows.items():
        if variances.get(one, 0) >= _LEAST_GAIN * sum(variances.values()):
            found |= is_novel
    return found
