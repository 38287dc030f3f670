"""Where a build's shards run: on threads or on a Dask cluster. Results come back in order either way.

Threads are enough on one machine, because the kernels, NumPy and zstd release the GIL; and a killed build leaves no
process behind to hold the lock.
"""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from vsatool.analysis import tokens
from vsatool.build.options import RunOptions
from vsatool.core.errors import VsaError, need
from vsatool.core.executors import ordered_map, thread_pool
from vsatool.core.messages import setting
from vsatool.core.threads import default_threads
from vsatool.core.version import __version__

Result = TypeVar("Result")

_CONNECT_SECONDS = 20
_WATCH_SECONDS = 1


class Workers(NamedTuple):
    executor: Executor
    ahead: int  # only so many tasks are in flight, which is what bounds a build's memory

    def map(self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
        """`function(*task)` for each task."""
        return ordered_map(self.executor, partial(_call_unpacked, function), tasks, self.ahead)


def _call_unpacked(function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    return function(*arguments)


@contextmanager
def workers(run: RunOptions) -> Iterator[Workers]:
    if run.scheduler:
        with _cluster(run.scheduler, run.jobs) as cluster:
            yield cluster
    else:
        threads = run.jobs or default_threads()
        with thread_pool(threads) as executor:
            yield Workers(executor, ahead=threads + 1)


@contextmanager
def _cluster(address: str, jobs: int | None) -> Iterator[Workers]:
    distributed = need("distributed", "dask", setting("scheduler"))
    scheduler = setting("scheduler", address)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise VsaError(f"{scheduler}: cannot connect ({error}); start one with `dask scheduler`") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # data sent inside its task survives a worker's death
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise VsaError(f"{scheduler}: has no workers; start some with `dask worker {address}`") from None
        worker_threads = sum(client.nthreads().values())
        try:
            with ClusterExecutor(client) as executor:
                yield Workers(executor, ahead=jobs or 2 * worker_threads)
        except (distributed.KilledWorker, CancelledError) as error:
            reason = str(error) or "its tasks were cancelled"
            raise VsaError(f"{scheduler}: the cluster gave up ({reason}); see its logs") from None


class ClusterExecutor(Executor):
    """Dask's executor, but a worker must have this machine's versions, and a lost scheduler ends every wait."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor: Executor = client.get_executor(pure=False)
        self._versions = _versions()
        self._unfinished: set[Future[Any]] = set()
        self._is_shut_down = threading.Event()
        threading.Thread(target=self._watch_scheduler, daemon=True).start()

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return self.submit_after(partial(fn, *args, **kwargs), [])  # or Dask would search the arguments for tasks

    def hold(self, task: Callable[..., Any], inputs: Sequence[Any]) -> Any:
        """A Dask future for `task(*inputs)`, whose result stays on the workers. The inputs are such futures too."""
        self._check_running()
        return self._client.submit(_run_on_worker, task, self._versions, *inputs, pure=False)

    def submit_after(self, task: Callable[..., Result], inputs: Sequence[Any]) -> Future[Result]:
        """Like `hold`, but the result comes to the client."""
        self._check_running()
        future = self._executor.submit(_run_on_worker, task, self._versions, *inputs)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Closing the client is what drops unfinished tasks."""
        self._is_shut_down.set()

    def _check_running(self) -> None:
        if self._client.status != "running":
            raise CancelledError

    def _watch_scheduler(self) -> None:
        """Dask never settles a future whose result was on its way when the scheduler died."""
        while not self._is_shut_down.wait(_WATCH_SECONDS):
            if self._client.status != "running":
                for future in self._unfinished.copy():
                    future.cancel()


def _versions() -> str:
    import Stemmer

    return f"vsatool {__version__}, tokenizer {tokens.version()}, stemmer {Stemmer.version()}"


def _run_on_worker(task: Callable[..., Result], versions: str, *inputs: Any) -> Result:
    if versions != _versions():
        raise VsaError(f"a worker has {_versions()}, but this machine has {versions}; install the same everywhere")
    return task(*inputs)
