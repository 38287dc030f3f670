"""An open store, and the questions that can be asked of it. docs/python.md is the guide.

Models and jobs are imported when they are first needed, since importing takes longer than most queries do.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any, Literal, Self, cast, overload

from msgspec.structs import replace

from vsatool.core import limits
from vsatool.core.errors import VsaError, setting
from vsatool.query.tree import USUAL_HITS, Options, Request
from vsatool.store.reader import Store

if TYPE_CHECKING:
    from vsatool.algebra.vectors import Space, Vector
    from vsatool.concordance.collocates import Collocate
    from vsatool.concordance.concordance import Concordance
    from vsatool.concordance.vocabulary import Frequency, Keyword, RunFrequency, Words
    from vsatool.core.arrays import Floats
    from vsatool.evaluation.accuracy import AnalogyAccuracy, SynonymAccuracy
    from vsatool.exchange.exporting import Exported
    from vsatool.records.breakdown import Breakdown
    from vsatool.records.describing import ColumnSummary
    from vsatool.records.locations import Locations
    from vsatool.records.model import RecordsModel
    from vsatool.records.recovery import Recovered
    from vsatool.search.hits import Comparison, Hit, Hits
    from vsatool.words.model import WordModel
    from vsatool.words.neighbourhoods import Sense

Path = str | os.PathLike[str]
_RECORDS = ("table", "corpus")
_KINDS_THAT_TAKE = {  # each option of a query that some kinds of store have no use for
    "fuzzy": _RECORDS,
    "near": _RECORDS,
    "high": _RECORDS,
    "low": _RECORDS,
    "where": _RECORDS,
    "weight": _RECORDS,
    "expand": ("corpus",),
    "one_pole": ("table",),
}


def open(path: Path) -> Index:
    """Maps a store. The result keeps answering from this version, even if a build replaces the file."""
    return Index(path)


def export_vectors(
    index: Index, path: Path, format: str | None = None, dim: int | None = None, *, public: bool = False
) -> Exported:
    """Writes a store's vectors for another tool; `-` is standard output. Without a format, the suffix chooses."""
    from vsatool.exchange.exporting import export

    return export(index._model, path, format, dim, public)


