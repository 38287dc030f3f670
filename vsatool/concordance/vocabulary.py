"""A text's commonest words or runs of words, and those that mark one text off from another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from vsatool.concordance.census import Census, Listing, Tally, in_batches, of_text, of_word_store
from vsatool.concordance.matches import most_rows
from vsatool.concordance.ngrams import MOST_WORDS
from vsatool.concordance.running_text import RunningText
from vsatool.core import limits
from vsatool.core.arrays import Floats, Ints, ratio
from vsatool.core.errors import Message, VsaError, choose, setting
from vsatool.query.parser import parse_request
from vsatool.query.tree import Request
from vsatool.records.resolved import Conditions
from vsatool.records.stored import Records
from vsatool.results.rows import Rows
from vsatool.search.scorers import top
from vsatool.store.reader import Store

if TYPE_CHECKING:
    import pandas as pd

SORTS = ("count", "documents", "dispersion", "association")
Row = TypeVar("Row", bound=NamedTuple)
_Columns = Callable[[slice], list[Any]]  # makes the columns of some of a list's rows
_MILLION = 1_000_000
_ROWS_AT_ONCE = 1 << 16
_IN_PLACE_OF_ZERO = 0.5  # in a log ratio


class Frequency(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]  # hides tuple.count
    per_million: float
    documents: int | None = None  # which a word store does not know
    dispersion: float | None = None


class RunFrequency(NamedTuple):
    word: str  # the words of the run, with spaces between them
    count: int  # type: ignore[assignment]
    per_million: float
    documents: int
    dispersion: float
    association: float


class Keyword(NamedTuple):
    """A count and its rate are None where a word store dropped the word as rare."""

    word: str
    more_in: str  # the text in which its rate is higher
    count: int | None  # type: ignore[assignment]
    per_million: float | None
    other_count: int | None
    other_per_million: float | None
    g2: float
    log_ratio: float
    documents: int | None = None  # unless both stores know it
    other_documents: int | None = None


class Words(list[Row]):
    notes: tuple[Message, ...] = ()  # on what the stores do not know
    columns: tuple[str, ...] = ()  # the first fields of a row, as far as the stores can fill them

    @staticmethod
    def of(row: Any, columns: Sequence[Sequence[Any]], notes: Iterable[str]) -> Words[Any]:
        words: Words[Any] = Words(map(row, *columns))
        words.columns = row._fields[: len(columns)]
        words.notes = tuple(map(Message, dict.fromkeys(notes)))
        return words

    def rows(self) -> Rows:
        return Rows.of_tuples(self.columns, (row[: len(self.columns)] for row in self))

    def to_frame(self) -> pd.DataFrame:
        return self.rows().to_frame()


def vocabulary(store: Store, other: Store | None, listing: Listing) -> Words[Any]:
    parts = in_parts(store, other, listing)
    rows = next(parts)
    for part in parts:
        rows.extend(part)
    return rows


def in_parts(store: Store, other: Store | None, listing: Listing) -> Iterator[Words[Any]]:
    """The rows, which may be millions, as they are made. There is always a first part."""
    _check(listing, other is not None)
    k = most_rows(listing.k)
    tally, notes = _tally_of(store, listing.where, listing.against_rest)
    tallies = [tally]
    if other is not None:
        tallies.append(_tally_of(other)[0])
    elif listing.against_rest:
        assert tally.text
        tallies.append(of_text("the rest", tally.text.rest()))

    row: Any = Frequency if len(tallies) == 1 else Keyword
    if notes and not tally.tokens:
        yield Words.of(row, [[]] * len(row._fields), notes)
        return
    census = Census(tallies, listing)
    count, columns_of = _commonest(census, listing, k) if row is Frequency else _keywords(census, k)
    notes += census.notes
    if census.ngrams is not None and row is Frequency:
        row = RunFrequency
    if census.ngrams is not None and listing.ngram is None and not (count or notes):
        notes.append("words side by side are a phrase; put OR between them to look up each")
    for start in range(0, max(count, 1), _ROWS_AT_ONCE):
        yield Words.of(row, columns_of(slice(start, start + _ROWS_AT_ONCE)), notes)


def _check(listing: Listing, has_other: bool) -> None:
    if listing.against_rest and has_other:
        raise VsaError(f"{setting('against_rest', True)} does not go with {setting('against')}")
    if listing.against_rest and not listing.where:
        raise VsaError(f"{setting('against_rest', True)} needs {setting('where')}, to choose what is compared")
    if listing.sort is not None:
        choose("sort", listing.sort, SORTS)
        if has_other or listing.against_rest:
            raise VsaError(f"{setting('sort')} does not apply to a comparison, which comes by g2")
    if listing.ngram is not None:
        limits.check("ngram", listing.ngram, 1, MOST_WORDS)
    limits.check("min_count", listing.min_count, 1, np.iinfo(np.int32).max)
    limits.check("min_documents", listing.min_documents, 1, np.iinfo(np.int32).max)


def _tally_of(store: Store, where: Sequence[str] = (), is_part: bool = False) -> tuple[Tally, list[str]]:
    """The counts, and notes on the conditions. A part of a store goes by the conditions that choose it."""
    if store.kind not in ("table", "corpus"):
        if where:
            raise VsaError(f"{store.path}: {setting('where')} needs a table or corpus store, and this is a word store")
        return of_word_store(store), []
    records = Records(store)
    conditions = Conditions(records, parse_request(records.names, Request(where=where)).where)
    typed = [where] if isinstance(where, str) else where
    tally = of_text(" AND ".join(typed) if is_part else store.path, RunningText(records, conditions.filters))
    return tally, conditions.notes(found_any=tally.tokens > 0)


def _commonest(census: Census, listing: Listing, k: int) -> tuple[int, _Columns]:
    """The number of rows, and their columns."""
    (tally,) = census.tallies
    items = census.wanted(tally)
    if listing.sort == "association":
        scores = in_batches(partial(_association, census), items)
    elif listing.sort == "documents":
        scores = tally.spread(items).documents
    elif listing.sort == "dispersion":
        scores = -tally.spread(items).dispersion
    else:
        scores = tally.counts[items]
    items = items[top(scores, k)]

    if k > len(items) and tally.min_count > listing.min_count:
        census.notes.append(f"{tally.name} keeps only words seen {tally.min_count} times or more")
    spread = tally.spread(items) if census.has_documents else ()

    def columns_of(part: slice) -> list[Any]:
        columns = [census.spelt(items[part]), *_counts_and_rates(tally, items[part])]
        columns += [figures[part].tolist() for figures in spread]
        if census.ngrams is not None:
            columns.append(_association(census, items[part]).tolist())
        return columns

    return len(items), columns_of


def _association(census: Census, runs: Ints) -> Floats:
    """PMI.log-f: the mutual information of a run's two parts, cut where that is least, times ln(count + 1).

    It finds more of OHSUMED's MeSH terms than G², Dice or MI³ do, and needs no stop list or least count.
    """
    assert census.ngrams is not None
    (tally,) = census.tallies
    counts = tally.counts[runs]
    expected = [left * (right / tally.tokens) for left, right in census.ngrams.halves(runs)]
    return np.log2(counts / np.max(expected, axis=0)) * np.log1p(counts)


def _keywords(census: Census, k: int) -> tuple[int, _Columns]:
    """The k items that are most surely commoner in the first text, and then the k for the second."""
    for tally in census.tallies:
        if not tally.tokens:
            raise VsaError(f"{tally.name}: holds no words to compare")
    first, second = census.tallies
    of_first = _marking(first, second, census.wanted(first), k)
    of_second = _marking(second, first, census.wanted(second), k)
    items = np.concatenate([of_first, of_second])
    more_in = [first.name] * len(of_first) + [second.name] * len(of_second)
    pruned = [tally for tally in census.tallies if tally.min_count > 1]
    if not all(tally.counts[items].all() for tally in pruned):
        census.notes.append(
            "a blank count is below the least that its store keeps, and the figures beside it take the count that "
            f"differs least; build with {setting('min_count', 1)} to know it"
        )
    documents = [tally.spread(items).documents for tally in census.tallies if census.has_documents]

    def columns_of(part: slice) -> list[Any]:
        table = _table(first, second, items[part])
        columns = [census.spelt(items[part]), more_in[part]]
        columns += [*_counts_and_rates(first, items[part]), *_counts_and_rates(second, items[part])]
        columns += [log_likelihood(*table).tolist(), log_ratio(*table).tolist()]
        return columns + [figures[part].tolist() for figures in documents]

    return len(items), columns_of


def _marking(tally: Tally, other: Tally, items: Ints, k: int) -> Ints:
    keyness = in_batches(partial(_keyness, tally, other), items)
    is_commoner = keyness >= 0
    return items[is_commoner][top(keyness[is_commoner], k)]


def _keyness(tally: Tally, other: Tally, items: Ints) -> Floats:
    """G² for the items that are commoner in the first text, and -1 for the others."""
    counts, tokens, other_counts, other_tokens = _table(tally, other, items)
    rates, other_rates = counts / tokens, other_counts / other_tokens
    is_commoner = (rates > other_rates) & ~np.isclose(rates, other_rates, rtol=1e-12, atol=0)
    return np.where(is_commoner, log_likelihood(counts, tokens, other_counts, other_tokens), -1)


def _table(tally: Tally, other: Tally, items: Ints) -> tuple[Floats, int, Floats, int]:
    counts = _cautious_counts(tally, other, items)
    other_counts = _cautious_counts(other, tally, items)
    return counts, tally.tokens, other_counts, other.tokens


def _cautious_counts(tally: Tally, other: Tally, items: Ints) -> Floats:
    """For a word that was dropped as rare, the possible count that is nearest to the other text's rate."""
    counts = tally.counts[items]
    at_other_rate = other.counts[items] / other.tokens * tally.tokens
    return np.where(counts > 0, counts, np.minimum(at_other_rate, tally.min_count - 1))


