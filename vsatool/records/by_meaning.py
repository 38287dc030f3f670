"""Scores in a store that was built with a sentence encoder. Other stores never import this.

Words and meaning count together. In a store without its source, meaning takes the place of the words' vectors.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import filterfalse

import numpy as np
from msgspec.structs import replace

from vsatool.core.errors import VsaError, setting
from vsatool.core.parallel import spread
from vsatool.query.parser import MEANING, WORDS
from vsatool.query.tree import AnyOf, Clauses, Node, Options, Query, Word, plain_words, wanted_terms
from vsatool.records import probes
from vsatool.records.answers import Answer, explained
from vsatool.records.by_vectors import check_operators_have_source, preference_probe
from vsatool.records.exact import LIKE, ExactSearch
from vsatool.records.meanings import FEEDBACK_RECORDS, BitProbe, FloatProbe, MeaningField, MeaningNearness, Meanings
from vsatool.records.resolved import ResolvedQuery, check_some_weight
from vsatool.records.text_query import TextQuery
from vsatool.search import scorers
from vsatool.search.scorers import Filter, QueryPart, Scorer, Scores

_SHARE_OF_MEANING = 0.5

_HITS_READ_CLOSELY = 5  # each costs about as much as encoding a passage
_SHOWN_WHOLE_BYTES = 200
_SENTENCE = re.compile(rb"\S.{60,200}?(?:[.!?]\s|\n\s*\n)|\S.{0,200}(?:\s|$)|\S+", re.DOTALL)  # or a few short ones


class BlendedSearch(ExactSearch):
    """Wherever exact scores have one part for a text's words, this has two, which share its weight."""

    def __init__(self, resolved: ResolvedQuery, meanings: Meanings, is_alone: bool) -> None:
        """With `is_alone`, meaning takes all the weight. Operators still filter."""
        super().__init__(resolved, has_other_ranking=True)
        self._meanings = meanings
        self._share_of_meaning = 1 if is_alone else _SHARE_OF_MEANING
        is_wanted = resolved.query.meaning_weight != 0
        has_sense = is_alone or any(map(self._means_something, _wanted_words(resolved.query)))
        self._to_words = None
        if is_wanted and has_sense:
            self._to_words = nearness_to_words(resolved, meanings, self._constraints())
        tree = resolved.query.words
        self.ranks_by_meaning = self._to_words is not None and tree is not None and has_only_bare_alternatives(tree)
        if is_alone and self._to_words is None and not resolved.like:
            raise VsaError(
                f"{setting('measure', 'meaning')} needs whole words outside any column, or {setting('like')}"
            )

    def answer(self, options: Options) -> Answer:
        answer = super().answer(options)
        nearness = self._to_words or next(iter(self._to_documents.values()), None)
        if self._records.body is None or nearness is None:
            return answer
        start = partial(self._start_by_meaning, nearness, answer.ranking.items[:_HITS_READ_CLOSELY])
        return replace(answer, emphasis=replace(answer.emphasis, start_without_words=start))

    def _start_by_meaning(self, nearness: MeaningNearness, best_hits: Sequence[int], record: int) -> int:
        """The first byte of a document's nearest passage, or for the best hits that of its nearest sentence."""
        assert self._meanings.body and self._records.body
        probe = nearness.probe
        passage = self._meanings.body.best_passage(record, probe)
        text = self._records.body.source.raw(record)[passage]
        if record not in best_hits or len(text) <= _SHOWN_WHOLE_BYTES or not isinstance(probe, FloatProbe):
            return passage.start
        sentences = list(_SENTENCE.finditer(text))
        encoder = self._meanings.encoder
        vectors = spread(lambda sentence: encoder.passage_bits([sentence[0].decode(errors="replace")]), sentences)
        return passage.start + sentences[probe.cosines(np.concatenate(vectors)).argmax()].start()

    def understood_words(self) -> set[str]:
        if self.text_query is None or not self.ranks_by_meaning:
            return set()
        unreadable = filterfalse(self._meanings.encoder.can_read, _wanted_words(self._resolved.query))
        return set(self.text_query.wanted_words()).difference(unreadable)

    def _means_something(self, word: str) -> bool:
        """A name or a term that the store holds does, even if the encoder cannot read it: its texts are read alike."""
        if self._meanings.encoder.can_read(word):
            return True
        return self.text_query is not None and bool(self.text_query.search.in_fields(Word(word)))

    def _constraints(self) -> list[Filter]:
        """What a hit must pass, whether it is found by its words or by meaning."""
        words = [self.text_query.constraint()] if self.text_query and not self.text_query.is_plain else []
        return [*self._resolved.filters(), *words]

    @cached_property
    def _to_documents(self) -> dict[int, MeaningNearness]:
        """The nearness to each document of `like` that has any text."""
        body = self._meanings.body
        if body is None:
            return {}
        nearnesses = {}
        for document in self._resolved.like:
            nearness = nearness_to_record(self._resolved, document, body, self._constraints())
            if nearness is not None:
                nearnesses[document] = nearness
        return nearnesses

    def _filters(self) -> list[Filter]:
        text_query = self.text_query
        is_strict = bool(self._resolved.preferences) or self._records.body is None
        if text_query is None:
            if not self._to_documents:
                return super()._filters()
            return [*self._constraints(), self._either(self._shares_a_word(), self._to_documents.values(), is_strict)]
        if self._to_words is None or not self.ranks_by_meaning:
            return [*self._resolved.filters(), text_query.filter()]
        is_strict = is_strict or bool(self._resolved.like)
        return [*self._constraints(), self._either(text_query.filter(), [self._to_words], is_strict)]

    def _either(self, by_words: Filter, nearnesses: Iterable[MeaningNearness], is_strict: bool) -> Filter:
        by_meaning = [nearness.filter(is_strict) for nearness in nearnesses]
        return scorers.any_of(by_meaning if self._share_of_meaning == 1 else [by_words, *by_meaning])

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
        # Most records score 0 by their words, so the mean need not be taken off.
        words = scorers.share_of_best(text_query.scorer(), filters, self._segments)
        return [QueryPart(label(WORDS), words_weight, words), meaning]

    def _parts_like(self, record: int) -> list[QueryPart]:
        parts = []
        for part in super()._parts_like(record):
            nearness = self._nearness_in_place_of(part, record)
            if nearness is None:
                parts.append(part)
                continue
            if self._share_of_meaning < 1:
                parts.append(QueryPart(part.name, part.weight * (1 - self._share_of_meaning), _for_all(part.scorer)))
            name = self._records.label(MEANING) if self._records.body else f"{part.name} ({MEANING})"
            parts.append(QueryPart(name, part.weight * self._share_of_meaning, nearness.likeness))
        return parts

    def _nearness_in_place_of(self, part: QueryPart, record: int) -> MeaningNearness | None:
        if part.name == self._records.label(LIKE) and self._records.body:
            return self._to_documents.get(record)
        field = self._meanings.columns.get(part.name)
        return None if field is None else nearness_to_record(self._resolved, record, field, [])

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


