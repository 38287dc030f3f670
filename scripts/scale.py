"""How time and memory grow with ten times the input, and what is left to the client on a cluster."""

import filecmp
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import synthetic
from common import arguments, heading, records, row, unpacked, vsatool

ADDRESS = "127.0.0.1:18786"
# Left to itself, Dask probes a public address to learn its own.
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def inputs(data: Path, work: Path) -> dict[str, tuple[Path, Path]]:
    """For each build, the usual input and one of ten times its size."""
    text, table = unpacked(data / "corpora/wikipedia-12m.txt.xz", work), unpacked(data / "tables/flights.csv.xz", work)
    texts = text, synthetic.grown_text(text, work / "wikipedia-10.txt", 10)
    tables = table, synthetic.repeated_rows(table, work / "flights-10.csv", 10)
    return {"index-corpus": texts, "build-te": texts, "index-table": tables}


def growth(data: Path, work: Path) -> None:
    heading("Build", "Input", "Seconds", "Growth", "Peak MB", "Store, MB", "Query, s", "Query, peak MB")
    store = work / "scale.vsa"
    for command, sources in inputs(data, work).items():
        query = ["--like", 1000] if command == "index-table" else ["king"]
        rounds = [
            [vsatool(command, source, "-o", f"{store}{n}", "--force") for n, source in enumerate(sources)]
            for _ in "123"
        ]
        medians = [sorted(runs)[1] for runs in zip(*rounds, strict=True)]
        for n, built in enumerate(medians):
            asked, (info,) = min(vsatool("query", f"{store}{n}", *query) for _ in "123"), records("info", f"{store}{n}")
            size = f"{info['tokens']:,} words" if "tokens" in info else f"{info['items']:,} rows"
            times = f"{built.seconds:.1f}", f"{built.seconds / medians[0].seconds:.1f}"
            sizes = round(built.megabytes), round(info["bytes"] / 1e6)
            row(f"`{command}`", size, *times, *sizes, f"{asked.seconds:.2f}", round(asked.megabytes))
            Path(f"{store}{n}").unlink()


def cluster(data: Path, work: Path) -> None:
    heading("Build", "Local, s", "Local, CPU s", "Cluster, s", "Client, CPU s", "Client, peak MB", "Same bytes")
    dask, stores = Path(sys.executable).with_name("dask"), (work / "local.vsa", work / "cluster.vsa")
    worker = ["worker", ADDRESS, "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        for words in (["scheduler", "--port", ADDRESS.split(":")[1]], worker, worker):
            started = stack.enter_context(subprocess.Popen([dask, *words, *LOOPBACK], stderr=subprocess.DEVNULL))
            stack.callback(started.kill)
        for command, (_, source) in inputs(data, work).items():
            local = vsatool(command, source, "-o", stores[0], "--force")
            spread = vsatool(command, source, "-o", stores[1], "--force", "--scheduler", ADDRESS)
            figures = local.seconds, local.cpu_seconds, spread.seconds, spread.cpu_seconds, spread.megabytes
            row(f"`{command}`", *map(round, figures), filecmp.cmp(*stores, shallow=False))
    for store in stores:
        store.unlink()


if __name__ == "__main__":
    given = arguments(__doc__, ["growth", "cluster"])
    for part in given.only:
        globals()[part](given.data, given.work)
