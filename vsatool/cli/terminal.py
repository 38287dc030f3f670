"""Everything that goes to standard error: messages and progress bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from vsatool.core.errors import Message, spelt

if TYPE_CHECKING:
    from vsatool import Hits
    from vsatool.records.breakdown import Breakdown

_SHARD_BAR = {"unit": "shard"}
_TOKEN_BAR = {"unit": " tokens", "unit_scale": True, "smoothing": 0.02}  # results come in bursts
_IRREGULAR = {"k": "-k", "store": "-o", "path": "-o", "positions": "--no-positions"}


def with_flags(text: str) -> str:
    """Spells the settings that the library names in an error or a note as the command line does."""
    return spelt(Message(text).marked, as_flag)


def as_flag(name: str, value: object) -> str:
    """A list or a dictionary gives the flag once for each of its items."""
    import shlex

    flag = _IRREGULAR.get(name, "--" + name.replace("_", "-"))
    if value is None or isinstance(value, bool):
        return flag
    if isinstance(value, dict):
        value = [f"{column}={item}" for column, item in value.items()]
    items = value if isinstance(value, list | tuple) else [value]
    return " ".join(f"{flag} {shlex.quote(_as_argument(item))}" for item in items)


def _as_argument(item: object) -> str:
    if isinstance(item, list | tuple):
        return ",".join(map(str, item))
    return str(item)


def say(message: str, label: str = "") -> None:
    """Prints one line, with settings spelt as flags. To put a `Message` inside another string, use its `marked`."""
    from vsatool.results.cell_text import printable  # which loads NumPy, and so must wait for `main`

    context = click.get_current_context(silent=True)
    if not label and context and context.meta.get("quiet"):
        return
    line = printable(with_flags(message))
    if label:
        line = f"vsatool: {label}: {line}"
    with suppress(OSError):  # a closed standard error must not change the outcome
        print(line, file=sys.stderr)


class Remark(NamedTuple):
    text: str  # with its marks; see `core.errors`
    label: str  # "error", "warning", "nothing found", or none


def remarks_on(hits: "Hits | Breakdown") -> list[Remark]:
    label = "warning" if hits else "nothing found"
    remarks = [Remark(Message(note).marked, label) for note in hits.notes]
    if hits.added:
        added = ", ".join(f"{word} ({weight:.2f})" for word, weight in hits.added)
        remarks.append(Remark(f"expanded with {added}", label=""))
    return remarks


@contextmanager
def progress_bars(quiet: bool) -> Iterator[Callable[[str, int, int | None], None] | None]:
    """A progress callback, or None where nobody is watching."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    from vsatool.build.options import ENCODING_PASSAGES

    bars: dict[str, Any] = {}

    def close_bars() -> None:
        for bar in bars.values():
            bar.close()

    def report(stage: str, done: int, total: int | None) -> None:
        if done == 0:
            close_bars()
            counts_tokens = stage == ENCODING_PASSAGES
            style = _TOKEN_BAR if counts_tokens else _SHARD_BAR
            bars[stage] = tqdm(desc=stage, total=total, leave=False, **style)
        bar = bars[stage]
        bar.total = total
        bar.update(done - bar.n)

    try:
        yield report
    finally:
        close_bars()
