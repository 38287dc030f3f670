"""Rich Text Format, which is also what many a file named .doc holds."""

import re

from vsatool.readers.corpus.extracted import PLAIN_SUFFIXES, document_format
from vsatool.readers.extracts import Extract, Extractor
from vsatool.readers.files.decoding import decoded
from vsatool.readers.reader import Probe, Rank

_MAGIC = b"{\\rtf"
_PICTURE_DATA = rb"[0-9a-f\r\n]{256,}"  # which striprtf would pass over one digit at a time


def recognises(probe: Probe) -> bool:
    if not probe.for_corpus or probe.unit or probe.source.suffix in PLAIN_SUFFIXES:
        return False
    return probe.source.magic.startswith(_MAGIC)


def extract(data: bytes, encoding: str | None) -> Extract:
    from striprtf.striprtf import rtf_to_text

    markup = decoded(re.sub(_PICTURE_DATA, b" ", data), encoding)
    code_units = rtf_to_text(markup, errors="replace").encode("utf-16", "surrogatepass")  # as RTF spells characters
    return Extract(code_units.decode("utf-16", "replace"))


EXTRACTOR = Extractor("rtf", extract)
FORMAT = document_format(Rank.MAGIC, recognises, EXTRACTOR)
