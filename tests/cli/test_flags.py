"""The library names settings, and only the command line knows their flags."""

import ast
import re

import click
import pytest

import vsatool
from vsatool.cli import main
from vsatool.cli.terminal import as_flag, with_flags
from vsatool.core.errors import setting
from vsatool.readers.gathering import Inputs

from support import ROOT

PACKAGE = ROOT / "vsatool"
LIBRARY = sorted(set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("cli/*.py")))
NAME_A_SETTING = ("setting", "choose", "limits.check")  # in their first argument
ONLY_IN_PYTHON = {
    "--among",
    "--base-vectors",
    "--column",
    "--period",
    "--vector",
    "--weights",
}  # no command reaches them


def real_flags():
    context = click.Context(main.cli)
    flags = set()
    for name in main.COMMANDS:
        for parameter in main.cli.get_command(context, name).params:
            if isinstance(parameter, click.Option):
                flags.update(parameter.opts)
    return flags


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, kind)]


def test_every_setting_that_the_library_names_is_an_option():
    flags = {}
    for path in LIBRARY:
        for call in nodes(path, ast.Call):
            if ast.unparse(call.func) in NAME_A_SETTING and isinstance(call.args[0], ast.Constant):
                flags[as_flag(call.args[0].value, None)] = f"{path.relative_to(ROOT)}:{call.lineno}"
    assert "--jobs" in flags
    assert {flag: flags[flag] for flag in flags.keys() - real_flags() - ONLY_IN_PYTHON} == {}


def test_no_file_outside_the_command_line_spells_a_flag():
    any_flag = re.compile(rf"(?<![\w-])(?:{'|'.join(real_flags())})(?![\w-])")
    spelt = []
    for path in LIBRARY:
        for constant in nodes(path, ast.Constant):
            if isinstance(constant.value, str) and any_flag.search(constant.value):
                spelt.append(f"{path.relative_to(ROOT)}:{constant.lineno}")
    assert spelt == []


@pytest.mark.parametrize(
    ("mark", "flags"),
    [
        (setting("header_row", 0), "--header-row 0"),
        (setting("wait", True), "--wait"),
        (setting("positions", False), "--no-positions"),
        (setting("type", {"Took office": "date", "n": "id"}), "--type 'Took office=date' --type n=id"),
        (setting("same_scale", [["a", "b"]]), "--same-scale a,b"),
    ],
)
def test_spelling(mark, flags):
    assert with_flags(mark) == flags


def test_a_builds_notes_are_spelt_for_whoever_reads_them(samples, cli, monkeypatch):
    monkeypatch.setattr(Inputs, "notes", lambda self: [f"try {setting('header_row', 0)}"])
    assert "try --header-row 0" in cli("index-corpus notes.txt -o n.vsa").err
    assert "try --header-row 0" in cli("info n.vsa").out
    assert cli("info n.vsa --format json").records[0]["notes"] == ["try --header-row 0"]
    assert vsatool.open("n.vsa").info()["notes"] == ["try `header_row=0`"]
