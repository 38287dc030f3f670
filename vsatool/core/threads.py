"""A query's share of the cores."""

import os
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
    """`function` of each item, in order, worked out on every core."""
    tasks = list(items)
    threads = min(cores(), len(tasks))
    if threads <= 1:
        return [function(task) for task in tasks]

    from vsatool.core.executors import ordered_map, thread_pool  # slow to import, and most queries have one task

    with thread_pool(threads) as executor:
        return list(ordered_map(executor, function, tasks, ahead=len(tasks)))
