"""Where vsatool's commands differ from click's: help by topic, words that start with a dash, and repeated options."""

import inspect
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import click

from vsatool.core.errors import VsaError, shown

# In the order in which they are shown. An option has the same topic in every command.
TOPICS = {
    "What to find": "--like --near --high --low --where --within --case --plain --fuzzy "
    "--against --against-rest --batch",
    "Window": "--collocates --radius --equal-weights",
    "Word model": "--model --order --storage-dim --prune --cfr-threshold",
    "Documents": "--unit --text-field --exclude",
    "Columns": "--key --on --ignore --type --role --weight --scale --same-scale",
    "Links": "--must-match --threshold --one-to-one --review --ask --previous",
    "Merging": "--merge --rule",
    "Cells": "--odd --fill",
    "Scoring": "--measure --expand --commonest --one-pole --z-scores",
    "Output": "--output -k --all --count --by --sort --width --inner --unique --items --explain "
    "--format --no-header --plot --quiet",
    "Words": "--ngram --unbroken --stem --stop-words --min-count --min-documents --max-count",
    "Meaning": "--meaning --encoder",
    "Reading files": "--encoding --delimiter --header-row --skip-bad-rows --all-rows --sheet --keys --answers",
    "Numbers and dates": "--date-order --decimal --missing --latest-year",
    "Vectors": "--field --dim --seed --vectors-only --cell-vectors --no-positions",
    "Running": "--force --wait --public --jobs --scheduler",
}
OTHER_TOPIC = "Other"
MOST_OPTIONS_WITHOUT_TOPICS = 6
_WIDEST_FLAGS = 24  # wider ones get a line to themselves, which leaves room for the text at 80 columns
_ATTACHED_NUMBER = re.compile(r"=?[-+]?\d+")


def showing(flags: Sequence[str], text_of: Callable[[click.Context], str], help_text: str) -> click.Option:
    """An option that prints something in place of running the command."""

    def show(ctx: click.Context, _option: click.Parameter, is_given: bool) -> None:
        if is_given and not ctx.resilient_parsing:
            click.echo(text_of(ctx))
            ctx.exit()

    return click.Option(flags, is_flag=True, is_eager=True, expose_value=False, callback=show, help=help_text)


_HELP = showing(["-h", "--help"], click.Context.get_help, "Show this message and exit.")


class Command(click.Command):
    """The class of every vsatool command."""

    def get_help_option(self, ctx: click.Context) -> click.Option:
        """click's own would search for translations, which adds over a millisecond to every query."""
        return _HELP

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        left_over = super().parse_args(ctx, list(args))
        flags = [argument for argument in args if argument.startswith("-") and argument != "--"]
        if len(flags) > 1 and not ctx.resilient_parsing:  # as it is when the shell is completing a word
            _refuse_conflicts(ctx, args)
        return left_over

    def get_short_help_str(self, limit: int = 45) -> str:
        """The first paragraph, whatever the limit: click would cut it short rather than wrap it."""
        summary, _, _ = inspect.cleandoc(self.help or "").partition("\n\n")
        return " ".join(summary.split())

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [parameter for parameter in self.get_params(ctx) if isinstance(parameter, click.Option)]
        sections: dict[str, list[tuple[str, str]]] = {topic: [] for topic in [*TOPICS, OTHER_TOPIC, "Options"]}
        for option in options:
            flags, meaning = option.get_help_record(ctx) or ("", "")
            topic = _topic_of(option) if len(options) > MOST_OPTIONS_WITHOUT_TOPICS else "Options"
            sections[topic].append((flags, f"{meaning} May repeat." if option.multiple else meaning))
        write_sections(formatter, sections)


def write_sections(formatter: click.HelpFormatter, sections: dict[str, list[tuple[str, str]]]) -> None:
    """Lists of terms and their meanings under headings, with the meanings of all in one column."""
    widths = [len(term) for rows in sections.values() for term, _ in rows]
    width = max(width for width in widths if width <= _WIDEST_FLAGS)
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl([(term.ljust(width), meaning) for term, meaning in rows], col_max=width)


