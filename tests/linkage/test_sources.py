"""What the user says of how columns are read, in the commands that take a table without building a store."""

import pandas as pd
import pytest

import vsatool

from support import write


def test_the_order_of_dates_can_be_given(cli):
    days = [f"{month}/{day}/2021" for month in (1, 2, 3) for day in range(1, 13)]
    rows = [f"{'' if row == 17 else day},{pd.Timestamp(day).day_of_year}\n" for row, day in enumerate(days)]
    write("t.csv", "when,reading\n" + "".join(rows))
    assert "day or the month first" in cli("infer t.csv", status=1).err
    (cell,) = cli("infer t.csv --date-order mdy --format jsonl").records
    assert abs(pd.Timestamp(cell["inferred"]) - pd.Timestamp(days[17])).days <= 3


@pytest.mark.parametrize(("decimal", "total"), [("point", 3.7), ("comma", 3700)])
def test_the_decimal_mark_can_be_given(decimal, total):
    write("t.csv", "name;paid\nAda Quill;1.200\nAda Quill;2.500\nOmar Reyes;3.100\n")
    merged = vsatool.dedupe("t.csv", on="name", merge=True, rule={"paid": "sum"}, decimal=decimal)
    assert merged.paid[0] == pytest.approx(total)


def test_a_number_can_be_taken_for_a_category():
    frame = pd.DataFrame({"route": [10, 55, 90] * 20, "depot": ["north", "south", "east"] * 20})
    frame.loc[1, "route"] = None
    (cell,) = vsatool.infer(frame, type={"ROUTE": "category"}).itertuples()
    assert cell.inferred == 55
    assert cell.probability > 0.9


def test_a_kind_that_cannot_be_obeyed_is_refused(build):
    write("t.csv", "name,town\nAda Quill,Bonn\nOmar Reyes,Kiel\n")
    with pytest.raises(vsatool.VsaError, match="no column 'twon'"):
        vsatool.dedupe("t.csv", type={"twon": "category"})
    with pytest.raises(vsatool.VsaError, match="a store's columns keep their kinds"):
        vsatool.dedupe(build("table", "t.csv"), type={"town": "category"})
