import os
import random
from itertools import pairwise

import pytest

from vsatool.analysis.tokens import FOR_SEARCH, WHOLE_WORDS, WRITTEN_WORDS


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
    assert WHOLE_WORDS.words_of(text) == words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++, c#; C++11 a+b a#b notepad++ #c", "c++ c# c++ 11 a b a b notepad c"),
        ("用C++写", "用 c++ 写"),
        ("Maße MASSE GROẞ", "maße masse groß"),
        ("ねこ ｻｰﾊﾞｰ か\u3099 人々", "ね こ サ ー バ ー が 人 々"),
        ("서울에서 \u1109\u1165\u110b\u116e\u11af", "서 울 에 서 서 울"),
        ("ข้าว ๑๒", "ข้ า ว ๑๒"),
        ("warning\ufe0f 葛\U000e0100 ⼈", "warning 葛 人"),
        ("हिन्दी donʼt", "हिन्दी donʼt"),
    ],
)
def test_words_for_search(text, words):
    assert FOR_SEARCH.words_of(text) == words.split()


@pytest.mark.parametrize("seed", range(10 * int(os.environ.get("FUZZ_ROUNDS", 1))))
@pytest.mark.parametrize("tokenizer", [FOR_SEARCH, WHOLE_WORDS, WRITTEN_WORDS])
def test_documents_and_queries_are_cut_alike(either_kernels, tokenizer, seed):
    chance = random.Random(seed)
    pieces = [*"abZ9 \n'’-_.é\u0301東京䷀，ßİ\u00ad\u200d—😀+#ねー서ข้\ufe0f", "++", "'s", "'LL", "word" * 5, "  "]
    pieces += [chr(chance.choice([chance.randrange(1, 0xD800), chance.randrange(0xE000, 0x20000)])) for _ in range(9)]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(400))) for _ in range(20)] + ["", "plain ASCII's"]
    tokens = tokenizer.tokenize([text.encode() for text in texts], str)
    found = [[tokens.words[n] for n in tokens.ids[a:b]] for a, b in pairwise(tokens.starts)]
    assert found == [tokenizer.words_of(text) for text in texts]
    assert list(map(len, found)) == [len(list(tokenizer.find_words(text))) for text in texts]
    assert len(set(tokens.words)) == len(tokens.words)
