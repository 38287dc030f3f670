"""Reading test sets: synonym questions, analogies, and pairs of words with ratings."""

import csv
import math
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from vsatool.analysis.numbers import parse_number
from vsatool.analysis.placeholders import is_missing
from vsatool.analysis.tokens import fold, name_key
from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.files.shards import read_lines
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

Path = str | os.PathLike[str]
Lines = list[tuple[int, str]]  # each with its number

_OPENING_LINES = 5  # a title may stand above the header or the first question, which must be among so many lines
_COMMENT = re.compile(r"#+(\s|$)")
_NUMBERED = re.compile(r"(?P<number>\d+)[.):]\s*(?P<word>\S.*)")  # 1. enormously
_CHOICE = re.compile(r"\(?(?P<letter>[a-z])[.):]\s*(?P<word>\S.*)", re.IGNORECASE)  # c. tremendously
_ANSWER = re.compile(r"(?:answer\s*:?\s*)?\(?(?P<letter>[a-z])[.)]?", re.IGNORECASE)  # Answer: c
_NUMBERED_ANSWER = re.compile(r"(?P<number>\d+)\b.*\b(?P<letter>[a-z])\W*", re.IGNORECASE)  # 1 (a,a,-) 1 c
_FOUR_WORDS = re.compile(r"[^\s|,;]+(?:\s+[^\s|,;]+){3}")
_NO_SECTION = "(no section)"
_NEEDED_COLUMNS = {"question", "answer"}
_NOT_CHOICES = {*_NEEDED_COLUMNS, "id", "column 1"}  # the last is an unnamed column of row numbers


class Question(NamedTuple):
    word: str
    choices: list[str]
    answer: str  # the right choice


class Pair(NamedTuple):
    line: int
    a: str
    b: str
    rating: float | None


class Analogy(NamedTuple):
    """a is to b as c is to d."""

    section: str
    words: list[str]


def filled_lines(path: Path) -> Lines:
    """The lines that are no comment, and hold more than separators."""
    lines = []
    for number, text in enumerate(map(str.strip, read_lines(path)), 1):
        if text.strip("|,; \t") and not _COMMENT.match(text):
            lines.append((number, text))
    return lines


def _fault(path: Path, line_number: int, problem: str) -> VsaError:
    return VsaError(f"{path}, line {line_number}: {problem}")


def read_questions(path: Path, lines: Lines, answers: Path | None = None) -> Iterator[Question]:
    """Questions in any of three layouts: lettered as in the TOEFL, lines with bars, or a table."""
    texts = [text for _, text in lines]
    for position, (text, following) in enumerate(pairwise(texts[: _OPENING_LINES + 1])):
        if _NUMBERED.fullmatch(text) and _CHOICE.fullmatch(following):
            return _lettered_questions(path, lines[position:], answers)
    if answers:
        raise VsaError(f"{path}: {setting('answers')} goes with lettered questions, and these hold their own answers")
    has_header = any(map(_names_needed_columns, texts[:_OPENING_LINES]))
    has_bars = any("|" in text for text in texts)
    if has_bars and not has_header:
        return _barred_questions(path, lines)
    return _table_questions(path)


def _names_needed_columns(text: str) -> bool:
    return _NEEDED_COLUMNS.issubset(re.split(r"\W+", fold(text)))


def _barred_questions(path: Path, lines: Lines) -> Iterator[Question]:
    for number, text in lines:
        word, *choices = (cell.strip() for cell in text.strip("|").split("|"))
        if len(choices) < 2 or not all([word, *choices]):
            raise _fault(path, number, f"expected question | answer | other choices, not {shown(text)}")
        yield Question(word, choices, choices[0])


def _table_questions(path: Path) -> Iterator[Question]:
    batch = read_table(path, ReadingSettings()).batch
    columns = {name_key(name): cells.expanded() for name, cells in batch.columns.items()}
    if not _NEEDED_COLUMNS.issubset(columns):
        raise VsaError(f"{path}: expected columns called question and answer, lines with bars, or lettered questions")
    for row, line_number in enumerate(batch.places.numbers.tolist()):
        cells = {name: column[row] for name, column in columns.items()}
        answer = cells["answer"]
        choices = [cell for name, cell in cells.items() if cell and name not in _NOT_CHOICES]
        right = [choice for choice in choices if fold(choice) == fold(answer)]
        if not right or len(choices) < 2:
            raise _fault(path, line_number, f"the answer {shown(answer)} must be one of two or more choices")
        yield Question(cells["question"], choices, right[0])


