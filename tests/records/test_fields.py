"""What tables and corpora gain from being one model."""

import json
import pickle
import shutil
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pytest

import vsatool
from vsatool import VsaError
from vsatool.columns import kinds
from vsatool.records.stored import Records
from vsatool.store.reader import Store

from support import ROOT, SAMPLES, keys, random_texts, scores, write

NEWS = [
    {"id": "a", "title": "Harvest report", "text": "wheat prices fell", "year": 2019, "by": {"name": "Ann"}},
    {"id": "b", "title": "Markets", "text": "wheat prices rose", "year": 2024, "by": {"name": "Bo"}},
    {"id": "c", "title": "Wheat", "text": "a dry summer", "year": 2021},
    {"id": "d", "title": "Sport", "text": "a late goal", "year": 2025},
]


@pytest.fixture
def news():
    return write("news.jsonl", "".join(json.dumps(record) + "\n" for record in NEWS))


def test_a_documents_fields_are_searched_filtered_and_shown(build, news):
    index = build("corpus", news)
    assert index.query("harvest")[0].fields == {"title": "Harvest report", "year": "2019", "by.name": "Ann"}
    assert keys(index.query("wheat", high="year")) == ["b", "c", "a"]
    assert keys(index.query("wheat", where="by.name=bo")) == ["b"]
    assert keys(index.query("wheat year:<2021")) == ["a"]
    assert keys(index.query(near={"year": 2022}, k=1)) == ["c"]
    assert keys(index.proximity("wheat prices", where="year>2020")) == ["b"]
    assert keys(index.query("prices", where="year>2020", measure="hamming", k=1)) == ["b"]
    assert set(keys(index.query("text:wheat"))) == {"a", "b"}


def test_weights_when_asking(build, news):
    index = build("corpus", news)
    assert keys(index.query("wheat", weight={"title": 9}, k=1)) == ["c"]
    assert "c" not in keys(index.query("wheat", weight={"title": 0}))
    assert keys(index.query("fell wheat", high="year", weight={"words": 9}, k=1)) == ["a"]
    assert keys(index.query("fell wheat", high="year", weight={"year": 9}, k=1)) == ["b"]
    with pytest.raises(VsaError, match="'year' has no share"):
        index.query("wheat", weight={"year": 2})


def test_a_weight_when_asking_equals_one_when_building(build):
    weights = {"price": 4, "year": 0}
    expected = scores(build("table", SAMPLES / "books.csv", weight=weights).query(like=3))
    assert scores(build("table", SAMPLES / "books.csv").query(like=3, weight=weights)) == pytest.approx(expected)


def test_ignored_fields_are_not_stored(build, news):
    index = build("corpus", news, ignore=["By.Name", "title"])
    assert [column.name for column in index.describe_columns()] == ["year"]
    with pytest.raises(VsaError, match="closest is 'title'"):
        build("corpus", news, ignore="titel")


def test_a_doubtful_field_does_not_stop_a_corpus(build):
    source = write("c.csv", "text,day\nred,01/02/2020\nblue,03/04/2020\n")
    assert "date_order" in build("corpus", source).info()["notes"][0]
    assert keys(build("corpus", source, date_order="dmy").query(where="day>=2020-04")) == ["3"]


def test_a_key_that_comes_late_in_json_becomes_a_column(build, small_shards, monkeypatch):
    records = [{"n": 2 * n} for n in range(200)] + [{"n": 1, "late": {"size": 5}}]
    index = build("table", write("t.json", json.dumps(records)))
    assert keys(index.query(where="late.size=5")) == ["201"]
    assert len(index.query(where="late.size=", k=999)) == 200


def test_typed_values_are_never_guessed_again(build):
    frame = pd.DataFrame({"exact": [1.125, 2.25, 3.375], "text": ["1,5", "2,5", "3,25"]})
    frame["when"] = pd.to_datetime(["2020-01-02 00:00", "2020-02-01 10:30", "2021-01-01 00:00"])
    index = build("table", frame)
    assert keys(index.query(where="exact<2")) == keys(index.query(where="exact=1.125")) == ["1"]
    assert keys(index.query(near={"text": 3.125}, k=1)) == ["3"]
    assert keys(index.query(near={"when": date(2020, 2, 1)}, k=1)) == ["2"]
    assert index.query(near={"when": datetime(2020, 2, 1, 10, 30)})[0].score == 1


@pytest.mark.parametrize("measure", ["exact", "hamming"])
def test_like_and_low_gives_only_cheaper_rows(build, measure):
    books = pd.read_csv(SAMPLES / "books.csv").set_index("title")
    hits = build("table", books, key="title").query(like="Persuasion", low="price", measure=measure, k=99)
    assert set(keys(hits)) == set(books.index[books.price < books.price["Persuasion"]])


