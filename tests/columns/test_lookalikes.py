"""Cells that only their column explains, and their opposites."""

import math

import pytest
from columns.test_quantities import cells_of, column_of


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("price", "$1.20|75¢|$3", [1.2, 0.75, 3]),
        ("price", "£1.20|99p|£3", [1.2, 0.99, 3]),
        ("price", "1.1|1.10|1.9|12|13|14|999", [1.1, 1.1, 1.9, 12, 13, 14, 999]),
        ("time", "18:12|19:40|1:02:11", [1092, 1180, 3731]),
        ("age", "34|25|61|44|52|99|-1|999", [34, 25, 61, 44, 52, 99, math.nan, math.nan]),
        ("age", "34|25|61|85+", [34, 25, 61, 85]),
        ("v", "100 Mb|20 MB|1 Gb", [12.5, 20, 125]),
        ("height", "1m80|1m75", [1.8, 1.75]),
        ("v", "100m|400m|5K", [100, 400, 5000]),
        ("v", "3m|6m|1y", [3, 6, 12]),
        ("v", "11st 4lb|12st|9st 7lb", [158, 168, 133]),
        ("size", "4K|1.5M|2.0G", [4096, 1.5 * 2**20, 2**31]),
        ("size", "1/2|3/4|1 1/2|2", [0.5, 0.75, 1.5, 2]),
        ("v", "1970-71|1971-72|1972-73", [0, 365 * 86400, 730 * 86400]),
        ("week", "1970-02|1970-03", [4 * 86400, 11 * 86400]),
    ],
)
def test_values(name, cells, values):
    texts = cells.split("|")
    assert column_of(name, texts).values(cells_of(texts)).tolist() == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("python_version", "3.9|3.10|3.11", "category"),
        ("v", "1.9|1.10|1.1|1.11", "category"),
        ("javaversion", "1.6|1.7|1.8", "category"),
        ("Conversions", "3.5|2.25|11", "number"),
        ("release", "1999|2004", "number"),
        ("time", "18:12|09:40|17:02:11", "time"),
        ("tags", "go;python|sql;java", "tags"),
        ("v", "Paris, France|Lyon, France", "text"),
        ("location", "(33.87, 151.21)|(48.86, 2.35)", "place"),
        ("v", "33.87 S, 151.21 E|48.86 N, 2.35 E", "place"),
        ("v", "1.5, 2.5|3.5, 4.5", "text"),
        ("score", "1/2|3/4|1/8", "text"),
        ("expiry", "03/27|11/28", "date"),
    ],
)
def test_kinds(name, cells, kind):
    assert column_of(name, cells.split("|")).kind == kind
