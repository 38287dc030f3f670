import dataclasses
import re

import click
import pytest

import vsatool
from vsatool.cli import main, parsing


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def command(name):
    return main.cli.get_command(click.Context(main.cli), name)


def main_flag(option):
    return next((flag for flag in option.opts if flag.startswith("--")), option.opts[0])


def sections(text):
    """The terms that are listed under each heading."""
    listed = re.findall(r"(?m)^(\w.*):\n((?:  .*\n)+)", text)
    return {heading: re.findall(r"(?m)^  (?:-\w, )?([^\s,]+)", body) for heading, body in listed}


def test_commands_are_listed_by_job(cli):
    listed = sections(cli("--help").out)
    jobs = ["Find rows and documents", "Join and de-duplicate", "Fill and check cells", "Study words", "Stores"]
    assert list(listed) == ["Options", *jobs]
    assert listed["Join and de-duplicate"] == ["join", "dedupe", "match"]
    assert "senses" in listed["Study words"]


def test_no_summary_is_cut_short(cli):
    text = cli("--help").out
    assert max(map(len, text.splitlines())) <= 80
    for name in main.COMMANDS:
        summary = command(name).help.split("\n\n")[0]
        assert " ".join([name, *summary.split()]) in " ".join(text.split())


def test_options_are_listed_by_topic(cli):
    listed = sections(cli("join --help").out)
    assert listed["Columns"] == ["--on", "--ignore", "--type", "--role"]
    assert "--delimiter" in listed["Reading files"]
    assert "--format" in listed["Output"]


@pytest.mark.parametrize("name", main.COMMANDS)
def test_each_option_is_shown_once_and_has_a_topic(cli, name):
    assert isinstance(command(name), parsing.Command)
    text = cli(f"{name} --help").out
    listed = sections(text)
    flags = [main_flag(option) for option in command(name).params if isinstance(option, click.Option)]
    assert sorted(flag for shown in listed.values() for flag in shown) == sorted([*flags, "--help"])
    assert listed.get(parsing.OTHER_TOPIC, ["--help"]) == ["--help"], "add the option to TOPICS in cli/parsing.py"
    assert max(map(len, text.splitlines())) <= 80


def test_every_flag_with_a_topic_exists_and_has_only_one():
    with_topic = " ".join(parsing.TOPICS.values()).split()
    real = {option.opts[-1] for name in main.COMMANDS for option in command(name).params}
    assert len(with_topic) == len(set(with_topic))
    assert set(with_topic) <= real


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("index-table", vsatool.TableSettings),
        ("index-corpus", vsatool.CorpusSettings),
        ("build-te", vsatool.TeSettings),
        ("build-space", vsatool.SpaceSettings),
    ],
)
def test_help_states_the_librarys_defaults(name, settings):
    helps = {option.name: option.help for option in command(name).params if isinstance(option, click.Option)}
    defaults = {
        field.name: field.default for field in dataclasses.fields(settings) if type(field.default) in (int, str)
    }
    assert defaults
    for field, default in defaults.items():
        assert helps[field].endswith(f"Default: {default}.")


def test_a_flag_takes_the_same_kind_of_value_in_every_command():
    kinds = {}
    for name in main.COMMANDS:
        for option in command(name).params:
            if isinstance(option, click.Option):
                kinds.setdefault(main_flag(option), set()).add((option.type.name, option.multiple))
    assert {flag for flag, of_flag in kinds.items() if len(of_flag) > 1} == set()


def test_a_missing_option_lists_its_choices_on_one_line(refused):
    refused("build-space t.txt -o t.vsa", "ri, permutation, beagle, lsa")
