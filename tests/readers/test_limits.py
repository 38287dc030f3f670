"""Past a limit, the refusal must come before the memory is spent: each case runs under a cap."""

import gzip
import resource
from pathlib import Path

import pytest

from support import VSATOOL, process, write

CAP = 2 << 30


def capped(line):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    return process(VSATOOL, *line.split(), preexec_fn=cap)


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("index-table books.csv -o s.vsa --dim 1000000000000", "1,048,576"),
        ("index-corpus notes.txt -o s.vsa --field real --dim 1000000000", "65,536"),
        ("build-te notes.txt -o s.vsa --radius 1000000000", "100"),
        ("build-space notes.txt -o s.vsa --model beagle --radius 8", "7"),
        ("build-te notes.txt -o s.vsa --jobs 0", "1,024"),
        ("query old.vsa ship -k 10000000000", "1,000,000"),
        ("proximity old.vsa" + " ship" * 65, "64"),
    ],
)
def test_options(samples, cli, refused, line, limit):
    cli("index-corpus notes.txt -o old.vsa")
    refused(line, limit)


@pytest.mark.parametrize(
    ("command", "start", "piece", "megabytes", "limit"),
    [
        ("index-table", "", "a,", 1, "10,000 columns"),
        ("index-table", "a,b\n1,2\n3,4\n5,", "x", 20, "16,777,216 characters"),
        ("index-table", 'a,b\n1,2\n3,4\n5,"', "x\n", 8000, "256 MiB"),
        ("index-corpus", "one\n", "word ", 8000, "256 MiB"),
        ("build-te", "one\n", "x", 1, "65,536 characters"),
    ],
)
def test_input(command, start, piece, megabytes, limit):
    megabyte = gzip.compress(piece.encode() * (1_000_000 // len(piece)))
    write("input.gz", gzip.compress(start.encode()) + megabyte * megabytes)
    result = capped(f"{command} input.gz -o s.vsa --jobs 2")
    assert result.status == 2
    assert limit in result.err
    assert not Path("s.vsa").exists()
