"""What join and dedupe share: options, the run and its summary. The model is slow to import, so --help does not."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from vsatool.cli import options
from vsatool.cli.terminal import progress_bars, say
from vsatool.cli.tuning import tune_for_threads
from vsatool.core.messages import counted

if TYPE_CHECKING:
    from vsatool.linkage.linking import Linkage
    from vsatool.linkage.results import Result, Summary
    from vsatool.linkage.tables import Table

_LINK_SETTINGS = ("on", "ignore", "threshold", "one_to_one")  # the other options are for reading

ignore = click.option("--ignore", multiple=True, metavar="COL", help="Do not compare this column; may repeat.")
shared_options = options.together(
    click.option("--threshold", default=0.5, metavar="P", show_default=True, help="The least probability of a link."),
    click.option("--explain", is_flag=True, help="Give each column's evidence for or against, in bits."),
    options.format_option(),
    click.option("-q", "--quiet", is_flag=True, help="Print no summary or progress."),
    options.row_reading,
    click.option(
        "--sheet",
        multiple=True,
        metavar="NAME",
        help="The sheet of a workbook; once for all tables, or once for each. Default: the first visible table.",
    ),
    options.encoding,
)


def linked(paths: Sequence[str], quiet: bool, given: Mapping[str, Any]) -> tuple[list[Table], Linkage]:
    from vsatool.linkage.linking import LinkSettings, link
    from vsatool.linkage.sources import read_tables

    tune_for_threads()
    settings = LinkSettings(**{name: value for name, value in given.items() if name in _LINK_SETTINGS})
    reading = {name: value for name, value in given.items() if name not in _LINK_SETTINGS}
    with progress_bars(quiet) as progress:
        tables = read_tables(paths, reading, progress)
        return tables, link(tables, settings, progress)


def show(result: Result, format_: str | None, quiet: bool) -> None:
    """Standard error comes last, where a long table cannot scroll it away, and even if the reader has gone."""
    from vsatool.cli.linked_rows import write_rows

    try:
        with progress_bars(quiet or sys.stdout.isatty()) as progress:
            write_rows(result, format_, progress)
        sys.stdout.flush()
    except BrokenPipeError:
        _report(result.summary(), quiet)
        raise
    _report(result.summary(), quiet)


def _report(summary: Summary, quiet: bool) -> None:
    for note in summary.notes:
        say(note, "warning")
    if not quiet:
        for line in _summary_lines(summary):
            say(line)


def _summary_lines(summary: Summary) -> Iterator[str]:
    if summary.compared:
        verb = "paired" if summary.clusters is None else "compared"
        yield f"{verb}: {', '.join(summary.compared)}"
    by_reason = defaultdict(list)
    for label, reason in summary.left_out.items():
        by_reason[reason].append(label)
    for reason, labels in by_reason.items():
        yield f"left out ({reason}): {', '.join(labels)}"
    matched = f"{summary.matched:,} matched"
    if summary.clusters:
        matched += f" in {counted(summary.clusters, 'cluster')}"
    yield f"{counted(summary.rows, 'row')}: {matched}, {summary.unmatched:,} unmatched; {summary.doubtful:,} doubtful"
