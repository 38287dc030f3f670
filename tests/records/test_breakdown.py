import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import vsatool

WORDS = ["kiln", "clay", "glaze", "wheel", "slip", "ash"]
TAGS = ["red", "Green", "blue", "grey"]


@pytest.fixture(scope="module")
def documents():
    pick = random.Random(1)
    return [
        {
            "text": " ".join(pick.choices(WORDS, k=pick.randint(1, 6))),
            "author": pick.choice(["Ann", "Ann", "Ann", "ann", "Bob", ""]),
            "year": pick.choice(["9", "10", "2001", ""]),
            "tags": "|".join(pick.sample(TAGS, pick.randint(0, 3))),
            "written": f"{pick.randint(1968, 1971)}-0{pick.randint(1, 3)}-15",
        }
        for _ in range(1500)
    ]


@pytest.fixture(scope="module", params=["corpus", "table"])
def index(request, documents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("by")
    pd.DataFrame(documents).to_csv(folder / "t.csv", index=False)
    build = vsatool.index_corpus if request.param == "corpus" else vsatool.index_table
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vsatool.readers.documents.SHARD_BYTES", 1 << 14)
        build(folder / "t.csv", folder / "s.vsa", type={"tags": "tags"})
    return vsatool.open(folder / "s.vsa")


VALUES = {
    "author": lambda row: [row["author"].title()],
    "year": lambda row: [row["year"]],
    "tags": lambda row: row["tags"].split("|"),
    "written:year": lambda row: [row["written"][:4]],
    "written:month": lambda row: [row["written"][:7]],
}


@pytest.mark.parametrize("by", VALUES)
@pytest.mark.parametrize("words", ["", "kiln", "+kiln -clay"])
def test_counts_and_rates_equal_brute_force(index, documents, by, words):
    is_corpus = index.store.kind == "corpus"
    assert len(index._model.records.segments) > 1 or not is_corpus
    passing = [row for row in documents if row["written"] >= "1969"]
    totals, sizes = Counter(), Counter()
    for row in passing:
        held = row["text"].split()
        for value in VALUES[by](row):
            sizes[value or None] += len(held) if is_corpus else 1
            totals[value or None] += not words or ("kiln" in held and not ("clay" in words and "clay" in held))

    tallies = index.query(words, by=by, where="written>=1969")

    assert {tally.value: (tally.total, tally.size) for tally in tallies} == {
        value: (total, sizes[value]) for value, total in totals.items()
    }
    for tally in tallies:
        rate = 1e6 * tally.total / tally.size if words else 100 * tally.total / len(passing)
        assert tally.rate == pytest.approx(rate)


def test_numbers_rise_and_other_values_fall_by_count_with_blanks_last(index):
    assert [tally.value for tally in index.query(by="year")] == ["9", "10", "2001", None]
    assert [tally.value for tally in index.query(by="AUTHOR")] == ["Ann", "Bob", None]
    assert [tally.value for tally in index.query(by="author", k=1)] == ["Ann"]
    assert list(index.query("kiln", by="author").to_frame())[::3] == ["author", "per_million"]


def test_a_condition_among_words_counts_as_where_does(index):
    assert index.query("kiln written>=1969", by="author") == index.query("kiln", where="written>=1969", by="author")


def test_nothing_is_counted_where_nothing_is_found(index):
    tallies = index.query(by="author", where="year>3000")
    assert not tallies and "year>3000" in tallies.notes[0]


@pytest.mark.parametrize(("by", "cause"), [("auther", "author"), ("author:year", "has no year")])
def test_a_field_that_cannot_group_is_refused(index, by, cause):
    with pytest.raises(vsatool.VsaError, match=cause):
        index.query("kiln", by=by)


@pytest.mark.parametrize("unit", ["line", "paragraph"])
def test_by_file(tmp_path, unit):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/a:1.txt").write_text("kiln\n\nkiln hot\n\nclay\n")
    (tmp_path / "d/b.txt").write_text("kiln\n")
    vsatool.index_corpus(tmp_path / "d", tmp_path / "s.vsa", unit=unit)
    assert vsatool.open(tmp_path / "s.vsa").query("kiln", by="file") == [("a:1.txt", 2, 4, 5e5), ("b.txt", 1, 1, 1e6)]


@pytest.mark.parametrize("version", ["1", "2"])
def test_released_formats_count_what_their_cells_hold(version):
    index = vsatool.open(Path(__file__).parents[1] / "store/golden" / version / "table.vsa")
    for column in index.describe_columns():
        assert sum(tally.total for tally in index.query(by=column.name)) >= len(index)
