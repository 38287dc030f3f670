import numpy as np
import pandas as pd
import pytest

import vsatool
from linkage.people import people

from support import write

FOLK = people(12, seed=21)
LONG = {name: f"{name} " * 20_000 for name in ("anchor", "bowsprit", "capstan")}
# For each table, the first row of each row's cluster.
TABLES = {
    "one row": (FOLK[:1], [0]),
    "one cell": (pd.DataFrame({"x": ["a"]}), [0]),
    "all equal": (FOLK.iloc[[0] * 5], [0] * 5),
    "10,000 copies": (FOLK.iloc[[0] * 10_000 + [1, 2]], [0] * 10_000 + [10_000, 10_001]),
    "200 columns": (
        pd.concat([people(12, seed).add_suffix(f" {seed}") for seed in range(50)], axis=1).iloc[[*range(12), 3]],
        [*range(12), 3],
    ),
    "huge cells": (pd.DataFrame({"text": [*LONG.values(), LONG["anchor"]]}), [0, 1, 2, 0]),
    "only numbers": (pd.DataFrame({"x": [1.5, 80.25, -7, 1.5], "y": [300, 12, 4500, 300]}), [0, 1, 2, 0]),
    "extreme numbers": (pd.DataFrame({"x": [1e300, -1e300, 0.5, 1e300], "y": [np.inf, 2.5, 9, np.inf]}), [0, 1, 2, 0]),
    "Chinese names": (
        pd.DataFrame({"姓名": ["王小明", "李华", "张伟", "王 小明"], "城市": ["北京", "上海", "广州", "北京"]}),
        [0, 1, 2, 0],
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_dedupe(name):
    table, first_rows = TABLES[name]
    result = vsatool.dedupe(table, explain=True)
    assert result["cluster"].tolist() == [str(row + 1) for row in first_rows]
    assert result["score"].between(0, 1).all()
    assert len(vsatool.dedupe(table, unique=True)) == len(set(first_rows))


@pytest.mark.parametrize("name", TABLES)
def test_join_with_itself(name):
    table, _ = TABLES[name]
    first_rows = {}
    same_rows = [
        first_rows.setdefault(cells, row) for row, cells in enumerate(table.astype(str).itertuples(False, None))
    ]
    assert vsatool.join(table, table, explain=True)["key"].tolist() == [str(row + 1) for row in same_rows]
    one_to_one = vsatool.join(table, table, one_to_one=True, explain=True)
    assert one_to_one["key"].tolist() == one_to_one["query"].tolist() == one_to_one["compared_with"].tolist()


@pytest.mark.parametrize("blank", [None, np.nan, "", "unknown"])
def test_blank_rows_match_nothing(blank):
    blanks = pd.DataFrame(blank, index=range(4), columns=FOLK.columns)
    assert vsatool.dedupe(blanks, explain=True)["cluster"].tolist() == ["1", "2", "3", "4"]
    for table, other in [(blanks, blanks), (FOLK, blanks), (blanks, FOLK)]:
        joined = vsatool.join(table, other, explain=True)
        assert len(joined) == len(other) and joined["key"].isna().all()


def test_tables_with_no_rows():
    assert vsatool.dedupe(FOLK[:0], unique=True, explain=True).empty
    assert list(vsatool.join(FOLK, FOLK[:0], explain=True)) == list(vsatool.join(FOLK, FOLK, explain=True))
    assert vsatool.join(FOLK[:0], FOLK, explain=True)["key"].isna().tolist() == [True] * len(FOLK)


@pytest.mark.parametrize("form", ["{day}/{month}/2023", "{month}/{day}/2023"])
def test_the_other_table_settles_day_and_month(form):
    days = [(2, 9), (9, 2), (4, 11), (11, 4), (6, 1)]
    write("iso.csv", "guest,arrival\n" + "".join(f"Ida Voss,2023-{month:02}-{day:02}\n" for day, month in days))
    typed = [form.format(day=day, month=month) for day, month in days]
    write("typed.csv", "guest,arrival\n" + "".join(f"Ida Voss,{date}\n" for date in typed))
    joined = vsatool.join("iso.csv", "typed.csv")
    assert joined["key"].tolist() == ["1", "2", "3", "4", "5"]
    assert joined["arrival"].tolist() == typed
