"""Web pages, in HTML or XHTML."""

from vsatool.readers.assembly import PLAIN_SUFFIXES, document_format
from vsatool.readers.extractors.web_pages import read_page
from vsatool.readers.extracts import Extractor
from vsatool.readers.reader import Probe, Rank

_SUFFIXES = {".html", ".htm", ".xhtml", ".xht", ".shtml"}
_STARTS = (b"<!doctype html", b"<html>", b"<html ")


def recognises(probe: Probe) -> bool:
    source = probe.source
    if source.suffix in PLAIN_SUFFIXES or not probe.for_corpus:
        return False
    is_page = source.suffix in _SUFFIXES or source.magic.lower().startswith(_STARTS)
    return is_page and not probe.unit and source.is_text()


FORMAT = document_format(Rank.SUFFIX, recognises, Extractor("html", read_page))
