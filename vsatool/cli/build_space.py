from typing import Any

import click

import vsatool
from vsatool.cli import building
from vsatool.cli.help import Command
from vsatool.cli.options import one_of
from vsatool.words.settings import MODELS, SpaceSettings


@click.command(cls=Command)
@building.files
@click.option(
    "--model", required=True, type=one_of(list(MODELS)), help="Random Indexing, its permuted form, BEAGLE or LSA."
)
@click.option("--dim", type=int, metavar="N", help="The vectors' size. Default: 2000; beagle 2048; lsa 300.")
@click.option("--radius", type=int, metavar="R", help="How far the window reaches on each side. Default: 5; beagle 2.")
@building.seed
@building.min_count
@building.text
@building.running
def command(**given: Any) -> None:
    """Build one of the word spaces that the TE paper compares with.

    Takes the same INPUT as index-corpus. HAL needs no build of its own: it is --measure hal on a TE store.

    \b
    Examples:
      vsatool build-space articles.txt -o beagle.vsa --model beagle
      vsatool build-space articles.txt -o lsa.vsa --model lsa --dim 100
    """
    building.build(vsatool.build_space, SpaceSettings, given)
