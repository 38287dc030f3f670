"""Counts against a Counter, and G² against SciPy."""

import math
from collections import Counter

import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import vsatool

from support import random_texts, write


def counted(texts):
    return Counter(" ".join(texts).split())


def g2(count, tokens, other_count, other_tokens):
    table = [[count, tokens - count], [other_count, other_tokens - other_count]]
    return chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


@pytest.mark.parametrize(("kind", "settings"), [("corpus", {}), ("te", {}), ("space", {"model": "ri"})])
def test_counts_and_rates(build, small_shards, kind, settings):
    texts = random_texts(0, 200, 150, extra=["the", "storm", "storms"])
    counts = counted(texts)
    kept = [(word, count) for word, count in counts.items() if count > 1 or kind == "corpus"]
    index = build(kind, texts, **settings)
    words = index.vocabulary(k=None)
    assert [row[:2] for row in words] == sorted(kept, key=lambda pair: (-pair[1], pair[0]))
    assert [row.per_million for row in words] == pytest.approx([1e6 * row.count / counts.total() for row in words])
    assert index.vocabulary(k=3) == words[:3]


def test_a_table_counts_a_repeated_cell_in_every_row(build, small_shards):
    cells = [text or "w0" for text in random_texts(0, 10)] * 6
    index = build("table", pd.DataFrame({"note": cells, "n": range(60)}), type={"note": "text"})
    assert {row.word: row.count for row in index.vocabulary(k=None)} == counted(cells)


def test_keywords_equal_scipy(build):
    texts, other_texts = random_texts(0, extra=["sea"]), random_texts(1, 70, extra=["land", "air"])
    counts, other_counts = counted(texts), counted(other_texts)
    build("te", other_texts, min_count=1)
    index = build("corpus", texts)
    rows = index.vocabulary("te.vsa", k=None)
    assert {row.word for row in rows} == {*counts, *other_counts}
    for row in rows:
        count, other_count = counts[row.word], other_counts[row.word]
        assert (row.count, row.other_count) == (count, other_count)
        assert row.g2 == pytest.approx(g2(count, counts.total(), other_count, other_counts.total()))
        rates = (count or 0.5) / counts.total(), (other_count or 0.5) / other_counts.total()
        assert row.log_ratio == pytest.approx(math.log2(rates[0] / rates[1]))
    best = index.vocabulary("te.vsa", k=1)
    assert [(row.word, row.more_in) for row in best] == [("sea", "corpus.vsa"), ("land", "te.vsa")]


def test_a_dropped_word_is_not_taken_for_absent(build):
    build("te", ["sea " * 4 + "rare " * 3 + "land " * 93], min_count=5)
    rows = build("corpus", ["sea " * 30 + "rare " * 3 + "land " * 67]).vocabulary("te.vsa")
    sea, land = rows
    assert (sea.word, sea.other_count, land.word) == ("sea", None, "land")
    assert sea.g2 == pytest.approx(g2(30, 100, 4, 100))
    assert "blank count" in rows.notes[0]


def test_one_text_does_not_differ_from_itself(build):
    texts = ["the Straße of θεοῦ and the C++ sea", "a sea"] * 2
    build("te", texts, stop_words="english")
    rows = build("corpus", texts).vocabulary("te.vsa")
    assert rows == [] and "stop words" in rows.notes[0]


def test_the_command(cli, refused):
    write("a.txt", "sea sea sea land\n")
    cli("index-corpus a.txt -o c.vsa")
    lines = ["word\tcount\tper_million\tdocuments\tdispersion", "sea\t3\t750000\t1\t0", "land\t1\t250000\t1\t0"]
    assert cli("vocabulary c.vsa --all").out.splitlines() == lines
    assert cli("vocabulary c.vsa -k all").out.splitlines() == lines
    refused("vocabulary c.vsa --against c.vsa", "differs", status=1)
    refused("vocabulary c.vsa -k 0", "-k")
    vsatool.import_vectors(write("v.txt", "sea 1 0\nland 0 1\n"), "v.vsa")
    refused("vocabulary c.vsa --against v.vsa", "v.vsa", "no counts")
    cli("index-corpus a.txt -o o.vsa --vectors-only")
    refused("vocabulary o.vsa", "--vectors-only")
