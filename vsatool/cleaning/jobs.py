"""A whole run of `join` or `dedupe`, from tables and answers to decisions, for the shell and for Python."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from vsatool.cleaning.merging import Merged, checked_rules
from vsatool.cleaning.previous import Updater, read_previous
from vsatool.cleaning.results import Result
from vsatool.cleaning.review import Review
from vsatool.cleaning.stacking import stacked
from vsatool.core import limits
from vsatool.core.errors import VsaError, setting
from vsatool.linkage.linking import Linkage, Linker, LinkSettings
from vsatool.linkage.sources import paths_among, read_tables
from vsatool.linkage.tables import Table
from vsatool.readers.settings import by_column


@dataclass(frozen=True)
class Job:
    sources: Sequence[Any]
    reading: Mapping[str, Any]
    settings: LinkSettings
    explain: bool = False
    review: str | os.PathLike[str] | None = None
    ask: int | None = None
    interview: Callable[[Review, Linker, int], None] | None = None  # puts up to so many questions to the user

    def __post_init__(self) -> None:
        if self.review is not None and not isinstance(self.review, str | os.PathLike):
            raise VsaError(f"{setting('review')} must be the path of a CSV file, not {type(self.review).__name__!r}")
        if self.ask is not None and self.review is None:
            raise VsaError(f"{setting('ask')} needs {setting('review')}, a file for the questions and answers")
        limits.check("ask", self.ask or 0, 0, 10_000)

    def joined(self, inner: bool) -> Result:
        tables = read_tables(self.sources, self.reading, self.settings.progress)
        return Result(tables, self._reviewed(tables, partial(Linker, tables, self.settings)), self.explain, inner)

    def deduped(self, previous: Any, unique: bool, merge: bool, rule: Any) -> tuple[Result, Merged | None]:
        if merge and (unique or self.explain):
            other = setting("unique" if unique else "explain")
            raise VsaError(f"{setting('merge')} makes a new row for each cluster, and so cannot go with {other}")
        if rule and not merge:
            raise VsaError(f"{setting('rule')} needs {setting('merge')}")
        table = stacked(read_tables(self.sources, self.reading, self.settings.progress, "dedupe"))
        rules = checked_rules(table, by_column("rule", rule))
        if previous is None:
            linkage = self._reviewed([table], partial(Linker, [table], self.settings))
        else:
            linkage = self._reviewed([table], partial(Updater, table, read_previous(previous, table), self.settings))
        merged = Merged(table, linkage.decisions.partners, rules) if merge else None
        return Result([table], linkage, self.explain, unique), merged

    def _reviewed(self, tables: Sequence[Table], linker_under: Callable[..., Linker]) -> Linkage:
        """`linker_under` takes the answers."""
        if self.review is None:
            return linker_under(()).linkage()
        review = Review(os.fspath(self.review), tables, paths_among(self.sources), self.settings.ignore)
        count = 20 if self.ask is None else self.ask
        answers = review.answers
        linker = linker_under(answers)
        if self.interview:
            self.interview(review, linker, count)
            answers = review.answers
            linker = linker_under(answers)  # which may now have more rows to link, or equal ones to tell apart
        else:
            review.add(list(islice(linker.questions(answers, review.listed), count)), linker.compared)
        linkage = linker.linkage(answers)
        linkage.notes[:0] = review.notes
        linkage.review = {"answered": len(answers), "unanswered": len(review.unanswered)}
        return linkage
