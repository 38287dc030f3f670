"""Reading many small files on one of several threads.

Each system call hands the GIL to another thread. Two threads that both read small files pass it to and fro three times
a file, which costs more than the reading does. So they take turns.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_TURN = 0.2  # seconds; a longer one is spent waiting for a disk or a server, which threads can do together


class _Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._taken = 0

    @contextmanager
    def turn(self) -> Iterator[None]:
        has_turn = self._wait()
        try:
            yield
        finally:
            if has_turn:
                self._lock.release()

    def _wait(self) -> bool:
        """Gives up only if one turn lasts too long, and not because others keep coming first."""
        taken_before = None
        while taken_before != self._taken:
            taken_before = self._taken
            if self._lock.acquire(timeout=_LONGEST_TURN):
                self._taken += 1
                return True
        return False


turn_to_read = _Turns().turn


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
