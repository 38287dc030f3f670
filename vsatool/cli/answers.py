"""What a search gives back: hits for standard output, and remarks for standard error."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from vsatool import Hits, Index
from vsatool.core.messages import Message

Search = Callable[[Index, Sequence[str], Mapping[str, Any]], Hits]  # of some terms, with the API's keyword arguments


class NamedHits(NamedTuple):
    query: str  # what the output calls it
    hits: Hits


class Remark(NamedTuple):
    text: str  # with its marks; see `core.messages`
    label: str  # "error", "warning", "nothing found", or none


def remarks_on(hits: Hits) -> list[Remark]:
    label = "warning" if hits else "nothing found"
    remarks = [Remark(Message(note).marked, label) for note in hits.notes]
    if hits.added:
        added = ", ".join(f"{word} ({weight:.2f})" for word, weight in hits.added)
        remarks.append(Remark(f"expanded with {added}", label=""))
    return remarks
