from typing import Any

import click

import vsatool
from vsatool.cli import options
from vsatool.cli.describing import column_lines, headline
from vsatool.cli.output import Output, to_json, write
from vsatool.cli.terminal import printable


@click.command()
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
    index, output = vsatool.open(store), Output(format_)
    info = index.info(verify)
    if word is not None:
        output.flat([{"T": term, "CF": count, "word": other} for term, count, other in index.storage_vector(word)])
    elif output.is_json:
        write(to_json(info | {"verified": verify}) + "\n")
    else:
        lines = [
            f"{store}: {index.description}, format version {info['format_version']}",
            headline(info),
            *_details(info),
        ]
        write("".join(printable(line) + "\n" for line in lines + ["verified: every checksum holds"] * verify))


def _details(info: dict[str, Any]) -> list[str]:
    settings = {name: info[name] for name in ("field", "dim") if name in info} | info["settings"]
    if "stop_list" in settings:
        settings["stop_list"] = f"{len(settings['stop_list'])} words"
    lines = ["columns:", *column_lines(info)] if "columns" in info else []
    lines += [
        "settings:",
        *(
            f"  {name.replace('_', ' ')}: {_value(value)}"
            for name, value in settings.items()
            if value not in (None, [], {})
        ),
    ]
    lines.append(f"inputs' digest: {info['inputs']}")
    notes = list(info["notes"])
    if info.get("rare_words"):
        notes.append(f"left out {info['rare_words']:,} words seen fewer than {settings['min_count']} times")
    return lines + (["left out or guessed:", *(f"  {note}" for note in notes)] if notes else [])


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={one}" for name, one in value.items())
    if isinstance(value, list):
        return ("; " if isinstance(value[0], list) else ", ").join(map(_value, value))
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)
