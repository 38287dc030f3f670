"""What a document's own program does not show is not indexed."""

from pathlib import Path

import openpyxl
import pytest
from readers.extracting import extracted


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_left_out_and_reported(state):
    book = openpyxl.Workbook()
    book.active.append(["ship"])
    book.create_sheet("pay").append(["secret"])
    book["pay"].sheet_state = state
    book.save("a.xlsx")
    extract = extracted("a.xlsx", Path("a.xlsx").read_bytes())
    assert extract.text == "Sheet\nship"
    assert extract.notes == ("left out the hidden sheet 'pay'",)
