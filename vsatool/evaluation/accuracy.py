"""Evaluating a word store on synonym questions (§4.2 of the TE paper), analogies and rated pairs."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import ArrayOf
from vsatool.core.errors import VsaError, setting
from vsatool.evaluation import questions
from vsatool.evaluation.questions import Analogy, Path, Question
from vsatool.words.measures import closeness
from vsatool.words.model import WordModel

_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations

COMMONEST = 30_000  # as in word2vec's own evaluation
_REMEMBERED_BYTES = 1 << 27  # of words' scores: a section asks about the same few words again and again


class SynonymAnswer(NamedTuple):
    question: str
    answer: str
    chosen: str | None
    result: str  # correct, wrong, tie or unanswered
    scores: dict[str, float | None]


class SynonymAccuracy(NamedTuple):
    """A store's results on synonym questions, where ties and unanswered questions count as wrong.

    `low` and `high` are Wilson's 95% interval for `accuracy`.
    """

    correct: int
    total: int
    unanswered: int
    ties: int
    accuracy: float
    low: float
    high: float
    items: list[SynonymAnswer]


def evaluate_synonyms(model: WordModel, asked: Sequence[Question], measure: str) -> SynonymAccuracy:
    answers = [_answer(model, question, measure) for question in asked]
    results = Counter(answer.result for answer in answers)
    correct, total = results["correct"], len(answers)
    low, high = wilson(correct, total)
    return SynonymAccuracy(correct, total, results["unanswered"], results["tie"], correct / total, low, high, answers)


def _answer(model: WordModel, question: Question, measure: str) -> SynonymAnswer:
    """A choice of several words gets the mean of their scores, and an unknown wrong one counts as 0."""
    word, _, right = question
    priming = model.ids(word)
    choices = {choice: model.ids(choice) or [] for choice in question.choices}
    scores: dict[str, float | None] = dict.fromkeys(choices)
    if not priming or not choices[right]:
        return SynonymAnswer(word, right, None, "unanswered", scores)

    targets = [target for ids in choices.values() for target in ids]
    values = iter(model.scores(Counter(priming), targets, measure).values.tolist())
    for choice, ids in choices.items():
        if ids:
            scores[choice] = sum(islice(values, len(ids))) / len(ids)
    numbers = {choice: score or 0 for choice, score in scores.items()}
    best = max(numbers.values())
    chosen, *tied = (choice for choice, score in numbers.items() if math.isclose(score, best, rel_tol=1e-9))
    if tied:
        return SynonymAnswer(word, right, None, "tie", scores)
    return SynonymAnswer(word, right, chosen, "correct" if chosen == right else "wrong", scores)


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

    if min(len(set(scores)), len(set(ratings))) < 2:
        return None
    return float(pd.Series(scores).rank().corr(pd.Series(ratings).rank()))


class AnalogyAnswer(NamedTuple):
    section: str
    question: str  # as a query
    answer: str
    chosen: str | None
    result: str  # correct, wrong or skipped


class SectionAccuracy(NamedTuple):
    section: str
    correct: int
    total: int  # of the questions that were asked, and so without the skipped
    skipped: int
    accuracy: float | None  # None if none was asked
    low: float | None  # of Wilson's 95% interval
    high: float | None


class AnalogyAccuracy(NamedTuple):
    """The figures of `SectionAccuracy` for the whole file, then for each section."""

    correct: int
    total: int
    skipped: int
    accuracy: float | None
    low: float | None
    high: float | None
    commonest: int  # how many of the store's words took part
    sections: list[SectionAccuracy]
    items: list[AnalogyAnswer]


def evaluate_analogies(model: WordModel, analogies: Sequence[Analogy], measure: str, commonest: int) -> AnalogyAccuracy:
    """Only the store's first `commonest` words take part. A question with any other word is skipped."""
    commonest = min(commonest, len(model.vocabulary))
    solver = _Solver(model, measure, commonest)
    answers = [solver.answer(analogy) for analogy in analogies]
    by_section: dict[str, list[AnalogyAnswer]] = {}
    for answer in answers:
        by_section.setdefault(answer.section, []).append(answer)
    sections = [_section_accuracy(section, its_answers) for section, its_answers in by_section.items()]
    overall = _section_accuracy("", answers)
    return AnalogyAccuracy(*overall[1:], commonest, sections, answers)


