"""Random queries, typed out as a user would, against an oracle that reads every record in turn."""

import json
import math
import random
from typing import NamedTuple

import pytest
import Stemmer

from vsatool import NotFound

from support import scores, stored_records, write

WORDS = ["sail", "sails", "sailing", "sea", "seas", "storm", "stormy", "die", "dying", "red", "the", "of"]
STOP_WORDS = {"the", "of"}
TEXT_COLUMNS = ("text", "title", "tag")


class Leaf(NamedTuple):
    sort: str  # word, prefix or phrase
    words: tuple
    column: str | None


class Branch(NamedTuple):
    sort: str  # and, or, not, or list
    children: tuple  # of a list: each with its sign


def random_records(chance):
    def some_words(most):
        return " ".join(chance.choices(WORDS, k=chance.randrange(most)))

    return [
        {
            "id": f"r{number}",
            "text": some_words(14),
            "title": some_words(4),
            "tag": chance.choice(["red", "sea storm", ""]),
            "year": chance.choice([None, *range(2000, 2006)]),
        }
        for number in range(50)
    ]


def random_tree(chance, depth):
    sort = chance.choice(["word", "word", "prefix", "phrase", *["and", "or", "not", "list"] * depth])
    column = chance.choice([None, None, None, *TEXT_COLUMNS])
    if sort == "word":
        return Leaf(sort, (chance.choice(WORDS[:-2]),), column)
    if sort == "prefix":
        return Leaf(sort, (chance.choice(["s", "sai", "storm", "d", "zz"]),), column)
    if sort == "phrase":
        return Leaf(sort, tuple(chance.choices(WORDS, k=chance.randint(1, 3))), column)
    children = [random_tree(chance, depth - 1) for _ in range(1 if sort == "not" else chance.randint(2, 3))]
    if sort != "list":
        return Branch(sort, tuple(children))
    # In a list, what is not signed is a bare word or prefix; a phrase there would be required.
    is_bare = [isinstance(child, Leaf) and child.sort != "phrase" and chance.random() < 0.6 for child in children]
    signs = ["" if bare else chance.choice("+-") for bare in is_bare]
    return Branch(sort, tuple(zip(signs, children, strict=True)))


def typed(node):
    if isinstance(node, Leaf):
        text = {"word": "{}", "prefix": "{}*", "phrase": '"{}"'}[node.sort].format(" ".join(node.words))
        return f"{node.column}:{text}" if node.column else text
    if node.sort == "not":
        return f"(NOT {typed(node.children[0])})"
    if node.sort == "list":
        return "(" + " ".join(sign + typed(child) for sign, child in node.children) + ")"
    return "(" + f" {node.sort.upper()} ".join(map(typed, node.children)) + ")"


def wanted_leaves(node):
    if isinstance(node, Leaf):
        return [node]
    children = [] if node.sort == "not" else node.children
    if node.sort == "list":
        children = [child for sign, child in children if sign != "-"]
    return [leaf for child in children for leaf in wanted_leaves(child)]


