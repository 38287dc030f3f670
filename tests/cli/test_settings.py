"""The less common options of builds have their effect when given as flags."""

import numpy as np
import pytest

import vsatool

from support import keys, write


@pytest.mark.parametrize(
    ("rows", "flags", "condition"),
    [
        ("a,1/2/2020\nb,2/1/2020\n", "--date-order dmy", "v=2020-02-01"),
        ("a,2/1/2020\nb,1/2/2020\n", "--date-order mdy", "v=2020-02-01"),
        ("a,31/12/45\nb,31/12/05\n", "--latest-year 2020", "v<2000"),
        ('a,"1,200"\nb,"3,400"\n', "--decimal comma", "v<2"),
        ("a,5\nb,7\n", "--missing v=7", "v>0"),
        ("a,5\nb,7,9\nc,1\n", "--skip-bad-rows", "v>2"),
    ],
)
def test_a_flag_settles_how_a_table_is_read(cli, rows, flags, condition):
    write("t.csv", "k,v\n" + rows)
    cli(f"index-table t.csv -o t.vsa --key k {flags}")
    assert keys(vsatool.open("t.vsa").query(where=condition)) == ["a"]


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("index-table books.csv --cell-vectors paper", "cell_vectors", "paper"),
        ("index-corpus notes.txt --max-count 3", "max_count", 3),
        ("build-te notes.txt --storage-dim 6 --prune cfr --cfr-threshold 0.25", "cfr_threshold", 0.25),
    ],
)
def test_a_store_records_the_flag(samples, cli, line, name, value):
    cli(f"{line} -o s.vsa")
    assert vsatool.open("s.vsa").info()["settings"][name] == value


def test_one_pole_reaches_the_query(samples, cli):
    cli("index-table books.csv -o s.vsa")
    expected = vsatool.open("s.vsa").query(high="price", measure="cosine", one_pole=True)
    printed = cli("query s.vsa --high price --measure cosine --one-pole --format jsonl").records
    assert [hit["score"] for hit in printed] == [hit.score for hit in expected]


def test_keys_of_an_array_come_from_the_file_named(cli):
    np.save("v.npy", np.array([[1, 0], [0, 1], [1, 0.1]], np.float32))
    write("names.txt", "north\neast\nup\n")
    cli("import v.npy --keys names.txt -o v.vsa")
    assert keys(vsatool.open("v.vsa").query("north", k=1)) == ["up"]
