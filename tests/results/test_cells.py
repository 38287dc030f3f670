"""What is altered for a spreadsheet's sake."""

import random

import pytest

from vsatool.results.cell_text import _csv_cell, _tsv_cell, delimited_cells
from vsatool.results.rows import Output, Rows

RUN = ["=1+1", " =A1", "＝1+1", "+SUM(A1:A9)", "@SUM (1)", "-2+cmd|x!A0", "-A1", "+$B$2", "-2+3", "＋SUM（1）", "-x!y"]
HARMLESS = ["+44 (0)20 7946-0000", "-12 €", "-", "-5 off", "- item", "-9.8 m/s2", "-1e+5", "@ann", "-$5", "+/-3", "="]


def delimited(columns, format_):
    chunk = Output(format=format_).chunk(Rows(columns))
    return (chunk.names + chunk.text).decode().split("\n")[:-1]


@pytest.mark.parametrize("format_", ["csv", "tsv"])
def test_only_what_would_run_is_altered(format_):
    for cell in RUN:
        assert delimited({"c": [cell]}, format_) == ["c", f"'{cell}"]
    assert delimited({"c": HARMLESS}, format_) == ["c", *HARMLESS]


@pytest.mark.parametrize(("delimiter", "careful_cell"), [("\t", _tsv_cell), (",", _csv_cell)])
def test_a_whole_column_is_written_as_each_of_its_cells_would_be(delimiter, careful_cell):
    chance = random.Random(0)
    pieces = [*'  ab15.,;"=+-@(é＝\u00a0\u3000\u200b', "SUM(A1)", ""]
    for _ in range(2000):
        alphabet = pieces + chance.choice([[], [], list("\n\t\x1b\x85\u202e\ud800")])
        column = ["".join(chance.choices(alphabet, k=chance.randrange(5))) for _ in range(chance.randrange(1, 6))]
        assert list(delimited_cells(column, delimiter)) == list(map(careful_cell, column)), column
