"""Words and runs of words, with their spread and association, against a plain reading of the texts."""

import math
import random
import re
from collections import Counter
from fnmatch import fnmatch

import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import vsatool

from support import ROOT, random_texts, write

SIZES = [1, 2, 3, 5]


def runs_of(text, size):
    words = text.split()
    return [" ".join(words[start : start + size]) for start in range(len(words) - size + 1)]


class Oracle:
    """A record is a list of texts."""

    def __init__(self, records, size):
        self.by_record = [Counter(run for text in texts for run in runs_of(text, size)) for texts in records]
        self.lengths = [len(" ".join(texts).split()) for texts in records]
        self.tokens = sum(self.lengths)
        self.counts = sum(self.by_record, Counter())
        self.commonest = sorted(self.counts, key=lambda run: (-self.counts[run], run))

    def documents(self, run):
        return sum(run in counts for counts in self.by_record)

    def dispersion(self, run):
        parts = zip(self.by_record, self.lengths, strict=True)
        return sum(abs(counts[run] / self.counts[run] - length / self.tokens) for counts, length in parts) / 2

    def check(self, rows):
        assert [row.word for row in rows] == self.commonest
        for word, count, per_million, documents, dispersion, *_ in rows:
            assert (count, documents) == (self.counts[word], self.documents(word))
            assert (per_million, dispersion) == pytest.approx((1e6 * count / self.tokens, self.dispersion(word)))


def g2(count, tokens, other_count, other_tokens):
    table = [[count, tokens - count], [other_count, other_tokens - other_count]]
    return chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


@pytest.fixture
def books():
    texts = random_texts(0, 60, 5, extra=["the", "of"])
    return pd.DataFrame({"text": texts, "author": random.Random(0).choices(["Ann", "Bo", "Cy"], k=len(texts))})


@pytest.fixture
def index(build, small_shards, books):
    index = build("corpus", write("books.jsonl", books.to_json(orient="records", lines=True)))
    assert index.store.count("text.postings") > 3
    return index


def oracle_of(books, size):
    return Oracle([[text] for text in books.text], size)


@pytest.mark.parametrize("size", SIZES)
def test_counts_and_spread(index, books, size):
    rows = index.vocabulary(ngram=size, k="all")
    oracle_of(books, size).check(rows)
    assert index.vocabulary(ngram=size, k=4) == rows[:4]
    oracle_of(books[books.author == "Bo"], size).check(index.vocabulary(ngram=size, where="author=Bo", k="all"))


@pytest.mark.parametrize("size", [1, 2])
def test_a_table_counts_rows_and_no_run_leaves_its_cell(build, small_shards, size):
    cells = [text or "w0" for text in random_texts(1, 8, longest=6)]
    chance = random.Random(0)
    table = pd.DataFrame({"a": chance.choices(cells, k=50), "b": chance.choices(cells, k=50), "n": range(50)})
    index = build("table", table, type={"a": "text", "b": "text"})
    Oracle(table[["a", "b"]].values[10:].tolist(), size).check(index.vocabulary(ngram=size, where="n>=10", k="all"))


def test_dispersion_of_a_worked_example(build):
    """In three equal parts, an even word has 0, and one in a single part ½ (⅔ + ⅓ + ⅓)."""
    rows = build("corpus", ["even clump clump", "even x y", "even x z"]).vocabulary(sort="dispersion")
    assert [row.word for row in rows] == ["even", "x", "clump", "y", "z"]
    assert [row.dispersion for row in rows] == pytest.approx([0, 1 / 3, 2 / 3, 2 / 3, 2 / 3])


@pytest.mark.parametrize("size", [2, 4])
def test_association_is_that_of_the_weakest_cut(index, books, size):
    counts = sum((oracle_of(books, length).counts for length in range(1, size + 1)), Counter())
    tokens = oracle_of(books, 1).tokens
    rows = index.vocabulary(ngram=size, sort="association", k="all")
    for row in rows:
        words, scores = row.word.split(), []
        for cut in range(1, size):
            left, right = counts[" ".join(words[:cut])], counts[" ".join(words[cut:])]
            scores.append(math.log2(row.count * tokens / (left * right)) * math.log(row.count + 1))
        assert row.association == pytest.approx(min(scores), abs=1e-9)
    assert rows == sorted(rows, key=lambda row: (-row.association, row.word))


