"""An open store: the questions that can be asked, whatever its kind."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from vsatool.core import limits
from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError
from vsatool.search.hits import Hits
from vsatool.store.reader import Store

if TYPE_CHECKING:
    from vsatool.evaluation.synonyms import Marks


class Query(NamedTuple):
    words: str = ""
    like: str | None = None
    near: tuple[str, ...] = ()
    high: tuple[str, ...] = ()
    low: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    within: int | None = None
    expand: bool = False
    explain: bool = False
    one_pole: bool = False
    z_scores: bool = False
    measure: str = ""
    k: int = 10
    show: bool = True


class Comparison(NamedTuple):
    score: float
    explain: dict[str, float] | None = None


class Index:
    """Made by `vsatool.open`. Arguments are the command-line options of the same names.

    An unknown word or key raises `NotFound`; any other fault raises `VsaError`.
    """

    description: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ()  # the fields of `Query` that this kind has a use for

    def __init__(self, store: Store) -> None:
        self.store = store

    def __len__(self) -> int:
        return self.store.untyped["items"]

    def __repr__(self) -> str:
        return f"<vsatool {self.description}, {len(self):,} {self.store.untyped['noun']}, {self.store.path}>"

    def info(self, verify: bool = False) -> dict[str, Any]:
        """The kind, counts, settings, columns and the build's notes. `verify` first checks every byte."""
        if verify:
            self.store.verify()
        return self.store.summary()

    def query(
        self,
        words: str = "",
        *,
        like: str | int | None = None,
        near: Mapping[str, object] | Sequence[str] = (),
        high: Sequence[str] = (),
        low: Sequence[str] = (),
        where: Sequence[str] = (),
        expand: bool = False,
        explain: bool = False,
        one_pole: bool = False,
        z_scores: bool = False,
        measure: str | None = None,
        k: int = 10,
        show: bool = True,
    ) -> Hits:
        """The k best rows, documents or words. `show=False` leaves out cells and snippets, which saves time."""
        if isinstance(near, Mapping):
            near = [f"{name}={_typed(value)}" for name, value in near.items()]
        key = None if like is None else str(like)
        lists = _listed(near), _listed(high), _listed(low), _listed(where)
        asked = Query(words, key, *lists, None, expand, explain, one_pole, z_scores, measure or "", k, show)
        return self._query(self._checked(asked, self.measures("query")))

    def proximity(
        self,
        *terms: str,
        within: int | None = None,
        where: Sequence[str] = (),
        z_scores: bool = False,
        measure: str | None = None,
        k: int = 10,
        show: bool = True,
    ) -> Hits:
        """Documents in which the words stand close, or rows in which two columns' values lie close."""
        asked = Query(where=_listed(where), within=within, z_scores=z_scores, measure=measure or "", k=k, show=show)
        return self._proximity(terms, self._checked(asked, self.measures("proximity")))

    def compare(self, a: str, b: str, *, measure: str | None = None, explain: bool = False) -> Comparison:
        """The score that b gets in a query for what is like a."""
        asked = self._checked(Query(measure=measure or "", explain=explain), self.measures("compare"))
        return self._compare(str(a), str(b), asked)

    def match(
        self, other: Any = None, *, k: int = 10, threshold: float | None = None, **reading: Any
    ) -> Iterator[Hits]:
        """For each row of `other` (a path or a data frame), or of the store, the rows that are it retyped.

        `reading` takes `encoding`, `delimiter`, `header_row` and `sheet`.
        """
        raise self._unfit("match", "a table store")

    def toefl(
        self,
        questions: str | os.PathLike[str],
        answers: str | os.PathLike[str] | None = None,
        *,
        measure: str | None = None,
    ) -> "Marks":
        """Marks a file of multiple-choice synonym questions."""
        raise self._unfit("toefl", "a word store, from build-te, build-space or import")

    def storage_vector(self, word: str) -> list[tuple[int, int, str]]:
        """A word's (T CF) pairs, each with the word that T stands for."""
        raise self._unfit("--word", "a TE store")

    def plane(self, hits: Hits) -> Array:
        """Where each hit falls on the αω plane for each of `hits.axes`: (hits, axes, 2)."""
        raise self._unfit("--plot", "a table or corpus store")

    def keyed_vectors(self) -> tuple[list[str], Iterator[Array]]:
        """Every item's key, and their vectors in pieces."""
        raise NotImplementedError

    def measures(self, command: str) -> tuple[str, ...]:
        """The measures that fit `query`, `proximity` or `compare`; the first is the default."""
        raise NotImplementedError

    def _query(self, query: Query) -> Hits:
        raise NotImplementedError

    def _proximity(self, terms: Sequence[str], query: Query) -> Hits:
        raise self._unfit("proximity", "a table or corpus store")

    def _compare(self, a: str, b: str, query: Query) -> Comparison:
        raise NotImplementedError

    def _checked(self, query: Query, measures: Sequence[str]) -> Query:
        limits.check("k", query.k, 1, limits.HITS)
        for name in ("near", "high", "low", "where", "within", "expand", "one_pole"):
            if name not in self.options and getattr(query, name) != Query._field_defaults[name]:
                raise VsaError(
                    f"{self.store.path}: --{name.replace('_', '-')} does not apply to this {self.description}"
                )
        if query.explain and query.z_scores:
            raise VsaError("--explain shares out the score itself, so it does not go with --z-scores")
        measure = query.measure.lower() or measures[0]
        if measure not in measures:
            raise VsaError(
                f"{self.store.path}: the measure {measure!r} does not fit this command on this {self.description}; "
                f"use {', '.join(measures)}"
            )
        return query._replace(measure=measure)

    def _unfit(self, what: str, needs: str) -> VsaError:
        return VsaError(f"{self.store.path}: {what} needs {needs}, and this is a {self.description}")


def _typed(value: object) -> str:
    """In a column with decimal commas, 1.125 would read as 1125; 1.1250 cannot."""
    return str(value) + "0" * (isinstance(value, float) and len(str(value).partition(".")[2]) == 3)


def _listed(values: Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)
