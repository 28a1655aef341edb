from hmmtools.decoder.types cimport Text
from hmmtools.native.types cimport isize

cdef isize remove_ignorables(Text* text, isize start, isize end) noexcept nogil
