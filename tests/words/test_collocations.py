"""True counts and logDice, against counting the windows of the text."""

import math
from collections import Counter

import pytest

from support import keys, random_texts, write


def neighbours(texts, word, distances):
    counts = Counter()
    for words in map(str.split, texts):
        for position in (position for position, other in enumerate(words) if other == word):
            counts.update(words[position + step] for step in distances if 0 <= position + step < len(words))
    del counts[word]
    return counts


@pytest.mark.parametrize(("radius", "equal_weights"), [(1, False), (4, True)])
def test_true_counts_and_log_dice(build, small_shards, radius, equal_weights):
    texts = random_texts(1, extra=["the"])
    frequency = Counter(" ".join(texts).split())
    index = build("te", texts, radius=radius, equal_weights=equal_weights, min_count=1)
    after, before = range(1, radius + 1), range(-radius, 0)
    for measure, distances in (("succeeding", after), ("preceding", before), ("logdice", [*before, *after])):
        counts = neighbours(texts, "w2", distances)
        hits = index.query("w2", measure=measure, k=99)
        assert {hit.key: hit.extra for hit in hits} == {word: {"count": count} for word, count in counts.items()}
    for hit in hits:
        dice = 2 * counts[hit.key] / (frequency["w2"] + frequency[hit.key])
        assert hit.score == pytest.approx(14 + math.log2(dice))


def test_a_stop_word_can_follow_but_not_replace(build):
    index = build("te", ["success depends on luck", "success depends on work", "success depends upon work"] * 2)
    assert keys(index.query("depends", measure="succeeding", k=1)) == ["on"]
    assert "on" not in keys(index.query("luck"))


def test_paradigmatic_scores_as_if_stop_words_were_unbound(build):
    texts = random_texts(2, extra=["the", "of"])
    default = build("te", texts).query("w1", measure="paradigmatic")
    as_in_the_paper = build("te", texts, stop_words="english").query("w1", measure="equation5")
    assert keys(default) == keys(as_in_the_paper)


def test_eviction_cannot_give_true_counts(refused):
    write("a.txt", "a b a b")
    refused("build-te a.txt -o w.vsa --equal-weights --storage-dim 4 --prune cfr", "--equal-weights", "--prune top")
