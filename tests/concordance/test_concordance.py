"""The concordance against a plain scan of the text, and against grep."""

import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from rich.cells import cell_len as width_of

import vsatool
from vsatool.analysis.tokens import FOR_SEARCH, without_accents

from support import ROOT, SAMPLES, on_terminal, process, write

WORDS = [
    "sea",
    "Sea",
    "SEA",
    "seas",
    "level",
    "the",
    "sea's",
    "l'été",
    "C++",
    "上海",
    "Maße",
    "masse",
    "é",
    "かな",
    "x2",
]
GAPS = [" ", " ", " ", ", ", "\n", " \t  \n\n", "? ", "—", "-", " (", "' ", " + ", " " * 60, "\u00a0", " #", "@"]
QUERIES = {
    "sea": [["sea"]],
    "THE": [["the"]],
    "masse": [["masse"]],
    "c++": [["c++"]],
    "上海": [["上", "海"]],
    "sea*": [["sea.*"]],
    "sea level": [["sea", "level"]],
    '"sea sea"': [["sea", "sea"]],
    '"the se*"': [["the", "se.*"]],
    "*s": [[".*s"]],
    "l?vel OR *as*": [["l.vel"], [".*as.*"]],
    "sea * the": [["sea", ".*", "the"]],
    '"* level *"': [[".*", "level", ".*"]],
    "été OR level": [["été"], ["level"]],
    'sea OR "sea level" OR level OR sea*': [["sea"], ["sea", "level"], ["level"], ["sea.*"]],
}


def messy_files(seed):
    chance = random.Random(seed)
    texts = {}
    for number in range(12):
        pieces = [chance.choice(WORDS) + chance.choice(GAPS) for _ in range(chance.randrange(1, 150))]
        texts[f"{number:02}.txt"] = "".join(pieces).strip()
        write(f"texts/{number:02}.txt", texts[f"{number:02}.txt"])
    return texts


def holds(words, pattern):
    wanted = [word.replace("+", r"\+") for word in pattern]
    return len(words) >= len(wanted) and all(map(re.fullmatch, wanted, words))


def scanned(texts, patterns, width):
    for key, text in texts.items():
        found = list(FOR_SEARCH.find_words(text))
        words = FOR_SEARCH.words_of(text)
        position = 0
        while position < len(words):
            length = max((len(pattern) for pattern in patterns if holds(words[position:], pattern)), default=0)
            if length:
                start, stop = found[position].start(), found[position + length - 1].end()
                pieces = text[:start], text[start:stop], text[stop:]
                left, match, right = (re.sub(r"\s+", " ", piece) for piece in pieces)
                line = 1 + text[:start].count("\n")
                yield key, line, None, left[max(len(left) - width, 0) :], match, right[:width]
            position += length or 1


@pytest.mark.parametrize(("seed", "width"), [(0, 40), (1, 7), (2, 0)])
def test_every_occurrence_equals_a_scan(build, small_shards, monkeypatch, seed, width):
    monkeypatch.setattr("vsatool.concordance.excerpts._WORDS_AT_ONCE", 200)
    monkeypatch.setattr("vsatool.concordance.concordance._LINES_AT_ONCE", 7)
    texts = messy_files(seed)
    index = build("corpus", "texts")
    for query, patterns in QUERIES.items():
        expected = list(scanned(texts, patterns, width))
        concordance = index.concordance(query, width=width)
        assert list(concordance) == expected, query
        assert concordance.count() == (len(expected), len({key for key, *_ in expected})), query


@pytest.mark.skipif(not shutil.which("grep"), reason="needs grep")
@pytest.mark.parametrize(
    ("query", "pattern"),
    [("the", "the"), ("pain", "pain"), ("sea level", r"sea\W+level"), ("pre*", r"pre\w*"), ("ship OR a", "ship|a")],
)
def test_counts_and_lines_agree_with_grep(samples, cli, query, pattern):
    cli("index-corpus notes.txt -o n.vsa")
    grepped = [line.split(":") for line in process("grep", "-noiwE", pattern, "notes.txt").out.splitlines()]
    found = cli(f"concordance n.vsa '{query}' --format jsonl").records
    assert grepped and [[str(row["line"]), row["match"]] for row in found] == grepped
    tally = {"occurrences": len(grepped), "documents": len({line for line, _ in grepped})}
    assert cli(f"concordance n.vsa '{query}' --count --format jsonl").records == [tally]


