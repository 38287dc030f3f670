import io
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from linkage.people import people, retyped

import vsatool

CRM = """\
account,first name,last name,street,town,postcode,email,updated,spent
A1,Ada,Quill,4 Mill Lane,Bath,,unknown,2021-03-01,$10.10
A1,ADA,Quill,4 Mill Lane,Bath,,ada@example.org,2023-01-05,$0.20
A1,Ada,Marsh,90 Kiln Road,York,YO1 7HH,,2022-07-19,
B2,Omar,Reyes,,Hull,,n/a,2020-02-02,$3.00
"""


def merged(cli, options=""):
    Path("t.csv").write_text(CRM)
    out = cli(f"dedupe t.csv --on account --merge --format csv {options}").out
    return pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False).to_dict("records")


def test_a_worked_example(cli):
    ada, omar = merged(cli)
    assert list(ada) == ["cluster", *CRM.partition("\n")[0].split(","), "rows", "conflicts"]
    assert (ada["first name"], ada["last name"], ada["email"]) == ("Ada", "Quill", "ada@example.org")
    assert (ada["street"], ada["town"], ada["postcode"]) == ("90 Kiln Road", "York", "YO1 7HH")
    assert (ada["rows"], ada["conflicts"]) == ("3", "last name, street, town, updated, spent")
    assert (omar["cluster"], omar["email"], omar["rows"], omar["conflicts"]) == ("4", "n/a", "1", "")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("street=newest:updated", {"street": "4 Mill Lane", "town": "Bath", "postcode": "YO1 7HH"}),
        ("updated=newest:updated", {"updated": "2023-01-05"}),
        ("email=first", {"email": "ada@example.org"}),
        ("spent=longest", {"spent": "$10.10"}),
        ("spent=sum", {"spent": "$10.30"}),
        ("Town=ALL", {"town": "Bath; York"}),
    ],
)
def test_rules(cli, rule, expected):
    assert merged(cli, f"--rule {rule}")[0].items() >= expected.items()


def test_a_negative_sum_has_its_minus_before_the_currency(cli):
    Path("t.csv").write_text("name,paid\nAda Quill,-$5.00\nAda Quill,-$5.00\nOmar Reyes,$2.00\n")
    assert "-$10.00" in cli("dedupe t.csv --on name --merge --rule paid=sum --format jsonl").out


@pytest.mark.parametrize("options", ["--rule town=sum", "--rule town=newest", "--rule twn=all", "--unique"])
def test_bad_rules_are_refused(cli, options):
    Path("t.csv").write_text(CRM)
    assert "--" in cli(f"dedupe t.csv --merge {options}", 2).err


@pytest.mark.parametrize("seed", range(4))
def test_each_cell_is_a_commonest_one_and_none_is_lost(seed):
    chance = random.Random(seed)
    table = people(15, seed)[["name"]].sample(80, replace=True, random_state=seed, ignore_index=True)
    for name in ("colour", "flavour"):
        table[name] = chance.choices(["", "", "", "plum", "lime", "sage"], k=80)
    records = vsatool.dedupe(table, on="name", merge=True).set_index("cluster")
    for cluster, rows in table.groupby(vsatool.dedupe(table, on="name").cluster):
        record = records.loc[cluster]
        assert record.rows == len(rows)
        for name in ("colour", "flavour"):
            counts = Counter(filter(None, rows[name]))
            assert counts[record[name]] == max(counts.values(), default=0)
            assert (name in record.conflicts) == (len(counts) > 1)


def test_a_frame_keeps_its_index_and_dtypes():
    frame = pd.DataFrame(
        {
            "name": ["Ada Quill", "Omar Reyes", "Ada Quill"],
            "visits": [2, 5, 3],
            "tier": pd.Categorical([None, "gold", "tin"]),
            "seen": pd.to_datetime(["2020-01-01", None, "2021-01-01"], utc=True),
        },
        index=pd.Index(["x", "y", "z"], name="ref"),
    )
    result = vsatool.dedupe(frame, on="name", merge=True, rule={"visits": "sum", "seen": "newest:seen"})
    expected = frame.iloc[[2, 1]].assign(visits=[5, 5]).set_axis(frame.index[:2])
    pd.testing.assert_frame_equal(result[list(frame)], expected)


