"""Tables as data portals, surveys and databases lay them out."""

import string

import openpyxl
import pandas as pd
import pytest
from readers.reading import table_batches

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
    "short description": "Stock list,North depot\n" + CLEAN,
    "wide title": "Stock, by depot, by day, in tons\n\n" + CLEAN,
    "names and units in comments": ("#k,v,w\n#-,kg,m/s\n" + ROWS).replace(",", " "),
    "padded notes": CLEAN + "Source: an office,,\nAll rights kept,,\n",
    "underscores": ("Tabelle 1;;\n" + CLEAN + "______\n(C)opyright Amt, 2024\n").replace(",", ";"),
    "units": "k,v,w\n,m/s,degrees_north\n" + ROWS,
    "formats": ("# agency\nk,v,w\n5s,14n,10n\n" + ROWS).replace(",", "\t"),
    "questions": "k,v,w\nName,How old?,How many?\n" + '"{""ImportId"":""a""}",' * 2 + '"{""ImportId"":""b""}"\n' + ROWS,
    "repeated header": CLEAN.replace("c,", "k,v,w\nc,"),
    "aligned": "# by a station\n# " + CLEAN.replace(",", "   "),
    "markdown": "| k | v | w |\n|---|--:|---|\n| a | 1 | 5 |\n| b | 9 | 6 |\n| c | 4 | 7 |\n",
    "psql": " k | v | w\n---+---+---\n" + ROWS.replace(",", " | ") + "(3 rows)\n",
    "dashes": "k,v,w\n--,----,-\n" + ROWS + "\n(3 rows affected)\n",
    "total and average": CLEAN + "Total,14,18\nAverage,4.7,6\n",
    "average and total": CLEAN + "Mean,4.7,6\nTotal,14,18\n",
    "grand total of averages": CLEAN + "Grand Total,4.7,6\n",
    "subtotals": "k,v,w\na,1,5\nb,9,6\nSubtotal,10,11\nc,4,7\nSubtotal,4,7\nTotal,14,18\n",
    "subtotals alone": "k,v,w\na,1,5\nb,9,6\nNorth Total,10,11\n\nc,4,7\nSouth Total,4,7\n",
    "nested subtotals": CLEAN.replace("c,", "Summe Nord,10,11\nc,") + "Summe Süd,4,7\nSumme Land,14,18\nGesamt,14,18\n",
    "a subtotal and no total": "k,v,w\na,1,5\nb,9,6\nSubtotal,10,11\nc,4,7\n",
    "total first and subtotals": "k,v,w\nTotal,14,18\na,1,5\nb,9,6\nSubtotal,10,11\nc,4,7\nSubtotal,4,7\n",
    "total first and last": "k,v,w\nTotal,14,18\n" + ROWS + "Total,14,18\nMean,4.7,6\n",
    "total first": "k,v,w\nTotal,14,18\n" + ROWS,
    "grand total with words": CLEAN + "Grand Total,3 items,18\n",
    "thousands": "k,v,w\n,£000,000s\n" + ROWS,
    "thousands of dollars": "Sales\nk,v,w\n,$1000,kg\n" + ROWS,
    "units that stop short": "k,v,w\n,kg\n" + ROWS,
    "unknown units": "k,v,w\n,Schock,Dutzend\n" + ROWS,
    "no units": "k,v,w\n,-,\n" + ROWS,
    "a logger's details": "TOA5,mast,CR1000,123,OS\nk,v,w\n,Volts,Hz\n" + ROWS,
    "one unit and footnotes": "k,v,w\n,Persons,\n" + ROWS + "\nFootnotes:\n1,Final\n2,Revised\n",
    "totals": CLEAN + "Total,14,18\n\nSource: an office\n",
}


