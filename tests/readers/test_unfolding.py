"""Small files that stand for huge tables are refused by a named limit, and no library's crash ends the caller."""

import io
import posix
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import psutil
import pytest
import zstandard
from readers.reading import texts_of
from readers.test_limits import capped

import vsatool
from vsatool.core import limits
from vsatool.core.isolation import IsolatedProcess, ReaderLost
from vsatool.readers.extraction import Request, _extract, call_library
from vsatool.readers.formats import workbook
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

from support import write

LONG_TEXT = "word " * 6000
OASIS = "urn:oasis:names:tc:opendocument:xmlns"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")


def zipped(parts):
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def ods(*runs):
    """Each run is a text, and how many rows and columns repeat it."""
    rows = ""
    for text, height, width in runs:
        value_type = 'office:value-type="string"' if text else ""
        rows += (
            f'<table:table-row table:number-rows-repeated="{height}">'
            f'<table:table-cell {value_type} table:number-columns-repeated="{width}"><text:p>{text}</text:p>'
            "</table:table-cell></table:table-row>"
        )
    spaces = " ".join(f'xmlns:{prefix}="{OASIS}:{prefix}:1.0"' for prefix in ("office", "table", "text"))
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{rows}</table:table></office:spreadsheet></office:body></office:document-content>'
    )
    mime_type = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": mime_type, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def xlsx(cells):
    """With a second, small sheet."""
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.create_sheet("Second").append(["harbour"])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def xlsx_of_one_shared_text():
    archive = ZipFile(io.BytesIO(xlsx({"A1": "name"})))
    parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{LONG_TEXT}</t></si></sst>"
    rows = '<row><c t="s"><v>0</v></c></row>' * 50_000
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    return zipped(parts)


def repeated(start, piece, millions, end=""):
    million = zstandard.compress(piece.encode() * 1_000_000)
    return zstandard.compress(start.encode()) + million * millions + zstandard.compress(end.encode())


def assert_refused(line, limit):
    result = capped(line)
    assert result.status == 2
    assert limit in result.err


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        pytest.param("t.xlsx", xlsx_of_one_shared_text, "320 MiB of memory", marks=on_linux),
        pytest.param("t.ods", lambda: ods((LONG_TEXT, 500_000, 2)), "320 MiB of memory", marks=on_linux),
        ("t.ods", lambda: ods(("x", 1_000_000, 9)), "repeated cells pass the limit"),
        ("t.ods", lambda: ods(("", 999_999, 1), ("x", 1, 200)), "spans 1,000,000 rows and 200 columns"),
        ("t.xlsx", lambda: xlsx({"A1": "name", "T1048576": "x"}), "spans 1,048,576 rows and 20 columns"),
        ("t.csv.zst", lambda: repeated("", ",", 200), "10,000 columns"),
        ("t.csv.zst", lambda: repeated("a,b\n1,2\n3,4\n", ",", 200), "10,000 columns"),
        ("t.csv.zst", lambda: repeated("", "x", 20), "16,777,216 characters"),
        ("t.jsonl.zst", lambda: repeated('{"a":[', "[],", 30, "1]}"), "2,097,152 values"),
        ("t.jsonl.zst", lambda: repeated('{"a":"', "x", 20, '"}'), "16,777,216 characters"),
    ],
)
def test_a_table_past_a_limit(name, content, limit):
    write(name, content())
    assert_refused(f"index-table {name} -o s.vsa --jobs 1", limit)


@on_linux
@pytest.mark.parametrize("line", ["dedupe t.ods", "join t.ods t.ods", "index-corpus t.ods -o s.vsa"])
def test_other_commands(line):
    write("t.ods", ods((LONG_TEXT, 500_000, 2)))
    assert_refused(line, "320 MiB of memory")


@on_linux
def test_in_a_folder_only_that_sheet_is_lost(cli):
    write("in/t.xlsx", xlsx_of_one_shared_text())
    [warning] = vsatool.index_corpus("in", "s.vsa").warnings
    assert "320 MiB of memory" in warning
    assert "t.xlsx" in cli("query s.vsa harbour").out


@on_linux
def test_parquet():
    pyarrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    texts = pyarrow.DictionaryArray.from_arrays(np.zeros(200_000, np.int32), [LONG_TEXT])
    parquet.write_table(pyarrow.table({"a": texts}), "texts.parquet", store_schema=False)
    assert_refused("index-table texts.parquet -o s.vsa", "320 MiB of memory")
    parquet.write_table(pyarrow.table({"a": np.zeros(40_000_000, np.int8)}), "runs.parquet")
    assert_refused("index-table runs.parquet -o s.vsa", "1,000 times its own size")


@pytest.mark.parametrize(("name", "start", "end"), [("t.csv", 'a,b\n1,2\n3,"', '"\n'), ("t.jsonl", '{"b":"\\"', '"}')])
def test_separators_within_a_cell_are_not_counted(name, start, end):
    write(name, start + "x," * 4_000_000 + end)
    batch, _, _ = read_table(name, ReadingSettings(header_row=1))
    assert texts_of(batch.columns)["b"][-1].count(",") == 4_000_000


def test_a_stray_cell_within_the_limit_is_read_and_no_process_is_left():
    write("t.xlsx", xlsx({"B2": "name", "C2": "age", "B3": "Ann", "C3": 30, "B1048576": "Bob", "C1048576": 40}))
    children = psutil.Process().children()
    batch, _, _ = read_table("t.xlsx", ReadingSettings(header_row=2))
    assert texts_of(batch.columns) == {"name": ["Ann", "Bob"], "age": ["30", "40"]}
    assert psutil.Process().children() == children


def test_a_process_that_ends_is_an_error_and_the_next_call_starts_another():
    with IsolatedProcess() as process:
        with pytest.raises(vsatool.VsaError, match="book: its reader ended with status 3"):
            call_library(process, "book", limits.LIBRARY_BYTES, posix._exit, 3)
        assert call_library(process, "book", limits.LIBRARY_BYTES, abs, -1) == 1


def test_a_workbook_whose_reader_is_lost_is_tried_again(monkeypatch):
    def lost(*arguments):
        raise ReaderLost(": its reader was killed by signal 9")

    monkeypatch.setattr(IsolatedProcess, "call", lost)
    outcome = _extract(Request(workbook.EXTRACTOR, xlsx({"A1": "ship"}), None))
    assert outcome.fault == "its reader was killed by signal 9"
    assert outcome.may_pass
