from hmmtools.ner.types cimport PatternMatcher
from hmmtools.segmentation.types cimport DecodeBuffer

cdef void init_matcher(
    PatternMatcher* matcher, object selection, list[object] owned_buffers
) except *
cdef void list_entities(PatternMatcher* matcher, DecodeBuffer* buffer) noexcept nogil
