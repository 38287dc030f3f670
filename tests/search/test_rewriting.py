"""What a word finds with no flags, and what comes first."""

import random
import textwrap

import pytest

from vsatool import NotFound

from support import keys, write

PADDING = " and more words" * 300


@pytest.mark.parametrize(
    ("query", "wanted", "near_miss"),
    [
        ("glacier", "one glacier", "glaciers glaciers glaciers"),
        ("glaciers", "two glaciers", "glacier glacier glacier"),
        ("fête", "une fête", "fete fete"),
        ("fete", "a fete", "fête fête"),
        ("resume", "we resume", "résumé résumé"),
        ("Buße", "die Buße", "Busse Busse"),
        ("Busse", "die Busse", "Buße Buße"),
        ("ελλαδα", "ΕΛΛΑΔΑ", "Ελλάδα"),
        ("كتب", "كتب", "كَتَبَ"),
        ("mid-1990s", "the mid-1990s", "1990s, 1990s or 1990s"),
        ("read_csv", "call read_csv", "csv to read, or csv to read"),
        ("京都", "京都に行く", "都に京と都の京"),
        ("부산", "부산에서", "산과 부와 산의 부"),
        ("as it is", "leave it as it is", "is it as, is it as"),
    ],
)
def test_what_was_typed_comes_before_any_near_miss(build, query, wanted, near_miss):
    index = build("corpus", [near_miss, "unrelated", wanted + PADDING])
    assert keys(index.query(query)) == ["3", "1"]


CODES = [
    ("CVE-2023-0001", "CVE-2023-0002 and CVE-2021-0001"),
    ("2025-06-12", "2025-06-24 12:00"),
    ("9.99.1", "9.1.99"),
    ("2.7", "7 of 2"),
    ("9.99.1", "rows 9, 99, 1"),
    ("10.0.0.7", "10.0.0.1 port 7"),
    ("bob@example.org", "ann@example.org and bob"),
]


@pytest.mark.parametrize(("code", "pieces"), CODES)
def test_a_code_finds_only_the_texts_that_hold_it(build, code, pieces):
    texts = [f"see {pieces}", f"see ({code}).", "see another"]
    assert keys(build("corpus", texts).query(code)) == ["2"]
    index = build("corpus", [texts[0], texts[2]])
    assert keys(index.query(code)) == []
    hits = index.query(f"another {code}")
    assert (keys(hits), hits.notes) == (["2"], (f"no document has '{code}'",))


@pytest.mark.parametrize(("query", "pieces"), [("Boeing-747", "a 747 by Boeing"), ("1990-1995", "1990 to 1995")])
def test_what_may_be_prose_is_a_code_only_by_itself(build, query, pieces):
    index = build("corpus", ["prices", f"prices of {pieces}"])
    hits = index.query(query)
    assert (keys(hits), hits.notes) == ([], (f"no document has '{query}'",))
    assert keys(index.query(f"{query} prices")) == ["2", "1"]


@pytest.mark.parametrize("query", ["U.S.-China", "red/green/blue", "100-year", "St.Louis"])
def test_joined_words_are_no_code(build, query):
    assert keys(build("corpus", ["a green year in China for Louis", "another"]).query(query)) == ["1"]


def test_a_lone_letter_of_kana_or_thai_makes_no_hit(build):
    index = build("corpus", ["いぬがすき", "ぬのといす", "ปลาทอง", "ลองทาป"])
    assert keys(index.query("いぬ")) == ["1"]
    assert keys(index.query("ปลา")) == ["3"]
    assert keys(index.query("いぬをかう"))[0] == "1"


@pytest.mark.parametrize("seed", range(3))
def test_a_run_of_characters_finds_first_what_grep_finds(build, small_shards, seed):
    chance = random.Random(seed)
    texts = ["".join(chance.choices("あいうカキー山川서울", k=chance.randrange(1, 60))) for _ in range(60)]
    index = build("corpus", texts)
    for _ in range(30):
        text = chance.choice(texts)
        start = chance.randrange(len(text))
        run = text[start : start + chance.randint(1, 4)]
        holders = {str(number) for number, other in enumerate(texts, 1) if run in other}
        assert set(keys(index.query(run, k=len(holders)))) == holders, run


def test_capitals_keep_a_stop_word_beside_its_neighbour(build):
    index = build("corpus", ["a vitamin", "lack of vitamin A harms the eyes", "a pill"])
    assert keys(index.query("vitamin A")) == ["2", "1"]
    assert keys(index.query("vitamin a")) == ["1", "2"]


