"""One build, from taking the lock to publishing the store."""

import json
import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from typing import IO, Any

import msgspec
from xxhash import xxh3_128

from vsatool.build.changes import Outline, changes
from vsatool.build.job import Job
from vsatool.build.options import RunOptions
from vsatool.build.workers import workers
from vsatool.core.errors import VsaError
from vsatool.core.messages import Message, setting
from vsatool.core.version import __version__
from vsatool.readers.gathering import Input, Inputs, Path
from vsatool.readers.settings import Settings, TextSettings
from vsatool.store import publish
from vsatool.store.blocks import looks_like_store
from vsatool.store.header import Contents
from vsatool.store.layout import VERSION
from vsatool.store.reader import Store
from vsatool.store.writer import Writer


@dataclass(frozen=True)
class BuildReport:
    """`warnings` is what nobody should miss: what was left out or guessed, and how the store differs from the last."""

    built: bool  # False if the store was already up to date
    info: dict[str, Any]  # as `Index.info` gives it
    warnings: list[str]


def run_build(
    kind: str,
    given: Input,
    output: Path,
    settings: Settings,
    run: RunOptions | None,
    fixed: Mapping[str, object],
    body: Callable[[Job], Contents],
) -> BuildReport:
    """Has `body` write the sections and return the rest of the header, which must count the `items`.

    `fixed` is all else that decides the bytes, such as the stop list; it joins the settings. If this raises, the store
    is the old one, untouched, or (when only the last sync failed) the whole new one.
    """
    run = run or RunOptions()
    name = os.fspath(output)
    path = os.path.realpath(output)
    draft = publish.draft_path(path)
    own_files = {path, draft, publish.lock_path(path)}
    _check_output(name, path)
    try:
        with ExitStack() as stack:
            started_ns = stack.enter_context(publish.locked(path, run.wait))

            def scratch() -> IO[bytes]:  # beside the store: the usual temporary folder may live in memory
                return stack.enter_context(tempfile.TemporaryFile(dir=os.path.dirname(path)))

            inputs = Inputs(given, settings.encoding, scratch, own_files, isinstance(settings, TextSettings))
            header = _provenance(kind, {**_recorded(settings), **fixed}, inputs.digest())
            current_info = None if run.force else _info_if_current(path, header["recipe"])
            if current_info is not None:
                with suppress(PermissionError):  # only its owner may set a file's time
                    os.utime(path, ns=(started_ns, started_ns))
                return BuildReport(built=False, info=current_info, warnings=[])

            old_outline = _outline_if_readable(path)
            with publish.replacing(path, draft, started_ns) as write, workers(run) as pool:
                job = Job(list(inputs.sources), Writer(write), [], scratch, pool, run.progress)
                header |= msgspec.to_builtins(body(job))
                header["notes"] = [Message(note).marked for note in inputs.notes() + job.notes]
                inputs.check_unchanged()
                job.writer.finish(header)
            return _report(path, old_outline)
    except OSError as error:
        raise VsaError(f"{name}: cannot be written: {error.strerror or error}") from None


def _check_output(name: str, path: str) -> None:
    folder = path if name.endswith("/") else os.path.dirname(path)
    if not os.path.isdir(folder):
        raise VsaError(f"{name}: its folder does not exist; make it first")
    remedy = f"give {setting('store')} another name"
    is_other_file = os.path.exists(path) and not looks_like_store(path)
    if name == "-" or is_other_file:
        raise VsaError(f"{name}: exists and is not a vsatool store; {remedy}, or remove it first")
    lock = publish.lock_path(path)
    if os.path.exists(lock) and not _is_empty_file(lock):
        raise VsaError(f"{lock}: would be the store's lock, but holds something else; {remedy}")


def _is_empty_file(path: str) -> bool:
    return not os.path.isdir(path) and os.path.getsize(path) == 0


def _recorded(settings: Settings) -> dict[str, object]:
    """A stop list is known by its words: where its file lies must not change a store's bytes."""
    recorded = asdict(settings)
    if recorded.get("stop_words") not in (None, "english", "none"):
        recorded["stop_words"] = "a file"
    return recorded


def _provenance(kind: str, settings: Mapping[str, object], inputs_digest: str) -> dict[str, Any]:
    """The keys of the header that say what a store is made from. Equal recipes give equal bytes."""
    provenance = {"kind": kind, "settings": settings, "inputs": inputs_digest}
    recipe = json.dumps([__version__, VERSION, provenance], sort_keys=True)
    return {**provenance, "recipe": xxh3_128(recipe.encode()).hexdigest()}


def _info_if_current(path: str, recipe: str) -> dict[str, Any] | None:
    """The summary of the store that is in place, if it was made by this recipe and passes its checksums."""
    try:
        with Store(path) as store:
            if store.header.recipe != recipe:
                return None
            store.verify()
            return store.summary()
    except VsaError:
        return None


def _outline_if_readable(path: str) -> Outline | None:
    try:
        with Store(path) as store:
            return store.header_as(Outline)
    except VsaError:
        return None


def _report(path: str, old_outline: Outline | None) -> BuildReport:
    with Store(path) as store:
        warnings = list(store.header.notes)
        if old_outline is not None:
            warnings += changes(old_outline, store.header_as(Outline))
        return BuildReport(built=True, info=store.summary(), warnings=[Message(warning) for warning in warnings])
