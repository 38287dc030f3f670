"""One bad file never stops a folder."""

import errno
import gzip
import os
import pickle
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from readers.mocks import extractions

import vsatool
from vsatool import RunOptions, VsaError
from vsatool.core import limits
from vsatool.readers import folder_reading
from vsatool.readers.documents import CorpusInput
from vsatool.readers.files.sources import temporary_files
from vsatool.readers.gathering import Inputs
from vsatool.readers.settings import TextSettings

from support import ROOT, environment, keys, process, stored_records, write

pytestmark = pytest.mark.usefixtures("mock_format")

RECORDS = '{"text": "a ship"}\n' * 100
LONG_WORD = "x" * (limits.WORD_CHARACTERS + 1)
BAD_FILES = {
    "crash.mock": ("crash", "crashed with SIGSEGV"),
    "hog.mock": ("hog", "ran out of memory"),
    "locked.mock": ("locked", "protected by a password"),
    "bug.mock": ("bug", "damaged: KeyError"),
    "word.mock": (f"a {LONG_WORD}", "passes the limit of 65,536 characters"),
    "word.txt": (f"a {LONG_WORD}", "passes the limit of 65,536 characters"),
    "field.jsonl": (f'{{"text": "a", "note": "{LONG_WORD}"}}', "passes the limit of 65,536 characters"),
    "cut.jsonl": (RECORDS + "{", "line 101: not valid JSON"),
    "cut.pdf": ("%PDF-1.4 cut short", "damaged"),
    "cut.txt.gz": (gzip.compress(random.Random(0).randbytes(20_000).hex().encode())[:-20], "cannot be read"),
    "nul.txt": ("text " * 2000 + "\0", "holds a NUL byte"),
}


def all_keys(store="s.vsa"):
    return stored_records(vsatool.open(store)).all_keys()


@pytest.mark.parametrize("part_bytes", [300, 1 << 23], ids=["large files", "small files"])
def test_each_is_skipped_and_reported_with_its_cause(monkeypatch, part_bytes):
    monkeypatch.setattr("vsatool.readers.documents.SHARD_BYTES", part_bytes)
    for name, (content, _) in BAD_FILES.items():
        write(f"in/{name}", content)
    write("in/good.mock", "a ship")
    write("in/good.txt", "a boat")
    warnings = vsatool.index_corpus("in", "s.vsa").warnings
    assert all_keys() == ["good.mock", "good.txt"]
    for name, (_, cause) in BAD_FILES.items():
        assert [cause in warning for warning in warnings if name in warning] == [True], name
    write("in/more.txt", "a yacht")
    assert vsatool.index_corpus("in", "s.vsa").new_warnings == []
    vsatool.index_corpus(Path("in").resolve(), "fresh.vsa", run=RunOptions(jobs=1))
    assert Path("s.vsa").read_bytes() == Path("fresh.vsa").read_bytes()


@pytest.mark.parametrize("name", BAD_FILES)
def test_one_that_is_the_whole_input_is_an_error(refused, name):
    content, cause = BAD_FILES[name]
    refused(f"index-corpus {write(name, content)} -o s.vsa", name, cause)
    assert not Path("s.vsa").exists()


def test_one_document_among_several_that_are_named_is_skipped(cli):
    told = cli(f"index-corpus {write('a.mock', 'locked')} {write('b.mock', 'ship')} -o s.vsa -q").err
    assert "skipped a.mock (protected by a password)" in told
    assert all_keys() == ["b.mock"]


def test_a_broken_table_among_tables(cli):
    write("in/a.csv", "id,text\na,ship\n")
    write("in/b.csv", "id,text\nb,boat\nc,one,too many\n")
    assert "skipped b.csv (line 3" in cli("index-corpus in -o s.vsa").err
    assert all_keys() == ["a"]


@pytest.mark.parametrize("command", ["hang", "spin"])
def test_a_hang_is_ended(monkeypatch, command):
    monkeypatch.setattr(limits, "EXTRACTION_SECONDS", 1)
    write("in/a.mock", command)
    write("in/b.txt", "ship")
    warnings = vsatool.index_corpus("in", "s.vsa").warnings
    assert warnings == ["skipped a.mock (its reader passed the limit of 1 seconds)"]


