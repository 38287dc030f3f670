"""Results that one pass of a build leaves for the next, without the client's looking at them.

A task's result is kept where it is cheapest: in a scratch file on one machine, and on the workers of a cluster. Either
way the build gets a handle, which it gives to later tasks in place of the value.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from vsatool.build.workers import ClusterExecutor, Workers

T = TypeVar("T")
Task = tuple[Any, ...]

# A cluster moves shuffled pieces in blocks, since a Dask task for each would cost more than the work.
_BLOCK_ROWS = 16
_BLOCK_COLUMNS = 8


def _itself(value: T) -> T:
    return value


def _as_list(*values: T) -> list[T]:
    return list(values)


@dataclass(frozen=True)
class Handle(Generic[T]):
    """Stands for a value among a task's arguments."""

    places: Sequence[Any]  # Dask futures, or functions that load from a scratch file
    assemble: Callable[..., T] = _itself  # makes the value from what the places hold


def together(handles: Iterable[Handle[T]]) -> Handle[list[T]]:
    """One handle for several of those that `keep` gave."""
    return Handle([place for handle in handles for place in handle.places], _as_list)


class Made(NamedTuple):
    """What a task returns to `keep`."""

    summary: Any  # for the client, so it should be small
    kept: Sequence[Any]
    shuffled: Sequence[Any] = ()  # a piece for each column of a shuffle


class Kept(NamedTuple):
    summary: Any
    handles: list[Handle[Any]]  # one for each of `Made.kept`


class Shuffle(Protocol):
    """A grid of pieces that is written by rows, one from each task, and then read by columns."""

    def add(self, row: Any) -> None: ...

    def column(self, number: int) -> Handle[list[Any]]: ...


class Storage(Protocol):
    def append(self, item: Any) -> int: ...

    def __getitem__(self, number: int) -> Any: ...


