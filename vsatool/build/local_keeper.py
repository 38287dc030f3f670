"""Keeping results between passes on one machine, in a scratch file."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Protocol, TypeVar

from vsatool.build.keeping import Handle, Keeper, Kept, Made, Shuffle, Task, together
from vsatool.build.workers import Workers

T = TypeVar("T")


class Storage(Protocol):
    def append(self, item: Any) -> int: ...

    def __getitem__(self, number: int) -> Any: ...


class LocalKeeper(Keeper):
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
