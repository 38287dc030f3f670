"""The TE model against dense memory matrices, made of Kronecker products as the paper makes them."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from vsatool import NotFound
from vsatool.words.measures import MEASURES
from vsatool.words.memory import SmallMemory

from support import SAMPLES, keys, random_texts, scores

SENTENCE = ["A dog bit the mailman"]


class Dense:
    def __init__(self, texts, radius, unbound=(), min_count=1):
        seen = Counter(word for text in texts for word in text.split())
        self.frequency = {word: n for word, n in seen.items() if n >= min_count and word not in unbound}
        self.words = list(self.frequency)
        self.radius = radius
        size = len(self.words)
        self.environment = dict(zip(self.words, np.eye(size), strict=True))
        self.memory = {word: np.zeros((size, size)) for word in self.words}
        for text in texts:
            self.bind(text.split(), radius)

    def bind(self, text, radius):
        """Equation 2. A word's pair with itself is one cell of one matrix, and counts once."""
        for (i, first), (j, second) in combinations(enumerate(text), 2):
            distance = j - i
            if distance > radius or not {first, second} <= self.memory.keys():
                continue
            product = np.kron(self.environment[first][:, None], self.environment[second])
            for word in {first, second}:
                self.memory[word] += (radius - distance + 1) * product

    def row(self, word):
        return self.memory[word][self.words.index(word)]

    def column(self, word):
        return self.memory[word][:, self.words.index(word)]

    def only(self, word, axis):
        """M_w with nothing but its row (axis 0) or its column (axis 1)."""
        matrix = self.memory[word]
        kept = np.indices(matrix.shape)[axis] == self.words.index(word)
        return matrix * kept

    def ppmi(self, word):
        counts = np.array([self.row(w) + self.column(w) for w in self.words])
        row = counts[self.words.index(word)]
        contexts = counts.sum(axis=0) ** 0.75
        with np.errstate(divide="ignore", invalid="ignore"):
            given_word = row / row.sum()
            overall = contexts / contexts.sum()
            pmi = np.log(given_word / overall)
        return np.nan_to_num(np.maximum(pmi, 0))

    def joined(self, word):
        return np.concatenate([self.column(word), self.row(word)])

    def paradigmatic(self, priming, left_out=()):
        """Equation 5."""
        is_context = np.array([word not in left_out for word in self.words] * 2)
        strengths = dict.fromkeys(self.words, 0)
        for w in self.words:
            for j in priming:
                shared = (self.joined(j) * is_context) @ self.joined(w)
                strengths[w] += shared / (self.frequency[j] * self.frequency[w])
        z = sum(strengths.values())
        return {w: strength / z for w, strength in strengths.items()}

    def log_dice(self, priming):
        together = sum(self.row(word) + self.column(word) for word in set(priming)) / self.radius
        frequency = sum(self.frequency[word] for word in set(priming))
        dice = {w: 2 * count / (frequency + self.frequency[w]) for w, count in zip(self.words, together, strict=True)}
        return {w: 14 + np.log2(value) if value else 0 for w, value in dice.items()}

    def scores(self, measure, priming):
        if measure == "logdice":
            return self.log_dice(priming)
        if measure == "paradigmatic":
            return self.paradigmatic(priming, left_out=["the"])
        if measure == "equation5":
            return self.paradigmatic(priming)
        of_query, of_word = {
            "ppmi": (self.ppmi, self.ppmi),
            "hal": (self.joined, self.joined),
            "preceding": (lambda w: self.only(w, 1), lambda w: self.only(w, 0)),
            "succeeding": (lambda w: self.only(w, 0), lambda w: self.only(w, 1)),
        }.get(measure, (self.memory.get, self.memory.get))
        query = sum(map(of_query, priming))
        return {w: cosine(query, of_word(w)) for w in self.words}

    def pairs(self, word):
        """The storage vector of §3.4, as {(sign of T, word): CF}."""
        pairs = {}
        for other, before, after in zip(self.words, self.column(word), self.row(word), strict=True):
            if before and other != word:
                pairs[-1, other] = before
            if after:
                pairs[1, other] = after
        return pairs


def cosine(a, b):
    lengths = np.linalg.norm(a) * np.linalg.norm(b)
    return (a * b).sum() / lengths if lengths else 0


def stored_pairs(index, word):
    return {(np.sign(term), other): count for term, count, other in index.storage_vector(word)}


