"""Marking a word store on analogies in word2vec's format: `: section` lines, and lines of `a b c d`."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import ArrayOf
from vsatool.core.errors import VsaError, shown
from vsatool.evaluation.questions import Line, Path
from vsatool.evaluation.synonyms import wilson
from vsatool.words.arithmetic import closeness
from vsatool.words.model import WordModel

COMMONEST = 30_000  # as in word2vec's own marking
_REMEMBERED_BYTES = 1 << 27  # of words' scores: a section asks about the same few words again and again
_NO_SECTION = "(no section)"


class Analogy(NamedTuple):
    """a is to b as c is to d."""

    section: str
    words: list[str]


class AnalogyAnswer(NamedTuple):
    section: str
    question: str  # as a query
    answer: str
    chosen: str | None
    result: str  # correct, wrong or skipped


class SectionMarks(NamedTuple):
    section: str
    correct: int
    total: int  # of the questions that were asked, and so without the skipped
    skipped: int
    accuracy: float | None  # None if none was asked
    low: float | None  # of Wilson's 95% interval
    high: float | None


class AnalogyMarks(NamedTuple):
    """The figures of `SectionMarks` for the whole file, then for each section."""

    correct: int
    total: int
    skipped: int
    accuracy: float | None
    low: float | None
    high: float | None
    commonest: int  # how many of the store's words took part
    sections: list[SectionMarks]
    items: list[AnalogyAnswer]


def are_analogies(lines: Sequence[Line]) -> bool:
    """They start with a section, or else every line is four words with none of a table's separators."""
    if not lines:
        return False
    if lines[0].text.startswith(":"):
        return True
    if {"question", "answer"} <= set(lines[0].text.lower().split()):
        return False
    return all(_is_four_words(line.text) for line in lines)


def _is_four_words(text: str) -> bool:
    return len(text.split()) == 4 and set(text).isdisjoint("|,;")


def read_analogies(path: Path, lines: Sequence[Line]) -> list[Analogy]:
    analogies = []
    section = _NO_SECTION
    for line in lines:
        words = line.text.split()
        if line.text.startswith(":"):
            section = line.text[1:].strip() or _NO_SECTION
        elif len(words) == 4:
            analogies.append(Analogy(section, words))
        else:
            raise VsaError(f"{path}, line {line.number}: expected an analogy of four words, not {shown(line.text)}")
    if not analogies:
        raise VsaError(f"{path}: holds no questions")
    return analogies


def mark_analogies(model: WordModel, analogies: Sequence[Analogy], measure: str, commonest: int) -> AnalogyMarks:
    """Only the store's first `commonest` words take part. A question with any other word is skipped."""
    commonest = min(commonest, len(model.vocabulary))
    solver = _Solver(model, measure, commonest)
    answers = [solver.answer(analogy) for analogy in analogies]
    by_section: dict[str, list[AnalogyAnswer]] = {}
    for answer in answers:
        by_section.setdefault(answer.section, []).append(answer)
    sections = [_section_marks(section, its_answers) for section, its_answers in by_section.items()]
    overall = _section_marks("", answers)._asdict()
    del overall["section"]
    return AnalogyMarks(**overall, commonest=commonest, sections=sections, items=answers)


def _section_marks(section: str, answers: Sequence[AnalogyAnswer]) -> SectionMarks:
    results = Counter(answer.result for answer in answers)
    correct = results["correct"]
    total = correct + results["wrong"]
    if not total:
        return SectionMarks(section, 0, 0, results["skipped"], None, None, None)
    return SectionMarks(section, correct, total, results["skipped"], correct / total, *wilson(correct, total))


class _Shares(NamedTuple):
    """What a word gives to every word's score, with either sign."""

    added: ArrayOf[np.float32]
    subtracted: ArrayOf[np.float32]


class _Solver:
    """Chooses as the query `b - a + c` does, but a question that holds a stop word may have one as its answer."""

    def __init__(self, model: WordModel, measure: str, commonest: int) -> None:
        self._model = model
        self._measure = measure
        self._epsilon = model.epsilon(measure)
        self._commonest = commonest
        self._id = cache(self._find_id)
        remembered_words = max(3, _REMEMBERED_BYTES // (8 * commonest))  # each has two float32 for every word
        self._shares = lru_cache(remembered_words)(self._find_shares)
        hidden = model.store.array("hidden", np.integer)
        self._stop_words = hidden[hidden < commonest]

    def answer(self, analogy: Analogy) -> AnalogyAnswer:
        a, b, c, d = analogy.words
        question = f"{b} - {a} + {c}"
        ids = [word_id for word_id in map(self._id, analogy.words) if word_id is not None]
        if len(ids) < len(analogy.words):
            return AnalogyAnswer(analogy.section, question, d, None, "skipped")
        chosen = self._choose(*ids[:3])
        is_correct = chosen is not None and chosen.casefold() == self._model.vocabulary[ids[3]].casefold()
        return AnalogyAnswer(analogy.section, question, d, chosen, "correct" if is_correct else "wrong")

    def _choose(self, a: int, b: int, c: int) -> str | None:
        """The best word that is none of the three, in any letter case."""
        vocabulary = self._model.vocabulary
        asked = {vocabulary[word].casefold() for word in (a, b, c)}
        scores = self._shares(b).added + self._shares(a).subtracted + self._shares(c).added
        if not any(word in self._stop_words for word in (a, b, c)):
            scores[self._stop_words] = -np.inf
        scores[[a, b, c]] = -np.inf
        while scores[best := int(scores.argmax())] > -np.inf:
            if vocabulary[best].casefold() not in asked:
                return vocabulary[best]
            scores[best] = -np.inf
        return None

    def _find_id(self, word: str) -> int | None:
        ids = self._model.ids(word)
        if ids is None or len(ids) > 1 or ids[0] >= self._commonest:
            return None
        return ids[0]

    def _find_shares(self, word: int) -> _Shares:
        cosines = self._model.scores({word: 1}, range(self._commonest), self._measure).values
        added = closeness(cosines, 1, self._epsilon)
        subtracted = closeness(cosines, -1, self._epsilon)
        return _Shares(added.astype(np.float32), subtracted.astype(np.float32))
