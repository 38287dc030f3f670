"""The review file: questions that are added to it, and the answers that a user writes there in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from vsatool.cleaning.linked_rows import flat_names
from vsatool.cleaning.refinding import as_word, edited_rows, fingerprints, identities
from vsatool.core.batch import Cells
from vsatool.core.errors import VsaError, counted, first_few, shown
from vsatool.linkage.attributes import Pairing
from vsatool.linkage.bonds import Answer, Pair, Question
from vsatool.linkage.grams import Hashes
from vsatool.linkage.pairs import NOBODY
from vsatool.linkage.tables import Table
from vsatool.readers.extracts import Unreadable
from vsatool.readers.files.decoding import decoded
from vsatool.readers.typed_cells import typed_cells
from vsatool.results.cell_text import harmless
from vsatool.results.saving import check_place, saving

SIDES = ("a", "b")
_LEADING = ("same", "score", "row_a", "row_b")
_TRAILING = ("find_a", "find_b")
_YES = "y yes true t 1 1.0 same ja j wahr oui vrai si sí verdadero vero sim verdadeiro waar"
_NO = "n no false f 0 0.0 different nein falsch non faux falso não nao nee onwaar"
_VERDICTS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_HEADER = re.compile(r'(?im)^(?=.*\bsame\b).*?(?:\brow_a"? *([,;\t|])|([,;\t|]) *"?row_a\b)')
_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


class Sheet:
    """The file's cells, with all that a user has added to them. A missing or empty file is a sheet with no rows."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.header: list[str] = []
        self.rows: list[list[str]] = []
        self._delimiter, self._title, self._mark = ",", "", ""
        self._text = ""
        with suppress(FileNotFoundError), open(path, "rb") as file:
            self._read(file.read())

    def _read(self, data: bytes) -> None:
        refusal = VsaError(f"{self.path}: is no review file, which is CSV with the columns {', '.join(_LEADING)}")
        try:
            text = re.sub("\r\n?", "\n", decoded(data, None).text)
        except Unreadable:
            raise refusal from None
        if not text.strip():
            return
        header = _HEADER.search(text)
        if header is None:
            raise refusal
        self._delimiter, self._title = header[1] or header[2], text[: header.start()]
        self._mark = "\ufeff" if data.startswith(_BYTE_ORDER_MARKS) else ""
        reader = csv.reader(io.StringIO(text[header.start() :]), delimiter=self._delimiter, strict=True)
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        try:
            self.header, *self.rows = reader
        except csv.Error as error:
            raise VsaError(f"{self.path}, line {reader.line_num}: {error}") from None
        if not all(map(self.has, ("same", "row_a", "row_b"))):
            raise refusal
        width = max(map(len, [self.header, *self.rows]))
        for cells in (self.header, *self.rows):
            cells += [""] * (width - len(cells))
        self._text = self._as_text()

    def _place(self, name: str) -> int | None:
        names = [typed.strip() for typed in self.header]
        if name in names:
            return names.index(name)
        folded = [typed.casefold() for typed in names]
        if name.casefold() in folded:
            return folded.index(name.casefold())
        return None

    def has(self, name: str) -> bool:
        return self._place(name) is not None

    def column(self, name: str) -> list[str]:
        place = self._place(name)
        if place is None:
            return [""] * len(self.rows)
        return [row[place].strip() for row in self.rows]

    def line_of(self, number: int) -> int:
        """As a spreadsheet numbers that row."""
        return self._title.count("\n") + number + 2

    def write(self, number: int, cells: dict[str, str]) -> None:
        """Sets some cells of a row, or of a new last one."""
        if number == len(self.rows):
            self.rows.append([""] * len(self.header))
        self.require(list(cells))
        for name, cell in cells.items():
            self.rows[number][self._place(name) or 0] = cell

    def require(self, names: Sequence[str]) -> None:
        for name in names:
            if not self.has(name):
                self.header.append(name)
                for row in self.rows:
                    row.append("")

    def _as_text(self) -> str:
        text = io.StringIO()
        rows = (map(harmless, row) for row in (self.header, *self.rows))
        csv.writer(text, delimiter=self._delimiter, lineterminator="\n").writerows(rows)
        return self._mark + self._title + text.getvalue()

    def save(self, sources: Sequence[str]) -> None:
        text = self._as_text()
        if text != self._text:
            with saving(self.path, sources) as write:
                write(text)


