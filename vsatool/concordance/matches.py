"""Where a query's words stand in a corpus's text, in just the forms that were typed.

The index finds the places. It knows nothing of letter case, of a final 's, or of the mark in #tag and @name, so a word
that asks for one of those is then checked against the text.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np
from msgspec import Struct

from vsatool.analysis.tokens import Tokenizer
from vsatool.analysis.written import PUNCTUATION_NEXT
from vsatool.concordance.excerpts import Excerpt, Matches, by_excerpt, excerpt_of
from vsatool.concordance.runs import STAND_IN, Run, parse_runs, with_stand_ins
from vsatool.core.arrays import Bools
from vsatool.core.errors import Message, VsaError, setting, shown
from vsatool.kernels.postings import ANY_WORD, documents_of, in_one_document, phrase_positions
from vsatool.query.conditions import ColumnNames
from vsatool.query.parser import parse_request
from vsatool.query.tree import GAP, Pattern, Request, Typo, Word
from vsatool.records.resolved import Conditions
from vsatool.records.stored import Records
from vsatool.search.query_terms import spans_as_typed, why_absent
from vsatool.search.scorers import Filter, passing
from vsatool.search.spellings import unspaced_runs
from vsatool.search.word_index import TextField

_FORMS_NAMED = 8
_WIDEST_GAP = 16  # characters after a word that are searched for punctuation; more than a line's usual indent
CLITICS = ("'t", "'d", "'m", "'re", "'ve", "'ll")  # which stay on an indexed word
_DROPPED_CLITIC = ("'s", "'S", "’s", "’S")
_WILDCARDS = "*?"
_MARK = re.compile(r"(?<![^\W_])[#@]\Z")


class Finder:
    """Finds a query's matches in the documents that pass `where`."""

    def __init__(
        self, records: Records, text: str, *, where: Sequence[str] = (), plain: bool = False, case: bool = False
    ) -> None:
        assert records.body
        records.need_source("concordance")
        need_words(records, [records.body.text])
        self.records = records
        self.index = records.body.text.index
        self._text = text
        tokenizer = records.analyzer.tokenizer
        column = records.body.text.name
        self._runs, self._demands, self._query_notes = read_query(text, records.names, tokenizer, column, plain, case)
        self.conditions = Conditions(records, parse_request(records.names, Request(where=where)).where)
        self._touching = {pair for run in unspaced_runs(text) for pair in pairwise(run)}
        self._spans = []
        for *words, last in self._runs:
            # As in grep, "we" is found at the start of "we're".
            spans_of_last = spans_as_typed(last, self.index, CLITICS)
            self._spans.append([*(spans_as_typed(word, self.index) for word in words), spans_of_last])

    def matches(self, segment: int) -> Matches:
        """As in grep, matches do not overlap: the first to start wins, and of those the longest."""
        by_run = [self._matches_of(run, segment) for run in range(len(self._runs))]
        _, *arrays = zip(*by_run, strict=True)
        matches = Matches(segment, *map(np.concatenate, arrays))
        if len(by_run) > 1:
            matches = matches.select(np.lexsort((-matches.last, matches.first)))
        return _without_overlaps(matches)

    def _matches_of(self, run: int, segment: int) -> Matches:
        postings = self.index.postings[segment]
        groups = [spans[segment] for spans in self._spans[run]]
        if all(spans == ANY_WORD for spans in groups):
            first = in_one_document(np.arange(postings.starts[-1]), len(groups), postings.starts)
        else:
            first = phrase_positions(postings.data, groups, postings.starts)
        matches = Matches(segment, documents_of(first, postings.starts), first, first + len(groups) - 1)
        if len(first):
            matches = matches.select(searched(self.records, self.conditions.filters, segment)[matches.document])
        for distance, demand in enumerate(self._demands[run]):
            if demand != NO_DEMAND and len(matches.first):
                positions = matches.first + distance
                parts = by_excerpt(self.records, matches._replace(first=positions, last=positions))
                is_met = [demand.is_met(excerpt_of(self.records, part)) for part in parts]
                matches = matches.select(np.concatenate(is_met))
        return self._unbroken(matches, self._runs[run])

    def _unbroken(self, matches: Matches, run: Run) -> Matches:
        """The matches in which no punctuation parts two characters that were typed side by side."""
        pairs = pairwise(word.text for word in run)
        distances = [distance for distance, pair in enumerate(pairs) if pair in self._touching]
        if not distances or not len(matches.first):
            return matches
        by_match = matches.first[:, None] + distances
        positions = np.unique(by_match)
        documents = documents_of(positions, self.index.postings[matches.segment].starts)
        is_parted: list[bool] = []
        for part in by_excerpt(self.records, Matches(matches.segment, documents, positions, positions)):
            following = excerpt_of(self.records, part).after(_WIDEST_GAP).tolist()
            is_parted += map(bool, map(re.compile(PUNCTUATION_NEXT).match, following))
        breaks = np.isin(by_match, positions[is_parted]).sum(axis=1)
        return matches.select(breaks == 0)

    def notes(self, found_any: bool = True) -> tuple[Message, ...]:
        """Notes on words that the text lacks, and on conditions that look like slips."""
        notes = list(self._query_notes)
        for run, spans_of_run in zip(self._runs, self._spans, strict=True):
            notes += [self._why_absent(word) for word, spans in zip(run, spans_of_run, strict=True) if not any(spans)]
        notes += self.conditions.notes(found_any)
        if not found_any and not notes:
            notes.append(f"{shown(self._text)} does not occur in the documents that were searched")
        return tuple(map(Message, dict.fromkeys(notes)))

    def _why_absent(self, word: Word | Pattern) -> str:
        hint = ""
        if isinstance(word, Word):
            from vsatool.search.typos import suggestion  # which most queries need not wait for

            forms = self.index.other_forms(word.text)[:_FORMS_NAMED]
            hint = f"; try {' OR '.join(forms)}" if forms else suggestion(word.text, [self.index])
        return why_absent(word, "the text") + hint


