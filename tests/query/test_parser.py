import random
from datetime import date

import numpy as np
import pytest

from vsatool import VsaError
from vsatool.core import limits
from vsatool.query.conditions import ColumnNames, parse_where
from vsatool.query.parser import parse_request, parse_words
from vsatool.query.tree import AnyOf, Clauses, Compound, Condition, Near, Request, spelling

COLUMNS = ColumnNames(["Title", "year", "Took office", "a=b", "R and D", "state"], with_words=["Title", "state"])


def parse_query(columns, text="", **parts):
    return parse_request(columns, Request(text=text, **parts))


def shown(node):
    """A tree in Lucene's notation, with | between alternatives."""
    if isinstance(node, Compound):
        return "~".join(map(shown, node.options))
    if isinstance(node, AnyOf):
        return "(" + " | ".join(map(shown, node.options)) + ")"
    if isinstance(node, Clauses):
        signed = [("+", node.required), ("", node.optional), ("-", node.excluded)]
        return "(" + " ".join(sign + shown(child) for sign, children in signed for child in children) + ")"
    return spelling(node)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("Cat dog", "(cat dog)"),
        ("man -dog", "(man -dog)"),
        ("man NOT dog", "(man -dog)"),
        ("+cat dog", "(+cat dog)"),
        ("cat AND dog bird", "(+(+cat +dog) bird)"),
        ("a OR b AND c", "((a | (+b +c)))"),
        ("(a OR b) AND NOT c", "(+(+(a | b) -c))"),
        ("a OR NOT b", "((a | (-b)))"),
        ("x (-a -b)", "(x -(a | b))"),
        ("x -(a b)", "(x -(a b))"),
        ('"sea level" rise', '(+"sea level" rise)'),
        ("“sea level” „am Meer“", '(+"sea level" +"am meer")'),
        ('"a b" OR "c d" e', '(+("a b" | "c d") e)'),
        ('sea -"sea level"', '(sea -"sea level")'),
        ('index* "sea lev*"', '(+"sea lev*" index*)'),
        ("*Ness -*link* +gr?y ?at", "(+gr?y *ness ?at -*link*)"),
        ('"as * as" "* of ** " "* *"', '(+"as * as" +"* of *")'),
        ("*n't कि*ब **bold** x-r?y", "(*n't कि*ब *bold* x~r?y)"),
        ('recieve~ "sea levle~"', '(+"sea levle~" recieve~)'),
        ("why? wh*?? 2*3 a * b p?id=3 上*海", "(why wh* 2~3 a b p~id~3 上~海)"),
        ("a -#b +@c", "(+c a -b)"),
        ("the ?no slip? rule ?at", "(the no slip rule ?at)"),
        ("HEAD~1 ~5 ~~gone~~", "(head~1 5 gone)"),
        ("title:storm", "(Title:storm)"),
        ('-TITLE:"a b" title:(c OR d*)', '((Title:c | Title:d*) -Title:"a b")'),
        ('took_office:1990 "Took office":>=1980', "(+Took office=1990 +Took office>=1980)"),
        ("year:-5", "(+year=-5)"),
        ("year:(1990 1991) title:*", "(+(year=1990 | year=1991) +Title!=)"),
        ("sea title:-storm", "(sea -Title:storm)"),
        ('a (b "c d")', '(a (+"c d" b))'),
        ("state:OR", "(state:or)"),
        ("x-ray", "(x~ray)"),
        ("+x-ray -e-mail", '(+"x ray" -"e mail")'),
        ("我爱“上海”", '(+"上 海" 我~爱)'),
        # What only looks like an operator is text.
        ("cat and dog or not", "(cat and dog or not)"),
        ('12" pipe 6" rod', "(12 pipe 6 rod)"),
        ('say "hello', "(say hello)"),
        ("a - b -- c --d", "(a b c d)"),
        ("(a b", "(a b)"),
        ("a) b :)", "(a b)"),
        ("(f(x, y) OR b)", "((f~x (y | b)))"),
        ("https://a.org note:this title: x", "(https~a~org note~this title x)"),
        ('c++ () "" -& *', "(c++)"),
    ],
)
def test_words(text, tree):
    assert shown(parse_words(text, COLUMNS)[0]) == tree


def test_plain_text_has_no_operators():
    assert shown(parse_words('"a b" -c AND title:d*', COLUMNS, plain=True)[0]) == "(a b c and title~d)"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Portland OR", "OR has"),
        ("AND more", "AND has"),
        ("-titel:x", "closest is 'Title'"),
        ("a title=b", "a condition"),
    ],
)
def test_an_operator_that_is_read_as_text_is_named(text, note):
    assert note in parse_words(text, COLUMNS)[1][0]


@pytest.mark.parametrize("opening", ["(", "NOT ", "-("])
def test_deep_nesting_is_refused(opening):
    with pytest.raises(VsaError, match=f"limit of {limits.QUERY_DEPTH}"):
        parse_words(opening * 5000 + "a" + ")" * 5000, COLUMNS)
    assert parse_words("(" * limits.QUERY_DEPTH + "a" + ")" * limits.QUERY_DEPTH, COLUMNS)[0]


def test_any_text_parses():
    chance = random.Random(0)
    pieces = [
        '"',
        "“",
        "”",
        "(",
        ")",
        "-",
        "+",
        "*",
        "?",
        "~",
        ":",
        " ",
        " ",
        "AND",
        "OR",
        "NOT",
        "a",
        "title:",
        "year:",
        "é",
    ]
    for _ in range(5000):
        text = "".join(chance.choices(pieces, k=chance.randrange(12)))
        tree, _ = parse_words(text, COLUMNS)
        assert tree is not None or "é" not in text, text


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("year >= 1990", "year>=1990"),
        ("a=b<>3", "a=b!=3"),
        ("title~warn OR year≤5 AND state!~x", "(Title~warn | (+year<=5 +state!~x))"),
        ("state=OR OR state=WA", "(state=OR | state=WA)"),
        ("state=x or year=1", "(state=x | year=1)"),
        ("title=War AND Peace", "Title=War AND Peace"),
        ("title=War and Peace OR year=1", "(Title=War and Peace | year=1)"),
        ("title='a OR year=1'", "Title=a OR year=1"),
        ("year=1 AND r and d>2", "(+year=1 +R and D>2)"),
    ],
)
def test_conditions(text, tree):
    assert shown(parse_where(text, COLUMNS)) == tree


@pytest.mark.parametrize(
    ("text", "message"),
    [("year=1 OR yaer=2", "closest is 'year'"), ("(year=1 OR year=2)", "brackets"), ("year", "takes")],
)
def test_faulty_conditions(text, message):
    with pytest.raises(VsaError, match=message) as caught:
        parse_where(text, COLUMNS)
    assert caught.value.settings == ("where",)


def test_values_from_python_keep_their_types():
    query = parse_query(COLUMNS, near={"year": np.float32(1.125), "took office": date(2020, 1, 2)}, where="year=")
    assert query.preferences == (Near("year", 1.125), Near("Took office", date(2020, 1, 2)))
    assert query.where == (Condition("year", "=", ""),)


def test_an_assignment_does_not_swallow_a_later_condition():
    columns = ColumnNames(["name", "n"], ["name"])
    query = parse_request(columns, Request(text="name=Bob n>6"))
    assert (query.preferences, query.where) == ((), (Condition("n", ">", "6"),))
    assert parse_request(columns, Request(text="name=Bob Lee")).preferences == (Near("name", "Bob Lee"),)
    assert parse_request(columns, Request(text='name="Bob n>6"')).preferences == (Near("name", "Bob n>6"),)
