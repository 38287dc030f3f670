"""The records that hold a term just as it was typed, such as the blood group O- or the key INV-7, and their scores."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from vsatool.analysis.currencies import SIGNS
from vsatool.columns.column import CellTest, Column, code_of, passes_any, signed_label_of
from vsatool.columns.field import Field
from vsatool.columns.stored import StoredCells
from vsatool.core.arrays import Bools, Floats
from vsatool.query.tree import (
    AnyOf,
    Compound,
    Node,
    Pattern,
    Term,
    Verbatim,
    WholeCell,
    Word,
    as_one_phrase,
    children,
    typed_text,
)
from vsatool.records.stored import Records
from vsatool.search.spellings import Spellings
from vsatool.search.word_index import idf
from vsatool.search.word_search import FieldTerm, WordSearch

_CODE = r"(?:\d\D*){5}|[^\W\d_].*\d|\d.*[^\W\d_]"  # 48977, INV-7 or a date, but not the 13 of "Apollo 13" or a year
_SIGN = rf"[+±*#<>≤≥%{SIGNS}]|(?<!\w)-(?=\w)|(?<=\w)-(?!\w)"  # but a hyphen or a dash between words is none
_KINDS_OF_VALUES = ("category", "tags")
_FACTS_OF_FILES = ("type", "size", "modified")
_PART_OF_A_CELL = 0.5  # where a whole cell counts 1


class _Holder(NamedTuple):
    """A column in which the term was looked for."""

    cells: StoredCells
    weight: float
    fits: list[Floats]  # of each segment's distinct cells, from 0 to 1

    def fit(self, segment: int) -> Floats:
        """How well each record's cell fits."""
        return self.fits[segment].take(self.cells.codes(segment))

    def records(self) -> int:
        return sum(int(np.count_nonzero(self.fit(segment))) for segment in self.cells.segments)


class VerbatimSearch:
    """Scores one term. Like a word, it counts for its IDF, and only in the column that fits best."""

    def __init__(self, records: Records, search: WordSearch, term: Verbatim) -> None:
        self._records = records
        self._term = term
        self._weighted: list[tuple[_Holder, float]] = []
        for holder in self._holders(search):
            record_frequency = holder.records()
            if record_frequency:
                rarity = float(idf(record_frequency, len(records)))
                self._weighted.append((holder, holder.weight * rarity))

    @property
    def is_held(self) -> bool:
        return bool(self._weighted)

    def scores(self, segment: int) -> Floats:
        best = np.zeros(self._records.segments.size(segment))
        for holder, weight in self._weighted:
            np.maximum(best, weight * holder.fit(segment), out=best)
        return best

    def passes(self, segment: int) -> Bools:
        return self.scores(segment) > 0

    def _holders(self, search: WordSearch) -> Iterator[_Holder]:
        term, fields, segments = self._term, self._records.fields, self._records.segments
        if isinstance(term, WholeCell):
            for column, cells in map(fields.__getitem__, term.columns):
                is_whole = _whole_cells(column, cells, term)
                yield _Holder(cells, column.weight, [is_whole(segment).astype(float) for segment in segments])
            return
        for sought in search.in_fields(term):
            cells = fields[sought.field.name].cells
            yield _Holder(cells, sought.field.weight, [self._fits(sought, cells, segment) for segment in segments])

    def _fits(self, sought: FieldTerm, cells: StoredCells, segment: int) -> Floats:
        """A cell with other words too may hold the term, as "O- (weak)" holds O-. One without must equal it."""
        label = signed_label_of(self._term.typed)
        within_a_cell = re.compile(rf"(?<![\w+-]){re.escape(label)}(?![\w+*-])")
        words_of = self._records.analyzer.tokenizer.words_of
        fits = np.zeros(len(cells.values(segment)))
        for code in sought.occurrences(segment).document.tolist():
            cell = signed_label_of(cells.distinct(segment)[code])
            if cell == label:
                fits[code] = 1
            elif within_a_cell.search(cell) and len(words_of(cell)) > len(self._term.words):
                fits[code] = _PART_OF_A_CELL
        return fits


