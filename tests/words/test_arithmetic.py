"""Sums of words, analogies, senses and maps, against formulas worked out here and texts whose answer is planted."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

import vsatool
from vsatool import NotFound, VsaError
from vsatool.words import matrices

from support import write

VECTORS = {
    "king": [1, 1, 0, 0],
    "man": [0, 1, 0, 0],
    "woman": [0, 0, 1, 0],
    "queen": [1, 0, 1, 0],
    "prince": [1, 0.9, 0, 0.2],
    "-ism": [0, 0.1, 0, 1],
    "c++": [0.1, 0, 0, 1],
    "$5": [0.3, 0, -1, 1],
}


@pytest.fixture
def imported(cli):
    lines = [f"{key} {' '.join(map(str, vector))}\n" for key, vector in VECTORS.items()]
    write("v.txt", f"{len(lines)} 4\n" + "".join(lines))
    cli("import v.txt -o v.vsa")
    return vsatool.open("v.vsa")


@pytest.fixture
def topics(build):
    """Words of three topics that never meet, but for `rock`, which is in two."""
    random = np.random.default_rng(0)
    lines = []
    for topic, shared in (("stone", ["rock"]), ("tune", ["rock"]), ("food", [])):
        words = [f"{topic}{number}" for number in range(30)] + shared
        lines += [" ".join(random.choice(words, 8)) for _ in range(600)]
    return build("te", lines)


def cosine(a, b):
    return np.dot(VECTORS[a], VECTORS[b]) / np.linalg.norm(VECTORS[a]) / np.linalg.norm(VECTORS[b])


@pytest.mark.parametrize("query", ["king - man + woman", "king -man +woman", "woman king NOT man", "-man king woman"])
def test_an_analogy_scores_as_3cosmul(imported, cli, query):
    hits = json.loads(cli(f"query v.vsa {query} --explain --format json").out)
    assert hits[0]["key"] == "queen"
    for hit in hits:
        king, man, woman = ((1 + cosine(word, hit["key"])) / 2 + 0.001 for word in ("king", "man", "woman"))
        assert np.exp(hit["score"]) * 0.501 == pytest.approx(king * woman / man, rel=1e-5)
        assert sum(hit["explain"].values()) == pytest.approx(hit["score"])
    assert imported.compare("king - man + woman", "queen").score == pytest.approx(hits[0]["score"])


def test_a_batch_subtracts(imported, cli):
    write("b.txt", "king -man +woman -k 1\nking - man + woman -k 1\n")
    assert [hit["key"] for hit in json.loads(cli("query v.vsa --batch b.txt --format json").out)] == ["queen"] * 2


def test_keys_may_hold_signs_and_plain_is_text(imported):
    assert imported.query("king -ism") == imported.query("king + -ism")
    assert imported.query("king -$5") == imported.query("king NOT $5")
    assert imported.query("c++ - -ism", explain=True)[0].extra["explain"].keys() <= {"c++", "-ism"}
    assert imported.query("king - man", plain=True) == imported.query("king man")


@pytest.mark.parametrize(
    "query", ["king -", "king - - man", "-man", "king - king", "king OR man", "king -(man woman)", "king-man+woman"]
)
def test_what_cannot_be_honoured_is_refused(imported, query):
    with pytest.raises(VsaError, match="plain"):
        imported.query(query)


def test_no_sign_is_dropped(topics):
    with pytest.raises(NotFound, match="zzz"):
        topics.query("rock NOT zzz")
    assert "'zzz' is not in the store" in topics.query("rock + zzz").notes[0]
    with pytest.raises(VsaError, match="cannot subtract"):
        topics.query("rock NOT tune1", measure="succeeding")


def test_negation_leaves_the_other_sense(topics):
    assert {hit.key[:4] for hit in topics.query("rock NOT tune1")} == {"ston"}
    assert {hit.key[:4] for hit in topics.query("rock NOT stone1")} == {"tune"}


def test_columns_give_the_scores_that_rows_do(topics, either_kernels):
    for hit in topics.query("rock food1", k=100):
        assert hit.score == pytest.approx(topics.compare("rock food1", hit.key).score, rel=1e-12)


def test_senses(topics, cli, refused):
    senses = json.loads(cli("senses te.vsa rock -k 5 --format json").out)
    assert [sense["sense"] for sense in senses] == [1, 2]
    assert sorted(sorted({word[:4] for word in sense["words"]}) for sense in senses) == [["ston"], ["tune"]]
    assert len(topics.senses("food3")) == 1
    refused("senses te.vsa 'rock food1'", "one word")


def test_analogies_are_marked_by_section(imported, cli, refused):
    write("q.txt", ": royal\nMan King Woman Queen\nman king woman prince\n: other\nman king woman zzz\n")
    marks = imported.toefl("q.txt")
    assert [section[:4] for section in marks.sections] == [("royal", 1, 2, 0), ("other", 0, 0, 1)]
    assert imported.toefl("q.txt", commonest=4)[:3] == (1, 1, 2)
    assert "1 skipped" in cli("toefl v.vsa q.txt").err
    assert "2 skipped" in cli("toefl v.vsa q.txt --commonest 4").err
    write("q.txt", ": royal\nman king woman\n")
    refused("toefl v.vsa q.txt", "line 2")


def test_a_map_keeps_distances_and_labels_are_text(imported, cli):
    hits = imported.query("king", k=3)
    units = [VECTORS[hit.key] / np.linalg.norm(VECTORS[hit.key]) for hit in hits]
    assert pdist(imported.word_map(hits)) == pytest.approx(pdist(units), abs=1e-6)
    cli("query v.vsa king --plot map.svg")
    assert ">$5<" in Path("map.svg").read_text()
    cli("query v.vsa king -k 1 --plot one.png")


def test_the_randomized_svd_finds_a_planted_one(monkeypatch):
    monkeypatch.setattr(matrices, "_EXACT_UP_TO", 0)
    random = np.random.default_rng(0)
    matrix = random.random((200, 5), np.float32) @ random.random((5, 200), np.float32)
    left, singular_values, _ = np.linalg.svd(matrix)
    vectors = matrices.word_vectors(sparse.csr_array(matrix), 8)
    assert vectors @ vectors.T == pytest.approx(left * singular_values @ left.T, abs=0.01)
