"""The fields of documents that are files or messages. Their kinds are fixed, so nothing about them is guessed."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from vsatool.analysis.dates import parse_date
from vsatool.analysis.roles import NO_ROLE
from vsatool.columns.column import Column
from vsatool.columns.kinds import column_class
from vsatool.columns.profile import Profile
from vsatool.columns.profiling import profile_of
from vsatool.core.batch import Batch, Cells
from vsatool.core.errors import VsaError, setting
from vsatool.query.conditions import ColumnNames
from vsatool.readers.batching import overlaid
from vsatool.readers.files.sources import NOTE_FIELDS, FileFacts
from vsatool.readers.reader import Documents
from vsatool.readers.typed_cells import typed_cells
from vsatool.records.building.schema import Schema
from vsatool.records.settings import RecordSettings

_FILE_KINDS = {"path": "path", "title": "text", "type": "label", "size": "number", "modified": "date"}
_MAIL_KINDS = {"from": "text", "to": "text", "subject": "text", "date": "date"}
KINDS = _FILE_KINDS | _MAIL_KINDS | NOTE_FIELDS
_ROLES = {"title": "title", "subject": "title", "modified": "time", "date": "time"}

_MAIL = "mail"
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 to 9999


class FieldsBatch(Batch, frozen=True):
    """The records' own fields are its columns. Those of files wait apart, until it is known which names are free."""

    of_files: dict[str, Cells]
    containers: frozenset[str]  # the paths of mailboxes and of files of records


def ignored_fields(settings: RecordSettings) -> set[str]:
    names = ColumnNames(KINDS)
    return {name for name in map(names.find, settings.ignore) if name}


def with_files(fields: Batch, documents: Documents, ignored: Collection[str]) -> FieldsBatch:
    keys_and_files = zip(documents.keys, documents.files, strict=False)
    containers = frozenset(file.path for key, file in keys_and_files if file and file.path != key)
    return FieldsBatch(fields.columns, fields.places, _file_cells(documents.files, ignored), containers)


def has_whole_files(files: Sequence[FileFacts | None]) -> bool:
    """Whether some document is a whole file or a message."""
    return any(file is not None and file.type for file in files)


def kept_fields(extracted: Mapping[str, str], ignored: Collection[str]) -> dict[str, str]:
    """The fields that are not ignored. A message's title is its subject, and so is left out with it."""
    kept = {name: value for name, value in extracted.items() if name not in ignored}
    if "subject" in extracted and "subject" in ignored:
        kept.pop("title", None)
    return kept


def _file_cells(files: Sequence[FileFacts | None], ignored: Collection[str]) -> dict[str, Cells]:
    if not files:
        return {}
    has_mail = any(file is not None and file.type == _MAIL for file in files)
    given = {name for file in files if file and file.extracted for name in file.extracted}
    given.update(_FILE_KINDS, _MAIL_KINDS if has_mail else ())
    names = [name for name in KINDS if name in given]
    if not has_whole_files(files):
        names = ["path"]
    extracted = [(file and file.extracted) or {} for file in files]
    if "subject" in ignored:
        extracted = [kept_fields(fields, ignored) for fields in extracted]
    cells = {}
    for name in (name for name in names if name not in ignored):
        if name == "modified":
            cells[name] = _time_cells(typed_cells(list(map(_modification_time, files))))
        elif name in ("path", "type", "size"):
            cells[name] = typed_cells([getattr(file, name, None) for file in files])
        else:
            cells[name] = typed_cells([fields.get(name, "") for fields in extracted])
    return cells


def _modification_time(file: FileFacts | None) -> int | None:
    """A file's time, or None if no calendar has it. A message with no time of arrival has that of its sending."""
    if file is None or file.type is None:
        return None
    if file.modified is None:
        sent = parse_date((file.extracted or {}).get("date", ""), None)
        return None if sent is None else int(sent.first)
    return file.modified if _FIRST_SECOND <= file.modified <= _LAST_SECOND else None