class Index:
    """An open store, made by `vsatool.open`. Arguments are the command-line options of the same names.

    An unknown word or key raises `NotFound`; any other fault raises `VsaError`.
    """

    def __init__(self, path: Path) -> None:
        self._absolute_path = os.path.abspath(path)
        self._is_closed = False
        self._opened: RecordsModel | WordModel | None = _model_of(Store(path))
        self._checksum = self._opened.store.checksum

    # Opening and closing

    def close(self) -> None:
        """Lets go of the file. Hits that were already given stay valid."""
        store = None if self._opened is None else self._opened.store
        self._opened = None
        self._is_closed = True
        if store is not None:
            store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy maps the file again when it is first asked, so that a fault reaches the caller and not a pool."""
        return {**self.__dict__, "_opened": None}

    @property
    def _model(self) -> RecordsModel | WordModel:
        if self._is_closed:
            raise VsaError(f"{self._absolute_path}: the store has been closed; open it again")
        if self._opened is None:
            store = Store(self._absolute_path)
            if store.checksum != self._checksum:
                raise VsaError(f"{self._absolute_path}: the store has been rebuilt since it was opened; open it again")
            self._opened = _model_of(store)
        return self._opened

    # Describing

    @property
    def store(self) -> Store:
        return self._model.store

    @property
    def description(self) -> str:
        return self._model.description

    def __len__(self) -> int:
        return self.store.header.items

    def __repr__(self) -> str:
        if self._opened is None:
            return f"<vsatool store, not mapped, {self._absolute_path}>"
        return f"<vsatool {self.description}, {len(self):,} {self.store.header.noun}, {self.store.path}>"

    def info(self, verify: bool = False) -> dict[str, Any]:
        """The kind, counts, settings, columns and the build's notes. `verify` first checks every byte."""
        if verify:
            self.store.verify()
        return self.store.summary()

    def describe_columns(self) -> list[ColumnSummary]:
        """The name, kind, role and details of each column of a table, or field of a corpus."""
        if self.store.kind not in _RECORDS:
            return []
        from vsatool.records.describing import describe_fields

        return describe_fields(self._records("describe_columns").records.fields)

    def measures(self, command: str) -> tuple[str, ...]:
        """The measures that fit `query`, `proximity` or `compare`; the first is the default."""
        return self._model.measures(command)

    # Vectors

    @property
    def space(self) -> Space:
        """The space in which the store's vectors lie."""
        from vsatool.exchange.store_vectors import space_of

        return space_of(self._model)

    def vector(self, key: str | int) -> Vector:
        """The vector of a row, document or word, which is named as for `like`."""
        from vsatool.exchange.store_vectors import vector_of

        return vector_of(self._model, str(key))

    def vectors(self) -> Vector:
        """Every vector, in the store's order, as a stack whose `names` are the keys."""
        from vsatool.exchange.store_vectors import all_vectors

        return all_vectors(self._model)

    def recover(self, key: str | int, column: str, *, among: Iterable[str] | None = None) -> Recovered:
        """A cell, read from its row's vector alone. A string is chosen `among` some: by default, the column's own."""
        from vsatool.records.recovery import recover

        return recover(self._records("recover", "table").records, str(key), column, among)

    # Asking

    @overload
    def query(self, words: str | None = "", *, by: str, **options: Any) -> Breakdown: ...

    @overload
    def query(self, words: str | None = "", *, by: None = None, **options: Any) -> Hits: ...

    def query(  # type: ignore[misc]
        self,
        words: str | None = "",
        *,
        like: str | int | Iterable[str | int] | None = None,
        vector: Any = None,
        near: Mapping[str, object] | Sequence[str] = (),
        high: Sequence[str] = (),
        low: Sequence[str] = (),
        where: Sequence[str] = (),
        weight: Mapping[str, float] | None = None,
        plain: bool = False,
        fuzzy: bool = False,
        expand: bool = False,
        explain: bool = False,
        one_pole: bool = False,
        z_scores: bool = False,
        measure: str | None = None,
        k: int | Literal["all", "auto"] = "auto",
        show: bool = True,
        in_parts: bool = False,
        by: str | None = None,
    ) -> Hits | Breakdown:
        """The k best rows, documents or words: by default ten, but all where the query only selects records.

        `show=False` leaves out cells and snippets, which saves time. `in_parts` saves memory: it gives only the first
        few thousand hits, and `hits.later` makes the others a list at a time. With `by`, all the hits are counted under
        each value of that field, and k limits the values.
        """
        request = Request(
            text=_one_string(words),
            like=_keys(like),
            near=near,
            high=high,
            low=low,
            where=where,
            weight=weight,
            plain=plain,
            fuzzy=fuzzy,
            expand=expand,
            explain=explain,
            one_pole=one_pole,
            z_scores=z_scores,
            measure=self._measure("query", measure),
            k=self._most_hits(USUAL_HITS if k == "auto" else k),
            lists_selections=k == "auto",
            show=show,
            in_parts=in_parts,
        )
        self._check(request)
        if by is not None and vector is not None:
            raise VsaError(f"every record is a hit for {setting('vector')}, so it does not go with {setting('by')}")
        if by is not None:
            tallies = self._records(setting("by")).count_by(request, by)
            if isinstance(k, int):
                tallies.keep_largest(k)
            return tallies
        if vector is not None:
            return self._query_by_vector(request, vector, measure)
        if self.store.kind in _RECORDS:
            return self._records("query").query(request)
        return self._words("query").query([request.text, *request.like], request.plain, request)

    def _query_by_vector(self, request: Request, vector: Any, measure: str | None) -> Hits:
        from vsatool.exchange.store_vectors import nearest_words, probe_of

        similarities = self.space.algebra.measures
        if measure and request.measure not in similarities:
            raise VsaError(f"{setting('vector')} does not go with the measure {measure!r}; use {similarities[0]}")
        request = replace(request, vector=probe_of(self._model, vector))
        request = replace(request, measure=request.measure if measure else similarities[0])
        if self.store.kind in _RECORDS:
            return self._records("query").query(request)
        return nearest_words(self._words("query"), request)

    def proximity(
        self,
        *terms: str,
        within: int | None = None,
        where: Sequence[str] = (),
        plain: bool = False,
        z_scores: bool = False,
        measure: str | None = None,
        k: int | Literal["all"] = USUAL_HITS,
        show: bool = True,
        in_parts: bool = False,
    ) -> Hits:
        """Documents in which the words stand close, or rows in which two columns' values lie close."""
        model = self._records("proximity")
        request = Request(
            where=where,
            plain=plain,
            z_scores=z_scores,
            measure=self._measure("proximity", measure),
            k=self._most_hits(k),
            show=show,
            in_parts=in_parts,
        )
        if model.store.kind == "corpus":
            return model.word_proximity(replace(request, text=" ".join(map(_one_string, terms))), within)
        if within is not None:
            raise self._inapplicable("within")
        return model.value_proximity(terms, request)

    @overload
    def concordance(self, words: str, *, by: str, **options: Any) -> Breakdown: ...

    @overload
    def concordance(self, words: str, *, collocates: Literal[True], **options: Any) -> Words[Collocate]: ...

    @overload
    def concordance(self, words: str, **options: Any) -> Concordance: ...

    def concordance(  # type: ignore[misc]
        self,
        words: str,
        *,
        where: Sequence[str] = (),
        plain: bool = False,
        case: bool = False,
        sort: str | None = None,
        width: int = 40,
        by: str | None = None,
        collocates: bool = False,
        radius: int | None = None,
        k: int | Literal["all"] | None = None,
    ) -> Concordance | Breakdown | Words[Collocate]:
        """Every occurrence of a word, phrase or pattern, or the first k, with `width` characters on each side.

        `by` gives their counts by a field instead, and `collocates` the k words that are most typical within `radius`.
        """
        from vsatool.concordance.concordance import Concordance, occurrences_by
        from vsatool.concordance.matches import Finder

        if collocates and by is not None:
            raise VsaError(f"{setting('by')} does not go with {setting('collocates', True)}")
        if not collocates and radius is not None:
            raise VsaError(f"{setting('radius')} needs {setting('collocates', True)}")
        text = _one_string(words)
        finder = Finder(self._records("concordance", "corpus").records, text, where=where, plain=plain, case=case)
        if collocates:
            from vsatool.concordance.collocates import collocates_of

            return collocates_of(finder, radius, k)
        return Concordance(finder, sort, width, k) if by is None else occurrences_by(finder, by, k)

    def locate(self, found: Sequence[Hit] | Concordance) -> Locations:
        """The path, line and text of each hit or occurrence, for an editor to jump to."""
        from vsatool.records.locations import Locations, Match
        from vsatool.records.origins import Origins

        model = self._records("a match's file and line", "corpus")
        model.origins = model.origins or Origins(model.records, self._absolute_path)
        matches = (
            map(Match.of_hit, found)
            if isinstance(found, Sequence)
            else starmap(Match.of_occurrence, found.with_records())
        )
        return Locations(model.records, model.origins, matches)

    def vocabulary(
        self,
        against: Index | Path | None = None,
        *,
        words: str | None = None,
        where: Sequence[str] = (),
        against_rest: bool = False,
        ngram: int | None = None,
        unbroken: bool = False,
        stop_words: Path = "none",
        min_count: int = 1,
        min_documents: int = 1,
        sort: str | None = None,
        k: int | Literal["all"] | None = 20,
    ) -> Words[Frequency] | Words[RunFrequency] | Words[Keyword]:
        """The k commonest words or runs of words; or in a comparison, the k that most mark off each text.

        `words` looks up a word, a pattern or a phrase.
        """
        from vsatool.concordance.vocabulary import Listing, vocabulary

        listing = Listing(
            words=None if words is None else _one_string(words),
            where=where,
            against_rest=against_rest,
            ngram=ngram,
            unbroken=unbroken,
            stop_words=os.fspath(stop_words),
            min_count=min_count,
            min_documents=min_documents,
            sort=sort,
            k=k,
        )
        if against is None or isinstance(against, Index):
            return vocabulary(self.store, None if against is None else against.store, listing)
        with Index(against) as other:
            return vocabulary(self.store, other.store, listing)

    def compare(self, a: str, b: str, *, measure: str | None = None, explain: bool = False) -> Comparison:
        """The score that b gets in a query for what is like a."""
        options = Options(measure=self._measure("compare", measure), explain=explain)
        return self._model.compare(str(a), str(b), options)

    def match(
        self,
        other: Any = None,
        *,
        k: int | Literal["all"] | None = None,
        threshold: float | None = None,
        **reading: Any,
    ) -> Iterator[Hits]:
        """For each row of `other` (a path or a data frame), or of the store, the rows that are it retyped.

        With no `k`, it gives every row that reaches `threshold`, or else the best ten.
        `reading` takes `encoding`, `delimiter`, `header_row`, `sheet`, `skip_bad_rows` and `all_rows`.
        """
        from vsatool.linkage.match import match

        records = self._records("match", "table").records
        for name, value in reading.items():
            if other is None and value is not False and value not in (None, ()):
                raise VsaError(f"{setting(name)} says how to read the other table, and none was given")
        return match(records, other, None if k is None else self._most_hits(k), threshold, reading)

    def toefl(
        self, questions: Path, answers: Path | None = None, *, measure: str | None = None, commonest: int | None = None
    ) -> SynonymAccuracy | AnalogyAccuracy:
        """Scores a file of multiple-choice synonym questions, or of analogies among the `commonest` words."""
        from vsatool.evaluation.accuracy import evaluate_file

        return evaluate_file(self._words("toefl"), questions, answers, self._measure("compare", measure), commonest)

    def senses(self, word: str, *, k: int | Literal["all"] = 10) -> list[Sense]:
        """A word's senses, most important first, each with its k nearest words."""
        from vsatool.words.neighbourhoods import find_senses

        return find_senses(self._words("senses"), _one_string(word), self._most_hits(k))

    def word_map(self, hits: Sequence[Hit]) -> Floats:
        """A point for each of a word store's hits, with like words close together: (hits, 2)."""
        from vsatool.words.neighbourhoods import word_map

        return word_map(self._words("word_map"), [hit.item for hit in hits])

    def storage_vector(self, word: str) -> list[tuple[int, int, str]]:
        """A word's (T CF) pairs, each with the word that T stands for."""
        from vsatool.words.tensor import TensorModel

        model = self._model
        if not isinstance(model, TensorModel):
            raise self._unfit(setting("word"), "a TE store")
        return model.storage_vector(word)

    def plane(self, hits: Hits) -> Floats:
        """Where each hit falls on the αω plane for each of `hits.axes`: (hits, axes, 2)."""
        return self._records(setting("plot")).plane(hits)

    # Checking

    def _records(self, asker: str, kind: str | None = None) -> RecordsModel:
        if kind not in (None, self.store.kind):
            raise self._unfit(asker, f"a {kind} store, from index-{kind}")
        if self.store.kind not in _RECORDS:
            raise self._unfit(asker, "a table or corpus store")
        return cast("RecordsModel", self._model)

    def _words(self, asker: str) -> WordModel:
        if self.store.kind in _RECORDS:
            raise self._unfit(asker, "a word store, from build-te, build-space or import")
        return cast("WordModel", self._model)

    def _measure(self, command: str, asked: str | None) -> str:
        measures = self.measures(command)
        measure = asked.lower() if asked else measures[0]
        if measure == "meaning" and measure not in measures and command != "proximity" and self.store.kind in _RECORDS:
            raise VsaError(f"{self.store.path}: has no meaning; build it with {setting('meaning', True)}")
        if measure not in measures:
            raise VsaError(
                f"{self.store.path}: the measure {measure!r} does not fit this command on this {self.description}; "
                f"use {', '.join(measures)}"
            )
        return measure

    def _most_hits(self, k: int | Literal["all"]) -> int:
        if k == "all":
            return max(len(self), 1)
        if k is None or isinstance(k, str) or not 1 <= k <= limits.HITS:
            raise VsaError(f"{setting('k')} must be from 1 to {limits.HITS:,}, or 'all', not {k!r}")
        return k

    def _check(self, request: Request) -> None:
        if request.explain and request.z_scores:
            raise VsaError(
                f"{setting('explain')} shares out the score itself, so it does not go with {setting('z_scores')}"
            )
        for name, kinds in _KINDS_THAT_TAKE.items():
            if getattr(request, name) and self.store.kind not in kinds:
                raise self._inapplicable(name)

    def _inapplicable(self, name: str) -> VsaError:
        return VsaError(f"{self.store.path}: {setting(name)} does not apply to this {self.description}")

    def _unfit(self, asker: str, needs: str) -> VsaError:
        return VsaError(f"{self.store.path}: {asker} needs {needs}, and this is a {self.description}")


def _one_string(words: object) -> str:
    if not isinstance(words, str | None):
        raise VsaError(f"give the words as one string, such as 'sun fog', and not as {type(words).__name__}")
    return words or ""


def _keys(like: object) -> list[str]:
    if like is None:
        return []
    if isinstance(like, str) or not isinstance(like, Iterable):
        return [str(like)]
    return list(dict.fromkeys(map(str, like)))


def _model_of(store: Store) -> RecordsModel | WordModel:
    if store.kind in _RECORDS:
        from vsatool.records.model import RecordsModel

        return RecordsModel(store)
    if store.kind == "te":
        from vsatool.words.tensor import TensorModel

        return TensorModel(store)
    if store.kind == "space":
        from vsatool.words.spaces import SpaceModel

        return SpaceModel(store)
    raise VsaError(f"{store.path}: is a store of the unknown kind {store.kind!r}; upgrade vsatool")
