"""Tables from JSON, and the fields of documents."""

import gzip
import json
import random

import numpy as np
import pandas as pd
import pytest
from readers.reading import corpus_batches, table_batches, texts_of

from vsatool import VsaError, index_corpus
from vsatool.readers.formats import json_files
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

from support import VSATOOL, process, write


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table_of(records):
    columns = read_table(write("t.jsonl", json_lines(records)), ReadingSettings()).batch.columns
    return texts_of(columns)


def random_record(chance):
    record = {"name": chance.choice(["Zoë", 'a "b"', "c\nd"]), "price": chance.random()}
    if chance.random() < 0.5:
        record["home"] = {"city": chance.choice("XYZ"), "at": {"floor": chance.randrange(9)}}
    return record


@pytest.mark.parametrize("name", ["t.jsonl", "t.json", "t.txt", "t", "t.json.gz"])
@pytest.mark.parametrize("encode", [json_lines, json.dumps, lambda records: json.dumps(records, indent=1)])
def test_columns_are_those_that_pandas_finds(small_shards, name, encode):
    chance = random.Random(0)
    records = [random_record(chance) for _ in range(60)]
    data = encode(records).encode()
    write(name, gzip.compress(data) if name.endswith(".gz") else data)
    assert len(table_batches(name)) > 5
    columns = read_table(name, ReadingSettings()).batch.columns
    expected = pd.json_normalize(records)
    assert set(columns) == set(expected.columns)
    for column in ("name", "home.city"):
        assert columns[column].expanded() == expected[column].fillna("").tolist()
    for column in ("price", "home.at.floor"):
        np.testing.assert_array_equal(columns[column].numbers[columns[column].codes], expected[column])


def test_a_pipe():
    data = json.dumps([{"a": "x"}, {"a": "y"}]).encode()
    assert process(VSATOOL, "index-table", "-", "-o", "t.vsa", stdin=data).status == 0


MAP = {f"k{number}": number for number in range(101)}


@pytest.mark.parametrize("encode", [json_lines, json.dumps])
@pytest.mark.parametrize(
    ("value", "text"),
    [
        (["a", 1, True, None], "a, 1, true"),
        ([{"é": 1}], '[{"é": 1}]'),
        (MAP, json.dumps(MAP)),
        (None, ""),
        (float("nan"), ""),
        ({}, ""),
        (False, "false"),
        (10**30 + 1, "1" + "0" * 29 + "1"),
        ("12", "12"),
        (" a\0b\ud800 ", "a b?"),
    ],
    ids=range(10),
)
def test_values_that_are_only_text(encode, value, text):
    [batch] = table_batches(write("t.jsonl", encode([{"v": value}])))
    assert texts_of(batch.columns) == {"v": [text]}
    assert batch.columns["v"].numbers is None


def test_a_null_in_place_of_an_object():
    assert table_of([{"a": None}, {"a": {"b": 1}}]) == {"a.b": ["", "1"]}


def test_a_dotted_key_does_not_hide_a_nested_one():
    assert table_of([{"a.b": 1, "a": {"b": 2}}]) == {"a.b": ["1"], "a.b (2)": ["2"]}


def test_keys_that_differ_by_case(small_shards):
    assert table_of([{"Size": 1}, {"SIZE": 2}] * 50) == {"Size": ["1", "2"] * 50}
    assert table_of([{"X": 1}, {"x": 2, "X": 3}] * 50) == {"X": ["1", "3"] * 50, "x": ["", "2"] * 50}


def test_late_keys_that_differ_by_case(small_shards, monkeypatch):
    monkeypatch.setattr("vsatool.readers.json_records._SAMPLE_BYTES", 100)
    table = table_of([{"a": 1}] * 50 + [{"Size": 1}] * 50 + [{"SIZE": 2}] * 50)
    assert list(table) == ["a", "size"]
    assert table["size"] == [""] * 50 + ["1"] * 50 + ["2"] * 50


def test_several_files_use_the_first_spelling():
    paths = [write("a.csv", "Name,Age\nAnn,31\n"), write("b.csv", "age,NAME\n40,Bob\n")]
    paths.append(write("c.jsonl", json_lines([{"city": "Oslo", "name": "Cy"}])))
    names = [list(batch.columns) for batch in table_batches(paths)]
    assert names == [["Name", "Age"], ["Name", "Age"], ["Name", "city"]]
    with pytest.raises(VsaError, match=r"columns differ.*'age'"):
        table_batches([*paths, write("d.csv", "name,born\nDi,1990\n")])


