"""The shortcut for plain words, against the scorers that define the ranking."""

import json

import numpy as np
import pytest

from vsatool.kernels.ranking import Impacts
from vsatool.search import recent_impacts, word_search

from support import write

WORDS = ["storm", "storms", "stormed", "sea", "seas", "wi", "fi", "wifi", "the", "of", "ship", "dying", "die"]
QUERIES = ["storm", "storms sea", "the of", "wi-fi ship", "wifi", "log seas dies", "ship ship storming", "sea log"]


@pytest.mark.parametrize("seed", range(3))
def test_the_shortcut_changes_no_hit(build, small_shards, either_kernels, monkeypatch, seed):
    chance = np.random.default_rng(seed)
    lines = []
    for _ in range(60):
        text = " ".join(chance.choice(WORDS, chance.integers(1, 9)))
        title = " ".join(chance.choice([*WORDS, "log"], 3))
        lines.append(json.dumps({"text": text, "title": title}))
    index = build("corpus", write("ships.jsonl", "\n".join(lines)), text_field=["text"])

    def answers():
        return [list(index.query(query, k=k)) for query in QUERIES for k in (1, 5, 100)]

    by_shortcut = answers()
    assert all(by_shortcut)
    monkeypatch.setattr(word_search, "_MOST_IMPACTS", 0)
    monkeypatch.delattr(word_search, "best_sums")
    assert answers() == by_shortcut


def test_the_least_recent_impacts_are_forgotten(monkeypatch):
    monkeypatch.setattr(recent_impacts, "_MOST_KEPT", 2500)
    recent = recent_impacts.RecentImpacts()
    impacts = Impacts(np.arange(1000, dtype=np.int32), np.ones(1000))
    first, second, third = [], [], []
    recent.add(first, impacts)
    recent.add(second, impacts)
    assert recent.get(first) is impacts
    recent.add(third, impacts)
    assert recent.get(second) is None
    assert recent.get(first) is recent.get(third) is impacts
