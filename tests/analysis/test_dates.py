"""The rarer forms of dates, and what only a whole column can settle."""

import re
import subprocess
import sys
from datetime import UTC, date, datetime
from itertools import product
from pathlib import Path

import pytest
from babel import Locale, dates, localedata
from babel.core import get_cldr_version

from vsatool import VsaError
from vsatool.analysis.date_names import TABLE
from vsatool.analysis.dates import format_date, parse_date

from support import keys, write

FORMS = {
    ("2019-10-01", "2020-01-01"): "2019 Q4|Q4 2019|2019-Q4|4Q19|Q4'19|4th quarter 2019|2019年第4季度",
    ("2020-07-01", "2021-01-01"): "2020 H2|H2 2020|2020S2|2H20",
    ("2020-01-01", "2020-02-01"): "2020M01|janvier 2020|2020年1月|Jan '20|enero de 2020",
    ("2019-12-30", "2020-01-06"): "2020-W01|2020W01|KW 1 2020",
    ("2021-03-03", "2021-03-04"): "2021. 03. 03.|3. März 2021|3 de marzo de 2021|3 марта 2021 г.|2021년 3월 3일"
    "|Mittwoch, 3. März 2021|2021. március 3.|3 marca 2021 r.|令和3年3月3日|2021-W09-3|3 Μαρτίου 2021|3 mars 2021",
    ("2021-01-04 08:00:00",) * 2: "Mon, 4 Jan 2021 09:00:00 +0100 (CET)|Mon, 4 Jan 2021 03:00:00 EST|20210104T080000Z"
    "|Mon Jan  4 09:00:00 CET 2021|Mon Jan 4 08:00:00 2021|[04/Jan/2021:01:00:00 -0700]|2021. 1. 4. 오전 8:00"
    "|Mon 04 Jan 2021 08:00:00 AM UTC|4. Januar 2021 um 08:00 Uhr|2021年1月4日 8時00分",
}


@pytest.mark.parametrize("ends", FORMS)
def test_forms(ends):
    for text in FORMS[ends].split("|"):
        assert tuple(map(format_date, parse_date(text, None) or ())) == ends, text


@pytest.mark.parametrize("text", ["2021-W53", "2020 H3", "2020M13", "2020M00", "Room 2020", "Oct-14", "1.2.10", ""])
def test_what_is_no_date(text):
    assert parse_date(text, None) is None


def test_the_dates_of_every_locale_are_read_back():
    if f"CLDR {get_cldr_version()}," not in Path(TABLE).read_text(encoding="utf-8"):
        pytest.skip("scripts/date_names.py was last run with other locale data")
    days = [date(1990 + 3 * month, month, 12 + month) for month in range(1, 13)]
    written = set()
    for locale in map(Locale.parse, localedata.locale_identifiers()):
        for width, day in product(("full", "long", "medium"), days):
            written.add((locale.language, dates.format_date(day, width, locale), day))
    wrong = {}
    for language, text, day in written:
        if re.fullmatch(r"[\d ,]+|.{61,}", text):  # a list of numbers, or too long to be taken for a date
            continue
        period = parse_date(text, None, language=language)
        if not period or datetime.fromtimestamp(period.first, UTC).date() != day:
            wrong[language] = text
    assert wrong.keys() == {"dyo"}  # whose June and July differ only in an accent


def test_no_date_loads_babel():
    script = "import sys; from vsatool.analysis.dates import read_date as r; r('3 mars 2019'); r('Room 2020')"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'babel' not in sys.modules"], check=True)


def column(build, cells, name="d", **settings):
    rows = "".join(f"{key},{cell}\n" for key, cell in zip("abc", cells.split("|"), strict=True))
    return build("table", write("t.csv", f"k,{name}\n{rows}"), key="k", **settings)


