"""The term dictionary against a sorted list, with the C kernels and with their twins."""

import os
import random
from contextlib import suppress

import numpy as np
import pytest

from vsatool import kernels
from vsatool.store.dictionary import Sieve, TermDictionary, sort_terms

SEEDS = range(4 * int(os.environ.get("FUZZ_ROUNDS", 1)))
PIECES = ["a", "b", "ab", " ", "\x01", "é", "\uffff", "\U0001f600", "z" * 7, "long" * 4, "q" * 130]


@pytest.fixture(params=["c", "python"], autouse=True)
def kernel_language(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(kernels, "native", None)


def random_words(chance, count):
    words = {}
    while len(words) < count:
        words["".join(chance.choices(PIECES, k=chance.randint(1, 5)))] = None
    return list(words)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("count", [0, 1, 16, 17, 300])
def test_a_dictionary_answers_as_a_sorted_list(seed, count, monkeypatch):
    chance = random.Random(seed)
    words = random_words(chance, count)
    terms = sorted(words, key=str.encode)
    order, data = sort_terms(words)
    dictionary = TermDictionary(np.append(data[:1], data)[1:])  # at an odd address
    assert [words[index] for index in order] == terms
    assert len(dictionary) == count
    assert dictionary.words(range(count)) == terms
    ids = {term: term_id for term_id, term in enumerate(terms)}
    for word in ["", "\0", "a\0", "\udcff", *words, *random_words(chance, 60)]:
        assert dictionary.find(word) == ids.get(word)
        assert dictionary.words(dictionary.starting_with(word)) == [term for term in terms if term.startswith(word)]
    monkeypatch.setattr(kernels, "native", None)
    assert sort_terms(words).data.tobytes() == data.tobytes()


def test_very_long_words():
    words = ["x" * (1 << 18), "x" * ((1 << 18) - 1) + "y", "y"]
    dictionary = TermDictionary(sort_terms(words[::-1]).data)
    assert dictionary.words(range(3)) == words
    assert [dictionary.find(word) for word in words] == [0, 1, 2]


@pytest.mark.parametrize("words", [["a", "b", "a"], ["a\0b"], [*"abcdefghijklmnop", "p"]])
def test_repeats_and_nuls_are_refused(words):
    with pytest.raises(ValueError, match="distinct"):
        sort_terms(words)


@pytest.mark.parametrize("span", [range(-1, 1), range(3), range(40, 41)])
def test_ids_out_of_range_are_refused(span):
    with pytest.raises(IndexError):
        TermDictionary(sort_terms(["a", "b"]).data).words(span)


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_raises_index_error_or_gives_ids_in_range(seed):
    chance = random.Random(seed)
    words = [word[:20] + str(number) for number, word in enumerate(random_words(chance, 40))]
    data = sort_terms(words).data
    for size in range(len(data)):
        with pytest.raises(IndexError):
            TermDictionary(data[:size].copy()).words(range(40))
    for offset in range(len(data)):
        damaged = data.copy()
        damaged[offset] = chance.choice([0, 255, chance.randrange(256)])
        word = chance.choice(words)
        with suppress(IndexError):
            dictionary = TermDictionary(damaged)
            assert dictionary.find(word) in [None, *range(len(dictionary))]
            assert dictionary.starting_with(word[:1]).stop <= len(dictionary)
            assert len(dictionary.words(range(len(dictionary)))) == len(dictionary)
        with suppress(IndexError):
            dictionary = TermDictionary(damaged)
            assert set(dictionary.sieved(Sieve(word, 2, 2))[0]) <= set(range(len(dictionary)))
