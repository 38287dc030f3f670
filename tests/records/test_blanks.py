"""A table that writes NA among its numbers means a blank by it in every column."""

import pytest

import vsatool

from support import write


def blank_keys(build, cells, mark="NA", **settings):
    rows = [f"k{number},{cell},{number + 0.5}\n" for number, cell in enumerate(cells)]
    text = "k,c,v\n" + "".join(rows) + f"z,{cells[-1]},{mark}\n"
    index = build("table", write("t.csv", text), key="k", **settings)
    return [hit.key for hit in index.query(where="c=")], index


@pytest.mark.parametrize("mark", ["NA", "NULL", "?", "#N/A"])
@pytest.mark.parametrize("others", [["male", "female"], ["TX", "NY", "CA"], ["a|b", "b|c", "a|c"]])
def test_the_mark_of_the_numbers_is_blank_among_strings(build, mark, others):
    keys, index = blank_keys(build, [mark, *others], mark)
    assert keys == ["k0"]
    assert [hit.fields["c"] for hit in index.query(where=f"c={mark}")] == [mark]


@pytest.mark.parametrize(
    ("cells", "mark", "settings"),
    [
        (["NA", "DE", "ZA"], "NA", {}),
        (["NA", "EMEA", "APAC"], "NA", {}),
        (["NA", "male", "female"], "", {}),
        (["Na", "K", "Mg"], "NA", {}),
        (["None", "mild", "severe"], "None", {}),
        (["NA", "male", "female"], "NA", {"missing": "c=none"}),
    ],
)
def test_a_value_that_looks_like_a_mark_is_kept(build, cells, mark, settings):
    assert blank_keys(build, cells, mark, **settings)[0] == []


def test_a_mark_passes_no_search_within_cells(build):
    _, index = blank_keys(build, ["NA", "male", "other"])
    assert {hit.key for hit in index.query(where="c~a")} == {"k1"}
    assert {hit.key for hit in index.query(where="c!~male")} == {"k2", "z"}


def test_a_mark_that_can_hardly_be_a_value_is_shown_in_the_summary_and_is_no_cause_for_a_warning(cli):
    write("t.csv", "tail,mass\n" + "".join(f"N{number}UA,3.5\n" for number in range(300)) + "NA,NA\n")
    assert cli("index-table t.csv -o quiet.vsa --quiet").err == ""
    assert "NA read as missing" in cli("index-table t.csv -o t.vsa").err


@pytest.mark.parametrize("others", [["good", "poor"], [a + b for a in "QXZ" for b in map(chr, range(0x410, 0x460))]])
def test_a_mark_that_may_be_a_value_is_warned_of_with_the_remedy(cli, others):
    write("t.csv", "grade,mass\nNA,NA\n" + "".join(f"{cell},3.5\n" for cell in others))
    assert "--missing grade=none" in cli("index-table t.csv -o t.vsa --quiet").err
    assert any("took NA for a blank" in warning for warning in vsatool.index_table("t.csv", "p.vsa").warnings)


@pytest.mark.parametrize("others", [["good", "poor"], ["a|b", "b|c", "a|c"]])
def test_a_mark_that_is_found_is_not_called_unknown(cli, others):
    write("t.csv", "grade,mass\nNA,NA\n" + "".join(f"{cell},3.5\n" for cell in others))
    cli("index-table t.csv -o t.vsa")
    assert "no row has" not in cli("query t.vsa --where grade=NA").err
