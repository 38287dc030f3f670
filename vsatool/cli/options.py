"""Options that several commands share."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vsatool.cli.parsing import Assignment
from vsatool.results.rows import FORMATS, Output, Rows
from vsatool.search.hits import HitRows, Hits

if TYPE_CHECKING:
    from vsatool import Index
    from vsatool.records.breakdown import Breakdown
    from vsatool.records.locations import Location

F = TypeVar("F", bound=Callable[..., Any])
Search = Callable[["Index", Sequence[str], Mapping[str, Any]], "Hits | Breakdown"]  # takes terms and keywords

_FORMATS_OF_MATCHES = ("trec", "grep")  # which only some commands offer
_NO_SOURCES = ("plot", "previous")  # which are written, or may be replaced


class FilePath(click.ParamType):
    """A path in the locale's own spelling, unchecked: the library's messages say more than click's."""

    name = "path"

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
        return click.Path().shell_complete(ctx, param, incomplete)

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


def supplied(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given. The others are left to the library's defaults."""
    return {name: value for name, value in parameters.items() if value is not False and value not in (None, (), {})}


def one_of(choices: Sequence[str]) -> "click.Choice[str]":
    return click.Choice(choices, case_sensitive=False)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def by_column(
    flag: str, metavar: str, help_text: str, convert: Callable[[str], object] = str.lower
) -> Callable[[F], F]:
    """An option that takes COL=VALUE for any number of columns, and reaches the command as a dictionary."""
    return click.option(
        flag, multiple=True, type=Assignment(convert), callback=_as_dict, metavar=metavar, help=help_text
    )


def _as_dict(_context: click.Context, _option: click.Parameter, pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    return dict(pairs)


def k(help_text: str) -> Callable[[F], F]:
    return click.option("-k", type=NumberOrAll(), metavar="N|all", help=help_text)


def column_reading() -> Callable[[F], F]:
    """What settles how a table's columns are read."""
    from vsatool.analysis.roles import role_names  # which a query need not wait for
    from vsatool.columns.kinds import kind_names

    orders = one_of(["dmy", "mdy", "ymd"])
    return together(
        by_column("--type", "COL=KIND", f"How a column is read: {', '.join(kind_names())}. Default: inferred."),
        by_column("--role", "COL=ROLE", f"What a column holds: {', '.join(role_names())}. Default: inferred."),
        click.option("--date-order", type=orders, help="Settles 1/2/2020, if its column shows no order."),
        click.option("--decimal", type=one_of(["point", "comma"]), help="Settles numbers such as 1,200."),
    )


def output_options(*more_formats: str) -> Callable[[F], F]:
    """--format, -o and --no-header, which reach the command as one `Output`. Every path that it reads is a source."""
    names = [name for name in FORMATS if name not in _FORMATS_OF_MATCHES or name in more_formats]
    printed = [name for name in names if FORMATS[name].lines]
    to_file = f"Write a file in the format of its suffix: {', '.join(names)}. Only an earlier result is replaced."
    return together(
        click.option("--format", type=one_of(printed), help="Default: table on a terminal, tsv in a pipe."),
        click.option("-o", "--output", type=PATH, metavar="FILE", help=to_file),
        click.option("--no-header", is_flag=True, help="Leave out the line that names the columns."),
        _given_an_output,
    )


def _given_an_output(command: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(command)
    def call(format: str | None, output: str | None, no_header: bool, **given: Any) -> Any:
        sources: list[str] = []
        for parameter in click.get_current_context().command.params:
            paths = given.get(parameter.name or "")
            if paths and parameter.type is PATH and parameter.name not in _NO_SOURCES:
                sources += [paths] if isinstance(paths, str) else paths
        if given.get("stop_words") in ("english", "none"):
            sources.remove(given["stop_words"])
        path = None if output == "-" else output
        remedy = "; --format csv shows all"
        return command(output=Output(path, format, sources, remedy, not no_header, given.get("previous")), **given)

    return call


def hushing(*flags: str) -> Callable[[F], F]:
    """--quiet for a command that leaves it to `say`. Among a query's words it has no -q, which excludes "q"."""

    def remember(context: click.Context, _option: click.Parameter, is_given: bool) -> None:
        context.meta["quiet"] = is_given

    help_text = "Print no summary, but only warnings and errors."
    return click.option(*flags, "--quiet", is_flag=True, expose_value=False, callback=remember, help=help_text)


def hit_rows(answers: Sequence[tuple[str, Hits]], output: Output, name_queries: bool = False) -> HitRows:
    if output.format != "table":
        return HitRows(answers, name_queries)
    from vsatool.cli.shown_hits import ShownHits  # which the other formats need not wait for

    return ShownHits(answers, name_queries)


def location_rows(locations: Iterable["Location"]) -> Rows:
    return Rows.of_tuples(["path", "line", "text"], locations)


store = click.argument("store", type=PATH)
quiet = click.option("-q", "--quiet", is_flag=True, help="Print no summary or progress, but only warnings and errors.")
encoding = click.option(
    "--encoding", metavar="NAME", help="The input's encoding. Default: UTF-8, UTF-16 or cp1252, as fits."
)
table_reading = together(
    encoding,
    click.option("--delimiter", metavar="CHAR", help="What stands between cells, 'tab' or 'space'. Default: as fits."),
    click.option("--header-row", type=int, metavar="LINE", help="The header's line; 0 for none. Default: as fits."),
    click.option("--skip-bad-rows", is_flag=True, help="Skip and list rows with too many or too few cells."),
    click.option("--all-rows", is_flag=True, help="Take no row for a comment, a repeated header, a note or a total."),
    click.option(
        "--sheet", multiple=True, metavar="NAME", help="A workbook's sheet. Default: its first visible table."
    ),
)
where = click.option(
    "--where",
    multiple=True,
    metavar="'COL<VALUE'",
    help="Keep only rows or documents that pass: = != < <= > >=, ~ and !~ for 'contains', with AND and OR.",
)
plain = click.option("--plain", is_flag=True, help="Read quotes, signs and operators as ordinary text.")
by = click.option(
    "--by",
    metavar="COL",
    help="Count all that is found by a column or field, by file or key, or by COL:year, COL:month or COL:day.",
)
plot = click.option("--plot", type=PATH, metavar="FILE", help="Draw the result, as .png, .svg or .pdf.")
