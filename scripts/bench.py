"""Times vsatool beside each peer, in turn, and prints median ratios and peak memory."""

import os
import re
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import linkage
import numpy as np
import pandas as pd
import scale
import shapes
import synthetic
from common import Run, arguments, heading, row, run, timed, unpacked, vsatool
from folder import compare_with_recoll

peer = partial(run, sys.executable, Path(__file__).with_name("peers.py"))


def race(job: str, name: str, ours: Callable[[], Run], theirs: Callable[[], Run], rounds: int) -> tuple[Run, Run]:
    ours()  # fills the page cache, for both
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    seconds, memory = [], []
    for runs in zip(*pairs, strict=True):  # ours, then theirs
        seconds.append(median(each.seconds for each in runs))
        peak = max(each.megabytes for each in runs)
        memory.append(f"{peak:.0f}")
    ratio = median(our_run.seconds / their_run.seconds for our_run, their_run in pairs)
    row(job, name, *seconds, ratio, *memory)
    return pairs[-1]


def sizes(job: str, name: str, ours: float, theirs: float) -> None:
    row(f"{job}, MB on disk", name, f"{ours / 1e6:.1f}", f"{theirs / 1e6:.1f}", ours / theirs, "", "")


def agreeing_lines(output: str, first_column: int, second_column: int) -> int:
    """How many lines of tab-separated output have the same cell in two columns."""
    lines = (line.split("\t") for line in output.splitlines())
    return sum(cells[first_column] == cells[second_column] for cells in lines)


def tokenized(text: Path, output: Path) -> Path:
    """Each line's words, with spaces between them. gensim reads 10,000 words of a line at most."""
    with text.open(encoding="utf-8") as lines, output.open("w", encoding="utf-8") as file:
        for line in lines:
            words = re.findall(r"\w+", line.lower())
            for start in range(0, len(words), 10_000):
                print(*words[start : start + 10_000], file=file)
    return output


