"""Aligns the words of two cells, and describes what is left over as evidence for the judge.

A word is explained if the other cell has it, or else a typo, short form or nickname of it, an acronym that it is part
of, or it and its neighbours run together. Legal forms, courtesies and joining words need no explaining.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import ArrayOf, Bools, Floats, Ints, group_of, offsets_of, ragged, ratio
from vsatool.linkage.attributes import BLANK, Attribute
from vsatool.linkage.numerics import distinct_pairs
from vsatool.linkage.spelling import lexicon
from vsatool.linkage.tables import FEWEST
from vsatool.linkage.words import Relation, Words

# `_min` and `_max` are the lesser and the greater of the two cells' figures.
FEATURES = (
    "heaviest_min",  # the weight of the heaviest unexplained word
    "heaviest_max",
    "heaviest_common_min",  # the same, among words that are too common to be typos
    "heaviest_common_max",
    "share_min",  # of the cell's weight that is unexplained
    "share_max",
    "count_min",  # of unexplained words
    "count_max",
    "heaviest_shared",
    "first_words_correspond",
    "last_words_correspond",
    "order_changed",
    "typo",
    "typo_length",  # of the shortest word that was mistyped
    "typo_of_common_words",
    "short_form",  # an initial, prefix, contraction or acronym, or words run together
    "nickname",
    "marks_clash",
    "near_marks_length",  # of the longest clashing marks that are a typo apart
    "digits_on_one_side",
    "mark_on_one_side",
    "mark_shared",
    "legal_forms_clash",
    "only_legal_forms_differ",
)

MOST_WORDS = 5  # of a cell that are aligned loosely, that are counted, and that make one acronym
_LONG_WORD = 12  # letters


class _Compounds(NamedTuple):
    """Words of the column that a text spells with a run of its own words."""

    runs: sparse.csr_array  # (texts, words): the number of the run, from 1
    parts: sparse.csr_array  # (runs, words): 1 for each word of the run


class _Side:
    """The words of one cell of each pair that the other cell lacks, by pair and then from the heaviest."""

    def __init__(self, texts: Ints, own: sparse.csr_array) -> None:
        self.texts = texts
        self.own = own
        self.pairs = group_of(own.indptr)
        self.words = own.indices
        self.places = own.data
        self.is_unexplained = np.ones(own.nnz, bool)

    def find(self, pairs: Ints, words: Ints) -> tuple[Ints, Bools]:
        """Where these words of these pairs are listed, and whether they are."""
        word_count = np.int64(self.own.shape[1])
        keys, wanted = self.pairs * word_count + self.words, pairs * word_count + words
        found = np.searchsorted(keys, wanted)
        return found, np.append(keys, -1).take(found) == wanted


class _Links(NamedTuple):
    """Words that correspond, by their places in the two cells of a pair."""

    pairs: Ints
    first_places: Ints
    second_places: Ints


class Leftovers:
    def __init__(self, attribute: Attribute) -> None:
        self._codes = attribute.codes
        self._hashes = attribute.hashes
        self._text_count = text_count = len(attribute.texts)
        self._words = words = Words(attribute.texts)
        self._weights = attribute.idf(words.text_counts, text_count) / attribute.idf(np.ones(1, int), text_count)
        is_major = ~words.is_minor.take(words.tokens)
        tokens, texts = words.tokens[is_major], words.text_of_token[is_major]
        places = np.arange(len(texts)) - np.searchsorted(texts, texts) + 1
        self._places = self._first_of_each(texts, tokens, places.astype(np.int16))
        self._last_places = _greatest(group_of(self._places.indptr), self._places.data, text_count)
        self._totals = self._places.astype(bool) @ self._weights
        self._compounds = self._find_compounds(is_major)
        self._legal_forms = self._legal_form_sets()

    def of_pairs(self, first_rows: Ints, second_rows: Ints) -> Floats:
        """(pairs, FEATURES), each from 0 to 1, and all 0 where a cell is blank or the cells are equal."""
        firsts, seconds = self._codes.take(first_rows), self._codes.take(second_rows)
        lower, higher = np.minimum(firsts, seconds), np.maximum(firsts, seconds)
        differ = (lower != BLANK) & (self._hashes.take(lower) != self._hashes.take(higher))
        lower, higher, places = distinct_pairs(lower[differ], higher[differ])
        features = np.zeros((len(FEATURES), len(lower) + 1), np.float32)  # the last is for the pairs that do not differ
        if len(lower):
            described = self._describe(lower, higher)
            for number, name in enumerate(FEATURES):
                features[number, :-1] = described[name]
        place_of_pair = np.full(len(firsts), len(lower))
        place_of_pair[differ] = places
        return np.minimum(features, 1, out=features).take(place_of_pair, axis=1).T

    def _describe(self, firsts: Ints, seconds: Ints) -> dict[str, ArrayOf[Any]]:
        size = len(firsts)
        first_places, second_places = self._places[firsts], self._places[seconds]
        first_shared = first_places.multiply(second_places.astype(bool))
        second_shared = second_places.multiply(first_places.astype(bool))
        first, second = _Side(firsts, first_places - first_shared), _Side(seconds, second_places - second_shared)
        shared = _Links(group_of(first_shared.indptr), first_shared.data, second_shared.data)
        alike, features = self._link_alike(first, second)
        forwards, backwards = self._link_compounds(first, second), self._link_compounds(second, first)
        backwards = _Links(backwards.pairs, backwards.second_places, backwards.first_places)
        links = _Links(*map(np.concatenate, zip(shared, alike, forwards, backwards, strict=True)))

        features["short_form"] |= _any(forwards.pairs, size) | _any(backwards.pairs, size)
        features["heaviest_shared"] = _greatest(shared.pairs, self._weights.take(first_shared.indices), size)
        features["mark_shared"] |= _any(shared.pairs[self._words.is_mark.take(first_shared.indices)], size)
        features |= self._order(links, firsts, seconds) | self._unexplained(first, second)
        first_forms, second_forms = self._legal_forms.take(firsts), self._legal_forms.take(seconds)
        features["legal_forms_clash"] = (first_forms > 0) & (second_forms > 0) & (first_forms & second_forms == 0)
        have_same_words = ~_any(first.pairs, size) & ~_any(second.pairs, size)
        features["only_legal_forms_differ"] = have_same_words & (first_forms != second_forms)
        return features

    def _link_alike(self, first: _Side, second: _Side) -> tuple[_Links, dict[str, ArrayOf[Any]]]:
        """Explains the words that are typos, short forms or nicknames of each other, and says which were used."""
        words, size = self._words, len(first.texts)
        ones, others = _heaviest_against_heaviest(first, second)
        relations = words.relations(first.words.take(ones), second.words.take(others))
        related = np.flatnonzero(relations)
        ones, others, relations = ones[related], others[related], relations[related]
        pairs, both = first.pairs[ones], np.stack([first.words[ones], second.words[others]])
        lengths = words.lengths.take(both).max(axis=0) / _LONG_WORD
        are_common = words.text_counts.take(both).min(axis=0) >= FEWEST
        is_typo, is_clash = relations == Relation.TYPO, relations == Relation.OTHER_MARK
        has_typo = _any(pairs[is_typo], size)
        features = {
            "typo": has_typo,
            "typo_length": has_typo - _greatest(pairs[is_typo], 1 - lengths[is_typo], size),
            "typo_of_common_words": _any(pairs[is_typo & are_common], size),
            "short_form": _any(pairs[relations == Relation.SHORT_FORM], size),
            "nickname": _any(pairs[relations == Relation.NICKNAME], size),
            "mark_shared": _any(pairs[relations == Relation.SAME_MARK], size),
            "near_marks_length": _greatest(pairs[is_clash], lengths[is_clash], size),
        }
        return _explain(first, ones[~is_clash], second, others[~is_clash]), features

    def _link_compounds(self, whole: _Side, apart: _Side) -> _Links:
        """Explains the words of one side that are acronyms of the other's words, or those words run together."""
        spelt = self._compounds.runs[apart.texts].multiply(whole.own.astype(bool))
        pairs = group_of(spelt.indptr)
        compounds, _ = whole.find(pairs, spelt.indices)
        parts = self._compounds.parts[spelt.data - 1]
        run_of_part = group_of(parts.indptr)
        found, is_left_over = apart.find(pairs.take(run_of_part), parts.indices)
        return _explain(whole, compounds.take(run_of_part)[is_left_over], apart, found[is_left_over])

    def _order(self, links: _Links, firsts: Ints, seconds: Ints) -> dict[str, Bools]:
        """The order has changed if the earliest linked word of one cell is not linked to that of the other."""
        pairs, size = links.pairs, len(firsts)
        are_first = (links.first_places == 1) & (links.second_places == 1)
        are_last, are_earliest = np.ones((2, len(pairs)), bool)
        for places, texts in ((links.first_places, firsts), (links.second_places, seconds)):
            to_end = self._last_places.take(texts).take(pairs) - places
            are_last &= to_end == 0
            are_earliest &= to_end == _greatest(pairs, to_end, size).take(pairs)
        return {
            "first_words_correspond": _any(pairs[are_first], size),
            "last_words_correspond": _any(pairs[are_last], size),
            "order_changed": _any(pairs, size) & ~_any(pairs[are_earliest], size),
        }

    def _unexplained(self, first: _Side, second: _Side) -> dict[str, ArrayOf[Any]]:
        one, other = self._unexplained_of(first), self._unexplained_of(second)
        features = {}
        for name in ("heaviest", "heaviest_common", "share", "count"):
            features[f"{name}_min"] = np.minimum(one[name], other[name])
            features[f"{name}_max"] = np.maximum(one[name], other[name])
        one_is_marked = one["digits"] | one["mark"]
        other_is_marked = other["digits"] | other["mark"]
        features["marks_clash"] = one_is_marked & other_is_marked
        features["digits_on_one_side"] = one["digits"] != other["digits"]
        features["mark_on_one_side"] = one["mark"] != other["mark"]
        return features

    def _unexplained_of(self, side: _Side) -> dict[str, ArrayOf[Any]]:
        pairs, words, size = side.pairs[side.is_unexplained], side.words[side.is_unexplained], len(side.texts)
        weights, has_digit = self._weights.take(words), self._words.has_digit.take(words)
        is_common = self._words.text_counts.take(words) >= FEWEST
        return {
            "heaviest": _greatest(pairs, weights, size),
            "heaviest_common": _greatest(pairs, weights * is_common, size),
            "share": ratio(np.bincount(pairs, weights, size), self._totals.take(side.texts)),
            "count": np.bincount(pairs, minlength=size) / MOST_WORDS,
            "digits": _any(pairs[has_digit], size),
            "mark": _any(pairs[self._words.is_mark.take(words) & ~has_digit], size),
        }

    def _first_of_each(self, texts: Ints, words: Ints, values: Ints) -> sparse.csr_array:
        """(texts, words), with the first value that is given for each."""
        _, kept = np.unique(texts * len(self._words) + words, return_index=True)
        cells = texts[kept].astype(np.int32), words[kept].astype(np.int32)
        return sparse.csr_array((values[kept], cells), (self._text_count, len(self._words)))

    def _find_compounds(self, is_major: Bools) -> _Compounds:
        words = self._words
        everywhere = np.arange(len(words.tokens))
        runs = [*self._runs(everywhere, words.spellings), *self._runs(everywhere[is_major], words.initials)]
        compounds = np.concatenate([compounds for compounds, _ in runs])
        members = np.concatenate([members.ravel() for _, members in runs])
        lengths = [np.full(*members.shape) for _, members in runs]
        offsets = offsets_of(np.concatenate(lengths))
        texts = words.text_of_token.take(members.take(offsets[:-1]))
        parts = (np.ones(len(members), bool), words.tokens.take(members), offsets)
        numbers = np.arange(len(compounds), dtype=np.int32) + 1
        return _Compounds(
            self._first_of_each(texts[::-1], compounds[::-1], numbers[::-1]),
            sparse.csr_array(parts, (len(compounds), len(words))),
        )

    def _runs(self, tokens: Ints, piece_of_word: ArrayOf[Any]) -> list[tuple[Ints, Ints]]:
        """For each length of run: the words that neighbouring tokens' pieces spell, and those tokens (runs, length)."""
        words = self._words
        pieces = piece_of_word.astype(object).take(words.tokens.take(tokens))
        texts = np.append(words.text_of_token.take(tokens), -1)
        starts, spelt = np.arange(len(tokens)), pieces
        runs = []
        for last in range(1, MOST_WORDS):
            goes_on = texts.take(starts + last) == texts.take(starts)
            starts = starts[goes_on]
            spelt = spelt[goes_on] + pieces.take(starts + last)
            compounds = words.numbers_of(spelt)
            is_word = compounds >= 0
            runs.append((compounds[is_word], tokens.take(starts[is_word, None] + np.arange(last + 1))))
        return runs

    def _legal_form_sets(self) -> ArrayOf[np.uint64]:
        """For each text, a bit for each legal form that it has."""
        forms = self._words.numbers_of(dict.fromkeys(lexicon().legal_forms.values()))
        bit_of_word = np.zeros(len(self._words), np.uint64)
        present = np.flatnonzero(forms >= 0)
        bit_of_word[forms[present]] = np.uint64(1) << present.astype(np.uint64)
        sets = np.zeros(self._text_count, np.uint64)
        np.bitwise_or.at(sets, self._words.text_of_token, (bit_of_word * self._words.is_minor).take(self._words.tokens))
        return sets


