"""Counting the words or runs of one text or two, and choosing among them.

An *item* is a word or a run. Items are numbered in alphabetical order, and alike in the texts that are compared.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import filterfalse
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import FOR_SEARCH, WHOLE_WORDS, WRITTEN_WORDS, Tokenizer, fold
from vsatool.concordance.ngrams import MOST_WORDS, Ngrams
from vsatool.concordance.running_text import Piece, RunningText, Spread, counts_in, holdings_in, merged, spread_of
from vsatool.concordance.runs import CLITICS, NO_DEMAND, Demand, Run, parse_runs
from vsatool.core.arrays import ArrayOf, Bools, Ints
from vsatool.core.errors import VsaError, closest, setting, shown
from vsatool.query.conditions import ColumnNames
from vsatool.query.tree import Pattern, Typo, Word
from vsatool.search.query_terms import fitting, why_absent
from vsatool.store.reader import Store
from vsatool.store.sections import Strings, Vocabulary
from vsatool.words.header import TextContents, WordStoreSettings

_ITEMS_AT_ONCE = 1 << 18
_FEW_WORDS = 10_000  # whose postings are quicker to read than the whole text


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


class Tally(Struct):
    """How often a store, or a part of one, has each word. A `Census` then makes that each item."""

    name: str
    words: list[str]
    counts: Ints
    tokens: int  # all the words of the text, also those that were left out
    tokenizer: Tokenizer
    text: RunningText | None = None  # which a word store does not keep
    pieces: list[Piece] | None = None  # the text as items, unless those are just its words
    min_count: int = 1  # a word that `words` lacks occurs less often than this,
    uncounted: tuple[str, ...] = ()  # unless it is one of these
    spellings: dict[str, str] = {}  # of the words that folding changed, as it does "straße"

    def spread(self, items: Ints) -> Spread:
        """How some items spread over the records, if the text was kept."""
        assert self.text
        if self.pieces is None and self.text.records.body and len(items) <= _FEW_WORDS:
            holdings = self.text.holdings(items)
        else:
            holdings = holdings_in(self.pieces or self.text.pieces(), len(self.counts), items)
        return spread_of(holdings, self.counts[items], self.tokens)


def of_text(name: str, text: RunningText) -> Tally:
    counts = text.counts()
    return Tally(name, text.words, counts, int(counts.sum()), text.records.analyzer.tokenizer, text)


def of_word_store(store: Store) -> Tally:
    if not store.count("counts"):
        raise VsaError(f"{store.path}: holds imported vectors, and no counts; ask a store that was built from text")
    settings = store.settings_as(WordStoreSettings)
    words = Vocabulary(store, "words").words
    forms = zip(words, Strings(store, "written"), strict=True) if store.count("written") else ()
    return Tally(
        name=store.path,
        words=words,
        counts=store.array("counts", np.int64),
        tokens=store.header_as(TextContents).tokens,
        tokenizer=WRITTEN_WORDS if store.count("written") else WHOLE_WORDS,
        min_count=settings.min_count,
        uncounted=settings.unbound,
        spellings={word: form.lower() for word, form in forms if not form.isascii()},
    )


def _as_whole_words(tally: Tally) -> Tally:
    """The counts with words spelt as all stores can: ss for ß, c for c++, and o and clock for o'clock."""
    if tally.tokenizer == WHOLE_WORDS:
        return tally
    counts: Counter[str] = Counter()
    for word, count in zip(tally.words, tally.counts.tolist(), strict=True):
        pieces = WHOLE_WORDS.words_of(word) if "'" in word else [fold(word).rstrip("+#")]
        for piece in pieces:
            counts[piece] += count
    tokens = tally.tokens + counts.total() - int(tally.counts.sum())
    in_order = np.array(list(counts.values()), np.int64)
    return replace(tally, words=list(counts), counts=in_order, tokens=tokens, tokenizer=WHOLE_WORDS, text=None)


def _is_cut_alike(word: str) -> bool:
    """False in scripts that only corpora cut into characters. The word is doubled, as it may be one letter."""
    if word.isascii():
        return True
    return len(FOR_SEARCH.words_of(word * 2)) == len(WHOLE_WORDS.words_of(word * 2))


