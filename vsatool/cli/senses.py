import click

import vsatool
from vsatool.cli import options
from vsatool.cli.dashes import CommandWithWords
from vsatool.cli.output import Output
from vsatool.cli.terminal import say


@click.command(cls=CommandWithWords)
@options.store
@click.argument("word")
@click.option("-k", default=10, metavar="N", show_default=True, help="How many words to give for each sense.")
@options.format_option()
def command(store: str, word: str, k: int, format_: str | None) -> bool:
    """List a word's senses, each as its nearest words, most important first.

    STORE is a word store. A sense that the text seldom uses may be missed.

    \b
    Examples:
      vsatool senses words.vsa rock
      vsatool senses words.vsa mercury -k 5 --format json
    """
    senses = vsatool.open(store).senses(word, k=k)
    output = Output(format_)
    if output.is_json:
        output.flat([sense._asdict() for sense in senses])
    else:
        output.flat([{"sense": sense.sense, "words": ", ".join(sense.words)} for sense in senses])
    if not senses:
        say("the word has no neighbours but stop words", "nothing found")
    return bool(senses)
