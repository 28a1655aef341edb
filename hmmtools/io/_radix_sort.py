"""Sorts and merges records of a 64-bit key and a 64-bit value, summing the values of equal keys.

The values are counts or, with `has_scores`, packed scores (see model/table_layout.pxd). The low 16
bits of a score record's key are its quantized importance. They are ignored when keys are compared,
and a sum keeps the higher importance. Both kinds of sum are associative and commutative, so the
result does not depend on how the records were divided into runs.
"""

import cython
from cython import bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord, is_bigram
from cython.cimports.hmmtools.native.types import (
    copy_bytes, count_leading_zeros, get_buffer_pointer, isize, isizes, u64,
)  # fmt: skip

RECORD_SIZE = cython.sizeof(KeyValueRecord)  # bytes
MAX_INSERTION_SORT_COUNT = declare(isize, 48)  # up to this many records, it beats radix sort


@cfunc
@nogil
@exceptval(check=False)
def insertion_sort(records: pointer[KeyValueRecord], count: isize) -> void:
    for i in range(1, count):
        record = records[i]
        j = i
        while j and records[j - 1].key > record.key:
            records[j] = records[j - 1]
            j -= 1
        records[j] = record


@cfunc
@nogil
@exceptval(check=False)
def radix_sort(records: pointer[KeyValueRecord], count: isize) -> void:
    """Sort in place by the highest bits in which the keys differ, and then sort each bucket."""
    if count <= MAX_INSERTION_SORT_COUNT:
        insertion_sort(records, count)
        return
    differing_bits: u64 = 0
    for i in range(count):
        differing_bits |= records[i].key ^ records[0].key
    if not differing_bits:
        return
    width: isize = min(62 - count_leading_zeros(count), 8)  # fewer buckets than records
    shift: isize = max(64 - count_leading_zeros(differing_bits) - width, 0)
    radix: isize = 1 << width
    heads, ends = declare(isizes[256]), declare(isizes[256])  # each bucket's unfilled range
    for digit in range(radix):
        ends[digit] = 0
    for i in range(count):
        ends[records[i].key >> shift & radix - 1] += 1
    start: isize = 0
    for digit in range(radix):
        heads[digit] = start
        start += ends[digit]
        ends[digit] = start
    # Each swap moves one record into its bucket. The swaps of one pass are independent of each
    # other, so the processor can overlap their cache misses.
    remaining_count = count
    while remaining_count:
        for digit in range(radix):
            remaining_count -= ends[digit] - heads[digit]
            for i in range(heads[digit], ends[digit]):
                record = records[i]
                bucket = record.key >> shift & radix - 1
                records[i] = records[heads[bucket]]
                records[heads[bucket]] = record
                heads[bucket] += 1
    start = 0
    for digit in range(radix):
        radix_sort(records + start, ends[digit] - start)
        start = ends[digit]


@cfunc
@nogil
@exceptval(check=False)
def add_saturating(a: u64, b: u64, bits: isize) -> u64:
    """Add `a` and `b` as packed unsigned fields of `bits` bits, clamping each sum."""
    mask: u64 = (1 << bits) - 1
    total: u64 = 0
    for i in range(64 // bits):
        total |= min(mask, (a >> i * bits & mask) + (b >> i * bits & mask)) << i * bits
    return total


@cfunc
@inline
@nogil
@exceptval(check=False)
def add_records(a: KeyValueRecord, b: KeyValueRecord, has_scores: bint) -> KeyValueRecord:
    a.key = max(a.key, b.key)
    if has_scores:
        a.value = add_saturating(a.value, b.value, 8 if is_bigram(a) else 4)
    else:
        a.value += b.value
    return a


def sort_records(buffer: object, size: isize, has_scores: bint) -> int:
    """Sort and sum the first `size` bytes of `buffer` in place. Return their new size in bytes."""
    records = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
    count: isize = size // cython.sizeof(KeyValueRecord)
    end: isize = 0  # of the output
    with nogil:
        radix_sort(records, count)
        for i in range(count):
            if end and (records[end - 1].key ^ records[i].key) >> 16 * has_scores == 0:
                records[end - 1] = add_records(records[end - 1], records[i], has_scores)
            else:
                records[end] = records[i]
                end += 1
    return end * cython.sizeof(KeyValueRecord)


def merge_records(first: bytes, second: bytes, has_scores: bint) -> tuple[bytes, bytes, bytes]:
    """Merge two chunks of sorted, summed records until one of them is exhausted.

    Return the merged records, the remainder of `first` and the remainder of `second`.
    """
    output_buffer = bytearray(len(first) + len(second))
    a = cast(pointer[KeyValueRecord], get_buffer_pointer(first))
    b = cast(pointer[KeyValueRecord], get_buffer_pointer(second))
    output = cast(pointer[KeyValueRecord], get_buffer_pointer(output_buffer))
    size: isize = cython.sizeof(KeyValueRecord)
    a_count, b_count = len(first) // size, len(second) // size
    i: isize = 0
    j: isize = 0
    output_count: isize = 0
    while i < a_count and j < b_count:
        a_key, b_key = a[i].key >> 16 * has_scores, b[j].key >> 16 * has_scores
        if a_key == b_key:
            output[output_count] = add_records(a[i], b[j], has_scores)
        else:
            output[output_count] = (a + i if a_key < b_key else b + j)[0]
        i += a_key <= b_key
        j += b_key <= a_key
        output_count += 1
    return copy_bytes(output, output_count * size), first[i * size :], second[j * size :]
