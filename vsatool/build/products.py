"""Making each segment's sections, or copying them from the last store where the task is one that it did too.

A *maker* turns what was read from one part of the input into a *product*. It must depend on nothing but that and its
own arguments, which is what lets a copy have the same bytes as a fresh build.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from xxhash import xxh3_128_digest

from vsatool.build.cache import PlaceInStore, Remembered, SegmentExtracts, unpickled
from vsatool.build.fingerprints import Fingerprint, fingerprint_of
from vsatool.build.workers import Workers
from vsatool.core.arrays import ArrayOf
from vsatool.core.errors import VsaError
from vsatool.store.reader import Store
from vsatool.store.runs import PartRun, read_run
from vsatool.store.writer import Writer

_MOST_COPIES_WAITING = 12

Part: TypeAlias = ArrayOf[np.generic] | bytes | PartRun


class Readable(Protocol):
    def read(self) -> Any: ...


class Product(NamedTuple):
    sections: list[tuple[str, Part]]  # the parts that go into the store, in order
    summary: Any = None  # what the rest of the build must know of them
    is_portable: bool = True  # false if it would differ were the input to stand at another line
    by_product: Any = None  # saves later work, but is not remembered
    is_reused: bool = False


class Maker(NamedTuple):
    make: Callable[[Any], Product]
    is_remembered: bool = True


class Task(NamedTuple):
    fingerprint: Fingerprint | None  # of all that decides what is read; None if nothing is to be reused
    load: Callable[[], Readable]  # called only if something must be made

    @classmethod
    def of(cls, part: Readable, fingerprint: Fingerprint | None) -> "Task":
        return cls(fingerprint, lambda: part)


class Previous(NamedTuple):
    store: Store
    products: dict[bytes, Remembered]
    extracts: list[SegmentExtracts]


class _Keys(NamedTuple):
    portable: bytes
    in_place: bytes


class _Pending(NamedTuple):
    keys: list[_Keys | None]  # one for each maker, and so are the next
    reused: list[Product | None]
    made: Future[tuple[list[Product], bool]] | None


class Producer:
    def __init__(self, writer: Writer, workers: Workers, previous: Previous | None) -> None:
        self._writer = writer
        self._workers = workers
        self._previous = previous
        self.remembered: dict[bytes, Remembered] = {}
        self.most_tasks = 0  # in any one pass

    def produce(self, makers: Sequence[Maker], tasks: Iterable[Task]) -> Iterator[list[Product]]:
        """For each task in turn, the product of each maker, once its sections have been written."""
        maker_prints = [fingerprint_of(maker.make) if maker.is_remembered else None for maker in makers]
        in_flight: deque[_Pending] = deque()
        for count, task in enumerate(tasks, 1):
            self.most_tasks = max(self.most_tasks, count)
            keys = [_keys(maker_print, task.fingerprint) for maker_print in maker_prints]
            in_flight.append(self._start(makers, task, keys))
            while in_flight and self._must_wait_for_first(in_flight):
                yield self._finish(in_flight.popleft())
        while in_flight:
            yield self._finish(in_flight.popleft())

    def _must_wait_for_first(self, in_flight: deque[_Pending]) -> bool:
        """More copies than tasks may queue, since they only look into the last store."""
        first = in_flight[0].made
        running = sum(pending.made is not None for pending in in_flight)
        is_full = running > self._workers.ahead or len(in_flight) > self._workers.ahead + _MOST_COPIES_WAITING
        return first is None or first.done() or is_full

    def _start(self, makers: Sequence[Maker], task: Task, keys: list[_Keys | None]) -> _Pending:
        reused = [self._reused(maker_keys) for maker_keys in keys]
        missing = [maker.make for maker, product in zip(makers, reused, strict=True) if product is None]
        made = self._workers.executor.submit(_make, missing, task.load()) if missing else None
        return _Pending(keys, reused, made)

    def _finish(self, pending: _Pending) -> list[Product]:
        made, is_as_planned = ([], True) if pending.made is None else pending.made.result()
        if not is_as_planned and any(pending.reused):
            raise Overtaken("a file changed while it was being read")
        fresh = iter(made)
        products = [reused or next(fresh) for reused in pending.reused]
        for keys, product in zip(pending.keys, products, strict=True):
            parts = [self._write(name, part) for name, part in product.sections]
            if keys is not None and is_as_planned:
                key = keys.portable if product.is_portable else keys.in_place
                self.remembered[key] = Remembered(parts, self._pickled(key, product))
        return products

    def _write(self, name: str, part: Part) -> PlaceInStore:
        if isinstance(part, PartRun):
            return PlaceInStore(name, self._writer.add_run(name, part), len(part.sizes))
        return PlaceInStore(name, self._writer.add(name, part))

    def _pickled(self, key: bytes, product: Product) -> bytes:
        if product.is_reused and self._previous is not None:
            return self._previous.products[key].summary
        return pickle.dumps(product.summary, pickle.HIGHEST_PROTOCOL)

    def _reused(self, keys: _Keys | None) -> Product | None:
        """Whatever is damaged in the last store is made again."""
        if keys is None or self._previous is None:
            return None
        store, products, _ = self._previous
        key = keys.portable if keys.portable in products else keys.in_place
        if key not in products:
            return None
        try:
            sections = [(written.section, _read_back(store, written)) for written in products[key].parts]
            return Product(sections, unpickled(products[key].summary), key == keys.portable, is_reused=True)
        except (VsaError, pickle.UnpicklingError, AttributeError, ImportError, TypeError):
            return None


class Overtaken(VsaError):
    """What was read again is not what an earlier product was made of. A build that reuses nothing cannot meet this."""


def is_settled(data: object) -> bool:
    """Whether what was read is what its fingerprint says. It is not if a file changed meanwhile, or timed out."""
    return all(note.is_settled for note in getattr(data, "file_notes", ()))


def _read_back(store: Store, written: PlaceInStore) -> Part:
    if written.run_length is None:
        return store.checked(written.section, written.index, 0, None)
    return read_run(store, written.section, written.index, written.run_length)


def _keys(maker: Fingerprint | None, task: Fingerprint | None) -> _Keys | None:
    if maker is None or task is None:
        return None
    portable = xxh3_128_digest(maker.content + task.content)
    return _Keys(portable, xxh3_128_digest(portable + task.position))


def _make(makers: Sequence[Callable[[Any], Product]], part: Readable) -> tuple[list[Product], bool]:
    data = part.read()
    return [make(data) for make in makers], is_settled(data)
