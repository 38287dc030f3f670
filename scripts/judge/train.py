"""Trains the judge that ships, and for each test set one that has seen nothing made from it.

The first goes into the package, and the others into WORK/judges, from where `scripts/linkage.py` reports.
"""

import argparse
import json
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count, islice, starmap
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from catboost import CatBoost, Pool
from threadpoolctl import threadpool_limits

from judge import public
from judge.made_up import is_small, made_up_task, trial_task
from judge.tasks import Task
from vsatool.core.errors import VsaError
from vsatool.core.parallel import cores
from vsatool.linkage import judge
from vsatool.linkage.features import PairFeatures
from vsatool.linkage.judge import FirstLook, Forest, Judge, PairGraph, context_features
from vsatool.linkage.linking import Linker, LinkSettings
from vsatool.linkage.numerics import expit
from vsatool.linkage.sources import read_tables

MADE_UP_TASKS, MORE_SMALL_TASKS, MORE_FULL_TASKS, TRIAL_TASKS = 3300, 4000, 1000, 3000
PUBLIC_WEIGHT, R_WEIGHT, TRIAL_WEIGHT = 4, 1, 2  # of a task, beside a made-up one
MANY_DUPLICATES, USUAL_ROWS = 0.15, 300  # pairs for each row; rows of a task
PAIRS_FROM_A_TASK = 90  # about, and more from a large one
FIRST_TREES, SECOND_TREES = 450, 350
BOOSTING = {
    "loss_function": "Logloss",
    "depth": 6,
    "learning_rate": 0.17,
    "l2_leaf_reg": 20,
    "border_count": 24,
    "rsm": 0.2,  # the share of the features that are tried for a split
    "subsample": 0.5,
    "bootstrap_type": "MVS",
    "leaf_estimation_iterations": 1,
    "thread_count": 1,
    "logging_level": "Silent",
    "allow_writing_files": False,
}
FOLDS = 2  # the test sets are dealt into these, and each fold's judge is trained without its sets


class Example(NamedTuple):
    """A task as the judge sees it."""

    source: str
    name: str
    features: np.ndarray  # (pairs, features)
    graph: PairGraph
    are_the_same: np.ndarray
    hardness: np.ndarray  # of each pair, from 0 to 1
    weight: float = 1  # of the task


def linker_of(task: Task) -> Linker:
    return Linker(read_tables(task.tables, {"role": {}}), LinkSettings())


def example_of(task: Task, linker: Linker) -> Example:
    rows, pairs = linker.rows, linker.weighed.pairs
    labels = np.concatenate(task.labels)
    partners = np.where(pairs.right == pairs.left, rows.other_copies[pairs.left], rows.first_copies[pairs.left])
    are_the_same = labels[rows.first_copies[pairs.right]] == labels[partners]
    features = PairFeatures(rows, linker.weighed).of(slice(None)).astype(np.float16, order="C")
    hardness = np.maximum(linker.weighed.probabilities, pairs.cosines**2)
    return Example(task.source, task.name, features, PairGraph.of(rows, linker.weighed), are_the_same, hardness)


def made_example(make_task: Callable[[], Task]) -> Example | None:
    task = make_task()
    try:
        linker = linker_of(task) if all(map(len, task.tables)) else None
    except VsaError:  # its columns do not pair up
        return None
    return example_of(task, linker) if linker and len(linker.weighed.pairs) else None


