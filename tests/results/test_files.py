"""-o, checked against standard output and against other libraries' readers."""

import csv
import io
import os
import stat
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from vsatool.results.rows import FORMATS, Chunk, Format, Output, Rows

from support import write

TABLE = """\
name,zip,mass,price,seen
=1+1,00501,3750,$1.50,2020-03-01
{=A1},02134,,$20.00,2021-12-25
http://example.org,10001,4200,$3.25,2019-07-04
"""
COMMANDS = [
    "query books.vsa sea",
    "query books.vsa --batch queries.txt",
    "match books.vsa orders.csv",
    "compare books.vsa 1 2",
    "join customers.csv payments.csv --explain",
    "dedupe customers.csv",
    "dedupe customers.csv --unique",
    "concordance notes.vsa the",
    "proximity notes.vsa the sea",
    "vocabulary notes.vsa",
    "senses words.vsa ship",
]


def read_workbook(path):
    return pd.read_excel(path, engine="openpyxl")


@pytest.fixture
def table(cli):
    write("t.csv", TABLE)
    cli("index-table t.csv -o t.vsa")


@pytest.mark.parametrize("line", COMMANDS)
def test_a_file_holds_what_is_printed(samples, cli, line):
    write("queries.txt", "sea\nwar --explain\n")
    store = line.split()[1]
    builds = {
        "books.vsa": "index-table books.csv",
        "notes.vsa": "index-corpus notes.txt",
        "words.vsa": "build-te notes.txt",
    }
    if store in builds:
        cli(f"{builds[store]} -o {store}")
    for suffix in ("jsonl", "json", "tsv", "csv"):
        printed = cli(f"{line} --format {suffix}").out
        assert cli(f"{line} -o out.{suffix}").out == ""
        assert Path(f"out.{suffix}").read_text() == printed
    header, *rows = csv.reader(io.StringIO(printed))
    for suffix, read in (("parquet", pd.read_parquet), ("xlsx", read_workbook)):
        cli(f"{line} -o out.{suffix}")
        frame = read(f"out.{suffix}")
        assert (list(frame.columns), len(frame)) == (header, len(rows))
    cli(f"{line} -o out.table")
    for suffix in ("jsonl", "json", "tsv", "csv", "parquet", "xlsx", "table"):
        cli(f"{line} -o out.{suffix}")  # which replaces the earlier result


def test_a_workbook_has_types_and_no_formulas(table, cli):
    cli("dedupe t.csv -o out.xlsx")
    rows = [row[3:] for row in openpyxl.load_workbook("out.xlsx").active.iter_rows(min_row=2)]
    assert [cell.value for cell in rows[0]] == ["=1+1", "00501", 3750, "$1.50", datetime(2020, 3, 1)]
    assert [(row[0].data_type, row[0].hyperlink) for row in rows] == [("s", None)] * 3
    assert rows[1][2].value is None


def test_a_failure_leaves_the_old_file(refused):
    write("long.csv", f"id,text\n1,{'word ' * 7000}\n2,short\n")
    Output("out.xlsx", "csv").write(Rows({"old": [1]}))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    refused("dedupe long.csv -q -o out.xlsx", "32,767 characters")

    def failing():
        yield Chunk(b"new")
        raise KeyError

    with pytest.raises(KeyError):
        Output("out.xlsx", "csv").write_chunks(failing())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_refusals(table, refused):
    os.symlink("t.csv", "link.csv")
    refused("dedupe t.csv -o t.csv", "is an input")
    refused("match t.vsa t.csv -o link.csv", "is an input")
    refused("dedupe t.csv -o t.vsa --format csv", "is a store")
    refused("dedupe t.csv -o out.doc", ".csv", "--format")
    refused("dedupe t.csv -o nowhere/out.csv", "no such folder")
    refused("dedupe t.csv -q -o out.trec", "only the hits")
    assert Path("t.csv").read_text() == TABLE


