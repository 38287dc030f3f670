"""Merged cells, currencies in number formats, and several sheets."""

import re
from zipfile import ZipFile

import openpyxl
import pytest
from readers.extracting import FIXTURES, zipped
from readers.reading import texts_of

from vsatool import VsaError
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

from support import keys, write


def workbook(rows, merges=(), name="t.xlsx"):
    return workbook_of({"Sheet": rows}, merges, name)


def workbook_of(sheets, merges=(), name="t.xlsx"):
    """A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(row, column, value).number_format = number_format
        for cell_range in merges:
            sheet.merge_cells(cell_range)
    book.save(name)
    return name


def read(given, **settings):
    batch, notes, _ = read_table(given, ReadingSettings(**settings))
    return texts_of(batch.columns), " ".join(notes)


SALES = [["region", "city", "sales"], ["North", "Leeds", 10], [None, "York", 20], [None, "Hull", 30]]


def test_a_cell_merged_down_is_in_each_of_its_rows(build):
    path = workbook(SALES, ["A2:A3"])
    assert read(path)[0]["region"] == ["North", "North", ""]
    assert sorted(keys(build("table", path, key="city").query(where="region=North"))) == ["Leeds", "York"]


@pytest.mark.parametrize("suffix", ["ods", "xls"])
def test_merged_cells_as_libreoffice_saves_them(suffix):
    columns, _ = read(FIXTURES / f"merged.{suffix}")
    assert columns["region"] == ["North", "North", "South", "South"]
    assert columns["year"] == ["2020", "2020", "2020", "2021"]


def test_a_total_counts_a_merged_number_once():
    rows = [["item", "freight"], ["a", 100], ["b", None], ["c", 50], ["Total", 150]]
    columns, notes = read(workbook(rows, ["B2:B3"]))
    assert columns == {"item": ["a", "b", "c"], "freight": ["100", "100", "50"]}
    assert "skipped a row of totals" in notes
    assert read("t.xlsx", all_rows=True)[0]["freight"] == ["100", "100", "50", "150"]


def test_merged_titles_names_and_notes_stay_out_of_the_rows():
    title, note = ["Sales by city"], ["Source: our own books"]
    rows = [title, [], ["region", "city", "sales"], [], [None, "Leeds", 10], ["South", "Bath", 20], [], note]
    columns, _ = read(workbook(rows, ["A1:C2", "A3:A5", "A8:C9"]))
    assert columns == {"region": ["", "South"], "city": ["Leeds", "Bath"], "sales": ["10", "20"]}


def test_a_merge_makes_no_row_and_fills_no_other_column():
    rows = [["a", "b", "c"], ["x", "y", 1], [], ["wide", None, 2], [None, None, 3]]
    columns, _ = read(workbook(rows, ["A2:A3", "B2:B3", "C2:C3", "A4:B5"]))
    assert columns == {"a": ["x", "wide", "wide"], "b": ["y", "", ""], "c": ["1", "2", "3"]}


def test_a_box_beside_the_table_is_not_repeated():
    rows = [["city", "sales"], ["Leeds", 10, None, "Draft"], ["York", 20], ["Hull", 30]]
    columns, _ = read(workbook(rows, ["D2:E4"]), header_row=1)
    assert columns["column 4"] == ["Draft", "", ""]


def prices(*cells):
    return [["item", "price"], *([f"item {letter}", cell] for letter, cell in zip("abcdef", cells, strict=False))]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ((5000, '"¥"0'), "¥5000"),
        ((-1.5, "[$€-407]#,##0.00;[Red]-[$€-407]#,##0.00"), "-€1.50"),
        ((1.125, '_-* #,##0.00\\ "€"_-;\\-* #,##0.00\\ "€"_-'), "€1.1250"),
        ((7, "£#,##0"), "£7"),
        ((90, "#,##0 [$SEK]"), "90 SEK"),
        ((90, '0 "CHF"'), "90 CHF"),
        ("€5", "€5"),
    ],
)
def test_mixed_currencies_are_written_out(cell, text):
    columns, _ = read(workbook(prices((100, '"$"#,##0_);\\("$"#,##0\\)'), 3, cell)))
    assert columns["price"] == ["$100", "3", text]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ((7, "$0.00"), "$7"),
        ((7, '0" Euro"'), "7 Euro"),
        ((7, "[$R-1C09] #,##0.00"), "7 ZAR"),
        ((7, '#,##0.00\\ "zł";\\-#,##0.00\\ "zł"'), "7 zł"),
        ((-7.5, '0.0" °C"'), "-7.5 °C"),
        ((1.125, "0.0\\ \\k\\g"), "1.1250 kg"),
        ((7, 'General" m²"'), "7 m2"),
        ((7, '0" min"'), "7 min"),
        ((7, '0"%"'), "7%"),
        ((7, '"£"0.00" DR";"£"0.00" CR"'), "£7 DR"),
        ((-7, '0.00" DR";0.00" CR"'), "7 CR"),
        ((7000, '"$"0,"K"'), "$7000"),
        ((7000, '0.0," kg"'), "7 kg"),
        ((1500, '0.0," t"'), "1.5 t"),
        ((1.5, '$0.0"M"'), "$1500000"),
        ((1.5, '0.0"M"'), "1.5 M"),
        ((1500000, '0.0,,"m"'), "1500000"),
        ((7, '0" k€"'), "€7000"),
        ((7, '0" TEUR"'), "7000 EUR"),
        ((7, '0" Mio. €"'), "€7000000"),
        *[((7, code), "7") for code in ("[$-409]0", '0 "PCS"', "0_€", '"No. "0', "[Red]0.00")],
    ],
)
def test_a_formats_currency_or_unit_counts(cell, text):
    assert read(workbook(prices(cell, 3)))[0]["price"] == [text, "3"]


@pytest.mark.parametrize("part", ["styles.xml", "workbook.xml", "sheet1.xml"])
def test_parts_are_found_by_their_relationships(part):
    with ZipFile(workbook(prices((0.15, "0%"), (45292, "yyyy-mm-dd"), (45293, "mm-dd-yy")))) as book:
        parts = {
            name.replace(part, "x.xml"): book.read(name).decode().replace(part, "x.xml") for name in book.namelist()
        }
    assert read(write("r.xlsx", zipped(parts)))[0]["price"] == ["15%", "2024-01-01", "2024-01-02"]


RESPELLINGS = {
    "prefixes": lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "no references": lambda xml: re.sub(r' r="\w+"', "", xml),
    "references last": lambda xml: re.sub(r'<c( r="\w+")([^/>]*)', r"<c\2\1", xml),
    "single quotes": lambda xml: xml.replace('"', "'"),
    "indented": lambda xml: re.sub(r"<(?=c |f>|v>|row )", "\n  <", xml),
    "a far cell that is empty": lambda xml: xml.replace(
        "</sheetData>", '<row r="1048576"><c r="XFD1048576" s="1"></c></row></sheetData>'
    ),
}


@pytest.mark.parametrize("block_bytes", [50, 1 << 20])
@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_a_sheets_xml_may_be_spelt_in_any_way(monkeypatch, respell, block_bytes):
    monkeypatch.setattr("vsatool.readers.workbooks.xlsx._READ_BYTES", block_bytes)
    rows = prices((1, "0%"), 1, True, (1, "000"), "=1+1", (1, "0%"))
    rows[0].append("shelf")
    rows[5].append("top")
    with ZipFile(workbook(rows, ["C6:C7"])) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    parts["xl/worksheets/sheet1.xml"] = respell(parts["xl/worksheets/sheet1.xml"])
    columns, notes = read(write("r.xlsx", zipped(parts)), header_row=1)
    assert columns["price"] == ["100%", "1", "True", "001", "", "100%"]
    assert columns["shelf"][-3:] == ["", "top", "top"]
    assert "(1, from row 6, column 2)" in notes


def test_styles_of_columns_and_rows_in_spreadsheet_ml():
    style = '<Style ID="{0}"><NumberFormat Format="{0}"/></Style>'.format
    styles = style("Percent") + style("Short Date") + '<Style ID="heir" Parent="Short Date"/>'
    cells = '<Cell><Data Type="Number">45292</Data></Cell><Cell><Data Type="Number">45293</Data></Cell>'
    table = f'<Column Index="2" StyleID="Percent"/><Row>{cells}</Row><Row StyleID="heir">{cells}</Row>'
    sheet = f'<Worksheet Name="s"><Table>{table}</Table></Worksheet>'
    path = write("t.xls", f"<Workbook ><Styles>{styles}</Styles>{sheet}</Workbook>")
    assert list(read(path, header_row=0)[0].values()) == [["45292", "2024-01-01"], ["4529300%", "2024-01-02"]]


def test_mixed_currencies_give_what_text_gives(cli):
    workbook(prices((100, '"$"0'), (5000, '"¥"0'), (200, '"$"0')))
    write("t.csv", "item,price\nitem a,$100\nitem b,¥5000\nitem c,$200\n")
    answers = []
    for name in ("t.xlsx", "t.csv"):
        assert "currencies are not converted" in cli(f"index-table {name} -o t.vsa").err
        answers.append(cli("query t.vsa --where price>150").out)
    assert answers[0] == answers[1]
    assert "$200" in answers[0] and "5000" not in answers[0]


def test_a_total_with_a_unit_is_skipped():
    kilograms = '0" kg"'
    rows = [*prices((30, kilograms), (12, kilograms)), ["Total", (42, kilograms)]]
    assert read(workbook(rows))[0]["price"] == ["30 kg", "12 kg"]


def test_numbers_with_a_unit_show_the_layout():
    rows = [[key, (speed, '0" km/h"')] for key, speed in zip("abc", (31, 50, 42), strict=True)]
    assert read(workbook(rows))[0]["column 2"] == ["31 km/h", "50 km/h", "42 km/h"]


def test_a_merged_amount_keeps_its_currency():
    path = workbook(prices((100, '"$"0'), None, (5, '"¥"0')), ["B2:B3"])
    assert read(path)[0]["price"] == ["$100", "$100", "¥5"]


def test_currencies_in_an_open_document_sheet():
    cell = "<table:table-cell office:value-type={}><text:p>{}</text:p></table:table-cell>".format
    cells = [cell('"string"', "price"), cell('"currency" office:currency="EUR" office:value="5"', "5,00 €")]
    for value, shown in [(1200, "$1,200"), (2.54, "2,5<text:s/>kg"), (7000, "7.0 kg"), (-5, "5.00 CR")]:
        cells.append(cell(f'"float" office:value="{value}"', shown))
    rows = "".join(f"<table:table-row>{cell}</table:table-row>" for cell in cells)
    content = f'<office:document-content><table:table table:name="s">{rows}</table:table></office:document-content>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    path = write("t.ods", zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content}))
    assert read(path)[0] == {"price": ["5 EUR", "$1200", "2.54 kg", "7 kg", "5 CR"]}


def test_currencies_that_differ_between_sheets_or_files():
    dollars, yen = prices((1, '"$"0'), (2, '"$"0')), prices((3, '"¥"0'), (4, '"¥"0'))
    path = workbook_of({"us": dollars, "jp": yen, "more": dollars})
    assert read(path, sheet=["us", "jp"])[0]["price"] == ["$1", "$2", "¥3", "¥4"]
    assert read(path, sheet=["us", "more"])[0]["price"] == ["$1", "$2", "$1", "$2"]
    assert read([path, write("t.csv", "item,price\nx,€5\n")])[0]["price"] == ["$1", "$2", "€5"]


MONTHS = {
    "Jan": [["city", "sales"], ["Leeds", 10], ["York", 20], ["Total", 30]],
    "Feb": [["February"], [], ["Sales", "City"], [5, "Hull"], [6, "Bath"]],
    "Staff": [["name", "age"], ["Ann", 31]],
}


def test_several_sheets_are_one_table(cli):
    columns, notes = read(workbook_of(MONTHS), sheet=["Jan", "feb"])
    assert columns == {"city": ["Leeds", "York", "Hull", "Bath"], "sales": ["10", "20", "5", "6"]}
    assert "t.xlsx, sheet 'Jan', row 4: skipped a row of totals" in notes
    cli("index-table t.xlsx -o t.vsa --sheet Jan --sheet Feb")
    assert "4 rows" in cli("info t.vsa").out


def test_sheets_that_cannot_be_read_together(refused):
    workbook_of(MONTHS)
    refused("index-table t.xlsx -o t.vsa --sheet Jan --sheet Staff", "'Staff': its columns differ", "'Jan'")
    refused("index-table t.xlsx -o t.vsa --sheet Jan --sheet jan", "twice")
    refused("index-corpus t.xlsx -o t.vsa --sheet Jan --sheet Feb", "--sheet names 2 sheets")
    with pytest.raises(VsaError, match="no sheet 'Mar'"):
        read("t.xlsx", sheet=["Jan", "Mar"])


def test_a_file_with_no_sheets_is_read_once():
    assert read(write("t.csv", "a,b\nx,1\n"), sheet=["Jan", "Feb"])[0] == {"a": ["x"], "b": ["1"]}
