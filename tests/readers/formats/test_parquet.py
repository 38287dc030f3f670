"""What Parquet files and data frames know of their columns is kept."""

from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

from support import keys


def columns_of(source):
    batch = read_table(source, ReadingSettings()).batch
    return {name: cells.expanded() for name, cells in batch.columns.items()}


@pytest.fixture(params=["file", "frame"])
def source_of(request):
    def saved(frame):
        frame.to_parquet("t.parquet", row_group_size=2)
        return "t.parquet"

    return saved if request.param == "file" else lambda frame: frame


def test_int96_dates_far_from_now():
    """The early dates have no time of day, which pyarrow 16 would write wrongly."""
    table = pa.table({"d": [datetime(9999, 12, 31, 8), datetime(1600, 1, 1), datetime(1, 1, 1)]})
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True)
    assert columns_of("t.parquet") == {"d": ["9999-12-31 08:00:00", "1600-01-01", "0001-01-01"]}


@pytest.mark.parametrize(
    ("index", "levels"),
    [
        (pd.RangeIndex(2030, 2000, -10, name="year"), {"year": ["2030", "2020", "2010"]}),
        (pd.date_range("2020-01-30", periods=3, name="day"), {"day": ["2020-01-30", "2020-01-31", "2020-02-01"]}),
        (pd.MultiIndex.from_arrays([list("aab"), list("xyx")], names=["p", "q"]), {"p": [*"aab"], "q": [*"xyx"]}),
        (pd.RangeIndex(3), {}),
    ],
)
def test_a_named_index_is_a_column(source_of, index, levels):
    assert columns_of(source_of(pd.DataFrame({"v": [1, 9, 4]}, index))) == {"v": ["1", "9", "4"], **levels}


def test_a_range_that_no_longer_fits_is_left_out():
    table = pa.table(pd.DataFrame({"v": [1, 9, 4]}, pd.RangeIndex(3, name="n")))
    pq.write_table(table.slice(1), "t.parquet")
    assert columns_of("t.parquet") == {"v": ["9", "4"]}


def test_a_duration_is_no_time_of_day(build, source_of):
    frame = pd.DataFrame({"k": list("abcde"), "v": pd.to_timedelta(["23h50min", "3h", "12h0.5s", "-5h", None])})
    index = build("table", source_of(frame), key="k")
    assert keys(index.query(near={"v": "00:10:00"}))[:4] == ["b", "d", "c", "a"]
    assert sorted(keys(index.query(where="v>12h"))) == ["a", "c"]
