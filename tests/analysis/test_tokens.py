import os
import random
from itertools import pairwise

import pytest

from vsatool.analysis.tokens import find_words, tokenize, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Pain, X-ray 3.5", ["pain", "x", "ray", "3", "5"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("café cafe\u0301 CAFÉ", ["café"] * 3),
        ("Straße ﬁne Ｗｉｄｅ", ["strasse", "fine", "wide"]),
        ("don't don’t King's kings' 'quoted'", ["don't", "don't", "king", "kings", "quoted"]),
        ("l'homme", ["l", "homme"]),
        ("東京tower", ["東", "京", "tower"]),
        ("co\u00adoperate snake_case", ["cooperate", "snake", "case"]),
    ],
)
def test_words(text, words):
    assert words_of(text) == words


@pytest.mark.parametrize("seed", range(10 * int(os.environ.get("FUZZ_ROUNDS", 1))))
def test_documents_and_queries_are_cut_alike(either_kernels, seed):
    chance = random.Random(seed)
    pieces = [*"abZ9 \n'’-_.é\u0301東ßİ\u00ad\u200d—😀", "'s", "'LL", "word" * 5, "  "]
    pieces += [chr(chance.choice([chance.randrange(1, 0xD800), chance.randrange(0xE000, 0x20000)])) for _ in range(9)]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(400))) for _ in range(20)] + ["", "plain ASCII's"]
    tokens = tokenize([text.encode() for text in texts], str)
    found = [[tokens.words[n] for n in tokens.ids[a:b]] for a, b in pairwise(tokens.starts)]
    assert found == [words_of(text) for text in texts]
    assert list(map(len, found)) == [len(list(find_words(text))) for text in texts]
    assert len(set(tokens.words)) == len(tokens.words)
