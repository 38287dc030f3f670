"""Right answers worked out without vsatool, for the scripts that measure it."""

import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd


def phrase_holders(abstracts: Path, phrases: list[str]) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """The documents in which each two-word phrase stands, and each document's words. A word is letters and digits."""
    holders: dict[str, set[str]] = {phrase: set() for phrase in phrases}
    vocabularies = {}
    for record in map(json.loads, abstracts.read_text(encoding="utf-8").split("\n")[:-1]):
        words = re.findall(r"[a-z0-9]+", record["text"].lower())
        vocabularies[record["id"]] = set(words)
        for pair in holders.keys() & map(" ".join, pairwise(words)):
            holders[pair].add(record["id"])
    return holders, vocabularies


def mean_average_precision(run: str, judgements: Path) -> float:
    """Over the queries that have a relevant document. Like trec_eval, it orders a run by score."""
    relevant, found = defaultdict(set), defaultdict(list)
    for query, _, key, grade in map(str.split, judgements.read_text().splitlines()):
        if int(grade) > 0:
            relevant[query].add(key)
    for query, _, key, _, score, _ in map(str.split, run.splitlines()):
        found[query].append((-float(score), key))
    precisions = []
    for query, keys in relevant.items():
        ranks = [rank for rank, (_, key) in enumerate(sorted(found[query]), 1) if key in keys]
        at_each_hit = [hits / rank for hits, rank in enumerate(ranks, 1)]
        precisions.append(sum(at_each_hit) / len(keys))
    return float(np.mean(precisions))


def row_similarities(table: pd.DataFrame, row: int) -> np.ndarray:
    """The exact similarity that docs/methods.md defines, of one row to all, for numbers and categories."""
    parts = []
    for _, column in table.items():
        if pd.isna(value := column[row]):
            continue
        if not pd.api.types.is_numeric_dtype(column):
            parts.append((column == value).astype(float))
            continue
        first, third = column.quantile([0.25, 0.75])
        reach = 3 * (third - first) or np.inf
        low, high = max(column.min(), first - reach), min(column.max(), third + reach)
        span = high - low or 1
        farthest = max(abs(value - low), abs(value - high))
        blank = min(0, 1 - farthest / span)
        parts.append((1 - (column - value).abs() / span).fillna(blank))
    scores = np.mean(parts, axis=0)
    scores[row] = -np.inf
    return scores
