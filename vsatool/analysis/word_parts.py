"""The parts of a name in camelCase, such as parse, invoice and total in parseInvoiceTotal."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, filterfalse

from vsatool.analysis.tokens import FOR_SEARCH

# A part starts at a capital after a small letter or a digit, and at the last capital of the HTTP in HTTPServer.
_HUMP = r"(?<=[^A-ZÀ-Þ])(?=[A-ZÀ-Þ])|(?<=[A-ZÀ-Þ])(?=[A-Z][a-z]{2})"
_SURNAME = r"(?:Ma?c|D[eiu]|L[ae]|Fitz)[A-Z][^A-Z]+"
_UNSPACED = "[\u3041-\u30ff\u4000-\u9fff\uac00-\ud7a3]+"  # the common characters that are each a word
_LONGEST_NAME = 80  # a longer run is encoded data
_NAMES_KEPT = 1 << 16

_cut_at_humps = re.compile(_HUMP).split
_is_a_surname = re.compile(_SURNAME).fullmatch


def parts_of(name: str) -> list[str]:
    """The parts of a word as it is written, folded. A word that has no others is its one part."""
    parts = [name] if _is_a_surname(name) else _cut_at_humps(name)
    return list(map(str.lower if name.isascii() else FOR_SEARCH.normalised, parts))


def part_entries(texts: Sequence[bytes]) -> list[str]:
    """`part word` for each part of each word in camelCase that some texts hold."""
    from vsatool.kernels.strings import humped_chunks  # which serves builds, and a query need not wait for it

    chunks = humped_chunks(b"\0".join(texts)).decode()
    pieces = re.sub(_UNSPACED, "\0", chunks).split("\0")
    names = filterfalse(str.isupper, set(pieces))
    return list(set(chain.from_iterable(map(_entries_in, names))))


@lru_cache(_NAMES_KEPT)
def _entries_in(text: str) -> list[str]:
    if text.isascii():
        return _entries_of(text, text.lower())
    entries = []
    for name in FOR_SEARCH.find_words(text):
        entries += _entries_of(name[0].replace("’", "'").partition("'")[0], FOR_SEARCH.normalised(name[0]))
    return entries


def _entries_of(name: str, word: str) -> list[str]:
    """The Ph of PhD and the i of iPhone are no words, though the Id of userId is one. N619AA is a code."""
    if len(name) > _LONGEST_NAME or name.isupper():
        return []
    first, *others = parts_of(name)
    if not others:
        return []
    entries = [f"{part} {word}" for part in others if len(part) > 1]
    return [f"{first} {word}", *entries] if len(first) > 2 else entries
