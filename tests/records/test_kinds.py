"""Times of day, places and lists of tags; and how strings are near each other."""

import math
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from vsatool import NotFound, VsaError
from vsatool.algebra import FIELDS, make_space
from vsatool.analysis.coordinates import read_angle, read_place

from support import keys, scores, write

CITIES = {
    "Paris": (48.8566, 2.3522),
    "London": (51.5074, -0.1278),
    "Suva": (-18.1416, 178.4419),
    "Apia": (-13.8333, -171.7667),
    "Sydney": (-33.8688, 151.2093),
    "Alert": (82.5018, -62.3481),
    "Longyearbyen": (78.2232, 15.6267),
    "Quito": (-0.1807, -78.4678),
}


def kinds_of(index):
    return {column.name: column.kind for column in index.describe_columns()}


def kilometres(a, b):
    """By the spherical law of cosines."""
    (lat_a, lon_a), (lat_b, lon_b) = np.radians(a), np.radians(b)
    cosine = math.sin(lat_a) * math.sin(lat_b) + math.cos(lat_a) * math.cos(lat_b) * math.cos(lon_a - lon_b)
    return 6371.0088 * math.acos(min(cosine, 1))


@pytest.mark.parametrize("field", FIELDS)
def test_similarity_on_a_circle_goes_by_the_shorter_way_round(field):
    space = make_space(field, 8192)
    turns = np.arange(16) / 16
    similarity = space.similarity(space.circular(turns), space.circular(turns))
    gaps = np.abs((turns[:, None] - turns + 0.5) % 1 - 0.5)
    expected = 1 - 2 * gaps if field == "binary" else (1 + np.cos(2 * np.pi * gaps)) / 2
    assert similarity == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("measure", ["exact", "hamming"])
def test_times_of_day_wrap_round(build, small_shards, measure):
    minutes = random.Random(0).sample(range(0, 1440, 20), 60)
    index = build("table", pd.DataFrame({"t": [f"{m // 60}:{m % 60:02}" for m in minutes]}), dim=8192)
    gaps = [min(abs(m - 5), 1440 - abs(m - 5)) for m in minutes]
    assert [gaps[hit.item] for hit in index.query(near={"t": "12:05 am"}, measure=measure)] == sorted(gaps)[:10]


def test_times_are_filtered_as_written(build):
    source = write("t.csv", "k,from,to\na,9:30 PM,23:55\nb,09:58:10,10:30\nc,11:50 pm,0:10\nd,7am,12:00\n")
    index = build("table", source, key="k")
    assert keys(index.query(where="from>=21 OR from<8")) == ["a", "c", "d"]
    assert keys(index.query(where="from=9:58")) == ["b"]
    assert index.proximity("from", "to")[0].extra == {"gap_minutes": 20}
    with pytest.raises(VsaError, match="not a time of day"):
        index.query(near="from=25:00")


@pytest.mark.parametrize("cells", [["1:0", "2:1", "3:2"], ["16:9", "4:3", "21:9"], ["9.30", "10.15", "11.45"]])
def test_what_is_no_time_of_day(build, cells):
    assert kinds_of(build("table", pd.DataFrame({"x": cells})))["x"] != "time"


def cities(form):
    if form == "two columns":
        return pd.DataFrame([(name, *place) for name, place in CITIES.items()], columns=["k", "startLat", "startLng"])
    cell = {"pair": "({0}, {1})", "point": "POINT ({1} {0})"}[form]
    return pd.DataFrame({"k": list(CITIES), "at": [cell.format(*place) for place in CITIES.values()]})


@pytest.mark.parametrize("form", ["two columns", "pair", "point"])
def test_places_go_by_distance_on_the_globe(build, form):
    index = build("table", cities(form), key="k", dim=8192)
    name = "startlat,startlng" if form == "two columns" else "at"
    for city, place in CITIES.items():
        by_distance = sorted(CITIES, key=lambda other: kilometres(place, CITIES[other]))
        assert keys(index.query(like=city)) == by_distance[1:]
        assert keys(index.query(near={name: f"{place[0]},{place[1]}"})) == by_distance
    assert keys(index.query(like="Suva", measure="hamming", k=1)) == ["Apia"]
    assert keys(index.query(where=f"{name}=48.85,2.35 within 350 km")) == ["Paris", "London"]
    assert keys(index.query(where=f"{name}=48.85,2.35 within 200 mi")) == ["Paris"]


