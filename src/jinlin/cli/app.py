"""The `jinlin` command: its groups, and how failures become messages and exit codes."""

import errno
import gc
import io
import os
import signal
import sys
from contextlib import closing, nullcontext
from typing import Annotated, NoReturn

import typer

from jinlin import InputError, JinlinError, __version__
from jinlin.cli import console, geo, places, places_entities, pubmed, vectors, words
from jinlin.cli.bars import LogReporter, ProgressBarReporter
from jinlin.cli.demo import demo
from jinlin.cli.parsing import CommandGroup
from jinlin.cli.serve import serve_directory
from jinlin.core import progress
from jinlin.core.messages import Message

EXIT_FAILURE, EXIT_INVALID_INPUT, EXIT_INTERRUPTED, EXIT_TERMINATED = 1, 2, 130, 143

app = typer.Typer(
    name="jinlin",
    cls=CommandGroup,
    help="Match places, discover Chinese words and train word vectors, with no labels and no GPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
places_entities.register_commands(places.app)
for name, group in {
    "places": places,
    "geo": geo,
    "words": words,
    "pubmed": pubmed,
    "vectors": vectors,
}.items():
    app.add_typer(group.app, name=name, cls=CommandGroup, no_args_is_help=True)
app.command()(demo)
app.command("serve")(serve_directory)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        console.stdout.print(f"jinlin {__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def run(arguments: list[str] | None = None) -> None:
    """Run the command line `arguments`, by default the process's. Always raises `SystemExit`."""
    reporter_context = (
        closing(ProgressBarReporter()) if console.stderr.is_terminal else nullcontext(LogReporter())
    )
    try:
        with reporter_context as reporter, progress.reporting(reporter):
            app(arguments, prog_name="jinlin", windows_expand_args=False)
    except JinlinError as error:
        _exit_with_error(error, EXIT_INVALID_INPUT if isinstance(error, InputError) else EXIT_FAILURE)
    except BrokenPipeError:  # The reader, such as `head`, closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except SystemError as error:  # numba wraps what a signal handler raises while a kernel runs.
        root_cause = _find_root_cause(error)
        if not isinstance(root_cause, KeyboardInterrupt | SystemExit):
            raise
        sys.exit(root_cause.code if isinstance(root_cause, SystemExit) else EXIT_INTERRUPTED)
    except MemoryError:
        _exit_with_error(
            JinlinError("Out of memory", "Close other programs, or give a smaller input."), EXIT_FAILURE
        )
    except OSError as error:
        cause = Message("{text}", text=f"{error.filename}: {error.strerror}" if error.filename else error)
        if error.errno in (errno.EACCES, errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG):
            _exit_with_error(JinlinError(cause, "Check the path and its permissions."), EXIT_INVALID_INPUT)
        _exit_with_error(
            JinlinError(cause, "Earlier results are untouched; fix this and run again."), EXIT_FAILURE
        )


def _find_root_cause(error: BaseException) -> BaseException:
    return _find_root_cause(error.__cause__) if error.__cause__ else error


def _exit_with_error(error: JinlinError, exit_code: int) -> NoReturn:
    console.print_status(f"Error: {console.format_value(error)}", "red")
    sys.exit(exit_code)


def _handle_termination(signal_number: int, frame: object) -> NoReturn:
    """Unwind the stack, so that temporary files are removed."""
    os.write(sys.stderr.fileno(), b"Terminated.\n")  # The signal may have interrupted a buffered write.
    sys.exit(EXIT_TERMINATED)


def main() -> None:
    signal.signal(signal.SIGTERM, _handle_termination)
    for stream in (sys.stdout, sys.stderr):
        # Files and pipes get UTF-8 whatever the locale; a terminal keeps its own encoding.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # Imports make many objects and little garbage, so frequent collections only slow the start and the exit.
    gc.set_threshold(100_000)
    try:
        run()
    finally:
        gc.freeze()
