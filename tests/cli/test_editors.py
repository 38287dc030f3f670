"""--format grep, --no-header and --by on the command line, and the guide's lines for Vim and fzf."""

import gzip
import json
import lzma
import os
import pty
import random
import re
import select
import shutil
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

import vsatool

from support import ROOT, environment, process, write

NOTE = "---\ntitle: Log\n---\n# Monday\n\nNothing [yet](https://example.org).\nThe *kiln* is hot.\n"
MESSAGE = (
    "From a@example.org Mon Jan  4 08:00:05 2021\nFrom: a@example.org\nSubject: News\n\nHello\nthe kiln is hot\n\n"
)


@pytest.fixture
def notes(cli):
    write("home/notes/a.md", NOTE)
    write("home/notes/sub/b c.txt", "one\r\ntwo\r\n\tcold kiln\r\n")
    cli("index-corpus home/notes -o home/s.vsa")


def grep(cli, line):
    return sorted(cli(f"{line} --format grep").out.splitlines())


def places(cli, line):
    return [tuple(found.split(":")[:2]) for found in grep(cli, line)]


def under(folder):
    return [f"{folder}a.md:7:The kiln is hot.", f"{folder}sub/b c.txt:3:cold kiln"]


def test_each_command_gives_the_line_of_the_match(notes, cli):
    assert grep(cli, "query home/s.vsa kiln") == grep(cli, "concordance home/s.vsa kiln") == under("home/notes/")
    assert grep(cli, "proximity home/s.vsa kiln hot") == under("home/notes/")[:1]
    write("batch", "cold\nzebra\nhot\n")
    assert grep(cli, "query home/s.vsa --batch batch") == under("home/notes/")
    assert cli("query home/s.vsa zebra --format grep", status=1).out == ""
    index = vsatool.open("home/s.vsa")
    assert list(index.locate(index.query("hot"))) == [("home/notes/a.md", 7, "The kiln is hot.")]


@pytest.mark.parametrize("keeps_cache", [True, False])
def test_paths_open_from_any_folder_and_after_a_move(notes, cli, monkeypatch, keeps_cache):
    os.rename("home", "moved")
    write("moved/a.md", "a namesake")
    if not keeps_cache:
        os.remove("moved/s.vsa.vsatool-cache")
    assert grep(cli, "query moved/s.vsa kiln") == under("moved/notes/")
    monkeypatch.chdir("moved/notes/sub")
    assert grep(cli, "query ../../s.vsa kiln") == ["../a.md:7:The kiln is hot.", "b c.txt:3:cold kiln"]


def test_far_files_are_remembered_beside_the_store_and_not_in_it(notes, cli):
    shutil.copytree("home/notes", "x/y/z/secret")
    os.makedirs("p/q/r")
    cli("index-corpus x/y/z/secret -o p/q/r/s.vsa")
    assert Path("p/q/r/s.vsa").read_bytes() == Path("home/s.vsa").read_bytes()
    shutil.rmtree("home")
    assert grep(cli, "query p/q/r/s.vsa kiln") == under("x/y/z/secret/")
    os.rename("p/q/r", "p/stores")
    assert grep(cli, "query p/stores/s.vsa kiln") == under("x/y/z/secret/")

    os.rename("x/y/z/secret", "x/y/z/other")
    lost = cli("query p/stores/s.vsa kiln --format grep")
    assert sorted(lost.out.splitlines()) == under("") and "not found" in lost.err
    cli("index-corpus x/y/z/other -o p/stores/s.vsa")
    assert grep(cli, "query p/stores/s.vsa kiln") == under("x/y/z/other/")


