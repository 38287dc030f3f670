"""A zip or tar is read as the folder that it would unpack to."""

import gzip
import io
import random
import tarfile
from pathlib import Path

import pytest
from readers.extracting import fixture, zipped
from readers.reading import corpus_batches

import vsatool
from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers import documents
from vsatool.readers.formats.corpus.archive import ArchiveReader
from vsatool.readers.formats.corpus.mbox import MboxReader

from support import write

FILES = {
    "a.txt": b"red ship",
    "b/c.md": b"---\ntitle: Sea\n---\n*blue* sea",
    "b/d.docx": fixture("harbour.docx"),
    "b/e.txt.gz": gzip.compress(b"green"),
    "b/é.jsonl": b'{"text": "one"}\n{"text": "two"}\n',
    "build/f.txt": b"left out",
    "g.log": b"left out",
    "h.png": b"\x89PNG\0",
    "i/.env": b"hidden",
}


def tarred(files, compression=""):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(f"./{name}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def read(path, **settings):
    batches = corpus_batches(path, **settings)
    texts = {key: text for batch in batches for key, text in zip(batch.keys, batch.texts, strict=True)}
    return texts, {note.label: note.text for batch in batches for note in batch.file_notes}


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("x.zip", zipped(FILES)),
        ("x.tar", tarred(FILES)),
        ("x.tgz", tarred(FILES, "gz")),
        ("x.tar.xz", tarred(FILES, "xz")),
    ],
    ids=["zip", "tar", "gz", "xz"],
)
def test_an_archive_equals_its_folder(name, data, is_named):
    for path, content in FILES.items():
        if not path.startswith(("build/", "g.log")):
            write(f"unpacked/{name}/{path}", content)
    archive = write(f"in/{name}", data)
    texts, causes = read(archive if is_named else "in", exclude=["build/", "*.log"])
    assert texts == read("unpacked")[0]
    assert len(texts) == 6
    assert causes == {f"{name}/h.png": "not text", f"{name}/i/.env": "hidden"}


def test_nested_archives():
    data = zipped({"a.txt": "deep"})
    for _ in range(3):
        data = zipped({"a.txt": "ship", "x.zip": data})
    write("in/x.zip", data)
    texts, causes = read("in")
    assert list(texts) == ["x.zip/a.txt", "x.zip/x.zip/a.txt", "x.zip/x.zip/x.zip/a.txt"]
    assert causes == {"x.zip/x.zip/x.zip/x.zip": "nested past the limit of 3 archives"}


def test_damage_is_reported():
    write("in/a.zip", zipped({"a.txt": "red ship", "b.txt": "sea"}).replace(b"a.txt", b"A.txt", 1))
    write("in/b.tar", tarred({"a.txt": b"red", "b.txt": b"sea"}).replace(b"b.txt", b"B.txt"))
    write("in/c.tgz", tarred(FILES, "gz")[:-20])
    write("in/d.zip", zipped(FILES)[:-30])
    write("in/e.tar", tarred({"a.txt": b"red", "b.txt": b"sea"})[:1100])
    texts, causes = read("in")
    assert texts == {"a.zip/b.txt": b"sea"}
    assert list(causes) == ["a.zip/a.txt", "b.tar", "c.tgz", "d.zip", "e.tar"]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.tgz"])
def test_a_bomb_is_refused(monkeypatch, name):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    data = b" " * 10**6
    packed = {"a.txt": data, "a.txt.gz": gzip.compress(data), "a.tgz": tarred({"a.txt": data}, "gz")}
    with pytest.raises(VsaError, match="unpacks past the limit"):
        read(write("x.zip", zipped({name: packed[name], "b.txt": "sea"})))


def test_garbled_archives_never_stop_a_folder():
    generator = random.Random(0)
    files = {"a.txt": b"red ship", "b/é.txt": b"blue sea"}
    for number in range(600):
        suffix, data = ("zip", bytearray(zipped(files))) if number % 3 else ("tar", bytearray(tarred(files)[:3500]))
        for _ in range(3):
            data[generator.randrange(len(data))] = generator.randrange(256)
        write(f"in/{number}.{suffix}", bytes(data))
    write("in/z.txt", "sound")
    assert read("in")[0]["z.txt"] == b"sound"


def test_an_archive_leaves_a_folder_of_records_as_it_is():
    write("in/a.csv", "id,text\nx,red ship\n")
    write("in/b.zip", zipped({"b.csv": "id,text\ny,blue sea\n"}))
    assert read("in")[0] == {"x": b"red ship", "y": b"blue sea"}


def test_an_unchanged_archive_is_not_opened(build, monkeypatch):
    write("in/x.zip", zipped({"a.txt": "ship", "b.png": random.Random(0).randbytes(100_000)}))
    write("in/y.txt", "sea")
    build("corpus", "in")
    monkeypatch.delattr(ArchiveReader, "_members")
    write("in/y.txt", "lake")
    assert [hit.key for hit in build("corpus", "in").query("ship")] == ["x.zip/a.txt"]


@pytest.mark.parametrize("is_named", [False, True])
def test_large_archives_and_mailboxes_are_opened_only_when_needed(monkeypatch, is_named):
    monkeypatch.setattr(documents, "SHARD_BYTES", 60_000)
    notes = {f"{number}.md": b"---\nstars: %d\n---\n" % number + b"ship " * 2000 for number in range(12)}
    message = "From ann Mon Jan  4 08:00:05 2021\nSubject: %d\n\n" + "mast " * 2000 + "\n\n"
    write("in/a.md", "sea")
    write("in/b.tar", tarred(notes))
    write("in/c.mbox", "".join(message % number for number in range(12)))
    write("in/d.md", "sea")
    given = sorted(Path("in").iterdir()) if is_named else "in"

    def check(may_open):
        with monkeypatch.context() as patch:
            if not may_open:
                patch.setattr(ArchiveReader, "document_parts", None)
                patch.setattr(MboxReader, "document_parts", None)
            assert vsatool.index_corpus(given, "a.vsa").built
        vsatool.index_corpus(given, "fresh.vsa", force=True)
        assert Path("a.vsa").read_bytes() == Path("fresh.vsa").read_bytes()

    check(may_open=True)
    for name in "ad":
        write(f"in/{name}.md", "a lake")
        check(may_open=False)
    write("in/a.md", "---\nstars: many\ncolour: red\n---\nlake")  # which changes every segment's fields
    check(may_open=True)
    write("in/b.tar", tarred(notes | {"3.md": b"boat"}))
    check(may_open=True)


def test_mail_that_mh_has_deleted_is_skipped():
    files = {"1": b"live", ",2": b"deleted", ",2 b": b"other"}
    for name, data in files.items():
        write(f"in/{name}", data)
    write("in/x.zip", zipped(files))
    assert sorted(read("in")[0]) == [",2 b", "1", "x.zip/,2 b", "x.zip/1"]


def test_a_forgotten_exclude_does_not_expose_a_file(build):
    path = write("x.zip", zipped(FILES))
    build("corpus", path, exclude="*.log")
    build("corpus", path, exclude=["*.log", "build/"])
    with pytest.raises(VsaError, match="from an archive"):
        build("corpus", path)
