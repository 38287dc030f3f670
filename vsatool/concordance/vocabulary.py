"""A text's commonest words or runs of words, and those that mark one text off from another."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import numpy as np

from vsatool.concordance.census import Census, Listing, StoreCounts, Tally, in_batches, of_text, of_word_store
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
    """The rows, which may be millions, as they are made. There is always a first part, and it has the notes."""
    _check(listing, other is not None)
    k = most_rows(listing.k)
    text, conditions = _counts_of(store, listing.where, listing.against_rest)
    texts = [text]
    if other is not None:
        texts.append(_counts_of(other)[0])
    elif listing.against_rest:
        assert text.text
        texts.append(of_text("the rest", text.text.rest()))
    notes = conditions.notes(found_any=text.tokens > 0) if conditions else []
    rows: Words[Any] = Words()
    rows.columns = (Frequency if len(texts) == 1 else Keyword)._fields
    parts: Iterator[Words[Any]] = iter(())
    if text.tokens or not notes:
        census = Census(texts, listing)
        parts = _commonest(census, listing, k) if len(texts) == 1 else _keywords(census, k)
        rows = next(parts)
        notes += census.notes
        if not (rows or notes) and census.ngrams is not None and listing.ngram is None:
            notes.append("words side by side are a phrase; put OR between them to look up each")
    rows.notes = tuple(map(Message, dict.fromkeys(notes)))
    yield rows
    yield from parts


def most_rows(k: int | Literal["all"] | None) -> int:
    """The number that `k` stands for."""
    if k is None or k == "all":
        return sys.maxsize
    if isinstance(k, str) or not 1 <= k <= limits.HITS:
        raise VsaError(f"{setting('k')} must be from 1 to {limits.HITS:,}, or 'all', not {k!r}")
    return k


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


def _counts_of(store: Store, where: Sequence[str] = (), is_part: bool = False) -> tuple[StoreCounts, Conditions | None]:
    """A part of a store goes by the conditions that choose it."""
    if store.kind not in ("table", "corpus"):
        if where:
            raise VsaError(f"{store.path}: {setting('where')} needs a table or corpus store, and this is a word store")
        return of_word_store(store), None
    records = Records(store)
    conditions = Conditions(records, parse_request(records.names, Request(where=where)).where)
    typed = [where] if isinstance(where, str) else where
    name = " AND ".join(typed) if is_part else str(store.path)
    return of_text(name, RunningText(records, conditions.filters)), conditions


def _commonest(census: Census, listing: Listing, k: int) -> Iterator[Words[Any]]:
    (tally,) = census.tallies
    text = tally.of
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

    if k > len(items) and text.min_count > listing.min_count:
        census.notes.append(f"{text.name} keeps only words seen {text.min_count} times or more")
    spread = tally.spread(items) if census.has_documents else ()
    for part in _parts_of(items):
        counts = tally.counts[items[part]]
        columns = [census.spelt(items[part]), counts.tolist(), ratio(_MILLION * counts, text.tokens).tolist()]
        columns += [figures[part].tolist() for figures in spread]
        if census.ngrams is not None:
            columns.append(_association(census, items[part]).tolist())
        yield _words_of(Frequency if census.ngrams is None else RunFrequency, columns)


def _parts_of(items: Ints) -> list[slice]:
    starts = range(0, max(len(items), 1), _ROWS_AT_ONCE)
    return [slice(start, start + _ROWS_AT_ONCE) for start in starts]


def _association(census: Census, runs: Ints) -> Floats:
    """PMI.log-f: the mutual information of a run's two parts, cut where that is least, times ln(count + 1).

    It finds more of OHSUMED's MeSH terms than G², Dice or MI³ do, and needs no stop list or least count.
    """
    assert census.ngrams is not None
    (tally,) = census.tallies
    counts = tally.counts[runs]
    expected = [left * (right / tally.of.tokens) for left, right in census.ngrams.halves(runs)]
    return np.log2(counts / np.max(expected, axis=0)) * np.log1p(counts)


def _keywords(census: Census, k: int) -> Iterator[Words[Keyword]]:
    """The k items that are most surely commoner in the first text, and then the k for the second."""
    for tally in census.tallies:
        if not tally.of.tokens:
            raise VsaError(f"{tally.of.name}: holds no words to compare")
    first, second = census.tallies
    of_first = _marking(first, second, census.wanted(first), k)
    of_second = _marking(second, first, census.wanted(second), k)
    items = np.concatenate([of_first, of_second])
    more_in = [first.of.name] * len(of_first) + [second.of.name] * len(of_second)
    pruned = [tally for tally in census.tallies if tally.of.min_count > 1]
    if not all(tally.counts[items].all() for tally in pruned):
        census.notes.append(
            "a blank count is below the least that its store keeps, and the figures beside it take the count that "
            f"differs least; build with {setting('min_count', 1)} to know it"
        )
    documents = [tally.spread(items).documents for tally in census.tallies if census.has_documents]
    for part in _parts_of(items):
        table = _table(first, second, items[part])
        columns: list[Sequence[Any]] = [census.spelt(items[part]), more_in[part]]
        columns += [*_counts_and_rates(first, items[part]), *_counts_and_rates(second, items[part])]
        columns += [log_likelihood(*table).tolist(), log_ratio(*table).tolist()]
        yield _words_of(Keyword, columns + [figures[part].tolist() for figures in documents])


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
    return counts, tally.of.tokens, other_counts, other.of.tokens


def _cautious_counts(tally: Tally, other: Tally, items: Ints) -> Floats:
    """For a word that was dropped as rare, the possible count that is nearest to the other text's rate."""
    counts = tally.counts[items]
    at_other_rate = other.counts[items] / other.of.tokens * tally.of.tokens
    return np.where(counts > 0, counts, np.minimum(at_other_rate, tally.of.min_count - 1))


def _counts_and_rates(tally: Tally, items: Ints) -> tuple[list[Any], list[Any]]:
    counts = tally.counts[items].tolist()
    if tally.of.min_count != 1:
        counts = [count or None for count in counts]
    return counts, [None if count is None else _MILLION * count / tally.of.tokens for count in counts]


def log_likelihood(counts: Floats, tokens: int, other_counts: Floats, other_tokens: int) -> Floats:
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


def _words_of(row: Any, columns: Sequence[Sequence[Any]]) -> Words[Any]:
    rows: Words[Any] = Words(map(row, *columns))
    rows.columns = row._fields[: len(columns)]
    return rows
