"""Tells a result that an earlier run wrote, which may be replaced, from a file of the user's own."""

import os
import re
import zipfile

WORKBOOK_AUTHOR = "vsatool"

_BYTES_READ = 1 << 16  # enough for the header of any result but a very wide one
_LEADING_COLUMNS = (  # a pattern for each kind of result
    "(query )?rank key",
    "query key score",
    "key cluster score",
    "cluster (.* )?rows conflicts",
    "key column value inferred",
    ".* inferred_columns",
    "key (line )?(page )?left match",
    "occurrences documents",
    "word (count per_million|count left right|more_in)",
    ".+ count (words |rows )?(per_million|percent)",
    "a b score",
    "sense words",
    "T CF word",
    "section name value details",
    "(section )?correct total (unanswered|skipped)",
    "(section )?question answer chosen result",
)
_TREC_LINE = r"\S+ Q0 \S+ \d+ \S+ vsatool\n"
_END_OF_INFO = rb'"format_version": \d+, "bytes": \d+, "verified"'


def is_a_result(path: str) -> bool:
    with open(path, "rb") as file:
        start = file.read(_BYTES_READ).decode(errors="replace")
        file.seek(max(os.path.getsize(path) - _BYTES_READ, 0))
        end = file.read()
    if start.startswith("PK"):
        return _is_own_workbook(path)
    if start.strip() == "[]" or re.match(_TREC_LINE, start) or re.search(_END_OF_INFO, end):
        return True
    if start.startswith("PAR1"):
        names = _parquet_names(path)
        return names is not None and (not names or _lead_a_result(names))
    if start.startswith(("[", "{")):
        return _lead_a_result(_json_names(path))
    header, _, _ = start.partition("\n")
    return _lead_a_result(re.split(r"[,\s]+", header.strip()))


def _lead_a_result(names: list[str]) -> bool:
    header = " ".join([*names, ""])
    return any(re.match(f"{pattern} ", header) for pattern in _LEADING_COLUMNS)


def _json_names(path: str) -> list[str]:
    """Each record has one line, in which a long value may stand before the names that tell."""
    with open(path, errors="replace", encoding="utf-8") as file:
        start = file.read(1 << 20)
    return re.findall(r'"(\w+)": ', start)


def _parquet_names(path: str) -> list[str] | None:
    try:
        from pyarrow.parquet import read_schema

        return list(read_schema(path).names)
    except (ImportError, OSError, ValueError):
        return None


def _is_own_workbook(path: str) -> bool:
    """A spreadsheet program that saves the workbook puts its user's name there."""
    try:
        with zipfile.ZipFile(path) as archive:
            properties = archive.read("docProps/core.xml")
    except (zipfile.BadZipFile, KeyError):
        return False
    return f"<cp:lastModifiedBy>{WORKBOOK_AUTHOR}<".encode() in properties
