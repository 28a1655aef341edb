from hmmtools.decoder.types cimport Text
from hmmtools.hmm.types cimport HmmParameters
from hmmtools.native.types cimport isize

cdef double decode_first_order(
    HmmParameters* model, Text* text, isize start, isize end
) noexcept nogil
