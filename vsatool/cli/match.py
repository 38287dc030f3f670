from itertools import islice
from typing import Any

import click

import vsatool
from vsatool.cli import options
from vsatool.cli.answers import NamedHits
from vsatool.cli.help import Command
from vsatool.cli.output import Output
from vsatool.cli.terminal import say
from vsatool.cli.tuning import tune_for_threads

_ROWS_AT_ONCE = 256


@click.command(cls=Command)
@options.store
@click.argument("other", required=False, type=options.PATH)
@click.option("-k", type=int, metavar="N", help="The most hits for a row. Default: 10, or all with --threshold.")
@click.option("--threshold", type=float, metavar="X", help="Leave out pairs that score below X, from 0 to 1.")
@options.format_option("trec")
@options.table_reading
@options.encoding
def command(store: str, other: str | None, format_: str | None, **given: Any) -> bool:
    """Find the rows that are the same thing, retyped.

    Gives the store's best rows for each row of the table OTHER, or with no OTHER for each of its own. Columns pair up
    by name; typos, swapped words and blanks are survived.

    \b
    Examples:
      vsatool match customers.vsa orders.csv -k 1 --format csv
      vsatool match customers.vsa --threshold 0.7
    """
    tune_for_threads()
    output = Output(format_, name_queries=True)
    matches = vsatool.open(store).match(other, **given)
    answers = (NamedHits(str(number), hits) for number, hits in enumerate(matches, 1))
    any_found = False
    while run := list(islice(answers, _ROWS_AT_ONCE)):
        for answer in run:
            for note in answer.hits.notes:
                say(note, "warning")
            if answer.hits:
                any_found = True
        output.add(output.piece(run))
    output.close()
    if not any_found:
        remedy = "; lower --threshold" if given["threshold"] else ""
        say(f"no pair of rows is alike{remedy}", "nothing found")
    return any_found
