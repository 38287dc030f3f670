"""Texts in memory. An iterator can be read only once, so they are kept on disk, as JSON Lines."""

import json
from collections.abc import Iterable, Iterator

from vsatool.core.errors import VsaError
from vsatool.readers.files.sources import Scratch, Source, spooled
from vsatool.readers.formats.json_lines import JsonLinesReader
from vsatool.readers.reader import Format, Probe, Rank

_SUFFIX = "texts"  # which no file has, as it lacks the dot


def texts_source(texts: Iterable[object], scratch: Scratch) -> Source:
    """`texts` are strings, (key, text) pairs, a mapping or a Series."""
    return spooled("the texts", _json_lines(texts), scratch, "utf-8", _SUFFIX)


def _json_lines(texts: Iterable[object]) -> Iterator[bytes]:
    items = texts.items() if hasattr(texts, "items") else texts
    for item in items:
        key, text = item if isinstance(item, tuple) else (None, item)
        record = {"id": None if key is None else str(key), "text": _checked_text(text)}
        yield json.dumps(record).encode() + b"\n"


def _checked_text(text: object) -> str:
    """None and NaN are empty documents."""
    if isinstance(text, str):
        return text
    if text is None or text != text:
        return ""
    raise VsaError(f"a text must be a string, not {type(text).__name__}; give several paths as a list")


def recognises(probe: Probe) -> bool:
    return probe.source.suffix == _SUFFIX


FORMAT = Format(Rank.CERTAIN, recognises, JsonLinesReader)