def test_a_series_is_a_table_of_one_column():
    names = pd.Series(["Ada Quill", "Omar Reyes", "ADA QUILL"], index=[7, 8, 9])
    assert vsatool.dedupe(names, merge=True).rows.to_dict() == {7: 2, 8: 1}
    assert list(vsatool.join(names[:2].rename("who"), names).key) == ["1", "2", "1"]


def test_several_files_with_their_own_headers_and_dates(cli):
    everyone = people(40, seed=81)
    everyone.to_csv("a.csv", index=False)
    again = retyped(everyone[:20], 82)
    again["born"] = pd.to_datetime(everyone.born[:20]).dt.strftime("%m/%d/%Y")
    again[["first", "last"]] = everyone.name[:20].str.split(n=1, expand=True)
    again.drop(columns="name").rename(columns={"born": "DOB"}).to_csv("b.csv", index=False, sep=";")
    rows = pd.read_csv(io.StringIO(cli("dedupe a.csv b.csv --format csv").out))
    assert list(rows.file) == ["a.csv"] * 40 + ["b.csv"] * 20
    assert list(rows.cluster) == [*range(1, 41), *range(1, 21)]
    for _ in range(2):
        cli("dedupe a.csv b.csv --merge -o all.csv")
    records = pd.read_csv("all.csv", keep_default_na=False)
    assert list(records.file) == ["a.csv, b.csv"] * 20 + ["a.csv"] * 20
    assert not records.conflicts.str.contains("born").any()


def test_several_frames_keep_their_indexes_and_integers():
    first = people(10, seed=83).assign(visits=range(100, 200, 10))
    second = first[:3].drop(columns="visits").rename(columns=str.upper).set_axis(["x", "y", "z"])
    result = vsatool.dedupe([first, second])
    assert list(result.index[-4:]) == [9, "x", "y", "z"]
    assert list(result.cluster[-3:]) == ["1", "2", "3"]
    assert result.visits.dtype == "Int64"
    assert list(vsatool.dedupe(first, second, merge=True).visits) == list(first.visits)


def test_a_part_from_another_address_is_a_conflict(cli):
    assert "postcode" in merged(cli, "--rule street=newest:updated")[0]["conflicts"]


@pytest.mark.parametrize(("one", "other"), [("$30.00", "€20.00"), ("3 kg", "4 lb")])
def test_two_files_units_are_not_added(cli, one, other):
    for name, cell in (("a", one), ("b", other)):
        Path(f"{name}.csv").write_text(f"name,paid\nAda Quill,{cell}\nOmar Reyes,{cell}\n")
    assert "one unit or currency" in cli("dedupe a.csv b.csv --on name --merge --rule paid=sum", 2).err


def paid(*cells):
    """Ada Quill has two rows, with the first two cells."""
    return pd.DataFrame({"name": ["Ada Quill", "Ada Quill", "Omar Reyes", "Ines Roth"], "paid": cells})


@pytest.mark.parametrize(("other", "differs"), [("€20", True), ("20", False), ("20.00 USD", False)])
def test_another_currency_is_another_value(other, differs):
    table = paid("$20", other, "$35", "$12")
    assert ("paid" in vsatool.dedupe(table, on="name", merge=True).conflicts[0]) == differs
    listed = vsatool.dedupe(table, on="name", merge=True, rule={"paid": "all"}).paid[0]
    assert listed == (f"$20; {other}" if differs else 20)


@pytest.mark.parametrize(("other", "is_partial"), [("tbd", True), ("unknown", True), ("", False), ("n/a", False)])
def test_a_sum_that_leaves_out_an_unknown_amount_is_a_conflict(other, is_partial):
    records = vsatool.dedupe(paid("100", other, "7", "9"), on="name", merge=True, rule={"paid": "sum"})
    assert ["paid" in names for names in records.conflicts] == [is_partial, False, False]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("<5", "a bound"), ("≥5", "a bound"), ("5+", "a bound"), ("1.200", "a decimal or a thousands mark")],
)
@pytest.mark.parametrize("files", ["t.csv", "t.csv t.csv"])
def test_a_sum_names_the_cell_that_it_cannot_add(cli, files, cell, cause):
    paid(cell, "7", "300", "9").to_csv("t.csv", sep=";", index=False)
    error = cli(f"dedupe {files} --on name --merge --rule paid=sum", 2).err
    assert cell in error and cause in error
