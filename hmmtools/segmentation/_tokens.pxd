from hmmtools.decoder.types cimport Text, Token
from hmmtools.native.types cimport isize, u8p

cdef isize list_tokens(
    Text* text, isize text_start, isize end, bint with_controls, Token* tokens
) noexcept nogil
cdef void mark_punctuation(u8p classes, Token* tokens, isize count) noexcept nogil
cdef void mark_by_tag(u8p tag_filter, Token* tokens, isize count) noexcept nogil
cdef isize remove_tokens(Token* tokens, isize count, int flags) noexcept nogil
