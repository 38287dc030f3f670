"""Making and reading documents, for the tests of the formats."""

import io
import zipfile
from pathlib import Path

from vsatool.readers.files.sources import Source, temporary_files
from vsatool.readers.formats import all_formats
from vsatool.readers.reader import Probe
from vsatool.readers.settings import TextSettings

FIXTURES = Path(__file__).with_name("fixtures")


def fixture(name):
    return (FIXTURES / name).read_bytes()


def extractor_for(name, data, unit=None, for_corpus=True):
    source = Source.from_path(name, name, None)
    source.hold(data)
    with temporary_files() as scratch:
        probe = Probe(source, TextSettings(unit=unit), scratch, for_corpus, alone=False, among_text=True)
        return next(format_ for format_ in all_formats(for_corpus) if format_.recognises(probe)).extractor


def extracted(name, data, encoding=None):
    data = data.encode() if isinstance(data, str) else data
    return extractor_for(name, data).extract(data, encoding)


def zipped(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def pdf_of(*pages, title="", annotations="", catalog="", more=()):
    """A page is a list of lines, or None for a picture. pdfium does without a table of the objects.

    `more` are further objects, numbered from 100.
    """
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    objects.append(f"<</Title({title})>>")
    for lines in pages:
        if lines is None:
            stream = "500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        else:
            stream = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Annots[{annotations}]"
        objects.append(f"<<{page}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    numbered = [*enumerate(objects, 1), *enumerate(more, 100)]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in numbered)
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode("cp1252")
