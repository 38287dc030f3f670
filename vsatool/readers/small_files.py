"""Reading many small files on one of several threads.

Each system call hands the GIL to another thread. Two threads that both read small files pass it to and fro three times
a file, which costs more than the reading does. So they take turns.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT = 0.1  # seconds; a longer turn is spent waiting for a disk or a server, which threads can do together
_turn = threading.Lock()


@contextmanager
def turn_to_read() -> Iterator[None]:
    has_turn = _turn.acquire(timeout=_LONGEST_WAIT)
    try:
        yield
    finally:
        if has_turn:
            _turn.release()


def read_whole(path: str | bytes, listed_size: int) -> bytes:
    """With three system calls, if the size is still as it was listed."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, listed_size + 1)
        if len(data) != listed_size:
            with open(descriptor, "rb", buffering=0, closefd=False) as rest:
                data += rest.readall()
        return data
    finally:
        os.close(descriptor)
