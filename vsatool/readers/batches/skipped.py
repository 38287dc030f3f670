"""Lines that a worker passed over, and the notes on them, which are the same wherever the parts were cut."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from vsatool.core.messages import setting
from vsatool.readers.batches.batch import Batch

COMMENT, HEADER, BAD_ROW = "comment", "repeated header", "bad row"
_MOST_LISTED = {COMMENT: 5, HEADER: 5, BAD_ROW: 100}


class Skipped(NamedTuple):
    label: str  # of the source
    kind: str
    lines: list[int]


class SiftedBatch(Batch, frozen=True):
    """A batch among whose records some lines were passed over."""

    skipped: tuple[Skipped, ...]


def skipped_in(batch: Batch) -> tuple[Skipped, ...]:
    return batch.skipped if isinstance(batch, SiftedBatch) else ()


def skipped_notes(all_skipped: Iterable[Skipped]) -> list[str]:
    lines_by_kind: dict[tuple[str, str], list[int]] = defaultdict(list)
    for skipped in all_skipped:
        lines_by_kind[skipped.label, skipped.kind] += skipped.lines
    return [_note(label, kind, lines) for (label, kind), lines in lines_by_kind.items()]


def _note(label: str, kind: str, lines: list[int]) -> str:
    most = _MOST_LISTED[kind]
    listed = ", ".join(map(str, lines[:most]))
    if len(lines) > most:
        listed += " and more"
    plural = "s" if len(lines) > 1 else ""
    note = f"{label}: skipped {len(lines):,} {kind}{plural}, on line{plural} {listed}"
    return note if kind == BAD_ROW else f"{note}; {setting('all_rows')} overrides this"
