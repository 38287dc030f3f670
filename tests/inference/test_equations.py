"""The model's algebra, against brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from vsatool.inference.cells import Variable
from vsatool.inference.evidence import evidence_in
from vsatool.inference.kernel import Kernel, cost
from vsatool.inference.readout import Readout
from vsatool.linkage.sources import read_tables

ROWS = np.arange(40)


@pytest.fixture
def evidence():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": np.where(ROWS % 9, random.normal(size=40), np.nan),
            "colour": random.choice(["red", "green", "blue"], 40),
            "remark": [" ".join(random.choice(["old", "new", "oak", "pine", "desk", "chair"], 5)) for _ in ROWS],
        }
    )
    (table,) = read_tables([frame], {})
    return [one for column in table.columns.values() for one in evidence_in(Variable(column))]


def kernel_of(evidence):
    return Kernel(evidence, np.linspace(0.2, 0.6, len(evidence)), np.full(len(evidence), 0.3), 0.1)


def covariance_of(kernel):
    trends = kernel.trends(ROWS)
    return kernel.similarities(ROWS, ROWS) + trends @ trends.T + np.diag(kernel.noises(ROWS))


def test_the_kernel_is_the_similarity_of_bound_phasors(evidence):
    size, _, colour, _ = evidence
    rows = np.flatnonzero(ROWS % 9)
    lowest = rows[np.argmin(size.trend(rows))]
    positions = size.distances(rows, np.array([lowest]))
    random, dim = np.random.default_rng(1), 40_000
    graded = np.exp(1j * positions * 0.7 * random.standard_cauchy(dim))
    phases = random.uniform(0, 2 * np.pi, (3, dim)) * (random.random(dim) < 1 - np.exp(-0.4))
    bound = graded * np.exp(1j * phases[colour.indicators(rows).indices - 1])
    kernel = Kernel([size, colour], np.array([0.7, 0.4]), np.zeros(2), 0.1)
    assert kernel.similarities(rows, rows) == pytest.approx((bound @ bound.conj().T).real / dim, abs=0.02)


def test_leaving_one_out_equals_fitting_without_it(evidence):
    kernel = kernel_of(evidence)
    targets = np.random.default_rng(2).normal(size=(40, 2))
    covariance, mean = covariance_of(kernel), targets.mean(axis=0)
    left_out = Readout(kernel, ROWS, targets, 40).left_out.scores
    for row in ROWS:
        rest = np.delete(ROWS, row)
        expected = mean + covariance[row, rest] @ np.linalg.solve(covariance[np.ix_(rest, rest)], targets[rest] - mean)
        assert left_out[row] == pytest.approx(expected, abs=1e-3)


def test_new_rows_get_the_mean_of_a_gaussian_process(evidence):
    kernel = kernel_of(evidence)
    targets = np.random.default_rng(2).normal(size=(30, 1))
    covariance = covariance_of(kernel)
    expected = targets.mean() + covariance[30:, :30] @ np.linalg.solve(covariance[:30, :30], targets - targets.mean())
    assert Readout(kernel, ROWS[:30], targets, 30).guesses(ROWS[30:]).scores == pytest.approx(expected, abs=1e-3)


def test_the_cost_is_the_likelihood_and_has_its_gradient(evidence):
    targets = np.random.default_rng(3).normal(size=(40, 1))
    distances = np.array([one.distances(ROWS, ROWS)[np.triu_indices(40, 1)] for one in evidence], np.float32)
    given = (distances, np.column_stack([one.trend(ROWS) for one in evidence]), targets)
    gaps = []
    for noise in (0.1, 2.0):
        kernel = Kernel(evidence, kernel_of(evidence).weights, kernel_of(evidence).slopes, noise)
        logs = np.log([*kernel.weights, *kernel.slopes, noise])
        covariance = covariance_of(kernel)
        amplitude = targets[:, 0] @ np.linalg.solve(covariance, targets[:, 0]) / 40
        gaps.append(cost(logs, logs, *given)[0] + multivariate_normal(cov=amplitude * covariance).logpdf(targets[:, 0]))
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-3)
    numerical = approx_fprime(logs, lambda point: cost(point, 0 * logs, *given)[0], 1e-3)
    assert cost(logs, 0 * logs, *given)[1] == pytest.approx(numerical, abs=0.01)


def test_the_greatest_weight_leaves_equal_texts_alike():
    random = np.random.default_rng(0)
    tags = [", ".join(random.choice(["action", "comedy", "drama", "horror"], 1 + row % 3, False)) for row in ROWS]
    (table,) = read_tables([pd.DataFrame({"tags": tags})], {})
    (words,) = evidence_in(Variable(table.columns["tags"]))
    kernel = Kernel([words], np.exp([12.0]), np.zeros(1), 0)
    assert np.linalg.eigvalsh(kernel.similarities(ROWS, ROWS)).min() > -1e-8
