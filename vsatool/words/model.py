"""What all word stores share: priming words in, a ranking of the vocabulary out."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct

from vsatool.analysis.tokens import WHOLE_WORDS, WRITTEN_WORDS, fold
from vsatool.core.arrays import Bools, Floats, Ints, Vectors
from vsatool.core.errors import Message, NotFound, VsaError, closest, setting, shown
from vsatool.query.conditions import ColumnNames
from vsatool.query.parser import parse_words
from vsatool.query.sums import Term, parse_sum, subtracts
from vsatool.query.tree import Options, plain_words
from vsatool.search.hits import Comparison, Hit, Hits, largest_shares
from vsatool.search.scorers import Collector
from vsatool.store.reader import Store
from vsatool.store.sections import StoredVectors, Strings, Vocabulary
from vsatool.words.header import WordStoreSettings
from vsatool.words.measures import FROM_TRIPLES, Epsilon, Priming, Shares, Targets, WordScores, closeness

GAP = "_"
_WRITTEN_GAP = re.compile(r"(?<!\w)_+(?!\w)")  # underscores that are part of no word
_MARK_WITHIN = re.compile(r"(?<=\w)[-_./&](?=\w)")
_IDEOGRAPH = "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"  # Unicode's blocks of CJK ideographs


class LookedUp(Struct, frozen=True):
    word: str
    id: int | None  # None if the store lacks it


class WordModel(ABC):
    description: ClassVar[str]
    zero_is_unrelated: ClassVar[bool] = False  # whether a word that scores 0 is no hit

    def __init__(self, store: Store) -> None:
        self.store = store
        self.settings = store.settings_as(WordStoreSettings)
        self.vocabulary = Vocabulary(store, "words")
        self._written = Strings(store, "written") if store.count("written") else None
        self.stop_words = store.array("hidden", np.integer)  # the ids of those that are kept out of most answers
        self.pools_forms = store.count("stems.of") > 0  # whether the store has counts by stem

    @abstractmethod
    def measures(self, command: str) -> tuple[str, ...]:
        """The names of the measures that the store offers, the default first."""

    @abstractmethod
    def scores(self, priming: Priming, targets: Targets, measure: str) -> WordScores:
        """The scores of `targets`, or of all words. `priming` says how often the query has each word."""

    @abstractmethod
    def subtracting(self, measure: str) -> tuple[str, Epsilon]:
        """The measure that stands for this one once a word is subtracted, and its ε for `closeness`."""

    @abstractmethod
    def cosines_among(self, words: Sequence[int], seen_from: int | None = None) -> Floats:
        """Each word's cosine with each, for a map or for senses. A TE store uses only the contexts of `seen_from`."""

    def relatedness(self, word: int, commonest: int) -> Floats:
        """The scores by which a word's neighbours are chosen for its senses, among the store's first words."""
        return self.scores({word: 1}, range(commonest), self.measures("query")[0]).values

    def fill_gap(self, pieces: list[str], options: Options) -> Hits:
        """The words that may stand in the gap of a phrase."""
        raise VsaError(f"{self.store.path}: {GAP} is a gap, which only a TE store can fill; build one with build-te")

    def keyed_vectors(self) -> tuple[list[str], Iterator[Vectors]]:
        """Every word, and their vectors in parts. A TE store has no vectors."""
        return self.vocabulary.words, StoredVectors(self.store).parts()

    def lookup(self, text: str) -> list[LookedUp]:
        """Cuts a text as the store's own was cut. A store without written forms has o'clock as two words."""
        tokenizer = WHOLE_WORDS if self._written is None else WRITTEN_WORDS
        words = map(fold, tokenizer.words_of(text))
        return [LookedUp(word, self.vocabulary.id(word)) for word in words]

    def written(self, word_id: int) -> str:
        """The word as the text most often wrote it."""
        form = "" if self._written is None else self._written.text(word_id)
        return form or self.vocabulary[word_id]

    def is_key(self, text: str) -> bool:
        """Whether the store has this very key, though it may hold signs, quotes or spaces."""
        return False

    def ids(self, text: str) -> list[int] | None:
        """The ids of a text's words, if it has some and all are known."""
        words = self.lookup(text)
        known = [word.id for word in words if word.id is not None]
        return known if known and len(known) == len(words) else None

    def query(self, texts: Sequence[str], plain: bool, options: Options) -> Hits:
        """The words that are like all the texts. Each is read by itself, as it may be a key with spaces or signs."""
        texts = [text.strip() for text in texts if text.strip()]
        if not texts:
            raise VsaError("give one or more words")
        pieces = self._pieces(texts)
        if GAP in pieces and not plain and not self.is_key(" ".join(texts)):
            return self.fill_gap(pieces, options)
        terms = []
        for text in texts:
            terms += [Term(text, 1)] if plain else self._terms(text)
        text = " ".join(texts)
        notes = [] if plain else self._notes_on_pieces(terms)
        if any(term.sign < 0 for term in terms):
            return self._neighbours(self._signed_weights(text, terms), options, notes)
        words = [word for term in terms for word in self.lookup(term.text)]
        priming = Counter(word.id for word in words if word.id is not None)
        notes += [self.why_unknown(word.word) for word in dict.fromkeys(words) if word.id is None]
        if not priming:
            raise NotFound("; ".join(notes) or f"{shown(text)} holds no words")
        return self._neighbours(priming, options, notes)

    def _pieces(self, texts: Sequence[str]) -> list[str]:
        """Keys and what stands between spaces, with each gap as `GAP`. Underscores are a gap even if they are a key."""
        pieces = []
        for text in texts:
            for piece in [text] if self.is_key(text) else text.split():
                is_kept = self.is_key(piece) and piece.strip(GAP)
                pieces += [piece] if is_kept else _WRITTEN_GAP.sub(f" {GAP} ", piece).split()
        return pieces

    def _notes_on_pieces(self, terms: Sequence[Term]) -> list[str]:
        """`file_name`, `e-mail` and `U.S.` look like one word, and are one only where the store has that very key."""
        pieces = [piece for term in terms if not self.is_key(term.text) for piece in term.text.split()]
        notes = []
        for piece in dict.fromkeys(pieces):
            words = [word.word for word in self.lookup(piece)]
            mark = _MARK_WITHIN.search(piece)
            reading = f"{shown(piece)} was read as {shown(' '.join(words))}"
            if mark and len(words) > 1:
                from vsatool.analysis.stop_words import ENGLISH  # U.S. is not "us"

                joined = "".join(words)
                is_a_word = joined.isalpha() and joined not in ENGLISH and self.vocabulary.id(joined) is not None
                hint = f"; try {joined}" if is_a_word else ""
                notes.append(f"{mark[0]} only parts words, so {reading}{hint}")
            elif len(words) > 1 and re.search(_IDEOGRAPH, piece):
                notes.append(f"each ideograph is a word, so {reading}, in any order")
        return notes

    def compare(self, first: str, second: str, options: Options) -> Comparison:
        """A second item of several words gets the mean of their scores."""
        if subtracts(second) and not self.is_key(second):
            raise VsaError(f"only the first item may subtract words, and the second is {shown(second)}")
        terms = self._terms(first) if subtracts(first) else [Term(first, 1)]
        priming = self._signed_weights(first, terms)
        targets = self.required_ids(second)
        scores = self._signed_scores(priming, targets, options.measure)
        score = float(scores.values.mean())
        if not options.explain:
            return Comparison(score)
        if len(targets) > 1:
            raise VsaError(f"{setting('explain')} takes one word second, and {shown(second)} is {len(targets)}")
        return Comparison(score, self._shares(scores, targets[0], score))

    def required_ids(self, text: str) -> list[int]:
        if GAP in self._pieces([text]) and not self.is_key(text):
            raise VsaError(f"{shown(text)} has a gap, which only a query of a TE store can fill")
        for word in self.lookup(text):
            if word.id is None:
                raise NotFound(self.why_unknown(word.word))
        ids = self.ids(text)
        if ids is None:
            raise NotFound(f"{shown(text)} holds no words")
        return ids

    def why_unknown(self, word: str) -> str:
        if word in self.settings.unbound:
            return f"{shown(word)} is a stop word, which this store leaves unbound"
        least = self.settings.min_count
        rule = f", which keeps words seen {least} times or more" if least > 1 else ""
        return f"the word {shown(word)} is not in the store{rule}{closest(word, self.vocabulary.words)}"

    def _terms(self, text: str) -> list[Term]:
        """The words to add and to subtract. Any other operator is refused."""
        terms = parse_sum(text, self.is_key)
        rest = " ".join("key" if self._is_taken_as_key(term.text, text) else term.text for term in terms)
        tree, _ = parse_words(rest, ColumnNames(), tokenizer=WHOLE_WORDS)
        if tree is not None and plain_words(tree) is None:
            raise VsaError(
                f"{self.store.path}: a {self.description} takes words with +, - and NOT, but no quotes or other "
                f"operators; give {setting('plain', True)} to read {shown(text)} as text"
            )
        return terms

    def _is_taken_as_key(self, word: str, query: str) -> bool:
        """Among other words, AND and OR are operators even where they are keys too."""
        return self.is_key(word) and (word == query or word not in ("AND", "OR"))

    def _signed_weights(self, text: str, terms: list[Term]) -> Counter[int]:
        """Every word must be known: without one of them, it would be another question."""
        weights = Counter[int]()
        for term in terms:
            for word_id in self.required_ids(term.text):
                weights[word_id] += term.sign
        if max(weights.values()) <= 0:
            raise VsaError(
                f"{shown(text)} leaves no word to subtract from; add one, "
                f"or give {setting('plain', True)} to read it as text"
            )
        return weights

    def _signed_scores(self, weights: Priming, targets: Targets, measure: str) -> WordScores:
        """`weights` has the number of times that each word is added, less the number that it is subtracted."""
        if min(weights.values()) > 0:
            return self.scores(weights, targets, measure)
        measure, epsilon = self.subtracting(measure)

        def parts(among: Targets) -> list[Floats]:
            cosines = {word: self.scores({word: 1}, among, measure).values for word in weights}
            return [closeness(cosines[word], weight, epsilon) for word, weight in weights.items()]

        def shares(target: int) -> Shares:
            return Shares(np.array(list(weights)), np.concatenate(parts([target])))

        return WordScores(np.sum(parts(targets), axis=0), shares)

    def _neighbours(self, priming: Priming, options: Options, notes: list[str]) -> Hits:
        scores = self._signed_scores(priming, None, options.measure)
        eligible = scores.values > 0 if self.zero_is_unrelated else np.ones(len(self.vocabulary), bool)
        eligible[list(priming)] = False
        if not scores.ranks_stop_words:
            eligible[self.stop_words] = False
        if scores.families is not None:
            eligible &= _is_best_of_family(scores.values * eligible, scores.families)
        are_true_counts = self.settings.equal_weights or self.settings.radius == 1
        hits = Hits()
        for word_id, score in ranked(scores.values, eligible, options):
            extra: dict[str, Any] = {}
            if scores.counts is not None:
                extra["count" if are_true_counts else "weighted_count"] = scores.counts.item(word_id)
            if options.explain:
                extra["explain"] = self._shares(scores, word_id, score)
            hits.append(Hit(self.written(word_id), score, word_id, extra=extra or None))
        return with_notes(hits, options, notes, f"no other word that is ranked scores above 0 by {options.measure}")

    def _shares(self, scores: WordScores, word_id: int, score: float) -> dict[str, float]:
        ids, parts = scores.shares(word_id)
        counted = np.flatnonzero(parts)
        contexts = ids[counted].tolist()
        words = ["(triples)" if word == FROM_TRIPLES else self.written(word) for word in contexts]
        shares = parts[counted] * (score / parts.sum() if parts.sum() else 1)
        return largest_shares(dict(zip(words, shares.tolist(), strict=True)))


def ranked(values: Floats, eligible: Bools, options: Options) -> Iterator[tuple[int, float]]:
    """The best words' ids and scores."""
    collector = Collector(options.k, z_scores=options.z_scores)
    collector.add(0, values, eligible)
    return zip(*collector.ranking(), strict=True)


def with_notes(hits: Hits, options: Options, notes: list[str], if_empty: str) -> Hits:
    hits.measure = options.measure
    hits.notes = tuple(map(Message, dict.fromkeys(notes if hits else [*notes, if_empty])))
    return hits


def _is_best_of_family(values: Floats, families: Ints) -> Bools:
    """Of words with equal values, the first is the best."""
    best_values = np.zeros(len(values))
    np.maximum.at(best_values, families, values)
    leaders = np.flatnonzero(values == best_values[families])
    first_leaders = np.full(len(values), len(values))
    np.minimum.at(first_leaders, families[leaders], leaders)
    return first_leaders[families] == np.arange(len(values))
