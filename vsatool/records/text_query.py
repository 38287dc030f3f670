"""The words of a query, looked up in a store."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from vsatool.analysis.terms import stemmer_version
from vsatool.analysis.tokens import FOR_SEARCH
from vsatool.core.arrays import Bools
from vsatool.core.errors import NotFound, shown
from vsatool.query.tree import (
    Clauses,
    Compound,
    Condition,
    Node,
    Phrase,
    Term,
    Typo,
    Verbatim,
    Word,
    leaves,
    plain_words,
    spelling,
    wanted_terms,
)
from vsatool.records.stored import Records
from vsatool.search.rewriting import Spellings, choices_in, is_a_character, rewrite
from vsatool.search.scorers import Filter, Ranking, Scorer, Scores, tree_filter
from vsatool.search.word_index import TextField
from vsatool.search.word_search import Share, WordSearch
from vsatool.store.reader import VERSION

if TYPE_CHECKING:
    from vsatool.records.verbatim import VerbatimSearch

Name = tuple[str, ...]  # of a file, as words


class TextQuery:
    """The tree says which records may be hits. Their score comes from all its terms that are not excluded."""

    def __init__(
        self,
        records: Records,
        tree: Node,
        fields: Sequence[TextField],
        stands_alone: bool = False,
        is_exact: bool = False,
        fuzzy: bool = False,
    ) -> None:
        """`stands_alone` says that the query has no other part to rank by, and `is_exact` that no vector ranks it."""
        self._records = records
        self._typed_tree = tree
        self.fields = fields
        self.is_plain = plain_words(tree) is not None  # so any record with a score matches, and no filter is needed
        are_all = len(fields) == len(records.names.with_words)
        self.search = WordSearch(fields, records.segments, are_all, partial(_text_in, records))
        stop_words = records.analyzer.stop_words
        keeps_spellings = records.layout.keeps_spellings
        spellings = Spellings(self.search, stop_words)
        may_name_cells = not self.is_plain or (is_exact and not records.body)
        as_verbatim = None
        if keeps_spellings and may_name_cells and records.fields:
            from vsatool.records.verbatim import CellTerms  # which a corpus's plain queries need not wait for

            as_verbatim = CellTerms(records, self.search, spellings).as_verbatim
        other_spellings = spellings if is_exact and keeps_spellings and records.has_source else None
        despite_typos = None
        if fuzzy or (not self.is_plain and _has_typos(tree)):
            from vsatool.search.fuzzy import with_spellings  # which brings a library with it

            despite_typos = partial(with_spellings, search=self.search, stop_words=stop_words, fuzzy=fuzzy)
        rewritten = rewrite(tree, stop_words, stands_alone, as_verbatim, other_spellings, despite_typos)
        self.search.other_form = rewritten.other_form
        self.tree = rewritten.tree
        self.terms: Mapping[Term, float] = rewritten.weights
        self._wanted = rewritten.wanted
        self._verbatim = self._verbatim_searches(self.tree) if as_verbatim else {}
        self._files = NamedFiles(records, fields)
        self._whole_name = self._files.name_in_all_of(tree)

    def _verbatim_searches(self, tree: Node) -> dict[Term, "VerbatimSearch"]:
        from vsatool.records.verbatim import VerbatimSearch

        terms = [leaf for leaf in leaves(tree) if isinstance(leaf, Verbatim)]
        return {term: VerbatimSearch(self._records, self.search, term) for term in terms}

    @property
    def word_terms(self) -> Mapping[Term, float]:
        """The terms that the word indexes score."""
        if not self._verbatim:
            return self.terms
        return {term: times for term, times in self.terms.items() if term not in self._verbatim}

    def may_be_held(self, term: Term) -> bool:
        """Whether a record may hold the term. For a phrase, it is enough that a field has each of its words."""
        if term in self._verbatim:
            return self._verbatim[term].is_held
        return bool(self.search.in_fields(term))

    def wanted_words(self) -> Counter[str]:
        """The words as they were typed, for the measures that know nothing of forms or neighbours."""
        return Counter(word.text for term in wanted_terms(self._typed_tree) for word in term.words)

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
        """For each document, the parts of its score, largest first."""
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
        """The names of the files that are asked for. One word among others is a word, even if a file is called so."""
        runs = [choice.typed for choice in self._wanted if choice.typed and not isinstance(choice.typed, Word)]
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
        doubtful = [term for term in terms if not _is_understood(term, understood) or self.search.is_misspelt(term)]
        notes = list(self._notes_on(doubtful))
        if notes:
            notes += self._stemmer_notes()
        notes += self._rebuild_notes(lacks_a_word=bool(notes))
        if notes or not found_any:
            notes = self._skipped_files_notes() + notes
        if not self.is_plain and not all(isinstance(term, Word) for term in terms):
            notes += [field.index.caveat for field in self.fields if field.index.caveat]
        return list(dict.fromkeys(notes))

    def _rebuild_notes(self, lacks_a_word: bool) -> list[str]:
        """What an older store would find if it were built again."""
        records = self._records
        if records.store.version == VERSION or not records.has_source:
            return []
        lacking, is_missed = "parts of words in camelCase", lacks_a_word
        if not records.layout.keeps_spellings:
            lacking = "parts of words, other spellings, #tags or @names"
            is_missed |= any(term.typed.startswith(("#", "@")) for term in wanted_terms(self._typed_tree))
        return [f"this older store finds no {lacking}; build it again"] if is_missed else []

    def matches_nothing(self) -> bool:
        """Whether no record holds any term, so that the notes on them say all there is to say."""
        return self._records.has_source and bool(self.terms) and not any(map(self._is_held, self.terms))

    def _is_held(self, term: Term) -> bool:
        return self._verbatim[term].is_held if term in self._verbatim else self.search.is_held(term)

    def check_known(self, notes: Sequence[str]) -> None:
        """After a search that found nothing, raises `NotFound` if the store lacks every term."""
        if notes and self.terms and not any(map(self.may_be_held, self.terms)):
            raise NotFound("; ".join(notes))

    def _notes_on(self, terms: Sequence[Term]) -> Iterator[str]:
        """Nothing is said of the pieces of what was found in another way, or of single characters."""
        settled: set[Term] = set()
        for choice in choices_in(self.tree):
            typed = choice.typed
            if isinstance(typed, Verbatim):
                settled.add(typed)
                yield from self._notes_on_verbatim(typed)
            elif choice.is_respelt or (typed and self._files.name_in(typed)):
                settled.update(choice.options)
            elif typed and (characters := _run_of_characters(typed)):
                settled.update(choice.options)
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

        words = [word for term in wanted_terms(self._typed_tree) for word in term.words]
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


def _text_in(records: Records, field: TextField, segment: int, number: int) -> str:
    if records.body and field.codes is None:
        return records.body.source.text(records.segments.offsets[segment] + number)
    return records.fields.cells[field.name].distinct(segment)[number]


def _has_typos(tree: Node) -> bool:
    terms = [leaf for leaf in leaves(tree) if not isinstance(leaf, Condition)]
    return any(isinstance(word, Typo) for term in terms for word in term.words)


def _run_of_characters(typed: Term | Compound) -> Phrase | None:
    """What was typed, if it is in a script that is indexed by character."""
    run = typed.as_phrase() if isinstance(typed, Compound) else typed
    return run if isinstance(run, Phrase) and any(map(is_a_character, run.words)) else None


def _as_typed(run: Phrase) -> str:
    """The run as text, with spaces only between words of other scripts."""
    text = spelling(run.words[0])
    for before, word in pairwise(run.words):
        gap = "" if is_a_character(before) or is_a_character(word) else " "
        text += gap + spelling(word)
    return text


def _is_understood(term: Term, understood: Collection[str]) -> bool:
    return all(word.text in understood for word in term.words)


class NamedFiles:
    """The files that a query names in full, such as `lease.pdf`. They come before any that only mention the name."""

    def __init__(self, records: Records, searched: Sequence[TextField]) -> None:
        self._records = records
        self._field = records.path_field if records.body else None
        if self._field:
            from vsatool.columns.stored import names_section  # a corpus without fields loads no column

            self._section = names_section(self._field.cells.number)
            if not records.store.count(self._section):
                self._field = None
        self._columns: set[str | None] = set()  # that a term may name, to be taken for a file's name
        for field in searched:
            if self._field and field.name == self._field.name:
                self._columns = {field.name, None} if field.weight > 0 else {field.name}
        self._passed: dict[tuple[Name, int], Bools] = {}

    def name_in(self, node: Node) -> Name | None:
        """The name of a file in the store, if that is what a word, a compound or a phrase is."""
        if not self._columns or not isinstance(node, Term | Compound):
            return None
        column = None if isinstance(node, Compound) else node.column
        return self._name_of(_pieces(node)) if column in self._columns else None

    def name_in_all_of(self, tree: Node) -> Name | None:
        """The name of a file in the store, if that is what a whole query is. A name may have spaces in it."""
        if not isinstance(tree, Clauses) or tree.excluded:
            return None
        if len(tree.required + tree.optional) == 1:
            return self.name_in(*tree.required, *tree.optional)
        if tree.required or None not in self._columns:
            return None
        return self._name_of([piece for node in tree.optional for piece in _pieces(node)])

    def as_term(self, name: Name) -> Phrase:
        assert self._field
        return Phrase(tuple(map(Word, name)), self._field.name)

    def passes(self, name: Name, segment: int) -> Bools:
        """Whether each record is of a file with this name."""
        assert self._field
        return self._paths_with(name, segment).take(self._field.cells.codes(segment))

    def _name_of(self, pieces: list[Node]) -> Name | None:
        name = tuple(piece.text for piece in pieces if isinstance(piece, Word) and piece.column in self._columns)
        if len(name) < len(pieces):
            return None
        is_held = any(self._paths_with(name, segment).any() for segment in self._records.segments)
        return name if is_held else None

    def _paths_with(self, name: Name, segment: int) -> Bools:
        """Whether each distinct path ends with this name."""
        from vsatool.analysis.file_names import may_be_named  # which only a folder's store needs

        assert self._field
        if (name, segment) not in self._passed:
            cells = self._field.cells
            hashes = self._records.store.array(self._section, np.uint32, segment)
            passed = may_be_named(hashes, name)
            for code in np.flatnonzero(passed).tolist():
                words = FOR_SEARCH.words_of(cells.distinct(segment)[code])
                passed[code] = tuple(words[-len(name) :]) == name
            self._passed[name, segment] = passed
        return self._passed[name, segment]


def _pieces(node: Node) -> list[Node]:
    if isinstance(node, Compound):
        return list(node.options)
    return list(node.words) if isinstance(node, Term) else [node]