def test_languages_that_differ_by_a_sign(build):
    index = build("corpus", ["in C", "in C++", "in C#"])
    assert [keys(index.query(name)) for name in ("c", "C++", "c#")] == [["1"], ["2"], ["3"]]


def test_a_stemmer_that_needs_accents_still_takes_words_without(build):
    index = build("corpus", ["elle a chanté", "ils aiment chanter", "les chansons sont chantées"], stem="french")
    assert set(keys(index.query("chantée"))) == {"1", "2", "3"}
    assert "3" in keys(index.query("chantees"))


def test_proximity_takes_other_forms_only_if_a_language_was_named(build):
    texts = ["sea levels", "the Straße der Stadt"]
    with pytest.raises(NotFound, match="closest is 'levels'"):
        build("corpus", texts).proximity("sea level")
    assert keys(build("corpus", texts).proximity("STRASSE STADT")) == ["2"]
    assert keys(build("corpus", texts, stem="english").proximity("sea level")) == ["1"]


def test_a_field_that_few_fill_does_not_make_a_word_common(build):
    lines = ['{"text": "a comet"}', '{"text": "a star", "title": "comet"}', *['{"text": "a star"}'] * 3]
    with open("sky.jsonl", "w") as file:
        file.write("\n".join(lines))
    assert keys(build("corpus", "sky.jsonl").query("comet star"))[:2] == ["2", "1"]


def test_prose_without_blank_lines_is_not_cut_within_a_sentence(build, small_shards):
    sentence = "The keeper climbed the long stair of the tower every night to light the great lamp"
    paragraphs = [textwrap.fill(f"{sentence}, and on night {number} he stayed.", 44) for number in range(40)]
    index = build("corpus", write("tale.txt", "\n".join(paragraphs)))
    assert keys(index.query(f'"{sentence}"', k=99)) == [str(1 + 3 * number) for number in range(40)]
    titles = [f"a study of the tides of the northern sea, part {number}" for number in range(40)]
    assert len(build("corpus", write("titles.txt", "\n".join(titles)))) == 40


@pytest.mark.parametrize("ignore", [(), ("size",)])
def test_a_longer_path_must_lead_to_the_very_file(build, ignore):
    write("notes/a.txt", "rent due")
    write("notes/b.txt", "rent paid")
    write("elsewhere/a.txt", "rent is overdue")
    index = build("corpus", "notes", ignore=ignore)
    assert keys(index.query(like="notes/a.txt")) == ["b.txt"]
    for path in ("elsewhere/a.txt", "nowhere/a.txt"):
        with pytest.raises(NotFound, match="no document"):
            index.query(like=path)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("2.5.1", "get v2.5.1"),
        ('"2.5.1"', "get v2.5.1"),
        ("v2.5.1", "get 2.5.1"),
        ("2025-06-12", "at 2025-06-12T08:30:00Z"),
        ("wifi", "the Wi-Fi"),
        ("+wifi", "the Wi-Fi"),
        ("emails", "an e-mail"),
        ("usa", "the U.S.A."),
        ("Wi-Fi", "the wifi"),
        ("U.S.A.", "the USA"),
    ],
)
def test_other_spellings(build, query, text):
    hits = build("corpus", ["unrelated", text]).query(query)
    assert (keys(hits), hits.notes) == (["2"], ())
    assert hits[0].highlights


def test_the_typed_spelling_comes_first(build):
    index = build("corpus", ["wifi in the U.S.A.", "Wi-Fi in the USA", "fi wi"])
    assert keys(index.query("Wi-Fi")) == ["2", "1", "3"]
    assert keys(index.query("USA")) == ["2", "1"]


@pytest.mark.parametrize("query", ["atypical", "2023", "1.5", "fiwi"])
def test_what_is_no_other_spelling(build, query):
    with pytest.raises(NotFound, match=r"is not in the store|no document has"):
        build("corpus", ["a typical 20 23", "15 wi fi"]).query(query)


def test_one_message_for_a_run_of_characters(build, cli):
    build("corpus", ["ปลาทอง", "海上"])
    for run, status in [("แมวดำ", 1), ("ทองปอ", 0), ("าป", 1), ("上海", 0)]:
        [line] = cli(f"query corpus.vsa {run}", status).err.splitlines()
        assert "side by side" in line
    assert "'上海'" in line


def test_no_suggestion_for_an_excluded_word(build):
    index = build("corpus", ["storm at sea"])
    assert index.query("sea -strom").notes == ("the word 'strom' is not in the store",)
