from hmmtools.decoder.types cimport Scorer
from hmmtools.native.types cimport i16p, isize, u16p

cdef void compute_transition_costs(
    Scorer* scorer, u16p symbols, isize length, i16p costs
) noexcept nogil
cdef double estimate_bigram_frequency(Scorer* scorer, u16p symbols) noexcept nogil
