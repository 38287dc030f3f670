"""-k all, and the queries that give all their hits without it."""

import pytest

import vsatool

from support import on_terminal, write


@pytest.fixture(autouse=True)
def invoices(in_own_folder, small_shards, cli):
    rows = [f"{'Due' if row % 5 == 0 else 'Paid'},{row * 7 % 155}.5,boiler {row}\n" for row in range(155)]
    write("t.csv", "status,amount,note\n" + "".join(rows))
    cli("index-table t.csv -o t.vsa")


@pytest.mark.parametrize(
    "query",
    ["--where status=Paid", "-status:Due", "status:Paid", "status:Pa*", "--where status=Paid --z-scores", "--batch q"],
)
def test_a_script_gets_all_that_a_query_selects(cli, query):
    write("q", "--where status=Paid\n")
    whole = cli(f"query t.vsa {query} --format jsonl")
    assert [int(record["key"]) - 1 for record in whole.records] == [row for row in range(155) if row % 5]
    assert whole.err == ""


@pytest.mark.parametrize(
    "query", ["status=Due", "status=due amount>0", "boiler status=Due -k all", "status=Due boiler -k all"]
)
def test_a_category_and_its_value_are_a_filter_wherever_they_stand(cli, query):
    found = cli(f"query t.vsa {query} --format jsonl")
    assert [int(record["key"]) - 1 for record in found.records] == list(range(0, 155, 5))
    assert found.err == ""


def test_a_value_of_a_category_may_have_several_words(build):
    index = build("table", write("o.csv", "status,note\n" + "Not paid,boiler\nNot,paid boiler\nPaid,roof\n" * 4))
    assert [hit.item for hit in index.query("status=Not paid")] == [0, 3, 6, 9]
    assert [hit.item for hit in index.query("status=Not boiler")] == [1, 4, 7, 10]


@pytest.mark.parametrize("query", ["type=md", "type=md boiler", "boiler type=md"])
def test_a_type_of_file_is_a_filter_too(cli, query):
    write("notes/a.md", "The boiler leaks.\n")
    write("notes/b.txt", "The boiler is mended.\n")
    cli("index-corpus notes -o n.vsa")
    assert [record["key"] for record in cli(f"query n.vsa {query} --format jsonl").records] == ["a.md"]


def test_an_id_selects_all_its_rows(build):
    write("o.csv", "customer,note\n" + "".join(f"{48000 + row % 3},boiler {row}\n" for row in range(90)))
    vsatool.index_table("o.csv", "o.vsa", vsatool.TableSettings(type={"customer": "id"}))
    hits = vsatool.open("o.vsa").query("48001")
    assert [hit.item for hit in hits] == list(range(1, 90, 3))
    assert hits.matches == 30


@pytest.mark.parametrize("query", ["--where status=Paid", "status:Paid"])
def test_a_terminal_shows_ten_and_says_so(query):
    screen = on_terminal(f"vsatool query t.vsa {query}", errors_too=True).out
    assert screen.count("boiler") == 10
    assert "first 10 of 124 rows" in screen


@pytest.mark.parametrize(
    "query", ["--where status=Paid -k 10", "--where status=Paid --high amount", "boiler", "status:Paid boiler"]
)
def test_a_chosen_k_or_a_ranking_gives_ten(cli, query):
    result = cli(f"query t.vsa {query} --format jsonl")
    assert (len(result.records), result.err) == (10, "")


def test_a_line_of_a_batch_may_ask_for_all(cli):
    write("q", "--where status=Due -k all\n")
    assert len(cli("query t.vsa --batch q --format jsonl").records) == 31


def test_all_matches_of_a_word_by_a_column(cli):
    records = cli("query t.vsa +boiler --high amount --weight words=0 -k all --format jsonl").records
    assert [float(record["fields"]["amount"]) for record in records] == [amount + 0.5 for amount in range(155)][::-1]


def test_python_has_the_count_and_all():
    index = vsatool.open("t.vsa")
    assert index.query(where="status=Paid", k=1).matches == len(index.query(where="status=Paid")) == 124
    assert index.query("boiler").matches is None


@pytest.mark.parametrize(
    "line",
    [
        "query n.vsa ship",
        "query n.vsa ship --measure hamming",
        "proximity n.vsa sea level",
        "query w.vsa ship",
        "query t.vsa --like 3 --measure hamming",
    ],
)
def test_all_is_any_large_k(samples, cli, line):
    cli("index-corpus notes.txt -o n.vsa")
    cli("build-te notes.txt -o w.vsa")
    assert cli(f"{line} -k all").out == cli(f"{line} -k 100000").out != ""


@pytest.mark.parametrize("condition", ["amount>100", "amount >= 100", "amount<=7.5", "status!=Paid"])
@pytest.mark.parametrize("words", ["{}", "boiler {}", "{} boiler"])
def test_a_condition_among_the_words_filters(condition, words):
    index = vsatool.open("t.vsa")
    hits = index.query(words.format(condition), k="all")
    assert {hit.item for hit in hits} == {hit.item for hit in index.query(where=condition)} != set()
    assert not hits.notes


@pytest.mark.parametrize(
    "line", ["query t.vsa --high amount --explain", "query c.vsa boiler", "proximity c.vsa a boiler"]
)
@pytest.mark.parametrize("format", ["tsv", "json", "trec"])
def test_hits_in_parts_are_written_as_one_list(cli, monkeypatch, line, format):
    write("c.txt", "".join(f"a {'big ' * (row % 4)}boiler {row}\n" for row in range(50)))
    cli("index-corpus c.txt -o c.vsa --unit line")
    whole = cli(f"{line} -k all --format {format}").out
    monkeypatch.setattr("vsatool.records.answers._LEAST_HITS_AT_ONCE", 7)
    assert cli(f"{line} -k all --format {format}").out == whole
    assert whole.count("\n") >= 50
