import sys
from typing import Any

import click

import vsatool
from vsatool import Index
from vsatool.cli import options
from vsatool.cli.describing import column_lines, headline
from vsatool.cli.encoder_lines import encoder_lines, meaning_line
from vsatool.cli.flags import with_flags
from vsatool.cli.help import Command
from vsatool.cli.output import Output, write, write_json
from vsatool.cli.terminal import printable


@click.command(cls=Command)
@options.store
@click.option("--verify", is_flag=True, help="Check every byte against its checksum.")
@click.option("--word", metavar="WORD", help="TE stores: show the word's storage vector, as (T CF) pairs.")
@options.format_option()
def command(store: str, verify: bool, word: str | None, format_: str | None) -> None:
    """Describe a store: its contents, its settings and what its build left out.

    \b
    Examples:
      vsatool info presidents.vsa --verify
      vsatool info words.vsa --word king
    """
    index = vsatool.open(store)
    output = Output(format_)
    info = index.info(verify)
    info["notes"] = [with_flags(note) for note in info["notes"]]
    if word is not None:
        pairs = index.storage_vector(word)
        output.flat([{"T": term, "CF": count, "word": other} for term, count, other in pairs])
    elif output.is_json:
        write_json({**info, "verified": verify})
    else:
        lines = _description(store, index, info)
        if verify:
            lines.append("verified: every checksum holds")
        for line in lines:
            write(printable(line) + "\n")


def _description(store: str, index: Index, info: dict[str, Any]) -> list[str]:
    columns = column_lines(index, sys.stdout.isatty()) if info.get("columns") else []
    return [
        f"{store}: {index.description}, format version {info['format_version']}",
        headline(info),
        *_section("columns:", columns),
        *_meaning_lines(info),
        *_section("settings:", _setting_lines(info)),
        f"inputs' digest: {info['inputs']}",
        *_section("left out or guessed:", _note_lines(info)),
    ]


def _section(heading: str, lines: list[str]) -> list[str]:
    return [heading, *lines] if lines else []


def _meaning_lines(info: dict[str, Any]) -> list[str]:
    if "meaning" not in info:
        return []
    return [meaning_line(info), *encoder_lines(info["settings"]["encoder_model"])]


def _setting_lines(info: dict[str, Any]) -> list[str]:
    settings: dict[str, Any] = {name: info[name] for name in ("field", "dim") if name in info}
    settings.update(info["settings"])
    settings.pop("encoder_model", None)
    if "stop_list" in settings:
        settings["stop_list"] = f"{len(settings['stop_list'])} words"
    lines = []
    for name, value in settings.items():
        if value not in (None, [], {}):
            lines.append(f"  {name.replace('_', ' ')}: {_in_words(value)}")
    return lines


def _note_lines(info: dict[str, Any]) -> list[str]:
    notes = list(info["notes"])
    if info.get("rare_words"):
        min_count = info["settings"]["min_count"]
        notes.append(f"left out {info['rare_words']:,} words seen fewer than {min_count} times")
    return [f"  {note}" for note in notes]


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
