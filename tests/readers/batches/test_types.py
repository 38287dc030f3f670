"""Frames, Parquet and workbooks keep the types that they have."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from readers.reading import corpus_batches, table_batches, texts_of

from vsatool.readers.files.sources import temporary_files
from vsatool.readers.gathering import Inputs
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table


def columns_of(given, **settings):
    columns = read_table(given, ReadingSettings(**settings)).batch.columns
    return columns


def per_row(cells, values):
    """Each row's number or date, with None for none."""
    if values is None:
        return [None] * len(cells.codes)
    return [None if np.isnan(value) else value for value in values[cells.codes]]


@pytest.fixture(params=["frame", "parquet"])
def given(request):
    """Hands a frame over as it is, or as a Parquet file."""

    def call(frame):
        if request.param == "frame":
            return frame
        frame.to_parquet("t.parquet")
        return "t.parquet"

    return call


@pytest.mark.parametrize(
    ("series", "texts", "numbers"),
    [
        (pd.Series([1.125, None, 1e-7]), ["1.125", "", "1e-07"], [1.125, None, 1e-7]),
        (pd.Series([0.1, 1e6], dtype="float32"), ["0.1", "1000000.0"], [0.1, 1e6]),
        (pd.Series([0.1, None], dtype="Float32"), ["0.1", ""], [0.1, None]),
        (pd.Series([np.inf, 2.0]), ["inf", "2.0"], [None, 2]),
        (pd.Series([7, None], dtype="Int64"), ["7", ""], [7, None]),
        (pd.Series([2**62 + 1, None], dtype="Int64"), [str(2**62 + 1), ""], [None, None]),
        (pd.Series([Decimal("1.50"), None]), ["1.50", ""], [1.5, None]),
        (pd.Series(["1.125", " a\0b ", None]), ["1.125", "a b", ""], [None] * 3),
        (pd.Series(["b", "a", None], dtype="category"), ["b", "a", ""], [None] * 3),
        (pd.Series([True, False]), ["True", "False"], [None] * 2),
        (pd.Series([["a", "b"], [], None]), ["a, b", "", ""], [None] * 3),
        (pd.Series(pd.to_timedelta(["1h", None])), ["0 days 01:00:00", ""], [None] * 2),
    ],
)
def test_cells_and_their_numbers(given, series, texts, numbers):
    cells = columns_of(given(pd.DataFrame({"v": series})))["v"]
    assert cells.expanded() == texts
    assert per_row(cells, cells.numbers) == numbers
    assert cells.dates is None


def test_dates(given):
    stamps = pd.Series(pd.to_datetime(["1732-02-22 00:00", None, "2020-03-01 10:30"]))
    zoned = stamps.dt.tz_localize("Etc/GMT-2")
    days = [date(1732, 2, 22), None, date(2020, 3, 1)]
    columns = columns_of(given(pd.DataFrame({"stamp": stamps, "zoned": zoned, "day": days})))
    assert columns["stamp"].expanded() == ["1732-02-22", "", "2020-03-01 10:30:00"]
    assert columns["zoned"].expanded()[2] == "2020-03-01 10:30:00+02:00"
    assert columns["day"].expanded() == ["1732-02-22", "", "2020-03-01"]
    for name, series in [("stamp", stamps), ("zoned", zoned), ("day", stamps.dt.normalize())]:
        expected = [None if pd.isna(stamp) else stamp.timestamp() for stamp in series]
        assert per_row(columns[name], columns[name].dates) == expected


def test_a_column_of_mixed_objects():
    cells = columns_of(pd.DataFrame({"v": [1, "1", 1.0, True, "\ud800", pd.NaT]}))["v"]
    assert cells.expanded() == ["1", "1", "1.0", "True", "?", ""]
    assert per_row(cells, cells.numbers) == [1, None, 1, None, None, None]


def test_rows_keep_their_numbers_across_parts(given, small_shards):
    chance = np.random.default_rng(0)
    frame = pd.DataFrame({"x": chance.normal(size=200), "word": ["w" * size for size in chance.integers(1, 90, 200)]})
    frame.iloc[::7] = None
    batches = table_batches(given(frame))
    assert len(batches) > 20
    assert [number for batch in batches for number in batch.places.numbers] == list(range(1, 201))
    assert batches[0].places.of(0).endswith(", row 1")
    columns = columns_of(given(frame))
    np.testing.assert_array_equal(columns["x"].numbers[columns["x"].codes], frame["x"])
    assert columns["word"].expanded() == frame["word"].fillna("").tolist()


