from collections.abc import Mapping, Sequence
from typing import Any

import click

from vsatool import Hits, Index
from vsatool.cli import options
from vsatool.cli.dashes import CommandWithWords
from vsatool.cli.searching import run_search


@click.command(cls=CommandWithWords)
@options.store
@click.argument("terms", nargs=-1, metavar="WORD WORD... | COL COL")
@click.option(
    "--within", type=int, metavar="N", help="The first and last word are at most N places apart; 1 is adjacent."
)
@click.option(
    "--measure", metavar="M", help="exact (default), or from the vectors alone sp or ed. A lower ed is better."
)
@options.searching
def command(**given: Any) -> bool:
    """Find documents where words stand close, or rows where two values do.

    Documents come tightest first, and the typed order ahead of any other.

    \b
    Examples:
      vsatool proximity abstracts.vsa chronic pain
      vsatool proximity abstracts.vsa chronic pain --measure sp
      vsatool proximity presidents.vsa "Took office" "Left office"
    """
    return run_search(_search, given, label=" ".join(given["terms"]))


def _search(index: Index, terms: Sequence[str], arguments: Mapping[str, Any]) -> Hits:
    return index.proximity(*terms, **arguments)
