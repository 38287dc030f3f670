from typing import Any

import click

from vsatool.cli import linking, options
from vsatool.cli.help import Command


@click.command(cls=Command)
@click.argument("table", type=options.PATH)
@click.option("--on", multiple=True, metavar="COL", help="Compare only these columns; may repeat. Default: all.")
@linking.ignore
@click.option("--unique", is_flag=True, help="Keep only the fullest row of each cluster.")
@linking.shared_options
def command(table: str, unique: bool, explain: bool, format_: str | None, quiet: bool, **given: Any) -> None:
    """Mark or drop the duplicates in a table.

    Gives every row, in order, with a cluster that it shares with the rows that are the same thing, retyped. TABLE is a
    file, a table store, or - for standard input.

    \b
    Examples:
      vsatool dedupe customers.csv --explain
      vsatool dedupe people.xlsx --ignore notes --unique --format csv > clean.csv
    """
    from vsatool.linkage.results import Deduped  # slow to import

    result = Deduped(*linking.linked([table], quiet, given), explain, unique)
    linking.show(result, format_, quiet)
