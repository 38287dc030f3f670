"""The commands that build a store from tables or text. Their defaults are those of the library's settings."""

import csv
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

import vsatool
from vsatool.algebra import FIELDS
from vsatool.build.session import BuildReport
from vsatool.cli import options
from vsatool.cli.info import column_lines, headline, meaning_line
from vsatool.cli.options import PATH, by_column, one_of, together
from vsatool.cli.parsing import Command
from vsatool.cli.terminal import progress_bars, say
from vsatool.columns.encoding import STYLES
from vsatool.columns.graded import SCALES
from vsatool.readers.settings import UNITS
from vsatool.words.settings import MODELS, PRUNINGS

output = click.option("-o", "--output", required=True, type=PATH, metavar="STORE", help="The store to write.")
files = together(click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT..."), output)
seed = click.option("--seed", type=int, metavar="N", help="Chooses the random vectors. Default: 0.")
public = click.option(
    "--public", is_flag=True, help="Let the umask alone decide who may read the output, even if a source is private."
)
min_count = click.option("--min-count", type=int, metavar="N", help="Leave out rarer words. Default: 2.")
stem = click.option(
    "--stem",
    type=str.lower,
    metavar="LANGUAGE",
    help="The Snowball language in which a word has other forms, or none. Default: english.",
)

records = together(
    click.option("--ignore", multiple=True, metavar="COL", help="Leave a column out of the store altogether."),
    options.column_reading(),
    by_column("--missing", "COL=VALUES", "What means 'no value', with spaces between, or none. Default: guessed."),
    click.option("--latest-year", type=int, metavar="YEAR", help="Settles years of two digits: none lies after this."),
    stem,
    click.option(
        "--meaning",
        is_flag=True,
        help="Also search by meaning. Needs vsatool[meaning]; fetches a model of 24 MB, once.",
    ),
    click.option(
        "--encoder",
        metavar="NAME|FOLDER",
        help="A sentence encoder on Hugging Face or in a folder; implies --meaning. Default: Xenova/all-MiniLM-L6-v2.",
    ),
    click.option("--field", type=one_of(list(FIELDS)), help="The elements, of 1 bit, 4 or 8 bytes. Default: binary."),
    click.option(
        "--dim", type=int, metavar="N", help="The vectors' size; for binary, a multiple of 64. Default: 1024."
    ),
    seed,
    click.option(
        "--vectors-only",
        is_flag=True,
        help="Keep no cells or text. That rules out exact scores, snippets, operators, --where, --within, --expand, "
        "concordance, vocabulary, join, dedupe and match.",
    ),
)

text = together(
    click.option("--unit", type=one_of(UNITS), help="What a document is. Default: told from the input."),
    click.option(
        "--stop-words", type=PATH, metavar="english|none|FILE", help="Words that carry no topic. Default: english."
    ),
    click.option(
        "--key",
        "--id-field",
        "id_field",
        metavar="COL",
        help="What labels a record of JSON Lines or CSV. Default: id, else the line's number.",
    ),
    click.option("--text-field", multiple=True, metavar="COL", help="The text in JSON Lines or CSV. Default: text."),
    click.option(
        "--exclude", multiple=True, metavar="GLOB", help="Leave out what this matches in a folder, as in .gitignore."
    ),
)

publishing = together(
    click.option("--wait", is_flag=True, help="Wait for another build of the store, instead of exiting 75."),
    click.option(
        "--force",
        is_flag=True,
        help="Build even if the store is up to date, a folder is now empty, or an earlier --ignore, --exclude or "
        "--meaning is left out.",
    ),
    public,
    options.quiet,
)

running = together(
    options.table_reading,
    click.option(
        "--jobs",
        type=int,
        metavar="N",
        help="Shards to work on at once. Default: one a core, up to 16; on a cluster, two for each worker thread.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run the shards on this Dask cluster."),
    publishing,
)


def _split_lists(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[list[str]]:
    """Splits each value as a line of CSV, so that a name with a comma can be quoted."""
    return list(csv.reader(values, skipinitialspace=True))


@click.command("index-table", cls=Command)
@files
@click.option(
    "--key", metavar="COL", help="What labels a row. It is compared only if --type names it. Default: the row's number."
)
@records
@click.option(
    "--same-scale",
    multiple=True,
    metavar="COL,COL,...",
    callback=_split_lists,
    help="Give columns one range, which the measures sp and ed between them need.",
)
@by_column("--scale", "COL=SCALE", f"How distances are taken: {', '.join(SCALES)}. Default: linear.")
@by_column(
    "--weight", "COL=W", "How much a column counts; 0 keeps it out of --like and the vectors. Default: 1.", float
)
@click.option(
    "--cell-vectors",
    type=one_of(STYLES),
    help="With full, each column owns its bits of a row. The others bundle the columns, as the paper does; "
    "elemental gives each value a random vector. Default: full.",
)
@running
def index_table(**given: Any) -> None:
    """Index the rows of CSV, JSON, JSON Lines, Excel or Parquet files.

    Column kinds are inferred and printed. INPUT may be compressed, or - for standard input. Several files or sheets
    must hold the same columns, in any order.

    \b
    Examples:
      vsatool index-table presidents.csv -o presidents.vsa --key Name
      vsatool index-table books.csv -o books.vsa --scale price=log --weight year=2
    """
    build(vsatool.index_table, **given)


@click.command("index-corpus", cls=Command)
@files
@text
@records
@click.option("--max-count", type=int, metavar="N", help="Leave words that occur more often out of the vectors.")
@click.option("--no-positions", is_flag=True, help="Make plain Random Indexing vectors, which rules out sp and ed.")
@running
def index_corpus(no_positions: bool, **given: Any) -> None:
    """Index documents, to search by words and by their nearness.

    INPUT is a folder or several files (a document a file), a mailbox (a document a message), one text file (a document
    a line or paragraph), JSON Lines or CSV; compressed or not; or - for standard input. A file has the fields path,
    title, type, size and modified; mail also has from, to, subject and date. A record's other keys or columns become
    its fields, which options call COL. A workbook gives one sheet. In a folder, a file that cannot be read is skipped
    and reported.

    \b
    Examples:
      vsatool index-corpus notes/ -o notes.vsa
      vsatool index-corpus ~/Documents -o documents.vsa \\
        --exclude node_modules --exclude '*.log'
      vsatool index-corpus abstracts.jsonl.xz -o abstracts.vsa
    """
    build(partial(vsatool.index_corpus, positions=not no_positions), **given)


@click.command("build-te", cls=Command)
@files
@click.option("--radius", type=int, metavar="R", help="The window's reach on each side, up to 100. Default: 3.")
@click.option("--order", type=int, metavar="N", help="3 also keeps triples, for better synonyms and gaps. Default: 2.")
@stem
@click.option(
    "--equal-weights", is_flag=True, help="Count a pair once at any distance, for true counts. Not with --prune cfr."
)
@min_count
@click.option("--storage-dim", type=int, metavar="D", help="Keep D/2 pairs, and triples, for each word. Default: all.")
@click.option(
    "--prune",
    type=one_of(PRUNINGS),
    help="With --storage-dim: keep the strongest pairs, or evict as the paper does, on one core. Default: top.",
)
@click.option(
    "--cfr-threshold", type=float, metavar="X", help="For cfr: the ratio below which a pair may go. Default: 2/D."
)
@text
@running
def build_te(**given: Any) -> None:
    """Build a tensor encoding (TE) model of a corpus's words.

    Takes the same INPUT as index-corpus. By default every word is bound, and English stop words are only kept out of
    lists of similar words; given --stop-words, those are left unbound, as in the paper.

    \b
    Examples:
      vsatool build-te articles.txt -o words.vsa
      vsatool build-te articles.txt -o paper.vsa --radius 1 --stop-words english \\
        --storage-dim 1000 --prune cfr
    """
    build(vsatool.build_te, **given)


@click.command("build-space", cls=Command)
@files
@click.option(
    "--model", required=True, type=one_of(list(MODELS)), help="Random Indexing, its permuted form, BEAGLE or LSA."
)
@click.option("--dim", type=int, metavar="N", help="The vectors' size. Default: 2000; beagle 2048; lsa 300.")
@click.option(
    "--radius",
    type=int,
    metavar="R",
    help="The window's reach on each side, up to 100, or 7 for beagle. Not for lsa. Default: 5; beagle 2.",
)
@seed
@min_count
@text
@running
def build_space(**given: Any) -> None:
    """Build one of the word spaces that the TE paper compares with.

    Takes the same INPUT as index-corpus. HAL needs no build of its own: it is --measure hal on a TE store.

    \b
    Examples:
      vsatool build-space articles.txt -o beagle.vsa --model beagle
      vsatool build-space articles.txt -o lsa.vsa --model lsa --dim 100
    """
    build(vsatool.build_space, **given)


def build(function: Callable[..., BuildReport], inputs: Any, output: str, quiet: bool, **given: Any) -> None:
    """Runs a build of one file or several, with the options that were given as its keywords."""
    source = inputs if isinstance(inputs, str) else list(map(Path, inputs))
    with progress_bars(quiet) as progress:
        outcome = function(source, output, **options.supplied(given), progress=progress, announce=say)
    if not quiet:
        for line in _summary(outcome, output):
            say(line)
    for warning in outcome.new_warnings if quiet else outcome.warnings:
        say(warning, "warning")


def _summary(outcome: BuildReport, store: str) -> list[str]:
    if not outcome.built:
        return [f"{store}: up to date"]
    lines = [f"{store}: {headline(outcome.info)}"]
    if outcome.changes is not None:
        added, changed, removed = outcome.changes
        lines.append(f"since the last build: {added:,} added, {changed:,} changed, {removed:,} removed")
    if "meaning" in outcome.info:
        lines.append(meaning_line(outcome.info))
    if outcome.info.get("columns"):
        lines += column_lines(vsatool.open(store), sys.stderr.isatty())
    return lines