@pytest.fixture(params=[16, 1 << 22])
def read(request, monkeypatch):
    monkeypatch.setattr(tables, "SHARD_BYTES", request.param)

    def columns_and_notes(text, **settings):
        batch, notes, _ = tables.read_table(write("t.csv", text), ReadingSettings(**settings))
        columns = batch.columns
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
        ("Ann,5000\nBob,40\nCy,52\n", "column 1", ["Ann", "Bob", "Cy"]),
        ("x;1,5;2,5\ny;3,5;4,5\nz;1,1;2,2\n", "column 2", ["1,5", "3,5", "1,1"]),
        ("##format=4\n#CHROM\tPOS\tID\n1\t100\trs1\n1\t200\trs2\n", "POS", ["100", "200"]),
        ('"a;b","c;d"\n"e;f","g;h"\n"i;j","k;l"\n', "c;d", ["g;h", "k;l"]),
        ("Lee, Ann;3\nRay, Bob;9\nDee, Cy;4\n", "column 2", ["3", "9", "4"]),
        ("red,oak,elm;17\nfox,hen,ant;681\nsea,sky,sun;23\n", "column 2", ["17", "681", "23"]),
        ("Name:,Town:\n\nAnn,Rome\nBob,Oslo\n", "Name:", ["Ann", "Bob"]),
        ("k,x,y,\na,,,\nb,,,\nc,p,q,r\nd,s,t,u\ne,v,w,z\n", "k", ["a", "b", "c", "d", "e"]),
        ("name\n----\nAnn\nBob\n", "name", ["Ann", "Bob"]),
        ("size,10,20,30\nx,1,2,3\ny,2,1,2\n", "size", ["x", "y"]),
        ("Title,GDP\nCode,ABMI\nUnit,%\nDue,2020-01-12\n1990,1\n1991,3\n1992,5\n", "GDP", ["1", "3", "5"]),
        ("# by a tool\n# version 2\n89|\n13|dog\n47|ibis\n", "column 1", ["89", "13", "47"]),
        ("Our people\nname\ttown\nAnn\tRome\nBob\tOslo\n", "name", ["Ann", "Bob"]),
        ("p,x,s\ne,x,y\np,b,s\n", "column 1", ["p", "e", "p"]),
        ('"x" "y"\n"a b" 1 5\n"c" 2 9\n', "y", ["5", "9"]),
        ("k,v\n#fff,1\n#1,2\n", "k", ["#fff", "#1"]),
        ("k,v,t\na,1,x\nb,9\nc,4\nd,2,y\n", "t", ["x", "", "", "y"]),
        ('k,v,t\na,1,"say \\"hi\\", go"\nb,9,x\n', "t", ['say "hi", go', "x"]),
        ('k,t\na,"C:\\"\nb,x\n', "t", ["C:\\", "x"]),
        ('k\tt\tv\na\t"Big\t1\nb\tmid\t9\nc\tsmall"\t4\n', "t", ['"Big', "mid", 'small"']),
        ('k\tt\na\t"two\nlines"\nb\t"x ""y"""\n', "t", ["two\nlines", 'x "y"']),
        ("k,Men,,Women,\n,old,young,old,young\na,1,2,3,4\nb,5,6,7,8\n", "Women young", ["4", "8"]),
        ("k,A,,,,B,\n,M,,F,,M,\n,x,y,x,y,x,y\na,1,2,3,4,5,6\nb,2,3,4,5,6,7\n", "A F y", ["4", "5"]),
        (",A,,,,B,\n,M,,F,,M,\nk,x,y,x,y,x,y\na,1,2,3,4,5,6\nb,2,3,4,5,6,7\n", "B M x", ["5", "6"]),
        ("k,A,,,\n,M,,F,\n,x,y,x,y\n,kg,kg,kg,kg\na,1,2,3,4\nb,2,3,4,5\n", "A F x", ["3", "4"]),
        (",A,A,A,A,B,B\n,M,M,F,F,M,M\n,x,y,x,y,x,y\nk,,,,,,\na,1,2,3,4,5,6\nb,2,3,4,5,6,7\n", "k", ["a", "b"]),
        ("k,Men,,Women,\n,2019,2020,2019,2020\na,1,2,3,4\nb,5,6,7,8\n", "Women 2019", ["3", "7"]),
        ("k,2019,,2020,\n,Q1,Q2,Q1,Q2\na,1,2,3,4\nb,5,6,7,8\n", "2020 Q1", ["3", "7"]),
        ("k,Men,Men,Women,Women\n,2019,2020,2019,2020\na,1,2,3,4\nb,5,6,7,8\n", "Men 2020", ["2", "6"]),
        ("name,born,\nAnn,1901,1980\nBob,1850,1930\nCy,1870,1950\n", "born", ["1901", "1850", "1870"]),
        ("Our people,\nname,note\nAnn,\nBob,\nCy,\n", "name", ["Ann", "Bob", "Cy"]),
        ("age\n55\n\nask Bob\n31\n42\n", "age", ["55", "ask Bob", "31", "42"]),
        ("name,born,died\nAnn,1901,1980\nBob,1850,1930\n", "born", ["1901", "1850"]),
        ("Stock list,North depot\nref,price\nINV-100,2.5\nINV-101,5.1\n", "price", ["2.5", "5.1"]),
        ("Annual report\nage\n55\n85\n83\n", "age", ["55", "85", "83"]),
        ("k,v\na,1\n\nb,2\nc,3\n", "k", ["a", "b", "c"]),
        ("k,v\na,ten\nb,2\nc,3\n", "k", ["a", "b", "c"]),
        ("r,k,v\nN,a,1\nN,b,9\nN,Total,10\nS,c,4\nS,Total,4\nTotal,,14\n", "k", ["a", "b", "c"]),
        ("r,sex,v\nN,m,10\nN,f,90\nN,Total,100\n", "sex", ["m", "f", "Total"]),
        ("k,v\na,5\nTotal Oil,70\nb,25\nTotal,100\n", "k", ["a", "Total Oil", "b"]),
        ("k,v\na,50\nb,30\nSubtotal,80\nTax,8\nTotal,88\n", "k", ["a", "b", "Tax"]),
        ("k,Plan,,Fact,\n,Jan 2020,Feb 2020,Jan 2020,Feb 2020\na,1,2,3,4\nb,5,6,7,8\n", "Fact Jan 2020", ["3", "7"]),
        (",,v,v,w,w\n,,min,max,min,max\ng,h,,,,\na,x,1,2,3,4\na,y,5,6,7,8\n", "h", ["x", "y"]),
        ("k,A,A,B,B\nk,x,y,x,y\na,1,2,3,4\nb,5,6,7,8\n", "k", ["a", "b"]),
        ("k,v,w\na,10,5\nb,90,6\n,100,11\n", "k", ["a", "b"]),
        ("k,v,w\na,10,5\nb,90,6\n,100,12\n", "k", ["a", "b", ""]),
        ("k,v,w\na,10,5\nb,90,6\nAll regions,100,11\n", "k", ["a", "b"]),
        ("k,v\na,10\nb,90\nAll Saints,100\n", "k", ["a", "b", "All Saints"]),
        ("k,v\na,10 kg\nb,90 kg\nTotal,100 kg\n", "k", ["a", "b"]),
        ("k,v\na,-7.5 °C\nb,3\nc,4\nd,5\n", "k", ["a", "b", "c", "d"]),
        ("k,v\na,$1000\nb,$3\nc,$4\nd,$5\n", "k", ["a", "b", "c", "d"]),
        ("Stock list,North depot,\nref,price,\nINV-100,2.5,\nINV-101,5.1,\n", "price", ["2.5", "5.1"]),
        ("k,v\na,$7000\nb,$3\nc,$4\nd,$5\n", "k", ["a", "b", "c", "d"]),
        ("k,v\na,10 hours\nb,90 hours\nTotal,100 hours\n", "k", ["a", "b"]),
        ("k,v\na,£7 DR\nb,£3\nc,£4\nd,£5\n", "k", ["a", "b", "c", "d"]),
        ("k,2019,2020\na,5,6\nb,3,4\nSouth,,\nc,1850,1900\nd,7,8\n", "k", ["a", "b", "South", "c", "d"]),
        ("k,month,v\nGrand Total,May,50\na,May,7\nGrand Total,June,60\na,June,9\n", "v", ["50", "7", "60", "9"]),
        ("Who,,Sums\nname,town,paid\nAnn,Rome,4\nBob,Oslo,8\n", "paid", ["4", "8"]),
        ("name,,paid\nAnn,Rome,tbd\nBob,Oslo,8\nCy,Bern,5\n", "name", ["Ann", "Bob", "Cy"]),
        ("Full name\nAnn Lee\nBob Ray\n", "Full name", ["Ann Lee", "Bob Ray"]),
        ("k,v,w\na,tbd,tbd\nb,1,2\nc,3,4\n", "k", ["a", "b", "c"]),
        (CLEAN + "The Man Who Would Be King,,\n", "v", ["1", "9", "4", ""]),
        (CLEAN + "Total Recall,14,3\n", "v", ["1", "9", "4", "14"]),
        (CLEAN + "Max,0,0\nTotal,14,18\n", "k", ["a", "b", "c", "Max"]),
        ("k,v\nAnn,10\nBob,20\nMax,30\nMean,20\nTotal,60\n", "k", ["Ann", "Bob", "Max"]),
        ("k,v\nTotal,100\na,10\nMax,20\nSubtotal,30\nc,30\nd,40\nSubtotal,70\n", "k", ["a", "Max", "c", "d"]),
        ("k,v\nTotal Oil,7\na,10\nb,20\nSubtotal,37\n", "k", ["Total Oil", "a", "b"]),
        ("k,v\nGood,10\nPoor,20\nAverage,15\n", "v", ["10", "20", "15"]),
        ("k,v\na,100\nb,20\nc,3\nTotal sales,123\n", "k", ["a", "b", "c"]),
        ("Ann,Rome,red\nBob,Rome,blue\nCy,Oslo,red\n", "column 1", ["Ann", "Bob", "Cy"]),
        ("who,Red,Blue\nAnn,Red,\nBob,,Blue\nCy,Red,Blue\n", "who", ["Ann", "Bob", "Cy"]),
        ("k,v,w\nz,unknown,absent\n" + ROWS, "k", ["z", "a", "b", "c"]),
        (CLEAN + "\x1a", "w", ["5", "6", "7"]),
        (CLEAN.strip() + "\x1a", "w", ["5", "6", "7"]),
        ("Disk   Use% Mounted on\nsda1    42% /\ntmpfs    0% /dev/shm\n", "Mounted on", ["/", "/dev/shm"]),
        ("NAME  STATUS     AGE  N\nweb   Not Ready  3d   0\ndb    Up              2\n", "AGE", ["3d", ""]),
        ("k   v paid created_at\na   1 1200 2024-01-05\nb  22      2024-01-06\n", "paid", ["1200", ""]),
        ("Full name\nAnn Lee\nBob Ray Jr\nCyd\n", "Full name", ["Ann Lee", "Bob Ray Jr", "Cyd"]),
        ("k,Jan 2020,Feb 2020\n" + ROWS, "Jan 2020", ["1", "9", "4"]),
        ("Sales,,\nk,2019 Q4,2020 Q1\n" + ROWS, "2019 Q4", ["1", "9", "4"]),
        ("2020M01,2020M02\n1,5\n9,6\n4,7\n", "2020M01", ["1", "9", "4"]),
        ("a,Jan 2020,Mar 2020\nb,Feb 2020,May 2020\nc,Jan 2021,May 2021\n", "column 1", ["a", "b", "c"]),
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


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (CLEAN + "\nfruit,kg,boxes\nfig,3,1\npear,8,2\n", 6),
        (CLEAN + ",,\nFruit,,\nfruit,kg,boxes\nfig,3,1\n", 7),
        (CLEAN + "\nfruit,kg\nfig,3\npear,8\n", 6),
        (CLEAN + "\nfruit,kg,boxes,days\nfig,3,1,2\npear,8,2,2\nplum,1,2,3\nlime,4,5,6\n", 6),
        ("North\n" + CLEAN + "\nSouth\n" + CLEAN, 8),
        ("k,2019,2020\n" + ROWS + "\nk,2021,2022\n" + ROWS, 6),
        ("k,2019,2020\n" + ROWS + "k,2021,2022\n" + ROWS, 5),
        (CLEAN + "k,men,women\n" + ROWS, 5),
        ("name,town\nAnn,Rome\nBob,Oslo\n\nname,colour\nCy,red\n", 5),
        ("k,v\na,1\nb,9\n\nfruit,kg\nfig,3\npear,8\n", 5),
    ],
)
def test_a_second_table_is_refused_with_its_line(read, text, line):
    with pytest.raises(VsaError, match=f"line {line}: a second table"):
        read(text)
    assert read(text, header_row=line)[0]


