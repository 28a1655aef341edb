from hmmtools.native.types cimport isize
from hmmtools.segmentation.types cimport DecodeBuffer

cdef void label_entities(DecodeBuffer* buffer, isize count) noexcept nogil
cdef isize merge_entities(DecodeBuffer* buffer, isize count) noexcept nogil
