"""A store that is cut, altered, foreign or newer. FUZZ_ROUNDS multiplies the random cases."""

import os
import random
import struct
from pathlib import Path

import pytest
from xxhash import xxh3_64_intdigest

import vsatool
from vsatool.cli.main import run

from support import SAMPLES, random_texts, write

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
STORES = {
    "table": (SAMPLES / "books.csv", {}, ["query S sea --like 2", "query S --high year --measure hamming", "match S"]),
    "corpus": (SAMPLES / "notes.txt", {}, ["query S ship --expand", "proximity S the ship", "query S --like 3"]),
    "te": (SAMPLES / "notes.txt", {}, ["query S ship", "query S sea --measure hal", "info S --word the"]),
    "space": (SAMPLES / "notes.txt", {"model": "ri", "dim": 16}, ["query S ship", "compare S ship boat"]),
}


@pytest.fixture(params=STORES)
def store(request, build):
    """A store's bytes, and commands that read it as the file S."""
    source, settings, commands = STORES[request.param]
    return Path(build(request.param, source, **settings).store.path).read_bytes(), commands


def flipped(data, at, mask=1):
    return data[:at] + bytes([data[at] ^ mask]) + data[at + 1 :]


def resealed(data):
    """With checksums that fit again, following docs/store-format.md."""
    body = data[: struct.unpack("<Q", data[-24:-16])[0]]
    sums = (xxh3_64_intdigest(body[at : at + 65536]) for at in range(0, len(body), 65536))
    footer = b"".join(struct.pack("<Q", one) for one in sums) + data[-32:-16]
    return body + footer + struct.pack("<Q", xxh3_64_intdigest(footer)) + data[-8:]


def test_verify_finds_every_flipped_byte(build):
    data = Path(build("te", ["a b a b"]).store.path).read_bytes()
    for at in range(len(data)):
        with pytest.raises(vsatool.VsaError):
            vsatool.open(write("S", flipped(data, at, 1 << at % 8))).info(verify=True)


def test_a_query_checks_the_blocks_that_it_reads(build, cli, refused, capsys):
    data = Path(build("corpus", random_texts(0, 6000, 300)).store.path).read_bytes()
    write("S", data)
    commands = ["query S w7 w200", "proximity S w1 w2", "query S --like 5 --measure hamming"]
    right, statuses = [cli(line).out for line in commands], set()
    for at in range(70, len(data), 30_000):
        write("S", flipped(data, at, 255))
        refused("info S --verify", "damaged")
        for line, expected in zip(commands, right, strict=True):
            status, (out, err) = run(line.split()), capsys.readouterr()
            assert (status, out) == (0, expected) or (status == 2 and "damaged" in err)
            statuses.add(status)
    assert statuses == {0, 2}


def test_truncation(store, refused):
    data, commands = store
    for size in (0, 3, 12, 50, len(data) // 2, len(data) - 1):
        write("S", data[:size])
        refused(commands[0], "S: the store is damaged")
    write("S", data + b"\n")
    refused(commands[0], "damaged")


def test_newer_foreign_and_missing(store, refused):
    data, commands = store
    refused(commands[0], "No such file")
    write("S", resealed(data[:8] + struct.pack("<I", 99) + data[12:]))
    refused(commands[0], "version 99", "upgrade")
    write("S", "name,year\n" * 20)
    refused(commands[0], "not a vsatool store")


def test_altered_stores_with_sound_checksums_never_crash(store, monkeypatch, capsys):
    monkeypatch.delenv("VSATOOL_DEBUG")
    (data, commands), chance = store, random.Random(0)
    assert resealed(data) == data
    for _ in range(60 * ROUNDS):
        altered = data
        for _ in range(chance.choice([1, 3, 30])):
            altered = flipped(
                altered, chance.randrange(12, struct.unpack("<Q", data[-32:-24])[0]), chance.randrange(256)
            )
        write("S", resealed(altered))
        for line in commands:
            status, (_, err) = run(line.split()), capsys.readouterr()
            assert status in (0, 1) or (status == 2 and "error: " in err)


def test_a_part_that_is_not_aligned(build, refused):
    store = build("corpus", ["ship", "boat"]).store
    moved = flipped(Path(store.path).read_bytes(), store.header.sections["vectors"].directory)
    write("S", resealed(moved))
    refused("query S ship --measure hamming", "damaged", "vectors")