@pytest.mark.parametrize(
    ("cells", "second"),
    [
        ("3. ožujka 2021.|4. listopada 2021.|5. svibnja 2022.", "2021-10-04"),
        ("3 marca 2021|4 listopada 2021|5 maja 2022", "2021-11-04"),
        ("2024-03-04 09:00-17:00|2024-03-05 08:00-12:00|2024-03-06 10:00-18:00", "2024-03-05T08:00"),
        ("2024-03-04 09:00-10:00|2024-03-05 08:00-09:30|2024-03-06 10:00-11:00", "2024-03-05T08:00"),
        ("2024-03-04 22:00-06:00|2024-03-05 22:00-06:00|2024-03-06 19:00-07:00", "2024-03-05T22:00"),
        ("2024-03-04T22:00-06:00|2024-03-05T22:00-06:00|2024-03-06T19:00-07:00", "2024-03-06T04:00Z"),
        ("2024-03-04 18:30-05:00|2024-03-05 19:00-05:00|2024-03-06 20:15-05:00", "2024-03-06T00:00Z"),
        ("2024-03-04 21:30-08:00|2024-03-05 22:00-08:00|2024-03-16 23:15-07:00", "2024-03-06T06:00Z"),
        ("2024-03-04 18:30-05:00|2024-03-05 21:00-08:00|2024-03-06 20:15-06:00", "2024-03-06T05:00Z"),
        ("2024-03-04 19:00-05:00|2024-03-05 19:00-05:00|2024-03-16 20:00-04:00", "2024-03-06T00:00Z"),
        ("2024-03-04 20:00-05:00|2024-03-05 20:00-05:00|2024-03-06 20:00-05:00", "2024-03-06T01:00Z"),
        ("14.03.2024 9:00 - 17:00|15.03.2024 8:00–12:00|16.03.2024 9:00 - 11:00", "2024-03-15T08:00"),
        ("2024-03-04 09:00-05:00|2024-03-05 08:00-05:00|2024-03-06 01:00-04:00", "2024-03-05T13:00Z"),
        ("3. März 2024 9:00 - 17:00|4. März 2024 8:00 - 12:00|5. Mai 2024", "2024-03-04T08:00"),
        ("15-03-21|02-04-21|30-01-22", "2021-04-02"),
    ],
)
def test_what_the_whole_column_settles(build, cells, second):
    assert keys(column(build, cells).query(where=f"d={second}")) == ["b"]


def test_a_header_tells_a_night_shift_from_an_offset(build):
    index = column(build, "2024-03-04 22:00-06:00|2024-03-05 22:00-06:00|2024-03-06 22:00-06:00", name="shift")
    assert keys(index.query(where="shift=2024-03-05T22:00")) == ["b"]


@pytest.mark.parametrize("cells", ["21-03-15|21-04-02|22-01-30", "21/03/15|21/04/02|22/01/30"])
def test_a_year_that_may_be_first_is_asked_about(build, cells):
    with pytest.raises(VsaError, match="year first or last"):
        column(build, cells)
    assert keys(column(build, cells, date_order="ymd").query(where="d=2021-04-02")) == ["b"]
    assert keys(column(build, cells, date_order="dmy", latest_year=2030).query(where="d=2002-04-21")) == ["b"]


def test_a_query_has_its_columns_centuries(build):
    index = column(build, "25/03/85|14/07/48|30/01/99", "born")
    assert keys(index.query(where="born=14/07/48")) == keys(index.query(where="born=1948")) == ["b"]


@pytest.mark.parametrize(
    "cells",
    [
        "44000|45292|46000",
        "44000.25|45292.5|9000",
        "1600000000|1704103200|86400",
        "1600000000000|1704103200000|1800000000000",
        "1999|2024|2030",
        "Jan-03|Jan-24|Feb-17",
    ],
)
def test_what_is_a_date_when_asked(build, cells):
    index = column(build, cells, type={"d": "date"})
    assert keys(index.query(where="d=2024-01-01")) == ["b"]
    assert len(index.query(where="d>1900")) == 3


@pytest.mark.parametrize("cells", ["Jan-03|Jul-24|Feb-17", "SET-2019|SET-2020|SET-2021", "Q1-10|Q1-11|Q2-10"])
def test_codes_and_days_without_years_are_no_dates(build, cells):
    with pytest.raises(VsaError, match="takes only"):
        column(build, cells).query(where="d>2000")
