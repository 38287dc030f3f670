"""Reading test sets: synonym questions, analogies, and pairs of words with ratings."""

import csv
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vsatool.analysis.numbers import parse_number
from vsatool.analysis.placeholders import is_missing
from vsatool.analysis.tokens import fold, name_key
from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.files.shards import read_lines
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table

Path = str | os.PathLike[str]

_OPENING_LINES = 5  # a title may stand above the header or the first question, which must be among so many lines
_COMMENT = re.compile(r"#+(\s|$)")
_NUMBERED = re.compile(r"(?P<number>\d+)[.):]\s*(?P<word>\S.*)")  # 1. enormously
_CHOICE = re.compile(r"\(?(?P<letter>[a-z])[.):]\s*(?P<word>\S.*)", re.IGNORECASE)  # c. tremendously
_ANSWER = re.compile(r"(?:answer\s*:?\s*)?\(?(?P<letter>[a-z])[.)]?", re.IGNORECASE)  # Answer: c
_NUMBERED_ANSWER = re.compile(r"(?P<number>\d+)\b.*\b(?P<letter>[a-z])\W*", re.IGNORECASE)  # 1 (a,a,-) 1 c
_NO_SECTION = "(no section)"
_NEEDED_COLUMNS = {"question", "answer"}
_NOT_CHOICES = {*_NEEDED_COLUMNS, "id", "column 1"}  # the last is an unnamed column of row numbers


class Question(NamedTuple):
    word: str
    choices: list[str]
    answer: int  # the position of the right choice


class Pair(NamedTuple):
    line: int
    a: str
    b: str
    rating: float | None


class Line(NamedTuple):
    number: int
    text: str


def filled_lines(path: Path) -> list[Line]:
    """The lines that are no comment, and hold more than separators."""
    lines = []
    for number, text in enumerate(read_lines(path), 1):
        text = text.strip()
        if text.strip("|,; \t") and not _COMMENT.match(text):
            lines.append(Line(number, text))
    return lines


def _fault(path: Path, line_number: int, problem: str) -> VsaError:
    return VsaError(f"{path}, line {line_number}: {problem}")


def read_questions(path: Path, answers: Path | None = None, lines: list[Line] | None = None) -> list[Question]:
    """Questions in any of three layouts: lettered as in the TOEFL, lines with bars, or a table.

    `lines` are the file's `filled_lines`, if they have been read: a pipe gives them only once.
    """
    lines = filled_lines(path) if lines is None else lines
    start = _start_of_lettered(lines)
    if start is not None:
        return _lettered_questions(path, lines[start:], answers)
    if answers:
        raise VsaError(f"{path}: {setting('answers')} goes with lettered questions, and these hold their own answers")

    has_header = any(map(_names_needed_columns, lines[:_OPENING_LINES]))
    has_bars = any("|" in line.text for line in lines)
    if has_bars and not has_header:
        return [_barred_question(path, line) for line in lines]
    questions = list(_table_questions(path))
    if not questions:
        raise VsaError(f"{path}: holds no questions")
    return questions


def _start_of_lettered(lines: list[Line]) -> int | None:
    """The position of the first numbered line, if a lettered choice follows it."""
    for position, line in enumerate(lines[:_OPENING_LINES]):
        if _NUMBERED.fullmatch(line.text):
            following = position + 1
            is_lettered = following < len(lines) and _CHOICE.fullmatch(lines[following].text)
            return position if is_lettered else None
    return None


def _names_needed_columns(line: Line) -> bool:
    words = re.split(r"\W+", fold(line.text))
    return _NEEDED_COLUMNS.issubset(words)


def _barred_question(path: Path, line: Line) -> Question:
    cells = [cell.strip() for cell in line.text.strip("|").split("|")]
    if len(cells) < 3 or not all(cells):
        raise _fault(path, line.number, f"expected question | answer | other choices, not {shown(line.text)}")
    word, *choices = cells
    return Question(word, choices, answer=0)


def _table_questions(path: Path) -> Iterator[Question]:
    batch = read_table(path, ReadingSettings()).batch
    columns = {name_key(name): cells.expanded() for name, cells in batch.columns.items()}
    if not _NEEDED_COLUMNS.issubset(columns):
        raise VsaError(f"{path}: expected columns called question and answer, lines with bars, or lettered questions")
    for position, line_number in enumerate(batch.places.numbers.tolist()):
        yield _row_question(path, line_number, {name: cells[position] for name, cells in columns.items()})


def _row_question(path: Path, line_number: int, row: dict[str, str]) -> Question:
    answer = row.get("answer", "")
    choices = [cell for name, cell in row.items() if cell and name not in _NOT_CHOICES]
    folded = [fold(choice) for choice in choices]
    if fold(answer) not in folded or len(choices) < 2:
        raise _fault(path, line_number, f"the answer {shown(answer)} must be one of two or more choices")
    return Question(row.get("question", ""), choices, folded.index(fold(answer)))


@dataclass
class _Lettered:
    """A lettered question, which fills up as its lines are read."""

    line_number: int
    number: int
    word: str
    choices: dict[str, str] = field(default_factory=dict)  # by letter
    answer: str | None = None  # a letter


