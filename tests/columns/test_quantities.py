"""Units, durations, multipliers, flags and codes for missing, against values worked out from their definitions."""

import math

import numpy as np
import pytest

from vsatool.columns.profile import Profile
from vsatool.columns.profiling import profile_of
from vsatool.core.batch import Cells
from vsatool.records.building.schema import Schema
from vsatool.records.settings import TableSettings

BLANK = math.nan


class Anywhere:
    def of(self, row):
        return f"row {row}"


def cells_of(texts):
    distinct = list(dict.fromkeys(texts))
    return Cells(distinct, np.array([distinct.index(text) for text in texts]))


def column_of(name, texts, segment=1000, **settings):
    profile = Profile()
    for start in range(0, len(texts), segment):
        profile.add(profile_of(cells_of(texts[start : start + segment]), Anywhere(), False))
    return Schema({name: profile}, TableSettings(**settings), False, []).column(name)


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("v", "150 g|1,5 kg|2 kg|3KG|1 lbs|4 km", [0.15, 1.5, 2, 3, 0.45359237, BLANK]),
        ("v", "50 m2|60 m2|70 m²|100 sq ft", [50, 60, 70, 9.290304]),
        ("v", "0|0|27G|0|0", [0, 0, 27 * 2**30, 0, 0]),
        ("Avail", "12G|24G", [12 * 2**30, 24 * 2**30]),
        ("v", "0|0|0|3 crates|0", [0, 0, 0, 3, 0]),
        ("v", "0|0|0|2h 10m|0|3h", [0, 0, 0, 13 / 6, 0, 3]),
        ("balance", "0.00|954.80 Cr|2,954.80 Cr", [0, 954.8, 2954.8]),
        ("v", "5 °C|7 °C|212°F", [5, 7, 100]),
        ("v", "5'11\"|6 ft 1 in|6'", [71, 73, 72]),
        ("v", "2 GB|4 GB|500MB|1 GiB", [2, 4, 0.5, 1.073741824]),
        ("v", "100 Mbps|200 Mbps|50 MBps|1 gbps", [100, 200, 400, 1000]),
        ("v", "500 mΩ|30 mΩ|2 MΩ|1 kΩ|3 ohms", [500, 30, 2e9, 1e6, 3000]),
        ("v", "3 MPa|4 MPa|800 mPa|5 MPA", [3, 4, 8e-7, 5]),
        ("v", "750 mL|330 mL|2 ML", [750, 330, 2e9]),
        ("v", "750 ml|330 ml|500 ML|1 L", [750, 330, 500, 1000]),
        ("v", "5 mH|3 mH|2 MH", [5, 3, 2e9]),
        ("v", "2 MB|4 MB|8 Mb", [2, 4, 1]),
        ("v", "2 KG|3 Kg|4 kg", [2, 3, 4]),
        ("v", "5 mW|20 dBm|-10 dBm|0 dBW", [5, 100, 0.1, 1000]),
        ("v", "20dBm|-70dBm|1 dBW", [20, -70, 31]),
        ("v", "120.00 DR|950.00 CR|8.20Dr", [-120, 950, -8.2]),
        ("v", "₹120.00 Dr|₹950.00 Cr", [-120, 950]),
        ("v", "£12.00|£30.00|£5.00 CR", [12, 30, -5]),
        ("v", "137.00|174.00|2,000.00 Cr", [137, 174, -2000]),
        ("v", "₹137.00|₹174.00|₹2,000.00 Cr", [137, 174, -2000]),
        ("v", "|".join(map(str, range(30))) + "|2000 Cr", [*range(30), BLANK]),
        ("v", "50000|85 lakh|1.25 Cr", [5e4, 85e5, 1.25e7]),
        ("balance", "954.80 Cr|2,954.80 Cr", [954.8, 2954.8]),
        ("balance", "954.80 CR|45.20 OD", [954.8, -45.2]),
        ("v", "450.00(Dr)|20.00 (Cr)", [-450, 20]),
        ("v", "DR 4.50|CR 120", [-4.5, 120]),
        ("v", "120 EUR CR|5 EUR DR", [120, -5]),
        ("amount", "450.00 D|20.00 C", [-450, 20]),
        ("Umsatz", "45,20 S|2.000,00 H", [-45.2, 2000]),
        ("v", "₹2 crore|₹3 crore", [2e7, 3e7]),
        ("v", "₹500 Cr|₹1,200 Cr", [5e9, 12e9]),
        ("amount", "120.00 Cr|45.50 Cr", [120, 45.5]),
        ("amount", "₹500 Cr|₹1,200 Cr", [5e9, 12e9]),
        ("Closing Balance", "₹120.00 Cr|₹45.50 Cr", [120, 45.5]),
        ("price", "₹1.25 Cr|₹2.50 Cr|₹3.75 Cr", [1.25e7, 2.5e7, 3.75e7]),
        ("revenue", "500 Cr|1,200 Cr", [5e9, 12e9]),
        ("price", "$1.25 Cr|$2.50 Cr", [1.25, 2.5]),
        ("v", "100,50 zł|200,50 zł|(61,45 zł)|(2,50) zł", [100.5, 200.5, -61.45, -2.5]),
        ("v", "SEK 90|SEK 12|(SEK 5)", [90, 12, -5]),
        ("v", "$5m|$2m|($1.2m)", [5e6, 2e6, -1.2e6]),
        ("v", "5 kg|7 kg|(3 kg)", [5, 7, BLANK]),
        ("v", "$5k|$300 CR", [5000, 300]),
        ("v", "90 Euro|€5|20 euros|5000 Yen", [90, 5, 20, BLANK]),
        ("v", "90 kr|5 SEK|7 zł", [90, 5, BLANK]),
        ("v", "5 m|7 m|1 km", [5, 7, 1000]),
        ("v", "1 bed|3 beds|4 beds", [1, 3, 4]),
        ("v", "900K|1.2M|3bn|12", [9e5, 1.2e6, 3e9, 12]),
        ("v", "$5m|$2 billion|$7", [5e6, 2e9, 7]),
        ("v", "SEK 90|12 SEK|5 NOK", [90, 12, BLANK]),
        ("v", "2.5|3.1b|4.5|6", [2.5, BLANK, 4.5, 6]),
        ("v", "$5|$6|€7", [5, 6, BLANK]),
        ("v", "12.5 p|140*|12[1]|5 (e)|7²|<0.5|~12|:", [12.5, 140, 12, 5, 7, 0.5, 12, BLANK]),
        ("v", "45m|2h 10m|1h05|PT1H5M|3 days|1h2m", [45, 130, 65, 65, 4320, 62]),
        ("lap", "3:45|1:02.5|1:00:00", [225, 62.5, 3600]),
        ("v", "26:10:00|01:00:00", [94200, 3600]),
    ],
)
def test_values(name, cells, values):
    texts = cells.split("|")
    column = column_of(name, texts)
    coded = cells_of(texts)
    assert column.values(coded)[coded.codes].tolist() == pytest.approx(values, nan_ok=True)
    assert column_of(name, texts, segment=1) == column


