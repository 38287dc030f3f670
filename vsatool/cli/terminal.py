"""Everything that goes to standard error: messages and progress bars."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from vsatool.cli.flags import with_flags

_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NAMED = {"\t": "\\t", "\n": "\\n", "\r": "\\r"}


class OutputClosed(Exception):
    """The reader has gone, as `head` does. click would turn the BrokenPipeError into status 1."""


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are spelt out."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda found: _NAMED.get(found[0]) or ascii(found[0])[1:-1], text)


def say(message: str, label: str = "") -> None:
    with suppress(OSError):  # a closed standard error must not change the outcome
        print(f"vsatool: {label}: " * bool(label) + printable(with_flags(message)), file=sys.stderr)


@contextmanager
def progress_bars(quiet: bool) -> Iterator[Callable[[str, int, int | None], None] | None]:
    """A progress callback, or None where nobody is watching."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    bars: dict[str, Any] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        if not done:
            for bar in bars.values():
                bar.close()
            bars[stage] = tqdm(desc=stage, unit="shard", total=total, leave=False)
        bars[stage].total = total
        bars[stage].update(done - bars[stage].n)

    try:
        yield report
    finally:
        for bar in bars.values():
            bar.close()
