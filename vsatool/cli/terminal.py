"""Everything that goes to standard error: messages and progress bars."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from vsatool.cli.flags import with_flags

_CONTROLS = "[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_SHARD_BAR = {"unit": "shard"}
_TOKEN_BAR = {"unit": " tokens", "unit_scale": True, "smoothing": 0.02}  # results come in bursts


class OutputClosed(Exception):
    """The reader has gone, as `head` does. click would turn the BrokenPipeError into status 1."""


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are spelt out."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, _spelt_out, text)


def _spelt_out(control: re.Match[str]) -> str:
    return control.group().encode("unicode_escape").decode()


def say(message: str, label: str = "") -> None:
    """Prints one line, with settings spelt as flags. To put a `Message` inside another string, use its `marked`."""
    line = printable(with_flags(message))
    if label:
        line = f"vsatool: {label}: {line}"
    with suppress(OSError):  # a closed standard error must not change the outcome
        print(line, file=sys.stderr)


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
