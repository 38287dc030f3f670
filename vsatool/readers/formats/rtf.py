"""Rich Text Format, which is also what many a file named .doc holds."""

import re

from vsatool.readers.assembly import PLAIN_SUFFIXES, document_format
from vsatool.readers.extractors.rich_text import read_rtf
from vsatool.readers.extracts import Extractor
from vsatool.readers.reader import Probe, Rank

MAGIC = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")


def recognises(probe: Probe) -> bool:
    if not probe.for_corpus or probe.unit or probe.source.suffix in PLAIN_SUFFIXES:
        return False
    return MAGIC.match(probe.source.magic) is not None


EXTRACTOR = Extractor("rtf", read_rtf)
FORMAT = document_format(Rank.MAGIC, recognises, EXTRACTOR)
