from hmmtools.decoder.types cimport Text
from hmmtools.native.types cimport isize
from hmmtools.training.types cimport MarkovChain

cdef isize sample_sequence(
    MarkovChain* chain, Text* text, isize max_length, bint from_dictionary
) noexcept nogil
