"""A long batch of queries on every core. Each query is mostly Python, so threads would only take turns."""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any, NoReturn, TypeVar

from vsatool.core.errors import VsaError
from vsatool.core.threads import cores

T = TypeVar("T")
R = TypeVar("R")
_RUN = 32  # items that a process takes at a time
_LEAST_EACH = 256  # items that make another process worth its start


def forked_runs(function: Callable[[Sequence[T]], R], items: Sequence[T]) -> Iterator[R]:
    """`function` of each run of items, in order. Children share the mapped store, and end when their pipe closes."""
    lanes = max(min(cores(), len(items) // _LEAST_EACH), 1)
    runs = [items[at : at + _RUN] for at in range(0, len(items), _RUN)]
    with ExitStack() as stack:
        pipes: list[IO[bytes]] = []
        for lane in range(1, lanes):
            reading, writing = os.pipe()
            pipes.append(os.fdopen(reading, "rb"))
            if not (child := os.fork()):
                for pipe in pipes:
                    pipe.close()
                _serve(function, runs[lane::lanes], writing)
            os.close(writing)
            stack.callback(os.waitpid, child, 0)
            stack.push(pipes[-1])
        for number, run in enumerate(runs):
            yield _receive(pipes[number % lanes - 1]) if number % lanes else function(run)


def _serve(function: Callable[[Sequence[T]], R], runs: Sequence[Sequence[T]], descriptor: int) -> NoReturn:
    try:
        with os.fdopen(descriptor, "wb") as pipe:
            for run in runs:
                try:
                    answer: object = function(run)
                except Exception as error:
                    answer = error
                pickle.dump(answer, pipe)
                pipe.flush()
    finally:
        os._exit(0)


def _receive(pipe: IO[bytes]) -> Any:
    try:
        answer = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise VsaError("a process that ran part of the batch was killed, perhaps for want of memory") from None
    if isinstance(answer, Exception):
        raise answer
    return answer
