"""A store's header in words."""

import re
from collections.abc import Sequence
from typing import Any

from vsatool.inputs.dates import format_date
from vsatool.table.columns import Column


def headline(info: dict[str, Any]) -> str:
    parts = [f"{info['items']:,} {info['noun']}"]
    if "columns" in info:
        parts.append(f"{len(info['columns']):,} columns")
    if "documents" in info:
        parts[0] += f" from {info['documents']:,} documents"
    if "unit" in info:
        parts[0] += f" (one a {info['unit']})"
        parts.append(f"{info['tokens']:,} words of text")
    size = info["bytes"]
    parts.append(f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB")
    return re.sub(r"(?<![\d,])(1 [a-z]+)s\b", r"\1", ", ".join(parts))


def column_lines(info: dict[str, Any]) -> list[str]:
    columns = [Column.from_header(entry) for entry in info.get("columns", [])]
    width = min(max((len(column.name) for column in columns), default=0), 40)
    return [f"  {column.name:{width}}  {column.kind:8}  {_details(column, columns)}".rstrip() for column in columns]


def _span(column: Column, ends: Sequence[float]) -> str:
    return " to ".join(format_date(end) if column.reads == "date" else f"{end:.10g}" for end in ends)


def _details(column: Column, columns: list[Column]) -> str:
    details = ["key"] if column.is_key else []
    if column.extent:
        extent, ends = _span(column, column.extent), _span(column, column.scale.ends())
        details += [extent] if extent == ends else [extent, f"graded over {ends}"]
        if column.scale.name != "linear":
            details.append(f"{column.scale.name} scale")
        if others := [one.name for one in columns if one.scale_group == column.scale_group and one is not column]:
            details.append(f"shared with {', '.join(others)}")
    if column.order:
        details.append("day first" if column.order == "dmy" else "month first")
    if column.mark == ",":
        details.append("decimal comma")
    if column.weight != 1:
        details.append(f"weight {column.weight:g}")
    return ", ".join(details)
