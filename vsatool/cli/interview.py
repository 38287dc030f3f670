"""Questions about pairs of rows, on a terminal. Each answer is one key, and is saved at once."""

import shutil
import sys
import textwrap

import click

from vsatool.cleaning.review import Review
from vsatool.cli.terminal import say
from vsatool.linkage.bonds import Pair, Question
from vsatool.linkage.linking import Linker

_ANSWERS = {"y": "yes", "n": "no", "s": "?"}  # by key
_LINES_OF_A_CELL = 4


def interview(review: Review, linker: Linker, count: int) -> None:
    """The file's open questions come first. Each later one is chosen in the light of the answers so far."""
    for number in range(1, count + 1):
        waiting = (Question(pair, 0.5) for pair in review.unanswered)
        question = next(waiting, None) or next(linker.questions(review.answers, review.listed), None)
        if question is None:
            say("no doubtful pair is left to ask about")
            return
        _show(review, linker, question.pair)
        answer = _answer(f"Question {number} of {count}: the same? [y]es, [n]o, [s]kip, [q]uit ")
        if answer is None:
            return
        review.add([question], linker.compared, answer)


def _show(review: Review, linker: Linker, pair: Pair) -> None:
    """One row above the other in each column, where a difference is easiest to see."""
    lines = [
        (f"{name} ({'ab'[side]})", review.cell(side, name, pair)) for side, name in review.side_by_side(linker.compared)
    ]
    indent = max(len(label) for label, _ in lines) + 2
    width = max(shutil.get_terminal_size().columns - indent, 20)
    say("")
    say(f"rows {pair[0] + 1} (a) and {pair[1] + 1} (b)")
    for label, cell in lines:
        first, *others = textwrap.wrap(cell, width, max_lines=_LINES_OF_A_CELL) or [""]
        say(label.ljust(indent) + first)
        for line in others:
            say(" " * indent + line)


def _answer(prompt: str) -> str | None:
    """None, if the user has had enough."""
    print(prompt, end="", file=sys.stderr, flush=True)
    key = ""
    while key not in (*_ANSWERS, "q"):
        try:
            key = click.getchar().lower()[:1]
        except EOFError:
            key = "q"
    say(key)
    return _ANSWERS.get(key)