def test_only_a_named_index_is_a_column(given):
    frame = pd.DataFrame({"v": [1, 2]}, index=["a", "b"])
    assert texts_of(columns_of(given(frame))) == {"v": ["1", "2"]}
    assert texts_of(columns_of(given(frame.rename_axis("k")))) == {"k": ["a", "b"], "v": ["1", "2"]}


def test_odd_names_in_a_frame():
    frame = pd.DataFrame([[1, 2, 3, None]], columns=["x", "x", 2020, ""])
    assert list(columns_of(frame)) == ["x", "x (2)", "2020"]


def test_no_rows(given):
    frame = pd.DataFrame({"v": pd.Series([], dtype=float), "w": pd.Series([], dtype=str)})
    assert texts_of(columns_of(given(frame))) == {"v": [], "w": []}


def test_a_frames_digest_covers_values_types_and_names():
    def digest(frame):
        with temporary_files() as scratch:
            return Inputs(frame, None, scratch, set(), text=False).digest()

    columns = [[1, 2], [2, 1], [1.0, 2.0], ["1", "2"], ["1", 2], [1, "2"], ["1", "3"], [[1, 3], [2]], [1, 2, 2]]
    frames = [pd.DataFrame({"v": column}) for column in columns] + [pd.DataFrame({"w": [1, 2]})]
    assert len(set(map(digest, frames))) == len(frames)
    assert all(digest(frame) == digest(frame.copy()) for frame in frames)


def test_a_workbook():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Our parcels"])
    sheet.append([])
    sheet.append(["share", "zip", "kg", "sent", "remark"])
    sheet.append([0.15, 501, 1.125, datetime(2020, 3, 1)])
    sheet.append([])
    sheet.append([0.5, 94110, "1.125", datetime(2020, 3, 1, 10, 30)])
    for row in (4, 6):
        sheet.cell(row, 1).number_format = "0%"
        sheet.cell(row, 2).number_format = "00000"
    book.save("t.xlsx")
    batch, notes, _ = read_table("t.xlsx", ReadingSettings())
    columns = batch.columns
    assert texts_of(columns) == {
        "share": ["15%", "50%"],
        "zip": ["00501", "94110"],
        "kg": ["1.125", "1.125"],
        "sent": ["2020-03-01", "2020-03-01 10:30:00"],
        "remark": ["", ""],
    }
    assert per_row(columns["share"], columns["share"].numbers) == [15, 50]
    assert columns["zip"].numbers is None
    assert per_row(columns["kg"], columns["kg"].numbers) == [1.125, None]
    assert columns["sent"].dates[1] == datetime(2020, 3, 1, 10, 30, tzinfo=UTC).timestamp()
    assert "Our parcels" in notes[0]
    assert table_batches("t.xlsx")[0].places.of(1) == "t.xlsx, row 6"
    assert len(columns_of("t.xlsx", header_row=0)["column 1"].codes) == 4


def test_fractions_of_a_second_and_repeated_blanks():
    times = pd.to_datetime([None, "2020-03-01 10:30:00.25", None, "2020-03-01 10:30:00.00"])
    frame = pd.DataFrame({"fine": times, "whole": times.floor("s"), "x": [None, 1.5, None, 1.5]})
    [batch] = table_batches(frame)
    assert batch.columns["fine"].distinct == ["", "2020-03-01 10:30:00.250000", "2020-03-01 10:30:00"]
    assert batch.columns["whole"].distinct == ["", "2020-03-01 10:30:00"]
    assert batch.columns["x"].distinct == ["", "1.5"]


def test_with_a_unit_each_row_is_a_document(given):
    [documents] = corpus_batches(given(pd.DataFrame({"a": ["red", "blue"], "b": ["ship", "sea"]})), unit="line")
    assert (documents.keys, documents.texts) == (["1", "2"], [b"red\nship", b"blue\nsea"])
