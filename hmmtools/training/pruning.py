"""Prunes the n-grams of a trigram model by importance, to fit a size limit."""

from collections.abc import Iterator
from functools import partial

from hmmtools.io.external_sort import Run
from hmmtools.model._table_builder import TRIGRAM_SIZE, TableBuilder
from hmmtools.native.memory import allocate_zeros
from hmmtools.training._pruning import IMPORTANCE_LEVELS, select_records, sum_sizes_by_importance
from hmmtools.training.memory_budget import MemoryBudget

TABLE_EXPANSION = 1.15  # bytes of tables, empty slots included, per byte of records
RETRY_FACTOR = 0.995  # aim this far under the limit after the tables come out too large


def _select_top_records(records: Run, sizes: memoryview, capacity: int) -> Iterator[bytes]:
    """Yield the most important `records` that fit in `capacity` bytes, and none of importance 0.

    `sizes` has the total bytes of the records of each importance.
    """
    threshold = IMPORTANCE_LEVELS - 1 if sum(sizes) > capacity else 0
    if not threshold and not sizes[0]:
        yield from records.read_chunks()
        return
    while threshold and sizes[threshold] <= capacity:
        capacity -= sizes[threshold]
        threshold -= 1
    tie_budget = capacity if threshold else 0
    for chunk in records.read_chunks():
        selected, tie_budget = select_records(chunk, threshold, tie_budget)
        yield selected


def prune_to_size(
    records: Run, symbol_count: int, max_size: int, budget: MemoryBudget
) -> TableBuilder:
    """Return a builder of the most important `records` whose tables fit in `max_size` bytes.

    If even empty tables do not fit, the builder has no records.
    """
    histogram = allocate_zeros(8 * IMPORTANCE_LEVELS)
    for chunk in records.read_chunks():
        sum_sizes_by_importance(chunk, histogram)
    sizes = histogram.cast("Q")
    capacity = max(min(max_size, sum(sizes)), 0)
    while True:
        budget.check_tables(min(max_size, int(capacity * TABLE_EXPANSION)))
        read_records = partial(_select_top_records, records, sizes, capacity)
        builder = TableBuilder(read_records, capacity // TRIGRAM_SIZE, symbol_count)
        if builder.get_size() <= max_size or not capacity:
            return builder
        capacity = max(int(capacity * RETRY_FACTOR * max_size / builder.get_size()), 0)
        del builder
