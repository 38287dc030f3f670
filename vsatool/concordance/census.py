"""Counting the words or runs of one text or two, and choosing among them.

An *item* is a word or a run. Items are numbered in alphabetical order, and alike in the texts that are compared.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import filterfalse
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import FOR_SEARCH, WHOLE_WORDS, WRITTEN_WORDS, Tokenizer, fold
from vsatool.concordance.matches import CLITICS, NO_DEMAND, Demand, read_query
from vsatool.concordance.ngrams import MOST_WORDS, Ngrams, number_runs
from vsatool.concordance.running_text import Piece, RunningText, Spread, counts_in, merged, spread_in
from vsatool.concordance.runs import Run
from vsatool.core.arrays import ArrayOf, Bools, Ints
from vsatool.core.errors import VsaError, closest, setting, shown
from vsatool.query.conditions import ColumnNames
from vsatool.query.tree import Pattern, Typo, Word
from vsatool.search.query_terms import fitting, why_absent
from vsatool.store.reader import Store
from vsatool.store.sections import Strings, Vocabulary
from vsatool.words.header import WordStoreSettings

_ITEMS_AT_ONCE = 1 << 18


class Listing(Struct, frozen=True, kw_only=True):
    """The keywords of `Index.vocabulary`."""

    words: str | None = None
    where: Sequence[str] = ()
    against_rest: bool = False
    ngram: int | None = None
    unbroken: bool = False
    stop_words: str = "none"
    min_count: int = 1
    min_documents: int = 1
    sort: str | None = None
    k: int | Literal["all"] | None = 20


class StoreCounts(Struct, frozen=True):
    name: str  # of the store, or of the part of it
    words: list[str]  # for a text, its `words`
    counts: Ints
    tokens: int  # all the words of the text, also those that were left out
    tokenizer: Tokenizer
    min_count: int = 1  # a word that `words` lacks occurs less often than this,
    uncounted: frozenset[str] = frozenset()  # unless it is one of these
    spellings: dict[str, str] = {}  # of the words that folding changed, as it does "straße"
    text: RunningText | None = None  # which a word store does not keep


class _Text(Struct):
    tokens: int


def of_text(name: str, text: RunningText) -> StoreCounts:
    counts = text.counts()
    return StoreCounts(name, text.words, counts, int(counts.sum()), text.records.analyzer.tokenizer, text=text)


def _as_whole_words(counted: StoreCounts) -> StoreCounts:
    """The counts with words spelt as all stores can: ss for ß, c for c++, and o and clock for o'clock."""
    if counted.tokenizer == WHOLE_WORDS:
        return counted
    counts: Counter[str] = Counter()
    for word, count in zip(counted.words, counted.counts.tolist(), strict=True):
        pieces = WHOLE_WORDS.words_of(word) if "'" in word else [fold(word).rstrip("+#")]
        for piece in pieces:
            counts[piece] += count
    tokens = counted.tokens + counts.total() - int(counted.counts.sum())
    in_order = np.array(list(counts.values()), np.int64)
    return replace(counted, words=list(counts), counts=in_order, tokens=tokens, tokenizer=WHOLE_WORDS, text=None)


def _is_cut_alike(word: str) -> bool:
    """False in scripts that only corpora cut into characters. The word is doubled, as it may be one letter."""
    if word.isascii():
        return True
    return len(FOR_SEARCH.words_of(word * 2)) == len(WHOLE_WORDS.words_of(word * 2))


def of_word_store(store: Store) -> StoreCounts:
    if not store.count("counts"):
        raise VsaError(f"{store.path}: holds imported vectors, and no counts; ask a store that was built from text")
    settings = store.settings_as(WordStoreSettings)
    words = Vocabulary(store, "words").words
    counts = store.array("counts", np.int64)
    leaves_unbound = store.kind == "te" and settings.stop_words
    uncounted = frozenset(settings.stop_list if leaves_unbound else ())
    tokens = store.header_as(_Text).tokens
    tokenizer = WRITTEN_WORDS if store.count("written") else WHOLE_WORDS
    forms = zip(words, Strings(store, "written"), strict=True) if tokenizer.as_written else ()
    spellings = {word: form.lower() for word, form in forms if not form.isascii()}
    return StoreCounts(str(store.path), words, counts, tokens, tokenizer, settings.min_count, uncounted, spellings)


class Tally(Struct, frozen=True):
    """How often one text has each item."""

    of: StoreCounts
    counts: Ints
    pieces: Callable[[], Iterable[Piece]] | None  # None if the text was not kept

    def spread(self, items: Ints) -> Spread:
        assert self.pieces
        return spread_in(self.pieces(), self.counts, self.of.tokens, items)