def _section_accuracy(section: str, answers: Sequence[AnalogyAnswer]) -> SectionAccuracy:
    results = Counter(answer.result for answer in answers)
    correct = results["correct"]
    total = correct + results["wrong"]
    if not total:
        return SectionAccuracy(section, 0, 0, results["skipped"], None, None, None)
    return SectionAccuracy(section, correct, total, results["skipped"], correct / total, *wilson(correct, total))


class _Solver:
    """Chooses as the query `b - a + c` does, but a question that holds a stop word may have one as its answer."""

    def __init__(self, model: WordModel, measure: str, commonest: int) -> None:
        self._model = model
        self._measure, self._epsilon = model.subtracting(measure)
        self._commonest = commonest
        self._id = cache(self._find_id)
        remembered_words = max(3, _REMEMBERED_BYTES // (8 * commonest))  # each has two float32 for every word
        self._shares = lru_cache(remembered_words)(self._find_shares)
        self._stop_words = model.stop_words[model.stop_words < commonest]

    def answer(self, analogy: Analogy) -> AnalogyAnswer:
        a, b, c, d = analogy.words
        question = f"{b} - {a} + {c}"
        ids = [word_id for word_id in map(self._id, analogy.words) if word_id is not None]
        if len(ids) < len(analogy.words):
            return AnalogyAnswer(analogy.section, question, d, None, "skipped")
        chosen = self._choose(*ids[:3])
        expected = self._model.written(ids[3])
        is_correct = chosen is not None and chosen.casefold() == expected.casefold()
        return AnalogyAnswer(analogy.section, question, d, chosen, "correct" if is_correct else "wrong")

    def _choose(self, a: int, b: int, c: int) -> str | None:
        """The best word that is none of the three, in any letter case."""
        vocabulary = self._model.vocabulary
        asked = {vocabulary[word].casefold() for word in (a, b, c)}
        of_a, of_b, of_c = map(self._shares, (a, b, c))
        scores = of_b[1] + of_a[-1] + of_c[1]
        if not any(word in self._stop_words for word in (a, b, c)):
            scores[self._stop_words] = -np.inf
        scores[[a, b, c]] = -np.inf
        while scores[best := int(scores.argmax())] > -np.inf:
            if vocabulary[best].casefold() not in asked:
                return self._model.written(best)
            scores[best] = -np.inf
        return None

    def _find_id(self, word: str) -> int | None:
        ids = self._model.ids(word)
        if ids is None or len(ids) > 1 or ids[0] >= self._commonest:
            return None
        return ids[0]

    def _find_shares(self, word: int) -> dict[int, ArrayOf[np.float32]]:
        """What a word gives to every word's score, by its sign."""
        cosines = self._model.scores({word: 1}, range(self._commonest), self._measure).values
        return {sign: closeness(cosines, sign, self._epsilon).astype(np.float32) for sign in (1, -1)}


def evaluate_file(
    model: WordModel, path: Path, answers: Path | None, measure: str, commonest: int | None
) -> SynonymAccuracy | AnalogyAccuracy:
    """Evaluates a model on a file of questions, whichever kind it holds."""
    lines = questions.filled_lines(path)
    if not questions.are_analogies(lines):
        if commonest is not None:
            raise VsaError(f"{path}: {setting('commonest')} goes with analogies, and these are synonym questions")
        if asked := list(questions.read_questions(path, lines, answers)):
            return evaluate_synonyms(model, asked, measure)
    elif answers:
        raise VsaError(f"{path}: {setting('answers')} goes with lettered questions, and these are analogies")
    elif analogies := list(questions.read_analogies(path, lines)):
        commonest = limits.check("commonest", COMMONEST if commonest is None else commonest, 1, 1 << 31)
        return evaluate_analogies(model, analogies, measure, commonest)
    raise VsaError(f"{path}: holds no questions")
