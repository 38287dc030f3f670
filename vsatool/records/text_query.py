"""The words of a query, looked up in a store."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import compress, pairwise, starmap

import numpy as np

from vsatool.analysis.terms import stemmer_version
from vsatool.analysis.tokens import FOR_SEARCH
from vsatool.core.arrays import Bools, offsets_of
from vsatool.core.errors import NotFound, first_few, shown
from vsatool.query.tree import (
    Clauses,
    Compound,
    Condition,
    Node,
    Phrase,
    Term,
    Verbatim,
    Word,
    all_terms,
    as_one_phrase,
    plain_words,
    spelling,
    wanted_terms,
)
from vsatool.records.stored import Records
from vsatool.search.query_terms import fitting
from vsatool.search.rewriting import choices_in, rewrite
from vsatool.search.scorers import Filter, QueryPart, Ranking, Scorer, Scores, any_of, scaled, summed, tree_filter
from vsatool.search.spellings import Spellings, is_a_character
from vsatool.search.word_index import TextField
from vsatool.search.word_search import Unbroken, WordSearch
from vsatool.store.reader import VERSION
from vsatool.store.sections import read_skipped

Name = tuple[str, ...]  # of a file, as words
_FILES_NAMED = 3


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
        bare_words = plain_words(tree)
        self.is_plain = bare_words is not None  # so any record with a score matches, and no filter is needed
        are_all = len(fields) == len(records.names.with_words)
        self.search = WordSearch(
            fields, records.segments, records.analyzer.stop_words, are_all, partial(_text_in, records)
        )
        keeps_spellings = records.layout.keeps_spellings
        spellings = Spellings(self.search)
        may_name_cells = not self.is_plain or (is_exact and not (records.body and self._holds_each_of(tree)))
        as_verbatim = None
        if keeps_spellings and may_name_cells and records.fields:
            from vsatool.records.verbatim import CellTerms, VerbatimSearch  # which most queries of a corpus do without

            cell_terms = CellTerms(records, self.search, spellings)
            as_verbatim = cell_terms.as_verbatim
            if bare_words and any(map(str.isdigit, "".join(bare_words))):
                tree = cell_terms.as_one_cell(tree) or tree
        other_spellings = spellings if is_exact and keeps_spellings and records.has_source else None
        rewritten = rewrite(tree, self.search, stands_alone, as_verbatim, other_spellings, fuzzy)
        self.search.other_form = rewritten.other_form
        self.tree = rewritten.tree
        self.terms: Mapping[Term, float] = rewritten.weights
        self._wanted = rewritten.wanted
        self._verbatim: dict[Term, VerbatimSearch] = {}
        for term in all_terms(self.tree) if as_verbatim else ():
            if isinstance(term, Verbatim):
                self._verbatim[term] = VerbatimSearch(records, self.search, term)
        self._files = NamedFiles(records, fields)
        self._whole_name = self._files.name_in_all_of(self._typed_tree)

    def _holds_each_of(self, plain: Node) -> bool:
        """Whether the word indexes hold all that a plain query seeks, by the look-ups that its scorers need anyway."""
        for node in plain.optional if isinstance(plain, Clauses) else [plain]:
            pieces = node.options if isinstance(node, Compound) else [node]
            words = tuple(Word(piece.text) for piece in pieces if isinstance(piece, Word))
            if not all(map(self.search.in_fields, words)):
                return False
            may_be_a_date = len(words) > 1 and any(word.text.isdigit() for word in words)  # whose parts are common
            if may_be_a_date and not self.search.is_held(Phrase(words, is_exact=False)):
                return False
        return True

    @property
    def word_terms(self) -> Mapping[Term, float]:
        """The terms that the word indexes score."""
        return {term: times for term, times in self.terms.items() if not isinstance(term, Verbatim)}

    def may_be_held(self, term: Term) -> bool:
        """Whether a record may hold the term. For a phrase, it is enough that a field has each of its words."""
        if term in self._verbatim:
            return self._verbatim[term].is_held
        return bool(self.search.in_fields(term))

    def wanted_words(self) -> Counter[str]:
        """The words as they were typed, for the measures that know nothing of forms or neighbours."""
        return Counter(word.text for term in wanted_terms(self._typed_tree) for word in term.words)

    def scorer(self) -> Scorer:
        """BM25 alone would put the cell "Bride Wars" above a long title with all of "star wars".

        So a row's score is multiplied by the number of terms that it holds, each in the column that fits best.
        """
        others = [scorer for _, scorer in self._other_scorers()]
        if self._records.body:
            return summed([self.search.scorer(self.word_terms), *others])
        held = [(term, times) for term, times in self.word_terms.items() if self.search.in_fields(term)]
        by_term = [*starmap(self.search.best_field_scorer, held), *others]

        def score(segment: int) -> Scores:
            total, terms_held = np.zeros((2, self._records.segments.size(segment)))
            for scorer in by_term:
                values = scorer(segment).values
                total += values
                terms_held += values > 0
            return Scores(total * terms_held)

        return score

    def _other_scorers(self) -> Iterator[tuple[Term, Scorer]]:
        """What is not looked for by its words: cells as they were typed, and files by their names."""
        for term in filter(self.terms.__contains__, self._verbatim):
            yield term, scaled(self._verbatim[term].scores, self.terms[term])
        for name in self._names:
            yield self._files.as_term(name), scaled(partial(self._files.passes, name), self.search.ceiling(self.terms))

    def best_documents(self, k: int) -> Ranking | None:
        """The best of those to which `scorer` gives more than 0, if there is a quicker way to them."""
        return None if self._names or self._verbatim else self.search.best_documents(self.terms, k)

    def parts_by_term(self) -> list[QueryPart]:
        """What a document's score is the sum of."""
        by_words = [(term, self.search.scorer({term: times})) for term, times in self.word_terms.items()]
        by_term = [*by_words, *self._other_scorers()]
        return [QueryPart(spelling(term), 1, scorer) for term, scorer in by_term]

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
        terms = dict.fromkeys(all_terms(self.tree))
        doubtful = [term for term in terms if not _is_understood(term, understood) or self.search.is_misspelt(term)]
        notes = list(self._notes_on(doubtful))
        if notes:
            notes += self._stemmer_notes()
        notes += self._rebuild_notes(lacks_a_word=bool(notes))
        if notes or not found_any:
            notes = _notes_on_skipped_files(self._records, wanted_terms(self._typed_tree)) + notes
        are_all_words = all(isinstance(term, Word) for term in terms)
        if not self.is_plain and not are_all_words:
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
        return self.may_be_held(term) and (term in self._verbatim or self.search.is_held(term))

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
                checked = (term for term in choice.options if isinstance(term, Unbroken))
                yield from self._notes_on_characters(next(checked, characters))
            elif isinstance(typed, Compound) and isinstance(choice.options[0], Phrase):  # whose pieces are not sought
                settled.update(choice.options)
                if not any(map(self.search.is_held, choice.options)):
                    yield f"no {self._records.noun} has {shown(typed.typed)}"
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
        return by_words if name is None else any_of([by_words, partial(self._files.passes, name)])


