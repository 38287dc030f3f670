from typing import Any

import click

import vsatool
from vsatool.cli import options
from vsatool.cli.output import Output, to_json, write
from vsatool.cli.terminal import say
from vsatool.core.errors import Damaged, NotFound, VsaError
from vsatool.index import Index


@click.command()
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
    if len(items) != (0 if batch else 2):
        raise click.UsageError("give two items, or --batch FILE")
    index, output = vsatool.open(store), Output(format_)
    if not batch:
        record, fault = _compared(index, items[0], items[1], given)
        if isinstance(fault, NotFound):
            say(str(fault), "nothing found")
        elif fault:
            raise fault
        if output.format == "json":
            write(to_json(record) + "\n")
        else:
            output.flat([record])
        return record["score"] is not None

    from vsatool.evaluation.questions import read_pairs

    pairs = read_pairs(batch)
    records, faults = zip(*(_compared(index, pair.a, pair.b, given) for pair in pairs), strict=True)
    output.flat(records)
    errors = [(pair.line, fault) for pair, fault in zip(pairs, faults, strict=True) if type(fault) is VsaError]
    if errors:
        raise VsaError(f"{batch}, line {errors[0][0]}: {errors[0][1]} ({len(errors):,} of {len(pairs):,} pairs failed)")
    unknown = sum(record["score"] is None for record in records)
    rated = [
        (record["score"] or 0, pair.rating)
        for record, pair in zip(records, pairs, strict=True)
        if pair.rating is not None
    ]
    if rated:
        from vsatool.evaluation.synonyms import spearman

        rho = spearman(*zip(*rated, strict=True))
        result = "undefined" if rho is None else f"{rho:.4f}"
        say(f"Spearman {result} over {len(rated):,} rated pairs; {unknown:,} unknown, scored 0")
    elif unknown:
        say(f"{unknown:,} of {len(pairs):,} pairs hold an unknown item", "warning")
    return unknown < len(pairs)


def _compared(index: Index, a: str, b: str, given: dict[str, Any]) -> tuple[dict[str, Any], VsaError | None]:
    """A record, whose score is None if there is a fault."""
    score, explain, fault = None, None, None
    try:
        score, explain = index.compare(a, b, **given)
    except Damaged:
        raise
    except VsaError as error:
        fault = error
    return {"a": a, "b": b, "score": score} | ({"explain": explain} if given["explain"] else {}), fault