WIDE = json_lines({"text": "ship", f"k{number}": 1} for number in range(10_050))
DEEP = '{"text": "ship", "a": ' + '{"a": ' * 200 + "1" + "}" * 201


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (WIDE, "10,000 columns"),
        (DEEP, "line 1.*nested"),
        ('{"a": ' * 100_000, "line 1.*nested"),
        ('[{"a": 1},\n 2]', "item 2.*not a JSON object"),
        ('[{"a": 1},\n {"a": }]', "line 2.*not valid JSON"),
        ("[]", "no columns"),
        ("", "empty"),
    ],
    ids=range(7),
)
def test_refusals(text, fault):
    with pytest.raises(VsaError, match=fault):
        table_batches(write("t.json", text))


def test_what_a_table_refuses_does_not_stop_a_corpus():
    [wide] = corpus_batches(write("wide.jsonl", WIDE))
    assert list(wide.fields.columns) == [f"k{number}" for number in range(200)]
    assert len(wide.keys) == 10_050 and "200 fields" in wide.notes[0]
    [deep] = corpus_batches(write("deep.jsonl", DEEP))
    assert deep.texts == [b"ship"]


@pytest.mark.parametrize("form", ["jsonl", "json", "csv", "parquet", "xlsx", "frame"])
def test_a_records_other_keys_are_its_fields(form):
    source = frame = pd.DataFrame({"ID": [7, 8], "Text": ["red", "blue"], "Year": [1990, 2001], "by": ["Ann", None]})
    writers = {
        "jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "json": lambda path: frame.to_json(path, orient="records"),
        "csv": lambda path: frame.to_csv(path, index=False),
        "xlsx": lambda path: frame.to_excel(path, index=False),
        "parquet": frame.to_parquet,
    }
    if form in writers:
        source = f"d.{form}"
        writers[form](source)
    [documents] = corpus_batches(source)
    assert (documents.keys, documents.texts) == (["7", "8"], [b"red", b"blue"])
    assert texts_of(documents.fields.columns) == {"Year": ["1990", "2001"], "by": ["Ann", ""]}
    [bare] = corpus_batches(source, with_fields=False)
    assert bare.keys == documents.keys and not bare.fields.columns


def test_small_files_share_their_fields():
    write("docs/a.jsonl", json_lines([{"text": "x"}, {"text": "y", "Year": 1990}]))
    write("docs/b.jsonl", json_lines([{"id": "z", "text": "z", "YEAR": 2001, "tags": ["p", "q"]}]))
    write("docs/c.txt", "plain")
    [documents] = corpus_batches("docs")
    assert documents.keys == ["a.jsonl:1", "a.jsonl:2", "z", "c.txt"]
    assert texts_of(documents.fields.columns) == {"Year": ["", "1990", "2001", ""], "tags": ["", "", "p, q", ""]}
    assert [documents.fields.places.of(number) for number in (1, 2)] == ["a.jsonl, line 2", "b.jsonl, line 1"]


@pytest.mark.parametrize("name", ["a.json", "a.har", "a.jsonl", "a.json.gz"])
@pytest.mark.parametrize("word", ["pangolin", "Zürich", "野", "tabbed", "new"])
def test_escapes_hide_no_word_of_a_document(build, name, word):
    data = json.dumps({"note": "first line\npangolin Zürich \U0001f600野\ttabbed C:\\new \0\ud800"}).encode()
    write(f"in/{name}", gzip.compress(data) if name.endswith(".gz") else data)
    write("in/b.txt", "other words")
    assert [hit.key for hit in build("corpus", "in").query(word)] == [name]


def test_unescaping_keeps_a_files_lines_and_leaves_other_text_alone():
    write("in/a.json", '{"a": "x\\ny",\n"b": "\\ud83d\\ude00"}')
    write("in/b.txt", "x\\ny")
    [documents] = corpus_batches("in")
    assert documents.texts == ['{"a": "x y",\n"b": "\U0001f600"}'.encode(), b"x\\ny"]


def test_escapes_hide_no_word_of_a_nested_cell(build):
    records = [{"items": [{"n": "café\nwidget", "path": "C:\\new"}]}, {"items": [{"n": "bolt"}]}]
    [hit] = build("table", write("t.jsonl", json_lines(records))).query("widget")
    assert json.loads(hit.fields["items"]) == [{"n": "café widget", "path": "C:\\new"}]


