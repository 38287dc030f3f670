"""A file that is made from a user's own: it never replaces one of them or a store, and is no more readable.

A result may be replaced only while it is just what vsatool wrote, which a hidden receipt beside it shows.
"""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from xxhash import xxh3_128

from vsatool.core.access import audience_of_path, common_audience
from vsatool.core.errors import VsaError, setting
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
    if publish.is_stream(path):
        return
    source_paths = ["/dev/stdin" if source == "-" else source for source in sources]
    if any(are_one_file(source, path) for source in source_paths):
        raise VsaError(f"{path}: is an input, and would be overwritten; name another file")


def are_one_file(one: str, other: str) -> bool:
    """Either may be yet to be written."""
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def check_target(path: str, sources: Sequence[str], updated: str | None) -> None:
    """That a result could be written there, and nothing be lost. The user has asked for `updated` to be replaced."""
    check_place(path, sources)
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    if looks_like_store(path):
        raise VsaError(f"{path}: is a store, and would be overwritten; name another file")
    if updated and are_one_file(updated, path):
        return
    with suppress(OSError), open(_receipt_of(path), "rb") as receipt:
        if _digest_of(path).encode() in receipt.read():
            return
    raise VsaError(f"{path}: is not an earlier result, or has been edited; name another file, or remove it first")


@contextmanager
def saving_result(path: str, sources: Sequence[str]) -> Iterator[Callable[[bytes], object]]:
    """`saving`, with a receipt. That comes first, and covers the old file too, in case the new one never does."""
    digest = xxh3_128()
    with saving(path, sources) as write:

        def write_and_digest(content: bytes) -> None:
            digest.update(content)
            write(content)

        yield write_and_digest
        if not publish.is_stream(path):
            old_digest = _digest_of(path) if os.path.exists(path) else ""
            with saving(_receipt_of(path), sources) as write_receipt:
                write_receipt(f"{digest.hexdigest()} {old_digest}\n")


def _receipt_of(path: str) -> str:
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name}.vsatool")


def _digest_of(path: str) -> str:
    digest = xxh3_128()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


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
