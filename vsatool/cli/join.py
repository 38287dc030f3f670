from typing import Any

import click

from vsatool.cli import linking, options
from vsatool.cli.help import Command
from vsatool.cli.terminal import say


@click.command(cls=Command)
@click.argument("table", type=options.PATH)
@click.argument("other", type=options.PATH)
@click.option(
    "--on",
    multiple=True,
    metavar="COL[=OTHER_COL]",
    help="Compare only these columns; may repeat. Default: those that pair up by name or by their values.",
)
@linking.ignore
@click.option("--one-to-one", is_flag=True, help="Give each row of TABLE to at most one row of OTHER.")
@click.option("--inner", is_flag=True, help="Leave out the rows that have no match.")
@linking.shared_options
def command(table: str, other: str, inner: bool, explain: bool, format_: str | None, quiet: bool, **given: Any) -> bool:
    """Put each row of one table beside its row of another.

    Gives every row of OTHER, in order, beside the row of TABLE that is the same thing, or beside blanks. Typos,
    abbreviations and blanks are survived. Each table is a file, a table store, or - for standard input.

    \b
    Examples:
      vsatool join customers.csv orders.xlsx --format csv > joined.csv
      vsatool join customers.vsa orders.csv --on name=buyer --on city --inner
    """
    from vsatool.linkage.results import Joined  # slow to import

    result = Joined(*linking.linked([table, other], quiet, given), explain, inner)
    linking.show(result, format_, quiet)
    if inner and not len(result.rows):
        say(f"no row of {result.tables[0].name} has a match", "nothing found")
        return False
    return True
