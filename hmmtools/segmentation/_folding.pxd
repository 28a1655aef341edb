from hmmtools.decoder.types cimport Text, Token
from hmmtools.native.types cimport isize, u16p, u32, u32p
from hmmtools.segmentation.types cimport DecoderConfig, FoldTable

cdef void fold_code_points(
    FoldTable table, u32p source, isize length, bint is_complete, u32p output
) noexcept nogil
cdef void fold_characters(
    FoldTable table, u32p source, isize length, u32p output, u16p next_entry_starts
) noexcept nogil
cdef u32 fold_text(FoldTable table, Text* text, isize end, u32p output) noexcept nogil
cdef str fold_string(FoldTable table, str word)
cdef void mark_folded_stop_words(
    DecoderConfig* config, u32p code_points, Token* tokens, isize count
) noexcept nogil
