import click

import vsatool
from vsatool.cli import options
from vsatool.cli.help import Command
from vsatool.cli.output import Output, write_json
from vsatool.cli.terminal import say
from vsatool.evaluation.analogies import AnalogyMarks
from vsatool.evaluation.synonyms import Marks


@click.command(cls=Command)
@options.store
@click.argument("questions", type=options.PATH)
@click.option("--answers", type=options.PATH, metavar="FILE", help="The answers to lettered questions that lack them.")
@click.option("--measure", metavar="M", help="As for query.")
@click.option("--commonest", type=int, metavar="N", help="For analogies: how many words take part. Default: 30000.")
@click.option("--items", is_flag=True, help="Show each question's result.")
@options.format_option()
def command(
    store: str,
    questions: str,
    answers: str | None,
    measure: str | None,
    commonest: int | None,
    items: bool,
    format_: str | None,
) -> bool:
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
    marks = vsatool.open(store).toefl(questions, answers, measure=measure, commonest=commonest)
    output = Output(format_)
    if isinstance(marks, AnalogyMarks):
        return _print_analogies(marks, items, output)
    return _print_synonyms(marks, items, output)


def _print_analogies(marks: AnalogyMarks, items: bool, output: Output) -> bool:
    summary = marks._asdict()
    results = [item._asdict() for item in summary.pop("items")]
    sections = [section._asdict() for section in summary.pop("sections")]
    if output.is_json:
        summary["sections"] = sections
        if items:
            summary["items"] = results
        write_json(summary)
    elif items:
        output.flat(results)
    else:
        del summary["commonest"]
        output.flat([*sections, {"section": "total", **summary}])
    skipped = f"{marks.skipped:,} skipped for a word that is not among the store's {marks.commonest:,} commonest"
    if marks.total:
        say(f"{marks.correct:,} of {marks.total:,} correct: {marks.accuracy:.1%}; {skipped}")
    else:
        say(f"no question could be asked: {skipped}", "nothing found")
    return marks.total > 0


def _print_synonyms(marks: Marks, items: bool, output: Output) -> bool:
    summary = marks._asdict()
    results = [item._asdict() for item in summary.pop("items")]
    if output.is_json:
        if items:
            summary["items"] = results
        write_json(summary)
    elif items:
        output.flat(results)
        say(
            f"{marks.correct} of {marks.total} correct: {marks.accuracy:.1%}, 95% interval {marks.low:.1%} to "
            f"{marks.high:.1%}; {marks.ties} tied, {marks.unanswered} unanswered"
        )
    else:
        output.flat([summary])
    if marks.unanswered == marks.total:
        say("the store lacks the words of every question", "nothing found")
    return marks.unanswered < marks.total
