"""`infer` on tables whose true relations are known."""

import csv
import io
import re
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import vsatool
from vsatool.inference import model

from support import write


def cars(size=120, seed=0):
    random = np.random.default_rng(seed)
    body = random.choice(["coupe", "van", "saloon"], size)
    length = random.uniform(3, 5.5, size).round(2)
    weight = 400 * length + 500 * (body == "van") + random.normal(0, 25, size)
    return pd.DataFrame({"body": body, "length": length, "weight": weight.round()})


def without(frame, name, rows):
    return frame.assign(**{name: frame[name].drop(rows)})


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("landmarks", [None, 100])
def test_nine_in_ten_lie_within_the_error_of_a_skewed_column(monkeypatch, landmarks):
    if landmarks:
        monkeypatch.setattr(model, "_MOST_EXACT", landmarks)
        monkeypatch.setattr(model, "_LANDMARKS", landmarks)
    random = np.random.default_rng(0)
    area = random.normal(size=3000)
    frame = pd.DataFrame({"area": area, "price": np.exp(5 + area + random.normal(0, 0.3, 3000)).round(2)})
    found = vsatool.infer(without(frame, "price", range(2000)), "price")
    is_within = (found["inferred"] - frame["price"][:2000]).abs() <= found["error"]
    assert is_within.mean() == pytest.approx(0.9, abs=0.03)
    assert is_within[area[:2000] > 1].mean() > 0.8
    assert is_within[area[:2000] < -1].mean() < 0.98
    assert found["inferred"].min() > 0


def test_an_ignored_column_is_kept_as_it_is_and_tells_nothing(cli):
    frame = without(without(cars(), "weight", range(10)), "length", range(20, 30))
    assert vsatool.infer(frame, ignore="length").equals(vsatool.infer(frame.drop(columns="length")))
    frame.to_csv("cars.csv", index=False)
    filled = pd.read_csv(io.StringIO(cli("infer cars.csv --fill --ignore LENGTH --format csv").out))
    assert filled["length"].equals(frame["length"])
    with pytest.raises(vsatool.VsaError, match="leaves out"):
        vsatool.infer(frame, "length", ignore="length")


def test_errors_hold_for_rows_that_lack_what_all_others_have():
    frame = cars(700)
    found = vsatool.infer(without(without(frame, "weight", range(400)), "length", range(200)), "weight")
    is_within = (found["inferred"] - frame["weight"][:400]).abs() <= found["error"]
    assert is_within[:200].mean() > 0.82 and is_within[200:].mean() > 0.82
    assert found["error"][:200].min() > 4 * found["error"][200:].max()


def test_probabilities_are_near_the_true_ones():
    random = np.random.default_rng(0)
    dose = random.normal(size=4000)
    chance = 1 / (1 + np.exp(-2 * dose))
    frame = pd.DataFrame({"dose": dose, "cured": np.where(random.random(4000) < chance, "yes", "no")})
    found = vsatool.infer(without(frame, "cured", range(500)))
    true_chance = np.where(found["inferred"] == "yes", chance[:500], 1 - chance[:500])
    assert np.abs(found["probability"] - true_chance).mean() < 0.05
    assert found["probability"].mean() == pytest.approx(true_chance.mean(), abs=0.025)


def test_words_and_weekdays_are_evidence():
    random = np.random.default_rng(0)
    words = ["plain", "sturdy", "small", "old", "round", "tall", "narrow", "painted"]
    wood = random.choice(["oak", "pine"], 120)
    days = pd.date_range("2021-01-01", periods=120)
    price = 100 + 50 * (wood == "oak") + 30 * (days.day_of_week == 5) + random.normal(0, 1, 120)
    texts = [f"a {' '.join(random.choice(words, 3))} table of {kind}" for kind in wood]
    frame = pd.DataFrame({"description": texts, "sold": days, "price": price})
    found = vsatool.infer(without(frame, "price", range(0, 120, 6)))
    assert np.abs(found["inferred"] - price[::6]).mean() < 4


