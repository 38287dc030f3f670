"""Dates with offsets from UTC, against pandas."""

from email.utils import format_datetime

import pandas as pd
import pytest
from readers.mocks import message

from support import keys, write

SPELLINGS = {
    "iso": str,
    "mail": lambda moment: format_datetime(moment.to_pydatetime()),
    "apache": lambda moment: moment.strftime("[%d/%b/%Y:%H:%M:%S %z]"),
    "date": lambda moment: moment.strftime("%a %b %d %H:%M:%S %Z %Y"),
}


def moments_in(zone):
    """They pass the new year and a change of the clocks."""
    return pd.Series(pd.date_range("2012-12-29", "2013-04-09", freq="5h", tz=zone))


def store_of(build, moments, form):
    source = frame = pd.DataFrame({"key": [f"r{row}" for row in moments.index], "date": moments})
    if form == "parquet":
        frame.to_parquet(source := "t.parquet")
    elif form != "frame":
        frame.assign(date=list(map(SPELLINGS[form], moments))).to_csv(source := "t.csv", index=False)
    return build("table", source, key="key")


def rows(hits):
    return sorted(hit.item for hit in hits)


@pytest.mark.parametrize("form", [*SPELLINGS, "frame", "parquet"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Los_Angeles", "Pacific/Auckland"])
def test_a_query_without_a_zone_goes_by_the_cells_own_clock(build, zone, form):
    moments = moments_in(zone)
    clocks = moments.dt.tz_localize(None)
    index = store_of(build, moments, form)
    days = clocks.dt.strftime("%Y-%m-%d")
    for where, expected in {
        "date=2013-01-01": days == "2013-01-01",
        "date!=2013-03-31": days != "2013-03-31",
        "date<2013": clocks.dt.year < 2013,
        "date>2013-03": clocks >= "2013-04-01",
        "date<=2013-04-02T10:30": clocks <= "2013-04-02 10:30",
        "date<=2013-04-02T10:30Z": moments <= pd.Timestamp("2013-04-02 10:30Z"),
        "date>2013-01-01T00:00-05:00": moments > pd.Timestamp("2013-01-01 00:00-05:00"),
    }.items():
        assert rows(index.query(where=where, k=1000)) == list(moments.index[expected]), where
    assert {tally.value: tally.total for tally in index.query(by="date:day")} == days.value_counts().to_dict()
    for day in ("2013-01-01", "2013-03-10", "2013-03-31", "2013-04-07"):
        hits = index.query(near={"date": day}, k=20)
        assert rows(hit for hit in hits if hit.score == hits[0].score) == list(days.index[days == day])


def test_order_and_nearness_go_by_the_instant(build):
    table = "k,d\na,2021-01-02 01:00+09:00\nb,2021-01-01 18:00Z\nc,2021-01-01 12:00-08:00\n"
    index = build("table", write("t.csv", table), key="k")
    assert keys(index.query(high="d")) == keys(index.query(near={"d": "2021-01-01T21:00Z"})) == ["c", "b", "a"]
    assert keys(index.query(where="d=2021-01-02")) == ["a"]


def test_mail_has_its_senders_day(build):
    write("in/east.eml", message("East", "sun", date="Fri, 1 Jan 2021 00:30:00 +0900"))
    write("in/west.eml", message("West", "moon", date="Thu, 31 Dec 2020 23:30:00 -0800"))
    index = build("corpus", "in")
    assert keys(index.query(where="date=2021")) == ["east.eml"]
    assert keys(index.query(high="date")) == ["west.eml", "east.eml"]


@pytest.mark.parametrize("form", ["iso", "frame"])
@pytest.mark.parametrize("zone", [None, "UTC"])
def test_no_cell_is_parsed_in_a_column_without_offsets(build, monkeypatch, zone, form):
    index = store_of(build, moments_in(zone), form)
    monkeypatch.delattr("vsatool.columns.kinds.date.DateColumn._offsets")
    assert index.query(where="date=2013-01-01", near={"date": "2013"})
    assert index.query(by="date:day")


def test_a_bare_date_goes_by_the_cells_own_clock_too(build):
    table = "k,d\na,2021-01-02 01:00+09:00\nb,2021-01-01 18:00Z\nc,2021-01-01 22:00-08:00\n"
    index = build("table", write("t.csv", table), key="k")
    assert keys(index.query("2021-01-02")) == ["a"]
