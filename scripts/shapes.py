"""Times the commands and their Python calls on made-up inputs of unusual shapes, beside a usual one as large."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from common import heading, row, timed, vsatool

import vsatool as api

SIZES = {"small": 5_000, "large": 250_000}  # in words, or cells
_VOCABULARY = 30_000
_QUESTIONS = 80  # as in the TOEFL
_IDEOGRAPHS = range(0x4E00, 0x5E00)


class Prose:
    """Words whose frequencies follow Zipf's law."""

    def __init__(self, is_chinese: bool = False) -> None:
        self.chance = random.Random(0)
        letters = list(map(chr, _IDEOGRAPHS)) if is_chinese else "abcdefghiklmnoprstuvw"
        length = 2 if is_chinese else 6
        self.words = ["".join(self.chance.choices(letters, k=length)) for _ in range(_VOCABULARY)]
        self._weights = list(accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))
        self._space = "" if is_chinese else " "

    def text(self, length: int) -> str:
        return self._space.join(self.chance.choices(self.words, cum_weights=self._weights, k=length))


class Input(NamedTuple):
    path: Path
    store: Path
    word: str  # that it often has
    token: str  # the same for a word model, which takes each ideograph for a word
    model: Path
    vectors: Path
    questions: Path

    @staticmethod
    def of(path: Path, prose: Prose) -> "Input":
        """Names the files that go with an input, and writes synonym questions on its commonest words."""
        store, model, vectors, questions = (Path(f"{path}.{suffix}") for suffix in ("vsa", "words.vsa", "bin", "txt"))
        lines = [" | ".join(prose.words[start : start + 5]) for start in range(_QUESTIONS)]
        questions.write_text("\n".join(lines), encoding="utf-8")
        word = prose.words[3]
        return Input(path, store, word, word if word.isascii() else word[0], model, vectors, questions)

    def open(self) -> api.Index:
        return api.open(self.store)


class Job(NamedTuple):
    command: str  # with the input's fields in braces
    call: Callable[[Input], object]


TABLE_JOBS = [
    Job("index-table {path} -o {store} --force", lambda given: api.index_table(given.path, given.store, force=True)),
    Job("query {store} {word}", lambda given: given.open().query(given.word)),
    Job("query {store} --like 1", lambda given: given.open().query(like="1")),
    Job("query {store} --high size0 -k all", lambda given: given.open().query(high="size0", k="all")),
    Job("match {store} {path} -k 1", lambda given: list(given.open().match(given.path, k=1))),
    Job("join {path} {path}", lambda given: api.join(given.path, given.path)),
    Job("dedupe {path}", lambda given: api.dedupe(given.path)),
    Job("infer {path} size0 --odd", lambda given: api.infer(given.path, "size0", odd=True)),
    Job("compare {store} 1 2", lambda given: given.open().compare("1", "2")),
    Job("info {store}", lambda given: given.open().info()),
]
CORPUS_JOBS = [
    Job("index-corpus {path} -o {store} --force", lambda given: api.index_corpus(given.path, given.store, force=True)),
    Job("query {store} {word}", lambda given: given.open().query(given.word)),
    Job("query {store} {word} -k all", lambda given: given.open().query(given.word, k="all")),
    Job("proximity {store} {word} {word}", lambda given: given.open().proximity(given.word, given.word)),
    Job("concordance {store} {word}", lambda given: list(given.open().concordance(given.word))),
    Job("vocabulary {store} --ngram 2", lambda given: given.open().vocabulary(ngram=2)),
    Job("build-te {path} -o {model} --force", lambda given: api.build_te(given.path, given.model, force=True)),
    Job("senses {model} {token}", lambda given: api.open(given.model).senses(given.token)),
    Job("toefl {model} {questions}", lambda given: api.open(given.model).toefl(given.questions)),
    Job("export {model} -o {vectors}", lambda given: api.export_vectors(api.open(given.model), given.vectors)),
    Job(
        "import {vectors} -o {model} --force", lambda given: api.import_vectors(given.vectors, given.model, force=True)
    ),
    Job(
        "build-space {path} -o {model} --model ri --force",
        lambda given: api.build_space(given.path, given.model, model="ri", force=True),
    ),
]


def _table(prose: Prose, size: int, column_pairs: int, cell_words: int) -> pd.DataFrame:
    rows = range(size // (column_pairs * (cell_words + 1)))
    columns: dict[str, list] = {}
    for number in range(column_pairs):
        columns[f"text{number}"] = [prose.text(cell_words) for _ in rows]
        columns[f"size{number}"] = [round(prose.chance.lognormvariate(3, 1), 2) for _ in rows]
    return pd.DataFrame(columns)


def tables(folder: Path, size: int) -> Iterator[tuple[str, Input]]:
    """Each shape's name and input. The usual shape comes first."""
    latin, chinese = Prose(), Prose(is_chinese=True)
    usual = _table(latin, size, column_pairs=5, cell_words=3)
    for name, prose, table in [
        ("usual", latin, usual),
        ("wide", latin, _table(latin, size, column_pairs=100, cell_words=3)),
        ("long cells", latin, _table(latin, size, column_pairs=1, cell_words=500)),
        ("Chinese", chinese, _table(chinese, size, column_pairs=5, cell_words=3)),
    ]:
        table.to_csv(folder / f"{name}.csv", index=False)
        yield name, Input.of(folder / f"{name}.csv", prose)
    usual.to_excel(folder / "book.xlsx", index=False)
    yield "workbook", Input.of(folder / "book.xlsx", latin)


def corpora(folder: Path, size: int) -> Iterator[tuple[str, Input]]:
    latin, chinese = Prose(), Prose(is_chinese=True)
    for name, prose, file_words in [
        ("usual", latin, 1000),
        ("tiny files", latin, 25),
        ("one file", latin, size),
        ("Chinese", chinese, 1000),
    ]:
        files = folder / f"{name} texts"
        files.mkdir(exist_ok=True)
        for number in range(size // file_words):
            lines = [prose.text(25) for _ in range(file_words // 25)]
            (files / f"{number}.txt").write_text("\n".join(lines), encoding="utf-8")
        yield name, Input.of(files, prose)


def seconds(job: Job, given: Input) -> tuple[float, float]:
    """Through the command, and then through Python, which has its imports behind it."""
    words = [word.format(**given._asdict()) for word in job.command.split()]
    return vsatool(*words).seconds, timed(partial(job.call, given))


def report(jobs: list[Job], shapes: Callable[[Path, int], Iterator[tuple[str, Input]]], work: Path) -> None:
    """The usual shape gives seconds, and every other its ratio to that: through the command / through Python."""
    for size_name, size in SIZES.items():
        folder = work / f"shapes-{size_name}"
        folder.mkdir(exist_ok=True)
        inputs = dict(shapes(folder, size))
        usual, *others = inputs.values()
        heading(f"{size_name.title()} input", "usual, s", *list(inputs)[1:])
        for job in jobs:
            seconds(job, usual)  # so that Python's imports do not count
            by_command, by_python = seconds(job, usual)
            times = [seconds(job, given) for given in others]
            ratios = [f"{command / by_command:.1f} / {python / by_python:.1f}" for command, python in times]
            name = " ".join(word for word in job.command.split() if not word.startswith(("{", "-o", "--force")))
            row(f"`{name}`", f"{by_command:.2f} / {by_python:.3f}", *ratios)


def time_shapes(work: Path) -> None:
    report(TABLE_JOBS, tables, work)
    report(CORPUS_JOBS, corpora, work)
