"""The docs' examples run, and print what the docs show."""

import doctest
import os
import re
import shutil
from pathlib import Path

import click
import pytest

import vsatool
from vsatool.cli.main import COMMANDS, cli
from vsatool.core import limits

from support import BIN, ROOT, keys, on_terminal, process, write

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
LAST_RELEASE = "c776256"  # the commit of 0.2.0
# Its guide builds this store with --exclude and then without, for which the changelog's upgrade step is --force.
UPGRADE_STEPS = {"vsatool index-corpus club -o club.vsa --quiet": " --force"}


def page(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks_in(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def blocks(name, language):
    return blocks_in(page(name), language)


def commands_and_outputs(examples):
    return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(examples))


def with_sides_for_probabilities(text):
    """Each training of the judge moves its probabilities, and so how many are doubtful."""
    text = re.sub(r"\b[01]\.\d{4}\b", lambda found: "likely" if float(found[0]) >= 0.5 else "unlikely", text)
    return re.sub(r"\d+ doubtful", "some doubtful", text)


def check_shell_examples(examples):
    for line, shown in commands_and_outputs(examples):
        result = on_terminal(line)
        printed = result.err + result.out
        if line.startswith(("vsatool join ", "vsatool dedupe ")):
            printed, shown = map(with_sides_for_probabilities, (printed, shown))
        assert (result.status, printed) == (0, shown), line


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "console")])
def test_shell_examples(samples, name):
    check_shell_examples(blocks(name, "console"))


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "console meaning")])
def test_examples_that_need_the_model(samples, real_encoder, name):
    check_shell_examples(blocks(name, "console meaning"))


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "pycon")])
def test_python_examples(samples, name):
    failed, tried = doctest.testfile(str(PAGES[name]), module_relative=False, encoding="utf-8")
    assert tried and not failed


def released_page(path):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    shown = process("git", "-C", str(ROOT), "show", f"{LAST_RELEASE}:{path}")
    if shown.status:
        pytest.skip("the last release is not in this copy's history")
    return shown.out


def run_released_examples(path, language):
    """Scores and layouts change between releases, so these need only succeed."""
    examples = commands_and_outputs(blocks_in(released_page(path), language))
    assert examples
    for line, shown in examples:
        result = on_terminal(line + UPGRADE_STEPS.get(line, ""))
        assert result.status == 0, (line, result.err)
        assert bool(result.err + result.out) == bool(shown), line


@pytest.mark.parametrize("path", ["README.md", "docs/guide.md", "docs/papers.md", "docs/queries.md"])
def test_the_last_releases_shell_examples_still_run(samples, path):
    run_released_examples(path, "console")


@pytest.mark.parametrize("path", ["README.md", "docs/queries.md"])
def test_the_last_releases_examples_with_the_model_still_run(samples, real_encoder, path):
    run_released_examples(path, "console meaning")


def test_the_last_releases_python_examples_still_run(samples):
    examples = doctest.DocTestParser().get_examples(released_page("docs/python.md"))
    assert examples
    exec("".join(example.source for example in examples), {})


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_and_its_help_is_complete(name):
    command = cli.get_command(click.Context(cli), name)
    assert f"`{name}`" in page("commands.md")
    assert f"vsatool {name} " in command.help
    options = [option for option in command.params if isinstance(option, click.Option)]
    assert [option.opts for option in options if not option.help] == []


@pytest.mark.parametrize("name", PAGES)
def test_the_options_that_a_page_names_exist(name):
    commands = [cli, *(cli.get_command(click.Context(cli), command) for command in COMMANDS)]
    known = {flag for command in commands for option in command.params for flag in option.opts + option.secondary_opts}
    assert set(re.findall(r"`(--[a-z-]+)", page(name))) - known <= {"--help"}


@pytest.mark.parametrize("name", PAGES)
def test_the_source_files_that_a_page_names_exist(name):
    files = [path.as_posix() for folder in ("vsatool", "scripts") for path in (ROOT / folder).rglob("*.*")]
    named = set(re.findall(r"`([\w/]+\.(?:py|toml))`", page(name))) - {"colour.py"}  # an example
    assert [path for path in named if not any(file.endswith(f"/{path}") for file in files)] == []


def test_the_api_and_the_limits_are_documented():
    assert [name for name in vsatool.__all__ if f"`{name}" not in page("python.md")] == []
    for name, limit in vars(limits).items():
        if name.isupper():
            assert f" {limit:,}" in page("input.md") or f" {limit >> 20} MiB" in page("input.md"), name


def anchors_of(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8").lower())
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("source", [*PAGES.values(), ROOT / "CHANGELOG.md"], ids=lambda path: path.name)
def test_links_lead_somewhere(source):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", source.read_text(encoding="utf-8")):
        path = source.parent / (target or source.name)
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), anchor


def test_the_makefile_with_real_make(samples):
    def make(*words):
        return process("make", *words, env={"MAKEFLAGS": None, "MAKELEVEL": None})

    write("Makefile", blocks("unattended.md", "make")[0])
    write("notes/a.txt", "storms at sea")
    assert make("-s", "books.vsa", "notes.vsa") == (0, "", "")
    assert make("-q", "books.vsa").status == 0
    inodes = [os.stat(name).st_ino for name in ("books.vsa", "notes.vsa")]
    os.utime("books.vsa", (0, 0))
    assert make("-q", "books.vsa").status == 1
    assert make("-s", "books.vsa", "notes.vsa") == (0, "", "")
    assert make("-q", "books.vsa").status == 0
    assert [os.stat(name).st_ino for name in ("books.vsa", "notes.vsa")] == inodes
    write("notes/a.txt", "calm at sea")
    write("books.csv", "")
    os.utime("books.vsa", (0, 0))
    assert make("-k", "books.vsa", "notes.vsa").status == 2
    assert keys(vsatool.open("notes.vsa").query("calm")) == ["a.txt"]
    assert len(vsatool.open("books.vsa")) == 16


def test_the_crontab_line_in_crons_environment():
    write("library/notes/a.txt", "storms at sea")
    Path(".venv").mkdir()
    Path(".venv/bin").symlink_to(BIN)
    line = blocks("unattended.md", "crontab")[0].split(maxsplit=5)[5]
    for _ in range(2):
        done = process(shutil.which("env"), "-i", f"HOME={Path.cwd()}", "PATH=/usr/bin:/bin", "/bin/sh", "-c", line)
        assert done == (0, "", "")
    assert len(vsatool.open("library/notes.vsa")) == 1