class Review:
    """The file is read again before each change, so that what a user saves during a run is kept."""

    def __init__(self, path: str, tables: Sequence[Table], sources: Sequence[str], ignore: Sequence[str]) -> None:
        """`sources` are the tables' paths, whose permissions a new file follows."""
        check_place(path, sources)
        if os.path.splitext(path)[1].lower() not in (".csv", ".tsv", ".txt", ""):
            raise VsaError(f"{path}: a review file is CSV; give it a name that ends in .csv")
        self._path = path
        self._sources = sources
        self._sides = [_Side(SIDES[0], tables[0], ignore), _Side(SIDES[1], tables[-1], ignore)]
        self._is_join = len(tables) == 2
        self.answers: list[Answer] = []
        self.unanswered: list[Pair] = []
        self.listed: set[Pair] = set()
        self.notes: list[str] = []
        self._take_stock(Sheet(path))

    def _pairs_in(self, sheet: Sheet) -> list[Pair | None]:
        """For each of its rows, the two that it is about, if both are still there."""
        pairs: list[Pair | None] = []
        for lefts, rights in zip(*(side.rows_meant(sheet) for side in self._sides), strict=True):
            possible = ((left, right) for left in lefts for right in rights if self._is_join or left != right)
            pairs.append(next(possible, None))
        return pairs

    def _take_stock(self, sheet: Sheet) -> None:
        self.answers, self.unanswered, gone, unread = [], [], [], []
        pairs = self._pairs_in(sheet)
        self.listed = {pair for pair in pairs if pair}
        for number, (pair, typed) in enumerate(zip(pairs, sheet.column("same"), strict=True)):
            line = sheet.line_of(number)
            is_same = _VERDICTS.get(typed.casefold().strip("'.").replace(",", ".").replace(".00", ".0"))
            if is_same is None and typed.strip("?"):
                unread.append(f"{shown(typed)} on line {line}")
            elif is_same is not None and pair is None:
                gone.append(str(line))
            elif is_same is not None and pair:
                self.answers.append(Answer(pair, is_same, line))
            elif pair and not typed:
                self.unanswered.append(pair)
        self.notes = []
        if unread:
            self.notes.append(f"{self._path}: neither yes nor no, and so no answer: {first_few(unread, 8)}")
        if gone:
            answers = counted(len(gone), "answer")
            self.notes.append(f"{self._path}: a row is gone or changed for {answers}, on line {first_few(gone, 8)}")

    def add(self, questions: Sequence[Question], compared: Sequence[Pairing], answer: str = "") -> None:
        """Adds the questions that the file lacks, gives them any `answer`, and brings the others up to date."""
        sheet = Sheet(self._path)
        pairs = self._pairs_in(sheet)
        headers = [self._sides[side].headers[name] for side, name in self.side_by_side(compared)]
        sheet.require([*_LEADING, *headers, *_TRAILING])
        for question in questions:
            if question.pair not in pairs:
                pairs.append(question.pair)
                sheet.write(len(sheet.rows), {"score": f"{question.score:.4f}"})
            if answer:
                sheet.write(pairs.index(question.pair), {"same": answer})
        for number, pair in enumerate(pairs):
            for side, row in zip(self._sides, pair or (), strict=False):
                sheet.write(number, side.cells_of(row))
        sheet.save(self._sources)
        self._take_stock(sheet)

    def side_by_side(self, compared: Sequence[Pairing]) -> Iterator[tuple[int, str]]:
        """Each column of both sides, in the order of TABLE, with its partners in OTHER after it."""
        left_names, right_names = (list(side.table.columns) for side in self._sides)
        partners = {pairing.names[0][-1]: pairing.names[-1] for pairing in compared}
        for name in left_names:
            yield 0, name
            namesakes = [name] if name in right_names else []
            for partner in partners.get(name, namesakes) if self._is_join else namesakes:
                if partner in right_names:
                    right_names.remove(partner)
                    yield 1, partner
        yield from ((1, name) for name in right_names)

    def cell(self, side: int, name: str, pair: Pair) -> str:
        cells = self._sides[side].table.columns[name].cells
        return cells.distinct[cells.codes[pair[side]]]


