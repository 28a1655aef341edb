"""Converts the n-gram hash table of model format 1 to row displacement tables; see hmm-model(5)."""

from hmmtools.io._radix_sort import RECORD_SIZE, sort_records
from hmmtools.model._table_builder import TableBuilder, extract_format_1_records


def convert_hash_table(
    slots: memoryview, symbol_count: int
) -> tuple[bytes, bytes, memoryview, memoryview]:
    """Return the bucket ranges, displacements, trigrams and bigrams for the n-grams in `slots`."""
    buffer = extract_format_1_records(slots, symbol_count)
    records = bytes(memoryview(buffer)[: sort_records(buffer, len(buffer), True)])
    del buffer  # Free it before the tables are allocated.
    return TableBuilder(lambda: [records], len(records) // RECORD_SIZE, symbol_count).build_tables()
