"""Whenever a build fails or dies, the store is the whole old one or the whole new one."""

import errno
import os
import resource
import stat
import sys
from itertools import count
from pathlib import Path

import pytest

import vsatool
from vsatool.store import publish

from support import VSATOOL, process, write

BUILD = "index-corpus notes.txt -o s.vsa -q"
CALLS = ("write", "fsync", "replace")
DYING = """
import os, sys
from vsatool.cli.main import run
from vsatool.store import publish
publish._BUFFER_BYTES, name, left = 4000, sys.argv[1], [int(sys.argv[2])]
real = getattr(os, name)
def dying(*arguments):
    left[0] -= 1
    return real(*arguments) if left[0] else os.kill(os.getpid(), int(sys.argv[3]))
setattr(os, name, dying)
sys.exit(run(sys.argv[4:]))
"""


@pytest.fixture
def versions(samples, cli, monkeypatch):
    """The old store, which is in place, and the new one that BUILD makes."""
    monkeypatch.setattr(publish, "_BUFFER_BYTES", 500)
    cli(BUILD)
    new = Path("s.vsa").read_bytes()
    cli(f"{BUILD} --seed 1")
    return Path("s.vsa").read_bytes(), new


def left_over():
    return {path.name for path in Path().glob("*s.vsa*")} - {"s.vsa", "s.vsa.lock", "s.vsa.vsatool-cache"}


def watch(monkeypatch, before):
    def watched(name, real):
        return lambda *arguments: before(name, arguments) or real(*arguments)

    for name in CALLS:
        monkeypatch.setattr(os, name, watched(name, getattr(os, name)))


def test_order_and_failure_of_every_write_sync_and_rename(versions, cli, refused, monkeypatch):
    (old, new), calls, failing = versions, [], 0

    def before(name, arguments):
        calls.append("fsync folder" if name == "fsync" and stat.S_ISDIR(os.fstat(arguments[0]).st_mode) else name)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    watch(monkeypatch, before)
    cli(BUILD)
    total = len(calls)
    assert total > 10
    assert calls == ["write"] * (total - 3) + ["fsync", "replace", "fsync folder"]
    for failing in range(1, total + 1):
        write("s.vsa", old)
        calls.clear()
        refused(BUILD, "s.vsa", "No space left")
        assert Path("s.vsa").read_bytes() == (new if failing == total else old)
        assert not left_over()


def test_short_writes_lose_nothing(versions, cli, monkeypatch):
    real = os.write
    monkeypatch.setattr(os, "write", lambda descriptor, data: real(descriptor, data[:100]))
    cli(BUILD)
    assert Path("s.vsa").read_bytes() == versions[1]


@pytest.mark.parametrize("name", CALLS)
def test_a_killed_build(versions, cli, name):
    for nth in count(1):
        write("s.vsa", versions[0])
        if process(sys.executable, "-c", DYING, name, nth, 9, *BUILD.split()).status != -9:
            break
        assert Path("s.vsa").read_bytes() == versions[(name, nth) == ("fsync", 2)]
        cli(BUILD)
        assert Path("s.vsa").read_bytes() == versions[1]
        assert not left_over()
    assert nth > 1


def test_an_interrupted_build_clears_its_draft(versions):
    assert process(sys.executable, "-c", DYING, "write", 2, 2, *BUILD.split()).status == 130
    assert Path("s.vsa").read_bytes() == versions[0]
    assert not left_over()


def test_no_room_for_the_file(versions):
    result = process(
        VSATOOL, *BUILD.split(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert (result.status, result.err) == (2, "vsatool: error: s.vsa: cannot be written: File too large\n")
    assert Path("s.vsa").read_bytes() == versions[0]


def test_the_mode_follows_the_umask_and_then_the_old_file(samples, cli):
    process(VSATOOL, *BUILD.split(), umask=0o027)
    assert stat.S_IMODE(os.stat("s.vsa").st_mode) == 0o640
    os.chmod("s.vsa", 0o604)
    cli(f"{BUILD} --force")
    assert stat.S_IMODE(os.stat("s.vsa").st_mode) == 0o604


def test_a_link_stays_a_link(versions, cli):
    os.symlink("s.vsa", "link.vsa")
    cli("index-corpus notes.txt -o link.vsa")
    assert os.path.islink("link.vsa") and Path("s.vsa").read_bytes() == versions[1]


def test_an_open_store_keeps_its_version(build):
    index = build("corpus", ["old text"])
    build("corpus", ["new words", "more text"])
    assert (index.query("text")[0].snippet, vsatool.open("corpus.vsa").query("text")[0].snippet) == (
        "old text",
        "more text",
    )