@pytest.mark.parametrize("keeps_cache", [True, False])
@pytest.mark.parametrize("unit", ["", "--unit line", "--unit paragraph", "--unit file"])
@pytest.mark.parametrize("given", ["d", "d/a.txt", "d/a.txt d/b.txt", "$PWD/d/a.txt $PWD/d/b.txt"])
def test_every_way_to_name_the_input(cli, monkeypatch, given, unit, keeps_cache):
    write("old/d/a.txt", "one\n\ntwo\nthe kiln\n")
    write("old/d/b.txt", "one\n")
    monkeypatch.chdir("old")
    cli(f"index-corpus {given.replace('$PWD', os.getcwd())} -o s.vsa {unit}")
    monkeypatch.chdir("..")
    os.rename("old", "new")
    if not keeps_cache:
        os.remove("new/s.vsa.vsatool-cache")
    assert grep(cli, "query new/s.vsa kiln") == ["new/d/a.txt:4:the kiln"]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.xml", '<a>\n<p n="1">clay</p>\n<p>the <hi>kiln</hi>\nis hot</p>\n<p>the kiln is hot</p></a>', [3, 5]),
        ("a.html", '<html><style>\n.kiln {}</style>\n<p class="kiln">One\n<b>kiln</b> &amp; wheel</p></html>', [4]),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello\n\n2\n00:00:03,000 --> 00:00:04,000\nmy kiln\n", [7]),
        ("a.mbox", MESSAGE * 2, [6, 13]),
        ("a.csv", 'id,text\nx,"one\ntwo"\ny,"three\nkiln"\nz,a kiln\n', [5, 6]),
        ("b.csv", 'id,text\r\nw,kiln\r\nx,kiln\r\n\r\ny,"a ""b""\r\nc"\r\nz,kiln', [2, 3, 7]),
        ("a.jsonl", '{"text": "one"}\n\n{"text": "two\\nkiln"}\n{"text": "kiln"}\n', [3, 4]),
        ("a.json", json.dumps([{"text": "one"}, {"text": "a kiln"}], indent=1), [6]),
    ],
)
@pytest.mark.parametrize("is_alone", [True, False])
def test_lines_of_markup_mail_and_records(cli, name, content, lines, is_alone):
    write(f"d/{name}", content)
    cli(f"index-corpus d/{name if is_alone else ''} -o s.vsa")
    assert set(places(cli, "concordance s.vsa kiln")) == {(f"d/{name}", str(line)) for line in lines}


def test_a_pdf_gives_its_page_and_a_member_its_archive(samples, cli):
    with zipfile.ZipFile("club/old.zip", "w") as archive:
        archive.writestr("x/lease.txt", "one\nthe kiln\n")
        archive.writestr("other.txt", "two")
    cli("index-corpus club -o s.vsa")
    assert places(cli, "query s.vsa launched") == [("club/rules.pdf", "2")]
    cli("index-corpus club/old.zip -o z.vsa")
    assert grep(cli, "query s.vsa kiln") == grep(cli, "query z.vsa kiln") == ["club/old.zip:1:x/lease.txt:2: the kiln"]


def test_a_concordance_equals_a_scan_of_the_files(cli, small_shards):
    pick = random.Random(2)
    expected = []
    for number in range(30):
        lines = [" ".join(pick.choices(["kiln", "clay", "ash", "é"], k=pick.randint(0, 5))) for _ in range(12)]
        write(f"d/{number}.txt", "\n".join(lines))
        for place, line in enumerate(lines, 1):
            expected += [f"d/{number}.txt:{place}:{line}"] * line.count("kiln")
    cli("index-corpus d -o s.vsa")
    assert grep(cli, "concordance s.vsa kiln") == grep(cli, "concordance s.vsa kiln --sort left") == sorted(expected)


def test_a_line_cannot_steer_a_terminal_nor_a_path_pass_for_an_option(cli):
    write("-a.txt", "kiln \x07\u202e\n")
    cli("index-corpus ./-a.txt -o s.vsa")
    assert grep(cli, "query s.vsa kiln") == ["./-a.txt:1:kiln \\x07\\u202e"]


def test_what_has_no_files_is_refused(samples, cli, refused):
    vsatool.index_corpus(["a kiln"], "s.vsa")
    refused("query s.vsa kiln --format grep", "not found")
    cli("index-table books.csv -o t.vsa")
    refused("query t.vsa sea --format grep", "index-corpus")
    refused("query t.vsa sea --format grep --by author", "--by")


