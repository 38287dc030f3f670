"""How often a store's text has each word."""

from collections import Counter

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.tokens import FOR_SEARCH, WHOLE_WORDS, WRITTEN_WORDS, Tokenizer, fold
from vsatool.concordance.running_text import RunningText, counts_in
from vsatool.core.errors import VsaError
from vsatool.store.reader import Store
from vsatool.store.sections import Strings, Vocabulary
from vsatool.words.header import WordStoreSettings


class StoreCounts(Struct, frozen=True):
    name: str  # of the store, or of the part of it
    counts: dict[str, int]  # in the order of `text.words`
    tokens: int  # all the words of the text, also those that were left out
    tokenizer: Tokenizer
    min_count: int = 1  # a word that `counts` lacks occurs less often than this,
    uncounted: frozenset[str] = frozenset()  # unless it is one of these
    spellings: dict[str, str] = {}  # of the words that folding changed, as it does "straße"
    text: RunningText | None = None  # which a word store does not keep


class _Text(Struct):
    tokens: int


def of_text(name: str, text: RunningText) -> StoreCounts:
    counts = counts_in(text.pieces(), len(text.words)).tolist()
    by_word = dict(zip(text.words, counts, strict=True))
    return StoreCounts(name, by_word, sum(counts), text.records.analyzer.tokenizer, text=text)


def as_whole_words(counted: StoreCounts) -> StoreCounts:
    """The counts with words spelt as all stores can: ss for ß, c for c++, and o and clock for o'clock."""
    if counted.tokenizer == WHOLE_WORDS:
        return counted
    counts: Counter[str] = Counter()
    for word, count in counted.counts.items():
        pieces = WHOLE_WORDS.words_of(word) if "'" in word else [fold(word).rstrip("+#")]
        for piece in pieces:
            counts[piece] += count
    added_tokens = counts.total() - sum(counted.counts.values())
    return replace(counted, counts=counts, tokens=counted.tokens + added_tokens, tokenizer=WHOLE_WORDS, text=None)


def is_cut_alike(word: str) -> bool:
    """False in scripts that only corpora cut into characters. The word is doubled, as it may be one letter."""
    if word.isascii():
        return True
    return len(FOR_SEARCH.words_of(word * 2)) == len(WHOLE_WORDS.words_of(word * 2))


def of_word_store(store: Store) -> StoreCounts:
    if not store.count("counts"):
        raise VsaError(f"{store.path}: holds imported vectors, and no counts; ask a store that was built from text")
    settings = store.settings_as(WordStoreSettings)
    words = Vocabulary(store, "words").words
    counts = dict(zip(words, store.array("counts", np.int64).tolist(), strict=True))
    leaves_unbound = store.kind == "te" and settings.stop_words
    uncounted = frozenset(settings.stop_list if leaves_unbound else ())
    tokens = store.header_as(_Text).tokens
    tokenizer = WRITTEN_WORDS if store.count("written") else WHOLE_WORDS
    forms = zip(words, Strings(store, "written"), strict=True) if tokenizer.as_written else ()
    spellings = {word: form.lower() for word, form in forms if not form.isascii()}
    return StoreCounts(str(store.path), counts, tokens, tokenizer, settings.min_count, uncounted, spellings)
