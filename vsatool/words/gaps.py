"""Filling the gap in a phrase. A phrase is {offset: id}, where the offset of the word before the gap is -1."""

from collections.abc import Iterator, Mapping

import numpy as np

from vsatool.core.arrays import Bools, Floats, Ints, ratio
from vsatool.core.errors import NotFound, VsaError, setting, shown
from vsatool.query.sums import subtracts
from vsatool.query.tree import Options
from vsatool.search.hits import Hit, Hits
from vsatool.words.memory import AFTER, BEFORE, Memory, counts_on
from vsatool.words.model import GAP, WordModel, ranked, with_notes
from vsatool.words.triples import FRAME_OFFSETS, Triples

Phrase = Mapping[int, int]

_UNSEEN = 0.1  # the share of P(w | neighbour) that is left to P(w), so that no one neighbour can rule a word out


def fill_gap(model: WordModel, memory: Memory, triples: Triples | None, pieces: list[str], options: Options) -> Hits:
    """The likeliest words for the gap. Triples reach two words from it, and pairs as far as the radius."""
    text = " ".join(pieces)
    if pieces.count(GAP) > 1:
        raise VsaError(f"a phrase takes one gap, and {shown(text)} has {pieces.count(GAP)}")
    if options.explain or options.measure != model.measures("query")[0] or subtracts(text):
        raise VsaError(f"a gap takes no {setting('measure')}, {setting('explain')} or subtracted words")
    gap = pieces.index(GAP)
    before = model.lookup(" ".join(pieces[:gap]))
    after = model.lookup(" ".join(pieces[gap + 1 :]))
    if not before and not after:
        raise VsaError(f"a gap needs a word beside it, as in 'sea {GAP}'")

    reach = max(model.settings.radius or 1, 1 if triples is None else 2)
    phrase = {}
    notes = []
    for offset, word in [*enumerate(before, -len(before)), *enumerate(after, 1)]:
        if word.id is None:
            notes.append(model.why_unknown(word.word))
            if word.word not in model.settings.unbound:
                raise NotFound(notes[-1])
        elif abs(offset) <= reach:
            phrase[offset] = word.id
    if not phrase:
        raise NotFound(f"no word that the store has stands within {reach} of the gap")
    values = gap_probabilities(memory, triples, phrase)
    best = ranked(values, values > 0, options)
    hits = Hits(Hit(model.written(word), score, word) for word, score in best)
    return with_notes(hits, options, notes, "no word was seen in such a place")


def gap_probabilities(memory: Memory, triples: Triples | None, phrase: Phrase) -> Floats:
    """The probability of each word in the gap. One that the text never had in such a place gets 0.

    Each frame around the gap gives its counts, with the estimate from pairs as one more sighting. Several frames give
    the geometric mean of their estimates.
    """
    from_pairs, is_seen = _from_pairs(memory, phrase)
    frames = [] if triples is None else list(_seen_frames(triples, phrase))
    if not frames:
        return _normalised(from_pairs * is_seen)
    estimate = np.ones(memory.words)
    for counts in frames:
        estimate *= (counts + from_pairs) ** (1 / len(frames))
        is_seen |= counts > 0
    return _normalised(estimate * is_seen)


def _from_pairs(memory: Memory, phrase: Phrase) -> tuple[Floats, Bools]:
    """Naive Bayes, in which a neighbour at distance d counts 1 / d; and which words were seen by all the nearest."""
    prior = _normalised(memory.frequency)
    estimate = prior.copy()
    is_seen = np.ones(memory.words, bool)
    nearest = min(map(abs, phrase))
    for offset, word in phrase.items():
        entries = memory.entries(word)
        counts = np.zeros(memory.words)
        counts[entries.ids] = counts_on(entries, AFTER if offset < 0 else BEFORE)
        lift = (1 - _UNSEEN) * _normalised(counts) / prior + _UNSEEN
        estimate *= lift ** (1 / abs(offset))
        if abs(offset) == nearest:
            is_seen &= counts > 0
    return _normalised(estimate), is_seen


def _seen_frames(triples: Triples, phrase: Phrase) -> Iterator[Ints]:
    for place, (first, second) in enumerate(FRAME_OFFSETS):
        if first in phrase and second in phrase:
            counts = triples.fillers(place, phrase[first], phrase[second])
            if counts.any():
                yield counts


def _normalised(values: Floats | Ints) -> Floats:
    return ratio(values, values.sum())
