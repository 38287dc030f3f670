"""vocabulary: how often a store's text uses its words, and runs of them."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import click

import vsatool
from vsatool.cli import options
from vsatool.cli.parsing import CommandWithWords
from vsatool.cli.terminal import say
from vsatool.concordance.census import Listing
from vsatool.concordance.vocabulary import SORTS, in_parts
from vsatool.core.errors import NotFound
from vsatool.results.rows import Output, Rows


@click.command("vocabulary", cls=CommandWithWords)
@options.store
@click.argument("terms", nargs=-1, metavar="[QUERY]")
@options.where
@click.option("--against", type=options.PATH, metavar="STORE", help="Give the words that mark each off from the other.")
@click.option("--against-rest", is_flag=True, help="Compare what --where keeps with all else in the store.")
@click.option("--ngram", type=int, metavar="N", help="Count runs of N words. Default: as long as QUERY, or 1.")
@click.option("--unbroken", is_flag=True, help="Count no run across punctuation or a blank line.")
@click.option(
    "--stop-words",
    type=options.PATH,
    metavar="english|none|FILE",
    help="Leave out these words, and runs that start or end with one. Default: none.",
)
@click.option("--min-count", type=int, metavar="N", help="Leave out rarer words.")
@click.option("--min-documents", type=int, metavar="N", help="Leave out words that fewer documents or rows hold.")
@click.option("--sort", type=options.one_of(SORTS), help="The column to order by. Default: count.")
@click.option(
    "-k", type=options.NumberOrAll(), metavar="N", help="How many to give for each text, or 'all'. Default: 20."
)
@click.option("--all", "every_word", is_flag=True, help="The same as -k all.")
@options.output_options()
def vocabulary(store: str, terms: Sequence[str], every_word: bool, output: Output, **given: Any) -> None:
    """Count a store's words or runs of words, or compare two texts.

    STORE is a corpus, a table, or a word store that was built from text. QUERY is a word, a pattern or a phrase, as in
    a concordance. A dispersion of 0 is an even spread over the documents, and one near 1 a clump. A comparison comes by
    log-likelihood (g2), and each 1 of log_ratio is a doubling of the rate.

    \b
    Examples:
      vsatool vocabulary notes.vsa '*ness' -k all
      vsatool vocabulary novels.vsa --where author=Austen --against-rest
      vsatool vocabulary papers.vsa --ngram 2 --sort association
    """
    if every_word:
        if given["k"] is not None:
            raise click.UsageError("--all does not go with -k")
        given["k"] = "all"
    keywords = options.supplied(given)
    if given["k"] == "all":
        keywords["k"] = None
    against = keywords.pop("against", None)
    listing = Listing(words=" ".join(terms) if terms else None, **keywords)
    parts = in_parts(vsatool.open(store).store, vsatool.open(against).store if against else None, listing)
    words = next(parts)
    if not words:
        output.write(words.rows() if output.path else Rows({}))
        is_comparison = given["against"] or given["against_rest"]
        outcome = "no word's rate differs" if is_comparison else "no word to list"
        raise NotFound("; ".join([outcome, *(note.marked for note in words.notes)]))
    output.write_chunks(output.chunk(part.rows()) for part in chain([words], parts))
    for note in words.notes:
        say(note, "note")
