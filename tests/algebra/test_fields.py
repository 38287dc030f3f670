"""One suite for all three fields."""

import hashlib

import numpy as np
import pytest

from vsatool import VsaError
from vsatool.algebra import FIELDS, make_space
from vsatool.algebra.orthography import orthographic
from vsatool.algebra.space import ed, sp


@pytest.fixture(params=[(field, seed) for field in FIELDS for seed in range(3)], ids=str)
def space(request):
    return make_space(request.param[0], 4096, request.param[1])


def alike(space, a, b):
    return space.similarity(a, b).item()


def named(space, names):
    return space.elemental("test", names)[:, None]


def test_elemental_vectors_are_nearly_orthogonal(space):
    vectors = space.elemental("test", map(str, range(20)))
    assert space.similarity(vectors, vectors) == pytest.approx(np.eye(20), abs=0.08)


def test_roles_keep_names_apart(space):
    assert abs(alike(space, space.elemental("column", ["omega"]), space.poles[1:])) < 0.08


def test_release_undoes_bind(space):
    a, b, key = named(space, "abk")
    mixed = space.superpose(np.concatenate([a, b]), np.array([2.0, 1.0]))
    bound = space.bind(mixed, key)
    assert abs(alike(space, bound, mixed)) < 0.08
    assert alike(space, space.release(bound, key), mixed) == pytest.approx(1, abs=1e-5)


def test_binding_keeps_similarity(space):
    (key,) = named(space, "k")
    a, b = space.demarcator(np.array([0.2, 0.6]))[:, None]
    assert alike(space, space.bind(a, key), space.bind(b, key)) == pytest.approx(alike(space, a, b), abs=1e-5)


@pytest.mark.parametrize("start", [0, 3, 10])
def test_graded_similarity_falls_with_distance(space, start):
    vectors = space.demarcator(np.linspace(0, 1, 11))
    similarity = space.similarity(vectors, vectors[start : start + 1])[:, 0]
    assert (np.diff(similarity[: start + 1]) > 0).all()
    assert (np.diff(similarity[start:]) < 0).all()
    assert np.diag(space.similarity(vectors[[0, -1]], space.poles)) == pytest.approx(1, abs=1e-5)


def test_a_heavier_part_of_a_bundle_is_nearer(space):
    parts = space.elemental("test", "abcde")
    similarity = space.similarity(parts, space.superpose(parts, np.array([3, 1, 1, 1, 1.0])))[:, 0]
    assert similarity[0] > 2 * similarity[1:].max()
    assert similarity.min() > 0.05


def test_bundle_is_equation_1(space):
    columns, positions, weights = space.elemental("test", "abc"), np.array([0.1, 0.5, 1]), np.array([1, 2, 2.5])
    bound = space.bind(columns, space.demarcator(positions))
    found = space.bundle(columns, np.arange(3), weights, np.array([0, 3]), positions)
    assert alike(space, found, space.superpose(bound, weights)) == pytest.approx(1, abs=1e-5)


def test_projections_are_those_of_the_released_vector(space):
    columns = space.elemental("test", "abc")
    row = space.bundle(columns, np.arange(3), np.ones(3), np.array([0, 3]), np.array([0.1, 0.2, 0.9]))
    (a1, w1), (a2, w2) = (space.similarity(space.release(row, key[None]), space.poles)[0] for key in columns[:2])
    points = space.projections(row, columns[:2])
    assert sp(points).item() == pytest.approx(a1 * a2 + w1 * w2, abs=1e-5)
    assert ed(points).item() == pytest.approx(np.hypot(a1 - a2, w1 - w2), abs=1e-5)


def test_binary_similarity_falls_linearly():
    space, positions = make_space("binary", 1 << 16), np.linspace(0, 1, 11)
    assert space.similarity(space.demarcator(positions), space.poles[:1])[:, 0] == pytest.approx(
        1 - positions, abs=0.02
    )


def test_real_binding_is_circular_convolution():
    space = make_space("real", 9)
    a, b = space.elemental("test", "ab")
    assert space.bind(a, b) == pytest.approx([sum(a[j] * b[i - j] for j in range(9)) for i in range(9)], abs=1e-6)


def test_orthographic_vectors_give_the_papers_table_1():
    space = make_space("complex", 1 << 15)
    vectors = orthographic(space, ["line", "lint", "lime", "nile", "file", "lie", "of"], letter_pairs=False)
    printed = [1, 0.73, 0.73, 0.76, 0.62, 0.82, -0.02]
    assert space.similarity(vectors, vectors[:1])[:, 0] == pytest.approx(printed, abs=0.06)


def test_elemental_vectors_never_change():
    expected = hashlib.shake_256(b"1\x007\x00term\x00caf\xc3\xa9").digest(16)
    assert make_space("binary", 128, 7).elemental("term", ["café"]).tobytes() == expected
    assert expected.hex() == "6c08bba762f4968890c62f1eb552468b"
    phases = np.exp(2j * np.pi * np.array(list(expected)) / 256)
    assert make_space("complex", 16, 7).elemental("term", ["café"])[0] == pytest.approx(phases / 4, abs=1e-6)
    spectrum = np.fft.rfft(make_space("real", 16, 7).elemental("term", ["café"])[0])
    assert spectrum[1:8] == pytest.approx(phases[1:8], abs=1e-5)


def test_a_binary_dimension_is_never_rounded():
    with pytest.raises(VsaError, match="the nearest is 192"):
        make_space("binary", 200)