def test_results_do_not_depend_on_the_cuts(build, monkeypatch):
    texts = random_texts(0, documents=80)
    frame = pd.DataFrame(
        {"text": texts, "title": [" ".join(text.split()[:2]) for text in texts], "n": range(0, 160, 2)}
    )
    frame.to_csv("t.csv", index=False)

    def answers():
        found = []
        for kind in ("corpus", "table"):
            index = build(kind, Path("t.csv"), stem="english")
            for query in ({"words": 'w1* w5 -"w0 w3"'}, {"like": "row=4"}, {"words": "w2", "low": "n"}):
                found.append(pytest.approx(scores(index.query(**query, k=99))))
        return found

    whole = answers()
    monkeypatch.setattr("vsatool.readers.tables.SHARD_BYTES", 300)
    monkeypatch.setattr("vsatool.readers.documents.SHARD_BYTES", 300)
    monkeypatch.setattr("vsatool.build.session.__version__", "another")
    assert [answer.expected for answer in answers()] == whole


@pytest.mark.parametrize(
    ("settings", "call", "message"),
    [
        ({"vectors_only": True}, lambda index: index.query("wheat -rose"), "operators need the source"),
        ({"vectors_only": True}, lambda index: index.query("wheat", where="text=x"), "needs the source"),
        ({}, lambda index: index.query("whe*", measure="hamming"), "has no vector"),
        ({}, lambda index: index.query("wheat", high="year", measure="hamming"), "not its fields"),
        ({}, lambda index: index.query("wheat -rose", measure="sp"), "without quotes or operators"),
        ({}, lambda index: index.proximity("wheat OR prices"), "without quotes or operators"),
    ],
)
def test_an_operator_that_cannot_be_honoured_is_refused(build, news, settings, call, message):
    with pytest.raises(VsaError, match=message):
        call(build("corpus", news, **settings))


def test_operators_filter_a_ranking_by_vectors(build, news):
    assert keys(build("corpus", news).query("prices -rose", measure="hamming")) == ["a"]


def test_a_store_of_format_1_takes_the_new_language(build):
    old = vsatool.open(ROOT / "tests/store/golden/1/corpus.vsa")
    new = build("corpus", SAMPLES / "notes.txt", stem="english")
    for words in ["ship -storm", '"chronic pain"', "(sea OR harbour) AND NOT ship", "harb*"]:
        assert scores(old.query(words)) == pytest.approx(scores(new.query(words)))
    assert "only stems" in old.query('"chronic pain"').notes[0]
    books = vsatool.open(ROOT / "tests/store/golden/1/table.vsa")
    assert keys(books.query("author:austen -navy -naval", where="title~pride OR year>2000")) == ["Pride and Prejudice"]


def test_a_new_kind_is_one_new_file(build, monkeypatch, tmp_path):
    """The file is the example in the docs."""
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    example = next(block for block in page.split("```") if "class ColourColumn" in block).removeprefix("python")
    write("kinds/colour.py", example)
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path / "kinds")])
    for listing in (kinds.kind_names, kinds.kinds_by_precedence):
        listing.cache_clear()
    try:
        index = build("table", write("t.csv", "name,shade\nink,#000010\nsnow,#FFFFFF\nsoot,#101010\n"), key="name")
        assert index.describe_columns()[1].kind == "colour"
        assert keys(index.query(near={"shade": "#202020"})) == ["soot", "ink", "snow"]
        assert keys(index.query(where="shade=#ffffff")) == ["snow"]
    finally:
        shutil.rmtree("kinds")
        for listing in (kinds.kind_names, kinds.kinds_by_precedence):
            listing.cache_clear()


def test_a_placeholder_does_not_make_a_large_column_text(build, small_shards):
    prices = ["on request" if row % 5 == 0 else str(3 * row) for row in range(300)]
    assert build("table", write("t.csv", "\n".join(["price", *prices]))).describe_columns()[0].kind == "number"


def test_an_exclusion_never_adds_hits(build, news):
    index = build("corpus", news)
    assert keys(index.query("-goal", like="a", high="year")) == keys(index.query(like="a", high="year")) == ["b"]


def test_a_phrase_across_two_fields_finds_nothing(build, news):
    assert build("corpus", news).query('"harvest prices"').notes == ("no document has what the query asks for",)


def test_a_stores_columns_outlive_it_and_can_be_pickled():
    Path("t.csv").write_text("name,age\nAnn,31\nBob,45\nCy,22\n")
    vsatool.index_table("t.csv", "t.vsa", key="name")
    with Store("t.vsa") as store:
        columns = Records(store).fields.columns
    copy = pickle.loads(pickle.dumps(columns))
    assert [(name, column.reads, column.is_key) for name, column in copy.items()] == [
        ("name", "string", True),
        ("age", "number", False),
    ]
