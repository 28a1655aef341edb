from hmmtools.decoder.types cimport Text
from hmmtools.native.types cimport isize, u32

cdef bint is_dash(u32 code_point) noexcept nogil
cdef bint is_minus(Text* text, isize text_start, isize i) noexcept nogil
cdef int get_punctuation_constraint(
    Text* text, isize text_start, isize start, isize i
) noexcept nogil
