"""Table queries against brute force."""

import random

import numpy as np
import pandas as pd
import pytest

from vsatool import NotFound, VsaError
from vsatool.algebra import FIELDS

from support import SAMPLES, keys, scores, stored_records, write

PRESIDENTS, BOOKS = SAMPLES / "presidents.csv", SAMPLES / "books.csv"


@pytest.fixture(params=range(4))
def frame(request):
    chance = np.random.default_rng(request.param)
    columns = {
        "even": chance.uniform(-5, 5, 120).round(4),
        "skewed": chance.lognormal(0, 2, 120).round(4),
        "gappy": np.where(chance.random(120) < 0.2, np.nan, chance.integers(0, 30, 120)),
        "colour": chance.choice(["red", "green", "blue"], 120),
        "constant": 7,
    }
    return pd.DataFrame(columns)


def fenced(column):
    first, third = column.quantile([0.25, 0.75])
    return max(column.min(), first - 3 * (third - first)), min(column.max(), third + 3 * (third - first))


def closeness(column, value):
    if isinstance(value, str) or column.nunique() == 1:
        return (column == value) * 1.0
    low, high = fenced(column)
    return (1 - (column - value).abs() / (high - low)).fillna(0)


def by_key(series):
    return pytest.approx({str(row + 1): score for row, score in series.items()})


def test_like_is_the_weighted_mean_over_filled_columns(build, small_shards, frame):
    weights = {"even": 3, "skewed": 1, "gappy": 1, "colour": 0.5, "constant": 1}
    index = build("table", frame, weight=weights)
    for row in (0, 57, 119):
        filled = frame.loc[row].dropna()
        total = sum(weights[name] * closeness(frame[name], value) for name, value in filled.items())
        expected = (total / sum(weights[name] for name in filled.index)).drop(row)
        assert scores(index.query(like=row + 1, k=500)) == by_key(expected)
        assert scores(index.query(like=row + 1)) == by_key(expected.nlargest(10))
        assert index.compare(row + 1, 3).score == pytest.approx(expected[2])


@pytest.mark.parametrize(("name", "value"), [("even", 0.3), ("skewed", 5000), ("skewed", 1), ("gappy", -100)])
def test_near_gives_the_truly_nearest(build, small_shards, frame, name, value):
    gaps = (frame[name] - value).abs()
    hits = build("table", frame).query(near={name: value})
    assert [gaps[hit.item] for hit in hits] == gaps.nsmallest(10).tolist()


def test_criteria_combine_after_the_filter_and_explain_adds_up(build, small_shards, frame):
    low, high = fenced(frame.even)
    expected = (closeness(frame.skewed, 2) + (high - frame.even) / (high - low)) / 2
    expected = expected[(frame.gappy >= 10) & (frame.colour != "red")].nlargest(10)
    hits = build("table", frame).query(
        near={"skewed": 2}, low="even", where=["gappy>=10", "Colour != RED"], explain=True
    )
    assert scores(hits) == by_key(expected)
    for hit in hits:
        assert hit.extra["explain"].keys() == {"skewed", "even"}
        assert sum(hit.extra["explain"].values()) == pytest.approx(hit.score)


def test_proximity_of_columns(build, small_shards, frame):
    gaps = (frame.even - frame.gappy).abs()
    hits = build("table", frame).proximity("even", "gappy")
    assert [hit.item for hit in hits] == gaps.nsmallest(10).index.tolist()
    assert [hit.extra["gap"] for hit in hits] == pytest.approx(gaps.nsmallest(10).tolist())


def test_hamming_nears_the_truth_as_the_dimension_grows(build, frame):
    def overlap(dim, style):
        index = build("table", frame, dim=dim, cell_vectors=style)
        found = ({*keys(index.query(like=row, measure=m))} for row in range(1, 41) for m in ("exact", "hamming"))
        return sum(len(exact & next(found)) for exact in found)

    assert overlap(64, "paper") < overlap(1024, "paper") < overlap(16384, "paper")
    assert overlap(64, "full") < overlap(1024, "full")  # by when five columns have steps enough


@pytest.mark.parametrize("seed", range(4))
def test_presidents(build, seed):
    index = build("table", PRESIDENTS, key="Name", seed=seed)
    assert index.query(near={"born": 1800})[0].key == "Fillmore"
    assert {"J. Q. Adams", "Jefferson"} <= set(keys(index.query(like="J. Adams", k=5)))
    assert "Coolidge" in keys(index.query(like="T. Roosevelt", k=5))


@pytest.mark.parametrize("field", FIELDS)
def test_vectors_alone_order_a_column(build, field):
    ages = pd.read_csv(PRESIDENTS)["Age at inauguration"]
    index = build("table", PRESIDENTS, key="Name", field=field, vectors_only=True)
    hits = index.query(high="Age at inauguration", k=50)
    assert hits[0].fields is None
    assert np.corrcoef([hit.score for hit in hits], ages[[hit.item for hit in hits]])[0, 1] > 0.9


@pytest.mark.parametrize("field", FIELDS)
def test_sp_and_ed_equal_their_formulas(build, frame, field):
    index = build("table", frame, field=field, same_scale=[["even", "gappy"]], cell_vectors="paper")
    records = stored_records(index)
    space, stored = records.space, np.concatenate(list(records.vectors.parts()))
    a, b = (
        space.similarity(space.release(stored, space.elemental("column", [n])), space.poles) for n in ("even", "gappy")
    )
    for measure, expected in (("sp", (a * b).sum(axis=1)), ("ed", np.hypot(*(a - b).T))):
        hits = index.proximity("even", "gappy", measure=measure, k=120)
        assert [hit.score for hit in hits] == pytest.approx(sorted(expected, reverse=measure == "sp"), abs=1e-5)
        assert [hit.score for hit in hits] == pytest.approx(expected[[hit.item for hit in hits]], abs=1e-5)
    with pytest.raises(VsaError, match="same_scale"):
        index.proximity("even", "skewed", measure="ed")


