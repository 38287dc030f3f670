"""Markdown, front matter, logs and notebooks."""

import json
import random
import re

import pytest
from readers.extracting import extracted
from readers.reading import corpus_batches

from vsatool.core.errors import NotFound
from vsatool.readers.extractors.front_matter import _parsed_yaml_values, _yaml_values, split_front_matter
from vsatool.readers.extractors.markdown import read_markdown
from vsatool.readers.extracts import Unreadable

from support import write


def keys(hits):
    return sorted(hit.key for hit in hits)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("## The [tide](http://a.b/c 'x') *tab*les", "The tide tables"),
        ("the [tide][t] tables\n\n[t]: http://a.b", "the tide tables"),
        ("the [[Tides 2024|tide]] [[tables]]", "the tide tables"),
        ("the tide ![a chart](c.png) tables", "the tide tables a chart"),
        ("the tide[^1] tables\n\n[^1]: of Hull", "the tide tables of Hull"),
        ("> [!NOTE]\n> - [x] ring @ann, #urgent", "ring @ann, #urgent"),
        ("#garden `a_b*c*` <https://a.b>", "#garden a_b*c* https://a.b"),
        ("```sh\n# *not* [a](link)\n```", "# *not* [a](link)"),
        ("|a|b|\n|-|-|\n|c|d|e|", "a b c d e"),
        ('<p\nalign="center">cr&egrave;me<br><b>t</b>ea</p>\n\nList<String>', "crème tea List<String>"),
        ("by `OR`ing (`a`)", "by OR ing (a)"),
        ("3. Januar", "3. Januar"),
    ],
)
def test_markup_is_dropped(markdown, text):
    assert " ".join(read_markdown(markdown).text.split()) == text


def test_every_word_keeps_its_line():
    marks = [
        *"\n\n\n\n  \t*`[]|$é",
        "\n\n",
        "> ",
        "- ",
        "1. ",
        "```",
        "![",
        "](u)",
        "[[",
        "]]",
        "<b>",
        "<div>",
        "&#10;",
    ]
    generator = random.Random(0)
    for _ in range(3000):
        pieces = [generator.choice([f" w{number}w ", *generator.choices(marks, k=2)]) for number in range(30)]
        source = "".join(pieces)
        try:
            lines = read_markdown(source).text.split("\n")
        except Unreadable:
            continue
        for line, source_line in zip(lines, source.split("\n"), strict=True):
            assert set(re.findall(r"w\d+w", line)) <= set(re.findall(r"w\d+w", source_line)), source


@pytest.mark.parametrize(
    "matter",
    [
        "---\nTitle: No\ntags: [a, b]\nby: {name: Ann}\n---",
        "---\ntitle: 'No'\ntags:\n  - '#a'\n  - b\nby:\n  - name: Ann\nempty: ~\n...",
        "---\ntitle: >\n  No\ntags: a b\nby.name: Ann\n---",
        "+++\ntitle = 'No'\ntags = ['a', 'b']\n[by]\nname = 'Ann'\n+++",
    ],
)
def test_front_matter(matter):
    fields, text, _ = split_front_matter(f"{matter}\nbody")
    assert fields == {"title": "No", "tags": "a, b", "by.name": "Ann"}
    assert text == "\n" * matter.count("\n") + "\nbody"


@pytest.mark.parametrize("content", ["title: a: kiln", "a kiln", "# kiln", "day: {{kiln}}", "kiln: " + "[" * 9999])
def test_broken_front_matter_loses_no_text(content):
    write("in/a.md", f"---\n{content}\n---\nbody")
    [documents] = corpus_batches("in")
    assert b"kiln" in documents.texts[0].split(b"\n")[1]


@pytest.mark.parametrize("unit", [None, "paragraph"])
def test_fields_can_be_asked_for(build, unit):
    write("in/a.md", "---\ntitle: Kiln log\ntags: [clay]\ndate: 2025-03-01\nstars: 10\ntype: diary\n---\nred bowls")
    write("in/b.md", "\ufeff---\r\ntags: garden, spring\r\ndate: 2023-03-01\r\nstars: 9\r\n---\r\nred clay")
    write("in/c.txt", "red kiln")
    index = build("corpus", "in", unit=unit)
    a, b = ("a.md:8", "b.md:6") if unit else ("a.md", "b.md")
    assert keys(index.query("title:kiln")) == keys(index.query("tags:clay")) == keys(index.query("diary")) == [a]
    for condition, found in [("tags=garden", [b]), ("date>2024", [a]), ("stars>9", [a]), ("type=md", [a, b])]:
        assert keys(index.query("red", where=condition)) == found
    assert index.query("bowls")[0].line == 8


@pytest.mark.parametrize("query", ["zettelkiln", "48977", "2024-05-01", "2023-02-03", "+48977", '"2024-05-01"'])
def test_a_bare_value_finds_its_note(build, query):
    write("in/a.md", "---\nid: zettelkiln\ninvoice: 48977\ndue: 2024-05-01\ndate: 2023-02-03\n---\nbody")
    write("in/b.md", "walrus 01 05 2024")
    index = build("corpus", "in")
    assert keys(index.query(query)) == ["a.md"]
    assert keys(index.query(f"{query.lstrip('+')} OR walrus")) == ["a.md", "b.md"]


