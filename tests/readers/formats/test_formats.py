"""Telling the formats of documents apart, and what they all promise."""

import pickle
import random
import subprocess
import sys
import zipfile

import pytest
from readers.extracting import FIXTURES, extracted, extractor_for, fixture, zipped

from vsatool.readers.extracts import Unreadable, title_field
from vsatool.readers.formats import all_formats

from support import write

MAIL = b"From: ann@example.org\nSubject: Tides\n\nhigh water"
PAGE = b"<!DOCTYPE html><p>high water"
CUES = b"1\n00:00:01,000 --> 00:00:02,000\nhigh water\n"


def type_of(*arguments, **options):
    extractor = extractor_for(*arguments, **options)
    return extractor.type if extractor else None


@pytest.mark.parametrize("kind", ["pdf", "docx", "odt", "epub"])
@pytest.mark.parametrize("name", ["a", "a.txt", "a.html", "a.pdf", "a.docx", "a.epub"])
def test_content_outranks_the_name(name, kind):
    assert type_of(name, fixture(f"harbour.{kind}")) == kind
    assert type_of(name, fixture(f"harbour.{kind}"), unit="file") == kind


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("A.HTM", b"<p>x", "html"),
        ("saved.php", PAGE, "html"),
        ("example.txt", PAGE, None),
        ("picture.html", b"\x89PNG\r\n", None),
        ("A.EML", MAIL, "mail"),
        ("box/cur/123.host:2,S", MAIL, "mail"),
        ("box/new/123.host.html", MAIL, "mail"),
        ("new/plan.txt", b"Subject: a plan\n\nFrom: here\n", None),
        ("letter.txt", MAIL, None),
        ("A.SRT", CUES, "subtitles"),
        ("README.doc", b"plain words", None),
        ("a.ods", zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "workbook"),
        ("a.docx", zipped({"xl/workbook.xml": ""}), "workbook"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "workbook"),
    ],
)
def test_recognition(name, data, expected):
    assert type_of(name, data) == expected


@pytest.mark.parametrize(("name", "data"), [("a.html", PAGE), ("a.eml", MAIL), ("a.srt", CUES), ("a.fodt", b"<a/>")])
def test_a_unit_or_a_table_takes_text_as_it_is(name, data):
    assert type_of(name, data, unit="line") is None
    assert type_of(name, data, for_corpus=False) is None


@pytest.mark.parametrize("suffix", ["pdf", "docx", "pptx", "odt", "fodt", "odp", "epub", "srt"])
@pytest.mark.parametrize("data", [b"something else", b"<html/>"])
def test_a_file_that_is_not_what_it_is_called(suffix, data):
    with pytest.raises(Unreadable, match="damaged"):
        extracted(f"a.{suffix}", data)


@pytest.mark.parametrize("title", ["", " - ", "Untitled", "untitled 2", "Microsoft Word - x.doc", "paper.dvi"])
def test_a_made_up_title_is_none(title):
    assert title_field(title) == {}


@pytest.mark.parametrize("title", ["Untitled works of 1920", "Saving as .docx", "1984"])
def test_a_real_title_is_kept(title):
    assert title_field(f" {title}\n") == {"title": title}


def test_extractors_can_be_sent_to_workers():
    extractors = [format_.extractor for format_ in all_formats() if format_.extractor]
    assert pickle.loads(pickle.dumps(extractors)) == extractors


def test_listing_the_formats_loads_no_slow_library():
    code = "import sys; from vsatool.readers.formats import all_formats; all_formats(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"lxml", "pypdfium2"}.isdisjoint(loaded)


def test_a_table_loads_no_format_of_document():
    code = "import sys, vsatool; vsatool.index_table('t.csv', 's.vsa'); print(*sys.modules)"
    write("t.csv", "name,age\nAnn,30\n")
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "readers.extractors" not in loaded and "formats.corpus." not in loaded


def garbled(data, generator):
    changed = bytearray(data)
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(changed) + 1)
        changed[start : start + generator.randint(0, 2)] = generator.randbytes(generator.randint(0, 2))
    return bytes(changed)


@pytest.mark.parametrize("name", ["harbour.docx", "harbour.odt", "harbour.fodt", "harbour.epub", "harbour.pdf"])
def test_damage_is_never_a_crash(name):
    generator = random.Random(0)
    extract = extractor_for(name, fixture(name)).extract
    versions = [garbled(fixture(name), generator) for _ in range(60)] + [fixture(name)[:1500]]
    if zipfile.is_zipfile(FIXTURES / name):
        with zipfile.ZipFile(FIXTURES / name) as archive:
            parts = {part: archive.read(part) for part in archive.namelist()}
        versions += [zipped({**parts, part: garbled(parts[part], generator)}) for part in parts]
    causes = []
    for data in versions:
        try:
            extract(data, None)
        except Unreadable as cause:
            causes.append(str(cause))
    assert causes and all(causes)
