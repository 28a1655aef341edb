"""Opens input files, and writes output files atomically."""

import errno
import io
import os
import re
import signal
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from hmmtools.errors import HmmError
from hmmtools.io.text_reader import Source

Path = str | os.PathLike[str]
Chunks = Iterable[bytes | memoryview]

_FILE_NAME_PATTERN = (
    r"(?i)(?!\w+://)\S*[^\s.]\.(txt|csv|tsv|dic|dict|utf8|yaml|conllu)"  # an extension, but no URL
    r"|(~|\.\.?)?/\w\S+"  # or a path that starts with /, ~/, ./ or ../
)
_TERMINATION_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


@contextmanager
def add_error_filename(name: str, unless_named: bool = False) -> Iterator[None]:
    """Set the filename of an OSError to `name`. With `unless_named`, keep one that it has."""
    try:
        yield
    except OSError as error:
        if not (unless_named and error.filename):
            error.filename = name
        raise


@contextmanager
def open_source(path: Path, encoding: str | None = None) -> Iterator[Source]:
    with open(path, "rb", buffering=0) as file:
        yield Source(os.fspath(path), add_error_filename(os.fspath(path))(file.read), encoding)


def open_sources(paths: Iterable[Path], encoding: str | None = None) -> Iterator[Source]:
    for path in paths:
        with open_source(path, encoding) as source:
            yield source


def write_fully(write: Callable[[memoryview], int | None], data: bytes | memoryview) -> None:
    """Write all of `data`, retrying after partial writes.

    If `write` returns None, it has written everything, unless it belongs to a raw stream, for
    which None means that the write would block.
    """
    remaining = memoryview(data)
    while remaining and (written_size := write(remaining)) is not None:
        remaining = remaining[written_size:]
    if remaining and isinstance(getattr(write, "__self__", None), io.RawIOBase):
        raise BlockingIOError(errno.EAGAIN, "the output is non-blocking, and is full")


def is_file_name(item: object) -> bool:
    """Return whether `item`, from a list of words or sentences, looks like a file name.

    Only its type and spelling decide; the file system is not consulted.
    """
    if isinstance(item, str):
        return re.fullmatch(_FILE_NAME_PATTERN, item) is not None
    return isinstance(item, os.PathLike)


def check_output_is_not_input(output: Path, inputs: Iterable[Path]) -> None:
    for path in inputs if os.path.isfile(output) else ():
        if os.path.exists(path) and os.path.samefile(path, output):
            raise HmmError(
                f"{os.fspath(output)}: the input is also the output; write to another file"
            )


def write_atomically(path: Path, chunks: Chunks) -> None:
    """Write `chunks` to a temporary file and rename it. Write a device or a pipe directly."""
    with add_error_filename(os.fspath(path)):
        old_status = os.stat(path) if os.path.exists(path) else None
        if old_status and not stat.S_ISREG(old_status.st_mode):
            with open(path, "wb") as file:
                file.writelines(chunks)
            return
        target = os.path.realpath(path)
        temporary_path = os.path.join(os.path.dirname(target), f".hmmtools-{os.urandom(6).hex()}")
        # Defer the signals, so that they cannot leave the temporary file behind.
        old_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _TERMINATION_SIGNALS)
        try:
            with open(temporary_path, "xb") as file:
                if old_status:
                    os.chmod(temporary_path, stat.S_IMODE(old_status.st_mode))
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            os.replace(temporary_path, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary_path)
            signal.pthread_sigmask(signal.SIG_SETMASK, old_mask)
