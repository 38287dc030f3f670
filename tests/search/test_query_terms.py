"""Wildcards in queries, snippets and cells, against a search of the words one by one."""

import random
import re

import pytest
from rapidfuzz.distance import LCSseq

from vsatool import NotFound, VsaError
from vsatool.core import limits
from vsatool.store.dictionary import Sieve, TermDictionary, sort_terms

from support import write

TEXTS = ["a long illness", "nessie is shy", "the witness left", "long kindness and darkness", "grey or gray"]


def highlighted(index, query):
    hits = index.query(query, k="all")
    return {hit.item: [hit.snippet[start:stop] for start, stop in hit.highlights] for hit in hits}


def test_a_corpus_shows_what_fits(build, either_kernels):
    index = build("corpus", write("texts.txt", "\n".join(TEXTS)))
    assert highlighted(index, "*ness") == {0: ["illness"], 2: ["witness"], 3: ["kindness", "darkness"]}
    assert highlighted(index, "*ness* -*kind*") == {0: ["illness"], 1: ["nessie"], 2: ["witness"]}
    assert highlighted(index, "Gr?y?") == {4: ["grey", "gray"]}
    assert highlighted(index, '"long *ness"') == {0: ["long illness"], 3: ["long kindness"]}
    assert highlighted(index, '"* long *"') == {0: ["a long illness"]}
    assert [found.match for found in index.concordance("*ness")] == ["illness", "witness", "kindness", "darkness"]
    assert not index.query('"left *"')
    with pytest.raises(NotFound, match=r"no word in the store fits '\*ill'"):
        index.query("*ill")


def test_a_table_shows_what_fits(build, either_kernels):
    index = build("table", write("texts.csv", "\n".join(["note", *TEXTS])))
    for query, expected in [('"long *ness"', {0: [(2, 14)], 3: [(0, 13)]}), ('note:"* long"', {0: [(0, 6)]})]:
        hits = index.query(query)
        assert {hit.item: hits.marker.highlights("note", hit.fields["note"]) for hit in hits} == expected


def random_word(chance, letters="bcéжệ", longest=4):
    return "".join(chance.choices(letters, k=chance.randint(1, longest)))


def test_phrases_of_patterns_find_what_a_regular_expression_does(build, either_kernels, small_shards):
    chance = random.Random(0)
    texts = [" ".join(random_word(chance) for _ in range(chance.randint(1, 6))) for _ in range(120)]
    index = build("corpus", write("texts.txt", "\n".join(texts)))
    assert len(index._records("query").records.segments) > 1
    for _ in range(150):
        places = [random_word(chance, "bcéжệ**?").rstrip("?") for _ in range(chance.randint(1, 3))]
        places = [place if place.strip("*?") else "*" for place in places]
        if set(places) == {"*"}:
            continue
        phrase = " ".join(places)
        rule = re.compile(r"\b" + phrase.replace("?", r"\w").replace("*", r"\w*") + r"\b")
        try:
            found = highlighted(index, f'"{phrase}"')
        except NotFound:
            found = {}
        assert set(found) == {number for number, text in enumerate(texts) if rule.search(text)}, phrase
        assert all(rule.match(marks[0]) for marks in found.values()), phrase


def test_a_sieve_keeps_the_words_with_a_long_common_subsequence(either_kernels):
    chance = random.Random(1)
    letters = "abcéжệ𐐨"  # of one to four bytes, whose last bytes differ
    words = sorted({random_word(chance, letters, 8) for _ in range(500)} | {"ab" * 40})
    dictionary = TermDictionary(sort_terms(words).data)
    for _ in range(60):
        sieve = Sieve(
            random_word(chance, letters, 6), chance.randrange(3), chance.randrange(4), chance.choice(["", "b"])
        )
        expected = []
        for word in words:
            common = LCSseq.similarity(word, sieve.letters)
            is_near = len(sieve.letters) - common <= sieve.most_lacking and len(word) - common <= sieve.most_extra
            if is_near and word.startswith(sieve.prefix):
                expected.append(word)
        ids, kept = dictionary.sieved(sieve)
        assert kept == expected == [words[number] for number in ids]
    assert dictionary.sieved(Sieve("ab" * 40, 0, 0))[1] == ["ab" * 40]


def test_patterns_past_a_limit_are_refused(build, monkeypatch):
    index = build("corpus", write("texts.txt", "\n".join(TEXTS)))
    monkeypatch.setattr(limits, "PATTERN_WORDS", 3)
    for query in ("*ness", "*a" * limits.PATTERN_CHARACTERS, "*a " * (limits.QUERY_PATTERNS + 1)):
        with pytest.raises(VsaError, match="limit of"):
            index.query(query)
