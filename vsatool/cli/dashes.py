"""Letting a query's word start with a dash, as in `vsatool query notes.vsa man -dog`."""

import re
from collections.abc import Iterable

import click

from vsatool.cli.help import Command

_ATTACHED_NUMBER = re.compile(r"=?[-+]?\d+")


class CommandWithWords(Command):
    """An argument with one dash is a word, unless it really is an option. click would read `-kitten` as `-k itten`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # as it is when the shell is completing a word
            args = _options_first(args, options_by_flag(self.get_params(ctx)))
        return super().parse_args(ctx, args)


def options_by_flag(parameters: Iterable[click.Parameter]) -> dict[str, click.Option]:
    options = {}
    for parameter in parameters:
        if isinstance(parameter, click.Option):
            options.update(dict.fromkeys(parameter.opts, parameter))
    return options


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