@pytest.mark.parametrize("size", [1, 3])
def test_filters_and_orders(index, books, size):
    oracle = oracle_of(books, size)

    def listed(**keywords):
        return [row.word for row in index.vocabulary(ngram=size, k="all", **keywords)]

    least = oracle.counts[oracle.commonest[4]]
    assert listed(min_count=least) == [run for run in oracle.commonest if oracle.counts[run] >= least]
    least = oracle.documents(oracle.commonest[4])
    assert listed(min_documents=least) == [run for run in oracle.commonest if oracle.documents(run) >= least]
    assert listed(sort="documents") == sorted(oracle.counts, key=lambda run: (-oracle.documents(run), run))
    assert listed(stop_words="english") == [run for run in oracle.commonest if run[0] == "w" and run[-1].isdigit()]
    assert listed(stop_words=write("stop.txt", "W1\n")) == [
        run for run in oracle.commonest if "w1" not in (run.split()[0], run.split()[-1])
    ]


@pytest.mark.parametrize(
    ("query", "size", "phrases"),
    [
        ("W1", None, ["w1"]),
        ("w* OR of", None, ["w*", "of"]),
        ("of the", None, ["of the"]),
        ("w2", 3, ["w2"]),
        ("*e OR ?3", 2, ["*e", "?3"]),
        ("thhe~", None, ["the"]),
        ('"the w*" OR w4', 4, ["the w*", "w4"]),
    ],
)
def test_a_query_chooses_the_runs_that_hold_it(index, books, query, size, phrases):
    oracle = oracle_of(books, size or len(phrases[0].split()))

    def holds(run):
        return any(fnmatch(part, phrase) for phrase in phrases for part in runs_of(run, len(phrase.split())))

    found = [row[:2] for row in index.vocabulary(words=query, ngram=size, k="all")]
    assert found and found == [(run, oracle.counts[run]) for run in oracle.commonest if holds(run)]


@pytest.mark.parametrize("size", [1, 2])
def test_a_part_against_the_rest_or_another_store(index, books, size):
    ann, rest = books[books.author == "Ann"], books[books.author != "Ann"]
    ours, theirs = oracle_of(ann, size), oracle_of(rest, size)
    rows = index.vocabulary(where="author=Ann", against_rest=True, ngram=size, k="all")
    assert {row.word for row in rows} == {*ours.counts, *theirs.counts}
    for row in rows:
        count, other_count = ours.counts[row.word], theirs.counts[row.word]
        assert (row.count, row.other_count) == (count, other_count)
        assert (row.documents, row.other_documents) == (ours.documents(row.word), theirs.documents(row.word))
        assert row.g2 == pytest.approx(g2(count, ours.tokens, other_count, theirs.tokens))
        assert row.more_in == ("author=Ann" if count / ours.tokens > other_count / theirs.tokens else "the rest")

    vsatool.index_corpus(list(rest.text), "rest.vsa")
    apart = index.vocabulary("rest.vsa", where="author=Ann", ngram=size, k="all")
    assert [row._replace(more_in="") for row in apart] == [row._replace(more_in="") for row in rows]


def test_a_comparison_can_leave_out_what_one_book_holds(build):
    books = pd.DataFrame({"text": ["emma emma emma very", "very so", "so sea", "so sea"], "author": [*"AABB"]})
    index = build("corpus", write("books.jsonl", books.to_json(orient="records", lines=True)))
    for least, words in [(1, ["emma", "sea"]), (2, ["very", "sea"])]:
        rows = index.vocabulary(where="author=A", against_rest=True, min_documents=least, k=1)
        assert [row.word for row in rows] == words


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("sea level. The sea, level", {"sea level", "the sea"}),
        ("Tides\r\n\r\nsea\r\nlevel", {"sea level"}),
        ("x-ray of 3.14 (or less)", {"x ray", "ray of", "of 3", "3 14", "or less"}),
        ('he said "go home." **No!** Then--well—no', {"he said", "go home"}),
        ("the boys’ toys aren’t ‘new’ now", {"the boys", "boys toys", "toys aren't"}),
        ("東京。大阪", {"東 京", "大 阪"}),
        ("one", set()),
    ],
)
def test_unbroken_runs_cross_no_punctuation(build, text, runs):
    index = build("corpus", [text, "", "alone"])
    assert {row.word for row in index.vocabulary(ngram=2, unbroken=True)} == runs


def test_a_word_store_looks_words_up_as_they_are_written(build, cli):
    index = build("te", ["die Straße at six O'Clock"] * 2)
    for query, word in [("STRASSE", "straße"), ("Straße", "straße"), ("stra*", "straße"), ("O'clock", "o'clock")]:
        assert index.vocabulary(words=query) == [(word, 2, 200_000, None, None)]
    assert cli("vocabulary te.vsa six").out == "word\tcount\tper_million\nsix\t2\t200000\n"


def test_words_are_looked_up_as_in_a_concordance(build):
    index = build("corpus", ["Maße Masse λογος", "C++ c don’t"])
    for query, words in [
        ("MASSE", ["masse"]),
        ("don", ["don't"]),
        ("Maße", ["maße"]),
        ("ΛΟΓΟΣ OR C++", ["c++", "λογος"]),
    ]:
        assert [row.word for row in index.vocabulary(words=query)] == words
    assert index.vocabulary(words="don't")[0].count == 1
    assert "put OR between" in index.vocabulary(words="c masse").notes[0]


