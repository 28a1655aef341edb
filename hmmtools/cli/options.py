"""Options and operands that several commands share."""

import os
import re
from typing import Annotated

import typer

from hmmtools import __version__
from hmmtools.cli import process
from hmmtools.errors import HmmError
from hmmtools.io.text_reader import check_encoding
from hmmtools.native.memory import compute_available_memory, parse_size


def _print_version(is_requested: bool) -> None:
    if is_requested:
        process.write_output(f"{process.progress_bar.name} (hmmtools) {__version__}\n".encode())
        raise typer.Exit


def _parse_encoding(name: str) -> str:
    with process.wrap_usage_errors():
        return check_encoding(name)


def parse_memory_budget(text: str) -> int:
    """Return the argument of -S in bytes."""
    with process.wrap_usage_errors():
        size = parse_size(text)
        compute_available_memory(size)  # rejects a budget that is too small
    return size


def check_temporary_directory(path: str | None) -> None:
    if path is not None and not os.path.isdir(path):
        raise HmmError(f"{path}: not a directory; name one that exists with -T")


def decode_argument(argument: str) -> str:
    """Decode `argument` as UTF-8, whatever the locale."""
    try:
        return os.fsencode(argument).decode()
    except UnicodeError:
        raise typer.BadParameter("not UTF-8 text") from None


def parse_fields(arguments: list[str] | None) -> list[int | str]:
    """Parse the arguments of --field: an integer is a column number, anything else a JSON key."""
    return [
        int(argument) if re.fullmatch("[+-]?[0-9]{1,99}", argument) else decode_argument(argument)
        for argument in arguments or ()
    ]


Files = Annotated[
    list[str] | None,
    typer.Argument(metavar="[FILE]...", help="Files to read; none, or -, is standard input."),
]
Version = Annotated[
    bool,
    typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
]
Encoding = Annotated[
    str,
    typer.Option("--encoding", parser=_parse_encoding, metavar="NAME", help="The text's encoding."),
]
ModelPath = Annotated[
    str | None,
    typer.Option("-m", "--model", metavar="MODEL", help="The model; by default the built-in one."),
]
Output = Annotated[
    str | None,
    typer.Option(
        "-o", "--output", metavar="FILE", help="Write the model to this file, atomically."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "-j", "--jobs", min=1, metavar="N", help="Threads, up to 8; by default one per core."
    ),
]
Memory = Annotated[
    str, typer.Option("-S", "--buffer-size", metavar="SIZE", help="Peak memory, as in sort -S.")
]
UserDicts = Annotated[
    list[str] | None,
    typer.Option(
        "-u", "--user-dict", metavar="FILE", help="A dictionary of your words, as for jieba."
    ),
]
StopWords = Annotated[
    list[str] | None, typer.Option("--stopwords", metavar="FILE", help="Words to drop.")
]
Characters = Annotated[bool, typer.Option("--chars", help="Each character is a symbol.")]
Fields = Annotated[
    list[str] | None,
    typer.Option(
        "--field", metavar="N|KEY", help="Only this TAB-separated column or JSON Lines key."
    ),
]
Only = Annotated[
    str | None,
    typer.Option(
        "--only",
        parser=decode_argument,
        metavar="TAGS",
        help="Only words with these tags, as in n,vn.",
    ),
]
TemporaryDirectory = Annotated[
    str | None,
    typer.Option(
        "-T",
        "--temporary-directory",
        metavar="DIR",
        help="Where to keep temporary files, if not TMPDIR.",
    ),
]
