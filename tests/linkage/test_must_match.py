import random

import pandas as pd
import pytest

import vsatool
from linkage.people import noise, pairs_within, people, retyped

REQUIRED = ["branch", "grade"]
PEOPLE = people(60, seed=61)


def with_required_columns(table, seed):
    chance = random.Random(seed)
    return table.assign(
        branch=chance.choices(["North", "NORTH", "Norte", ""], k=len(table)),
        grade=chance.choices(["1", "1", "1", "2", ""], k=len(table)),
    )


def conflict(one, other):
    return any(one[name] and other[name] and one[name].lower() != other[name].lower() for name in REQUIRED)


@pytest.mark.parametrize("on", [(), ["name", "born"]])
@pytest.mark.parametrize("seed", range(4))
def test_no_cluster_holds_rows_that_differ(seed, on):
    table = with_required_columns(pd.concat([PEOPLE, PEOPLE[:30], retyped(PEOPLE[:30], seed)]), seed)
    rows = table.to_dict("records")
    links = pairs_within(vsatool.dedupe(table, on=on, must_match=REQUIRED, threshold=0.1)["cluster"])
    assert not any(conflict(rows[first], rows[second]) for first, second in links)
    allowed = {pair for pair in pairs_within(table.index) if not conflict(rows[pair[0]], rows[pair[1]])}
    assert len(links & allowed) > len(allowed) / 2


@pytest.mark.parametrize("one_to_one", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_join_links_copies_exactly_where_they_do_not_differ(seed, one_to_one):
    table, other = with_required_columns(PEOPLE, seed), with_required_columns(PEOPLE, seed + 10)
    renamed = other.rename(columns={"branch": "office"})
    joined = vsatool.join(table, renamed, must_match=["branch=office", "grade"], one_to_one=one_to_one)
    pairs = zip(table.to_dict("records"), other.to_dict("records"), strict=True)
    expected = ["" if conflict(*pair) else str(row) for row, pair in enumerate(pairs, 1)]
    assert joined["key"].fillna("").tolist() == expected


def test_a_blank_does_not_tie_two_values_together():
    table = pd.concat([PEOPLE.iloc[[0, 0]], PEOPLE]).assign(branch=["North", "", "South"] + ["North"] * 59)
    first, blank, last = vsatool.dedupe(table, must_match="branch")["cluster"][:3]
    assert first != last
    assert blank in (first, last)


@pytest.mark.parametrize("cells", [range(1, 121), noise("ids", 120, seed=62)], ids=["row numbers", "ids"])
def test_a_column_that_would_be_left_out_must_match_too(cells):
    table = pd.concat([PEOPLE, PEOPLE]).assign(id=cells)
    assert "id" in vsatool.dedupe(table).attrs["summary"]["left_out"]
    assert not pairs_within(vsatool.dedupe(table, must_match="id")["cluster"])
    assert vsatool.join(table[:60], table[60:], must_match="id")["key"].isna().all()


def test_the_search_is_not_crowded_by_rows_that_differ():
    table = pd.concat([PEOPLE.iloc[[0] * 200], PEOPLE[1:]]).assign(branch=[f"B{row}" for row in range(259)])
    other = table[:200:20].assign(name=PEOPLE["name"][0] + "e")
    assert vsatool.join(table, other, must_match="branch")["key"].tolist() == [str(row) for row in range(1, 201, 20)]


@pytest.mark.parametrize("size", [0, 5])
@pytest.mark.parametrize("given", [{"must_match": "county"}, {"must_match": "town", "ignore": "town"}])
def test_an_error_names_the_setting(given, size):
    with pytest.raises(vsatool.VsaError) as raised:
        vsatool.dedupe(PEOPLE[:size], on="name", **given)
    assert set(raised.value.settings) == set(given)


@pytest.mark.parametrize(("usual", "is_linked"), [(["DE", "FR"], False), (["Germany", "France"], True)])
def test_na_is_a_country_among_codes_and_a_blank_among_names(usual, is_linked):
    table = PEOPLE.assign(country=usual * 30)
    other = PEOPLE[:5].assign(country="NA")
    assert vsatool.join(table, other, must_match="country")["key"].notna().tolist() == [is_linked] * 5
    clusters = vsatool.dedupe(pd.concat([table, other]), must_match="country")["cluster"]
    assert len(pairs_within(clusters)) == 5 * is_linked


@pytest.mark.parametrize(
    ("one", "other", "is_linked"),
    [
        ("${}", "€{}", False),
        ("£{}.00", "${}.00", False),
        ("{} kr", "{} zł", False),
        ("US${}", "C${}", False),
        ("${}", "{}", True),
        ("${}", "{}.00 USD", True),
        ("${}", "CAD {}", True),
        ("€{}", "{} EUR", True),
    ],
)
def test_an_amount_must_match_in_its_currency(one, other, is_linked):
    table = PEOPLE.assign(amount=list(map(one.format, range(20, 80))))
    copies = PEOPLE[:5].assign(amount=list(map(other.format, range(20, 25))))
    assert vsatool.join(table, copies, must_match="amount")["key"].notna().tolist() == [is_linked] * 5
    clusters = vsatool.dedupe(pd.concat([table, copies]), must_match="amount")["cluster"]
    assert len(pairs_within(clusters)) == 5 * is_linked