def test_a_file_is_no_more_readable_than_its_source(table, cli):
    os.chmod("t.vsa", 0o600)
    cli("query t.vsa --high mass -o out.csv")
    assert stat.S_IMODE(os.stat("out.csv").st_mode) == 0o600


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
def test_finding_nothing_leaves_no_old_rows(table, cli, suffix):
    cli(f"query t.vsa --high mass -o out.{suffix}")
    cli(f"query t.vsa --where 'mass>9000' -o out.{suffix}", 1)
    readers = {"parquet": pd.read_parquet, "xlsx": read_workbook, "json": pd.read_json}
    frame = readers.get(suffix, pd.read_csv)(f"out.{suffix}")
    assert len(frame) == 0
    assert suffix == "json" or list(frame) == ["rank", "key", "score", "name", "zip", "mass", "price", "seen"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("vocabulary n.vsa zzz", ["word", "count"]),
        ("vocabulary t.vsa --where 'mass>9000'", ["word", "count"]),
        ("concordance n.vsa zzz", ["key", "line", "left"]),
        ("concordance n.vsa zzz --collocates", ["word", "count", "left"]),
        ("senses w.vsa zzz", ["sense", "words"]),
        ("match t.vsa --threshold 1", ["query", "rank", "key"]),
        ("query n.vsa --batch q.txt", ["query", "rank", "key"]),
    ],
)
def test_an_empty_result_names_its_columns_only_in_a_file(samples, table, cli, line, names, suffix):
    write("q.txt", "zzz\n")
    cli("index-corpus notes.txt -o n.vsa")
    cli("build-te notes.txt -o w.vsa")
    assert cli(line, 1).out == ""
    for _ in range(2):
        cli(f"{line} -o out.{suffix}", 1)
    frame = (pd.read_csv if suffix == "csv" else pd.read_parquet)(f"out.{suffix}")
    assert (list(frame)[: len(names)], len(frame)) == (names, 0)


def test_a_list_of_stop_words_by_name_is_no_private_source(table, cli):
    cli("vocabulary t.vsa -o a.csv")
    cli("vocabulary t.vsa --stop-words english -o b.csv")
    assert os.stat("a.csv").st_mode == os.stat("b.csv").st_mode


def test_only_an_earlier_plot_is_replaced(table, cli, refused):
    for suffix in ("pdf", "png", "svg"):
        own = write(f"own.{suffix}", "%PDF-1.4 a report")
        refused(f"query t.vsa --high mass --plot own.{suffix}", "not an earlier plot")
        assert own.read_text() == "%PDF-1.4 a report"
        for _ in range(2):
            cli(f"query t.vsa --high mass --plot plot.{suffix}")


def test_info_as_a_table(table, cli):
    facts = pd.read_csv(io.StringIO(cli("info t.vsa --format csv").out)).set_index(["section", "name"])["value"]
    facts = facts.to_dict()
    assert (facts["store", "items"], facts["column", "seen"]) == ("3", "date")


def test_a_new_format_is_one_entry(monkeypatch):
    monkeypatch.setitem(FORMATS, "py", Format(lambda rows: list(map(repr, rows.records()))))
    Output("out.py").write(Rows({"a": [1, 2]}))
    assert Path("out.py").read_text() == "{'a': 1}\n{'a': 2}\n"


def test_only_an_earlier_result_is_replaced(table, cli, refused):
    frame = pd.read_csv("t.csv")
    frame.to_parquet("own.parquet")
    frame.to_excel("own.xlsx")
    frame.to_json("own.json", orient="records")
    write("guide.md", "# Guide\n")
    write("marks.csv", "rank,key,score\n1,Ann,97\n")
    cli("query t.vsa --high mass -o edited.csv")
    write("edited.csv", Path("edited.csv").read_text() + "a row of my own\n")
    for name in ("t.csv", "own.parquet", "own.xlsx", "own.json", "guide.md", "marks.csv", "edited.csv"):
        before = Path(name).read_bytes()
        refused(f"query t.vsa zzz -o {name} --format csv", "not an earlier result")
        assert Path(name).read_bytes() == before
    for _ in range(2):
        cli("info t.vsa -o info.json")
        cli("query t.vsa --high mass -o run.trec")


def test_a_result_that_never_arrived_leaves_the_old_one_replaceable(table, cli, refused, monkeypatch):
    cli("query t.vsa --high mass -o out.csv")
    replace = os.replace

    def all_but_the_result(draft, path):
        if path.endswith("/out.csv"):
            raise OSError(28, "No space left on device")
        replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", all_but_the_result)
        refused("query t.vsa --low mass -o out.csv", "No space left")
    cli("query t.vsa --low mass -o out.csv")


def test_a_printed_result_may_be_updated_as_previous(table, cli):
    write("ids.csv", cli("dedupe t.csv --format csv").out)
    cli("dedupe t.csv --previous ids.csv -o ids.csv")
