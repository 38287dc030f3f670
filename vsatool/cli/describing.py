"""A store's header in words."""

from typing import Any

from vsatool import Index
from vsatool.cli.flags import with_flags

_WIDEST_NAME = 40


def headline(info: dict[str, Any]) -> str:
    items = _counted(info["items"], info["noun"])
    if "documents" in info:
        items += f" from {_counted(info['documents'], 'documents')}"
    if "unit" in info:
        parts = [f"{items} (one a {info['unit']})", f"{_counted(info['tokens'], 'words')} of text"]
    elif "columns" in info:
        parts = [items, _counted(len(info["columns"]), "columns")]
    else:
        parts = [items]
    return ", ".join([*parts, _file_size(info["bytes"])])


def _counted(count: int, plural: str) -> str:
    noun = plural.removesuffix("s") if count == 1 else plural
    return f"{count:,} {noun}"


def _file_size(size: int) -> str:
    if size >= 1e6:
        return f"{size / 1e6:,.1f} MB"
    return f"{size / 1e3:,.0f} kB"


def column_lines(index: Index) -> list[str]:
    """A line for each column of a table, or field of a corpus."""
    columns = index.describe_columns()
    longest_name = max((len(column.name) for column in columns), default=0)
    width = min(longest_name, _WIDEST_NAME)
    lines = [f"  {column.name:{width}}  {column.kind:8}  {with_flags(column.details)}" for column in columns]
    return [line.rstrip() for line in lines]
