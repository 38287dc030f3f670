"""A build that reuses the last store gives the bytes of a fresh one, and does little of its work."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest
import zstandard
from readers.mocks import extractions, mbox, message

import vsatool
from vsatool import CorpusSettings, RunOptions, TableSettings, VsaError
from vsatool.build import reuse
from vsatool.readers.extraction import Extraction

from support import keys, write

CACHE = Path("s.vsa.vsatool-cache")


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr("vsatool.readers.tables.SHARD_BYTES", 600)
    monkeypatch.setattr("vsatool.readers.documents.SHARD_BYTES", 600)
    monkeypatch.setattr("vsatool.readers.folder_reading.BYTES_A_FILE_COSTS", 0)
    monkeypatch.setattr("vsatool.readers.watching._CLOCK_TICK", 0)


@pytest.fixture
def made(monkeypatch):
    """The segment builders that have run, one entry for each segment."""
    names = []

    def make(builders, part, make=reuse._build):
        names.extend(builder.func.__name__ for builder in builders)
        return make(builders, part)

    monkeypatch.setattr(reuse, "_build", make)
    return names


def record(chance, number):
    words = " ".join(f"w{chance.randrange(60)}" for _ in range(chance.randint(6, 12)))
    price = "tbd" if chance.random() < 0.01 else str(chance.randrange(1000))
    return {"id": f"r{number}", "text": words, "price": price, "colour": chance.choice(["red", "blue"])}


def save_folder(records, suffix=".txt"):
    wanted = {Path("in", row["id"][-1], row["id"] + suffix): row["text"] for row in records}
    for path in Path("in").rglob(f"*{suffix}"):
        if path not in wanted:
            path.unlink()
    for path, text in wanted.items():
        if not path.exists() or path.read_text() != text:
            write(path, text)
    return Path("in")


def save_csv(records):
    return write("in.csv", "id,text,price,colour\n" + "".join(",".join(row.values()) + "\n" for row in records))


def save_mbox(records, name="in.mbox"):
    return write(name, mbox(message(row["id"], row["text"]) for row in records))


SAVERS = {
    "folder": save_folder,
    "pages": lambda records: save_folder(records, ".html"),
    "mbox": save_mbox,
    "mbox in a folder": lambda records: save_mbox(records, "in/Inbox").parent,
    "lines": lambda records: write("in.txt", "".join(row["text"] + "\n" for row in records)),
    "json": lambda records: write("in.jsonl", "".join(json.dumps(row) + "\n" for row in records)),
    "bare json": lambda records: write(
        "in.jsonl", "".join(json.dumps(dict([*row.items()][:2])) + "\n" for row in records)
    ),
    "csv": save_csv,
}
BUILDS = {
    "corpus": (vsatool.index_corpus, CorpusSettings(stem="english")),
    "compact corpus": (vsatool.index_corpus, CorpusSettings(vectors_only=True, max_count=30)),
    "table": (vsatool.index_table, TableSettings(key="id")),
    "table without a key": (vsatool.index_table, TableSettings()),
    "compact table": (vsatool.index_table, TableSettings(key="id", vectors_only=True)),
}


def build(kind, source, store="s.vsa", **run):
    function, settings = BUILDS[kind]
    return function(source, store, settings, RunOptions(**run))


def check_equals_fresh(kind, source):
    build(kind, source, "fresh.vsa", force=True)
    assert Path("s.vsa").read_bytes() == Path("fresh.vsa").read_bytes()


@pytest.mark.parametrize(
    ("kind", "form"),
    [("corpus", form) for form in SAVERS]
    + [("compact corpus", "folder"), ("compact corpus", "mbox"), ("table", "json")]
    + [(kind, "csv") for kind in BUILDS if "table" in kind],
)
def test_random_edits_give_the_bytes_of_a_fresh_build(kind, form):
    chance = random.Random(kind + form)
    size, edits = (24, 4) if form == "pages" or "mbox" in form else (120, 8)  # extraction starts processes
    records = [record(chance, number) for number in range(size)]
    assert build(kind, SAVERS[form](records)).changes is None
    for number in range(size, size + edits):
        edit = chance.choice(["added", "changed", "removed"])
        place = chance.randrange(len(records))
        if edit == "added":
            records.insert(place, record(chance, number) | {"price": str(chance.choice([5, 5000]))})
        elif edit == "changed":
            records[place] = records[place] | {"text": record(chance, 0)["text"]}
        else:
            del records[place]
        source = SAVERS[form](records)
        report = build(kind, source)
        assert report.changes._asdict() == {"added": 0, "changed": 0, "removed": 0, edit: 1}
        check_equals_fresh(kind, source)


@pytest.mark.parametrize(
    ("kind", "form"), [("corpus", "folder"), ("corpus", "lines"), ("corpus", "bare json"), ("table", "csv")]
)
def test_an_early_removal_makes_few_segments_again(made, kind, form):
    chance = random.Random(0)
    records = [record(chance, number) | {"price": str(number % 7)} for number in range(400)]
    costly = "_index_text" if kind == "corpus" else "_store_cells"
    build(kind, SAVERS[form](records))
    segments = made.count(costly)
    made.clear()
    source = SAVERS[form](records[:5] + records[6:])
    build(kind, source)
    assert 1 <= made.count(costly) <= 4 < segments / 5
    made.clear()
    build(kind, source, force=True)
    assert made.count(costly) > segments - 3


def test_random_changes_to_a_mixed_folder_extract_only_what_is_new(mock_format):
    chance = random.Random(1)
    contents = [f"w{number} and more words" for number in range(30)] + ["locked away", "bug here"]
    for number in range(25):
        write(f"in/{number}.mock", contents[number])
    build("corpus", "in")
    for step in range(12):
        paths = sorted(Path("in").glob("*.mock"))
        held = {path.read_text() for path in paths}
        path = chance.choice(paths)
        edits = {
            "touch": lambda path: os.utime(path, (0, chance.randrange(2_000_000_000))),
            "rename": lambda path: path.rename(f"in/{chance.random()}.mock"),
            "remove": Path.unlink,
            "rewrite": lambda path: path.write_text(chance.choice(contents[20:])),
            "add mail": lambda path: write(path.with_suffix(".eml"), message("Hello", "news")),
            "add records": lambda path: write(path.with_suffix(".jsonl"), '{"text": "a", "size": "XL"}'),
        }
        edits[list(edits)[step % len(edits)]](path)
        new = {path.read_text() for path in Path("in").glob("*.mock")} - held
        extractions()
        assert build("corpus", "in").built
        assert extractions() == [content.split()[0] for content in new]
        check_equals_fresh("corpus", "in")


@pytest.mark.parametrize("messages", [2, 40], ids=["a small mailbox", "one that is cut"])
def test_an_unchanged_message_is_not_extracted_again(monkeypatch, messages):
    records = [record(random.Random(number), number) for number in range(messages)]
    build("corpus", save_mbox(records[1:], "in/Inbox").parent)
    asked = []
    run = Extraction.run
    monkeypatch.setattr(Extraction, "run", lambda pool, requests: asked.extend(requests) or run(pool, requests))
    build("corpus", save_mbox(records, "in/Inbox").parent)
    assert [request.data.decode() for request in asked] == [message("r0", records[0]["text"])]
    check_equals_fresh("corpus", "in")


def test_a_new_time_reaches_the_store_and_indexes_nothing(made):
    records = [record(random.Random(number), number) for number in range(60)]
    build("corpus", save_folder(records))
    made.clear()
    os.utime("in/3/r13.txt", (0, 86_400))
    assert build("corpus", "in").changes == (0, 1, 0)
    assert made == ["_outline", "_store_cells"]
    assert keys(vsatool.open("s.vsa").query(where="modified=1970-01-02")) == ["3/r13.txt"]
    check_equals_fresh("corpus", "in")


@pytest.mark.parametrize("cause", ["force", "another library", "a damaged store"])
def test_what_has_everything_extracted_again(mock_format, monkeypatch, cause):
    write("in/a.mock", "first")
    build("corpus", "in")
    if cause == "another library":
        monkeypatch.setattr("vsatool.build.session.library_versions", lambda: "newer")
        monkeypatch.setattr("vsatool.readers.extraction.library_versions", lambda: "newer")
    if cause == "a damaged store":
        flip_a_byte(Path("s.vsa"), 0.01)
    build("corpus", "in", force=cause == "force")
    assert extractions() == ["first", "first"]


def test_the_cache_holds_no_text_and_nothing_of_a_deleted_message():
    write("in/a.eml", message("confidential", "the plan"))
    write("in/b.eml", message("lunch", "sandwiches"))
    build("corpus", "in")
    os.remove("in/a.eml")
    build("corpus", "in")
    cache = zstandard.decompress(CACHE.read_bytes())
    assert b"lunch" in cache and b"confidential" not in cache and b"sandwiches" not in cache


def test_a_range_that_moves_makes_only_the_vectors_again(made):
    chance = random.Random(0)
    records = [record(chance, number) | {"price": str(number % 100)} for number in range(300)]
    build("table", save_csv(records))
    made.clear()
    source = save_csv([*records, record(chance, 300) | {"price": "120"}])
    build("table", source)
    assert made.count("_outline") <= 2 and made.count("_store_cells") <= 2 and made.count("encode_rows") > 10
    check_equals_fresh("table", source)


@pytest.fixture
def folder():
    chance = random.Random(0)
    source = save_folder([record(chance, number) for number in range(60)])
    build("corpus", source)
    return source


def flip_a_byte(path, share):
    data = bytearray(path.read_bytes())
    data[int(len(data) * share)] ^= 1
    path.write_bytes(data)


MISHAPS = {
    "no cache": CACHE.unlink,
    "a damaged cache": lambda: flip_a_byte(CACHE, 0.5),
    "a cut cache": lambda: os.truncate(CACHE, 100),
    "no store": Path("s.vsa").unlink,
    "a damaged store": lambda: flip_a_byte(Path("s.vsa"), 0.3),
    "another store": lambda: vsatool.index_corpus(["other"], "o.vsa") and shutil.copy("o.vsa", "s.vsa"),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_what_the_last_build_left_can_only_save_time(folder, mishap):
    MISHAPS[mishap]()
    write("in/new.txt", "news")
    assert build("corpus", folder).built
    check_equals_fresh("corpus", folder)


def test_an_unchanged_folder_is_not_read(folder, monkeypatch):
    monkeypatch.setattr("vsatool.readers.folder_reading._digests", None)
    assert not build("corpus", folder).built


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(folder):
    path = Path("in/3/r13.txt")
    status = path.stat()
    path.write_text("x" * status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert build("corpus", folder).changes == (0, 1, 0)


def test_what_is_deleted_leaves_no_text_behind():
    records = [record(random.Random(number), number) for number in range(60)]
    build("table", save_csv([records[0] | {"colour": "confidential"}, *records[1:]]))
    assert b"confidential" in zstandard.decompress(CACHE.read_bytes())
    build("table", save_csv(records[1:]))
    assert b"confidential" not in zstandard.decompress(CACHE.read_bytes())
    build("compact table", save_csv([records[0] | {"colour": "confidential"}, *records[1:]]))
    assert b"confidential" not in zstandard.decompress(CACHE.read_bytes())


def when_reading_starts(action):
    def progress(stage, done, total):
        if stage == "reading" and not done:
            action()

    return progress


def test_a_live_folder_builds(folder):
    def meddle():
        write("in/3/r13.txt", "rewritten")
        os.remove("in/4/r14.txt")
        write("in/late.txt", "late")

    report = build("corpus", folder, force=True, progress=when_reading_starts(meddle))
    assert [warning.split(" during")[0] for warning in report.warnings] == ["3/r13.txt: changed", "4/r14.txt: vanished"]
    assert keys(vsatool.open("s.vsa").query("rewritten")) == ["3/r13.txt"]
    assert build("corpus", folder).changes == (1, 0, 0)
    check_equals_fresh("corpus", folder)


def test_a_large_file_that_keeps_growing_is_left_for_the_next_build(folder):
    log = write("in/log.jsonl", "".join(json.dumps({"text": f"entry {number}"}) + "\n" for number in range(200)))

    def progress(stage, done, total):
        if stage == "reading":
            log.write_text(log.read_text() + '{"text": "more"}\n')

    report = build("corpus", folder, progress=progress)
    assert "log.jsonl: kept changing" in report.warnings[0]
    assert report.info["items"] == 60
    assert build("corpus", folder).info["items"] > 260


@pytest.mark.parametrize("during_the_build", [False, True])
def test_an_emptied_folder_never_replaces_the_store(folder, during_the_build):
    def empty():
        for path in list(folder.rglob("*.txt")):
            path.unlink()

    write("in/new.txt", "news")
    before = Path("s.vsa").read_bytes()
    if not during_the_build:
        empty()
    with pytest.raises(VsaError, match=r"emptied|holds no text files"):
        build("corpus", folder, progress=when_reading_starts(empty))
    assert Path("s.vsa").read_bytes() == before
