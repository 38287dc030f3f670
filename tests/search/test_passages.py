"""The passage that a hit shows, against trying every window."""

import json
import math
import random
import re

import pytest
from rich.cells import cell_len

from vsatool.records import stored

from support import random_texts, write

WINDOW, SHOWN = 25, 28


def matches_in(words, terms):
    """(start, stop, term), where a term is a tuple of words."""
    return [
        (start, start + len(term), term)
        for start in range(len(words))
        for term in terms
        if tuple(words[start : start + len(term)]) == term
    ]


def merit(words, weights):
    """The weight of the terms among some words, and the fewest words in a row that hold them all."""
    held = {term for _, _, term in matches_in(words, weights)}
    lengths = [
        stop - start
        for start in range(len(words))
        for stop in range(start, len(words) + 1)
        if {term for _, _, term in matches_in(words[start:stop], held)} == held
    ]
    return round(sum(weights[term] for term in held), 9), -min(lengths)


def weight_in(words, weights):
    return sum(weights[term] for term in {term for _, _, term in matches_in(words, weights)})


def idf(word, documents):
    holders = sum(word in words for words in documents)
    return math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))


def highlighted(hit):
    return [hit.snippet[start:stop] for start, stop in hit.highlights]


@pytest.mark.parametrize("seed", range(3))
def test_no_window_holds_more_of_the_query(build, either_kernels, small_shards, seed):
    chance = random.Random(seed)
    texts = [text for text in random_texts(seed, documents=25, words=60, longest=200) if text]
    documents = [text.split() for text in texts]
    index = build("corpus", texts)
    for _ in range(4):
        asked = [f"w{number}" for number in chance.sample(range(3, 40), 3)]
        weights = {(word,): idf(word, documents) for word in asked}
        for hit in index.query(" ".join(asked), k=8):
            words, shown = documents[hit.item], hit.snippet.strip("… ").split()
            assert " ".join(shown) in texts[hit.item] and len(shown) == min(SHOWN, len(words))
            best = max(weight_in(words[start : start + WINDOW], weights) for start in range(len(words)))
            assert weight_in(shown, weights) >= best - 1e-9
            assert " ".join(highlighted(hit)).split() == [word for word in shown if word in asked]


def test_proximity_shows_the_distance_that_it_reports(build, either_kernels):
    index = build("corpus", random_texts(1, documents=30, words=30, longest=150))
    hits = index.proximity("w5 w9", within=WINDOW - 1, k=12)
    assert len(hits) == 12
    for hit in hits:
        assert merit(hit.snippet.split(), {("w5",): 1, ("w9",): 1}) == (2, -hit.extra["distance"] - 1)


FILLER = " filler" * 60 + " "


@pytest.mark.parametrize(
    ("parts", "query", "expected"),
    [
        (["storm", "the ship in a storm", "ship"], "ship storm", ["ship", "storm"]),
        (["ship a b c d storm", "Storm, ship"], "ship storm", ["Storm", "ship"]),
        (["storm", "Storm after STORM"], "storm", ["Storm", "STORM"]),
        (["rare odd scarce", "the sea level"], '"sea level" rare odd scarce', ["sea level"]),
        (["level sea", "sea\n  level"], '"sea level"', ["sea level"]),
        (["calm", "indexing and indexes"], "index*", ["indexing", "indexes"]),
        (["calm", "ships in Storms"], "ship storm", ["ships", "Storms"]),
        (["naïve café — l’homme’s π", "the king's ship"], "king ship", ["king's", "ship"]),
        (["plain C", "in C++, or C#"], "C++", ["C++"]),
        (["ray of x", "an X-ray"], "x-ray", ["X-ray"]),
        (["x", " ".join(f"n{n}" for n in range(40))], '"' + " ".join(f"n{n}" for n in range(40)) + '"', None),
    ],
)
def test_worked_examples(build, either_kernels, parts, query, expected):
    (hit,) = build("corpus", [FILLER.join(parts), "other"], stem="english").query(query)
    assert highlighted(hit) == (expected or [parts[1]])


def test_a_match_in_a_field_shows_the_opening(build):
    records = [{"text": f"It began. {FILLER} storm", "topic": "gale at sea"}, {"text": "?", "topic": "gale"}]
    write("d.jsonl", "\n".join(map(json.dumps, records)))
    hits = sorted(build("corpus", "d.jsonl", type={"topic": "document"}).query("topic:gale"), key=lambda hit: hit.item)
    assert hits[0].snippet == "It began." + " filler" * (SHOWN - 2) + " …"
    assert [(hit.highlights, hit.line, hit.page) for hit in hits] == [((), None, None)] * 2


def test_a_script_without_spaces_is_as_long_to_the_eye(build, either_kernels):
    text = "山川草木" * 100 + "海" + "日月" * 25 + "船" + "山川草木" * 100
    (hit,) = build("corpus", ["海" + text, "other"]).query("海 船")
    assert highlighted(hit) == ["海", "船"]
    assert 150 <= cell_len(hit.snippet) <= 180


@pytest.mark.parametrize(
    ("filler", "word"), [("きょうはあめです。", "ねこ"), ("วันนี้ฝนตก", "ข้าวผัด"), ("부산은 멀어요 ", "서울")]
)
def test_other_scripts_that_are_cut_into_characters(build, either_kernels, filler, word):
    (hit,) = build("corpus", [filler * 80 + word + filler * 80, "other"]).query(word)
    assert highlighted(hit) == [word]
    assert 140 <= cell_len(hit.snippet) <= 210


@pytest.mark.parametrize("filler", ["filler words here", "слова для объёма", "it’s a café"])
def test_lines(build, either_kernels, filler):
    write("d/a.txt", f"\n\n{filler} key\r\n" + f"{filler}\n" * 496 + "the spare\nkey is here\n" + f"{filler}\n" * 50)
    write("d/b.txt", "other")
    hits = build("corpus", "d").query('"spare key"')
    assert (hits[0].line, hits[0].page, highlighted(hits[0])) == (500, None, ["spare key"])
    frame = hits.to_frame()
    assert frame["line"].tolist() == [500] and frame["page"].isna().all()


@pytest.mark.parametrize("accent", ["", "é"])
def test_pages(build, either_kernels, monkeypatch, accent):
    pages = ["", f"one{accent} ship", "storm two sea", f"level three{accent}", "four ship a b c storm", "five"]
    monkeypatch.setattr(stored, "_places_in", lambda store, segments, segment: [-1] * segments.size(segment))
    index = build("corpus", ["\f".join(pages), "other"])

    def passage(query):
        (hit,) = index.query(query)
        return hit.page, re.sub(" ?… ?", "", hit.snippet)

    assert passage("ship storm") == (5, pages[4])
    assert passage("two") == (3, pages[2])
    assert passage("ship one" + accent) == (2, pages[1])
    assert passage('"sea level"') == (3, f"{pages[2]} {pages[3]}")