def test_a_sum_of_other_columns_is_found_even_beyond_the_known_rows():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (30, 2)), columns=["net", "tax"])
    frame.loc[0] = [150, 120]
    frame["total"] = frame["net"] + frame["tax"]
    assert vsatool.infer(without(frame, "total", [0]))["inferred"].tolist() == [270]


@pytest.mark.parametrize("size", [14, 40, 150, 600])
def test_noise_says_nothing(size):
    random = np.random.default_rng(size)
    frame = pd.DataFrame(random.normal(size=(size, 3)), columns=["a", "b", "c"])
    frame["skewed"] = np.exp(2 * random.normal(size=size))
    frame["colour"] = random.choice(["red", "green", "blue"], size)
    frame["name"] = ["".join(random.choice(list("abcdefgh"), 9)) for _ in range(size)]
    frame["id"] = np.arange(size) + 1000
    for row, name in enumerate(frame):
        frame = without(frame, name, [row])
    filled = vsatool.infer(frame, fill=True)
    pd.testing.assert_frame_equal(filled.drop(columns="inferred_columns"), frame)
    assert set(filled.attrs["summary"]["left_out"]) == set(frame)


def test_a_row_with_nothing_else_in_it_is_not_filled():
    frame = cars()
    frame.loc[3] = np.nan
    assert vsatool.infer(frame)["inferred"].isna().tolist() == [True] * 3


def test_a_nearly_empty_column_is_inferred_only_by_name():
    frame = without(cars(), "weight", range(90))
    assert "most of its cells are blank" in vsatool.infer(frame).attrs["summary"]["left_out"]["weight"]
    assert vsatool.infer(frame, "weight")["inferred"].notna().all()
    assert "under 10" in vsatool.infer(frame[:95], "weight").attrs["summary"]["left_out"]["weight"]


@pytest.mark.parametrize("factor", [1.35, 1000])
def test_a_weight_that_is_odd_for_this_car_comes_first(factor):
    frame = cars()
    row = frame["weight"].idxmin()
    truth = frame.loc[row, "weight"]
    frame.loc[row, "weight"] = round(truth * factor)
    first = vsatool.infer(frame, "weight", odd=True, k=3).iloc[0]
    assert (first.name, first["key"], first["value"]) == (row, str(row + 1), round(truth * factor))
    assert first["inferred"] == pytest.approx(truth, rel=0.1)


def test_a_wrong_cell_does_not_drag_its_neighbours_along(samples):
    found = vsatool.infer("cars.csv", "weight", odd=True, k="all")
    assert found["key"].iloc[0] == "13"
    assert (found["value"] - found["inferred"]).abs()[1:].max() < 200


def test_a_slip_does_not_make_the_rest_of_its_row_odd():
    count = np.random.default_rng(0).integers(1, 40, 80)
    frame = pd.DataFrame({"count": count, "price": count * 50, "weight": count * 3, "minutes": count * 7 + 5})
    frame.loc[20, "price"] = 90_000
    found = vsatool.infer(frame, odd=True, k="all")
    assert (found.index[0], found["column"].iloc[0]) == (20, "price")
    others = found.loc[20][1:]
    assert others["inferred"].tolist() == others["value"].tolist()


def test_an_odd_category_comes_first():
    frame = cars()
    row = frame.index[frame["body"] == "van"][0]
    frame.loc[row, "body"] = "coupe"
    assert vsatool.infer(frame, "body", odd=True).index[0] == row


def day(pattern):
    return lambda number: (datetime(2020, 1, 1) + timedelta(days=9 * number)).strftime(pattern)


