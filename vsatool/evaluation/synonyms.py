"""Marking a word store against people's judgements: synonym questions, and rated pairs."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from vsatool.evaluation.questions import Question

if TYPE_CHECKING:
    from vsatool.words.search import WordIndex

_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations


class Answer(NamedTuple):
    question: str
    answer: str
    chosen: str | None
    result: str  # correct, wrong, tie or unanswered
    scores: dict[str, float | None]


class Marks(NamedTuple):
    """Ties and unanswered questions count as wrong. `low` and `high` are Wilson's 95% interval for `accuracy`."""

    correct: int
    total: int
    unanswered: int
    ties: int
    accuracy: float
    low: float
    high: float
    items: list[Answer]


def mark(index: "WordIndex", questions: Sequence[Question], measure: str) -> Marks:
    items = [_answer(index, question, measure) for question in questions]
    results = Counter(item.result for item in items)
    correct, total = results["correct"], len(items)
    return Marks(correct, total, results["unanswered"], results["tie"], correct / total, *wilson(correct, total), items)


def _answer(index: "WordIndex", question: Question, measure: str) -> Answer:
    """A question is unanswerable if its word or its right answer is unknown. An unknown wrong choice scores 0."""
    right = question.choices[question.answer]
    priming, choices = index.ids(question.word), {choice: index.ids(choice) for choice in question.choices}
    if not priming or not choices[right]:
        return Answer(question.word, right, None, "unanswered", dict.fromkeys(choices))
    values = iter(
        index.scores(Counter(priming), [n for ids in choices.values() for n in ids or []], measure).values.tolist()
    )
    scores = {choice: sum(next(values) for _ in ids) / len(ids) if ids else None for choice, ids in choices.items()}
    best = max(score or 0 for score in scores.values())
    leaders = [choice for choice, score in scores.items() if math.isclose(score or 0, best, rel_tol=1e-9)]
    if len(leaders) > 1:
        return Answer(question.word, right, None, "tie", scores)
    return Answer(question.word, right, leaders[0], "correct" if leaders[0] == right else "wrong", scores)


def wilson(correct: int, total: int) -> tuple[float, float]:
    centre = (correct + _Z**2 / 2) / (total + _Z**2)
    margin = _Z / (total + _Z**2) * math.sqrt(correct * (total - correct) / total + _Z**2 / 4)
    return max(centre - margin, 0), min(centre + margin, 1)


def spearman(scores: Sequence[float], ratings: Sequence[float]) -> float | None:
    """The correlation of ranks, with ties given their mean rank; None if either side is constant."""
    import pandas as pd

    if len(set(scores)) < 2 or len(set(ratings)) < 2:
        return None
    return float(pd.Series(scores).rank().corr(pd.Series(ratings).rank()))