def _lettered_questions(path: Path, lines: list[Line], answers: Path | None) -> list[Question]:
    """The right letters come from the file `answers`, or else from a line after each question's choices."""
    letters = _answer_letters(answers) if answers else {}
    questions = []
    for item in _parse_lettered(path, lines):
        letter = letters.get(item.number) if answers else item.answer
        if letter not in item.choices or len(item.choices) < 2:
            remedy = f"add its letter on a line, or give {setting('answers', 'FILE')}"
            if answers:
                remedy = f"check {answers}"
            raise _fault(path, item.line_number, f"question {item.number} has no answer among its choices; {remedy}")
        position = list(item.choices).index(letter)
        questions.append(Question(item.word, list(item.choices.values()), position))
    return questions


def _parse_lettered(path: Path, lines: list[Line]) -> list[_Lettered]:
    """The first line must be a numbered question."""
    items: list[_Lettered] = []
    for line in lines:
        if question := _NUMBERED.fullmatch(line.text):
            items.append(_Lettered(line.number, int(question["number"]), question["word"]))
        elif answer := _ANSWER.fullmatch(line.text):
            items[-1].answer = answer["letter"].lower()
        elif choice := _CHOICE.fullmatch(line.text):
            letter = choice["letter"].lower()
            items[-1].choices[letter] = choice["word"]
        else:
            raise _fault(path, line.number, f"expected a question, a choice or a letter, not {shown(line.text)}")
    return items


def _answer_letters(path: Path) -> dict[int, str]:
    """The right letter for each question's number."""
    letters = {}
    for line in filled_lines(path):
        answer = _NUMBERED_ANSWER.fullmatch(line.text)
        if answer is None:
            raise _fault(path, line.number, "expected the question's number first and its letter last")
        letters[int(answer["number"])] = answer["letter"].lower()
    return letters


class Analogy(NamedTuple):
    """a is to b as c is to d."""

    section: str
    words: list[str]


def are_analogies(lines: Sequence[Line]) -> bool:
    """Whether the lines start with a section, or else each is four words with none of a table's separators."""
    if not lines:
        return False
    if lines[0].text.startswith(":"):
        return True
    if {"question", "answer"} <= set(lines[0].text.lower().split()):
        return False
    return all(_is_four_words(line.text) for line in lines)


def _is_four_words(text: str) -> bool:
    return len(text.split()) == 4 and set(text).isdisjoint("|,;")


def read_analogies(path: Path, lines: Sequence[Line]) -> list[Analogy]:
    """Analogies in word2vec's format: `: section` lines, and lines of `a b c d`."""
    analogies = []
    section = _NO_SECTION
    for line in lines:
        words = line.text.split()
        if line.text.startswith(":"):
            section = line.text[1:].strip() or _NO_SECTION
        elif len(words) == 4:
            analogies.append(Analogy(section, words))
        else:
            raise _fault(path, line.number, f"expected an analogy of four words, not {shown(line.text)}")
    if not analogies:
        raise VsaError(f"{path}: holds no questions")
    return analogies


class _PairLine(NamedTuple):
    """A line of a file of pairs, cut into cells."""

    number: int
    cells: list[str]

    @property
    def rating_cell(self) -> str:
        return self.cells[2] if len(self.cells) > 2 else ""

    @property
    def rating(self) -> float | None:
        """The rating: None if it is missing, and NaN if it is no number."""
        return None if is_missing(self.rating_cell) else parse_number(self.rating_cell, ".")

    @property
    def could_be_header(self) -> bool:
        return self.rating is not None and math.isnan(self.rating)

    @property
    def could_be_title(self) -> bool:
        filled = [cell for cell in self.cells if cell]
        return len(filled) <= 1


def read_pairs(path: Path) -> list[Pair]:
    """Lines of two items and perhaps a rating, between tabs, or else semicolons, commas or spaces."""
    lines = filled_lines(path)
    delimiter = _delimiter_of(lines)
    rows = [_split(line, delimiter) for line in lines]
    pairs = [_pair(path, row) for row in _below_header(rows)]
    if not pairs:
        raise VsaError(f"{path}: holds no pairs")
    return pairs


def _delimiter_of(lines: list[Line]) -> str:
    """The first of tab, semicolon and comma that most lines have, or else a space."""
    for delimiter in "\t;,":
        lines_with_it = sum(delimiter in line.text for line in lines)
        if lines_with_it > len(lines) / 2:
            return delimiter
    return " "


def _split(line: Line, delimiter: str) -> _PairLine:
    cells = next(csv.reader([line.text], delimiter=delimiter, skipinitialspace=True))
    return _PairLine(line.number, [cell.strip() for cell in cells])


def _below_header(rows: list[_PairLine]) -> list[_PairLine]:
    """The rows below the header, or all if there is none. Only titles may stand above a header."""
    for position, row in enumerate(rows[:_OPENING_LINES]):
        if row.could_be_header:
            return rows[position + 1 :]
        if not row.could_be_title:
            break
    return rows


def _pair(path: Path, row: _PairLine) -> Pair:
    items = row.cells[:2]
    if len(items) < 2 or not all(items):
        raise _fault(path, row.number, "expected two items with a tab between them")
    rating = row.rating
    if rating is not None and math.isnan(rating):
        raise _fault(path, row.number, f"the rating {shown(row.rating_cell)} is not a number")
    a, b = items
    return Pair(row.number, a, b, rating)
