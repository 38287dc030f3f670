"""Exact scores: the model without crosstalk. A record's score is the weighted mean of the query's parts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from vsatool.core.errors import NotFound, VsaError, setting
from vsatool.query.parser import MEANING, WORDS
from vsatool.query.tree import Near, Options, Term, WholeCell, as_one_phrase
from vsatool.records.answers import Answer, emphasis_of, explained
from vsatool.records.resolved import Preference, ResolvedQuery, check_some_weight, no_words_to_search
from vsatool.search import scorers
from vsatool.search.hits import largest_shares
from vsatool.search.scorers import Filter, QueryPart, Scorer, Scores

if TYPE_CHECKING:
    from vsatool.records.text_query import TextQuery
    from vsatool.search.likeness import Likeness
    from vsatool.search.scorers import Address

LIKE = "like"
_KINDS_OF_VALUES = ("category", "tags", "label", "id")
_WHOLE_CELL = 2.5  # times a score; BM25 gives no more for any number of matches


class ExactSearch:
    ranks_by_meaning = False

    def __init__(self, resolved: ResolvedQuery, has_other_ranking: bool = False) -> None:
        """`has_other_ranking` says that more than the query's own words and preferences will rank the hits."""
        self._resolved = resolved
        self._has_other_ranking = has_other_ranking
        self._records = resolved.records
        self._segments = resolved.records.segments
        self.text_query = self._text_query()
        self._document_likenesses = self._likenesses_of_documents()

    def answer(self, options: Options) -> Answer:
        if options.one_pole:
            raise VsaError(f"{setting('one_pole')} goes with a {setting('measure')} on vectors, such as cosine")
        added = self._expand() if options.expand else ()
        filters = self._filters()
        parts = self._parts(filters)
        has_many_words = bool(self._document_likenesses) or options.expand
        matches = None
        if self._only_selects and not options.expand:
            masks = [scorers.mask_of(filters, self._segments, segment) for segment in self._segments]
            filters, matches = [masks.__getitem__], int(sum(map(np.count_nonzero, masks)))
            if options.lists_selections:
                options = replace(options, k=max(matches, 1))
        ranking = scorers.rank_parts(parts, filters, self._segments, options, has_many_words)
        extras = explained(self._explain(parts, ranking.items)) if options.explain else []
        emphasis = emphasis_of(self._records, self._resolved.query, self.text_query, options)
        return Answer(ranking, extras, emphasis, added, matches)

    def compare(self, record: int) -> tuple[float, dict[str, float]]:
        """One record's score and its shares, in a query that only asks for what is like another."""
        parts = self._parts([])
        segment, member = self._segments.address(record)
        score = scorers.weighted_mean(parts)(segment).values.item(member)
        return score, self._explain(parts, [record])[0]

    def understood_words(self) -> set[str]:
        """The query's words that count even if the store lacks them."""
        return set()

    def _text_query(self) -> TextQuery | None:
        records, tree = self._records, self._resolved.query.words
        if tree is None:
            return None
        from vsatool.records.text_query import TextQuery  # word search is slow to load

        fields = self._resolved.weighed(records.text_fields())
        stands_alone = self._has_only_words and not self._has_other_ranking
        text_query = TextQuery(records, tree, fields, stands_alone, is_exact=True, fuzzy=self._resolved.query.fuzzy)
        if not all(map(text_query.search.fields_for, text_query.word_terms)):
            raise no_words_to_search(records, self._resolved.query.notes)
        return text_query

    def _likenesses_of_documents(self) -> dict[int, Likeness]:
        body, like = self._records.body, self._resolved.like
        if body is None or not like:
            return {}
        from vsatool.search.likeness import Likeness  # word search is slow to load

        return {document: Likeness(body.text, body.source.text(document), is_stored=True) for document in like}

    def _shares_a_word(self) -> Filter:
        likenesses = self._document_likenesses.values()
        return lambda segment: np.any([likeness.scores(segment) > 0 for likeness in likenesses], axis=0)

    @property
    def _has_only_words(self) -> bool:
        return not self._resolved.like and not self._resolved.preferences

    @cached_property
    def _only_selects(self) -> bool:
        """Whether every hit fits the query as well as any other, so that there are no best few."""
        if not self._has_only_words or self.ranks_by_meaning:
            return False
        return self.text_query is None or all(map(self._names_a_value, self.text_query.terms))

    def _names_a_value(self, term: Term) -> bool:
        """Whether a term names a cell's value, as `status:Paid` or an id does, and is no word of a text."""
        field = self._records.fields.get(term.column or "")
        return isinstance(term, WholeCell) or (field is not None and field.column.kind in _KINDS_OF_VALUES)

    def _filters(self) -> list[Filter]:
        filters = self._resolved.filters()
        text_query = self.text_query
        # Where likeness or plain words are all that is asked, the scorer itself says which records match.
        if text_query is not None and (self._only_selects or not (text_query.is_plain and self._has_only_words)):
            filters.append(text_query.filter())
        ranks_words = text_query is not None and bool(text_query.terms)
        if self._document_likenesses and self._resolved.preferences and not ranks_words:
            filters.append(self._shares_a_word())
        return filters

    def _parts(self, filters: Sequence[Filter]) -> list[QueryPart]:
        parts = self._likeness_parts()
        weighed_columns = self._columns_of_likeness()
        parts += self._preference_parts()
        text_query = self.text_query
        ranks_words = text_query is not None and bool(text_query.terms)
        if text_query and ranks_words:
            weighed_columns += [field.name for field in text_query.fields]
            parts = [QueryPart(part.name, part.weight, scorers.bounded(part.scorer)) for part in parts]
            parts += self._words_parts(text_query, filters)
        self._resolved.check_weights_count(weighed_columns, ranks_words, ranks_words and self._records.has_meaning)
        if not parts:
            return [QueryPart("where", 1, scorers.constant(self._segments))]
        check_some_weight(parts)
        return parts

    def _columns_of_likeness(self) -> list[str]:
        if not self._resolved.like:
            return []
        return [self._records.body.text.name] if self._records.body else list(self._records.fields)

    def _likeness_parts(self) -> list[QueryPart]:
        return scorers.averaged([self._parts_like(record) for record in self._resolved.like])

    def _parts_like(self, record: int) -> list[QueryPart]:
        likeness = self._document_likenesses.get(record)
        if likeness is None:
            return self._parts_like_row(record)
        weight = self._resolved.weights.get(likeness.field.name, 1)
        scorer = _where_positive(lambda segment: Scores(likeness.scores(segment)))
        return [QueryPart(self._records.label(LIKE), weight, scorer)]

    def _parts_like_row(self, row: int) -> list[QueryPart]:
        """A column that the query names takes the place of that column of the row."""
        resolved = self._resolved
        named = {preference.field.name for preference in resolved.preferences}
        weights = {}
        for name, field in self._records.fields.items():
            weight = resolved.weights.get(name, field.column.weight if field.column.is_compared else 0)
            if weight > 0 and name not in named and not field.is_blank(row):
                weights[name] = weight
        parts = []
        for pair in self._records.place_pairs.values():
            if all(field.name in weights for field in pair):
                parts.append(QueryPart(pair.name, sum(weights.pop(field.name) for field in pair), pair.like(row)))
        parts += [QueryPart(name, weight, self._records.fields[name].like(row)) for name, weight in weights.items()]
        if not parts and not named and self.text_query is None:
            raise NotFound(
                f"row {row + 1} has no cell to compare; a key or id counts only if {setting('type')} names it"
            )
        return parts

    def _preference_parts(self) -> list[QueryPart]:
        """Near a latitude and near its longitude is one wish: near that place."""
        separate = list(self._resolved.preferences)
        parts = []
        for pair in self._records.place_pairs.values():
            norths, easts = (_nearnesses_among(separate, field.name) for field in pair)
            for north, east in zip(norths, easts, strict=False):
                assert isinstance(north.wish, Near) and isinstance(east.wish, Near)
                nearness = pair.near(north.wish.value, east.wish.value)
                parts.append(QueryPart(pair.name, north.weight + east.weight, nearness))
                separate = [other for other in separate if other is not north and other is not east]
        return parts + [_preference_part(preference) for preference in separate]

    def _words_parts(self, text_query: TextQuery, filters: Sequence[Filter]) -> list[QueryPart]:
        """A corpus's words keep their BM25 if they are all that is asked."""
        scorer = text_query.scorer()
        if self._has_only_words and not self._records.body:
            scorer = self._with_whole_cells_first(scorer, text_query)
        if text_query.is_plain:
            scorer = _where_positive(scorer)
        name, weight = self._records.label(WORDS), self._resolved.weight_of_words(text_query.fields)
        if not (self._records.body and self._has_only_words):
            return [QueryPart(name, weight, scorers.share_of_best(scorer, filters, self._segments))]
        return [QueryPart(name, weight, scorer, text_query.best_documents if text_query.is_plain else None)]

    def _with_whole_cells_first(self, scorer: Scorer, text_query: TextQuery) -> Scorer:
        """BM25 counts no stop words or signs, and so cannot tell "Big" from "Be Big"."""
        from vsatool.columns.column import code_of  # which a corpus does without

        query = self._resolved.query
        quoted = as_one_phrase(query.words) if query.words and not text_query.is_plain else None
        first_term = next(iter(text_query.word_terms), None)  # which any such cell holds
        if first_term is None or not (text_query.is_plain or quoted):
            return scorer
        code = code_of(quoted.typed if quoted else query.text)
        columns = [self._records.fields[sought.field.name].cells for sought in text_query.search.in_fields(first_term)]

        def score(segment: int) -> Scores:
            values = scorer(segment).values
            are_whole = []
            for cells in columns:
                if (equal := cells.values(segment) == code).any():
                    are_whole.append(equal.take(cells.codes(segment)))
            if are_whole:
                values[np.any(are_whole, axis=0)] *= _WHOLE_CELL
            return Scores(values)

        return score

    def _expand(self) -> tuple[tuple[str, float], ...]:
        from vsatool.records import expansion  # which loads the word model

        text_query, body = self.text_query, self._records.body
        if text_query is None or body is None or not text_query.terms:
            raise VsaError(f"{setting('expand')} needs words to look for")
        best = self._best_before_expansion(text_query, expansion.DOCUMENTS)
        known = {term: times for term, times in text_query.terms.items() if text_query.search.in_fields(term)}
        if not best or not known:
            return ()
        expanded = expansion.expand(body.text.index, known, [body.source.raw(document) for document in best])
        text_query.widen({**text_query.terms, **expanded.terms})
        return expanded.added

    def _best_before_expansion(self, text_query: TextQuery, k: int) -> list[int]:
        filters = [*self._resolved.filters(), text_query.filter()]
        return scorers.rank(text_query.scorer(), filters, self._segments, Options(measure="exact", k=k)).items

    def _explain(self, parts: Sequence[QueryPart], records: Sequence[int]) -> list[dict[str, float]]:
        """Each record's score as shares by part, or by word where a document's score has only one part."""
        likenesses = self._document_likenesses.values()
        if likenesses and all(part.name == self._records.label(LIKE) for part in parts):
            return [mean_shares(likenesses, self._segments.address(record)) for record in records]
        text_query = self.text_query
        is_one_part = len(parts) == 1 and parts[0].name != self._records.label(MEANING)
        if is_one_part and self._has_only_words and self._records.body and text_query and text_query.terms:
            by_term = scorers.shares_of_sum(text_query.parts_by_term(), records, self._segments)
            return [largest_shares(shares, most=len(shares)) for shares in by_term]
        return scorers.shares_of_mean(parts, records, self._segments)


def _nearnesses_among(preferences: Sequence[Preference], name: str) -> list[Preference]:
    of_column = [preference for preference in preferences if preference.field.name == name]
    return [preference for preference in of_column if isinstance(preference.wish, Near)]


def _preference_part(preference: Preference) -> QueryPart:
    wish, field, weight = preference
    scorer = field.near(wish.value) if isinstance(wish, Near) else field.extreme(wish.high)
    return QueryPart(field.name, weight, scorer)


def _where_positive(scorer: Scorer) -> Scorer:
    def score(segment: int) -> Scores:
        values = scorer(segment).values
        return Scores(values, values > 0)

    return score


def mean_shares(likenesses: Collection[Likeness], address: Address) -> dict[str, float]:
    """What each word adds to a document's mean likeness to some others."""
    means: dict[str, float] = defaultdict(float)
    for likeness in likenesses:
        for word, share in likeness.shares_by_word(*address).items():
            means[word] += share / len(likenesses)
    return largest_shares(means)
