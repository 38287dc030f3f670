"""Keeping results between passes on the workers of a Dask cluster.

Each message to the scheduler costs the client about a millisecond, so tasks are sent, and results fetched, in batches.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple, TypeVar

from vsatool.build.keeping import Handle, Keeper, Kept, Made, Shuffle, Task, itself
from vsatool.build.workers import Call, ClusterExecutor, Held

T = TypeVar("T")

# Shuffled pieces move in blocks, since a Dask task for each would cost more than the work.
_BLOCK_ROWS = 16
_BLOCK_COLUMNS = 8


class ClusterKeeper(Keeper):
    """Dask holds a result for as long as a handle to it lives, and spills it to the worker's disk if need be."""

    def __init__(self, cluster: ClusterExecutor, batch_size: int) -> None:
        self._cluster = cluster
        self._batch_size = batch_size

    def map(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        fetches = map(self._cluster.fetch, self._started(function, tasks))
        for fetch in _one_ahead(fetches):
            yield from fetch.result()

    def keep(
        self, function: Callable[..., Made], tasks: Iterable[Task], shuffle: Shuffle | None = None
    ) -> Iterator[Kept]:
        cluster = self._cluster
        batches = self._started(function, tasks)
        outlined = ((batch, cluster.fetch(self._outlines(batch))) for batch in batches)
        for batch, fetch in _one_ahead(outlined):
            outlines = fetch.result()
            handles = self._handles(batch, outlines)
            for made, outline in zip(batch, outlines, strict=True):
                if shuffle is not None:
                    shuffle.add(made)
                yield Kept(outline.summary, list(islice(handles, outline.kept_values)))

    def share(self, value: T) -> Handle[T]:
        """As a task, since Dask cannot make scattered data again."""
        return Handle(self._cluster.hold([Call(partial(itself, value))]))

    def shuffle(self, columns: int) -> Shuffle:
        return _ClusterShuffle(self._cluster, columns)

    def _started(self, function: Callable[..., Any], tasks: Iterable[Task]) -> Iterator[list[Held]]:
        calls = (_call_of(function, task) for task in tasks)
        while batch := self._cluster.hold(list(islice(calls, self._batch_size))):
            yield batch

    def _outlines(self, batch: list[Held]) -> list[Held]:
        return self._cluster.hold([Call(_outline, [made]) for made in batch])

    def _handles(self, batch: list[Held], outlines: list["_Outline"]) -> Iterator[Handle[Any]]:
        """Each kept value becomes a result of its own, so that it is moved and dropped without the others."""
        calls = []
        for made, outline in zip(batch, outlines, strict=True):
            calls += [Call(partial(_kept_value, number), [made]) for number in range(outline.kept_values)]
        return (Handle([place]) for place in self._cluster.hold(calls))


def _one_ahead(batches: Iterable[T]) -> Iterator[T]:
    """Starts each batch before the last is waited for, which keeps the workers busy."""
    for batch, _next in pairwise(chain(batches, [None])):
        assert batch is not None
        yield batch


class _Gap(NamedTuple):
    """Where a handle stood among a task's arguments."""

    places: int
    assemble: Callable[..., Any]


def _call_of(function: Callable[..., Any], task: Task) -> Call:
    arguments: list[Any] = []
    inputs: list[Held] = []
    for argument in task:
        if isinstance(argument, Handle):
            arguments.append(_Gap(len(argument.places), argument.assemble))
            inputs += argument.places
        else:
            arguments.append(argument)
    return Call(partial(_call_filled, function, arguments), inputs)


def _call_filled(function: Callable[..., T], arguments: list[Any], *contents: Any) -> T:
    unused = iter(contents)
    filled = []
    for argument in arguments:
        if isinstance(argument, _Gap):
            filled.append(argument.assemble(*islice(unused, argument.places)))
        else:
            filled.append(argument)
    return function(*filled)


class _Outline(NamedTuple):
    summary: Any
    kept_values: int


def _outline(made: Made) -> _Outline:
    return _Outline(made.summary, len(made.kept))


def _kept_value(number: int, made: Made) -> Any:
    return made.kept[number]


class _ClusterShuffle:
    def __init__(self, cluster: ClusterExecutor, columns: int) -> None:
        self._cluster = cluster
        self._rows: list[Held] = []  # that are not yet cut into blocks
        self._blocks: dict[int, list[Held]] = {first: [] for first in range(0, columns, _BLOCK_COLUMNS)}

    def add(self, row: Held) -> None:
        self._rows.append(row)
        if len(self._rows) == _BLOCK_ROWS:
            self._cut_blocks()

    def column(self, number: int) -> Handle[list[Any]]:
        if self._rows:
            self._cut_blocks()
        position = number % _BLOCK_COLUMNS
        return Handle(self._blocks[number - position], partial(_column_of, position))

    def _cut_blocks(self) -> None:
        spans = [slice(first, first + _BLOCK_COLUMNS) for first in self._blocks]
        new_blocks = self._cluster.hold([Call(partial(_block, columns), self._rows) for columns in spans])
        for blocks, block in zip(self._blocks.values(), new_blocks, strict=True):
            blocks.append(block)
        self._rows = []


def _block(columns: slice, *rows: Made) -> list[Sequence[Any]]:
    """A copy, since a view would keep its whole array in memory, unknown to Dask."""
    return [deepcopy(row.shuffled[columns]) for row in rows]


def _column_of(position: int, *blocks: list[Sequence[Any]]) -> list[Any]:
    return [row[position] for block in blocks for row in block]
