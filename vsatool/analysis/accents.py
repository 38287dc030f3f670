"""Spellings without accents. In Indic scripts, Thai and kana, marks are letters, and they stay."""

import re
import unicodedata

_ACCENTS = "(?<![\u0400-\u052f])[\u0300-\u036f]+"  # but after Cyrillic they make letters of their own, such as й
_HEBREW_POINTS = "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]+"
_ARABIC_VOWELS = "[\u0640\u064b-\u0655\u0670]+"  # with the stroke that only stretches a word
_MARKS = f"{_ACCENTS}|{_HEBREW_POINTS}|{_ARABIC_VOWELS}"
# Letters that Unicode does not take apart, as people type them on an English keyboard.
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "ß": "ss", "ё": "е"}
)


def without_accents(folded: str) -> str:
    """For text that is in lower case."""
    if folded.isascii():
        return folded
    decomposed = unicodedata.normalize("NFD", folded.translate(_LETTERS))
    return unicodedata.normalize("NFC", re.sub(_MARKS, "", decomposed))
