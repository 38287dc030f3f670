"""Terms and conditions that mean a cell as it was typed."""

import random

import pytest

from vsatool import NotFound, VsaError

from support import keys, write

BLOOD = "name,blood\nAnn,O+\nBob,O-\nCy,AB+\nDi,AB-\nEd,O+\nFay,O-\n"
GRADES = "name,grade\nAnn,A+\nBob,A\nCy,A-\nDi,A*\nEd,B\nFay,B+\nGus,A\nHal,A-\nIvy,A+\nJo,B\n"
FLATS = "flat,name\n12A,Ann\n12B,Bob\n,Cy\n" + "".join(f"{flat},n{flat}\n" for flat in range(14, 23))


@pytest.fixture
def table(build):
    return lambda text, key="name", **settings: build("table", write("t.csv", text), key=key, **settings)


@pytest.mark.parametrize(
    ("text", "query", "names"),
    [
        (BLOOD, "blood:O-", "Bob Fay"),
        (BLOOD, "blood:o+", "Ann Ed"),
        (BLOOD, 'blood:"O-"', "Bob Fay"),
        (BLOOD, "blood:(O- OR AB+)", "Bob Cy Fay"),
        (BLOOD, '+"AB-"', "Di"),
        (BLOOD, "O-", "Bob Fay"),
        (BLOOD, "-blood:O+", "Bob Cy Di Fay"),
        (BLOOD, "-O+", "Bob Cy Di Fay"),
        (BLOOD, "blood:O", "Ann Bob Ed Fay"),
        (BLOOD.replace("-", "−"), "blood:O-", "Bob Fay"),
        (BLOOD + "O'Hara,AB+\nGus,O+ (weak)\nHal,O- (weak)\n", "O-", "Bob Fay Hal"),
        (GRADES, "grade:A", "Bob Gus"),
        (GRADES, "grade:A-", "Cy Hal"),
        (GRADES, "grade:A*", "Di"),
        (GRADES, "grade:B*", "Ed Fay Jo"),
        (GRADES, '"A"', "Bob Gus"),
        (GRADES, "B", "Ed Jo"),
        (GRADES, "ed A-", "Cy Ed Hal"),
        (GRADES, "ed has a", "Ed"),
        ("name,pay\nAnn,<=50K\nBob,>50K\nCy,<=50K\n", "pay:>50K", "Bob"),
        ("name,tags\nAnn,O-|new\nBob,O+|new\nCy,old|O-\n", "O-", "Ann Cy"),
        ("name,film\nAnn,Up\nBob,Up!\nCy,Up in Smoke\n", "film:Up", "Ann Cy"),
        ("name,film\nAnn,Airplane\nBob,Airplane!\nCy,Airplane+\n", "airplane", "Ann Bob Cy"),
        ("name,net\nAnn,Wi-Fi\nBob,Wi Fi\nCy,Wi-Fi\nDi,Wi Fi\n", "wi-fi", "Ann Bob Cy Di"),
    ],
)
def test_signs_tell_values_apart(table, text, query, names):
    assert sorted(keys(table(text).query(query))) == names.split()


def test_another_sign_adds_nothing_to_a_score(table):
    index = table(BLOOD)
    assert keys(index.query("blood:O- name:Ann name:Fay")) == ["Fay", "Ann", "Bob"]
    assert keys(index.query("O-", plain=True)) == ["Bob", "Fay"]


def test_a_sign_that_no_cell_has_finds_nothing(table):
    with pytest.raises(NotFound, match="no row has 'B-' in the column 'grade'"):
        table(GRADES).query("grade:B-")


def test_signs_count_across_segments(table, small_shards):
    grades = [*random.Random(0).choices(["A+", "A", "A-", "B+", "B"], k=200), "B-"]
    index = table("name,grade\n" + "".join(f"n{row},{grade}\n" for row, grade in enumerate(grades)))
    for wanted in set(grades):
        rows = [row for row, grade in enumerate(grades) if grade == wanted]
        assert [hit.item for hit in index.query(f"grade:{wanted}", k=300)] == rows


def test_signs_count_in_the_fields_of_a_corpus(build):
    lines = [f'{{"id": "{blood}", "text": "a donor", "blood": "{blood}"}}\n' for blood in ("O+", "O-")]
    index = build("corpus", write("c.jsonl", "".join(lines)))
    assert keys(index.query("donor -blood:O+")) == ["O-"]
    best, _ = index.query("donor blood:O-", explain=True)
    assert best.key == "O-"
    assert set(best.extra["explain"]) == {"donor", 'blood:"O-"'}
    assert sum(best.extra["explain"].values()) == pytest.approx(best.score)


INVOICES = 'id,customer,total\nINV-1,Ann of 7 Hill Road,"$1,200.00"\nINV-7,Bob,$30\nINV-9,Cy,$7.50\n'
FILMS = "name,title,year\nold,Dune,1965\nnew,Dune,2021\nodd,1917,2019\nwar,Tarzan,1917\n"


@pytest.mark.parametrize(
    ("text", "key", "query", "found"),
    [
        (INVOICES, "id", "INV-7", "INV-7"),
        (INVOICES, "id", '"inv-7"', "INV-7"),
        (INVOICES, "id", "INV-7, INV-9", "INV-7 INV-9"),
        (INVOICES, "id", "-INV-7", "INV-1 INV-9"),
        (INVOICES, "customer", "INV-7", "Bob"),
        (INVOICES, "id", "1200", "INV-1"),
        (INVOICES, "id", "7.5", "INV-9"),
        (INVOICES, "id", "$30", "INV-7"),
        ("order,total\n48213,7\n48977,30\n50112,9\n", "order", "48977", "48977"),
        ("day,name\n2024-01-05,Ann\n2024-01-06,Bob\n", "day", "2024-01-06", "2024-01-06"),
        (FLATS, "name", "12b", "Bob"),
        (FILMS, "name", "dune 2021", "new old"),
        (FILMS, "name", "dune +2021", "new"),
        (FILMS, "name", "dune -1965", "new"),
        (FILMS, "name", "1917", "odd"),  # which a searched column holds
    ],
)
def test_a_word_finds_the_key_id_or_number_that_it_is(table, text, key, query, found):
    hits = table(text, key).query(query)
    assert keys(hits) == found.split()
    assert hits.notes == ()