def test_a_bare_number_is_no_size(build):
    write("in/a.md", "seven b")
    with pytest.raises(NotFound):
        build("corpus", "in").query("7")


def test_front_matter_is_text_where_lines_have_no_fields(build):
    path = write("a.md", "---\ntitle: Kiln\n---\nbowls")
    assert keys(build("corpus", path, unit="line").query("kiln")) == ["2"]


def test_paragraphs_of_solid_prose():
    prose = "This one begins with a long line that goes on about the mill by\nthe river, and wraps once more before it comes at last to its\nend.\n"  # noqa: E501
    write("in/a.txt", prose * 40)
    [documents] = corpus_batches("in", unit="paragraph")
    assert documents.texts == [prose.encode()] * 40


def test_colour_codes_are_dropped():
    write("in/a.log", "\x1b[1;38;5;9mFail\x1b(B\x1b[mure\x1b[K\n\x1b]8;;http://a.b\x1b\\pump\x1b]8;;\a \x1b\ntwo")
    [documents] = corpus_batches("in")
    assert documents.texts == [b"Failure\npump \x1b\ntwo"]


def test_a_notebook_gives_its_cells():
    outputs = [{"text": ["\x1b[31mwet\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    cells = [{"cell_type": "markdown", "source": ["# [sea](u) ", "level"]}, {"source": "x = 1", "outputs": outputs}]
    assert extracted("a.ipynb", json.dumps({"cells": cells})).text == "sea level\n\nx = 1\n\nwet"
    assert extracted("a.ipynb", json.dumps({"worksheets": [{"cells": [{"input": ["y"]}]}]})).text == "y"
    with pytest.raises(Unreadable, match="damaged"):
        extracted("a.ipynb", "[]")


@pytest.mark.parametrize(("other", "order"), [("25/03/2024", None), ("01/02/2024", "dmy")])
def test_the_dates_of_notes_are_read_together(build, other, order):
    write("in/a.md", "---\ndate: 05/06/2024\n---\nbowls")
    write("in/b.md", f"---\ndate: {other}\n---\nbowls")
    assert keys(build("corpus", "in", date_order=order).query(where="date=2024-06")) == ["a.md"]


@pytest.mark.parametrize(("typed", "read"), [("a b", "a, b"), ("a b, c", "a b, c"), ("[a b]", "a b")])
def test_categories_are_split_as_tags_are(typed, read):
    fields = split_front_matter(f"---\ntags: {typed}\ncategories: {typed}\n---\n").fields
    assert fields == {"tags": read, "categories": read}


@pytest.mark.parametrize(
    ("output", "text"),
    [
        ({"ename": "KeyError", "evalue": "k", "traceback": ["\x1b[31mone", "two"]}, "one\ntwo\nKeyError: k"),
        ({"ename": "KeyError", "evalue": "k", "traceback": ["KeyError\x1b[0m: k"]}, "KeyError: k"),
        ({"data": {"text/plain": "<Markdown object>", "text/markdown": ["*sea*"]}}, "sea"),
        ({"data": {"text/plain": "<HTML object>", "text/html": ["<b>sé</b>a"]}}, "séa"),
        ({"data": {"text/plain": "<HTML object>", "text/html": "<script>x</script>"}}, ""),
        ({"data": {"text/plain": "sea", "text/html": "<script>x</script>"}}, "sea"),
        ({"text": "<HTML object>", "html": "<p>sea"}, "sea"),
        ({"output_type": "stream", "text": "<sea>"}, "<sea>"),
    ],
)
def test_a_notebook_s_outputs(output, text):
    assert extracted("a.ipynb", json.dumps({"cells": [{"outputs": [output]}]})).text == text


@pytest.mark.parametrize("unit", [None, "paragraph"])
def test_the_targets_of_links_are_found(build, unit):
    links = "[[Pottery Wheel|the wheel]] [turns](Old%20Kiln.md)\nfast ![](data:image/png,blob) https://a.org/glaze"
    write("in/a.md", f"first\n\n{links}\n\nlast\n\n[unused]: slip\n")
    write("in/b.md", "other")
    index = build("corpus", "in", unit=unit)
    for query in ["pottery", "links:kiln", "glaze", '"wheel turns fast"']:
        assert keys(index.query(query)) == ["a.md:3" if unit else "a.md"]
    with pytest.raises(NotFound):
        index.query("blob")
    assert unit or keys(index.query("slip")) == ["a.md"]


def test_overstruck_letters_are_read_once():
    write("in/a.log", "N\bNÉ\bÉ _\bl_\bs\n\btwo")
    [documents] = corpus_batches("in")
    assert documents.texts == ["NÉ ls\n\btwo".encode()]


def test_simple_front_matter_is_read_as_the_yaml_parser_reads_it():
    def values(read, content):
        try:
            return read(content)
        except ValueError:
            return None

    chance = random.Random(0)
    pieces = ["a", "é", "1", "null", " ", ", ", "-", ".", "/", "_", ":", " #", "'", "\n", "\n  "]
    for _ in range(5000):
        first, second = ("a" + "".join(chance.choices(pieces, k=chance.randrange(4))) for _ in range(2))
        content = f"title: {first}\ntags: [{second}]\n"
        assert values(_yaml_values, content) == values(_parsed_yaml_values, content), content
