# The layout of the part-of-speech tagger's tables, and their hash keys; see hmm-model(5).

from hmmtools.native.types cimport (
    HASH_MULTIPLIER, isize, likely, load32, prefetch, scale_to_range, u16, u32, u32p, u64, u8, u8p,
)
from hmmtools.native.unicode cimport KATAKANA, PLAIN

cdef enum:
    NO_TAG = 0  # a line boundary; tag ids start at 1, in order of decreasing frequency
    TAG_CAPACITY = 256
    MAX_NEIGHBOR_TAGS = 32  # context vectors cover only the tag ids below this
    MAX_TAG_CANDIDATES = 8
    COST_SCALE = 8  # cost units per nat
    MAX_RECORD_READ = 1200  # the most bytes that reading a record can access, even a corrupt one
    KEY_BITS = 40
    FORM_SIZE = 5  # a form is a word's shape, its first two characters and its last two
    FORM_FEATURE_COUNT = 6
    MAX_BATCHED_KEYS = 64  # for find_records
    FEATURE_PREFETCH_SIZE = 48  # bytes; covers the record of nearly every feature

cdef packed struct TagCandidate:  # one tag that a word can have
    u8 tag
    u8 cost
    u16 context_offset  # bytes from this struct to its context vectors; 0 if it has none

# A hash table with linear probing. In a file, a slot is the offset of a record, or 0 if empty. In
# memory, the bits that the offset does not need have the same bits of the record's key: its
# fingerprint. A probe therefore seldom reads the record of another key, which would miss the cache.
cdef struct RecordTable:
    u32p slots
    u64 slot_count
    u32 offset_mask
    u8p records  # each starts with the low 32 bits of its key

cdef struct PosModel:
    isize tag_count
    u8p transition_costs  # [previous tag][tag], with TAG_CAPACITY columns
    u8p oov_costs  # [tag]: the prior cost for an out-of-vocabulary word
    RecordTable table  # a record has an entry count and the entries
    u32p folds  # [code point]: the offset to its folded code point
    u32p symbol_table  # for the rule class of a code point

cdef inline u64 mix_hash(u64 value) noexcept nogil:
    value *= HASH_MULTIPLIER
    return (value ^ value >> 32) * HASH_MULTIPLIER >> (64 - KEY_BITS)

cdef inline u64 fold_code_point(PosModel* tagger, u32 code_point) noexcept nogil:
    return <u32>(code_point + tagger.folds[code_point])

cdef inline u64 fold_three(PosModel* tagger, u32p code_points) noexcept nogil:
    cdef u64 block = fold_code_point(tagger, code_points[0])
    block |= fold_code_point(tagger, code_points[1]) << 21
    return block | fold_code_point(tagger, code_points[2]) << 42

cdef inline u64 compute_word_key(PosModel* tagger, u32p code_points, isize n) noexcept nogil:
    # Hash three characters at a time, so that a short word needs no branch. This may read two code
    # points past the word.
    cdef u64 value = 0
    while not likely(n <= 3):
        value ^= fold_three(tagger, code_points)
        value = value * HASH_MULTIPLIER ^ value >> 29
        code_points += 3
        n -= 3
    return mix_hash(value ^ fold_three(tagger, code_points) & ((<u64>1 << 21 * n) - 1))

cdef inline u32 get_rule_class(PosModel* tagger, u32 code_point) noexcept nogil:
    cdef u32 rule_class = tagger.symbol_table[code_point] >> 16
    return PLAIN if rule_class == KATAKANA else rule_class  # as in a Japanese model's table