@pytest.mark.parametrize(
    "written",
    [
        lambda number: str(number * 3),
        lambda number: f"{number / 4:.2f}",
        lambda number: f"{number / 4 - 9:.2f}".replace(".", ","),
        lambda number: f"${number * 125:,}.00",
        lambda number: f"{number / 2:.1f} kg",
        lambda number: f"{number}%",
        lambda number: f"{number // 6 + 8}:{number % 6}0",
        lambda number: f"{number // 6 + 1}h {number % 6 * 10}m",
        lambda number: f"{number // 6 + 1}:{number % 6}0 pm",
        day("%Y-%m-%d"),
        day("%d/%m/%Y"),
        day("%-m/%-d/%Y"),
        day("%b %d %Y"),
        day("%Y-%m-%dT%H:%M:%SZ"),
        day("%Y-%m-%dT10:00:00+09:00"),
        day("%Y-%m-%dT%H:%M:%S+00:00"),
        day("%Y-%m-%d %H:%M:%S-05"),
        day("%Y-%m-%d 22:00 -0800"),
        day("%Y-%m-%d %H:%M:%S UTC"),
    ],
)
def test_a_filled_cell_is_written_as_the_others_are(cli, written):
    numbers = [*range(3, 43), 20]
    lines = [f'{number},"{"" if place == 40 else written(number)}"' for place, number in enumerate(numbers)]
    write("table.csv", "\n".join(["step,reading", *lines]))
    rows = rows_of(cli("infer table.csv --fill --format csv").out)
    assert [row["reading"] for row in rows] == list(map(written, numbers))
    assert [row["inferred_columns"] for row in rows] == [""] * 40 + ["reading"]


def test_filling_changes_no_cell_that_had_a_value(cli):
    frame = cars().astype(str)
    frame.loc[:4, "weight"] = ["", "NA", "ask Bob", " 1500 ", "none"]
    frame.loc[5, "body"] = "None"
    frame.to_csv("cars.csv", index=False)
    for _ in range(2):  # an earlier result may be replaced
        cli("infer cars.csv --fill -o filled.csv")
    filled = pd.read_csv("filled.csv", dtype=str, keep_default_na=False)
    assert filled["inferred_columns"].tolist() == ["weight"] * 2 + [""] * 118
    assert filled[list(frame)][2:].values.tolist() == frame[2:].values.tolist()
    assert all(re.fullmatch(r"\d{4}\.0", cell) for cell in filled["weight"][:2])
    assert rows_of(cli("infer filled.csv --fill --format csv").out) == filled.to_dict("records")


def test_a_frame_keeps_its_index_and_types():
    frame = cars(60)
    frame = frame.assign(
        is_van=(frame["body"] == "van").astype("boolean"),
        body=frame["body"].astype("category"),
        weight=frame["weight"].astype("Int64"),
        made=pd.Timestamp("2020-01-01", tz="Europe/Paris") + pd.to_timedelta((frame["length"] * 100).round(), "D"),
        wait=pd.to_timedelta((frame["length"] * 10).round(), "min"),
        length=frame["length"].astype("float32"),
    ).set_axis(pd.Index([f"car {number // 2}" for number in range(60)], name="car"))
    holed = frame.copy()
    rows = np.flatnonzero(frame["is_van"])[:6]
    for place, row in enumerate(rows):
        holed.iloc[row, place] = None
    before = holed.copy()
    filled = vsatool.infer(holed, fill=True)
    pd.testing.assert_frame_equal(holed, before)
    assert filled.dtypes[:-1].equals(frame.dtypes) and filled.index.equals(frame.index)
    assert filled["inferred_columns"].iloc[rows].tolist() == list(frame)
    assert filled["body"].equals(frame["body"]) and filled["is_van"].equals(frame["is_van"])
    assert (filled["made"] - frame["made"]).abs().max() <= pd.Timedelta(days=3)
    assert (filled["wait"] - frame["wait"]).abs().max() <= pd.Timedelta(minutes=2)


def test_a_store_gives_its_keys_and_the_same_values(cli):
    frame = without(cars(), "weight", [7]).assign(plate=[f"P{number}X" for number in range(120)])
    frame.to_csv("cars.csv", index=False)
    cli("index-table cars.csv -o cars.vsa --key plate")
    (from_file,), (from_store,) = (rows_of(cli(f"infer cars.{end} --format csv").out) for end in ("csv", "vsa"))
    assert list(from_file) == ["key", "column", "value", "inferred", "error", "probability"]
    assert (from_file["key"], from_store["key"]) == ("8", "P7X")
    assert float(from_store["inferred"]) == pytest.approx(float(from_file["inferred"]), rel=0.01)


