"""Collocates against a count of each word's surroundings, and against SciPy's G-test."""

import random
from collections import Counter, defaultdict

import pytest
from scipy.stats import chi2_contingency

from support import write

WORDS = ["sea", "Sea", "level", "the", "the", "the", "of", "salt", "été", *(f"w{number}" for number in range(30))]


def counted(documents, phrase, radius, case):
    """For each word: how often it is near a match, left of one, right of one, and anywhere outside them."""
    counts = defaultdict(Counter)
    for typed in documents:
        words = [word.lower() for word in typed]
        inside, left, right = set(), set(), set()
        for start in range(len(words)):
            stop = start + len(phrase)
            if (typed if case else words)[start:stop] == phrase and start not in inside:
                inside.update(range(start, stop))
                left.update(range(start - radius, start))
                right.update(range(stop, stop + radius))
        for position, word in enumerate(words):
            if position not in inside:
                is_left, is_right = position in left, position in right
                counts[word].update(count=int(is_left or is_right), left=is_left, right=is_right, frequency=1)
    return counts


@pytest.mark.parametrize(
    ("query", "radius", "case", "where"),
    [("sea", 5, False, []), ("Sea", 1, True, []), ("the the", 3, False, []), ("salt", 2, False, ["part=a"])],
)
def test_counts_and_scores_equal_a_scan(build, small_shards, query, radius, case, where):
    chance = random.Random(radius)
    rows = [(chance.choice("ab"), chance.choices(WORDS, k=chance.randrange(1, 40))) for _ in range(300)]
    path = write("a.csv", "part,text\n" + "".join(f"{part},{' '.join(words)}\n" for part, words in rows))
    index = build("corpus", path, text_field=["text"])
    assert index.store.count("text.postings") > 1

    counts = counted([words for part, words in rows if part == "a" or not where], query.split(), radius, case)
    totals = sum(counts.values(), Counter())
    share = totals["count"] / totals["frequency"]
    found = index.concordance(query, collocates=True, radius=radius, case=case, where=where, k="all")
    assert {row.word for row in found} == {
        word for word, its in counts.items() if its["count"] > share * its["frequency"]
    }
    assert len(found) > 5
    for row in found:
        assert row[1:5] == tuple(counts[row.word][name] for name in ("count", "left", "right", "frequency"))
        others_near = totals["count"] - row.count
        others_far = totals["frequency"] - row.frequency - others_near
        table = [[row.count, row.frequency - row.count], [others_near, others_far]]
        test = chi2_contingency(table, correction=False, lambda_="log-likelihood")
        assert (row.g2, row.expected) == pytest.approx((test.statistic, test.expected_freq[0, 0]))
    assert [row.g2 for row in found] == sorted((row.g2 for row in found), reverse=True)


def test_a_habit_outranks_a_hapax_and_a_common_word(cli):
    write("a.txt", "the strong tea\n" * 6 + "the lapsang tea\n" + "the strong man\n" * 3 + "the old dog\n" * 40)
    cli("index-corpus a.txt --unit line -o c.vsa")
    rows = cli("concordance c.vsa tea --collocates -k 2 --format jsonl").records
    assert [(row["word"], row["left"], row["right"]) for row in rows] == [("strong", 6, 0), ("lapsang", 1, 0)]


def test_texts_with_nothing_to_compare(build, cli, refused):
    rows = build("corpus", ["tea or tea or milk"]).concordance("tea", collocates=True)
    assert rows.to_frame()[["word", "count", "g2"]].to_numpy().tolist() == [["or", 2, 0], ["milk", 1, 0]]
    write("a.txt", "tea\nmilk and honey\n")
    cli("index-corpus a.txt --unit line -o c.vsa")
    refused("concordance c.vsa tea --collocates", "no word is commoner", status=1)
    refused("concordance c.vsa coffee --collocates", "is not in the text", status=1)
    refused("concordance c.vsa tea --collocates --radius 0", "--radius")
