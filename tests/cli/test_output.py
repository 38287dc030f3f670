import csv
import io
import json
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from support import VSATOOL, process, random_texts, write

HOSTILE = ["=1+1", "@SUM(A1)", "\x1b[31mred\x07", "two\nlines\there", '"quoted", $x$', "<b>&", "-5"]


@pytest.fixture
def stores(samples, cli):
    cli("index-table presidents.csv -o p.vsa --key Name")
    cli("index-corpus notes.txt -o n.vsa")


@pytest.fixture
def hostile(cli):
    with open("t.csv", "w", newline="") as file:
        csv.writer(file).writerows([("=name", "v"), *((cell, 2 * n) for n, cell in enumerate(HOSTILE))])
    cli("index-table t.csv -o t.vsa --key =name")


def test_formats_agree(stores, cli):
    def output(form):
        return cli(f"query p.vsa --like Lincoln -k 3 {form}")

    hits = output("--format jsonl").records
    assert list(hits[0]) == ["query", "rank", "key", "score", "fields"]
    assert (hits[0]["query"], hits[0]["rank"], hits[0]["fields"]["Name"]) == ("Lincoln", 1, hits[0]["key"])
    assert json.loads(output("--format json").out) == hits
    for form, gap in (("", "\t"), ("--format csv", ",")):
        rows = csv.DictReader(io.StringIO(output(form).out), delimiter=gap)
        assert [(row["key"], float(row["score"])) for row in rows] == [
            (h["key"], pytest.approx(h["score"])) for h in hits
        ]
    header, *lines = output("--format table").out.splitlines()
    assert [line.index(hit["fields"]["Born"]) for line, hit in zip(lines, hits, strict=True)] == [
        header.index("Born")
    ] * 3


@pytest.mark.parametrize("line", ["query p.vsa --near Party=Whig", "proximity n.vsa chronic pain --measure ed"])
def test_trec_scores_fall_with_the_rank(stores, cli, line):
    rows = [row.split() for row in cli(f"{line} --format trec").out.splitlines()]
    assert [(len(row), row[1], row[3]) for row in rows] == [(6, "Q0", str(rank)) for rank in range(1, 11)]
    assert (np.diff(np.array([row[4] for row in rows], np.float32)) < 0).all()


@pytest.mark.parametrize("form", ["table", "tsv", "csv", "jsonl", "trec"])
def test_text_stays_text(hostile, cli, form):
    result = cli(f"query t.vsa --low v --format {form}")
    assert result.out.replace("\n", "").replace("\t", "").isprintable()
    if form == "jsonl":
        assert [hit["key"] for hit in result.records] == HOSTILE
    elif form in ("csv", "tsv"):
        rows = list(csv.reader(io.StringIO(result.out), delimiter="," if form == "csv" else "\t"))
        assert not any(cell.startswith(("=", "@")) for row in rows for cell in row)
        assert [rows[n][1] for n in (1, 5, 7)] == ["'=1+1", HOSTILE[4], "-5"]
    if form != "csv":
        assert result.out.count("\n") == len(HOSTILE) + (form in ("table", "tsv"))


def test_plots_label_each_hit_as_text(hostile, stores, cli, refused):
    cli("query t.vsa --low v --plot t.svg")
    labels = {element.text for element in ElementTree.parse("t.svg").iter()}
    assert {"1. =1+1", '5. "quoted", $x$', "6. <b>&"} <= labels
    cli("proximity n.vsa chronic pain --plot n.png")
    with open("n.png", "rb") as file:
        assert file.read(4) == b"\x89PNG"
    refused("query p.vsa --like Taft --plot p.png", "one column")
    refused("query p.vsa --high Born --plot presidents.csv", ".png")


def test_a_batch_goes_on_past_what_finds_nothing(stores, cli):
    write("q.txt", "\ufeffq1\tharbour\r\nzzz\r\n\r\nchronic pain\r\n")
    result = cli("query n.vsa --batch q.txt -k 1 --format jsonl")
    assert [hit["query"] for hit in result.records] == ["q1", "chronic pain"]
    assert "q.txt, line 2" in result.err
    write("q.txt", "zzz\nship -ship\n")
    assert cli("query n.vsa --batch q.txt --format json", status=1).out == "[]\n"


def test_a_batch_line_may_hold_options(stores, cli):
    write("q.txt", "Born=1800\nb\t--like 'J. Adams'\nc\t--high Born --where Party=Whig\nd\t--high Nothing\n")
    result = cli("query p.vsa --batch q.txt -k 1 --format jsonl", status=2)
    assert [hit["key"] for hit in result.records] == ["Fillmore", "J. Q. Adams", "Fillmore"]
    assert "line 4" in result.err


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("query n.vsa", ["harbour", "chronic pain --explain"]),
        ("proximity n.vsa", ["chronic pain --measure sp", "chronic pain"]),
        ("query w.vsa", ["president --measure paradigmatic --explain", "president --measure preceding"]),
        ("proximity t.vsa", ["low high", "opened closed"]),
    ],
)
def test_a_batch_has_the_columns_of_all_its_lines(stores, cli, command, lines):
    def rows(arguments):
        found = csv.DictReader(io.StringIO(cli(f"{command} -k 2 --format csv {arguments}").out))
        return [{name: cell for name, cell in row.items() if cell and name != "query"} for row in found]

    write("t.csv", "low,high,opened,closed,name\n1.5,2,2020-01-01,2020-01-09,a\n3,7.5,2021-05-01,2021-05-02,b\n")
    cli("index-table t.csv -o t.vsa")
    cli("build-te notes.txt -o w.vsa")
    write("q.txt", "\n".join([lines[0]] * 40 + [lines[1]]))
    assert rows("--batch q.txt") == rows(lines[0]) * 40 + rows(lines[1])
    assert cli(f"{command} -k 2 --batch q.txt --format table").out.count("\n") == 1 + 41 * 2


def test_a_batch_of_pairs_keeps_every_line(stores, cli):
    write("pairs.txt", "# a comment\n#1\tGrant\tNA\nCleveland\tGrant\nPolk\tTyler\n")
    result = cli("compare p.vsa --batch pairs.txt --format jsonl", status=2)
    assert [(pair["a"], pair["score"] is None) for pair in result.records] == [
        ("#1", True),
        ("Cleveland", True),
        ("Polk", False),
    ]
    assert "pairs.txt, line 3" in result.err


def test_a_long_batch_keeps_its_order_and_ends_quietly_in_a_closed_pipe(build):
    index, queries = build("corpus", random_texts(0, 200)), [f"w{n % 12} w{n % 7}" for n in range(700)]
    command = [VSATOOL, "query", "corpus.vsa", "--batch", write("q.txt", "\n".join(queries)), "--format", "jsonl"]
    found = [(hit["query"], hit["key"]) for hit in process(*command).records]
    assert found == [(query, hit.key) for query in queries for hit in index.query(query)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        running.stdout.readline()
        running.stdout.close()
        assert (running.stderr.read(), running.wait(60)) == (b"", 0)


def test_a_trec_run_names_a_key_once(cli):
    write("t.csv", "k,v\na b,3\na_b,2\nc,1\n")
    cli("index-table t.csv -o t.vsa --key k")
    rows = [row.split()[2:4] for row in cli("query t.vsa --high v --format trec").out.splitlines()]
    assert rows == [["a_b", "1"], ["c", "2"]]
