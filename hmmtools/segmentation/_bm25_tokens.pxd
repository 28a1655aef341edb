from hmmtools.native.types cimport isize
from hmmtools.segmentation.types cimport DecodeBuffer

cdef isize build_bm25_tokens(DecodeBuffer* buffer, isize count) noexcept nogil
