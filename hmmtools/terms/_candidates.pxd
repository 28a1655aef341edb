from hmmtools.native.types cimport isize, u8p
from hmmtools.terms.types cimport CandidateFinder

cdef CandidateFinder* configure_finder(object owner, int output_flags)
cdef bint read_next_tokens(CandidateFinder* finder, u8p* cursor, u8p end) noexcept nogil
cdef isize find_candidates(CandidateFinder* finder) noexcept nogil
