"""Builds the row displacement tables of table_layout.pxd from records, and reads records back.

Both directions are in this module because they share the slot layout. `TableBuilder` builds the
tables; `are_tables_in_bounds`, `extract_records` and `extract_format_1_records` read them.

The n-grams that share a displacement are a bucket. Buckets are packed first-fit decreasing: each
gets the first displacement at which all its symbols fall into free slots, largest buckets first, so
that the small ones fill the holes. The bigram buckets are packed in three tiers of descending
importance, so that most lookups touch few memory pages.
"""

from collections.abc import Callable, Iterable, Iterator

import cython
from cython import bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord, is_bigram
from cython.cimports.hmmtools.model.table_layout import (
    MAX_REDUCTION, Bigram, BucketRange, Trigram, get_bucket, make_ngram_key,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    copy_bytes, count_trailing_zeros, get_buffer_pointer, isize, isizes, load64, retain_buffer,
    u16, u16p, u32, u32p, u64, u64p, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import NO_SYMBOL

from hmmtools.native.memory import allocate_zeros

BIGRAM_SIZE, TRIGRAM_SIZE = cython.sizeof(Bigram), cython.sizeof(Trigram)

SLOTS_PER_CHUNK = declare(isize, 8192)  # slots per chunk in extract_records

BUCKET_SIZE = declare(isize, 4)  # maximum mean number of bigrams in a bucket
# The search for a bucket of n symbols starts this many slots, times n squared, before the previous
# bucket's displacement.
BACKTRACK_FACTOR = declare(isize, 32)
SIZE_CLASS_COUNT = declare(isize, 64)
EMPTY_PRIORITY = declare(isize, 192)  # after the size classes of three tiers
# Quantized importance that a trigram loses, relative to its bigram, per unit by which its largest
# cost reduction falls short.
IMPORTANCE_PER_REDUCTION = declare(isize, 384)


@cfunc
@inline
@nogil
@exceptval(check=False)
def load_bits(bits: u64p, index: isize) -> u64:
    """Return at least 57 bits of the bit set `bits`, starting at bit `index`."""
    return load64(cast(u8p, bits) + (index >> 3)) >> (index & 7)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_first_fit(
    slot_bits: u64p, displacement_bits: u64p, symbols: u16p, size: isize, displacement: isize
) -> isize:
    """Return the first unused displacement, from `displacement` on, where `symbols` all fit.

    The two bit sets mark the occupied slots and the used displacements.
    """
    while True:
        # 57 displacements at once
        conflicts: u64 = load_bits(displacement_bits, displacement) | cast(u64, 127) << 57
        for i in range(size):
            conflicts |= load_bits(slot_bits, displacement + symbols[i])
            if i & 7 == 7 and not ~conflicts:  # a test at each symbol would often be mispredicted
                break
        if ~conflicts:
            return displacement + count_trailing_zeros(~conflicts)
        displacement += 57


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_size_class(size: isize) -> isize:
    """Return a logarithmic class, which sizes within about 25% of each other share."""
    exponent_part: isize = 0
    while size >= 8:
        size, exponent_part = size >> 1, exponent_part + 4
    return exponent_part + size


@cython.final
@cclass
class Buckets:
    """The buckets of one table: the symbols of each and, after packing, its displacement."""

    owned_buffers: list[object]
    symbols: u16p
    ends: u32p  # the end of each bucket in `symbols`
    displacements: u32p
    tiers: u8p  # 0 to 2; null if there is one tier
    count: isize
    entry_count: isize
    slot_count: isize

    def __init__(self, max_buckets: isize, max_entries: isize) -> None:
        self.owned_buffers = []
        symbols = allocate_zeros(2 * max_entries + 2, False)
        ends = allocate_zeros(4 * max_buckets + 8, False)
        self.symbols = cast(u16p, retain_buffer(self.owned_buffers, symbols))
        self.ends = cast(u32p, retain_buffer(self.owned_buffers, ends))
        self.ends += 1  # so that bucket 0 starts at ends[-1]

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def add_symbol(self, symbol: u16) -> void:
        self.symbols[self.entry_count] = symbol
        self.entry_count += 1

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def close_bucket(self) -> void:
        self.ends[self.count] = self.entry_count
        self.count += 1

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def get_priority(self, bucket: isize) -> isize:
        """Return the packing priority: lowest for the largest buckets of the first tier."""
        size_class = get_size_class(self.ends[bucket] - self.ends[bucket - 1])
        tier: isize = self.tiers[bucket] if self.tiers else 0
        return SIZE_CLASS_COUNT * (tier + 1) - size_class if size_class else EMPTY_PRIORITY

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def close_nonempty_bucket(self) -> void:
        if self.entry_count > self.ends[self.count - 1]:
            self.close_bucket()

    def assign_displacements(self, symbol_count: isize) -> None:
        """Set `displacements`, and a `slot_count` that covers any displacement plus any symbol."""
        buffer = allocate_zeros(4 * self.count + 4)
        self.displacements = cast(u32p, get_buffer_pointer(buffer))
        order = cast(u32p, retain_buffer(self.owned_buffers, allocate_zeros(4 * self.count + 4)))
        offsets = declare(isizes[193], [0] * 193)  # start of each priority in `order`
        for bucket in range(self.count):
            offsets[self.get_priority(bucket)] += 1
        for priority in range(EMPTY_PRIORITY):
            offsets[priority + 1] += offsets[priority]
        for bucket in range(self.count - 1, -1, -1):
            offsets[self.get_priority(bucket)] -= 1
            order[offsets[self.get_priority(bucket)]] = bucket
        self.pack_buckets(order, offsets[EMPTY_PRIORITY], symbol_count)
        self.owned_buffers = [buffer]  # release all other arrays

    @cfunc
    def pack_buckets(self, order: u32p, count: isize, symbol_count: isize) -> void:
        """Assign displacements to the first `count` buckets in `order`."""
        slot_buffer, displacement_buffer = bytearray(), bytearray()
        displacement: isize = 0
        max_displacement: isize = 0
        size_class: isize = 0
        capacity: isize = 0
        slot_bits = displacement_bits = cast(u64p, cython.NULL)
        for k in range(count):
            if capacity < max_displacement + 3 * symbol_count + 256:
                capacity = 2 * (max_displacement + 3 * symbol_count + 256)
                slot_buffer += bytes(capacity // 8 + 16 - len(slot_buffer))
                displacement_buffer += bytes(capacity // 8 + 16 - len(displacement_buffer))
                slot_bits = cast(u64p, get_buffer_pointer(slot_buffer))
                displacement_bits = cast(u64p, get_buffer_pointer(displacement_buffer))
            symbols = self.symbols + self.ends[order[k] - cast(isize, 1)]
            size: isize = self.symbols + self.ends[order[k]] - symbols
            if get_size_class(size) == size_class:
                backtrack: isize = min(BACKTRACK_FACTOR * size * size, 4 * symbol_count)
                displacement = max(displacement - backtrack, 1)
            else:
                displacement = 1
            displacement = find_first_fit(slot_bits, displacement_bits, symbols, size, displacement)
            size_class = get_size_class(size)
            displacement_bits[displacement >> 6] |= cast(u64, 1) << (displacement & 63)
            for i in range(size):
                slot: isize = displacement + symbols[i]
                slot_bits[slot >> 6] |= cast(u64, 1) << (slot & 63)
            self.displacements[order[k]] = displacement
            max_displacement = max(max_displacement, displacement)
        self.slot_count = max_displacement + symbol_count


@cython.final
@cclass
class TableBuilder:
    """Lays out sorted n-gram records with distinct keys as row displacement tables.

    A trigram whose bigram has no record gets a bigram with zero costs.
    """

    read_records: Callable[[], Iterable[bytes]]
    bigrams: Buckets
    trigrams: Buckets  # one bucket for each bigram that has trigrams
    bucket_ranges: bytearray
    symbol_count: isize

    def __init__(
        self, read_records: Callable[[], Iterable[bytes]], max_records: isize, symbol_count: isize
    ) -> None:
        """Compute the layout of at most `max_records` records.

        `read_records` yields them in chunks. It is called twice here, and again by `build_tables`.
        """
        self.read_records, self.symbol_count = read_records, symbol_count
        by_right = Buckets(symbol_count, max_records)
        trigrams = Buckets(max_records + 1, max_records)
        bigram_key: u64 = 1 << 32
        for chunk in read_records():
            records = cast(pointer[KeyValueRecord], get_buffer_pointer(chunk))
            for i in range(len(chunk) // cython.sizeof(KeyValueRecord)):
                if records[i].key >> 32 != bigram_key:
                    bigram_key = records[i].key >> 32
                    trigrams.close_nonempty_bucket()
                    while by_right.count < cast(isize, bigram_key >> 16):
                        by_right.close_bucket()
                    by_right.add_symbol(bigram_key & 0xFFFF)
                if not is_bigram(records[i]):
                    trigrams.add_symbol(records[i].key >> 16 & 0xFFFF)
        trigrams.close_nonempty_bucket()
        while by_right.count < symbol_count:
            by_right.close_bucket()
        self.trigrams = trigrams
        self.split_bigram_buckets(by_right)
        self.assign_bigram_tiers()
        self.bigrams.assign_displacements(symbol_count)
        self.trigrams.assign_displacements(symbol_count)

    @cfunc
    def split_bigram_buckets(self, by_right: Buckets) -> void:
        """Split the bigrams of each right symbol into small buckets, which pack more densely."""
        bigram_count: isize = by_right.entry_count
        bigrams = self.bigrams = Buckets(self.symbol_count + bigram_count, bigram_count)
        self.bucket_ranges = bytearray(self.symbol_count * cython.sizeof(BucketRange))
        bucket_ranges = cast(pointer[BucketRange], get_buffer_pointer(self.bucket_ranges))
        for right in range(self.symbol_count):
            start, end = by_right.ends[right - 1], by_right.ends[right]
            bucket_count: u32 = 1
            while bucket_count * BUCKET_SIZE < end - start:
                bucket_count *= 2
            bucket_ranges[right].first, bucket_ranges[right].mask = bigrams.count, bucket_count - 1
            # Counting sort: first sizes, then starts, then ends.
            ends = bigrams.ends + bigrams.count
            for i in range(start, end):
                ends[by_right.symbols[i] & bucket_count - 1] += 1
            for bucket in range(bucket_count):
                size: u32 = ends[bucket]
                ends[bucket] = bigrams.entry_count
                bigrams.entry_count += size
            for i in range(start, end):
                bigrams.symbols[ends[by_right.symbols[i] & bucket_count - 1]] = by_right.symbols[i]
                ends[by_right.symbols[i] & bucket_count - 1] += 1
            bigrams.count += bucket_count

    @cfunc
    def assign_bigram_tiers(self) -> void:
        """Put the most important 1/16 of the buckets in tier 0, and the rest of 1/4 in tier 1."""
        bigrams, bucket_count = self.bigrams, self.bigrams.count
        bucket_ranges = cast(pointer[BucketRange], get_buffer_pointer(self.bucket_ranges))
        # By bucket: the high byte of its highest quantized importance, and then its tier.
        levels = cast(u8p, retain_buffer(bigrams.owned_buffers, allocate_zeros(bucket_count)))
        for chunk in self.read_records():
            records = cast(pointer[KeyValueRecord], get_buffer_pointer(chunk))
            for i in range(len(chunk) // cython.sizeof(KeyValueRecord)):
                key = records[i].key
                index = get_bucket(bucket_ranges[key >> 48], key >> 32 & 0xFFFF)
                levels[index] = max(levels[index], key >> 8 & 255)
        ranks = declare(isizes[256], [0] * 256)  # by level: the buckets of that level or higher
        for bucket in range(bucket_count):
            ranks[levels[bucket]] += 1
        for level in range(254, -1, -1):
            ranks[level] += ranks[level + 1]
        for bucket in range(bucket_count):
            rank = ranks[levels[bucket]]
            levels[bucket] = (16 * rank > bucket_count) + (4 * rank > bucket_count)
        bigrams.tiers = levels

    def get_size(self) -> int:
        """Return the total size in bytes of the result of `build_tables`."""
        bigram_bytes: int = self.bigrams.slot_count * BIGRAM_SIZE
        trigram_bytes: int = self.trigrams.slot_count * TRIGRAM_SIZE
        return len(self.bucket_ranges) + 4 * self.bigrams.count + bigram_bytes + trigram_bytes

    def build_tables(self) -> tuple[bytes, bytes, memoryview, memoryview]:
        """Return the bucket ranges, the displacements, the trigrams and the bigrams."""
        trigram_buffer = allocate_zeros(TRIGRAM_SIZE * self.trigrams.slot_count)
        bigram_buffer = allocate_zeros(BIGRAM_SIZE * self.bigrams.slot_count)
        trigrams = cast(pointer[Trigram], get_buffer_pointer(trigram_buffer))
        bigrams = cast(pointer[Bigram], get_buffer_pointer(bigram_buffer))
        for i in range(self.trigrams.slot_count):
            trigrams[i].symbol = NO_SYMBOL
        for i in range(self.bigrams.slot_count):
            bigrams[i].symbol = NO_SYMBOL
        bucket: isize = -1
        bucket_ranges = cast(pointer[BucketRange], get_buffer_pointer(self.bucket_ranges))
        for chunk in self.read_records():
            records = cast(pointer[KeyValueRecord], get_buffer_pointer(chunk))
            for i in range(len(chunk) // cython.sizeof(KeyValueRecord)):
                bigram_key = records[i].key >> 32
                bigram_bucket = get_bucket(bucket_ranges[bigram_key >> 16], bigram_key & 0xFFFF)
                displacement = self.bigrams.displacements[bigram_bucket]
                bigram = bigrams + displacement + (bigram_key & 0xFFFF)
                bigram[0].symbol = bigram_key & 0xFFFF
                bigram[0].importance = max(bigram[0].importance, records[i].key & 0xFFFF)
                if is_bigram(records[i]):
                    bigram[0].costs = records[i].value
                else:
                    bucket += not bigram[0].displacement
                    bigram[0].displacement = self.trigrams.displacements[bucket]
                    trigram = trigrams + bigram[0].displacement + (records[i].key >> 16 & 0xFFFF)
                    trigram[0].symbol = records[i].key >> 16 & 0xFFFF
                    trigram[0].cost_reductions = records[i].value
        return (
            bytes(self.bucket_ranges),
            copy_bytes(self.bigrams.displacements, 4 * self.bigrams.count),
            trigram_buffer,
            bigram_buffer,
        )


def are_tables_in_bounds(
    bucket_ranges: bytes, displacements: bytes, trigrams: memoryview, bigrams: memoryview
) -> bool:
    """Return whether every lookup of valid symbols stays in the tables, as the decoder assumes."""
    ranges = cast(pointer[BucketRange], get_buffer_pointer(bucket_ranges))
    displacement_array = cast(u32p, get_buffer_pointer(displacements))
    bigram_slots = cast(pointer[Bigram], get_buffer_pointer(bigrams))
    max_bucket: u64 = 0
    max_bigram_displacement: u32 = 0
    max_trigram_displacement: u32 = 0
    symbol_count: isize = len(bucket_ranges) // cython.sizeof(BucketRange)
    for i in range(symbol_count):
        max_bucket = max(max_bucket, cast(u64, ranges[i].first) + ranges[i].mask)
    for i in range(len(displacements) // 4):
        max_bigram_displacement = max(max_bigram_displacement, displacement_array[i])
    for i in range(len(bigrams) // cython.sizeof(Bigram)):
        max_trigram_displacement = max(max_trigram_displacement, bigram_slots[i].displacement)
    return bool(
        max_bucket < cast(u64, len(displacements) // 4)
        and max_bigram_displacement + symbol_count <= len(bigrams) // BIGRAM_SIZE
        and max_trigram_displacement + symbol_count <= len(trigrams) // TRIGRAM_SIZE
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def estimate_trigram_importance(bigram_importance: isize, reductions: u64) -> u64:
    """Return a quantized importance for a trigram, whose slot does not store one."""
    largest: isize = 0
    candidates: u64 = 0x1111111111111111  # a bit for each reduction that may be the largest
    for bit in range(3, -1, -1):
        matches: u64 = reductions >> bit & candidates
        largest |= (matches != 0) << bit
        candidates &= matches | -cast(u64, matches == 0)
    return max(bigram_importance - IMPORTANCE_PER_REDUCTION * (MAX_REDUCTION + 1 - largest), 1)


def extract_records(
    bucket_ranges: bytes, displacements: bytes, trigrams: memoryview, bigrams: memoryview
) -> Iterator[bytearray]:
    """Yield chunks of unsorted records from tables that have passed `are_tables_in_bounds`."""
    symbol_count: isize = len(bucket_ranges) // cython.sizeof(BucketRange)
    ranges = cast(pointer[BucketRange], get_buffer_pointer(bucket_ranges))
    displacement_array = cast(u32p, get_buffer_pointer(displacements))
    bigram_count: isize = len(bigrams) // cython.sizeof(Bigram)
    trigram_count: isize = len(trigrams) // cython.sizeof(Trigram)
    bigram_slots = cast(pointer[Bigram], get_buffer_pointer(bigrams))
    trigram_slots = cast(pointer[Trigram], get_buffer_pointer(trigrams))
    owned_buffers: list[object] = []
    # By displacement: the right symbol of a bigram bucket, and the slot of the bigram that owns a
    # trigram bucket. Both are stored plus 1, so that 0 means an unused displacement.
    right_symbols = cast(u16p, retain_buffer(owned_buffers, allocate_zeros(2 * bigram_count)))
    owners = cast(u32p, retain_buffer(owned_buffers, allocate_zeros(4 * trigram_count)))
    for symbol in range(symbol_count):
        for bucket in range(ranges[symbol].first, ranges[symbol].first + ranges[symbol].mask + 1):
            right_symbols[displacement_array[bucket]] = symbol + 1
    start: isize
    right: isize
    for start in range(0, bigram_count + trigram_count, SLOTS_PER_CHUNK):
        buffer = bytearray(SLOTS_PER_CHUNK * cython.sizeof(KeyValueRecord))
        output = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
        count: isize = 0
        for i in range(start, min(start + SLOTS_PER_CHUNK, bigram_count + trigram_count)):
            is_trigram: bint = i >= bigram_count
            slot: isize = i - bigram_count if is_trigram else i
            slot_symbol: isize = (
                trigram_slots[slot].symbol if is_trigram else bigram_slots[slot].symbol
            )
            if slot_symbol >= min(slot, symbol_count):
                continue
            if not is_trigram and right_symbols[slot - slot_symbol]:
                owners[bigram_slots[slot].displacement] = slot + 1
                right = right_symbols[slot - slot_symbol] - 1
                output[count].key = make_ngram_key(NO_SYMBOL, slot_symbol, right)
                output[count].key |= bigram_slots[slot].importance
                output[count].value = bigram_slots[slot].costs
                count += 1
            elif is_trigram and (owner := owners[slot - slot_symbol]):
                middle = bigram_slots[owner - 1].symbol
                right = right_symbols[owner - 1 - middle] - 1
                output[count].key = make_ngram_key(slot_symbol, middle, right)
                output[count].key |= estimate_trigram_importance(
                    bigram_slots[owner - 1].importance, trigram_slots[slot].cost_reductions
                )
                output[count].value = trigram_slots[slot].cost_reductions
                count += 1
        del buffer[count * cython.sizeof(KeyValueRecord) :]
        yield buffer


def extract_format_1_records(slots: memoryview, symbol_count: u64) -> bytearray:
    """Return the valid records in `slots`, the hash table of format 1, whose empty slots are 0."""
    buffer = bytearray(slots)
    records = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
    retained_count: isize = 0
    for i in range(len(slots) // cython.sizeof(KeyValueRecord)):
        key = records[i].key
        left: u64 = 0 if is_bigram(records[i]) else key >> 16 & 0xFFFF
        records[retained_count] = records[i]
        retained_count += key != 0 and max(left, key >> 32 & 0xFFFF, key >> 48) < symbol_count
    del buffer[retained_count * cython.sizeof(KeyValueRecord) :]
    return buffer
