"""concordance and vocabulary: where and how often a store's text uses its words."""

import shutil
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import click

import vsatool
from vsatool.cli import options
from vsatool.cli.parsing import CommandWithWords
from vsatool.cli.searching import write_breakdown, write_locations
from vsatool.cli.terminal import say
from vsatool.concordance.concordance import SORTS, USUAL_WIDTH, Concordance
from vsatool.concordance.vocabulary import SORTS as WORD_SORTS
from vsatool.concordance.vocabulary import Listing, in_parts
from vsatool.core.errors import Message, NotFound
from vsatool.results.rows import Output, Rows, in_runs


@click.command("concordance", cls=CommandWithWords)
@options.store
@click.argument("terms", nargs=-1, metavar="QUERY")
@click.option("--case", is_flag=True, help="Find only the letter case that was typed.")
@click.option("--count", is_flag=True, help="Give only the numbers of occurrences and of documents.")
@options.by
@options.plot
@click.option("--collocates", is_flag=True, help="Rank the words near the matches, by log-likelihood (g2).")
@click.option("--radius", type=int, metavar="R", help="How many words on each side are near, up to 100. Default: 5.")
@options.k("How many lines, values or collocates to give. Default: all, but 20 collocates.")
@click.option(
    "--sort",
    type=options.one_of(SORTS),
    help="Order by the words on that side, which holds all lines in memory. Default: as in the text.",
)
@click.option(
    "--width", type=int, metavar="N", help="Characters on each side, up to 10000. Default: 40, or what fits a terminal."
)
@options.where
@options.plain
@options.output_options("grep")
@options.hushing()
def concordance(store: str, terms: Sequence[str], count: bool, plot: str | None, output: Output, **given: Any) -> bool:
    """Show every occurrence of a word, phrase or pattern in a corpus, in its context.

    As with grep -iw, a word means that form in any letter case. For its other forms, ask 'storm*' or
    'storm OR storms'. Words side by side are a phrase, in which * is any one word. #tag, @name and it's
    need their mark or ending. AND, NOT and - do not apply. --plot draws the counts of --by.

    \b
    Examples:
      vsatool concordance notes.vsa sea level
      vsatool concordance notes.vsa '*ness' --sort right
      vsatool concordance mail.vsa 'ship OR boat' --where 'date>2020' --by from
      vsatool concordance novels.vsa May --case --collocates
    """
    arguments = options.supplied(given)
    _check_options(arguments, count, plot, output)
    if output.on_terminal:
        half_a_line = shutil.get_terminal_size().columns // 2
        arguments.setdefault("width", max(USUAL_WIDTH, half_a_line))
    text = " ".join(terms)
    index = vsatool.open(store)
    found: Any = index.concordance(text, **arguments)
    if "by" in arguments:
        return write_breakdown(index, found, text, plot, output)
    if "collocates" in arguments:
        _say_notes(found.notes, found_any=bool(found))
        return output.write(found.rows())
    if output.format == "grep":
        has_lines = write_locations([index.locate(found)], output)
        _say_notes(found.notes(has_lines), has_lines)
        return has_lines
    return _write_count(found, output) if count else _write_lines(found, output)


def _check_options(arguments: Mapping[str, Any], count: bool, plot: str | None, output: Output) -> None:
    asked = {"--count": count, "--by": "by" in arguments, "--collocates": "collocates" in arguments}
    summaries = [flag for flag, is_given in asked.items() if is_given]
    if len(summaries) > 1:
        raise click.UsageError(f"{summaries[0]} does not go with {summaries[1]}")
    if count and "k" in arguments:
        raise click.UsageError("--count does not go with -k")
    if summaries and output.format == "grep":
        raise click.UsageError(f"{summaries[0]} does not go with --format grep")
    if plot is not None and "by" not in arguments:
        raise click.UsageError("--plot needs --by")
    if summaries and arguments.keys() & {"sort", "width"}:
        say(f"{summaries[0]} gives no lines, so --sort and --width change nothing", "warning")


def _write_count(concordance: Concordance, output: Output) -> bool:
    tally = concordance.count()
    found_any = tally.occurrences > 0
    _say_notes(concordance.notes(found_any), found_any)
    output.write(Rows.of_records([tally._asdict()]))
    return found_any


def _write_lines(concordance: Concordance, output: Output) -> bool:
    if output.has_a_line_a_row:
        chunks = concordance.in_parts(output.lines, output.packed, may_fork=True)
    else:
        chunks = (output.chunk(concordance.rows(run)) for run in in_runs(concordance))
    first = next(chunks, None)
    _say_notes(concordance.notes(found_any=bool(first)), found_any=bool(first))
    header = output.chunk(concordance.rows([]))
    return output.write_chunks(chain([header], [first] if first else [], chunks))


def _say_notes(notes: Sequence[Message], found_any: bool) -> None:
    for note in notes:
        say(note, "warning" if found_any else "nothing found")


@click.command("vocabulary", cls=CommandWithWords)
@options.store
@click.argument("terms", nargs=-1, metavar="[QUERY]")
@options.where
@click.option("--against", type=options.PATH, metavar="STORE", help="Give the words that mark each off from the other.")
@click.option("--against-rest", is_flag=True, help="Compare what --where keeps with all else in the store.")
@click.option("--ngram", type=int, metavar="N", help="Count runs of N words, up to 12. Default: as in QUERY, or 1.")
@click.option("--unbroken", is_flag=True, help="Count no run across punctuation or a blank line. For a corpus.")
@click.option(
    "--stop-words",
    type=options.PATH,
    metavar="english|none|FILE",
    help="Leave out these words, and runs that start or end with one. Default: none.",
)
@click.option("--min-count", type=int, metavar="N", help="Leave out rarer words. Default: 1.")
@click.option("--min-documents", type=int, metavar="N", help="Leave out words that fewer documents or rows hold.")
@click.option(
    "--sort",
    type=options.one_of(WORD_SORTS),
    help="Highest first, but lowest dispersion. association finds terms among runs. Default: count.",
)
@options.k("How many to give for each text. Default: 20.")
@click.option("--all", "every_word", is_flag=True, help="The same as -k all.")
@options.output_options()
@options.hushing()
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
    if every_word and given["k"] is not None:
        raise click.UsageError("--all does not go with -k")
    keywords = options.supplied(given)
    if every_word:
        keywords["k"] = "all"
    against = keywords.pop("against", None)
    listing = Listing(words=" ".join(terms) if terms else None, **keywords)
    parts = in_parts(vsatool.open(store).store, vsatool.open(against).store if against else None, listing)
    words = next(parts)
    if not output.write_parts(part.rows() for part in chain([words], parts)):
        outcome = "no word's rate differs" if against or listing.against_rest else "no word to list"
        raise NotFound("; ".join([outcome, *(note.marked for note in words.notes)]))
    _say_notes(words.notes, found_any=True)
