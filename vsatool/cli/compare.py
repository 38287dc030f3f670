from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import click

import vsatool
from vsatool import Index
from vsatool.cli import options
from vsatool.cli.help import Command
from vsatool.cli.output import Output, write_json
from vsatool.cli.terminal import say
from vsatool.core.errors import Damaged, NotFound, VsaError


class _Outcome(NamedTuple):
    record: dict[str, Any]  # what is printed
    score: float | None  # None if there is a fault
    fault: VsaError | None


@click.command(cls=Command)
@options.store
@click.argument("items", nargs=-1, metavar="A B")
@click.option("--measure", metavar="M", help="As for query.")
@click.option("--explain", is_flag=True, help="Give each column's, word's or shared context's part of the score.")
@click.option(
    "--batch", type=options.PATH, metavar="FILE", help="Compare a<TAB>b on each line. A third column holds ratings."
)
@options.format_option()
def command(store: str, items: tuple[str, ...], batch: str | None, format_: str | None, **given: Any) -> bool:
    """Score one word, row or document against another.

    The score is what B gets in a query for A. With ratings in the batch, Spearman's correlation goes to standard error.

    \b
    Examples:
      vsatool compare words.vsa doctor physician --explain
      vsatool compare words.vsa --batch rated-pairs.tsv
    """
    expected_items = 0 if batch else 2
    if len(items) != expected_items:
        raise click.UsageError("give two items, or --batch FILE")
    index = vsatool.open(store)
    output = Output(format_)
    if batch:
        return _compare_batch(index, batch, given, output)

    a, b = items
    outcome = _compare(index, a, b, given)
    if isinstance(outcome.fault, NotFound):
        say(outcome.fault.message, "nothing found")
    elif outcome.fault:
        raise outcome.fault
    if output.format == "json":
        write_json(outcome.record)
    else:
        output.flat([outcome.record])
    return outcome.score is not None


def _compare(index: Index, a: str, b: str, arguments: Mapping[str, Any]) -> _Outcome:
    score, shares, fault = None, None, None
    try:
        score, shares = index.compare(a, b, **arguments)
    except Damaged:
        raise
    except VsaError as error:
        fault = error
    record: dict[str, Any] = {"a": a, "b": b, "score": score}
    if arguments["explain"]:
        record["explain"] = shares
    return _Outcome(record, score, fault)


def _compare_batch(index: Index, path: str, arguments: Mapping[str, Any], output: Output) -> bool:
    """Prints every pair, even if some are at fault."""
    from vsatool.evaluation.questions import read_pairs  # the readers are slow to import

    pairs = read_pairs(path)
    outcomes = [_compare(index, pair.a, pair.b, arguments) for pair in pairs]
    output.flat([outcome.record for outcome in outcomes])

    errors, scores, ratings = [], [], []
    for pair, outcome in zip(pairs, outcomes, strict=True):
        if outcome.fault and not isinstance(outcome.fault, NotFound):
            errors.append(f"{path}, line {pair.line}: {outcome.fault.message.marked}")
        if pair.rating is not None:
            scores.append(outcome.score or 0)
            ratings.append(pair.rating)
    if errors:
        raise VsaError(f"{errors[0]} ({len(errors):,} of {len(pairs):,} pairs failed)")

    unknown = sum(outcome.score is None for outcome in outcomes)
    if ratings:
        say(
            f"Spearman {_correlation(scores, ratings)} over {len(ratings):,} rated pairs; {unknown:,} unknown, scored 0"
        )
    elif unknown:
        say(f"{unknown:,} of {len(pairs):,} pairs hold an unknown item", "warning")
    return unknown < len(pairs)


def _correlation(scores: Sequence[float], ratings: Sequence[float]) -> str:
    from vsatool.evaluation.synonyms import spearman  # slow to import

    rho = spearman(scores, ratings)
    return "undefined" if rho is None else f"{rho:.4f}"
