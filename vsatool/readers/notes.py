"""Notes about single files, which are merged so that a thousand files give one line."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vsatool.core.messages import setting
from vsatool.readers.sources import Source

# What happened to a file between listing the folder and reading it. The next build looks at the folder afresh.
CHANGED = "changed during the build, and was read again"
KEPT_CHANGING = "kept changing while it was being read, and is left for the next build"
VANISHED = "vanished during the build"
MOVEMENTS = (CHANGED, KEPT_CHANGING, VANISHED)

_NAMED_IN_A_NOTE = 100


class FileNote(NamedTuple):
    label: str
    text: str


def merged(notes: Iterable[FileNote]) -> list[str]:
    labels_by_text = defaultdict(list)
    for label, text in dict.fromkeys(notes):
        labels_by_text[text].append(label)
    return [f"{some_of(labels)}: {text}" for text, labels in labels_by_text.items()]


def some_of(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_NAMED_IN_A_NOTE])
    more = len(names) - _NAMED_IN_A_NOTE
    return f"{listed} and {more:,} more" if more > 0 else listed


def encoding_notes(source: Source) -> list[FileNote]:
    """For a source that has been read."""
    texts = []
    if source.has_stray_bytes:
        texts.append(f"bytes that are not UTF-8 were read as cp1252; {setting('encoding')} overrides this")
    if source.encoding_used != "utf-8" and not source.encoding:
        texts.append("read as utf-16, as the byte order mark says")
    return [FileNote(source.label, text) for text in texts]
