"""Undoing what typesetting does to words: wrapping, hyphenation, ligatures, and accents set apart."""

import re
import unicodedata
from collections.abc import Set
from itertools import pairwise

# Thai, Lao, Myanmar, Khmer; CJK punctuation, kana, ideographs, and their full-width and half-width forms.
UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]"
)
_WRAP = rf"\n(?<={UNSPACED}\n)[ \t]*+(?={UNSPACED})"  # begins with a literal, which is many times quicker to seek

_TERMINAL_CODE = r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|[ -/]*+[0-~])"
_OVERSTRUCK = r"[^\n\x08]\x08(?!\x08)"  # as in a manual page's bold and underlined letters

LINE_END_HYPHEN = "\ufffe"  # what pdfium gives for a hyphen and the line break after it

_LIGATURE = "[\ufb00-\ufb06]"
# Where a font of TeX's does not say what its glyphs mean, ligatures come as their codes in its T1 or OT1 encoding.
_TEX_LIGATURES = {
    **{"\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi", "\x1f": "ffl"},
    **{"\x0b": "ff", "\x0c": "fi", "\x0e": "ffi", "\x0f": "ffl"},
}
_CONTROL = "[\0-\x08\x0b-\x1f\x7f]"
_COMBINING = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¸": "\u0327", "ˇ": "\u030c", "˚": "\u030a"}
_LOOSE_ACCENT = "[¨´ˆ˜¸ˇ˚][A-Za-zı]"
_SPACE_IN_UNSPACED = f" (?<={UNSPACED} )(?={UNSPACED})"  # where a line was stretched to its margin
# pdfium ends a line after raised text. If the sentence then goes on, digits after a word were the mark of a note.
_NOTE_MARK = r"(?<=[^\W\d_]{3})(\d{1,3})\n(?=[ .,;:)])"
_WORD = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(r"\b([^\W\d_]++)-(?=([^\W\d_]+))")
_LONGEST_HALF = 40
_SHORTEST_WORD = 3  # that is told from a syllable


def unwrapped(text: str) -> str:
    """The text without line breaks in scripts that put no space between words. Lines must end in LF alone."""
    return text if text.isascii() else re.sub(_WRAP, "", text)


def with_unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_colours(text: str) -> str:
    """The text without a terminal's escape sequences (ECMA-48) and overstrikes, which would hide words."""
    text = re.sub(_TERMINAL_CODE, "", text) if "\x1b" in text else text
    return re.sub(_OVERSTRUCK, "", text) if "\b" in text else text


def plain_page(text: str) -> str:
    """A page with no control character but LF and tab. `LINE_END_HYPHEN` stays, for the whole document to decide."""
    text = with_unix_lines(text).replace("\x02", LINE_END_HYPHEN)
    text = re.sub(_CONTROL, _for_control, text)
    if re.search(r"\n[ .,;:)]", text):  # which is far quicker to rule out
        text = re.sub(_NOTE_MARK, r" \1", text)
    if text.isascii():
        return text
    text = text.replace("\xad\n", "")
    text = re.sub(_LIGATURE, lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    text = re.sub(_LOOSE_ACCENT, _accented, text)
    return re.sub(_SPACE_IN_UNSPACED, "", unwrapped(text.replace(" \n", "\n")))


def _for_control(control: re.Match[str]) -> str:
    text, position = control.string, control.start()
    neighbours = text[max(position - 1, 0) : position + 2]
    is_in_word = any(map(str.islower, neighbours))
    return _TEX_LIGATURES.get(control[0], " ") if is_in_word else " "


def _accented(pair: re.Match[str]) -> str:
    accent, letter = pair[0][0], pair[0][1].replace("ı", "i")
    if accent == "´" and letter.lower() not in "aeiouy":  # typed for an apostrophe
        return pair[0]
    composed = unicodedata.normalize("NFC", letter + _COMBINING[accent])
    return composed if len(composed) == 1 else pair[0]


def dehyphenated(text: str) -> str:
    """A hyphen at the end of a line goes, unless the rest of the text shows that it belongs to the word."""
    pieces = text.split(LINE_END_HYPHEN)
    if len(pieces) == 1:
        return text
    chunks = set(text.lower().split())
    unbroken = " ".join(chunk for chunk in chunks if LINE_END_HYPHEN not in chunk)
    words = set(_WORD.findall(unbroken))
    compounds = set(_COMPOUND.findall(unbroken))
    joined = [pieces[0]]
    for before, after in pairwise(pieces):
        left = _last_word(before[-_LONGEST_HALF:])
        right = _first_word(after[:_LONGEST_HALF])
        if _keeps_hyphen(left, right, words, compounds):
            joined.append("-")
        joined.append(after)
    return "".join(joined)


def _first_word(text: str) -> str:
    word = _WORD.match(text)
    return word[0] if word else ""


def _last_word(text: str) -> str:
    return _first_word(text[::-1])[::-1]


def _keeps_hyphen(left: str, right: str, words: Set[str], compounds: Set[tuple[str, str]]) -> bool:
    if not left or not right:
        return True
    halves = (left.lower(), right.lower())
    if "".join(halves) in words:
        return False
    if halves in compounds or len(left) == 1:
        return True
    if left[-1].isupper() != right[0].isupper():
        return True
    return all(len(half) >= _SHORTEST_WORD and half in words for half in halves)
