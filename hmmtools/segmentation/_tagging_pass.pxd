from hmmtools.decoder.types cimport Token
from hmmtools.native.types cimport isize, u32p
from hmmtools.segmentation.types cimport DecodeBuffer

cdef void tag_tokens(
    DecodeBuffer* buffer, u32p code_points, Token* tokens, isize count, isize final_count
) noexcept nogil
cdef isize tag_buffer(DecodeBuffer* buffer, isize count, isize decoded_end) noexcept nogil
cdef void tag_search_tokens(DecodeBuffer* buffer, isize count) noexcept nogil
