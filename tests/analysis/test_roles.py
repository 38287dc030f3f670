"""Roles, from a header and its values together."""

import pandas as pd
import pytest
from msgspec.structs import replace

import vsatool
from vsatool.analysis.roles import Header, Values, _senses, infer_role
from vsatool.columns.field import Field
from vsatool.core.errors import VsaError
from vsatool.linkage.sources import read_tables
from vsatool.records.describing import describe_fields
from vsatool.records.stored import Records

from support import write

WORDS = Values("text", ["Agnes", "Bruno", "Chloé"], 1)
PHRASES = Values("text", ["Agnes Bell", "Bruno Roth", "Chloé Marin"], 1)
DATES = Values("date", ["1980-02-03", "1975-11-30"], 1)
SMALL_NUMBERS = Values("number", ["3", "12", "7"], 0.5)
DECIMALS = Values("number", ["3.25", "1200.5"], 1)
DIGITS = Values("category", ["0171 2345678", "030 998877"], 1)
EMAILS = Values("text", ["ann@example.org", "bo@example.com"], 1)

EXAMPLES = [
    ("name", PHRASES, "applicant_name, Customer, Kundenname, nom_client, Nombre del cliente, company, name of school"),
    ("given-name", WORDS, "Vorname, first, firstname, FIRST NAME, Prénom, voornaam, name_first, customerFirstName"),
    ("surname", WORDS, "last_name, family name, Nachname, apellidos, nom de famille, cognome, birth name"),
    ("title", PHRASES, "Document Title, title, product_name, Artikelbezeichnung, nombre_producto, Titre"),
    ("address", PHRASES, "street_name, Address 2, Straße, nom de la rue, company address, Lieferadresse"),
    ("address", SMALL_NUMBERS, "house number, street_no, Hausnummer"),
    ("place", WORDS, "birth_place, State of birth, lieu_naissance, city name, Geburtsort, country_code, address_city"),
    ("none", PHRASES, "job_title, file name, filename, username, nom_fichier, customer_segment, type of address"),
    ("birth", DATES, "customerDOB, DOBDate, dateofbirth, Geburtsdatum, fecha de nacimiento, data_nascita"),
    ("birth", SMALL_NUMBERS, "birth_month, dob_day, day of birth, Geburtsmonat, birth_dd"),
    ("time", DATES, "created, Last Order Date, first_seen, file_date"),
    ("id", SMALL_NUMBERS, "customer_id, Kundennummer, id_cliente, Order No., order_num"),
    (
        "none",
        SMALL_NUMBERS,
        "number of children, no_of_items, nombre de pièces, birth weight, name_length, age at birth",
    ),
    ("amount", DECIMALS, "Total Spent, Gesamtbetrag, price per unit, prix_unitaire"),
    ("none", DECIMALS, "total score, credit_limit, birth rate, capacity"),
    ("phone", DIGITS, "phone_number, Telefonnummer, tel_home, contact no"),
    ("email", EMAILS, "E-Mail, email address, contact, x"),
    ("variant", WORDS, "colour, color_name, Größe"),
    ("note", PHRASES, "Remarks, job_description"),
]


@pytest.mark.parametrize(("role", "values", "headers"), EXAMPLES)
def test_headers(role, values, headers):
    names = headers.split(", ")
    assert {name: infer_role(name, values) for name in names} == dict.fromkeys(names, role)


@pytest.mark.parametrize(
    ("role", "values"),
    [
        ("id", Values("text", ["INV-1001", "INV-1002"], 1)),
        ("id", Values("number", ["4410023", "9921877"], 1)),
        ("phone", Values("text", ["+44 20 7946 0000", "+49 30 123456"], 1)),
        ("address", Values("text", ["12 High Street", "3 Mill Rd"], 1)),
        ("amount", Values("number", ["$5.00", "$1,200"], 1)),
        ("none", Values("text", ["INV-1001", "INV-1002"], 0.1)),
        ("none", Values("number", ["441002", "99218770"], 1)),
        ("none", Values("number", ["120kg", "900kg"], 1)),
        ("none", Values("category", [], 0)),
    ],
)
def test_values_alone(role, values):
    assert infer_role("x", values) == role


