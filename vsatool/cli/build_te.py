from typing import Any

import click

import vsatool
from vsatool.cli import building
from vsatool.cli.help import Command
from vsatool.cli.options import one_of
from vsatool.words.settings import PRUNINGS, TeSettings


@click.command(cls=Command)
@building.files
@click.option("--radius", default=3, metavar="R", show_default=True, help="How far the window reaches on each side.")
@click.option("--equal-weights", is_flag=True, help="Count a pair once at any distance, which gives true counts.")
@building.min_count
@click.option("--storage-dim", type=int, metavar="D", help="Keep only D/2 (T CF) pairs for each word. Default: all.")
@click.option(
    "--prune", type=one_of(PRUNINGS), help="Keep the strongest pairs (top, the default), or evict as the paper does."
)
@click.option(
    "--cfr-threshold", type=float, metavar="X", help="For cfr: the ratio below which a pair may go. Default: 2/D."
)
@building.text
@building.running
def command(**given: Any) -> None:
    """Build a tensor encoding (TE) model of a corpus's words.

    Takes the same INPUT as index-corpus. By default every word is bound, and English stop words are only kept out of
    lists of similar words; given --stop-words, those are left unbound, as in the paper.

    \b
    Examples:
      vsatool build-te articles.txt -o words.vsa
      vsatool build-te articles.txt -o paper.vsa --radius 1 --stop-words english \\
        --storage-dim 1000 --prune cfr
    """
    building.build(vsatool.build_te, TeSettings, given)
