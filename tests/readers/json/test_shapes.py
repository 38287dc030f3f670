"""The tables that pandas writes as JSON, and the records that resemble them."""

import json

import pandas as pd
import pytest
from readers.reading import corpus_batches, texts_of

from vsatool import VsaError
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

from support import keys, write

FRAME = pd.DataFrame({"name": [f"n{row}" for row in range(20)], "age": range(30, 50), "city": ["Oslo", None] * 10})
BY_YEAR = pd.DataFrame({"2020": range(20), "2021": range(20, 40)}, index=list(FRAME["name"]))
ADDRESS = {"street": "Elm St", "city": "Oslo", "region": "Viken", "country": "NO", "zip": 150}
PACKAGE = {"name": "kiln", "files": ["a", "b"], "keywords": ["c", "d"], "dependencies": {"clay": "^1.0"}}


def read(*contents):
    paths = [write(f"{number}.json", content) for number, content in enumerate(contents)]
    return texts_of(read_table(paths, ReadingSettings()).batch.columns)


def texts(frame):
    return frame.fillna("").astype(str).to_dict("list")


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records"])
@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME[:1], FRAME[:2], FRAME[["name"]], FRAME[["name", "city"]][:1], FRAME.set_axis([0, 1, 2], axis=1)],
)
def test_pandas_orients(small_shards, frame, orient):
    assert read(frame.to_json(orient=orient, indent=1)) == texts(frame.rename(columns=str))


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
@pytest.mark.parametrize("frame", [FRAME[5:7], FRAME.set_axis(list(FRAME["name"])), BY_YEAR])
def test_the_labels_of_rows_are_kept(frame, orient):
    assert read(frame.to_json(orient=orient)) == texts(frame.reset_index())


def test_types_show_a_few_named_rows():
    frame = FRAME.set_index("name")[:3]
    assert read(frame.to_json()) == texts(frame.reset_index(names="index"))


def test_a_missing_key_is_a_blank():
    assert read(FRAME.to_json().replace('"1":null,', "")) == texts(FRAME)


def test_arrays_are_rows_unless_the_first_could_be_a_header():
    assert read(FRAME.to_json(orient="values")) == texts(FRAME.set_axis(["column 1", "column 2", "column 3"], axis=1))
    with pytest.raises(VsaError, match="not a JSON object"):
        read('[["name", "age"], ["Ann", 31]]')


@pytest.mark.parametrize(("orient", "name"), [("index", "value"), ("split", "age")])
def test_a_series(orient, name):
    assert read(FRAME["age"].to_json(orient=orient)) == {name: texts(FRAME)["age"]}


@pytest.mark.parametrize("orient", ["columns", "split"])
def test_several_files_make_one_table(orient):
    assert read(*[FRAME.to_json(orient=orient)] * 2) == texts(pd.concat([FRAME, FRAME]))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "record",
    [
        PACKAGE,
        {"home": ADDRESS, "work": ADDRESS},
        {"dev": ADDRESS, "test": ADDRESS, "live": ADDRESS},
        {"home": ADDRESS, "job": {"title": "cook"}, "pet": {"name": "Rex", "age": 3}},
        {"user": {f"field_{letter}": "x" for letter in "abcdefghijklmnop"}},
        {"sales": {"2020": 1, "2021": 2}, "costs": {"2020": 3, "2021": 4}},
        {"include": ["a", "b"], "exclude": ["c", "d"]},
        {"columns": ["name"], "data": [[1, 2]]},
        {"404": "Not found", "500": "Broken"},
    ],
)
def test_a_record_stays_one_row(record, indent):
    table = read(json.dumps(record, indent=indent))
    assert set(table) == set(pd.json_normalize(record))
    assert {len(cells) for cells in table.values()} == {1}


def test_a_fault_in_an_indented_record_is_named_by_its_line():
    with pytest.raises(VsaError, match="line 3: not valid JSON"):
        read('{\n "a": 1,\n "b": oops\n}')


def test_columns_of_documents():
    [documents] = corpus_batches(write("t.json", pd.DataFrame({"text": ["red", "blue"], "n": [1, 2]}).to_json()))
    assert documents.texts == [b"red", b"blue"]


def test_a_folder_of_records_is_built_despite_other_json(build):
    write("in/package.json", json.dumps(PACKAGE, indent=2))
    write("in/frame.json", FRAME.to_json())
    write("in/post.json", json.dumps({"text": "red ship", "comments": [{"text": "red"}, {"text": "blue"}]}, indent=2))
    assert keys(build("corpus", "in").query("red")) == ["post.json:1"]


def test_json_among_documents_is_a_document(build):
    write("in/package.json", json.dumps(PACKAGE, indent=2))
    write("in/notes.md", "glaze")
    assert keys(build("corpus", "in").query("kiln")) == ["package.json"]
