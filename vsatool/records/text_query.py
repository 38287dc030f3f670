"""The words of a query, looked up in a store."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from vsatool.analysis.terms import stemmer_version
from vsatool.core.arrays import Bools
from vsatool.core.errors import NotFound, shown
from vsatool.query.tree import (
    Clauses,
    Compound,
    Condition,
    Node,
    Phrase,
    Term,
    Verbatim,
    Word,
    leaves,
    plain_words,
    spelling,
    words_in,
)
from vsatool.records.lookup import CellTerms
from vsatool.records.named_files import Name, NamedFiles
from vsatool.records.stored import Records
from vsatool.search.collector import Ranking
from vsatool.search.matching import tree_filter
from vsatool.search.scorers import Filter, Scorer, Scores
from vsatool.search.spellings import Spellings
from vsatool.search.text_fields import TextField
from vsatool.search.word_search import Share, WordSearch
from vsatool.search.wording import Typed, Wording, is_a_character, with_verbatim

if TYPE_CHECKING:
    from vsatool.records.verbatim import VerbatimSearch


class TextQuery:
    """The tree says which records may be hits. Their score comes from all its terms that are not excluded."""

    def __init__(
        self,
        records: Records,
        tree: Node,
        fields: Sequence[TextField],
        stands_alone: bool = False,
        is_exact: bool = False,
    ) -> None:
        """`stands_alone` says that the query has no other part to rank by, and `is_exact` that no vector ranks it."""
        self._records = records
        self._typed_tree = tree
        self.fields = fields
        self.is_plain = plain_words(tree) is not None  # so any record with a score matches, and no filter is needed
        are_all = len(fields) == len(records.names.with_words)
        self.search = WordSearch(fields, records.segments, are_all)
        stop_words = records.analyzer.stop_words
        is_current = records.store.version > 1  # an older store answers as it did
        respell = Spellings(self.search, stop_words).of
        may_name_cells = not self.is_plain or (is_exact and not records.body)
        if is_current and may_name_cells and records.fields:
            tree = with_verbatim(tree, CellTerms(records, self.search, respell).as_verbatim, stop_words)
        self._verbatim = self._verbatim_searches(tree) if may_name_cells else {}
        wording = Wording(tree, stop_words, stands_alone, respell if is_exact and is_current else None)
        self.search.other_form = wording.other_form
        self.tree = wording.tree
        self.terms: Mapping[Term, float] = wording.weights
        self._typed = wording.typed
        self._files = NamedFiles(records, fields)
        self._whole_name = self._files.name_in_all_of(tree)

    def _verbatim_searches(self, tree: Node) -> dict[Term, "VerbatimSearch"]:
        terms = [leaf for leaf in leaves(tree) if isinstance(leaf, Verbatim)]
        if not terms:
            return {}
        from vsatool.records.verbatim import VerbatimSearch  # which most queries need not wait for

        return {term: VerbatimSearch(self._records, self.search, term) for term in terms}

    @property
    def word_terms(self) -> Mapping[Term, float]:
        """Those that the word indexes score."""
        if not self._verbatim:
            return self.terms
        return {term: times for term, times in self.terms.items() if term not in self._verbatim}

    def may_be_held(self, term: Term) -> bool:
        """For a phrase, it is enough that a field has each of its words."""
        if term in self._verbatim:
            return self._verbatim[term].is_held
        return bool(self.search.in_fields(term))

    def wanted_words(self) -> Counter[str]:
        """As they were typed, for the measures that know nothing of forms or neighbours."""
        wanted = [leaf for leaf in leaves(self._typed_tree, with_excluded=False) if not isinstance(leaf, Condition)]
        return Counter(word.text for term in wanted for word in words_in(term))

    def scorer(self) -> Scorer:
        by_cells = [self._verbatim_scorer(term) for term in self._verbatim if term in self.terms]
        if not self._records.body:
            return self.search.row_scorer(self.word_terms, by_cells)
        by_words = self.search.document_scorer(self.word_terms, by_cells)
        if not self._names:
            return by_words
        ceiling = self.search.ceiling(self.terms)

        def score(segment: int) -> Scores:
            times_named = np.sum([self._files.passes(name, segment) for name in self._names], axis=0)
            return Scores(by_words(segment).values + ceiling * times_named)

        return score

    def _verbatim_scorer(self, term: Term) -> Scorer:
        search, times = self._verbatim[term], self.terms[term]
        return lambda segment: Scores(times * search.scores(segment))

    def best_documents(self, k: int) -> Ranking | None:
        """The best of those to which `scorer` gives more than 0, if there is a quicker way to them."""
        return None if self._names or self._verbatim else self.search.best_documents(self.terms, k)

    def shares(self, documents: Sequence[int]) -> dict[int, list[Share]]:
        """For each, the parts of its score, largest first."""
        shares = self.search.shares(self.word_terms, documents)
        for wanted in filter(self.terms.__contains__, self._verbatim):
            self._add_verbatim_shares(wanted, shares)
        for name in self._names:
            term = self._files.as_term(name)
            share = Share(self.search.ceiling(self.terms), term, str(term.column), 0)
            for document in documents:
                segment, member = self._records.segments.address(document)
                if self._files.passes(name, segment)[member]:
                    shares[document].insert(0, share)
        return shares

    def _add_verbatim_shares(self, term: Term, shares: dict[int, list[Share]]) -> None:
        segments, scorer = self._records.segments, self._verbatim_scorer(term)
        for segment, members in segments.grouped(list(shares)).items():
            values = scorer(segment).values
            for member in filter(values.item, members):
                of_document = shares[segments.offsets[segment] + member]
                of_document.append(Share(values.item(member), term, str(term.column), 0))
                of_document.sort(key=lambda share: -share.value)

    def filter(self) -> Filter:
        return self._or_named(tree_filter(self.tree, self._leaf_filter, self._records.segments), self._whole_name)

    def constraint(self) -> Filter:
        """What is required and excluded, without the choice among the optional words."""
        tree = self.tree if isinstance(self.tree, Clauses) else Clauses()
        return tree_filter(Clauses(tree.required, (), tree.excluded), self._leaf_filter, self._records.segments)

    @cached_property
    def _names(self) -> list[Name]:
        """Of the files that are asked for. One word among others is a word, even if a file is called so."""
        runs = [typed.node for typed in self._typed if typed.is_wanted and not isinstance(typed.node, Word)]
        names = [self._whole_name, *map(self._files.name_in, runs)]
        return list(dict.fromkeys(filter(None, names)))

    def widen(self, terms: Mapping[Term, float]) -> None:
        """Gives new weights to the terms, and lets any new one make a match where nothing is required."""
        added = tuple(term for term in terms if term not in self.terms)
        tree = self.tree if isinstance(self.tree, Clauses) else Clauses(optional=(self.tree,))
        self.tree = Clauses(tree.required, tree.optional + added, tree.excluded)
        self.terms = terms
        self.search.other_form = 1  # since nobody typed the new words

    def notes(self, found_any: bool = False, understood: Collection[str] = ()) -> list[str]:
        """Names each word that the store lacks; an excluded one too, since a slip there excludes nothing."""
        if self._whole_name:
            return []
        terms = dict.fromkeys(leaf for leaf in leaves(self.tree) if not isinstance(leaf, Condition))
        doubtful = [term for term in terms if not _is_understood(term, understood)]
        notes = list(self._notes_on(doubtful))
        if notes:
            notes += self._stemmer_notes()
        if notes or not found_any:
            notes = self._skipped_files_notes() + notes
        if not self.is_plain and not all(isinstance(term, Word) for term in terms):
            notes += [field.index.caveat for field in self.fields if field.index.caveat]
        return list(dict.fromkeys(notes))

    def matches_nothing(self) -> bool:
        """Whether no record holds any term, so that the notes on them say all there is to say."""
        return self._records.has_source and bool(self.terms) and not any(map(self._is_held, self.terms))

    def _is_held(self, term: Term) -> bool:
        return self._verbatim[term].is_held if term in self._verbatim else self.search.is_held(term)

    def check_known(self, notes: Sequence[str]) -> None:
        """To be called when nothing was found."""
        if notes and self.terms and not any(map(self.may_be_held, self.terms)):
            raise NotFound("; ".join(notes))

    def _notes_on(self, terms: Sequence[Term]) -> Iterator[str]:
        """Nothing is said of the pieces of what was found in another way, or of single characters."""
        settled: set[Term] = set()
        for typed in self._typed:
            characters = _run_of_characters(typed)
            if isinstance(typed.node, Verbatim):
                settled.add(typed.node)
                yield from self._notes_on_verbatim(typed.node)
            elif typed.is_respelt or self._files.name_in(typed.node):
                settled.update(typed.terms)
            elif characters:
                settled.update(typed.terms)
                yield from self._notes_on_characters(characters)
        for term in terms:
            if term not in settled:
                yield from self.search.notes(term, suggests=term in self.terms)

    def _notes_on_verbatim(self, term: Verbatim) -> Iterator[str]:
        if not self.may_be_held(term):
            place = "" if term.column is None else f" in the column {term.column!r}"
            yield f"no {self._records.noun} has {shown(term.typed)}{place}"

    def _notes_on_characters(self, run: Phrase) -> Iterator[str]:
        may_be_held = self.search.is_held if self._records.has_source else self.search.in_fields
        if not may_be_held(run):
            place = "" if run.column is None else f" in the column {run.column!r}"
            yield f"no {self._records.noun} holds the characters of {shown(_as_typed(run))} side by side{place}"

    def _skipped_files_notes(self) -> list[str]:
        if not self._records.body:
            return []
        from vsatool.records.skipped_files import skipped_files_notes  # which most queries need not wait for

        wanted = [leaf for leaf in leaves(self._typed_tree, with_excluded=False) if not isinstance(leaf, Condition)]
        words = [word for term in wanted for word in words_in(term)]
        analyzer = self._records.analyzer
        telling = [word for word in words if word.text not in analyzer.stop_words]
        return skipped_files_notes(self._records.store, analyzer, telling or words)

    def _stemmer_notes(self) -> list[str]:
        """Words are indexed as written, so another stemmer can at worst miss some of their other forms."""
        built_with = self._records.settings.stemmer
        if built_with is None or built_with == stemmer_version():
            return []
        return [f"the store was built with stemmer {built_with}, and this is {stemmer_version()}; build it again"]

    def _leaf_filter(self, leaf: Term | Condition) -> Filter:
        if isinstance(leaf, Condition):
            return self._records.filter_of(leaf, f"{leaf.column}:{leaf.value}")
        if leaf in self._verbatim:
            return self._verbatim[leaf].passes
        name = self._files.name_in(leaf) if isinstance(leaf, Phrase) else None
        return self._or_named(self.search.filter(leaf), name)

    def _or_named(self, by_words: Filter, name: Name | None) -> Filter:
        if name is None:
            return by_words

        def passes(segment: int) -> Bools:
            return by_words(segment) | self._files.passes(name, segment)

        return passes


def _run_of_characters(typed: Typed) -> Phrase | None:
    """What was typed, if it is in a script that is indexed by character."""
    run = Phrase(typed.node.options, is_exact=False) if isinstance(typed.node, Compound) else typed.node
    return run if isinstance(run, Phrase) and any(map(is_a_character, run.words)) else None


def _as_typed(run: Phrase) -> str:
    """With spaces only between words of other scripts."""
    text = spelling(run.words[0])
    for before, word in pairwise(run.words):
        gap = "" if is_a_character(before) or is_a_character(word) else " "
        text += gap + spelling(word)
    return text


def _is_understood(term: Term, understood: Collection[str]) -> bool:
    return all(word.text in understood for word in words_in(term))
