"""The entry point, and the one place that decides exit statuses."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from vsatool import __version__
from vsatool.cli.terminal import OutputClosed, say
from vsatool.core.errors import Busy, NotFound, VsaError

DONE, NOTHING_FOUND, ERROR, BUSY, INTERRUPTED = 0, 1, 2, 75, 130

COMMANDS = {
    "index-table": "index_table",
    "index-corpus": "index_corpus",
    "build-te": "build_te",
    "build-space": "build_space",
    "query": "query",
    "proximity": "proximity",
    "match": "match",
    "compare": "compare",
    "toefl": "toefl",
    "info": "info",
    "export": "export",
    "import": "import_",
}


class Commands(click.Group):
    """Imports a command only when it is called: imports cost more than queries do."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise OutputClosed from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS and not ctx.resilient_parsing:
            from vsatool.core.errors import closest

            raise click.UsageError(f"there is no command {cmd_name!r}{closest(cmd_name, COMMANDS)}", ctx)
        return importlib.import_module(f"vsatool.cli.{COMMANDS[cmd_name]}").command if cmd_name in COMMANDS else None


def _show_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from vsatool import kernels

        click.echo(f"vsatool {__version__} ({'C' if kernels.native else 'Python'} kernels)")
        ctx.exit()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and which kernels are in use.",
)
def cli() -> None:
    """Turn tables and text into compact vector stores, and query them.

    \b
    Examples:
      vsatool index-table presidents.csv -o presidents.vsa --key Name
      vsatool query presidents.vsa --near Born=1800
      vsatool index-corpus notes/ -o notes.vsa
      vsatool proximity notes.vsa chronic pain

    Exit status: 0 done or found, 1 nothing found, 2 an error, 75 another build holds the store.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Runs a command line and returns its exit status. A command returns False if it found nothing."""
    try:
        found = cli.main(arguments, "vsatool", standalone_mode=False)
        sys.stdout.flush()
        return NOTHING_FOUND if found is False else DONE
    except (OutputClosed, BrokenPipeError):
        return DONE
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        say(
            f"{error.format_message().rstrip('.')}; see {context.command_path if context else 'vsatool'} --help",
            "error",
        )
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except NotFound as error:
        say(error.message, "nothing found")
        return NOTHING_FOUND
    except VsaError as error:
        say(error.message, "error")
        return BUSY if isinstance(error, Busy) else ERROR
    except MemoryError:
        say("out of memory; lower --jobs or --dim, or allow more memory", "error")
    except OSError as error:
        say(f"{error.filename or 'standard output'}: {error.strerror or error}", "error")
    except Exception as error:  # Python would exit 1, which scripts read as "nothing found"
        if os.environ.get("VSATOOL_DEBUG"):
            raise
        say(
            f"a fault in vsatool or an altered store ({type(error).__name__}: {error}); VSATOOL_DEBUG=1 shows where",
            "error",
        )
    return ERROR


def main() -> NoReturn:
    # Collecting at Python's usual rate slows start-up and batches. At this one, a single query never collects.
    gc.freeze()
    gc.set_threshold(200_000)
    if not {"build-space", "export"} & set(sys.argv[1:2]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin on the cores that ours need
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped build clears its draft
    # Arguments are UTF-8 whatever the locale, except for paths, which `options.PATH` turns back.
    status = run([os.fsencode(argument).decode(errors="surrogateescape") for argument in sys.argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)  # everything is closed and flushed; taking the interpreter apart would add a tenth to a query
