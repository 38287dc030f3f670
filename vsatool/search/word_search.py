"""The terms of a query, as filters and as a scorer."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain, compress, product

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import fold
from vsatool.core.arrays import Bools, Floats
from vsatool.kernels.postings import Occurrences
from vsatool.kernels.ranking import Impacts, best_sums
from vsatool.query.tree import Pattern, Phrase, Term, Typo, Word, spelling
from vsatool.search.query_terms import expand, fitting, tiers_of, why_absent
from vsatool.search.scorers import Filter, Ranking, Scorer, Scores, Segments
from vsatool.search.word_index import K1, Group, TextField, WordIndex

_MOST_IMPACTS = 1 << 22  # that one query may hold at once
_MOST_WORDS_READ = 1 << 20  # some 10 ms

ReadText = Callable[[TextField, int, int], str]  # from a field, a segment and a text's number there


class Written(Phrase, frozen=True):
    """Holds where the text itself fits `pattern`, as for #urgent. The index says which texts are worth reading."""

    pattern: str = ""  # with a group for each of the words that is a `Pattern`

    def count_in(self, text: str, analyzer: Analyzer) -> int:
        matches = list(re.finditer(self.pattern, text))
        patterns = [word for word in self.words if isinstance(word, Pattern)]
        for group, wanted in enumerate(patterns[: re.compile(self.pattern).groups], 1):
            words = [analyzer.tokenizer.normalised(match[group]) for match in matches]
            matches = list(compress(matches, fitting(wanted, words, analyzer, is_exact=True)))
        return len(matches)


class Unbroken(Written, frozen=True):
    """Holds where nothing parts what was typed side by side: 北京 is not in 东北。京剧, nor 2.7.1 in (2, 7, 1)."""

    runs: tuple[str, ...] = ()  # a pattern for each such run

    def count_in(self, text: str, analyzer: Analyzer) -> int:
        """Folding is slow, and few texts have such characters in another width or composition."""
        counts = []
        for run in self.runs:
            found = re.findall(run, text) or re.findall(run, fold(text))
            counts.append(len(found))
        return min(counts)


class Relatives(Word, frozen=True):
    """Stands for the relatives of the word `text`, and not for that word."""

    forms: tuple[str, ...] = ()


class FieldTerm(Struct, frozen=True):
    """A term in one field."""

    term: Term
    field: TextField
    groups: list[Group]  # one, or one for each word of a phrase
    by_segment: list[Occurrences] | None = None  # if the texts had to be read to find it

    @property
    def idf(self) -> float:
        """0 if the field cannot hold the term. A phrase is as rare as its words together."""
        idfs = [group.idf for group in self.groups]
        return sum(idfs) if all(idfs) else 0.0

    def occurrences(self, segment: int) -> Occurrences:
        if self.by_segment is not None:
            return self.by_segment[segment]
        if len(self.groups) == 1:
            return self.field.index.occurrences(segment, self.groups)
        return self.field.index.phrase_occurrences(segment, self.groups)

    @property
    def is_one_group(self) -> bool:
        """Whether the postings of one group say all about the term."""
        return len(self.groups) == 1 and self.by_segment is None


class _TermsInField(Struct, frozen=True):
    """Terms of one field whose postings are read in one call: all its single words, or one phrase."""

    members: list[FieldTerm]
    weights: Floats

    @property
    def field(self) -> TextField:
        return self.members[0].field

    def scores(self, segment: int) -> Floats:
        index = self.field.index
        if len(self.members) == 1:
            occurrences = self.members[0].occurrences(segment)
        else:
            occurrences = index.occurrences(segment, [member.groups[0] for member in self.members])
        shares = index.bm25(segment, occurrences) * self.weights.take(occurrences.group)
        return self.field.summed(segment, occurrences, shares)

    @property
    def are_words_of_records(self) -> bool:
        """Whether the index's own impacts serve: there is no phrase, and each record has a text of its own."""
        return self.field.codes is None and self.members[0].is_one_group

    def summed_impacts(self, segments: Segments) -> Impacts:
        """`scores`, for all segments and without the zeros."""
        records, values = [], []
        for segment in segments:
            scores = self.scores(segment)
            scored = np.flatnonzero(scores)
            records.append(segments.offsets[segment] + scored)
            values.append(scores[scored])
        return Impacts(np.concatenate(records, dtype=np.int32), np.concatenate(values))


