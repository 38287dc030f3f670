"""A query with its names looked up in a store, and its conditions as filters. Every measure starts from this."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from vsatool.core.errors import NotFound, VsaError, setting, shown
from vsatool.query.tree import Condition, Extreme, Near, Node, Query, Term, leaves, spelling
from vsatool.search.scorers import Filter, all_but, mask_of, tree_filter

if TYPE_CHECKING:
    from vsatool.columns.field import Field
    from vsatool.records.stored import Records
    from vsatool.search.scorers import QueryPart
    from vsatool.search.word_index import TextField


class Conditions:
    """A query's conditions on cells, as filters, and what to say when they let nothing through."""

    def __init__(self, records: Records, trees: Sequence[Node]) -> None:
        if trees:
            records.need_source(setting("where"))
        self._records = records
        self._trees = trees
        self.filters = [tree_filter(tree, self._leaf_filter, records.segments) for tree in trees]

    def notes(self, found_any: bool) -> list[str]:
        """A string that no record has is likely a slip, and is named even where `!=` lets every record through."""
        notes = []
        for tree, passes in zip(self._trees, self.filters, strict=True):
            conditions = [leaf for leaf in leaves(tree) if isinstance(leaf, Condition)]
            slips = [note for note in map(self._unknown_string, conditions) if note]
            notes += slips
            if not slips and not found_any and not self._lets_any_through([passes]):
                notes.append(f"no {self._records.noun} has {shown(spelling(tree))}")
        if not notes and not found_any and not self._lets_any_through(self.filters):
            notes.append(f"no {self._records.noun} passes every {setting('where')}")
        return notes

    def _leaf_filter(self, leaf: Term | Condition) -> Filter:
        assert isinstance(leaf, Condition)
        return self._records.filter_of(leaf, setting("where"))

    def _unknown_string(self, condition: Condition) -> str | None:
        if condition.sign not in ("=", "!=") or condition.column not in self._records.fields:
            return None
        return self._records.fields[condition.column].unknown_string(condition.value, self._records.noun)

    def _lets_any_through(self, filters: Sequence[Filter]) -> bool:
        segments = self._records.segments
        return any(mask_of(filters, segments, segment).any() for segment in segments)


class Preference(NamedTuple):
    wish: Near | Extreme
    field: Field
    weight: float


