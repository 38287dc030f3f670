"""A file that is made from a user's own: it never replaces one of them or a store, and is no more readable."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from vsatool.core.access import audience_of_path, common_audience
from vsatool.core.errors import VsaError, setting
from vsatool.results.earlier_results import is_a_result
from vsatool.store import publish
from vsatool.store.reader import looks_like_store


def format_by_suffix(path: str, formats: Collection[str]) -> str:
    _, suffix = os.path.splitext(path)
    name = suffix.removeprefix(".").lower()
    if name not in formats:
        suffixes = ", ".join(f".{known}" for known in formats)
        raise VsaError(f"{path}: the name must end in one of {suffixes}; or give {setting('format')}")
    return name


def check_place(path: str, sources: Sequence[str]) -> None:
    """That a file could be written there, and would not replace a source."""
    if os.path.isdir(path):
        raise VsaError(f"{path}: is a folder; name a file")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise VsaError(f"{path}: cannot be written: there is no such folder")
    if os.path.exists(path) and not os.path.isfile(path):
        return
    source_paths = ["/dev/stdin" if source == "-" else source for source in sources]
    if any(are_one_file(source, path) for source in source_paths):
        raise VsaError(f"{path}: is an input, and would be overwritten; name another file")


def are_one_file(one: str, other: str) -> bool:
    """Either may be yet to be written."""
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def check_target(path: str, sources: Sequence[str]) -> None:
    check_place(path, sources)
    if not os.path.isfile(path):
        return
    if os.path.getsize(path) and looks_like_store(path):
        raise VsaError(f"{path}: is a store, and would be overwritten; name another file")
    if os.path.getsize(path) and not is_a_result(path):
        raise VsaError(f"{path}: exists and is not an earlier result; name another file, or remove it first")


@contextmanager
def saving(path: str, sources: Sequence[str]) -> Iterator[Callable[[str | bytes], object]]:
    """Yields a function that writes. A source that is a pipe has no permissions, so a new file is then private."""
    files = [source for source in sources if source != "-" and os.path.isfile(source)]
    audience = common_audience(audience_of_path(file, path) for file in files)
    access = publish.Access(audience, starts_private=len(files) < len(sources))
    try:
        with publish.saving(path, access) as write:
            yield lambda content: write(_as_bytes(content))
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.filename in sources:  # which are read as the rows are written
            raise
        raise VsaError(f"{path}: cannot be written: {error.strerror}") from None


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content