class _Side:
    """One table's half of each question."""

    def __init__(self, letter: str, table: Table, ignore: Sequence[str]) -> None:
        self._letter = letter
        self._ignore = ignore
        self.table = table
        (names,) = flat_names(("row", "find"), [list(table.columns)])
        self.headers = {name: f"{flat}_{letter}" for name, flat in zip(table.columns, names, strict=True)}
        self._fingerprints = fingerprints(table, list(table.columns))

    def cells_of(self, row: int) -> dict[str, str]:
        cells = {f"row_{self._letter}": str(row + 1), f"find_{self._letter}": as_word(self._fingerprints[row])}
        for name, column in self.table.columns.items():
            cells[self.headers[name]] = column.cells.distinct[column.cells.codes[row]]
        return cells

    def rows_meant(self, sheet: Sheet) -> list[list[int]]:
        """For each question, the rows that fit: by fingerprint, or else by their cells, or else by number alone."""
        numbers = [self._row_numbered(typed) for typed in sheet.column(f"row_{self._letter}")]
        words = sheet.column(f"find_{self._letter}")
        cells = {name: sheet.column(header) for name, header in self.headers.items() if sheet.has(header)}
        sheet_rows = zip(words, *cells.values(), strict=True)
        is_bare = [not any(row) for row in sheet_rows]
        meant: list[list[int]] = []
        for number, bare in zip(numbers, is_bare, strict=True):
            meant.append([number] if bare and number != NOBODY else [])
        for now, then in self._identities(words, cells):
            lost = [question for question, rows in enumerate(meant) if not rows and not is_bare[question]]
            if not lost:
                break
            wanted = np.flatnonzero(np.isin(now, then[lost]))
            for question in lost:
                rows = wanted[now[wanted] == then[question]].tolist()
                meant[question] = sorted(rows, key=numbers[question].__ne__)
        places = {question: numbers[question] for question, rows in enumerate(meant) if not rows}
        if places and cells:
            for question, row in edited_rows(self.table, _as_cells(cells), places):
                meant[question] = [row]
        return meant

    def _identities(self, words: list[str], cells: dict[str, list[str]]) -> Iterator[tuple[Hashes, Hashes]]:
        has_all_or_none = len(cells) in (0, len(self.headers))
        now = self._fingerprints if has_all_or_none else fingerprints(self.table, list(cells))
        given = list(map(_fingerprint_in, words))
        yield now, np.array(given, np.uint64)
        if cells:
            yield from identities(self.table, _as_cells(cells), self._ignore)

    def _row_numbered(self, typed: str) -> int:
        """A spreadsheet may have added decimals, or grouped the digits."""
        digits = re.sub(r"[.,]0{1,2}$|[\s.,']", "", typed)
        number = int(digits) if digits.isdecimal() else 0
        return number - 1 if 0 < number <= self.table.size else NOBODY


def _fingerprint_in(word: str) -> int:
    return int(word[1:], 16) if re.fullmatch("(?i)r[0-9a-f]{16}", word) else 0


def _as_cells(columns: dict[str, list[str]]) -> dict[str, Cells]:
    return {name: typed_cells(column) for name, column in columns.items()}
