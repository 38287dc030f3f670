import random
from itertools import product
from string import ascii_uppercase

import pandas as pd
import pytest

import vsatool
from linkage.people import noise, people, retyped

TABLE = people(200, seed=11)
OTHER = retyped(TABLE[:120], seed=12)


def summary(table=TABLE, other=OTHER, **settings):
    return vsatool.join(table, other, **settings).attrs["summary"]


def test_names_pair_up_in_any_case():
    assert summary(other=OTHER.rename(columns=str.upper))["compared"] == [f"{name}={name.upper()}" for name in TABLE]


def test_columns_pair_up_by_their_values():
    other = OTHER[["born", "name", "town", "address"]].set_axis(list("wxyz"), axis=1)
    assert set(summary(other=other)["compared"]) == {"born=w", "name=x", "town=y", "address=z"}


@pytest.mark.parametrize("on", [(), ["name=given", "name=family", "born"]])
def test_one_column_pairs_with_its_pieces(on):
    other = TABLE["name"].str.split(expand=True).set_axis(["given", "family"], axis=1).assign(born=TABLE["born"])
    found = summary(other=other, on=on)
    assert set(found["compared"]) == {"name=given+family", "born"}
    assert found["matched"] == len(other)


def test_each_reason_for_leaving_a_column_out():
    def widened(frame, seed):
        size = len(frame)
        return frame.assign(
            line=range(1, size + 1), state="open", ticket=noise("ids", size, seed), remark=noise("text", size, seed)
        )

    found = summary(widened(TABLE, 1).assign(fax="", height=1.5), widened(OTHER, 2).assign(fax="555 0101"))
    assert found["compared"] == list(TABLE)
    assert found["left_out"] == {
        "line": "row numbers",
        "state": "constant",
        "fax": "blank",
        "ticket": "unrelated ids",
        "remark": "unrelated",
        "height": "only in the first data frame",
    }


def test_a_named_column_is_never_left_out():
    found = summary(TABLE.assign(state="open"), OTHER.assign(state="open"), on=["name", "state"])
    assert (found["compared"], found["left_out"]) == (["name", "state"], {})


@pytest.mark.parametrize("on", ["name=who", ["name=who"], {"name": "who"}, ("NAME = Who",)])
def test_ways_to_name_a_pair(on):
    assert summary(other=OTHER.rename(columns={"name": "who"}), on=on)["compared"] == ["name=who"]


def test_a_name_may_hold_an_equals_sign():
    table = TABLE.rename(columns={"name": "a=b"})
    assert summary(table, on="a=b=name")["matched"] > 90
    assert summary(table, table, on="a=b")["compared"] == ["a=b"]


def test_an_ignored_column_is_still_given_back():
    joined = vsatool.join(TABLE, OTHER, ignore="town")
    assert joined.attrs["summary"]["compared"] == ["name", "address", "born"]
    assert {"town", "match_town"} <= set(joined)


def test_tables_with_nothing_in_common():
    other = pd.DataFrame({"colour": ["red", "green", "blue"], "shape": ["round", "flat", "long"]})
    with pytest.raises(vsatool.VsaError, match="no columns pair up") as caught:
        vsatool.join(TABLE, other)
    assert "on" in caught.value.settings


def two_letter_codes(seed, count):
    return random.Random(seed).sample(["".join(pair) for pair in product(ascii_uppercase, repeat=2)], count)


def test_codes_that_two_lists_share_by_chance_pair_nothing():
    countries, states = pd.DataFrame({"tld": two_letter_codes(0, 250)}), pd.DataFrame({"abb": two_letter_codes(1, 50)})
    assert states.abb.isin(countries.tld).sum() > 10
    with pytest.raises(vsatool.VsaError, match="no columns pair up"):
        vsatool.join(countries.assign(year=1990), states.assign(region="South"))


@pytest.mark.parametrize("shared", [40, 50])
def test_codes_that_are_mostly_shared_pair_up(shared):
    codes = two_letter_codes(0, 300)
    countries, sales = pd.DataFrame({"tld": codes[:250]}), pd.DataFrame({"abb": codes[250 - shared :][:50]})
    joined = vsatool.join(countries.assign(year=1990), sales.assign(region="South"))
    assert (joined.tld == joined.abb).sum() == shared


def test_dates_pair_up_though_their_periods_only_partly_overlap():
    months = pd.date_range("2000-01-01", periods=190, freq="MS").strftime("%Y-%m-%d")
    jobs, prices = pd.DataFrame({"month": months[70:], "sector": "all"}), pd.DataFrame({"day": months[:120]})
    joined = vsatool.join(jobs, prices.assign(symbol="IBM"))
    assert joined.month.notna().tolist() == prices.day.isin(jobs.month).tolist()


def counts(seed, names, size=200):
    chance = random.Random(seed)
    return pd.DataFrame({name: [chance.randrange(30) for _ in range(size)] for name in names})


@pytest.mark.parametrize("width", [1, 2, 4])
def test_numbers_of_one_range_pair_nothing(width):
    eggs, goals = (
        counts(0, ["eggs", "chicks", "twigs", "moss"][:width]),
        counts(1, ["won", "lap", "bat", "run"][:width]),
    )
    with pytest.raises(vsatool.VsaError, match="no columns pair up"):
        vsatool.join(eggs.assign(bird="wren"), goals.assign(club="Rovers"))


@pytest.mark.parametrize(
    ("table", "names"),
    [
        (counts(0, ["eggs"], 20).drop_duplicates(), ["egg"]),
        (counts(0, ["eggs", "chicks"]).cumsum().add([0, 10_000]), ["p", "q"]),
        (counts(0, ["eggs", "chicks", "twigs"]) * [1, 2, 4], ["p", "q", "r"]),
    ],
    ids=["like names", "rare numbers", "whole rows"],
)
def test_numbers_pair_up_if_more_than_their_range_speaks_for_it(table, names):
    other = table.drop_duplicates().sample(frac=0.8, random_state=0).set_axis(names, axis=1)
    joined = vsatool.join(table.assign(bird="wren"), other.assign(club="Rovers"))
    assert joined[list(table)].to_numpy().tolist() == other.to_numpy().tolist()