class MeaningSearch:
    """Meaning in a store without its source."""

    text_query = None

    def __init__(self, resolved: ResolvedQuery, meanings: Meanings) -> None:
        self._resolved = resolved
        self._records = resolved.records
        self._meanings = meanings
        words = resolved.query.words
        check_operators_have_source(resolved.records, words)
        self.ranks_by_meaning = words is not None

    def answer(self, options: Options) -> Answer:
        resolved, segments = self._resolved, self._records.segments
        filters = resolved.filters()
        wished = [preference_probe(self._records, wish, options.one_pole) for wish in resolved.preferences]
        parts = [probes.as_part(self._records, probe) for probe in wished]
        nearness = nearness_to_words(resolved, self._meanings, filters)
        parts += self._likeness_parts()
        if options.expand:
            if nearness is None:
                raise VsaError(f"{setting('expand')} needs words to look for")
            best = scorers.rank(nearness.cosines, filters, segments, Options(measure="meaning", k=FEEDBACK_RECORDS))
            nearness = nearness.with_feedback(best.items)
        if nearness is not None:
            query = resolved.query
            weight = next((given for given in (query.meaning_weight, query.words_weight) if given is not None), 1)
            filters = [*filters, nearness.filter(is_strict=bool(parts) or self._records.body is None)]
            parts.append(QueryPart(self._records.label(MEANING), weight, nearness.scorer()))
        searched = [field.name for field in self._meanings.fields] if nearness else []
        resolved.check_weights_count(searched, weighs_words=nearness is not None, weighs_meaning=nearness is not None)
        if not parts:
            raise VsaError(
                f"a filter alone gives the vectors nothing to rank by; build without {setting('vectors_only')}"
            )
        check_some_weight(parts)
        ranking = scorers.rank(scorers.weighted_mean(parts), filters, segments, options)
        shares = scorers.shares_of_mean(parts, ranking.items, segments) if options.explain else []
        return Answer(ranking, explained(shares))

    def compare(self, record: int) -> tuple[float, dict[str, float]]:
        parts = self._likeness_parts()
        (shares,) = scorers.shares_of_mean(parts, [record], self._records.segments)
        return sum(shares.values()), shares

    def _likeness_parts(self) -> list[QueryPart]:
        return scorers.averaged([self._parts_like(record) for record in self._resolved.like])

    def _parts_like(self, record: int) -> list[QueryPart]:
        """A row's own vector holds its other columns, and so keeps half of the weight."""
        resolved, records = self._resolved, self._records
        fields = [self._meanings.body] if self._meanings.body else self._meanings.fields
        found = [nearness_to_record(resolved, record, field, []) for field in fields]
        nearnesses = [nearness for nearness in found if nearness is not None]
        parts = [QueryPart(records.label(MEANING), 1 / len(nearnesses), nearness.likeness) for nearness in nearnesses]
        if records.body is None or not parts:
            parts.append(probes.as_part(records, probes.like(records, record)))
        return parts