def test_values_overrule_a_header():
    assert infer_role("title", Values("category", ["Mr", "Mrs.", "Dr"], 0.1)) == "none"
    assert infer_role("customer", Values("category", ["yes", "no"], 0.1)) == "none"
    assert infer_role("phone", WORDS) == "none"


def test_the_other_headers_explain_a_vague_one():
    assert infer_role("Nom", WORDS, ["Prénom", "Nom"]) == "surname"
    assert infer_role("nombre", WORDS, ["nombre", "apellido"]) == "given-name"
    assert infer_role("name", WORDS, ["name", "first", "last"]) == "name"
    assert infer_role("title", PHRASES, ["title", "first", "last"]) == "none"


def test_a_given_role_replaces_the_proposed_one():
    assert Header("price").says("amount")
    assert not Header("price", "id").says("amount")


PEOPLE = "Vorname,d\nAgnes,14/03/55\nBruno,15/03/56\nChloe,16/03/57\n"


def test_a_store_records_roles_and_a_given_one_settles_the_century(build):
    index = build("table", write("t.csv", PEOPLE), role={"D": "birth"})
    assert [column.role for column in index.describe_columns()] == ["given-name", "birth"]
    assert len(index.query(where="d<2000")) == 3
    [table] = read_tables([index], {"role": {"vorname": "none"}})
    assert {name: column.role for name, column in table.columns.items()} == {"Vorname": "none", "d": "birth"}


def test_a_role_that_is_not_recorded_is_inferred(build):
    index = build("table", write("t.csv", "Vorname,x\nAgnes,ann@example.org\nBruno,bo@example.com\n"))
    fields = Records(index.store).fields
    unrecorded = {name: Field(replace(field.column, role=None), field.cells) for name, field in fields.items()}
    assert [column.role for column in describe_fields(unrecorded)] == ["given-name", "email"]


def test_a_given_role_tells_relatives_apart():
    rows = [[name, "Lee", "4 Mill Lane", "Leeds", "0113 496 0000"] for name in ("Agnes", "Bruno")]
    rows += [[f"{name}a", f"{name}son", f"9 {name} Road", f"{name}by", ""] for name in ("Carl", "Erik", "Olaf", "Ivan")]
    table = pd.DataFrame(rows, columns=list("abcde"))
    assert "a" not in vsatool.dedupe(table).attrs["summary"]["roles"]
    assert vsatool.dedupe(table, role={"a": "given-name"})["cluster"].nunique() == 6


@pytest.mark.parametrize(("role", "message"), [({"d": "brith"}, "birth"), ({"nowhere": "id"}, "nowhere")])
def test_a_slip_in_the_setting_is_refused(build, role, message):
    table = write("t.csv", PEOPLE)
    with pytest.raises(VsaError, match=message):
        build("table", table, role=role)
    with pytest.raises(VsaError, match=message):
        vsatool.dedupe(table, role=role)


@pytest.mark.parametrize(
    ("header", "values", "role"),
    [
        ("Date of Birth (YYYY-MM-DD)", DATES, "birth"),
        ("Né le", DATES, "birth"),
        ("Numero di figli", SMALL_NUMBERS, "none"),
        ("Total visits", SMALL_NUMBERS, "none"),
        ("Household size", SMALL_NUMBERS, "none"),
        ("CAP", Values("number", ["20121", "50122"], 1), "place"),
        ("market cap", DECIMALS, "amount"),
        ("Ansprechpartner", PHRASES, "name"),
        ("Titular", PHRASES, "name"),
        ("School", Values("category", ["A", "B", "C"], 0.1), "none"),
        ("cell_factor", Values("number", ["4.174387", "3.713572"], 1), "none"),
        ("volume", Values("number", ["14789300", "13058500"], 1), "none"),
    ],
)
def test_headers_of_forms(header, values, role):
    assert infer_role(header, values) == role


def test_a_word_has_one_role():
    shared = {word for word, senses in _senses().items() if len({sense.role for sense in senses}) > 1}
    assert shared == {"contact", "tag"}  # a name or a phone, and a label or a German day, as the values show
