"""The similarity of rows whose cells are bound together, and how much each column should count in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cholesky, lapack
from scipy.optimize import minimize

from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.inference.evidence import Distances, Evidence

# `scripts/quality.py --only inference` measures the effect of these.
_MOST_EVIDENCE = 48  # each takes 1 MB while the weights are learnt
_STEPS = 18
_STARTS = (  # the total of the weights, the total of the slopes, and the noise
    (0.5, 0.02, 0.1),  # a loose relation
    (0.1, 0.1, 0.002),  # a close one
    (0.5, 1000, 0.1),  # a sum of other columns
)
_LOG_BOUNDS = (-12.0, 12.0)
_LEAST_NOISE = 1e-5  # well above the rounding of distances
_PRIOR_SPREAD = 3.0  # of each parameter's logarithm
_NEGLIGIBLE = 0.002  # of the sum of the weights
_ROWS_AT_ONCE = 128  # whose distances stay in the processor's cache


@dataclass(frozen=True)
class Kernel:
    """exp(−Σ weight × distance), plus a straight line in each quantity, plus noise."""

    evidence: Sequence[Evidence]
    weights: Floats
    slopes: Floats  # the variance of each line's slope
    noise: float

    def similarities(self, rows: Ints, others: Ints) -> Floats:
        counted = np.flatnonzero(self.weights > _NEGLIGIBLE * self.weights.sum())
        similarities = np.empty((len(rows), len(others)))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            total = np.zeros((len(some), len(others)), np.float32)
            for number in counted.tolist():
                distances = self.evidence[number].distances(some, others)
                distances *= np.float32(self.weights[number])
                total -= distances
            total[some[:, None] == others] = 0  # a blank is near no other blank, but a row is itself
            np.exp(total, out=similarities[start : start + _ROWS_AT_ONCE], dtype=float)
        return similarities

    def variances(self, rows: Ints) -> dict[Evidence, float]:
        """How much these rows differ under the kernel by each piece of evidence alone."""
        distances = np.array([one.distances(rows, rows).mean() for one in self.evidence])
        variances = 1 - np.exp(-self.weights * distances) + self.trends(rows).var(axis=0)
        return dict(zip(self.evidence, variances.tolist(), strict=True))

    def trends(self, rows: Ints) -> Floats:
        return np.nan_to_num(_trends(self.evidence, rows)) * np.sqrt(self.slopes)

    def noises(self, rows: Ints) -> Floats:
        """A blank stands at its column's mean, and what that misses of the line is noise."""
        return self.noise + np.isnan(_trends(self.evidence, rows)) @ self.slopes


def _trends(evidence: Sequence[Evidence], rows: Ints) -> Floats:
    return np.column_stack([one.trend(rows) for one in evidence])


def learn_kernel(evidence: Sequence[Evidence], rows: Ints, targets: Floats) -> Kernel:
    """The kernel under which `targets`, which has a row for each of `rows`, is likeliest."""
    targets = targets - targets.mean(axis=0)
    if len(evidence) > _MOST_EVIDENCE:
        best_first = sorted(evidence, key=lambda one: -_alignment(one.distances(rows, rows), targets))
        evidence = best_first[:_MOST_EVIDENCE]
    count = len(evidence)
    starts = [_starting_logs(count, *totals) for totals in _STARTS]
    logs = starts[0]
    if targets.any():
        is_above = _above_diagonal(len(rows))
        distances = np.array([one.distances(rows, rows)[is_above] for one in evidence])
        given = (distances, _trends(evidence, rows), targets)
        start = min(starts, key=lambda start: cost(start, start, *given)[0])
        bounds = [_LOG_BOUNDS] * (2 * count) + [(np.log(_LEAST_NOISE), _LOG_BOUNDS[1])]
        options = {"maxfun": _STEPS, "ftol": 1e-4}
        logs = minimize(cost, start, (start, *given), "L-BFGS-B", jac=True, bounds=bounds, options=options).x
    parameters = np.exp(logs)
    return Kernel(evidence, parameters[:count], parameters[count:-1], float(parameters[-1]))


def _starting_logs(count: int, weight: float, slope: float, noise: float) -> Floats:
    """The totals are shared evenly among `count` pieces of evidence."""
    shares = np.repeat([weight / count, slope / count], count)
    return np.log(np.append(shares, noise))


def _alignment(distances: Distances, targets: Floats) -> float:
    """How far rows that are near in one respect have like targets (Cortes, Mohri and Rostamizadeh's measure).

    It centres `distances` in place.
    """
    means = distances @ np.full(len(distances), 1 / len(distances), np.float32)
    distances -= means
    distances -= (means - means.mean())[:, None]
    np.fill_diagonal(distances, 0)
    agreement = -np.vdot(targets, distances @ targets.astype(np.float32))
    return float(agreement / (np.linalg.norm(distances) or 1))


def cost(logs: Floats, prior: Floats, distances: Distances, trends: Floats, targets: Floats) -> tuple[float, Floats]:
    """A Gaussian process's negative log marginal likelihood at its best amplitude, with a prior; and the gradient.

    `logs` holds the logarithms of the weights, the slopes and the noise. `distances` has a row for each piece of
    evidence, with its matrix's entries above the diagonal. Only that half of any symmetric matrix is kept up.
    """
    size, count = trends.shape
    parameters = np.exp(logs)
    weights, slopes, noise = parameters[:count], parameters[count:-1], parameters[-1]
    is_above = _above_diagonal(size)
    similarities = np.exp(-weights.astype(np.float32) @ distances, dtype=float)
    is_blank, trends = np.isnan(trends), np.nan_to_num(trends)
    upper = np.diag(1 + noise + is_blank @ slopes)
    upper[is_above] = similarities
    covariance = blas.dsyrk(1, trends * np.sqrt(slopes), 1, upper.T, lower=True, overwrite_c=True)
    factor = cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
    half_log_determinant = np.log(factor.diagonal()).sum()
    inverse, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    duals = blas.dsymm(1, inverse, targets, lower=True)
    misfit = np.sum(duals * targets)
    strays = (logs - prior) / _PRIOR_SPREAD
    value = size / 2 * np.log(misfit) + half_log_determinant + strays @ strays / 2

    by_covariance = blas.dsyrk(-size / misfit, duals, 1, inverse, lower=True, overwrite_c=True)  # twice the gradient
    by_weights = -2 * (distances @ (by_covariance.T[is_above] * similarities).astype(np.float32))
    along_trends = blas.dsymm(1, by_covariance, trends, lower=True)
    by_slopes = np.sum(trends * along_trends, axis=0) + by_covariance.diagonal() @ is_blank
    by_parameters = np.concatenate([by_weights, by_slopes, [by_covariance.trace()]]) / 2
    return float(value), by_parameters * parameters + strays / _PRIOR_SPREAD


def _above_diagonal(size: int) -> Bools:
    return ~np.tri(size, dtype=bool)
