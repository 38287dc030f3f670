"""Scores from the vectors alone, as the paper has them: a weighted mean of the similarity to some probes."""

from collections.abc import Callable, Sequence

import numpy as np

from vsatool.core.arrays import Floats, Vectors
from vsatool.core.errors import NotFound, VsaError, shown
from vsatool.core.messages import setting
from vsatool.fields.field import Field
from vsatool.kernels.bits import hamming_nearest
from vsatool.query.parser import WORDS
from vsatool.query.tree import Near, Node, Options, Phrase, Prefix, leaves, plain_words
from vsatool.records import probes
from vsatool.records.answers import Answer, explained
from vsatool.records.asking import Asking, Preference, no_words_to_search, nothing_asked
from vsatool.records.probes import Probe
from vsatool.records.stored import Records
from vsatool.records.wording import Wording
from vsatool.search import passages, scorers
from vsatool.search.collector import Ranking
from vsatool.search.scorers import Scorer, Scores
from vsatool.search.word_index import WordIndex


class VectorSearch:
    def __init__(self, asking: Asking) -> None:
        self._asking = asking
        self._records = asking.records
        self._space = asking.records.space
        self.wording = self._wording(asking.query.words)

    def answer(self, options: Options) -> Answer:
        records = self._records
        if options.expand or (options.explain and records.body):
            needy = setting("expand" if options.expand else "explain")
            raise VsaError(f"{needy} needs {setting('measure', 'exact')}, and so the source")
        parts = self._probes(options.one_pole)
        ranking = self._rank(parts, options)
        extras = explained(self._shares(parts, ranking.items)) if options.explain and ranking.items else []
        return Answer(ranking, extras, self._positions(ranking) if options.show else {})

    def _word_fields(self) -> list[Field]:
        fields = self._records.fields.values()
        return [field for field in fields if field.column.ENCODES_WORDS and field.column.is_compared]

    def _wording(self, tree: Node | None) -> Wording | None:
        """The vectors rank. Any operator is a filter, which only the source can honour."""
        records = self._records
        if tree is None:
            return None
        if any(isinstance(leaf, Prefix) for leaf in leaves(tree, with_excluded=False)):
            raise VsaError(f"a prefix has no vector; use {setting('measure', 'exact')}, or spell the words out")
        if plain_words(tree) is None and not records.has_source:
            raise VsaError(
                f"{records.store.path}: quotes and operators need the source; give {setting('plain', True)} to read "
                f"them as text, or build the store without {setting('vectors_only')}"
            )
        if records.body is None and not self._word_fields():
            raise no_words_to_search(records)
        if plain_words(tree) is None:
            return Wording(records, tree, records.text_fields())
        fields = [records.body.text] if records.body else [field.cells.words for field in self._word_fields()]
        return Wording(records, tree, fields)

    def _probes(self, one_pole: bool) -> list[Probe]:
        asking = self._asking
        parts = [self._preference_probe(preference, one_pole) for preference in asking.preferences]
        ranks_words = self.wording is not None and bool(self.wording.terms)
        if self.wording and ranks_words:
            parts.append(self._words_probe(self.wording))
        if asking.like is not None:
            parts.append(Probe("like", 1, self._records.vectors.take([asking.like])))
        asking.check_weights_count([], ranks_words)
        if not any(part.weight for part in parts):
            raise nothing_asked(self._records)
        return parts

    def _preference_probe(self, preference: Preference, one_pole: bool) -> Probe:
        wish, field, weight = preference
        style = self._records.settings.cell_vectors
        if self._records.body:
            raise VsaError(f"a document's vector holds its text, not its fields; use {setting('measure', 'exact')}")
        if isinstance(wish, Near):
            return Probe(field.name, weight, probes.near(self._space, field, wish.value, style))
        if style == "elemental":
            raise VsaError(
                f"{setting('high')} and {setting('low')} need graded vectors, and this store's cells are all elemental"
            )
        poles = probes.extreme(self._space, field.column, wish.high)
        return Probe(field.name, weight, poles[:1]) if one_pole else Probe(field.name, weight, poles, (1, -1))

    def _words_probe(self, wording: Wording) -> Probe:
        records = self._records
        words: dict[str, float] = {}
        for term, times in wording.terms.items():
            for word in term.words if isinstance(term, Phrase) else (term,):
                words[word.text] = words.get(word.text, 0) + times
        fields = [records.body.text] if records.body else [field.cells.words for field in self._word_fields()]
        usable = words_in_vectors(list(words), [field.index for field in fields], self._asking.notes)
        if not usable:
            raise NotFound("; ".join([*wording.notes(), *self._asking.notes]) or "the vectors hold none of the words")
        if records.body:
            vector = probes.words_in_documents(self._space, records.body.text.index, words, records.settings.positions)
        else:
            vector = probes.words_in_columns(self._space, self._word_fields(), words)
        return Probe(WORDS, self._asking.weight_of_words(fields), vector)

    def _rank(self, parts: Sequence[Probe], options: Options) -> Ranking:
        asking, records = self._asking, self._records
        filters = asking.filters()
        if self.wording and not self.wording.is_plain:
            filters.append(self.wording.filter())
        has_one_vector = len(parts) == 1 and len(parts[0].vectors) == 1
        only_skips_itself = len(filters) == (asking.like is not None)
        if has_one_vector and only_skips_itself and records.settings.field == "binary" and not options.z_scores:
            return _nearest_by_hamming(records, parts[0].vectors, options.k, skipped=asking.like)
        scorer = vector_scorer(records, lambda vectors: probes.shares(self._space, parts, vectors).sum(axis=1))
        return scorers.rank(scorer, filters, records.segments, options)

    def _shares(self, parts: Sequence[Probe], items: Sequence[int]) -> list[dict[str, float]]:
        explanations = []
        for shares in probes.shares(self._space, parts, self._records.vectors.take(items)).tolist():
            by_name = dict.fromkeys((part.name for part in parts), 0.0)
            for part, share in zip(parts, shares, strict=True):
                by_name[part.name] += share
            explanations.append(by_name)
        return explanations

    def _positions(self, ranking: Ranking) -> dict[int, list[int]]:
        body = self._records.body
        if self.wording is None or body is None or not self._records.has_source:
            return {}
        shares = self.wording.search.shares(self.wording.terms, ranking.items)
        return passages.positions_to_show(shares, body.text.name)