@pytest.mark.skipif(not shutil.which("grep"), reason="needs grep")
@pytest.mark.parametrize("query", ["we", "we're", "it", "it's", "king's men", "don", "it OR it's", "say we"])
def test_apostrophes_count_as_for_grep(build, query):
    path = write("a.txt", "We say we're the king's men\nIt's so, say we\nit is, it'll be\nking men don't\n")
    grepped = process("grep", "-oiwE", query.replace(" OR ", "|"), path).out.splitlines()
    concordance = build("corpus", path).concordance(query)
    assert concordance.count().occurrences == len(list(concordance)) == len(grepped) > 0


SIGNED = """set $HOME or home, a$HOME and ${HOME} to 100% of atan(100), 100%x or 100 %
edit .vimrc, my.vimrc, vimrc or ~/.vimrc with --cmd, -cmd and cmd
3.14 is not 3 14, 3,14 or 3. 14; x-ray, x ray, has_key, f() and f(x)
a = b, a b, a == b; we, we're, king, king's, and kings' men"""


@pytest.mark.skipif(not shutil.which("grep"), reason="needs grep")
@pytest.mark.parametrize("text", [*re.findall(r"\S*\w\S*", SIGNED), "a = b", "%home"])
def test_signs_count_as_for_grep(build, text):
    path = write("a.txt", SIGNED)
    grepped = process("grep", "-oiwF", "-e", text, path).out.splitlines()
    index = build("corpus", path)
    for concordance in (index.concordance(f'"{text}"'), index.concordance(text, plain=True)):
        assert concordance.count().occurrences == len(grepped)


@pytest.mark.parametrize(
    ("query", "matches"),
    [("$HO*", ["HOME"]), ("*.vimrc", ["my.vimrc"]), ("*%", ["100"]), ("(3.14 OR $HOME)", ["HOME", "3.14"])],
)
def test_signs_beside_operators(build, query, matches):
    assert [line.match for line in build("corpus", write("a.txt", SIGNED)).concordance(query)] == matches


@pytest.mark.parametrize("sort", [None, "right"])
def test_k_keeps_the_first_lines(build, small_shards, cli, refused, sort):
    messy_files(0)
    index = build("corpus", "texts")
    lines = list(index.concordance("sea", sort=sort))
    for k in (1, 50, len(lines) + 1):
        assert list(index.concordance("sea", sort=sort, k=k)) == lines[:k]
    command = f"concordance corpus.vsa sea {'--sort right' if sort else ''}"
    assert cli(f"{command} -k 3").out.splitlines() == cli(f"{command} -k all").out.splitlines()[:4]
    assert len(cli(f"{command} -k 3 --format grep").out.splitlines()) <= 3
    assert len(index.concordance("sea", by="file", k=2)) == 2
    refused("concordance corpus.vsa sea -k 0", "-k")
    refused("concordance corpus.vsa sea -k 3 --count", "-k")


def test_sorting_goes_outwards_by_words(build):
    index = build("corpus", {"1": "a Zoo, seas (b)", "2": "z ant sea C", "3": "b ant sea: a"})
    orders = {side: [line.key for line in index.concordance("sea*", sort=side)] for side in ("left", "match", "right")}
    assert orders == {"left": ["3", "2", "1"], "match": ["3", "2", "1"], "right": ["3", "1", "2"]}


@pytest.mark.parametrize("side", ["left", "match", "right"])
def test_sorting_equals_a_sort_of_each_lines_words(build, small_shards, side):
    def plain_words(text):
        return [without_accents(word) for word in FOR_SEARCH.words_of(re.sub("['+]", _without_signs, text))]

    def key(line):
        if side == "left":
            return plain_words(line.left)[::-1]
        return [*(plain_words(line.match) if side == "match" else []), "", *plain_words(line.right)]

    messy_files(3)
    index = build("corpus", "texts")
    query = 'sea* OR "the level" OR the OR é'
    lines = list(index.concordance(query))
    assert len(lines) > 100
    assert list(index.concordance(query, sort=side)) == sorted(lines, key=key)
    for width in (0, 300):
        in_order_of_text = dict(zip(lines, index.concordance(query, width=width), strict=True))
        expected = [in_order_of_text[line] for line in sorted(lines, key=key)]
        assert list(index.concordance(query, sort=side, width=width)) == expected
    assert not list(index.concordance("calm", sort=side))


def _without_signs(sign):
    return "" if sign[0] == "'" else " "


