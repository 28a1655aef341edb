# The diversity of the characters next to a term. A fragment of a longer term nearly always has the
# same neighbor.

from libc.math cimport log

from hmmtools.native.types cimport HASH_MULTIPLIER, isize, u32, u64

cdef struct NeighborCounts:  # on one side of a term
    u32[16] buckets  # counts, by a 4-bit hash of the character
    u64 free_count  # of neighbors that fit next to any word, as punctuation does; each is distinct
    u64 total

cdef inline void record_neighbor(
    NeighborCounts* counts, u32 code_point, bint is_free
) noexcept nogil:
    counts.buckets[code_point * HASH_MULTIPLIER >> 60] += not is_free
    counts.free_count += is_free
    counts.total += 1

cdef inline double compute_branching_entropy(NeighborCounts* counts) noexcept nogil:
    # Return the entropy in nats, taking free neighbors as uniform over at most 16 values.
    cdef double total = counts.total
    cdef double entropy = counts.free_count / total * log(min(total, 16))
    cdef isize i
    for i in range(16):
        if counts.buckets[i]:
            entropy -= counts.buckets[i] / total * log(counts.buckets[i] / total)
    return entropy

cdef inline double compute_max_neighbor_ratio(NeighborCounts* counts) noexcept nogil:
    # Return the fraction of the neighbors that are in the largest bucket.
    cdef u32 max_count = 0
    cdef isize i
    for i in range(16):
        max_count = max(max_count, counts.buckets[i])
    return max_count / <double>counts.total