def test_a_town_is_told_apart_as_well_as_the_world(build):
    chance = np.random.default_rng(0)
    frame = pd.DataFrame({"lat": 60.1 + chance.random(200) / 10, "lon": 24.9 + chance.random(200) / 5})
    index = build("table", frame, dim=4096)
    assert min(scores(index.query(like=1, k=200)).values()) < 0.6
    assert len({*keys(index.query(like=1))} & {*keys(index.query(like=1, measure="hamming"))}) >= 6


@pytest.mark.parametrize(
    ("columns", "kinds"),
    [
        ({"long": [1.5, 20.5, 3.5]}, ["number"]),
        ({"lat": [1.5, 20.5, 3.5], "cpu": [1.5, 2.5, 0.5]}, ["number", "number"]),
        ({"lat": [5e5, 6e5, 4e5], "lon": [1e5, 3e5, 2e5]}, ["number", "number"]),
        ({"Longitude": [170, -179.9, 10]}, ["longitude"]),
        ({"lat": ["33.9 S", "51.5 N", "0.2 S"], "long": ["151.2 E", "0.1 W", "78.5 W"]}, ["latitude", "longitude"]),
    ],
)
def test_which_numbers_are_angles(build, columns, kinds):
    assert list(kinds_of(build("table", pd.DataFrame(columns))).values()) == kinds


def test_ways_to_write_a_place():
    assert read_angle("73°58'48\"W") == read_angle("W 73° 58.8′") == pytest.approx(-73.98)
    assert read_place("2.35°E 48.85°N") == read_place("[48.85; 2.35]") == (48.85, 2.35)
    assert read_place("148.85, 2.35") is None


GENRES = [["Action", "Drama"], ["Comedy", "Romance", "Music"], ["Horror"], ["Drama", "Crime"], ["Music", "Comedy"]]


@pytest.mark.parametrize("spell", ["|".join, "; ".join, ", ".join, str, list])
def test_lists_are_sets(build, spell):
    lists = [*GENRES, ["Drama", "Action"], ["Crime", "Horror"]]
    index = build("table", pd.DataFrame({"g": list(map(spell, lists))}), dim=8192)
    assert scores(index.query(like=5, k=2)) == {"2": pytest.approx(2 / 3), "1": 0}
    assert scores(index.query(like=1, k=2)) == {"6": 1, "4": pytest.approx(1 / 3)}
    assert keys(index.query(like=5, measure="hamming", k=1)) == ["2"]
    assert keys(index.query(where="g=drama")) == ["1", "4", "6"]
    assert keys(index.query(where=["g=Drama", "g!=action"])) == keys(index.query(where="g=crime|drama")) == ["4"]
    with pytest.raises(NotFound, match="closest is 'horror'"):
        index.query(near="g=horor")


@pytest.mark.parametrize(
    "cells",
    [
        [f"{town}, {land}" for town in ("Paris", "Lyon", "Nice") for land in ("France", "Texas")],
        [f"{last}, {first}" for last in ("Smith", "James", "Lee") for first in ("Ann", "Bo", "James")],
        [f"{n} Main St, Springfield, IL" for n in range(9)],
    ],
)
def test_what_is_no_list(build, cells):
    assert kinds_of(build("table", pd.DataFrame({"x": cells})))["x"] != "tags"


@pytest.mark.parametrize("kind", ["text", "category"])
def test_nearness_ignores_accents(build, kind):
    index = build("table", pd.DataFrame({"name": ["Josie Nunn", "José Núñez", "Łódź"]}), type={"name": kind})
    assert scores(index.query(near={"name": "Jose Nunez"}, k=1)) == {"2": 1}
    assert scores(index.query(near={"name": "lodz"}, k=1)) == {"3": 1}


def test_a_near_spelling_is_a_slip_only_if_nobody_is_called_so(build):
    index = build("table", pd.DataFrame({"name": ["Mark Lane", "Mary Lane", "Ann Other"]}))
    assert scores(index.query(near={"name": "Mark Lane"}, k=2)) == pytest.approx({"1": 1, "2": 4 / 9})
    assert scores(index.query(near={"name": "Marx Lane"}, k=2)) == pytest.approx({"1": 8 / 9, "2": 8 / 9})


def test_likeness_to_a_long_document_takes_little_more_memory_than_it(build):
    text = "many short words " * 300_000
    index = build("corpus", [text, "short words"])
    tracemalloc.start()
    assert keys(index.query(like="1")) == ["2"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * len(text)


def test_quarters_with_an_apostrophe_are_dates(build):
    write("t.csv", "name,quarter\na,Q4'19\nb,Q1'20\nc,Q2’20\nd,Q3'20\n")
    index = build("table", "t.csv", key="name")
    assert keys(index.query(where="quarter>=2020-04-01")) == ["c", "d"]