def vector_scorer(records: Records, score_vectors: Callable[[Vectors], Floats]) -> Scorer:
    def score(segment: int) -> Scores:
        start, stop = records.segments.offsets[segment : segment + 2]
        return Scores(np.concatenate([score_vectors(piece) for piece in records.vectors.between(start, stop)]))

    return score


def words_in_vectors(words: Sequence[str], indexes: Sequence[WordIndex], notes: list[str]) -> list[str]:
    """Adds a note on each known word that the vectors lack; on stop words only if there is nothing else."""
    usable, stop_words = [], []
    for word in words:
        knowing = [index for index in indexes if index.family(word).idf]
        if word in indexes[0].analyzer.stop_words:
            stop_words.append(word)
        elif any(index.is_in_vectors(word) for index in knowing):
            usable.append(word)
        elif knowing:
            notes.append(f"the word {shown(word)} is above {setting('max_count')}, and so not in the vectors")
    if stop_words and not usable:
        notes.append(stop_words_note(stop_words))
    return usable


def stop_words_note(words: Sequence[str]) -> str:
    return f"the vectors hold no stop words ({', '.join(map(shown, words))}); the exact measure finds them"


def _nearest_by_hamming(records: Records, probe: Vectors, k: int, skipped: int | None) -> Ranking:
    """The kernel keeps the nearest as it scans, which is several times as fast as scoring all."""
    nearest, _ = hamming_nearest(list(records.vectors.parts()), probe, k + 1)
    items = [item for item in nearest[0].tolist() if item != skipped][:k]
    if not items:
        return Ranking([], [])
    scores = records.space.similarity(records.vectors.take(items), probe)
    return Ranking(items, scores[:, 0].tolist())
