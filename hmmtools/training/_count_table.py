"""A hash table that sums packed count records by key in a fixed amount of memory.

Records are stored in an arena in insertion order, in 70% of the memory. The index takes up to 30%.
It uses linear probing, and each slot holds 32 bits of the key's hash and 1 + the record's offset /
8. While keys arrive in ascending order there is no index, since only the last record can match.
"""

from collections.abc import Iterator

import cython
from cython import bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, void
from cython.cimports.hmmtools.formats.count_record import KEY_OFFSET, get_key_size, get_record_size
from cython.cimports.hmmtools.io._utf8 import write_number
from cython.cimports.hmmtools.native.types import (
    HASH_MULTIPLIER, copy_bytes, get_buffer_pointer, isize, load64, prefetch, store64, u32, u64,
    u64p, u64s, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import LF, TAB
from cython.cimports.libc.string import memcmp, memcpy, memset

from hmmtools.errors import COUNT_OVERFLOW, LineError
from hmmtools.native.memory import allocate_zeros

BATCH_SIZE = declare(isize, 64)  # records whose slots are prefetched together
SORTED_BUFFER_SIZE = declare(isize, 4 << 20)  # bytes of sorted records to buffer
MAX_ARENA_SIZE = declare(isize, 16 << 30)
CHUNK_SIZE = declare(isize, 1 << 17)  # bytes of output per chunk


@cfunc
@inline
@nogil
@exceptval(check=False)
def hash_key(record: u8p) -> u64:
    key_hash: u64 = 0
    i: isize
    for i in range(8, get_record_size(record), 8):
        key_hash = (key_hash ^ key_hash >> 32 ^ load64(record + i)) * HASH_MULTIPLIER
    return (key_hash ^ key_hash >> 32) * HASH_MULTIPLIER >> 32


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_same_key(a: u8p, b: u8p) -> bint:
    i: isize
    for i in range(8, get_record_size(a), 8):  # the first word includes the key size
        if load64(a + i) != load64(b + i):
            return False
    return True


@cfunc
@nogil
@exceptval(check=False)
def has_smaller_key(a: u8p, b: u8p) -> bint:
    size_a, size_b = get_key_size(a), get_key_size(b)
    order = memcmp(a + KEY_OFFSET, b + KEY_OFFSET, min(size_a, size_b))
    return order < 0 or (order == 0 and size_a < size_b)


@cython.final
@cclass
class CountTable:
    buffers: list[memoryview | None]  # the arena and the index
    arena: u8p
    capacity: isize
    used_size: isize
    last_record: u8p
    entry_count: u64
    index: u64p
    slot_count: u64
    max_slot_count: u64

    def __init__(self, memory: isize, maybe_sorted: bint) -> None:
        """Use `memory` bytes. If `maybe_sorted`, build no index until a key is out of order."""
        self.capacity = min(memory // 10 * 7, MAX_ARENA_SIZE)
        self.max_slot_count = self.capacity // 7 * 3 // 8
        self.buffers = [allocate_zeros(self.capacity), None]
        self.arena = get_buffer_pointer(self.buffers[0])
        self.index = cast(u64p, self.arena)  # never read while there are no slots
        if not maybe_sorted:
            self.grow_index()

    @cfunc
    def grow_index(self) -> void:
        self.slot_count = min(6 * self.entry_count + 65536, self.max_slot_count)
        self.buffers[1] = None
        self.buffers[1] = allocate_zeros(8 * self.slot_count)
        self.index = cast(u64p, get_buffer_pointer(self.buffers[1]))
        hashes = declare(u64s[64])
        offset: isize = 0
        while offset < self.used_size:
            for i in range(
                self.hash_batch(self.arena + offset, self.arena + self.used_size, hashes)
            ):
                slot = self.find_slot(self.arena + offset, hashes[i])
                slot[0] = hashes[i] << 32 | cast(u64, offset) // 8 + 1
                offset += get_record_size(self.arena + offset)

    @cfunc
    @inline
    @exceptval(check=False)
    def hash_batch(self, record: u8p, end: u8p, hashes: u64p) -> isize:
        """Hash up to BATCH_SIZE records, prefetch their slots, and return their count."""
        record_count: isize = 0
        while record_count < BATCH_SIZE and record < end:
            hashes[record_count] = hash_key(record)
            prefetch(self.index + (hashes[record_count] * self.slot_count >> 32))
            record += get_record_size(record)
            record_count += 1
        return record_count

    @cfunc
    @inline
    @exceptval(check=False)
    def get_record(self, slot: u64) -> u8p:
        return self.arena + 8 * cast(isize, cast(u32, slot)) - 8

    @cfunc
    @inline
    @exceptval(check=False)
    def find_slot(self, record: u8p, key_hash: u64) -> u64p:
        """Return the slot that holds the key of `record`, or the empty slot for it."""
        i = key_hash * self.slot_count >> 32
        while slot := self.index[i]:
            if slot >> 32 == key_hash and has_same_key(record, self.get_record(slot)):
                break
            i = i + 1 if i + 1 < self.slot_count else 0
        return self.index + i

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def add_record(self, record: u8p, key_hash: u64) -> cython.int:
        """Add one record and return True, or return False if the table is full."""
        size = get_record_size(record)
        existing: u8p = cython.NULL
        slot: u64p = cython.NULL
        if self.slot_count:
            slot = self.find_slot(record, key_hash)
            if slot[0]:
                existing = self.get_record(slot[0])
        elif self.entry_count and has_same_key(record, self.last_record):
            existing = self.last_record
        elif self.entry_count and has_smaller_key(record, self.last_record):
            self.grow_index()
            return self.add_record(record, key_hash)
        if existing:
            total = load64(existing) + load64(record)
            if total < load64(existing):
                raise LineError(None, COUNT_OVERFLOW)
            store64(existing, total)
            return True
        if self.used_size + size > self.capacity or self.entry_count * 5 >= 4 * self.max_slot_count:
            return False
        if slot:
            slot[0] = key_hash << 32 | self.used_size // 8 + 1
        elif self.used_size > SORTED_BUFFER_SIZE:
            return False
        self.last_record = self.arena + self.used_size
        i: isize
        for i in range(0, size, 8):
            store64(self.last_record + i, load64(record + i))
        self.used_size += size
        self.entry_count += 1
        if (
            slot
            and 2 * self.entry_count > self.slot_count
            and self.slot_count < self.max_slot_count
        ):
            self.grow_index()
        return True

    def add_records(self, records: bytes, offset: isize) -> int:
        """Add `records` from `offset` until the table is full, and return the offset reached."""
        start, size = get_buffer_pointer(records), len(records)
        hashes = declare(u64s[64])
        while offset < size:
            record_count = self.hash_batch(start + offset, start + size, hashes)
            if self.slot_count:
                for i in range(record_count):
                    slot = self.index[hashes[i] * self.slot_count >> 32]
                    existing = self.get_record(slot if slot >> 32 == hashes[i] else 1)
                    prefetch(existing)
                    prefetch(existing + 23)
            for i in range(record_count):
                if not self.add_record(start + offset, hashes[i]):
                    return offset
                offset += get_record_size(start + offset)
        return offset

    def drain_lines(self) -> Iterator[bytes]:
        """Yield the records as chunks of counts text, and clear the table."""
        buffer = bytearray(2 * CHUNK_SIZE)
        start = get_buffer_pointer(buffer)
        record = self.arena
        while record < self.arena + self.used_size:
            output = start
            while record < self.arena + self.used_size and output - start < CHUNK_SIZE:
                size = get_key_size(record)
                memcpy(output, record + KEY_OFFSET, size)
                output[size] = TAB
                output = write_number(output + size + 1, load64(record)) + 1
                output[-1] = LF
                record += get_record_size(record)
            yield copy_bytes(start, output - start)
        self.clear()

    def drain_records(self) -> Iterator[bytes]:
        """Yield the packed records in chunks, and clear the table."""
        start: isize = 0
        while start < self.used_size:
            end: isize = start
            while end < self.used_size and end - start < CHUNK_SIZE:
                end += get_record_size(self.arena + end)
            yield copy_bytes(self.arena + start, end - start)
            start = end
        self.clear()

    @cfunc
    def clear(self) -> void:
        self.used_size = self.entry_count = 0
        if self.slot_count:
            memset(self.index, 0, 8 * self.slot_count)
