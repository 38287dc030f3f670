"""Word, PowerPoint, OpenDocument and EPUB. LibreOffice made the files called harbour from harbour.fodt."""

import pytest
from readers.extracting import extracted, fixture, zipped

from vsatool.core import limits
from vsatool.readers.extracts import Unreadable

COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def word_file(body, prologue=""):
    return zipped({"word/document.xml": f'{prologue}<document xmlns="urn:w"><body>{body}</body></document>'})


def linked_file(body, kind, content, media_type=""):
    """No part has its usual name, and the links are those of a strict file."""
    link = '<Relationship Id="1" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/{}" Target="{}"/>'
    main = '<Override PartName="/text/main.xml" ContentType="application/vnd.ms-word.document.macroEnabled.main+xml"/>'
    parts = {
        "[Content_Types].xml": f'<Types>{main}<Default Extension="dat" ContentType="{media_type}"/></Types>',
        "_rels/.rels": link.format("officeDocument", "/text/main.xml"),
        "text/main.xml": f"<document>{body}</document>",
        "text/_rels/main.xml.rels": link.format(kind, "../a%20part.dat"),
        "a%20part.dat": content,
        "word/footnotes.xml": "<p><t>no link leads here</t></p>",
    }
    return zipped(parts)


def flat_file(body, styles=""):
    spaces = f'xmlns="{ODF}:text:1.0" xmlns:o="{ODF}:office:1.0" xmlns:d="{ODF}:drawing:1.0" xmlns:x="urn:extension"'
    return f"<o:document {spaces}>{styles}<o:body>{body}</o:body></o:document>"


def book(spine, **more):
    items = "".join(f'<item id="{name}" href="text/{name}%20.xhtml"/>' for name in "abc")
    references = "".join(f'<itemref idref="{name}"/>' for name in spine)
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
        "book/all.opf": f"<package><title>Voyages</title>{items}{references}</package>",
        "book/text/a .xhtml": '<?xml version="1.0"?><html><title/><script/><p>arrival <![CDATA[<home>]]></p></html>',
        "book/text/b .xhtml": "<p>departure",
    }
    return zipped({**parts, **{f"META-INF/{name}.xml": content for name, content in more.items()}})


@pytest.mark.parametrize("suffix", ["docx", "odt", "fodt"])
def test_all_that_a_reader_sees_comes_once_and_whole(suffix):
    extract = extracted(f"harbour.{suffix}", fixture(f"harbour.{suffix}"))
    lines = [" ".join(line.split()).rstrip("0123456789") for line in extract.text.splitlines()]
    assert sorted(lines) == sorted(
        [
            *("Soundings", "The breakwater shelters forty boats.", "Except in a northerly gale."),
            *("We replaced the oak planks in spring.", "Dredging starts after the herring season ends."),
            *("Mind the cormorants", "Ask the ferryman first", "Usually late October."),
            *("port starboard", "bow stern, see the tide tables on page ", "berth", "depth", "north", "shallow"),
            *("Pilots' office header", "Printed on the quay"),
        ]
    )
    assert extract.fields == {"title": "Harbour survey"}


def test_word_leaves_out_codes_moves_and_hidden_runs():
    begin, separate, end = (f'<r><fldChar fldCharType="{mark}"/></r>' for mark in ("begin", "separate", "end"))
    inner = f"{begin}<r><instrText>REF x</instrText></r>{separate}<r><t>operand</t></r>{end}"
    field = f"{begin}<r><instrText>IF </instrText></r>{inner}{separate}<r><t>shown </t></r>{end}"
    moves = "<moveFrom><r><t>old </t></r></moveFrom><moveTo><r><t>new </t></r></moveTo>"
    hidden = "<r><rPr><vanish/></rPr><t>secret</t></r>"
    hyphens = "<r><t>x</t><noBreakHyphen/><t>ra</t><softHyphen/><t>y</t></r>"
    assert extracted("a.dotm", word_file(f"<p>{field}{moves}{hidden}{hyphens}</p>")).text == "shown new x-ray"


def test_parts_are_found_by_their_links():
    assert extracted("unnamed", linked_file("<p><t>body</t></p>", "header", "<p><t>top</t></p>")).text == "body\ntop"


@pytest.mark.parametrize(
    ("media_type", "chunk"),
    [
        ("text/html", "<p>caf&eacute;"),
        ("text/plain", "café".encode("utf-16")),
        ("application/rtf", r"{\rtf1 caf\'e9}"),
        ("message/rfc822", "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>caf=C3=A9"),
        ("application/xml", "<wordDocument><p><t>café</t></p></wordDocument>"),
        ("", word_file("<p><t>café</t></p>")),
    ],
    ids=range(6),
)
def test_an_imported_chunk_is_read_in_its_place(media_type, chunk):
    body = '<p><t>before</t></p><altChunk id="1"/><p><t>after</t></p><altChunk id="2"/>'
    extract = extracted("a.docx", linked_file(body, "aFChunk", chunk, media_type))
    assert extract.text == "before\ncafé\nafter"
    assert extract.notes == ("left out text that Word imports on opening the file: it is missing",)


