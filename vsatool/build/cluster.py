"""A build's workers on a Dask cluster.

Each message to the scheduler costs the client about a millisecond, so tasks are sent, and results fetched, in batches.
"""

import operator
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from itertools import chain, islice, pairwise
from typing import IO, Any, NamedTuple, TypeAlias, TypeVar

from vsatool.analysis import tokens
from vsatool.build.workers import Arguments, Handle, KeptOutput, Shuffle, TaskOutput, Workers, filled, itself
from vsatool.core import __version__
from vsatool.core.errors import VsaError, need, setting

T = TypeVar("T")
Held: TypeAlias = Any  # a Dask future, whose result stays on the workers for as long as it lives

_CONNECT_SECONDS = 20
_WATCH_SECONDS = 1
_TLS_FILES = ("distributed.comm.tls.ca-file", "distributed.comm.tls.client.cert", "distributed.comm.tls.client.key")

# Shuffled pieces move in blocks, since a Dask task for each would cost more than the work.
_BLOCK_ROWS = 16
_BLOCK_COLUMNS = 8


@contextmanager
def cluster_workers(address: str, jobs: int | None, scratch: Callable[[], IO[bytes]]) -> Iterator[Workers]:
    distributed = need("distributed", "dask", setting("scheduler"))
    scheduler = setting("scheduler", address)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:  # the last two are about Dask's TLS settings
        raise VsaError(f"{scheduler}: cannot connect ({error}); {_remedy(address)}") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # data sent inside its task survives a worker's death
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise VsaError(f"{scheduler}: has no workers; start some with `dask worker {address}`") from None
        worker_threads = sum(client.nthreads().values())
        try:
            yield _ClusterWorkers(ClusterExecutor(client), jobs or 2 * worker_threads, scratch)
        except (distributed.KilledWorker, distributed.comm.CommClosedError, CancelledError) as error:
            reason = str(error) or "its tasks were cancelled"
            raise VsaError(f"{scheduler}: the cluster gave up ({reason}); see its logs") from None


def _remedy(address: str) -> str:
    """What to try after a failure to connect. Dask's own errors about TLS name neither the setting nor the file."""
    import dask

    if not address.startswith("tls://"):
        return "start one with `dask scheduler`, or write tls:// before the address of one that has TLS"
    for name in _TLS_FILES:
        value = dask.config.get(name)
        variable = "DASK_" + name.upper().replace(".", "__").replace("-", "_")
        if not value:
            return f"set {name} in Dask's configuration, or {variable}"
        is_path = "\n" not in value  # Dask also takes a file's content
        if is_path and not os.access(value, os.R_OK):
            return f"{value}, which is Dask's {name}, cannot be read"
    return "check that it runs with TLS, that the key fits the certificate, and that both ends trust one authority"


class Call(NamedTuple):
    """`function` of what the inputs hold. Other arguments are bound to it, or Dask would search them for tasks."""

    function: Callable[..., Any]
    inputs: Sequence[Held] = ()