@pytest.mark.parametrize(
    ("query", "pattern"),
    [
        ("it's", "it's"),
        ("it's a", "it's [#@]?a"),
        ("*'s", r"\w+'s"),
        ("a *'s", r"a [#@]?\w+'s"),
        ("#a", "#a"),
        ("#*", r"#\w+"),
        ("@* a", r"@\w+ [#@]?a"),
        ("#a OR #b", "#[ab]"),
        ("a a", "a [#@]?a"),
        ("a * a", r"a \S+ [#@]?a"),
        ("we", "we(?:'re)?"),
        ("masse", "masse"),
    ],
)
def test_a_query_counts_what_a_concordance_and_a_regular_expression_find(build, small_shards, query, pattern):
    chance = random.Random(0)
    words = ["a", "a", "a", "it", "it's", "b's", "#a", "#b", "@b", "we", "we're", "masse", "maße"]
    books = pd.DataFrame({"text": [" ".join(chance.choices(words, k=30)) for _ in range(40)], "n": range(40)})
    index = build("corpus", write("books.jsonl", books.to_json(orient="records", lines=True)))
    found = re.findall(rf"(?<![\w'])(?:{pattern})(?!\w)", "\n".join(books.text[7:]))
    rows = index.vocabulary(words=query, where="n>=7", k="all")
    assert (
        sum(row.count for row in rows) == index.concordance(query, where="n>=7").count().occurrences == len(found) > 0
    )
    if " a" not in query and "a " not in query:
        assert {row.word: row.count for row in rows} == Counter(found)


@pytest.mark.parametrize("asked", ["--ngram 2", "--where author=Ann --against-rest"])
def test_rows_are_the_same_in_parts(index, cli, monkeypatch, asked):
    command = f"vocabulary corpus.vsa {asked} -k all"
    whole, rows = cli(command).out, index.vocabulary(k="all")
    monkeypatch.setattr("vsatool.concordance.vocabulary._ROWS_AT_ONCE", 2)
    assert (cli(command).out, index.vocabulary(k="all")) == (whole, rows)


def test_released_stores_count_runs(build):
    old = vsatool.open(ROOT / "tests/concordance/fixtures/notes-format-1.vsa")
    new = vsatool.open(ROOT / "tests/store/golden/2/corpus.vsa")
    for index in (old, new):
        (row,) = index.vocabulary(words="of the")
        assert (row.count, row.documents) == index.concordance("of the").count()
        assert index.vocabulary(ngram=2, unbroken=True, k=1)[0].count <= index.vocabulary(ngram=2, k=1)[0].count


def test_nothing_found_and_refusals(index, build, cli, refused):
    build("te", ["sea level"] * 2)
    assert len(cli("vocabulary corpus.vsa --where author=Ann --against-rest --ngram 2 -k 2").out.splitlines()) == 5
    assert index.vocabulary(words="thee").to_frame()["count"].tolist() == []
    refused("vocabulary corpus.vsa thee", "'thee' is not in", "'the'", status=1)
    refused("vocabulary corpus.vsa --where author=Anne", "Anne", status=1)
    refused("vocabulary corpus.vsa --min-documents 999", "no word", status=1)
    refused("vocabulary corpus.vsa --against-rest", "--where")
    refused("vocabulary corpus.vsa --where author!=x --against-rest", "the rest", "no words")
    refused("vocabulary corpus.vsa --where author=Ann --against-rest --against te.vsa", "does not go")
    refused("vocabulary corpus.vsa --against te.vsa --sort documents", "--sort")
    refused("vocabulary corpus.vsa --sort association", "--ngram")
    refused("vocabulary corpus.vsa of the w1 --ngram 2", "3 words")
    refused("vocabulary corpus.vsa @w1 --ngram 2", "concordance")
    refused("vocabulary corpus.vsa @w1 OR w2", "concordance")
    refused('vocabulary te.vsa "Sea\'s"', "corpus store")
    refused("vocabulary corpus.vsa --ngram 0", "--ngram")
    for asked in ("te.vsa --ngram 2", "corpus.vsa --against te.vsa --min-documents 2", "te.vsa --where a=b"):
        refused(f"vocabulary {asked}", "te.vsa", "word store")


def test_a_run_is_counted_and_spelt_with_its_signs(build):
    rows = build("corpus", ["x-ray, x ray, x-ray and x-axis"]).vocabulary(words="x-*")
    assert {row.word: row.count for row in rows} == {"x-ray": 2, "x-axis": 1}