class Census:
    """The items of one text or two, with their counts in each."""

    def __init__(self, texts: list[StoreCounts], listing: Listing) -> None:
        self._listing = listing
        self.notes = [f"stop words are left out, as {text.name} did not count them" for text in texts if text.uncounted]
        is_mixed = texts[0].tokenizer != texts[-1].tokenizer
        self._tokenizer = WHOLE_WORDS if is_mixed else texts[0].tokenizer
        self._phrases: list[Run] = []
        demands: list[list[Demand]] = []
        if listing.words is not None:
            self._phrases, demands, notes = read_query(listing.words, ColumnNames(), self._tokenizer, None)
            self.notes += notes
        size = _size_of_runs(listing, self._phrases)
        have_bodies = all(text.text and text.text.records.body for text in texts)
        in_corpora = have_bodies and not is_mixed
        self._demands = _shared_demands(demands, size, in_corpora)
        _check_documents(texts, listing, size)

        if is_mixed:
            texts = list(map(_as_whole_words, texts))
        self.has_documents = all(text.text for text in texts)
        self._words, numbers = merged([text.words for text in texts])
        self._spellings = texts[-1].spellings | texts[0].spellings
        self._left_out = set(texts[0].uncounted | texts[-1].uncounted)
        cut_otherwise = list(filterfalse(_is_cut_alike, self._words)) if is_mixed else []
        if cut_otherwise:
            self._left_out.update(cut_otherwise)
            self.notes.append(
                "words in scripts such as kana and Thai are left out, as the two stores cut them differently"
            )
        self.ngrams: Ngrams | None = None
        self.tallies = list(map(self._of_words, texts, numbers)) if size == 1 else self._of_runs(texts, numbers, size)
        # Only the text tells which matches overlap, and which meet a demand.
        if in_corpora and set(map(len, self._phrases)) == {size} and self._demands != [NO_DEMAND]:
            self.tallies = list(map(self._of_matches, self.tallies))

    def wanted(self, tally: Tally) -> Ints:
        """The items that a text has often enough, and that the query and the stop words let through."""
        listing = self._listing
        items = np.flatnonzero(tally.counts >= listing.min_count)
        if self._phrases:
            fits = [[*map(self._fitting, words), self._fitting(last, CLITICS)] for *words, last in self._phrases]
            items = items[in_batches(partial(self._holds_a_phrase, fits), items)]
        if left_out := self._left_out | _stop_words(listing.stop_words, self._tokenizer):
            is_left_out = np.array([word in left_out for word in self._words], bool)
            items = items[~in_batches(partial(self._starts_or_ends_with, is_left_out), items)]
        if listing.min_documents > 1:
            items = items[tally.counts[items] >= listing.min_documents]
            items = items[tally.spread(items).documents >= listing.min_documents]
        return items

    def spelt(self, items: Ints) -> list[str]:
        places = zip(self._demands, self._words_of(items), strict=True)
        columns = [map(demand.spelt, map(self._spelling, words.tolist())) for demand, words in places]
        return list(map(" ".join, zip(*columns, strict=True)))

    def _spelling(self, number: int) -> str:
        word = self._words[number]
        return self._spellings.get(word) or as_written(word)

    def _of_words(self, text: StoreCounts, numbers: Ints) -> Tally:
        counts = np.zeros(len(self._words), np.int64)
        counts[numbers] = text.counts
        return Tally(text, counts, partial(text.text.pieces, numbers) if text.text else None)

    def _of_runs(self, texts: list[StoreCounts], numbers: Sequence[Ints], size: int) -> list[Tally]:
        numbered = [(text.text, of_text) for text, of_text in zip(texts, numbers, strict=True) if text.text]
        self.ngrams, by_text = number_runs(numbered, size, self._listing.unbroken)
        pairs = zip(texts, by_text, strict=True)
        return [Tally(text, counts_in(pieces, len(self.ngrams)), pieces.copy) for text, pieces in pairs]

    def _of_matches(self, tally: Tally) -> Tally:
        assert tally.of.text and tally.pieces and self._listing.words
        pieces = list(tally.of.text.only_matches(tally.pieces(), self._listing.words))
        return Tally(tally.of, counts_in(pieces, len(tally.counts)), pieces.copy)

    def _words_of(self, items: Ints) -> list[Ints]:
        return [items] if self.ngrams is None else self.ngrams.words_of(items)

    def _starts_or_ends_with(self, is_chosen: Bools, items: Ints) -> Bools:
        words = self._words_of(items)
        return is_chosen[words[0]] | is_chosen[words[-1]]

    def _holds_a_phrase(self, phrases: list[list[Bools]], items: Ints) -> Bools:
        """A phrase says, for each of its places, which words may stand there."""
        words = self._words_of(items)
        holds = np.zeros(len(items), bool)
        for phrase in phrases:
            for start in range(len(words) - len(phrase) + 1):
                holds |= np.all([fits[word] for fits, word in zip(phrase, words[start:], strict=False)], axis=0)
        return holds

    def _fitting(self, wanted: Word | Pattern, endings: Sequence[str] = ()) -> Bools:
        """Which of the words a word of the query stands for."""
        if isinstance(wanted, Typo):
            wanted = replace(wanted, spellings=self._likely_spellings(wanted))
        if isinstance(wanted, Word):
            word = fold(wanted.text) if self._tokenizer.as_written else wanted.text
            fits = np.zeros(len(self._words), bool)
            for form in (word + ending for ending in ("", *endings)):
                fits[bisect_left(self._words, form) : bisect_right(self._words, form)] = True
        else:
            fits = np.array(fitting(wanted, self._words, Analyzer(), is_exact=True), bool)
        if not fits.any():
            hint = closest(wanted.text, self._words) if isinstance(wanted, Word) else ""
            self.notes.append(why_absent(wanted, "the text") + hint)
        return fits

    def _likely_spellings(self, wanted: Typo) -> tuple[str, ...]:
        from vsatool.search.typos import likely_spellings  # which most lists need not wait for

        texts = [tally.of.text for tally in self.tallies if tally.of.text]
        if not texts:
            raise VsaError(f"{shown(wanted.typed)} needs a table or corpus store; use * and ? in a word store")
        return tuple(likely_spellings(wanted.text, [field.index for text in texts for field in text.fields]))


