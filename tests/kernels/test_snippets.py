"""Windows and snippets: C against Python, and both against the words themselves."""

import random
from array import array
from functools import partial

import numpy as np
import pytest
from kernels.twins import WORDS, agreed, random_texts

from vsatool import kernels
from vsatool.analysis.tokens import FOR_SEARCH, WHOLE_WORDS
from vsatool.kernels import postings
from vsatool.kernels.snippets import Terms, best_windows, locate_words, snippets

find_words = FOR_SEARCH.find_words

ASCII = ["a", "Bc", "x" * 17, "x" * 70, "7", " ", " ", " ", "  \n", "'", "'s", "'ll", "-", ". ", " (", "\x1c", "c++"]
OTHERS = ["é", "’s", "—", "海", "\u00a0", "ねこ", "\u0301", "слово "]
OTHERS += ["\u3000", "\u00ad", "’", "#", "น้ำ", "ｶﾞ", "한글", "𠮷", "。", "上海" * 20, "กา" * 30]
CLUSTERED = ["ខ្មែរ", "\u1112\u1161\u11ab", "မင်္ဂလာ", "हिन्दी"]  # what clings to what depends on both


def best_by_trying_all(words, terms, weights, width, breaks):
    matches = [
        (start, start + len(groups), term)
        for term, groups in enumerate(terms)
        for start in range(len(words) - len(groups) + 1)
        if all(word in group for word, group in zip(words[start:], groups, strict=False))
    ]
    candidates = [(0, 0, 0, 0, 0)]
    for opening, _, _ in matches:
        on_page = [match for match in matches if not any(opening < word <= match[0] for word in breaks)]
        held = [match for match in on_page if match[0] == opening or opening < match[0] < match[1] <= opening + width]
        distinct = {term for _, _, term in held}
        enough = max(min(stop for _, stop, other in held if other == term) for term in distinct)
        weight = sum(weights[term] for term in distinct)
        candidates.append((-weight, enough - opening, -len(held), opening, max(stop for _, stop, _ in held)))
    return min(candidates)[3:]


def test_windows(chance):
    ids, starts = random_texts(chance)
    data, offsets = postings.invert(ids, WORDS)
    groups = [chance.choice(WORDS, chance.integers(0, 3)).tolist() for _ in range(5)]
    spans = [[offset for word in group for offset in offsets[word : word + 2].tolist()] for group in groups]
    terms = [chance.choice(5, chance.choice([1, 1, 2, 3])).tolist() for _ in range(chance.integers(0, 6))]
    weights = chance.integers(1, 4, len(terms)).tolist()
    wanted = [(0, document, int(chance.integers(1, 9))) for document in range(len(starts) - 1) if chance.random() < 0.7]
    breaks = np.flatnonzero(chance.random(len(ids)) < 0.1).tolist()

    windows = agreed(
        lambda: best_windows([data], spans, [starts.astype(np.uint32)], Terms(terms, weights), wanted, 4, breaks)
    )
    for (_, document, width), window in zip(wanted, windows, strict=True):
        first, stop = starts[document : document + 2]
        as_words = [[groups[group] for group in term] for term in terms]
        its_breaks = [position - first for position in breaks]
        assert tuple(window[:2]) == best_by_trying_all(ids[first:stop], as_words, weights, width, its_breaks)


def test_located_words(chance):
    pick = random.Random(int(chance.integers(1 << 30)))
    for others in (0, 0.02, 1):
        text = "".join(pick.choices(ASCII + OTHERS, [1] * len(ASCII) + [others] * len(OTHERS), k=900))
        spans = [word.span() for word in find_words(text)]
        positions = sorted(pick.choices(range(len(spans)), k=pick.choice([0, 3, 500])))
        located = agreed(partial(locate_words, text.encode(), positions, FOR_SEARCH))
        assert list(located) == [[list(spans[position]) for position in positions], len(spans)]
        assert not len(locate_words(text.encode(), [len(spans)], FOR_SEARCH).spans)


@pytest.mark.parametrize("tokenizer", [FOR_SEARCH, WHOLE_WORDS])
def test_any_character_is_cut_as_the_tokenizer_cuts_it(chance, tokenizer):
    pick = random.Random(int(chance.integers(1 << 30)))
    for _ in range(60):
        first = pick.choice([pick.randrange(0x3400), pick.randrange(0xE000, 0x20000)])
        neighbours = [chr(first + pick.randrange(128)) for _ in range(20)]
        text = "".join(pick.choices([*neighbours, *ASCII, *OTHERS, pick.choice(CLUSTERED)], k=30))
        spans = [list(word.span()) for word in tokenizer.find_words(text)]
        located = locate_words(text.encode(), range(len(spans)), tokenizer)
        assert (located.spans.tolist(), located.words) == (spans, len(spans))


def test_a_text_that_the_kernel_declines_leaves_the_others_as_they_are():
    texts = ["one two", CLUSTERED[1] + " three", "?!", "海の four"]
    windows = [array("i", numbers) for numbers in ([1, 2, 1, 2], [1, 2, 1, 2], [0, 0], [2, 3, 2, 3])]
    cuts = agreed(lambda: snippets([text.encode() for text in texts], windows, [""] * 4, 7, FOR_SEARCH))
    assert [cut.text for cut in cuts] == texts
    assert [cut.text[start:stop] for cut in cuts for start, stop in cut.highlights] == ["two", "three", "four"]


def test_snippets(chance):
    pick = random.Random(int(chance.integers(1 << 30)))
    for others in (0, 0, 0.02, 1):
        parts = [*ASCII, "\f", *OTHERS]
        text = "".join(pick.choices(parts, [1] * len(ASCII) + [0.1] + [others] * len(OTHERS), k=pick.randrange(900)))
        text += " end" + pick.choice(["", ".", " "])
        for separator in ("", "\n", "\f") * 3:
            check_snippet(text, separator, pick)


def check_snippet(text, separator, pick):
    words = list(find_words(text))
    start = pick.randrange(len(words))
    stop = min(start + pick.randint(1, 3), len(words))
    window = array("i", [start, stop, start, start + 1, start, stop])
    (cut,) = agreed(lambda: snippets([text.encode()], [window], [separator], 7, FOR_SEARCH))

    ((first, last),) = cut.highlights
    assert cut.text[first:last] == " ".join(text[words[start].start() : words[stop - 1].end()].split())
    assert cut.text.removeprefix("… ").removesuffix(" …") in " ".join(text.split())
    assert cut.separators == (text.count(separator, 0, words[start].start()) if separator else 0)
    if text.isascii() and separator != "\f":
        assert len(list(find_words(cut.text))) == min(7, len(words))


@pytest.mark.skipif(not kernels.native, reason="it is about the C kernel")
def test_a_text_of_unknown_characters_is_not_read_again_for_each_position():
    text, empty_table = "海" * 1000, np.zeros(0x110000, np.uint16)
    unknown, _ = kernels.native.locate_words(empty_table, text.encode(), np.arange(len(text)), True)
    assert 0 < len(np.frombuffer(unknown, np.uint32)) <= 2 * len(text)
