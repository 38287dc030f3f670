"""Patterns for what a word index does not keep: a word's capitals, the # or @ before it, and punctuation.

Each starts with plain text and then looks behind, since `re` skips quickly only to such a start.
"""

import re
from collections.abc import Iterator

_PIECE = r"[\w*?]*[\w*](?:~[12]?)?"
_MARKED = rf"[(\[]*(?P<mark>[#@])(?P<word>{_PIECE}(?:[-/.]{_PIECE})*)\W*"
_WORD_START, _WORD_END = r"(?<![^\W_])", r"(?![^\W_])"
_WITHIN_A_SENTENCE = r"[\w,]\s"

_BLANKS = r"[\s\u00ad\u200b-\u200d\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]*+"  # white space, and the invisible
PUNCTUATION_NEXT = rf"{_BLANKS}[\W_](?<![\u2e80-\u2fdf])"  # to `re` a radical is no letter

_SEPARATOR = r"[,.'’ \u00a0\u2009\u202f]"  # of thousands
_WHOLE_PARTS = (
    r"[1-9]\d{3,14}",
    rf"[1-9]\d?\d?(?P<separator>{_SEPARATOR})\d{{3}}(?:(?P=separator)\d{{3}})*",
    r"[1-9]\d?(?:,\d\d)+,\d{3}",  # lakhs and crores
)
_NUMBER = rf"\W*(?P<whole>{'|'.join(_WHOLE_PARTS)})(?:(?!(?P=separator))[.,](?P<fraction>\d+))?\W*"


def marked_pattern(typed: str) -> str | None:
    """For `#urgent` or `@robin`, which bob@robin.org does not hold. None if the text has no such mark.

    A group captures whatever word stands in the place of a wildcard or a typo.
    """
    marked = re.fullmatch(_MARKED, typed)
    if marked is None:
        return None
    word = ""
    for piece in re.split("([-/._])", marked["word"]):
        is_any_word = re.search("[*?~]", piece)
        word += r"([^\W_]+)" if is_any_word else re.escape(piece)
    return rf"{marked['mark']}(?<![^\W_].)(?i:{word}){_WORD_END}"


def cased_pattern(word: str, may_open_a_sentence: bool) -> str:
    """For a word with just these capitals."""
    before = _WORD_START if may_open_a_sentence else _WITHIN_A_SENTENCE
    return rf"{re.escape(word)}(?<={before}{re.escape(word)}){_WORD_END}"


def unbroken_pattern(characters: list[str]) -> str:
    """For characters that a space or a line break may part, but no punctuation."""
    return _BLANKS.join(map(re.escape, "".join(characters)))


def number_spellings(typed: str) -> Iterator[tuple[list[str], str]]:
    """The words and the pattern of each way to group a number's digits. Only a number of 1,000 or more has any."""
    number = re.fullmatch(_NUMBER, typed)
    if number is None:
        return
    digits = re.sub(r"\D", "", number["whole"])
    fraction = [number["fraction"]] if number["fraction"] else []
    lakhs = [*_in_groups(digits[:-3], 2), digits[-3:]]
    for groups in ([digits], _in_groups(digits, 3), lakhs):
        first, *others = groups
        pattern = _SEPARATOR.join([rf"{first}(?<!\d{first})(?<!\d[.,'’]{first})", *others])
        pattern += rf"[.,]{fraction[0]}(?!\d)" if fraction else rf"(?!\d|{_SEPARATOR}\d{{3}}(?!\d))"
        yield groups + fraction, pattern


def _in_groups(digits: str, size: int) -> list[str]:
    stops = range(len(digits), 0, -size)
    return [digits[max(stop - size, 0) : stop] for stop in reversed(stops)]
