"""What a hit shows: the piece of a document where most of the query stands, and the matches in a row's cells."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from vsatool.kernels.postings import phrase_starts
from vsatool.kernels.snippets import (
    FORM_FEED,
    OPENING,
    WORD_CELLS,
    Snippet,
    Terms,
    Window,
    best_windows,
    locate_words,
    snippets,
)
from vsatool.query.tree import AnyOf, Clauses, Node, Term
from vsatool.search.query_terms import fitting
from vsatool.search.word_search import Relatives

if TYPE_CHECKING:
    from vsatool.analysis.terms import Analyzer
    from vsatool.core.arrays import Ints
    from vsatool.search.word_index import Group, WordIndex
    from vsatool.search.word_search import WordSearch

WINDOW_WORDS = 25  # within which the query's terms count together
SHOWN_WORDS = 28

_REACH = SHOWN_WORDS * WORD_CELLS  # the most words that can be shown, where each is one narrow letter
_ALL_WEIGHT = 1 << 32
_BYTES_IN_A_WORD = 6  # of English, with its space
_BYTES_IN_A_CHARACTER = 3  # of the scripts that are indexed by character


class Sought(Struct, frozen=True):
    """A term that a passage should show."""

    groups: Sequence[Group]  # one, or one for each word of a phrase
    weight: float


class Document(Struct, frozen=True):
    segment: int
    number: int  # within its segment
    text: bytes
    separator: str  # what ends a line or a page of it, if it has such


def sought_terms(search: WordSearch, field: str, terms: Mapping[Term, float], tree: Node | None = None) -> list[Sought]:
    """The terms that one field may hold, by IDF. A phrase that the tree requires outweighs all else."""
    in_field = [found for term in terms for found in search.in_fields(term) if found.field.name == field]
    weights = [terms[found.term] * found.idf for found in in_field]
    required = set() if tree is None else set(_required_phrases(tree))
    total = sum(weights)
    sought = []
    for found, weight in zip(in_field, weights, strict=True):
        if found.term in required:
            weight += total
        sought += [Sought(tier.groups, share * weight) for tier, share in search.tiers(found)]
    return sought


def sought_together(groups: Sequence[Group]) -> list[Sought]:
    """For `proximity`: each of the words, and best of all the words in a row."""
    distinct = dict.fromkeys(groups)
    words = [Sought([group], group.idf) for group in distinct]
    return [*words, Sought(groups, sum(word.weight for word in words))]


def _required_phrases(node: Node) -> Iterator[Term]:
    """The terms that are quoted and required. Where the query offers a choice, they all count."""
    if isinstance(node, AnyOf | Clauses):
        children = node.options if isinstance(node, AnyOf) else node.required or node.optional
        for child in children:
            yield from _required_phrases(child)
    elif isinstance(node, Term) and node.is_exact:
        yield node


class Passages:
    """Cuts the snippets for one query. A document that holds none of its terms shows its opening."""

    def __init__(self, index: WordIndex, sought: Sequence[Sought]) -> None:
        self._index = index
        self._tokenizer = index.analyzer.tokenizer
        self._groups = list(dict.fromkeys(group for term in sought for group in term.groups))  # each is read once
        numbers = {group: number for number, group in enumerate(self._groups)}
        total = sum(term.weight for term in sought) or 1
        self._terms = Terms(
            [[numbers[group] for group in term.groups] for term in sought],
            [1 + int(_ALL_WEIGHT * term.weight / total) for term in sought],
        )

    def of(self, documents: Sequence[Document]) -> list[Snippet]:
        """The snippet of each of some documents, which come in rising order."""
        cuts = self._cut(documents, self._windows(documents))
        for place, cut in enumerate(cuts):
            if cut.crosses_page:
                cuts[place] = self._within_a_page(documents[place])
        return cuts

    def from_byte(self, document: Document, start: int) -> Snippet:
        """The opening of what follows a place between two words."""
        (cut,) = snippets([document.text[start:]], [OPENING], [document.separator], SHOWN_WORDS, self._tokenizer)
        if not start:
            return cut
        separators = document.text.count(document.separator.encode(), 0, start) if document.separator else 0
        return Snippet(f"… {cut.text}", (), separators + cut.separators)

    def _cut(self, documents: Sequence[Document], windows: Sequence[Window]) -> list[Snippet]:
        texts = [document.text for document in documents]
        separators = [document.separator for document in documents]
        return snippets(texts, windows, separators, SHOWN_WORDS, self._tokenizer)

    def _windows(self, documents: Sequence[Document], breaks: Sequence[int] = ()) -> list[Window]:
        wanted = []
        for document in documents:
            width = WINDOW_WORDS if document.text.isascii() else self._width(document)
            wanted.append((document.segment, document.number, width))
        segments = dict.fromkeys([document.segment for document in documents])
        stored = self._index.postings
        data = [stored[segment].data for segment in segments]
        starts = [stored[segment].starts for segment in segments]
        spans = [group.spans[segment] for segment in segments for group in self._groups]
        return best_windows(data, spans, starts, self._terms, wanted, _REACH, breaks)

    def _within_a_page(self, document: Document) -> Snippet:
        """Page breaks are not indexed, and few windows meet one. So only then are they found, to choose again."""
        first_position = self._index.postings[document.segment].starts.item(document.number)
        lengths = [locate_words(page, (), self._tokenizer).words for page in document.text.split(FORM_FEED.encode())]
        windows = self._windows([document], list(accumulate(lengths, initial=first_position)))
        return self._cut([document], windows)[0]

    def _width(self, document: Document) -> int:
        """How many of a document's words are as long to the eye as a window of English: up to thrice as many."""
        starts = self._index.postings[document.segment].starts
        length = starts.item(document.number + 1) - starts.item(document.number)
        bytes_per_word = max(len(document.text) / max(length, 1), _BYTES_IN_A_CHARACTER)
        return max(int(WINDOW_WORDS * (_BYTES_IN_A_WORD - bytes_per_word)), WINDOW_WORDS)


class CellHighlighter(Struct, frozen=True):
    """Finds a query's terms in a cell's own text, which is done only for the cells that a terminal shows."""

    analyzer: Analyzer
    terms: tuple[Term, ...]
    columns: tuple[str, ...]  # in which a term that names none was looked for

    def highlights(self, column: str, cell: str) -> list[tuple[int, int]]:
        """The start and stop of each match, in order. They may overlap."""
        terms = [term for term in self.terms if column in ((term.column,) if term.column else self.columns)]
        if not terms:
            return []
        tokenizer = self.analyzer.tokenizer
        words = tokenizer.words_of(cell)
        spans = locate_words(cell.encode(), range(len(words)), tokenizer).spans.tolist()
        highlights = []
        for term in terms:
            places = self._places(term, words)
            for first in phrase_starts(places).tolist():
                last = first + len(places) - 1
                highlights.append((spans[first][0], spans[last][1]))
        return sorted(highlights)

    def _places(self, term: Term, words: list[str]) -> list[Ints]:
        """Where each of a term's words stands among a cell's."""
        if isinstance(term, Relatives):
            return [np.flatnonzero([word in term.forms for word in words])]
        return [np.flatnonzero(fitting(word, words, self.analyzer, term.is_exact)) for word in term.words]