@pytest.mark.parametrize(
    "cells",
    [
        *["12K|3A|14C|22F", "32B|34B|36B", "32A|34B|36C", "4K|8K|1080p", "4K|8K", "720p|1080p", "1st|2nd|3rd"],
        *["(12 reviews)|(3 reviews)", "CR 120|CR 45", "03/03/2564|14/04/2564", "2564-03-03|2565-04-14"],
        *["2D|3D", "3G|4G|5G", "320i|330i|520d", "<=50K|>50K", "1980s|1990s", "12 Main St|3 Elm St", "1234 AB|5678 KM"],
    ],
)
def test_codes_stay_strings(cells):
    assert column_of("v", cells.split("|")).reads == "string"


def test_a_query_is_converted():
    column = column_of("w", ["1 kg", "2 kg"])
    assert column.period("500g").first == 0.5
    assert column.period("3").first == 3
    assert column.period("3 km") is None


@pytest.mark.parametrize(
    ("name", "extra", "codes"),
    [
        ("t", ["-999"], (-999,)),
        ("t", ["999.9", "999.9"], (999.9,)),
        ("t", ["-1", "-1"], (-1,)),
        ("t", ["-1", "-1", "0"], ()),
        ("price", ["999", "999"], ()),
        ("t", ["9999", "9999", "4000"], ()),
    ],
)
def test_codes_for_missing(name, extra, codes):
    texts = [*map(str, range(10, 40)), *extra]
    assert column_of(name, texts).missing == column_of(name, texts, segment=3).missing == codes
    assert column_of(name, texts, missing={name: "none"}).missing == ()