def test_a_file_that_is_too_large(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    write("in/large.txt", "ship " * 300_000)
    write("in/large.mock.gz", gzip.compress(b"ship " * 300_000))
    write("in/small.txt", "ship")
    assert vsatool.index_corpus("in", "s.vsa").warnings == [
        "skipped large.mock.gz, large.txt (passes the limit of 1 MiB for one document)"
    ]


def test_a_crash_is_tried_again_but_a_lasting_fault_is_not():
    for name in ("flaky", "locked", "ship"):
        write(f"in/{name}.mock", name)
    unlucky = write("unlucky", "")
    vsatool.index_corpus("in", "s.vsa")
    assert (all_keys(), extractions()) == (["ship.mock"], ["flaky", "locked", "ship"])
    unlucky.unlink()
    assert vsatool.index_corpus("in", "s.vsa").changes == (1, 0, 0)
    assert (all_keys(), extractions()) == (["flaky.mock", "ship.mock"], ["flaky"])
    assert not vsatool.index_corpus("in", "s.vsa").built


def test_a_file_that_may_not_be_read_is_tried_again(monkeypatch):
    def refusing(path, size, read=folder_reading.read_whole):
        if str(path).endswith("a.txt"):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return read(path, size)

    write("in/a.txt", "ship")
    write("in/b.txt", "boat")
    with monkeypatch.context() as patch:
        patch.setattr(folder_reading, "read_whole", refusing)
        assert vsatool.index_corpus("in", "s.vsa").warnings == ["skipped a.txt (cannot be read: Permission denied)"]
    assert vsatool.index_corpus("in", "s.vsa").changes == (1, 0, 0)


def test_a_large_file_that_a_worker_cannot_see_is_not_taken_for_a_bad_one(small_shards):
    write("in/a.jsonl", RECORDS)
    with temporary_files() as scratch:
        inputs = Inputs("in", None, scratch, set(), text=True)
        inputs.examine_folders({})
        sent = pickle.dumps(next(CorpusInput(inputs.sources, TextSettings(), scratch).parts()))
    os.remove("in/a.jsonl")
    with pytest.raises(VsaError, match="shared storage"):
        pickle.loads(sent).read()


def test_a_folder_of_nothing_readable_never_replaces_a_store(cli, refused):
    write("good/a.txt", "ship")
    write("bad/a.mock", "locked")
    cli("index-corpus good -o s.vsa")
    before = Path("s.vsa").read_bytes()
    for inputs in ("bad", "good bad"):
        refused(f"index-corpus {inputs} -o s.vsa", "bad: holds no text", "a.mock (protected by a password)")
    assert Path("s.vsa").read_bytes() == before


def test_a_quiet_build_reports_each_file_once(cli):
    for number in range(2000):
        write(f"in/{number}.png", b"\x89PNG\0")
    write("in/latin.txt", b"caf\xe9")
    write("in/z.mock", "locked")
    told = cli("index-corpus in -o s.vsa -q").err
    assert "and 1,900 more (not text)" in told and "z.mock (protected" in told and "latin.txt" in told
    write("in/new.txt", "news")
    os.remove("s.vsa.vsatool-cache")
    assert cli("index-corpus in -o s.vsa -q").err == ""
    write("in/z.png", b"\x89PNG\0")
    write("in/z.mock", "bug")
    assert cli("index-corpus in -o s.vsa -q").err.splitlines() == [
        "vsatool: warning: skipped z.png (not text)",
        "vsatool: warning: skipped z.mock (damaged: KeyError \"''\")",
    ]
    assert "1,901 more" in cli("index-corpus in -o s.vsa --force").err


def test_the_files_of_one_segment_are_extracted_at_once():
    write("in/a.mock", "meet one")
    write("in/b.mock", "meet another")
    children = psutil.Process().children()
    assert vsatool.index_corpus("in", "s.vsa", run=RunOptions(jobs=2)).warnings == []
    assert psutil.Process().children() == children


def test_an_interpreter_that_cannot_start_is_no_fault_of_the_files(monkeypatch):
    write("in/a.mock", "ship")
    write("in/b.txt", "boat")
    monkeypatch.setattr(sys, "executable", "/bin/sh")
    with pytest.raises(VsaError, match="cannot start a process"):
        vsatool.index_corpus("in", "s.vsa")


UNGUARDED_SCRIPT = f"""
import sys
import vsatool
from vsatool.readers import formats

sys.path.append({str(ROOT / "tests")!r})
formats.__path__.append("more")
print("started")
vsatool.index_corpus("in", "s.vsa")
"""


def test_a_script_needs_no_guard():
    write("in/a.mock", "ship")
    assert process(sys.executable, write("script.py", UNGUARDED_SCRIPT)) == (0, "started\n", "")
    assert keys(vsatool.open("s.vsa").query("ship")) == ["a.mock"]


@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"] if sys.platform == "linux" else ["SIGINT"])
def test_extractors_hold_no_lock_and_end_with_the_build(ending):
    write("in/a.mock", "spin" if sys.platform == "linux" else "hang")
    command = [sys.executable, write("script.py", UNGUARDED_SCRIPT)]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as build:
        wait_until(Path("extracted.log").exists)
        (extractor,) = psutil.Process(build.pid).children()
        assert not [file for file in extractor.open_files() if "s.vsa" in file.path]
        build.send_signal(getattr(signal, ending))
        build.wait(60)
    wait_until(lambda: has_ended(extractor))


def has_ended(child):
    try:
        return child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
