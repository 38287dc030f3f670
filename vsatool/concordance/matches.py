"""Where a query's words stand in a corpus's text, in just the forms that were typed."""

import re
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from vsatool.analysis.written import PUNCTUATION_NEXT
from vsatool.concordance.excerpts import Excerpt, Matches, by_excerpt, excerpt_of
from vsatool.concordance.runs import CLITICS, NO_DEMAND, parse_runs
from vsatool.core import limits
from vsatool.core.arrays import Bools
from vsatool.core.errors import Message, VsaError, setting, shown
from vsatool.kernels.postings import ANY_WORD, documents_of, in_one_document, phrase_positions
from vsatool.query.parser import parse_request
from vsatool.query.tree import Pattern, Request, Word
from vsatool.records.resolved import Conditions
from vsatool.records.stored import Records
from vsatool.search.query_terms import spans_as_typed, why_absent
from vsatool.search.scorers import Filter, passing
from vsatool.search.spellings import unspaced_runs
from vsatool.search.word_index import TextField

_FORMS_NAMED = 8
_WIDEST_GAP = 16  # characters after a word that are searched for punctuation; more than a line's usual indent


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
        self._runs, self._demands, self._query_notes = parse_runs(text, records.names, tokenizer, column, plain, case)
        self.conditions = Conditions(records, parse_request(records.names, Request(where=where)).where)
        self._touching = {pair for run in unspaced_runs(text) for pair in pairwise(run)}
        self._spans = []
        for (*words, last), demands in zip(self._runs, self._demands, strict=True):
            # As in grep, "we" is found at the start of "we're".
            spans_of_last = spans_as_typed(last, self.index, () if demands[-1].after else CLITICS)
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
            if demand != NO_DEMAND:
                matches = self._passing(matches, [distance], demand.is_met)
        pairs = pairwise(word.text for word in self._runs[run])
        typed_side_by_side = [distance for distance, pair in enumerate(pairs) if pair in self._touching]
        return self._passing(matches, typed_side_by_side, _has_no_punctuation_next)

    def _passing(self, matches: Matches, distances: list[int], test: Callable[[Excerpt], Bools]) -> Matches:
        """The matches in which the words at some distances from the first pass a test of the text."""
        if not distances or not len(matches.first):
            return matches
        by_match = matches.first[:, None] + distances
        positions, which = np.unique(by_match, return_inverse=True)
        documents = documents_of(positions, self.index.postings[matches.segment].starts)
        parts = by_excerpt(self.records, Matches(matches.segment, documents, positions, positions))
        passes = np.concatenate([test(excerpt_of(self.records, part)) for part in parts])
        return matches.select(np.flatnonzero(passes[which].all(axis=1)))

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


def _has_no_punctuation_next(excerpt: Excerpt) -> Bools:
    starts_with_punctuation = re.compile(PUNCTUATION_NEXT).match
    following = excerpt.after(_WIDEST_GAP).tolist()
    return np.array([not starts_with_punctuation(text) for text in following])


def most_rows(k: int | Literal["all"] | None) -> int:
    """The number that `k` stands for."""
    if k is None or k == "all":
        return sys.maxsize
    if isinstance(k, str) or not 1 <= k <= limits.HITS:
        raise VsaError(f"{setting('k')} must be from 1 to {limits.HITS:,}, or 'all', not {k!r}")
    return k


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
