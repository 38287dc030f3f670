"""What all word stores share: priming words in, a ranking of the vocabulary out."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vsatool.analysis.tokens import words_of
from vsatool.core.errors import NotFound, VsaError, closest, shown
from vsatool.index import Comparison, Index, Query
from vsatool.search.hits import Best, Hit, Hits, shares
from vsatool.store.reader import Store
from vsatool.store.strings import Vocabulary
from vsatool.words.measures import Scores

if TYPE_CHECKING:
    from vsatool.evaluation.synonyms import Marks


class WordIndex(Index):
    zero_is_unrelated = False  # whether a word that scores 0 is no hit

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.vocabulary = Vocabulary(store, "words")

    def scores(self, priming: Mapping[int, int], targets: Sequence[int] | None, measure: str) -> Scores:
        raise NotImplementedError

    def lookup(self, text: str) -> list[tuple[str, int | None]]:
        """The words of a text, each with its id, or None if the store lacks it."""
        return [(word, self.vocabulary.id(word)) for word in words_of(text)]

    def ids(self, text: str) -> list[int] | None:
        """The ids of a text's words, if it has some and all are known."""
        ids = [number for _, number in self.lookup(text)]
        return [number for number in ids if number is not None] if ids and None not in ids else None

    def toefl(
        self,
        questions: str | os.PathLike[str],
        answers: str | os.PathLike[str] | None = None,
        *,
        measure: str | None = None,
    ) -> "Marks":
        from vsatool.evaluation.questions import read_questions
        from vsatool.evaluation.synonyms import mark

        measure = self._checked(Query(measure=measure or ""), self.measures("compare")).measure
        return mark(self, read_questions(questions, answers), measure)

    def _query(self, query: Query) -> Hits:
        text = f"{query.words} {query.like or ''}".strip()
        if not text:
            raise VsaError("give one or more words")
        found = self.lookup(text)
        priming = Counter(number for _, number in found if number is not None)
        notes = tuple(self._unknown(word) for word, number in dict(found).items() if number is None)
        if not priming:
            raise NotFound("; ".join(notes) or f"{shown(text)} holds no words")
        scores = self.scores(priming, None, query.measure)
        eligible = scores.values > 0 if self.zero_is_unrelated else np.ones(len(self), bool)
        eligible[list(priming)] = eligible[self.store.part("hidden")] = False
        best = Best(query.k, z_scores=query.z_scores)
        best.add(0, scores.values, eligible)
        hits = Hits()
        for word, score in zip(*best.result(), strict=True):
            extra: dict[str, object] = {} if scores.counts is None else {"count": int(scores.counts[word])}
            if query.explain:
                extra["explain"] = self._explained(scores, word, score)
            hits.append(Hit(self.vocabulary[word], score, word, None, None, extra or None))
        hits.measure = query.measure
        hits.notes = notes if hits else (*notes, f"no word but stop words scores above 0 by {query.measure}")
        return hits

    def _compare(self, a: str, b: str, query: Query) -> Comparison:
        """A second item of several words gets the mean of their scores."""
        priming, targets = self._known(a), self._known(b)
        scores = self.scores(Counter(priming), targets, query.measure)
        if query.explain and len(targets) > 1:
            raise VsaError(f"--explain takes one word second, and {shown(b)} is {len(targets)}")
        score = float(scores.values.mean())
        return Comparison(score, self._explained(scores, targets[0], score) if query.explain else None)

    def _known(self, text: str) -> list[int]:
        if ids := self.ids(text):
            return ids
        unknown = [word for word, number in self.lookup(text) if number is None]
        raise NotFound(self._unknown(unknown[0]) if unknown else f"{shown(text)} holds no words")

    def _unknown(self, word: str) -> str:
        if self.store.kind == "te" and word in self.store.settings["stop_list"] and self.store.settings["stop_words"]:
            return f"{shown(word)} is a stop word, which this store leaves unbound"
        least = self.store.settings.get("min_count", 1)
        rule = f", which keeps words seen {least} times or more" if least > 1 else ""
        return f"the word {shown(word)} is not in the store{rule}{closest(word, self.vocabulary.words)}"

    def _explained(self, scores: Scores, word: int, score: float) -> dict[str, float]:
        ids, parts = scores.shares(word)
        scale = score / parts.sum() if parts.any() else 0
        return shares(
            {self.vocabulary[n]: part * scale for n, part in zip(ids.tolist(), parts.tolist(), strict=True) if part}
        )
