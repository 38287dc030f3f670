"""One build, from taking the lock to publishing the store."""

import json
import os
import stat
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import starmap
from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest

from vsatool.build import safeguards
from vsatool.build.cache import Origin, discard, write_cache
from vsatool.build.job import Job
from vsatool.build.options import RunOptions
from vsatool.build.report import ItemChanges, record_reported, surprises, unreported
from vsatool.build.reuse import SourceChanged
from vsatool.core import __version__
from vsatool.core.errors import Message, VsaError, setting
from vsatool.readers.extraction import library_versions
from vsatool.readers.files import notes
from vsatool.readers.files.notes import FileNote
from vsatool.readers.gathering import Input, InputMoved, Inputs, Path
from vsatool.readers.settings import Settings, TextSettings
from vsatool.store import publish
from vsatool.store.reader import VERSION, Contents, Store, looks_like_store
from vsatool.store.sections import write_skipped
from vsatool.store.writer import Writer

_ATTEMPTS = 5
_AND = "+"  # between the digest of the inputs' content and that of their names and times
_MADE_PRIVATE = (
    f"fewer users may now read the store, since a source is private; {setting('public', True)} overrides this"
)


@dataclass(frozen=True)
class BuildReport:
    """`warnings` is what nobody should miss: what was left out or guessed, and how the store differs from the last."""

    built: bool  # False if the store was already up to date
    info: dict[str, Any]  # as `Index.info` gives it
    warnings: list[str]
    changes: ItemChanges | None = None  # since the last store, if that was a table or corpus like this one
    new_warnings: list[str] = field(default_factory=list)  # without the files and keys that the last build reported


@dataclass(frozen=True)
class Recipe:
    """How one model's stores are made."""

    kind: str
    settings: Settings
    fixed: Mapping[str, object]  # all else that decides the bytes, such as the stop list; it joins the settings
    body: Callable[[Job], Contents]  # writes the sections, and returns the rest of the header
    count_changes: Callable[[Store, Store], ItemChanges | None] | None = None
    keeps_times: bool = False  # whether the modification times of files may go into the store


class _SetAside(Exception):
    """Some large files proved faulty after part of them had been written."""


def run_build(recipe: Recipe, given: Input, output: Path, run: RunOptions | None) -> BuildReport:
    """Builds a store. After an error it is the old one, or (if only the last sync failed) the whole new one."""
    name = os.fspath(output)
    path = os.path.realpath(output)
    run = run or RunOptions()
    _check_output(name, path)
    recorded = {**_recorded(recipe.settings), **recipe.fixed}
    settings_digest = _provenance(recipe.kind, recorded, "")["recipe"]
    try:
        with (
            publish.locked(path, run.wait) as started,
            Job(path, run, settings_digest, recorded.get("extractors")) as job,
        ):
            return _Session(recipe, recorded, job, started, given).build()
    except OSError as error:
        raise VsaError(f"{name}: cannot be written: {error.strerror or error}") from None


