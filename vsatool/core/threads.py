"""A query's share of the cores."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 16


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def default_threads() -> int:
    """One a core, up to the number past which threads only add memory and wait for the GIL."""
    return min(cores(), _MOST_THREADS)


def spread(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, worked out on every core.

    This is for a single query, which cannot use `executors`: `concurrent.futures` takes longer to import than it gains.
    """
    tasks = list(enumerate(items))
    waiting = iter(tasks)
    results: dict[int, Result] = {}
    failures: list[BaseException] = []

    def work() -> None:
        try:
            for number, item in waiting:
                if not failures:
                    results[number] = function(item)
        except BaseException as failure:
            failures.append(failure)

    thread_count = min(default_threads(), len(tasks))
    other_threads = [threading.Thread(target=work) for _ in range(thread_count - 1)]
    for thread in other_threads:
        thread.start()
    work()
    for thread in other_threads:
        thread.join()
    if failures:
        raise failures[0]
    return [results[number] for number, _ in tasks]