def _time_cells(seconds: Cells) -> Cells:
    """Spells times in UTC, whatever the machine's zone."""
    if seconds.numbers is None:
        return seconds
    moments = np.nan_to_num(seconds.numbers).astype(np.int64).astype("datetime64[s]")
    spellings = np.datetime_as_string(moments, timezone="UTC").tolist()
    texts = [spelling if cell else "" for cell, spelling in zip(seconds.distinct, spellings, strict=True)]
    return Cells(texts, seconds.codes, dates=seconds.numbers)


def file_columns(names: Collection[str], own_columns: Sequence[Column]) -> tuple[list[Column], dict[str, str]]:
    """The columns to add for the fields of files, and each field's column. A record's own keeps its name and kind.

    Files share that column if it holds the same sort of value, and otherwise get one such as `size_`.
    """
    own_names = ColumnNames(column.name for column in own_columns)
    own_by_name = {column.name: column for column in own_columns}
    added, homes = [], {}
    for name in filter(names.__contains__, KINDS):
        column = _fixed_column(name, has_title="title" in names)
        namesake = own_names.find(name)
        if namesake is not None and _can_share(own_by_name[namesake], column):
            homes[name] = namesake
            continue
        free_name = name if namesake is None else f"{name}_"
        while free_name in own_by_name:
            free_name += "_"
        homes[name] = free_name
        added.append(replace(column, name=free_name))
    return added, homes


def profile_of_note_dates(batch: FieldsBatch, files: Sequence[FileFacts | None]) -> Profile | None:
    """Only notes, which are the files that have properties, spell their dates in ways of their own."""
    are_notes = (file and file.properties is not None for file in files)
    if "date" in batch.of_files and any(are_notes):
        return profile_of(batch.of_files["date"], batch.places, thorough=True)
    return None


def with_dates_settled(
    column: Column, profiles: Sequence[Profile], settings: RecordSettings, notes: list[str]
) -> Column:
    """The column of files' dates, with their order and language. In a doubt, the dates that are plain still count."""
    whole = Profile()
    for profile in profiles:
        whole.add(profile)
    as_dates = dataclasses.replace(settings, type={column.name: "date"}, role={}, missing={})
    try:
        return Schema({column.name: whole}, as_dates, False, notes).column(column.name)
    except VsaError as doubt:
        notes.append(doubt.message.marked)
        return column


def _fixed_column(name: str, has_title: bool) -> Column:
    """A message's subject is its title too, so bare words need not be looked for in both."""
    weight = 0.0 if name == "subject" and has_title else 1.0
    role = _ROLES.get(name, NO_ROLE)
    column = column_class(KINDS[name])(name=name, kind=KINDS[name], role=role, inferred=False, weight=weight)
    return replace(column, unit="bytes") if name == "size" else column


def _can_share(own: Column, fixed: Column) -> bool:
    """A path and a type are searched in ways of their own, and a size in bytes is not one in metres."""
    if fixed.kind in ("text", "tags"):
        return own.HAS_WORDS
    return own.kind == fixed.kind == "date"


def check_kinds_are_left(settings: RecordSettings, own_names: Iterable[str]) -> None:
    """Refuses a setting that would change how a field of files is read."""
    own, of_files = ColumnNames(own_names), ColumnNames(KINDS)
    for setting_name, typed_names in settings.named_columns().items():
        for typed in typed_names:
            if of_files.find(typed) and not own.find(typed):
                raise VsaError(f"{setting(setting_name)}: the field {typed!r} of files is always read in one way")


def with_file_fields(homes: Mapping[str, str], batch: Batch) -> Batch:
    columns = dict(batch.columns)
    of_files = batch.of_files if isinstance(batch, FieldsBatch) else {}
    for name, cells in of_files.items():
        home = homes[name]
        columns[home] = overlaid(cells, columns[home]) if home in columns else cells
    return Batch(columns, batch.places)
