"""Results that one pass of a build leaves for the next, without the client's looking at them.

A task's result is kept where it is cheapest: in a scratch file on one machine, and on the workers of a cluster. Either
way the build gets a handle, which it gives to later tasks in place of the value.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

T = TypeVar("T")
Task = tuple[Any, ...]


def itself(value: T) -> T:
    return value


def _as_list(*values: T) -> list[T]:
    return list(values)


@dataclass(frozen=True)
class Handle(Generic[T]):
    """Stands for a value among a task's arguments."""

    places: Sequence[Any]  # Dask futures, or functions that load from a scratch file
    assemble: Callable[..., T] = itself  # makes the value from what the places hold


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
