"""A query's share of the cores. `concurrent.futures` takes longer to import than most queries take to run."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`function` of each item, in order, worked out on every core."""
    tasks = list(enumerate(items))
    waiting = iter(tasks)
    results: dict[int, R] = {}
    failures: list[BaseException] = []

    def work() -> None:
        try:
            for number, item in waiting:
                if not failures:
                    results[number] = function(item)
        except BaseException as failure:
            failures.append(failure)

    helpers = [threading.Thread(target=work) for _ in range(min(cores(), len(tasks)) - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
    return [results[number] for number, _ in tasks]
