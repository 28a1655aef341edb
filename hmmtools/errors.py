"""The errors that bad input causes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

COUNT_OVERFLOW = "counts add up to more than 2**64 - 1; use smaller counts or weights"
TRUNCATED_LINE = "half a line, as a stage that was killed leaves; run the pipeline again"
UPSTREAM_FAILED = "an earlier stage failed, so this input is incomplete; fix that and run again"


class HmmError(Exception):
    """Bad input. The message reads `file:line: cause; remedy`."""


class LineError(Exception):
    """Bad input in a block of text. `line` is its 0-based line index in the block, or None."""

    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@contextmanager
def add_error_location(name: str, first_line: int) -> Iterator[None]:
    """Convert a LineError to an HmmError for the block at `first_line` of the file `name`."""
    try:
        yield
    except LineError as error:
        location = name if error.line is None else f"{name}:{first_line + error.line}"
        raise HmmError(f"{location}: {error}") from None


def _format_keyword_argument(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


_parameter_formatter: Callable[[str, object], str] = _format_keyword_argument


def format_parameter(name: str, value: object = None) -> str:
    """Return a parameter, with `value` if one is given, as the user of this process writes it.

    `name` is the Python parameter. The result is `format='pos'` in Python, and the equivalent
    option in a command.
    """
    return _parameter_formatter(name, value)


def set_parameter_formatter(formatter: Callable[[str, object], str]) -> None:
    """Replace the function behind `format_parameter`. The commands call this at startup."""
    global _parameter_formatter
    _parameter_formatter = formatter
