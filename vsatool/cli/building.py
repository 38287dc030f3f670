"""The commands that build a store from tables or text."""

import csv
import pathlib
import sys
from collections.abc import Callable
from typing import Any

import click

import vsatool
from vsatool.algebra import FIELDS
from vsatool.build.session import BuildReport
from vsatool.cli import options
from vsatool.cli.info import column_lines, headline, meaning_line
from vsatool.cli.options import COLUMN_AND_NAME, PATH, as_dict, one_of, together
from vsatool.cli.parsing import Command
from vsatool.cli.terminal import progress_bars, say
from vsatool.cli.tuning import tune_for_threads
from vsatool.columns.encoding import STYLES
from vsatool.columns.graded import SCALES
from vsatool.columns.kinds import kind_names
from vsatool.readers.settings import UNITS
from vsatool.words.settings import MODELS, PRUNINGS


def _lower_case(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    return None if name is None else name.lower()


output = click.option("-o", "--output", required=True, type=PATH, metavar="STORE", help="The store to write.")
files = together(click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT..."), output)
seed = click.option("--seed", default=0, metavar="N", show_default=True, help="Chooses the random vectors.")
public = click.option(
    "--public", is_flag=True, help="Let the umask alone decide who may read the output, even if a source is private."
)
min_count = click.option("--min-count", default=2, metavar="N", show_default=True, help="Leave out rarer words.")

column_kinds = together(
    click.option(
        "--type",
        multiple=True,
        type=COLUMN_AND_NAME,
        callback=as_dict,
        metavar="COL=KIND",
        help=f"One of {', '.join(kind_names())}.",
    ),
    options.role,
    click.option("--date-order", type=one_of(["dmy", "mdy", "ymd"]), help="Settles 1/2/2020 and 21-03-15."),
    click.option("--decimal", type=one_of(["point", "comma"]), help="Settles numbers such as 1,200."),
    click.option(
        "--missing",
        multiple=True,
        type=COLUMN_AND_NAME,
        callback=as_dict,
        metavar="COL=VALUES",
        help="What means 'no value', with spaces between, or none. Default: far-off codes, and the table's NA.",
    ),
    click.option("--latest-year", type=int, metavar="YEAR", help="Settles years of two digits: none lies after this."),
)

graded = together(
    click.option(
        "--stem",
        metavar="LANGUAGE",
        callback=_lower_case,
        help="The language in which a word finds its other forms, or none.  [default: english]",
    ),
    click.option(
        "--field", type=one_of(list(FIELDS)), default="binary", show_default=True, help="The vectors' elements."
    ),
    click.option(
        "--dim", default=1024, metavar="N", show_default=True, help="The vectors' size; for binary, a multiple of 64."
    ),
    seed,
    click.option("--vectors-only", is_flag=True, help="Keep only keys and vectors: small, but with no exact answers."),
)

meaning = together(
    click.option(
        "--meaning", is_flag=True, help="Also search by meaning. Slower to build; fetches a model of 24 MB, once."
    ),
    click.option(
        "--encoder",
        metavar="NAME|FOLDER",
        help="Another sentence encoder, from the Hugging Face hub or a folder. Implies --meaning.",
    ),
)

text = together(
    click.option("--unit", type=one_of(UNITS), help="What a document is. Default: told from the input."),
    click.option(
        "--stop-words", type=PATH, metavar="english|none|FILE", help="Words that carry no topic. Default: english."
    ),
    click.option(
        "--id-field", metavar="NAME", help="The key in JSON Lines or CSV. Default: id, else the line's number."
    ),
    click.option(
        "--text-field", multiple=True, metavar="NAME", help="The text in JSON Lines or CSV; may repeat. Default: text."
    ),
    click.option(
        "--exclude", multiple=True, metavar="GLOB", help="Leave out what this matches in a folder, as in .gitignore."
    ),
    options.table_reading,
)

publishing = together(
    options.encoding,
    click.option("--wait", is_flag=True, help="Wait for another build of the store, instead of exiting 75."),
    click.option(
        "--force",
        is_flag=True,
        help="Build even if the store is up to date, or an option or a folder has gone missing.",
    ),
    public,
    click.option("-q", "--quiet", is_flag=True, help="Print nothing but warnings and errors."),
)

running = together(
    click.option(
        "--jobs", type=int, metavar="N", help="How many shards to work on at once. Default: one a core, up to 16."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run the shards on this Dask cluster."),
    publishing,
)


def _split_lists(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[list[str]]:
    """Splits each value as a line of CSV, so that a name with a comma can be quoted."""
    return list(csv.reader(values, skipinitialspace=True))


@click.command("index-table", cls=Command)
@files
@click.option("--key", metavar="COL", help="The column that labels a row. Default: the row's number.")
@click.option("--ignore", multiple=True, metavar="COL", help="Leave a column out of the store altogether.")
@column_kinds
@click.option(
    "--same-scale", multiple=True, metavar="COL,COL,...", callback=_split_lists, help="Give columns one range."
)
@click.option(
    "--scale",
    multiple=True,
    type=COLUMN_AND_NAME,
    callback=as_dict,
    metavar="COL=SCALE",
    help=f"One of {', '.join(SCALES)}.",
)
@options.weight("How much a column counts. Default: 1.")
@click.option(
    "--cell-vectors",
    type=one_of(STYLES),
    default="full",
    help="The paper's baselines, which bundle the columns: 'paper' as it has them; 'elemental' with random values.",
)
@options.table_reading
@meaning
@graded
@running
def index_table(**given: Any) -> None:
    """Index the rows of CSV, JSON, JSON Lines, Excel or Parquet files.

    Column kinds are inferred and printed. INPUT may be compressed, or - for standard input.

    \b
    Examples:
      vsatool index-table presidents.csv -o presidents.vsa --key Name
      vsatool index-table books.csv -o books.vsa --scale price=log --weight year=2
    """
    build(vsatool.index_table, given)


@click.command("index-corpus", cls=Command)
@files
@text
@click.option("--ignore", multiple=True, metavar="FIELD", help="Leave a field out of the store altogether.")
@column_kinds
@click.option("--max-count", type=int, metavar="N", help="Leave words that occur more often out of the vectors.")
@click.option("--no-positions", is_flag=True, help="Make conventional Random Indexing vectors, without positions.")
@meaning
@graded
@running
def index_corpus(no_positions: bool, **given: Any) -> None:
    """Index documents, to search by words and by their nearness.

    INPUT is a folder or several files (a document a file), a mailbox (a document a message), one text file (a document
    a line or paragraph), JSON Lines or CSV; compressed or not; or - for standard input. A file has the fields path,
    title, type, size and modified; mail also has from, to, subject and date. A record's other keys or columns become
    its fields. In a folder, a file that cannot be read is skipped and reported.

    \b
    Examples:
      vsatool index-corpus notes/ -o notes.vsa
      vsatool index-corpus ~/Documents -o documents.vsa \\
        --exclude node_modules --exclude '*.log'
      vsatool index-corpus abstracts.jsonl.xz -o abstracts.vsa
    """
    build(vsatool.index_corpus, {**given, "positions": not no_positions})


@click.command("build-te", cls=Command)
@files
@click.option("--radius", default=3, metavar="R", show_default=True, help="How far the window reaches on each side.")
@click.option("--order", default=2, metavar="N", show_default=True, help="3 keeps triples of words as well as pairs.")
@click.option(
    "--stem",
    metavar="LANGUAGE",
    callback=_lower_case,
    help="Whose stems pool a word's forms, or none.  [default: english]",
)
@click.option("--equal-weights", is_flag=True, help="Count a pair once at any distance, which gives true counts.")
@min_count
@click.option("--storage-dim", type=int, metavar="D", help="Keep only D/2 (T CF) pairs for each word. Default: all.")
@click.option(
    "--prune", type=one_of(PRUNINGS), help="Keep the strongest pairs (top, the default), or evict as the paper does."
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
    build(vsatool.build_te, given)


@click.command("build-space", cls=Command)
@files
@click.option(
    "--model", required=True, type=one_of(list(MODELS)), help="Random Indexing, its permuted form, BEAGLE or LSA."
)
@click.option("--dim", type=int, metavar="N", help="The vectors' size. Default: 2000; beagle 2048; lsa 300.")
@click.option("--radius", type=int, metavar="R", help="How far the window reaches on each side. Default: 5; beagle 2.")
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
    build(vsatool.build_space, given)


def build(function: Callable[..., BuildReport], given: dict[str, Any]) -> None:
    """Runs a build from a command's parameters, of which those left over are its keywords."""
    inputs = [pathlib.Path(name) for name in given.pop("inputs")]
    store = given.pop("output")
    quiet = given.pop("quiet")
    tune_for_threads()
    with progress_bars(quiet) as progress:
        outcome = function(inputs, store, **options.supplied(given), progress=progress, announce=say)
    report(outcome, store, quiet)


def report(outcome: BuildReport, store: str, quiet: bool) -> None:
    if not quiet:
        for line in _summary(outcome, store):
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
