from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import vsatool

BOATS = pd.DataFrame(
    {
        "boat": ["Morning Star", "Grey Heron", "Saltwind"],
        "hull": [2**62 + 1, 7, 9],
        "berth": np.array([3, 40, 200], np.uint8),
        "insured": [True, False, True],
        "built": pd.to_datetime(["1971-03-01", "1988-06-15", "2004-09-30"], utc=True),
        "rig": pd.Categorical(["sloop", "ketch", "sloop"]),
    }
)
VISITS = pd.DataFrame(
    {
        "boat": pd.array([" morning star ", None, "Kittiwake", "Grey Herron"], object),
        "crew": pd.array([4, None, 2, 1], "Int16"),
        "fee": np.array([0.1, np.nan, 2.5, 3], np.float32),
        "flags": [["a"], None, [], {"b": 1}],
    },
    index=["w", "x", "x", "z"],
)


def test_the_frame_comes_back_untouched_with_its_blank_row_in_step():
    before = VISITS.copy()
    joined = vsatool.join(BOATS, VISITS, on="boat")
    assert joined["key"].fillna("").tolist() == ["1", "", "", "2"]
    assert_frame_equal(joined[list(VISITS)], before)
    assert_frame_equal(vsatool.dedupe(VISITS)[list(VISITS)], before)
    assert_frame_equal(VISITS, before)


def test_integers_beside_blanks_stay_exact():
    before = BOATS.copy()
    joined = vsatool.join(BOATS, VISITS, on="boat")
    assert joined["hull"].tolist() == [2**62 + 1, pd.NA, pd.NA, 7]
    assert [str(joined[name].dtype) for name in ("hull", "berth", "insured")] == ["Int64", "UInt8", "boolean"]
    assert joined[["built", "rig"]].dtypes.equals(BOATS[["built", "rig"]].dtypes)
    assert_frame_equal(BOATS, before)


def test_an_inner_join_keeps_both_frames_types():
    joined = vsatool.join(BOATS, VISITS, on="boat", inner=True)
    assert joined.index.tolist() == ["w", "z"]
    assert joined[list(BOATS)[1:]].dtypes.equals(BOATS.dtypes[1:])


def test_a_named_index_is_compared():
    joined = vsatool.join(BOATS.set_index("boat"), VISITS.set_index("boat"), on="boat")
    assert joined.index.equals(VISITS.set_index("boat").index)
    assert joined["boat"].fillna("").tolist() == ["Morning Star", "", "", "Grey Heron"]


def test_a_frame_keeps_its_total():
    frame = pd.DataFrame({"item": ["rope", "paint", "oars", "Total"], "cost": [30, 45, 80, 155]})
    assert vsatool.dedupe(frame)["item"].tolist() == frame["item"].tolist()


@pytest.mark.parametrize("labels", [[0, 1], ["x", "x"], pd.MultiIndex.from_tuples([("a", "b"), ("a", "c")])])
def test_labels_that_are_no_distinct_strings(labels):
    frame = pd.DataFrame([["Grey Heron", 5], ["Saltwind", 80], ["Grey Heron", 5]], columns=labels)
    result = vsatool.dedupe(frame)
    assert list(result) == ["key", "cluster", "score", *labels]
    assert result["cluster"].tolist() == ["1", "2", "1"]
    assert vsatool.join(frame, frame).iloc[:, 3:].to_numpy().tolist() == [row * 2 for row in frame.to_numpy().tolist()]


def test_paths_stores_and_frames_agree(samples, build):
    index = build("table", "customers.csv")
    expected = vsatool.join("customers.csv", "payments.csv")
    assert expected["paid"].tolist() == [24, 9.5, 40, 6]
    assert expected["name"].isna().tolist() == [False, False, True, False]
    frame = pd.read_csv("customers.csv", parse_dates=["born"]).astype({"born": "datetime64[us]"})  # as pandas 3 reads
    for table in (Path("customers.csv"), "table.vsa", index, frame):
        assert_frame_equal(vsatool.join(table, "payments.csv"), expected)
    assert vsatool.dedupe(index)["cluster"].equals(vsatool.dedupe("customers.csv")["cluster"])
    assert index.query("Oban")


def test_the_summary_can_be_saved_with_the_frame(samples):
    vsatool.dedupe("customers.csv", unique=True).to_parquet("clean.parquet")
    summary = pd.read_parquet("clean.parquet").attrs["summary"]
    assert [summary[name] for name in ("rows", "matched", "unmatched", "clusters")] == [8, 4, 4, 2]


def test_progress_is_reported(samples):
    stages = []
    vsatool.dedupe("customers.csv", progress=lambda stage, done, total: stages.append(stage))
    assert stages[0] == "reading" and stages[-1] == "deciding"


def test_what_is_no_table(samples, build):
    with pytest.raises(vsatool.VsaError, match="a path, a data frame or an open store"):
        vsatool.dedupe({"name": ["Ann", "Anne"]})
    index = build("table", "customers.csv")
    index.close()
    with pytest.raises(vsatool.VsaError, match="closed"):
        vsatool.dedupe(index)