def test_statuses_and_refusals(cli, refused):
    cars(40).to_csv("cars.csv", index=False)
    write("tiny.csv", "a,b\n1,2\n2,\n3,6\n")
    write("empty.csv", "a,b\n")
    refused("infer cars.csv", "no cell is blank", status=1)
    assert "under 10 values" in cli("infer tiny.csv", 1).err
    cli("infer empty.csv --odd", 1)
    refused("infer cars.csv wieght", "weight")
    refused("infer cars.csv --odd --fill", "--fill", "--odd")
    refused("infer cars.csv --odd -k 0", "from 1")
    refused("infer cars.csv --fill -o cars.csv", "is an input")
    refused("infer cars.csv --fill -o tiny.csv", "not an earlier result")
    for name in ("odd.json", "odd.csv") * 2:
        cli(f"infer cars.csv weight --odd -k 3 -o {name}")
    assert len(pd.read_csv("odd.csv")) == len(pd.read_json("odd.json")) == 3


@pytest.mark.parametrize("size", [50, 600])
def test_a_quantity_far_beyond_the_known_rows_is_declined(size):
    known = np.random.default_rng(0).permutation(size) + 1
    frame = pd.DataFrame({"x": [*known, size + 10, 10 * size], "y": [*(2 * known), None, None]})
    near, far = vsatool.infer(frame)["inferred"]
    assert near == pytest.approx(2 * (size + 10), abs=1)
    assert pd.isna(far)


@pytest.mark.parametrize("times", [1, 10])
def test_an_unseen_category_is_declined(times):
    rows = [("Paris", "France")] * 50 * times + [("Rome", "Italy")] * 5 * times + [("Rome", None), ("Tokyo", None)]
    rome, tokyo = vsatool.infer(pd.DataFrame(rows, columns=["city", "country"]), fill=True)["country"][-2:]
    assert rome == "Italy"
    assert pd.isna(tokyo)


def test_novelty_in_a_column_that_does_not_matter_is_ignored():
    frame = cars().assign(colour=["mauve", *["red", "blue"] * 59, "red"])
    (weight,) = vsatool.infer(without(frame, "weight", [0]))["inferred"]
    assert weight == pytest.approx(frame["weight"][0], abs=100)


def test_times_of_day_wrap_at_midnight():
    starts = pd.date_range("2020-01-01", periods=205, freq="7min")
    ends = starts + timedelta(minutes=90)
    frame = pd.DataFrame({"start": starts.strftime("%H:%M"), "end": ends.strftime("%H:%M")})
    blanks = [0, 100, 192, 193, 204]
    assert vsatool.infer(without(frame, "end", blanks))["inferred"].tolist() == frame["end"][blanks].tolist()
    frame.loc[50, "end"] = "07:50"
    assert vsatool.infer(frame, "end", odd=True, k=1)["inferred"].to_dict() == {50: "07:20"}


def test_the_blanks_of_a_nearly_empty_column_are_not_listed():
    frame = without(without(cars(), "weight", range(90)), "length", [100])
    assert vsatool.infer(frame)["column"].tolist() == ["length"]


@pytest.mark.parametrize(
    ("name", "factor"), [("weight", 1000), ("weight", 2.2), ("weight", 0.01), ("length", 100), ("length", 0.01)]
)
def test_one_gross_outlier_shifts_no_other_row(name, factor):
    clean = cars(40)
    spoilt = clean.copy()
    spoilt.loc[39, name] = round(clean.loc[39, name] * factor, 2)
    expected, found = (vsatool.infer(without(frame, "weight", range(10))) for frame in (clean, spoilt))
    assert (found["inferred"] - expected["inferred"]).abs().max() < 25
    assert found["error"].mean() < 1.2 * expected["error"].mean()
    expected, found = (vsatool.infer(frame, "weight", odd=True, k=3).index for frame in (clean, spoilt))
    assert found.tolist() == [39, *expected[:2]]


