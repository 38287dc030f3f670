"""Finding a word that is past the limit while its file can still be left out."""

import re

from vsatool.analysis.tokens import WHOLE_WORDS
from vsatool.core import limits
from vsatool.readers.reader import Documents

_SPACE = re.compile(rb"\s")
_MOST_BYTES_IN_A_CHARACTER = 4


def check_words(text: bytes, place: str) -> None:
    """Raises what indexing the text would."""
    if _may_hold_a_long_word(text):
        WHOLE_WORDS.tokenize([text], lambda _: place)


def check_field(cell: str, place: str) -> None:
    if _MOST_BYTES_IN_A_CHARACTER * len(cell) > limits.WORD_CHARACTERS:
        check_words(cell.encode(), place)


def check_documents(documents: Documents) -> None:
    if max(map(len, documents.texts), default=0) > limits.WORD_CHARACTERS:
        for number, text in enumerate(documents.texts):
            check_words(text, documents.place_of(number))
    for cells in documents.fields.columns.values():
        for cell in cells.distinct:
            check_field(cell, documents.name)


def _may_hold_a_long_word(text: bytes) -> bool:
    """Such a word would cover the whole of a window that is half as long."""
    if len(text) <= limits.WORD_CHARACTERS:
        return False
    window = limits.WORD_CHARACTERS // 2
    starts = range(0, len(text) - window + 1, window)
    return not all(_SPACE.search(text, start, start + window) for start in starts)
