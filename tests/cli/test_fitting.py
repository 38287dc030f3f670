"""Tables on a terminal."""

import csv
import io
import json
import random
import re
import sys
import unicodedata

import pytest
from readers.mocks import message

from vsatool.results.wrapping import coloured, highlighted, uncoloured, wrapped

from support import on_terminal, write

STYLE = re.compile(r"\x1b\[[\d;]*m")
HIGHLIGHT = re.compile(r"\x1b\[31m\x1b\[1m(.*?)\x1b\[0m")


def width_of(line):
    visible = [character for character in STYLE.sub("", line) if not unicodedata.combining(character)]
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)


@pytest.fixture
def screen(cli, monkeypatch):
    """Runs a command line in this process, as if on a terminal, and checks that all fits."""

    def call(line, width):
        with monkeypatch.context() as patch:
            patch.setattr(sys.stdout, "isatty", lambda: True)
            patch.setenv("COLUMNS", str(width))
            patch.setenv("TERM", "xterm")
            patch.delenv("NO_COLOR", raising=False)
            shown = cli(line).out
        assert max(map(width_of, shown.splitlines())) <= width
        return shown

    return call


@pytest.mark.parametrize("width", [10, 23, 60, 80, 160])
def test_every_command_fits(samples, cli, screen, width):
    write("j.txt", "東京は日本の首都です。" * 30 + "上海 cafe\u0301\n\x1b[2J [bold]海[/bold] \x07\n")
    write("j.csv", "id,text\na,\x1b[2J [bold]海[/bold] \x07\n")  # a cell keeps the codes that a log loses
    cli("index-corpus j.csv -o cell.vsa")
    cli("index-corpus j.txt -o j.vsa")
    cli("index-table books.csv -o b.vsa --key title")
    cli("build-te notes.txt -o w.vsa")
    for line in [
        "query j.vsa 海",
        "query b.vsa sea voyage --near price=20 --explain",
        "proximity b.vsa year price",
        "match b.vsa orders.csv",
        "query w.vsa ship",
        "compare w.vsa large big --explain",
        "toefl w.vsa synonyms.csv --items",
        "info w.vsa --word ship",
    ]:
        assert STYLE.sub("", screen(line, width)).replace("\n", "").isprintable()
    assert "\\x1b[2J [bold]海[/bold] \\x07" in STYLE.sub("", screen("query cell.vsa 海", 160))


def test_named_columns_come_first_and_the_rest_are_counted(cli, screen):
    rows = [[f"c{column}" for column in range(200)], *([row * column for column in range(200)] for row in range(9))]
    write("t.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
    cli("index-table t.csv -o t.vsa")
    header, *lines, note = STYLE.sub("", screen("query t.vsa --high c150 --where c77>0 -k 3", 60)).splitlines()
    names = header.split()
    assert names[:5] == ["rank", "key", "score", "c77", "c150"]
    assert [line.split()[4] for line in lines] == ["1200", "1050", "900"]
    assert note.startswith(f"{203 - len(names)} more columns") and "--format csv" in note


def test_matches_in_cells_are_highlighted(samples, cli, screen):
    write(
        "t.csv",
        "name,story\nSea Tales," + "a long dull start " * 30 + "then Voyages by sea\nLand,a walk in the hills\n",
    )
    cli("index-table t.csv -o t.vsa --key name --stem english --type story=document")
    assert HIGHLIGHT.findall(screen("query t.vsa sea voyage", 80)) == ["Sea", "Voyages", "sea"]


def test_what_repeats_the_key_or_is_blank_is_left_out(samples, cli, screen):
    records = [
        {"id": "a", "path": "a", "to": "", "year": 1990, "text": "rent"},
        {"id": "b", "path": "b", "to": "x", "text": "x"},
    ]
    write("d.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    cli("index-corpus d.jsonl -o d.vsa")
    cli("index-corpus notes.txt -o n.vsa")
    assert STYLE.sub("", screen("query d.vsa rent", 80)).split()[:5] == ["rank", "key", "score", "year", "snippet"]
    assert STYLE.sub("", screen("query n.vsa ship", 80)).split()[:4] == ["rank", "key", "score", "snippet"]


def test_colour_is_for_terminals_that_want_it(samples, cli):
    cli("index-corpus notes.txt -o n.vsa")
    line = "vsatool proximity n.vsa chronic pain -k 1"
    assert HIGHLIGHT.findall(on_terminal(line, colour=True).out) == ["chronic pain"]
    assert "\x1b" not in on_terminal(line).out
    assert "\x1b" not in on_terminal(f"{line} --format table | cat", colour=True).out


def test_places_in_a_pipe_depend_on_the_store(cli):
    write("d/a.txt", "one\nrent")
    write("d/b.txt", "other")
    cli("index-corpus d -o d.vsa")
    header, row = csv.reader(io.StringIO(cli("query d.vsa rent --format csv").out))
    assert (header[:6], row[4:6]) == (["rank", "key", "score", "snippet", "line", "page"], ["2", ""])
    (record,) = cli("query d.vsa rent --format jsonl").records
    assert record["line"] == 2 and "page" not in record


@pytest.mark.parametrize("seed", range(20))
def test_wrapping_loses_nothing(seed):
    chance = random.Random(seed)
    before, after = ("".join(chance.choices(["a", "word", " ", " ", "海", "e\u0301", "x" * 30], k=60)) for _ in "ab")
    text = highlighted(f"{before}MARK{after}", [(len(before), len(before) + 4)])
    width = chance.randrange(8, 40)
    for most_lines in (None, 3):
        lines = wrapped(text, width, most_lines)
        assert max(width_of(coloured(line)) for line in lines) <= width
        marked = "".join(match for line in lines for match in HIGHLIGHT.findall(coloured(line)))
        if most_lines:
            assert len(lines) <= most_lines and marked and "MARK".startswith(marked)
        else:
            assert marked == "MARK"
            assert uncoloured("".join(lines)).replace(" ", "") == uncoloured(text).replace(" ", "")


def test_what_tells_files_and_messages_apart_is_shown(cli, screen):
    folder = "in/" + "a rather long name/" * 5
    write(f"{folder}1.eml", message("The budget for the coming year", "rent"))
    write(f"{folder}2.html", "<title>A table of the tides for the year</title><p>moon")
    cli("index-corpus in -o s.vsa")

    def names(query):
        return STYLE.sub("", screen(f"query s.vsa {query}", 80)).splitlines()[0].split()[3:]

    assert names("rent") == ["title", "from", "date"]
    assert names("moon")[:2] == ["title", "modified"]
    assert names("budget --high size")[:2] == ["size", "title"]
    assert names("ann --low modified")[:2] == ["modified", "from"]


@pytest.mark.parametrize("width", [30, 60])
def test_the_list_of_columns_fits(cli, monkeypatch, width):
    write("t.csv", f"{'長い名前' * 9},weight\n2020-01-01 10:00,3 kg\n2021-05-06 11:30,1200 g\n")
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    built = cli("index-table t.csv -o t.vsa").err.rpartition("t.vsa: ")[2]
    for text in (built, cli("info t.vsa").out.partition("settings:")[0]):
        listed = [line for line in text.splitlines() if line.startswith("  ")]
        assert len(listed) > 2 and max(map(width_of, listed)) <= width
