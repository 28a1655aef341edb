from hmmtools.decoder.types cimport Text, Token
from hmmtools.native.types cimport isize, u32
from hmmtools.segmentation.types cimport DecodeBuffer

cdef bint is_likely_subword(DecodeBuffer* buffer, isize start, isize length) noexcept nogil
cdef u32 find_alphanumeric_lengths(Text* text, Token token, isize start) noexcept nogil
cdef Token* copy_tokens(DecodeBuffer* buffer, isize count) noexcept nogil
cdef isize add_search_tokens(DecodeBuffer* buffer, isize count, isize end) noexcept nogil