cdef inline void extract_form(
    PosModel* tagger, u32p code_points, isize n, u32p form
) noexcept nogil:
    # Write the form of a non-empty word. Its shape, form[0], encodes the length (up to 5), the rule
    # classes of the first and last characters, and whether it starts or ends with a doubled
    # character.
    form[1] = fold_code_point(tagger, code_points[0])
    form[2] = fold_code_point(tagger, code_points[<isize>(n > 1)])
    form[3] = fold_code_point(tagger, code_points[n - 1 - (n > 1)])
    form[4] = fold_code_point(tagger, code_points[n - 1])
    form[0] = get_rule_class(tagger, form[1]) << 11 | get_rule_class(tagger, form[4]) << 5
    form[0] |= min(n, 5)
    if n > 1 and form[0] < 32:
        form[0] |= (form[1] == form[2]) << 4 | (form[3] == form[4]) << 3

cdef inline u64 hash_feature(u64 feature, u64 high, u64 low) noexcept nogil:
    return mix_hash(<u64>1 << 63 | feature << 48 | high << 21 | low)

cdef inline void write_feature_keys(u32p form, u64* keys) noexcept nogil:
    # Write the keys of FORM_FEATURE_COUNT features: the shape, the first character, the last, the
    # first two, the last two and the second. For a word of under three characters, the last three
    # features have the key 0.
    cdef u64 length = min(form[0] & 7, 3)
    cdef u64 long_word_mask = -<u64>(length == 3)
    keys[0] = hash_feature(0, 0, form[0])
    keys[1] = hash_feature(1, length, form[1])
    keys[2] = hash_feature(2, length, form[4])
    keys[3] = hash_feature(3, form[1], form[2]) & long_word_mask
    keys[4] = hash_feature(4, form[3], form[4]) & long_word_mask
    keys[5] = hash_feature(5, form[0] & 7 == 3, form[2]) & long_word_mask

cdef inline u64 get_home_slot(u64 key, u64 slot_count) noexcept nogil:
    # Hash the key again, because pruning keeps those of the rarest words that have the lowest keys.
    return scale_to_range(key * HASH_MULTIPLIER, slot_count)

cdef inline void prefetch_slot(RecordTable table, u64 key) noexcept nogil:
    prefetch(table.slots + get_home_slot(key, table.slot_count))

cdef inline u32 probe_slots(RecordTable table, u64 key, bint compares_key) noexcept nogil:
    # Return the offset of the first record with the fingerprint of `key` and, if `compares_key`,
    # with the whole key; 0 if there is none.
    cdef u64 slot = get_home_slot(key, table.slot_count)
    cdef u32 offset
    while table.slots[slot]:
        offset = table.slots[slot] & table.offset_mask
        if likely(table.slots[slot] ^ <u32>key <= table.offset_mask):
            if not compares_key or load32(table.records + offset) == <u32>key:
                return offset
        slot = slot + 1 if slot + 1 < table.slot_count else 0
    return 0

cdef inline u32 prefetch_record(RecordTable table, u64 key, isize size) noexcept nogil:
    # Prefetch the record that probably has `key`, and return its offset. A nonzero `size`, at most
    # 64, extends that from one cache line to so many bytes.
    cdef u32 offset = probe_slots(table, key, False)
    prefetch(table.records + offset)
    if size:
        prefetch(table.records + offset + size - 1)
    return offset

cdef inline u8p verify_record(RecordTable table, u64 key, u32 offset) noexcept nogil:
    # Given the result of `prefetch_record`, return the data after the record's key, or null.
    if offset and not likely(load32(table.records + offset) == <u32>key):
        offset = probe_slots(table, key, True)
    return table.records + offset + 4 if offset else NULL

cdef inline void find_records(RecordTable table, u64* keys, isize count, u8p* found) noexcept nogil:
    # Look up several keys, so that their cache misses overlap. The result for the key 0 is null.
    cdef u32[MAX_BATCHED_KEYS] offsets
    cdef isize i
    for i in range(count):
        prefetch_slot(table, keys[i])
    for i in range(count):
        offsets[i] = prefetch_record(table, keys[i], FEATURE_PREFETCH_SIZE) if keys[i] else 0
    for i in range(count):
        found[i] = verify_record(table, keys[i], offsets[i])
