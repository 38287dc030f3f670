"""What the commands that build a store share."""

import pathlib
from collections.abc import Callable
from typing import Any

import click

from vsatool.algebra import FIELDS
from vsatool.build.options import RunOptions
from vsatool.build.session import BuildReport
from vsatool.cli import options
from vsatool.cli.describing import column_lines, headline
from vsatool.cli.options import PATH, one_of, together
from vsatool.cli.terminal import progress_bars, say
from vsatool.cli.tuning import tune_for_threads
from vsatool.readers.settings import UNITS

output = click.option("-o", "--output", required=True, type=PATH, metavar="STORE", help="The store to write.")
files = together(click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT..."), output)
seed = click.option("--seed", default=0, metavar="N", show_default=True, help="Chooses the random vectors.")
min_count = click.option("--min-count", default=2, metavar="N", show_default=True, help="Leave out rarer words.")

graded = together(
    click.option(
        "--stem",
        metavar="LANGUAGE",
        callback=lambda _, __, name: name and name.lower(),
        help="Match words by their stems, as in --stem english.",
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
    options.table_reading,
)

publishing = together(
    options.encoding,
    click.option("--wait", is_flag=True, help="Wait for another build of the store, instead of exiting 75."),
    click.option("--force", is_flag=True, help="Build even if the store is up to date."),
    click.option("-q", "--quiet", is_flag=True, help="Print nothing but warnings and errors."),
)

running = together(
    click.option(
        "--jobs", type=int, metavar="N", help="How many shards to work on at once. Default: one a core, up to 16."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run the shards on this Dask cluster."),
    publishing,
)


def build(function: Callable[..., BuildReport], make_settings: Callable[..., Any], given: dict[str, Any]) -> None:
    """Runs a build from a command's parameters, of which those left over are the settings."""
    inputs, store = [pathlib.Path(name) for name in given.pop("inputs")], given.pop("output")
    run = {name: given.pop(name) for name in ("jobs", "scheduler", "wait", "force")}
    tune_for_threads()
    quiet = given.pop("quiet")
    with progress_bars(quiet) as progress:
        done = function(inputs, store, make_settings(**given), RunOptions(**run, progress=progress))
    report(done, store, quiet)


def report(done: BuildReport, store: str, quiet: bool) -> None:
    if not quiet:
        say(f"{store}: {headline(done.info)}" if done.built else f"{store}: up to date")
        for line in column_lines(done.info) if done.built else []:
            say(line)
    for warning in done.warnings:
        say(warning, "warning")
