"""import and export: vectors from and for other tools."""

from typing import Any

import click

import vsatool
from vsatool.cli import building, options
from vsatool.cli.options import PATH
from vsatool.cli.parsing import Command
from vsatool.cli.terminal import say
from vsatool.exchange.exporting import FORMATS


@click.command("import", cls=Command)
@click.argument("file", type=PATH)
@building.output
@click.option(
    "--keys", type=PATH, metavar="FILE", help="For .npy: a key on each line. Default: NAME.keys.txt beside it."
)
@click.option("--encoding", metavar="NAME", help="The keys' encoding. Default: UTF-8.")
@building.publishing
def import_(file: str, **given: Any) -> None:
    """Make a store of another tool's vectors.

    Reads word2vec (text or binary), GloVe, Semantic Vectors (text or binary) and .npy files. The store answers query,
    compare, senses and toefl.

    \b
    Examples:
      vsatool import glove.6B.100d.txt -o glove.vsa
      vsatool import vectors.npy --keys words.txt -o vectors.vsa
    """
    building.build(vsatool.import_vectors, file, **given)


@click.command("export", cls=Command)
@options.store
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE", help="The file, or - for standard output.")
@click.option(
    "--format",
    type=options.one_of(FORMATS),
    metavar="FORMAT",
    help=f"One of {', '.join(FORMATS)}. Default: by the suffix (.bin, .npy, .npz), else word2vec.",
)
@click.option(
    "--dim", type=int, metavar="N", help="For a TE store: the size of the dense vectors, made by SVD. Default: 300."
)
@building.public
@options.quiet
def export(store: str, output: str, format: str | None, dim: int | None, public: bool, quiet: bool) -> None:
    """Write a store's vectors for another tool.

    npy and npz come with NAME.keys.txt, which has a key on each line. npz is a TE store's sparse matrix, for SciPy.
    word2vec has bits as ±1, and complex numbers as pairs. Only what looks like an export is replaced.

    \b
    Examples:
      vsatool export words.vsa -o words.bin --dim 100
      vsatool export presidents.vsa -o presidents.txt --format semantic-vectors
    """
    exported = vsatool.export_vectors(vsatool.open(store), output, format, dim, public=public)
    if not quiet and output != "-":
        say(f"{' and '.join(exported.files)}: {exported.items:,} vectors")
