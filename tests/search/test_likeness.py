"""Likeness between texts, against its formula and on books of very different lengths."""

import math
import random
from collections import Counter

import pandas as pd
import pytest

from vsatool.search import likeness

from support import keys, random_texts, scores


def by_formula(texts, number, most_terms=None):
    """docs/methods.md, for words that are their own stems. Texts are numbered from 1."""
    counts = {n: Counter(w for w in text.split() if w != "the") for n, text in enumerate(texts, 1) if text}
    holders = Counter(word for own in counts.values() for word in own)
    idf = {word: math.log(1 + (len(counts) - n + 0.5) / (n + 0.5)) for word, n in holders.items()}
    source = counts.pop(number)
    words = list(source)
    if most_terms:
        common = [word for word, _ in source.most_common(2 * most_terms)]
        words = sorted(common, key=lambda w: -math.log(1 + source[w]) * idf[w] * (holders[w] > 1))[:most_terms]
    length = max(source.total(), 100)

    def product(a, b):
        return sum(
            idf[w] * math.log(1 + a[w] * length / a.total()) * math.log(1 + b[w] * length / b.total()) for w in words
        )

    return {
        str(n): product(source, own) / max(product(source, source), product(own, own))
        for n, own in counts.items()
        if own.keys() & words
    }


def book(pick, size, own_words=()):
    common = [f"w{rank}" for rank in range(5000)]
    words = pick.choices(common, [1 / rank for rank in range(1, 5001)], k=size) + list(own_words) * (size // 500)
    pick.shuffle(words)
    return " ".join(words)


@pytest.fixture
def shelf():
    """Books 1 and 2 share a subject, 3 is long and 4 is short."""
    pick = random.Random(0)
    subject = [f"bee{number}" for number in range(15)]
    others = [book(pick, size) for size in (40_000, 30, *[3000] * 8)]
    return [book(pick, 3000, subject), book(pick, 2000, subject), *others]


@pytest.mark.parametrize("seed", range(3))
def test_scores_follow_the_formula(build, small_shards, either_kernels, seed):
    texts = [*random_texts(seed, extra=["the"]), "w1 w2 w2 the w5", "w1 w3 w3 w4 " * 40]
    index = build("corpus", texts)
    for number in (len(texts) - 1, len(texts)):
        key, expected = str(number), by_formula(texts, number)
        hits = index.query(like=key, k=999, explain=True)
        assert scores(hits) == pytest.approx(expected)
        assert [sum(hit.extra["explain"].values()) for hit in hits] == pytest.approx([hit.score for hit in hits])
        assert [index.compare(key, other).score for other in expected] == pytest.approx(list(expected.values()))
        assert index.compare(key, key).score == 1


def test_a_long_text_is_known_by_its_telling_terms(build, small_shards, shelf, monkeypatch):
    monkeypatch.setattr(likeness, "_MOST_TERMS", 20)
    assert scores(build("corpus", shelf).query(like="1", k=99)) == pytest.approx(by_formula(shelf, 1, 20))


def test_the_book_on_the_same_subject_comes_first(build, shelf):
    index = build("corpus", shelf)
    assert keys(index.query(like="1", k=1)) == ["2"]
    assert keys(index.query(like="2", k=1)) == ["1"]


def test_so_it_does_in_a_column(build, shelf):
    index = build("table", pd.DataFrame({"story": shelf}))
    assert keys(index.query(like=1, k=1)) == ["2"]


def test_only_a_copy_scores_1(build, shelf):
    first = shelf[0]
    index = build("corpus", [*shelf, first[: len(first) // 2], f"{first} {shelf[4]}", "bee1 bee2", first])
    best, second = index.query(like="1", k=2)
    assert (best.key, best.score) == (str(len(shelf) + 4), 1)
    assert second.score < 0.9


def test_words_of_no_other_text_leave_room_for_shared_ones(build):
    codes = " ".join(f"code{number}" for number in range(800))
    index = build("corpus", [f"{codes} pump failed", "pump failed", "nothing happened"])
    assert keys(index.query(like="1")) == ["2"]
