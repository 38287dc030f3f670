"""One mail message. The standard library writes most of them."""

import base64
import random
from email.header import Header
from email.message import EmailMessage, Message
from email.utils import formataddr

import pytest
from asn1crypto import cms
from readers.extracting import extracted, extractor_for, fixture

from vsatool.readers.extracts import PAGE_BREAK, Unreadable


def message(body, subject="", **options):
    mail = EmailMessage()
    if subject:
        mail["Subject"] = subject
    mail.set_content(body, **options)
    return mail


def read(mail):
    return extracted("a.eml", bytes(mail))


def attach(mail, name, data):
    mail.add_attachment(data, "application", "octet-stream", filename=name)


def test_fields():
    subject = "Réunion über 東京の天気について " * 4 + "end"
    mail = Message()
    mail["Subject"] = Header(subject, "utf-8")
    mail["From"], mail["To"] = formataddr(("Zoë", "zoe@example.org")), "a@example.org, b@example.org"
    mail["Date"] = "Mon, 4 Jan 2021 09:00:00 +0100"
    assert read(mail).fields == {
        "from": "Zoë <zoe@example.org>",
        "to": "a@example.org, b@example.org",
        "subject": subject,
        "title": subject,
        "date": "2021-01-04T09:00:00+01:00",
    }


@pytest.mark.parametrize(
    ("header", "subject"),
    [
        ("café =?koi8-r?b?zc/SxQ==?=".encode(), "café море"),
        (b"caf\xe9", "café"),
        (b"=?utf-8?q?caf=C3?=\n =?UTF-8?q?=A9?= noir", "café noir"),
        (b"=?x-unknown?q?caf=E9?=", "café"),
        (b"=?utf-7?q?a+2AA-?=", "a?"),
        (b"=?utf-8?b?a?=", "=?utf-8?b?a?="),
        (b"=?utf-8?q?caf=C3?= =?utf-8?q?=A9?= =?utf-8?b?A?= =?utf-8?q?na=C3=AFve?=", "café =?utf-8?b?A?= naïve"),
    ],
)
def test_odd_headers(header, subject):
    extract = extracted("a.eml", b"Date: some day\nSubject: " + header + b"\n\nbody")
    assert extract.fields == {"subject": subject, "title": subject}


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize(("charset", "text"), [("koi8-r", "море"), ("iso-2022-jp", "東京"), ("utf-7", "café")])
@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_charsets(charset, text, cte, subtype):
    assert read(message(text, charset=charset, cte=cte, subtype=subtype)).text == text


def test_flowed_text():
    assert read(message("inter \nnational", params={"format": "flowed", "delsp": "yes"})).text == "international"


def test_an_alternative_adds_only_what_it_alone_says():
    mail = message("the *budget* is\napproved <https://example.org/a/b/c/d/e>\n\nonly in plain text")
    mail.add_alternative("<p>the <b>budget</b> is approved", subtype="html")
    assert read(mail).text == "the budget is approved\n\nonly in plain text"


def test_attachments():
    mail = message("see these")
    attach(mail, "Übersicht.docx", fixture("harbour.docx"))
    attach(mail, "scan", fixture("harbour.pdf"))
    attach(mail, "locked.pdf", fixture("locked.pdf"))
    attach(mail, "list.txt", b"rope and tar")
    attach(mail, "photo.jpg", b"\xff\xd8\xff pixels")
    attach(mail, "old.eml", bytes(message("an attached file", cte="base64")))
    mail.add_attachment(message("a forwarded note", "Earlier"))
    extract = read(mail)
    for text in ("see these", "Übersicht.docx", "rope and tar", "photo.jpg", "an attached file", "Earlier", "a forw"):
        assert text in extract.text
    assert extract.text.count("forty boats") == 2
    assert "pixels" not in extract.text and PAGE_BREAK not in extract.text
    [note] = extract.notes
    assert "locked.pdf" in note and "password" in note


def test_a_forwarded_message_in_base64():
    head = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    assert extracted("a.eml", head + base64.encodebytes(b"Subject: Earlier\n\nnote")).text == "Earlier\n\nnote"


def test_an_encrypted_body_is_a_note():
    extract = extracted("a.eml", b"Subject: Plans\nContent-Type: application/pkcs7-mime\n\nMIAGCSqG")
    assert extract.text == "" and "encrypted" in extract.notes[0]


def in_cms(kind, content, name="smime.p7m"):
    inner = {"content_type": "data", "content": content}
    signed = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    wrapper = cms.ContentInfo({"content_type": kind, "content": signed if kind == "signed_data" else None})
    mail = message("")
    attach(mail, name, wrapper.dump())
    return read(mail)


def test_a_signature_is_unwrapped_and_encryption_is_reported():
    assert in_cms("signed_data", bytes(message("café", cte="base64"))).text == "café"
    assert "forty boats" in in_cms("signed_data", fixture("harbour.pdf"), "deed.pdf.p7m").text
    armoured = read(message("-----BEGIN PGP MESSAGE-----\n\nhQEMA\n-----END PGP MESSAGE-----"))
    for extract in (in_cms("enveloped_data", b""), armoured):
        assert (extract.text, extract.notes) == ("", ("left out a part that is encrypted",))


