from collections import Counter

import numpy as np
import pytest

from vsatool.kernels.streams import bind_in_order
from vsatool.words.settings import MODELS

from support import SAMPLES, keys, random_texts


def cosines(index, words):
    return np.array([[index.compare(a, b).score for b in words] for a in words])


def dense_cosines(rows):
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return units @ units.T


@pytest.mark.parametrize("model", MODELS)
def test_every_model_answers(build, model):
    index = build("space", SAMPLES / "notes.txt", model=model, dim=8 if model == "lsa" else None)
    assert "physician" in keys(index.query("doctor"))
    assert index.compare("doctor", "physician").score > index.compare("doctor", "senate").score
    assert index.toefl(SAMPLES / "synonyms.csv").correct >= 3


def test_random_indexing_approximates_the_counts(build, small_shards):
    texts, words = random_texts(0, words=6), [f"w{n}" for n in range(6)]
    near = Counter()
    for text in map(str.split, texts):
        for distance in (1, 2):
            for a, b in zip(text, text[distance:], strict=False):
                near.update([(a, b), (b, a)])
    expected = dense_cosines(np.array([[near[a, b] for b in words] for a in words]))
    assert cosines(build("space", texts, model="ri", radius=2, dim=20_000), words) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("model", "sees_order"), [("ri", False), ("permutation", True), ("beagle", True)])
def test_word_order(build, either_kernels, model, sees_order):
    index = build("space", ["one x two", "one y two", "two z one"], model=model, min_count=1)
    assert index.compare("x", "y").score == pytest.approx(1)
    assert index.compare("x", "z").score == pytest.approx(0.5 if sees_order else 1, abs=0.1)


def test_beagles_binding_does_not_commute():
    a, b = np.random.default_rng(0).integers(0, 4, (2, 4096))
    assert np.mean(bind_in_order(a, b) == bind_in_order(b, a)) == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("dim", [3, 8])
def test_lsa_is_the_svd_of_log_entropy_weights(build, small_shards, dim):
    texts, words = list(filter(None, random_texts(0))), [f"w{n}" for n in range(12)]
    counts = np.array([[text.split().count(word) for text in texts] for word in words])
    shares = counts / counts.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(np.where(shares, shares, 1))).sum(axis=1, keepdims=True)
    left, values, _ = np.linalg.svd(np.log1p(counts) * (1 - entropy / np.log(len(texts) + 1)))
    expected = dense_cosines(left[:, :dim] * values[:dim])
    assert cosines(build("space", texts, model="lsa", dim=dim), words) == pytest.approx(expected, abs=1e-3)
