"""Corpus queries against brute force."""

import math
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import product

import numpy as np
import pytest

from vsatool import NotFound, VsaError
from vsatool.algebra import FIELDS

from support import SAMPLES, keys, random_texts, scores, stored_records, write


@pytest.fixture(params=range(3))
def texts(request, small_shards, either_kernels):
    return random_texts(request.param, extra=["the"])


def counts_and_idf(texts):
    counts = {str(n): Counter(w for w in text.split() if w != "the") for n, text in enumerate(texts, 1) if text}
    holders = Counter(word for own in counts.values() for word in own)
    return counts, {word: math.log(1 + (len(counts) - n + 0.5) / (n + 0.5)) for word, n in holders.items()}


def test_query_is_bm25(build, texts):
    counts, idf = counts_and_idf(texts)
    mean, words = np.mean([own.total() for own in counts.values()]), ["w3", "w8", "w3"]
    expected = {
        key: sum(idf[w] * own[w] * 2.5 / (own[w] + 1.5 * (0.25 + 0.75 * own.total() / mean)) for w in words)
        for key, own in counts.items()
        if own.keys() & words
    }
    hits = build("corpus", texts).query("the W3 w8 w3", k=99, explain=True)
    assert scores(hits) == pytest.approx(expected)
    assert [hit.score for hit in hits] == pytest.approx(sorted(expected.values(), reverse=True))
    assert [sum(hit.extra["explain"].values()) for hit in hits] == pytest.approx([hit.score for hit in hits])


@pytest.mark.parametrize("phrase", ["w1 w2", "the w0", "w0 w0", "w2 the w1"])
def test_proximity_is_tightest_first_then_in_order(build, texts, phrase):
    expected = {}
    for number, text in enumerate(texts, 1):
        places = [[at for at, word in enumerate(text.split()) if word == wanted] for wanted in phrase.split()]
        if windows := [window for window in product(*places) if len(set(window)) == len(window)]:
            expected[str(number)] = min((max(one) - min(one), list(one) != sorted(one)) for one in windows)
    index = build("corpus", texts)
    hits = index.proximity(phrase, k=99)
    assert [expected[hit.key] for hit in hits] == sorted(expected.values())
    assert all(
        hit.extra["distance"] == expected[hit.key][0] and {*phrase.split()} <= {*hit.snippet.split()} for hit in hits
    )
    assert set(keys(index.proximity(phrase, within=3, k=99))) == {key for key, (gap, _) in expected.items() if gap <= 3}


def test_phrases_lead_as_sqlite_finds_them(build, texts):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create virtual table docs using fts5(text)")
        database.executemany("insert into docs values (?)", zip(texts))
        found = {str(row) for (row,) in database.execute("""select rowid from docs where docs match '"the w0"'""")}
    assert set(keys(build("corpus", texts).proximity("the w0", k=len(found)))) == found


@pytest.mark.parametrize("field", FIELDS)
def test_sp_and_ed_equal_their_formulas(build, small_shards, field):
    index = build("corpus", random_texts(0), field=field, vectors_only=True)
    records = stored_records(index)
    space, stored = records.space, np.concatenate(list(records.vectors.parts()))
    a, b, c = (
        space.similarity(space.release(stored, space.elemental("term", [w])), space.poles) for w in ("w1", "w2", "w5")
    )
    formulas = {None: (a * b + b * c).sum(axis=1), "ed": np.hypot(*(a - b).T) + np.hypot(*(b - c).T)}
    for measure, expected in formulas.items():
        hits = index.proximity("w1 w2 w5", measure=measure, k=99)
        assert [hit.score for hit in hits] == pytest.approx(sorted(expected, reverse=not measure), abs=1e-5)
        assert [hit.score for hit in hits] == pytest.approx(expected[[hit.item for hit in hits]], abs=1e-5)


@pytest.mark.parametrize("field", FIELDS)
def test_positions_run_from_alpha_to_omega(build, field):
    index = build("corpus", ["first middle last"], field=field, dim=8192)
    first, middle, last = index.plane(index.proximity("first middle last"))[0]
    assert first[0] > 0.4 > 0.1 > first[1] and last[1] > 0.4 > 0.1 > last[0]
    assert middle[0] == pytest.approx(middle[1], abs=0.08)


def test_conventional_vectors_ignore_order(build):
    index = build("corpus", ["red green blue", "blue red green", "one two three"], positions=False, vectors_only=True)
    assert index.compare("1", "2").score == 1
    assert keys(index.query("two", k=1)) == ["3"]
    with pytest.raises(VsaError, match="use hamming, cosine"):
        index.proximity("red green", measure="sp")


def test_max_count_touches_only_the_vectors(build):
    index = build("corpus", ["ship ship sails", "ship sinks"], max_count=2)
    assert len(index.query("ship")) == 2
    with pytest.raises(NotFound, match="max_count"):
        index.query("ship", measure="hamming")


def test_stemming_and_stop_words(build):
    texts = ["she sails", "sailing will do", "he is willing"]
    assert keys(build("corpus", texts, stem="none").query("sails")) == ["1"]
    assert keys(build("corpus", texts).query("sailed wills")) == ["3", "1", "2"]
    assert keys(build("corpus", texts, stop_words="none").query("she")) == ["1"]
    own_list = build("corpus", texts, stem="none", stop_words=str(write("stop.txt", "Sails\n")))
    assert keys(own_list.query("sails willing")) == ["3"]
    assert keys(own_list.query("sails")) == ["1"]


def test_a_family_is_found_where_its_forms_do_not_start_alike(build, small_shards):
    filler = ["nichts " * 60] * 3
    german = build("corpus", ["das Haus", *filler, "die Häuser", "der Hausmeister"], stem="german")
    assert set(keys(german.query("haus"))) == set(keys(german.query("häuser"))) == {"1", "5", "6"}
    assert keys(german.query("haus")) == ["1", "5", "6"]  # the word, another form, a compound
    assert keys(german.query('"häuser"')) == ["5"]
    english = build("corpus", ["dying stars", "they die", "a diet", "happy", "happiness"], stem="english")
    assert set(keys(english.query("dies"))) == {"1", "2"}
    assert set(keys(english.query("happy"))) == {"4", "5"}


def test_unknown_words_are_named(build):
    index = build("corpus", SAMPLES / "notes.txt")
    with pytest.raises(NotFound, match=r"'harbor'.*closest is 'harbour'"):
        index.query("harbor")
    assert "'harbor'" in index.query("harbor storm").notes[0]


def test_expansion_reaches_documents_without_the_word(build):
    texts = ["comet tail ice orbit", "comet ice dust tail", "tail of ice and dust", "bread and butter", "tea and milk"]
    index = build("corpus", texts)
    hits = index.query("comet", expand=True, explain=True)
    assert set(keys(index.query("comet"))) == {"1", "2"}
    assert keys(hits)[2:] == ["3"]
    assert {word for word, _ in hits.added} == {"tail", "ice"}
    assert sum(hits[0].extra["explain"].values()) == pytest.approx(hits[0].score)
