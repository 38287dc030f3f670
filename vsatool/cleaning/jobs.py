"""A whole run of `join` or `dedupe`, from tables and answers to decisions, for the shell and for Python."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

from vsatool.cleaning.answers import Answer
from vsatool.cleaning.linker import Linker
from vsatool.cleaning.merging import Merged, checked_rules
from vsatool.cleaning.previous import Updater, read_previous
from vsatool.cleaning.results import Result
from vsatool.cleaning.review import Review
from vsatool.cleaning.stacking import stacked
from vsatool.core import limits
from vsatool.core.errors import VsaError, setting
from vsatool.core.parallel import Progress
from vsatool.linkage.linking import Linkage, LinkSettings
from vsatool.linkage.sources import paths_among, read_tables
from vsatool.linkage.tables import Table
from vsatool.readers.settings import by_column

Interview = Callable[[Review, Linker | Updater, int], None]  # puts up to so many questions to the user


@dataclass(frozen=True)
class Job:
    sources: Sequence[Any]
    reading: Mapping[str, Any]
    settings: LinkSettings
    explain: bool = False
    review: str | os.PathLike[str] | None = None
    ask: int | None = None
    interview: Interview | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.review is not None and not isinstance(self.review, str | os.PathLike):
            raise VsaError(f"{setting('review')} must be the path of a CSV file, not {type(self.review).__name__!r}")
        if self.ask is not None and self.review is None:
            raise VsaError(f"{setting('ask')} needs {setting('review')}, a file for the questions and answers")
        limits.check("ask", self.ask or 0, 0, 10_000)


@dataclass(frozen=True, kw_only=True)
class Keeping:
    """Which rows `dedupe` gives back."""

    unique: bool = False
    merge: bool = False
    rule: Any = field(default_factory=dict)  # by column


def joined(job: Job, inner: bool) -> Result:
    tables = read_tables(job.sources, job.reading, job.progress)
    linkage = _reviewed(job, tables, partial(Linker, tables, job.settings, progress=job.progress))
    return Result(tables, linkage, job.explain, inner)


def deduped(job: Job, previous: Any, keeping: Keeping) -> tuple[Result, Merged | None]:
    if keeping.merge and (keeping.unique or job.explain):
        other = setting("unique" if keeping.unique else "explain")
        raise VsaError(f"{setting('merge')} makes a new row for each cluster, and so cannot go with {other}")
    if keeping.rule and not keeping.merge:
        raise VsaError(f"{setting('rule')} needs {setting('merge')}")
    table = stacked(read_tables(job.sources, job.reading, job.progress, "dedupe"))
    rules = checked_rules(table, by_column("rule", keeping.rule or {}))
    if previous is None:
        linkage = _reviewed(job, [table], partial(Linker, [table], job.settings, progress=job.progress))
    else:
        earlier = read_previous(previous, table)
        linkage = _reviewed(job, [table], partial(Updater, table, earlier, job.settings, progress=job.progress))
    merged = Merged(table, linkage.decisions.partners, rules) if keeping.merge else None
    return Result([table], linkage, job.explain, keeping.unique), merged


def _reviewed(job: Job, tables: Sequence[Table], linker_for: Callable[[Sequence[Answer]], Linker | Updater]) -> Linkage:
    if job.review is None:
        return linker_for(()).linkage(())
    review = Review(os.fspath(job.review), tables, paths_among(job.sources))
    count = 20 if job.ask is None else job.ask
    answers = review.answers
    linker = linker_for(answers)
    if job.interview:
        job.interview(review, linker, count)
        answers = review.answers
        linker = linker_for(answers)  # which may now have more rows to link, or equal ones to tell apart
    else:
        review.add(list(islice(linker.questions(answers, review.listed), count)), linker.compared)
    linkage = linker.linkage(answers)
    counts = {"answered": len(answers), "unanswered": len(review.unanswered)}
    return replace(linkage, notes=[*review.notes, *linkage.notes], review=counts)
