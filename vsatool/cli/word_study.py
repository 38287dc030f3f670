"""senses, compare and toefl: what a store makes of words."""

from collections.abc import Mapping
from typing import Any

import click

import vsatool
from vsatool import Index
from vsatool.cli import options
from vsatool.cli.parsing import Command, CommandWithWords
from vsatool.cli.terminal import say
from vsatool.core.errors import Damaged, NotFound, VsaError
from vsatool.results.rows import Output, Rows

measure = click.option("--measure", metavar="M", help="As for query, but not sp or ed.")


@click.command("senses", cls=CommandWithWords)
@options.store
@click.argument("word")
@options.k("How many words to give for each sense. Default: 10.")
@options.output_options()
@options.hushing()
def senses(store: str, word: str, output: Output, **given: Any) -> None:
    """List a word's senses, each as its nearest words, most important first.

    STORE is a word store. A sense that the text seldom uses may be missed.

    \b
    Examples:
      vsatool senses words.vsa rock
      vsatool senses words.vsa mercury -k 5 --format json
    """
    found = []
    try:
        found = vsatool.open(store).senses(word, **options.supplied(given))
        reason = "the word has no neighbours but stop words"
    except NotFound as error:
        reason = error.message.marked
    if not output.write(Rows.of_tuples(["sense", "words"], found)):
        raise NotFound(reason)


@click.command("compare", cls=Command)
@options.store
@click.argument("items", nargs=-1, metavar="A B")
@measure
@click.option("--explain", is_flag=True, help="Give each column's, word's or shared context's part of the score.")
@click.option(
    "--batch", type=options.PATH, metavar="FILE", help="Compare a<TAB>b on each line. A third column holds ratings."
)
@options.output_options()
@options.hushing("-q")
def compare(store: str, items: tuple[str, ...], batch: str | None, output: Output, **given: Any) -> bool:
    """Score one word, row or document against another.

    The score is what B gets in a query for A. With ratings in the batch, Spearman's correlation goes to standard error;
    an unknown pair then scores 0. A line that starts with '# ' is skipped.

    \b
    Examples:
      vsatool compare words.vsa doctor physician --explain
      vsatool compare words.vsa --batch rated-pairs.tsv
    """
    expected_items = 0 if batch else 2
    if len(items) != expected_items:
        raise click.UsageError("give two items, or --batch FILE")
    index = vsatool.open(store)
    if batch:
        return _compare_batch(index, batch, given, output)

    a, b = items
    record, fault = _compare(index, a, b, given)
    if isinstance(fault, NotFound):
        say(fault.message, "nothing found")
    elif fault:
        raise fault
    output.write_summary(record, Rows.of_records([record]))
    return fault is None


def _compare(index: Index, a: str, b: str, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], VsaError | None]:
    """What is printed, and the fault that left it without a score."""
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
    return record, fault


def _compare_batch(index: Index, path: str, arguments: Mapping[str, Any], output: Output) -> bool:
    """Prints every pair, even if some are at fault."""
    from vsatool.evaluation.accuracy import spearman  # slow to import
    from vsatool.evaluation.questions import read_pairs

    pairs = read_pairs(path)
    records, errors, scores, ratings = [], [], [], []
    for pair in pairs:
        record, fault = _compare(index, pair.a, pair.b, arguments)
        records.append(record)
        if fault and not isinstance(fault, NotFound):
            errors.append(f"{path}, line {pair.line}: {fault.message.marked}")
        if pair.rating is not None:
            scores.append(record["score"] or 0)
            ratings.append(pair.rating)
    output.write(Rows.of_records(records))
    if errors:
        raise VsaError(f"{errors[0]} ({len(errors):,} of {len(pairs):,} pairs failed)")

    unknown = sum(record["score"] is None for record in records)
    if ratings:
        rho = spearman(scores, ratings)
        correlation = "undefined" if rho is None else f"{rho:.4f}"
        say(f"Spearman {correlation} over {len(ratings):,} rated pairs; {unknown:,} unknown, scored 0")
    elif unknown:
        say(f"{unknown:,} of {len(pairs):,} pairs hold an unknown item", "warning")
    return unknown < len(pairs)


@click.command("toefl", cls=Command)
@options.store
@click.argument("questions", type=options.PATH)
@click.option("--answers", type=options.PATH, metavar="FILE", help="The answers to lettered questions that lack them.")
@measure
@click.option("--commonest", type=int, metavar="N", help="For analogies: how many words take part. Default: 30000.")
@click.option("--items", is_flag=True, help="Show each question's result.")
@options.output_options()
@options.hushing("-q")
def toefl(store: str, items: bool, output: Output, **given: Any) -> None:
    """Mark a word store on multiple-choice synonym questions, or on analogies.

    QUESTIONS is CSV with the columns question, answer and the choices; lines of question | answer | others; or
    lettered questions. A tie or an unknown word counts as wrong. low and high are a 95% interval.

    Analogies are in word2vec's format: lines of four words, under lines of ': section'. One with a word that is not
    among the store's commonest is skipped.

    \b
    Examples:
      vsatool toefl words.vsa synonyms.csv
      vsatool toefl words.vsa toefl.qst --answers toefl.ans \\
        --measure paradigmatic --items
      vsatool toefl words.vsa questions-words.txt
    """
    from vsatool.evaluation.accuracy import AnalogyAccuracy  # slow to import

    marks = vsatool.open(store).toefl(**given)
    summary = marks._asdict()
    results = [item._asdict() for item in summary.pop("items")]
    totals = [summary]
    if isinstance(marks, AnalogyAccuracy):
        sections = [section._asdict() for section in summary.pop("sections")]
        totals = [*sections, {"section": "total", **summary}]
        del totals[-1]["commonest"]
        summary["sections"] = sections
    if items:
        summary["items"] = results
    output.write_summary(summary, Rows.of_records(results if items else totals))

    correct = f"{marks.correct:,} of {marks.total:,} correct"
    if isinstance(marks, AnalogyAccuracy):
        skipped = f"{marks.skipped:,} skipped for a word that is not among the store's {marks.commonest:,} commonest"
        if not marks.total:
            raise NotFound(f"no question could be asked: {skipped}")
        say(f"{correct}: {marks.accuracy:.1%}; {skipped}")
        return
    if items and not output.is_json:
        interval = f"95% interval {marks.low:.1%} to {marks.high:.1%}"
        say(f"{correct}: {marks.accuracy:.1%}, {interval}; {marks.ties} tied, {marks.unanswered} unanswered")
    if marks.unanswered == marks.total:
        raise NotFound("the store lacks the words of every question")
