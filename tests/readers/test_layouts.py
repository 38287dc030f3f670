"""Tables as data portals, surveys and databases lay them out."""

import pytest

from vsatool.core.errors import VsaError
from vsatool.readers import tables
from vsatool.readers.settings import ReadingSettings

from support import write

ROWS = "a,1,5\nb,9,6\nc,4,7\n"
CLEAN = "k,v,w\n" + ROWS
LAYOUTS = {
    "details": '"Source","Survey",\n\n"Updated","2024-01-05",\n\n' + CLEAN.replace("\n", ",\n"),
    "comments": '# one, "two\n' * 300 + CLEAN.replace("b,", "# gauge, replaced, today\nb,"),
    "commented header": "# station 12\n# " + CLEAN,
    "footnotes": "Title\n\n" + CLEAN + '\nFootnotes:\n1,"Revised, twice"\n\nHow to cite: an office\n',
    "padded notes": CLEAN + "Source: an office,,\nAll rights kept,,\n",
    "underscores": ("Tabelle 1;;\n" + CLEAN + "______\n(C)opyright Amt, 2024\n").replace(",", ";"),
    "units": "k,v,w\n,m/s,degrees_north\n" + ROWS,
    "formats": ("# agency\nk,v,w\n5s,14n,10n\n" + ROWS).replace(",", "\t"),
    "questions": "k,v,w\nName,How old?,How many?\n" + '"{""ImportId"":""a""}",' * 2 + '"{""ImportId"":""b""}"\n' + ROWS,
    "repeated header": CLEAN.replace("c,", "k,v,w\nc,"),
    "aligned": "# by a station\n# " + CLEAN.replace(",", "   "),
    "markdown": "| k | v | w |\n|---|--:|---|\n| a | 1 | 5 |\n| b | 9 | 6 |\n| c | 4 | 7 |\n",
    "psql": " k | v | w\n---+---+---\n" + ROWS.replace(",", " | ") + "(3 rows)\n",
    "totals": CLEAN + "Total,14,18\n\nSource: an office\n",
}


@pytest.fixture(params=[16, 1 << 22])
def read(request, monkeypatch):
    monkeypatch.setattr(tables, "SHARD_BYTES", request.param)

    def columns_and_notes(text, **settings):
        columns, notes = tables.read_table(write("t.csv", text), ReadingSettings(**settings))
        return {name: cells.expanded() for name, cells in columns.items()}, " ".join(notes)

    return columns_and_notes


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_reads_as_the_clean_file_and_is_reported(read, layout):
    columns, notes = read(LAYOUTS[layout])
    assert columns == {"k": ["a", "b", "c"], "v": ["1", "9", "4"], "w": ["5", "6", "7"]}
    assert notes


@pytest.mark.parametrize(
    ("text", "name", "cells"),
    [
        ("Ann,31,Rome\nBob,40,Oslo\nCy,52,Paris\n", "column 1", ["Ann", "Bob", "Cy"]),
        ("p,x,s\ne,x,y\np,b,s\n", "column 1", ["p", "e", "p"]),
        ('"x" "y"\n"a b" 1 5\n"c" 2 9\n', "y", ["5", "9"]),
        ("k,v\n#fff,1\n#1,2\n", "k", ["#fff", "#1"]),
        ("k,v,t\na,1,x\nb,9\nc,4\nd,2,y\n", "t", ["x", "", "", "y"]),
        ('k,v,t\na,1,"say \\"hi\\", go"\nb,9,x\n', "t", ['say "hi", go', "x"]),
        ('k,t\na,"C:\\"\nb,x\n', "t", ["C:\\", "x"]),
        ('k\tt\tv\na\t"Big\t1\nb\tmid\t9\nc\tsmall"\t4\n', "t", ['"Big', "mid", 'small"']),
        ('k\tt\na\t"two\nlines"\nb\t"x ""y"""\n', "t", ["two\nlines", 'x "y"']),
        ("k,Men,,Women,\n,old,young,old,young\na,1,2,3,4\nb,5,6,7,8\n", "Women young", ["4", "8"]),
        ("Full name\nAnn Lee\nBob Ray\n", "Full name", ["Ann Lee", "Bob Ray"]),
        ("k,v,w\na,tbd,tbd\nb,1,2\nc,3,4\n", "k", ["a", "b", "c"]),
        (CLEAN + "New South Wales,,\n", "v", ["1", "9", "4", ""]),
    ],
)
def test_cells(read, text, name, cells):
    assert read(text)[0][name] == cells


@pytest.mark.parametrize("last", ["d,3", "d", "d,1,2,3\n"])
def test_a_bad_row_is_refused_or_listed(read, last):
    with pytest.raises(VsaError, match=r"line 5.*skip_bad_rows"):
        read(CLEAN + last)
    assert "1 bad row, on line 5" in read(CLEAN + last, skip_bad_rows=True)[1]


def test_a_corpus_skips_its_totals(build):
    assert len(build("corpus", write("c.csv", "id,text,n\na,red ant,1\nb,blue tit,2\nTotal,,3\n"))) == 2
