"""Builds on a real Dask scheduler with two worker processes, all bound to 127.0.0.1."""

import json
import pickle
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from distributed import Client

import vsatool
from vsatool.readers.shards import after_last_line, cut_into_shards
from vsatool.readers.sources import opened

from support import BIN, SAMPLES, random_texts, write

# Left to itself, Dask probes a public address to learn its own.
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:

        def start(*words):
            started = stack.enter_context(subprocess.Popen([BIN / "dask", *words, *LOOPBACK], cwd=folder))
            stack.callback(started.kill)
            return started

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        address, deadline = None, time.monotonic() + 60
        while not address and time.monotonic() < deadline:
            time.sleep(0.1)
            with suppress(OSError, ValueError):
                address = json.loads((folder / "scheduler.json").read_text())["address"]
        assert address.startswith("tcp://127.0.0.1:")
        workers = [start("worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", ".") for _ in "12"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers


@pytest.mark.parametrize(
    "line",
    [
        f"index-table {SAMPLES}/books.csv",
        f"index-corpus {SAMPLES}/notes.txt --stem english",
        f"build-te {SAMPLES}/notes.txt --storage-dim 20",
        f"build-space {SAMPLES}/notes.txt --model permutation --dim 64",
    ],
    ids=range(4),
)
def test_the_same_bytes_as_a_local_build(cluster, cli, small_shards, line):
    cli(f"{line} -o local.vsa")
    assert cli(f"{line} -o cluster.vsa -q --scheduler {cluster[0]}").err == ""
    assert Path("cluster.vsa").read_bytes() == Path("local.vsa").read_bytes()


def test_a_workers_error_is_one_line(cluster, refused):
    write("t.csv", "a,b\nx,1\ny,2\nz,3,4\n")
    refused(f"index-table t.csv -o t.vsa --scheduler {cluster[0]}", "t.csv, line 4")


def test_a_worker_is_killed_mid_build(cluster, small_shards):
    address, workers = cluster
    source = write("d.txt", "\n".join(random_texts(0, 300)))

    def progress(stage, done, total):
        if (stage, done) == ("counting", 5):
            workers[0].kill()

    vsatool.build_te(source, "local.vsa")
    vsatool.build_te(source, "cluster.vsa", run=vsatool.RunOptions(scheduler=address, progress=progress))
    assert (workers[0].poll(), workers[1].poll()) == (-9, None)
    assert Path("cluster.vsa").read_bytes() == Path("local.vsa").read_bytes()


def test_a_worker_reads_its_own_part_and_checks_it():
    with opened(write("d.txt", "one line\n" * 1000)) as source:
        shard = list(cut_into_shards(source, after_last_line, 4000))[1]
    sent = pickle.dumps(shard)
    assert len(sent) < 1000 and pickle.loads(sent).read() == shard.read()
    write("d.txt", "changed!\n" * 1000)
    with pytest.raises(vsatool.VsaError, match="shared storage"):
        pickle.loads(sent).read()
