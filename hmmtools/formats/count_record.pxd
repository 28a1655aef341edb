# A count record is a 64-bit count, a 16-bit key size and the key, padded with zeros to a multiple
# of eight bytes. The key is a line of counts without its last field; see hmm-counts(5).

from hmmtools.native.types cimport isize, store64, u16p, u64, u8p

cdef enum:
    KEY_OFFSET = 10
    MAX_TAG_SIZE = 31  # bytes in a part-of-speech tag

cdef inline isize get_key_size(u8p record) noexcept nogil:
    return (<u16p>(record + 8))[0]

cdef inline isize get_record_size(u8p record) noexcept nogil:
    return (KEY_OFFSET + get_key_size(record) + 7) & ~7

cdef inline bint is_trigram_record(u8p record) noexcept nogil:
    # A trigram's key starts with three labels and a TAB; any other key has a longer first field.
    return record[KEY_OFFSET + 3] == 9

cdef inline bint is_word_record(u8p record) noexcept nogil:
    return record[KEY_OFFSET] == 119  # the w of "word", with which no other key starts

cdef inline u8p finalize_record(u8p record, u8p key_end, u64 count) noexcept nogil:
    # Complete a record whose key has been written, and return the address of the next record.
    store64(record, count)
    (<u16p>(record + 8))[0] = key_end - record - KEY_OFFSET
    store64(key_end, 0)
    return record + get_record_size(record)

cdef inline bint is_pos_tag(u8p start, isize size) noexcept nogil:
    # Return whether the bytes are a valid tag: no leading digit, and not the boundary ^ or $.
    cdef bint is_boundary = size == 1 and start[0] in b"^$"
    return 0 < size <= MAX_TAG_SIZE and not 48 <= start[0] <= 57 and not is_boundary
