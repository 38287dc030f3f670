"""Ridge regression from a row's similarity to some landmark rows."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from vsatool.core.arrays import Floats, Ints
from vsatool.inference.kernel import Kernel

_JITTER = 1e-6  # keeps equal landmarks from making their matrix singular
_ROWS_AT_ONCE = 2048


class Guesses(NamedTuple):
    """Predictions for some rows, each made without that row's own target."""

    scores: Floats  # rows by targets
    novelty: Floats  # the logarithm of how unlike its nearest landmark a row is


class Readout:
    """A sparse Gaussian process, which is exact when every row is a landmark. The first rows are landmarks."""

    def __init__(self, kernel: Kernel, rows: Ints, targets: Floats, landmark_count: int) -> None:
        self._kernel = kernel
        self._landmarks = rows[:landmark_count]
        self._mean = targets.mean(axis=0)
        count = len(self._landmarks)
        among_landmarks = kernel.similarities(self._landmarks, self._landmarks)
        whitening = _inverse_factor(among_landmarks + _JITTER * np.eye(count))
        features = np.empty((len(rows), count + len(kernel.evidence)))
        features[:, count:] = kernel.trends(rows)
        novelty = np.empty(len(rows))
        is_exact = count == len(rows)
        for part in _parts(len(rows)):
            similarities = among_landmarks[part] if is_exact else kernel.similarities(rows[part], self._landmarks)
            novelty[part] = self._novelty(rows[part], similarities)
            features[part, :count] = _times(whitening, similarities)

        # What the landmarks miss counts as noise in every row alike, or they would outweigh all the others.
        missed = 1 - _squared_lengths(features[:, :count])
        spreads = np.sqrt(kernel.noises(rows) + missed.clip(0).mean())[:, None]
        features /= spreads
        scaled_targets = (targets - self._mean) / spreads
        inverse_factor = _inverse_factor(features.T @ features + np.eye(features.shape[1]))
        coefficients = inverse_factor.T @ (inverse_factor @ (features.T @ scaled_targets))
        self._by_landmark = whitening.T @ coefficients[:count]
        self._by_trend = coefficients[count:]

        residuals = (scaled_targets - features @ coefficients) * spreads
        leverages = _squared_lengths(_times(inverse_factor, features))
        self.left_out = Guesses(targets - residuals / (1 - leverages[:, None]), novelty)  # for `rows`, each in turn

    def guesses(self, rows: Ints) -> Guesses:
        """For rows that it was not fitted to."""
        scores = self._mean + self._kernel.trends(rows) @ self._by_trend
        novelty = np.empty(len(rows))
        for part in _parts(len(rows)):
            similarities = self._kernel.similarities(rows[part], self._landmarks)
            scores[part] += similarities @ self._by_landmark
            novelty[part] = self._novelty(rows[part], similarities)
        return Guesses(scores, novelty)

    def _novelty(self, rows: Ints, similarities: Floats) -> Floats:
        nearest = similarities.max(axis=1, where=rows[:, None] != self._landmarks, initial=0)
        return np.log(self._kernel.noises(rows) + (1 - nearest).clip(0))


def _parts(size: int) -> list[slice]:
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, size, _ROWS_AT_ONCE)]


def _inverse_factor(matrix: Floats) -> Floats:
    """The inverse of the lower Cholesky factor."""
    inverse, _ = lapack.dtrtri(cholesky(matrix, lower=True, check_finite=False), lower=True)
    return inverse


def _times(triangle: Floats, vectors: Floats) -> Floats:
    """A lower triangular matrix times each row of `vectors`, which it overwrites."""
    return blas.dtrmm(1.0, triangle, vectors.T, lower=True, overwrite_b=True).T


def _squared_lengths(vectors: Floats) -> Floats:
    return np.einsum("ij,ij->i", vectors, vectors)
