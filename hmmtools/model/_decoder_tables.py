"""Arranges the tables of a trigram model in memory for the decoder."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
from cython import cast, cclass, declare, pointer
from cython.cimports.hmmtools.model.table_layout import (
    POSITION_COUNT, TRANSITION_COUNT, Bigram, BucketRange, SymbolRow, Trigram, TrigramModel,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, retain_buffer, u32p,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

from hmmtools.native.memory import allocate_zeros, round_to_huge_pages

if TYPE_CHECKING:
    from hmmtools.model.trigram_tables import TrigramTables


@cclass
class TrigramModelOwner:
    """Owns a TrigramModel struct, in `buffer`, and the buffers that it points to."""

    buffer = declare(bytearray, visibility="readonly")
    owned_buffers: list[object]

    def __init__(self, tables: TrigramTables) -> None:
        """Bind validated `tables`. The small ones are copied to a huge page, against TLB misses."""
        self.buffer, self.owned_buffers = bytearray(cython.sizeof(TrigramModel)), [tables]
        model = cast(pointer[TrigramModel], get_buffer_pointer(self.buffer))
        symbol_count: isize = len(tables.character_types)
        size = symbol_count * cython.sizeof(SymbolRow) + len(tables.displacements)
        memory = retain_buffer(self.owned_buffers, allocate_zeros(round_to_huge_pages(size)))
        rows = model[0].symbol_rows = cast(pointer[SymbolRow], memory)
        ranges = cast(pointer[BucketRange], get_buffer_pointer(tables.bucket_ranges))
        costs = get_buffer_pointer(tables.character_costs)
        types = get_buffer_pointer(tables.character_types)
        costs_size: isize = POSITION_COUNT * TRANSITION_COUNT
        for symbol in range(symbol_count):
            memcpy(rows[symbol].costs, costs + costs_size * symbol, costs_size)
            rows[symbol].bucket_range, rows[symbol].character_type = ranges[symbol], types[symbol]
        model[0].displacements = cast(u32p, rows + symbol_count)
        displacements = tables.displacements
        memcpy(model[0].displacements, get_buffer_pointer(displacements), len(displacements))
        model[0].bigrams = cast(pointer[Bigram], get_buffer_pointer(tables.bigrams))
        model[0].trigrams = cast(pointer[Trigram], get_buffer_pointer(tables.trigrams))
        model[0].type_pattern_costs = get_buffer_pointer(tables.type_pattern_costs)
        model[0].pattern_symbol_count = tables.pattern_symbol_count
