import csv
import io
import random
import uuid

import pandas as pd
import pytest

from support import SAMPLES, write


@pytest.fixture
def people():
    chance = random.Random(0)

    def word():
        return "".join(chance.choice("bdgklmnrst") + chance.choice("aeiou") for _ in range(3))

    return pd.DataFrame(
        [[f"{word()} {word()}", f"{n % 90} {word()} street", word()] for n in range(600)], columns=list("abc")
    )


def best(found):
    return [hits[0].item if hits else None for hits in found]


def test_typos_swaps_and_blanks_are_survived(build, either_kernels, people):
    retyped = pd.DataFrame(
        {
            "C": people.c.where(people.index % 3 > 0, ""),
            "A": [" ".join(name[:-1].upper().split()[::-1]) for name in people.a],
            "B": people.b.str.replace("street", "st."),
        }
    )
    assert best(build("table", people).match(retyped[::-1], k=1)) == list(range(600))[::-1]


def test_duplicates_within_a_table(build, people):
    people.loc[599] = [people.a[7] + "x", people.b[7], ""]
    found = best(build("table", people).match(threshold=0.7))
    assert {row: other for row, other in enumerate(found) if other is not None} == {7: 599, 599: 7}


def test_rare_grams_count_for_more(build):
    names = [f"{word} International Holdings Limited" for word in ("Acme", "Borax", "Cedar", "Delta", "Elm", "Fir")]
    index = build("table", pd.DataFrame({"name": [*names, "Zyqix Ltd"]}))
    assert best(index.match(pd.DataFrame({"name": ["Zyqix International Holdings Limited"]}))) == [6]


def test_a_key_of_codes_is_not_compared(build):
    index = build("table", pd.DataFrame({"rec": ["x-1234567", "y-2"], "name": ["oak", "elm"]}), key="rec")
    assert best(index.match(pd.DataFrame({"rec": ["x-1234567"], "name": ["elm"]}))) == [1]


def test_a_key_of_names_is_compared(build):
    index = build("table", SAMPLES / "presidents.csv", key="Name")
    assert next(index.match(pd.DataFrame({"Name": ["Filmore"], "Party": ["Whig"]})))[0].key == "Fillmore"


@pytest.mark.parametrize(
    "names",
    [
        ["Galaxy S23", "Galaxy S23+"],
        ["C", "C++", "C#"],
        ["Drill bit 1.5 mm", "Drill bit 5.1 mm"],
        ["Flat 2 14 High St", "Flat 14 2 High St"],
    ],
)
def test_signs_and_order_tell_rows_apart(build, names):
    table = pd.DataFrame({"name": names})
    assert best(build("table", table).match(table, k=1)) == list(range(len(names)))


def test_prices_and_dates_count_by_value(build):
    rows = ["Acme;03.04.2024;1.200,50", "Acme;24.12.2024;737,99", "Acme;04.03.2024;1.200,50", "Acme;24.12.2024;736,50"]
    index = build("table", write("t.csv", "\n".join(["name;day;sum", *rows])))
    same, near = index.match(write("o.csv", "name,day,sum\nAcme,2024-03-04,1200.5\nAcme,12/24/2024,737.19\n"))
    assert (same[0].item, same[0].score, near[0].item) == (2, pytest.approx(1), 3)


def test_spelling(build):
    index = build(
        "table", pd.DataFrame({"word": ["receive", "recipe", "the", "tea", "separate", "desperate"]}), key="word"
    )
    assert best(index.match(pd.DataFrame({"typed": ["recieve", "seperate", "Desparate"]}))) == [0, 4, 5]


def test_words_of_a_list_are_taken_as_they_stand(build):
    index = build("table", pd.DataFrame({"word": ["company", "compose", "missing", "mission"]}))
    assert best(index.match(pd.DataFrame({"word": ["compnay", "misssing"]}))) == [0, 2]


def test_a_key_that_repeats_is_compared(build):
    table = pd.DataFrame({"name": ["Ann Lee", "Bob Ray"] * 6, "city": "York"})
    (hits,) = build("table", table, key="name").match(table[1:2], k=12)
    assert [hit.item for hit in hits if hit.score >= 0.5] == [1, 3, 5, 7, 9, 11]


@pytest.mark.parametrize("length", [8, 32])
def test_a_column_of_random_ids_changes_no_score(build, people, length):
    chance = random.Random(1)

    def with_ids(table):
        return table.assign(tag=[uuid.UUID(int=chance.getrandbits(128)).hex[:length] for _ in table.a])

    retyped = people.assign(a=people.a.str[1:])
    plain = [hits[0][:3] for hits in build("table", people).match(retyped, k=1)]
    found = list(build("table", with_ids(people)).match(with_ids(retyped), k=1))
    assert [hits[0][:3] for hits in found] == plain


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.9])
def test_a_threshold_gives_every_pair_that_scoring_all_would(build, people, threshold):
    crowd = pd.DataFrame({"a": "harbour tools", "b": [f"{n} quay side" for n in range(150)], "c": "leeds"})
    table = pd.concat([people[:200], crowd])
    index = build("table", table)
    scored_all = [[hit for hit in hits if hit.score >= threshold] for hits in index.match(table[::10], k=len(table))]
    assert list(index.match(table[::10], threshold=threshold)) == scored_all
    assert threshold > 0.3 or max(map(len, scored_all)) == 150


def test_only_k_caps_a_threshold(cli):
    write("a.csv", "name\n" + "Harbour Tools\n" * 15 + "Blue Finch\n")
    write("b.csv", "name\nHarbour Tools\n")
    cli("index-table a.csv -o s")
    flags = ["--threshold 0.9", "--threshold 0.9 -k 12", ""]
    assert [cli(f"match s b.csv {each} --format jsonl").out.count("\n") for each in flags] == [15, 12, 10]


def test_equal_rows_score_one_and_blank_rows_nothing(build):
    table = pd.DataFrame({"name": ["Moby Dick", "Moby-Dick", "", "Moby-Dick", ""], "id": list("vwxyz")})
    found = [[(hit.item, hit.score) for hit in hits] for hits in build("table", table, key="id").match()]
    assert found == [[(1, 1), (3, 1)], [(3, 1), (0, 1)], [], [(1, 1), (0, 1)], []]


def test_a_value_in_the_wrong_column_and_a_row_half_blank_still_score_high(build, people):
    index = build("table", people)
    for asked in (people.rename(columns={"a": "c", "c": "a"}), people.assign(b="")[:300]):
        found = [hits[0] for hits in index.match(pd.concat([asked[:20], people[20:]]), k=1)][:20]
        assert [hit.item for hit in found if hit.score > 0.7] == list(range(20))


def test_csv_sets_both_rows_side_by_side(cli, refused):
    cli(f"index-table {SAMPLES}/books.csv -o b.vsa")
    result = cli(f"match b.vsa {SAMPLES}/orders.csv -k 1 --format csv")
    assert [(row["query"], row["query_title"], row["title"]) for row in csv.DictReader(io.StringIO(result.out))] == [
        ("1", "Moby Dick", "Moby-Dick"),
        ("2", "Tresure Island", "Treasure Island"),
        ("3", "pride & prejudice", "Pride and Prejudice"),
        ("4", "Time Machine, The", "The Time Machine"),
    ]
    assert "'copies'" in result.err
    refused("match b.vsa --threshold 0.99", "lower --threshold", status=1)
    write("other.csv", "x,y\na,b\n")
    refused("match b.vsa other.csv", "share no column")
