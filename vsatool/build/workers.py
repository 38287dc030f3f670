"""A build's workers, and the results that one pass leaves with them for the next.

Threads are enough on one machine, because the kernels, NumPy and zstd release the GIL; and a killed build leaves no
process behind to hold the lock.

A result is kept where it is cheapest: in a scratch file on one machine, and on the workers of a cluster. Either way
the build gets a handle, which it gives to later tasks in place of the value.
"""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, Any, ClassVar, Generic, NamedTuple, TypeVar

from vsatool.core.parallel import ordered_map

T = TypeVar("T")
Arguments = tuple[Any, ...]

_BYTES_IN_MEMORY = 1 << 25


def itself(value: T) -> T:
    return value


def _as_list(*values: T) -> list[T]:
    return list(values)


@dataclass(frozen=True)
class Handle(Generic[T]):
    """Stands for a value among a task's arguments."""

    places: Sequence[Any]  # Dask futures, offsets in a scratch file, or functions that give a shared value
    assemble: Callable[..., T] = itself  # makes the value from what the places hold


def together(handles: Iterable[Handle[T]]) -> Handle[list[T]]:
    """One handle for several of those that `keep` gave."""
    return Handle([place for handle in handles for place in handle.places], _as_list)


def filled(task: Arguments, load: Callable[[Any], Any]) -> Arguments:
    """A task with a value in place of each handle. `load` gives what a place holds."""

    def value_of(given: Any) -> Any:
        if isinstance(given, Handle):
            return given.assemble(*map(load, given.places))
        return given

    return tuple(map(value_of, task))


class TaskOutput(NamedTuple):
    """What a task returns to `keep`."""

    summary: Any  # for the client, so it should be small
    kept: Sequence[Any]
    shuffled: Sequence[Any] = ()  # a piece for each column of a shuffle


class KeptOutput(NamedTuple):
    summary: Any
    handles: list[Handle[Any]]  # one for each of `TaskOutput.kept`


class Shuffle:
    """A grid of pieces that is written by rows, one from each task, and then read by columns."""

    def __init__(self) -> None:
        self._rows: list[Any] = []

    def add(self, row: Any) -> None:
        self._rows.append(row)

    def column(self, number: int) -> Handle[list[Any]]:
        return Handle([row[number] for row in self._rows], _as_list)


class Spill:
    """Values that wait between two passes. The file has no name, so nothing outlives the build or can alter it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._room = _BYTES_IN_MEMORY

    def keep(self, value: T, size: int | None = None) -> Callable[[], T]:
        """Returns a function that gives the value back. The first few whose size is known stay in memory."""
        if size is None or size > self._room:
            return partial(self.load, self.dump(value))
        self._room -= size
        return lambda: value

    def dump(self, value: object) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
        return offset

    def load(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)


@dataclass
class Workers:
    """Runs tasks, whose arguments may be handles, on this machine. Results come in order."""

    executor: Executor
    ahead: int  # only so many tasks are in flight, which is what bounds a build's memory
    scratch: Callable[[], IO[bytes]]
    is_local: ClassVar[bool] = True  # whether a worker's results cost nothing to hand over

    def map(self, function: Callable[..., T], tasks: Iterable[Arguments]) -> Iterator[T]:
        """`function(*task)` for each task, brought to the client. For a cluster, both must be picklable."""
        loaded = (filled(task, self._load) for task in tasks)
        return ordered_map(self.executor, lambda task: function(*task), loaded, self.ahead)

    def keep(
        self, function: Callable[..., TaskOutput], tasks: Iterable[Arguments], shuffle: Shuffle | None = None
    ) -> Iterator[KeptOutput]:
        """Like `map`, but only summaries come to the client. A task whose result is lost runs again."""
        for made in self.map(function, tasks):
            if shuffle is not None:
                shuffle.add(list(map(self._spill.dump, made.shuffled)))
            yield KeptOutput(made.summary, [Handle([self._spill.dump(value)]) for value in made.kept])

    def share(self, value: T) -> Handle[T]:
        """Sends once what many tasks need."""
        return Handle([lambda: value])

    def shuffle(self, columns: int) -> Shuffle:
        return Shuffle()

    def _load(self, place: int | Callable[[], Any]) -> Any:
        return place() if callable(place) else self._spill.load(place)

    @cached_property
    def _spill(self) -> Spill:
        """Made on first use, and touched only by the client's thread."""
        return Spill(self.scratch())
