"""The words of a corpus's text or of one column, across all segments.

A *text* is a document, or one of a column's distinct cells. No segment knows of another, so what the whole store
decides, such as a word's IDF, is summed here when it is asked for.

Words are indexed as they are written. Nearly every form of a word starts as its term does, and so lies near it in a
sorted dictionary. Each segment lists the few that do not, such as "dying" for "die", as *aliases*.

A word's *relatives* are no forms of it, but hold it as a part, as parseInvoice does, or spell it otherwise, as Krüger
does Krueger. Each stays one word at one position, so counts and phrases know nothing of this.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, filterfalse, product
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.terms import STOP, Analyzer
from vsatool.core import limits
from vsatool.core.arrays import ArrayOf, Element, Floats, Ints
from vsatool.kernels import postings, ranking
from vsatool.kernels.postings import Occurrences
from vsatool.kernels.ranking import Impacts, Saturation
from vsatool.store.dictionary import Sieve, TermDictionaries, TermDictionary
from vsatool.store.reader import BLOCK, Store
from vsatool.store.sections import read_narrowed

K1 = 1.5  # how slowly repeats of a word stop adding to a score
B = 0.75  # how much a text's length counts against it


_GROUPS_KEPT = 1 << 16
_IMPACTS_KEPT = 3 << 20  # in each of two turns, at 12 bytes each
_COST_OF_AN_ENTRY = 64  # in impacts

_SHORT_TERM = 3

_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_DIGRAPHS = ("aa", "ae", "oe", "ue")
_MOST_DIGRAPHS = 4  # that are tried both ways, in one word


def idf(document_frequency: Ints | int, documents: int) -> Floats:
    """Inverse document frequency as BM25 has it, which is positive even for a term in every document."""
    return np.log1p((documents - (document_frequency - 0.5)) / (document_frequency + 0.5))


@lru_cache
def saturation(mean_length: float) -> Saturation:
    """BM25's constants, for texts of this mean length."""
    return Saturation(gain=K1 + 1, floor=K1 * (1 - B), slope=K1 * B / mean_length)


def bm25(counts: Ints, lengths: Ints, mean_length: float) -> Floats:
    """What a term adds to texts of these lengths that hold it so often, before its IDF."""
    gain, floor, slope = saturation(mean_length)
    damping = floor + slope * lengths
    return gain * counts / (counts + damping)


class Postings:
    """Where the words of one segment stand. They are held to their checksums only as far as they are read."""

    def __init__(self, store: Store, name: str, segment: int, data: str = "postings", offsets: str = "offsets") -> None:
        self.data, self._check = store.sparse_part(f"{name}.{data}", segment)
        self.offsets = store.array(f"{name}.{offsets}", np.uint32, segment).data
        self.starts = store.array(f"{name}.starts", np.uint32, segment)
        self.lengths = store.array(f"{name}.lengths", np.uint32, segment)
        self.is_all_checked = False
        self._spans_checked = 0

    def spans(self, word_numbers: Iterable[int]) -> list[int]:
        """The start and end of each word's postings, whose checksums then hold."""
        spans: list[int] = []
        for number in word_numbers:
            spans += self.offsets[number], self.offsets[number + 1]
        self.check(spans)
        return spans

    def check(self, spans: list[int]) -> None:
        """Holds some postings to their checksums. After a span for each block, most are read, and the rest follow."""
        self._spans_checked += len(spans) // 2
        if self._spans_checked * BLOCK > len(self.data):
            self._check_all()
            return
        for start, end in zip(spans[::2], spans[1::2], strict=True):
            self._check(start, end)

    def all_offsets(self) -> Ints:
        """The bounds of every word's postings, whose checksums then hold."""
        self._check_all()
        return np.array(self.offsets, np.int64)

    def word_numbers(self) -> Ints:
        """The running text: for each position, the place of its word in `WordIndex.words_in`."""
        return postings.uninvert(self.data, self.all_offsets(), self.starts.item(-1))

    def _check_all(self) -> None:
        self._check(0, len(self.data))
        self.is_all_checked = True


