"""Reads labeled characters or counts as packed records, and sums them in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from hmmtools.formats._bmes_text import BmesParser
from hmmtools.formats._count_record_writer import CountRecordWriter
from hmmtools.formats._count_records import EventReader, parse_counts, unpack_record
from hmmtools.io.text_reader import MAX_LINE_SIZE, Block, Source, read_blocks
from hmmtools.native.memory import MIB, compute_available_memory
from hmmtools.training._count_table import CountTable

DEFAULT_MEMORY = 128 * MIB

type Batch = tuple[Block, bytes]  # the location for error messages, and packed count records


def unpack_records(records: bytes) -> Iterator[tuple[list[str], int]]:
    """Yield the key fields and the count of each record."""
    offset = 0
    while offset < len(records):
        fields, count, offset = unpack_record(records, offset)
        yield fields, count


def read_labeled_characters(source: Source, weight: int, any_states: bool) -> Iterator[Batch]:
    """Yield the records of `source`, with each count multiplied by `weight`.

    The end of the file ends a sentence. With `any_states`, labels need not be B, M, E or S.
    """
    if any_states:
        return _read_sentences(source, EventReader(weight).read_records)
    writer = CountRecordWriter()
    parser = BmesParser(writer, weight)

    def read_records(lines: bytes) -> bytes:
        parser.parse_lines(lines)
        return writer.take_output()

    return _read_sentences(source, read_records)


def _read_sentences(source: Source, read_records: Callable[[bytes], bytes]) -> Iterator[Batch]:
    """Yield `read_records` of each block of `source`, and then of a final blank line."""
    last_block = Block(b"\n", source, 1)
    for block in read_blocks(source, MAX_LINE_SIZE):
        with block.add_error_location():
            yield block, read_records(block.data)
        last_block = block
    end_line = last_block.line + last_block.data.count(b"\n")
    with last_block._replace(line=end_line).add_error_location():
        yield last_block, read_records(b"\n")


def read_counts(source: Source, weight: int = 1) -> Iterator[Batch]:
    for block in read_blocks(source, MAX_LINE_SIZE):
        with block.add_error_location():
            yield block, parse_counts(block.data, weight)


def sum_counts(
    batches: Iterable[Batch], memory: int, maybe_sorted: bool = False
) -> Iterator[bytes]:
    """Yield chunks of counts text: one line for each key, unless the table has to be flushed.

    The first field of the first line is yielded as soon as it is known. A process that is killed
    while it counts thus leaves a truncated line, which the next stage rejects, not empty output.
    """
    nonempty_batches = (batch for batch in batches if batch[1])
    if first_batch := next(nonempty_batches, None):
        fields, _ = next(unpack_records(first_batch[1]))
        yield (first_field := fields[0].encode() + b"\t")
        table = CountTable(compute_available_memory(memory), maybe_sorted)
        chunks = _aggregate_batches(
            chain([first_batch], nonempty_batches), table, table.drain_lines
        )
        yield next(chunks).removeprefix(first_field)
        yield from chunks


def sum_records(batches: Iterable[Batch], memory: int) -> Iterator[bytes]:
    """Yield the counts of `sum_counts`, in the same order, as chunks of packed records."""
    table = CountTable(compute_available_memory(memory), False)
    yield from _aggregate_batches(batches, table, table.drain_records)


def _aggregate_batches(
    batches: Iterable[Batch], table: CountTable, drain_table: Callable[[], Iterator[bytes]]
) -> Iterator[bytes]:
    """Add `batches` to `table`, and yield from `drain_table` when it is full and at the end."""
    for block, records in batches:
        offset = 0
        with block.add_error_location():
            while (offset := table.add_records(records, offset)) < len(records):
                yield from drain_table()
    yield from drain_table()