class CellTerms:
    """Tells the terms that mean a cell as it was typed from those that mean their words."""

    def __init__(self, records: Records, search: WordSearch, spellings: Spellings) -> None:
        self._records = records
        self._search = search
        self._spellings = spellings

    def as_verbatim(self, node: Term | Compound) -> Verbatim | AnyOf | None:
        term = node.as_phrase() if isinstance(node, Compound) else node
        if term.column is None and self._records.body:
            has_a_number = any(word.text.isdigit() for word in term.words)
            return self._as_whole_cell(node, term) if has_a_number or not self._search.in_fields(term) else None
        return self._told_by_signs(term) or self._as_whole_cell(node, term)

    def as_one_cell(self, tree: Node) -> WholeCell | None:
        """A table's whole query, if it is a cell with spaces in it, such as `Jan 1 2000`, that no words would find."""
        if self._records.body or len(children(tree)) < 2:
            return None
        whole_query = as_one_phrase(tree)
        if whole_query is None:
            return None
        cell = self._as_whole_cell(whole_query, whole_query)
        return cell if isinstance(cell, WholeCell) and cell.columns else None

    def _told_by_signs(self, term: Term) -> Verbatim | None:
        """The term as typed, if its words alone would confuse it with another cell, as O- with O+."""
        if isinstance(term, Pattern) and term.column is None:
            return None
        typed = typed_text(term)
        has_signs = not typed.isalnum() and bool(_signs(signed_label_of(typed)))
        names = [sought.field.name for sought in self._search.in_fields(term)]
        fields = [self._records.fields[name] for name in names if name in self._records.fields]
        # Among names and titles, a bare `disney` still finds "Disney+".
        telling = {field.name for field in fields if _is_of_values(field, term) or has_signs}
        if not telling:
            return None
        words = tuple(Word(word.text) for word in term.words)
        verbatim = Verbatim(words, term.column, typed=typed)
        in_fields = [sought for sought in self._search.in_fields(verbatim) if sought.field.name in telling]
        return verbatim if any(self._confuses(verbatim, sought) for sought in in_fields) else None

    def _confuses(self, term: Verbatim, sought: FieldTerm) -> bool:
        field = self._records.fields[sought.field.name]
        if field is self._records.path_field:
            return False
        label = signed_label_of(term.typed)
        has_final_sign = label.endswith(("+", "-")) and not term.words[-1].text.endswith("+")  # C++ is a word
        if has_final_sign and _is_of_values(field, term):
            with_any_sign = re.compile(rf"{re.escape(label.rstrip('+-'))}[+-](?!\w)")
            holders = _cells_holding(sought, field)
            if any(with_any_sign.search(signed_label_of(cell)) for cell in holders):
                return True
        lookalikes = self._lookalikes(term, sought, field)
        if term.column is None:
            lookalikes = {other for other in lookalikes if other == label or _signs(other) != _signs(label)}
        if not lookalikes - {label}:
            return False
        from vsatool.records.lookup import rows_equal  # which few terms get as far as

        return has_final_sign or label in lookalikes or bool(rows_equal(field, term.typed))

    def _lookalikes(self, term: Verbatim, sought: FieldTerm, field: Field) -> set[str]:
        """The labels of the cells that have just the term's words, and another value. Mostly no cell is unpacked."""
        words = [word.text for word in term.words]
        words_of = self._records.analyzer.tokenizer.words_of
        value = code_of(term.typed)
        labels = set()
        for segment in self._records.segments:
            codes = sought.occurrences(segment).document
            if not len(codes):
                continue
            are_short = sought.field.index.postings[segment].lengths.take(codes) <= len(words)
            differ = field.cells.values(segment).take(codes) != value
            for code in codes[are_short & differ].tolist():
                cell = field.cells.distinct(segment)[code]
                if words_of(cell) == words:
                    labels.add(signed_label_of(cell))
        return labels

    def _as_whole_cell(self, node: Term | Compound, term: Term) -> WholeCell | AnyOf | None:
        """The term as a cell of a column without words. If a searched column holds it too, it must be a code."""
        if term.column is not None or any(isinstance(word, Pattern) for word in term.words):
            return None
        typed = typed_text(term).rstrip(",;")
        is_held = self._search.is_held(term)
        if is_held and (self._records.body or not re.search(_CODE, typed)):
            return None
        words = tuple(Word(word.text) for word in term.words)
        cell = WholeCell(words, typed=typed)
        for column, cells in self._records.kept_fields:
            is_asked = self._may_be_meant(column, term) and column.weight > 0 and not column.HAS_WORDS
            if is_asked and passes_any(cells, _whole_cells(column, cells, cell)):
                cell = replace(cell, columns=(*cell.columns, column.name))
        if not cell.columns:
            can_only_be_a_cell = _has_a_digit(term) and not self._search.fields_for(term)
            return cell if can_only_be_a_cell else None
        return AnyOf((node, cell)) if is_held or self._spellings.of(node) else cell

    def _may_be_meant(self, column: Column, term: Term) -> bool:
        """A document's fields were written in it, as front matter is, but for those that the file system gave."""
        if self._records.body:
            return column.inferred or column.name.rstrip("_") not in _FACTS_OF_FILES
        return column.is_key or column.kind == "id" or _has_a_digit(term)


def _whole_cells(column: Column, cells: StoredCells, term: WholeCell) -> CellTest:
    """A day with its year in full is found however the cells write it, and at any time of that day."""
    may_be_a_day = column.reads == "date" and len(term.words) >= 3 and re.search(r"\d{4}", term.typed)
    if may_be_a_day and column.period_as_cell(term.typed):
        return column.comparing(cells, "=", term.typed)
    return column.whole_cells(cells, term.typed)


def _has_a_digit(term: Term) -> bool:
    return any(map(str.isdigit, typed_text(term)))


def _is_of_values(field: Field, term: Term) -> bool:
    """Whether a term is more likely a value of the column than a word that happens to be in it."""
    return term.column is not None or field.column.kind in _KINDS_OF_VALUES


def _signs(label: str) -> list[str]:
    return re.findall(_SIGN, label)


def _cells_holding(sought: FieldTerm, field: Field) -> Iterator[str]:
    for segment in field.cells.segments:
        for code in sought.occurrences(segment).document.tolist():
            yield field.cells.distinct(segment)[code]
