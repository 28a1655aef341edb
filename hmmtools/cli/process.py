"""The process behavior of every command: errors and exit status, then output, then input."""

import errno
import fcntl
import gc
import io
import os
import select
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import NoReturn

import typer

from hmmtools.cli.flags import format_flag
from hmmtools.cli.progress import ProgressBar
from hmmtools.errors import HmmError, set_parameter_formatter
from hmmtools.io import files
from hmmtools.io.text_reader import Source

STDIN, STDOUT = "standard input", "standard output"
PIPE_SIZE = 1 << 20  # bytes
THREAD_STACK_SIZE = 1 << 19  # bytes
MEMORY_HINTS = {  # appended to the out-of-memory message
    **dict.fromkeys(["hmm-count", "hmm-fit", "hmm-fit-ner", "hmm-terms"], ", or give a smaller -S"),
    **dict.fromkeys(["hmm-cut", "hmm-ner"], ", or give a smaller -j"),
}

_USAGE_ERROR: type[Exception] = typer.BadParameter.__mro__[1]  # typer does not export it

progress_bar = ProgressBar()
_write_stdout = partial(os.write, 1)


class UsageError(Exception):
    """An invalid command line, which gives exit status 2."""


@contextmanager
def wrap_usage_errors() -> Iterator[None]:
    """Convert a ValueError to a UsageError."""
    try:
        yield
    except ValueError as error:
        raise UsageError(error) from None


def create_app(help_text: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=help_text,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run_command(app: typer.Typer, name: str, training_stage: bool = False) -> NoReturn:
    """Run `app` as the command `name`, report any error on one line, and exit.

    A `training_stage` that fails appends the failure marker to its output.
    """
    gc.freeze()
    gc.enable()
    progress_bar.name = name
    set_parameter_formatter(format_flag)
    threading.stack_size(THREAD_STACK_SIZE)
    status, message = 1, ""
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF), STDOUT)
        _enlarge_pipe(1)
        with files.add_error_filename(STDOUT, unless_named=True):  # typer prints the help itself
            status = app(prog_name=name, standalone_mode=False) or 0
            sys.stdout.flush()
    except (UsageError, _USAGE_ERROR) as error:
        cause = str(getattr(error, "format_message", error.__str__)()).rstrip(".")
        status, message = 2, f"{cause}; see {name} --help"
    except HmmError as error:
        status, message = 1, str(error)
    except (MemoryError, OSError) as error:
        status, message = 1, f"out of memory; free some{MEMORY_HINTS.get(name, '')}"
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            message = f"{error.filename}: {error.strerror}"
    progress_bar.clear()
    if message:
        write_warning(message)
        if training_stage and not os.isatty(1):
            with suppress(OSError):
                write_output(_make_failure_marker())
    os._exit(status)  # skip cleanup: a thread may still be blocked reading input


def write_warning(message: str) -> None:
    """Write one line to standard error. Escape unprintable characters, but not undecoded bytes."""
    escaped = "".join(
        c if c.isprintable() or "\udc80" <= c <= "\udcff" else repr(c)[1:-1] for c in message
    )
    if sys.stderr is not None:
        with suppress(OSError):
            os.write(2, f"{progress_bar.name}: {escaped}\n".encode(errors="surrogateescape"))


def _enlarge_pipe(descriptor: int) -> None:
    """Ask for a larger pipe, which saves context switches. Only Linux has the call."""
    with suppress(OSError, AttributeError):
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, PIPE_SIZE)


def write_output(data: bytes | memoryview) -> None:
    with files.add_error_filename(STDOUT):
        files.write_fully(_write_stdout, data)


def write_chunks(chunks: files.Chunks) -> None:
    for chunk in chunks:
        write_output(chunk)


def _make_failure_marker() -> bytes:
    """Return a line that makes the next training stage reject its input."""
    return f"!failed: {progress_bar.name} did not finish, so do not train on this\n".encode()


