"""Selects fields of lines: TAB-separated columns by number, or JSON Lines strings by key path."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import cast

from hmmtools.errors import HmmError
from hmmtools.io.text_reader import Block, Source, make_chunk_source, read_blocks
lazy from hmmtools.formats._jsonl import JsonLinesRewriter

MAX_COLUMN_NUMBER = 10**9
MAX_LINES_WITHOUT_FIELD = 1000  # lines after which a missing field is an error
# Bytes in a line of JSON, or in a line from which a column is selected.
MAX_RECORD_SIZE = 16 << 20

Fields = list[int] | list[str]


def parse_fields(values: Iterable[int | str]) -> Fields:
    """Return the sorted, distinct column numbers or JSON keys. Raises ValueError."""
    fields = set(values)
    if len(set(map(type, fields))) > 1:
        cause = "fields are all numbers of columns, or else all keys of JSON"
        raise ValueError(f"{cause}; got {sorted(fields, key=str)}")
    for field in fields:
        if not (isinstance(field, str) or 1 <= field <= MAX_COLUMN_NUMBER):
            raise ValueError(f"fields are counted from 1, up to {MAX_COLUMN_NUMBER}; got {field}")
    return cast(Fields, sorted(fields))


def split_fields(fields: Fields) -> tuple[list[str], list[int]]:
    """Return the JSON keys and the column numbers, of which one list is empty."""
    return [x for x in fields if isinstance(x, str)], [x for x in fields if isinstance(x, int)]


def has_json_keys(fields: Fields) -> bool:
    return any(isinstance(field, str) for field in fields)


def _require_field(
    blocks: Iterator[Block], describe_missing: Callable[[Block], str | None]
) -> Iterator[Block]:
    """Yield `blocks`, but raise HmmError if no line has the field: nothing would be segmented.

    `describe_missing` is called on each block until it returns None instead of an error message.
    """
    has_content = False  # whether any line is not blank
    for block in blocks:
        if (cause := describe_missing(block)) is None:
            yield block
            yield from blocks
            return
        has_content = has_content or not block.data.isspace()
        if has_content and block.line + block.data.count(b"\n") >= MAX_LINES_WITHOUT_FIELD:
            break
        yield block
    if has_content:
        raise HmmError(f"{block.source.name}:1: {cause}")


def require_column(blocks: Iterator[Block], field: int) -> Iterator[Block]:
    """Yield `blocks`, and raise HmmError if no line has the column number `field`."""
    tab_count = 0  # in the line that the previous block ended in

    def describe_missing(block: Block) -> str | None:
        nonlocal tab_count
        name, lines = block.source.name, block.data.split(b"\n")
        if block.line == 1 and len(lines) <= 2 and b"\t" in lines[0].partition(b"\r")[2]:
            raise HmmError(f"{name}:1: its lines end in CR alone; convert it with tr '\\r' '\\n'")
        counts = [line.count(b"\t") for line in lines]
        counts[0] += tab_count
        tab_count = counts[-1]
        if max(counts) + 1 >= field:
            return None
        return (
            f"no line has a column {field}; put TABs between columns, "
            "name a key for JSON Lines, or for CSV see hmmtools-recipes(7)"
        )

    return _require_field(blocks, describe_missing)


def require_keys(blocks: Iterator[Block], keys: list[str]) -> Iterator[Block]:
    """Yield `blocks`, and raise HmmError if one of `keys` is in no record."""
    rewriter = JsonLinesRewriter(keys)

    def describe_missing(block: Block) -> str | None:
        with block.add_error_location():
            rewriter.extract_strings(block.data)
        missing_keys = rewriter.get_missing_keys()
        return (
            f"no record has the key {min(missing_keys)!r}; check its spelling"
            if missing_keys
            else None
        )

    return _require_field(blocks, describe_missing)


def read_json_blocks(source: Source, keys: list[str]) -> Iterator[Block]:
    blocks = read_blocks(source, MAX_RECORD_SIZE, cr_ends_line=False, keep_crlf=True)
    return require_keys(blocks, keys)


def read_field_blocks(
    sources: Iterable[Source], fields: Fields, read_lines: Callable[[Source], Iterator[Block]]
) -> Iterator[Block]:
    """Yield blocks that have `fields`, if any. `read_lines` reads a source that is not JSON."""
    keys, columns = split_fields(fields)
    for source in sources:
        blocks = read_json_blocks(source, keys) if keys else read_lines(source)
        yield from require_column(blocks, columns[-1]) if columns else blocks


def join_strings_by_line(rewriter: JsonLinesRewriter) -> dict[int, bytes]:
    """Return the extracted strings by line index. TABs join them, and replace their LFs."""
    part_counts: dict[int, int] = {}
    lf_counts = memoryview(rewriter.inner_lf_counts).cast("I")
    for line_index, lf_count in zip(rewriter.line_indices, lf_counts, strict=False):
        part_counts[line_index] = part_counts.get(line_index, 0) + lf_count + 1
    parts = iter(rewriter.text.split(b"\n"))
    return {index: b"\t".join(islice(parts, count)) for index, count in part_counts.items()}


def _select_columns(source: Source, numbers: list[int]) -> Iterator[bytes]:
    blocks = read_blocks(source, MAX_RECORD_SIZE, cr_ends_line=False)
    for block in require_column(blocks, numbers[-1]):
        rows = (line.split(b"\t") for line in block.data.split(b"\n")[:-1])
        selected = ([row[n - 1] for n in numbers if n <= len(row)] for row in rows)
        yield b"".join(b"\t".join(cells) + b"\n" for cells in selected)


def _select_json_values(source: Source, keys: list[str]) -> Iterator[bytes]:
    rewriter = JsonLinesRewriter(keys)
    for block in read_json_blocks(source, keys):
        with block.add_error_location():
            rewriter.extract_strings(block.data)
        lines = join_strings_by_line(rewriter)
        yield b"".join(lines.get(index, b"") + b"\n" for index in range(block.data.count(b"\n")))


def select_fields(source: Source, fields: Fields) -> Source:
    """Return a source with only `fields` of each line, joined by TABs.

    An LF inside a JSON string becomes a TAB too, so line numbers are preserved.
    """
    keys, columns = split_fields(fields)
    chunks = _select_json_values(source, keys) if keys else _select_columns(source, columns)
    return make_chunk_source(source.name, chunks)