@pytest.mark.parametrize(
    "text",
    [
        "k,note,v\na,fine,1\nb,at the gate\nby the driver,9\nc,late,4\nd,was wet\nbut whole,2\ne,torn\nsent back,3\n",
        "k,v,note\na,1,at the gate\nby the driver\nb,9,wet\nbut whole\nc,4,late\nd,2,torn\n",
        "k,note,v\na,fine,1\nb,one\ntwo\nthree,9\nc,late,4\nd,four\nfive,2\nf,fine,3\n",
    ],
)
def test_line_breaks_with_no_quotes_are_not_taken_for_short_rows(read, text):
    with pytest.raises(VsaError, match=r"line 3.*line break"):
        read(text)


@pytest.mark.parametrize("cells", [("9:58", "21:30", "7:05"), ("5 kg", "12 kg", "800 g")])
def test_times_and_measures_leave_no_doubt_of_the_header(read, cells):
    assert read("k,v\n" + "".join(f"k{number},{cell}\n" for number, cell in enumerate(cells)))[1] == ""


def test_a_corpus_skips_its_totals(build):
    assert len(build("corpus", write("c.csv", "id,text,n\na,red ant,1\nb,blue tit,2\nTotal,,3\n"))) == 2


def test_a_skipped_total_is_quoted_and_can_be_kept(read):
    text = CLEAN + "Total,14,18\n"
    _, notes = read(text)
    assert "'Total, 14, 18'" in notes
    assert "all_rows" in notes
    [batch] = table_batches(write("t.csv", text), all_rows=True)
    assert batch.size == 4


