import os

import pytest

import vsatool

from support import stored_records, write

FILES = ["a.txt", "a.log", "keep.log", "build/a.txt", "src/build/b.txt", "src/b.log", "src/out", "out/c.txt", "#a#"]


@pytest.mark.parametrize(
    ("patterns", "left_out"),
    [
        ("build", ["build/a.txt", "src/build/b.txt"]),
        ("/build", ["build/a.txt"]),
        ("./build", ["build/a.txt"]),
        ("out/", ["out/c.txt"]),
        ("src/*.log", ["src/b.log"]),
        ("src/**/b.*", ["src/b.log", "src/build/b.txt"]),
        ("#*", ["#a#"]),
        (["*.log", "!keep.log"], ["a.log", "src/b.log"]),
    ],
)
def test_patterns_mean_what_they_do_to_git(build, patterns, left_out):
    for name in FILES:
        write(f"in/{name}", "ship")
    assert set(stored_records(build("corpus", "in", exclude=patterns)).all_keys()) == set(FILES) - set(left_out)


def test_what_is_excluded_is_neither_walked_nor_reported(cli, monkeypatch):
    write("in/a.txt", "ship")
    write("in/.git/config", "ship")
    write("in/images/deep/a.png", b"\x89PNG\0")
    walked = []
    monkeypatch.setattr(os, "scandir", lambda path, scandir=os.scandir: walked.append(path) or scandir(path))
    assert cli("index-corpus in -o s.vsa -q --exclude images --exclude '.*'").err == ""
    assert walked == [os.getcwdb() + b"/in/"]
    write("in/images/b.txt", "boat")
    assert not vsatool.index_corpus("in", "s.vsa", vsatool.CorpusSettings(exclude=["images", ".*"])).built


@pytest.mark.parametrize("pattern", ["''", "'!'", "'a\\'"])
def test_what_is_no_pattern_is_refused(refused, pattern):
    write("in/a.txt", "ship")
    refused(f"index-corpus in -o s.vsa --exclude {pattern}", "--exclude", "no pattern")
