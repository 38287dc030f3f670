"""A word finds the names and compounds that hold it, and its spellings with umlauts."""

import random
from collections import Counter

import pytest

from vsatool import NotFound

from support import keys, write


def found(index, query):
    try:
        return keys(index.query(query, k=999))
    except NotFound:
        return []


@pytest.mark.parametrize(
    ("query", "word", "stem"),
    [
        ("invoice", "parseInvoiceTotal", None),
        ("invoices", "parseInvoiceTotal", None),
        ("+parse", "parseInvoiceTotal", None),
        ("parseinvoicetotal", "parseInvoiceTotal", None),
        ("server", "HTTPServer", None),
        ("http", "HTTPServer", None),
        ("id", "getUserID", None),
        ("decode", "utf8Decode", None),
        ("übersicht", "zeigeÜbersicht", None),
        ("invoice", "InvoiceParser’s", None),
        ("iphone", "iPhone", None),
        ("RotatingFile", "RotatingFileHandler", None),
        ("HttpRequest", "XMLHttpRequest", None),
        ("httprequest", "newXMLHttpRequestFor", None),
        ("isValid", "isValidEmail", None),
        ("*strasse", "Hauptstraße", "german"),
        ("hauptstrass*", "Hauptstraße", "german"),
        ("stra?e", "Straße", "german"),
        ("gr?sse", "Größe", "german"),
        ("McDonald", "McDonald", None),
        ("krueger", "Krüger", None),
        ("Krüger", "Krueger", None),
        ("mueller", "Müller", "german"),
        ("aarhus", "Århus", "danish"),
        ("Ålborg", "Aalborg", None),
        ("soeren", "Søren", None),
        ("feuerloescher", "Feuerlöscher", None),
        ("versicherung", "Hausratversicherung", "german"),
        ("versicherung", "Versicherungsvertrag", "german"),
        ("versicherung", "Lebensversicherungsgesellschaft", "german"),
        ("zeitung", "Tageszeitungen", "german"),
        ("haus", "Krankenhäuser", "german"),
        ("straße", "Hauptstraße", "german"),
        ("verzekering", "autoverzekering", "dutch"),
        ("huis", "ziekenhuis", "dutch"),
        ("försäkring", "hemförsäkringen", "swedish"),
        ("forsikring", "bilforsikring", "norwegian"),
        ("vakuutus", "kotivakuutus", "finnish"),
    ],
)
def test_a_relative_is_found_and_marked(build, query, word, stem):
    hits = build("corpus", ["xyz", f"abc {word} def"], stem=stem).query(query)
    assert (keys(hits), hits.notes) == (["2"], ())
    assert [hits[0].snippet[start:stop] for start, stop in hits[0].highlights] == [word]


@pytest.mark.parametrize(
    ("query", "text", "stem"),
    [
        ("donald", "McDonald", None),
        ("ph", "PhD", None),
        ("FileRotating", "RotatingFileHandler", None),
        ("tatingFile", "RotatingFileHandler", None),
        ("*maße", "Biomasse", "german"),
        ("ls", "URLs", None),
        ("voice", "parseInvoiceTotal", None),
        ('"invoice"', "parseInvoiceTotal", None),
        ("poet", "pot pots", None),
        ("pot", "poet", None),
        ("krueger", "Kruger", None),
        ("surance", "homeinsurance", None),
        ("rat", "Beratung Apparat Pirat", "german"),
        ("eis", "Reise Preis Kreis Beweis", "german"),
        ("ende", "spannende Legende", "german"),
        ("sicherung", "Versicherung", "german"),
        ("ring", "verzekering", "dutch"),
    ],
)
def test_what_is_no_relative(build, query, text, stem):
    assert found(build("corpus", ["xyz", text], stem=stem), query) == []


def test_a_short_part_needs_a_word_beside_it(build):
    assert found(build("corpus", ["die Haustür", "das Haus", "natürlich"], stem="german"), "tür") == ["1"]


def test_the_whole_word_comes_first_and_only_it_is_excluded(build):
    index = build("corpus", ["javaCode javaCode script", "java script" + " filler" * 50, "other"])
    assert found(index, "java") == ["2", "1"]
    assert found(index, "script -java") == ["1"]


def test_a_name_and_its_words_find_each_other(build):
    index = build("corpus", ["the total was high", "call parseInvoiceTotal", "an invoice", "read_user_name"])
    assert found(index, "parse invoice total")[0] == "2"
    assert found(index, "readUserName") == ["4"]


def test_cells(build):
    index = build("table", write("t.csv", "call,status\nparseInvoice(x) now,NotPaid\nclose it now,Paid\n"))
    hits = index.query("invoice")
    assert hits.marker.highlights("call", hits[0].fields["call"]) == [(0, 12)]
    assert len(index.query("status:paid")) == 1


@pytest.mark.parametrize("seed", range(3))
def test_parts_are_found_in_every_segment_and_are_not_counted(build, small_shards, seed):
    chance = random.Random(seed)
    words = ["parse", "total", "river", "stone", "cloud", "amber", "north"]
    texts = [[chance.sample(words, chance.randint(1, 3)) for _ in range(2)] for _ in range(200)]
    names = [[first + "".join(map(str.title, others)) for first, *others in text] for text in texts]
    index = build("corpus", [" ".join(text) for text in names])
    for word in words:
        holders = {str(number) for number, text in enumerate(texts, 1) if word in text[0] + text[1]}
        assert set(found(index, word)) == holders
    counts = Counter(name.lower() for text in names for name in text)
    assert {row.word: row.count for row in index.vocabulary(k=999)} == counts
