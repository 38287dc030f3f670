"""Work on every core, reported as it is done."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from vsatool.build.job import tracked
from vsatool.build.options import Progress
from vsatool.core.executors import ordered_map, thread_pool
from vsatool.core.threads import default_threads

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread_with_progress(
    stage: str, function: Callable[[Item], Result], items: Sequence[Item], progress: Progress | None
) -> list[Result]:
    threads = default_threads()
    with thread_pool(threads) as executor:
        results = ordered_map(executor, function, items, ahead=2 * threads)
        return list(tracked(stage, results, len(items), progress))
