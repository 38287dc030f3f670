"""Indexes a folder of real documents with vsatool and with Recoll, in turn, and asks each for known phrases."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from common import Run, arguments, heading, records, row, run, vsatool

ROUNDS = 3
MOST_HITS = 5000  # more than there are documents


class Phrase(NamedTuple):
    path: str
    page: str  # blank, unless the file is a PDF
    text: str

    @property
    def quoted(self) -> str:
        return f'"{self.text}"'


def documents_in(data: Path, work: Path) -> Path:
    ready, fetched = data / "documents/files", work / "documents"
    if ready.exists():
        return ready.resolve()
    if not fetched.exists():
        draft = work / "documents.part"
        shutil.rmtree(draft, ignore_errors=True)
        subprocess.run(["bash", data / "documents/fetch", draft], check=True)
        draft.rename(fetched)
    return fetched.resolve()


def phrases_in(data: Path) -> list[Phrase]:
    lines = (data / "documents/phrases.tsv").read_text(encoding="utf-8").splitlines()
    return [Phrase(*line.split("\t")) for line in lines]


def our_hit(store: Path, phrase: Phrase) -> dict | None:
    """A message in a mailbox counts for the mailbox."""
    for hit in records("query", store, phrase.quoted, "-k", MOST_HITS):
        if hit["key"] == phrase.path or hit["key"].startswith(f"{phrase.path}#"):
            return hit
    return None


def recoll_build(folder: Path, home: Path) -> Run:
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    (home / "recoll.conf").write_text(f'topdirs = "{folder}"\nskippedPaths =\nloglevel = 1\n', encoding="utf-8")
    return run("recollindex", "-c", home)


def recoll_finds(folder: Path, home: Path, phrase: Phrase) -> bool:
    addresses = run("recollq", "-c", home, "-b", "-n", MOST_HITS, phrase.quoted).stdout.splitlines()
    return f"file://{folder}/{phrase.path}" in addresses


def compare_builds(folder: Path, store: Path, home: Path) -> None:
    ours = partial(vsatool, "index-corpus", folder, "-o", store, "--force")
    ours()  # fills the page cache, for both
    pairs = [(ours(), recoll_build(folder, home)) for _ in range(ROUNDS)]
    for label, figure in (("Build, CPU s", "cpu_seconds"), ("Build, wall s", "seconds")):
        our_median = median(getattr(our_run, figure) for our_run, _ in pairs)
        their_median = median(getattr(their_run, figure) for _, their_run in pairs)
        row(label, our_median, their_median)


def compare_phrases(phrases: list[Phrase], folder: Path, store: Path, home: Path) -> None:
    hits = {phrase: our_hit(store, phrase) for phrase in phrases}
    missed = [phrase for phrase in phrases if hits[phrase] is None]
    found_by_recoll = sum(recoll_finds(folder, home, phrase) for phrase in phrases)
    row(f"Phrases found, of {len(phrases)}", len(phrases) - len(missed), found_by_recoll)
    paged = [phrase for phrase in phrases if phrase.page]
    misplaced = [phrase for phrase in paged if not is_on_its_page(phrase, hits[phrase])]
    row(f"Right pages, of {len(paged)}", len(paged) - len(misplaced), "")
    for phrase in dict.fromkeys(missed + misplaced):
        print("Missed:" if phrase in missed else "Wrong page:", *phrase, file=sys.stderr)


def is_on_its_page(phrase: Phrase, hit: dict | None) -> bool:
    return hit is not None and hit.get("page") == int(phrase.page)


def compare_with_recoll(data: Path, work: Path) -> None:
    if not shutil.which("recollindex"):
        sys.exit("recollindex is not installed; on Debian it is in the package recollcmd")
    folder = documents_in(data, work)
    store, home = work / "folder.vsa", work.resolve() / "recoll"
    heading("A folder of documents", "vsatool", "Recoll")
    compare_builds(folder, store, home)
    compare_phrases(phrases_in(data), folder, store, home)


if __name__ == "__main__":
    given = arguments(__doc__, ["folder"])
    compare_with_recoll(given.data, given.work)
