"""Reading and tagging many like cells at once, against doing so for each."""

import random

import numpy as np
import pytest

from vsatool.columns.kinds.number import NumberColumn
from vsatool.columns.profiling import _tags_of, _tags_of_all
from vsatool.core.batch import Cells

FORMS = [
    "$#,###.##", "-#,##", "#.###", "#.###,## €", "(##.##)", "##.##-", "# ###", "0##", "#,##,###", "##%", "#.#K", "##M",
    "#.## kg", "## g", "# lb", "## °F", "## m#", "<#.#", "#e#", "#[#]", "1#⁴", "##.## DR", "##¢", "#/#", "$ -", "#'#\"",
    "#.############# kg", "EUR#,##", "-0,0#", "#:##", "##:##:##", "1#:#0 pm", "1#/0#/201# ##:##", "2020-03-1#T1#:2#",
]  # fmt: skip
FACTORS = {"K": 1e3, "M": 1e6, "kg": 1, "g": 1e-3, "lb": 0.45359237, "DR": -1, "m²": 1, "m³": 1000}


def cells_like(form):
    draw = random.Random(form)
    return list({"".join(str(draw.randrange(10)) if mark == "#" else mark for mark in form): 0 for _ in range(150)})


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("form", FORMS)
def test_like_cells_have_the_values_that_each_has_alone(form, mark):
    conversions = {suffix: (factor, 0) for suffix, factor in FACTORS.items()} | {"°F": (5 / 9, -160 / 9)}
    column = NumberColumn(name="v", kind="number", mark=mark, conversions=conversions, has_bounds=True)
    cells = cells_like(form)
    together = column.values(Cells(cells, np.arange(len(cells))))
    alone = [column.values(Cells([cell], np.zeros(1, int))).item() for cell in cells]
    assert list(map(repr, together.tolist())) == list(map(repr, alone))


@pytest.mark.parametrize("form", FORMS)
def test_like_cells_have_the_tags_that_each_has_alone(form):
    cells = cells_like(form)
    assert _tags_of_all(cells) == list(map(_tags_of, cells))
