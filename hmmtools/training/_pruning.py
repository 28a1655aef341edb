"""Selects n-gram records by their quantized importance, the low 16 bits of the key."""

import cython
from cython import bint, cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord, is_bigram
from cython.cimports.hmmtools.model.table_layout import Bigram, Trigram
from cython.cimports.hmmtools.native.types import copy_bytes, get_buffer_pointer, isize, u64, u64p

IMPORTANCE_LEVELS = 1 << 16


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_stored_size(record: KeyValueRecord) -> isize:
    """Return the bytes that `record` takes in a model's tables."""
    return cython.sizeof(Bigram) if is_bigram(record) else cython.sizeof(Trigram)


def sum_sizes_by_importance(records: bytes, sizes: memoryview) -> None:
    """Add each record's stored size to `sizes`, a 64-bit histogram by importance."""
    array = cast(pointer[KeyValueRecord], get_buffer_pointer(records))
    histogram = cast(u64p, get_buffer_pointer(sizes))
    for i in range(len(records) // cython.sizeof(KeyValueRecord)):
        histogram[array[i].key & 0xFFFF] += get_stored_size(array[i])


def select_records(records: bytes, threshold: u64, tie_budget: isize) -> tuple[bytes, int]:
    """Return the selected records, and what remains of `tie_budget`.

    Select all records with an importance above `threshold`, and up to `tie_budget` stored bytes of
    those equal to it.
    """
    buffer = bytearray(records)
    array = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
    selected_count: isize = 0
    for i in range(len(records) // cython.sizeof(KeyValueRecord)):
        keeps_tie: bint = array[i].key & 0xFFFF == threshold and tie_budget >= get_stored_size(
            array[i]
        )
        tie_budget -= keeps_tie * get_stored_size(array[i])
        array[selected_count] = array[i]
        selected_count += keeps_tie or array[i].key & 0xFFFF > threshold
    return copy_bytes(array, selected_count * cython.sizeof(KeyValueRecord)), tie_budget
