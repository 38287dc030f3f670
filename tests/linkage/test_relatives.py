import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
from linkage.people import people

import vsatool
from vsatool.linkage.conflicts import Conflict, conflicts_between

GIVEN_NAMES = ["Agnes", "Bruno", "Chloe", "Dmitri", "Esther", "Farid", "Greta", "Hamish", "Imogen", "Jasper"]


def households(count, size=3):
    chance = random.Random(3)
    births = iter(people(count * size, seed=4)["born"])
    rows = []
    for home in people(count, seed=5).itertuples():
        shared = {"last": home.name.split()[1], "address": home.address, "town": home.town}
        shared["phone"] = f"01{chance.randrange(10**9):09}"
        rows += [{"first": first, **shared, "born": next(births)} for first in chance.sample(GIVEN_NAMES, size)]
    return pd.DataFrame(rows)


def clusters(frame):
    return [int(cluster) - 1 for cluster in vsatool.dedupe(frame)["cluster"]]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("ann lee", "sam lee", Conflict.WORD),
        ("lee ann", "sam lee", Conflict.WORD),
        ("robert", "william", Conflict.WORD),
        ("ann lee", "anne lee", Conflict.NONE),
        ("a lee", "agnes lee", Conflict.NONE),
        ("peggy lee", "margaret lee", Conflict.NONE),
        ("mrs ann lee", "dr ann lee", Conflict.NONE),
        ("ann lee", "ann marie lee", Conflict.NONE),
        ("bacs oak foods", "oak foods ltd", Conflict.NONE),
        ("al day jr", "al day junior", Conflict.NONE),
        ("fund ii", "fund 2", Conflict.NONE),
        ("clip art 10 000", "clip art 10000", Conflict.NONE),
        ("al day jr", "al day sr", Conflict.MARK),
        ("fund ii lp", "fund iii lp", Conflict.MARK),
        ("polo shirt m", "polo shirt l", Conflict.MARK),
        ("tablet 64gb black", "tablet 128 gb white", Conflict.MARK),
        ("tablet s20", "tablet a20", Conflict.MARK),
    ],
)
def test_conflicts(first, second, expected):
    assert conflicts_between([first, second], np.array([0, 1]), np.array([1, 0])).tolist() == [expected] * 2


@pytest.mark.parametrize("count", [4, 100])
@pytest.mark.parametrize("dropped", [[], ["born"]])
def test_a_household_is_not_one_person(count, dropped):
    table = households(count).drop(columns=dropped)
    again = table[:2].assign(phone="", first=table["first"][:2] + "e")
    assert clusters(pd.concat([table, again])) == [*range(len(table)), 0, 1]


def test_a_namesake_at_one_address_is_told_by_birth():
    table = households(60)
    son = table[:1].assign(born="2019-12-30")
    assert clusters(pd.concat([table, son])) == list(range(len(table) + 1))


def test_a_person_may_change_jobs():
    table = households(60, size=1).drop(columns="born").assign(title=["Clerk", "Nurse", "Driver"] * 20)
    promoted = table[:15].assign(title="Manager")
    assert clusters(pd.concat([table, promoted])) == [*range(60), *range(15)]


def test_a_relative_of_a_customer_is_no_match_and_the_explanation_says_why():
    everyone = households(150, size=2).drop(columns="born")
    customers, relatives = everyone[::2], everyone[1::2]
    joined = vsatool.join(customers, pd.concat([customers[:100], relatives[100:130]]), explain=True)
    assert joined["key"][:100].tolist() == [str(row) for row in range(1, 101)]
    assert joined["key"][100:].isna().all()
    assert not any("(relative or variant)" in evidence for evidence in joined["explain"][:100])
    assert joined["explain"].iloc[-1]["(relative or variant)"] < -1


@pytest.mark.parametrize("as_one_title", [False, True])
def test_variants_of_a_product_stay_apart(as_one_title):
    models = [f"{letter}{number}" for letter, number in product("KR", range(110, 900, 97))]
    variants = product(["Norvik Kettle", "Ostara Blender"], models, ["Small", "Large"], ["Red", "Grey"])
    table = pd.DataFrame(variants, columns=["range", "model", "size", "colour"])
    if as_one_title:
        table = table.agg(" ".join, axis=1).to_frame("title")
    assert clusters(table) == list(range(len(table)))


def test_a_numeral_tells_two_firms_apart():
    table = pd.DataFrame({"company": ["Larch Growth Fund II", "Oak Foods Ltd", "Tern Freight", "Wren Books"]})
    other = pd.DataFrame({"company": ["Larch Growth Fund III", "Oak Foods Limited"]})
    assert vsatool.join(table, other)["key"].fillna("").tolist() == ["", "2"]
