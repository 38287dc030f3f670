"""The entry point, and the one place that decides exit statuses."""

import gc
import importlib
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from vsatool.cli.parsing import Command, showing, write_sections
from vsatool.cli.terminal import say
from vsatool.core import __version__
from vsatool.core.errors import Busy, NotFound, VsaError, closest

DONE = 0
NOTHING_FOUND = 1
ERROR = 2
BUSY = 75
INTERRUPTED = 130

JOBS = {  # each command, and the module that holds it
    "Find rows and documents": {
        "index-table": "building",
        "index-corpus": "building",
        "query": "searching",
        "proximity": "searching",
    },
    "Join and de-duplicate": {"join": "joining", "dedupe": "joining", "match": "joining"},
    "Fill and check cells": {"infer": "inferring"},
    "Study words": {
        "build-te": "building",
        "build-space": "building",
        "senses": "word_study",
        "compare": "word_study",
        "concordance": "word_usage",
        "vocabulary": "word_usage",
        "toefl": "word_study",
    },
    "Stores": {"info": "info", "export": "exchanging", "import": "exchanging"},
}
COMMANDS = {name: module for commands in JOBS.values() for name, module in commands.items()}
_COMMANDS_THAT_USE_BLAS = ("build-space", "export")
_MODULES_THAT_RUN_LONG = ("building", "joining", "inferring", "word_usage")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # glibc's
_HOW_TO_SORT = "--high COL or --low COL orders the hits by a column"
_HINTS = {  # by command, and an option that it lacks
    ("query", "--sort"): _HOW_TO_SORT,
    ("query", "--sort-by"): _HOW_TO_SORT,
    ("query", "--order-by"): _HOW_TO_SORT,
    ("query", "--count"): "to count the hits, give -k all --format jsonl and pipe them to wc -l",
    ("query", "--all"): "-k all gives every hit",
    ("query", "--limit"): "-k N says how many hits to give",
}
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _OutputClosed(Exception):
    """The reader has gone, as `head` does. click would turn the BrokenPipeError into status 1."""


