"""Firms of like names, which their tax ids tell apart where they are given."""

import random

import pandas as pd
import pytest

import vsatool
from linkage.people import f1, pairs_within

BANKS = ["First National Bank", "First State Bank", "Farmers State Bank", "Citizens National Bank", "Peoples Bank"]


def banks(name):
    """Three in each city, of which three in ten come again with a slip. The index says which bank a row is."""
    chance = random.Random(1)
    rows = []
    for _ in range(100):
        city = "".join(chance.choice("bdgklmnrst") + chance.choice("aeiou") for _ in range(4)).title()
        for bank in chance.sample(BANKS, 3):
            rows.append((name.format(bank, city), city, f"{chance.randrange(10, 99)}-{chance.randrange(10**7):07}"))
    table = pd.DataFrame(rows, columns=["name", "city", "tax_id"])
    again = table.sample(frac=0.3, random_state=1)
    again["name"] = [chance.choice([text.upper(), text[:3] + text[4:], f"{text} Inc"]) for text in again["name"]]
    return pd.concat([table, again])


@pytest.mark.parametrize("name", ["{0}", "{0} of {1}"])
@pytest.mark.parametrize("blank_share", [0, 0.3])
def test_the_ids_that_are_given_teach_which_banks_differ(name, blank_share):
    table = banks(name)
    chance = random.Random(2)
    table["tax_id"] = ["" if chance.random() < blank_share else tax_id for tax_id in table["tax_id"]]
    found = vsatool.dedupe(table)
    assert found[found["tax_id"] != ""].groupby("cluster")["tax_id"].nunique().max() == 1
    assert f1(pairs_within(found["cluster"]), pairs_within(table.index)) > 0.9


def test_ids_in_only_one_of_two_lists_do_not_keep_the_lists_apart():
    first = banks("{0} of {1}")
    second = first[:100].assign(name=first["name"][:100] + " Inc", city="", tax_id="")
    clusters = vsatool.dedupe(pd.concat([first, second]))["cluster"].to_numpy()
    assert (clusters[:100] == clusters[-100:]).mean() > 0.95