AS_TYPED = [
    ("Sea", True, "Sea"),
    ("SEA OR level", True, "SEA|level"),
    ("sea Sea", True, r"sea(?:'s)?[\W_]+Sea"),
    ('"sea sea"', True, r"sea(?:'s)?[\W_]+sea"),
    ("S*", True, r"S\w*"),
    ("*ea", True, r"[sS]ea"),
    ("Maße", True, "Maße"),
    ("sea's", False, "(?i:sea's)"),
    ("#sea", False, "#(?i:sea)"),
    ("#Sea OR level", True, "#Sea|level"),
    ("*'s", True, "sea's"),
    ("#*ea*", False, "#(?i:seas?)"),
    ("sea-sea OR sea,", False, "(?i:sea-sea|sea,)"),
    ("the #sea", False, r"the\s+#(?i:sea)"),
]


@pytest.mark.parametrize("seed", [4, 5])
def test_what_was_typed_equals_a_regular_expression(build, small_shards, seed):
    texts = messy_files(seed)
    index = build("corpus", "texts")
    total = 0
    for query, case, pattern in AS_TYPED:
        counts = {key: len(re.findall(rf"(?<!\w)(?:{pattern})(?!\w)", text)) for key, text in texts.items()}
        expected = +Counter(counts)
        assert Counter(line.key for line in index.concordance(query, case=case)) == expected, query
        assert index.concordance(query, case=case).count() == (expected.total(), len(expected)), query
        tallies = index.concordance(query, case=case, by="file")
        assert {tally.value: tally.total for tally in tallies} == expected, query
        total += expected.total()
    assert total > 300


@pytest.mark.parametrize(
    ("query", "keys"),
    [("@robin", ["1"]), ("#robin", ["4"]), ("robin", ["1", "2", "3", "4"]), ("bob@robin.org", ["3"]), ("@wren", [])],
)
def test_a_mark_counts_only_where_it_starts_a_word(build, query, keys):
    index = build("corpus", ["@Robin came", "a robin and a wren", "bob@robin.org/x", "see (#robin)"])
    assert [line.key for line in index.concordance(query)] == keys


@pytest.mark.parametrize(
    ("query", "keys"),
    [("École", ["1", "2"]), ("We", ["4"]), ("King's", ["5"]), ("London", ["6"]), ("or OR We", ["4", "7"]), ("WE", [])],
)
def test_only_case_tells_spellings_apart(build, query, keys):
    texts = ["École", "E\u0301cole", "école", "We're", "the King’s, the king's, the King", "Lon\u00addon", "or Or"]
    assert [line.key for line in build("corpus", texts).concordance(query, case=True)] == keys


def test_by_a_field_gives_rates_of_the_documents_that_were_searched(cli, refused):
    write("a.csv", "author,year,text\nAnn,1,sea sea sand sky\nBo,1,sea air\nAnn,1,no water here now\nBo,2,sea\n")
    cli("index-corpus a.csv --text-field text -o c.vsa")
    assert cli("concordance c.vsa sea --by author --where year=1 --plot p.svg --format jsonl").records == [
        {"author": "Ann", "count": 2, "words": 8, "per_million": 250_000},
        {"author": "Bo", "count": 1, "words": 2, "per_million": 500_000},
    ]
    assert "Ann" in Path("p.svg").read_text()
    refused("concordance c.vsa Sea --case --by author", "does not occur", status=1)
    refused("concordance c.vsa sea --by autor", "author")
    refused("concordance c.vsa sea --by author --count", "does not go with")
    refused("concordance c.vsa sea --plot p.svg", "--by")
    refused("concordance c.vsa sea --radius 2", "--collocates")
    refused("concordance c.vsa sea~ --case", "--case")


def test_the_end_of_a_version_is_no_type(build):
    for name in ("Apache-2.0", "LGPL-2.1", "notes-1.10-rc", "a.py", "b.f90", "c.4th"):
        write(f"texts/{name}", f"sea in {name}")
    tallies = build("corpus", "texts").concordance("sea", by="type")
    assert {tally.value: tally.total for tally in tallies} == {"text": 3, "py": 1, "f90": 1, "4th": 1}


