"""Builds the tagger's hash table, and binds its tables to a PosModel struct."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import cython
from cython import bint, cast, cclass, cfunc, declare, pointer
from cython.cimports.hmmtools.model._oov_tags import compute_form_costs
from cython.cimports.hmmtools.model.pos_layout import (
    COST_SCALE as POS_COST_SCALE,
    FORM_FEATURE_COUNT, FORM_SIZE, MAX_NEIGHBOR_TAGS, MAX_RECORD_READ,
    MAX_TAG_CANDIDATES, TAG_CAPACITY, PosModel, RecordTable, get_home_slot, write_feature_keys,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, i32s, isize, load32, retain_buffer, u32, u32p, u32s, u64, u64s, u8p,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

from hmmtools.native.memory import allocate_zeros, round_to_huge_pages

if TYPE_CHECKING:
    from hmmtools.model.pos_tables import PosTables

MAX_TAGS = TAG_CAPACITY - 1
MAX_TAGS_PER_WORD = MAX_TAG_CANDIDATES
NEIGHBOR_TAG_COUNT = MAX_NEIGHBOR_TAGS
COST_UNITS_PER_NAT = POS_COST_SCALE
LOAD_FACTOR = 0.7  # the fraction of slots that are occupied


def is_in_bounds(slots: memoryview, records: memoryview) -> bool:
    """Return whether every slot points into `records` and one is empty, as `probe_slots` needs."""
    slot_data = get_buffer_pointer(slots)
    max_offset: u32 = 0
    has_empty_slot: bint = False
    for i in range(len(slots) // 4):
        max_offset = max(max_offset, load32(slot_data + 4 * i))
        has_empty_slot |= load32(slot_data + 4 * i) == 0
    return bool(has_empty_slot and max_offset + cast(isize, MAX_RECORD_READ) <= len(records))


def build_hash_table(
    keyed_records: Iterable[tuple[int, bytes]], count: isize
) -> tuple[memoryview, memoryview]:
    """Return the slots and the record data for `count` pairs of a key and a record.

    Earlier records need fewer probes.
    """
    slot_count: u64 = int(count / LOAD_FACTOR) + 1
    buffer, records = bytearray(4 * slot_count), bytearray(1)
    slots = cast(u32p, get_buffer_pointer(buffer))
    for key, record in keyed_records:
        slot = get_home_slot(key, slot_count)
        while slots[slot]:
            slot = (slot + 1) % slot_count
        slots[slot] = len(records)
        records += (key & 0xFFFFFFFF).to_bytes(4, "little") + record
    records += bytes(MAX_RECORD_READ)
    return memoryview(buffer), memoryview(records)


@cfunc
def bind_record_table(slots: Any, records: Any, owned_buffers: list[object]) -> RecordTable:
    """Return the table for the result of `build_hash_table`, with fingerprints in new slots."""
    table, stored_slots = declare(RecordTable), get_buffer_pointer(slots)
    table.slot_count, table.offset_mask = len(slots) // 4, (1 << int.bit_length(len(records))) - 1
    size = round_to_huge_pages(len(slots))
    table.slots = cast(u32p, retain_buffer(owned_buffers, allocate_zeros(size)))
    table.records = cast(u8p, retain_buffer(owned_buffers, records))
    for i in range(table.slot_count):
        offset = load32(stored_slots + 4 * i)
        fingerprint = load32(table.records + offset) & ~table.offset_mask
        table.slots[i] = offset | fingerprint & -cast(u32, offset != 0)
    return table


@cclass
class PosLexicon:
    """Owns a PosModel struct, in `buffer`, and the buffers that it points to."""

    buffer = declare(bytearray, visibility="readonly")
    tagger: pointer[PosModel]
    owned_buffers: list[object]

    def __init__(self, folds: memoryview, classes: memoryview) -> None:
        """Bind the character tables, which suffice for computing keys."""
        self.buffer, self.owned_buffers = bytearray(cython.sizeof(PosModel)), []
        self.tagger = cast(pointer[PosModel], get_buffer_pointer(self.buffer))
        self.tagger[0].folds = cast(u32p, retain_buffer(self.owned_buffers, folds))
        self.tagger[0].symbol_table = cast(u32p, retain_buffer(self.owned_buffers, classes))

    def set_tables(self, tables: PosTables) -> None:
        """Bind `tables`, which must have been validated."""
        tagger, owned_buffers = self.tagger, self.owned_buffers
        owned_buffers.append(tables)
        id_count: isize = len(tables.tags) + 1
        tagger[0].tag_count = id_count - 1
        padded_costs = allocate_zeros(TAG_CAPACITY * TAG_CAPACITY)
        tagger[0].transition_costs = cast(u8p, retain_buffer(owned_buffers, padded_costs))
        for tag in range(id_count):
            memcpy(
                tagger[0].transition_costs + TAG_CAPACITY * tag,
                get_buffer_pointer(tables.transition_costs) + id_count * tag,
                id_count,
            )
        tagger[0].oov_costs = cast(u8p, retain_buffer(owned_buffers, tables.oov_costs))
        tagger[0].table = bind_record_table(tables.slots, tables.records, owned_buffers)

    def compute_form_costs(self, form: list[int]) -> list[int]:
        """Return -log P(form | tag), up to a constant, indexed by tag id."""
        form_array, costs = declare(u32s[5]), declare(i32s[256])
        for i in range(FORM_SIZE):
            form_array[i] = form[i]
        compute_form_costs(self.tagger, form_array, costs)
        return [costs[tag] for tag in range(self.tagger[0].tag_count + 1)]


def compute_feature_keys(form: list[int]) -> list[int]:
    """Return the key of each feature of `form`, or 0 for a feature that the word lacks."""
    form_array, keys = declare(u32s[5]), declare(u64s[6])
    for i in range(FORM_SIZE):
        form_array[i] = form[i]
    write_feature_keys(form_array, keys)
    return [keys[feature] for feature in range(FORM_FEATURE_COUNT)]
