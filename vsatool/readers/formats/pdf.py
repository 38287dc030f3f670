"""PDF files, page by page."""

from vsatool.readers.assembly import document_format
from vsatool.readers.extracts import PDF_MAGIC, Extract, Extractor
from vsatool.readers.files.archives import ZIP_MAGIC
from vsatool.readers.reader import Probe, Rank


def recognises(probe: Probe) -> bool:
    if not probe.for_corpus:
        return False
    source = probe.source
    if source.magic.startswith(PDF_MAGIC):
        return True
    return source.suffix == ".pdf" and not source.magic.startswith(ZIP_MAGIC) and not probe.unit


def extract(data: bytes, encoding: str | None) -> Extract:
    """pdfium must not be called by two threads at once."""
    from vsatool.readers.extractors.pdf_pages import read_pdf  # pdfium is slow to load

    return read_pdf(data)


FORMAT = document_format(Rank.CERTAIN, recognises, Extractor("pdf", extract))
