"""Running extractors and other libraries in processes of their own, under a cap on memory and time.

pdfium crashes if two threads call it, and may crash or hang on a bad file. Parsing markup holds the GIL. A few bytes
of a workbook or a Parquet file may stand for gigabytes, and a library that cannot get them aborts.
"""

import platform
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from queue import LifoQueue
from typing import NamedTuple, Self

from msgspec import Struct

from vsatool.core import limits
from vsatool.core.errors import VsaError, shown
from vsatool.core.isolation import Allowance, IsolatedProcess, ProcessLost, ReaderLost, Result
from vsatool.core.parallel import thread_pool
from vsatool.readers.extracts import Extractor, Unreadable
from vsatool.readers.typed_cells import clean

# These decide what text a file gives.
_LIBRARIES = ("pypdfium2", "lxml", "pyromark", "PyYAML", "python-calamine", "asn1crypto", "webencodings")


class Request(NamedTuple):
    extractor: Extractor
    data: bytes
    encoding: str | None


class Outcome(Struct, frozen=True, array_like=True):
    """An `Extract` as a store can hold it, or why there is none."""

    type: str  # the extractor's
    text: bytes = b""
    fields: dict[str, str] = {}
    is_paged: bool = False
    notes: tuple[str, ...] = ()
    fault: str = ""
    may_pass: bool = False  # whether another attempt on the same bytes might succeed


@cache
def library_versions() -> str:
    """Python's counts too, for its `email` and `zipfile`."""
    from importlib.metadata import version

    libraries = [f"{name} {version(name)}" for name in _LIBRARIES]
    return ", ".join([f"Python {platform.python_version()}", *libraries])


def too_large() -> str:
    return f"passes the limit of {limits.RECORD_BYTES >> 20} MiB for one document"


def memory_for(packed_bytes: int, unpacked_bytes: int = 0) -> int:
    """How much memory a library may take for a file of this size."""
    in_proportion = max(limits.UNPACKED_RATIO * packed_bytes, limits.LIBRARY_RATIO * unpacked_bytes)
    return max(limits.LIBRARY_BYTES, in_proportion)


def call_library(
    process: IsolatedProcess, name: str, memory: int, function: Callable[..., Result], *arguments: object
) -> Result:
    """Calls `function` to read the table's file `name`. Its module should be quick to import."""
    seconds = limits.EXTRACTION_SECONDS * memory // limits.LIBRARY_BYTES
    try:
        return process.call(Allowance(seconds, memory), function, *arguments)
    except ProcessLost as fate:
        if not fate.wanted_memory:
            raise ReaderLost(f"{name}: its reader {fate}; save it again, or as CSV") from None
        raise VsaError(
            f"{name}: unfolds past the limit of {memory >> 20:,} MiB of memory for a file of its size; "
            "save it as CSV or, in a workbook, clear any stray cell far from the table"
        ) from None


class Extraction:
    """The processes that get the text out of files. Any number of threads may use it.

    Processes start when they are first needed, and end with the block. One that has none of its own, as a copy on
    another machine has not, starts a process each time that it is asked.
    """

    def __init__(self, processes: int = 0, versions: str | None = None) -> None:
        self._versions = versions  # that the libraries must have
        self._idle: LifoQueue[IsolatedProcess] = LifoQueue()  # so that one which has started is taken first
        self._closing = ExitStack()
        pool = [self._closing.enter_context(IsolatedProcess()) for _ in range(processes)]
        self._threads = self._closing.enter_context(thread_pool(processes)) if pool else None  # one for each
        for process in pool:
            self._closing.callback(process.cancel)  # before the threads are waited for
            self._idle.put(process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()

    def __reduce__(self) -> tuple[type[Self], tuple[int, str | None]]:
        return type(self), (0, self._versions)

    def identity(self) -> tuple[object, object]:
        """Where the work is done makes no difference to it."""
        return None, None

    def run(self, requests: Sequence[Request]) -> list[Outcome]:
        """The largest start first, so that no core is left waiting for one at the end."""
        if requests and self._versions not in (None, library_versions()):
            raise VsaError(
                f"a worker has {library_versions()}, but this machine has {self._versions}; install the same everywhere"
            )
        if self._threads is None:
            with Extraction(1) as local:
                return local.run(requests)
        by_size = sorted(range(len(requests)), key=lambda number: len(requests[number].data), reverse=True)
        futures = {number: self._threads.submit(self._run_one, requests[number]) for number in by_size}
        return [futures[number].result() for number in range(len(requests))]

    def _run_one(self, request: Request) -> Outcome:
        allowance = Allowance(limits.EXTRACTION_SECONDS, limits.EXTRACTION_BYTES)
        process = self._idle.get()
        try:
            return process.call(allowance, _extract, request)
        except ProcessLost as fate:
            return Outcome(request.extractor.type, fault=f"its reader {fate}", may_pass=True)
        except ImportError as error:
            raise VsaError(f"files of type {request.extractor.type} cannot be read: {error}") from None
        finally:
            self._idle.put(process)


def _extract(request: Request) -> Outcome:
    """Runs in the other process. Libraries raise all manner of types on a broken file."""
    extractor, data, encoding = request
    try:
        extract = extractor.extract(data, encoding)
    except Unreadable as cause:
        return Outcome(extractor.type, fault=clean(str(cause)))
    except ReaderLost as error:
        return Outcome(extractor.type, fault=str(error).removeprefix(": "), may_pass=True)
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        is_the_systems = isinstance(error, OSError) and error.errno is not None
        fault = f"damaged: {type(error).__name__} {shown(str(error))}"
        return Outcome(extractor.type, fault=fault, may_pass=is_the_systems)
    text = extract.text.replace("\0", " ").encode(errors="replace")
    if len(text) > limits.RECORD_BYTES:
        return Outcome(extractor.type, fault=f"its text {too_large()}")
    fields = {name: clean(value) for name, value in extract.fields.items()}
    return Outcome(extractor.type, text, fields, extract.is_paged, tuple(map(clean, extract.notes)))
