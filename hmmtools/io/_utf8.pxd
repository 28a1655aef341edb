from hmmtools.native.types cimport isize, u32p, u64, u8p
from hmmtools.native.unicode cimport Field

cdef isize read_chars(
    u8p* source, u8p end, u32p code_points, isize capacity, bint escape_invalid
) noexcept nogil
cdef u8p read_field(u8p p, Field* field) noexcept nogil
cdef isize split_line(u8p* source, Field* fields, isize capacity) noexcept nogil
cdef u8p write_number(u8p output, u64 number) noexcept nogil
cdef isize count_field_characters(Field field) noexcept nogil
