"""Calling a function in another process, where a crash, a hang or a hunger for memory costs only that call.

`multiprocessing` and the pools built on it would not do. They fork, and so inherit the store's lock; or they import the
user's script again, and cannot be started by a Dask worker. loky fails every task when one process dies, and has no
time limit. So each process here is a new interpreter that has nothing of its parent's but two pipes.
"""

import ctypes
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn, Self, TypeVar

from vsatool.core.errors import VsaError

Result = TypeVar("Result")

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # or importing NumPy would start one for each core
_READY = "ready"
_NO_START = "cannot start a process to read documents"
_OUT_OF_MEMORY = 71  # an exit status
_PR_SET_PDEATHSIG = 1
_FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)


class Allowance(NamedTuple):
    """What one call may take."""

    seconds: float
    memory: int  # bytes


class ProcessLost(Exception):
    """A process died during a call. The message says how, as in "crashed with SIGSEGV"."""

    def __init__(self, status: int, allowance: Allowance) -> None:
        super().__init__(_fate(status, allowance))
        self.wanted_memory = status in (_OUT_OF_MEMORY, -signal.SIGABRT)  # Rust and C++ abort when they get none


class ReaderLost(VsaError):
    """The process crashed, hung, was killed or did not start. Another attempt on the same file might succeed."""


class IsolatedProcess:
    """Makes one call at a time. It starts on demand, and again if it is lost or the thread that started it has ended.

    It ends with the outermost `with` block, so several files can share it.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._open_blocks = 0
        self._lock = threading.Lock()
        self._is_cancelled = False
        self._is_ready = False

    def __enter__(self) -> Self:
        self._open_blocks += 1
        return self

    def __exit__(self, *exception: object) -> None:
        self._open_blocks -= 1
        if not self._open_blocks:
            self._stop()

    def start(self) -> subprocess.Popen[bytes]:
        """Returns at once, so that other work can be done while the interpreter loads."""
        with self._lock:
            if self._is_cancelled:
                raise ReaderLost("the reading was cancelled")
            if self._process is None or self._process.poll() is not None:
                self._stop()
                self._process = _new_interpreter()
            return self._process

    def call(self, allowance: Allowance, function: Callable[..., Result], *arguments: object) -> Result:
        """`function` must be importable. What it raises is raised here."""
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        process = self.start()
        assert process.stdin and process.stdout
        # A user's `sitecustomize` may print first. A process that cannot even start says nothing about any call.
        if not self._is_ready:
            self._is_ready = any(line.rstrip().endswith(_READY.encode()) for line in process.stdout)
        if not self._is_ready:
            raise ReaderLost(f"{_NO_START}: {sys.executable} ended with status {process.wait()}")
        try:
            pickle.dump((allowance, request), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise ProcessLost(process.wait(), allowance) from None
        if error is not None:
            raise error
        return result

    def cancel(self) -> None:
        """Ends the call that another thread is waiting for, and refuses any more."""
        with self._lock:
            self._is_cancelled = True
            if self._process is not None:
                self._process.kill()

    def _stop(self) -> None:
        if self._process is not None:
            with suppress(BrokenPipeError), self._process:  # part of a request may still be in the buffer
                self._process.kill()
            self._process.wait()
        self._process, self._is_ready = None, False


def _new_interpreter() -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,  # so that Ctrl-C is not taken for the fault of a call
        )
    except OSError as error:
        raise ReaderLost(f"{_NO_START}: {error.strerror}") from None


def _fate(status: int, allowance: Allowance) -> str:
    if status == -signal.SIGALRM:
        return f"passed the limit of {allowance.seconds:g} seconds"
    if status == _OUT_OF_MEMORY:
        return f"ran out of memory, of which the limit is {allowance.memory >> 20:,} MiB"
    if -status in _FAULTS:
        return f"crashed with {signal.Signals(-status).name}"
    if status < 0:
        return f"was killed by signal {-status}"
    return f"ended with status {status}"


def serve() -> NoReturn:
    """A process's whole life. It times itself, so that even one whose parent has gone cannot hang for ever."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")  # under a number to which no library prints
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # which ends the process, whatever code is running
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    _lower_limit(resource.RLIMIT_CORE, 0)
    if sys.platform == "linux":  # elsewhere, a process whose parent is killed first finishes its call
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL.value)
    inherited_limit = resource.getrlimit(resource.RLIMIT_DATA)
    reply = f"{_READY}\n".encode()
    try:
        while True:
            replies.write(reply)
            replies.flush()
            del reply
            reply = pickle.dumps(_answer(*pickle.load(sys.stdin.buffer)), pickle.HIGHEST_PROTOCOL)
            resource.setrlimit(resource.RLIMIT_DATA, inherited_limit)  # before the next request, which may be larger
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)
    finally:  # as when the parent closes the pipe
        os._exit(1)


def _answer(allowance: Allowance, request: bytes) -> tuple[object, Exception | None]:
    try:
        function, arguments = pickle.loads(request)
        _lower_limit(resource.RLIMIT_DATA, allowance.memory)
        signal.setitimer(signal.ITIMER_REAL, allowance.seconds)
        return function(*arguments), None
    except MemoryError:
        raise
    except Exception as error:
        return None, error
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _lower_limit(kind: int, most: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or most < soft:
        with suppress(ValueError, OSError):  # macOS refuses a limit below what is already mapped
            resource.setrlimit(kind, (most, hard))
