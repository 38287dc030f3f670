"""Encodings, compression, zips and workbooks."""

import bz2
import gzip
import lzma
import pickle
import zipfile
from datetime import time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import zstandard

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.files import sources
from vsatool.readers.files.shards import after_last_line, cut_into_shards
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

TEXT = "city,n\nZürich,1\nMálaga,2\n"
COLUMNS = {"city": ["Zürich", "Málaga"], "n": ["1", "2"]}
PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]


def read(given, **settings):
    if isinstance(given, bytes):
        Path("t").write_bytes(given)
        given = "t"
    batch, notes, _ = read_table(given, ReadingSettings(**settings))
    columns = batch.columns
    return {name: cells.expanded() for name, cells in columns.items()}, " ".join(map(str, notes))


def zipped(members):
    with zipfile.ZipFile("t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "t.zip"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf_16", "utf-16-be", "utf-32", "utf-32-le", "cp437", "mac_roman"])
def test_pythons_encodings_can_be_named(encoding):
    assert read(TEXT.encode(encoding), encoding=encoding) == (COLUMNS, "")


def test_a_stray_byte_spoils_nothing_else(monkeypatch):
    monkeypatch.setattr(sources, "_READ_BYTES", 3)
    data = TEXT.encode() + "Orléans €,3\n".encode("cp1252")
    columns, notes = read(data)
    assert columns["city"] == ["Zürich", "Málaga", "Orléans €"]
    assert "cp1252" in notes
    with pytest.raises(VsaError, match="not valid"):
        read(data, encoding="utf-8")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_workers_read_their_own_few_lines(ending):
    text = ending * 50 + "é" * 200 + ending
    Path("t").write_bytes(text.encode("utf-8-sig"))
    with sources.opened("t") as source:
        [whole] = cut_into_shards(source, after_last_line, 1000)
    shards = [pickle.loads(pickle.dumps(shard)) for shard in whole.split(8)]
    assert all(shard.data is None and shard.line_breaks <= 8 for shard in shards)
    assert b"".join(shard.read() for shard in shards) == text.encode()
    assert shards[-1].first_line + shards[-1].line_breaks == 52


@pytest.mark.parametrize("pack", PACKERS)
def test_every_stream_is_read_and_damage_is_refused(pack):
    first, second = pack(TEXT.encode()[:9]), pack(TEXT.encode()[9:])
    assert read(pack(b"") + first + second) == (COLUMNS, "")
    for rest in (second[:-3], b"X" + second[1:], second + b"junk", second + b"j"):
        with pytest.raises(VsaError, match="cannot be read"):
            read(first + rest)


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_padding(pack):
    assert read(pack(TEXT.encode()[:9]) + bytes(8) + pack(TEXT.encode()[9:]) + bytes(4)) == (COLUMNS, "")


def test_zips(monkeypatch):
    columns, notes = read(zipped({"d/t.csv": TEXT, "README.md": "x", "__MACOSX/d/._t.csv": "x"}))
    assert columns == COLUMNS
    assert "README.md" in notes
    with pytest.raises(VsaError, match=r"t\.csv.*license_plates\.csv"):
        read(zipped({"t.csv": TEXT, "license_plates.csv": TEXT}))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    for members in ({"t.csv": "\n" * 10**6}, {"mimetype": "", "content.xml": " " * 10**6}):
        with pytest.raises(VsaError, match="unpacks to"):
            read(zipped(members))


def test_the_first_sheet_that_shows_a_table_is_read_as_shown():
    book = openpyxl.Workbook()
    book.active.append(["Figures for the year"])
    book.active.append(["Ask the office before you pass them on."])
    hidden = book.create_sheet("lookup")
    hidden.sheet_state = "hidden"
    hidden.append(["a", "b"])
    hidden.append([1, 2])
    sheet = book.create_sheet("figures")
    sheet.append(["padded", "day", "zip", "at", "took", "remark", "sum", "fault"])
    sheet.append([0.5, 45292, 5011234, time(9, 58), timedelta(hours=26, minutes=10), "a_x000D_\nb", "=1+1", "#N/A"])
    sheet["A2"].number_format = "0.0_%"
    sheet["B2"]._style = openpyxl.styles.cell_style.StyleArray([0, 0, 0, 31, 0, 0, 0, 0, 0])
    sheet["C2"].number_format = "00000\\-0000"
    book.save("t.xlsx")
    columns, notes = read("t.xlsx", header_row=1)
    row = [cell for [cell] in columns.values()]
    assert row == ["0.5", "2024-01-01", "00501-1234", "09:58:00", "26:10:00", "a\nb", "", "#N/A"]
    assert "'figures'" in notes and "no saved value" in notes


def test_a_far_cell_is_refused_before_room_is_made_for_it():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save("t.xlsx")
    with pytest.raises(VsaError, match="limit"):
        read("t.xlsx")


def test_periods_durations_and_nested_bytes():
    index = pd.period_range("2020-01", periods=1, freq="M", name="month")
    frame = pd.DataFrame({"took": [timedelta(hours=26, seconds=0.5)], "raw": [[[b"ab"]]]}, index=index)
    frame.to_parquet("t.parquet")
    expected = {"month": ["2020-01"], "took": ["1 days 02:00:00.500000"], "raw": ['[["ab"]]']}
    assert read(frame) == read("t.parquet") == (expected, "")


def test_an_open_document_sheet():
    cell = '<table:table-cell office:value-type="{}" {}><text:p>{}</text:p></table:table-cell>'.format
    header = "".join(cell("string", "", name) for name in "abcd")
    row = cell("percentage", 'office:value="0.15" table:number-columns-repeated="2"', "15%")
    row += cell("float", 'office:value="501"', "00501") + cell("time", 'office:time-value="PT26H10M00S"', "26:10")
    content = (
        f'<office:document-content><table:table table:name="s"><table:table-row>{header}</table:table-row>'
        f'<table:table-row table:number-rows-repeated="2">{row}</table:table-row>'
        "</table:table></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    columns, _ = read(zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content}))
    assert columns == {"a": ["15%"] * 2, "b": ["15%"] * 2, "c": ["00501"] * 2, "d": ["26:10:00"] * 2}


def test_a_short_list_is_no_cover_note():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"Full name": ["Ann Lee", "Bo Chan"]}).to_excel(book, sheet_name="people", index=False)
        pd.DataFrame(COLUMNS).to_excel(book, sheet_name="cities", index=False)
    columns, _ = read("t.xlsx")
    assert list(columns) == ["Full name"]
