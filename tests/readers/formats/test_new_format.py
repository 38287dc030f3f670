"""A format is one new file, and then serves every kind of build."""

from pathlib import Path

import pytest
from readers.reading import corpus_batches, table_batches, texts_of

from vsatool import VsaError

from support import ROOT, write

# A binary format: magic bytes, and then names and cells, two to a row, with a NUL after each.
ROWS = r"""
from vsatool.core.batch import Batch
from vsatool.readers.batching import places_in, ready_parts
from vsatool.readers.typed_cells import typed_cells
from vsatool.readers.reader import Format, Rank, RowReader

class PairsReader(RowReader):
    def __init__(self, probe):
        with probe.source.open() as file:
            _, *self.cells, _ = file.read().decode().split("\0")
        super().__init__(probe.source, self.cells[:2])

    def table_parts(self, part_bytes):
        columns = {name: typed_cells(self.cells[2 + at :: 2]) for at, name in enumerate(self.names)}
        places = places_in(self.source.label, "row", range(1, len(self.cells) // 2))
        return ready_parts(Batch(columns, places), part_bytes)

FORMAT = Format(Rank.MAGIC, lambda probe: probe.source.magic.startswith(b"PAIRS\0"), PairsReader)
"""

# A binary format of one document: its title, a NUL, and its text.
DOCUMENTS = r"""
from typing import NamedTuple

from vsatool.core.batch import Batch
from vsatool.readers.batching import places_in
from vsatool.readers.typed_cells import typed_cells
from vsatool.readers.reader import DocumentReader, Documents, Format, Rank

class Memo(NamedTuple):
    label: str
    data: bytes
    size: int

    def read(self):
        title, text = self.data.split(b"\0")
        fields = Batch({"title": typed_cells([title.decode()])}, places_in(self.label, "item", [1]))
        return Documents([self.label], [text], fields)

class MemoReader(DocumentReader):
    def document_parts(self, part_bytes, layout):
        with self.source.open() as file:
            data = file.read()
        yield Memo(self.source.label, data, len(data))

def recognises(probe):
    return probe.source.suffix == ".memo"

FORMAT = Format(Rank.SUFFIX, recognises, lambda probe: MemoReader(probe.source), read_in_folders=True)
"""


def test_a_format_of_rows(add_format, build):
    add_format(ROWS)
    path = write("t.bin", "PAIRS\0id\0text\0a\0red ship\0b\0red sea\0")
    assert len(build("table", path)) == 2
    assert [hit.key for hit in build("corpus", path).query("sea")] == ["b"]
    assert len(build("te", path, min_count=1)) == 3


def test_a_format_of_documents(add_format):
    add_format(DOCUMENTS)
    write("docs/a.memo", "Ships\0red ship")
    write("docs/b.txt", "blue sea")
    [documents] = corpus_batches(Path("docs"))
    assert (documents.keys, documents.texts) == (["a.memo", "b.txt"], [b"red ship", b"blue sea"])
    assert texts_of(documents.fields.columns) == {"title": ["Ships", ""]}
    with pytest.raises(VsaError, match="holds documents"):
        table_batches("docs/a.memo")


def test_the_example_in_the_docs(add_format, build):
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    add_format(next(block for block in page.split("```") if "FORMAT = " in block).removeprefix("python"))
    index = build("table", write("t.ini", "[web]\nport = 80\n[db]\nport = 5432\nuser = ann\n"), key="section")
    assert index.query(high="port")[0].fields == {"section": "db", "port": "5432", "user": "ann"}


def test_the_example_of_an_extractor_in_the_docs(add_format, build, monkeypatch):
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    code = next(block for block in page.split("```") if "= document_format(" in block).removeprefix("python")
    monkeypatch.syspath_prepend(write("importable/lyrics.py", code).parent.resolve())
    add_format("from lyrics import FORMAT")
    write("in/a.lrc", "[ti:Tides]\n[00:01.00]sea\n[00:02.50]level")
    write("in/b.lrc", "sea level")
    [hit] = build("corpus", "in").query('"sea level"')
    assert (hit.key, hit.fields["title"], hit.fields["type"]) == ("a.lrc", "Tides", "lyrics")