def _topic_of(option: click.Option) -> str:
    topics = (topic for topic, flags in TOPICS.items() if set(option.opts) & set(flags.split()))
    return next(topics, OTHER_TOPIC)


class CommandWithWords(Command):
    """An argument with one dash is a word, unless it really is an option. click would read `-kitten` as `-k itten`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # as it is when the shell is completing a word
            args = _options_first(args, options_by_flag(self.get_params(ctx)))
        return super().parse_args(ctx, args)


def options_by_flag(parameters: Iterable[click.Parameter]) -> dict[str, click.Option]:
    options = [parameter for parameter in parameters if isinstance(parameter, click.Option)]
    return {flag: option for option in options for flag in option.opts}


def _options_first(arguments: list[str], options: dict[str, click.Option]) -> list[str]:
    """The options with their values, then `--`, then all else in its order."""
    option_arguments: list[str] = []
    others: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "--":
            others.extend(remaining)
        elif argument in options and not options[argument].is_flag:
            value = next(remaining, None)
            if value is None:
                return [*option_arguments, argument]  # for click to refuse
            option_arguments += [argument, value]
        elif argument in options or argument.startswith("--") or _is_option_with_number(argument, options):
            option_arguments.append(argument)
        else:
            others.append(argument)
    return [*option_arguments, "--", *others]


def _is_option_with_number(argument: str, options: dict[str, click.Option]) -> bool:
    """Such as `-k5`, but not `-h5`."""
    option = options.get(argument[:2])
    if option is None or option.is_flag:
        return False
    return _ATTACHED_NUMBER.fullmatch(argument[2:]) is not None


class Assignment(click.ParamType):
    """COL=VALUE, as a pair. A column's name may itself hold a `=`."""

    name = "assignment"

    def __init__(self, convert_value: Callable[[str], object]) -> None:
        self._convert_value = convert_value

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str, object]:
        column, equals, assigned = value.rpartition("=")
        if not equals:
            expected = param.metavar if param else "COL=VALUE"
            self.fail(f"expected {expected}, not {value!r}", param, ctx)
        try:
            return column.strip(), self._convert_value(assigned.strip())
        except ValueError:
            self.fail(f"{assigned!r} is not a valid number", param, ctx)


class TypedValues:
    """The values that one command line, or one line of a batch, has given to its options so far."""

    def __init__(self) -> None:
        self._first: dict[Hashable, tuple[Any, str]] = {}

    def add(self, option: click.Option, typed: str, context: click.Context | None = None) -> Any:
        """Returns the converted value. A COL=VALUE option holds one value for each column."""
        value = option.type.convert(typed, option, context)
        is_by_column = isinstance(option.type, Assignment)
        if option.multiple and not is_by_column:
            return value
        column = value[0] if is_by_column else None
        first_value, first_typed = self._first.setdefault((option.name, column), (value, typed))
        if typed != first_typed and value != first_value:
            scope = " for each column" if is_by_column else ""
            raise VsaError(
                f"{option.opts[-1]} takes one value{scope}, but was given {shown(first_typed)} and {shown(typed)}; "
                "give it once"
            )
        return value


def _refuse_conflicts(context: click.Context, arguments: Sequence[str]) -> None:
    """Refuses an option that is typed with two values, of which click would keep only the last."""
    import copy

    parameters = list(map(copy.copy, context.command.params))
    for parameter in parameters:
        parameter.multiple = True
    typed, _, _ = Command(None, params=parameters).make_parser(context).parse_args(list(arguments))
    values = TypedValues()
    for parameter in context.command.params:
        if isinstance(parameter, click.Option) and not parameter.is_flag:
            for text in typed.get(parameter.name or "", ()):
                values.add(parameter, text, context)
