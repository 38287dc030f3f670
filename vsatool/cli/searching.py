"""What query and proximity share: one search or a batch of them, printed and perhaps drawn."""

import shlex
from collections import Counter
from collections.abc import Callable
from typing import Any

import click

import vsatool
from vsatool.cli.output import Output
from vsatool.cli.terminal import say
from vsatool.errors import Damaged, NotFound, VsaError
from vsatool.hits import Hits
from vsatool.index import Index

Search = Callable[[Index, tuple[str, ...], dict[str, Any]], Hits]
_PER_RUN = ("store", "batch", "plot", "format_")


def run_search(search: Search, given: dict[str, Any], label: str) -> bool:
    """Returns whether anything was found. `label` names the query of the command line."""
    store, batch, plot, format_ = (given.pop(name) for name in _PER_RUN)
    index, output = vsatool.open(store), Output(format_)
    given["show"] = output.format != "trec"
    terms = given.pop("terms")
    if batch:
        if plot or terms:
            raise click.UsageError("--batch takes its words from the file, and does not go with --plot")
        found = _run_batch(search, index, batch, given, output)
    else:
        try:
            hits = search(index, terms, given)
        except NotFound:
            output.close()
            raise
        _tell(hits, "")
        if plot and hits:
            from vsatool.cli.plot import draw

            draw(index, hits, label, plot)
        output.hits(label, hits, name_query=False)
        found = bool(hits)
    output.close()
    return found


def _run_batch(search: Search, index: Index, path: str, given: dict[str, Any], output: Output) -> bool:
    """Goes on past a query that finds nothing or is at fault; a fault still ends in an error, after the rest."""
    from vsatool.cli.forking import forked_map
    from vsatool.inputs.shards import read_lines

    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    if not lines:
        raise VsaError(f"{path}: holds no queries")

    def answer(numbered: tuple[int, str]) -> tuple[str, Hits | VsaError]:
        name, _, text = (part.strip() for part in numbered[1].strip().partition("\t"))
        try:
            return name, search(index, *_parsed(text or name, given, index))
        except Damaged:
            raise
        except (VsaError, click.ClickException) as error:
            return name, error if isinstance(error, VsaError) else VsaError(error.format_message())

    found, faults = False, Counter[str]()
    for (number, _), (name, result) in zip(lines, forked_map(answer, lines), strict=True):
        place = f"{path}, line {number}: "
        if isinstance(result, NotFound):
            say(place + str(result), "nothing found")
        elif isinstance(result, VsaError):
            if str(result) not in faults:  # a fault in the options would repeat on every line
                say(place + str(result), "error")
            faults[str(result)] += 1
        else:
            _tell(result, place)
            output.hits(name, result, name_query=True)
            found = found or bool(result)
    if faults:
        output.close()
        raise VsaError(f"{path}: {faults.total():,} of {len(lines):,} queries could not be run")
    return found


def _parsed(text: str, given: dict[str, Any], index: Index) -> tuple[tuple[str, ...], dict[str, Any]]:
    """A line is plain words, unless it holds one of the command's options: then it reads as a command line does."""
    context = click.get_current_context()
    is_table = index.store.kind == "table"
    if "--" not in text or not {word.partition("=")[0] for word in text.split()} & _option_names(context.command):
        return tuple(_split(text)) if is_table and context.info_name == "proximity" else (text,), given
    own = context.command.make_context(
        context.info_name, ["STORE", *_split(text)], context.parent, help_option_names=[]
    )
    merged = dict(given)
    for name in given.keys() & own.params.keys():
        if own.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE:
            merged[name] = given[name] + own.params[name] if isinstance(given[name], tuple) else own.params[name]
    return own.params["terms"], merged


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise VsaError("a quote is not closed; put a value that holds one between quotes of the other kind") from None


def _option_names(command: click.Command) -> set[str]:
    return {
        name
        for option in command.params
        if option.name not in _PER_RUN
        for name in option.opts
        if name.startswith("--")
    }


def _tell(hits: Hits, place: str) -> None:
    for note in hits.notes:
        say(place + note, "warning" if hits else "nothing found")
    if hits.added:
        say(place + "expanded with " + ", ".join(f"{word} ({weight:.2f})" for word, weight in hits.added))
