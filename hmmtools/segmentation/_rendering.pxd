from hmmtools.native.types cimport isize, u32p, u8p
from hmmtools.segmentation.output_types cimport WriterState
from hmmtools.segmentation.types cimport DecodeBuffer

cdef void start_output(WriterState* writer) noexcept nogil
cdef u8p render_output(
    WriterState* writer, DecodeBuffer* buffer, u8p output, u8p output_limit
) noexcept nogil
cdef u8p write_text(u8p output, u32p code_points, isize start, isize stop) noexcept nogil
cdef u8p write_json_text(u8p output, u32p source, isize start, isize stop) noexcept nogil
cdef u8p write_probability(u8p output, double probability) noexcept nogil
