"""Marks, capitals and the separators of numbers, which only the text itself shows."""

import pytest

from vsatool import NotFound
from vsatool.search import word_search

from support import keys, write

PADDING = " filler" * 30


@pytest.mark.parametrize(
    ("query", "wanted", "near_miss"),
    [
        ("#urgent", "a leak #Urgent", "urgent urgent page#urgent"),
        ("@robin", "ask (@robin)", "robin bob@robin.org #robin"),
        ("#to-read", "a book #to-read", "to read"),
        ("leak #urgent", "a leak #urgent", "leak urgent"),
        ("invoice May", "invoice for May", "you may invoice"),
        ("May invoice", "May: an invoice", "you may invoice"),
        ("ask Will", "Will's turn to ask", "we will ask"),
        ("tariffs US", "the US sets tariffs", "tariffs hurt us"),
        ("The Who concert", "a concert by The Who", "Who likes the concert"),
        ("The Who", "songs by The Who", "who is the one"),
        ("12500", "paid 12500", "paid 12,500"),
        ("12,500", "paid 12,500", "paid 12500"),
    ],
)
def test_what_was_typed_comes_first(build, query, wanted, near_miss):
    assert keys(build("corpus", [near_miss, "unrelated", wanted + PADDING, *["x" + PADDING] * 9]).query(query)) == [
        "3",
        "1",
    ]


def test_a_mark_in_quotes_is_required_if_any_record_has_it(build):
    index = build("corpus", ["urgent leak", "#urgent gate"])
    assert keys(index.query('"#urgent"')) == ["2"]
    assert keys(index.query("leak gate -#urgent")) == ["1"]
    assert keys(index.query("#leak")) == ["1"]


def test_a_mark_in_a_cell(build):
    index = build("table", write("t.csv", "note\nthe gate is urgent\nring the plumber about the leak #urgent\n"))
    assert "#" in index.query("#urgent")[0].fields["note"]


@pytest.mark.parametrize(
    "query", ["The storm", "What is a storm", "storm. What now", "can I storm", "What Is The Storm"]
)
def test_capitals_by_chance_leave_a_stop_word_out(build, query):
    assert keys(build("corpus", ["storm", "see The end, What Is it, said I"]).query(query)) == ["1"]


def test_a_large_store_takes_a_name_in_any_case(build, monkeypatch):
    monkeypatch.setattr(word_search, "_MOST_WORDS_READ", 0)
    assert keys(build("corpus", ["invoice June", "invoice May", "other"]).query("invoice May")) == ["2", "1"]


@pytest.mark.parametrize(
    "spellings",
    [
        ["12500", "12,500", "12.500", "12 500", "12\u202f500", "12'500"],
        ["1234.5", "1.234,5", "1,234.5", "1234,5"],
        ["1250000", "1,250,000", "12,50,000"],
    ],
)
def test_each_spelling_of_a_number_finds_the_others(build, spellings):
    index = build("corpus", [f"paid {spelling}, twice" for spelling in spellings])
    for spelling in spellings:
        assert len(index.query(spelling)) == len(spellings), spelling


@pytest.mark.parametrize("text", ["12, 500", "12,500,000", "3,12,500", "12-500", "12. 500", "0.12 500"])
def test_what_is_another_number(build, text):
    with pytest.raises(NotFound, match="is not in the store"):
        build("corpus", [text, "other"]).query("12500")


def test_a_word_store_says_how_it_cut_a_word(build):
    index = build("te", ["send an e-mail or an email to the U.S. today"] * 5)
    assert index.query("e-mail").notes == ("- only parts words, so 'e-mail' was read as 'e mail'; try email",)
    assert index.query("U.S.").notes == (". only parts words, so 'U.S.' was read as 'u s'",)


@pytest.mark.parametrize("tag", ["#urg*", "#*gent", "#urg?nt", "#urgnet~", "#urgnet~2", "@rob*", "#to-re*"])
def test_a_mark_counts_before_a_pattern(build, tag):
    index = build("corpus", ["leak urgent #work bob@robin.org to read", "leak #Urgent @robin #to-read" + PADDING])
    assert keys(index.query(tag)) == ["2", "1"]
    assert keys(index.query(f"+{tag}")) == ["2"]
    assert keys(index.query(f"leak -{tag}")) == ["1"]


def test_a_number_under_an_operator_has_other_spellings_unless_it_is_quoted(build):
    index = build("corpus", ["paid 1,234.50", "paid 1234.50", "paid 50"])
    assert keys(index.query("+1234.50")) == ["2", "1"]
    assert keys(index.query("paid -1234.50")) == ["3"]
    assert keys(index.query('"1234.50"')) == ["2"]


def test_a_word_store_says_that_each_ideograph_is_a_word(build):
    index = build("te", ["我们去北京看京剧"] * 5)
    assert index.query("北京").notes == ("each ideograph is a word, so '北京' was read as '北 京', in any order",)
    assert index.query("北 京").notes == ()


@pytest.mark.parametrize(
    ("query", "wanted", "parted"),
    [
        ("北京", "去北京。", "东北。京剧很好听"),
        ("北京", "去北\n京", "东北\n（京剧）"),
        ("北京大学", "东北，京。北京大学", "在北京，大学很多"),
        ("2008北京", "2008 北京", "2008北、京"),
        ("大人", "\u2f24\u2f08", "\u2f24，\u2f08"),
        ("ガス", "ｶﾞｽ", "マンガ、スキー"),
        ("서울", "서울에", "에서. 울다"),
        ("น้ำปลา", "น้ำ\u200bปลา", "น้ำ, ปลา"),
        ("哈哈哈", "哈，哈哈哈哈", "哈哈！哈哈"),
    ],
)
def test_punctuation_parts_characters(build, query, wanted, parted):
    index = build("corpus", [parted, wanted + PADDING])
    assert keys(index.query(f'"{query}"')) == keys(index.query(f"+{query}")) == ["2"]
    assert keys(index.query(query))[0] == "2"
    assert [line.key for line in index.concordance(query)] == ["2"]


def test_punctuation_that_was_typed_may_part_characters(build):
    index = build("corpus", ["东北。京剧", "other"])
    assert keys(index.query('"东北。京剧"')) == ["1"]
    assert [line.match for line in index.concordance("东北。京剧")] == ["东北。京剧"]
    assert "side by side" in index.query('"北京"').notes[0]


def test_a_cell_is_checked_for_punctuation_too(build):
    index = build("table", write("t.csv", "id,note\na,东北。京剧\nb,去北京\n"), key="id", type={"note": "text"})
    assert keys(index.query('note:"北京"')) == ["b"]


def test_the_unit_inch_is_quoted(cli):
    write("t.csv", "name,width\na,3 in\nb,4 in\nc,2 ft\n")
    assert "the unit is 'in'" in cli("index-table t.csv -o t.vsa").err
