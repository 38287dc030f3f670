"""Where to start showing a document that is a hit by its meaning alone."""

import re
from collections.abc import Sequence

import numpy as np

from vsatool.core.threads import spread
from vsatool.records.meaning.probes import FloatProbe, MeaningProbe
from vsatool.records.meaning.stored import Meanings
from vsatool.records.stored import Body

_HITS_READ_CLOSELY = 5  # each costs about as much as encoding a passage
_SHOWN_WHOLE_BYTES = 200
_SENTENCE = re.compile(rb"\S.{60,200}?(?:[.!?]\s|\n\s*\n)|\S.{0,200}(?:\s|$)|\S+", re.DOTALL)  # or a few short ones


class NearestSentences:
    def __init__(self, meanings: Meanings, body: Body, probe: MeaningProbe, hits: Sequence[int]) -> None:
        self._meanings = meanings
        self._body = body
        self._probe = probe
        self._best_hits = hits[:_HITS_READ_CLOSELY]

    def start(self, record: int) -> int:
        """A byte: the first of the nearest passage, or for the best hits that of its nearest sentence."""
        assert self._meanings.body
        passage = self._meanings.body.best_passage(record, self._probe)
        text = self._body.source.raw(record)[passage]
        if record not in self._best_hits or len(text) <= _SHOWN_WHOLE_BYTES or not isinstance(self._probe, FloatProbe):
            return passage.start
        sentences = list(_SENTENCE.finditer(text))
        encoder = self._meanings.encoder
        vectors = spread(lambda sentence: encoder.passage_bits([sentence[0].decode(errors="replace")]), sentences)
        return passage.start + sentences[self._probe.cosines(np.concatenate(vectors)).argmax()].start()