def _size_of_runs(listing: Listing, phrases: list[Run]) -> int:
    """Unless it is given, it is that of the query."""
    lengths = {len(phrase) for phrase in phrases} or {1}
    size = listing.ngram or max(lengths)
    if max(lengths) > min(size, MOST_WORDS):
        raise VsaError(f"the query has {max(lengths)} words in a row, and a run only {min(size, MOST_WORDS)}")
    if listing.ngram is None and len(lengths) > 1:
        raise VsaError(f"the query's choices differ in length; say how long a run is with {setting('ngram')}")
    if size == 1 and (listing.sort == "association" or listing.unbroken):
        asked = setting("unbroken", True) if listing.unbroken else setting("sort", listing.sort)
        raise VsaError(f"{asked} is for runs of words; give {setting('ngram', 2)} or more")
    return size


def _shared_demands(demands: list[list[Demand]], size: int, in_corpora: bool) -> list[Demand]:
    """What the query demands of each word of a run. All rows are spelt by it, so its choices must agree."""
    if all(demand == NO_DEMAND for of_phrase in demands for demand in of_phrase):
        return [NO_DEMAND] * size
    if not in_corpora:
        raise VsaError("only a corpus store can count a word with its #, @ or 's; leave that out")
    if any(of_phrase != demands[0] or len(of_phrase) != size for of_phrase in demands):
        raise VsaError(
            "#, @ and 's are counted only in runs as long as the query, and if all its choices have them alike; "
            "ask for one at a time, or use a concordance"
        )
    return demands[0]


def _check_documents(texts: list[StoreCounts], listing: Listing, size: int) -> None:
    """Refuses what needs the text itself, unless all stores have it and cut it alike."""
    if size > 1:
        asked = "counting runs of words"
    elif listing.min_documents > 1:
        asked = setting("min_documents")
    elif listing.sort in ("documents", "dispersion"):
        asked = setting("sort", listing.sort)
    else:
        return
    for text in texts:
        if text.text is None:
            raise VsaError(f"{text.name}: {asked} needs a table or corpus store, and this is a word store")
        if text.tokenizer != texts[0].tokenizer:
            raise VsaError(f"{asked} needs stores that cut words alike; build the older one again")


def _stop_words(choice: str, tokenizer: Tokenizer) -> frozenset[str]:
    if choice == "none":
        return frozenset()
    from vsatool.readers.gathering import read_stop_words  # which is slow to load

    return read_stop_words(choice, tokenizer)


def in_batches(function: Callable[[Ints], ArrayOf[Any]], items: Ints) -> ArrayOf[Any]:
    """A text has nearly as many distinct runs as words, and the steps of a formula would each hold them all."""
    batches = np.array_split(items, len(items) // _ITEMS_AT_ONCE + 1)
    return np.concatenate(list(map(function, batches)))


def as_written(word: str) -> str:
    """Folding gives Greek words a σ at the end."""
    if len(word) > 1 and word.endswith("σ"):
        return word[:-1] + "ς"
    return word
