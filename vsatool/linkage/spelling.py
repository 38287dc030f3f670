"""One spelling for cells that differ only in case, accents, punctuation or the way a number is written."""

import html
import re
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vsatool.analysis.dates import format_date
from vsatool.analysis.placeholders import is_missing, is_placeholder
from vsatool.analysis.tokens import WHOLE_WORDS, without_accents
from vsatool.core.arrays import Floats

_CHARACTERS_COMPARED = 500
_SIGN = re.compile(r"(?<=[\w+])[+#](?!\w)|(?<=\w)\+(?=\d)|^[<>≤≥](?=\W{0,3}\d)")
_SIGN_NAMES = {"+": " plus ", "#": " sharp ", "<": "under ", "≤": "under ", ">": "over ", "≥": "over "}
_GRADE_WITH_MINUS = re.compile(r"\b([A-Za-z]{1,3}).$")


def spelt_texts(cells: Sequence[str]) -> list[str]:
    """Each cell's words, with single spaces between them; "" for a blank or a placeholder."""
    encoded = [_with_signs_spelt(cell[:_CHARACTERS_COMPARED]).encode(errors="replace") for cell in cells]
    tokens = WHOLE_WORDS.tokenize(encoded, str)
    words = np.array(_spelt_words(tokens.words), object).take(tokens.ids).tolist()
    texts = [" ".join(words[start:stop]) for start, stop in pairwise(tokens.starts.tolist())]
    texts = replaced_in_each(_legal_phrases(), _as_one_word, texts)
    for number, text in enumerate(texts):
        if is_missing(cells[number]) or is_placeholder(text):
            texts[number] = ""
    return texts


def replaced_in_each(
    pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str], texts: list[str]
) -> list[str]:
    """In one pass, which is several times as quick as one for each. No text may hold a line break."""
    return pattern.sub(new, "\n".join(texts)).split("\n") if texts else []


def _spelt_words(typed: Sequence[str]) -> list[str]:
    known = lexicon()
    usual, endings = known.legal_forms | known.abbreviations, tuple(known.endings)
    words = without_accents("\n".join(typed)).replace("'", "").split("\n")
    apart = {word: _with_ending_apart(word) for word in words if word.endswith(endings)}
    spellings = apart | usual
    return list(map(spellings.get, words, words))


def _with_ending_apart(word: str) -> str:
    ending = next(filter(word.endswith, lexicon().endings))
    return f"{word.removesuffix(ending)} {lexicon().abbreviations[ending]}"


@cache
def _legal_phrases() -> re.Pattern[str]:
    """What may be a legal form after a name: a listed phrase, or all of a run of lone letters, as dots leave them."""
    phrases = [form for form in lexicon().legal_forms if " " in form]
    return re.compile(rf" (?<=\w\w )({'|'.join(phrases)}|\w(?: \w)+)\b")


def _as_one_word(phrase: re.Match[str]) -> str:
    forms = lexicon().legal_forms
    typed = phrase[1]
    form = forms.get(typed) or forms.get(typed.replace(" ", ""), typed)
    return f" {form}"


def marks_in(text: str) -> list[str]:
    """The listed marks, each in one spelling. A single letter is more likely an initial, unless it ends the text."""
    marks = lexicon().marks
    *earlier, last = text.split(" ")
    words = [word for word in earlier if len(word) > 1] + [last]
    return [marks[word] for word in words if word in marks]


def _with_signs_spelt(cell: str) -> str:
    """The tokenizer drops signs, but S23+ is no S23, C# no C, A- no A, GMT+5 no GMT-5, and <18 no >18."""
    if "&" in cell:
        cell = html.unescape(cell)
    if cell.endswith(("-", "−", "–")):
        cell = _GRADE_WITH_MINUS.sub(r"\1 minus", cell)
    if "+" in cell or "#" in cell or cell[:1] in _SIGN_NAMES:
        return _SIGN.sub(lambda sign: _SIGN_NAMES[sign.group()], cell)
    return cell


def spelt_values(values: Floats, reads: str) -> list[str]:
    """Each number or date as one word, and NaN as a blank."""
    texts = np.full(len(values), "", object)
    is_known = ~np.isnan(values)
    spell = _spelt_date if reads == "date" else "{:.15g}".format
    texts[is_known] = list(map(spell, values[is_known].tolist()))
    return texts.tolist()


def _spelt_date(seconds: float) -> str:
    return format_date(seconds).replace("-", "").replace(" ", "t")


class Lexicon(NamedTuple):
    """Each list of `spelling.toml`, as the usual spelling of each of its words."""

    abbreviations: dict[str, str]
    endings: dict[str, str]
    legal_forms: dict[str, str]
    courtesies: dict[str, str]
    joining_words: dict[str, str]
    marks: dict[str, str]


@cache
def lexicon() -> Lexicon:
    lists = tomllib.loads(Path(__file__).with_name("spelling.toml").read_text(encoding="utf-8"))
    return Lexicon(**{name: _usual_spellings(entries) for name, entries in lists.items()})


def _usual_spellings(entries: str) -> dict[str, str]:
    words = [entry.replace("_", " ").split("=") for entry in entries.split()]
    return {spelling: spellings[0] for spellings in words for spelling in spellings}
