"""Building each segment's sections, or copying them from the last store where the task is one that it did too.

A segment builder must depend on nothing but its own arguments and what was read from one part of the input. That is
what lets a copy have the same bytes as a fresh build.
"""

import pickle
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np
from xxhash import xxh3_128_digest

from vsatool.build.cache import PlaceInStore, Remembered, unpickled
from vsatool.build.workers import Workers
from vsatool.core.arrays import ArrayOf
from vsatool.core.errors import VsaError
from vsatool.store.reader import Store
from vsatool.store.writer import PartRun, Writer, read_run

_MOST_COPIES_WAITING = 12

Stored: TypeAlias = ArrayOf[np.generic] | bytes | PartRun


class Fingerprint(NamedTuple):
    content: bytes
    position: bytes  # such as the line on which a part starts, which moves when a record is added before it


def fingerprint_of(task: object) -> Fingerprint | None:
    """A digest of plain data, functions, partials and objects that have an `identity`; None for anything else.

    `identity()` gives what an object holds, and where that stands.
    """
    positions: list[object] = []

    def as_plain_data(value: object) -> object:
        if hasattr(value, "identity"):
            content, position = value.identity()
            positions.append(position)
            return content
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return value.dtype.str, value.shape, xxh3_128_digest(value.tobytes())
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if isinstance(value, FunctionType) and not value.__closure__:
            return value.__module__, value.__qualname__
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        raise NotImplementedError

    try:
        content = msgspec.msgpack.encode(task, enc_hook=as_plain_data, order="deterministic")
        return Fingerprint(xxh3_128_digest(content), xxh3_128_digest(msgspec.msgpack.encode(positions)))
    except (NotImplementedError, TypeError, UnicodeError, OverflowError):
        return None


class BuiltSegment(NamedTuple):
    sections: list[tuple[str, Stored]]  # the parts that go into the store, in order
    summary: Any = None  # what the rest of the build must know of them
    is_portable: bool = True  # false if it would differ were the input to stand at another line
    by_product: Any = None  # saves later work, but is not remembered
    is_reused: bool = False


class SegmentBuilder(NamedTuple):
    make: Callable[[Any], BuiltSegment]
    is_remembered: bool = True


Task: TypeAlias = tuple[Any, Fingerprint | None]  # a part, and the print of all that decides what is read from it
Done: TypeAlias = tuple[Any, Fingerprint | None, list[BuiltSegment]]  # a task, and what each builder made of it


def as_task(part: object) -> Task:
    return part, fingerprint_of(part)


class _Keys(NamedTuple):
    """What a segment is remembered under: its content alone, or its content and its place in the input."""

    portable: bytes
    in_place: bytes


class _Pending(NamedTuple):
    """A task that has been started. Its lists have an entry for each builder."""

    task: Task
    keys: list[_Keys | None]
    reused: list[BuiltSegment | None]
    made: Future[tuple[list[BuiltSegment], bool]] | None


@dataclass
class SegmentWriter:
    writer: Writer
    workers: Workers
    old_store: Store | None
    earlier: dict[bytes, Remembered]  # in the old store
    remembered: dict[bytes, Remembered] = field(default_factory=dict)
    most_tasks: int = 0  # in any one pass

    def write(
        self, builders: Sequence[SegmentBuilder], tasks: Iterable[Task], load: Callable[[Any], Any]
    ) -> Iterator[Done]:
        """Yields each task in turn, once its sections have been written.

        `load` is called on a part only if something must be made. It gives the data, or what a worker can `read`.
        """
        builder_prints = [fingerprint_of(builder.make) if builder.is_remembered else None for builder in builders]
        in_flight: deque[_Pending] = deque()
        for count, task in enumerate(tasks, 1):
            self.most_tasks = max(self.most_tasks, count)
            part, fingerprint = task
            keys = [_keys(builder_print, fingerprint) for builder_print in builder_prints]
            reused = list(map(self._reused, keys))
            missing = [builder.make for builder, segment in zip(builders, reused, strict=True) if segment is None]
            made = self.workers.executor.submit(_build, missing, load(part)) if missing else None
            in_flight.append(_Pending(task, keys, reused, made))
            while in_flight and self._must_wait_for_first(in_flight):
                yield self._finish(in_flight.popleft())
        while in_flight:
            yield self._finish(in_flight.popleft())

    def _must_wait_for_first(self, in_flight: deque[_Pending]) -> bool:
        """More copies than tasks may queue, since they only look into the last store."""
        first = in_flight[0].made
        running = sum(pending.made is not None for pending in in_flight)
        is_full = running > self.workers.ahead or len(in_flight) > self.workers.ahead + _MOST_COPIES_WAITING
        return first is None or first.done() or is_full

    def _finish(self, pending: _Pending) -> Done:
        made, is_as_planned = ([], True) if pending.made is None else pending.made.result()
        if not is_as_planned and any(pending.reused):
            raise SourceChanged
        fresh = iter(made)
        segments = [reused or next(fresh) for reused in pending.reused]
        for keys, segment in zip(pending.keys, segments, strict=True):
            parts = [self._write(name, part) for name, part in segment.sections]
            if keys is not None and is_as_planned:
                key = keys.portable if segment.is_portable else keys.in_place
                summary = self.earlier[key].summary if segment.is_reused else pickle.dumps(segment.summary)
                self.remembered[key] = Remembered(parts, summary)
        return *pending.task, segments

    def _write(self, name: str, part: Stored) -> PlaceInStore:
        if isinstance(part, PartRun):
            return PlaceInStore(name, self.writer.add_run(name, part), len(part.sizes))
        return PlaceInStore(name, self.writer.add(name, part))

    def _reused(self, keys: _Keys | None) -> BuiltSegment | None:
        """The last store's copy of a segment, unless it has none or that is damaged."""
        store, segments = self.old_store, self.earlier
        if keys is None or store is None:
            return None
        key = keys.portable if keys.portable in segments else keys.in_place
        if key not in segments:
            return None
        try:
            sections = [(written.section, _read_back(store, written)) for written in segments[key].parts]
            return BuiltSegment(sections, unpickled(segments[key].summary), key == keys.portable, is_reused=True)
        except (VsaError, pickle.UnpicklingError, AttributeError, ImportError, TypeError):
            return None


class SourceChanged(VsaError):
    """What was read again is not what an earlier pass read. A build that reuses nothing cannot meet this."""

    def __init__(self, text: str = "a file changed while it was being read") -> None:
        super().__init__(text)


def is_settled(data: object) -> bool:
    """Whether what was read is what its fingerprint says. It is not if a file changed meanwhile, or timed out."""
    return all(note.is_settled for note in getattr(data, "file_notes", ()))


def _read_back(store: Store, written: PlaceInStore) -> Stored:
    if written.run_length is None:
        return store.checked(written.section, written.index, 0, None)
    return read_run(store, written.section, written.index, written.run_length)


def _keys(builder: Fingerprint | None, task: Fingerprint | None) -> _Keys | None:
    if builder is None or task is None:
        return None
    portable = xxh3_128_digest(builder.content + task.content)
    return _Keys(portable, xxh3_128_digest(portable + task.position))


def _build(builders: Sequence[Callable[[Any], BuiltSegment]], part: Any) -> tuple[list[BuiltSegment], bool]:
    data = part.read() if hasattr(part, "read") else part
    return [make(data) for make in builders], is_settled(data)
