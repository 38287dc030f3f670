"""`word~`, `fuzzy` and the suggestions for words that a store lacks."""

import random

import pytest
from rapidfuzz.distance import OSA

from vsatool import NotFound, VsaError

from support import write

TEXTS = [
    "they recieve mail and recieve parcels",
    "we receive letters from many people in the town on most days",
    "she received a prize",
    "you receive parcels",
    "an orthogonal basis",
    "paid 12345 at noon",
]


def items(hits):
    return [hit.item for hit in hits]


def marked(hit):
    return [hit.snippet[start:stop] for start, stop in hit.highlights]


@pytest.fixture
def index(build):
    return build("corpus", write("texts.txt", "\n".join(TEXTS)))


def test_exact_matches_come_first(index, either_kernels):
    assert items(index.query("receive~")) == items(index.query("receive", fuzzy=True)) == [3, 1, 2, 0]
    first, *others = items(index.query("recieve~"))
    assert (first, set(others)) == (0, {1, 2, 3})
    assert items(index.query("receive parcels", fuzzy=True))[:2] == [3, 0]


def test_a_rare_misspelling_does_not_outrank_the_right_word(build):
    index = build("corpus", write("texts.txt", "\n".join(["recieve", *["receive it by post"] * 9, *["other"] * 9])))
    assert items(index.query("receve~", k="all")) == [*range(1, 10), 0]
    assert items(index.query("receve post", fuzzy=True, k="all")) == [*range(1, 10), 0]


def test_the_likeliest_spellings_come_before_other_forms(build):
    texts = ["user", "users", "useful", "filled", "filling", "field", "talked", "walking"]
    index = build("corpus", write("texts.txt", "\n".join(texts)))
    for query, expected in [("userful~", ["useful"]), ("fileld~", ["filled", "field"]), ("walked~", ["walking"])]:
        assert [hit.snippet for hit in index.query(query, k=len(expected))] == expected


def test_another_spelling_comes_before_a_slip(build):
    index = build("corpus", write("texts.txt", "my wife\nthe Wi-Fi is down again today"))
    assert items(index.query("wifi", fuzzy=True)) == [1, 0]


def test_a_typo_goes_with_operators(index):
    assert [marked(hit) for hit in index.query('"an orhtogonal~ basis"')] == [["an orthogonal basis"]]
    assert items(index.query("parcels -maill~")) == [3]
    assert items(index.query("+parcles -maill", fuzzy=True)) == [3, 0]
    assert items(index.query("teh", fuzzy=True)) == [1]
    assert items(index.query("teh orthagonal", fuzzy=True)) == [4]


def test_a_snippet_shows_the_nearest_spelling(build):
    index = build("corpus", ["block block block " + "and so on " * 40 + "black"])
    assert marked(index.query("black~")[0]) == ["black"]


def test_a_table_is_searched_in_every_column(build):
    index = build("table", write("t.csv", "title,note\nGreen hose,for a big garden\nBlack horse,on an old farm\n"))
    assert items(index.query("horse~")) == [1, 0]
    hits = index.query("blakc farn", fuzzy=True)
    assert items(hits) == [1]
    assert hits.marker.highlights("title", "Black horse") == [(0, 5)]
    assert items(index.query("note:gardne~")) == [0]


@pytest.mark.parametrize("query", ["elephant", "12346", "ot", '"orhtogonal"', "x" * 5000])
def test_what_is_no_slip_finds_nothing(index, query):
    with pytest.raises(NotFound):
        index.query(query, fuzzy=True)


def test_only_a_near_word_is_suggested(index):
    with pytest.raises(NotFound, match="closest is 'orthogonal'"):
        index.query("orhtogonal")
    with pytest.raises(NotFound, match=r"'elephant' is not in the store$"):
        index.query("elephant")


def test_vectors_refuse_typos(index):
    with pytest.raises(VsaError, match="fuzzy"):
        index.query("receive", fuzzy=True, measure="hamming")
    with pytest.raises(VsaError, match="no vector"):
        index.query("receive~", measure="hamming")


def test_every_word_within_reach_is_found_in_every_segment(build, small_shards, either_kernels):
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdжक", k=chance.randint(3, 8))) for _ in range(150)]
    index = build("corpus", write("texts.txt", "\n".join(words)), stem="none")
    for word in words[:40]:
        typed = "c" + word[1:]
        expected = {at for at, other in enumerate(words) if OSA.distance(typed, other) <= len(typed) // 3}
        try:
            found = set(items(index.query(f"{typed}~", k="all")))
        except NotFound:
            found = set()
        assert found == expected, typed


def test_a_count_of_slips_is_no_word_unless_the_text_has_it(build):
    index = build("corpus", ["a license", "part 2 of 1", "git reset HEAD~1", "head on"])
    assert items(index.query("licnese~2")) == items(index.query("+licnese~1")) == [0]
    assert items(index.query("HEAD~1")) == items(index.query('"HEAD~1"')) == [2]


def test_a_count_of_slips_limits_them(build):
    index = build("corpus", ["the harbour", "the barbour", "the barbous"])
    assert sorted(items(index.query("harbour~"))) == sorted(items(index.query("harbour~2"))) == [0, 1, 2]
    assert items(index.query("harbour~1")) == [0, 1]
    assert [line.match for line in index.concordance("harbour~1")] == ["harbour", "barbour"]
    assert {entry.word for entry in index.vocabulary(words="harbour~1")} == {"harbour", "barbour"}


def test_another_form_of_a_near_spelling_is_suggested(build):
    with pytest.raises(NotFound, match="closest is 'dictionaries'"):
        build("corpus", ["two dictionaries", "a list"]).query("dictonary")


def test_a_typo_finds_the_relatives_of_what_was_meant(build):
    index = build("corpus", ["Hausratversicherung", "eine Versicherung", "parseHTTPResponse", "respite"], stem="german")
    assert items(index.query("versicherng~")) == items(index.query("versicherng", fuzzy=True)) == [1, 0]
    assert items(index.query("respnse~"))[0] == items(index.query("respnse", fuzzy=True))[0] == 2
