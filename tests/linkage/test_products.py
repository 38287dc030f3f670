"""Catalogues, in which each product has variants that differ in one word."""

import random
from itertools import product

import numpy as np
import pandas as pd
import pytest

import vsatool
from linkage.people import pairs_within, people
from vsatool.linkage.attributes import Pairing, attribute_of
from vsatool.linkage.comparisons import EQUAL, comparison_of
from vsatool.linkage.tables import table_in_file
from vsatool.readers.settings import ReadingSettings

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


@pytest.mark.xfail(reason="a restated price is noticed only where a third of the rows share a unique name")
def test_a_steady_factor_vouches_for_a_few_shared_products():
    other = catalogue()[66:]
    found = keys(vsatool.join(catalogue()[:72], other.assign(price=(other["price"] * 0.6).round(2))))
    assert found[:6] == list(range(66, 72))


@pytest.mark.xfail(reason="a restated price is noticed only where a third of the rows share a unique name")
def test_equal_ids_excuse_only_a_steady_factor():
    table = catalogue()[["price"]].assign(ref=[f"T{row:04}" for row in range(len(PARTS))])
    assert keys(vsatool.join(table, table.assign(price=(table["price"] * 0.6).round(2)))) == list(table.index)
    unrelated = table.assign(price=table["price"].to_numpy()[::-1])
    assert vsatool.join(table, unrelated, on=["ref", "price"])["key"].notna().mean() < 0.1


def test_namesakes_do_not_excuse_their_addresses():
    everyone = people(4000, seed=43).drop(columns="born")
    table, strangers = everyone[:3000], everyone[3000:]
    assert strangers["name"].isin(table["name"]).mean() > 0.2
    assert vsatool.join(table, strangers)["key"].notna().mean() < 0.02


@pytest.mark.parametrize(
    "wording",
    [
        "{1} {2}mm {3} - {0}",
        "{0} {1} {3} {2} mm",
    ],
)
def test_moved_words_match_and_variants_do_not(wording):
    chance = random.Random(44)
    other = catalogue(wording)[40:].rename(columns={"description": "item"})
    other = other.assign(price=[round(price * chance.uniform(0.9, 1.1), 2) for price in other["price"]])
    found = keys(vsatool.join(catalogue()[:HELD], other))
    assert found == [*range(40, HELD), *[-1] * (len(PARTS) - HELD)]


@pytest.mark.xfail(reason="the judge links a few reworded variants")
def test_a_reworded_product_is_a_duplicate():
    table = pd.concat([catalogue("{1} {2}mm {3} - {0}"), catalogue("{0} {1} {3} {2} mm")[:20]])
    deduped = vsatool.dedupe(table.rename(columns={"description": "product"}))
    assert pairs_within(deduped["cluster"]) == pairs_within(table.index)


def level(first, second):
    (column,) = table_in_file(pd.DataFrame({"text": [first, second]}), ReadingSettings()).columns.values()
    return comparison_of(attribute_of(Pairing(((column,),)))).levels(np.array([0]), np.array([1]))[0]


def test_moved_words_lie_between_equal_and_replaced_ones():
    start = "Arden professional extendable aluminium paint roller frame with cushioned grip and threaded handle socket"
    moved = level(f"{start} 50mm oak", f"oak 50 mm {start}")
    assert level(f"{start} 50mm oak", f"{start} 50mm ash") < moved < EQUAL


def test_numbers_do_not_move_without_their_units():
    assert level("tape 4 mm 10 m", "10 mm 4m tape") < level("tape 4 mm 10 m", "10 m 4mm tape")


@pytest.mark.parametrize(
    ("other", "is_the_same"),
    [
        ("dust sheet 4 mm black arden", True),
        ("arden dust sheet 4mm blk", True),
        ("dust sheet 4mm black bexley", False),
        ("bexley dust sheet black 4 mm", False),
    ],
)
def test_a_replaced_word_is_seen_among_moved_ones(other, is_the_same):
    products = catalogue()["description"].tolist()
    table = pd.DataFrame({"product": ["arden dust sheet 4mm black", *products]})
    joined = vsatool.join(table, pd.DataFrame({"product": [other, *products[:30]]}))
    assert keys(joined)[0] == (0 if is_the_same else -1)
