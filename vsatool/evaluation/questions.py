"""Synonym questions, and pairs of words with ratings."""

import csv
import math
import os
import re
from typing import NamedTuple

from vsatool.analysis.numbers import is_missing, parse_number
from vsatool.analysis.tokens import fold, name_key
from vsatool.core.errors import VsaError, shown
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.shards import read_lines
from vsatool.readers.sources import opened, temporary_files
from vsatool.readers.tables import TableInput

Path = str | os.PathLike[str]
_NUMBERED = re.compile(r"(\d+)[.):]\s*(\S.*)")
_LETTERED = re.compile(r"\(?([a-z])[.):]\s*(\S.*)", re.IGNORECASE)
_LETTER = re.compile(r"(?:answer\s*:?\s*)?\(?([a-z])[.)]?", re.IGNORECASE)


class Question(NamedTuple):
    word: str
    choices: list[str]
    answer: int


class Pair(NamedTuple):
    line: int
    a: str
    b: str
    rating: float | None


def read_questions(path: Path, answers: Path | None = None) -> list[Question]:
    lines = _filled_lines(path)
    start = next((at for at, (_, line) in enumerate(lines[:5]) if _NUMBERED.fullmatch(line)), None)
    if start is not None and lines[start + 1 :] and _LETTERED.fullmatch(lines[start + 1][1]):
        return _lettered(path, lines[start:], answers)
    if answers:
        raise VsaError(f"{path}: --answers goes with lettered questions, and these hold their own answers")
    header = any({"question", "answer"} <= set(re.split(r"\W+", fold(line))) for _, line in lines[:5])
    questions = _barred(path, lines) if not header and any("|" in line for _, line in lines) else _table(path)
    if not questions:
        raise VsaError(f"{path}: holds no questions")
    return questions


def _filled_lines(path: Path) -> list[tuple[int, str]]:
    lines = [(number, line.strip()) for number, line in enumerate(read_lines(path), 1)]
    return [(number, line) for number, line in lines if line.strip("|,; \t") and not re.match(r"#+(\s|$)", line)]


def _barred(path: Path, lines: list[tuple[int, str]]) -> list[Question]:
    questions = []
    for number, line in lines:
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if len(cells) < 3 or not all(cells):
            raise VsaError(f"{path}, line {number}: expected question | answer | other choices, not {shown(line)}")
        questions.append(Question(cells[0], cells[1:], 0))
    return questions


def _table(path: Path) -> list[Question]:
    with opened(path) as source, temporary_files() as scratch:
        table = TableInput([source], ReadingSettings(), scratch)
        parts = [part.read() for part in table.parts()]
    names = list(map(name_key, table.names))
    if not {"question", "answer"} <= set(names):
        raise VsaError(f"{path}: expected columns called question and answer, lines with bars, or lettered questions")
    questions = []
    for rows in parts:
        columns = [column.expanded() for column in rows.columns.values()]
        for line, *cells in zip(rows.places.numbers.tolist(), *columns, strict=True):
            row = dict(zip(map(name_key, rows.columns), cells, strict=True))
            word, answer = row.pop("question", ""), row.pop("answer", "")
            choices = [cell for name, cell in row.items() if cell and name not in ("id", "column 1")]
            folded = list(map(fold, choices))
            if fold(answer) not in folded or len(choices) < 2:
                raise VsaError(f"{path}, line {line}: the answer {shown(answer)} must be one of two or more choices")
            questions.append(Question(word, choices, folded.index(fold(answer))))
    return questions


def _lettered(path: Path, lines: list[tuple[int, str]], answers: Path | None) -> list[Question]:
    letters = _answer_letters(answers) if answers else {}
    items: list[tuple[int, int, str, dict[str, str]]] = []
    own: dict[int, str] = {}
    for number, line in lines:
        if found := _NUMBERED.fullmatch(line):
            items.append((number, int(found[1]), found[2], {}))
        elif found := _LETTER.fullmatch(line):
            own[items[-1][0]] = found[1].lower()
        elif found := _LETTERED.fullmatch(line):
            items[-1][3][found[1].lower()] = found[2]
        else:
            raise VsaError(f"{path}, line {number}: expected a question, a choice or a letter, not {shown(line)}")
    questions = []
    for number, item, word, choices in items:
        letter = letters.get(item) if answers else own.get(number)
        if letter not in choices or len(choices) < 2:
            remedy = f"check {answers}" if answers else "add its letter on a line, or give --answers FILE"
            raise VsaError(f"{path}, line {number}: question {item} has no answer among its choices; {remedy}")
        questions.append(Question(word, list(choices.values()), list(choices).index(letter)))
    return questions


def _answer_letters(path: Path) -> dict[int, str]:
    letters = {}
    for number, line in _filled_lines(path):
        found = re.fullmatch(r"(\d+)\b.*\b([a-z])\W*", line, re.IGNORECASE)
        if not found:
            raise VsaError(f"{path}, line {number}: expected the question's number first and its letter last")
        letters[int(found[1])] = found[2].lower()
    return letters


def read_pairs(path: Path) -> list[Pair]:
    """Lines of two items and perhaps a rating, between tabs, or else semicolons, commas or spaces."""
    lines = _filled_lines(path)
    delimiter = next((one for one in "\t;," if sum(one in line for _, line in lines) > len(lines) / 2), " ")
    rows = [
        (n, [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))])
        for n, line in lines
    ]
    header = next((at for at, (_, cells) in enumerate(rows[:5]) if _is_header(cells)), -1)
    if any(len(list(filter(None, cells))) > 1 for _, cells in rows[: max(header, 0)]):  # only titles may stand above
        header = -1
    pairs = []
    for number, cells in rows[header + 1 :]:
        if len(cells) < 2 or not all(cells[:2]):
            raise VsaError(f"{path}, line {number}: expected two items with a tab between them")
        if _is_header(cells):
            raise VsaError(f"{path}, line {number}: the rating {shown(cells[2])} is not a number")
        pairs.append(Pair(number, cells[0], cells[1], parse_number(cells[2], ".") if _is_rated(cells) else None))
    if not pairs:
        raise VsaError(f"{path}: holds no pairs")
    return pairs


def _is_rated(cells: list[str]) -> bool:
    return len(cells) > 2 and not is_missing(cells[2])


def _is_header(cells: list[str]) -> bool:
    return _is_rated(cells) and math.isnan(parse_number(cells[2], "."))
