import os
from pathlib import Path

import pytest
from readers.mocks import message

import vsatool

from support import VSATOOL, keys, process, write

NEW_YEAR_2024 = 1_704_067_200
YEAR = 366 * 86_400


@pytest.fixture
def folder():
    files = {
        "2023/tax-return.txt": "rent",
        "2024/1999.md": "rent is due",
        "archive/page.html": "<title>Tides</title><p>rent</p>",
        "letter.eml": message("Budget", "rent"),
    }
    for age, (name, text) in enumerate(files.items(), -1):
        os.utime(write(f"in/{name}", text), (0, NEW_YEAR_2024 + age * YEAR))
    return Path("in")


def kinds(index):
    return {column.name: column.kind for column in index.describe_columns()}


def test_the_fields_of_a_file_and_of_a_message(build, folder):
    index = build("corpus", folder)
    filled = {hit.key: {name: cell for name, cell in hit.fields.items() if cell} for hit in index.query("rent")}
    assert filled["2024/1999.md"] == {
        "path": "2024/1999.md",
        "type": "md",
        "size": "11",
        "modified": "2024-01-01T00:00:00Z",
    }
    assert filled["archive/page.html"]["title"] == "Tides"
    assert [filled["letter.eml"][name] for name in ("type", "title", "subject", "to", "date")] == [
        "mail",
        "Budget",
        "Budget",
        "bob@example.org",
        "2021-01-04T09:00:00+01:00",
    ]


@pytest.mark.parametrize(
    ("condition", "found"),
    [
        ("modified>2024", ["archive/page.html", "letter.eml"]),
        ("from~ann", ["letter.eml"]),
        ("date<2022", ["letter.eml"]),
        ("path~2024/", ["2024/1999.md"]),
        ("type=html", ["archive/page.html"]),
        ("size<5", ["2023/tax-return.txt"]),
    ],
)
def test_conditions(build, folder, condition, found):
    assert sorted(keys(build("corpus", folder).query("rent", where=condition))) == found


def test_where_bare_words_are_looked_for(build, folder):
    index = build("corpus", folder)
    for word, key in [("tax", "2023/tax-return.txt"), ("1999", "2024/1999.md"), ("tides", "archive/page.html")]:
        assert keys(index.query(word)) == [key]
    for word in ("archive", "2023", "txt", "html", "mail"):
        with pytest.raises(vsatool.NotFound):
            index.query(word)
    assert keys(index.query("subject:budget")) == keys(index.query("title:budget")) == ["letter.eml"]
    assert keys(index.query(high="modified"))[0] == "letter.eml"


def test_a_subject_counts_once(build, folder):
    score = build("corpus", folder).query("budget")[0].score
    index = build("corpus", folder)
    assert index.query("budget", weight={"subject": 1})[0].score > score
    assert build("corpus", folder, ignore="title").query("budget")


def test_kinds_are_never_guessed(build, refused):
    for number in range(30):
        write(f"in/{number}", "ship")
        write(f"in/{number}.html", f"<title>{1990 + number}</title>ship")
    assert kinds(build("corpus", "in")) == {
        "path": "path",
        "title": "text",
        "type": "label",
        "size": "number",
        "modified": "date",
    }
    refused("index-corpus in -o s.vsa --type size=category", "--type", "'size'")


def test_only_whole_files_have_fields(build):
    path = write("a.txt", "one\ntwo\n")
    assert kinds(build("corpus", path)) == {}
    os.utime(path, (0, 0))
    assert not vsatool.index_corpus(path, "corpus.vsa").built
    assert build("corpus", path, unit="file").query("two")[0].fields["modified"] == "1970-01-01T00:00:00Z"
    assert keys(build("corpus", path.rename("b.txt"), unit="file").query("two")) == ["b.txt"]


def test_a_records_own_keys_win(build, folder):
    write("in/shirts.jsonl", '{"id": "shirt", "text": "rent", "Title": "Tides", "size": "XL"}\n')
    index = build("corpus", folder)
    assert keys(index.query(where="size=XL")) == ["shirt"]
    assert keys(index.query(where="size_=11")) == ["2024/1999.md"]
    assert sorted(keys(index.query("title:tides"))) == ["archive/page.html", "shirt"]


def test_an_ignored_time_changes_nothing(build, folder):
    assert "modified" not in kinds(build("corpus", folder, ignore="modified"))
    os.utime(folder / "letter.eml", (0, 0))
    assert not vsatool.index_corpus(folder, "corpus.vsa", vsatool.CorpusSettings(ignore="modified")).built


@pytest.mark.parametrize(("seconds", "year"), [(-86_400, "1969"), (10_000_000_000, "2286")])
def test_a_file_may_claim_any_year(build, monkeypatch, seconds, year):
    monkeypatch.setattr("vsatool.readers.watching._CLOCK_TICK", 0)
    path = write("in/a.txt", "ship")
    os.utime(path, (0, seconds))
    if path.stat().st_mtime != seconds:
        pytest.skip("the file system cannot keep that time")
    assert keys(build("corpus", "in").query(where=f"modified={year}")) == ["a.txt"]


def test_the_time_zone_changes_nothing(folder):
    for zone in ("UTC0", "JST-9"):
        assert process(VSATOOL, "index-corpus", folder, "-o", zone, env={"TZ": zone}).status == 0
    assert Path("UTC0").read_bytes() == Path("JST-9").read_bytes()


@pytest.mark.parametrize(("field", "word"), [("from", "ann"), ("to", "carla"), ("to", "dev"), ("subject", "budget")])
def test_an_ignored_header_is_nowhere(build, field, word):
    write("in/a.eml", "Cc: carla@example.org\nBcc: dev@example.org\n" + message("Budget", "rent"))
    [hit] = build("corpus", Path("in")).query(word)
    assert hit.snippet == "rent" and word in hit.fields[field].lower()
    with pytest.raises(vsatool.NotFound, match="not in the store"):
        build("corpus", Path("in"), ignore=field).query(word)
    assert word.encode() not in Path("corpus.vsa.vsatool-cache").read_bytes().lower()


def test_mail_with_no_body(build):
    assert keys(build("corpus", write("a.eml", message("Budget", ""))).query("budget")) == ["a.eml"]


@pytest.mark.parametrize(("size", "found"), [("1kB", 2), ("1KiB", 1), ("1k", 2), ("0.002 MB", 1), ("1010", 1)])
def test_a_size_with_a_unit(build, size, found):
    for length in (900, 1010, 3000):
        write(f"in/{length}.txt", "a " * (length // 2))
    assert len(build("corpus", Path("in")).query(where=f"size>{size}")) == found
