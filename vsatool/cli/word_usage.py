"""concordance: where a store's text uses a word or a phrase."""

import operator
import shutil
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

import vsatool
from vsatool.cli import options
from vsatool.cli.parsing import CommandWithWords
from vsatool.cli.terminal import say
from vsatool.concordance.concordance import COLUMNS, SORTS, USUAL_WIDTH, Concordance, Lines
from vsatool.core.errors import Message
from vsatool.results.rows import Output, Record, Rows

if TYPE_CHECKING:
    from vsatool.results.fitting import ShownColumn


@click.command("concordance", cls=CommandWithWords)
@options.store
@click.argument("terms", nargs=-1, metavar="QUERY")
@click.option("--case", is_flag=True, help="Find only the letter case that was typed.")
@click.option("--count", is_flag=True, help="Give only the numbers of occurrences and of documents.")
@options.by
@options.plot
@click.option("--collocates", is_flag=True, help="Rank the words near the matches, by log-likelihood (g2).")
@click.option("--radius", type=int, metavar="R", help="How many words on each side of a match are near it. Default: 5.")
@click.option("-k", type=options.NumberOrAll(), metavar="N", help="How many collocates to give, or 'all'. Default: 20.")
@click.option("--sort", type=options.one_of(SORTS), help="Order by the words on that side. Default: as in the text.")
@click.option(
    "--width", type=int, metavar="N", help="Characters of context on each side. Default: 40, or what fits a terminal."
)
@options.where
@options.plain
@options.output_options("grep")
def concordance(store: str, terms: Sequence[str], count: bool, plot: str | None, output: Output, **given: Any) -> bool:
    """Show every occurrence of a word, phrase or pattern in a corpus, in its context.

    As with grep -iw, a word means that form in any letter case. For its other forms, ask 'storm*' or
    'storm OR storms'. Words side by side are a phrase, in which * is any one word.

    \b
    Examples:
      vsatool concordance notes.vsa sea level
      vsatool concordance notes.vsa '*ness' --sort right
      vsatool concordance mail.vsa 'ship OR boat' --where 'date>2020' --by from
      vsatool concordance novels.vsa May --case --collocates
    """
    arguments = options.supplied(given)
    _check_options(arguments, count, plot, output)
    if output.on_terminal:
        half_a_line = shutil.get_terminal_size().columns // 2
        arguments.setdefault("width", max(USUAL_WIDTH, half_a_line))
    text = " ".join(terms)
    index = vsatool.open(store)
    found: Any = index.concordance(text, **arguments)
    if "by" in arguments:
        from vsatool.cli.breakdowns import write_breakdown

        return write_breakdown(index, found, text, plot, output)
    if arguments["collocates"]:
        _say_notes(found.notes, found_any=bool(found))
        output.write(found.rows())
        return bool(found)
    if output.format == "grep":
        has_lines = options.write_locations(index.locate(found), output)
        _say_notes(found.notes(has_lines), has_lines)
        return has_lines
    return _write_count(found, output) if count else _write_lines(found, output)


def _check_options(arguments: Mapping[str, Any], count: bool, plot: str | None, output: Output) -> None:
    asked = {"--count": count, "--by": "by" in arguments, "--collocates": arguments["collocates"]}
    summaries = [flag for flag, is_given in asked.items() if is_given]
    if len(summaries) > 1:
        raise click.UsageError(f"{summaries[0]} does not go with {summaries[1]}")
    if summaries and output.format == "grep":
        raise click.UsageError(f"{summaries[0]} does not go with --format grep")
    if plot is not None and "by" not in arguments:
        raise click.UsageError("--plot needs --by")
    if summaries and arguments.keys() & {"sort", "width"}:
        say(f"{summaries[0]} gives no lines, so --sort and --width change nothing", "warning")


def _write_count(concordance: Concordance, output: Output) -> bool:
    tally = concordance.count()
    found_any = tally.occurrences > 0
    _say_notes(concordance.notes(found_any), found_any)
    output.write(Rows.of_records([tally._asdict()]))
    return found_any


def _write_lines(concordance: Concordance, output: Output) -> bool:
    chunks = concordance.chunks()
    first = list(islice(chunks, 1))
    found_any = bool(first)
    _say_notes(concordance.notes(found_any), found_any)
    needs_header = output.path is not None and output.format != "table"
    if needs_header and not found_any:
        first = [[[] for _ in COLUMNS]]
    output.write_chunks(output.chunk(_OccurrenceRows(lines, concordance.places)) for lines in chain(first, chunks))
    return found_any


def _say_notes(notes: Sequence[Message], found_any: bool) -> None:
    for note in notes:
        say(note, "note" if found_any else "nothing found")


class _OccurrenceRows(Rows):
    def __init__(self, lines: Lines, places: Sequence[str]) -> None:
        rows = Rows(dict(zip(COLUMNS, lines, strict=True)))
        super().__init__(rows.only(["key", *places, "left", "match", "right"]).columns())
        self._places = places

    def records(self) -> Iterator[Record]:
        """As in a hit, a place that the document lacks is left out."""
        for record in super().records():
            yield {name: value for name, value in record.items() if value is not None}

    def for_a_table(self, on_terminal: bool) -> list["ShownColumn"]:
        """Matches start in one column. A key loses its start, since the end of a path says most."""
        from vsatool.results.fitting import ShownColumn
        from vsatool.results.wrapping import clipped, clipped_at_start

        columns = self.columns()
        from_the_match = list(map(operator.add, columns["match"], columns["right"]))
        highlights = [[(0, len(match))] for match in columns["match"]] if on_terminal else []
        return [
            ShownColumn("key", columns["key"], clip=clipped_at_start),
            *(ShownColumn(place, columns[place]) for place in self._places),
            ShownColumn("left ", columns["left"], clip=clipped_at_start, runs_on=True),
            ShownColumn("match right", from_the_match, highlights=highlights, clip=clipped),
        ]
