from hmmtools.native.types cimport isize, u8p, u32p
from hmmtools.tagging.entity_pass cimport Entity
from hmmtools.tagging.crf_types cimport CrfDecoder

cdef isize decode_entities(
    CrfDecoder* decoder, u32p offsets, u8p constraints, isize length, Entity* entities
) noexcept nogil
cdef void init_decoder(
    CrfDecoder* decoder, object tables, isize max_length, list[object] owned_buffers
) except *
