from hmmtools.decoder.types cimport Text
from hmmtools.native.types cimport isize, u32

cdef bint is_ascii_alphanumeric(u32 code_point) noexcept nogil
cdef void apply_text_rules(Text* text, isize text_start, isize end) noexcept nogil
