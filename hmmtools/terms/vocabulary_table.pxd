# The hash table of the words of general text, with linear probing. A slot has 25 bits of a word's
# hash (its fingerprint) above 7 bits of its surprisal. An empty slot is 0.

from hmmtools.native.types cimport scale_to_range, u32, u32p, u64, u8
from hmmtools.terms.types cimport OOV_SURPRISAL, Vocabulary

cdef inline u32 get_fingerprint(u64 hash) noexcept nogil:
    return hash >> 16 & 0x1FFFFFF

cdef inline u32p find_slot(Vocabulary vocabulary, u64 hash) noexcept nogil:
    # Return the slot that holds the word, or the empty slot where it would be inserted.
    cdef u64 i = scale_to_range(hash, vocabulary.slot_count)
    while vocabulary.slots[i] and vocabulary.slots[i] >> 7 != get_fingerprint(hash):
        i = i + 1 if i + 1 < vocabulary.slot_count else 0
    return vocabulary.slots + i

cdef inline u8 get_surprisal(Vocabulary vocabulary, u64 hash) noexcept nogil:
    return (find_slot(vocabulary, hash)[0] & 127) or OOV_SURPRISAL

cdef inline void set_surprisal(Vocabulary vocabulary, u64 hash, u8 surprisal) noexcept nogil:
    find_slot(vocabulary, hash)[0] = get_fingerprint(hash) << 7 | surprisal

cdef inline bint is_attested(Vocabulary vocabulary, u64 hash) noexcept nogil:
    return find_slot(vocabulary, hash)[0] != 0