def _wanted_words(query: Query) -> list[str]:
    """The query's whole words that are neither excluded nor within a column."""
    wanted = [] if query.words is None else wanted_terms(query.words)
    terms = [term for term in wanted if term.column is None]
    return [word.text for term in terms for word in term.words if isinstance(word, Word)]


def has_only_bare_alternatives(tree: Node) -> bool:
    """Whether nothing is required and some word stands bare, so that a record may be a hit without holding any."""
    if isinstance(tree, Clauses):
        return not tree.required and any(map(_is_bare, tree.optional))
    return _is_bare(tree)


def _is_bare(node: Node) -> bool:
    if isinstance(node, AnyOf):
        return any(map(_is_bare, node.options))
    return isinstance(node, Word) and node.column is None


def nearness_to_words(resolved: ResolvedQuery, meanings: Meanings, filters: Sequence[Filter]) -> MeaningNearness | None:
    """Each record's nearness to the query's words; None if none could mean something, as with a prefix alone."""
    query = resolved.query
    has_no_operators = query.words is not None and plain_words(query.words) is not None
    text = query.text if has_no_operators else " ".join(_wanted_words(query))
    if not text:
        return None
    fields = meanings.searched(resolved.weights)
    if not fields:
        raise VsaError(f"{setting('weight')} leaves no column that has meaning")
    return MeaningNearness(fields, FloatProbe(meanings.encoder.query_vector(text)), resolved.records.segments, filters)


def nearness_to_record(
    resolved: ResolvedQuery, record: int, field: MeaningField, filters: Sequence[Filter]
) -> MeaningNearness | None:
    """Each record's nearness to one of `like`, in one field; None if that has no text there."""
    passages = field.passages(record)
    if not len(passages):
        return None
    return MeaningNearness([(field, 1)], BitProbe(passages), resolved.records.segments, filters)
