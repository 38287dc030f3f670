"""How `join` and `dedupe` improve as a user answers their questions, with the answers taken from the truth."""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import heading, row
from judge import public
from judge.tasks import Task
from linkage import f1

from vsatool.linkage import judge
from vsatool.linkage.bonds import Answer
from vsatool.linkage.linking import Linker, LinkSettings
from vsatool.linkage.sources import read_tables

ROUNDS, QUESTIONS_IN_A_ROUND = 5, 10


def unseen_curve(task: Task, judges: Path) -> list[float]:
    """With a judge that has not seen the set."""
    own = judges / f"{task.source}.npz"
    with patch.object(judge, "PATH", own if own.exists() else judge.PATH):
        return list(curve(task, Linker(read_tables(task.tables, {}), LinkSettings())))


def curve(task: Task, linker: Linker) -> Iterator[float]:
    """F1 with no answers, and after each round."""
    answers: list[Answer] = []
    yield f1(task, linker.linkage().decisions.partners)
    for _ in range(ROUNDS):
        questions = linker.questions(answers, {answer.pair for answer in answers})
        for (left, right), _score in list(islice(questions, QUESTIONS_IN_A_ROUND)):
            answers.append(Answer((left, right), bool(task.labels[0][left] == task.labels[-1][right]), len(answers)))
        yield f1(task, linker.linkage(answers).decisions.partners)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/data.md describes")
    parser.add_argument("--judges", type=Path, default=Path("build/work/judges"), help="as `make judge` leaves them")
    parser.add_argument("--tuning", type=Path, metavar="CACHE", help="use the tuning sets, keeping wheels here")
    given = parser.parse_args()
    tasks = public.set_aside(given.tuning, "tuning") if given.tuning else public.test_tasks(given.data)
    heading("F1 after so many answers", *(str(QUESTIONS_IN_A_ROUND * done) for done in range(ROUNDS + 1)))
    curves = []
    for task in tasks:
        if not task.name.startswith(("distinct ", "planted ")):
            curves.append(unseen_curve(task, given.judges))
            row(task.name, *curves[-1])
    row("Mean", *np.mean(curves, axis=0))


if __name__ == "__main__":
    main()
