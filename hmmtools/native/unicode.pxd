# Code points, their classes for the text rules, their types for the model, and UTF-8 decoding.

from hmmtools.native.types cimport isize, u32, u32p, u8, u8p

cdef extern from *:
    bint is_space "Py_UNICODE_ISSPACE"(u32 code_point) noexcept nogil

cdef enum:
    TAB = 9
    LF = 10
    CR = 13
    ASCII_SPACE = 32
    ZERO_WIDTH_JOINER = 0x200D
    BOM = 0xFEFF
    SURROGATE_ESCAPE = 0xDC00  # added to an invalid byte, as in Python's surrogateescape
    # Replaces an LF in a delimiter, which must not end a row. This byte never occurs in UTF-8.
    LF_PLACEHOLDER = 0xFD
    CODE_POINT_COUNT = 0x110000

    # Rule classes. The text rules run only for the classes that have RULE_TRIGGER_BIT set.
    PLAIN = 0
    NUMERAL = 1
    SYMBOL = 3
    PUNCTUATION = 4
    SPACE = 5
    RULE_TRIGGER_BIT = 8
    LETTER = 8
    DIGIT = 9
    COMBINING_MARK = 10
    LINKER = 11
    PREPEND = 12
    STANDALONE = 13
    REGIONAL = 14
    INVALID_BYTE = 15
    KATAKANA = 24
    IGNORABLE = 32  # hidden from the rules and the model; see segmentation/_ignorables.py

    # Reserved symbol ids. Those below UNKNOWN_CONTEXT are character types: each represents all
    # the characters of that type that the model does not know.
    OTHER_TYPE = 0
    SENTENCE_BOUNDARY = 1
    DIGIT_TYPE = 2
    LETTER_TYPE = 3
    NUMERAL_TYPE = 4
    PUNCTUATION_TYPE = 5
    COMBINING_MARK_TYPE = 6
    KATAKANA_TYPE = 7
    UNKNOWN_CONTEXT = 8  # the unknown neighbor of a word from a word list
    FIRST_SYMBOL = 9
    NO_SYMBOL = 0xFFFF

cdef struct Field:  # a slice of a line
    u8p start
    isize size

ctypedef Field Fields  # the element type for arrays; see types.pxd

cdef inline isize get_char_size(u8 lead) noexcept nogil:  # in valid UTF-8
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)

cdef inline isize read_char(u8p p, u8p end, u32p code_point) noexcept nogil:
    # Decode one character into `code_point`. Return its size in bytes, or 0 for invalid UTF-8.
    cdef u32 lead = p[0]
    cdef isize i, size = get_char_size(lead)
    if 0xE1 <= lead <= 0xEC and end - p >= 3:  # Han: only continuation bytes can be invalid
        code_point[0] = (lead & 15) << 12 | (p[1] & 63) << 6 | p[2] & 63
        return 3 if (p[1] & 0xC0 == 0x80) & (p[2] & 0xC0 == 0x80) else 0
    if lead < 0x80:
        code_point[0] = lead
        return 1
    if not 0xC2 <= lead <= 0xF4 or end - p < size:
        return 0
    cdef u32 value = lead & (0x7F >> size)
    for i in range(1, size):
        if p[i] & 0xC0 != 0x80:
            return 0
        value = value << 6 | p[i] & 0x3F
    code_point[0] = value
    if size == 3 and (value < 0x800 or 0xD800 <= value <= 0xDFFF):
        return 0
    return 0 if size == 4 and not 0x10000 <= value <= 0x10FFFF else size
