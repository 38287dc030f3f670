"""A query's words in a row's cells. They are found in the text itself, and only for cells that a terminal shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from vsatool.query.tree import Phrase, Prefix, Term, Word, words_in

if TYPE_CHECKING:
    from vsatool.analysis.terms import Analyzer


class CellMarker(Struct, frozen=True):
    analyzer: Analyzer
    terms: tuple[Term, ...]
    columns: tuple[str, ...]  # in which a term that names none was looked for

    def highlights(self, column: str, cell: str) -> list[tuple[int, int]]:
        """The start and stop of each match, in order. They may overlap."""
        terms = [term for term in self.terms if column in ((term.column,) if term.column else self.columns)]
        if not terms:
            return []
        spans = [match.span() for match in self.analyzer.tokenizer.find_words(cell)]
        words = self.analyzer.tokenizer.words_of(cell)
        families = self.analyzer.terms(words)
        highlights = []
        for term in terms:
            is_exact = isinstance(term, Phrase) and term.is_exact
            places = [self._positions_of(word, words, None if is_exact else families) for word in words_in(term)]
            for start in places[0]:
                if all(position in positions for position, positions in enumerate(places, start)):
                    first_character, _ = spans[start]
                    _, end = spans[start + len(places) - 1]
                    highlights.append((first_character, end))
        return sorted(highlights)

    def _positions_of(self, wanted: Word | Prefix, words: list[str], families: list[str] | None) -> set[int]:
        if isinstance(wanted, Prefix):
            return {position for position, word in enumerate(words) if word.startswith(wanted.text)}
        if families is None:
            return {position for position, word in enumerate(words) if word == wanted.text}
        wanted_family = self.analyzer.term(wanted.text)
        return {position for position, family in enumerate(families) if family == wanted_family}
