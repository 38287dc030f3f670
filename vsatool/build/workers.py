"""Running a function over shards, on threads or on a Dask cluster. Results come back in order either way.

Threads are enough on one machine, because the kernels, NumPy and zstd release the GIL; and a killed build leaves no
process behind to hold the lock.
"""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from vsatool import __version__
from vsatool.build.options import RunOptions
from vsatool.core.errors import VsaError, need
from vsatool.core.threads import cores

R = TypeVar("R")
_MOST_THREADS = 16  # by default: past this, threads add memory and wait for the GIL
_CONNECT_SECONDS = 20


class Workers:
    def __init__(self, submit: Callable[[Callable[[], Any]], Any], ahead: int) -> None:
        self._submit, self._ahead = submit, ahead

    def map(self, function: Callable[..., R], tasks: Iterable[tuple[Any, ...]]) -> Iterator[R]:
        """`function(*task)` for each task. Only a few are in flight, which is what bounds a build's memory."""
        running: deque[Any] = deque()
        for task in tasks:
            running.append(self._submit(partial(function, *task)))
            if len(running) > self._ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def workers(run: RunOptions) -> Iterator[Workers]:
    if run.scheduler:
        with _cluster(run.scheduler, run.jobs) as cluster:
            yield cluster
        return
    jobs = run.jobs or min(cores(), _MOST_THREADS)
    pool = ThreadPoolExecutor(jobs)
    try:
        yield Workers(pool.submit, jobs + 1)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str, jobs: int | None) -> Iterator[Workers]:
    distributed = need("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise VsaError(f"--scheduler {address}: cannot connect ({error}); start one with `dask scheduler`") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # data sent inside its task survives a worker's death
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise VsaError(f"--scheduler {address}: has no workers; start some with `dask worker {address}`") from None
        ahead = jobs or 2 * sum(client.nthreads().values())
        try:
            yield Workers(lambda task: client.submit(_on_worker, task, _versions(), pure=False), ahead)
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise VsaError(f"--scheduler {address}: the cluster gave up ({error}); see its logs") from None


def _versions() -> str:
    import Stemmer

    from vsatool.analysis import tokens

    return f"vsatool {__version__}, tokenizer {tokens.version()}, stemmer {Stemmer.version()}"


def _on_worker(task: Callable[[], R], versions: str) -> R:
    if versions != _versions():
        raise VsaError(f"a worker has {_versions()}, but this machine has {versions}; install the same everywhere")
    return task()
