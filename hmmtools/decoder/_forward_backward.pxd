from hmmtools.decoder.types cimport Lattice, Scorer, Text, Token
from hmmtools.native.types cimport f64p, isize, u32, u8p

cdef bytearray compute_cost_weights(double temperature)
cdef void run_forward_backward(
    f64p weights, Text* text, isize start, isize end, Lattice lattice
) noexcept nogil
cdef void compute_line_marginals(
    Scorer* scorer, Text* text, isize start, isize end, Lattice lattice
) noexcept nogil
cdef float compute_span_probability(Lattice lattice, isize start, isize stop) noexcept nogil
cdef u32 find_likely_lengths(
    Lattice lattice, isize start, isize max_length, float threshold
) noexcept nogil
cdef void compute_token_probabilities(
    Lattice lattice, u8p reserved, Token* tokens, isize count
) noexcept nogil
