"""Marking a word store against people's judgements: synonym questions (§4.2 of the TE paper), and rated pairs."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from vsatool.evaluation.questions import Question
from vsatool.words.model import WordModel

_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations


class MarkedQuestion(NamedTuple):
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
    items: list[MarkedQuestion]


def mark(model: WordModel, questions: Sequence[Question], measure: str) -> Marks:
    answers = [_answer(model, question, measure) for question in questions]
    results = Counter(answer.result for answer in answers)
    correct = results["correct"]
    total = len(answers)
    low, high = wilson(correct, total)
    return Marks(
        correct=correct,
        total=total,
        unanswered=results["unanswered"],
        ties=results["tie"],
        accuracy=correct / total,
        low=low,
        high=high,
        items=answers,
    )


def _answer(model: WordModel, question: Question, measure: str) -> MarkedQuestion:
    """A question is unanswerable if its word or its right answer is unknown. An unknown wrong choice scores 0."""
    right = question.choices[question.answer]
    priming = model.ids(question.word)
    choices = {choice: model.ids(choice) or [] for choice in question.choices}
    if not priming or not choices[right]:
        return MarkedQuestion(question.word, right, None, "unanswered", dict.fromkeys(choices))

    scores = _score_choices(model, priming, choices, measure)
    leaders = _leaders(scores)
    if len(leaders) > 1:
        return MarkedQuestion(question.word, right, None, "tie", scores)
    chosen = leaders[0]
    result = "correct" if chosen == right else "wrong"
    return MarkedQuestion(question.word, right, chosen, result, scores)


def _score_choices(
    model: WordModel, priming: list[int], choices: dict[str, list[int]], measure: str
) -> dict[str, float | None]:
    """A choice of several words gets the mean of their scores, and an unknown choice gets None."""
    targets = [word for ids in choices.values() for word in ids]
    values = iter(model.scores(Counter(priming), targets, measure).values.tolist())
    scores: dict[str, float | None] = dict.fromkeys(choices)
    for choice, ids in choices.items():
        if ids:
            scores[choice] = sum(islice(values, len(ids))) / len(ids)
    return scores


def _leaders(scores: dict[str, float | None]) -> list[str]:
    """The choices with the best score, give or take rounding."""
    numbers = {choice: score or 0 for choice, score in scores.items()}
    best = max(numbers.values())
    return [choice for choice, score in numbers.items() if math.isclose(score, best, rel_tol=1e-9)]


def wilson(correct: int, total: int) -> tuple[float, float]:
    """Wilson's score interval for a proportion, at 95%."""
    z_squared = _Z**2
    centre = (correct + z_squared / 2) / (total + z_squared)
    variance = correct * (total - correct) / total
    margin = _Z / (total + z_squared) * math.sqrt(variance + z_squared / 4)
    return max(centre - margin, 0), min(centre + margin, 1)


def spearman(scores: Sequence[float], ratings: Sequence[float]) -> float | None:
    """The correlation of ranks, with ties given their mean rank; None if either side is constant."""
    import pandas as pd

    for values in (scores, ratings):
        if len(set(values)) < 2:
            return None
    score_ranks = pd.Series(scores).rank()
    rating_ranks = pd.Series(ratings).rank()
    return float(score_ranks.corr(rating_ranks))
