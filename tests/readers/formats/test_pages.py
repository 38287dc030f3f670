"""PDF, HTML and subtitles."""

import pytest
from readers.extracting import extracted, fixture, pdf_of

from vsatool.readers.extractors.typesetting import plain_page
from vsatool.readers.extracts import PAGE_BREAK, Unreadable


def test_a_pdf_from_libreoffice():
    extract = extracted("a.pdf", fixture("harbour.pdf"))
    first, second, third = extract.text.split(PAGE_BREAK)
    assert "The breakwater shelters 1 forty boats." in first
    assert "north shallow" in second
    assert "Usually late October." in third
    assert extract.is_paged and extract.fields == {"title": "Harbour survey"}


def test_blank_and_scanned_pages_keep_their_numbers():
    extract = extracted("a.pdf", pdf_of([], [r"ONE\014TWO"], None, ["last"], title="untitled"))
    assert extract.text.split(PAGE_BREAK) == ["", "ONE TWO", "", "last"]
    assert extract.notes == ("page 3 is scanned, with no text",)
    assert extract.fields == {}


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        (["an inter-", "national treaty"], "international"),
        (["a well-", "known and well-known fact"], "a well-known"),
        (["the data of the base in a data-", "base or database"], "a database"),
        (["a user has defined a user-", "defined type"], "user-defined"),
        (["from Addison-", "Wesley"], "Addison-Wesley"),
    ],
)
def test_hyphens_at_the_ends_of_lines(lines, word):
    assert word in extracted("a.pdf", pdf_of(lines)).text


@pytest.mark.parametrize(
    ("typeset", "plain"),
    [
        ("oﬃce \x0cle e\x1bort", "office file effort"),
        ("Fran¸cois M¨uller it´s", "François Müller it´s"),
        ("ファ\r\nイルを 読む\r\nnow", "ファイルを読む\nnow"),
        ("서울\r\n부산", "서울\n부산"),
    ],
)
def test_typesetting_is_undone(typeset, plain):
    assert plain_page(typeset) == plain


def test_comments_and_forms():
    annotations = "<</Subtype/Text/Contents(check this)>><</Subtype/Widget/FT/Tx/V(Ann Lee)>><</Subtype/Widget/V/Off>>"
    assert extracted("a.pdf", pdf_of(["Name"], annotations=annotations)).text.split("\n") == [
        "Name",
        "check this",
        "Ann Lee",
    ]


@pytest.mark.parametrize(
    ("field", "shown"),
    [
        ("/FT/Tx/V(oak)", ["oak"]),
        ("/FT/Tx/V 102 0 R", ["elm"]),
        ("/FT/Ch/Ff 2097152/Opt[(oak)(ash)(elm)]/V[(oak)(elm)]", ["oak", "elm"]),
        ("/FT/Ch/Ff 131072/Opt[[(1)(oak)][(2)(ash)]]/V(2)", ["ash"]),
        ("/FT/Ch/Ff 393216/Opt[(oak)]/V(yew)", ["yew"]),
        ("/FT/Ch/Opt[(oak)]", []),
        ("/FT/Btn/V/Yes", []),
        ("/FT/Tx/Ff 8192/V(secret)", []),
    ],
)
def test_a_field_shows_the_value_that_it_inherits(field, shown):
    more = ["<</Subtype/Widget/Rect[0 0 99 99]/Parent 101 0 R>>", f"<</T(wood){field}/Kids[100 0 R]>>", "(elm)"]
    data = pdf_of(["Name"], annotations="100 0 R", catalog="/AcroForm<</Fields[101 0 R]>>", more=more)
    assert extracted("a.pdf", data).text.split("\n") == ["Name", *shown]


def test_a_comment_may_be_indirect_or_rich_text():
    comments = "<</Subtype/Text/Contents 100 0 R>><</Subtype/FreeText/RC(<body><p>a<b>sh</b></p></body>)>>"
    assert extracted("a.pdf", pdf_of(["Name"], annotations=comments, more=["(elm)"])).text == "Name\nelm\nash"