class Group(Struct, frozen=True, eq=False):
    """Words that count as one: a word's forms, or all that fit a pattern. Groups are compared by identity."""

    spans: list[list[int]]  # for each segment, the start and the end, in turn, of each word's postings
    idf: float  # 0 if the store has none of the words
    document_frequency: int


class Totals(Struct, frozen=True):
    documents: int  # the records that have words
    ranked_tokens: int  # their words, but for stop words


class WordIndex:
    caveat: str | None = None  # what to say when phrases and prefixes cannot be exact

    def __init__(self, store: Store, name: str, analyzer: Analyzer, common_terms: frozenset[str] = frozenset()) -> None:
        self.analyzer = analyzer
        self._common_terms = common_terms
        self._store = store
        self._name = name
        self._forms = lru_cache(_GROUPS_KEPT)(self._find_forms)
        self.family = lru_cache(_GROUPS_KEPT)(self._find_family)  # a word in all its forms
        self.relatives = lru_cache(_GROUPS_KEPT)(self._find_relatives)
        self._some_of_family = lru_cache(_GROUPS_KEPT)(self._find_some_of_family)
        self._impacts: dict[Group, Impacts] = {}
        self._older_impacts: dict[Group, Impacts] = {}  # dropped at the next turn, unless they are asked for
        self._impacts_kept = 0

    # What the whole store adds up to

    @cached_property
    def totals(self) -> Totals:
        documents, ranked_tokens = np.sum([*self._parts("totals", np.int64)], axis=0).tolist()
        return Totals(documents, ranked_tokens)

    @cached_property
    def mean_length(self) -> float:
        return max(self.totals.ranked_tokens, 1) / max(self.totals.documents, 1)

    def idf(self, document_frequency: int) -> float:
        return _remembered_idf(document_frequency, self.totals.documents) if document_frequency else 0.0

    # Looking words up

    def in_this_form(self, word: str) -> Group:
        """The word in this form alone, which counts as being as rare as its family."""
        return self._some_of_family(word, (word,))

    def as_written(self, word: str) -> Group:
        """The word in this form, where ss also stands for ß, as it does in capitals and in Switzerland."""
        if "ss" not in word:
            return self.in_this_form(word)
        forms = chain.from_iterable(self._forms(word))
        return self._some_of_family(word, tuple(form for form in forms if word in (form, form.replace("ß", "ss"))))

    def group(self, spans: list[list[int]], document_frequency: int) -> Group:
        return Group(spans, self.idf(document_frequency), document_frequency)

    def starting_with(self, prefix: str) -> list[list[int]]:
        """The spans of all words that start so. How many texts hold them is for the caller to count."""
        pairs = zip(self._dictionaries, self.postings, strict=True)
        return [segment.spans(dictionary.starting_with(prefix)) for dictionary, segment in pairs]

    def sieved(self, segment: int, sieve: Sieve) -> tuple[Ints, list[str]]:
        """The numbers of a segment's words that pass, and those words."""
        return self._dictionaries[segment].sieved(sieve)

    def words_near(self, sieve: Sieve) -> set[str]:
        """The words that pass, in any segment."""
        return {word for dictionary in self._dictionaries for word in dictionary.sieved(sieve)[1]}

    def parts_near(self, sieve: Sieve) -> set[str]:
        """The parts of words in camelCase that pass, and perhaps more."""
        loose = sieve._replace(most_extra=limits.WORD_CHARACTERS)
        entries = (TermDictionary(part).sieved(loose)[1] for part in self._parts("parts", np.uint8))
        return {entry.partition(" ")[0] for entry in chain.from_iterable(entries)}

    def names_with_run(self, word: str) -> set[str]:
        """The longer words in camelCase where parts in a row make this one, as XMLHttpRequest for httprequest."""

        def names_with(parts: Iterable[str]) -> set[str]:
            entries = (self._parts_of_names.words_starting_with(f"{part} ") for part in parts)
            return {entry.partition(" ")[2] for entry in chain.from_iterable(entries)}

        cuts = range(1, len(word))
        with_an_ending = names_with(word[cut:] for cut in cuts)
        ending = {name for name in with_an_ending if word in name and word != name}
        if not ending:
            return set()
        starting = names_with(word[:cut] for cut in cuts)
        return {name for name in ending if name in starting or name.startswith(word)}

    def spans_of(self, words: Sequence[str]) -> list[list[int]]:
        """The spans of just these words. How many texts hold them is for the caller to count."""
        return self._group_of(words).spans

    def frequency_of(self, word: str) -> int:
        """How many records hold the word's term, in the segments that have this form. It reads no postings."""
        term_ids, _ = self._all_dictionaries.find([word], [])
        return self._summed_frequency(term_ids)

    def is_in_vectors(self, word: str) -> bool:
        """Whether a word that the store holds was summed into its vectors."""
        return word not in self.analyzer.stop_words and self.analyzer.term(word) not in self._common_terms

    def other_forms(self, word: str) -> list[str]:
        """The rest of its family that the store has."""
        return [form for form in chain.from_iterable(self._forms(word)) if form != word]

    def words_in(self, segment: int) -> list[str]:
        """A segment's words, in the order of their postings."""
        dictionary = self._dictionaries[segment]
        return dictionary.words(range(len(dictionary)))

    def _find_forms(self, word: str) -> list[list[str]]:
        if word in self.analyzer.stop_words:
            return [[word]]
        return family_of(word, self.analyzer, self._all_dictionaries, self._aliases)

    def _find_relatives(self, word: str) -> frozenset[str]:
        relatives = frozenset((*self._names_with(word), *self._respellings(word)))
        return relatives.difference([word], *self._forms(word))

    def _names_with(self, word: str) -> Iterator[str]:
        """The words in camelCase that have some form of this one as a part."""
        term_of = self.analyzer.term
        for start in starts_of_forms(word, self.analyzer):
            for entry in self._parts_of_names.words_starting_with(start):
                part, _, name = entry.partition(" ")
                if term_of(part) == term_of(word):
                    yield name

    def _respellings(self, word: str) -> Iterator[str]:
        """The words that equal this one once ü is ue, å is aa and so on. So "poet" finds "pöt", but never "pot"."""
        spelt_out = word.translate(_SPELT_OUT)
        if not any(map(spelt_out.__contains__, _DIGRAPHS)):
            return
        term_of = self.analyzer.term
        pieces = re.split(f"({'|'.join(_DIGRAPHS)})", spelt_out, maxsplit=_MOST_DIGRAPHS)
        ways = [(piece, piece[0]) if piece in _DIGRAPHS else (piece,) for piece in pieces]
        for spelling in map("".join, product(*ways)):
            for form in chain.from_iterable(self._forms(spelling)):  # a family takes no notice of accents
                if term_of(form.translate(_SPELT_OUT)) == term_of(spelt_out):
                    yield form

    def _find_family(self, word: str) -> Group:
        """Where the forms have several terms, the family is as rare as the commonest."""
        groups = [self._group_of(forms) for forms in self._forms(word)]
        if len(groups) == 1:
            return groups[0]
        by_segment = zip(*(group.spans for group in groups), strict=True)
        spans = [list(chain.from_iterable(of_segment)) for of_segment in by_segment]
        return self.group(spans, max(group.document_frequency for group in groups))

    def _find_some_of_family(self, word: str, forms: tuple[str, ...]) -> Group:
        if self._forms(word) == [list(forms)]:
            return self.family(word)
        group = self._group_of(forms)
        return self.group(group.spans, self.family(word).document_frequency) if group.idf else group

    def _group_of(self, forms: Sequence[str]) -> Group:
        """The group of some forms that have one term."""
        first_ids, spans = self._all_dictionaries.find(forms, self._all_offsets)
        for stored, of_segment in zip(self.postings, spans, strict=True):
            if of_segment and not stored.is_all_checked:
                stored.check(of_segment)
        return self.group(spans, self._summed_frequency(first_ids))

    def _summed_frequency(self, term_ids: list[int]) -> int:
        document_frequency = 0
        for frequencies, term_id in zip(self._frequencies, term_ids, strict=True):
            if term_id >= 0:  # each form is stored with the frequency of its term
                document_frequency += frequencies[term_id]
        return document_frequency

    # Reading postings

    @cached_property
    def postings(self) -> list[Postings]:
        """Each segment's postings; there are none in a store of vectors only."""
        segments = range(self._store.count(f"{self._name}.postings"))
        return [Postings(self._store, self._name, segment) for segment in segments]

    def occurrences(self, segment: int, groups: Sequence[Group]) -> Occurrences:
        stored = self.postings[segment]
        return postings.term_counts(stored.data, [group.spans[segment] for group in groups], stored.starts)

    def phrase_occurrences(self, segment: int, groups: Sequence[Group]) -> Occurrences:
        stored = self.postings[segment]
        return postings.phrase_counts(stored.data, [group.spans[segment] for group in groups], stored.starts)

    def bm25(self, segment: int, occurrences: Occurrences) -> Floats:
        """The BM25 weight of each occurrence, before IDF."""
        lengths = self.postings[segment].lengths.take(occurrences.document)
        return bm25(occurrences.count, lengths, self.mean_length)

    def impacts(self, group: Group) -> Impacts:
        """`bm25` for the texts of all segments. A batch's common words come again and again, and so are kept."""
        found = self._impacts.get(group)
        if found is None:
            if self._impacts_kept > _IMPACTS_KEPT:  # cachetools would add 2 ms to the start of every query
                self._older_impacts, self._impacts, self._impacts_kept = self._impacts, {}, 0
            found = self._older_impacts.get(group) or self._read_impacts(group)
            self._impacts[group] = found
            self._impacts_kept += len(found.documents) + _COST_OF_AN_ENTRY
        return found

    def _read_impacts(self, group: Group) -> Impacts:
        data, starts, lengths = self._all_postings
        return ranking.impacts(data, group.spans, starts, lengths, saturation(self.mean_length))

    @cached_property
    def _all_postings(self) -> list[tuple[Any, ...]]:
        return list(zip(*((stored.data, stored.starts, stored.lengths) for stored in self.postings), strict=True))

    # The sections

    @cached_property
    def _dictionaries(self) -> list[TermDictionary]:
        return [TermDictionary(part) for part in self._parts("words", np.uint8)]

    @cached_property
    def _all_dictionaries(self) -> TermDictionaries:
        return TermDictionaries(self._parts("words", np.uint8))

    @cached_property
    def _all_offsets(self) -> list[memoryview]:
        return [stored.offsets for stored in self.postings]

    @cached_property
    def _aliases(self) -> TermDictionaries:
        return TermDictionaries(self._parts("aliases", np.uint8))

    @cached_property
    def _parts_of_names(self) -> TermDictionaries:
        """`part word` for the words in camelCase. An older store has none."""
        return TermDictionaries(self._parts("parts", np.uint8))

    @cached_property
    def _frequencies(self) -> list[memoryview]:
        name = f"{self._name}.frequencies"
        sizes = [len(dictionary) for dictionary in self._dictionaries]
        return [read_narrowed(self._store, name, segment, size).data for segment, size in enumerate(sizes)]

    def _parts(self, section: str, element: type[Element]) -> Iterator[ArrayOf[Element]]:
        name = f"{self._name}.{section}"
        return (self._store.array(name, element, segment) for segment in range(self._store.count(name)))


