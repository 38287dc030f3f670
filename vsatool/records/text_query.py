"""The words of a query, looked up in a store."""

from collections import Counter
from collections.abc import Mapping, Sequence

from vsatool.analysis.terms import stemmer_version
from vsatool.core.errors import NotFound
from vsatool.query.tree import Clauses, Condition, Node, Term, Word, leaves, plain_words, words_in
from vsatool.records.stored import Records
from vsatool.search.matching import tree_filter
from vsatool.search.scorers import Filter, Scorer
from vsatool.search.text_fields import TextField
from vsatool.search.word_search import WordSearch
from vsatool.search.wording import Wording


class TextQuery:
    """The tree says which records may be hits. Their score comes from all its terms that are not excluded."""

    def __init__(self, records: Records, tree: Node, fields: Sequence[TextField], stands_alone: bool = False) -> None:
        """`stands_alone` says that the query has no other part to rank by."""
        self._records = records
        self._typed_tree = tree
        self.fields = fields
        self.is_plain = plain_words(tree) is not None  # so any record with a score matches, and no filter is needed
        wording = Wording(tree, records.analyzer.stop_words, stands_alone)
        self.tree = wording.tree
        self.terms: Mapping[Term, float] = wording.weights
        are_all = len(fields) == len(records.names.with_words)
        self.search = WordSearch(fields, records.segments, are_all, wording.other_form)

    def wanted_words(self) -> Counter[str]:
        """As they were typed, for the measures that know nothing of forms or neighbours."""
        wanted = [leaf for leaf in leaves(self._typed_tree, with_excluded=False) if not isinstance(leaf, Condition)]
        return Counter(word.text for term in wanted for word in words_in(term))

    def scorer(self) -> Scorer:
        if self._records.body:
            return self.search.document_scorer(self.terms)
        return self.search.row_scorer(self.terms)

    def filter(self) -> Filter:
        return tree_filter(self.tree, self._leaf_filter, self._records.segments)

    def widen(self, terms: Mapping[Term, float]) -> None:
        """Gives new weights to the terms, and lets any new one make a match where nothing is required."""
        added = tuple(term for term in terms if term not in self.terms)
        tree = self.tree if isinstance(self.tree, Clauses) else Clauses(optional=(self.tree,))
        self.tree = Clauses(tree.required, tree.optional + added, tree.excluded)
        self.terms = terms
        self.search.other_form = 1  # since nobody typed the new words

    def notes(self) -> list[str]:
        """Names each word that the store lacks; an excluded one too, since a slip there excludes nothing."""
        terms = dict.fromkeys(leaf for leaf in leaves(self.tree) if not isinstance(leaf, Condition))
        notes = [note for term in terms for note in self.search.notes(term)]
        if notes:
            notes += self._stemmer_notes()
        if not self.is_plain and not all(isinstance(term, Word) for term in terms):
            notes += [field.index.caveat for field in self.fields if field.index.caveat]
        return list(dict.fromkeys(notes))

    def check_known(self, notes: Sequence[str]) -> None:
        """To be called when nothing was found."""
        if notes and self.terms and not any(map(self.search.in_fields, self.terms)):
            raise NotFound("; ".join(notes))

    def _stemmer_notes(self) -> list[str]:
        """Words are indexed as written, so another stemmer can at worst miss some of their other forms."""
        built_with = self._records.settings.stemmer
        if built_with is None or built_with == stemmer_version():
            return []
        return [f"the store was built with stemmer {built_with}, and this is {stemmer_version()}; build it again"]

    def _leaf_filter(self, leaf: Term | Condition) -> Filter:
        if isinstance(leaf, Condition):
            return self._records.filter_of(leaf, f"{leaf.column}:{leaf.value}")
        return self.search.filter(leaf)
