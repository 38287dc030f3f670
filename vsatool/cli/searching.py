"""query and proximity: one search or a batch of them, printed and perhaps drawn."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

import vsatool
from vsatool import Hits, Index
from vsatool.cli import options
from vsatool.cli.options import PATH, Search
from vsatool.cli.parsing import CommandWithWords
from vsatool.cli.terminal import remarks_on, say
from vsatool.core.errors import NotFound
from vsatool.query.tree import USUAL_HITS
from vsatool.results.rows import Output, in_runs

if TYPE_CHECKING:
    from vsatool.records.breakdown import Breakdown
    from vsatool.records.locations import Locations

_WHOLE_RUN = ("store", "terms", "batch", "plot", "output")  # the other parameters are arguments of the API

searching = options.together(
    options.where,
    options.plain,
    options.k("How many hits to give. Default: 10; but off a terminal, all for a query that only filters."),
    click.option("--z-scores", is_flag=True, help="Give scores as standard deviations above the mean."),
    click.option(
        "--batch",
        type=PATH,
        metavar="FILE",
        help="Run each line, or each id<TAB>query. A line may hold options, but not --by or those of the output.",
    ),
    options.plot,
    options.output_options("trec", "grep"),
    options.hushing(),
)


@click.command("query", cls=CommandWithWords)
@options.store
@click.argument("terms", nargs=-1, metavar="[WORD]...")
@click.option(
    "--like",
    multiple=True,
    metavar="KEY",
    help="Find what is like this row, document or word; also row=N, COL=VALUE or a value that one row holds.",
)
@click.option("--near", multiple=True, metavar="COL=VALUE", help="Prefer rows or documents near this value.")
@click.option("--high", multiple=True, metavar="COL", help="Prefer high values.")
@click.option("--low", multiple=True, metavar="COL", help="Prefer low values.")
@options.by_column("--weight", "COL=W", "How much a column counts in this query.", float)
@click.option("--fuzzy", is_flag=True, help="Find words despite a typo or two. Exact matches come first.")
@click.option("--expand", is_flag=True, help="Corpora: add words drawn from the best hits, and search again.")
@click.option("--explain", is_flag=True, help="Give each column's, word's or context's share of a score.")
@click.option(
    "--measure",
    metavar="M",
    help="The first is the default. Tables and corpora: exact, meaning, or by vectors hamming, cosine. "
    "Corpora also: sp, ed. "
    "TE stores: blend, ppmi, preceding, succeeding, syntagmatic, paradigmatic, equation5, hal, logdice. "
    "Other word stores: cosine, or hamming for bits.",
)
@click.option("--one-pole", is_flag=True, help="With --high or --low on vectors: the paper's α alone, not α − ω.")
@options.by
@searching
def query(**given: Any) -> bool:
    """Find the rows, documents or words that best fit a query.

    \b
    The words are joined into one query:
      cat dog          either word, best match first
      '"sea level"'    this phrase; the outer quotes are for the shell
      +cat -dog        must hold cat, and must not hold dog
      AND OR NOT ( )   operators, in capitals only; quote brackets for the shell
      'index*' 'gr?y'  * is any letters, and ? is one
      recieve~         this word, despite a typo or two
      title:storm      in that column or field
    On a word store, + adds a word, - or NOT subtracts one, and _ is a gap.

    --plot draws the first 30 hits of a word store, or of a query on one number or date column; or the counts of --by.

    \b
    Examples:
      vsatool query notes.vsa ship -harbour
      vsatool query presidents.vsa --like Lincoln
      vsatool query presidents.vsa --near Born=1800 --measure hamming
      vsatool query books.vsa sea voyage --near price=20 --where 'year>=1990'
      vsatool query books.vsa --where 'year<1900' -k all --format csv
      vsatool query books.vsa whale --by author
      vsatool query words.vsa president --measure preceding
      vsatool query words.vsa king - man + woman
    """
    return _run_search(_query, given, _label(given))


def _query(index: Index, terms: Sequence[str], arguments: Mapping[str, Any]) -> "Hits | Breakdown":
    return index.query(" ".join(terms), **arguments)


def _label(given: Mapping[str, Any]) -> str:
    """What the output calls the query."""
    parts = list(given["terms"])
    parts += given["like"]
    parts += given["near"]
    parts += [f"high {column}" for column in given["high"]]
    parts += [f"low {column}" for column in given["low"]]
    return " ".join(parts or given["where"])


@click.command("proximity", cls=CommandWithWords)
@options.store
@click.argument("terms", nargs=-1, metavar="WORD WORD... | COL COL")
@click.option(
    "--within", type=int, metavar="N", help="The first and last word are at most N places apart; 1 is adjacent."
)
@click.option(
    "--measure", metavar="M", help="exact (default), or from the vectors alone sp or ed. A lower ed is better."
)
@searching
def proximity(**given: Any) -> bool:
    """Find documents where words stand close, or rows where two values do.

    Documents come tightest first, and the typed order ahead of any other. --plot draws the first 30 on the αω plane.

    \b
    Examples:
      vsatool proximity abstracts.vsa chronic pain
      vsatool proximity abstracts.vsa chronic pain --measure sp
      vsatool proximity presidents.vsa "Took office" "Left office"
    """
    return _run_search(_proximity, given, label=" ".join(given["terms"]))


def _proximity(index: Index, terms: Sequence[str], arguments: Mapping[str, Any]) -> Hits:
    return index.proximity(*terms, **arguments)


def _run_search(search: Search, given: dict[str, Any], label: str) -> bool:
    """Returns whether anything was found. `label` names the query of the command line."""
    store, terms, batch, plot, output = (given.pop(name) for name in _WHOLE_RUN)
    index = vsatool.open(store)
    arguments = options.supplied(given)
    arguments["show"] = output.format != "trec"
    if "by" in arguments and output.format in ("trec", "grep"):
        raise click.UsageError(f"--by gives counts, which cannot be written as {output.format}")
    if batch is not None:
        if plot is not None or terms:
            raise click.UsageError("--batch takes its words from the file, and does not go with --plot")
        from vsatool.cli.batch import run_batch  # the readers are slow to import

        command = click.get_current_context().command
        line_options = [parameter for parameter in command.params if parameter.name in given.keys() - {"by"}]
        return run_batch(batch, search, index, arguments, line_options, output)

    is_a_preview = output.on_terminal and not arguments.keys() & {"k", "by"}
    if is_a_preview:
        arguments["k"] = USUAL_HITS
    arguments["in_parts"] = output.format != "trec"  # in which a score and a name depend on all those before
    try:
        hits = search(index, terms, arguments)
    except NotFound:
        output.write(options.hit_rows([], output))
        raise
    if not isinstance(hits, Hits):
        return write_breakdown(index, hits, label, plot, output)
    for remark in remarks_on(hits):
        say(*remark)
    if plot is not None and hits:
        from vsatool.cli.plots import draw  # slow to import

        draw(index, hits, label, plot)
    parts = chain([hits], hits.later)
    if output.format == "grep":
        return write_locations(map(index.locate, parts), output)
    output.write_parts(options.hit_rows([(label, part)], output) for part in parts)
    if is_a_preview and (hits.matches or 0) > len(hits):  # the first ten that pass a filter would be taken for all
        noun = index.store.header.noun
        say(f"these are the first {len(hits)} of {hits.matches:,} {noun} that match; -k all gives them all", "warning")
    return bool(hits)


def write_breakdown(index: Index, tallies: "Breakdown", title: str, plot: str | None, output: Output) -> bool:
    """Returns whether anything was counted."""
    for remark in remarks_on(tallies):
        say(*remark)
    if plot is not None and tallies:
        from vsatool.cli.plots import draw_bars  # slow to import

        draw_bars(index, tallies, title, plot)
    return output.write(tallies.rows())


def write_locations(parts: Iterable["Locations"], output: Output) -> bool:
    """For --format grep. Returns whether there were any."""
    parts = iter(parts)
    first = next(parts)
    for note in first.notes:
        say(note, "warning")
    locations = chain(first, chain.from_iterable(parts))
    return output.write_parts(map(options.location_rows, in_runs(locations)))
