"""Two-digit years, under clocks that are set to other years."""

import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

import vsatool
from vsatool.core.errors import VsaError

from support import keys, write

YEARS = [2027, 2049, 2070, 2099, 2100, 2101]


@pytest.fixture
def set_clock(monkeypatch):
    def set_to(year):
        monkeypatch.setattr(time, "time", datetime(year, 6, 15, tzinfo=UTC).timestamp)

    return set_to


def short(year):
    return f"14/03/{year % 100:02}"


def write_table(name, years, spelt=short, path="t.csv"):
    """Each row's key is its true year."""
    Path(path).write_text(f"k,{name}\n" + "".join(f"y{year},{spelt(year)}\n" for year in years))
    return path


def found(index, condition):
    return sorted(int(hit.key[1:]) for hit in index.query(where=condition))


def assert_read_rightly(index, name, years):
    assert [found(index, f"{name}={year}") for year in years] == [[year] for year in years]


@pytest.mark.parametrize("present", YEARS)
@pytest.mark.parametrize(
    ("name", "offsets"),
    [
        ("created", [-2, -1, 0]),
        ("released", [-1, 0, 1]),
        ("day", [-20, 0, 2]),
        ("due", [0, 1, 3]),
        ("expires", [1, 10, 30]),
        ("born", [-99, -98, -97]),
        ("born", [-80, -40, 0]),
        ("built", [-99, -77, -52, -17]),
    ],
)
def test_a_column_is_read_by_the_clock(build, set_clock, present, name, offsets):
    set_clock(present)
    years = [present + offset for offset in offsets]
    index = build("table", write_table(name, years), key="k")
    assert_read_rightly(index, name, years)
    assert found(index, f"{name}>={short(years[1])}") == years[1:]
    assert index.query(near={name: short(years[1])})[0].key == f"y{years[1]}"


@pytest.mark.parametrize("present", YEARS)
@pytest.mark.parametrize(
    ("name", "spelt"),
    [
        ("valid", lambda year: f"03/{year % 100:02}"),
        ("quarter", lambda year: f"Q4-{year % 100:02}"),
        ("day", lambda year: f"{year}0314"),
    ],
)
def test_rarer_forms(build, set_clock, present, name, spelt):
    set_clock(present)
    years = [present - 1, present, present + 2]
    kinds = {name: "date"} if name == "quarter" else {}
    assert_read_rightly(build("table", write_table(name, years, spelt), key="k", type=kinds), name, years)


@pytest.mark.parametrize("present", YEARS)
def test_short_years_in_a_query_of_full_ones(build, set_clock, present):
    set_clock(present)
    years = [1900, present - 10, present, 9999]
    index = build("table", write_table("created", years, "14/03/{}".format), key="k")
    assert found(index, f"created<{short(present + 5)}") == years[:3]
    assert found(index, f"created>{short(present - 30)}") == years[1:]
    index = build("table", write_table("day", [1910, 1927, 1949], "14/03/{}".format), key="k")
    assert found(index, "day>=14/03/27") == [1927, 1949]


@pytest.mark.parametrize("later", YEARS[1:])
@pytest.mark.parametrize(
    ("name", "years"), [("born", [1930, 1947, 1985]), ("day", [1955, 1962, 1968]), ("created", [2025, 2026, 2027])]
)
def test_a_rebuild_keeps_old_rows_and_reads_new_ones(build, set_clock, later, name, years):
    set_clock(2027)
    build("table", write_table(name, years), key="k")
    set_clock(later)
    years = [*years, later]
    assert_read_rightly(build("table", write_table(name, years), key="k"), name, years)


def test_a_setting_overrides_the_last_store(build, set_clock):
    set_clock(2027)
    build("table", write_table("day", [1955, 1962, 1970]), key="k")
    years = [2055, 2062, 2070]
    assert_read_rightly(build("table", write_table("day", years), key="k", latest_year=2070), "day", years)


