"""Data frames have numbers as numbers and dates as dates."""

import pandas as pd
import pytest

import vsatool

from support import write

TABLE = """\
id;name;zip;mass;score;seen
11;Adelie;00501;3750;1,5;25.12.2020
12;Gentoo;02134;NA;2,25;01.03.1799
15;Chinstrap;10001;4200;3;04.07.2019
"""


def of_hits(build):
    return build("table", "t.csv").query(where=["id>0"]).to_frame()


def of_a_file(build):
    return vsatool.dedupe("t.csv")


@pytest.mark.parametrize("make_frame", [of_hits, of_a_file])
def test_types(build, make_frame):
    write("t.csv", TABLE)
    frame = make_frame(build)
    assert (frame["mass"].sum(), frame["mass"].dtype, frame["score_"].sum()) == (7950, "Int64", 6.75)
    assert frame["seen"].tolist() == list(map(pd.Timestamp, ["2020-12-25", "1799-03-01", "2019-07-04"]))
    assert frame["zip"].tolist() == ["00501", "02134", "10001"]
    assert frame["id"].tolist() == ["11", "12", "15"]


def test_a_cell_that_is_no_number_is_not_lost():
    flats = [str(3 * number) for number in range(1, 60)] + ["12B"]
    write("t.csv", "flat,name\n" + "".join(f"{flat},x{flat}\n" for flat in flats))
    assert vsatool.dedupe("t.csv")["flat"].tolist() == flats


def test_rows_can_be_traced_to_their_frame(build):
    frame = pd.DataFrame({"mass": [5, 9, 7, 1]}, index=[40, 10, 30, 20])
    hits = build("table", frame).query(high=["mass"])
    assert frame.loc[hits.to_frame()["index"], "mass"].tolist() == [9, 7, 5, 1]
    assert frame.index[[hit.item for hit in hits]].tolist() == [10, 30, 40, 20]


def test_match_has_types_on_both_sides(build):
    write("t.csv", TABLE)
    *_, hits = build("table", "t.csv").match("t.csv", k=1)
    assert hits.to_frame()[["query_mass", "mass"]].to_numpy().tolist() == [[4200, 4200]]


def test_concordances_and_vocabularies(build):
    write("texts/a.txt", "the sea\nand the sea")
    write("texts/b.txt", "land")
    index = build("corpus", "texts")
    lines = index.concordance("sea").to_frame()
    assert (lines["line"].sum(), lines["page"].dtype) == (3, "Int64")
    assert index.vocabulary().to_frame()["count"].sum() == 6


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("weight", ["1.5 kg", "2 kg", "900 g"]),
        ("balance", [*map(str, range(20, 50)), "-999"]),
        ("born", ["13/02/95", "01/03/05", "05/06/15"]),
        ("ip", ["192.168.100.101", "192.168.100.102", "192.168.178.120"]),
        ("dni", ["12.345.678", "22.345.678", "32.345.679"]),
        ("city code", ["75001", "13001", "69002"]),
    ],
)
def test_no_meaning_is_lost(header, cells):
    write("t.csv", f"name,{header}\n" + "".join(f"x{row},{cell}\n" for row, cell in enumerate(cells)))
    assert list(map(str, vsatool.dedupe("t.csv")[header])) == cells


def test_signs_and_guesses_are_recorded():
    write("t.csv", "name,price,dose\nAnn,$3,4\nBob,$5,<2\nCy,$9,7\n")
    attrs = vsatool.dedupe("t.csv").attrs
    assert attrs["units"] == {"price": "$"}
    assert any("'dose': a cell like '<2' was read as its number" in note for note in attrs["summary"]["notes"])


def test_dates_in_an_index_booleans_and_no_hits(build):
    frame = pd.DataFrame({"mass": [5, 9], "ok": [True, False]}, index=pd.date_range("2020-01-01", periods=2))
    index = build("table", frame)
    found = index.query(high=["mass"]).to_frame()
    assert (found["index"].tolist(), found["ok"].tolist()) == (list(frame.index[::-1]), [False, True])
    assert list(index.query(where="mass>99").to_frame()) == list(found)


def test_a_birth_a_century_ago_is_reported():
    today = pd.Timestamp.now()
    if today.day_of_year > 360:
        pytest.skip("no day of this year is still to come")
    write("t.csv", f"name,Date of Birth\nA,13/02/95\nB,01/03/05\nC,31/12/{today:%y}\nD,05/06/15\n")
    assert f"read as {today.year - 100} to" in str(vsatool.index_table("t.csv", "t.vsa").warnings)


def test_settings_by_column():
    settings = vsatool.TableSettings(missing={"v": 5, "w": [5, 9]}, role={"v": None}, type=["v=text"], weight="v=2")
    assert (settings.missing, settings.role) == ({"v": "5", "w": "5 9"}, {"v": "none"})
    assert (settings.type, settings.weight) == ({"v": "text"}, {"v": 2})
    for wrong in ({"role": "v"}, {"type": 5}, {"weight": {"v": "x"}}):
        with pytest.raises(vsatool.VsaError, match="for each column"):
            vsatool.TableSettings(**wrong)
    with pytest.raises(vsatool.VsaError, match="latest_year"):
        vsatool.dedupe("t.csv", latest_year=2020)


def test_a_store_takes_no_ip_address_for_a_number(build):
    write(
        "t.csv", "ip;sum\n192.168.100.101;1.200.100.150\n192.168.100.102;2.500.000.000\n10.100.178.120;3.999.000.000\n"
    )
    kinds = {column.name: column.kind for column in build("table", "t.csv").describe_columns()}
    assert kinds["ip"] != "number" and kinds["sum"] == "number"