class Commands(click.Group):
    """Imports a command only when it is called: imports cost more than queries do."""

    get_help_option = Command.get_help_option

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise _OutputClosed from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return _load_command(cmd_name)
        if ctx.resilient_parsing:  # the shell is completing a word
            return None
        raise click.UsageError(f"there is no command {cmd_name!r}{closest(cmd_name, COMMANDS)}", ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {}
        for job, names in JOBS.items():
            sections[job] = [(name, _load_command(name).get_short_help_str()) for name in names]
        write_sections(formatter, sections)


def _load_command(name: str) -> click.Command:
    function = "import_" if name == "import" else name.replace("-", "_")
    return getattr(importlib.import_module(f"vsatool.cli.{COMMANDS[name]}"), function)


def _version(_context: click.Context) -> str:
    from vsatool import kernels

    return f"vsatool {__version__} ({'C' if kernels.native else 'Python'} kernels)"


_VERSION = showing(["--version"], _version, "Show the version and which kernels are in use.")


@click.group(cls=Commands, params=[_VERSION], context_settings={"max_content_width": 110})
def cli() -> None:
    """Turn tables and text into compact vector stores, and query them.

    \b
    Examples:
      vsatool index-table presidents.csv -o presidents.vsa --key Name
      vsatool query presidents.vsa --near Born=1800
      vsatool index-corpus notes/ -o notes.vsa
      vsatool proximity notes.vsa chronic pain

    Columns may be named in any letter case. Results go to standard output, and all else to standard error.

    Exit status: 0 done or found, 1 nothing found, 2 an error, 75 another build holds the store, 130 interrupted.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Runs a command line and returns its exit status. A command returns False if it found nothing."""
    try:
        found = cli.main(arguments, "vsatool", standalone_mode=False)
        sys.stdout.flush()
        return NOTHING_FOUND if found is False else DONE
    except (_OutputClosed, BrokenPipeError):
        return DONE
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        say(_usage_message(error), "error")
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except NotFound as error:
        say(error.message, "nothing found")
        return NOTHING_FOUND
    except VsaError as error:
        say(error.message, "error")
        return BUSY if isinstance(error, Busy) else ERROR
    except MemoryError:
        remedy = "allow more, or give less input at once (a build also takes less with a lower --jobs)"
        say(f"out of memory; {remedy}", "error")
    except OSError as error:
        say(f"{error.filename or 'standard output'}: {error.strerror or error}", "error")
    except Exception as error:  # Python would exit 1, which scripts read as "nothing found"
        if os.environ.get("VSATOOL_DEBUG"):
            raise
        fault = f"{type(error).__name__}: {error}"
        say(f"a fault in vsatool or an altered store ({fault}); VSATOOL_DEBUG=1 shows where", "error")
    return ERROR


def _usage_message(error: click.ClickException) -> str:
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "vsatool"
    message = error.format_message().replace("\n\t", " ").rstrip(".")
    if context and isinstance(error, click.NoSuchOption):
        hint = _HINTS.get((context.info_name, error.option_name))
        if hint:
            message = f"there is no option {error.option_name}; {hint}"
    return f"{message}; see {command} --help"


def main() -> NoReturn:
    _stop_on_signals()
    # Collecting at Python's usual rate slows start-up and batches. At this one, a single query never collects.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    arguments = [_as_utf8(argument) for argument in sys.argv[1:]]
    if arguments and arguments[0] not in _COMMANDS_THAT_USE_BLAS:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin on the cores that ours need
    if arguments and COMMANDS.get(arguments[0]) in _MODULES_THAT_RUN_LONG:
        _tune_for_a_long_run()
    _prepare_streams()
    _import_msgspec_alone()
    status = run(arguments)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # All that was written is flushed. Closing the store and taking the interpreter apart would add a tenth to a query.
    os._exit(status)


def _tune_for_a_long_run() -> None:
    """Suits the interpreter and the allocator to a command that runs long, on several threads."""
    import ctypes

    sys.setswitchinterval(0.0003)  # a thread that has left a kernel needs the GIL only briefly to enter the next
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt is not None:  # reuse a shard's memory, as fresh pages cost a tenth
        mallopt(_M_MMAP_THRESHOLD, 1 << 25)
        mallopt(_M_TRIM_THRESHOLD, 1 << 27)
        mallopt(_M_ARENA_MAX, 1)


def _stop_on_signals() -> None:
    """Starts a thread that ends the process at SIGINT or SIGTERM, even within a long call of a library.

    An exception would not do: Python raises it only between two steps of the main thread, and then waits for every
    worker. Nothing is lost by not unwinding. Scratch files have no names, and locks and children end with the process.
    """
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as a shell sets it for a job in the background
            signal.signal(number, _stop)
    threading.Thread(target=_listen, args=(reading,), daemon=True).start()


def _listen(descriptor: int) -> None:
    while numbers := os.read(descriptor, 1):
        if numbers[0] in _SIGNALS:
            _stop()


def _stop(*_: object) -> NoReturn:
    try:
        publish = sys.modules.get("vsatool.store.publish")  # a command that writes no file never loads it
        if publish is not None:
            publish.remove_open_drafts()
    finally:
        os._exit(INTERRUPTED)


def _import_msgspec_alone() -> None:
    """msgspec loads typing_extensions wherever that is installed, which doubles its cost and gives vsatool nothing."""
    if "typing_extensions" in sys.modules:
        return
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]  # Python's way to make an import fail
    try:
        import msgspec  # noqa: F401
    finally:
        del sys.modules["typing_extensions"]


def _as_utf8(argument: str) -> str:
    """Arguments are UTF-8 whatever the locale, except for paths, which `options.PATH` turns back."""
    return os.fsencode(argument).decode(errors="surrogateescape")


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="backslashreplace")