@lru_cache(_GROUPS_KEPT)
def _remembered_idf(document_frequency: int, documents: int) -> float:
    return float(idf(document_frequency, documents))


class TextField(Struct, frozen=True):
    """A place where words are looked for: a corpus's text, or a column."""

    name: str
    index: WordIndex
    weight: float = 1.0
    codes: Callable[[int], Ints] | None = None  # each record's text in a segment; None if they are one to one
    index_if_named: WordIndex | None = None  # holds more, for a term that names this field

    def as_named(self) -> "TextField":
        """A weight of 0 only keeps bare words out."""
        return replace(self, index=self.index_if_named or self.index, weight=self.weight or 1)

    def group_of(self, spans: list[list[int]], more_records: int = 0) -> Group:
        """Some words, which are as rare as the records that hold any of them; and so many more, if any does."""
        index = self.index
        group = index.group(spans, 0)
        records = 0
        for segment in range(len(spans)):
            records += self.records_with(segment, index.occurrences(segment, [group]))
        return index.group(spans, min(records + more_records, index.totals.documents)) if records else group

    def texts_in(self, segment: int) -> int:
        return len(self.index.postings[segment].lengths)

    def per_record(self, segment: int, per_text: ArrayOf[Element]) -> ArrayOf[Element]:
        return per_text if self.codes is None else per_text.take(self.codes(segment))

    def summed(self, segment: int, occurrences: Occurrences, shares: Floats) -> Floats:
        """Each record's sum of the shares of its occurrences."""
        sums = np.bincount(occurrences.document, shares, self.texts_in(segment))
        return self.per_record(segment, sums.astype(float, copy=False))

    def records_with(self, segment: int, occurrences: Occurrences) -> int:
        """How many records have these occurrences of one group."""
        if self.codes is None:
            return len(occurrences.document)
        return int(np.isin(self.codes(segment), occurrences.document).sum())


