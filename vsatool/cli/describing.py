"""A store's header in words."""

import shutil
from collections.abc import Iterator, Sequence
from typing import Any

from vsatool import Index
from vsatool.cli.flags import with_flags
from vsatool.core.messages import counted
from vsatool.records.describing import ColumnSummary

_WIDEST_NAME = 40
_KIND_WIDTH = 8
_NARROWEST_TERMINAL = 24


def headline(info: dict[str, Any]) -> str:
    items = counted(info["items"], info["noun"].removesuffix("s"))
    if "documents" in info:
        items += f" from {counted(info['documents'], 'document')}"
    if "unit" in info:
        parts = [f"{items} (one a {info['unit']})", f"{counted(info['tokens'], 'word')} of text"]
    elif "columns" in info:
        parts = [items, counted(len(info["columns"]), "column")]
    else:
        parts = [items]
    return ", ".join([*parts, _file_size(info["bytes"])])


def _file_size(size: int) -> str:
    if size >= 1e6:
        return f"{size / 1e6:,.1f} MB"
    return f"{size / 1e3:,.0f} kB"


def column_lines(index: Index, on_terminal: bool) -> list[str]:
    """A line for each column of a table, or field of a corpus."""
    columns = index.describe_columns()
    if on_terminal and columns:
        return list(_fitted_lines(columns))
    longest_name = max((len(column.name) for column in columns), default=0)
    width = min(longest_name, _WIDEST_NAME)
    lines = [
        f"  {column.name:{width}}  {column.kind:{_KIND_WIDTH}}  {with_flags(column.details)}" for column in columns
    ]
    return [line.rstrip() for line in lines]


def _fitted_lines(columns: Sequence[ColumnSummary]) -> Iterator[str]:
    """A long name is cut, and the details wrap."""
    from vsatool.cli.wrapping import ShownText, clipped, wrapped  # which a pipe need not wait for

    room = max(shutil.get_terminal_size().columns, _NARROWEST_TERMINAL)
    names = [clipped(ShownText.of(column.name), min(room // 3, _WIDEST_NAME)) for column in columns]
    name_width = max(name.width for name in names)
    kind_width = max(_KIND_WIDTH, *(len(column.kind) for column in columns))
    for name, column in zip(names, columns, strict=True):
        padding = " " * (name_width - name.width)
        start = f"  {name.plain}{padding}  {column.kind:{kind_width}}  "
        indent = ShownText(start).width
        for line in wrapped(ShownText.of(with_flags(column.details)), room - indent):
            yield (start + line.plain).rstrip()
            start = " " * indent
