"""Words and meaning together, which is how a store with meaning answers by default."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from vsatool.core.errors import VsaError
from vsatool.core.messages import setting
from vsatool.query.parser import MEANING, WORDS
from vsatool.query.tree import Options, Word
from vsatool.records.answers import Answer
from vsatool.records.exact import LIKE, ExactSearch
from vsatool.records.meaning import asking
from vsatool.records.meaning.nearness import MeaningNearness
from vsatool.records.meaning.showing import NearestSentences
from vsatool.records.meaning.stored import Meanings
from vsatool.records.resolved import ResolvedQuery
from vsatool.records.text_query import TextQuery
from vsatool.search import scorers
from vsatool.search.scorers import Filter, QueryPart, Scorer, Scores

_SHARE_OF_MEANING = 0.5


class BlendedSearch(ExactSearch):
    """Wherever exact scores have one part for a text's words, this has two, which share its weight."""

    def __init__(self, resolved: ResolvedQuery, meanings: Meanings, is_alone: bool) -> None:
        """With `is_alone`, meaning takes all the weight. Operators still filter."""
        super().__init__(resolved, has_other_ranking=True)
        self._meanings = meanings
        self._share_of_meaning = 1 if is_alone else _SHARE_OF_MEANING
        is_wanted = resolved.query.meaning_weight != 0
        is_readable = is_alone or asking.is_readable(resolved.query, meanings, self._is_held)
        self._to_words = None
        if is_wanted and is_readable:
            self._to_words = asking.nearness_to_words(resolved, meanings, self._constraints())
        tree = resolved.query.words
        self.ranks_by_meaning = (
            self._to_words is not None and tree is not None and asking.has_only_bare_alternatives(tree)
        )
        if is_alone and self._to_words is None and resolved.like is None:
            raise VsaError(
                f"{setting('measure', 'meaning')} needs whole words outside any column, or {setting('like')}"
            )

    def answer(self, options: Options) -> Answer:
        answer = super().answer(options)
        body, nearness = self._records.body, self._to_words or self._to_document
        if body is None or nearness is None:
            return answer
        sentences = NearestSentences(self._meanings, body, nearness.probe, answer.ranking.items)
        return replace(answer, emphasis=replace(answer.emphasis, start_without_words=sentences.start))

    def understood_words(self) -> set[str]:
        if self.text_query is None or not self.ranks_by_meaning:
            return set()
        return set(self.text_query.wanted_words()) - asking.unreadable_words(self._resolved.query, self._meanings)

    def _is_held(self, word: str) -> bool:
        return self.text_query is not None and bool(self.text_query.search.in_fields(Word(word)))

    def _constraints(self) -> list[Filter]:
        """What a hit must pass, whether it is found by its words or by meaning."""
        words = [self.text_query.constraint()] if self.text_query and not self.text_query.is_plain else []
        return [*self._resolved.filters(), *words]

    @cached_property
    def _to_document(self) -> MeaningNearness | None:
        body = self._meanings.body
        if body is None or self._resolved.like is None:
            return None
        return asking.nearness_to_record(self._resolved, body, self._constraints())

    def _filters(self) -> list[Filter]:
        text_query = self.text_query
        is_strict = bool(self._resolved.preferences) or self._records.body is None
        if text_query is None:
            if self._document_likeness is None or self._to_document is None:
                return super()._filters()
            shares_a_word = self._document_likeness.shares_a_word
            return [*self._constraints(), self._either(shares_a_word, self._to_document, is_strict)]
        if self._to_words is None or not self.ranks_by_meaning:
            return [*self._resolved.filters(), text_query.filter()]
        is_strict = is_strict or self._resolved.like is not None
        return [*self._constraints(), self._either(text_query.filter(), self._to_words, is_strict)]

    def _either(self, by_words: Filter, nearness: MeaningNearness, is_strict: bool) -> Filter:
        by_meaning = nearness.filter(is_strict)
        if self._share_of_meaning == 1:
            return by_meaning
        return lambda segment: by_words(segment) | by_meaning(segment)

    def _words_parts(self, text_query: TextQuery, filters: Sequence[Filter]) -> list[QueryPart]:
        if self._to_words is None:
            return super()._words_parts(text_query, filters)
        query, label = self._resolved.query, self._records.label
        weight = max(field.weight for field in text_query.fields) or 1
        words_count = self._share_of_meaning < 1 and any(map(text_query.may_be_held, text_query.terms))
        meaning_weight = weight * self._share_of_meaning if words_count else weight
        words_weight = weight - meaning_weight
        if query.words_weight is not None or query.meaning_weight is not None:  # the other is then a whole part too
            words_weight = weight if query.words_weight is None else query.words_weight
            meaning_weight = weight if query.meaning_weight is None else query.meaning_weight
        meaning = QueryPart(label(MEANING), meaning_weight, self._to_words.scorer())
        if not words_count:
            return [meaning]
        return [QueryPart(label(WORDS), words_weight, self._standardised(text_query.scorer(), filters)), meaning]

    def _standardised(self, scorer: Scorer, filters: Sequence[Filter]) -> Scorer:
        """As a share of the best. Most records score 0, so the mean need not be taken off."""
        of_segments = [scorer(segment).values.astype(np.float32) for segment in self._segments]
        return scorers.share_of_best(
            lambda segment: Scores(of_segments[segment].astype(float)), filters, self._segments
        )

    def _likeness_parts(self) -> list[QueryPart]:
        parts = []
        for part in super()._likeness_parts():
            nearness = self._nearness_in_place_of(part)
            if nearness is None:
                parts.append(part)
                continue
            if self._share_of_meaning < 1:
                parts.append(QueryPart(part.name, part.weight * (1 - self._share_of_meaning), _for_all(part.scorer)))
            name = self._records.label(MEANING) if self._records.body else f"{part.name} ({MEANING})"
            parts.append(QueryPart(name, part.weight * self._share_of_meaning, nearness.likeness))
        return parts

    def _nearness_in_place_of(self, part: QueryPart) -> MeaningNearness | None:
        if part.name == self._records.label(LIKE) and self._records.body:
            return self._to_document
        field = self._meanings.columns.get(part.name)
        return None if field is None else asking.nearness_to_record(self._resolved, field, [])

    def _best_before_expansion(self, text_query: TextQuery, k: int) -> list[int]:
        if self._to_words is None:
            return super()._best_before_expansion(text_query, k)
        filters = self._filters()
        blend = scorers.weighted_mean(self._words_parts(text_query, filters))
        best = scorers.rank(blend, filters, self._segments, Options(measure="exact", k=k)).items
        self._to_words = self._to_words.with_feedback(best)
        return [] if self._share_of_meaning == 1 else best


def _for_all(scorer: Scorer) -> Scorer:
    return lambda segment: Scores(scorer(segment).values)
