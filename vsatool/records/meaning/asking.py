"""What a query asks of meaning."""

from collections.abc import Sequence

from vsatool.core.errors import VsaError
from vsatool.core.messages import setting
from vsatool.query.tree import AnyOf, Clauses, Condition, Node, Query, Word, leaves, plain_words, words_in
from vsatool.records.meaning.nearness import Nearness
from vsatool.records.meaning.probes import BitProbe, FloatProbe
from vsatool.records.meaning.stored import MeaningField, Meanings
from vsatool.records.resolved import ResolvedQuery
from vsatool.search.scorers import Filter


def text_to_encode(query: Query) -> str:
    """As it was typed, if it has no operators; otherwise the words that are wanted, in whatever column."""
    if query.words is None:
        return ""
    if plain_words(query.words) is not None:
        return query.text
    terms = [leaf for leaf in leaves(query.words, with_excluded=False) if not isinstance(leaf, Condition)]
    words = [word for term in terms if term.column is None for word in words_in(term)]
    return " ".join(word.text for word in words if isinstance(word, Word))


def has_only_bare_alternatives(tree: Node) -> bool:
    """Whether nothing is required and some word stands bare, so that a record may be a hit without holding any."""
    if isinstance(tree, Clauses):
        return not tree.required and any(map(_is_bare, tree.optional))
    return _is_bare(tree)


def _is_bare(node: Node) -> bool:
    if isinstance(node, AnyOf):
        return any(map(_is_bare, node.options))
    return isinstance(node, Word) and node.column is None


def nearness_to_words(resolved: ResolvedQuery, meanings: Meanings, filters: Sequence[Filter]) -> Nearness | None:
    """None if the query has no words that could mean something, as with a prefix alone."""
    text = text_to_encode(resolved.query)
    if not text:
        return None
    fields = meanings.searched(resolved.weights)
    if not fields:
        raise VsaError(f"{setting('weight')} leaves no column that has meaning")
    return Nearness(fields, FloatProbe(meanings.encode_query(text)), resolved.records.segments, filters)


def nearness_to_record(resolved: ResolvedQuery, field: MeaningField, filters: Sequence[Filter]) -> Nearness | None:
    """To the record of `like`, in one field; None if it has no text there."""
    assert resolved.like is not None
    passages = field.passages(resolved.like)
    return Nearness([(field, 1)], BitProbe(passages), resolved.records.segments, filters) if len(passages) else None