def animals(scatter, size=200):
    """Brains grow as a power of bodies, which span six orders of magnitude."""
    random = np.random.default_rng(0)
    body = 10 ** random.uniform(-2, 4, size)
    brain = 0.01 * body**0.75 * np.exp(random.normal(0, scatter, size))
    return pd.DataFrame({"body": body.round(4), "brain": brain.round(6)})


def test_small_sizes_of_a_long_tail_are_as_near_by_ratio_as_large_ones():
    frame = animals(0.2)
    filled = vsatool.infer(without(frame, "brain", range(60)), fill=True)
    ratios = filled["brain"][:60] / (0.01 * frame["body"][:60] ** 0.75)
    assert ratios.between(0.75, 1.33).all()


def test_a_sum_of_long_tailed_sizes_stays_exact():
    parts = np.exp(np.random.default_rng(0).normal(5, 1.5, (120, 2))).round()
    frame = pd.DataFrame(parts, columns=["home", "abroad"]).assign(total=parts.sum(axis=1))
    found = vsatool.infer(without(frame, "total", range(10)))
    assert found["inferred"].tolist() == pytest.approx(frame["total"][:10].tolist(), abs=1)


def test_a_size_with_an_error_larger_than_itself_is_listed_but_not_filled():
    frame = without(animals(1.5), "brain", range(20))
    assert vsatool.infer(frame)["inferred"].notna().all()
    assert vsatool.infer(frame, fill=True)["brain"][:20].isna().all()


@pytest.mark.parametrize(("noise", "filled_count"), [(0.2, 20), (1.2, 0)])
def test_a_quantity_is_filled_only_if_the_other_columns_halve_its_error(noise, filled_count):
    """The error falls to noise / √(1 + noise²) of a blind guess's, which is 0.2 or 0.77."""
    random = np.random.default_rng(0)
    cause = random.normal(size=300)
    frame = pd.DataFrame({"cause": cause, "effect": cause + random.normal(0, noise, 300)}).round(3)
    frame = without(frame, "effect", range(20))
    assert vsatool.infer(frame)["inferred"].notna().all()
    assert vsatool.infer(frame, fill=True)["effect"][:20].count() == filled_count


def test_a_mostly_blank_row_is_inferred_only_by_name():
    frame = cars(60)
    frame = frame.assign(width=frame["length"] / 2, axles=frame["length"] * 0.6, load=frame["weight"] / 4)
    frame.loc[0, ["body", "weight", "axles", "width", "load"]] = None
    frame.loc[1, "width"] = None
    found = vsatool.infer(frame)
    assert found["inferred"].dropna().index.tolist() == [1]
    assert "mostly blank" in found.attrs["summary"]["left_out"]["axles"]
    assert vsatool.infer(frame, "axles")["inferred"][0] == pytest.approx(0.6 * frame["length"][0], abs=0.02)


def test_an_exact_relation_has_an_error_of_half_a_step():
    asleep = np.random.default_rng(0).integers(20, 200, 60) / 10
    frame = pd.DataFrame({"asleep": asleep, "awake": (24 - asleep).round(1)})
    frame.loc[7, "awake"] += 2
    assert vsatool.infer(frame, "awake", odd=True, k=1)["error"].to_dict() == {7: 0.05}


def test_dates_in_a_doubtful_order_name_the_setting():
    dates = [f"{number % 12 + 1:02}/{number // 12 + 1:02}/2020" for number in range(40)]
    frame = pd.DataFrame({"sold": [*dates, None], "price": np.arange(41) % 7})
    assert vsatool.infer(frame).attrs["summary"]["left_out"]["sold"].endswith("month first; give `date_order`")


def test_python_infers_on_one_blas_thread_and_restores_the_rest():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen = []
    with threadpool_limits(2, "blas"):
        before = threads()
        vsatool.infer(without(cars(), "weight", [3]), progress=lambda *_: seen.append(threads()))
        assert threads() == before
    assert seen[-1] <= {1}
