"""One build, from taking the lock to publishing the store."""

import json
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import IO, Any, Generic, TypeVar

import msgspec
from xxhash import xxh3_128

from vsatool import __version__
from vsatool.build.options import RunOptions
from vsatool.build.workers import Workers, workers
from vsatool.core.errors import VsaError
from vsatool.core.messages import Message
from vsatool.readers.gathering import Input, Inputs, Path
from vsatool.readers.settings import Settings, TextSettings
from vsatool.readers.sources import Source
from vsatool.store import publish
from vsatool.store.header import Contents
from vsatool.store.layout import VERSION
from vsatool.store.reader import Store, looks_like_store
from vsatool.store.writer import Writer

T = TypeVar("T")


@dataclass(frozen=True)
class BuildReport:
    """`warnings` is what nobody should miss: what was left out or guessed, and how the store differs from the last."""

    built: bool  # False if the store was already up to date
    info: dict[str, Any]  # as `Index.info` gives it
    warnings: list[str]


class Spill(Generic[T]):
    """A list kept on disk between two passes. The file has no name, so nothing outlives the build or can alter it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: list[int] = []

    def append(self, item: T) -> int:
        self._offsets.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        return len(self._offsets) - 1

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, number: int) -> T:
        self._file.seek(self._offsets[number])
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[T]:
        return (self[number] for number in range(len(self)))


@dataclass
class Job:
    """What a model's build works with."""

    sources: list[Source]
    writer: Writer
    notes: list[str]
    scratch: Callable[[], IO[bytes]]
    _workers: Workers
    _run: RunOptions

    def spill(self) -> Spill[Any]:
        return Spill(self.scratch())

    def map(
        self, stage: str, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]], total: int | None
    ) -> Iterator[T]:
        return self.track(stage, self._workers.map(function, tasks), total)

    def track(self, stage: str, items: Iterable[T], total: int | None) -> Iterator[T]:
        report = self._run.progress or (lambda *_: None)
        report(stage, 0, total)
        for done, item in enumerate(items, 1):
            report(stage, done, total and max(total, done))
            yield item

    def expected_shards(self, shard_bytes: int) -> int | None:
        sizes = [source.size() for source in self.sources] if self._run.progress else [None]
        return None if None in sizes else sum(size or 0 for size in sizes) // shard_bytes + 1


def run_build(
    kind: str,
    given: Input,
    output: Path,
    settings: Settings,
    run: RunOptions | None,
    fixed: dict[str, Any],
    body: Callable[[Job], Contents | dict[str, Any]],
) -> BuildReport:
    """Has `body` write the sections and return the rest of the header, which must count the `items`.

    `fixed` is all else that decides the bytes, such as the stop list; it joins the settings. If this raises, the store
    is the old one, untouched, or (when only the last sync failed) the whole new one.
    """
    run = run or RunOptions()
    name, path = os.fspath(output), os.path.realpath(output)
    own_files = {path, publish.lock_path(path), publish.draft_path(path)}
    _check_output(name, path)
    try:
        with ExitStack() as stack:
            started = stack.enter_context(publish.locked(path, run.wait))

            def scratch() -> IO[bytes]:  # beside the store: the usual temporary folder may live in memory
                return stack.enter_context(tempfile.TemporaryFile(dir=os.path.dirname(path)))

            inputs = Inputs(given, settings.encoding, scratch, own_files, isinstance(settings, TextSettings))
            header: dict[str, Any] = {"kind": kind, "settings": _recorded(settings) | fixed, "inputs": inputs.digest()}
            recipe = json.dumps([__version__, VERSION, header], sort_keys=True)
            header["recipe"] = xxh3_128(recipe.encode()).hexdigest()
            old = _old_store(path)
            if not run.force and old and old.untyped.get("recipe") == header["recipe"] and _is_sound(old):
                os.utime(path, ns=(started, started))
                return BuildReport(False, old.summary(), [])
            with publish.replacing(path, publish.draft_path(path), started) as write, workers(run) as pool:
                job = Job(list(inputs.sources), Writer(write), [], scratch, pool, run)
                header |= msgspec.to_builtins(body(job))
                header["notes"] = inputs.notes() + job.notes
                inputs.check_unchanged()
                job.writer.finish(header)
            new = Store(path)
            warnings = header["notes"] + (_changes(old, new) if old else [])
            return BuildReport(True, new.summary(), [Message(warning) for warning in warnings])
    except OSError as error:
        raise VsaError(f"{name}: cannot be written: {error.strerror or error}") from None


def _recorded(settings: Settings) -> dict[str, Any]:
    """A stop list is known by its words: where its file lies must not change a store's bytes."""
    recorded = asdict(settings)
    if recorded.get("stop_words") not in (None, "english", "none"):
        recorded["stop_words"] = "a file"
    return recorded


def _check_output(name: str, path: str) -> None:
    if not os.path.isdir(path if name.endswith("/") else os.path.dirname(path)):
        raise VsaError(f"{name}: its folder does not exist; make it first")
    if name == "-" or (os.path.exists(path) and not looks_like_store(path)):
        raise VsaError(f"{name}: exists and is not a vsatool store; give -o another name, or remove it first")
    if os.path.exists(lock := publish.lock_path(path)) and (os.path.isdir(lock) or os.path.getsize(lock)):
        raise VsaError(f"{lock}: would be the store's lock, but holds something else; give -o another name")


def _old_store(path: str) -> Store | None:
    try:
        return Store(path)
    except VsaError:
        return None


def _is_sound(store: Store) -> bool:
    try:
        store.verify()
    except VsaError:
        return False
    return True


def _changes(old: Store, new: Store) -> list[str]:
    """Signs that an unattended build was fed something else than usual."""
    if old.kind != new.kind:
        return [f"replaced a store of kind {old.kind} with one of kind {new.kind}"]
    changes: list[str] = []
    for count, noun in (("items", new.untyped["noun"]), ("tokens", "words of text")):
        before, after = old.untyped.get(count, 0), new.untyped.get(count, 0)
        if before and 2 * after <= before and not changes:
            changes.append(f"the store has shrunk from {before:,} to {after:,} {noun}; check the input")
    kinds = {column["name"]: column["kind"] for column in old.untyped.get("columns", [])}
    if lost := kinds.keys() - {column["name"] for column in new.untyped.get("columns", [])}:
        changes.append(f"the store no longer has {', '.join(map(repr, sorted(lost)))} among its columns")
    for column in new.untyped.get("columns", []):
        name, kind = column["name"], column["kind"]
        if kinds.get(name, kind) != kind and column["inferred"]:
            changes.append(f"column {name!r} was {kinds[name]} and is now {kind}; --type fixes a column's kind")
    return changes
