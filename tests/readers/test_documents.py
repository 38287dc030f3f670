import gzip
import json
import textwrap
from pathlib import Path

import pandas as pd
import pytest

import vsatool

from support import VSATOOL, keys, process, stored_records, write

TEXTS = {"a": "Café on the quay", "b": "A ship, in the harbour", "c": "The ship sails"}
JSON_LINES = "".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in TEXTS.items())
CSV = "id,text\n" + "".join(f'{key},"{text}"\n' for key, text in TEXTS.items())


def documents(index):
    body = stored_records(index).body
    return dict(zip(body.keys, map(str.strip, body.source), strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", JSON_LINES),
        ("d.jsonl", "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n")),
        ("d.jsonl", JSON_LINES.replace('"id"', '"ID"').replace('"text"', '"Text"')),
        ("d.jsonl.gz", gzip.compress(JSON_LINES.encode())),
        ("d.json", json.dumps(list(map(json.loads, JSON_LINES.splitlines())), indent=2)),
        ("d.csv", CSV),
        ("d.csv", ("Notes\n\n" + CSV.upper()[:8] + CSV[8:]).encode("cp1252")),
        ("d.tsv", ("id\ttext\n" + "".join(f"{key}\t{text}\n" for key, text in TEXTS.items())).encode("utf-16")),
        ("no-suffix", CSV),
    ],
    ids=range(9),
)
def test_records(build, name, content):
    assert documents(build("corpus", write(name, content))) == TEXTS


def test_texts_from_python(build):
    assert documents(build("corpus", TEXTS)) == documents(build("corpus", iter(TEXTS.items()))) == TEXTS
    assert documents(build("corpus", pd.DataFrame({"id": list(TEXTS), "text": list(TEXTS.values())}))) == TEXTS
    assert documents(build("corpus", pd.Series(TEXTS))) == TEXTS
    assert documents(build("corpus", ["one", "two"])) == {"1": "one", "2": "two"}


def test_other_field_names(cli, refused):
    write("d.jsonl", '{"n": 7, "title": "Sea", "body": "level"}\n')
    refused("index-corpus d.jsonl -o d.vsa", "d.jsonl, line 1", "--text-field")
    refused("index-corpus d.jsonl -o d.vsa --text-field title --text-field bdy", "'bdy'")
    cli("index-corpus d.jsonl -o d.vsa --id-field n --text-field title --text-field body")
    assert documents(vsatool.open("d.vsa")) == {"7": "Sea\nlevel"}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_line_is_kept_under_its_number(build, small_shards, newline):
    lines = ["ship", "", "ship", "", *(f"line {n}" for n in range(200))]
    index = build("corpus", write("d.txt", newline.join(lines)))
    assert documents(index) == {str(number): line for number, line in enumerate(lines, 1)}
    assert keys(index.query("ship")) == ["1", "3"]


def test_prose_is_not_taken_for_a_table(build):
    assert len(build("corpus", write("d.md", "Speech, text, and video\nred, green, blue\n"))) == 2


def test_documents_that_share_a_key(build):
    index = build("corpus", [("a", "red ship"), ("a", "blue boat"), ("b", "blue sea")])
    with pytest.raises(vsatool.VsaError, match="row=2"):
        index.query(like="a")
    assert keys(index.query(like="row=2")) == ["b"]


def test_a_million_words_are_not_cut(build):
    index = build("corpus", write("d.txt", "short\n" + "a b c d " * 250_000 + "very last\n"))
    assert index.proximity("very last")[0].snippet.endswith("d a b c d very last")


def test_wrapped_prose_is_read_by_paragraph(build, small_shards):
    paragraph = textwrap.fill("the tide rises over the sand and then falls back again " * 4, 60)
    index = build("corpus", write("d.txt", "\n\n".join([paragraph] * 9)))
    assert index.info()["unit"] == "paragraph"
    assert documents(index) == {str(1 + n * (paragraph.count("\n") + 2)): paragraph for n in range(9)}
    assert len(build("corpus", "d.txt", unit="file")) == 1


def first_lines(index):
    body = stored_records(index).body
    return [body.first_line(record) for record in range(len(index))]


def test_a_document_knows_the_line_on_which_it_starts(build, small_shards):
    write("d.txt", "one\ntwo\n\n" * 100)
    assert first_lines(build("corpus", "d.txt", unit="line")) == list(range(1, 301))
    assert first_lines(build("corpus", "d.txt", unit="paragraph")) == list(range(1, 301, 3))
    assert first_lines(build("corpus", [Path("d.txt"), write("d.jsonl", JSON_LINES), write("e.txt", "")]))[-1] == 1
    assert first_lines(build("corpus", "d.jsonl")) == [0, 0, 0]


def test_a_folder(cli):
    write("docs/one.txt", "ship")
    write("docs/a.txt/two.md", "boat".encode("utf-16"))
    write("docs/empty.txt", "")
    write("docs/.git/config", "secret")
    write("docs/photo.png", b"\x89PNG\r\n\0")
    told = cli("index-corpus docs -o docs/d.vsa -q").err
    assert ".git" in told and "photo.png" in told
    assert documents(vsatool.open("docs/d.vsa")) == {"a.txt/two.md": "boat", "empty.txt": "", "one.txt": "ship"}
    assert "up to date" in cli("index-corpus docs -o docs/d.vsa").err


def test_several_files_are_keyed_by_path(build):
    assert documents(build("corpus", [write("x/a.txt", "1\n2"), write("b.txt", "3")])) == {
        "x/a.txt": "1\n2",
        "b.txt": "3",
    }


def test_a_pipe():
    assert process(VSATOOL, "index-corpus", "-", "-o", "d.vsa", stdin=JSON_LINES.encode()).status == 0
    assert documents(vsatool.open("d.vsa")) == TEXTS


@pytest.mark.parametrize("command", ["index-corpus", "build-te"])
@pytest.mark.parametrize(
    ("source", "fragments"),
    [
        ("missing", ["missing", "No such file"]),
        ("images", ["images", "no text"]),
        ("mixed/bad.txt", ["bad.txt", "--encoding"]),
        ("empty.txt", ["empty.txt", "empty"]),
        ("dots.txt", ["dots.txt", "no words"]),
        ("cut.jsonl", ["cut.jsonl, line 3", "JSON"]),
    ],
)
def test_bad_input_is_named_and_harms_nothing(cli, refused, command, source, fragments):
    write("mixed/good.txt", "ship ship")
    write("mixed/bad.txt", b"\xff\xfes\0\xd8\xd8\xd8\xd8")  # UTF-16 with half a pair, twice
    write("images/a.png", b"\x89PNG\0")
    write("empty.txt", "")
    write("dots.txt", "...\n")
    write("cut.jsonl", JSON_LINES[:-5])
    cli(f"{command} mixed/good.txt -o d.vsa")
    before = Path("d.vsa").read_bytes()
    refused(f"{command} {source} -o d.vsa", *fragments)
    assert Path("d.vsa").read_bytes() == before