def _lettered_questions(path: Path, lines: Lines, answers: Path | None) -> Iterator[Question]:
    """The right letters come from the file `answers`, or else from a line after each question's choices."""
    letters = _answer_letters(answers) if answers else {}
    matches = [_NUMBERED.fullmatch(text) for _, text in lines]
    questions = [(place, found) for place, found in enumerate(matches) if found]
    stops = [place for place, _ in questions[1:]] + [len(lines)]
    for (start, question), stop in zip(questions, stops, strict=True):
        choices, letter = _choices_and_letter(path, lines[start + 1 : stop])
        number = int(question["number"])
        if answers:
            letter = letters.get(number, "")
        if letter not in choices or len(choices) < 2:
            remedy = (
                f"check {answers}" if answers else f"add its letter on a line, or give {setting('answers', 'FILE')}"
            )
            line_number, _ = lines[start]
            raise _fault(path, line_number, f"question {number} has no answer among its choices; {remedy}")
        yield Question(question["word"], list(choices.values()), choices[letter])


def _choices_and_letter(path: Path, lines: Lines) -> tuple[dict[str, str], str]:
    """One question's choices by their letters, and the right letter if a line gives it."""
    choices = {}
    letter = ""
    for number, text in lines:
        if answer := _ANSWER.fullmatch(text):
            letter = answer["letter"].lower()
        elif choice := _CHOICE.fullmatch(text):
            choices[choice["letter"].lower()] = choice["word"]
        else:
            raise _fault(path, number, f"expected a question, a choice or a letter, not {shown(text)}")
    return choices, letter


def _answer_letters(path: Path) -> dict[int, str]:
    """The right letter for each question's number."""
    letters = {}
    for number, text in filled_lines(path):
        answer = _NUMBERED_ANSWER.fullmatch(text)
        if answer is None:
            raise _fault(path, number, "expected the question's number first and its letter last")
        letters[int(answer["number"])] = answer["letter"].lower()
    return letters


def are_analogies(lines: Lines) -> bool:
    """Whether the lines start with a section, or else each is four words with none of a table's separators."""
    texts = [text for _, text in lines]
    if not texts:
        return False
    if texts[0].startswith(":"):
        return True
    return all(map(_FOUR_WORDS.fullmatch, texts)) and not _names_needed_columns(texts[0])


def read_analogies(path: Path, lines: Lines) -> Iterator[Analogy]:
    """Analogies in word2vec's format: `: section` lines, and lines of `a b c d`."""
    section = _NO_SECTION
    for number, text in lines:
        if text.startswith(":"):
            section = text[1:].strip() or _NO_SECTION
        elif len(words := text.split()) == 4:
            yield Analogy(section, words)
        else:
            raise _fault(path, number, f"expected an analogy of four words, not {shown(text)}")


def read_pairs(path: Path) -> list[Pair]:
    """Lines of two items and perhaps a rating, between tabs, or else semicolons, commas or spaces."""
    lines = filled_lines(path)
    delimiter = _delimiter_of(lines)
    rows = []
    for number, text in lines:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        a, b, rating, *_ = [cell.strip() for cell in cells] + ["", ""]
        rows.append((Pair(number, a, b, None if is_missing(rating) else parse_number(rating, ".")), rating))

    body = rows[_rows_of_heading([pair for pair, _ in rows[:_OPENING_LINES]]) :]
    for pair, rating in body:
        if not (pair.a and pair.b):
            raise _fault(path, pair.line, "expected two items with a tab between them")
        if math.isnan(pair.rating or 0):
            raise _fault(path, pair.line, f"the rating {shown(rating)} is not a number")
    if not body:
        raise VsaError(f"{path}: holds no pairs")
    return [pair for pair, _ in body]


def _delimiter_of(lines: Lines) -> str:
    """The first of tab, semicolon and comma that most lines have, or else a space."""
    for delimiter in "\t;,":
        lines_with_it = sum(delimiter in text for _, text in lines)
        if lines_with_it > len(lines) / 2:
            return delimiter
    return " "


def _rows_of_heading(opening: list[Pair]) -> int:
    """A header has no number for its rating. Only titles, which are one cell each, may stand above it."""
    for count, pair in enumerate(opening, 1):
        if math.isnan(pair.rating or 0):
            return count
        if (pair.a and pair.b) or pair.rating is not None:
            break
    return 0
