import click

import vsatool
from vsatool.cli import options
from vsatool.cli.help import Command
from vsatool.cli.output import Output
from vsatool.cli.terminal import say
from vsatool.core.errors import NotFound


@click.command(cls=Command)
@options.store
@click.option("--against", type=options.PATH, metavar="STORE", help="Give the words that mark each off from the other.")
@click.option("-k", type=int, metavar="N", help="How many words to give; with --against, for each store. Default: 20.")
@click.option("--all", "every_word", is_flag=True, help="Give every word.")
@options.format_option()
def command(store: str, against: str | None, k: int | None, every_word: bool, format_: str | None) -> None:
    """List a store's words with their counts, or compare two stores' words.

    STORE is a corpus, a table, or a word store that was built from text. With --against, words come by log-likelihood
    (g2), first those that are commoner in STORE. Each 1 of log_ratio is a doubling of the rate.

    \b
    Examples:
      vsatool vocabulary notes.vsa -k 100
      vsatool vocabulary letters.vsa --against news.vsa
    """
    if every_word and k is not None:
        raise click.UsageError("--all does not go with -k")
    index = vsatool.open(store)
    arguments = {"k": None} if every_word else options.supplied({"k": k})
    words = index.vocabulary(against, **arguments)
    for note in words.notes:
        say(note, "note")
    Output(format_).flat([word._asdict() for word in words])
    if not words:
        raise NotFound("no word's rate differs" if against else "the store holds no words")