def _counts_and_rates(tally: Tally, items: Ints) -> tuple[list[Any], list[Any]]:
    counts = tally.counts[items]
    rates = ratio(_MILLION * counts, tally.tokens)
    if tally.min_count == 1:
        return counts.tolist(), rates.tolist()
    known_counts = [count or None for count in counts.tolist()]
    return known_counts, [rate or None for rate in rates.tolist()]


def log_likelihood(counts: Floats | Ints, tokens: int, other_counts: Floats | Ints, other_tokens: int) -> Floats:
    """Dunning's G² = 2 Σ O ln(O / E), over the four cells: this word and all others, in each text."""
    share = (counts + other_counts) / (tokens + other_tokens)
    total = np.zeros(len(counts))
    for count, size in ((counts, tokens), (other_counts, other_tokens)):
        for observed, expected in ((count, size * share), (size - count, size * (1 - share))):
            logs = np.log(ratio(observed, expected), where=observed > 0, out=np.zeros(len(counts)))
            total += observed * logs
    return np.maximum(2 * total, 0)


def log_ratio(counts: Floats, tokens: int, other_counts: Floats, other_tokens: int) -> Floats:
    """Hardie's Log Ratio: how many times the other text's rate must be doubled to give this one's."""
    rates = np.where(counts > 0, counts, _IN_PLACE_OF_ZERO) / tokens
    other_rates = np.where(other_counts > 0, other_counts, _IN_PLACE_OF_ZERO) / other_tokens
    return np.log2(rates / other_rates)