PEOPLE = [{"name": "Ann", "age": 31}, {"name": "Bob", "age": 45}]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("beside", [{"count": 2}, {"count": float("nan"), "meta": {"page": 1}, "errors": []}])
def test_an_envelope_is_read_as_its_list(small_shards, indent, beside):
    path = write("t.json", json.dumps({**beside, "results": PEOPLE * 20}, indent=indent))
    batch, [note], _ = read_table(path, ReadingSettings())
    assert texts_of(batch.columns) == {"name": ["Ann", "Bob"] * 20, "age": ["31", "45"] * 20}
    assert "'results'" in note and "left out 'count'" in note


@pytest.mark.parametrize(
    ("name", "records"),
    [
        ("t.jsonl", [{"results": PEOPLE}]),
        ("t.json", [{"results": PEOPLE}] * 2),
        ("t.json", [{"results": PEOPLE, "staff": PEOPLE}]),
        ("t.json", [{"results": [1, 2]}]),
    ],
)
def test_what_is_no_envelope(name, records):
    [batch] = table_batches(write(name, json_lines(records)))
    assert (list(batch.columns), batch.size) == (list(records[0]), len(records))


@pytest.mark.parametrize(
    ("content", "rows"),
    [({"page": 1, "items": PEOPLE}, 4), ({"id": 1, "items": PEOPLE}, 2), ({"team": "red", "members": PEOPLE}, 2)],
)
def test_several_files_are_pages_or_records(content, rows):
    paths = [write(name, json.dumps(content)) for name in ("a.json", "b.json")]
    assert read_table(paths, ReadingSettings()).batch.size == rows


def test_an_envelope_of_documents():
    texts = [{"text": "red ship"}, {"text": "blue sea"}]
    [wrapped] = corpus_batches(write("a.json", json.dumps({"data": texts})))
    [post] = corpus_batches(write("b.json", json.dumps({"text": "a post", "comments": texts})))
    assert (wrapped.texts, post.texts) == ([b"red ship", b"blue sea"], [b"a post"])


def test_a_notebook_by_itself_is_one_document(build):
    path = write("a.ipynb", json.dumps({"cells": [{"source": ["first\npangolin"]}, {"source": []}]}, indent=1))
    assert [hit.key for hit in build("corpus", path).query("pangolin")] == ["a.ipynb"]


@pytest.mark.parametrize("form", ["[%s]", '{"results": [%s]}'])
def test_a_file_of_too_many_values_is_refused_by_name(monkeypatch, form):
    monkeypatch.setattr(json_files, "_MOST_VALUES", 100)
    with pytest.raises(VsaError, match="limit of 100 values"):
        table_batches(write("t.json", form % ",".join(["{}"] * 101)))
    [batch] = table_batches(write("t.json", form % json.dumps({"a": "x," * 200})))
    assert batch.size == 1


@pytest.mark.parametrize("content", [PEOPLE, {"results": PEOPLE}])
def test_a_file_is_read_whole_only_once(monkeypatch, content):
    readings = []
    read = json_files._whole_file
    monkeypatch.setattr(json_files, "_whole_file", lambda source: readings.append(source) or read(source))
    [batch] = table_batches(write("t.json", json.dumps(content)))
    assert (batch.size, len(readings)) == (2, 1)


@pytest.mark.parametrize(
    ("name", "settings", "unused"),
    [
        ("a.txt", {"text_field": "text", "id_field": "id", "delimiter": ";"}, ["delimiter", "text_field", "id_field"]),
        ("a.csv", {"sheet": "x", "text_field": "text", "delimiter": ","}, ["sheet"]),
        ("a.jsonl", {"id_field": "id", "header_row": 0}, ["header_row"]),
        ("a.jsonl", {}, []),
    ],
)
def test_a_setting_that_no_input_uses_is_reported(name, settings, unused):
    text = '{"id": "a", "text": "ship"}' if name == "a.jsonl" else "id,text\na,ship\n"
    write(f"in/{name}", text)
    for source in ("in", f"in/{name}"):
        warnings = index_corpus(source, f"{len(source)}.vsa", **settings).warnings
        assert [warning.split("`")[1] for warning in warnings if "no effect" in warning] == unused
