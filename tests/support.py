"""What tests in several folders share."""

import json
import os
import pty
import random
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vsatool.records.stored import Records

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "data"
BIN = Path(sys.executable).parent
VSATOOL = str(BIN / "vsatool")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


def environment(**changes):
    """Puts the installed command on the PATH. None removes a variable."""
    variables = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **changes}
    return {name: value for name, value in variables.items() if value is not None}


def process(*words, stdin=b"", env=None, **options):
    """Runs a whole process."""
    done = subprocess.run(
        list(map(str, words)), input=stdin, capture_output=True, env=environment(**env or {}), timeout=120, **options
    )
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())


def on_terminal(line, errors_too=False, width=100, colour=False):
    """Runs a shell command whose standard output is a terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, width))
    streams, shown = {"stdout": theirs, "stderr": theirs if errors_too else subprocess.PIPE}, b""
    variables = environment(NO_COLOR=None if colour else "1", TERM="xterm", COLUMNS=None)
    with subprocess.Popen(["bash", "-o", "pipefail", "-c", line], env=variables, **streams) as running:
        os.close(theirs)
        with suppress(OSError):  # which is how a terminal ends
            while block := os.read(ours, 4096):
                shown += block
        errors = running.communicate()[1] or b""
    os.close(ours)
    return Result(running.returncode, shown.decode().replace("\r\n", "\n"), errors.decode())


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def random_texts(seed, documents=40, words=12, longest=25, extra=()):
    """Texts of the words w0, w1 and so on, the first of them the commonest. Some texts are empty."""
    chance = random.Random(seed)
    vocabulary = [*extra, *(f"w{number}" for number in range(words))]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    return [" ".join(chance.choices(vocabulary, weights, k=chance.randrange(longest))) for _ in range(documents)]


def keys(hits):
    return [hit.key for hit in hits]


def scores(hits):
    return {hit.key: hit.score for hit in hits}


def stored_records(index):
    """What a table or corpus store holds, below the API."""
    return Records(index.store)