@pytest.mark.parametrize(("all_rows", "count"), [(False, 3), (True, 4)])
def test_notes_below_a_sheet(tmp_path, all_rows, count):
    book = openpyxl.Workbook()
    for row in [["k", "v"], ["a", 1], ["b", 9], ["A name of very many words"], [], ["Source: an office"]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    columns = tables.read_table(tmp_path / "t.xlsx", ReadingSettings(all_rows=all_rows)).batch.columns
    assert len(columns["k"].codes) == count


@pytest.mark.parametrize(
    "cells",
    [
        ["ann@x.org", "bob@x.org", "cy@y.co.uk"],
        ["https://a.org/x", "http://b.org", "www.c.org"],
        ["+44 20 7946 0958", "(0113) 496-0000", "n/a"],
        ["LS1 4AP", "YO10 5DD", "EC1A 1BB"],
        ["INV-001", "INV-002", "CRN-1003"],
        ["0000..007F", "0080..00FF", "A000..A48F"],
        ["d41d8cd98f00b204e9800998ecf8427e", "0cc175b9c0f1b6a831c399e269772661", "92eb5ffee6ae2fec3ad71c777531578f"],
        ["00:1A:2B:3C:4D:5E", "f0:de:f1:aa:0b:7c", "AC:DE:48:00:11:22"],
        ["0 days 01:00:00", "2 days 10:30:00", "1 days 03:00:00"],
    ],
)
def test_a_name_that_is_shaped_like_its_column_is_data(read, cells):
    rows = zip(["Ann Lee", "Bob Ray", "Cy Dee"], cells, ["Leeds", "York", "Hull"], strict=True)
    text = "".join(",".join(row) + "\n" for row in rows)
    columns, notes = read(text)
    assert columns["column 2"] == cells
    assert "found no header" in notes
    assert read("who,what,where\n" + text)[0]["what"] == cells


@pytest.mark.parametrize(
    "text",
    [
        "name,Q1\nAnn,A2\nBob,B3\n",
        "name,ICD-10\nAnn,ABC-11\nBob,ABC-12\n",
        "name,ISO3166\nAnn,GB-001\nBob,FR-002\n",
        "name,ann@x.org\nAnn,yes\nBob,no\n",
        "name,S001,S002\nAnn,1.5,2\nBob,3,4\n",
    ],
)
def test_a_name_with_a_shape_of_its_own_is_a_name(read, text):
    columns, notes = read(text)
    assert (columns["name"], notes) == (["Ann", "Bob"], "")


@pytest.mark.parametrize(
    ("text", "both"),
    [
        ("name\nLee, Ann\nRay, Bob\n", "header_row=2.* for a title.*header_row=1.* for one column"),
        ("k,v,w\nz,foo,baz\n" + ROWS, "header_row=2.* the names.*header_row=1.* if it is data"),
        ("k,v,w\n-,-,-\n" + ROWS, "header_row=2.* the names.*header_row=1.* if it is data"),
        ("Ann,1990\nBob,1985\nCy,2001\n", "header_row=0.* no header.*header_row=1"),
        ("Ann;Lee,Rome\nBob;Ray,Oslo\n", "delimiter=','.* or .*delimiter=';'"),
        ("2020\n5\n6\n7\n", "header_row=0.* no header.*header_row=1"),
    ],
)
def test_a_near_tie_is_refused_with_both_readings(read, text, both):
    with pytest.raises(VsaError, match=both):
        read(text)


def test_a_header_that_could_be_data_is_reported(read):
    rows = "Ann,Rome\nBob,Oslo\nCy,Bern\n"
    assert "took line 1 ('Ann Rome') for the header" in read(rows)[1]
    assert read(rows, header_row=1)[1] == ""
    assert read("name,town\n" + rows)[1] == ""
    assert read("word\nant\nbee\n")[1] == ""
    assert read(CLEAN)[1] == ""


@pytest.mark.parametrize("unit", ["€ m", "₹ m", "CHF"])
def test_any_currency_is_a_unit(read, unit):
    assert read(f"k,v,w\nitem,{unit},{unit}\n" + ROWS)[0]["k"] == ["a", "b", "c"]


def test_a_row_with_only_its_key_is_no_title(read):
    columns, _ = read("Report,\nAll regions,\n,\nINV-100,\n" + "".join(f"INV-20{n},{n}\n" for n in range(9)))
    assert next(iter(columns.values()))[0] == "INV-100"


def test_shapes_that_disagree_are_asked_about(read):
    with pytest.raises(VsaError, match="values where column names should be"):
        read("ask Bob,INV-001\nbob@x.org,INV-002\ncy@x.org,INV-003\n")


def test_a_credit_is_neither_a_crore_nor_a_unit(build):
    text = "k,amount\na,£12.00 CR\n" + "".join(f"k{number},£{number}.50\n" for number in range(30))
    index = build("table", write("t.csv", text))
    assert len(index) == 31
    assert [hit.fields["amount"] for hit in index.query(where="amount>29")] == ["£29.50"]


@pytest.mark.parametrize("above", [2, 40])
def test_a_bar_above_a_rule_leaves_one_column_alone(read, above):
    cells = [*(letter * 3 for letter in string.ascii_letters[:above]), "a | b", "---", "last"]
    assert read("\n".join(["text", *cells, ""]))[0] == {"text": cells}


PRINTED = {
    "town": ["New York", "Oslo", "Rio de Janeiro"],
    "fruit": ["apple", "fig", "banana"],
    "v": [1.5, -2.5, 30.5],
    "start time": pd.date_range("2024-03-29 01:00", periods=3, tz="Europe/Berlin"),
    "t": pd.to_datetime(["2024-03-29 01:00", None, "2024-03-30 02:00"]),
    "day": pd.date_range("2024-03-29", periods=3).date,
    "wait": pd.to_timedelta([1, 26, 50], unit="h"),
}


@pytest.mark.parametrize("index", [None, [0, 1, 2], [7, 120, 33], pd.date_range("2020-01-01 09:00", periods=3)])
@pytest.mark.parametrize("first", PRINTED)
def test_a_frame_is_read_as_pandas_prints_it(read, first, index):
    frame = pd.DataFrame({first: PRINTED[first]} | PRINTED, index=index)
    expected = {name: list(map(str, frame[name])) for name in frame}
    if index is not None:
        expected["column 1"] = list(map(str, index))
    assert read(frame.to_string(index=index is not None) + "\n")[0] == expected


def test_colours_are_of_one_type_whatever_their_digits(build):
    colours = "Africa,#7F3B08\nAmericas,#A50026\nAsia,#40004B\nEurope,#276419\nOceania,#313695\n"
    index = build("table", write("t.csv", "rownames,dat\n" + colours))
    assert index.query(where="rownames=Africa")[0].fields["dat"] == "#7F3B08"