class _Session:
    def __init__(self, recipe: Recipe, recorded: dict[str, Any], job: Job, started: int, given: Input) -> None:
        self._recipe = recipe
        self._recorded = recorded
        self._job = job
        self._started = started
        settings = recipe.settings
        own_files = {job.path, publish.lock_path(job.path)}
        is_text, exclude = isinstance(settings, TextSettings), getattr(settings, "exclude", ())
        self._inputs = Inputs(given, settings.encoding, job.scratch, own_files, is_text, started, exclude)
        self._guarded_store = None if job.run.force else job.old_store  # which is replaced only with good reason

    def build(self) -> BuildReport:
        job = self._job
        if job.run.force:
            discard(job.journal_path)
        known = job.old_cache.digests_by_stamp
        job.old_cache.digests_by_stamp = self._inputs.examine_folders(known, self._map_examining)
        old_mode = _mode_of(job.path)
        if self._guarded_store and self._is_up_to_date(self._guarded_store):
            report = self._keep(self._guarded_store, has_new_digests=job.old_cache.digests_by_stamp != known)
        else:
            report = self._build_from_live_input()
        discard(job.journal_path)
        if old_mode & ~_mode_of(job.path) and not job.run.public:
            report.warnings.append(Message(_MADE_PRIVATE))
            report.new_warnings.append(Message(_MADE_PRIVATE))
        return report

    def _keep(self, store: Store, has_new_digests: bool) -> BuildReport:
        path, cache = self._job.path, self._job.old_cache
        publish.update_permissions(path, self._access())
        with suppress(PermissionError):  # only its owner may set a file's time
            os.utime(path, ns=(self._started, self._started))
        origin = self._origin()
        if has_new_digests or origin != cache.origin:
            cache.store_checksum, cache.origin = store.checksum, origin
            write_cache(path, cache)
        return BuildReport(built=False, info=store.summary(), warnings=[])

    def _build_from_live_input(self) -> BuildReport:
        """Starts again whenever a faulty file is set aside, and a few times if files change under the workers."""
        inputs, old_cache = self._inputs, self._job.old_cache
        if self._guarded_store:
            encoder = getattr(self._recipe.settings, "encoder", None)
            safeguards.check_rebuild(self._guarded_store, self._recorded, encoder, inputs)
        inputs.recall_faults(old_cache.faults)
        has_moved_before: set[str] = set()
        left_out: list[str] = []  # files that kept changing
        attempts = 1
        while True:
            inputs.start_again()
            try:
                return self._attempt(left_out)
            except _SetAside:
                continue
            except (InputMoved, SourceChanged) as error:
                if attempts == _ATTEMPTS:
                    raise
                attempts += 1
                if isinstance(error, InputMoved):
                    left_out += has_moved_before.intersection(error.labels)
                    has_moved_before.update(error.labels)
                    inputs.renew(error.labels, left_out)
                else:
                    old_cache.segments, old_cache.cuts = {}, {}

    def _attempt(self, left_out: list[str]) -> BuildReport:
        job, inputs = self._job, self._inputs
        with publish.replacing(job.path, publish.draft_path(job.path), self._access(), self._started) as write:
            job.begin(inputs, Writer(write))
            contents = self._checked_contents()
            if inputs.folders:
                items = job.items_in_folders or inputs.files_in_folders()
                safeguards.record_folders(job.writer, inputs.folders, items)
            all_notes = [*inputs.file_notes(), *job.file_notes]
            all_notes += [FileNote(label, notes.KEPT_CHANGING) for label in left_out]
            movements = notes.merged(note for note in all_notes if note.text in notes.MOVEMENTS)
            file_notes = [note for note in all_notes if note.text not in notes.MOVEMENTS]
            other_notes = inputs.notes() + job.notes
            record_reported(job.writer, file_notes, job.standing_notes)
            if self._recipe.kind == "corpus":
                write_skipped(job.writer, {note.label: note.text for note in file_notes if note.is_skipped})
            header = self._provenance(job.describes_files, is_settled=all(note.is_settled for note in all_notes))
            lasting_notes = [*notes.merged(file_notes), *(note.text for note in job.standing_notes), *other_notes]
            header["notes"] = [Message(note).marked for note in lasting_notes]
            job.writer.finish(header | msgspec.to_builtins(contents))
            discard(publish.cache_path(job.path))  # which may hold samples of what is about to be gone
        with Store(job.path) as store:
            self._leave_cache(store)
            item_changes, differences = self._compared(store)
            warnings = lasting_notes + movements + differences
            news = unreported(file_notes, job.standing_notes, job.old_store) + other_notes + movements + differences
            warnings, news = list(map(Message, warnings)), list(map(Message, news))
            return BuildReport(True, store.summary(), warnings, item_changes, news)

    def _checked_contents(self) -> Contents:
        try:
            contents = self._recipe.body(self._job)
        except VsaError:
            _check_files(self._job, self._inputs)  # since what befell them may be the true cause
            raise
        _check_files(self._job, self._inputs)
        self._inputs.check_unchanged()
        if self._guarded_store:
            columns = [column.name for column in getattr(contents, "columns", ())]
            safeguards.check_ignored_columns(self._guarded_store, columns)
        return contents

    def _access(self) -> publish.Access:
        audience = self._inputs.audience(self._job.path)
        return publish.Access(audience, self._job.run.public, self._inputs.has_unknown_origin)

    def _leave_cache(self, store: Store) -> None:
        """A store of one segment has nothing that a change could leave as it was, but for what was extracted."""
        job, cache = self._job, self._job.cache
        cache.origin = self._origin()
        if cache.origin or job.folders or cache.extracts or job.segments.most_tasks > 1:
            cache.store_checksum = store.checksum
            cache.segments = job.segments.remembered
            cache.faults = self._inputs.lasting_faults()
            write_cache(job.path, cache)

    def _origin(self) -> Origin | None:
        """Where several paths are given, labels start with them, and so lead from the current folder."""
        first, *others = self._inputs.sources
        path = os.curdir if others else first.path
        if not path or self._recipe.kind != "corpus" or self._inputs.has_unknown_origin:
            return None
        store_folder = os.path.dirname(self._job.path)
        return Origin(os.fsencode(store_folder), os.fsencode(os.path.realpath(path)), os.path.isfile(path))

    def _compared(self, store: Store) -> tuple[ItemChanges | None, list[str]]:
        """How the items differ from the last store's, and warnings of other differences."""
        old, count_changes = self._job.old_store, self._recipe.count_changes
        item_changes, differences = None, []
        if old is not None:
            with suppress(VsaError):  # the last store may be damaged anywhere
                differences = surprises(old.summary(), store.summary())
                if count_changes and old.kind == store.kind:
                    item_changes = count_changes(old, store)
        return item_changes, differences

    def _provenance(self, describes_files: bool, is_settled: bool) -> dict[str, Any]:
        digest = self._inputs.digest(is_settled)
        if describes_files:
            digest += _AND + self._inputs.status_digest(self._recipe.keeps_times)
        return _provenance(self._recipe.kind, self._recorded, digest)

    def _is_up_to_date(self, store: Store) -> bool:
        if store.header.recipe != self._provenance(_AND in store.header.inputs, is_settled=True)["recipe"]:
            return False
        try:
            store.verify()
        except VsaError:
            return False
        return True

    def _map_examining(self, function: Callable[..., Any], tasks: list[tuple[Any, ...]]) -> Iterable[Any]:
        if len(tasks) <= 1:
            return starmap(function, tasks)
        return self._job.track("checking", self._job.workers.map(function, tasks), len(tasks))


