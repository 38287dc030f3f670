"""What reaches the API from a command line, and from a line of a batch."""

import random
import shlex
from types import SimpleNamespace

import pytest

import vsatool
from vsatool import Hit, Hits
from vsatool.core.errors import Message, setting

from support import write


class RecordingIndex:
    """Stands for an open store, and keeps what it is asked."""

    def __init__(self):
        self.store = SimpleNamespace(kind="corpus")
        self.calls = []
        self.hits = Hits([Hit("a", 1.0, 0)])

    def query(self, *terms, show, in_parts=False, **arguments):
        if arguments.get("k") == 10:
            del arguments["k"]
        self.calls.append((*terms, arguments))
        return self.hits

    proximity = query


@pytest.fixture
def index(monkeypatch):
    recording = RecordingIndex()
    monkeypatch.setitem(vars(vsatool), "open", lambda path: recording)
    return recording


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("query s man -dog", ("man -dog", {})),
        ("query s -kitten a -house -h5 - -5", ("-kitten a -house -h5 - -5", {})),
        ("query -k 3 s a -b -k3 c", ("a -b c", {"k": 3})),
        ("query s --like -dog -cat --plain", ("-cat", {"like": ("-dog",), "plain": True})),
        ("query s a -- -k --explain", ("a -k --explain", {})),
        ("query s 'sea level'", ("sea level", {})),
        ("query s a --weight x=2 --weight 'y=z = 0'", ("a", {"weight": {"x": 2, "y=z": 0}})),
        ("proximity s a -b --within 0 --plain", ("a", "-b", {"within": 0, "plain": True})),
    ],
)
def test_a_command_line(index, cli, line, call):
    cli(line)
    assert index.calls == [call]


@pytest.mark.parametrize(
    ("line", "fragment"),
    [
        ("query s a --unknown", "--unknown"),
        ("query s a --like", "requires an argument"),
        ("query s a -k many", "'many'"),
        ("query s a --weight x", "COL=W"),
        ("query s a --weight x=heavy", "'heavy'"),
    ],
)
def test_a_faulty_command_line(index, refused, line, fragment):
    refused(line, fragment)


def test_help_teaches_the_language(cli):
    assert "+cat -dog" in cli("query s a -h").out


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ('"sea  level" -dog', ('"sea  level" -dog', {})),
        (
            """"sea level" -dog --where 'year>1990' -k 3""",
            ('"sea level" -dog', {"where": ("year>1990",), "k": 3}),
        ),
        ("don't -k2 won't", ("don't won't", {"k": 2})),
        ("the dogs' bowl --like O'Brien", ("the dogs' bowl", {"like": ("O'Brien",)})),
        ("--like 'Conan O'Brien'", ("", {"like": ("Conan O'Brien",)})),
        ("""'"sea level"' --explain""", ('"sea level"', {"explain": True})),
        ('12" pipe --where="kind=steel rod"', ('12" pipe', {"where": ("kind=steel rod",)})),
        ('-title:"a --explain b" --plain', ('-title:"a --explain b"', {"plain": True})),
        ("“a --explain b”", ("“a --explain b”", {})),
        ("vitamin -k -- or --so", ("vitamin -k -- or --so", {})),
        ("-kitten -h --plain -- --explain", ("-kitten -h --explain", {"plain": True})),
        ("Took office=1861", ("Took office=1861", {})),
    ],
)
def test_a_batch_line(index, cli, line, call):
    cli(f"query s --batch {write('q.txt', line)}")
    assert index.calls == [call]


def test_values_are_unquoted_as_a_shell_does(index, cli):
    chance = random.Random(0)
    values = ["".join(chance.choices("ab -=\\\"'$é", k=chance.randrange(8))) for _ in range(200)]
    quoted = [shlex.quote(value) for value in values] + ['a\\ b"c \\" \\d"', "name='J. Adams'"]
    write("q.txt", "\n".join(f"--like {value} word" for value in quoted))
    cli("query s --batch q.txt")
    assert index.calls == [("word", {"like": tuple(shlex.split(value))}) for value in quoted]


