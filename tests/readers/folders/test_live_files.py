"""Files that change during a build, and those that the tool itself leaves in a folder."""

import os

import pytest

import vsatool
from vsatool import RunOptions

from support import keys, write


def build_while(change):
    """Builds a folder with a large file, which `change` is given in every attempt."""
    write("in/big.log", "a ship sails\n" * 200)
    write("in/small.txt", "a boat")

    def progress(stage, done, total):
        if stage == "reading" and done:
            change("in/big.log")

    return vsatool.index_corpus("in", "s.vsa", unit="line", run=RunOptions(progress=progress))


@pytest.mark.parametrize("touch", [os.utime, lambda path: os.chmod(path, 0o644)], ids=["touch", "chmod"])
def test_a_large_file_that_is_only_touched_is_kept(small_shards, touch):
    assert not build_while(touch).warnings
    assert keys(vsatool.open("s.vsa").query("ship"))


def test_a_large_file_that_grows_once_is_read_again(small_shards):
    lines = ["a walrus\n"]

    def append(path):
        if lines:
            with open(path, "a") as file:
                file.write(lines.pop())

    build_while(append)
    assert keys(vsatool.open("s.vsa").query("walrus")) == ["big.log:201"]


def test_the_receipt_of_a_result_is_passed_over(cli):
    write("in/on.vsatool/a.txt", "a ship")
    cli("index-corpus in -o s.vsa")
    cli("query s.vsa ship -o in/r.csv")
    assert os.path.exists("in/.r.csv.vsatool")
    assert cli("index-corpus in -o s.vsa --quiet").err == ""
    assert "on.vsatool/a.txt" in keys(vsatool.open("s.vsa").query("ship"))