def need_words(records: Records, fields: Sequence[TextField]) -> None:
    if any(field.index.caveat for field in fields):
        raise VsaError(f"{records.store.path}: this older store keeps only stems, and not words; build it again")


def searched(records: Records, filters: list[Filter], segment: int) -> Bools:
    """Which of a segment's records pass the filters."""
    passed = passing(filters, segment)
    return np.ones(records.segments.size(segment), bool) if passed is None else passed


def _without_overlaps(matches: Matches) -> Matches:
    if np.all(matches.first[1:] > matches.last[:-1]):
        return matches
    kept = []
    taken_to = -1
    for number, (first, last) in enumerate(zip(matches.first.tolist(), matches.last.tolist(), strict=True)):
        if first > taken_to:
            kept.append(number)
            taken_to = last
    return matches.select(np.array(kept))


# What only the text can tell


class Demand(Struct, frozen=True):
    mark: str = ""  # that must stand before the word
    has_s: bool = False
    letters: str = ""  # that it must have in just this case, perhaps with wildcards

    def is_met(self, excerpt: Excerpt) -> Bools:
        is_met = np.ones(len(excerpt.starts), bool)
        if self.has_s:
            is_met &= np.isin(excerpt.codes[excerpt.stops - 2], list(map(ord, "'’")))
        if self.mark:
            is_met &= excerpt.codes[excerpt.starts - 1] == ord(self.mark)
        if is_met.any():
            likely = excerpt.part(is_met)
            spellings = likely.spellings()
            fitting = set(filter(self._fits, set(spellings)))
            fits = np.array([spelling in fitting for spelling in spellings])
            if self.mark:
                fits &= [_mark_ending(before) == self.mark for before in likely.before(2).tolist()]
            is_met[is_met] = fits
        return is_met

    def spelt(self, word: str) -> str:
        return self.mark + word + ("'s" if self.has_s else "")

    def _fits(self, spelling: str) -> bool:
        if self.has_s and not spelling.endswith(_DROPPED_CLITIC):
            return False
        word = _in_its_case(spelling)
        without_clitic, _, _ = word.partition("'")
        return not self.letters or fnmatchcase(word, self.letters) or fnmatchcase(without_clitic, self.letters)


NO_DEMAND = Demand()


def _in_its_case(word: str) -> str:
    """One spelling for all that differ only in width, composition, invisible joiners or the apostrophe's shape."""
    visible = [character for character in word if unicodedata.category(character) != "Cf"]
    return unicodedata.normalize("NFKC", "".join(visible)).replace("’", "'")


def _mark_ending(before: str) -> str:
    """The # or @ that marks the word after this text. Those within page#top and bob@example.org mark none."""
    found = _MARK.search(before)
    return found[0] if found else ""


def read_query(
    text: str, names: ColumnNames, tokenizer: Tokenizer, column: str | None, plain: bool = False, case: bool = False
) -> tuple[list[Run], list[list[Demand]], tuple[str, ...]]:
    """As `parse_runs`, with what each word demands of the text."""
    runs, notes = parse_runs(text, names, tokenizer, column, plain)
    demands = list(_demands_of(runs, with_stand_ins(text, plain), tokenizer, case))
    with_gaps = []
    for run in runs:
        words = (GAP if word.text == STAND_IN else word for word in run)
        with_gaps.append(tuple(words))
    return with_gaps, demands, notes


def _demands_of(runs: Sequence[Run], text: str, tokenizer: Tokenizer, case: bool) -> Iterator[list[Demand]]:
    """A demand for each word of each run. The tree has folded its words, so they are found again in the query."""
    typed = tokenizer.find_words(text)
    for run in runs:
        demands = []
        for word in run:
            if case and isinstance(word, Typo):
                raise VsaError(f"{setting('case', True)} does not go with {shown(word.typed)}, which allows a typo")
            pieces = tokenizer.words_of(word.typed) if isinstance(word, Pattern) else [word.text]
            places = [_next_that_is(piece, typed, tokenizer) for piece in pieces]
            demands.append(_demand_of(word, text, places, case) if places else NO_DEMAND)
        yield demands
        next((found for found in typed if found[0] == "OR"), None)


def _next_that_is(word: str, typed: Iterator[re.Match[str]], tokenizer: Tokenizer) -> tuple[int, int]:
    for found in typed:
        if tokenizer.words_of(found[0]) == [word]:
            return found.span()
    return 0, 0


def _demand_of(word: Word | Pattern, text: str, places: Sequence[tuple[int, int]], case: bool) -> Demand:
    start, stop = places[0][0], places[-1][1]
    letters = text[start:stop].replace(STAND_IN, "*")
    has_s = letters.endswith(_DROPPED_CLITIC)
    if isinstance(word, Pattern):
        leading = word.typed.removesuffix(word.typed.lstrip(_WILDCARDS))
        trailing = word.typed.removeprefix(word.typed.rstrip(_WILDCARDS))
        letters = leading + letters + trailing
        start -= len(leading)
    return Demand(_mark_ending(text[:start]), has_s, _in_its_case(letters) if case else "")