@pytest.mark.parametrize("form", ["tsv", "csv", "table"])
@pytest.mark.parametrize(
    "line",
    ["query s.vsa kiln", "query s.vsa --by type", "concordance s.vsa kiln", "vocabulary s.vsa", "dedupe t.csv --quiet"],
)
def test_no_header_drops_the_first_line_alone(notes, cli, line, form):
    shutil.copy("home/s.vsa", "s.vsa")
    write("t.csv", "name,town\nAnn Lee,York\nBob Ray,Hull\n")
    _header, *rows = cli(f"{line} --format {form}").out.splitlines()
    assert rows and cli(f"{line} --format {form} --no-header").out.splitlines() == rows


def test_by_in_a_batch_and_as_a_chart_whose_labels_stay_text(cli):
    write("t.csv", "who,text\n$a^b$ <i>,kiln\n$a^b$ <i>,clay kiln\n,kiln\n")
    cli("index-corpus t.csv -o s.vsa")
    write("batch", "zebra\nclay\n")
    assert cli("query s.vsa --batch batch --by who --format csv").out.splitlines() == [
        "query,who,count,words,per_million",
        "clay,$a^b$ <i>,1,3,333333.333",
    ]
    for _ in range(2):
        cli("query s.vsa kiln --by file -o counts.csv")
    assert Path("counts.csv").read_text() == "file,count,words,per_million\nt.csv,3,4,750000\n"
    pytest.importorskip("matplotlib")
    cli("query s.vsa kiln --by who --plot p.svg")
    assert {"$a^b$ <i>", "(blank)", "per million words"} <= set(ElementTree.parse("p.svg").getroot().itertext())


def line_of_guide(start):
    return re.search(rf"(?m)^{start}.*", (ROOT / "docs/guide.md").read_text(encoding="utf-8"))[0]


@pytest.mark.skipif(not shutil.which("vim"), reason="Vim is not installed")
def test_the_guides_line_for_vim(notes):
    shutil.copy("home/s.vsa", "club.vsa")
    steps = [line_of_guide(":set grepprg"), "grep cold", "call writefile([expand('%'), getline('.')], 'seen')", "qa!"]
    write("steps.vim", "\n".join(steps))
    process("vim", "-N", "-u", "NONE", "-i", "NONE", "-n", "-es", "-S", "steps.vim")
    assert Path("seen").read_text() == "home/notes/sub/b c.txt\n\tcold kiln\n"


@pytest.mark.skipif(not shutil.which("fzf"), reason="fzf is not installed")
def test_the_guides_line_for_fzf(cli):
    write("club/a b.txt", "one\nmooring fees rise\n")
    cli("index-corpus club -o club.vsa")
    write("editor", '#!/bin/sh\nsed -n "${1#+}p" "$2" > seen\n').chmod(0o755)
    keyboard, terminal = pty.openpty()
    line = 'stty rows 20 cols 80; : < "$(tty)"; ' + line_of_guide(r"vsatool .*\| fzf")
    variables = environment(EDITOR="./editor", TERM="xterm", SHELL="/bin/sh", FZF_DEFAULT_OPTS="")
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen(["bash", "-c", line], env=variables, start_new_session=True, **streams) as shell:
        screen = b""
        while b"rise" not in screen and select.select([keyboard], [], [], 60)[0]:
            screen += os.read(keyboard, 4096)
        os.write(keyboard, b"\r")
        try:
            shell.wait(60)
        finally:
            shell.kill()
    os.close(keyboard)
    os.close(terminal)
    assert Path("seen").read_text() == "mooring fees rise\n"


@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("xz", lzma.compress)])
@pytest.mark.parametrize("name", ["a.xml", "a.html"])
def test_compressed_markup_gives_its_lines(cli, name, suffix, compress):
    path, packed = f"in/{name}.{suffix}", compress(b"<html>\n<p>one</p>\n<p>walrus</p></html>")
    write(path, packed)
    cli("index-corpus in -o s.vsa")
    assert places(cli, "query s.vsa walrus") == [(path, "3")]
    write(path, packed[:-9])
    assert places(cli, "query s.vsa walrus") == [(path, "1")]
