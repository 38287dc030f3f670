from typing import Any

import click

from vsatool.cli import options
from vsatool.cli.searching import run_search


@click.command()
@options.store
@click.argument("terms", nargs=-1, metavar="[WORD]...")
@click.option(
    "--like", metavar="KEY", help="Find what is like this row or document. A row also takes COL=VALUE or row=N."
)
@click.option("--near", multiple=True, metavar="COL=VALUE", help="Tables: prefer rows near this value.")
@click.option("--high", multiple=True, metavar="COL", help="Tables: prefer high values.")
@click.option("--low", multiple=True, metavar="COL", help="Tables: prefer low values.")
@click.option("--expand", is_flag=True, help="Corpora: add words drawn from the best hits, and search again.")
@click.option("--explain", is_flag=True, help="Give each column's, word's or context's share of a score.")
@click.option(
    "--measure",
    metavar="M",
    help="Tables and corpora: exact (default), or from the vectors alone hamming or cosine. "
    "TE stores: ppmi (default), preceding, succeeding, syntagmatic, paradigmatic, hal.",
)
@click.option("--one-pole", is_flag=True, help="With --high or --low on vectors: the paper's α alone, not α − ω.")
@options.searching
def command(**given: Any) -> bool:
    """Find the rows, documents or words that best fit a query.

    \b
    Examples:
      vsatool query presidents.vsa --like Lincoln
      vsatool query presidents.vsa --near Born=1800 --measure hamming
      vsatool query books.vsa "sea voyage" --near price=20 --where 'year>=1990'
      vsatool query words.vsa president --measure preceding
    """
    label = [*given["terms"], *([given["like"]] if given["like"] else []), *given["near"]]
    label += [f"{end} {name}" for end in ("high", "low") for name in given[end]]
    return run_search(
        lambda index, terms, rest: index.query(" ".join(terms), **rest), given, " ".join(label or given["where"])
    )
