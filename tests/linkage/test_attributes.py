import numpy as np
import pandas as pd
import pytest

from vsatool.linkage.attributes import BLANK, Pairing, attribute_of
from vsatool.linkage.comparisons import EQUAL, comparison_of
from vsatool.linkage.pairing import pair_columns
from vsatool.linkage.spelling import lexicon, spelt_texts
from vsatool.linkage.tables import table_in_file
from vsatool.readers.settings import ReadingSettings

BIRTHS = pd.date_range("1950-03-07", periods=200, freq="97D")


def attributes_of(*frames):
    tables = [table_in_file(pd.DataFrame(frame), ReadingSettings()) for frame in frames]
    return list(map(attribute_of, pair_columns(tables, [], [])))


@pytest.mark.parametrize(
    ("cells", "spelt"),
    [
        (["Acme S.A.", "ACME SA", "Acme S. A.", "Acme Société Anonyme"], "acme sa"),
        (["Acme G.m.b.H. & Co. K.G.", "Acme GmbH Co KG"], "acme gmbh co kg"),
        (["Acme L.L.C.", "Acme Limited Liability Company"], "acme llc"),
        (["Hauptstraße 5", "Hauptstr. 5", "Haupt Strasse 5"], "haupt st 5"),
        (["Universität Wien", "Univ. Wien"], "univ wien"),
        (["Made in U.S.A."], "made in u s a"),
        (["A. B. Smith"], "a b smith"),
    ],
)
def test_one_spelling(cells, spelt):
    assert set(spelt_texts(cells)) == {spelt}


def test_each_legal_form_can_have_a_bit():
    assert len(set(lexicon().legal_forms.values())) <= 64


def test_a_place_of_zeros_is_blank_and_an_amount_is_not():
    frame = {"location": ["0,0", "48.851,2.351", "51.507,-0.127"], "lat": [0, 48.851, 51.507], "price": [0, 2, 3]}
    assert [(attribute.codes == BLANK).tolist() for attribute in attributes_of(frame)] == [
        [True, False, False],
        [True, False, False],
        [False, False, False],
    ]


@pytest.mark.parametrize("months", [BIRTHS.month, BIRTHS.month_name()])
def test_a_birth_in_three_columns_equals_one_in_a_single_column(months):
    parts = {"birth_day": BIRTHS.day, "birth_month": months, "birth_year": BIRTHS.year}
    (birth,) = attributes_of(parts, {"dob": BIRTHS.strftime("%Y-%m-%d")})
    assert (birth.pairing.label, birth.role) == ("birth_year+birth_month+birth_day=dob", "birth")
    assert birth.codes[:200].tolist() == birth.codes[200:].tolist()
    assert birth.values[birth.codes[0]] == BIRTHS[0].timestamp()


def test_parts_stay_apart_beside_a_table_that_has_only_the_year():
    parts = {"day": BIRTHS.day, "month": BIRTHS.month, "year": BIRTHS.year}
    assert [attribute.pairing.label for attribute in attributes_of(parts, {"year": BIRTHS.year})] == ["year"]


def test_day_and_month_exchanged_are_a_slip():
    parts = {"year": [1980, 1980, 1980], "month": [1, 12, 11], "day": [12, 1, 25]}
    others = {"year": BIRTHS.year[:20] * 0 + 1980, "month": BIRTHS.month[:20], "day": BIRTHS.day[:20]}
    (date,) = attributes_of({name: [*cells, *others[name]] for name, cells in parts.items()})
    exchanged, other = comparison_of(date).levels(np.array([0, 0]), np.array([1, 2]))
    assert other < exchanged < EQUAL


def test_a_given_name_with_a_surname_is_a_name():
    columns = table_in_file(pd.DataFrame({"first_name": ["Ann"], "surname": ["Lee"]}), ReadingSettings()).columns
    assert attribute_of(Pairing((tuple(columns.values()),))).role == "name"
    assert attribute_of(Pairing(((columns["surname"],),))).role == "surname"