def drawn_pairs(example: Example, interest: np.ndarray, chance: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some of a task's pairs, mostly the interesting ones, with weights that undo that bias.

    A large task counts for little more than a small one.
    """
    wanted = PAIRS_FROM_A_TASK * (1 + example.graph.size / 1500) * example.weight
    chances = np.minimum(interest * wanted / max(interest.sum(), 1e-9), 1)
    drawn = np.flatnonzero(chance.random(len(chances)) < chances)
    scale = example.graph.size + np.maximum(example.hardness, example.are_the_same).sum()
    return drawn, example.weight / scale**0.7 / chances[drawn]


class Sample(NamedTuple):
    features: np.ndarray
    answers: np.ndarray
    weights: np.ndarray
    baseline: np.ndarray  # the log-odds that the trees add to


def fitted(trees: int, samples: Iterable[Sample]) -> Forest:
    features, answers, weights, baseline = (np.concatenate(arrays) for arrays in zip(*samples, strict=True))
    pool = Pool(features.astype(np.float32, order="F"), answers.astype(np.int8), weight=weights / weights.mean())
    pool.set_baseline(baseline)
    model = CatBoost({**BOOSTING, "iterations": trees}).fit(pool)
    with tempfile.NamedTemporaryFile() as file:
        model.save_model(file.name, format="json")
        made = json.loads(Path(file.name).read_text())["oblivious_trees"]
    depth = BOOSTING["depth"]
    forest = Forest(np.zeros((trees, depth), int), np.full((trees, depth), np.inf), np.zeros((trees, 2**depth)))
    for number, tree in enumerate(made):
        for level, split in enumerate(tree["splits"]):
            forest.features[number, level] = split["float_feature_index"]
            forest.thresholds[number, level] = split["border"]
        forest.leaves[number, : len(tree["leaf_values"])] = tree["leaf_values"]
    return Forest(forest.features, forest.thresholds.astype(np.float32), forest.leaves.astype(np.float32))


def first_forest(examples: Sequence[Example]) -> Forest:
    chance = np.random.default_rng(0)

    def sample(example: Example) -> Sample:
        drawn, weights = drawn_pairs(example, 0.03 + np.maximum(example.hardness, example.are_the_same), chance)
        return Sample(example.features[drawn], example.are_the_same[drawn], weights, np.zeros(len(drawn)))

    return fitted(FIRST_TREES, map(sample, examples))


def first_looks(examples: Sequence[Example], forest: Forest) -> Iterator[tuple[Example, FirstLook]]:
    """A hundred tasks at a time, since a forest takes as long over a few pairs as over thousands."""
    for start in range(0, len(examples), 100):
        some = examples[start : start + 100]
        features = np.concatenate([example.features for example in some])
        pieces = np.array_split(features, len(features) // 8192 + 1)
        log_odds = np.concatenate([forest.log_odds(piece) for piece in pieces])
        ends = np.cumsum([len(example.features) for example in some])
        for example, its_log_odds in zip(some, np.split(log_odds, ends[:-1]), strict=True):
            yield example, FirstLook.of(example.features, its_log_odds)


def trained(examples: Sequence[Example]) -> Judge:
    """The second forest learns from first looks at unseen tables, so that it knows how far to trust them."""
    chance = np.random.default_rng(0)
    halves = [[example for example in examples if half_of(example) == half] for half in (0, 1)]

    def sample(example: Example, look: FirstLook) -> Sample:
        answers, log_odds = example.are_the_same[look.hopeful], look.log_odds[look.hopeful]
        drawn, weights = drawn_pairs(example, 0.2 + np.abs(answers - expit(log_odds)), chance)
        features = np.vstack([look.features(), *context_features(example.graph, [look])])
        return Sample(features.T[drawn].astype(np.float16), answers[drawn], weights, log_odds[drawn])

    forests = list(map(first_forest, halves))
    seconds = []
    for forest, unseen in zip(forests, halves[::-1], strict=True):
        seconds.append(fitted(SECOND_TREES, starmap(sample, first_looks(unseen, forest))))
    return Judge(mean_of(forests), mean_of(seconds))


def mean_of(forests: Sequence[Forest]) -> Forest:
    features, thresholds, leaves = map(np.concatenate, zip(*forests, strict=True))
    return Forest(features, thresholds, leaves / len(forests))


def half_of(example: Example) -> int:
    return zlib.crc32((example.name if example.source == "made up" else example.source).encode()) % 2


examples: list[Example] = []  # which forked processes share


def save_judge(left_out: Sequence[str], paths: Sequence[Path]) -> None:
    made = trained([example for example in examples if example.source not in left_out])
    for path in paths:
        made.save(path)


def examples_of(tasks: Sequence[Callable[[], Task]], weight: float) -> list[Example]:
    """Each process keeps to one thread, since starting others would double the time of a small task."""
    with patch("vsatool.core.parallel.cores", lambda: 1), get_context("fork").Pool(cores()) as pool:
        made = filter(None, pool.imap(made_example, tasks, chunksize=8))
        return [example._replace(weight=weight * emphasis(example)) for example in made]


def emphasis(example: Example) -> float:
    """Most tasks are small or have few duplicates. Without this, the judge is shy in large tables that have many.

    With much more, it learns the few largest tables by heart.
    """
    has_many = example.are_the_same.sum() > MANY_DUPLICATES * example.graph.size
    return 1 + has_many * min(example.graph.size / USUAL_ROWS, 1)


def made_up_tasks() -> list[Callable[[], Task]]:
    small_seeds = islice(filter(is_small, count(MADE_UP_TASKS)), MORE_SMALL_TASKS)
    tasks = [partial(made_up_task, seed) for seed in (*range(MADE_UP_TASKS), *small_seeds)]
    return tasks + [partial(made_up_task, 2 * 10**6 + seed, is_full=True) for seed in range(MORE_FULL_TASKS)]


def all_examples(data: Path, cache: Path) -> Iterator[Example]:
    yield from examples_of(public.training_tasks(data, cache), PUBLIC_WEIGHT)
    yield from examples_of(public.r_training_tasks(cache), R_WEIGHT)
    yield from examples_of(made_up_tasks(), 1)
    yield from examples_of([partial(trial_task, 10**6 + seed) for seed in range(TRIAL_TASKS)], TRIAL_WEIGHT)


def save_judges(sources: Sequence[str], work: Path) -> None:
    folder = work / "judges"
    folder.mkdir(parents=True, exist_ok=True)
    folds = [sources[fold::FOLDS] for fold in range(FOLDS)]
    jobs = [((), [judge.PATH]), *((fold, [folder / f"{source}.npz" for source in fold]) for fold in folds)]
    with get_context("fork").Pool(cores()) as pool:
        pool.starmap(save_judge, jobs, chunksize=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/data.md describes")
    parser.add_argument("--work", type=Path, default=Path("build/work"))
    given = parser.parse_args()
    threadpool_limits(1)
    examples.extend(all_examples(given.data, given.work / "judge-cache"))
    save_judges(sorted({task.source for task in public.test_tasks(given.data)}), given.work)


if __name__ == "__main__":
    main()