class Keeper(ABC):
    """Runs tasks whose arguments may be handles. Results come in order."""

    @abstractmethod
    def map(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        """`function(*task)` for each task, brought to the client."""

    @abstractmethod
    def keep(
        self, function: Callable[..., Made], tasks: Iterable[Task], shuffle: Shuffle | None = None
    ) -> Iterator[Kept]:
        """Like `map`, but only summaries come to the client. A task whose result is lost runs again."""

    @abstractmethod
    def share(self, value: T) -> Handle[T]:
        """Sends once what many tasks need."""

    @abstractmethod
    def shuffle(self, columns: int) -> Shuffle: ...


def keeper_for(workers: Workers, storage: Callable[[], Storage]) -> Keeper:
    if isinstance(workers.executor, ClusterExecutor):
        return _ClusterKeeper(workers.executor, workers.ahead)
    return _LocalKeeper(workers, storage())


class _LocalKeeper(Keeper):
    """Only the client's thread touches the scratch file."""

    def __init__(self, workers: Workers, storage: Storage) -> None:
        self._workers = workers
        self._storage = storage

    def map(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        return self._workers.map(function, (tuple(map(_loaded, task)) for task in tasks))

    def keep(
        self, function: Callable[..., Made], tasks: Iterable[Task], shuffle: Shuffle | None = None
    ) -> Iterator[Kept]:
        for made in self.map(function, tasks):
            if shuffle is not None:
                shuffle.add([self._stored(piece) for piece in made.shuffled])
            yield Kept(made.summary, [self._handle(self._stored(value)) for value in made.kept])

    def share(self, value: T) -> Handle[T]:
        return Handle([lambda: value])

    def shuffle(self, columns: int) -> Shuffle:
        return _LocalShuffle(self._handle)

    def _stored(self, value: object) -> int:
        return self._storage.append(value)

    def _handle(self, entry: int) -> Handle[Any]:
        return Handle([partial(self._storage.__getitem__, entry)])


def _loaded(argument: Any) -> Any:
    if not isinstance(argument, Handle):
        return argument
    return argument.assemble(*[load() for load in argument.places])


class _LocalShuffle:
    def __init__(self, handle_of: Callable[[int], Handle[Any]]) -> None:
        self._handle_of = handle_of
        self._rows: list[list[int]] = []  # of entries in the scratch file

    def add(self, row: list[int]) -> None:
        self._rows.append(row)

    def column(self, number: int) -> Handle[list[Any]]:
        return together(self._handle_of(row[number]) for row in self._rows)


class _ClusterKeeper(Keeper):
    """Dask holds a result for as long as a handle to it lives, and spills it to the worker's disk if need be."""

    def __init__(self, cluster: ClusterExecutor, ahead: int) -> None:
        self._cluster = cluster
        self._ahead = ahead

    def map(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        started = (self._cluster.submit_after(*_call_of(function, task)) for task in tasks)
        for future in _running_ahead(started, self._ahead):
            yield future.result()

    def keep(
        self, function: Callable[..., Made], tasks: Iterable[Task], shuffle: Shuffle | None = None
    ) -> Iterator[Kept]:
        cluster = self._cluster
        results = (cluster.hold(*_call_of(function, task)) for task in tasks)
        started = ((made, cluster.submit_after(_outline, [made])) for made in results)
        for made, outline in _running_ahead(started, self._ahead):
            summary, count = outline.result()
            if shuffle is not None:
                shuffle.add(made)
            places = [cluster.hold(partial(_kept_value, number), [made]) for number in range(count)]
            yield Kept(summary, [Handle([place]) for place in places])

    def share(self, value: T) -> Handle[T]:
        """As a task, since Dask cannot make scattered data again."""
        return Handle([self._cluster.hold(partial(_itself, value), [])])

    def shuffle(self, columns: int) -> Shuffle:
        return _ClusterShuffle(self._cluster, columns)


def _running_ahead(started: Iterable[T], ahead: int) -> Iterator[T]:
    waiting: deque[T] = deque()
    for item in started:
        waiting.append(item)
        if len(waiting) > ahead:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


class _Gap(NamedTuple):
    """Where a handle stood among a task's arguments."""

    places: int
    assemble: Callable[..., Any]


def _call_of(function: Callable[..., T], task: Task) -> tuple[Callable[..., T], list[Any]]:
    """A function of what the task's handles hold, and the futures that hold it."""
    arguments: list[Any] = []
    futures: list[Any] = []
    for argument in task:
        if isinstance(argument, Handle):
            arguments.append(_Gap(len(argument.places), argument.assemble))
            futures += argument.places
        else:
            arguments.append(argument)
    return partial(_call_filled, function, arguments), futures


def _call_filled(function: Callable[..., T], arguments: list[Any], *contents: Any) -> T:
    unused = iter(contents)
    filled = []
    for argument in arguments:
        if isinstance(argument, _Gap):
            filled.append(argument.assemble(*islice(unused, argument.places)))
        else:
            filled.append(argument)
    return function(*filled)


def _outline(made: Made) -> tuple[Any, int]:
    return made.summary, len(made.kept)


def _kept_value(number: int, made: Made) -> Any:
    return made.kept[number]


class _ClusterShuffle:
    def __init__(self, cluster: ClusterExecutor, columns: int) -> None:
        self._cluster = cluster
        self._rows: list[Any] = []  # futures that are not yet cut into blocks
        self._blocks: dict[int, list[Any]] = {first: [] for first in range(0, columns, _BLOCK_COLUMNS)}

    def add(self, row: Any) -> None:
        self._rows.append(row)
        if len(self._rows) == _BLOCK_ROWS:
            self._cut_blocks()

    def column(self, number: int) -> Handle[list[Any]]:
        if self._rows:
            self._cut_blocks()
        position = number % _BLOCK_COLUMNS
        return Handle(self._blocks[number - position], partial(_column_of, position))

    def _cut_blocks(self) -> None:
        for first, blocks in self._blocks.items():
            columns = slice(first, first + _BLOCK_COLUMNS)
            blocks.append(self._cluster.hold(partial(_block, columns), self._rows))
        self._rows = []


def _block(columns: slice, *rows: Made) -> list[Sequence[Any]]:
    """A copy, since a view would keep its whole array in memory, unknown to Dask."""
    return [deepcopy(row.shuffled[columns]) for row in rows]


def _column_of(position: int, *blocks: list[Sequence[Any]]) -> list[Any]:
    return [row[position] for block in blocks for row in block]