class Census:
    """The items of one text or two, with their counts in each."""

    def __init__(self, tallies: list[Tally], listing: Listing) -> None:
        self._listing = listing
        first, last = tallies[0], tallies[-1]
        self.notes = [f"stop words are left out, as {one.name} did not count them" for one in tallies if one.uncounted]
        is_mixed = first.tokenizer != last.tokenizer
        self._tokenizer = WHOLE_WORDS if is_mixed else first.tokenizer
        self._phrases: list[Run] = []
        demands: list[list[Demand]] = []
        if listing.words is not None:
            self._phrases, demands, notes = parse_runs(listing.words, ColumnNames(), self._tokenizer)
            self.notes += notes
        size = _size_of_runs(listing, self._phrases)
        have_bodies = all(tally.text and tally.text.records.body for tally in tallies)
        in_corpora = have_bodies and not is_mixed
        self._demands = _shared_demands(demands, size, in_corpora)
        _check_documents(tallies, listing, size)

        self.tallies = list(map(_as_whole_words, tallies)) if is_mixed else tallies
        self._texts = [tally.text for tally in self.tallies if tally.text]
        self.has_documents = len(self._texts) == len(tallies)
        self._spellings = last.spellings | first.spellings
        self._words = first.words
        if not self.has_documents or first.words is not last.words:
            self._share_words()
        self._left_out = {*first.uncounted, *last.uncounted}
        if listing.stop_words != "none":
            from vsatool.readers.gathering import read_stop_words  # which is slow to load

            self._left_out |= read_stop_words(listing.stop_words, self._tokenizer)
        if is_mixed and (cut_otherwise := list(filterfalse(_is_cut_alike, self._words))):
            self._left_out.update(cut_otherwise)
            self.notes.append(
                "words in scripts such as kana and Thai are left out, as the two stores cut them differently"
            )
        self.ngrams = Ngrams(self._texts, size, listing.unbroken) if size > 1 else None
        if self.ngrams is not None:
            for tally, pieces in zip(self.tallies, self.ngrams.pieces, strict=True):
                tally.pieces, tally.counts = pieces, counts_in(pieces, len(self.ngrams))
        if in_corpora and set(map(len, self._phrases)) == {size} and self._demands != [NO_DEMAND]:
            self._count_only_matches()

    def wanted(self, tally: Tally) -> Ints:
        """The items that a text has often enough, and that the query and the stop words let through."""
        listing = self._listing
        items = np.flatnonzero(tally.counts >= max(listing.min_count, listing.min_documents))
        if self._phrases:
            fits = [[*map(self._fitting, words), self._fitting(last, CLITICS)] for *words, last in self._phrases]
            items = items[in_batches(partial(self._holds_a_phrase, fits), items)]
        if self._left_out:
            is_left_out = np.array([word in self._left_out for word in self._words], bool)
            items = items[~in_batches(partial(self._starts_or_ends_with, is_left_out), items)]
        if listing.min_documents > 1:
            items = items[tally.spread(items).documents >= listing.min_documents]
        return items

    def spelt(self, items: Ints) -> list[str]:
        places = zip(self._demands, self._words_of(items), strict=True)
        columns = [map(demand.spelt, map(self._spelling, words.tolist())) for demand, words in places]
        return ["".join(words).rstrip() for words in zip(*columns, strict=True)]

    def _spelling(self, number: int) -> str:
        word = self._words[number]
        return self._spellings.get(word) or as_written(word)

    def _share_words(self) -> None:
        """Numbers the words of all the texts alike."""
        self._words, all_numbers = merged([tally.words for tally in self.tallies])
        for tally, numbers in zip(self.tallies, all_numbers, strict=True):
            counts = np.zeros(len(self._words), np.int64)
            counts[numbers] = tally.counts
            tally.words, tally.counts = self._words, counts
            if tally.text:
                tally.text.renumber(self._words, numbers)

    def _count_only_matches(self) -> None:
        """Only the text tells which matches overlap, and which meet a demand."""
        for tally, text in zip(self.tallies, self._texts, strict=True):
            tally.pieces = list(text.only_matches(tally.pieces or text.pieces(), self._listing.words or ""))
            tally.counts = counts_in(tally.pieces, len(tally.counts))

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

        if not self._texts:
            raise VsaError(f"{shown(wanted.typed)} needs a table or corpus store; use * and ? in a word store")
        indexes = [field.index for text in self._texts for field in text.fields]
        return tuple(likely_spellings(wanted.text, indexes, wanted.most_slips))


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
        raise VsaError("only a corpus store can count a word with its signs or 's; leave those out")
    first, *others = demands
    are_alike = all(other == first for other in others)
    if not are_alike or len(first) != size:
        raise VsaError(
            "signs and 's are counted only in runs as long as the query, and if all its choices have them alike; "
            "ask for one at a time, or use a concordance"
        )
    return first


def _check_documents(tallies: list[Tally], listing: Listing, size: int) -> None:
    """Refuses what needs the text itself, unless all stores have it and cut it alike."""
    if size > 1:
        asked = "counting runs of words"
    elif listing.min_documents > 1:
        asked = setting("min_documents")
    elif listing.sort in ("documents", "dispersion"):
        asked = setting("sort", listing.sort)
    else:
        return
    for tally in tallies:
        if tally.text is None:
            raise VsaError(f"{tally.name}: {asked} needs a table or corpus store, and this is a word store")
        if tally.tokenizer != tallies[0].tokenizer:
            raise VsaError(f"{asked} needs stores that cut words alike; build the older one again")


def in_batches(function: Callable[[Ints], ArrayOf[Any]], items: Ints) -> ArrayOf[Any]:
    """A text has nearly as many distinct runs as words, and the steps of a formula would each hold them all."""
    batches = np.array_split(items, len(items) // _ITEMS_AT_ONCE + 1)
    return np.concatenate(list(map(function, batches)))


def as_written(word: str) -> str:
    """Folding gives Greek words a σ at the end."""
    if len(word) > 1 and word.endswith("σ"):
        return word[:-1] + "ς"
    return word
