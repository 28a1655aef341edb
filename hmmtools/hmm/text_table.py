"""Aligns a table for a terminal, in which East Asian characters take two columns."""

import unicodedata
from collections.abc import Iterator


def _align_right(text: str, width: int) -> str:
    return " " * (width - _compute_width(text)) + text


def _compute_width(text: str) -> int:
    """Return the number of terminal columns that `text` takes."""
    if text.isascii():
        return len(text)
    double_width_count = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    zero_width_count = sum(unicodedata.category(c) in ("Mn", "Me", "Cf") for c in text)
    return len(text) + double_width_count - zero_width_count


def format_table(rows: list[list[str]]) -> Iterator[str]:
    """Yield one line per row, with right-aligned cells."""
    widths = [max(map(_compute_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(_align_right, row, widths, strict=True)).rstrip() + "\n"