def _mark_failed_until_first_chunk(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Wait for the first nonempty chunk, and return all the nonempty chunks.

    Meanwhile, an empty output file holds the failure marker, in case the process is killed.
    """
    status, is_appending = os.fstat(1), fcntl.fcntl(1, fcntl.F_GETFL) & os.O_APPEND
    is_new_file = stat.S_ISREG(status.st_mode) and not status.st_size and not is_appending
    if is_new_file:
        write_output(_make_failure_marker())
    nonempty_chunks = filter(None, chunks)
    try:
        first_chunk = next(nonempty_chunks, b"")
    finally:
        if is_new_file:
            os.ftruncate(1, os.lseek(1, 0, os.SEEK_SET))
    return chain([first_chunk], nonempty_chunks)


def write_records(chunks: Iterable[bytes]) -> None:
    """Write lines of labeled symbols or of counts, so that truncated output can be detected.

    Each write but the last stops after a line's first TAB, and is small enough to be atomic. A
    process that is killed therefore leaves an incomplete line, which the next stage rejects.
    """
    if os.isatty(1):
        return write_chunks(chunks)
    pending = b""
    try:
        for index, chunk in enumerate(_mark_failed_until_first_chunk(chunks)):
            data, start = pending + chunk, 0
            if index == 0:
                start = data.find(b"\t") + 1
                write_output(data[:start])
            with files.add_error_filename(STDOUT):
                while (end := _find_write_end(data, start, start + select.PIPE_BUF)) > start:
                    files.write_fully(_write_stdout, data[start:end])
                    start = end
            pending = data[start:]
    finally:
        write_output(pending)


def _find_write_end(data: bytes, start: int, limit: int) -> int:
    """Return the offset after the last TAB before `limit` that is the first of its line.

    The result is at most `start` if there is nothing more to write.
    """
    last_tab = data.rfind(b"\t", start, limit)
    newline = data.rfind(b"\n", start, max(last_tab, start))
    if newline < 0 and limit < len(data):  # a line too long for one write, if PIPE_BUF is small
        newline = data.find(b"\n", start)
    return data.find(b"\t", newline) + 1 if newline >= 0 else start


def check_model_output(path: str | None, inputs: Iterable[str] = ()) -> None:
    """Raise an error if the model cannot be written to `path`, before any time is spent on it."""
    if path in (None, "-") and os.isatty(1):
        raise UsageError("a model is binary, and standard output is a terminal; use -o FILE or >")
    if path is not None:
        with files.add_error_filename(path):
            os.stat(os.path.dirname(path) or ".")
        input_paths = ["/dev/stdin" if name == "-" else name for name in inputs]
        files.check_output_is_not_input(path, input_paths)


def write_model(path: str | None, chunks: files.Chunks) -> None:
    if path is None or path == "-":
        write_chunks(chunks)
    else:
        files.write_atomically(path, chunks)


def _open_input(path: str) -> io.FileIO:
    if path != "-":
        return io.FileIO(path)
    with files.add_error_filename(STDIN):
        if sys.stdin is None:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        return io.FileIO(0, closefd=False)


def open_binary_stdin() -> io.BufferedReader:
    return io.BufferedReader(_open_input("-"))


def open_sources(paths: list[str] | None, encoding: str | None = None) -> Iterator[Source]:
    """Yield a source for each path, or for standard input. Each closes when the next opens."""
    for path in paths or ["-"]:
        with _open_input(path) as file:
            yield _make_source(file.fileno(), STDIN if path == "-" else path, encoding)


def _make_source(descriptor: int, name: str, encoding: str | None) -> Source:
    """Return a source that reads `descriptor` and updates the progress bar."""
    status = os.fstat(descriptor)
    total_size = status.st_size if stat.S_ISREG(status.st_mode) else 0
    if total_size and os.path.samestat(status, os.fstat(1)):
        raise HmmError(f"{name}: the input is also the output; write to another file")
    _enlarge_pipe(descriptor)
    is_terminal = os.isatty(descriptor)
    consumed_size = 0

    def read(size: int) -> bytes:
        nonlocal consumed_size
        with files.add_error_filename(name):
            data = os.read(descriptor, size)
        consumed_size += len(data)
        if not is_terminal:
            progress_bar.show(consumed_size, total_size)
        return data

    return Source(name, read, encoding)