class Oracle:
    def __init__(self, records, stem):
        self.records = records
        stemmer = Stemmer.Stemmer("english")
        self.term = {
            word: stemmer.stemWord(word) if stem != "none" and word not in STOP_WORDS else word for word in WORDS
        }

    def count(self, leaf, record, column):
        words = record[column].split()
        if leaf.sort == "word":
            return sum(self.term[word] == self.term[leaf.words[0]] for word in words)
        if leaf.sort == "prefix":
            return sum(word.startswith(leaf.words[0]) for word in words)
        return sum(tuple(words[at : at + len(leaf.words)]) == leaf.words for at in range(len(words)))

    def columns(self, leaf):
        return [leaf.column] if leaf.column else TEXT_COLUMNS

    def matches(self, node, record):
        if isinstance(node, Leaf):
            return any(self.count(node, record, column) for column in self.columns(node))
        if node.sort != "list":
            held = [self.matches(child, record) for child in node.children]
            return {"and": all(held), "or": any(held), "not": not held[0]}[node.sort]
        held = {
            sign: [self.matches(child, record) for own, child in node.children if own == sign]
            for sign in ("+", "-", "")
        }
        return all(held["+"]) and not any(held["-"]) and bool(held["+"] or not held[""] or any(held[""]))

    def holds_the_words(self, leaf, column):
        singles = [Leaf(leaf.sort, (word,), None) for word in leaf.words]
        return all(any(self.count(single, record, column) for record in self.records) for single in singles)

    def idf(self, leaf):
        columns = [column for column in self.columns(leaf) if self.holds_the_words(leaf, column)]
        documents = max(sum(bool(record[column]) for record in self.records) for column in self.columns(leaf))
        total = 0
        for word in leaf.words if columns else ():
            single = Leaf("prefix" if leaf.sort == "prefix" else "word", (word,), None)
            holding = max(sum(bool(self.count(single, record, c)) for record in self.records) for c in columns)
            total += math.log(1 + (documents - holding + 0.5) / (holding + 0.5))
        return total

    def saturated_counts(self, leaf, column):
        lengths = [sum(word not in STOP_WORDS for word in record[column].split()) for record in self.records]
        mean = sum(lengths) / sum(bool(record[column]) for record in self.records)
        counts = [self.count(leaf, record, column) for record in self.records]
        return [n * 2.5 / (n + 1.5 * (0.25 + 0.75 * size / mean)) for n, size in zip(counts, lengths, strict=True)]

    def bm25(self, leaf, column):
        """For each record."""
        in_any_form = as_typed = self.saturated_counts(leaf, column)
        quoted = leaf._replace(sort="phrase")
        if leaf.sort == "word" and any(self.holds_the_words(quoted, other) for other in self.columns(leaf)):
            as_typed = self.saturated_counts(quoted, column)
        idf, share = self.idf(leaf), self.other_form
        return [idf * (share * a + (1 - share) * b) for a, b in zip(in_any_form, as_typed, strict=True)]

    def document_scores(self, leaves):
        shares = [self.bm25(leaf, column) for leaf in leaves for column in self.columns(leaf)]
        return [sum(record_shares) for record_shares in zip(*shares, strict=True)]

    def row_scores(self, leaves):
        best = {
            leaf: list(map(max, zip(*(self.bm25(leaf, c) for c in self.columns(leaf)), strict=True))) for leaf in leaves
        }
        rows = range(len(self.records))
        return [sum(best[leaf][row] for leaf in leaves) * sum(best[leaf][row] > 0 for leaf in best) for row in rows]

    def is_a_whole_cell(self, tree, record):
        leaves = [tree]
        if tree.sort == "list" and not any(sign for sign, _ in tree.children):
            leaves = [child for _, child in tree.children]
        if any(leaf.sort not in ("word", "phrase") or leaf.column != leaves[0].column for leaf in leaves):
            return False
        text = " ".join(word for leaf in leaves for word in leaf.words)
        return any(record[column] == text for column in self.columns(leaves[0]))


CONDITIONS = {
    (): lambda record: True,
    ("year>=2002",): lambda record: (record["year"] or 0) >= 2002,
    ("tag=RED OR year<2002 AND title~ail",): lambda record: (
        record["tag"] == "red" or ((record["year"] or 9999) < 2002 and "ail" in record["title"])
    ),
    ("year=", "tag!~sea"): lambda record: record["year"] is None and record["tag"] == "red",
}


def has_double_negation(node, negated=False):
    """Whether such words add to the score is of no concern, and the oracle does not say."""
    if isinstance(node, Leaf):
        return False
    signed = node.children if node.sort == "list" else [("-" * (node.sort == "not"), child) for child in node.children]
    return any(
        (negated and sign == "-") or has_double_negation(child, negated or sign == "-") for sign, child in signed
    )


@pytest.mark.parametrize("stem", [None, "none"])
@pytest.mark.parametrize("kind", ["corpus", "table"])
def test_random_trees_over_several_segments(build, small_shards, either_kernels, kind, stem):
    chance = random.Random(f"{kind} {stem}")
    records = random_records(chance)
    source = write("records.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    settings = {"key": "id", "type": {"id": "id", "text": "document"}} if kind == "table" else {}
    index = build(kind, source, stem=stem, **settings)
    assert len(stored_records(index).segments) > 5
    oracle = Oracle(records, stem)
    queries_with_hits = 0
    for _ in range(120):
        tree = random_tree(chance, 3)
        where = chance.choice(list(CONDITIONS))
        matching = [
            row for row, record in enumerate(records) if oracle.matches(tree, record) and CONDITIONS[where](record)
        ]
        try:
            found = scores(index.query(typed(tree), where=where, k=99))
        except NotFound:
            found = {}
        assert found.keys() == {records[row]["id"] for row in matching}, typed(tree)
        leaves = wanted_leaves(tree)
        if matching and leaves and not has_double_negation(tree):
            queries_with_hits += 1
            oracle.other_form = 0.01 if len(leaves) == 1 else 0.7
            expected = oracle.document_scores(leaves) if kind == "corpus" else oracle.row_scores(leaves)
            for row in matching:
                if kind == "table" and oracle.is_a_whole_cell(tree, records[row]):
                    expected[row] *= 2.5
            best = 1 if kind == "corpus" else max(expected[row] for row in matching) or 1
            assert found == pytest.approx({records[row]["id"]: expected[row] / best for row in matching}), typed(tree)
    assert queries_with_hits > 30
