"""Options that several commands share."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vsatool.cli.parsing import Assignment
from vsatool.cli.terminal import say
from vsatool.results.rows import Output, Rows
from vsatool.search.hits import HitRows, Hits

if TYPE_CHECKING:
    from vsatool import Index
    from vsatool.records.breakdown import Breakdown
    from vsatool.records.locations import Location, Locations

F = TypeVar("F", bound=Callable[..., Any])
Search = Callable[["Index", Sequence[str], Mapping[str, Any]], "Hits | Breakdown"]  # takes terms and keywords

_LINES_AT_ONCE = 1000


class FilePath(click.Path):
    """A path in the locale's own spelling, unchecked: the library's messages say more than click's."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return os.fsdecode(value.encode(errors="surrogateescape"))


class NumberOrAll(click.ParamType):
    name = "number or all"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int | str:
        if str(value).lower() == "all":
            return "all"
        try:
            return int(value)
        except ValueError:
            self.fail(f"{value!r} is not a valid integer, nor 'all'", param, ctx)


PATH = FilePath()
COLUMN_AND_NUMBER = Assignment(float)
COLUMN_AND_NAME = Assignment(str.lower)


def as_dict(
    _context: click.Context, _option: click.Parameter, pairs: Sequence[tuple[str, object]]
) -> dict[str, object]:
    """The callback of an `Assignment` that may repeat."""
    return dict(pairs)


def supplied(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that have a value. The others are left to the library's defaults."""
    return {name: value for name, value in parameters.items() if not _is_unset(value)}


def _is_unset(value: object) -> bool:
    return value is None or value in ((), {})


def one_of(choices: Sequence[str]) -> "click.Choice[str]":
    return click.Choice(choices, case_sensitive=False)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def output_options(*more_formats: str) -> Callable[[F], F]:
    """--format, -o and --no-header, which reach the command as one `Output`. Every path that it reads is a source."""
    formats = one_of(["table", "tsv", "csv", "json", "jsonl", *more_formats])
    suffixes = ".csv, .tsv, .json, .jsonl, .parquet or .xlsx"
    return together(
        click.option("--format", "format_", type=formats, help="Default: table on a terminal, tsv in a pipe."),
        click.option("-o", "--output", type=PATH, metavar="FILE", help=f"Write a file: {suffixes}."),
        click.option("--no-header", is_flag=True, help="Leave out the line that names the columns."),
        _given_an_output,
    )


_NO_SOURCES = ("plot", "previous")  # which are written, or may be replaced


def _given_an_output(command: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(command)
    def call(format_: str | None, output: str | None, no_header: bool, **given: Any) -> Any:
        parameters = click.get_current_context().command.params
        inputs = [
            parameter.name for parameter in parameters if parameter.type is PATH and parameter.name not in _NO_SOURCES
        ]
        paths = {
            name: (value,) if isinstance(value, str) else value or () for name, value in given.items() if name in inputs
        }
        sources = [path for some in paths.values() for path in some]
        path = None if output == "-" else output
        return command(output=Output(path, format_, sources, "; --format csv shows all", not no_header), **given)

    return call


def hit_rows(answers: Sequence[tuple[str, Hits]], output: Output, name_queries: bool = False) -> HitRows:
    if output.format != "table":
        return HitRows(answers, name_queries)
    from vsatool.cli.shown_hits import ShownHits  # which the other formats need not wait for

    return ShownHits(answers, name_queries)


def write_locations(locations: "Locations", output: Output) -> bool:
    """For --format grep. Returns whether there were any."""
    for note in locations.notes:
        say(note, "warning")
    remaining = iter(locations)
    runs = iter(lambda: list(islice(remaining, _LINES_AT_ONCE)), [])
    first = next(runs, [])
    output.write_chunks(output.chunk(location_rows(run)) for run in chain([first], runs))
    return bool(first)


def location_rows(locations: Iterable["Location"]) -> Rows:
    return Rows.of_tuples(["path", "line", "text"], locations)


store = click.argument("store", type=PATH)
k = click.option(
    "-k",
    type=NumberOrAll(),
    metavar="N",
    help="How many hits to give, or 'all'. Default: the best 10; in a script, all that a filter alone lets through.",
)
encoding = click.option(
    "--encoding", metavar="NAME", help="The input's encoding. Default: UTF-8, UTF-16 or cp1252, as fits."
)

row_reading = together(
    click.option("--delimiter", metavar="CHAR", help="What stands between cells, 'tab' or 'space'. Default: as fits."),
    click.option("--header-row", type=int, metavar="LINE", help="The header's line; 0 if there is none."),
    click.option("--skip-bad-rows", is_flag=True, help="Skip and list rows with too many or too few cells."),
    click.option("--all-rows", is_flag=True, help="Take no line below the header for a comment, a note or a total."),
)
table_reading = together(
    row_reading,
    click.option(
        "--sheet",
        multiple=True,
        metavar="NAME",
        help="The sheet of a workbook; for a table, may repeat. Default: the first visible table.",
    ),
)


def weight(help_text: str) -> Callable[[F], F]:
    return click.option(
        "--weight", multiple=True, type=COLUMN_AND_NUMBER, callback=as_dict, metavar="COL=W", help=help_text
    )


role = click.option(
    "--role",
    multiple=True,
    type=COLUMN_AND_NAME,
    callback=as_dict,
    metavar="COL=ROLE",
    help="Say what a column holds, such as name, birth or id; none for no role.",
)
where = click.option(
    "--where",
    multiple=True,
    metavar="'COL<VALUE'",
    help="Keep only rows or documents that pass: = != < <= > >=, or ~ for 'contains'. Join choices with OR.",
)
plain = click.option("--plain", is_flag=True, help="Read quotes, signs and operators as ordinary text.")
by = click.option(
    "--by",
    metavar="FIELD",
    help="Count all that is found by a column or field, by file or key, or by COL:year, COL:month or COL:day.",
)
plot = click.option("--plot", type=PATH, metavar="FILE", help="Draw the result, as .png, .svg or .pdf.")

searching = together(
    where,
    plain,
    k,
    click.option("--z-scores", is_flag=True, help="Give scores as standard deviations above the mean."),
    click.option("--batch", type=PATH, metavar="FILE", help="Run a query from each line, or from each id<TAB>query."),
    plot,
    output_options("trec", "grep"),
)
