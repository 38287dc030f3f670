"""Everything that goes to standard error: messages and progress bars."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from vsatool.core.errors import Message, Setting

if TYPE_CHECKING:
    from vsatool import Hits
    from vsatool.records.breakdown import Breakdown

_SHARD_BAR = {"unit": "shard"}
_TOKEN_BAR = {"unit": " tokens", "unit_scale": True, "smoothing": 0.02}  # results come in bursts
_IRREGULAR = {"k": "-k", "store": "-o", "path": "-o", "positions": "--no-positions"}


def with_flags(text: str) -> str:
    """Spells the settings that the library names in an error or a note as the command line does."""
    return Message(text).spelt(as_flag)


def as_flag(named: Setting) -> str:
    flag = _IRREGULAR.get(named.name, "--" + named.name.replace("_", "-"))
    if named.value is None or isinstance(named.value, bool):
        return flag
    quoted = map(shlex.quote, _arguments(named.value))
    return " ".join(f"{flag} {argument}" for argument in quoted)


def _arguments(value: object) -> list[str]:
    """What follows the flag, each time that it is given."""
    if isinstance(value, dict):
        return [f"{name}={item}" for name, item in value.items()]
    if isinstance(value, list | tuple):
        return [_argument(item) for item in value]
    return [_argument(value)]


def _argument(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value)


def say(message: str, label: str = "") -> None:
    """Prints one line, with settings spelt as flags. To put a `Message` inside another string, use its `marked`."""
    from vsatool.results.cell_text import printable  # which loads NumPy, and so must wait for `main`

    context = click.get_current_context(silent=True)
    if label in ("", "note") and context and context.meta.get("quiet"):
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
