from hmmtools.decoder.types cimport Token
from hmmtools.native.types cimport i32p, isize, u16p, u32p
from hmmtools.tagging.pos_types cimport PosDecoder
from hmmtools.model.pos_layout cimport PosModel

cdef void reset_pos_decoder(PosDecoder* decoder) noexcept nogil
cdef void decode_pos_tags(
    PosModel* tagger,
    PosDecoder* decoder,
    u32p code_points,
    Token* tokens,
    isize count,
    isize final_count
) noexcept nogil
cdef void compute_tag_costs_between(
    PosModel* tagger,
    u32p code_points,
    Token* before,
    Token* after,
    u16p tags,
    isize count,
    i32p costs
) noexcept nogil
