"""A store's header in words."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from vsatool.analysis.dates import format_date
from vsatool.table.columns import Column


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