@pytest.mark.parametrize("query", ["INV", "INV-8", "030", "1.2k", ">30", "30*"])
def test_only_a_whole_cell_is_found_so(table, query):
    with pytest.raises(NotFound):
        table(INVOICES, "id").query(query)


def test_a_weight_of_0_keeps_words_out_of_a_number_column(table):
    with pytest.raises(NotFound):
        table(FILMS, weight={"year": 0}).query("2021")


def test_a_cell_that_is_no_number_equals_its_own_text(table):
    index = table(FLATS)
    assert keys(index.query(where="flat=12B")) == keys(index.query("flat:12b")) == ["Bob"]
    assert keys(index.query(where="flat=12A OR flat=14")) == ["Ann", "n14"]
    assert keys(index.query(where="flat!=12B")) == ["Ann", *(f"n{flat}" for flat in range(14, 23))]
    with pytest.raises(VsaError, match="needs a number"):
        index.query(where="flat=12C")


def test_a_key_that_is_no_number_is_found_by_its_text(table):
    index = table(FLATS.replace("\n,Cy", "").replace("Ann", "Bobby"), "flat")
    assert keys(index.query(like="12B", k=1)) == keys(index.query(like="flat=12b", k=1)) == ["12A"]


REPAIRS = (
    "id,grade,note\n"
    "INV-1,A+,the boiler in the cellar was leaking badly\n"
    "INV-7,A-,two tiles on the roof were replaced today\n"
    "INV-9,A-,the boiler had its yearly service and passed\n"
)


def test_typed_cells_filter_what_the_vectors_rank(table):
    assert keys(table(REPAIRS, "id").query("boiler -grade:A+ -INV-7", measure="hamming")) == ["INV-9"]


def test_typed_cells_count_beside_meaning(table, real_encoder):
    index = table(REPAIRS, "id", meaning=True)
    assert keys(index.query("INV-7"))[0] == "INV-7"
    assert keys(index.query("heating +grade:A+")) == ["INV-1"]


@pytest.mark.parametrize(("first", "named"), [("INV-1", "INV-7"), ("48001", "48977")])
def test_a_code_finds_its_own_row_beside_those_that_mention_it(table, first, named):
    last = named[:-1] + "9"
    index = table(f"id,note\n{first},a refund for {named}\n{named},new boiler\n{last},old gate\n", key="id")
    assert sorted(keys(index.query(named))) == [first, named]
    assert sorted(keys(index.query(f"+{named} boiler"))) == [first, named]
    assert keys(index.query(f"-{named}")) == [last]


def test_a_small_number_in_a_title_is_no_key(table):
    index = table("id,title\n11,Apollo 13\n13,Heat\n19,Alien\n", key="id")
    assert keys(index.query("13")) == ["11"]


RELEASES = (
    "name,version,created,released,at,lasts\n"
    "Focal,20.04 LTS,2019-10-17,2020/04/23 09:00,09:15,1h 30m\n"
    "Groovy,20.10 new,2020-04-23,2020/10/22 09:00,10:45,2h 10m\n"
    "Lunar,23.04 new,2022-10-20,2023/04/20 17:30,17:30,3h 05m\n"
    "Mantic,after 2022-10-20,2023-04-20,2023/10/12 09:00,08:05,4h 20m\n"
)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("2020-04-23", "Focal Groovy"),
        ("2020/10/22", "Groovy"),
        ("17 October 2019", "Focal"),
        ("2023/04/20 17:30", "Lunar"),
        ("2022-10-20", "Lunar Mantic"),
        ("10:45", "Groovy"),
        ("2h 10m", "Groovy"),
        ("new -2020-04-23", "Lunar"),
    ],
)
def test_a_date_or_any_other_cell_finds_its_rows(table, query, names):
    assert sorted(keys(table(RELEASES).query(query))) == names.split()


def test_a_date_that_no_row_has_finds_no_version(table):
    with pytest.raises(NotFound, match="no row has '2020-04-24'"):
        table(RELEASES).query("2020-04-24")


def test_a_table_without_words_says_that_it_lacks_a_date(table):
    index = table("day,wind\n2013/05/04,1.5\n2013/05/05,5.5\n", key=None)
    assert [hit.item for hit in index.query("2013/05/05")] == [1]
    with pytest.raises(NotFound, match="no row has '2013/05/06'"):
        index.query("2013/05/06")


TITLES = [
    "All of It",
    "Do It",
    "It!",
    "Tom and Viv",
    "Be Big",
    "Big Big Big",
    "New York, New York",
    "The Thing",
    "Thing",
]


@pytest.mark.parametrize("title", ["It", "Big", "New York", "The Thing", "Thing", "Tom & Viv"])
@pytest.mark.parametrize("form", ["{}", '"{}"', 'title:"{}"'])
def test_the_cell_that_is_the_query_comes_first(table, title, form):
    titles = dict.fromkeys([*TITLES, title])
    index = table("title\n" + "".join(f'"{cell}"\n' for cell in titles), key="title", type={"title": "text"})
    best, *others = index.query(form.format(title))
    assert best.key == title
    assert all(hit.score < best.score for hit in others)