@pytest.mark.parametrize(
    ("settings", "result", "shown"),
    [
        ("", "", "slate"),
        ('<default val="1"/>', "", "thatch"),
        ('<result val="0"/><default val="1"/>', "", "slate"),
        ('<result val="1"/>', '<fldChar fldCharType="separate"/><t>thatch</t>', "thatch"),
        ('<result val="7"/>', "", ""),
    ],
)
def test_a_drop_down_gives_its_value_once(settings, result, shown):
    choices = f'<ddList>{settings}<listEntry val="slate"/><listEntry val="thatch"/></ddList>'
    field = f'<fldChar fldCharType="begin">{choices}</fldChar>{result}<fldChar fldCharType="end"/>'
    assert extracted("a.docx", word_file(f"<p>{field}</p>")).text == shown


def test_a_deletion_may_stay_in_its_place():
    changes = '<tracked-changes><changed-region id="1"><deletion/></changed-region></tracked-changes>'
    paragraph = '<p>the <change-start change-id="1"/>old <change-end change-id="1"/><x:control>pier</x:control></p>'
    assert extracted("a.fodt", flat_file(changes + paragraph)).text == "the pier"


def test_open_slides_without_their_masters():
    master = "<o:master-page><d:frame><p>Click to add a title</p></d:frame></o:master-page>"
    slides = "<d:page><d:frame><p>Lamps</p></d:frame></d:page><d:page><d:frame><p>Keepers</p></d:frame></d:page>"
    assert extracted("a.fodp", flat_file(slides, master)).text == "Lamps\nKeepers"


def test_slides_come_in_the_order_shown_with_their_notes():
    links = '<Relationship Id="a" Target="slides/1.xml"/><Relationship Id="b" Target="/ppt/slides/2.xml"/>'
    parts = {
        "ppt/presentation.xml": '<all xmlns:r="urn:r"><sldId id="a" r:id="b"/><sldId id="b" r:id="a"/></all>',
        "ppt/_rels/presentation.xml.rels": f"<all>{links}</all>",
        "ppt/slides/1.xml": "<p><r><t>last</t></r></p>",
        "ppt/slides/2.xml": "<p><r><t>fir</t></r><r><t>st</t></r></p>",
        "ppt/slides/_rels/2.xml.rels": '<Relationship Type="urn:r/notesSlide" Target="../notes.xml"/>',
        "ppt/notes.xml": "<p><r><t>pause</t></r></p>",
    }
    assert extracted("a.pptx", zipped(parts)).text == "first\npause\nlast"


def test_a_book_follows_its_spine():
    extract = extracted("a.epub", book("babc"))
    assert extract.text == "departure\narrival <home>"
    assert extract.fields == {"title": "Voyages"}
    assert "lacks 1 of its chapters" in extract.notes[0]
    assert "forty boats" in extracted("a.epub", fixture("harbour.epub")).text


def test_a_hidden_font_is_not_drm():
    assert extracted("a.epub", book("b", encryption='<CipherReference URI="book/font.otf"/>')).text == "departure"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.epub", book("ab", encryption='<CipherReference URI="book/text/a%20.xhtml"/>'), "protected by DRM"),
        ("a.docx", COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "protected by a password"),
        ("a.odt", zipped({"META-INF/manifest.xml": "<all><encryption-data/></all>"}), "protected by a password"),
        ("A.DOC", COMPOUND_FILE, "an old binary Word file"),
        ("a.ppt", COMPOUND_FILE, "an old binary PowerPoint file"),
        ("a.docx", zipped({"other": "x"}), "damaged, or not a Word file"),
        ("a.docx", word_file("<p>"), "damaged"),
        ("a.docx", word_file("<t>&a;</t>", '<!DOCTYPE d [<!ENTITY a "aaaa">]>'), "declares entities"),
        ("a.docx", word_file("<p>" * 5000 + "</p>" * 5000), "nested past the limit"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_causes(name, data, cause):
    with pytest.raises(Unreadable, match=cause):
        extracted(name, data)


def test_an_outside_definition_is_not_read(tmp_path):
    definition = tmp_path / "outside.dtd"
    definition.write_text('<!ENTITY a "secret">')
    data = word_file("<p><t>plain&a;</t></p>", f'<!DOCTYPE document SYSTEM "{definition.as_uri()}">')
    assert extracted("a.docx", data).text == "plain"


def test_parts_count_together_towards_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MARKUP_BYTES", 1 << 20)
    part = "not XML " * 80_000
    with pytest.raises(Unreadable, match="limit of 1 MiB"):
        extracted("a.docx", linked_file(part, "footnotes", part))
    inner = word_file(" " * 400_000)
    [note] = extracted("a.docx", linked_file('<altChunk id="1"/>' * 3, "aFChunk", inner)).notes
    assert "limit of 1 MiB" in note


def test_a_tag_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "XML_TAG_BYTES", 1 << 20)
    assert len(extracted("a.docx", word_file(f"<p><t>{'a' * 3_000_000}</t></p>")).text) == 3_000_000
    with pytest.raises(Unreadable, match="a tag"):
        extracted("a.docx", word_file(f'<p a="{"a" * 3_000_000}"/>'))
