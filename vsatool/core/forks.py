"""An `Executor` of forked processes, for work that is mostly Python, at which threads would only take turns."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from typing import Any, NoReturn

from vsatool.core.errors import VsaError


@contextmanager
def forked_pool(processes: int, function: Callable[..., Any]) -> Iterator[Executor]:
    """Copies of this process, which can run `function`, and nothing else.

    The copies inherit the function and all that it refers to, such as a mapped store. Only arguments and results are
    pickled. Leaving the block drops the tasks that have not begun.
    """
    with ExitStack() as stack:
        children: list[Connection] = []
        for _ in range(processes):
            parents_end, childs_end = Pipe()
            children.append(parents_end)
            with childs_end:
                pid = os.fork()
                if pid == 0:
                    _serve(function, childs_end, children)
            stack.callback(os.waitpid, pid, 0)
            stack.callback(parents_end.close)
        executor = _ForkedExecutor(function, children)
        stack.callback(executor.shutdown, cancel_futures=True)
        yield executor


class _ForkedExecutor(ThreadPoolExecutor):
    """Each task is a thread that lends its arguments to an idle child, and waits for the reply.

    `ProcessPoolExecutor` would not do. Its children outlive a killed parent; and they share one pipe, so a child that
    is killed in mid-reply hangs the pool. Here each has its own pipe, whose closing tells either side of a death.
    """

    def __init__(self, function: Callable[..., Any], children: list[Connection]) -> None:
        super().__init__(len(children))
        self._function = function
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        for child in children:
            self._idle.put(child)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if fn != self._function:
            raise ValueError("forked processes run only the function that they inherited")
        return super().submit(self._call_idle_child, args, kwargs)

    def _call_idle_child(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        child = self._idle.get()
        try:
            child.send((args, kwargs))
            result, error = child.recv()
        except (OSError, EOFError):
            raise VsaError("a process that ran part of the batch was killed, perhaps for want of memory") from None
        finally:
            self._idle.put(child)
        if error is not None:
            raise error
        return result


def _serve(function: Callable[..., Any], parent: Connection, parents_ends: Iterable[Connection]) -> NoReturn:
    """A child's whole life, which ends when the parent closes its pipe or dies."""
    try:
        gc.freeze()  # collecting inherited objects would copy the pages that they lie on
        for end in parents_ends:  # a pipe reads as closed only once every copy of its other end is
            end.close()
        while True:
            args, kwargs = parent.recv()
            try:
                reply = function(*args, **kwargs), None
            except Exception as error:
                parent.send((None, error))
            else:
                parent.send(reply)
    finally:
        os._exit(0)
