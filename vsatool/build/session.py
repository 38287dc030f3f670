"""One build, from taking the lock to publishing the store."""

import json
import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import starmap
from typing import IO, Any

import msgspec
from xxhash import xxh3_128_hexdigest

from vsatool.build import safeguards
from vsatool.build.cache import Cache, Origin, discard, journal_path, read_cache, write_cache
from vsatool.build.cluster import cluster_workers
from vsatool.build.job import Job
from vsatool.build.options import RunOptions
from vsatool.build.report import ComparedHeader, ItemChanges, changes, record_reported, unreported
from vsatool.build.reuse import SegmentWriter, SourceChanged
from vsatool.build.workers import Workers
from vsatool.core import __version__
from vsatool.core.errors import Message, VsaError, setting
from vsatool.core.parallel import default_threads, thread_pool, tracked
from vsatool.readers.extraction import Extraction, library_versions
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
    try:
        with ExitStack() as stack:
            started = stack.enter_context(publish.locked(path, run.wait))
            return _Session(recipe, path, run, started, stack).build(given)
    except OSError as error:
        raise VsaError(f"{name}: cannot be written: {error.strerror or error}") from None


class _Session:
    def __init__(self, recipe: Recipe, path: str, run: RunOptions, started: int, stack: ExitStack) -> None:
        self._recipe = recipe
        self._path = path
        self._run = run
        self._started = started
        self._stack = stack
        self._settings: dict[str, Any] = {**_recorded(recipe.settings), **recipe.fixed}
        if isinstance(recipe.settings, TextSettings):
            self._settings["extractors"] = library_versions()
        self._old_store: Store | None = None
        with suppress(VsaError):
            self._old_store = stack.enter_context(Store(path))
        self._cache = self._usable_cache()
        self._left_out: list[str] = []  # files that kept changing

    def build(self, given: Input) -> BuildReport:
        own_files = {self._path, publish.lock_path(self._path)}
        settings = self._recipe.settings
        is_text = isinstance(settings, TextSettings)
        exclude = settings.exclude if isinstance(settings, TextSettings) else ()
        if self._run.force:
            discard(journal_path(self._path))
        inputs = Inputs(given, settings.encoding, self._scratch, own_files, is_text, self._started, exclude)
        known = self._cache.digests_by_stamp()
        digests = inputs.examine_folders(known, self._map_examining)
        self._cache.set_digests(digests)
        old_mode = _mode_of(self._path)
        if self._is_up_to_date(inputs):
            report = self._keep_store(inputs, has_new_digests=digests != known)
        else:
            report = self._build_from_live_input(inputs)
        if old_mode & ~_mode_of(self._path) and not self._run.public:
            report.warnings.append(Message(_MADE_PRIVATE))
            report.new_warnings.append(Message(_MADE_PRIVATE))
        return report

    def _keep_store(self, inputs: Inputs, has_new_digests: bool) -> BuildReport:
        assert self._old_store
        publish.update_permissions(self._path, self._access(inputs))
        discard(journal_path(self._path))
        with suppress(PermissionError):  # only its owner may set a file's time
            os.utime(self._path, ns=(self._started, self._started))
        origin = self._origin(inputs)
        if has_new_digests or origin != self._cache.origin:
            self._cache.store_checksum = self._old_store.checksum
            self._cache.origin = origin
            write_cache(self._path, self._cache)
        return BuildReport(built=False, info=self._old_store.summary(), warnings=[])

    def _build_from_live_input(self, inputs: Inputs) -> BuildReport:
        """Starts again whenever a faulty file is set aside, and a few times if files change under the workers."""
        if self._old_store and not self._run.force:
            encoder = getattr(self._recipe.settings, "encoder", None)
            safeguards.check_rebuild(self._old_store, self._settings, encoder, inputs)
        inputs.recall_faults(self._cache.faults)
        has_moved_before: set[str] = set()
        attempts = 1
        while True:
            inputs.start_again()
            try:
                return self._attempt(inputs)
            except _SetAside:
                continue
            except (InputMoved, SourceChanged) as error:
                if attempts == _ATTEMPTS:
                    raise
                attempts += 1
                if isinstance(error, InputMoved):
                    self._left_out += has_moved_before.intersection(error.labels)
                    has_moved_before.update(error.labels)
                    inputs.renew(error.labels, self._left_out)
                else:
                    self._cache.segments, self._cache.cuts = {}, {}

    def _attempt(self, inputs: Inputs) -> BuildReport:
        path = self._path
        with publish.replacing(path, publish.draft_path(path), self._access(inputs), self._started) as write:
            writer = Writer(write)
            job = self._job(inputs, writer)
            try:
                contents = self._recipe.body(job)
            except VsaError:
                _check_files(job, inputs)  # since what befell them may be the true cause
                raise
            _check_files(job, inputs)
            inputs.check_unchanged()
            if self._old_store and not self._run.force:
                columns = [column.name for column in getattr(contents, "columns", ())]
                safeguards.check_ignored_columns(self._old_store, columns)
            if inputs.folders:
                safeguards.record_folders(writer, inputs.folders, job.items_in_folders or inputs.files_in_folders())
            all_notes = [*inputs.file_notes(), *job.file_notes]
            all_notes += [FileNote(label, notes.KEPT_CHANGING) for label in self._left_out]
            movements = notes.merged(note for note in all_notes if note.text in notes.MOVEMENTS)
            file_notes = [note for note in all_notes if note.text not in notes.MOVEMENTS]
            other_notes = inputs.notes() + job.notes
            record_reported(writer, file_notes, job.standing_notes)
            if self._recipe.kind == "corpus":
                write_skipped(writer, {note.label: note.text for note in file_notes if note.is_skipped})
            digest = self._digest(inputs, job.describes_files, all(note.is_settled for note in all_notes))
            header = self._provenance(digest) | msgspec.to_builtins(contents)
            lasting_notes = [*notes.merged(file_notes), *(note.text for note in job.standing_notes), *other_notes]
            writer.finish(header | {"notes": [Message(note).marked for note in lasting_notes]})
            discard(publish.cache_path(path))  # which may hold samples of what is about to be gone
        discard(journal_path(path))
        with Store(path) as store:
            self._leave_cache(store, job, inputs)
            item_changes, differences = self._compared(store)
            warnings = lasting_notes + movements + differences
            news = unreported(file_notes, job.standing_notes, self._old_store) + other_notes + movements + differences
            return BuildReport(True, store.summary(), _messages(warnings), item_changes, _messages(news))

    def _access(self, inputs: Inputs) -> publish.Access:
        return publish.Access(inputs.audience(self._path), self._run.public, inputs.has_unknown_origin)

    def _job(self, inputs: Inputs, writer: Writer) -> Job:
        old_cache = self._cache
        return Job(
            sources=inputs.sources,
            writer=writer,
            scratch=self._scratch,
            workers=self._workers,
            run=self._run,
            segments=SegmentWriter(writer, self._workers, self._old_store, old_cache.segments),
            extraction=self._extraction,
            old_store=self._old_store,
            old_cache=old_cache,
            cache=Cache(old_cache.settings, old_cache.stamps, old_cache.digests),
            journal_path=journal_path(self._path),
        )

    def _usable_cache(self) -> Cache:
        settings_digest = self._provenance("")["recipe"]
        cache = None if self._run.force else read_cache(self._path)
        if cache is None or cache.settings != settings_digest:
            return Cache(settings_digest)
        if self._old_store is None or self._old_store.checksum != cache.store_checksum:
            cache.segments, cache.extracts = {}, []  # which point into another store
        return cache

    def _leave_cache(self, store: Store, job: Job, inputs: Inputs) -> None:
        """A store of one segment has nothing that a change could leave as it was, but for what was extracted."""
        cache = job.cache
        cache.origin = self._origin(inputs)
        if cache.origin or inputs.folders or cache.extracts or job.segments.most_tasks > 1:
            cache.store_checksum = store.checksum
            cache.segments = job.segments.remembered
            cache.faults = inputs.lasting_faults()
            write_cache(self._path, cache)

    def _origin(self, inputs: Inputs) -> Origin | None:
        """Where several paths are given, labels start with them, and so lead from the current folder."""
        if self._recipe.kind != "corpus" or inputs.has_unknown_origin:
            return None
        first, *others = inputs.sources
        path = os.curdir if others else first.path
        if not path:
            return None
        store_folder = os.path.dirname(self._path)
        return Origin(os.fsencode(store_folder), os.fsencode(os.path.realpath(path)), os.path.isfile(path))

    def _compared(self, store: Store) -> tuple[ItemChanges | None, list[str]]:
        """How the items differ from the last store's, and warnings of other differences."""
        old, count_changes = self._old_store, self._recipe.count_changes
        item_changes, differences = None, []
        if old is not None:
            with suppress(VsaError):  # the last store may be damaged anywhere
                differences = changes(old.header_as(ComparedHeader), store.header_as(ComparedHeader))
                if count_changes and old.kind == store.kind:
                    item_changes = count_changes(old, store)
        return item_changes, differences

    def _provenance(self, inputs_digest: str) -> dict[str, Any]:
        """The keys of the header that say what a store is made from. Equal recipes give equal bytes."""
        provenance = {"kind": self._recipe.kind, "settings": self._settings, "inputs": inputs_digest}
        recipe = json.dumps([__version__, VERSION, provenance], sort_keys=True)
        return {**provenance, "recipe": xxh3_128_hexdigest(recipe.encode())}

    def _digest(self, inputs: Inputs, describes_files: bool, is_settled: bool) -> str:
        content = inputs.digest(is_settled)
        return content + _AND + inputs.status_digest(self._recipe.keeps_times) if describes_files else content

    def _is_up_to_date(self, inputs: Inputs) -> bool:
        store = self._old_store
        if self._run.force or store is None:
            return False
        digest = self._digest(inputs, describes_files=_AND in store.header.inputs, is_settled=True)
        if store.header.recipe != self._provenance(digest)["recipe"]:
            return False
        try:
            store.verify()
        except VsaError:
            return False
        return True

    @cached_property
    def _workers(self) -> Workers:
        """Started on first use, so that a build with nothing to do starts none."""
        if self._run.scheduler:
            return self._stack.enter_context(cluster_workers(self._run.scheduler, self._run.jobs, self._scratch))
        threads = self._run.jobs or default_threads()
        return Workers(self._stack.enter_context(thread_pool(threads)), threads + 1, self._scratch)

    @cached_property
    def _extraction(self) -> Extraction:
        """The extractors' processes. Ask for them after the workers, so that an interrupt ends them first."""
        processes = self._run.jobs or default_threads()
        return self._stack.enter_context(Extraction(processes, self._settings.get("extractors")))

    def _map_examining(self, function: Callable[..., Any], tasks: list[tuple[Any, ...]]) -> Iterable[Any]:
        if len(tasks) <= 1:
            return starmap(function, tasks)
        return tracked("checking", self._workers.map(function, tasks), len(tasks), self._run.progress)

    def _scratch(self) -> IO[bytes]:
        """An unnamed file beside the store: the usual temporary folder may live in memory."""
        return self._stack.enter_context(tempfile.TemporaryFile(dir=os.path.dirname(self._path)))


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


def _messages(texts: list[str]) -> list[str]:
    return [Message(text) for text in texts]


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


def _recorded(settings: Settings) -> dict[str, object]:
    """The settings as a store records them.

    Where a stop list or an encoder lies must not change a store's bytes, so the recipe adds what they hold.
    """
    recorded = asdict(settings)
    recorded.pop("encoder", None)
    if not recorded.get("meaning"):
        recorded.pop("meaning", None)
    if recorded.get("stop_words") not in (None, "english", "none"):
        recorded["stop_words"] = "a file"
    return recorded
