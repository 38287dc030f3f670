import pytest
from readers.extracting import extracted

from vsatool.readers.extracts import Unreadable

from support import write


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<a>the <hi rend="x">g</hi>rey\n water</a>', "the grey water"),
        ("<a><b>Ann</b><c>Lee</c></a>", "Ann\nLee"),
        ("<a>by <b>Ann</b><c>Lee</c><lb/>of<item>Hull</item></a>", "by Ann Lee of Hull"),
        ('<p>grey<note>sic</note> wa\n <lb break="no"/>ter</p>', "grey water\nsic"),
        ("<p>in <choice><sic>teh</sic><corr>the</corr></choice> sea</p>", "in the sea\nteh"),
        ("<a>cr&#232;<!-- x -->me <![CDATA[<p>tea</p>]]></a>", "crème tea"),
        ('<!DOCTYPE a SYSTEM "a.dtd" [<!ENTITY co "Acme">]><a>&co; caf&eacute;</a>', "Acme café"),
        ('<all><sms body="Hello"/></all>', "Hello"),
        ('<bean class="org.Foo">\n<set xmlns:a="a" a:name="x" style="y"/></bean>', "org.Foo\nx"),
        ('<a id="a1"><p class="very wide">tea</p></a>', "tea"),
    ],
)
def test_text(markup, text):
    assert extracted("a.xml", markup).text == text


@pytest.mark.parametrize("encoding", ["shift_jis", "koi8-r", "utf-16", "utf-8"])
def test_declared_encodings(encoding):
    assert extracted("a.xml", f'<?xml version="1.0" encoding="{encoding}"?><a>чай</a>'.encode(encoding)).text == "чай"


@pytest.mark.parametrize("markup", ["<e>a</e>\n<e>walrus</e>", "<r>walrus&nbsp;x</r>", "<r>A & B</r>", "<r>walrus"])
def test_what_cannot_be_parsed_is_plain_text(markup):
    extract = extracted("a.xml", markup)
    assert (extract.text, extract.notes) == (markup, ("its XML cannot be parsed, and was read as plain text",))


def test_binary_xml_is_refused():
    with pytest.raises(Unreadable):
        extracted("a.xml", b"\3\0\x08\0walrus")


def test_a_tei_header_gives_fields(build):
    statement = "<title>The <hi>Mill</hi></title><author><forename>Ann</forename><surname>Lee</surname></author>"
    header = f"<teiHeader><fileDesc><titleStmt>{statement}</titleStmt><p>licence</p></fileDesc></teiHeader>"
    path = write("a.xml", f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{header}<text><p>grey water</p></text></TEI>')
    [hit] = build("corpus", path).query("author:lee water")
    assert (hit.fields["title"], hit.fields["author"], hit.snippet) == ("The Mill", "Ann Lee", "grey water")


def test_entities_are_guarded():
    other = write("other.txt", "elsewhere").resolve()
    assert extracted("a.xml", f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other}">]><a>x &e;</a>').text == "x"
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    with pytest.raises(Unreadable):
        extracted("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a b="&e10;">&e10;</a>')
