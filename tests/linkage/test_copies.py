"""Lists whose entries differ only in signs, spaces or capitals. A merge in pandas is the oracle."""

import pandas as pd
import pytest

import vsatool

LISTS = {
    "grades": ["A+", "A", "A-", "B+", "B", "B-"],
    "zones": ["Etc/GMT+5", "Etc/GMT-5", "Etc/GMT+10", "Etc/GMT-10", "Europe/Paris"],
    "colleges": ["King's College", "King College", "Rhodes College", "St. John's", "St John"],
    "versions": ["2.3.6-1", "23.6-1", "1.3-1", "1.31", "5.0-rc2"],
    "films": ["AfterLife", "Afterlife", "After Life", "Ange, L'", "Angel"],
}


@pytest.mark.parametrize("one_to_one", [False, True])
@pytest.mark.parametrize("name", LISTS)
def test_a_row_that_is_typed_the_same_is_the_match(name, one_to_one):
    table = pd.DataFrame({"entry": LISTS[name], "place": [f"Town {row}" for row in range(len(LISTS[name]))]})
    other = table[["entry"]][::-1]
    joined = vsatool.join(table, other, one_to_one=one_to_one)
    assert joined.place.tolist() == other.merge(table, on="entry").place.tolist()
    assert joined.score.min() > 0.9
    assert joined.attrs["summary"]["notes"] == []


def test_punctuation_decides_in_any_letter_case():
    table = pd.DataFrame({"college": LISTS["colleges"]})
    joined = vsatool.join(table, pd.DataFrame({"college": ["KING COLLEGE", "KING'S COLLEGE"]}))
    assert joined.key.tolist() == ["2", "1"]


@pytest.mark.parametrize("name", ["grades", "zones"])
def test_a_sign_tells_rows_apart(name):
    assert vsatool.dedupe(pd.DataFrame({"entry": LISTS[name]})).cluster.is_unique


@pytest.mark.parametrize("brackets", [("<38", ">38"), ("<=50K", ">50K"), ("≤ $20", "≥ $20")])
def test_brackets_on_either_side_of_a_number_are_not_equal(brackets):
    frame = pd.DataFrame({"name": "Ada Quill", "bracket": brackets})
    assert vsatool.dedupe(frame, must_match="bracket").cluster.nunique() == 2


def test_a_row_that_is_equal_even_in_the_columns_left_out_is_the_match():
    table = pd.DataFrame({"id": [1, 2, 3, 4], "name": ["Ada Quill", "Omar Reyes", "Ada Quill", "Ida Voss"]})
    joined = vsatool.join(table, table[::-1].reset_index(drop=True))
    assert joined.attrs["summary"]["left_out"] == {"id": "row numbers"}
    assert joined.key.tolist() == ["4", "3", "2", "1"]
