"""What the builds of a table and of a corpus share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

import msgspec
import numpy as np

from vsatool.algebra import ArraySpace, BaseVectors, make_space
from vsatool.analysis.terms import Analyzer
from vsatool.build.job import Job
from vsatool.build.options import RunOptions
from vsatool.build.session import Recipe
from vsatool.columns.centuries import has_come_round
from vsatool.columns.profile import EarlierYears, Profile
from vsatool.core.errors import VsaError
from vsatool.records.base_vectors import base_of, recorded, write_base
from vsatool.records.building.cells import CellsBuild
from vsatool.records.building.hashes import count_changes
from vsatool.records.building.schema import Schema
from vsatool.records.settings import RecordSettings
from vsatool.records.stored import Records
from vsatool.store.reader import Contents, Store

if TYPE_CHECKING:
    from vsatool.records.building.meaning import MeaningBuild

SomeSettings = TypeVar("SomeSettings", bound=RecordSettings)


class Encoding(NamedTuple, Generic[SomeSettings]):
    """All that decides a record's words and vector, besides the record."""

    settings: SomeSettings
    analyzer: Analyzer
    base: BaseVectors | None

    def space(self) -> ArraySpace:
        return make_space(self.settings.field, self.settings.dim, self.settings.seed, self.base)


class RecordsBuild(ABC, Generic[SomeSettings]):
    KIND: ClassVar[str]

    def __init__(self, job: Job, encoding: Encoding[SomeSettings], meaning: "MeaningBuild | None") -> None:
        self._job = job
        self._encoding = encoding
        self._settings = encoding.settings
        self._meaning = meaning
        self._cells = CellsBuild(job)

    @abstractmethod
    def run(self) -> Contents: ...

    @classmethod
    def recipe(
        cls, settings: SomeSettings, run: RunOptions, stack: Any, stop_words: frozenset[str], keeps_times: bool = False
    ) -> Recipe:
        """`stack` has the user's base vectors, if there are any."""
        analyzer = Analyzer.for_search(stop_words, settings.stem)
        encoding = Encoding(settings, analyzer, base_of(stack, settings, analyzer))
        fixed = analyzer.settings() | recorded(encoding.base)
        if settings.meaning:  # a build without it imports nothing from meaning/
            from vsatool.meaning.choosing import choose_model
            from vsatool.records.building.meaning import MeaningBuild

            chosen = choose_model(settings.encoder, run.announce)
            fixed["encoder_model"] = msgspec.json.decode(msgspec.json.encode(chosen.model))

        def body(job: Job) -> Contents:
            write_base(job.writer, encoding.base)
            meaning = MeaningBuild(job, chosen, keeps_source=not settings.vectors_only) if settings.meaning else None
            return cls(job, encoding, meaning).run()

        return Recipe(cls.KIND, settings, fixed, body, count_changes, keeps_times)

    def _schema(self, profiles: Mapping[str, Profile], suggests_decimal_comma: bool) -> Schema:
        if self._job.old_store is not None:
            with suppress(VsaError):  # the store may be damaged anywhere
                _recall_years(profiles, self._job.old_store)
        return Schema(profiles, self._settings, suggests_decimal_comma, self._job.notes)


def _recall_years(profiles: Mapping[str, Profile], store: Store) -> None:
    """Two-digit years are read by the clock, so a rebuild starts from the last reading, and no row changes century."""
    for column in store.summary().get("columns", ()):
        name, years = column["name"], tuple(column.get("full_years", ()))
        if name in profiles:
            days = _days_by_year(store, name, list(filter(has_come_round, years)))
            profiles[name].earlier = EarlierYears(years, tuple(column.get("century_old_days", ())), days)


def _days_by_year(store: Store, name: str, years: list[int]) -> dict[int, list[int]]:
    """The days since 1970 on which the column has a date in each of these years, if the store has its cells."""
    if not years:
        return {}
    cells = Records(store).fields[name].cells
    if not cells.is_kept:
        return {}
    seconds = np.concatenate([cells.values(segment) for segment in cells.segments])
    days = np.unique(seconds[~np.isnan(seconds)] // 86_400).astype(np.int64)
    their_years = days.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970
    return {year: days[their_years == year].tolist() for year in years}
