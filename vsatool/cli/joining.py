"""join, dedupe and match. The model is slow to import, so --help does not import it."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

import vsatool
from vsatool.cli import options
from vsatool.cli.options import PATH
from vsatool.cli.parsing import Command
from vsatool.cli.terminal import progress_bars, say
from vsatool.core.errors import VsaError, counted
from vsatool.results.rows import ROWS_AT_ONCE, Output, Rows, in_runs

if TYPE_CHECKING:
    from vsatool.cleaning.jobs import Job
    from vsatool.cleaning.results import Result
    from vsatool.core.parallel import Progress

_LINK_SETTINGS = ("on", "ignore", "must_match", "threshold", "one_to_one")
_CELLS_AT_ONCE = 1 << 15


def linking_options(column: str, usual_columns: str) -> Any:
    """What join and dedupe share. `column` is how an option names one."""
    must_match = "Compare this too, and never link rows that differ in it, beyond case and punctuation. Blanks pass."
    return options.together(
        click.option("--on", multiple=True, metavar=column, help=f"Compare only these. Default: {usual_columns}."),
        click.option("--ignore", multiple=True, metavar="COL", help="Print this column, but do not compare it."),
        click.option("--must-match", multiple=True, metavar=column, help=must_match),
        options.column_reading(),
        click.option("--threshold", type=float, metavar="X", help="The least probability of a link. Default: 0.5."),
        click.option("--explain", is_flag=True, help="Give each column's evidence in bits: +1 doubles the odds."),
        click.option("--review", type=PATH, metavar="FILE", help="Obey the answers in this CSV, and add questions."),
        click.option(
            "--ask",
            type=int,
            metavar="N",
            help="How many to add. If given on a terminal, they are put there. Default: 20.",
        ),
        options.output_options(),
        options.quiet,
        options.table_reading,
    )


@click.command("join", cls=Command)
@click.argument("table", type=PATH)
@click.argument("other", type=PATH)
@linking_options("COL[=OTHER_COL]", "the columns that pair up by name or by their values")
@click.option("--one-to-one", is_flag=True, help="Give each row of TABLE to at most one row of OTHER.")
@click.option("--inner", is_flag=True, help="Leave out the rows that have no match, and exit 1 if that is all.")
def join(table: str, other: str, inner: bool, output: Output, quiet: bool, **given: Any) -> bool:
    """Put each row of one table beside its row of another.

    Gives every row of OTHER, in order, beside the row of TABLE that is the same thing, or beside blanks. Typos,
    abbreviations and blanks are survived. Each table is a file, a table store, or - for standard input.

    Pairs of --on that share a column are compared as one, as in --on name=first --on name=last. --sheet is given once
    for both tables, or once for each.

    \b
    Examples:
      vsatool join customers.csv orders.xlsx -o joined.csv
      vsatool join customers.vsa orders.csv --on name=buyer --on city --inner
    """
    with _job([table, other], quiet, given) as job:
        result = job.joined(inner)
    _show(result, output, quiet)
    if inner and not len(result.rows):
        say(f"no row of {result.tables[0].name} has a match", "nothing found")
        return False
    return True


@click.command("dedupe", cls=Command)
@click.argument("tables", nargs=-1, required=True, type=PATH, metavar="TABLE...")
@linking_options("COL", "all columns")
@click.option("--unique", is_flag=True, help="Keep only the fullest row of each cluster.")
@click.option("--merge", is_flag=True, help="Give one row for each cluster, with the best of all its cells.")
@options.by_column(
    "--rule", "COL=RULE", "How to merge a column: newest:DATE_COL, first, longest, sum or all. Default: commonest.", str
)
@click.option(
    "--previous", type=PATH, metavar="FILE", help="An earlier output of every row, whose ids are kept. -o may name it."
)
def dedupe(tables: Sequence[str], previous: str | None, output: Output, quiet: bool, **given: Any) -> None:
    """Mark, drop or merge the duplicates in tables.

    Gives every row, in order, with a cluster that it shares with the rows that are the same thing, retyped. Each TABLE
    is a file, a table store, or - for standard input. Several are stacked; --sheet is given once, or once for each.

    \b
    Examples:
      vsatool dedupe customers.csv --explain
      vsatool dedupe crm.xlsx shop.csv --review answers.csv --merge -o all.xlsx
      vsatool dedupe customers.csv --previous ids.csv -o ids.csv
    """
    from vsatool.cleaning.linked_rows import MergedRows  # slow to import

    unique, merge, rule = map(given.pop, ("unique", "merge", "rule"))
    with _earlier_output(previous, output, loses_rows=unique or merge) as earlier:
        with _job(tables, quiet, given) as job:
            result, merged = job.deduped(earlier, unique, merge, rule)
        _check_not_cut_short(result.linkage.previous, earlier, output)
        _show(result, output, quiet, MergedRows(result, merged) if merged else None)


def _check_not_cut_short(changes: Mapping[str, int] | None, previous: str | None, output: Output) -> None:
    """An export that failed half way must not cost the ids of the rows that it lacks."""
    if not changes or not _is_replaced(previous, output):
        return
    if changes["gone"] > changes["kept"] + 2 * changes["new"]:
        raise VsaError(
            f"{previous}: the table has lost over half of these rows, whose ids would be forgotten; "
            "if that is meant, write to another file"
        )


def _is_replaced(previous: str | None, output: Output) -> bool:
    from vsatool.results.saving import are_one_file

    return previous is not None and output.path is not None and are_one_file(previous, output.path)


@contextmanager
def _earlier_output(previous: str | None, output: Output, loses_rows: bool) -> Iterator[str | None]:
    """If this run replaces it, it need not exist yet, and runs take turns."""
    from vsatool.store.publish import in_turn

    if previous is None or not _is_replaced(previous, output):
        yield previous
        return
    if loses_rows or output.format == "table":
        raise VsaError(f"{previous}: would lose rows that the next run needs; write this result to another file")
    with in_turn(previous):
        yield previous if os.path.exists(previous) else None


@click.command("match", cls=Command)
@options.store
@click.argument("other", required=False, type=PATH)
@options.k("The most hits for a row. Default: 10, or all with --threshold.")
@click.option("--threshold", type=float, metavar="X", help="Leave out pairs that score below X, from 0 to 1.")
@options.output_options("trec")
@options.hushing("-q")
@options.table_reading
def match(store: str, other: str | None, output: Output, **given: Any) -> bool:
    """Find the rows that are the same thing, retyped.

    Gives the store's best rows for each row of the table OTHER, or with no OTHER for each of its own. Columns pair up
    by name; typos, swapped words and blanks are survived. Columns of kind id or weight 0 are left out.

    \b
    Examples:
      vsatool match customers.vsa orders.csv -k 1 --format csv
      vsatool match customers.vsa --threshold 0.7
    """

    def answers() -> Iterator[tuple[str, vsatool.Hits]]:
        for number, hits in enumerate(vsatool.open(store).match(other, **options.supplied(given)), 1):
            for note in hits.notes:
                say(note, "warning")
            yield str(number), hits

    parts = (options.hit_rows(run, output, name_queries=True) for run in in_runs(answers()))
    any_found = output.write_chunks(output.chunk(rows, waits=output.format == "table") for rows in parts)
    if not any_found:
        remedy = "; lower --threshold" if given["threshold"] else ""
        say(f"no pair of rows is alike{remedy}", "nothing found")
    return any_found


@contextmanager
def _job(paths: Sequence[str], quiet: bool, given: dict[str, Any]) -> Iterator[Job]:
    from vsatool.cleaning.jobs import Job
    from vsatool.cli.interview import interview
    from vsatool.linkage.linking import LinkSettings

    chosen = {name: given.pop(name, None) for name in _LINK_SETTINGS}
    own = {name: given.pop(name) for name in ("explain", "review", "ask")}
    is_asked = bool(own["ask"]) and _is_on_a_terminal()
    with progress_bars(quiet or is_asked) as progress:
        settings = LinkSettings(**options.supplied(chosen), progress=progress)
        yield Job(paths, given, settings, interview=interview if is_asked else None, **own)


def _show(result: Result, output: Output, quiet: bool, merged: Rows | None = None) -> None:
    """Standard error comes last, where a long table cannot scroll it away, and even if the reader has gone."""
    try:
        with progress_bars(quiet or output.is_watched) as progress:
            output.write_parts([merged] if merged else _parts(result, output, progress), keeps_header=True)
    except BrokenPipeError:
        _report(result.summary(), quiet)
        raise
    _report(result.summary(), quiet)


def _parts(result: Result, output: Output, progress: Progress | None) -> Iterator[Rows]:
    """At least one, so that a header is written even if there are no rows."""
    from vsatool.cleaning.linked_rows import LinkedRows
    from vsatool.core.parallel import tracked

    width = sum(len(table.columns) for table in result.tables)
    length = ROWS_AT_ONCE if output.format == "table" else _CELLS_AT_ONCE // (width + 1) + 1
    starts = range(0, max(len(result.rows), 1), length)
    for start in tracked("writing", starts, len(starts), progress):
        yield LinkedRows(result, result.rows[start : start + length])


def _report(summary: Mapping[str, Any], quiet: bool) -> None:
    for note in summary["notes"]:
        say(note, "warning")
    if not quiet:
        for line in _summary_lines(summary):
            say(line)


def _summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    if "paired" in summary:
        yield f"paired: {', '.join(summary['paired'])}"
    if summary["compared"]:
        verb = "paired" if summary["clusters"] is None else "compared"
        yield f"{verb}: {', '.join(summary['compared'])}"
    if summary["roles"]:
        yield "roles: " + ", ".join(f"{column} ({role})" for column, role in summary["roles"].items())
    by_reason = defaultdict(list)
    for label, reason in summary["left_out"].items():
        by_reason[reason].append(label)
    for reason, labels in by_reason.items():
        yield f"left out ({reason}): {', '.join(labels)}"
    for name in ("previous", "review"):
        if counts := summary.get(name):
            yield f"{name}: " + ", ".join(f"{count:,} {what}" for what, count in counts.items())
    in_clusters = f" in {counted(summary['clusters'], 'cluster')}" if summary["clusters"] else ""
    rows = counted(summary["rows"], "row")
    matched, unmatched, doubtful = summary["matched"], summary["unmatched"], summary["doubtful"]
    yield f"{rows}: {matched:,} matched{in_clusters}, {unmatched:,} unmatched; {doubtful:,} doubtful"


def _is_on_a_terminal() -> bool:
    return all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
