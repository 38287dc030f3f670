"""Catalogues, in which each product has variants that differ in one word."""

import random
from itertools import product

import pandas as pd
import pytest
from linkage.people import people

import vsatool

BRANDS = ["Arden", "Bexley", "Corvin", "Dunmore"]
KINDS = ["Paint Roller", "Dust Sheet", "Masking Tape"]
PARTS = list(product(BRANDS, KINDS, [25, 38, 50, 75], ["Plain", "Heavy", "Fine"]))
HELD = 100  # of them, in the catalogue


def catalogue(wording="{0} {1} {2}mm {3}"):
    chance = random.Random(41)
    parts = chance.sample(PARTS, len(PARTS))
    prices = [round(chance.uniform(1, 40), 2) for _ in parts]
    return pd.DataFrame({"description": [wording.format(*part) for part in parts], "price": prices})


def keys(joined):
    return [int(key) - 1 for key in joined["key"].fillna("0")]


@pytest.mark.parametrize(("least", "most"), [(0.6, 0.6), (1.2, 1.2), (0.1, 5)])
def test_another_price_does_not_veto_an_equal_description(least, most):
    chance = random.Random(42)
    other = catalogue()[40:]
    other = other.assign(price=[round(price * chance.uniform(least, most), 2) for price in other["price"]])
    found = keys(vsatool.join(catalogue()[:HELD], other))
    assert found == [*range(40, HELD), *[-1] * (len(PARTS) - HELD)]


def test_two_columns_may_disagree_at_once():
    table = catalogue().assign(checked=pd.date_range("2021-01-01", periods=len(PARTS)))
    other = table.assign(price=table["price"] * 2, checked=table["checked"] + pd.Timedelta(days=400))
    assert keys(vsatool.join(table, other[:50])) == list(range(50))


def test_namesakes_do_not_excuse_their_addresses():
    everyone = people(4000, seed=43).drop(columns="born")
    table, strangers = everyone[:3000], everyone[3000:]
    assert strangers["name"].isin(table["name"]).mean() > 0.2
    assert vsatool.join(table, strangers)["key"].notna().mean() < 0.02