class ResolvedQuery:
    def __init__(self, records: Records, query: Query) -> None:
        self.records = records
        self.query = query
        self.notes = list(query.notes)
        self.weights = dict(query.column_weights)
        self._check_not_empty()
        self.like = tuple(dict.fromkeys(record_named(records, key) for key in query.like))
        self.preferences = [self._preference(wish) for wish in self._column_by_column(query.preferences)]
        self.conditions = Conditions(records, query.where)
        self._note_unknown_strings()
        self._limits = self._limits_set_by_like()

    def filters(self) -> list[Filter]:
        """Every filter but the words'. Like a record and low in price means cheaper than that record."""
        filters = list(self.conditions.filters)
        filters += [all_but(record, self.records.segments) for record in self.like]
        return filters + [field.beyond(record, wish.high) for wish, field, record in self._limits]

    @property
    def has_filters(self) -> bool:
        """Whether any record is ruled out, but for those of `like` themselves."""
        return bool(self.conditions.filters or self._limits)

    def why_nothing(self) -> str:
        noun = self.records.noun
        if not self.like:
            return f"no {noun} has what the query asks for"
        for wish, field, _ in self._limits:
            return f"no {noun} like {self._those} has a {'higher' if wish.high else 'lower'} {field.name!r}"
        if self.records.body and self.query.words is None:
            pronoun = "it" if len(self.like) == 1 else "them"
            return f"no other document shares a word with {pronoun}, stop words apart"
        return f"no other {noun} has what the query asks for"

    def weighed(self, fields: Iterable[TextField]) -> list[TextField]:
        return [replace(field, weight=self.weights.get(field.name, field.weight)) for field in fields]

    def weight_of_words(self, fields: Iterable[TextField]) -> float:
        if self.query.words_weight is not None:
            return self.query.words_weight
        return max((field.weight for field in fields), default=0) or 1

    def check_weights_count(
        self, other_columns: Iterable[str], weighs_words: bool, weighs_meaning: bool = False
    ) -> None:
        """Refuses a weight that changes nothing. `other_columns` count although no preference names them."""
        counting = {preference.field.name for preference in self.preferences}
        counting.update(other_columns)
        idle = [name for name in self.weights if name not in counting]
        if self.query.words_weight is not None and not weighs_words:
            idle.append("words")
        if self.query.meaning_weight is not None and not weighs_meaning:
            idle.append("meaning")
        if idle:
            raise VsaError(f"{setting('weight')}: {idle[0]!r} has no share of its own in this query, by this measure")

    @property
    def _those(self) -> str:
        return "that one" if len(self.like) == 1 else "those"

    def _check_not_empty(self) -> None:
        query = self.query
        if query.text and query.words is None:
            raise NotFound(f"{shown(query.text)} holds no words")
        if query.vector is None and not (query.words or query.where or query.preferences or query.like):
            raise nothing_asked(self.records)

    def _column_by_column(self, wishes: Iterable[Near | Extreme]) -> Iterator[Near | Extreme]:
        """`lat,lon=48.85,2.35` is short for two wishes."""
        for wish in wishes:
            pair = self.records.place_pairs.get(wish.column)
            if pair is not None and isinstance(wish, Near):
                place = pair.split(wish.value)
                yield Near(pair.latitude.name, place.latitude)
                yield Near(pair.longitude.name, place.longitude)
            else:
                yield wish

    def _preference(self, wish: Near | Extreme) -> Preference:
        if isinstance(wish, Near):
            field = self.records.field(wish.column, setting("near"))
        else:
            asker = setting("high" if wish.high else "low")
            field = self.records.field(wish.column, asker)
            field.graded(asker)
        # A store's weight of 0 only keeps a column out of likeness.
        return Preference(wish, field, self.weights.get(field.name, field.column.weight or 1))

    def _limits_set_by_like(self) -> list[tuple[Extreme, Field, int]]:
        limits = []
        for wish, field, _ in self.preferences:
            if not self.like or not isinstance(wish, Extreme):
                continue
            if not field.cells.is_kept:
                self.notes.append(f"vectors alone cannot tell which rows lie beyond {self._those} in {field.name!r}")
                continue
            for record in self.like:
                if field.is_blank(record):
                    name = f"that {self.records.noun}" if len(self.like) == 1 else shown(self.records.key_of(record))
                    self.notes.append(f"{name} has no {field.name!r}, and so sets no limit on it")
                else:
                    limits.append((wish, field, record))
        return limits

    def _note_unknown_strings(self) -> None:
        is_all_asked = len(self.preferences) == 1 and not self.like and self.query.words is None
        is_all_asked = is_all_asked and self.query.vector is None
        for wish, field, _ in self.preferences:
            if not isinstance(wish, Near) or field.column.IS_SPELT or not self.records.has_source:
                continue
            note = field.unknown_string(str(wish.value), self.records.noun, exactly=False)
            if note and is_all_asked:
                raise NotFound(note)
            if note:
                self.notes.append(note)


def record_named(records: Records, key: str) -> int:
    from vsatool.records.lookup import find_record  # which only `like` and `compare` need

    return find_record(records, key)


def needs_exact(asker: str) -> VsaError:
    return VsaError(f"{asker} needs {setting('measure', 'exact')}, and so the source")


def nothing_asked(records: Records) -> VsaError:
    like = f"{setting('like')} KEY"
    if not records.fields:
        return VsaError(f"give words to look for, or {like}")
    preferences = f"{setting('near')} COL=VALUE, {setting('high')} COL or {setting('low')} COL"
    return VsaError(f"say what to look for: words, {like}, {preferences}")


def no_words_to_search(records: Records, notes: Iterable[str] = ()) -> VsaError:
    refusal = (
        f"{records.store.path}: no column can be searched by words; use {setting('like')} KEY, "
        f"{setting('near')} COL=VALUE, or build with {setting('type', {'COL': 'document'})}"
    )
    return VsaError("; ".join([refusal, *notes]))


def check_some_weight(parts: Iterable[QueryPart]) -> None:
    if not any(part.weight for part in parts):
        raise VsaError(f"{setting('weight')} leaves every part of the query with a weight of 0")