class WordSearch:
    """A term with no column is looked for in every field whose weight is above 0."""

    def __init__(
        self,
        fields: Sequence[TextField],
        segments: Segments,
        stop_words: frozenset[str],
        are_all: bool = True,
        read: ReadText | None = None,
    ) -> None:
        """`are_all` says that the store has words in no other field. Only a `Written` term needs `read`."""
        self.other_form = 1.0  # what a word's other forms count for
        self.stop_words = stop_words
        self._are_all = are_all
        self._unnamed = [field for field in fields if field.weight > 0]
        self._read = read
        self._fields = fields
        self._segments = segments
        self._in_fields: dict[Term, list[FieldTerm]] = {}

    def fields_for(self, term: Term) -> list[TextField]:
        if term.column is None:
            return self._unnamed
        return [field.as_named() for field in self._fields if field.name == term.column]

    def in_fields(self, term: Term) -> list[FieldTerm]:
        """The term in each field that may hold it."""
        if term not in self._in_fields:
            candidates = [self._in_field(term, field) for field in self.fields_for(term)]
            self._in_fields[term] = [candidate for candidate in candidates if candidate.idf]
        return self._in_fields[term]

    def _in_field(self, term: Term, field: TextField) -> FieldTerm:
        if isinstance(term, Relatives):
            # They are as rare as the records that hold them or the word, and so never count for more than it does.
            with_the_word = field.index.family(term.text).document_frequency
            return FieldTerm(term, field, [field.group_of(field.index.spans_of(term.forms), with_the_word)])
        by_words = FieldTerm(term, field, expand(term, field))
        if not (isinstance(term, Written) and by_words.idf):
            return by_words
        by_segment = [self._as_written(by_words, term, segment) for segment in self._segments]
        groups = by_words.groups
        if len(groups) == 1:  # May is rarer than may
            records = sum(field.records_with(segment, found) for segment, found in enumerate(by_segment))
            groups = [field.index.group(groups[0].spans, records)]
        return FieldTerm(term, field, groups, by_segment)

    def _as_written(self, by_words: FieldTerm, term: Written, segment: int) -> Occurrences:
        assert self._read
        candidates = by_words.occurrences(segment)
        texts = (self._read(by_words.field, segment, text) for text in candidates.document.tolist())
        counts = np.array([term.count_in(text, by_words.field.index.analyzer) for text in texts], np.int32)
        counted = candidates._replace(count=np.minimum(counts, candidates.count))
        return Occurrences._make(column[counts > 0] for column in counted)

    def is_held(self, term: Term) -> bool:
        """Whether some record holds the term. For a phrase, it is not enough that the store has each of its words."""
        in_fields = self.in_fields(term)
        if len(term.words) == 1:
            return bool(in_fields)
        return any(len(sought.occurrences(segment).document) for sought in in_fields for segment in self._segments)

    def is_quick_to_read(self, term: Term) -> bool:
        """Whether the texts that hold the term are few enough to be read, just for a better rank."""
        words = 0.0
        for sought, segment in product(self.in_fields(term), self._segments):
            words += len(sought.occurrences(segment).document) * sought.field.index.mean_length
            if words > _MOST_WORDS_READ:
                return False
        return True

    def filter(self, term: Term) -> Filter:
        sought = self.in_fields(term)

        def passes(segment: int) -> Bools:
            passed = np.zeros(self._segments.size(segment), bool)
            for in_field in sought:
                holds = np.zeros(in_field.field.texts_in(segment), bool)
                holds[in_field.occurrences(segment).document] = True
                passed |= in_field.field.per_record(segment, holds)
            return passed

        return passes

    def notes(self, term: Term, suggests: bool = True) -> Iterator[str]:
        """Why no record holds a term, if that is because the store lacks a word."""
        if self.in_fields(term):
            return
        for word in term.words:
            alone = Phrase((word,), term.column, term.is_exact)
            if not self.in_fields(alone):
                yield self._note(alone, suggests)

    def _note(self, lacking: Term, suggests: bool) -> str:
        (word,) = lacking.words
        holder = None if lacking.column else self._field_that_holds_if_named(lacking)
        place = "the store" if self._are_all and not holder else "the columns that are searched"
        if lacking.column:
            place = f"the column {lacking.column!r}"
        hint = ""
        if suggests and holder:
            hint = f"; try {spelling(replace(word, column=holder))}"
        elif suggests and isinstance(word, Word):
            hint = self._suggestion(word.text, lacking)
        return why_absent(word, place) + hint

    def is_misspelt(self, term: Term) -> bool:
        """Whether the term is a word that no record holds, though some hold one that is spelt like it."""
        return isinstance(term, Word) and not self.in_fields(term) and bool(self._suggestion(term.text, term))

    def likely_spellings(self, word: str, column: str | None, most_slips: int | None) -> dict[str, float]:
        from vsatool.search.typos import likely_spellings  # which brings a library with it

        indexes = [field.index for field in self.fields_for(Word(word, column))]
        return likely_spellings(word, indexes, most_slips, with_parts=True)

    def with_spellings(self, phrase: Phrase) -> Phrase:
        """Gives each `word~` of a phrase the spellings that the store has."""
        words = list(phrase.words)
        for place, word in enumerate(words):
            if isinstance(word, Typo) and not word.spellings:
                spellings = self.likely_spellings(word.text, phrase.column, word.most_slips)
                words[place] = replace(word, spellings=tuple(spellings))
        return replace(phrase, words=tuple(words))

    def _suggestion(self, word: str, term: Term) -> str:
        from vsatool.search.typos import suggestion  # which brings a library with it

        return suggestion(word, [field.index for field in self.fields_for(term)])

    def _field_that_holds_if_named(self, term: Term) -> str | None:
        return next((field.name for field in self._fields if self.in_fields(replace(term, column=field.name))), None)

    def ceiling(self, terms: Mapping[Term, float]) -> float:
        """A number above any score from `scorer`."""
        all_weight = sum(batch.weights.sum() for batch in self._batches(terms))
        return 1 + (K1 + 1) * float(all_weight)

    def scorer(self, terms: Mapping[Term, float]) -> Scorer:
        """BM25, summed over the terms and the fields. `terms` says how many times each counts."""
        batches = cache(partial(self._batches, terms))  # most queries get by with `best_documents`

        def score(segment: int) -> Scores:
            total = np.zeros(self._segments.size(segment))
            for batch in batches():
                total += batch.scores(segment)
            return Scores(total)

        return score

    def best_field_scorer(self, term: Term, times: float) -> Scorer:
        """BM25 in the field that fits best."""
        batches = self._batches({term: times})

        def best_scores(segment: int) -> Scores:
            by_field = [batch.scores(segment) for batch in batches]
            return Scores(np.max(by_field, axis=0))

        return best_scores

    def best_documents(self, terms: Mapping[Term, float], k: int) -> Ranking | None:
        """The k best of those to which `scorer` gives more than 0. None if that would take much memory."""
        batches = self._batches(terms)
        members = chain.from_iterable(batch.members for batch in batches)
        if sum(member.groups[0].document_frequency for member in members) > _MOST_IMPACTS:
            return None
        impacts: list[Impacts] = []
        weights: list[float] = []
        for batch in batches:
            # Only the first goes word by word, or sums would be rounded in another order, and ties fall otherwise.
            if batch is batches[0] and batch.are_words_of_records:
                impacts += [batch.field.index.impacts(member.groups[0]) for member in batch.members]
                weights += batch.weights.tolist()
            else:
                impacts.append(batch.summed_impacts(self._segments))
                weights.append(1)
        return Ranking(*best_sums(impacts, weights, k))

    def _batches(self, terms: Mapping[Term, float]) -> list[_TermsInField]:
        weighted: dict[tuple[WordIndex, Term | None], list[tuple[FieldTerm, float]]] = defaultdict(list)
        for term, times in terms.items():
            idf = self.idf(term)
            for sought in self.in_fields(term):
                phrase = None if sought.is_one_group else term
                for member, share in self._by_form(sought):
                    weighted[sought.field.index, phrase].append((member, share * times * idf * sought.field.weight))
        batches = []
        for pairs in weighted.values():
            members, weights = zip(*pairs, strict=True)
            batches.append(_TermsInField(list(members), np.array(weights)))
        return batches

    def idf(self, term: Term) -> float:
        """A word is only as rare as in the field where most records have it, however few fill that field."""
        in_fields, fields = self.in_fields(term), self.fields_for(term)
        if len(fields) == 1 or not in_fields:
            return sum(sought.idf for sought in in_fields)
        fullest = max((field.index for field in fields), key=lambda index: index.totals.documents)
        by_word = zip(*(sought.groups for sought in in_fields), strict=True)
        frequencies = (max(group.document_frequency for group in groups) for groups in by_word)
        return sum(map(fullest.idf, frequencies))

    def tiers(self, sought: FieldTerm) -> list[tuple[FieldTerm, float]]:
        """A term's weight, shared among its spellings if it may be misspelt."""
        if not isinstance(sought.term, Typo):
            return [(sought, 1)]
        tiers = tiers_of(sought.term, self.is_held, self.other_form)
        return [(replace(sought, groups=expand(tier, sought.field)), share) for tier, share in tiers]

    def _by_form(self, sought: FieldTerm) -> list[tuple[FieldTerm, float]]:
        """A word's weight, shared between its whole family and the form that was typed."""
        if not isinstance(sought.term, Word) or isinstance(sought.term, Relatives) or self.other_form == 1:
            return self.tiers(sought)
        typed = sought.field.index.in_this_form(sought.term.text)
        if typed.spans == sought.groups[0].spans:
            return [(sought, 1)]
        is_held_as_typed = typed.idf or self.in_fields(Phrase((Word(sought.term.text),), sought.term.column))
        if not is_held_as_typed:  # so no record could rank higher
            return [(sought, 1)]
        return [(sought, self.other_form), (replace(sought, groups=[typed]), 1 - self.other_form)]
