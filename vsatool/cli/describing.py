"""A store's header in words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from vsatool.analysis.dates import format_date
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
    scales = defaultdict(list)
    for column in columns:
        scales[column.scale_group].append(column.name)
    return [f"  {one.name:{width}}  {one.kind:8}  {_details(one, scales[one.scale_group])}".rstrip() for one in columns]


def _span(column: Column, ends: Sequence[float]) -> str:
    return " to ".join(format_date(end) if column.reads == "date" else f"{end:.10g}" for end in ends)


def _details(column: Column, same_scale: list[str]) -> str:
    details = ["key"] if column.is_key else []
    if column.extent:
        extent, ends = _span(column, column.extent), _span(column, column.scale.ends())
        details += [extent] if extent == ends else [extent, f"graded over {ends}"]
        if column.scale.name != "linear":
            details.append(f"{column.scale.name} scale")
        if others := [name for name in same_scale if name != column.name]:
            details.append(f"shared with {', '.join(others)}")
    if column.order:
        details.append("day first" if column.order == "dmy" else "month first")
    if column.mark == ",":
        details.append("decimal comma")
    if column.weight != 1:
        details.append(f"weight {column.weight:g}")
    return ", ".join(details)
