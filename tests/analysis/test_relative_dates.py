import time
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

import vsatool
from vsatool.analysis.relative_dates import relative_period

NOW = datetime(2024, 3, 31, 15, 40)  # a Sunday, at the end of a month that is longer than the one before


@pytest.fixture
def zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("today", "2024-03-31", "2024-03-31"),
        ("Yesterday", "2024-03-30", "2024-03-30"),
        ("tomorrow", "2024-04-01", "2024-04-01"),
        ("3 days ago", "2024-03-28", "2024-03-28"),
        ("2.weeks.ago", "2024-03-17", "2024-03-17"),
        ("a month ago", "2024-02-29", "2024-02-29"),
        ("in two years", "2026-03-31", "2026-03-31"),
        ("this week", "2024-03-25", "2024-03-31"),
        ("last-week", "2024-03-18", "2024-03-24"),
        ("last month", "2024-02-01", "2024-02-29"),
        ("next quarter", "2024-04-01", "2024-06-30"),
        ("last year", "2023-01-01", "2023-12-31"),
        ("last 7 days", "2024-03-24", "2024-03-31"),
        ("past week", "2024-03-24", "2024-03-31"),
        ("next 2 days", "2024-03-31", "2024-04-02"),
        ("last sunday", "2024-03-24", "2024-03-24"),
        ("last friday", "2024-03-29", "2024-03-29"),
        ("next sunday", "2024-04-07", "2024-04-07"),
        ("next monday", "2024-04-01", "2024-04-01"),
    ],
)
def test_whole_days(text, first, last):
    assert relative_period(text, NOW) == (
        datetime.fromisoformat(first),
        datetime.fromisoformat(f"{last} 23:59:59.999"),
    )


@pytest.mark.parametrize("text", ["", "ago", "3 days", "last", "last supper", "todays", "99999999999 years ago"])
def test_other_text_is_no_date(text):
    assert relative_period(text, NOW) is None


def test_a_change_of_the_clocks_shortens_the_day_and_no_hour(zone):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    first, last = relative_period("today", NOW).for_cells(have_zones=True)
    assert round(last - first) == 23 * 3600
    assert relative_period("24 hours ago", NOW).first == datetime(2024, 3, 30, 14, 40)


@pytest.mark.parametrize("name", ["UTC0", "EAST-14", "WEST11"])
def test_filters_go_by_the_users_clock_whether_or_not_cells_name_a_zone(tmp_path, zone, name):
    zone(name)
    today = datetime.combine(date.today(), datetime.min.time())
    moments = [today + timedelta(hours=hours) for hours in range(-24 * 5, 48, 3)]
    table = {
        "key": [f"r{number}" for number in range(len(moments))],
        "clock": [moment.isoformat(" ") for moment in moments],
        "instant": [moment.astimezone(UTC).isoformat() for moment in moments],
        "day": [moment.date().isoformat() for moment in moments],
    }
    vsatool.index_table(pd.DataFrame(table), tmp_path / "s.vsa", key="key")
    index = vsatool.open(tmp_path / "s.vsa")

    def on_days(days):
        return {key for key, moment in zip(table["key"], moments, strict=True) if (moment - today).days in days}

    def keys(*words, **options):
        return {hit.key for hit in index.query(*words, **options)}

    for column in ("clock", "instant", "day"):
        assert keys(where=f"{column}=yesterday") == on_days([-1])
        assert keys(where=f"{column} >= 3 days ago AND {column}<today") == on_days([-3, -2, -1])
        assert keys(f"{column}>yesterday") == on_days([0, 1])
        assert keys(f"{column}<3 days ago") == keys(f'{column}:<"3 days ago"') == on_days([-5, -4])
        assert keys(near={column: "2 days ago"}, k=8) == on_days([-2])
