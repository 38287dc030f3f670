"""A zip or tar is read as the folder that it would unpack to."""

import gzip
import io
import random
import tarfile

import pytest
from readers.extracting import fixture, zipped
from readers.reading import corpus_batches

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.formats.archive import ArchiveReader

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


def test_a_forgotten_exclude_does_not_expose_a_file(build):
    path = write("x.zip", zipped(FILES))
    build("corpus", path, exclude="*.log")
    build("corpus", path, exclude=["*.log", "build/"])
    with pytest.raises(VsaError, match="from an archive"):
        build("corpus", path)