def test_the_stand_in_page_of_a_dynamic_form_is_not_indexed():
    with pytest.raises(Unreadable, match="XFA"):
        extracted("a.pdf", pdf_of(["Please wait"], catalog="/NeedsRendering true/AcroForm<</XFA[]>>"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [(fixture("locked.pdf"), "password"), (pdf_of(None, []), "a scan with no text"), (b"%PDF-1.4 cut", "damaged")],
    ids=["locked", "scan", "cut"],
)
def test_a_pdf_that_cannot_be_read(data, cause):
    with pytest.raises(Unreadable, match=cause):
        extracted("a.pdf", data)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>the <b>s</b>ea\n <i>level</i>&nbsp;caf&eacute;", "the sea level café"),
        ("a<br>b<div>c</div>d<table><tr><td>e<td>f</table><ul><li>g<li>h</ul>", "a\nb\nc\nd\ne\nf\ng\nh"),
        ("a</p>b</br>c", "a\nb\nc"),
        ("<style>p{}</style>a<script>if (a<b) '<p>'</script><template><p>x</template><!-- y -->b", "ab"),
        ('<script src="x"/><p>a</p></body></html>b', "a\nb"),
        ("<p>ファ\n  イル</p><p>本</p><pre>一\n二</pre>", "ファイル\n本\n一\n二"),
        ("<ruby>東<rt>とう</rt>京<rp>(</rp><rt>きょう</rt></ruby>へ", "東京へ"),
        ("treaty<sup><a>1</a></sup> m<sup>2</sup> 1<sup>st</sup>", "treaty 1 m2 1st"),
        ("<font>" * 1000 + "deep", "deep"),
        ("<p>" + "é" * 100_000, "é" * 100_000),
        ("", ""),
        ("<!-- only -->", ""),
    ],
    ids=range(12),
)
def test_what_a_browser_shows(markup, text):
    assert extracted("a.html", markup).text == text


def test_the_title_of_a_page():
    extract = extracted("a.html", "<svg><title>icon</title></svg><title>Sea &amp;\n sky</title>a<title>again</title>")
    assert (extract.text, extract.fields) == ("a", {"title": "Sea & sky"})


@pytest.mark.parametrize(
    ("head", "actual", "named"),
    [
        ('<meta charset="windows-1251">', "cp1251", "latin-1"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=KOI8-R">', "koi8-r", None),
        ('<?xml version="1.0" encoding="iso-8859-5"?>', "iso-8859-5", None),
        ('<!-- <meta charset="koi8-r"> --><meta charset=utf-8>', "utf-8", "cp1251"),
        ('<meta charset="koi8-r">', "utf-16", None),
        ('<meta charset="utf-16">', "utf-8", None),
        ('<meta charset="base64">', "utf-8", None),
        ("", "cp1251", "cp1251"),
    ],
)
def test_charsets(head, actual, named):
    assert extracted("a.html", f"{head}<p>море".encode(actual), named).text == "море"


def test_bytes_that_do_not_fit():
    assert extracted("a.html", "ő ".encode() + b"caf\xe9").text == "ő café"
    with pytest.raises(Unreadable, match="not valid as ascii"):
        extracted("a.html", b"caf\xe9", "ascii")


def test_a_page_nested_past_the_limit():
    with pytest.raises(Unreadable, match="nested past the limit"):
        extracted("a.html", "<b>" * 200_000 + "</i>" * 200_000)


def test_subrip():
    cues = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}we sail in\r\n1805\r\n\r\n"
    cues += "2\r\n0:0:3,0 --> 0:0:4,0\r\n<i>at dawn</i>"
    assert extracted("a.srt", cues.encode("utf-16")).text == "we sail in\n1805\nat dawn"


def test_webvtt():
    head = "WEBVTT\nKind: captions\n\nNOTE unseen\n\nSTYLE\n::cue {}\n\n"
    cues = "intro\n00:01.000 --> 00:02.000 line:0\n<v Ann>salt &amp; tar\n\n00:02.000 --> 00:03.000\nsalt &amp; tar\n"
    assert extracted("a.vtt", head + cues).text == "salt & tar\nsalt & tar"
    assert extracted("a.vtt", head + cues + "and<00:02.500><c> rope</c>").text == "salt & tar\nand rope"