def _family_prefix(term: str) -> str:
    """A stemmer often changes the last letter, as in "happi". A short stem keeps it, or it would fit too many words."""
    return term if len(term) <= _SHORT_TERM else term[:-1]


def starts_of_forms(word: str, analyzer: Analyzer) -> list[str]:
    """What the word and nearly all its forms start with."""
    start = _family_prefix(analyzer.term(word))
    return [start] if word.startswith(start) else [start, word]


def _alias(term: str, word: str) -> str:
    return f"{term} {word}"


def aliases_among(words: list[str], terms: list[str], analyzer: Analyzer) -> Iterator[tuple[int, str]]:
    """Each alias, after the place of its word. `terms` has the term of each word."""
    changed = [(place, term) for place, term in enumerate(terms) if not words[place].startswith(term)]
    accented = [place for place, word in enumerate(words) if not word.isascii() and word not in analyzer.stop_words]
    changed += zip(accented, analyzer.terms_if_unaccented([words[place] for place in accented]), strict=True)
    for place, term in changed:
        if not words[place].startswith(_family_prefix(term)) and not term.startswith(STOP):
            yield place, _alias(term, words[place])


def family_of(
    word: str, analyzer: Analyzer, dictionaries: TermDictionaries, aliases: TermDictionaries
) -> list[list[str]]:
    """The words that have this one's term, with their accents or without, in a list for each term of their own."""
    wanted = {analyzer.term(word), *analyzer.terms_if_unaccented([word])}
    nearby = _candidates(wanted, dictionaries, aliases, is_a_letter=len(word) == 1)
    candidates = list({word, *nearby} - analyzer.stop_words)
    terms = dict(zip(candidates, analyzer.terms(candidates), strict=True))
    forms = {candidate for candidate, term in terms.items() if term in wanted}

    accented = list(filterfalse(str.isascii, candidates))
    if accented:
        unaccented_terms = zip(accented, analyzer.terms_if_unaccented(accented), strict=True)
        forms.update(candidate for candidate, term in unaccented_terms if term in wanted)

    forms_by_term = defaultdict(list)
    for form in sorted(forms):
        forms_by_term[terms[form]].append(form)
    return list(forms_by_term.values())


def _candidates(
    terms: Iterable[str], dictionaries: TermDictionaries, aliases: TermDictionaries, is_a_letter: bool
) -> Iterator[str]:
    """A lone letter has no endings, and to look for them would be to stem every word that starts with it."""
    for term in terms:
        yield from [term] if is_a_letter else dictionaries.words_starting_with(_family_prefix(term))
        alias_start = _alias(term, "")
        yield from (entry.removeprefix(alias_start) for entry in aliases.words_starting_with(alias_start))
