"""info, and a store's header in words, which the builds also print."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

import vsatool
from vsatool import Index
from vsatool.cli import options
from vsatool.cli.parsing import Command
from vsatool.cli.terminal import with_flags
from vsatool.core.errors import counted
from vsatool.records.describing import ColumnSummary
from vsatool.results.cell_text import printable
from vsatool.results.rows import Output, Rows

_WIDEST_NAME = 40
_KIND_WIDTH = 8


@click.command("info", cls=Command)
@options.store
@click.option("--verify", is_flag=True, help="Check every byte against its checksum.")
@click.option("--word", metavar="WORD", help="TE stores: show the word's storage vector, as (T CF) pairs.")
@options.output_options()
def info(store: str, verify: bool, word: str | None, output: Output) -> None:
    """Describe a store: its contents, its settings and what its build left out.

    \b
    Examples:
      vsatool info presidents.vsa --verify
      vsatool info words.vsa --word king
    """
    index = vsatool.open(store)
    header = index.info(verify)
    header["notes"] = [with_flags(note) for note in header["notes"]]
    if word is not None:
        pairs = index.storage_vector(word)
        output.write(Rows.of_records([{"T": term, "CF": count, "word": other} for term, count, other in pairs]))
    elif output.path is None and click.get_current_context().params["format"] in (None, "table"):
        lines = _description(store, index, header)
        if verify:
            lines.append("verified: every checksum holds")
        print("\n".join(map(printable, lines)))
    else:
        header["verified"] = verify
        output.write_summary(header, Rows.of_tuples(["section", "name", "value", "details"], _facts(index, header)))


def _facts(index: Index, info: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for name, value in info.items():
        if not isinstance(value, dict | list):
            yield "store", name, _in_words(value), ""
    for column in index.describe_columns():
        yield "column", column.name, column.kind, _details(column)
    for name, text in _settings(info).items():
        yield "setting", name, text, ""
    for note in _notes(info):
        yield "note", "", note, ""


def _description(store: str, index: Index, info: dict[str, Any]) -> list[str]:
    columns = column_lines(index, sys.stdout.isatty()) if info.get("columns") else []
    return [
        f"{store}: {index.description}, format version {info['format_version']}",
        headline(info),
        *_section("columns:", columns),
        *_meaning_lines(info),
        *_section("settings:", [f"  {name.replace('_', ' ')}: {text}" for name, text in _settings(info).items()]),
        f"inputs' digest: {info['inputs']}",
        *_section("left out or guessed:", [f"  {note}" for note in _notes(info)]),
    ]


def _section(heading: str, lines: list[str]) -> list[str]:
    return [heading, *lines] if lines else []


def _meaning_lines(info: dict[str, Any]) -> list[str]:
    if "meaning" not in info:
        return []
    return [meaning_line(info), *_encoder_lines(info["settings"]["encoder_model"])]


def _settings(info: dict[str, Any]) -> dict[str, str]:
    settings: dict[str, Any] = {name: info[name] for name in ("field", "dim") if name in info}
    settings.update(info["settings"])
    settings.pop("encoder_model", None)
    if "stop_list" in settings:
        settings["stop_list"] = f"{len(settings['stop_list'])} words"
    return {name: _in_words(value) for name, value in settings.items() if value not in (None, [], {})}


def _notes(info: dict[str, Any]) -> list[str]:
    notes = list(info["notes"])
    if info.get("rare_words"):
        min_count = info["settings"]["min_count"]
        notes.append(f"left out {info['rare_words']:,} words seen fewer than {min_count} times")
    return notes


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{name}={item}" for name, item in value.items())
    if isinstance(value, list):
        is_nested = any(isinstance(item, list) for item in value)
        separator = "; " if is_nested else ", "
        return separator.join(map(_in_words, value))
    return str(value)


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
        return _fitted_lines(columns)
    longest_name = max((len(column.name) for column in columns), default=0)
    width = min(longest_name, _WIDEST_NAME)
    lines = [f"  {column.name:{width}}  {column.kind:{_KIND_WIDTH}}  {_details(column)}" for column in columns]
    return [line.rstrip() for line in lines]


def _details(column: ColumnSummary) -> str:
    parts = [with_flags(column.details), column.role and f"role {column.role}"]
    return "; ".join(filter(None, parts))


def _fitted_lines(columns: Sequence[ColumnSummary]) -> list[str]:
    """A long name is cut, and the details wrap."""
    from vsatool.results.fitting import ShownColumn, table_lines  # which a pipe need not wait for
    from vsatool.results.wrapping import clipped

    names = [clipped(printable(f"  {column.name}"), _WIDEST_NAME) for column in columns]
    kinds = [column.kind.ljust(_KIND_WIDTH) for column in columns]
    details = list(map(_details, columns))
    shown = [ShownColumn("", names, clip=clipped), ShownColumn("", kinds), ShownColumn("", details)]
    _header, *lines = table_lines(shown, on_terminal=True)
    return lines


def meaning_line(info: dict[str, Any]) -> str:
    passages = info["meaning"]["passages"]
    sources = [repr(name) for name in info["meaning"]["columns"]]
    if info["kind"] == "corpus":
        sources.insert(0, "the text")
    return f"meaning: {counted(passages, 'passage')} of {', '.join(sources)}"


def _encoder_lines(model: dict[str, Any]) -> list[str]:
    facts = {
        "model": model["name"],
        "revision": model["revision"],
        "digest": model["digest"],
        "network": model["network"][0],
        "longest passage": f"{model['max_tokens']} tokens",
        "pooling": ", ".join(model["pooling"]),
        "dense layers": len(model["dense"]),
        "query prompt": model["query_prompt"] and repr(model["query_prompt"]),
        "passage prompt": model["passage_prompt"] and repr(model["passage_prompt"]),
        "centred": model["passage_centre"] and "yes",
    }
    return [f"  {name}: {value}" for name, value in facts.items() if value]