def test_the_papers_worked_example(build, cli, either_kernels):
    index = build("te", SENTENCE, radius=2, min_count=1, stop_words="english")
    matrix = np.zeros((3, 3), int)
    for term, count, _ in index.storage_vector("bit"):
        matrix[(-term - 1, 1) if term < 0 else (1, term - 1)] = count
    assert matrix.tolist() == [[0, 2, 0], [0, 0, 1], [0, 0, 0]]
    assert cli("info te.vsa --word bit").out == "T\tCF\tword\n-1\t2\tdog\n3\t1\tmailman\n"


@pytest.mark.parametrize("seed", range(6))
def test_every_measure_equals_the_dense_oracle(build, small_shards, either_kernels, seed):
    texts = random_texts(seed, 25, 30, extra=["the"])
    radius = 1 + seed % 4
    unbound = ["the"] if seed % 2 else []
    index = build("te", texts, radius=radius, stop_words="english" if unbound else None)
    dense = Dense(texts, radius, unbound, min_count=2)
    assert all(stored_pairs(index, word) == dense.pairs(word) for word in dense.words)
    for measure in MEASURES:
        for priming in (["w1"], ["w0", "w2", "w0"]):
            expected, text = dense.scores(measure, priming), " ".join(priming)
            assert {w: index.compare(text, w, measure=measure).score for w in dense.words} == pytest.approx(expected)
            hidden = priming if measure in ("preceding", "succeeding", "logdice") else [*priming, "the"]
            ranked = {w: score for w, score in expected.items() if score > 0 and w not in hidden}
            hits = index.query(text, measure=measure, k=99, explain=True)
            assert scores(hits) == pytest.approx(ranked)
            assert {hit.key: sum(hit.extra["explain"].values()) for hit in hits} == pytest.approx(ranked)


@pytest.mark.parametrize("measure", sorted(MEASURES.keys() - {"ppmi"}))
def test_a_small_memory_equals_the_dense_oracle(measure):
    texts = random_texts(0, extra=["the"])
    dense = Dense(texts, 3, unbound=["the"])
    id_of = {word: number for number, word in enumerate(dense.words)}
    ids = [id_of.get(word, -1) for word in " ".join(texts).split()]
    lengths = [len(text.split()) for text in texts]
    memory = SmallMemory(np.array(ids), np.cumsum([0, *lengths]), len(id_of), 3)
    values = MEASURES[measure](memory, {id_of["w0"]: 2, id_of["w3"]: 1}, None).values
    assert dict(zip(dense.words, values, strict=True)) == pytest.approx(dense.scores(measure, ["w0", "w0", "w3"]))


@pytest.mark.parametrize("prune", ["top", "cfr"])
def test_pruned_stores_score_from_each_words_own_matrix(build, small_shards, prune):
    texts = random_texts(0)
    index, dense = build("te", texts, storage_dim=12, prune=prune, min_count=1), Dense(texts, 3)
    for word in dense.words:
        kept, whole = stored_pairs(index, word), dense.pairs(word)
        assert len(kept) == min(6, len(whole))
        assert all(count <= whole[pair] for pair, count in kept.items())
        if prune == "top":
            assert sorted(kept.values()) == sorted(whole.values())[-6:]
        dense.memory[word][:] = 0
        for (sign, other), count in kept.items():
            (dense.row if sign > 0 else dense.column)(word)[dense.words.index(other)] = count
    for measure in MEASURES.keys() - {"ppmi"}:
        found = {word: index.compare("w1 w4", word, measure=measure).score for word in dense.words}
        assert found == pytest.approx(dense.scores(measure, ["w1", "w4"]))


def test_cfr_evicts_only_below_the_threshold(build, either_kernels):
    texts = ["x a", "x b", "x b", "x c", "x d"]

    def kept(threshold):
        index = build("te", texts, radius=1, min_count=1, storage_dim=4, prune="cfr", cfr_threshold=threshold)
        return {word: count for _, count, word in index.storage_vector("x")}

    assert kept(0.1) == {"a": 1, "b": 2}
    assert kept(0.22) == {"b": 2, "d": 1}  # a is 1/4 when c comes, and 1/5 when d does


def test_words_that_precede_follow_and_replace(build):
    index = build("te", SAMPLES / "notes.txt")
    assert keys(index.query("president", measure="preceding", k=1)) == ["vice"]
    (hit,) = index.query("sea", measure="succeeding", k=1)
    assert (hit.key, hit.extra) == ("level", {"weighted_count": 9})
    assert keys(index.query("doctor", k=1)) == ["physician"]
    assert {"treated", "good"} <= index.compare("doctor", "physician", explain=True).explain.keys()
    with pytest.raises(NotFound, match="closest is 'doctor'"):
        index.query("docter")
