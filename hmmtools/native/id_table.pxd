# A hash table that assigns consecutive ids to 64-bit keys, from 1, in order of insertion.
# The owner stores the data of each key in its own arrays, indexed by id.

from hmmtools.native.types cimport (
    HASH_MULTIPLIER, isize, retain_buffer, scale_to_range, u32, u32p, u64, u64p,
)

cdef struct IdTable:
    u64p keys  # indexed by id
    u32p slots  # ids, with linear probing; 0 is an empty slot, and at least half are empty
    u64 slot_count
    isize count  # number of keys
    isize capacity  # maximum number of keys

cdef inline IdTable create_id_table(list owned_buffers, object allocate_zeros, isize capacity):
    # Allocate 16 bytes per key. `allocate_zeros` is the function of hmmtools.native.memory, which
    # a .pxd file cannot import.
    cdef void* keys = retain_buffer(owned_buffers, allocate_zeros(8 * (capacity + 1), False))
    cdef void* slots = retain_buffer(owned_buffers, allocate_zeros(8 * (capacity + 1), False))
    return IdTable(<u64p>keys, <u32p>slots, 2 * (capacity + 1), 0, capacity)

cdef inline u32p find_id_slot(IdTable* table, u64 key) noexcept nogil:
    # Return the slot that holds the id of `key`, or the empty slot in which to insert it.
    cdef u64 slot = scale_to_range(key * HASH_MULTIPLIER, table.slot_count)
    while table.slots[slot] and table.keys[table.slots[slot]] != key:
        slot = slot + 1 if slot + 1 < table.slot_count else 0
    return table.slots + slot

cdef inline u32 find_id(IdTable* table, u64 key, bint insert) noexcept nogil:
    # Return the id of `key`. A missing key is added if `insert` is true and the table is not full;
    # otherwise the result is 0.
    cdef u32p slot = find_id_slot(table, key)
    if insert and not slot[0] and table.count < table.capacity:
        table.count += 1
        slot[0] = table.count
        table.keys[table.count] = key
    return slot[0]

cdef inline void clear_id_table(IdTable* table) noexcept nogil:
    # Remove the keys in reverse order of insertion, so that each probe sequence is still intact.
    while table.count:
        find_id_slot(table, table.keys[table.count])[0] = 0
        table.count -= 1

cdef inline void resize_id_table(IdTable* table, u64 slot_count) noexcept nogil:
    # Rehash into `slot_count` slots, at most as many as were allocated. A small table stays in the
    # processor's cache.
    cdef isize key_id, count = table.count
    clear_id_table(table)
    table.slot_count, table.count = min(slot_count, <u64>(2 * (table.capacity + 1))), count
    for key_id in range(1, count + 1):
        find_id_slot(table, table.keys[key_id])[0] = key_id
