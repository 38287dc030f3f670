"""What stops a rebuild: a folder that has gone blank, or a forgotten setting that would expose or destroy something."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.core.errors import VsaError, first_few, setting
from vsatool.query.conditions import ColumnNames
from vsatool.readers.folder_listing import Folder, FolderFile, exclusion_by, folder_of_label
from vsatool.readers.gathering import Inputs
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

_SECTION = "folders"
_ALL = ""  # the label under which every item is counted
_NAMES_LISTED = 3
# Less than either of these is taken for an ordinary deletion. docs/unattended.md states both.
_LEAST_ITEMS = 3
_LEAST_SHARE = 0.1
_SAMPLED_FILES = 4  # of each folder, by which files that have moved are told from files that have gone


def record_folders(writer: Writer, folders: Sequence[Folder], items_in: Mapping[str, int]) -> None:
    """Notes how many items lie below each folder, given how many lie directly in each, and a few of its files."""
    items_below: Counter[str] = Counter()
    for label, items in items_in.items():
        for folder in _with_parents(label):
            items_below[folder] += items
    samples = _sampled_files(folders)
    rows = np.zeros((len(items_below), 2 + _SAMPLED_FILES), np.uint64)
    for row, label in zip(rows, sorted(items_below), strict=True):
        numbers = [_hash_of(label), items_below[label], *samples[label]]
        row[: len(numbers)] = numbers
    writer.add(_SECTION, rows[rows[:, 1] >= _LEAST_ITEMS])


def check_rebuild(old: Store, settings: Mapping[str, Any], encoder: str | None, inputs: Inputs) -> None:
    """Refuses a harmful rebuild, and names every cause at once, since `force` waives them all.

    `settings` are as a store records them, and `encoder` is the one that the user named, if any. A forgotten `ignore`
    alone does not stop the build yet, as the input may have lost that column.
    """
    before = old.header.settings
    causes = [
        _vacant_folders(old, inputs.folders),
        _forgotten_exclude(list(before.get("exclude", ())), list(settings.get("exclude", ())), inputs),
    ]
    if before.get("vectors_only") and settings.get("vectors_only") is False:
        causes.append(_forgotten(setting("vectors_only", True), "it would hold the source's text"))
    old_model, new_model = before.get("encoder_model"), settings.get("encoder_model", {})
    if encoder is None and old_model and old_model["digest"] != new_model.get("digest"):
        option = setting("encoder", old_model["name"]) if new_model else setting("meaning", True)
        causes.append(_forgotten(option, "its passages' vectors would be thrown away"))
    if any(causes):
        still_ignored = ColumnNames(settings.get("ignore", ()))
        dropped = [name for name in before.get("ignore", ()) if still_ignored.find(name) is None]
        raise _refusal(old, [*causes, _forgotten_ignore(dropped)])


def check_ignored_columns(old: Store, columns: Sequence[str]) -> None:
    """Refuses to take in a column that the last build kept out."""
    held_before = {column["name"] for column in old.summary().get("columns", ())}
    added = ColumnNames(name for name in columns if name not in held_before)
    dropped = [name for name in old.header.settings.get("ignore", ()) if added.find(name) is not None]
    if dropped:
        raise _refusal(old, [_forgotten_ignore(dropped)])


def _refusal(old: Store, causes: Sequence[str | None]) -> VsaError:
    listed = "; ".join(filter(None, causes))
    way_on = f"if all this is meant, build once with {setting('force', True)}"
    return VsaError(f"{os.path.basename(old.path)}: is left as it was: {listed}; {way_on}")


def _forgotten(option: str, harm: str) -> str:
    return f"it was built with {option}, and without that {harm}, so give it again"


def _forgotten_ignore(dropped: list[str]) -> str | None:
    return _forgotten(setting("ignore", dropped), "it would hold what was kept out") if dropped else None


def _forgotten_exclude(before: list[str], now: list[str], inputs: Inputs) -> str | None:
    """Patterns may be rewritten, so long as they let in no file that is there. None may simply be left out."""
    was_excluded = exclusion_by(before) if before != now else None
    if was_excluded is None:
        return None
    option = setting("exclude", [pattern for pattern in before if pattern not in now] or before)
    folders = inputs.folders
    exposed = [folder.label(file.name) for folder in folders for file in folder.files_matching(was_excluded)]
    if exposed:
        return _forgotten(option, f"it would hold {first_few(exposed, _NAMES_LISTED)}")
    if folders and set(now) < set(before):
        return _forgotten(option, "it would take in any such file that arrives")
    added = [pattern for pattern in now if pattern not in before]
    takes_some_back = any(pattern.startswith("!") for pattern in added)
    is_only_stricter = now == before + added and not takes_some_back
    if not is_only_stricter and inputs.has_archives():  # whose files are not listed yet
        return _forgotten(option, "it might take in such files from an archive")
    return None


def _vacant_folders(old: Store, folders: Sequence[Folder]) -> str | None:
    """Whether a real share of the items would go because their folders are empty, as when a drive is not mounted."""
    recorded = _recorded_folders(old)
    vacant = {}
    for folder in folders:
        for name in folder.vacant_folders():
            if (record := recorded.get(_hash_of(folder.label(name)))) is not None:
                vacant[os.path.join(folder.name, os.fsdecode(name))] = record
    if not vacant:
        return None
    present = {_short_digest(file) for folder in folders for file in folder.files}
    lost = {}
    for path, (items, sampled) in vacant.items():
        has_moved = 2 * len(sampled & present) >= max(len(sampled), 1)
        if not has_moved:
            lost[path] = items
    all_items, _ = recorded[_hash_of(_ALL)]
    share = sum(lost.values()) / all_items
    if share < _LEAST_SHARE:
        return None
    return (
        f"{first_few(sorted(lost), _NAMES_LISTED)} held {share:.0%} of it, but is now empty or cannot be read, "
        f"so mount its drive, or remove the folder if its files are meant to be gone"
    )


def _recorded_folders(store: Store) -> dict[int, tuple[int, set[int]]]:
    """Each folder's items and sampled files, by the hash of its label, which keeps the names out of a word store."""
    with suppress(VsaError):  # the store was not made of folders, or is damaged
        rows = store.array(_SECTION, np.uint64).tolist()
        return {label: (items, set(files) - {0}) for label, items, *files in rows}
    return {}


def _sampled_files(folders: Sequence[Folder]) -> defaultdict[str, list[int]]:
    """For each folder, the digests of the first few files below it that have no copy anywhere."""
    copies = Counter(file.digest for folder in folders for file in folder.files)
    samples: defaultdict[str, list[int]] = defaultdict(list)
    for folder in folders:
        for file in (file for file in folder.files if copies[file.digest] == 1):
            for label in _with_parents(folder_of_label(folder.label(file.name))):
                if len(samples[label]) == _SAMPLED_FILES:  # and so are those of the folders above it
                    break
                samples[label].append(_short_digest(file))
    return samples


def _short_digest(file: FolderFile) -> int:
    return int.from_bytes(file.digest[:8], "little")


def _with_parents(label: str) -> Iterator[str]:
    while label != _ALL:
        yield label
        label = folder_of_label(label)
    yield _ALL


def _hash_of(label: str) -> int:
    return xxh3_64_intdigest(label.encode(errors="replace"))