def _heaviest_against_heaviest(first: _Side, second: _Side) -> tuple[Ints, Ints]:
    """Each of a cell's heaviest leftovers beside each of the other cell's, by where the sides list them."""
    ones = np.flatnonzero(np.arange(len(first.pairs)) - first.own.indptr.take(first.pairs) < MOST_WORDS)
    pairs = first.pairs.take(ones)
    starts, stops = second.own.indptr.take(pairs), second.own.indptr.take(pairs + 1)
    others, offsets = ragged(starts, np.minimum(stops, starts + MOST_WORDS))
    return np.repeat(ones, np.diff(offsets)), others


def _explain(first: _Side, ones: Ints, second: _Side, others: Ints) -> _Links:
    first.is_unexplained[ones] = False
    second.is_unexplained[others] = False
    return _Links(first.pairs.take(ones), first.places.take(ones), second.places.take(others))


def _any(pairs: Ints, size: int) -> Bools:
    """Whether each pair is listed."""
    is_listed = np.zeros(size, bool)
    is_listed[pairs] = True
    return is_listed


def _greatest(groups: Ints, values: ArrayOf[Any], size: int) -> ArrayOf[Any]:
    """The greatest value of each group, and at least 0."""
    greatest = np.zeros(size, values.dtype)
    np.maximum.at(greatest, groups, values)
    return greatest