def test_a_lines_options_join_the_commands_for_that_line_alone(index, cli):
    write("q.txt", "a --high y --weight y=3 -k 2\nb")
    cli("query s --batch q.txt --high x --weight x=2 -k 1")
    assert index.calls == [
        ("a", {"high": ("x", "y"), "weight": {"x": 2, "y": 3}, "k": 2}),
        ("b", {"high": ("x",), "weight": {"x": 2}, "k": 1}),
    ]


def test_columns_in_a_batch_line_lose_their_quotes(index, cli):
    index.store.kind = "table"
    write("q.txt", """"Took office" 'Left office' -k 1""")
    cli("proximity s --batch q.txt")
    assert index.calls == [("Took office", "Left office", {"k": 1})]


@pytest.mark.parametrize(
    ("line", "fragment"),
    [
        ("a --like", "needs a value"),
        ("a --like 'b", "not closed"),
        ("a --explain=yes", "takes no value"),
        ("a --explain --wher x=1", "'--where'"),
        ("a --explain --format csv", "no option '--format'"),
        ("a --weight x=heavy", "'heavy'"),
    ],
)
def test_a_faulty_batch_line(index, cli, line, fragment):
    write("q.txt", f"{line}\nfine")
    first_error = cli("query s --batch q.txt", status=2).err.splitlines()[0]
    assert "q.txt, line 1" in first_error and fragment in first_error
    assert index.calls == [("fine", {})]


@pytest.mark.parametrize("words", ["a", "--batch q.txt"])
def test_notes_spell_settings_as_flags(index, cli, words):
    write("q.txt", "a")
    index.hits.notes = (Message(f"try {setting('header_row', 0)}"),)
    assert "try --header-row 0" in cli(f"query s {words}").err


def test_a_snippet_comes_before_the_fields(index, cli):
    index.hits = Hits([Hit("a", 1.0, 0, {"year": "1990", "snippet": "x"}, "some text")])
    assert cli("query s a").out == "rank\tkey\tscore\tsnippet\tyear\tsnippet_\n1\ta\t1\tsome text\t1990\tx\n"
    (record,) = cli("query s a --format jsonl").records
    assert (record["snippet"], record["fields"]["year"]) == ("some text", "1990")

    index.hits = Hits([Hit("a", 1.0, 0, {}, "some text")])
    assert cli("query s a").out == "rank\tkey\tscore\tsnippet\n1\ta\t1\tsome text\n"
    assert "fields" not in cli("query s a --format jsonl").out


def test_quiet_keeps_results_and_warnings(cli):
    write("notes.txt", "zebra stripes\n" * 3 + "zebra q\n" + "horse mane\n" * 20)
    write("t.csv", "name\nAnn Lee\nAnne Lee\n")
    cli("index-corpus notes.txt -o n.vsa")
    cli("index-table t.csv -o t.vsa")
    loud, quiet = cli("query n.vsa zebra --expand"), cli("query n.vsa zebra --expand --quiet")
    assert loud.err and (quiet.out, quiet.err) == (loud.out, "")
    for command in ("query", "concordance"):
        told = cli(f"{command} n.vsa zebra OR okapi --quiet").err
        assert "warning" in told and "okapi" in told
    assert cli("match t.vsa -q").out == cli("match t.vsa").out
    assert len(cli("query n.vsa zebra -q --format jsonl").records) == 3


@pytest.mark.parametrize("function", [vsatool.index_corpus, vsatool.build_te])
def test_a_build_of_text_takes_key_as_the_command_does(function):
    write("notes.csv", "title,text\n" + "".join(f"t{number},the sea is calm\n" for number in range(6)))
    function("notes.csv", "n.vsa", key="title")
    assert not function("notes.csv", "n.vsa", id_field="title").built
    with pytest.raises(vsatool.VsaError, match="one setting"):
        function("notes.csv", "n.vsa", key="title", id_field="text")
