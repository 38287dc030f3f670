"""Workbooks, RTF and SVG as documents."""

import io
from pathlib import Path

import openpyxl
from readers.extracting import extracted

from support import keys, write


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Costs"
    book.active.append(["plumber", None, 120])
    book.create_sheet("Empty")
    book.create_sheet("Later").append(["roof tiles"])
    book.create_sheet("Vast").cell(1_000_000, 16_000, "stray")
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_every_sheet_that_can_be_read():
    extract = extracted("a.xlsx", workbook())
    assert extract.text == "Costs\nplumber\t120\nLater\nroof tiles"
    assert "'Vast'" in extract.notes[0]


def test_a_workbook_in_a_folder_is_one_document(build):
    write("in/budget.xlsx", workbook())
    write("in/cut.xlsx", workbook()[:500])
    write("in/locked.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"))
    write("in/posts.csv", "id,text\np,roof\n")
    index = build("corpus", Path("in"))
    assert sorted(keys(index.query("roof"))) == ["budget.xlsx", "p"]
    notes = "\n".join(index.info()["notes"])
    assert "cut.xlsx (damaged" in notes and "locked.xlsx (protected by a password)" in notes


def test_rtf_under_any_name():
    picture = r"{\pict\pngblip " + "89ab" * 500 + "}"
    markup = r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}}sea {\b level}\par \'ec\'ee\'f0\'e5 " + picture
    for name in ("a.rtf", "a.doc"):
        assert extracted(name, markup + r"\u-10174?\u-8265?}").text == "sea level\nморе 𠮷"


def test_svg_gives_its_labels_and_title():
    extract = extracted(
        "a.svg",
        """<svg xmlns="http://www.w3.org/2000/svg"><title>Floor plan</title><style>.wall{}</style>
        <g><title>door</title><path d="M 3 11"/></g>
        <text><tspan x="0">Liv<tspan>ing</tspan></tspan><tspan x="0">room</tspan></text>
        <foreignObject><div>back<br/>yard</div></foreignObject></svg>""",
    )
    assert (extract.text, extract.fields) == ("door\nLiving room\nback yard", {"title": "Floor plan"})
