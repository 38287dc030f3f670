"""What is noticed in reading texts or a query reaches the user."""

from pathlib import Path

import pytest

import vsatool


@pytest.mark.parametrize("command", ["build-te", "build-space --model ri --dim 64"])
def test_a_folders_notes_are_reported_once(cli, small_shards, command):
    Path("texts").mkdir()
    for number in range(20):
        Path(f"texts/{number}.txt").write_text("the cat sat on the mat\n" * 5)
    Path("texts/odd.txt").write_bytes(b"the caf\xe9 cat sat\n")
    said = cli(f"{command} texts -o t.vsa").err
    assert said.count("odd.txt: bytes that are not UTF-8") == 1


def test_a_file_that_vanishes_is_reported(small_shards):
    Path("texts").mkdir()
    for name in "abc":
        Path(f"texts/{name}.txt").write_text("the cat sat on the mat\n" * 5)

    def progress(stage, done, total):
        if (stage, done) == ("reading", 0):
            Path("texts/b.txt").unlink(missing_ok=True)

    report = vsatool.build_te("texts", "t.vsa", run=vsatool.RunOptions(progress=progress))
    assert any("b.txt: vanished" in warning for warning in report.warnings)


def test_a_word_that_an_underscore_parts_is_reported(build, cli):
    build("te", ["the file name and the file size", "a long name"], min_count=1)
    parted = cli("query te.vsa file_name")
    apart = cli("query te.vsa file name")
    assert parted.out == apart.out
    assert "'file_name' was read as 'file name'" in parted.err
    assert "read as" not in apart.err