def test_where_and_pages(samples, cli):
    cli("index-corpus club -o c.vsa")
    everywhere = cli("concordance c.vsa the --format jsonl").records
    in_pdf = cli("concordance c.vsa the --where type=pdf --format jsonl").records
    assert in_pdf == [row for row in everywhere if row["key"] == "rules.pdf"] != everywhere
    assert {row["page"] for row in in_pdf} == {
        hit["page"] for hit in cli("query c.vsa the --where type=pdf --format jsonl").records
    }


@pytest.mark.parametrize("query", ["a AND b", "a -b", "NOT a", "+a b", "a b OR c", "path:a", "a * b OR c"])
def test_an_operator_that_cannot_be_honoured_is_refused(cli, refused, query):
    write("texts/a.txt", "a b c")
    cli("index-corpus texts -o c.vsa")
    refused(f"concordance c.vsa '{query}'", "--plain")


def test_nothing_found_and_unfit_stores(cli, refused):
    write("a.txt", "storms and more storms\nstormed at sea\n")
    cli("index-corpus a.txt -o c.vsa")
    refused("concordance c.vsa storm", "stormed OR storms", status=1)
    refused("concordance c.vsa storms stormed", "does not occur", status=1)
    assert cli("concordance c.vsa calm --count", status=1).out == "occurrences\tdocuments\n0\t0\n"
    assert cli("concordance c.vsa calm --format json", status=1).out == "[]\n"
    assert "storms" in cli("concordance c.vsa 'storms AND more' --plain").out
    refused("concordance c.vsa sea --width -1", "--width")
    cli("index-corpus a.txt -o v.vsa --vectors-only")
    refused("concordance v.vsa sea", "--vectors-only")
    cli("build-te a.txt -o w.vsa")
    refused("concordance w.vsa storms", "index-corpus")


def test_a_store_of_format_1_answers_unless_it_has_only_stems(build):
    old = vsatool.open(ROOT / "tests/concordance/fixtures/notes-format-1.vsa")
    new = build("corpus", SAMPLES / "notes.txt")
    for query in ("the", "sea level", "a* OR pain"):
        assert list(old.concordance(query)) == [line._replace(line=None) for line in new.concordance(query)]
    assert old.vocabulary(k=None) == new.vocabulary(k=None)
    stemmed = vsatool.open(ROOT / "tests/store/golden/1/corpus.vsa")
    with pytest.raises(vsatool.VsaError, match="only stems"):
        stemmed.concordance("sea")
    with pytest.raises(vsatool.VsaError, match="only stems"):
        stemmed.vocabulary()


@pytest.mark.parametrize("options", ["", "--sort right", "--sort left --format json", "--format csv --no-header"])
def test_several_processes_write_what_one_does(cli, monkeypatch, options):
    write("a.txt", "".join(f"w{line * 7 % 13} the sea, the w{line * 5 % 11}\n" for line in range(60)))
    cli("index-corpus a.txt -o c.vsa --unit line")
    alone = cli(f"concordance c.vsa the {options}").out
    monkeypatch.setattr("vsatool.concordance.excerpts._WORDS_AT_ONCE", 20)
    monkeypatch.setattr("vsatool.concordance.concordance.default_threads", lambda: 3)
    assert cli(f"concordance c.vsa the {options}").out == alone
    assert alone.count("\n") >= 120


def test_lines_up_and_fits_a_terminal(cli):
    write("texts/" + "long name " * 5 + ".txt", "上海" * 30 + " tide " + "上海" * 30)
    write("texts/b.txt", "tide\nan escape \x1b[31m before the tide, and plenty of words to come after it")
    cli("index-corpus texts -o c.vsa")
    header, *lines = on_terminal("vsatool concordance c.vsa tide", width=60).out.splitlines()
    column = header.index("match")
    assert len(lines) == 3 and "\x1b" not in "".join(lines)
    for line in lines:
        assert width_of(line) <= 60
        assert column in [width_of(line[: found.start()]) for found in re.finditer("tide", line)]


def test_context_stays_text_in_a_spreadsheet(cli):
    write("a.txt", "=1+1 tide=SUM(A1)")
    cli("index-corpus a.txt -o c.vsa --unit line")
    assert cli("concordance c.vsa tide --format csv").out.splitlines()[1] == "1,1,'=1+1 ,tide,'=SUM(A1)"


def test_as_a_frame(build):
    index = build("corpus", write("ships.txt", "no ship\na calm sea today"))
    frame = index.concordance("sea").to_frame()
    assert frame[["left", "match", "right"]].to_numpy().tolist() == [["a calm ", "sea", " today"]]
    assert index.concordance("storm").to_frame().empty
