from hmmtools.model.table_layout cimport TrigramModel
from hmmtools.decoder.viterbi_types cimport Trellis
from hmmtools.native.types cimport i16p, isize, u16p

cdef void write_chunk_costs(
    TrigramModel* model, u16p symbols, isize length, i16p transition_costs
) noexcept nogil
cdef isize decode_chunk_costs(i16p transition_costs, isize length, Trellis trellis) noexcept nogil
cdef isize decode_chunk_symbols(
    TrigramModel* model, u16p symbols, isize length, i16p transition_costs, Trellis trellis
) noexcept nogil
