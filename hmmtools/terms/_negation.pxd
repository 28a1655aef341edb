from hmmtools.decoder.types cimport Text
from hmmtools.native.types cimport isize

cdef bint is_negated(Text* text, isize start) noexcept nogil