def test_the_clock_leaves_other_stores_alone(set_clock):
    write_table("born", [1950, 1990, 2020], "14/03/{}".format)
    for year in YEARS:
        set_clock(year)
        vsatool.index_table("t.csv", f"{year}.vsa")
    assert len({Path(f"{year}.vsa").read_bytes() for year in YEARS}) == 1


@pytest.mark.parametrize("present", YEARS)
def test_linking_reads_by_the_clock(set_clock, present):
    from vsatool.linkage.tables import table_in_file
    from vsatool.readers.settings import ReadingSettings

    set_clock(present)
    years = [present - 2, present - 1, present]
    column = table_in_file(write_table("created", years), ReadingSettings()).columns["created"]
    assert sorted(datetime.fromtimestamp(value, UTC).year for value in column.values) == years


@pytest.mark.parametrize(
    ("name", "short_years", "years"),
    [
        ("born", [85, 48, 99], (1948, 1999)),
        ("DateOfBirth", range(15, 100), (1915, 1999)),
        ("maturity", [25, 48, 55], (2025, 2055)),
        ("day", [98, 5, 27], (1998, 2027)),
        ("day", [55, 62, 70], (1955, 1970)),
    ],
)
def test_centuries(build, set_clock, name, short_years, years):
    set_clock(2026)
    index = build("table", write_table(name, short_years), key="k")
    assert found(index, [f"{name}>={years[0]}", f"{name}<={years[1]}"]) == sorted(short_years)


def test_an_unclear_century_is_asked_for(build, set_clock):
    set_clock(2026)
    years = [2055, 2056, 2057]
    with pytest.raises(VsaError, match=r"century.*latest_year"):
        build("table", write_table("d", years))
    assert_read_rightly(build("table", "t.csv", key="k", latest_year=2060), "d", years)


def test_two_digits_that_come_round_again(build, set_clock):
    def spelt(year):
        return f"{14 if year < 2000 else 15}/03/{year % 100:02}"

    years = list(range(1928, 2027, 2))
    for present in (2027, 2028, 2030, 2046):
        set_clock(present)
        years = [*years, present]
        index = build("table", write_table("born", years, spelt), key="k")
        assert_read_rightly(index, "born", years)
        assert [found(index, f"born={spelt(year)}") for year in years] == [[year] for year in years]


@pytest.mark.parametrize(
    "years", [[1925, 1926, 1928, 1927], [1955, 1956, 1958, 1957], [1900, 2020, 2026, 2028], [1925, 1950, 2020, 1930]]
)
def test_full_years_settle_a_short_one(build, set_clock, years):
    set_clock(2027)
    table = write_table("day", years, lambda year: short(year) if year == years[-1] else f"14/03/{year}")
    assert_read_rightly(build("table", table, key="k"), "day", years)


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("index_it", [vsatool.index_table, vsatool.index_corpus])
def test_a_forced_rebuild_and_a_corpus_keep_their_years_too(set_clock, index_it, force):
    years = [1930, 1947, 1985]
    for present in (2027, 2070):
        set_clock(present)
        years = [*years, present - 25]
        Path("t.csv").write_text("id,text,born\n" + "".join(f"y{year},a note,{short(year)}\n" for year in years))
        index_it("t.csv", "t.vsa", run=vsatool.RunOptions(force=force))
    with vsatool.open("t.vsa") as index:
        assert [len(index.query(where=f"born={year}")) for year in years] == [1] * 5


def test_nobody_is_born_later_this_year(build, monkeypatch):
    monkeypatch.setattr("time.time", lambda: datetime(2031, 6, 15, tzinfo=UTC).timestamp())
    write("t.csv", "dob\n3/14/45\n5/20/75\n7/22/99\n1/19/31\n11/19/31\n")
    index = build("table", "t.csv")
    assert keys(index.query(where=["dob=2031-01-19"])) == ["4"]
    assert keys(index.query(where=["dob=1931-11-19"])) == ["5"]


def test_what_fell_due_long_ago_stays_in_the_past(build, set_clock):
    set_clock(2027)
    write("t.csv", "due\n3/14/98\n5/20/99\n7/22/97\n")
    assert len(build("table", "t.csv").query(where=["due<2000"])) == 3
