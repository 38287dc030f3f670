"""Listing the files below a folder."""

import os
from typing import NamedTuple

from vsatool.core.errors import VsaError


class Listing(NamedTuple):
    """Paths are relative to the folder, and in a fixed order."""

    files: list[str]
    skipped: list[str]  # each with the reason


def list_folder(folder: str, own_files: set[str]) -> Listing:
    """`own_files` are real paths that are passed over in silence."""
    files, skipped = [], []
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        for name in [*folders, *names]:
            path = os.path.join(parent, name)
            relative = os.path.relpath(path, folder)
            if os.path.realpath(path) in own_files:
                continue
            if name.startswith("."):
                skipped.append(f"{relative} (hidden)")
            elif os.path.isfile(path):
                files.append(relative)
            elif os.path.islink(path) or not os.path.isdir(path):
                skipped.append(f"{relative} (not a regular file)")
        folders[:] = [name for name in folders if not name.startswith(".")]  # which keeps the walk out of them
    return Listing(sorted(files, key=os.fsencode), sorted(skipped, key=os.fsencode))


def _refuse(error: OSError) -> None:
    raise VsaError(f"{error.filename}: cannot be read: {error.strerror}")
