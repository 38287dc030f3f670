"""Searches of postings, in C and in Python, against a plain reading of the texts."""

from itertools import pairwise, product

import numpy as np
import pytest
from kernels.twins import REFUSED, WORDS, agreed, both, random_texts

from vsatool.core.arrays import offsets_of
from vsatool.kernels import postings


class Segment:
    def __init__(self, ids, starts, terms=WORDS):
        agreed(lambda: postings.invert(ids, terms))
        self.postings, self.offsets = postings.invert(ids, terms)
        self.starts = starts.astype(np.uint32)
        self.texts = [ids[start:stop].tolist() for start, stop in pairwise(starts)]

    def search(self, function, term_groups, *arguments):
        groups = [self.spans(terms) for terms in term_groups]
        return agreed(lambda: function(self.postings, groups, self.starts, *arguments))

    def spans(self, terms):
        return [int(self.offsets[term + side]) for term in terms for side in (0, 1)]

    def phrase_rows(self, term_groups, group=0):
        rows = []
        for document, text in enumerate(self.texts):
            firsts = set(range(len(text)))
            for distance, terms in enumerate(term_groups):
                firsts &= {position - distance for position in positions_of(terms, text)}
            if firsts:
                rows.append((group, document, len(firsts), min(firsts)))
        return rows


def positions_of(terms, text):
    terms = set(terms)
    return [position for position, term in enumerate(text) if term in terms]


def random_groups(chance, count, fewest=0):
    """A term may come twice in a group, and in several groups."""
    return [chance.integers(0, WORDS, chance.integers(fewest, 6)).tolist() for _ in range(count)]


def check_counts(segment, term_groups):
    expected = []
    for group, terms in enumerate(term_groups):
        expected += segment.phrase_rows([terms], group)
    assert list(zip(*segment.search(postings.term_counts, term_groups), strict=True)) == expected


def check_phrase(segment, term_groups):
    columns = segment.search(postings.phrase_counts, term_groups)
    assert list(zip(*columns, strict=True)) == segment.phrase_rows(term_groups)


def test_term_counts(chance):
    check_counts(Segment(*random_texts(chance)), random_groups(chance, 6))


@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_phrase_counts(chance, length):
    check_phrase(Segment(*random_texts(chance)), random_groups(chance, length, fewest=1))


@pytest.mark.parametrize("gaps", [[0], [1], [3], [0, 1], [0, 3], [1, 2, 3]])
def test_a_gap_is_filled_by_any_word(chance, gaps):
    segment = Segment(*random_texts(chance))
    term_groups = random_groups(chance, 4, fewest=2)
    groups = [postings.ANY_WORD if place in gaps else segment.spans(terms) for place, terms in enumerate(term_groups)]
    columns = agreed(lambda: postings.phrase_counts(segment.postings, groups, segment.starts))
    filled = [range(WORDS) if place in gaps else terms for place, terms in enumerate(term_groups)]
    assert list(zip(*columns, strict=True)) == segment.phrase_rows(filled)
    assert both(lambda: postings.term_counts(segment.postings, groups, segment.starts)) == REFUSED


def test_rare_and_huge_groups_among_many_short_documents(chance):
    starts = offsets_of(chance.integers(0, 12, 2000))
    segment = Segment(chance.integers(0, 3000, starts[-1]), starts, 3000)
    term_groups = [chance.integers(0, 3000, size).tolist() for size in (1, 2, 7, 40, 1500, 3)]
    check_counts(segment, term_groups[:5])
    check_phrase(segment, term_groups[4:])


def test_phrases_overlap_but_stay_in_their_document():
    segment = Segment(np.array([0, 0, 0, 0, 1, 0, 0]), np.array([0, 3, 3, 6, 7]))
    assert segment.search(postings.phrase_counts, [[0], [0]]) == [[0], [0], [2], [0]]
    for nothing in ([], [[0], []]):
        assert segment.search(postings.phrase_counts, nothing) == [[], [], [], []]


def best_window(choices, words):
    """By trying every position for every word."""
    windows = []
    for window in product(*choices):
        if len(set(zip(words, window, strict=True))) == len(words):
            shuffled = any(earlier >= later for earlier, later in pairwise(window))
            windows.append((max(window) - min(window), shuffled, min(window), window))
    return min(windows, default=None)


@pytest.mark.parametrize("term_groups", [[[0], [1], [2]], [[0, 3], [1, 4, 5]], [[0, 1], [1, 2]], [[0], []], [[7]]])
def test_windows(chance, term_groups):
    segment = Segment(*random_texts(chance))
    repeats = chance.integers(0, len(term_groups), chance.integers(2))
    words = chance.permutation([*range(len(term_groups)), *repeats]).tolist()
    within = int(chance.integers(1, 12))
    expected = []
    for document, text in enumerate(segment.texts):
        choices = [positions_of(term_groups[word], text) for word in words]
        best = best_window(choices, words)
        if best is None:
            continue
        span, shuffled, _, window = best
        if span <= within:
            expected += [5 + document, span, shuffled, *window, *map(len, choices)]
    rows = segment.search(postings.windows, term_groups, words, within, 5)
    assert np.frombuffer(rows, np.int32).tolist() == expected


def every_search(data, groups, starts):
    return [
        both(lambda: postings.term_counts(data, groups, starts)),
        both(lambda: postings.phrase_counts(data, groups, starts)),
        both(lambda: postings.windows(data, groups, starts, range(len(groups)), 99, 0)),
    ]


def test_a_number_does_not_run_on_into_the_next_term():
    data = np.array([1, 128, 1, 1], np.uint8)
    assert both(lambda: postings.term_counts(data, [[0, 2, 2, 4]], np.array([0, 200], np.uint32))) == REFUSED


def test_corrupt_postings_are_read_alike_or_refused(chance):
    data = chance.choice([0, 1, 2, 127, 128, 255], 12, p=[0.06, 0.5, 0.3, 0.04, 0.05, 0.05]).astype(np.uint8)
    spans = np.sort(chance.integers(0, 13, (4, 2))).ravel().tolist()
    every_search(data, [spans[:2], spans[2:]], np.array([0, 3, 3, 200], np.uint32))


@pytest.mark.parametrize("spans", [(-1, 2), (3, 2), (0, 9), (1 << 62, 1 << 62), (0, 1, 2), (0, 6)])
def test_every_offset_and_position_is_checked(spans):
    assert every_search(np.ones(8, np.uint8), [spans], np.array([0, 5], np.uint32)) == [REFUSED] * 3


@pytest.mark.parametrize("words", [[], [0], [0, 2], [-1, 0], [0, 1] * 33])
def test_windows_refuse_words_that_do_not_fit_the_groups(words):
    data, starts = np.ones(2, np.uint8), np.array([0, 5], np.uint32)
    assert both(lambda: postings.windows(data, [[0, 1], [1, 2]], starts, words, 9, 0)) == REFUSED


@pytest.mark.parametrize("length", [0, 1, 40_000])
def test_the_running_text_comes_back_from_its_postings(either_kernels, length):
    ids = np.random.default_rng(0).zipf(1.3, length) % 3000
    data, offsets = postings.invert(ids, 3000)
    assert postings.uninvert(data, offsets, length).tolist() == ids.tolist()


@pytest.mark.parametrize(("offsets", "length"), [([0, 2, 3], 2), ([0, 2, 3], 4), ([0, 2, 9], 3)])
def test_postings_that_do_not_fill_the_text_are_refused(either_kernels, offsets, length):
    data, _ = postings.invert(np.array([0, 1, 0]), 2)
    with pytest.raises(IndexError):
        postings.uninvert(data, np.array(offsets), length)
