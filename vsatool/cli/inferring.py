"""infer. The model is slow to import, so --help does not import it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from vsatool.cli import options
from vsatool.cli.parsing import Command
from vsatool.cli.terminal import progress_bars, say
from vsatool.core.errors import counted
from vsatool.results.rows import ROWS_AT_ONCE, Output, Rows

if TYPE_CHECKING:
    from vsatool.inference.jobs import Inference


@click.command("infer", cls=Command)
@click.argument("table", type=options.PATH)
@click.argument("columns", nargs=-1, metavar="[COLUMN]...")
@click.option("--odd", is_flag=True, help="List filled cells instead, the most surprising first.")
@click.option("--fill", is_flag=True, help="Give the table with its blanks filled, and named in inferred_columns.")
@options.k("How many cells to list. Default: all blanks, or 10 odd cells.")
@click.option("--ignore", multiple=True, metavar="COL", help="Neither infer this column nor infer from it.")
@options.column_reading()
@options.output_options()
@options.quiet
@options.table_reading
def infer(
    table: str,
    columns: Sequence[str],
    ignore: Sequence[str],
    odd: bool,
    fill: bool,
    k: Any,
    output: Output,
    quiet: bool,
    **reading: Any,
) -> bool:
    """Predict cells from the rest of their rows: fill blanks, or find odd values.

    Lists the blank cells of each COLUMN, or of all, with an inferred value. A quantity has an error, within which nine
    in ten true values lie, and a category has a probability. TABLE is a file, a table store, or - for standard input.
    A column that is over half blank is inferred only if it is named.

    \b
    Examples:
      vsatool infer cars.csv weight
      vsatool infer cars.csv --odd -k 20
      vsatool infer cars.csv --fill -o filled.csv
    """
    from vsatool.inference.jobs import inferred  # slow to import

    with progress_bars(quiet) as progress:
        inference = inferred(table, columns, ignore=ignore, odd=odd, fill=fill, k=k, reading=reading, progress=progress)
    if fill:
        output.write_parts(_in_parts(inference.filled(), inference.table.kinds), keeps_header=True)
    else:
        output.write(inference.listed())
    for note in inference.table.notes:
        say(note, "warning")
    for name, reason in inference.left_out.items():
        say(f"column {name!r} was not inferred: {reason}", "warning")
    if not odd and not quiet:
        for line in _summary_lines(inference, fill):
            say(line)
    if fill or any(cell.inferred is not None for cell in inference.cells):
        return True
    is_full = not odd and not inference.cells
    say("no cell is blank; --odd checks the filled ones" if is_full else "no cell could be inferred", "nothing found")
    return False


def _in_parts(columns: Mapping[str, list[Any]], kinds: Mapping[str, Any]) -> Iterator[Rows]:
    """At least one, so that a header is written even if there are no rows."""
    from vsatool.cleaning.linked_rows import TypedRows

    size = max(map(len, columns.values()))
    for start in range(0, max(size, 1), ROWS_AT_ONCE):
        yield TypedRows({name: cells[start : start + ROWS_AT_ONCE] for name, cells in columns.items()}, kinds)


def _summary_lines(inference: Inference, fill: bool) -> Iterator[str]:
    cells = [cell for cell in inference.cells if cell.column not in inference.left_out]
    untold = Counter(cell.column for cell in cells if cell.inferred is None)
    told = [cell for cell in cells if cell.inferred is not None]
    doubtful = Counter(cell.column for cell in told if fill and not cell.is_fit_to_fill)
    for name, blanks in Counter(cell.column for cell in cells).items():
        done = blanks - untold[name] - doubtful[name]
        line = f"{name}: {done:,} of {counted(blanks, 'blank')} {'filled' if fill else 'inferred'}"
        if untold[name]:
            line += f"; for {untold[name]:,}, the rest of the row says nothing, or is unlike the known rows"
        if doubtful[name]:
            line += f"; for {doubtful[name]:,}, the guess is too unsure to fill"
        yield line