class Bench:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        self.abstracts = unpacked(data / "corpora/ohsumed.jsonl.xz", work)
        tenfold = synthetic.repeated_records(self.abstracts, work / "ohsumed-10.jsonl", 10)
        self.builds = {
            "corpus": ("index-corpus", tenfold),
            "te": ("build-te", unpacked(data / "corpora/wikipedia-12m.txt.xz", work)),
            "table": ("index-table", unpacked(data / "tables/flights.csv.xz", work)),
        }

    def _store(self, name: str) -> Path:
        return self.work / f"bench-{name}.vsa"

    def _build(self, name: str, *flags: str) -> Run:
        return vsatool(*self.builds[name], "-o", self._store(name), *flags)

    def corpus(self) -> None:
        folder = self.work / "tantivy"
        theirs = partial(peer, "tantivy_index", self.builds["corpus"][1], folder)
        race("index-corpus, OHSUMED x 10", "tantivy", partial(self._build, "corpus", "--force"), theirs, 5)
        size = sum(file.stat().st_size for file in folder.iterdir())
        sizes("its store", "tantivy", self._store("corpus").stat().st_size, size)

    def te(self) -> None:
        text, build = self.builds["te"][1], partial(self._build, "te", "--force")
        words = tokenized(text, self.work / "wikipedia-words.txt")
        race("build-te, Wikipedia", "gensim", build, partial(peer, "word2vec", words, self.work / "word2vec.bin"), 3)
        sizes("its store", "the text", self._store("te").stat().st_size, text.stat().st_size)
        race("the same, up to date", "the full build", partial(self._build, "te"), build, 3)
        race("the same, `--order 3`", "`--order 2`", partial(build, "--order", "3"), build, 3)

    def table(self) -> None:
        theirs = partial(peer, "read_csv", self.builds["table"][1])
        race("index-table, flights", "pandas.read_csv", partial(self._build, "table", "--force"), theirs, 7)

    def queries(self) -> None:
        self._single_queries(
            ("table", "query", "--near", "distance=1000"),
            ("table", "query", "--like", "1000"),
            ("table", "proximity", "dep_delay", "arr_delay"),
            ("corpus", "query", "chronic", "pain"),
            ("corpus", "query", "--like", "3-0000001"),
            ("corpus", "proximity", "chronic", "pain"),
            ("te", "query", "king"),
            ("te", "compare", "doctor", "nurse"),
        )

    def large(self) -> None:
        """Single queries on 120 million words, and on 3.4 million rows."""
        large_inputs = {command: large for command, (_usual, large) in scale.inputs(self.data, self.work).items()}
        for name, command in [("table", "index-table"), ("corpus", "index-corpus"), ("te", "build-te")]:
            self.builds[f"large-{name}"] = command, large_inputs[command]
        self._single_queries(
            ("large-table", "query", "--near", "distance=1000"),
            ("large-table", "query", "--like", "1000"),
            ("large-corpus", "query", "king"),
            ("large-corpus", "query", "civil", "war"),
            ("large-corpus", "query", "--like", "1000"),
            ("large-corpus", "proximity", "civil", "war"),
            ("large-te", "query", "king"),
            ("large-te", "compare", "doctor", "nurse"),
        )

    def _single_queries(self, *queries: tuple[str, ...]) -> None:
        imports = partial(run, sys.executable, "-c", "import numpy, click")
        for name, command, *words in queries:
            self._build(name)
            ours = partial(vsatool, command, self._store(name), *words)
            race(f"{name}: `{command} {' '.join(words)}`", "import numpy, click", ours, imports, 21)

    def batch(self) -> None:
        folder, phrases = self.work / "tantivy-stemmed", self.data / "corpora/mesh-phrases.txt"
        self._build("corpus")
        peer("tantivy_index", self.builds["corpus"][1], folder, "en_stem")
        ours = partial(vsatool, "query", self._store("corpus"), "--batch", phrases, "-k", 10)
        theirs = partial(peer, "tantivy_queries", folder, phrases)
        our_run, their_run = race("query --batch, OHSUMED x 10", "tantivy", ours, theirs, 5)
        row("its CPU time", "tantivy", our_run.cpu_seconds, their_run.cpu_seconds, "", "", "")
        row("its hits", "tantivy", our_run.stdout.count("\n") - 1, their_run.stdout.count("\n"), "", "", "")

    def hamming(self) -> None:
        import faiss

        from vsatool.kernels.bits import hamming_nearest

        vectors = np.random.default_rng(0).integers(0, 1 << 64, (1_000_100, 16), np.uint64)
        probes, vectors = vectors[:100], vectors[100:]
        faiss.omp_set_num_threads(2)
        index = faiss.IndexBinaryFlat(1024)
        index.add(vectors.view(np.uint8))
        for count, rounds in ((1, 41), (100, 7)):
            ours = partial(hamming_nearest, [vectors], probes[:count], 10)
            theirs = partial(index.search, probes[:count].view(np.uint8), 10)
            assert (ours()[1] == theirs()[0]).all()
            pairs = [(timed(ours), timed(theirs)) for _ in range(rounds)]
            seconds = [f"{median(side):.4f}" for side in zip(*pairs, strict=True)]
            row(f"Hamming top 10 of 1M, {count} at once", "faiss", *seconds, median(a / b for a, b in pairs), "", "")

    def phrases(self) -> None:
        store, database, phrases = self._store("phrases"), self.work / "fts5.db", self.data / "corpora/mesh-phrases.txt"
        vsatool("index-corpus", self.abstracts, "-o", store)
        peer("fts5_index", self.abstracts, database)
        ours = partial(vsatool, "proximity", store, "--batch", phrases, "-k", 50)
        found = race(
            "proximity --batch, OHSUMED", "SQLite FTS5", ours, partial(peer, "fts5_phrases", database, phrases), 7
        )
        row("its hits", "SQLite FTS5", found[0].stdout.count("\n") - 1, found[1].stdout.count("\n"), "", "", "")

    def match(self) -> None:
        clean, dirty, store = self.work / "people.csv", self.work / "retyped.csv", self._store("people")
        synthetic.retyped_people(self.data / "tables/febrl-a.csv", clean, dirty, 50_000)

        def ours() -> Run:
            built = vsatool("index-table", clean, "-o", store, "--key", "id", "--force")
            matched = vsatool("match", store, dirty, "-k", 1)
            return matched._replace(seconds=built.seconds + matched.seconds)

        our_run, their_run = race(
            "index-table and match, 50,000 x 50,000",
            "scikit-learn",
            ours,
            partial(peer, "tfidf_match", clean, dirty),
            3,
        )
        our_accuracy = agreeing_lines(our_run.stdout, 2, 4) / 50_000
        their_accuracy = agreeing_lines(their_run.stdout, 0, 1) / 50_000
        row("its accuracy", "scikit-learn", f"{our_accuracy:.5f}", f"{their_accuracy:.5f}", "", "", "")

    def splink(self) -> None:
        for name, command, model in [
            ("people-50k", "dedupe", "splink_people"),
            ("transactions", "join", "splink_transactions"),
        ]:
            folder, work = self.data / "linkage" / name, self.work / name
            work.mkdir(exist_ok=True)
            tables = [unpacked(path, work) for path in sorted(folder.glob("[ab].csv.xz"))]
            ours = partial(vsatool, command, *tables, "--format", "csv")
            our_run, their_run = race(f"{command}, {name}", "Splink", ours, partial(peer, model, *tables), 3)
            row("its CPU time", "Splink", our_run.cpu_seconds, their_run.cpu_seconds, "", "", "")
            task = linkage.task_in(folder)
            their_links = np.loadtxt(their_run.stdout.splitlines(), int, delimiter=",") - 1
            their_partners = np.full(len(task.tables[-1]), linkage.NOBODY)
            their_partners[their_links[:, 0]] = their_links[:, 1]
            our_f1 = linkage.f1(task, linkage.answer_in(our_run.stdout).partners)
            row("its F1", "Splink", our_f1, linkage.f1(task, their_partners), "", "", "")

    def workbook(self) -> None:
        book = self.work / "flights.xlsx"
        if not book.exists():
            pd.read_csv(self.builds["table"][1], nrows=50_000).to_excel(book, index=False)
        ours = partial(vsatool, "index-table", book, "-o", self._store("book"), "--force")
        race("index-table, 50,000 flights as xlsx", "pandas.read_excel", ours, partial(peer, "read_excel", book), 3)

    def concordance(self) -> None:
        text, store = self.builds["te"][1], self._store("wikipedia")
        vsatool("index-corpus", text, "-o", store)
        lines = partial(vsatool, "concordance", store)
        race(
            "concordance the, Wikipedia",
            "grep -oiw",
            partial(lines, "the"),
            partial(run, "grep", "-oiw", "the", text),
            3,
        )
        race(
            "concordance of --sort right", "unsorted", partial(lines, "of", "--sort", "right"), partial(lines, "of"), 3
        )
        plain = partial(vsatool, "query", store, "receive")
        for word in ("*link*", "recieve~"):
            race(f"`query {word}`", "a plain word", partial(vsatool, "query", store, word), plain, 11)

    def shapes(self) -> None:
        shapes.time_shapes(self.work)

    def folder(self) -> None:
        compare_with_recoll(self.data, self.work)

    def algebra(self) -> None:
        """PyTorch is in no extra, since its usual build takes gigabytes."""
        if find_spec("torchhd") is None:
            print("\nSkipped the algebra: install torch-hd, with a CPU build of torch.")
            return
        from torchhd_race import compare_with_torchhd

        compare_with_torchhd()


def main() -> None:
    parts = ["corpus", "te", "table", "queries", "large", "batch", "hamming", "phrases", "match", "splink"]
    given = arguments(__doc__, [*parts, "workbook", "concordance", "shapes", "folder", "algebra"])
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    os.environ["OMP_WAIT_POLICY"] = "passive"  # or faiss's idle threads would spin through our turn
    bench = Bench(given.data, given.work)
    heading("Job", "Peer", "vsatool, s", "Peer, s", "Ratio", "vsatool, peak MB", "Peer, peak MB")
    for name in given.only:
        getattr(bench, name)()


if __name__ == "__main__":
    main()
