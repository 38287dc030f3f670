"""How right `join` and `dedupe` are, through the installed command."""

import io
import uuid
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import Run, heading, row, vsatool
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

JOINS = ("dblp-acm", "amazon-google", "imdb-tmdb", "transactions", "hospitals", "febrl")
SETS = (*JOINS, "restaurants", "cora", "people-50k")
LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1)  # of probability
NOBODY = -1


class Task(NamedTuple):
    """Two tables to join, or one to de-duplicate. Rows are the same thing if they have the same label."""

    tables: list[pd.DataFrame]
    labels: list[np.ndarray]

    def only(self, *kept: np.ndarray) -> "Task":
        tables = [table[rows] for table, rows in zip(self.tables, kept, strict=True)]
        return Task(tables, [labels[rows] for labels, rows in zip(self.labels, kept, strict=True)]).numbered()

    def numbered(self) -> "Task":
        return Task([table.assign(id=range(1, len(table) + 1)) for table in self.tables], self.labels)


class Answer(NamedTuple):
    partners: np.ndarray  # each row's match or cluster, as a row from 0
    scores: np.ndarray


def task_in(folder: Path) -> Task:
    tables = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in sorted(folder.glob("[ab].csv.xz"))]
    truth = pd.read_csv(folder / "truth.csv.xz")
    if len(tables) == 1:
        return Task(tables, [truth.cluster.to_numpy()])
    known, size = len(tables[0]), sum(map(len, tables))
    links = coo_array((np.ones(len(truth)), (truth.a - 1, known + truth.b - 1)), (size, size))
    return Task(tables, np.split(connected_components(links, directed=False)[1], [known]))


def answer_in(output: str) -> Answer:
    """From CSV."""
    table = pd.read_csv(io.StringIO(output), usecols=lambda name: name in ("key", "cluster", "score"))
    partners = table["cluster" if "cluster" in table else "key"]
    return Answer(partners.fillna(0).to_numpy(int) - 1, table.score.to_numpy())


def run_on(task: Task, work: Path, *flags: object) -> Run:
    paths = [work / f"linkage-{side}.csv" for side in range(len(task.tables))]
    for table, path in zip(task.tables, paths, strict=True):
        table.to_csv(path, index=False)
    return vsatool("join" if len(paths) == 2 else "dedupe", *paths, "--format", "csv", *flags)


def linked(task: Task, work: Path, *flags: object) -> Answer:
    return answer_in(run_on(task, work, *flags).stdout)


def pairs_within(*groupings: np.ndarray) -> int:
    sizes = pd.DataFrame(dict(enumerate(groupings))).value_counts().to_numpy()
    return int((sizes * (sizes - 1) // 2).sum())


def f1(task: Task, partners: np.ndarray) -> float:
    """Over pairs of rows."""
    if len(task.labels) == 1:
        (labels,) = task.labels
        return 2 * pairs_within(partners, labels) / (pairs_within(partners) + pairs_within(labels))
    known, asked = task.labels
    is_linked = partners != NOBODY
    right = np.count_nonzero(known[partners[is_linked]] == asked[is_linked])
    true = np.bincount(known, minlength=asked.max() + 1)[asked].sum()
    return float(2 * right / (is_linked.sum() + true))


def without_partners(task: Task) -> Task:
    """One row of each cluster; or of a join's two tables, each thing in only one."""
    if len(task.labels) == 1:
        return task.only(~pd.Series(task.labels[0]).duplicated().to_numpy())
    known, asked = task.labels
    stays_known = np.random.default_rng(0).random(max(known.max(), asked.max()) + 1) < 0.5
    return task.only(stays_known[known] | ~np.isin(known, asked), ~stays_known[asked] | ~np.isin(asked, known))


def is_linked(task: Task, partners: np.ndarray) -> np.ndarray:
    return partners != NOBODY if len(task.tables) == 2 else np.bincount(partners)[partners] > 1


def share_right(task: Task, partners: np.ndarray) -> np.ndarray:
    """For each linked row: whether its match is right, or the share of the others in its cluster that are."""
    if len(task.labels) == 2:
        return (task.labels[0][partners] == task.labels[1]).astype(float)
    rows = pd.DataFrame({"cluster": partners, "label": task.labels[0]})
    alike = rows.groupby(["cluster", "label"]).transform("size").to_numpy()
    return (alike - 1) / np.maximum(np.bincount(partners)[partners] - 1, 1)


def noises(data: Path) -> dict[str, Callable[[np.random.Generator, int], object]]:
    """Ways to fill a column that says nothing."""
    words = pd.read_csv(data / "words/spelling-words.csv", keep_default_na=False).word.to_numpy()
    shares = 1 / np.arange(1, len(words) + 1)

    def sentences(chance: np.random.Generator, count: int) -> list[str]:
        vocabulary = np.random.default_rng(0).permutation(words)
        return list(map(" ".join, chance.choice(vocabulary, (count, 8), p=shares / shares.sum())))

    return {
        "Integers": lambda chance, count: chance.integers(10**6, 10**7, count),
        "Hex": lambda chance, count: [chance.bytes(4).hex() for _ in range(count)],
        "UUIDs": lambda chance, count: [str(uuid.UUID(bytes=chance.bytes(16))) for _ in range(count)],
        "Constant": lambda chance, count: "imported",
        "Sentences": sentences,
        "20 sentences": lambda chance, count: chance.choice(sentences(np.random.default_rng(1), 20), count),
    }


def with_noise(task: Task, noise: Callable[[np.random.Generator, int], object], is_first: bool) -> Task:
    chance = np.random.default_rng(2)
    tables = [table.copy() for table in task.tables]
    for table in tables:
        table.insert(0 if is_first else table.shape[1], "extra", noise(chance, len(table)))
    return Task(tables, task.labels)


def linkage(data: Path, work: Path) -> None:
    tasks = {name: task_in(data / "linkage" / name) for name in SETS}
    scores = _accuracy(tasks, work)
    _calibration(tasks, work)
    columns = noises(data)
    heading("Set", *columns)
    for name, task in tasks.items():
        noisy = (with_noise(task, noise, number % 2 == 0) for number, noise in enumerate(columns.values()))
        row(name, *(scores[name] - f1(task, linked(each, work).partners) for each in noisy))


def _accuracy(tasks: dict[str, Task], work: Path) -> dict[str, float]:
    heading("Set", "Command", "Rows", "F1", "Linked with no partner")
    scores = {}
    for name, task in tasks.items():
        scores[name] = f1(task, linked(task, work).partners)
        alone = without_partners(task)
        false_share = float(is_linked(alone, linked(alone, work).partners).mean())
        sizes = " × ".join(f"{len(table):,}" for table in task.tables)
        row(name, "`join`" if name in JOINS else "`dedupe`", sizes, scores[name], false_share)
    row("Mean", "", "", float(np.mean(list(scores.values()))), "")
    return scores


def _calibration(tasks: dict[str, Task], work: Path) -> None:
    """A lower threshold would change the clusters, so only a join's unlikely links are counted."""
    heading("Set", *(f"{low} to {high}" for low, high in pairwise(LEVELS)))
    for name, task in tasks.items():
        partners, scores = linked(task, work, "--threshold", LEVELS[0] if name in JOINS else 0.5)
        levels = np.where(is_linked(task, partners), np.digitize(scores, LEVELS[1:-1]), NOBODY)
        right = share_right(task, partners)
        at_levels = (right[levels == level] for level in range(len(LEVELS) - 1))
        row(name, *(f"{each.mean():.2f} of {len(each):,}" if len(each) else "" for each in at_levels))
