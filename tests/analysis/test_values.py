"""Numbers and dates, as cells and in queries."""

import math
from datetime import UTC, datetime

import pytest

from vsatool import VsaError
from vsatool.analysis.dates import parse_date, read_date
from vsatool.analysis.numbers import parse_number

from support import keys, write


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        ("1,200.50", ".", 1200.5),
        ("1.200,50", ".", 1200.5),
        ("1 200,5", ",", 1200.5),
        ("1'200", ".", 1200),
        ("12,34,567", ".", 1234567),
        ("1,200", ",", 1.2),
        ("$12", ".", 12),
        ("-$12", ".", -12),
        ("12 €", ",", 12),
        ("15%", ".", 15),
        ("(3.5)", ".", -3.5),
        ("40.75-", ".", -40.75),
        ("$ (1,200.00)", ".", -1200),
        ("$ -", ".", 0),
        ("8,- €", ",", 8),
        ("−2", ".", -2),
        ("1.5E+3", ".", 1500),
        (".5", ".", 0.5),
    ],
)
def test_numbers(text, mark, value):
    assert parse_number(text, mark) == value


@pytest.mark.parametrize("text", ["nan", "inf", "-Infinity", "1_000", "1e999", "1.2.3", "", "$", "12 kg", "1990-"])
def test_what_is_no_number(text):
    assert math.isnan(parse_number(text, "."))


@pytest.mark.parametrize(
    "text",
    ["2/22/1732", "22.02.1732", "1732-02-22", "22 Feb 1732", "February 22nd, 1732", "22-FEB-1732", "1732/2/22"],
)
def test_dates(build, text):
    assert parse_date(text, None)[0] == datetime(1732, 2, 22, tzinfo=UTC).timestamp()
    index = build("table", write("t.csv", f'name,born\na,"{text}"\nb,1732-02-24\nc,1800-01-01\n'), key="name")
    assert keys(index.query(near={"born": text}, k=1)) == keys(index.query(where=[f"born={text}"])) == ["a"]


@pytest.mark.parametrize("text", ["2020-03-01T10:30:00Z", "2020-03-01 12:30+02:00", "1 Mar 2020 10:30 AM"])
def test_times_and_offsets(text):
    assert parse_date(text, None)[0] == datetime(2020, 3, 1, 10, 30, tzinfo=UTC).timestamp()


def test_a_query_takes_numbers_as_cells_do(build):
    index = build("table", write("t.csv", 'name,price\na,"$1,200.50"\nb,$12\nc,900\n'), key="name")
    assert keys(index.query(near={"price": "1,200.5"}, k=1)) == keys(index.query(where=["price>$1,000"])) == ["a"]


def test_one_order_holds_for_a_whole_column(build):
    index = build("table", write("t.csv", "name,day\na,01/02/2020\nb,13/02/2020\nc,02/01/2020\n"), key="name")
    assert keys(index.query(low="day")) == ["c", "a", "b"]


@pytest.mark.parametrize("cells", [["01/02/2020", "02/01/2020"], ["13/02/2020", "02/13/2020"]])
def test_an_unclear_order_is_asked_for(build, cells):
    with pytest.raises(VsaError, match=r"t.csv, line \d.*date_order"):
        build("table", write("t.csv", f"name,day\na,{cells[0]}\nb,{cells[1]}\n"))


@pytest.mark.parametrize(("order", "first"), [("dmy", "b"), ("mdy", "a")])
def test_date_order_settles_it(build, order, first):
    index = build("table", write("t.csv", "name,day\na,01/02/2020\nb,02/01/2020\n"), key="name", date_order=order)
    assert index.query(low="day")[0].key == first


def test_an_unclear_decimal_mark_is_asked_for(build):
    path = write("t.csv", "name;price\na;1,200\nb;30\n")
    with pytest.raises(VsaError, match=r"line 2.*decimal="):
        build("table", path)
    assert keys(build("table", path, key="name", decimal="comma").query(high="price")) == ["b", "a"]
    assert keys(build("table", path, key="name", decimal="point").query(high="price")) == ["a", "b"]


