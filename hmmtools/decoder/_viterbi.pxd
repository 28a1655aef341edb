from hmmtools.decoder.types cimport Scorer, Text
from hmmtools.native.types cimport isize

cdef isize decode_span(Scorer* scorer, Text* text, isize start, isize end) noexcept nogil
cdef void decode_boundaries(Scorer* scorer, Text* text, isize start, isize end) noexcept nogil
