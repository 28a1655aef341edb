from hmmtools.native.types cimport isize, u8p
from hmmtools.segmentation.types cimport DecodeBuffer

cdef void start_line(DecodeBuffer* buffer) noexcept nogil
cdef void segment_buffer(DecodeBuffer* buffer, isize added_count) noexcept nogil
cdef void shift_buffer(DecodeBuffer* buffer) noexcept nogil
cdef bint segment_next_chunk(
    DecodeBuffer* buffer, u8p* source, u8p end, u8p* constraints, bint keep_invalid
) noexcept nogil