@pytest.mark.parametrize(("gap", "usual", "stray"), [(",", '"12,500"', '"12,50"'), (";", "12.500", "12.5")])
@pytest.mark.parametrize("rows", [4, 500])
def test_a_stray_cell_does_not_overturn_the_decimal_mark(build, gap, usual, stray, rows):
    path = write("t.csv", f"name{gap}sales\n" + f"a{gap}{usual}\n" * rows + f"b{gap}{stray}\n")
    with pytest.raises(VsaError, match="decimal="):
        build("table", path)
    index = build("table", path, decimal="point" if gap == "," else "comma")
    assert len(index.query(where="sales=12500", k=999)) == rows
    assert f"line {rows + 2}" in index.info()["notes"][0]


def test_an_angle_has_no_thousands_but_a_width_may(build):
    text = "Ort;lat;lon;Breite;Preis\nBonn;50.737;7.102;1.200;3,50\nKiel;54.323;10.139;2.400;4,20\n"
    index = build("table", write("t.csv", text))
    assert [hit.item for hit in index.query(where=["lat,lon=50.7,7.1 within 10 km", "Breite=1200"])] == [0]


@pytest.mark.parametrize(
    "text",
    [
        "Pos;n;Preis\n1.1;1.200;1,50\n1.2;2.500;2,75\n1.10;800;3,10\n",
        "Pos\tn\tPreis\n1.1\t1.200\t1,50\n1.2\t2.500\t2,75\n1.10\t800\t3,10\n",
        "Ort;n;Quote;lat;lon\nAue;1.200;1,5;50.58;12.70\nBonn;331.885;2,7;50.73;7.10\n",
        "Ort;n;lat\nAue;1.200;50.58\nBonn;331.885;50.73\nArnis;284;54.63\n",
    ],
)
def test_points_in_other_columns_do_not_settle_a_disputed_mark(build, text):
    with pytest.raises(VsaError, match="column 'n' could have a decimal or a thousands mark"):
        build("table", write("t.csv", text))
    assert len(build("table", "t.csv", decimal="comma").query(where="n=1200")) == 1


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Pos;n;Preis;Summe\n1.1;1.200;1,50;7,5\n1.2;2.500;2,75;8,5\n1.10;800;3,10;9,5\n", 1200),
        ("k;n;price\na;1,200;1.50\nb;2,500;2.75\nc;800;3.10\n", 1200),
        ("k;n;price\na;1.200;1.50\nb;2.500;2.75\nc;8.125;3.10\n", 1.2),
        ('k,n,price\na,1.200,1.50\nb,2.500,2.75\nc,8.125,"3,10"\n', 1.2),
    ],
)
def test_other_columns_settle_an_undisputed_mark(build, text, value):
    assert len(build("table", write("t.csv", text)).query(where=f"n={value}")) == 1


def test_a_stray_cell_does_not_overturn_a_given_date_order(build):
    index = build("table", write("t.csv", "n,day\na,01/02/2020\nb,13/02/2020\nc,05/06/2020\n"), date_order="mdy")
    assert keys(index.query(where="day=2020-01-02")) == ["1"]
    assert "13/02/2020" in index.info()["notes"][0]


def test_a_python_float_is_taken_as_it_is(build):
    assert keys(build("table", write("t.csv", "n;kg\na;1,125\nb;2,5\nc;900,0\n")).query(near={"kg": 1.125}, k=1)) == [
        "1"
    ]


def test_far_dates(cli):
    write("t.csv", "until,born\n9999-12-31 23:59:59.997,3/14/55\n2020-01-01,1/30/85\n")
    told = cli("index-table t.csv -o t.vsa").err
    assert "2020-01-01 to 9999-12-31 23:59:59" in told
    assert "'1/30/85' in column 'born' has no century; such years were read as 1955 to 1985" in told


def test_a_period_and_its_readings_have_names():
    readings = read_date("01/02/2020")
    assert readings.day_first.first == datetime(2020, 2, 1, tzinfo=UTC).timestamp()
    assert readings.month_first.last == pytest.approx(datetime(2020, 1, 3, tzinfo=UTC).timestamp(), abs=0.01)
