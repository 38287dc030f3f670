"""Scores from the vectors alone, as the paper has them: a weighted mean of the similarity to some probes."""

from collections.abc import Sequence

from vsatool.columns.field import Field
from vsatool.core.arrays import Vectors
from vsatool.core.errors import NotFound, VsaError, setting, shown
from vsatool.kernels.bits import hamming_nearest
from vsatool.query.parser import WORDS
from vsatool.query.tree import Near, Node, Options, Pattern, plain_words, spelling, wanted_terms
from vsatool.records import probes
from vsatool.records.answers import Answer, emphasis_of, explained
from vsatool.records.probes import VectorProbe
from vsatool.records.resolved import Preference, ResolvedQuery, check_some_weight, needs_exact, no_words_to_search
from vsatool.records.stored import Records
from vsatool.records.text_query import TextQuery
from vsatool.search import scorers
from vsatool.search.scorers import QueryPart, Ranking
from vsatool.search.word_index import TextField


class VectorSearch:
    ranks_by_meaning = False

    def __init__(self, resolved: ResolvedQuery) -> None:
        self._resolved = resolved
        self._records = resolved.records
        self._space = resolved.records.space
        self.text_query = self._text_query(resolved.query.words)

    def answer(self, options: Options) -> Answer:
        records = self._records
        if options.expand or (options.explain and records.body):
            raise needs_exact(setting("expand" if options.expand else "explain"))
        wanted = self._probes(options.one_pole)
        parts = [probes.as_part(records, probe) for probe in wanted]
        check_some_weight(parts)
        ranking = self._rank(wanted, parts, options)
        shares = scorers.shares_of_mean(parts, ranking.items, records.segments) if options.explain else []
        return Answer(ranking, explained(shares), emphasis_of(records, self._resolved.query, self.text_query, options))

    def _word_fields(self) -> list[Field]:
        fields = self._records.fields.values()
        return [field for field in fields if field.column.ENCODES_WORDS and field.column.is_compared]

    def _encoded_texts(self) -> list[TextField]:
        body = self._records.body
        return [body.text] if body else [field.cells.words for field in self._word_fields()]

    def _text_query(self, tree: Node | None) -> TextQuery | None:
        """The query's words. The vectors rank by them, and any operator is a filter, which needs the source."""
        records = self._records
        if tree is None:
            return None
        for term in wanted_terms(tree):
            if term.column is not None or isinstance(term, Pattern):  # vectors hold single words, and no columns
                raise VsaError(f"{shown(spelling(term))} has no vector of its own; use {setting('measure', 'exact')}")
        check_operators_have_source(records, tree)
        if records.body is None and not self._word_fields():
            raise no_words_to_search(records)
        return TextQuery(records, tree, records.text_fields() if plain_words(tree) is None else self._encoded_texts())

    def _probes(self, one_pole: bool) -> list[VectorProbe]:
        resolved = self._resolved
        parts = [preference_probe(self._records, preference, one_pole) for preference in resolved.preferences]
        ranks_words = self.text_query is not None and bool(self.text_query.terms)
        if self.text_query and ranks_words:
            parts.append(self._words_probe(self.text_query))
        for record in resolved.like:
            parts.append(probes.like(self._records, record)._replace(weight=1 / len(resolved.like)))
        if resolved.query.vector is not None:
            parts.append(VectorProbe(self._records.label("vector"), 1, resolved.query.vector))
        resolved.check_weights_count([], ranks_words)
        if not parts:
            raise VsaError(f"a filter alone gives the vectors nothing to rank by; use {setting('measure', 'exact')}")
        return parts

    def _words_probe(self, text_query: TextQuery) -> VectorProbe:
        records = self._records
        words = text_query.wanted_words()
        fields = self._encoded_texts()
        usable = probes.words_in_vectors(list(words), [field.index for field in fields], self._resolved.notes)
        if not usable:
            notes = [*text_query.notes(), *self._resolved.notes]
            raise NotFound("; ".join(notes) or "the vectors hold none of the words")
        name, weight = records.label(WORDS), self._resolved.weight_of_words(fields)
        if records.body:
            vector = probes.words_in_documents(self._space, records.body.text.index, words, records.settings.positions)
            return VectorProbe(name, weight, vector)
        return probes.words_in_columns(records, self._word_fields(), words, name, weight)

    def _rank(self, wanted: Sequence[VectorProbe], parts: Sequence[QueryPart], options: Options) -> Ranking:
        resolved, records = self._resolved, self._records
        filters = resolved.filters()
        has_operators = self.text_query is not None and not self.text_query.is_plain
        if self.text_query and has_operators:
            filters.append(self.text_query.filter())
        first, *others = wanted
        has_one_vector = not others and len(first.vectors) == 1 and first.mask is None
        needs_every_score = resolved.has_filters or has_operators or options.z_scores
        if has_one_vector and records.settings.field == "binary" and not needs_every_score:
            return _nearest_by_hamming(records, first.vectors, options.k, skipped=resolved.like)
        return scorers.rank(scorers.weighted_mean(parts), filters, records.segments, options)


def _nearest_by_hamming(records: Records, probe: Vectors, k: int, skipped: Sequence[int]) -> Ranking:
    """The kernel keeps the nearest as it scans, which is several times as fast as scoring all."""
    nearest, _ = hamming_nearest(list(records.vectors.parts()), probe, k + len(skipped))
    items = [item for item in nearest[0].tolist() if item not in skipped][:k]
    if not items:
        return Ranking([], [])
    scores = records.space.similarity(records.vectors.take(items), probe)
    return Ranking(items, scores[:, 0].tolist())


def preference_probe(records: Records, preference: Preference, one_pole: bool) -> VectorProbe:
    wish, field, weight = preference
    style = records.settings.cell_vectors
    if records.body:
        raise VsaError(f"a document's vector holds its text, not its fields; use {setting('measure', 'exact')}")
    if isinstance(wish, Near):
        return probes.near(records, field, wish.value, weight)
    if style == "elemental":
        raise VsaError(
            f"{setting('high')} and {setting('low')} need graded vectors, and this store's cells are all elemental"
        )
    return probes.extreme(records, field.column, weight, wish.high, one_pole)


def check_operators_have_source(records: Records, words: Node | None) -> None:
    if words is not None and plain_words(words) is None and not records.has_source:
        raise VsaError(
            f"{records.store.path}: quotes and operators need the source; give {setting('plain', True)} to read "
            f"them as text, or build the store without {setting('vectors_only')}"
        )