def test_elemental_cells_know_only_equality(build):
    index = build("table", pd.DataFrame({"v": [10, 11, 99]}), cell_vectors="elemental", dim=8192)
    assert scores(index.query(near={"v": 10}, measure="hamming")) == pytest.approx({"1": 1, "2": 0, "3": 0}, abs=0.05)


def test_z_scores(build, frame):
    index = build("table", frame)
    plain = np.array([hit.score for hit in index.query(high="even", k=500)])
    found = [hit.score for hit in index.query(high="even", z_scores=True)]
    assert found == pytest.approx(((plain - plain.mean()) / plain.std())[:10])


@pytest.mark.parametrize(("scale", "nearest"), [("linear", "10"), ("log", "100"), ("rank", "10")])
def test_scales(build, scale, nearest):
    index = build("table", pd.DataFrame({"v": [1, 10, 100, 1000]}), scale={"v": scale})
    assert index.query(near={"v": 40})[0].fields["v"] == nearest
    if scale != "linear":
        assert [hit.score for hit in index.query(high="v")] == pytest.approx([1, 2 / 3, 1 / 3, 0])


def test_a_bare_year_is_the_whole_year(build):
    index = build("table", PRESIDENTS, key="Name")
    assert keys(index.query(where="Born=1767")) == ["J. Q. Adams", "Jackson"]
    assert len(index.query(where="Born<=1767")) == 7
    assert keys(index.query(where="Died=")) == ["Clinton", "G. W. Bush", "Obama"]


def test_words_and_quantities_count_alike(build):
    index = build("table", BOOKS, key="title")
    assert keys(index.query("sea voyage", near={"price": 20}, where="year>=1880", k=1)) == ["Captains Courageous"]
    assert keys(index.query("sea voyage", near={"price": 40}, k=1)) == ["The Sea-Wolf"]
    assert keys(index.query("vampire", near={"price": 9}, k=1)) == ["Dracula"]
    assert keys(index.query("austen")) == ["Pride and Prejudice", "Persuasion"]


def test_a_word_counts_once_over_columns(build):
    filler = [(f"Title {n}", f"some other tale about the land number {n}") for n in range(9)]
    rows = [("The Sea", "a tale about the sea and more"), ("Away", "a tale about the sea and voyage"), *filler]
    assert build("table", pd.DataFrame(rows, columns=["title", "summary"])).query("sea voyage")[0].key == "2"


@pytest.mark.parametrize("wish", [{"high": "gross"}, {"near": {"gross": 6e5}}])
def test_an_outlier_does_not_drown_the_words(build, wish):
    genres = ["Western", "Horror film"] * 10
    index = build("table", pd.DataFrame({"genre": [*genres, "Drama"], "gross": [*range(100, 120), 1e6]}))
    assert keys(index.query("horror", **wish, k=3)) == ["20", "18", "16"]
    assert keys(index.query(**wish, k=2)) == ["21", "20"]


def test_all_the_words_beat_some(build):
    titles = [
        "Bride Wars",
        "Star Wars Episode Five The Empire Strikes Back",
        "Star",
        "Lone Star",
        "Rock Star",
        "Up",
        "Heat",
    ]
    assert build("table", pd.DataFrame({"title": titles})).query("star wars")[0].key == "2"


def test_a_misspelt_exclusion_is_named(build):
    assert "closest is 'Whig'" in build("table", PRESIDENTS).query(where="Party!=Wig").notes[0]


def test_picking_a_row(build):
    index = build("table", PRESIDENTS, key="Name")
    with pytest.raises(VsaError, match=r"2 rows fit 'Cleveland': row=22.*row=24"):
        index.query(like="Cleveland")
    assert index.query(like="row=22")[0].item == 23
    assert index.query(like="Hawaii") == index.query(like="obama") == index.query(like="Took office=2009")
    with pytest.raises(NotFound, match="closest is 'Lincoln'"):
        index.query(like="Lincon")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"near": "Bron=1800"}, "closest is 'Born'"),
        ({"near": "Born=soon"}, "not a date"),
        ({"high": "Party"}, "no order"),
        ({"where": "Party<Whig"}, "only =, !=, ~ and !~"),
        ({"where": "__import__('os').mkdir('x')"}, "`where` takes"),
        ({"like": "Taft", "measure": "ppmi"}, "use exact, hamming, cosine"),
        ({}, "say what to look for"),
    ],
)
def test_faulty_queries(build, query, message):
    with pytest.raises(VsaError, match=message):
        build("table", PRESIDENTS, key="Name").query(**query)


@pytest.mark.parametrize("settings", [{"ignore": "private"}, {"vectors_only": True}])
def test_what_is_left_out_is_not_in_the_file(build, settings):
    secret = "%032x" % random.Random(0).getrandbits(128)  # noqa: UP031
    index = build("table", write("t.csv", f"v,private\n5,{secret}\n9,x\n"), **settings)
    assert not any(name.endswith(".1") or ".1." in name for name in index.store.header.sections)
    assert len(index.query(high="v")) == 2
