"""Payments that recur are no duplicates, but a list of customers with a date and a sum is no list of payments."""

import random
from datetime import date, timedelta

import pandas as pd
import pytest

import vsatool
from linkage.people import f1, pairs_within, people, retyped

PEOPLE = people(400, seed=31)
SHOPS = ["Blue Finch Books", "Orchard Bakery", "Kestrel Freight", "Northgate Dental", "Mill Pond Vets", "Red Kite"]


def with_dates_and_sums(table, date_header, sum_header):
    chance = random.Random(32)
    dates = [date(2020, 1, 1) + timedelta(chance.randrange(1500)) for _ in range(len(table))]
    sums = [f"{chance.uniform(1, 900):.2f}" for _ in range(len(table))]
    return table.assign(**{date_header: dates, sum_header: sums})


def links(deduped):
    return pairs_within(deduped["cluster"])


@pytest.mark.parametrize("header", ["credit_limit", "total"])
def test_a_customer_who_signed_up_twice(header):
    """With another sum too, the second row could as well be a repeat order."""
    rows = [
        ["Ann Lee", "ann.lee@x.com", "555-201-3344", "2021-03-01", "120.50"],
        ["Ann Lee", "ann.lee@x.com", "555-201-3344", "2023-07-09", "40.00"],
        ["Bob Ray", "bob@y.com", "555-777-1020", "2022-01-05", "15.00"],
        ["Cy Dunn", "cy@z.com", "555-310-9988", "2020-11-20", "99.00"],
    ]
    deduped = vsatool.dedupe(pd.DataFrame(rows, columns=["name", "email", "phone", "signup", header]), ignore=header)
    assert links(deduped) == {(0, 1)}


@pytest.mark.parametrize("copied", [100, 400])
@pytest.mark.parametrize(("when", "money"), [("Created", "Amount"), ("Last Order Date", "Total Spent")])
def test_a_sum_of_money_hides_no_duplicate_customers(when, money, copied):
    table = pd.concat([PEOPLE, retyped(PEOPLE[:copied], seed=33)])
    deduped = vsatool.dedupe(with_dates_and_sums(table, when, money))
    assert f1(links(deduped), pairs_within(table.index)) > 0.9


def test_payments_of_regular_customers_stay_apart():
    table = with_dates_and_sums(pd.concat([PEOPLE[:40]] * 4), "date", "total")
    table["date"] = [date(2024, 1, 1) + timedelta(row) for row in range(160)]
    deduped = vsatool.dedupe(pd.concat([table, table[:1]]))
    assert links(deduped) == {(0, 160)}


def test_orders_stay_apart_though_few_customers_come_back():
    table = with_dates_and_sums(pd.concat([PEOPLE, PEOPLE[:30]]), "Order Date", "Total")
    assert not links(vsatool.dedupe(table))


@pytest.mark.parametrize(
    ("header", "cells"), [("payee", "Harbour Lettings"), ("details", ["Flat rent Jan R17", "Flat rent Feb R42"])]
)
def test_rent_among_single_payments_is_no_duplicate(header, cells):
    rent = pd.DataFrame({header: cells, "date": ["2024-01-01", "2024-02-01"], "amount": "950.00"})
    table = pd.concat([rent, with_dates_and_sums(pd.DataFrame({header: SHOPS}), "date", "amount")]).astype(str)
    deduped = vsatool.dedupe(table)
    assert not links(deduped)


def test_one_fare_paid_daily_is_no_duplicate():
    days = [date(2024, 1, 1) + timedelta(day) for day in range(20)]
    table = pd.DataFrame({"memo": [f"City Buses {day:%j}" for day in days], "date": days, "amount": "2.50"})
    assert not links(vsatool.dedupe(table))


def test_customers_are_found_once_their_payments_are_ignored():
    table = with_dates_and_sums(pd.concat([PEOPLE[:40]] * 3), "date", "total")
    deduped = vsatool.dedupe(table, ignore=["date", "total"])
    assert links(deduped) == pairs_within(table.index)