def _provenance(kind: str, settings: dict[str, Any], inputs_digest: str) -> dict[str, Any]:
    """The keys of the header that say what a store is made from. Equal recipes give equal bytes."""
    provenance = {"kind": kind, "settings": settings, "inputs": inputs_digest}
    recipe = json.dumps([__version__, VERSION, provenance], sort_keys=True)
    return {**provenance, "recipe": xxh3_128_hexdigest(recipe.encode())}


def _check_files(job: Job, inputs: Inputs) -> None:
    inputs.check_folders()  # a file that is half written is no fault of the user's
    partial_faults = [note for note in job.file_notes if note.is_partial]
    if partial_faults:
        inputs.set_aside(partial_faults)
        raise _SetAside
    inputs.check_something_was_read(job.file_notes)


def _mode_of(path: str) -> int:
    """A file's permission bits, or none if there is no such file."""
    return stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else 0


def _check_output(name: str, path: str) -> None:
    folder = path if name.endswith("/") else os.path.dirname(path)
    if not os.path.isdir(folder):
        raise VsaError(f"{name}: its folder does not exist; make it first")
    remedy = f"give {setting('store')} another name"
    is_other_file = os.path.exists(path) and not looks_like_store(path)
    if name == "-" or is_other_file:
        raise VsaError(f"{name}: exists and is not a vsatool store; {remedy}, or remove it first")
    lock = publish.lock_path(path)
    if os.path.exists(lock) and (os.path.isdir(lock) or os.path.getsize(lock)):
        raise VsaError(f"{lock}: would be the store's lock, but holds something else; {remedy}")


def _recorded(settings: Settings) -> dict[str, Any]:
    """The settings as a store records them.

    Where a stop list or an encoder lies must not change a store's bytes, so the recipe adds what they hold.
    """
    recorded = asdict(settings)
    recorded.pop("encoder", None)
    if not recorded.get("meaning"):
        recorded.pop("meaning", None)
    if recorded.get("stop_words") not in (None, "english", "none"):
        recorded["stop_words"] = "a file"
    if isinstance(settings, TextSettings):
        recorded["extractors"] = library_versions()
    return recorded
