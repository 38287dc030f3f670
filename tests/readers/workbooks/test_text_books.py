"""Tables in HTML and SpreadsheetML, and other files whose suffix belies them."""

from pathlib import Path

import openpyxl
import pytest
from readers.reading import corpus_batches, texts_of

from vsatool.core.errors import VsaError
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

ROWS = "<tr><th>k<th>v<tr><td>é<td>1<tr><td>b<td>9"
TABLE = f"<table>{ROWS}</table>"
BOOK = """<?xml version="1.0"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Styles><Style ss:ID="p"><NumberFormat ss:Format="0.0%"/></Style></Styles>
<Worksheet ss:Name="One"><Table>{}</Table></Worksheet></Workbook>"""


def read(data, name="t.xls", **settings):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return texts_of(read_table(name, ReadingSettings(**settings)).batch.columns)


def cell(text, data_type="String", attributes=""):
    return f'<Cell {attributes}><Data ss:Type="{data_type}">{text}</Data></Cell>'


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.encode("utf-16"),
        TABLE.replace("<tr><th>k<th>v", "<thead><th>k<th>v</thead>"),
        ("\r\n" + TABLE).encode("utf-8-sig"),
        f'<meta charset="macintosh">{TABLE}'.encode("mac-roman"),
        f"<style>td {{color: red}}</style><div>{TABLE}</div>",
        f"<html><table><tr><td>{TABLE}</td></tr></table>",
        f"<html><table><tr><td>Report of today</table>{TABLE}",
        f"<table>{ROWS}<![if supportMisalignedColumns]><tr style='display:none'><td><td></tr><![endif]></table>",
        "<table><thead><tr><th>k<th>v<tfoot><tr><td>b<td>9<tbody><tr><td><b>&eacute;</b><td>&nbsp;1</table>",
        TABLE.replace("<td>9", '<td><span style="display: none">009</span><!-- x -->9'),
        "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=B\n\n"
        f"--B\nContent-Type: text/html\n\n{TABLE}\n--B--",
        "k\tv\r\né\t1\r\nb\t9\r\n".encode("utf-16"),
        "k;v\né;1\nb;9\n",
    ],
)
@pytest.mark.parametrize("name", ["t.xls", "t.csv", "t.html"])
def test_the_content_decides(data, name):
    assert read(data, name) == {"k": ["é", "b"], "v": ["1", "9"]}


@pytest.mark.parametrize("name", ["t.csv", "t.xls"])
def test_a_workbook_under_another_suffix(name):
    book = openpyxl.Workbook()
    for row in [["k", "v"], ["a", 1], ["k", "v"], ["b", 9]]:
        book.active.append(row)
    book.save(name)
    assert read(Path(name).read_bytes(), name) == {"k": ["a", "b"], "v": ["1", "9"]}


def test_names_in_angle_brackets_are_no_markup():
    assert read("<TICKER>,<CLOSE>\nA,1\nB,9\n")["<CLOSE>"] == ["1", "9"]


def test_spans():
    page = """<table><tr><th rowspan=2>area<th rowspan=2>k<th colspan=2>Men<th colspan=2>Women
    <tr><th>old<th>young<th>old<th>young
    <tr><td rowspan=2>North<td>a<br>z<td>1<td>2<td>3<td>4<sup>1</sup>
    <tr><td>b<td colspan=2>5<td>7<td>8</table>"""
    columns = read(page)
    assert columns["area"] == ["North", "North"]
    assert columns["k"] == ["a\nz", "b"]
    assert columns["Men young"] == ["2", ""]
    assert columns["Women young"] == ["4¹", "8"]


def test_tables_are_sheets():
    page = TABLE + TABLE.replace("9", "7") + TABLE.replace("<table>", "<table><caption>Last</caption>")
    assert read(page, sheet=["Table 2", "last"])["v"] == ["1", "7", "1", "9"]


def test_spreadsheet_ml():
    rows = [
        cell("k") + cell("v") + cell("share") + cell("day"),
        cell("a", attributes='ss:MergeDown="1"')
        + cell("0.15", "Number", 'ss:Index="3" ss:StyleID="p"')
        + cell("2024-03-01T00:00:00.000", "DateTime"),
        cell("1.5", "Number", 'ss:Index="2" ss:MergeAcross="1"') + cell("2024-03-02T09:30:00.000", "DateTime"),
    ]
    assert read(BOOK.format("".join(f"<Row>{row}</Row>" for row in rows))) == {
        "k": ["a", "a"],
        "v": ["", "1.5"],
        "share": ["15%", ""],
        "day": ["2024-03-01", "2024-03-02 09:30:00"],
    }


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("<html><p>Please log in</p></html>", "holds no table"),
        ('<?xml version="1.0"?>\n<rows><row k="a"/></rows>', "holds no table"),
        (BOOK.format("<Row>")[:-20], "cannot be read"),
        ("<table>" + ("<tr>" + "<td colspan=1000>x" * 9) * 2000, "limit of 8,388,608 cells"),
        (BOOK.format("<Row>" + cell("a", attributes='ss:Index="999999999"') + "</Row>"), "10,000 columns"),
    ],
    ids=range(5),
)
def test_refusals(data, cause):
    with pytest.raises(VsaError, match=cause):
        read(data)


@pytest.mark.parametrize(("name", "count"), [("t.html", 1), ("t.xls", 2)])
def test_to_a_corpus_a_page_is_a_document(name, count):
    Path(name).write_text(TABLE.replace("<th>k", "<th>text"), encoding="utf-8")
    assert sum(len(documents.keys) for documents in corpus_batches(name)) == count
