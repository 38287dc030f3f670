import sys

import pytest

from support import VSATOOL, on_terminal, process

IMPORTED = """
import sys
before = set(sys.modules)
from vsatool.cli.main import run
assert run(sys.argv[1:]) == 0
print(*{name.partition(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names, file=sys.stderr)
"""


@pytest.fixture
def stores(samples, cli):
    cli("index-table presidents.csv -o p.vsa --key Name")
    cli("index-corpus notes.txt -o n.vsa")
    cli("build-te notes.txt -o w.vsa")


@pytest.mark.parametrize(
    ("line", "status", "fragment"),
    [
        ("query n.vsa harbor", 1, "'harbour'"),
        ("query n.vsa of the --measure hamming", 1, "stop words"),
        ("proximity n.vsa ship senate", 1, "no document holds"),
        ("query p.vsa --like Nobody", 1, "no row has"),
        ("query p.vsa --high Born --where Party=Wig", 1, "'Whig'"),
        ("compare w.vsa ship shipp", 1, "'ship'"),
        ("query w.vsa ship --measure sp", 2, "use blend, ppmi, preceding"),
        ("query n.vsa ship --near a=1", 2, "--near: there is no column 'a'"),
        ("proximity w.vsa a b", 2, "a table or corpus store"),
        ("match n.vsa", 2, "a table store"),
        ("toefl p.vsa synonyms.csv", 2, "a word store"),
        ("qurey n.vsa", 2, "'query'"),
        ("query n.vsa --frobnicate", 2, "--help"),
        ("query p.vsa --sort Born", 2, "--high COL or --low COL"),
        ("query p.vsa --count", 2, "-k all --format jsonl"),
        ("query p.vsa --high Born -k 0", 2, "or 'all'"),
        ("query p.vsa --high Born -k many", 2, "'all'"),
        ("query p.vsa 'took office>1800'", 1, "--where"),
        ("index-table presidents.csv", 2, "--output"),
        ("index-table presidents.csv -o x.vsa --key Nmae", 2, "'Name'"),
        ("index-table presidents.csv -o x.vsa --weight Born=nan", 2, "--weight"),
        ("index-corpus notes.txt -o x.vsa --stem klingon", 2, "english"),
    ],
)
def test_statuses_and_messages(stores, refused, line, status, fragment):
    refused(line, fragment, status=status)


@pytest.mark.parametrize(
    "line",
    ["query p.vsa --like Taft", "query n.vsa ship", "proximity n.vsa sea level", "query w.vsa ship", "info p.vsa"],
)
def test_a_query_imports_nothing_heavy(stores, line):
    result = process(sys.executable, "-c", IMPORTED, *line.split())
    allowed = {"vsatool", "numpy", "click", "bitarray", "xxhash", "zstandard", "rapidfuzz", "msgspec", "Stemmer"}
    allowed.add("typing_extensions")  # which msgspec imports wherever it is installed
    assert result.status == 0
    assert {name for name in result.err.split() if not name.startswith(("_", "cython"))} <= allowed


def test_a_small_query_starts_no_executor(stores):
    script = IMPORTED + "assert 'concurrent.futures' not in sys.modules"
    for line in ("query p.vsa --like Taft", "query n.vsa ship", "query w.vsa ship"):
        assert process(sys.executable, "-c", script, *line.split()).status == 0


def test_a_terminal_gets_bars_and_a_table(samples):
    line = "vsatool index-corpus notes.txt -o n.vsa --force"
    assert "reading" in on_terminal(line, errors_too=True).out
    assert "reading" not in on_terminal(line).err
    assert on_terminal(f"{line} --quiet", errors_too=True).out == ""
    assert on_terminal("vsatool query n.vsa ship").out.startswith("rank  key ")


def test_arguments_and_output_are_utf8_in_any_locale(samples, cli):
    cli("index-table books.csv -o b.vsa")
    result = process(VSATOOL, "query", "b.vsa", "brontë", env={"LC_ALL": "POSIX", "PYTHONUTF8": "0"})
    assert "Charlotte Brontë" in result.out


def test_closed_streams(samples):
    assert (
        on_terminal("vsatool index-corpus notes.txt -o n.vsa <&- >&- 2>&- && vsatool info n.vsa --verify").status == 0
    )


def test_version_names_the_kernels():
    assert process(VSATOOL, "--version", env={"VSATOOL_KERNELS": "python"}).out.endswith("(Python kernels)\n")


def test_shell_completion():
    env = {"_VSATOOL_COMPLETE": "bash_complete", "COMP_WORDS": "vsatool query s.vsa --ex", "COMP_CWORD": "3"}
    assert process(VSATOOL, env=env).out.split() == ["plain,--expand", "plain,--explain"]


@pytest.mark.parametrize("condition", ["born>=1809", "born >= 1809", "born≥1809"])
def test_a_condition_among_the_words_is_a_filter(samples, cli, condition):
    cli("index-table presidents.csv -o p.vsa --key Name")
    among_words = cli(f"query p.vsa '{condition}' --format jsonl").records
    as_filter = cli("query p.vsa --where 'born>=1809' --format jsonl").records
    assert [hit["key"] for hit in among_words] == [hit["key"] for hit in as_filter]
