# Synchronization for threads that collect the statistics of one text.
#
# The threads share one record per term, guarded by a one-byte spinlock. Counts can be added in any
# order. A value that comes from a single occurrence, such as the surface form, is taken from the
# earliest one. The result is therefore independent of the number of threads.

from hmmtools.native.types cimport u64, u64p, u8p

cdef extern from *:
    """
    #include <sched.h>
    #define acquire_lock(lock) while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE)) sched_yield()
    #define release_lock(lock) __atomic_clear(lock, __ATOMIC_RELEASE)
    #define increment_atomically(count) __atomic_fetch_add(count, 1, __ATOMIC_RELAXED)
    """
    void acquire_lock(u8p lock) noexcept nogil
    void release_lock(u8p lock) noexcept nogil
    void increment_atomically(u64p count) noexcept nogil  # needs no lock

cdef inline bint update_earliest(u64p earliest, u64 offset) noexcept nogil:
    # Record `offset`, and return whether it precedes all offsets recorded so far. `earliest` holds
    # the bitwise complement of the minimum, so that its initial value is 0.
    cdef bint is_earliest = ~offset > earliest[0]
    earliest[0] = max(earliest[0], ~offset)
    return is_earliest
