"""Finding a file by its name, and a record by its file."""

import json
from pathlib import Path

import pytest
from readers.extracting import pdf_of
from readers.mocks import mbox, message

import vsatool
from vsatool import NotFound

from support import keys, write

FILES = {
    "flat/lease.pdf": pdf_of(["rent"]),
    "flat/lease.txt": "lease lease",
    "flat/old lease.pdf": pdf_of(["rent"]),
    "notes/index.md": "lease.pdf lease.pdf main.py main.py Makefile Makefile to do.txt to do.txt",
    "notes/TaxReturn2023.txt": "owed nothing",
    "code/main.py": "pass",
    "code/Makefile": "all",
    "page.html": "<p>rent",
    "to do.txt": "",
    "work": mbox([message("Hello", "rent")]),
}


@pytest.fixture
def index(build, small_shards):
    for name, content in FILES.items():
        write(f"in/{name}", content)
    return build("corpus", Path("in"))


def test_a_full_name_comes_first(index):
    for path in ["flat/lease.pdf", "flat/old lease.pdf", "code/main.py", "code/Makefile", "to do.txt"]:
        name = Path(path).name
        for query in (name, name.upper(), f'"{name}"', f'path:"{name}"', path):
            hits = index.query(query, explain=True)
            assert (hits[0].key, hits.notes) == (path, ()), query
            assert sum(hits[0].extra["explain"].values()) == pytest.approx(hits[0].score)
    assert keys(index.query("rent lease.pdf"))[0] == "flat/lease.pdf"
    assert "flat/lease.pdf" not in keys(index.query("rent -lease.pdf"))
    assert "to do.txt" in keys(index.query("to do.txt", high="size"))


def test_only_a_named_path_has_folders_and_suffixes(index):
    assert keys(index.query("pdf")) == ["notes/index.md"]
    assert set(keys(index.query("path:notes"))) == {name for name in FILES if name.startswith("notes/")}
    assert keys(index.query("path:work")) == ["work#1"]
    assert keys(index.query("rent -flat -work -html")) == keys(index.query("rent"))
    for word in ("html", "notes", "work"):
        with pytest.raises(NotFound, match=f"try path:{word}"):
            index.query(word)


def test_words_that_are_run_together(index):
    for query in ("tax return", '"tax return"', "2023", "taxreturn2023", "path:tax"):
        assert keys(index.query(query)) == ["notes/TaxReturn2023.txt"]


def test_a_skipped_file_is_named(build):
    write("in/a.txt", "a certificate")
    write("in/BirthCertificate.pdf", pdf_of(None))
    for number in range(150):
        write(f"in/photos/holiday {number}.png", b"\x89PNG")
    index = build("corpus", Path("in"))
    assert "BirthCertificate.pdf (a scan with no text)" in index.query("birth certificates").notes[0]
    with pytest.raises(NotFound, match=r"skipped photos/holiday 99.png \(not text\)"):
        index.query("holiday 99")
    with pytest.raises(NotFound, match="and 147 more"):
        index.query("holi*")
    with pytest.raises(NotFound) as error:
        index.query("birth holiday")
    assert "skipped" not in str(error.value)


def records(*ids):
    return "".join(json.dumps({"id": key, "text": f"one\ntwo\nword {key}"}) + "\n" for key in ids)


@pytest.mark.parametrize("ignore", [(), ("path",)])
def test_a_record_has_its_file_and_line(build, small_shards, ignore):
    ids = [f"k{number}" for number in range(40)]
    write("in/b.csv", 'id,text\nx,"one\ntwo"\ny,word\n')
    write("in/c.json", '[{"id": "z", "text": "word"}]')
    for first_line in (1, 3):
        write("in/news.jsonl", "\n" * (first_line - 1) + records(*ids))
        index = build("corpus", Path("in"), ignore=ignore)
        hits = index.query("word", k=99)
        lines = {key: line for line, key in enumerate(ids, first_line)}
        assert {hit.key: hit.line for hit in hits} == {**lines, "y": 4, "z": None}
    if not ignore:
        assert index.query("k7")[0].fields == {"path": "news.jsonl"} and hits.places == ("line",)
        assert len(index.query("word -news", k=99)) == len(hits)


def test_a_log_among_documents_is_text(build):
    write("in/a.txt", "calm")
    write("in/log.jsonl", '{"level": "info", "context": "up"}\n{"level": "error", "context": "disk"}\n')
    write("in/posts.jsonl", records("p"))
    index = build("corpus", Path("in"))
    assert [(hit.key, hit.line) for hit in index.query("disk")] == [("log.jsonl", 2)]
    assert keys(index.query("word")) == ["p"]


def test_a_repeated_key_is_named_and_is_news_once(small_shards):
    def new_warnings(*ids):
        write("in/b.jsonl", records(*ids))
        report = vsatool.index_corpus("in", "s.vsa")
        assert "such as 'k25'" in report.warnings[0]
        return report.new_warnings

    write("in/a.jsonl", records(*(f"k{number}" for number in range(30))))
    assert new_warnings("k25")
    assert not new_warnings("k25", "other")
    assert new_warnings("k25", "k26")
    assert new_warnings("k25", "k26", "k26")
