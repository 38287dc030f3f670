"""Every file that a corpus's build skipped, and why. The header's notes name only the first few."""

from collections.abc import Mapping

from vsatool.store.reader import Store
from vsatool.store.strings import compress, decompress
from vsatool.store.writer import Writer

_SECTION = "skipped"


def write_skipped(writer: Writer, causes: Mapping[str, str]) -> None:
    """`causes` are by path."""
    if not causes:
        return
    paths = sorted(causes)
    for strings in (paths, [causes[path] for path in paths]):
        joined = "\0".join(string.replace("\0", " ") for string in strings)
        writer.add(_SECTION, compress(joined.encode(errors="replace")))


def read_skipped(store: Store) -> dict[str, str]:
    if not store.count(_SECTION):
        return {}
    paths, causes = (decompress(store, _SECTION, part).decode(errors="replace").split("\0") for part in (0, 1))
    return dict(zip(paths, causes, strict=False))
