# The record of the external sort.

from hmmtools.native.types cimport u64
from hmmtools.native.unicode cimport NO_SYMBOL

cdef struct KeyValueRecord:
    u64 key
    u64 value  # a count, or eight bytes of packed scores

cdef inline bint is_bigram(KeyValueRecord record) noexcept nogil:
    # Return whether a score record describes a bigram, which has no third symbol, or a trigram.
    return (record.key >> 16 & 0xFFFF) == NO_SYMBOL