@pytest.mark.parametrize(
    "headers",
    [
        "Content-Type: text/plain; charset=koi8-r (Cyrillic (old))\nContent-Transfer-Encoding: BASE64 ",
        'content-type: TEXT/PLAIN (a; b)\n\tcharset = "KOI8-R"\nContent-Transfer-Encoding:\n (c) base64;',
        'Content-Type : text/plain, charset=koi8-r\nContent-Transfer-Encoding : "base64"',
        "X-Note: folded\nwith no indent\nContent-Type: text/plain;\ncharset=koi8-r\nContent-Transfer-Encoding: base64",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_sloppy_headers(headers, line_end):
    assert extracted("a.eml", f"{headers}\n\nzc/SxQ==\n".replace("\n", line_end)).text == "море"


@pytest.mark.parametrize("parameter", ["", "; boundary=wrong"])
def test_a_boundary_is_found_in_the_body(parameter):
    body = "--b\nContent-Transfer-Encoding: base64\n\ncm9wZQ==\n--b--\n"
    assert extracted("a.eml", f"Content-Type: multipart/mixed{parameter}\n\n{body}").text == "rope"


def test_an_untrue_charset_is_reported():
    [note] = extracted("a.eml", "Content-Type: text/plain; charset=gb2312\n\n票 ").notes
    assert "do not fit its charset" in note


def test_brackets_in_a_name_are_no_comment():
    for name in ("plan (1).txt", '"plan (1) b; c=d"'):
        assert extracted("a.eml", f"Content-Type: text/plain; name={name}\n\n").text == name.strip('"')


def test_base64_that_cannot_be_undone_is_not_indexed():
    with pytest.raises(Unreadable, match="cut short"):
        extracted("a.eml", "Content-Transfer-Encoding: base64\n\nzc/Sx")


@pytest.mark.parametrize("name", ["12", "saved.txt", "7.emlx", "7.partial.emlx"])
def test_the_content_tells_a_message(name):
    data = bytes(message("café", cte="base64"))
    apple = b"%-10d\n%s<?xml version='1.0'?><plist><key>flags</key></plist>\n" % (len(data), data)
    assert extracted(name, data).text == extracted(name, apple).text == "café"


@pytest.mark.parametrize(
    "text",
    [
        b"From: Ann\nTo: Bob\nRe: rope\n\nBuy some.",
        b"Date: today\nServer: ours\nContent-Type: text/html\n\n",
        b"INFO: sending\nit failed for\nFrom: ann@example.org\nMessage-ID: 2",
        b"12\n13",
    ],
)
def test_a_memo_is_no_message(text):
    assert extractor_for("memo", text) is None


def test_an_attachment_that_apple_keeps_apart_is_reported():
    extract = extracted("a.emlx", "70\nContent-Type: application/pdf; name=a.pdf\nX-Apple-Content-Length: 9\n\n\n")
    assert extract.text == "a.pdf" and "Apple Mail keeps it apart" in extract.notes[0]


def test_a_binary_file_is_no_message():
    with pytest.raises(Unreadable, match="not a mail message"):
        extracted("a.eml", b"\xd0\xcf\x11\xe0" + bytes(100))


def test_limits():
    with pytest.raises(Unreadable, match="nested past the limit"):
        extracted("a.eml", b"Content-Type: message/rfc822\n\n" * 5000)
    with pytest.raises(Unreadable, match="Content-Type passes the limit"):
        extracted("a.eml", b'Content-Type: text/plain; a="' + b";" * 100_000 + b"\n\nbody")
    attached = extracted("a.eml", b"Subject: top\nContent-Type: application/x; name=a.eml\n\n" * 5000)
    assert attached.text.startswith("a.eml\n\ntop") and "nested past the limit" in attached.notes[0]


def test_damage_is_never_a_crash():
    mail = message("plain é", "Réunion")
    mail["Date"] = "Mon, 4 Jan 2021 09:00:00 +0100"
    mail.add_alternative("<p>rich é", subtype="html")
    attach(mail, "Übersicht " * 9 + ".txt", b"rope")
    mail.add_attachment(message("note", "Earlier"))
    for number, part in enumerate(mail.walk()):
        if part.get_content_maintype() == "multipart":
            part.set_boundary(f"boundary{number}")
    whole = bytes(mail)
    generator = random.Random(0)
    texts = []
    for _ in range(500):
        data = bytearray(whole)
        for _ in range(4):
            data[generator.randrange(16, len(data))] = generator.choice(b"\0\n\xe9\"';=*?%9 ")
        texts.append(extracted("a.eml", bytes(data)).text)
    assert sum("rope" in text for text in texts) > 100


def test_escapes_hide_no_word_of_attached_json():
    mail = message("see the log")
    mail.add_attachment('{"note": "first\\npangolin"}', filename="log.json")
    assert "first pangolin" in read(mail).text
