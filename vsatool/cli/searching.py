"""What query and proximity share: one search or a batch of them, printed and perhaps drawn."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

import vsatool
from vsatool.cli.output import Output, Piece
from vsatool.cli.terminal import say
from vsatool.core.errors import Damaged, NotFound, VsaError
from vsatool.index import Index
from vsatool.search.hits import Hits

Search = Callable[[Index, tuple[str, ...], dict[str, Any]], Hits]
_PER_RUN = ("store", "batch", "plot", "format_")
_CHANGE_COLUMNS = ("--explain", "--measure")


def run_search(search: Search, given: dict[str, Any], label: str) -> bool:
    """Returns whether anything was found. `label` names the query of the command line."""
    store, batch, plot, format_ = (given.pop(name) for name in _PER_RUN)
    index, terms = vsatool.open(store), given.pop("terms")
    given["show"] = format_ != "trec"
    if batch:
        if plot or terms:
            raise click.UsageError("--batch takes its words from the file, and does not go with --plot")
        return _run_batch(search, index, batch, given, format_)
    output = Output(format_)
    try:
        hits = search(index, terms, given)
    except NotFound:
        output.close()
        raise
    for remark in _remarks(hits):
        say(*remark)
    if plot and hits:
        from vsatool.cli.plot import draw

        draw(index, hits, label, plot)
    output.add(output.piece([(label, hits)]))
    output.close()
    return bool(hits)


def _run_batch(search: Search, index: Index, path: str, given: dict[str, Any], format_: str | None) -> bool:
    """Goes on past a query that finds nothing or is at fault; a fault still ends in an error, after the rest."""
    from vsatool.cli.forking import forked_runs
    from vsatool.readers.shards import read_lines

    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    if not lines:
        raise VsaError(f"{path}: holds no queries")
    mixed = _names_columns(index) or any(option in line for _, line in lines for option in _CHANGE_COLUMNS)
    output = Output(format_, name_queries=True, mixed=mixed)

    def answer(run: Sequence[tuple[int, str]]) -> tuple[Piece, list[tuple[int, str, str]]]:
        answers, remarks = [], []
        for number, line in run:
            name, _, text = (part.strip() for part in line.strip().partition("\t"))
            try:
                hits = search(index, *_parsed(text or name, given, index))
            except Damaged:
                raise
            except VsaError as error:
                remarks.append(
                    (number, error.message.marked, "nothing found" if isinstance(error, NotFound) else "error")
                )
            except click.ClickException as error:
                remarks.append((number, error.format_message(), "error"))
            else:
                answers.append((name, hits))
                remarks += [(number, *remark) for remark in _remarks(hits)]
        return output.piece(answers), remarks

    found, faults = False, Counter[str]()
    for piece, remarks in forked_runs(answer, lines):
        for number, text, kind in remarks:
            faults[text] += kind == "error"
            if faults[text] <= 1:  # a fault in the options would repeat on every line
                say(f"{path}, line {number}: {text}", kind)
        output.add(piece)
        found = found or bool(piece.lines or piece.waiting)
    output.close()
    if faults.total():
        raise VsaError(f"{path}: {faults.total():,} of {len(lines):,} queries could not be run")
    return found


def _names_columns(index: Index) -> bool:
    """Whether a line is names of columns, whose kinds decide the output's."""
    return index.store.kind == "table" and click.get_current_context().info_name == "proximity"


def _parsed(text: str, given: dict[str, Any], index: Index) -> tuple[tuple[str, ...], dict[str, Any]]:
    """A line is plain words, unless it holds one of the command's options: then it reads as a command line does."""
    context = click.get_current_context()
    if "--" not in text or not {word.partition("=")[0] for word in text.split()} & _option_names(context.command):
        return tuple(_split(text)) if _names_columns(index) else (text,), given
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


def _remarks(hits: Hits) -> Iterator[tuple[str, str]]:
    """What goes to standard error, each with its kind."""
    for note in hits.notes:
        yield note, "warning" if hits else "nothing found"
    if hits.added:
        yield "expanded with " + ", ".join(f"{word} ({weight:.2f})" for word, weight in hits.added), ""
