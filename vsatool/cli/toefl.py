import click

import vsatool
from vsatool.cli import options
from vsatool.cli.output import Output, write_json
from vsatool.cli.terminal import say


@click.command()
@options.store
@click.argument("questions", type=options.PATH)
@click.option("--answers", type=options.PATH, metavar="FILE", help="The answers to lettered questions that lack them.")
@click.option("--measure", metavar="M", help="As for query.")
@click.option("--items", is_flag=True, help="Show each question's result.")
@options.format_option()
def command(
    store: str, questions: str, answers: str | None, measure: str | None, items: bool, format_: str | None
) -> bool:
    """Mark a word store on multiple-choice synonym questions.

    QUESTIONS is CSV with the columns question, answer and the choices; lines of question | answer | others; or
    lettered questions. A tie or an unknown word counts as wrong. low and high are a 95% interval.

    \b
    Examples:
      vsatool toefl words.vsa synonyms.csv
      vsatool toefl words.vsa toefl.qst --answers toefl.ans --measure paradigmatic --items
    """
    marks = vsatool.open(store).toefl(questions, answers, measure=measure)
    summary = marks._asdict()
    results = [item._asdict() for item in summary.pop("items")]
    output = Output(format_)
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