class ClusterExecutor(Executor):
    """Runs tasks on Dask. A worker must have this machine's versions, and a lost scheduler ends every wait."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._versions = _versions()

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        (held,) = self.hold([Call(partial(fn, *args, **kwargs))])
        return self.fetch([held], operator.itemgetter(0))

    def hold(self, calls: Sequence[Call]) -> list[Held]:
        """Starts the calls, with one message to the scheduler."""
        if self._client.status != "running":
            raise CancelledError
        if not calls:
            return []
        functions = [partial(_run_on_worker, self._versions, call.function) for call in calls]
        inputs = [list(call.inputs) for call in calls]
        return self._client.map(operator.call, functions, inputs, pure=False)

    def fetch(self, batch: list[Held], finish: Callable[[list[Any]], Any] = itself) -> Future[Any]:
        """Brings results to the client, with one request, and gives `finish` of them."""
        import asyncio

        async def gathered() -> Any:
            gathering = asyncio.ensure_future(self._client.gather(batch, asynchronous=True))
            while self._client.status == "running" and not gathering.done():
                await asyncio.wait([gathering], timeout=_WATCH_SECONDS)
            gathering.cancel()  # if the scheduler has died, Dask never settles a result that was on its way
            results = await gathering
            _raise_first_error(results)
            return finish(results)

        return asyncio.run_coroutine_threadsafe(gathered(), self._client.loop.asyncio_loop)


def _versions() -> str:
    import Stemmer

    return f"vsatool {__version__}, tokenizer {tokens.version()}, stemmer {Stemmer.version()}"


def _run_on_worker(versions: str, task: Callable[..., T], inputs: list[Any]) -> T | VsaError:
    """An error may quote the input, so it is returned: Dask would copy a raised one into its logs and dashboard."""
    if versions != _versions():
        raise VsaError(f"a worker has {_versions()}, but this machine has {versions}; install the same everywhere")
    try:
        _raise_first_error(inputs)
        return task(*inputs)
    except VsaError as error:
        return error.with_traceback(None)


def _raise_first_error(results: Iterable[Any]) -> None:
    for result in results:
        if isinstance(result, VsaError):
            raise result


class _ClusterWorkers(Workers):
    """Leaves results with Dask, which holds each while a handle to it lives, and spills it to disk if need be."""

    executor: ClusterExecutor
    is_local = False

    def map(self, function: Callable[..., T], tasks: Iterable[Arguments]) -> Iterator[T]:
        for fetch in _one_ahead(map(self.executor.fetch, self._started(function, tasks))):
            yield from fetch.result()

    def keep(
        self, function: Callable[..., TaskOutput], tasks: Iterable[Arguments], shuffle: Shuffle | None = None
    ) -> Iterator[KeptOutput]:
        """Each kept value becomes a result of its own, so that it is moved and dropped without the others."""
        batches = self._started(function, tasks)
        for batch, fetch in _one_ahead((batch, self._summaries(batch)) for batch in batches):
            outputs: list[tuple[Held, TaskOutput]] = list(zip(batch, fetch.result(), strict=True))
            calls = [Call(partial(_kept_value, number), [made]) for made, output in outputs for number in output.kept]
            places = iter(self.executor.hold(calls))
            for made, output in outputs:
                if shuffle is not None:
                    shuffle.add(made)
                yield KeptOutput(output.summary, [Handle([next(places)]) for _ in output.kept])

    def share(self, value: T) -> Handle[T]:
        """Sends the value as a task, since Dask cannot make scattered data again."""
        return Handle(self.executor.hold([Call(partial(itself, value))]))

    def shuffle(self, columns: int) -> Shuffle:
        return _ClusterShuffle(self.executor, columns)

    def _started(self, function: Callable[..., Any], tasks: Iterable[Arguments]) -> Iterator[list[Held]]:
        calls = (_call_of(function, task) for task in tasks)
        while batch := self.executor.hold(list(islice(calls, self.ahead))):
            yield batch

    def _summaries(self, batch: list[Held]) -> Future[list[TaskOutput]]:
        return self.executor.fetch(self.executor.hold([Call(_summarised, [made]) for made in batch]))


def _one_ahead(batches: Iterable[T]) -> Iterator[T]:
    """Starts each batch before the last is waited for, which keeps the workers busy."""
    for batch, _next in pairwise(chain(batches, [None])):
        assert batch is not None
        yield batch


def _call_of(function: Callable[..., Any], task: Arguments) -> Call:
    """The handles' places become the call's inputs, and the handles keep their numbers among those."""
    arguments = []
    inputs: list[Held] = []
    for given in task:
        if isinstance(given, Handle):
            first = len(inputs)
            inputs += given.places
            given = Handle(range(first, len(inputs)), given.assemble)
        arguments.append(given)
    return Call(partial(_call_filled, function, tuple(arguments)), inputs)


def _call_filled(function: Callable[..., T], task: Arguments, *inputs: Any) -> T:
    return function(*filled(task, inputs.__getitem__))


def _summarised(made: TaskOutput) -> TaskOutput:
    """The output, with numbers in place of the kept values."""
    return TaskOutput(made.summary, range(len(made.kept)))


def _kept_value(number: int, made: TaskOutput) -> Any:
    return made.kept[number]


class _ClusterShuffle(Shuffle):
    def __init__(self, cluster: ClusterExecutor, columns: int) -> None:
        self._cluster = cluster
        self._rows: list[Held] = []  # that are not yet cut into blocks
        self._blocks: dict[int, list[Held]] = {first: [] for first in range(0, columns, _BLOCK_COLUMNS)}

    def add(self, row: Held) -> None:
        self._rows.append(row)
        if len(self._rows) == _BLOCK_ROWS:
            self._cut_blocks()

    def column(self, number: int) -> Handle[list[Any]]:
        if self._rows:
            self._cut_blocks()
        position = number % _BLOCK_COLUMNS
        return Handle(self._blocks[number - position], partial(_column_of, position))

    def _cut_blocks(self) -> None:
        spans = [slice(first, first + _BLOCK_COLUMNS) for first in self._blocks]
        new_blocks = self._cluster.hold([Call(partial(_block, columns), self._rows) for columns in spans])
        for blocks, block in zip(self._blocks.values(), new_blocks, strict=True):
            blocks.append(block)
        self._rows = []


def _block(columns: slice, *rows: TaskOutput) -> list[Sequence[Any]]:
    """Copies some columns' pieces, since a view would keep its whole array in memory, unknown to Dask."""
    return [deepcopy(row.shuffled[columns]) for row in rows]


def _column_of(position: int, *blocks: list[Sequence[Any]]) -> list[Any]:
    return [row[position] for block in blocks for row in block]
