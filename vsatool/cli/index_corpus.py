from typing import Any

import click

import vsatool
from vsatool.cli import building
from vsatool.cli.help import Command
from vsatool.records.settings import CorpusSettings


@click.command(cls=Command)
@building.files
@building.text
@click.option("--ignore", multiple=True, metavar="FIELD", help="Leave a field out of the store altogether.")
@building.column_kinds
@click.option("--max-count", type=int, metavar="N", help="Leave words that occur more often out of the vectors.")
@click.option("--no-positions", is_flag=True, help="Make conventional Random Indexing vectors, without positions.")
@building.meaning
@building.graded
@building.running
def command(no_positions: bool, **given: Any) -> None:
    """Index documents, to search by words and by their nearness.

    INPUT is a folder or several files (a document a file), a mailbox (a document a message), one text file (a document
    a line or paragraph), JSON Lines or CSV; compressed or not; or - for standard input. A file has the fields path,
    title, type, size and modified; mail also has from, to, subject and date. A record's other keys or columns become
    its fields. In a folder, a file that cannot be read is skipped and reported.

    \b
    Examples:
      vsatool index-corpus notes/ -o notes.vsa
      vsatool index-corpus ~/Documents -o documents.vsa \\
        --exclude node_modules --exclude '*.log'
      vsatool index-corpus abstracts.jsonl.xz -o abstracts.vsa
    """
    building.build(vsatool.index_corpus, CorpusSettings, {**given, "positions": not no_positions})
