"""Bare numbers that are dates, and those that only have their size."""

import pandas as pd
import pytest

from support import write

DAYS = pd.Series(pd.date_range("2014-12-01", periods=60)).astype("datetime64[ms]")
BIRTHS = pd.Series(pd.date_range("1967-01-01", periods=60, freq="60D")).astype("datetime64[ms]")
MILLISECONDS = DAYS.astype("int64") + pd.Series(range(1234, 61_294, 1001))


@pytest.mark.parametrize(
    ("name", "numbers", "unit"),
    [
        ("date", DAYS.astype("int64"), "ms"),
        ("start", DAYS.astype("int64"), "ms"),
        ("born", BIRTHS.astype("int64"), "ms"),
        ("createdAt", MILLISECONDS, "ms"),
        ("payment_date", MILLISECONDS, "ms"),
        ("date_paid", MILLISECONDS // 1000, "s"),
        ("timestamp", MILLISECONDS // 1000, "s"),
        ("created_utc", MILLISECONDS / 1000, "s"),
    ],
)
def test_unix_time_has_the_years_that_pandas_gives(build, name, numbers, unit):
    index = build("table", write("t.json", pd.DataFrame({name: numbers}).to_json(orient="records")))
    years = pd.to_datetime(numbers, unit=unit).dt.year
    assert len(index.query(where=f"{name}>={years.max()}", k=100)) == sum(years == years.max())
    assert len(index.query(where=f"{name}>={numbers[50]}", k=100)) == 10


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        *((name, MILLISECONDS // 1000) for name in ["n", "phone", "date_id", "sales_to_date", "bytes_per_day"]),
        ("barcode", MILLISECONDS),
        ("price", DAYS.astype("int64")),
        ("gdp", range(10**12, 3 * 10**12, 10**11)),
        ("elapsed time", MILLISECONDS // 1000),
        ("time", range(10**6, 2 * 10**9, 10**8)),
        ("time", DAYS.dt.strftime("%Y%m%d10")),
        ("date", DAYS.dt.strftime("%Y%m%d1030")),
    ],
)
def test_other_large_numbers_are_no_dates(build, name, numbers):
    index = build("table", write("t.csv", pd.DataFrame({name: numbers}).to_csv(index=False)))
    assert index.info()["columns"][0]["kind"] != "date"
