"""Exact scores: the model without crosstalk. A record's score is the weighted mean of the query's parts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from vsatool.core.errors import NotFound, VsaError
from vsatool.core.messages import setting
from vsatool.query.parser import WORDS
from vsatool.query.tree import Near, Options, spelling
from vsatool.records.answers import Answer, explained
from vsatool.records.asking import Asking, Preference, no_words_to_search
from vsatool.search import passages, scorers
from vsatool.search.hits import largest_shares
from vsatool.search.scorers import Filter, Part, Scorer, Scores

if TYPE_CHECKING:
    from vsatool.records.likeness import DocumentLikeness
    from vsatool.records.wording import Wording
    from vsatool.search.collector import Ranking
    from vsatool.search.word_search import Share

LIKE = "like"


class ExactSearch:
    def __init__(self, asking: Asking) -> None:
        self._asking = asking
        self._records = asking.records
        self._segments = asking.records.segments
        self.wording = self._wording()
        self._document_likeness = self._likeness_of_document()

    def answer(self, options: Options) -> Answer:
        if options.one_pole:
            raise VsaError(f"{setting('one_pole')} goes with a {setting('measure')} on vectors, such as cosine")
        added = self._expand() if options.expand else ()
        filters = self._filters()
        parts = self._parts(filters)
        has_many_words = self._document_likeness is not None or options.expand
        ranking = scorers.rank(scorers.weighted_mean(parts), filters, self._segments, options, has_many_words)
        term_shares = self._term_shares(ranking) if options.show or options.explain else {}
        positions = {}
        if self._records.body:
            positions = passages.positions_to_show(term_shares, self._records.body.text.name)
        extras = explained(self._explain(parts, ranking.items, term_shares)) if options.explain else []
        return Answer(ranking, extras, positions, added)

    def compare(self, record: int) -> tuple[float, dict[str, float]]:
        """One record's score and its shares, in a query that only asks for what is like another."""
        parts = self._parts([])
        segment, member = self._segments.address(record)
        score = scorers.weighted_mean(parts)(segment).values.item(member)
        return score, self._explain(parts, [record], {})[0]

    def _wording(self) -> Wording | None:
        records, tree = self._records, self._asking.query.words
        if tree is None:
            return None
        from vsatool.records.wording import Wording  # word search is slow to load

        wording = Wording(records, tree, self._asking.weighed(records.text_fields()))
        if not all(map(wording.search.fields_for, wording.terms)):
            raise no_words_to_search(records)
        return wording

    def _likeness_of_document(self) -> DocumentLikeness | None:
        body, like = self._records.body, self._asking.like
        if body is None or like is None:
            return None
        from vsatool.records.likeness import DocumentLikeness

        return DocumentLikeness(body, like)

    @property
    def _has_only_words(self) -> bool:
        return self._asking.like is None and not self._asking.preferences

    def _filters(self) -> list[Filter]:
        filters = self._asking.filters()
        wording = self.wording
        # Where likeness or plain words are all that is asked, the scorer itself says which records match.
        if wording is not None and not (wording.is_plain and self._has_only_words):
            filters.append(wording.filter())
        if wording is None and self._document_likeness and self._asking.preferences:
            filters.append(self._document_likeness.shares_a_word)
        return filters

    def _parts(self, filters: Sequence[Filter]) -> list[Part]:
        parts = self._likeness_parts()
        weighed_columns = self._columns_of_likeness()
        parts += map(_preference_part, self._asking.preferences)
        wording = self.wording
        ranks_words = wording is not None and bool(wording.terms)
        if wording and ranks_words:
            weighed_columns += [field.name for field in wording.fields]
            parts = [Part(part.name, part.weight, scorers.bounded(part.scorer)) for part in parts]
            parts.append(self._words_part(wording, filters))
        self._asking.check_weights_count(weighed_columns, ranks_words)
        if not parts:
            return [Part("where", 1, scorers.constant(self._segments))]
        if not any(part.weight for part in parts):
            raise VsaError(f"{setting('weight')} leaves every part of the query with a weight of 0")
        return parts

    def _columns_of_likeness(self) -> list[str]:
        if self._asking.like is None:
            return []
        return [self._records.body.text.name] if self._records.body else list(self._records.fields)

    def _likeness_parts(self) -> list[Part]:
        """A column that the query names takes the place of that column of the row."""
        asking, row = self._asking, self._asking.like
        if self._document_likeness:
            weight = asking.weights.get(self._document_likeness.field.name, 1)
            return [Part(LIKE, weight, self._document_likeness.scores)]
        if row is None:
            return []
        named = {preference.field.name for preference in asking.preferences}
        parts = []
        for name, field in self._records.fields.items():
            weight = asking.weights.get(name, field.column.weight if field.column.is_compared else 0)
            if weight > 0 and name not in named and not field.is_blank(row):
                parts.append(Part(name, weight, field.like(row)))
        if not parts and not named and self.wording is None:
            raise NotFound(
                f"row {row + 1} has no cell to compare; a key or id counts only if {setting('type')} names it"
            )
        return parts

    def _words_part(self, wording: Wording, filters: Sequence[Filter]) -> Part:
        """A corpus's words keep their BM25 if they are all that is asked."""
        scorer = wording.scorer()
        if wording.is_plain:
            scorer = _where_positive(scorer)
        if not (self._records.body and self._has_only_words):
            scorer = scorers.share_of_best(scorer, filters, self._segments)
        return Part(WORDS, self._asking.weight_of_words(wording.fields), scorer)

    def _expand(self) -> tuple[tuple[str, float], ...]:
        from vsatool.records import expansion  # which loads the word model

        wording, body = self.wording, self._records.body
        if wording is None or body is None or not wording.terms:
            raise VsaError(f"{setting('expand')} needs words to look for")
        filters = [*self._asking.filters(), wording.filter()]
        options = Options(measure="exact", k=expansion.DOCUMENTS)
        best = scorers.rank(wording.scorer(), filters, self._segments, options).items
        if not best:
            return ()
        known = {term: times for term, times in wording.terms.items() if wording.search.sought(term)}
        expanded = expansion.expand(body.text.index, known, [body.source.raw(document) for document in best])
        wording.widen({**wording.terms, **expanded.terms})
        return expanded.added

    def _term_shares(self, ranking: Ranking) -> dict[int, list[Share]]:
        if self.wording is None or self._records.body is None:
            return {}
        return self.wording.search.shares(self.wording.terms, ranking.items)

    def _explain(
        self, parts: Sequence[Part], records: Sequence[int], term_shares: dict[int, list[Share]]
    ) -> list[dict[str, float]]:
        """By part; but where a document's score has only one, by word."""
        if len(parts) == 1 and parts[0].name == LIKE and self._document_likeness:
            return [self._document_likeness.shares(self._segments.address(record)) for record in records]
        if len(parts) == 1 and parts[0].name == WORDS and self._records.body:
            return [_by_term(term_shares[record]) for record in records]
        return scorers.shares_of_mean(parts, records, self._segments)


def _preference_part(preference: Preference) -> Part:
    wish, field, weight = preference
    scorer = field.near(wish.value) if isinstance(wish, Near) else field.extreme(wish.high)
    return Part(field.name, weight, scorer)


def _where_positive(scorer: Scorer) -> Scorer:
    def score(segment: int) -> Scores:
        values = scorer(segment).values
        return Scores(values, values > 0)

    return score


def _by_term(shares: Sequence[Share]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for share in shares:
        sums[spelling(share.term)] += share.value
    return largest_shares(sums, most=len(sums))