def _text_in(records: Records, field: TextField, segment: int, number: int) -> str:
    if records.body and field.codes is None:
        return records.body.source.text(records.segments.offsets[segment] + number)
    return records.fields.cells[field.name].distinct(segment)[number]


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


def _notes_on_skipped_files(records: Records, terms: Sequence[Term]) -> list[str]:
    """Tells whoever looks for a file by its name, with all the words in any form, that the build skipped it."""
    causes, analyzer = read_skipped(records.store), records.analyzer
    words = [word for term in terms for word in term.words]
    if not (records.body and causes and words):
        return []
    from vsatool.analysis.file_names import with_words_apart  # which only a folder's store needs

    paths = list(causes)
    names = with_words_apart([path.rpartition("/")[2] for path in paths])
    tokens = analyzer.tokenizer.tokenize([name.encode() for name in names], paths.__getitem__)
    holds_all = np.ones(len(paths), bool)
    for word in [word for word in words if word.text not in analyzer.stop_words] or words:
        fits = np.array(fitting(word, tokens.words, analyzer), bool)
        holds_all &= np.diff(offsets_of(fits[tokens.ids])[tokens.starts]) > 0
        if not holds_all.any():
            return []
    named = [f"{path} ({causes[path]})" for path in compress(paths, holds_all)]
    return [f"the build skipped {first_few(named, _FILES_NAMED)}{' so named' if len(named) > _FILES_NAMED else ''}"]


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
        term = node.as_phrase() if isinstance(node, Compound) else node
        if not isinstance(term, Term) or term.column not in self._columns:
            return None
        name = tuple(word.text for word in term.words if isinstance(word, Word))
        if len(name) < len(term.words):
            return None
        is_held = any(self._paths_with(name, segment).any() for segment in self._records.segments)
        return name if is_held else None

    def name_in_all_of(self, tree: Node) -> Name | None:
        """The name of a file in the store, if that is what a whole query is. A name may have spaces in it."""
        whole_query = as_one_phrase(tree) if self._columns else None
        return self.name_in(whole_query) if whole_query else None

    def as_term(self, name: Name) -> Phrase:
        assert self._field
        return Phrase(tuple(map(Word, name)), self._field.name)

    def passes(self, name: Name, segment: int) -> Bools:
        """Whether each record is of a file with this name."""
        assert self._field
        return self._paths_with(name, segment).take(self._field.cells.codes(segment))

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
